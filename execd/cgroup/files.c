#include "execd/cgroup/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool cgroup_file_make_folder(const char *folder, GError **error)
{
    return mkdir(folder, 0755) == 0 || errno == EEXIST ||
           error_set_errno(error, "can't make the cgroup %s", folder);
}

TextList cgroup_file_children(const char *folder)
{
    TextList children = {0};
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        if (entry->d_type == DT_DIR && !g_str_equal(entry->d_name, ".") &&
            !g_str_equal(entry->d_name, "..")) {
            *WIRE_PUSH(&children) = g_build_filename(folder, entry->d_name, NULL);
        }
    }
    g_clear_pointer(&entries, closedir);
    return children;
}

int cgroup_file_open(const char *folder, const char *name, int flags)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return open(path, flags | O_CLOEXEC);
}

bool cgroup_file_write(const char *folder, const char *name, const char *text, GError **error)
{
    int fd = cgroup_file_open(folder, name, O_WRONLY);
    bool written = (fd >= 0 && write(fd, text, strlen(text)) >= 0) ||
                   error_set_errno(error, "can't write \"%s\" to %s/%s", text, folder, name);
    if (fd >= 0) {
        close(fd);
    }
    return written;
}

bool cgroup_file_write_number(const char *folder, const char *name, int64_t number, GError **error)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);
    return cgroup_file_write(folder, name, text, error);
}

bool cgroup_file_write_ids(const char *folder, const char *name, const IdList *ids, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    WIRE_EACH (id, ids) {
        g_string_append_printf(text, text->len ? ",%u" : "%u", *id);
    }
    return cgroup_file_write(folder, name, text->str, error);
}

char *cgroup_file_read(const char *folder, const char *name)
{
    GString *text = g_string_new(NULL);
    int fd = cgroup_file_open(folder, name, O_RDONLY);
    if (fd >= 0) {
        char piece[4096];
        for (ssize_t size; (size = read(fd, piece, sizeof piece)) > 0;) {
            g_string_append_len(text, piece, size);
        }
        close(fd);
    }
    return g_strchomp(g_string_free(text, FALSE));
}

int64_t cgroup_file_read_number(const char *folder, const char *name)
{
    g_autofree char *text = cgroup_file_read(folder, name);
    return g_ascii_strtoll(text, NULL, 10);
}

int64_t cgroup_file_field(const char *text, const char *key)
{
    size_t length = strlen(key);
    for (const char *at = text; (at = strstr(at, key)); at += length) {
        if ((at == text || at[-1] == '\n') && at[length] == ' ') {
            return g_ascii_strtoll(at + length, NULL, 10);
        }
    }
    return 0;
}
