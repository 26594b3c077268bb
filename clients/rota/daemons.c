#include "clients/rota/daemons.h"

#include "clients/rota/cell.h"
#include "common/process.h"
#include "common/rpc/client.h"
#include "common/text.h"
#include "execd/cgroup/home.h"
#include "execd/host_spool.h"
#include "execd/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { READY_FD = 3, START_PATIENCE_MS = 120000, STOP_PATIENCE_MS = 10000, MUNGED_PROBE_MS = 2 };

static bool is_qmaster(int daemon)
{
    return daemon >= DAEMON_QMASTER && daemon <= 0;
}

int daemons_last_qmaster(const LocalCluster *cluster)
{
    return cluster->replicas ? 0 : DAEMON_QMASTER;
}

static char *daemon_name(const LocalCluster *cluster, int daemon)
{
    if (is_qmaster(daemon)) {
        return cluster->replicas ? g_strdup_printf("qmaster%d", daemon - DAEMON_QMASTER + 1)
                                 : g_strdup("qmaster");
    }
    return daemon > 0 ? g_strdup_printf("node%d", daemon)
                      : g_strdup(daemon == DAEMON_MUNGED ? "munged" : "accounting");
}

static char *daemon_file(const LocalCluster *cluster, int daemon, const char *suffix)
{
    g_autofree char *name = daemon_name(cluster, daemon);
    return g_strconcat(cluster->folder, "/", name, suffix, NULL);
}

pid_t daemon_pid(const LocalCluster *cluster, int daemon)
{
    g_autofree char *path = daemon_file(cluster, daemon, ".lock");
    struct flock lock = {.l_type = F_WRLCK};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return 0;
    }
    bool held = fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return held ? lock.l_pid : 0;
}

/* ---- Their command lines ---- */

#define add_word(words, ...) (*WIRE_PUSH(words) = g_strdup_printf(__VA_ARGS__))

static void munged_command(const LocalCluster *cluster, TextList *words)
{
    g_autofree char *found = g_find_program_in_path("munged");
    text_list_add(words, text_or(found, "/usr/sbin/munged"));
    /* Without --force it wants a folder that all users can reach, even for one user's cluster. */
    text_list_add_split(words, "--foreground --force --origin=127.0.0.1 --group-update-time=-1",
                        " ");
    add_word(words, "--socket=%s", cluster->munge_socket);
    add_word(words, "--key-file=%s/munge.key", cluster->folder);
    add_word(words, "--pid-file=%s/munged.pid", cluster->folder);
    add_word(words, "--seed-file=%s/munged.seed", cluster->folder);
}

/* The first of three founds the cluster, but not again if its spool is lost. */
static void qmaster_command(const LocalCluster *cluster, int daemon, TextList *words)
{
    g_auto(GStrv) addresses = g_strsplit(cluster->address, ",", -1);
    g_autofree char *spool = daemon_file(cluster, daemon, "");
    g_autofree char *seconds_lock = daemon_file(cluster, DAEMON_QMASTER + 1, ".lock");
    add_word(words, "--listen=%s",
             addresses[MIN((guint)(daemon - DAEMON_QMASTER), g_strv_length(addresses) - 1)]);
    add_word(words, "--spool=%s", spool);
    if (cluster->replicas) {
        add_word(words, "--replicas=%s", cluster->replicas);
        add_word(words, "--replica=%d", daemon - DAEMON_QMASTER + 1);
    }
    if (cluster->replicas && daemon == DAEMON_QMASTER && access(seconds_lock, F_OK) != 0) {
        text_list_add(words, "--found");
    }
    if (geteuid() == 0) {
        add_word(words, "--user=%s", cluster->service_user);
    }
}

static char *node_spool(const LocalCluster *cluster, int node)
{
    return g_strdup_printf("%s/" CELL_NAME "/spool/node%d", cluster->folder, node);
}

