/* files.c - stand-ins for files and programs. No input can open, write or start a real one. */
#include "clients/editor.h"
#include "clients/gridengine/jsv/child.h"
#include "tests/fuzz/fuzz.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static GPtrArray *offered; /* of GBytes; NULL while files are real */
static guint opened;
static const char *defaults;

void files_withdraw(void)
{
    g_clear_pointer(&offered, g_ptr_array_unref);
    opened = 0;
    defaults = NULL;
}

void files_offer(const char *text)
{
    files_withdraw();
    offered = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (const char *at = text; at; at = *at ? at + 1 : NULL) {
        size_t size = strcspn(at, "\f");
        g_ptr_array_add(offered, g_bytes_new(at, size));
        at += size;
    }
}

void files_offer_bytes(const void *data, size_t size)
{
    files_offer(NULL);
    g_ptr_array_add(offered, g_bytes_new(data, size));
}

void files_offer_defaults(const char *name)
{
    defaults = name;
}

static char *copy_of(GBytes *bytes, size_t *size)
{
    const char *data = g_bytes_get_data(bytes, size);
    return g_string_free(g_string_new_len(data, (gssize)*size), FALSE);
}

static int open_next(bool writes)
{
    if (!writes && opened == offered->len) {
        errno = ENOENT;
        return -1;
    }
    size_t size = 0;
    const void *data = writes ? NULL : g_bytes_get_data(offered->pdata[opened++], &size);
    int fd = memfd_create("input", MFD_CLOEXEC);
    require(fd >= 0 && (size == 0 || pwrite(fd, data, size, 0) == (ssize_t)size));
    return fd;
}

STANDS_IN_FOR(open);
int __wrap_open(const char *path, int flags, ...)
{
    return offered ? open_next((flags & O_ACCMODE) != O_RDONLY) : __real_open(path, flags, 0600);
}

STANDS_IN_FOR(fopen);
FILE *__wrap_fopen(const char *path, const char *mode)
{
    /* libFuzzer saves a failing input in the middle of its run. Rota's own modes all have an "e".
     */
    if (!offered || g_str_equal(mode, "wb")) {
        return __real_fopen(path, mode);
    }
    int fd = open_next(*mode != 'r');
    return fd < 0 ? NULL : fdopen(fd, mode);
}

STANDS_IN_FOR(gzopen);
gzFile __wrap_gzopen(const char *path, const char *mode)
{
    return offered ? gzdopen(open_next(*mode != 'r'), mode) : __real_gzopen(path, mode);
}

/* A command reads the site's settings and its own umask with this, and finds neither. */
STANDS_IN_FOR(g_file_get_contents);
gboolean __wrap_g_file_get_contents(const char *path, char **content, gsize *size, GError **error)
{
    if (!offered) {
        return __real_g_file_get_contents(path, content, size, error);
    }
    if (!g_str_has_prefix(path, "/offered/") || opened == offered->len) {
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "there is no such file");
        return FALSE;
    }
    *content = copy_of(offered->pdata[opened++], size ? size : &(size_t){0});
    return TRUE;
}

STANDS_IN_FOR(stat);
int __wrap_stat(const char *path, struct stat *status)
{
    return __real_stat(defaults && g_str_has_suffix(path, defaults) ? "/" : path, status);
}

STANDS_IN_FOR(unlink);
int __wrap_unlink(const char *path)
{
    return offered ? 0 : __real_unlink(path);
}

/* ---- Programs ---- */

STANDS_IN_FOR(editor_write_draft);
char *__wrap_editor_write_draft(const char *template, G_GNUC_UNUSED const char *text,
                                G_GNUC_UNUSED GError **error)
{
    return g_strdup(template);
}

STANDS_IN_FOR(editor_open);
bool __wrap_editor_open(G_GNUC_UNUSED const char *path, G_GNUC_UNUSED GError **error)
{
    return true;
}

/* It prints the rest of the file whose first line is its first argument. */
STANDS_IN_FOR(g_spawn_sync);
gboolean __wrap_g_spawn_sync(G_GNUC_UNUSED const char *folder, char **words,
                             G_GNUC_UNUSED char **environment, G_GNUC_UNUSED GSpawnFlags flags,
                             G_GNUC_UNUSED GSpawnChildSetupFunc setup, G_GNUC_UNUSED void *data,
                             char **output, char **errors, int *status,
                             G_GNUC_UNUSED GError **error)
{
    g_autofree char *heading = g_strconcat(words[1], "\n", NULL);
    g_autofree char *printed = g_strdup("");
    for (guint i = 0; i < offered->len; i++) {
        g_autofree char *text = copy_of(offered->pdata[i], &(size_t){0});
        if (g_str_has_prefix(text, heading)) {
            text_set(&printed, text + strlen(heading));
        }
    }
    if (output) {
        *output = g_steal_pointer(&printed);
    }
    if (errors) {
        *errors = g_strdup("");
    }
    *status = 0;
    return TRUE;
}

/* A load sensor, which has said its piece. */
STANDS_IN_FOR(g_spawn_async_with_pipes);
gboolean
__wrap_g_spawn_async_with_pipes(G_GNUC_UNUSED const char *folder, G_GNUC_UNUSED char **words,
                                G_GNUC_UNUSED char **environment, G_GNUC_UNUSED GSpawnFlags flags,
                                G_GNUC_UNUSED GSpawnChildSetupFunc setup, G_GNUC_UNUSED void *data,
                                GPid *pid, int *input, int *output, G_GNUC_UNUSED int *errors,
                                G_GNUC_UNUSED GError **error)
{
    size_t size = 0;
    g_autofree char *text = copy_of(offered->pdata[0], &size);
    int ends[2];
    require(pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0 && write(ends[1], text, size) >= 0);
    close(ends[1]);
    *pid = 0;
    *input = open_next(true);
    *output = ends[0];
    return TRUE;
}

/* A JSV, which says the lines of the next file. */
struct Child {
    char *text;
    char *rest;
};

STANDS_IN_FOR(child_start);
Child *__wrap_child_start(G_GNUC_UNUSED const char *path, G_GNUC_UNUSED GError **error)
{
    char *text = opened < offered->len ? copy_of(offered->pdata[opened++], &(size_t){0}) : NULL;
    return g_memdup2(&(Child){text, text}, sizeof(Child));
}

STANDS_IN_FOR(child_end);
void __wrap_child_end(Child *child, G_GNUC_UNUSED int patience_ms)
{
    g_free(child->text);
    g_free(child);
}

STANDS_IN_FOR(child_say);
void __wrap_child_say(G_GNUC_UNUSED Child *child, G_GNUC_UNUSED const char *format, ...)
{
}

STANDS_IN_FOR(child_listen);
char *__wrap_child_listen(Child *child, G_GNUC_UNUSED int64_t deadline_us, GError **error)
{
    if (!child->rest) {
        error_fill(error, ROTA_ERROR_SYSTEM, NULL, "it has ended");
    }
    return g_strdup(strsep(&child->rest, "\n"));
}
