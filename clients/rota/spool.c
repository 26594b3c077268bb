/* rota-spool - what `rota backup`, `rota restore` and `rota spool` run, under their own names. */
#include "clients/rota/commands.h"
#include "common/rpc/client.h"
#include "common/site.h"
#include "common/text.h"
#include "common/units.h"
#include "spool/bundle_file.h"
#include "spool/home.h"
#include "spool/replica/records.h"
#include "spool/verify.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_DAYS = 36500 };

/* ---- Sources of bundles ---- */

typedef struct {
    Client *client;
    uint32_t calls;
    ArchiveQuery query;
} Download;

static GBytes *fetch_backup(void *data, GError **error)
{
    Download *download = data;
    Bundle bundle = {0};
    return client_call(download->client, PROC_BACKUP, &(uint32_t){download->calls++}, &bundle,
                       error)
               ? g_bytes_new_take(bundle.val, bundle.len)
               : NULL;
}

static GBytes *fetch_archive(void *data, GError **error)
{
    Download *download = data;
    ArchivePage page = {0};
    if (!client_call(download->client, PROC_READ_ARCHIVE, &download->query, &page, error)) {
        return NULL;
    }
    download->query.cursor = page.cursor;
    return g_bytes_new_take(page.bundle.val, page.bundle.len);
}

static GBytes *read_dump(void *dump, GError **error)
{
    return spool_dump_next(dump, error);
}

static void print_damage(const char *damage)
{
    g_autofree char *shown = text_printable(damage);
    printf("%s\n", shown);
}

static bool check_verdicts(const Verdicts *verdicts, GError **error)
{
    fflush(stdout);
    return verdicts->faults == 0 ||
           error_set(error, ROTA_ERROR_SYSTEM, "found %" PRIu64 " %s", verdicts->faults,
                     verdicts->faults == 1 ? "fault" : "faults");
}

/* Checks each bundle, and writes it if there is a file. One with damage is never finished. */
static bool copy(BundleSource next, void *data, BundleFile *file, Verdicts *verdicts,
                 GError **error)
{
    for (bool is_last = false; !is_last;) {
        g_autoptr(GBytes) bundle = next(data, error);
        is_last = bundle && g_bytes_get_size(bundle) == 0;
        if (!bundle ||
            !(is_last ? check_verdicts(verdicts, error) : verify_bundle(bundle, verdicts, error)) ||
            (file && !bundle_file_write(file, bundle, error))) {
            return false;
        }
    }
    return true;
}

static BundleFile *open_file(const char *path, BundleFileKind kind, GError **error)
{
    g_autoptr(BundleFile) file = bundle_file_open(path, error);
    if (file && bundle_file_kind(file) != kind) {
        error_fill(error, ROTA_ERROR_INVALID, NULL, "%s is %s", path,
                   kind == FILE_OF_BACKUP ? "an archive, which \"rota spool unarchive\" takes"
                                          : "a backup, which \"rota restore\" takes");
        return NULL;
    }
    return g_steal_pointer(&file);
}

/* Opening a spool writes to it, and its qmaster must be able to read what is written. */
static bool become_owner(const char *folder, GError **error)
{
    struct stat status;
    if (stat(folder, &status) != 0) {
        return error_set_errno(error, "can't open %s", folder);
    }
    g_autofree char *owner = g_strdup_printf("%u", status.st_uid);
    return geteuid() != 0 || spool_settle_in(folder, owner, error);
}

/* ---- Backups ---- */

static bool back_up(const char *path, const char *folder, GError **error)
{
    if (folder && !become_owner(folder, error)) {
        return false;
    }
    g_autoptr(BundleFile) file = bundle_file_create(path, FILE_OF_BACKUP, error);
    Verdicts verdicts = {print_damage};
    if (!file || !folder) {
        g_autoptr(Client) client = client_new();
        return file && copy(fetch_backup, &(Download){client}, file, &verdicts, error);
    }
    g_autoptr(Spool) spool = spool_exists(folder, error) ? spool_open(folder, error) : NULL;
    g_autoptr(SpoolDump) dump =
        spool && replica_check_whole(spool, error) ? spool_dump_new(spool) : NULL;
    return dump && copy(read_dump, dump, file, &verdicts, error);
}