static void execd_command(const LocalCluster *cluster, int node, TextList *words)
{
    g_autofree char *spool = node_spool(cluster, node);
    add_word(words, "--spool=%s", spool);
    if (cluster->slots) {
        add_word(words, "--name=node%d", node);
        add_word(words, "--slots=%d", cluster->slots);
        add_word(words, "--memory=8192M");
    }
    if (cluster->hosts > 1) {
        text_list_add(words, "--shared-cpus");
    }
    g_auto(TextList) variables = {0};
    local_cluster_variables(cluster, &variables);
    WIRE_EACH (variable, &variables) {
        add_word(words, "--job-env=%s", *variable);
    }
}

static void make_command(const LocalCluster *cluster, int daemon, TextList *words)
{
    g_autofree char *programs = process_program_folder();
    if (daemon == DAEMON_MUNGED) {
        munged_command(cluster, words);
        return;
    }
    if (daemon == DAEMON_ACCOUNTING) {
        add_word(words, "%s/rota-accounting", programs);
        add_word(words, "%s/" CELL_COMMON "/accounting", cluster->folder);
        text_list_add(words, "--ready-fd");
        add_word(words, "%d", READY_FD);
        return;
    }
    add_word(words, "%s/%s", programs, is_qmaster(daemon) ? "rota-qmaster" : "rota-execd");
    add_word(words, "--ready-fd=%d", READY_FD);
    if (is_qmaster(daemon)) {
        qmaster_command(cluster, daemon, words);
    } else {
        execd_command(cluster, daemon, words);
    }
}

/* ---- Starting ---- */

G_NORETURN static void die(const char *what)
{
    perror(what);
    _exit(EXIT_FAILURE);
}

static void detach(const char *log, int ready)
{
    setsid();
    umask(022);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup2(ready, READY_FD);
    int output = open(log, O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (output < 0 || chdir("/") != 0) {
        die(log);
    }
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    closefrom(READY_FD + 1);
}

/* In a child. It holds no stream of its parent's, which may be a pipe that someone waits on. */
G_NORETURN static void become_daemon(const LocalCluster *cluster, int daemon, int ready)
{
    detach(daemon_file(cluster, daemon, ".log"), ready);
    /* This kind of lock lasts through exec, and does not pass to children. */
    if (lockf(open(daemon_file(cluster, daemon, ".lock"), O_RDWR | O_CREAT, 0600), F_TLOCK, 0)) {
        die("can't take its lock");
    }
    const char *name = daemon_name(cluster, daemon);
    if (daemon > 0 && cluster->slots && geteuid() == 0 &&
        (unshare(CLONE_NEWUTS) != 0 || sethostname(name, strlen(name)) != 0)) {
        perror("jobs will see this machine's name, as the node can't have its own");
    }
    /* As in the qmaster's unit. */
    if (is_qmaster(daemon)) {
        setenv("G_SLICE", "always-malloc", false);
    }
    TextList words = {0};
    make_command(cluster, daemon, &words);
    WIRE_PUSH(&words);
    execv(words.val[0], words.val);
    die(words.val[0]);
}

/* Returns a pipe that gives a byte once the daemon serves, and ends if it dies. */
static int launch(const LocalCluster *cluster, int daemon, GError **error)
{
    int ends[2] = {-1, -1};
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child == 0) {
        become_daemon(cluster, daemon, ends[1]);
    }
    if (child < 0) {
        error_fill_errno(error, "can't start a daemon");
        close(ends[0]);
    }
    close(ends[1]);
    return child < 0 ? -1 : ends[0];
}

static bool munged_serves(const LocalCluster *cluster)
{
    struct sockaddr_un address = {AF_UNIX};
    g_strlcpy(address.sun_path, cluster->munge_socket, sizeof address.sun_path);
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool serves = connect(probe, (const struct sockaddr *)&address, sizeof address) == 0;
    close(probe);
    return serves;
}

