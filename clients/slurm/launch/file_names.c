#include "clients/slurm/launch/file_names.h"

#include "common/text.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { MAX_WIDTH = 10 };

typedef struct {
    char letter;
    const char *variable;
    const char *otherwise; /* a variable, for a job that is no array */
    bool is_text;
    bool varies;
} Blank;

static const Blank blanks[] = {
    {'A', "SLURM_ARRAY_JOB_ID", "SLURM_JOB_ID"},
    {'a', "SLURM_ARRAY_TASK_ID"},
    {'J', "SLURM_JOB_ID"},
    {'j', "SLURM_JOB_ID"},
    {'N', "SLURMD_NODENAME", .is_text = true, .varies = true},
    {'n', "SLURM_NODEID", .varies = true},
    {'s', "SLURM_STEP_ID"},
    {'t', "SLURM_PROCID", .varies = true},
    {'u', "SLURM_JOB_USER", .is_text = true},
    {'x', "SLURM_JOB_NAME", .is_text = true},
};

static void append_blank(GString *path, const Blank *blank, size_t width, char **variables)
{
    const char *value = g_environ_getenv(variables, blank->variable);
    if (!value && blank->otherwise) {
        value = g_environ_getenv(variables, blank->otherwise);
    }
    value = text_or(value, blank->is_text ? "" : "4294967294");
    for (size_t length = strlen(value); !blank->is_text && length < width; length++) {
        g_string_append_c(path, '0');
    }
    g_string_append(path, value);
    if (blank->letter == 'J') {
        g_string_append_printf(path, ".%s",
                               text_or(g_environ_getenv(variables, "SLURM_STEP_ID"), "0"));
    }
}

/* A backslash anywhere turns the patterns off. */
static char *fill(const char *pattern, char **variables, bool *varies)
{
    bool literal = strchr(pattern, '\\');
    GString *path = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        bool opens = *at == '%' && !literal;
        const char *letter = opens ? at + 1 + strspn(at + 1, "0123456789") : "";
        const Blank *blank = NULL;
        for (size_t i = 0; i < G_N_ELEMENTS(blanks); i++) {
            blank = blanks[i].letter == *letter ? &blanks[i] : blank;
        }
        if (blank) {
            guint64 width = g_ascii_strtoull(at + 1, NULL, 10);
            append_blank(path, blank, MIN(width, MAX_WIDTH), variables);
            *varies |= blank->varies;
            at = letter;
        } else if (*at != '\\') {
            g_string_append_c(path, *at);
            at += opens && at[1] == '%';
        }
    }
    return g_string_free(path, FALSE);
}

bool file_name_varies(const char *pattern)
{
    bool varies = false;
    g_free(fill(pattern, NULL, &varies));
    return varies;
}

char *file_name_fill(const char *pattern, char **variables)
{
    return fill(pattern, variables, &(bool){false});
}

int file_name_open(const char *path, int stream, bool append)
{
    int writing = O_WRONLY | O_CREAT | O_APPEND | (append ? 0 : O_TRUNC);
    return open(path, O_CLOEXEC | O_NOCTTY | (stream == STDIN_FILENO ? O_RDONLY : writing), 0666);
}
