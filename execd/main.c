/* rota-execd - offers this host to the qmaster, and starts a shepherd for each job. */

#include "common/log.h"
#include "common/process.h"
#include "common/text.h"
#include "common/units.h"
#include "execd/cgroup/home.h"
#include "execd/hardware.h"
#include "execd/host_spool.h"
#include "execd/uplink.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each run takes two. Jobs inherit the limit, and some walk all of it, so it stays modest. */
enum { OPEN_FILES = 16384 };

typedef struct {
    char *name;
    int slots;
    gboolean shares_cpus;
    char *memory;
    char *spool;
    char *cgroup;
    GStrv variables;
    int ready_fd;
} Options;

static void options_clear(Options *options)
{
    g_free(options->name);
    g_free(options->memory);
    g_free(options->spool);
    g_free(options->cgroup);
    g_strfreev(options->variables);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

typedef struct {
    uv_loop_t loop;
    uv_signal_t signals[2];
    Runs *runs;
    Uplink *uplink;
    int ready_fd;
    GError **error;
} Execd;

static bool check_options(const Options *options, GError **error)
{
    for (char **variable = options->variables; variable && *variable; variable++) {
        if (**variable == '=' || !strchr(*variable, '=')) {
            return error_set(error, ROTA_ERROR_INVALID, "--job-env takes NAME=VALUE, not \"%s\"",
                             *variable);
        }
    }
    if (options->cgroup && *options->cgroup != '/' && !g_str_equal(options->cgroup, "none")) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "--cgroup takes none, or a path such as /system.slice/rota-jobs.service");
    }
    if (options->slots < 0) {
        return error_set(error, ROTA_ERROR_INVALID, "--slots can't be negative");
    }
    return (text_is_set(options->name) && strlen(options->name) <= MAX_NAME) ||
           error_set(error, ROTA_ERROR_INVALID, "--name takes 1 to %d characters", MAX_NAME);
}

static bool parse_options(Options *options, int argc, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"name", 0, 0, G_OPTION_ARG_FILENAME, &options->name,
         "The host's name (default: its own, up to the first dot)", "NAME"},
        {"slots", 0, 0, G_OPTION_ARG_INT, &options->slots,
         "Slots to offer (default: one for each hardware thread)", "N"},
        {"shared-cpus", 0, 0, G_OPTION_ARG_NONE, &options->shares_cpus,
         "Other execds run here too, so keep no job to processors of its own", NULL},
        {"memory", 0, 0, G_OPTION_ARG_FILENAME, &options->memory, "Memory to offer (default: all)",
         "SIZE"},
        {"spool", 0, 0, G_OPTION_ARG_FILENAME, &options->spool,
         "Where runs are recorded (default: " ROTA_LOCALSTATEDIR "/spool/rota)", "DIR"},
        {"cgroup", 0, 0, G_OPTION_ARG_FILENAME, &options->cgroup,
         "The cgroup below which jobs get theirs, or none (default: its own)", "PATH"},
        {"job-env", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->variables,
         "A variable for every job; may be repeated", "NAME=VALUE"},
        {"ready-fd", 0, 0, G_OPTION_ARG_INT, &options->ready_fd,
         "Write a byte here after the first attempt to register", "N"},
        {NULL},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("- run jobs on this host");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error)) {
        return false;
    }
    if (argc > 1) {
        return error_set(error, ROTA_ERROR_INVALID, "unexpected \"%s\"; see --help", argv[1]);
    }
    if (!options->name) {
        options->name = g_strndup(g_get_host_name(), strcspn(g_get_host_name(), "."));
    }
    return check_options(options, error);
}

static bool describe_host(const Options *options, Topology *topology, Hardware *hardware,
                          GError **error)
{
    if (!hardware_probe(topology, hardware, error)) {
        return false;
    }
    hardware->slots = options->slots ? (uint32_t)options->slots : hardware->slots;
    if (options->memory && !units_parse_memory(options->memory, &hardware->memory, error)) {
        g_prefix_error(error, "--memory: ");
        return false;
    }
    return hardware->memory > 0 ||
           error_set(error, ROTA_ERROR_INVALID, "--memory takes a size above 0, such as 64G");
}

