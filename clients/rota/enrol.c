/* rota init, rota join - make this machine the head or a host of a cluster that systemd runs. */

#include "clients/rota/cell.h"
#include "clients/rota/commands.h"
#include "clients/rota/doctor/checks.h"
#include "common/hostlist.h"
#include "common/probe/probe.h"
#include "common/process.h"
#include "common/site.h"
#include "common/text.h"

#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The units in system/ name these too. */
#define SERVICE_USER "rota"
#define SITE_FILE ROTA_SYSCONFDIR "/rota/qmaster"
#define STATE ROTA_LOCALSTATEDIR "/lib/rota"

#define UNIT(name) ROTA_UNITDIR "/rota-" name ".service"

enum { PATIENCE_S = 60, PAUSE_MS = 100 };

static bool run_program(const char *const *words, GError **error)
{
    int status = 0;
    if (g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
                     &status, error) &&
        g_spawn_check_wait_status(status, error)) {
        return true;
    }
    g_prefix_error(error, "%s: ", words[0]);
    return false;
}

static bool has_program(const char *name)
{
    g_autofree char *folder = process_program_folder();
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return access(path, X_OK) == 0;
}

static bool is_same_address(const char *one, const char *other)
{
    g_autofree char *one_full = g_strconcat(one, ":" SITE_DEFAULT_PORT, NULL);
    g_autofree char *other_full = g_strconcat(other, ":" SITE_DEFAULT_PORT, NULL);
    return g_str_equal(one, other) || g_str_equal(one_full, other) || g_str_equal(one, other_full);
}

/* From here on this process finds the cluster as the daemons will. */
static bool prepare(const char *address, bool starting, GError **error)
{
    g_autofree char *present = NULL;
    if (geteuid() != 0) {
        return error_set(error, ROTA_ERROR_DENIED,
                         "this takes root; \"rota up\" starts a cluster of your own");
    }
    if (g_file_get_contents(SITE_FILE, &present, NULL, NULL) &&
        !is_same_address(g_strstrip(present), address)) {
        return error_set(error, ROTA_ERROR_CONFLICT,
                         "this host belongs to the cluster at %s; to leave that, stop its daemons "
                         "here and remove " SITE_FILE,
                         present);
    }
    if (starting && !g_file_test("/run/systemd/system", G_FILE_TEST_IS_DIR)) {
        return error_set(error, ROTA_ERROR_SYSTEM,
                         "systemd is not running; with --no-start only the files are written");
    }
    umask(022);
    g_setenv("ROTA_QMASTER", address, TRUE);
    g_unsetenv("ROTA_MUNGE_SOCKET");
    g_unsetenv("ROTA_SERVICE_USER");
    return getpwnam(SERVICE_USER) ||
           run_program((const char *[]){"systemd-sysusers", ROTA_SYSUSERSDIR "/rota.conf", NULL},
                       error);
}

static bool make_folder(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0755) == 0 || error_set_errno(error, "can't make %s", path);
}

static bool write_files(const char *address, GError **error)
{
    g_auto(TextList) variables = {0};
    cell_variables(STATE, &variables);
    g_autofree char *programs = process_program_folder();
    /* In front, a folder of the system's would hide a user's own Python and the like. */
    if (!g_str_equal(programs, "/usr/bin") && !g_str_equal(programs, "/usr/local/bin")) {
        *WIRE_PUSH(&variables) = g_strconcat("PATH=", programs, NULL);
    }
    g_autoptr(GString) options = g_string_new("JOB_ENV=\"");
    WIRE_EACH (variable, &variables) {
        g_autofree char *quoted = g_shell_quote(*variable);
        g_string_append_printf(options, " --job-env=%s", quoted);
    }
    g_string_append(options, "\"\n");
    g_autofree char *line = g_strconcat(address, "\n", NULL);
    return cell_write(STATE, &variables, error) &&
           g_file_set_contents(STATE "/job-env", options->str, -1, error) &&
           make_folder(ROTA_SYSCONFDIR "/rota", error) &&
           g_file_set_contents(SITE_FILE, line, -1, error);
}

static bool give_folder(const char *path, int mode, GError **error)
{
    const struct passwd *user = getpwnam(SERVICE_USER);
    return (user && (mkdir(path, mode) == 0 || errno == EEXIST) &&
            lchown(path, user->pw_uid, user->pw_gid) == 0) ||
           error_set_errno(error, "can't make %s for the user " SERVICE_USER, path);
}

/* Root sources the cell's settings, so the service user's file lies outside it. */
static bool make_heads_folders(GError **error)
{
    const char *link = STATE "/" CELL_COMMON "/accounting";
    return give_folder(STATE "/qmaster", 0700, error) &&
           give_folder(STATE "/accounting", 0755, error) &&
           (symlink(STATE "/accounting/accounting", link) == 0 || errno == EEXIST ||
            error_set_errno(error, "can't make %s", link));
}