/* munged tells nobody when it is ready, so its socket is tried. */
static bool await_ready(const LocalCluster *cluster, int daemon, int ready)
{
    int step_ms = daemon == DAEMON_MUNGED ? MUNGED_PROBE_MS : START_PATIENCE_MS;
    for (int waited_ms = 0; waited_ms < START_PATIENCE_MS; waited_ms += step_ms) {
        char byte = 0;
        if (poll(&(struct pollfd){ready, POLLIN}, 1, step_ms) > 0) {
            return read(ready, &byte, 1) == 1;
        }
        if (daemon == DAEMON_MUNGED && munged_serves(cluster)) {
            return true;
        }
    }
    return false;
}

static bool explain_failure(const LocalCluster *cluster, int daemon, GError **error)
{
    g_autofree char *name = daemon_name(cluster, daemon);
    g_autofree char *path = daemon_file(cluster, daemon, ".log");
    g_autofree char *log = NULL;
    if (!g_file_get_contents(path, &log, NULL, NULL) || !*g_strchomp(log)) {
        return error_set(error, ROTA_ERROR_SYSTEM, "%s did not start", name);
    }
    const char *newline = strrchr(log, '\n');
    return error_set(error, ROTA_ERROR_SYSTEM, "%s did not start; its log ends: %s", name,
                     newline ? newline + 1 : log);
}

bool daemons_start(const LocalCluster *cluster, int first, int last, GError **error)
{
    g_autofree int *pipes = g_new(int, last - first + 1);
    bool started = true;
    for (int daemon = first; daemon <= last; daemon++) {
        bool wanted = started && !daemon_pid(cluster, daemon);
        pipes[daemon - first] = wanted ? launch(cluster, daemon, error) : -1;
        started = wanted ? pipes[daemon - first] >= 0 : started;
    }
    for (int daemon = first; daemon <= last; daemon++) {
        int ready = pipes[daemon - first];
        if (ready >= 0) {
            started = started && (await_ready(cluster, daemon, ready) ||
                                  explain_failure(cluster, daemon, error));
            close(ready);
        }
    }
    return started;
}

bool daemons_find_leader(const LocalCluster *cluster, int *daemon, GError **error)
{
    *daemon = DAEMON_QMASTER;
    if (!cluster->replicas) {
        return true;
    }
    g_autoptr(Client) client = client_new();
    g_auto(ClusterView) outline = {0};
    if (!client_call(client, PROC_GET_OUTLINE, &(TextList){0}, &outline, error)) {
        return false;
    }
    g_auto(GStrv) addresses = g_strsplit(cluster->address, ",", -1);
    for (int i = 0; addresses[i]; i++) {
        *daemon = g_str_equal(addresses[i], client_address(client)) ? DAEMON_QMASTER + i : *daemon;
    }
    return true;
}

bool daemons_start_qmasters(const LocalCluster *cluster, GError **error)
{
    bool started = true;
    for (int daemon = DAEMON_QMASTER; started && daemon <= daemons_last_qmaster(cluster);
         daemon++) {
        started = daemons_start(cluster, daemon, daemon, error);
    }
    return started && daemons_find_leader(cluster, &(int){0}, error);
}

bool daemons_start_all(const LocalCluster *cluster, GError **error)
{
    size_t limit = sizeof((struct sockaddr_un){0}).sun_path - 1;
    if (strlen(cluster->munge_socket) > limit) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "%s is longer than a socket's limit of %zu bytes; set TMPDIR, or for "
                         "\"rota up\" XDG_STATE_HOME, to a shorter path",
                         cluster->munge_socket, limit);
    }
    g_auto(TextList) variables = {0};
    local_cluster_variables(cluster, &variables);
    return cell_write(cluster->folder, &variables, error) &&
           daemons_start(cluster, DAEMON_MUNGED, DAEMON_MUNGED, error) &&
           daemons_start_qmasters(cluster, error) &&
           daemons_start(cluster, DAEMON_ACCOUNTING, DAEMON_ACCOUNTING, error) &&
           daemons_start(cluster, 1, cluster->hosts - cluster->dynamic, error);
}

/* ---- Stopping ---- */

