/* rota daemon - one daemon of a sandbox, or of the cluster that `rota up` started. */

#include "clients/rota/cloud.h"
#include "clients/rota/commands.h"
#include "clients/rota/daemons.h"
#include "common/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_number(const char *name, const char *prefix, int most, guint64 *number)
{
    return g_str_has_prefix(name, prefix) &&
           g_ascii_string_to_unsigned(name + strlen(prefix), 10, 1, most, number, NULL);
}

static bool find_daemon(const LocalCluster *cluster, const char *name, int *daemon, GError **error)
{
    if (g_str_equal(name, "accounting")) {
        *daemon = DAEMON_ACCOUNTING;
        return true;
    }
    if (g_str_equal(name, "qmaster")) {
        return daemons_find_leader(cluster, daemon, error);
    }
    guint64 number = 0;
    if (cluster->replicas && has_number(name, "qmaster", LOCAL_MAX_MASTERS, &number)) {
        *daemon = DAEMON_QMASTER + (int)number - 1;
        return true;
    }
    if (has_number(name, "node", cluster->hosts, &number)) {
        *daemon = (int)number;
        return true;
    }
    return error_set(error, ROTA_ERROR_INVALID,
                     "there is no daemon \"%s\"; say qmaster, %saccounting, or node1 to node%d",
                     name, cluster->replicas ? "qmaster1 to qmaster3, " : "", cluster->hosts);
}

static bool check_owner(const LocalCluster *cluster, GError **error)
{
    struct stat status;
    return (stat(cluster->folder, &status) == 0 && status.st_uid == geteuid()) ||
           error_set(error, ROTA_ERROR_DENIED,
                     "only the user who started the cluster in %s can manage its daemons",
                     cluster->folder);
}

static bool switch_node(const LocalCluster *cluster, CloudVerb verb, int node, GError **error)
{
    if (check_owner(cluster, NULL)) {
        local_cluster_enter(cluster);
        return cloud_act(cluster, verb, node, error);
    }
    return cloud_ask(cluster, verb, node, error) || (!*error && check_owner(cluster, error));
}

static bool act(const char *verb, const char *name, bool kills_jobs, GError **error)
{
    g_autofree char *lasting = local_cluster_lasting_folder();
    g_autoptr(LocalCluster) cluster =
        local_cluster_load(text_or(g_getenv("ROTA_CLUSTER"), lasting), error);
    guint64 node = 0;
    if (cluster && !g_str_equal(verb, "pid") && has_number(name, "node", cluster->hosts, &node)) {
        const CloudVerb stop = kills_jobs ? CLOUD_SWITCH_OFF : CLOUD_STOP;
        return switch_node(cluster, g_str_equal(verb, "start") ? CLOUD_START : stop, (int)node,
                           error);
    }
    if (!cluster || !check_owner(cluster, error)) {
        return false;
    }
    local_cluster_enter(cluster);
    if (g_str_equal(verb, "start") && g_str_equal(name, "qmaster")) {
        return daemons_start(cluster, DAEMON_MUNGED, DAEMON_MUNGED, error) &&
               daemons_start_qmasters(cluster, error);
    }
    int daemon = 0;
    if (!find_daemon(cluster, name, &daemon, error)) {
        return false;
    }
    if (g_str_equal(verb, "start")) {
        return daemons_start(cluster, DAEMON_MUNGED, DAEMON_MUNGED, error) &&
               daemons_start(cluster, daemon, daemon, error);
    }
    if (g_str_equal(verb, "stop")) {
        return daemons_stop(cluster, daemon, daemon, error);
    }
    pid_t pid = daemon_pid(cluster, daemon);
    if (pid <= 0) {
        return error_set(error, ROTA_ERROR_WRONG_STATE, "%s is not running", name);
    }
    printf("%d\n", pid);
    return true;
}

int rota_daemon_main(int argc, char **argv)
{
    gboolean kills_jobs = false;
    const GOptionEntry entries[] = {
        {"kill-jobs", 0, 0, G_OPTION_ARG_NONE, &kills_jobs, "Stop a node's jobs with it", NULL},
        {NULL},
    };
    if (!command_parse(&argc, &argv, "pid|start|stop qmaster[N]|accounting|nodeN", entries)) {
        return EXIT_USAGE;
    }
    if (argc != 3 || !g_strv_contains((const char *[]){"pid", "start", "stop", NULL}, argv[1])) {
        return command_misused("say pid, start or stop, and then which daemon");
    }
    if (kills_jobs && !(g_str_equal(argv[1], "stop") && g_str_has_prefix(argv[2], "node"))) {
        return command_misused("--kill-jobs is for stopping a node");
    }
    g_autoptr(GError) error = NULL;
    return act(argv[1], argv[2], kills_jobs, &error) ? EXIT_SUCCESS : command_fail(error);
}