static int backup_main(int argc, char **argv)
{
    g_autofree char *folder = NULL;
    const GOptionEntry entries[] = {
        {"spool", 0, 0, G_OPTION_ARG_FILENAME, &folder, "Read this spool, whose qmaster is stopped",
         "FOLDER"},
        {NULL},
    };
    if (!command_parse(&argc, &argv, "FILE", entries)) {
        return EXIT_USAGE;
    }
    if (argc != 2) {
        return command_misused("name one file to write");
    }
    g_autoptr(GError) error = NULL;
    return back_up(argv[1], folder, &error) ? EXIT_SUCCESS : command_fail(error);
}

static bool restore(const char *path, const char *folder, const char *user, uint32_t next_job,
                    GError **error)
{
    g_autoptr(Site) site = site_load();
    g_autoptr(BundleFile) file = open_file(path, FILE_OF_BACKUP, error);
    if (!file || !spool_check_empty(folder, error) ||
        !spool_settle_in(folder, user || geteuid() != 0 ? user : site->service_user, error) ||
        !spool_restore(folder, bundle_file_read, file, &next_job, error)) {
        return false;
    }
    printf("The spool in %s is ready for its qmaster. The next job is %u.\n", folder, next_job);
    return true;
}

static int restore_main(int argc, char **argv)
{
    g_autofree char *folder = NULL;
    g_autofree char *user = NULL;
    g_autofree char *next_text = NULL;
    const GOptionEntry entries[] = {
        {"spool", 0, 0, G_OPTION_ARG_FILENAME, &folder,
         "Where to make it (default: " SPOOL_DEFAULT_FOLDER ")", "FOLDER"},
        {"user", 0, 0, G_OPTION_ARG_FILENAME, &user,
         "Whom its qmaster runs as (default: the service user)", "NAME|UID"},
        {"next-job", 0, 0, G_OPTION_ARG_STRING, &next_text, "Give no job an id below this", "ID"},
        {NULL},
    };
    if (!command_parse(&argc, &argv, "FILE", entries)) {
        return EXIT_USAGE;
    }
    guint64 next_job = 0;
    if (next_text && !g_ascii_string_to_unsigned(next_text, 10, 1, INT32_MAX, &next_job, NULL)) {
        return command_misused("--next-job takes 1 to %d", INT32_MAX);
    }
    if (argc != 2) {
        return command_misused("name one file that \"rota backup\" wrote");
    }
    g_autofree char *local = text_is_set(g_getenv("ROTA_CLUSTER"))
                                 ? g_build_filename(g_getenv("ROTA_CLUSTER"), "qmaster", NULL)
                                 : NULL;
    g_autoptr(GError) error = NULL;
    return restore(argv[1], text_or(folder, text_or(local, SPOOL_DEFAULT_FOLDER)), user, next_job,
                   &error)
               ? EXIT_SUCCESS
               : command_fail(error);
}

/* ---- Checking ---- */

static bool read_all(const char *path, Verdicts *verdicts, GError **error)
{
    if (!path) {
        g_autoptr(Client) client = client_new();
        return copy(fetch_backup, &(Download){client}, NULL, verdicts, error);
    }
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        return become_owner(path, error) && verify_folder(path, verdicts, error) &&
               check_verdicts(verdicts, error);
    }
    g_autoptr(BundleFile) file = bundle_file_open(path, error);
    return file && copy(bundle_file_read, file, NULL, verdicts, error);
}