/* A cgroup that was asked for by name has to work. */
static bool find_cgroup(const char *path, const char *spool, Cgroup *home, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (g_strcmp0(path, "none") == 0 ||
        (cgroup_home_open(home, path, &cause) && cgroup_home_try(home, spool, &cause))) {
        cgroup_home_sweep_spares(home, spool);
        return true;
    }
    wire_clear(WIRE(Cgroup), home);
    if (path) {
        return error_set(error, ROTA_ERROR_SYSTEM, "--cgroup: %s", cause->message);
    }
    g_message("jobs get no cgroups, only limits for each process: %s", cause->message);
    return true;
}

static void prepare_process(void)
{
    umask(022);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_IGN); /* a shepherd's end shows on its FIFO, whoever started it */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, OPEN_FILES));
    setrlimit(RLIMIT_NOFILE, &files);
}

static void on_signal(uv_signal_t *handle, G_GNUC_UNUSED int number)
{
    uv_stop(handle->loop);
}

static void on_settled(const GError *denial, void *data)
{
    Execd *execd = data;
    if (denial) {
        error_fill(execd->error, denial->code, NULL, "the qmaster refuses this host: %s",
                   denial->message);
        uv_stop(&execd->loop);
    } else if (execd->ready_fd >= 0) {
        if (write(execd->ready_fd, "", 1) != 1) {
            g_warning("nobody waits on --ready-fd %d", execd->ready_fd);
        }
        close(execd->ready_fd);
    }
}

static void serve(Execd *execd, UplinkSettings settings)
{
    const int numbers[] = {SIGTERM, SIGINT};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        uv_signal_init(&execd->loop, &execd->signals[i]);
        uv_signal_start(&execd->signals[i], on_signal, numbers[i]);
    }
    execd->uplink = uplink_new(&execd->loop, settings);
    uv_run(&execd->loop, UV_RUN_DEFAULT);

    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        uv_close((uv_handle_t *)&execd->signals[i], NULL);
    }
    uplink_close(execd->uplink);
    runs_free(execd->runs);
    uv_run(&execd->loop, UV_RUN_DEFAULT);
    uplink_free(execd->uplink);
}

static bool run(const Options *options, GError **error)
{
    g_autoptr(Site) site = site_load();
    g_auto(Hardware) hardware = {0};
    g_autofree char *programs = process_program_folder();
    g_autofree char *shepherd = g_build_filename(programs, "rota-shepherd", NULL);
    g_autoptr(Topology) topology = site_check_qmaster(site, error) ? topology_load(error) : NULL;
    if (!topology || !describe_host(options, topology, &hardware, error)) {
        return false;
    }
    if (access(shepherd, X_OK) != 0) {
        return error_set_errno(error, "can't use %s", shepherd);
    }
    prepare_process();
    g_autoptr(HostSpool) spool =
        host_spool_open(text_or(options->spool, ROTA_LOCALSTATEDIR "/spool/rota"), error);
    g_auto(Cgroup) home = {0};
    if (!spool || !find_cgroup(options->cgroup, spool->runs_folder, &home, error)) {
        return false;
    }
    hardware.containment = home.kind;

    const RunSettings settings = {
        spool->runs_folder,
        shepherd,
        options->name,
        {options->variables ? g_strv_length(options->variables) : 0, options->variables},
        programs,
        topology,
        options->shares_cpus,
        .home = home,
    };
    Execd execd = {.ready_fd = options->ready_fd, .error = error};
    uv_loop_init(&execd.loop);
    execd.runs = runs_new(&execd.loop, &settings, error);
    if (execd.runs) {
        serve(&execd, (UplinkSettings){site, options->name, spool->incarnation, &hardware,
                                       &settings.variables, execd.runs, on_settled, &execd,
                                       spool->runs_folder});
    }
    uv_loop_close(&execd.loop);
    return !*error;
}

int main(int argc, char **argv)
{
    log_setup("rota-execd");
    g_auto(Options) options = {.ready_fd = -1};
    g_autoptr(GError) error = NULL;
    if (!parse_options(&options, argc, argv, &error) || !run(&options, &error)) {
        g_message("%s", error->message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
