/* rota sandbox - a command beside a throwaway cluster.
 *
 * The process that the user started only waits and passes signals on. Its child, the keeper, has a
 * session of its own and adopts every orphan, so it can clear up even after that process, or its
 * whole group, was killed. The command is the keeper's child, but stays in the user's group.
 */

#include "clients/rota/cloud.h"
#include "clients/rota/commands.h"
#include "clients/rota/config_xml.h"
#include "clients/rota/daemons.h"
#include "common/folder.h"
#include "common/process.h"
#include "common/text.h"
#include "execd/cgroup/home.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRACE_S = 5, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };

typedef struct {
    int masters;
    int hosts;
    int dynamic;
    int slots;
    ConfigObjectList objects;
    char **command;
    Cgroup home;
    sigset_t awaited;      /* blocked, and taken with sigwaitinfo() */
    sigset_t command_mask; /* as it was at the start */
} Sandbox;

static int exit_status(int wait_status)
{
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                  : EXIT_SIGNALLED + WTERMSIG(wait_status);
}

/* ---- The keeper ---- */

/* The command runs once a byte is written to `gate`. It is forked this early because it must start
 * in the user's process group, which the keeper leaves. */
static pid_t fork_command(const Sandbox *sandbox, int *gate, GError **error)
{
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        error_fill_errno(error, "can't fork");
        return -1;
    }
    if (child > 0) {
        close(ends[0]);
        *gate = ends[1];
        return child;
    }

    close(ends[1]);
    sigprocmask(SIG_SETMASK, &sandbox->command_mask, NULL);
    char byte = 0;
    if (read(ends[0], &byte, 1) != 1) {
        _exit(EXIT_FAILURE);
    }
    execvp(sandbox->command[0], sandbox->command);
    int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    error_fill_errno(error, "can't run %s", sandbox->command[0]);
    command_fail(*error);
    _exit(status);
}

/* A signal goes on to the command, which then has a few seconds to end. */
static int await_command(const Sandbox *sandbox, pid_t command)
{
    for (;;) {
        int signal = sigwaitinfo(&sandbox->awaited, NULL);
        int status = 0;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended == command) {
                return exit_status(status);
            }
        }
        if (signal == SIGALRM) {
            kill(command, SIGKILL);
        } else if (signal > 0 && signal != SIGCHLD && signal != SIGPIPE) {
            kill(command, signal);
            alarm(GRACE_S);
        }
    }
}

/* SIGTERM comes first, on which a shepherd kills its job and removes the job's scratch folder. */
static bool end_descendants(const Sandbox *sandbox, const LocalCluster *cluster, GError **error)
{
    process_signal_descendants(SIGCONT, 0);
    process_signal_descendants(SIGTERM, 0);
    alarm(GRACE_S);
    bool overdue = false;
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (ended == 0) {
            overdue |= sigwaitinfo(&sandbox->awaited, NULL) == SIGALRM;
        }
        if (ended == 0 && overdue) {
            process_signal_descendants(SIGKILL, 0);
            daemons_sweep(cluster, &sandbox->home, NULL); /* which thaws what is frozen */
        }
    }
    return daemons_sweep(cluster, &sandbox->home, error);
}

static bool serve(const Sandbox *sandbox, const LocalCluster *cluster, int *status, GError **error)
{
    local_cluster_enter(cluster);
    int gate = -1;
    pid_t command = fork_command(sandbox, &gate, error);
    if (command < 0) {
        return false;
    }
    setsid();

    pid_t provider = 0;
    bool ready = daemons_start_all(cluster, error) &&
                 (cluster->dynamic == 0 || ((provider = cloud_open(cluster, error)) > 0 &&
                                            cloud_configure(cluster, error))) &&
                 (sandbox->objects.len == 0 || config_apply(&sandbox->objects, error));
    /* If the write fails, the command was interrupted at the gate, and its status says so. */
    if (ready && (write(gate, "", 1) == 1 || errno == EPIPE)) {
        *status = await_command(sandbox, command);
    }
    if (provider > 0) {
        kill(provider, SIGKILL);
    }
    close(gate);
    return daemons_stop_all(cluster, ready ? error : NULL) && ready;
}

static bool run_cluster(const Sandbox *sandbox, const char *folder, int *status, GError **error)
{
    /* Only root's cluster is of use to other users. */
    if (geteuid() == 0 && chmod(folder, 0755) != 0) {
        return error_set_errno(error, "can't open %s to other users", folder);
    }
    g_autoptr(LocalCluster) cluster = local_cluster_create(
        folder, sandbox->masters, sandbox->hosts + sandbox->dynamic, sandbox->slots, error);
    if (!cluster) {
        return false;
    }
    cluster->dynamic = sandbox->dynamic;
    bool served = serve(sandbox, cluster, status, error);
    return end_descendants(sandbox, cluster, served ? error : NULL) && served;
}

