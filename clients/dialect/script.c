#include "clients/dialect/script.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define BOM "\xef\xbb\xbf"

static bool refuses_files;

void script_refuse_files(void)
{
    refuses_files = true;
}

static const char *shown_name(const char *path)
{
    return path ? path : "standard input";
}

static bool refuse_size(const char *name, GError **error)
{
    return error_set(error, ROTA_ERROR_LIMIT,
                     "%s is larger than the limit of 4 MiB; keep data in its own file", name);
}

static bool read_all(int fd, const char *name, GString *text, GError **error)
{
    char block[16384];
    for (ssize_t count = 0; (count = read(fd, block, sizeof block)) != 0;) {
        if (count < 0 && errno != EINTR) {
            return error_set_errno(error, "cannot read %s", name);
        }
        g_string_append_len(text, block, MAX(count, 0));
        if (text->len > MAX_SCRIPT) {
            return refuse_size(name, error);
        }
    }
    return true;
}

GString *script_read_bytes(const char *path, GError **error)
{
    if (refuses_files) {
        error_fill(error, ROTA_ERROR_INVALID, NULL,
                   "no file of the server's is read, so not %s; give what it holds instead",
                   shown_name(path));
        return NULL;
    }
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    if (fd < 0) {
        error_fill_errno(error, "Unable to open file %s", path);
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    bool done = read_all(fd, shown_name(path), text, error);
    if (path) {
        close(fd);
    }
    return done ? g_steal_pointer(&text) : NULL;
}

static bool check_text(const GString *text, const char *name, GError **error)
{
    if (strlen(text->str) != text->len) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "%s holds a NUL byte, so it is no text: save it as UTF-8, or if it is a "
                         "program submit it with qsub -b y or sbatch --wrap",
                         name);
    }
    /* Such a script would be one long comment, and its job would do nothing. */
    const char *cr = strchr(text->str, '\r');
    if (text->str[0] == '#' && cr && cr[1] != '\0' && !strchr(text->str, '\n')) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "%s ends its lines with CR alone; save it with LF or CRLF", name);
    }
    return true;
}

char *script_take(GString *bytes, const char *name, GError **error)
{
    g_autoptr(GString) text = bytes;
    if (text->len > MAX_SCRIPT) {
        refuse_size(name, error);
        return NULL;
    }
    g_string_erase(text, 0, g_str_has_prefix(text->str, BOM) ? (gssize)strlen(BOM) : 0);
    if (!check_text(text, name, error)) {
        return NULL;
    }

    char *out = text->str;
    for (const char *in = text->str;; in++) {
        while ((*in == '\n' || *in == '\0') && out > text->str && out[-1] == '\r') {
            out--;
        }
        *out++ = *in;
        if (*in == '\0') {
            return g_string_free(g_steal_pointer(&text), FALSE);
        }
    }
}

char *script_read(const char *path, GError **error)
{
    GString *bytes = script_read_bytes(path, error);
    return bytes ? script_take(bytes, shown_name(path), error) : NULL;
}