/* By their paths, so that systemd finds those of any prefix. */
static bool start_units(const char *first, const char *second, GError **error)
{
    return run_program(
        (const char *[]){"systemctl", "--quiet", "enable", "--now", first, second, NULL}, error);
}

/* With no host, waits only for the qmaster. */
static bool await_cluster(const char *host, GError **error)
{
    g_autoptr(Client) client = client_new();
    for (int waited_ms = 0; waited_ms < PATIENCE_S * 1000; waited_ms += PAUSE_MS) {
        g_auto(ClusterView) cluster = {0};
        if (!client_call(client, PROC_GET_CLUSTER, NULL, &cluster, error)) {
            g_prefix_error(error, "see \"journalctl -u rota-qmaster\" on the head: ");
            return false;
        }
        if (!host) {
            return true;
        }
        WIRE_EACH (view, &cluster.hosts) {
            if (view->up && hostlist_same_host(view->name, host)) {
                printf("%s has joined, with %u slots and %" G_GINT64_FORMAT " MiB.\n", view->name,
                       view->slots, view->memory >> 20);
                return true;
            }
        }
        g_usleep(PAUSE_MS * G_TIME_SPAN_MILLISECOND);
    }
    return error_set(error, ROTA_ERROR_UNREACHABLE,
                     "no execd has registered as %s; see \"journalctl -u rota-execd\"", host);
}

int rota_init_main(int argc, char **argv)
{
    gboolean starting = TRUE;
    const GOptionEntry entries[] = {
        {"no-start", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &starting,
         "Only write the files, as for another init system", NULL},
        {NULL},
    };
    if (!command_parse(&argc, &argv, NULL, entries)) {
        return EXIT_USAGE;
    }
    const char *head = g_get_host_name();
    g_autoptr(GError) error = NULL;
    g_autoptr(AddressList) own = NULL;
    if (!has_program("rota-qmaster")) {
        error_fill(&error, ROTA_ERROR_SYSTEM, NULL, "install the package rota-qmaster first");
        return command_fail(error);
    }
    if (starting && !(own = site_resolve(head, &error))) {
        g_prefix_error(&error, "put this host's name in DNS or /etc/hosts: ");
        return command_fail(error);
    }
    if (!prepare(head, starting, &error) || !write_files(head, &error) ||
        !make_heads_folders(&error) ||
        (starting && !(start_units(UNIT("qmaster"), UNIT("accounting"), &error) &&
                       await_cluster(NULL, &error)))) {
        return command_fail(error);
    }
    printf("%s. Give each other host this one's MUNGE key, and run there: rota join %s\n",
           starting ? "The qmaster is up" : "Start rota-qmaster", head);
    return EXIT_SUCCESS;
}

/* Says how to mend it, as the doctor would. */
static bool can_reach_qmaster(void)
{
    g_autoptr(Client) client = client_new();
    g_autoptr(GError) error = NULL;
    g_auto(Findings) findings = {0};
    if (!probe_qmaster(client, &error)) {
        check_failure(&findings, g_get_host_name(), error->message);
        findings_print(&findings, false, stderr);
    }
    return !error;
}

int rota_join_main(int argc, char **argv)
{
    gboolean starting = TRUE;
    gboolean runs_jobs = TRUE;
    const GOptionEntry entries[] = {
        {"submit-only", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &runs_jobs,
         "Run no jobs here, as on a login host", NULL},
        {"no-start", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &starting,
         "Only write the files and ask no one, as for a disk image", NULL},
        {NULL},
    };
    if (!command_parse(&argc, &argv, "HEAD[:PORT]", entries)) {
        return EXIT_USAGE;
    }
    if (argc != 2 || !g_regex_match_simple("\\A[][\\w.:,%-]+\\z", argv[1], G_REGEX_RAW, 0)) {
        return command_misused("give the head's name or address, with :PORT if it is not %s",
                               SITE_DEFAULT_PORT);
    }
    g_autoptr(GError) error = NULL;
    if (runs_jobs && !has_program("rota-execd")) {
        error_fill(&error, ROTA_ERROR_SYSTEM, NULL,
                   "install the package rota-execd first, or give --submit-only");
        return command_fail(error);
    }
    if (!prepare(argv[1], starting, &error)) {
        return command_fail(error);
    }
    if (starting && !can_reach_qmaster()) {
        return EXIT_FAILURE;
    }
    if (!write_files(argv[1], &error)) {
        return command_fail(error);
    }
    if (!starting || !runs_jobs) {
        printf("This host's commands now use the qmaster at %s.\n", argv[1]);
    } else if (!start_units(UNIT("jobs"), UNIT("execd"), &error) ||
               !await_cluster(g_get_host_name(), &error)) {
        return command_fail(error);
    }
    return EXIT_SUCCESS;
}
