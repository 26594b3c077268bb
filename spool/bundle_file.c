#include "spool/bundle_file.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *const first_lines[] = {
    [FILE_OF_BACKUP] = "Rota backup 1\n", [FILE_OF_ARCHIVE] = "Rota archive 1\n"};

struct BundleFile {
    char *path;
    char *draft; /* the name that it has until it is whole */
    FILE *stream;
    BundleFileKind kind;
    uint8_t hash[crypto_generichash_BYTES];
};

static BundleFile *bundle_file_new(const char *path)
{
    if (sodium_init() < 0) {
        g_error("libsodium can't start");
    }
    return g_memdup2(&(BundleFile){g_strdup(path)}, sizeof(BundleFile));
}

void bundle_file_close(BundleFile *file)
{
    if (file->stream) {
        fclose(file->stream);
    }
    if (file->draft) {
        unlink(file->draft);
    }
    g_free(file->draft);
    g_free(file->path);
    g_free(file);
}

static void hash_bundle(BundleFile *file, const void *data, size_t size)
{
    uint8_t key[sizeof file->hash];
    memcpy(key, file->hash, sizeof key);
    crypto_generichash(file->hash, sizeof file->hash, data, size, key, sizeof key);
}

static bool go_to_start(BundleFile *file, GError **error)
{
    memset(file->hash, 0, sizeof file->hash);
    return fseek(file->stream, (long)strlen(first_lines[file->kind]), SEEK_SET) == 0 ||
           error_set_errno(error, "can't read %s", file->path);
}

/* ---- Writing ---- */

BundleFile *bundle_file_create(const char *path, BundleFileKind kind, GError **error)
{
    if (access(path, F_OK) == 0) {
        error_fill(error, ROTA_ERROR_CONFLICT, NULL, "%s exists; name a new file", path);
        return NULL;
    }
    g_autoptr(BundleFile) file = bundle_file_new(path);
    g_autofree char *draft = g_strconcat(path, ".part-XXXXXX", NULL);
    int fd = g_mkstemp_full(draft, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0) {
        error_fill_errno(error, "can't write %s", path);
        return NULL;
    }
    file->draft = g_steal_pointer(&draft);
    file->stream = fdopen(fd, "w+");
    file->kind = kind;
    fputs(first_lines[kind], file->stream);
    return g_steal_pointer(&file);
}

static bool give_name(BundleFile *file)
{
    g_autofree char *parent = g_path_get_dirname(file->path);
    int folder = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        return false;
    }
    bool named = fflush(file->stream) == 0 && fsync(fileno(file->stream)) == 0 &&
                 link(file->draft, file->path) == 0 && fsync(folder) == 0;
    close(folder);
    return named;
}

bool bundle_file_write(BundleFile *file, GBytes *bundle, GError **error)
{
    size_t size = 0;
    const void *data = g_bytes_get_data(bundle, &size);
    hash_bundle(file, data, size);
    fwrite(&(uint32_t){GUINT32_TO_BE(size)}, sizeof(uint32_t), 1, file->stream);
    fwrite(size > 0 ? data : "", 1, size, file->stream);
    fwrite(file->hash, sizeof file->hash, 1, file->stream);
    if (ferror(file->stream) || (size == 0 && !give_name(file))) {
        return error_set_errno(error, "can't write %s", file->path);
    }
    return size > 0 || go_to_start(file, error);
}

/* ---- Reading ---- */

BundleFile *bundle_file_open(const char *path, GError **error)
{
    g_autoptr(BundleFile) file = bundle_file_new(path);
    char line[32] = "";
    if (!(file->stream = fopen(path, "re")) ||
        (!fgets(line, sizeof line, file->stream) && ferror(file->stream))) {
        error_fill_errno(error, "can't read %s", path);
        return NULL;
    }
    for (file->kind = 0; file->kind < G_N_ELEMENTS(first_lines); file->kind++) {
        if (g_str_equal(line, first_lines[file->kind])) {
            return go_to_start(file, error) ? g_steal_pointer(&file) : NULL;
        }
    }
    error_fill(error, ROTA_ERROR_INVALID, NULL, "%s is not a backup or an archive of Rota's", path);
    return NULL;
}

BundleFileKind bundle_file_kind(const BundleFile *file)
{
    return file->kind;
}

static GBytes *read_bundle(BundleFile *file)
{
    uint32_t size = 0;
    if (fread(&size, sizeof size, 1, file->stream) != 1 ||
        (size = GUINT32_FROM_BE(size)) > MAX_BUNDLE) {
        return NULL;
    }
    g_autofree uint8_t *data = g_malloc(size + sizeof file->hash);
    if (fread(data, size + sizeof file->hash, 1, file->stream) != 1) {
        return NULL;
    }
    hash_bundle(file, data, size);
    return memcmp(data + size, file->hash, sizeof file->hash) == 0 &&
                   (size > 0 || fgetc(file->stream) == EOF)
               ? g_bytes_new_take(g_steal_pointer(&data), size)
               : NULL;
}

GBytes *bundle_file_read(void *bundle_file, GError **error)
{
    BundleFile *file = bundle_file;
    const long start = ftell(file->stream);
    g_autoptr(GBytes) bundle = read_bundle(file);
    if (!bundle && ferror(file->stream)) {
        error_fill_errno(error, "can't read %s", file->path);
    } else if (!bundle) {
        error_fill(error, ROTA_ERROR_INVALID, NULL, "%s is %s after byte %ld", file->path,
                   feof(file->stream) ? "cut short" : "damaged", start);
    }
    return bundle && (g_bytes_get_size(bundle) > 0 || go_to_start(file, error))
               ? g_steal_pointer(&bundle)
               : NULL;
}