static int keep(const Sandbox *sandbox, pid_t front)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    if (getppid() != front) {
        return EXIT_FAILURE;
    }
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_canonicalize_filename("rota.XXXXXX", g_get_tmp_dir());
    if (!g_mkdtemp(folder)) {
        error_fill_errno(&error, "can't make a folder in %s", g_get_tmp_dir());
        return command_fail(error);
    }
    int status = EXIT_FAILURE;
    bool ran = run_cluster(sandbox, folder, &status, &error);
    return folder_remove(folder, ran ? &error : NULL) && ran ? status : command_fail(error);
}

/* ---- The user's process ---- */

static int await_keeper(const Sandbox *sandbox, pid_t keeper)
{
    struct sigaction hangup;
    bool nohup = sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN;
    int status = 0;
    while (waitpid(keeper, &status, WNOHANG) == 0) {
        siginfo_t sender;
        int signal = sigwaitinfo(&sandbox->awaited, &sender);
        /* The terminal's Ctrl-C has reached the command already, which may well go on. */
        bool typed = (signal == SIGINT || signal == SIGQUIT) && sender.si_code == SI_KERNEL;
        if (signal > 0 && signal != SIGCHLD && !typed && !(signal == SIGHUP && nohup)) {
            kill(keeper, signal);
        }
    }
    return exit_status(status);
}

static int run(Sandbox *sandbox)
{
    const int signals[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGPIPE};
    sigemptyset(&sandbox->awaited);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        sigaddset(&sandbox->awaited, signals[i]);
    }
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &sandbox->awaited, &sandbox->command_mask);

    pid_t front = getpid();
    pid_t keeper = fork();
    if (keeper < 0) {
        g_autoptr(GError) error = NULL;
        error_fill_errno(&error, "can't fork");
        return command_fail(error);
    }
    int status = keeper == 0 ? keep(sandbox, front) : await_keeper(sandbox, keeper);
    cgroup_home_leave(&sandbox->home);
    return status;
}

int rota_sandbox_main(int argc, char **argv)
{
    Sandbox sandbox = {.masters = 1, .hosts = 3, .slots = 4};
    g_autofree char *config = NULL;
    const GOptionEntry entries[] = {
        {"hosts", 0, 0, G_OPTION_ARG_INT, &sandbox.hosts, "How many hosts (default: 3)", "N"},
        {"dynamic", 0, 0, G_OPTION_ARG_INT, &sandbox.dynamic,
         "How many more that are started on demand (default: 0)", "N"},
        {"slots", 0, 0, G_OPTION_ARG_INT, &sandbox.slots, "Slots on each (default: 4)", "N"},
        {"masters", 0, 0, G_OPTION_ARG_INT, &sandbox.masters, "How many qmasters (default: 1)",
         "1|3"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &config, "Apply this configuration", "FILE"},
        {NULL},
    };
    if (!command_parse(&argc, &argv, "-- [COMMAND [ARGUMENT...]]", entries)) {
        return EXIT_USAGE;
    }
    if (sandbox.dynamic < 0 || sandbox.dynamic > LOCAL_MAX_HOSTS) {
        return command_misused("--dynamic takes 0 to %d", LOCAL_MAX_HOSTS);
    }
    if (sandbox.hosts < !sandbox.dynamic || sandbox.hosts > LOCAL_MAX_HOSTS - sandbox.dynamic) {
        return command_misused("--hosts takes %d to %d", !sandbox.dynamic,
                               LOCAL_MAX_HOSTS - sandbox.dynamic);
    }
    if (sandbox.masters != 1 && sandbox.masters != LOCAL_MAX_MASTERS) {
        return command_misused("--masters takes 1 or %d", LOCAL_MAX_MASTERS);
    }
    if (sandbox.slots < 1 || sandbox.slots > MAX_LIST) {
        return command_misused("--slots takes 1 to %d", MAX_LIST);
    }
    g_auto(ConfigObjectList) objects = {0};
    g_autoptr(GError) error = NULL;
    if (config && !config_xml_read(config, &objects, &error)) {
        return command_fail(error);
    }

    char *shell[] = {(char *)text_or(g_getenv("SHELL"), "/bin/sh"), NULL};
    sandbox.objects = objects;
    sandbox.command = argc > 1 ? argv + 1 : shell;
    if (argc == 1 && isatty(STDIN_FILENO)) {
        fprintf(stderr, "This shell has a cluster of its own until you leave it. Try qhost.\n");
    }
    /* This has to come before the first fork. Without it the nodes say why they have no cgroups. */
    g_auto(Cgroup) home = {0};
    cgroup_home_open(&home, NULL, NULL);
    sandbox.home = home;
    return run(&sandbox);
}
