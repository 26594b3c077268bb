/* rota daemon - one daemon of a sandbox, or of the cluster that `rota up` started. */

#include "clients/rota/commands.h"
#include "clients/rota/daemons.h"
#include "common/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool find_daemon(const LocalCluster *cluster, const char *name, int *daemon, GError **error)
{
    if (g_str_equal(name, "accounting")) {
        *daemon = DAEMON_ACCOUNTING;
        return true;
    }
    guint64 node = DAEMON_QMASTER;
    bool known = g_str_equal(name, "qmaster") ||
                 (g_str_has_prefix(name, "node") &&
                  g_ascii_string_to_unsigned(name + 4, 10, 1, cluster->hosts, &node, NULL));
    *daemon = (int)node;
    return known ||
           error_set(error, ROTA_ERROR_INVALID,
                     "there is no daemon \"%s\"; say qmaster, accounting, or node1 to node%d", name,
                     cluster->hosts);
}

static bool check_owner(const LocalCluster *cluster, GError **error)
{
    struct stat status;
    return (stat(cluster->folder, &status) == 0 && status.st_uid == geteuid()) ||
           error_set(error, ROTA_ERROR_DENIED,
                     "only the user who started the cluster in %s can manage its daemons",
                     cluster->folder);
}

static bool act(const char *verb, const char *name, GError **error)
{
    g_autofree char *lasting = local_cluster_lasting_folder();
    g_autoptr(LocalCluster) cluster =
        local_cluster_load(text_or(g_getenv("ROTA_CLUSTER"), lasting), error);
    int daemon = 0;
    if (!cluster || !check_owner(cluster, error) || !find_daemon(cluster, name, &daemon, error)) {
        return false;
    }
    local_cluster_enter(cluster);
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
    if (!command_parse(&argc, &argv, "pid|start|stop qmaster|accounting|nodeN", NULL)) {
        return EXIT_USAGE;
    }
    if (argc != 3 || !g_strv_contains((const char *[]){"pid", "start", "stop", NULL}, argv[1])) {
        return command_misused("say pid, start or stop, and then which daemon");
    }
    g_autoptr(GError) error = NULL;
    return act(argv[1], argv[2], &error) ? EXIT_SUCCESS : command_fail(error);
}