static bool verify(const char *path, GError **error)
{
    Verdicts verdicts = {print_damage};
    if (!read_all(path, &verdicts, error)) {
        return false;
    }
    printf("No damage in %" PRIu64 " records.\n", verdicts.records);
    return true;
}

/* ---- Archives ---- */

static bool move_records(Client *client, BundleFile *file, bool brings_back, GError **error)
{
    for (uint64_t moved = 0;;) {
        g_autoptr(GBytes) bundle = bundle_file_read(file, error);
        if (!bundle) {
            return false;
        }
        size_t size = 0;
        char *bytes = (char *)g_bytes_get_data(bundle, &size);
        uint32_t count = 0;
        if (size == 0) {
            printf("%s %" PRIu64 " %s.\n", brings_back ? "Brought back" : "Archived", moved,
                   moved == 1 ? "record" : "records");
            return true;
        }
        if (!client_call(client, PROC_MOVE_ARCHIVE, &(ArchiveOrder){{size, bytes}, brings_back},
                         &count, error)) {
            return false;
        }
        moved += count;
    }
}

static bool archive(const char *path, guint64 days, GError **error)
{
    g_autoptr(Client) client = client_new();
    g_autoptr(BundleFile) file = bundle_file_create(path, FILE_OF_ARCHIVE, error);
    Download download = {client,
                         .query = {units_now_ms() - (int64_t)days * (G_TIME_SPAN_DAY / 1000)}};
    if (!file || !copy(fetch_archive, &download, file, &(Verdicts){print_damage}, error)) {
        return false;
    }
    if (!move_records(client, file, false, error)) {
        g_prefix_error(error, "keep %s, as some of its records may have left the history: ", path);
        return false;
    }
    return true;
}

static bool unarchive(const char *path, GError **error)
{
    g_autoptr(Client) client = client_new();
    g_autoptr(BundleFile) file = open_file(path, FILE_OF_ARCHIVE, error);
    return file && copy(bundle_file_read, file, NULL, &(Verdicts){print_damage}, error) &&
           move_records(client, file, true, error);
}

static int spool_main(int argc, char **argv)
{
    g_autofree char *days_text = NULL;
    const GOptionEntry entries[] = {
        {"days", 0, 0, G_OPTION_ARG_STRING, &days_text, "archive: what ended more than N days ago",
         "N"},
        {NULL},
    };
    if (!command_parse(&argc, &argv,
                       "verify [FOLDER|FILE] | archive --days N FILE | unarchive FILE", entries)) {
        return EXIT_USAGE;
    }
    guint64 days = 0;
    if (days_text && !g_ascii_string_to_unsigned(days_text, 10, 0, MOST_DAYS, &days, NULL)) {
        return command_misused("--days takes 0 to %d", MOST_DAYS);
    }
    const char *verb = argc > 1 ? argv[1] : "";
    g_autoptr(GError) error = NULL;
    bool done = false;
    if (g_str_equal(verb, "verify") && argc <= 3 && !days_text) {
        done = verify(argc == 3 ? argv[2] : NULL, &error);
    } else if (g_str_equal(verb, "archive") && argc == 3 && days_text) {
        done = archive(argv[2], days, &error);
    } else if (g_str_equal(verb, "unarchive") && argc == 3 && !days_text) {
        done = unarchive(argv[2], &error);
    } else {
        return command_misused(
            "say verify [FOLDER|FILE], archive --days N FILE, or unarchive FILE");
    }
    return done ? EXIT_SUCCESS : command_fail(error);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    const bool backs_up = g_str_equal(argv[0], "backup");
    const bool restores = g_str_equal(argv[0], "restore");
    g_set_prgname(backs_up ? "rota backup" : restores ? "rota restore" : "rota spool");
    const int status = (backs_up ? backup_main : restores ? restore_main : spool_main)(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        g_autoptr(GError) error = NULL;
        error_fill_errno(&error, "can't write the output");
        return command_fail(error);
    }
    return status;
}