static bool stop_one(const LocalCluster *cluster, int daemon, GError **error)
{
    pid_t pid = daemon_pid(cluster, daemon);
    int process = pid > 0 ? pidfd_open(pid, 0) : -1;
    if (process < 0) {
        return pid <= 0 || errno == ESRCH || error_set_errno(error, "can't stop process %d", pid);
    }
    const int signals[] = {SIGTERM, SIGKILL};
    bool gone = daemon_pid(cluster, daemon) != pid;
    for (size_t i = 0; i < G_N_ELEMENTS(signals) && !gone; i++) {
        /* In this order, as a late SIGCONT would undo the stop that a leak check waits for. */
        pidfd_send_signal(process, SIGCONT, NULL, 0);
        pidfd_send_signal(process, signals[i], NULL, 0);
        gone = poll(&(struct pollfd){process, POLLIN}, 1, STOP_PATIENCE_MS) > 0;
    }
    close(process);
    return gone || error_set(error, ROTA_ERROR_SYSTEM, "process %d does not end", pid);
}

bool daemons_stop(const LocalCluster *cluster, int first, int last, GError **error)
{
    bool stopped = true;
    for (int daemon = last; daemon >= first; daemon--) {
        if (daemon > 0 || daemon <= daemons_last_qmaster(cluster)) {
            stopped &= stop_one(cluster, daemon, stopped ? error : NULL);
        }
    }
    return stopped;
}

bool daemons_stop_all(const LocalCluster *cluster, GError **error)
{
    bool stopped = daemons_stop(cluster, DAEMON_ACCOUNTING, DAEMON_ACCOUNTING, error);
    return daemons_stop(cluster, DAEMON_MUNGED, cluster->hosts, stopped ? error : NULL) && stopped;
}

static char *node_runs(const LocalCluster *cluster, int node)
{
    g_autofree char *spool = node_spool(cluster, node);
    return g_canonicalize_filename(HOST_SPOOL_RUNS, spool);
}

void daemons_end_orphans(const LocalCluster *cluster, int node)
{
    g_autofree char *runs = node_runs(cluster, node);
    g_autoptr(GDir) folders = g_dir_open(runs, 0, NULL);
    for (const char *name; folders && (name = g_dir_read_name(folders));) {
        g_autofree char *folder = g_build_filename(runs, name, NULL);
        g_auto(RunRecord) record = {0};
        int shepherd = spawn_find_shepherd(folder);
        if (shepherd >= 0) {
            close(shepherd);
        } else if (run_folder_read_record(folder, &record) == RECORD_READ &&
                   cgroup_is_used(&record.cgroup)) {
            cgroup_remove(&record.cgroup, STOP_PATIENCE_MS);
        }
    }
}

bool daemons_end_jobs(const LocalCluster *cluster, int node, GError **error)
{
    g_autofree char *runs = node_runs(cluster, node);
    g_autoptr(GDir) folders = g_dir_open(runs, 0, NULL);
    bool ended = true;
    for (const char *name; folders && (name = g_dir_read_name(folders));) {
        g_autofree char *folder = g_build_filename(runs, name, NULL);
        g_auto(RunRecord) record = {0};
        const int shepherd = spawn_find_shepherd(folder);
        if (shepherd >= 0) {
            if (run_folder_read_record(folder, &record) == RECORD_READ && record.shepherd > 0) {
                kill(record.shepherd, SIGTERM);
                ended &= poll(&(struct pollfd){shepherd}, 1, STOP_PATIENCE_MS) > 0;
            }
            close(shepherd);
        }
    }
    daemons_end_orphans(cluster, node);
    return ended || error_set(error, ROTA_ERROR_SYSTEM, "a job on node%d does not end", node);
}

bool daemons_sweep(const LocalCluster *cluster, const Cgroup *home, GError **error)
{
    bool swept = true;
    for (int node = 1; node <= cluster->hosts; node++) {
        g_autofree char *runs = node_runs(cluster, node);
        swept &= cgroup_home_sweep(home, runs, swept ? STOP_PATIENCE_MS : 0);
    }
    return swept || error_set(error, ROTA_ERROR_SYSTEM,
                              "a job has processes that can't be killed, and its cgroup stays");
}
