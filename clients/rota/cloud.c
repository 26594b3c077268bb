#include "clients/rota/cloud.h"

#include "clients/embed.h"
#include "clients/rota/commands.h"
#include "clients/rota/daemons.h"
#include "common/config_object.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

EMBED(resume_example, "docs/examples/on-demand/resume.sh");
EMBED(suspend_example, "docs/examples/on-demand/suspend.sh");

typedef struct {
    CloudVerb verb;
    int node;
} CloudOrder;

static bool add_program(const LocalCluster *cluster, const char *attribute, const char *text,
                        ConfigObject *group, GError **error)
{
    g_autofree char *path = g_build_filename(cluster->folder, attribute, NULL);
    attributes_set(&group->attributes, attribute, path);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0755, error) &&
           (chmod(path, 0755) == 0 || error_set_errno(error, "can't make %s a program", path));
}

bool cloud_configure(const LocalCluster *cluster, GError **error)
{
    g_autofree char *all = g_strdup_printf("node[1-%d]", cluster->hosts);
    g_autofree char *dynamic =
        g_strdup_printf("node[%d-%d]", cluster->hosts - cluster->dynamic + 1, cluster->hosts);
    g_autofree char *slots = g_strdup_printf("%d", cluster->slots);
    g_auto(ConfigObjectList) objects = {0};
    ConfigObject *object = config_objects_add(&objects, "host", dynamic);
    attributes_set(&object->attributes, "slots", slots);
    attributes_set(&object->attributes, "memory", "8G");
    attributes_set(&config_objects_add(&objects, "hostgroup", "allhosts")->attributes, "hosts",
                   all);
    object = config_objects_add(&objects, "hostgroup", "cloud");
    attributes_set(&object->attributes, "dynamic", dynamic);
    attributes_set(&object->attributes, "idle-time", "10");
    return add_program(cluster, "resume-program", resume_example, object, error) &&
           add_program(cluster, "suspend-program", suspend_example, object, error) &&
           config_apply(&objects, error);
}

bool cloud_act(const LocalCluster *cluster, CloudVerb verb, int node, GError **error)
{
    if (verb == CLOUD_START) {
        return daemons_start(cluster, DAEMON_MUNGED, DAEMON_MUNGED, error) &&
               daemons_start(cluster, node, node, error);
    }
    return daemons_stop(cluster, node, node, error) &&
           (verb == CLOUD_STOP || daemons_end_jobs(cluster, node, error));
}

static struct sockaddr_un address_of(const LocalCluster *cluster)
{
    struct sockaddr_un address = {AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "%s/cloud.socket", cluster->folder);
    return address;
}

/* The answer is an error's message, or an empty one. */
G_NORETURN static void provide(const LocalCluster *cluster, int listener)
{
    for (int caller = 0; (caller = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;
         close(caller)) {
        CloudOrder order = {0};
        g_autoptr(GError) error = NULL;
        if (recv(caller, &order, sizeof order, 0) != sizeof order ||
            order.node <= cluster->hosts - cluster->dynamic || order.node > cluster->hosts) {
            error_fill(&error, ROTA_ERROR_DENIED, NULL, "node%d is not dynamic", order.node);
        } else {
            cloud_act(cluster, order.verb, order.node, &error);
        }
        const char *answer = error ? error->message : "";
        send(caller, answer, strlen(answer) + 1, MSG_NOSIGNAL);
        while (waitpid(-1, NULL, WNOHANG) > 0) {
        }
    }
    _exit(EXIT_FAILURE);
}

/* Only the qmaster's user, whose spool that is, may call. */
pid_t cloud_open(const LocalCluster *cluster, GError **error)
{
    const struct sockaddr_un address = address_of(cluster);
    g_autofree char *spool =
        g_build_filename(cluster->folder, cluster->replicas ? "qmaster1" : "qmaster", NULL);
    struct stat status;
    const int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    const bool listens = stat(spool, &status) == 0 &&
                         bind(listener, (const struct sockaddr *)&address, sizeof address) == 0 &&
                         chmod(address.sun_path, 0600) == 0 &&
                         chown(address.sun_path, status.st_uid, -1) == 0 &&
                         listen(listener, SOMAXCONN) == 0;
    const pid_t provider = listens ? fork() : -1;
    if (provider == 0) {
        provide(cluster, listener);
    }
    if (provider < 0) {
        error_fill_errno(error, "can't listen on %s", address.sun_path);
    }
    close(listener);
    return provider;
}

bool cloud_ask(const LocalCluster *cluster, CloudVerb verb, int node, GError **error)
{
    const struct sockaddr_un address = address_of(cluster);
    const int provider = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    const CloudOrder order = {verb, node};
    char answer[1024] = "the sandbox is ending";
    const bool listens = connect(provider, (const struct sockaddr *)&address, sizeof address) == 0;
    if (listens && send(provider, &order, sizeof order, MSG_NOSIGNAL) > 0) {
        recv(provider, answer, sizeof answer - 1, 0);
    }
    close(provider);
    return listens && (!*answer || error_set(error, ROTA_ERROR_SYSTEM, "%s", answer));
}
