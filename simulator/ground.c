#include "simulator/ground.h"

#include "clients/rota/config_xml.h"
#include "common/hostlist.h"
#include "common/text.h"
#include "qmaster/config/compile.h"
#include "qmaster/config/edit.h"

#include <inttypes.h>

/* A trace says nothing of memory. */
static const int64_t ample_memory = INT64_C(1) << 50;

/* The cores that hosts with no `slots` share out, as they are asked in turn. */
typedef struct {
    const Ground *ground;
    GHashTable *open_hosts; /* name -> its place among them, from 1 */
    int64_t cores;
    Hardware hardware;
} Dealer;

void ground_clear(Ground *ground)
{
    wire_clear(WIRE(Config), &ground->config);
    wire_clear(WIRE(ClusterView), &ground->hosts);
}

static bool apply(ConfigObjectList *objects, const ConfigEdit *edit, GError **error)
{
    g_auto(ConfigObjectList) before = *objects;
    *objects = (ConfigObjectList){0};
    return config_edit(&before, edit, objects, error);
}

void ground_imagine(Ground *ground, int64_t cores)
{
    g_auto(ConfigEdit) seed = {0};
    config_seed(&seed);
    apply(&ground->config.objects, &seed, NULL);
    ground->cores = cores;
}

bool ground_fetch(Ground *ground, Client *client, GError **error)
{
    return client_call(client, PROC_GET_CONFIG, &(ConfigQuery){0}, &ground->config, error) &&
           client_call(client, PROC_GET_CLUSTER, NULL, &ground->hosts, error);
}

static const Hardware *find_hardware(const char *host, void *data)
{
    Dealer *dealer = data;
    WIRE_EACH (view, &dealer->ground->hosts.hosts) {
        if (hostlist_same_host(view->name, host)) {
            return &view->hardware;
        }
    }
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(dealer->open_hosts, host));
    guint hosts = MAX(g_hash_table_size(dealer->open_hosts), 1);
    uint32_t slots = place ? dealer->cores / hosts + (place <= dealer->cores % hosts) : 0;
    dealer->hardware = (Hardware){"x86_64", "", 1, slots, slots, slots, ample_memory};
    return &dealer->hardware;
}

/* Hosts join as their execds would make them. With none at all, there is one. */
static bool join_hosts(const Ground *ground, ConfigObjectList *objects, GError **error)
{
    g_auto(TextList) names = {0};
    WIRE_EACH (object, objects) {
        bool is_known =
            config_objects_find(&ground->config.objects, "host", config_object_name(object));
        if (g_str_equal(object->kind, "host") && !is_known) {
            text_list_add(&names, config_object_name(object));
        }
    }
    g_auto(ConfigEdit) edit = {0};
    if (names.len == 0 && ground->hosts.hosts.len == 0) {
        text_list_add(&names, "node1");
    }
    config_join_hosts(objects, &names, &edit);
    guint kept = 0;
    WIRE_EACH (object, &edit.objects) {
        if (g_str_equal(object->kind, "host") &&
            config_objects_find(objects, "host", config_object_name(object))) {
            wire_clear(WIRE(ConfigObject), object);
        } else {
            edit.objects.val[kept++] = *object;
        }
    }
    edit.objects.len = kept;
    return apply(objects, &edit, error);
}

static Cluster *deal_cores(const Ground *ground, const ConfigObjectList *objects, GError **error)
{
    g_autoptr(GHashTable) open_hosts = g_hash_table_new(g_str_hash, g_str_equal);
    Dealer dealer = {ground, open_hosts};
    g_autoptr(Cluster) bare = config_compile(objects, find_hardware, &dealer, error);
    if (!bare) {
        return NULL;
    }
    WIRE_EACH (host, &bare->hosts) {
        if (host_slots(bare, host) == 0 && host->slots == UNLIMITED) {
            g_hash_table_insert(open_hosts, (void *)host->name,
                                GUINT_TO_POINTER(g_hash_table_size(open_hosts) + 1));
        }
    }
    dealer.cores = MAX(ground->cores - bare->policy.all_slots, 0);
    return config_compile(objects, find_hardware, &dealer, error);
}

Cluster *ground_build(const Ground *ground, const char *path, GError **error)
{
    g_auto(ConfigEdit) edit = {0};
    g_auto(ConfigObjectList) objects = {0};
    if ((path && !config_xml_read(path, &edit.objects, error)) ||
        !config_edit(&ground->config.objects, &edit, &objects, error) ||
        !join_hosts(ground, &objects, error)) {
        return NULL;
    }
    g_autoptr(Cluster) cluster = deal_cores(ground, &objects, error);
    if (cluster && cluster->policy.all_slots == 0) {
        error_fill(error, ROTA_ERROR_INVALID, NULL,
                   "nothing says how large the cluster is; give --cores, or hosts with slots");
        return NULL;
    }
    return g_steal_pointer(&cluster);
}

const char *ground_find_unsimulated(const Cluster *cluster)
{
    WIRE_EACH (queue, &cluster->queues) {
        for (guint i = 0; i < queue->variants->len; i++) {
            const QueueRules *rules = queue->variants->pdata[i];
            if (rules->calendar || rules->subordinates.len > 0 || rules->load_thresholds.len > 0 ||
                rules->suspend_thresholds.len > 0) {
                return "calendars, thresholds and subordinates of queues";
            }
        }
    }
    return NULL;
}
