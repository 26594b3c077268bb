#include "clients/slurm/status/node_facts.h"

#include "clients/slurm/status/gpu_words.h"
#include "common/config_object.h"
#include "common/host_condition.h"
#include "common/site.h"
#include "common/text.h"
#include "common/units.h"

#include <glib-unix.h>
#include <inttypes.h>
#include <pwd.h>
#include <string.h>

enum { MIB = 1 << 20 };

/* A userset is shown as its members, in which Slurm has only groups. */
static int64_t write_access(GString *text, const Config *config, const QueueView *queue,
                            NodeFact fact)
{
    const ConfigObject *object = config_objects_find(&config->objects, "queue", queue->name);
    const char *attribute = fact == PARTITION_GROUPS     ? "users"
                            : fact == PARTITION_ACCOUNTS ? "projects"
                                                         : "excluded-projects";
    g_auto(TextList) names = {0};
    text_list_add_split(
        &names, text_or(object ? attributes_get(&object->attributes, attribute) : "", ""), " ,");
    if (fact != PARTITION_GROUPS) {
        return write_list(text, &names);
    }
    g_auto(TextList) members = {0};
    WIRE_EACH (name, &names) {
        const ConfigObject *userset = config_objects_find(&config->objects, "userset", *name);
        text_list_add_split(
            &members,
            text_or(userset ? attributes_get(&userset->attributes, "members") : "", *name), " ,@");
    }
    return write_list(text, &members);
}

/* Slurm's default is 1. */
static int64_t write_priority(GString *text, const Config *config, const QueueView *queue)
{
    const ConfigObject *object = config_objects_find(&config->objects, "queue", queue->name);
    const char *value = object ? attributes_get(&object->attributes, "priority") : NULL;
    return write_number(text, MAX(1, g_ascii_strtoll(text_or(value, "0"), NULL, 10)));
}

bool config_has_preemption(const Config *config)
{
    WIRE_EACH (object, &config->objects) {
        if (text_is_set(attributes_get(&object->attributes, "preempt"))) {
            return true;
        }
    }
    return false;
}

static int64_t write_partition(GString *text, const NodeContext *context, const QueueView *queue,
                               NodeFact fact)
{
    int64_t time_s = fact == PARTITION_MAX_TIME ? queue->max_runtime_s : queue->default_runtime_s;
    if (fact == PARTITION_DEFAULT) {
        return write_text(text, queue->is_default ? "YES" : "NO");
    }
    if (fact == PARTITION_AVAILABLE || fact == PARTITION_STATE) {
        static const char *const words[2][2] = {{"up", "drain"}, {"down", "inactive"}};
        const char *word = words[queue->is_disabled != 0][queue->is_closed != 0];
        g_autofree char *capitals = g_ascii_strup(word, -1);
        return write_text(text, fact == PARTITION_STATE ? capitals : word);
    }
    if (fact == PARTITION_PRIORITY) {
        return write_priority(text, &context->config, queue);
    }
    if (fact == PARTITION_PREEMPTION) {
        return write_text(text, config_has_preemption(&context->config) ? "REQUEUE" : "OFF");
    }
    if (fact >= PARTITION_GROUPS) {
        return write_access(text, &context->config, queue, fact);
    }
    if (fact == PARTITION_MAX_TIME || fact == PARTITION_DEFAULT_TIME) {
        return time_s > 0 ? write_duration(text, &context->notation, time_s) : INT64_MAX;
    }
    write_text(text, queue->name);
    return write_text(text, fact == PARTITION_MARKED && queue->is_default ? "*" : "");
}

static void write_tres(GString *text, const Notation *notation, int64_t cpus, int64_t memory)
{
    g_string_append_printf(text, "cpu=%" PRId64 ",mem=", cpus);
    write_size(text, notation, memory, 'M');
}

typedef struct {
    int64_t allocated, idle, other;
} NodeCounts;

static int64_t write_counts(GString *text, NodeCounts counts, bool all)
{
    g_string_append_printf(text, "%" PRId64 "/%" PRId64, counts.allocated, counts.idle);
    if (all) {
        g_string_append_printf(text, "/%" PRId64 "/%" PRId64, counts.other,
                               counts.allocated + counts.idle + counts.other);
    }
    return counts.allocated;
}

static int64_t write_sum(GString *text, const NodeContext *context, const GPtrArray *hosts,
                         NodeFact fact)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    NodeCounts nodes = {0};
    NodeCounts cpus = {0};
    int64_t memory = 0;
    for (guint i = 0; i < hosts->len; i++) {
        const HostView *host = hosts->pdata[i];
        bool usable = !host_is_silent(host) && !host->drain;
        uint32_t used = MIN(host->slots_used, host->slots);
        g_ptr_array_add(names, host->name);
        *(host->up && used ? &nodes.allocated : usable ? &nodes.idle : &nodes.other) += 1;
        *(usable ? &cpus.idle : &cpus.other) += host->slots - used;
        cpus.allocated += used;
        memory += MIN(host->memory, INT64_MAX / MAX_LIST); /* it may be unlimited */
    }

    int64_t total_cpus = cpus.allocated + cpus.idle + cpus.other;
    switch (fact) {
    case NODE_LIST:
        return write_hosts(text, &(TextList){.len = names->len, .val = (char **)names->pdata});
    case NODE_COUNT:
        return write_number(text, hosts->len);
    case NODE_COUNTS_AI:
    case NODE_COUNTS_AIOT:
        return write_counts(text, nodes, fact == NODE_COUNTS_AIOT);
    case NODE_CPUS_AIOT:
        return write_counts(text, cpus, true);
    case NODE_TOTAL_CPUS:
        return write_number(text, total_cpus);
    default:
        write_tres(text, &context->notation, total_cpus, memory);
        g_string_append_printf(text, ",node=%u,billing=%" PRId64, hosts->len, total_cpus);
        return total_cpus;
    }
}

static int64_t tmp_disk_of(const HostView *host)
{
    int64_t bytes = 0;
    WIRE_EACH (resource, &host->resources) {
        if (g_str_equal(resource->name, "tmp")) {
            units_parse_memory(resource->value, &bytes, NULL);
        }
    }
    return bytes;
}

/* Returns -1 for what is not known. A load is in hundredths. */
static int64_t measure(const HostView *host, NodeFact fact)
{
    const Hardware *hardware = &host->hardware;
    switch (fact) {
    case NODE_CPUS:
        return host->slots;
    case NODE_MEMORY:
        return host->memory / MIB;
    case NODE_SOCKETS:
        return MAX(1, hardware->sockets);
    case NODE_CORES:
        return MAX(1, hardware->cores / MAX(1, hardware->sockets));
    case NODE_THREADS:
        return MAX(1, hardware->threads / MAX(1, hardware->cores));
    case NODE_TMP_DISK:
        return tmp_disk_of(host) / MIB;
    case NODE_FREE_MEMORY:
        return host->up ? host->load.memory_free / MIB : -1;
    default:
        return host->up ? (int64_t)(host->load.averages[1] * 100 + 0.5) : -1;
    }
}

static void write_measure(GString *text, int64_t number, NodeFact fact)
{
    if (number < 0) {
        write_text(text, "N/A");
    } else if (fact == NODE_LOAD) {
        g_string_append_printf(text, "%.2f", (double)number / 100);
    } else {
        write_number(text, number);
    }
}

static int64_t write_spread(GString *text, const GPtrArray *hosts, NodeFact fact)
{
    int64_t least = INT64_MAX;
    int64_t most = -1;
    for (guint i = 0; i < hosts->len; i++) {
        least = MIN(least, measure(hosts->pdata[i], fact));
        most = MAX(most, measure(hosts->pdata[i], fact));
    }
    write_measure(text, least, fact);
    if (least < most && (fact == NODE_FREE_MEMORY || fact == NODE_LOAD)) {
        write_measure(g_string_append_c(text, '-'), most, fact);
    } else if (least < most) {
        write_text(text, "+");
    }
    return least;
}

static int64_t write_gres(GString *text, const HostView *host, bool used)
{
    gpu_write_node(text, host, used);
    WIRE_EACH (resource, &host->resources) {
        /* An rsmap's count is followed by its ids. */
        g_autofree char *count = g_strndup(resource->value, strcspn(resource->value, "("));
        guint64 total = 0;
        if (resource->consumable && !resource->counts_gpus && !g_str_equal(resource->name, "tmp") &&
            g_ascii_string_to_unsigned(count, 10, 0, INT32_MAX, &total, NULL)) {
            g_string_append_printf(text, "%s%s:", text->len ? "," : "", resource->name);
            write_number(text,
                         (int64_t)total - (used ? g_ascii_strtoll(resource->left, NULL, 10) : 0));
        }
    }
    return 0;
}

static int64_t write_partitions(GString *text, const ClusterView *cluster, const HostView *host)
{
    WIRE_EACH (queue, &cluster->queues) {
        WIRE_EACH (share, &queue->hosts) {
            if (&cluster->hosts.val[share->host] == host) {
                g_string_append_printf(text, "%s%s", text->len ? "," : "", queue->name);
            }
        }
    }
    return 0;
}

static int64_t write_reason(GString *text, const Notation *notation, const HostView *host,
                            NodeFact fact)
{
    if (!host_is_silent(host) && !host->drain) {
        return 0;
    }
    Drain why = host->drain ? *host->drain : (Drain){"Not responding", "root", host->heard_ms};
    if (fact == NODE_REASON) {
        return write_text(text, why.reason);
    }
    if (fact == NODE_REASON_TIME) {
        return write_moment(text, notation, why.since_ms);
    }
    if (!text_is_set(why.user)) {
        return write_text(text, fact == NODE_REASON_SIGNED ? why.reason : "");
    }
    if (fact == NODE_REASON_SIGNED) {
        g_string_append_printf(text, "%s [%s@", why.reason, why.user);
        write_moment(text, notation, why.since_ms);
        return write_text(text, "]");
    }
    g_autofree struct passwd *entry =
        fact == NODE_REASON_USER_ID ? g_unix_get_passwd_entry(why.user, NULL) : NULL;
    write_text(text, why.user);
    return write_text(text, entry ? brief("(%u)", entry->pw_uid).text : "");
}

static int64_t write_own(GString *text, const NodeContext *context, const HostView *host,
                         NodeFact fact)
{
    if (fact >= NODE_STATE_CODE && fact <= NODE_MARKS) {
        return write_node_state(text, context, host, (StateForm)(fact - NODE_STATE_CODE));
    }
    switch (fact) {
    case NODE_NAME:
        return write_text(text, host->name);
    case NODE_FEATURES:
        return write_list(text, &host->features);
    case NODE_GRES:
    case NODE_GRES_USED:
        return write_gres(text, host, fact == NODE_GRES_USED);
    case NODE_PARTITIONS:
        return write_partitions(text, &context->cluster, host);
    case NODE_ARCH:
        return write_text(text, host->hardware.arch);
    case NODE_SYSTEM:
        return write_text(text, host->hardware.system);
    case NODE_CONTAINMENT:
        return write_text(
            text, host->hardware.threads ? site_containment(host->hardware.containment) : "");
    case NODE_BOOT_TIME:
        return write_moment(text, &context->notation, host->hardware.boot_ms);
    case NODE_USED_CPUS:
        return write_number(text, host->slots_used);
    case NODE_IDLE_CPUS:
        return write_number(text, host->slots - MIN(host->slots_used, host->slots));
    case NODE_USED_MEMORY:
        return write_number(text, host->memory_used / MIB);
    case NODE_TRES:
        write_tres(text, &context->notation, host->slots, host->memory);
        write_text(text, brief(",billing=%u", host->slots).text);
        gpu_write_node_tres(text, host, false);
        return 0;
    case NODE_USED_TRES:
        if (host->slots_used > 0) {
            write_tres(text, &context->notation, host->slots_used, host->memory_used);
            gpu_write_node_tres(text, host, true);
        }
        return host->slots_used;
    default:
        return write_reason(text, &context->notation, host, fact);
    }
}

int64_t node_write_fact(const void *context, const void *item, int fact, GString *text)
{
    const NodeGroup *group = item;
    if (fact < NODE_LIST) {
        return fact == NO_FACT || !group->queue
                   ? 0
                   : write_partition(text, context, group->queue, fact);
    }
    if (fact < NODE_CPUS) {
        return write_sum(text, context, group->hosts, fact);
    }
    if (group->hosts->len == 0) {
        return 0;
    }
    if (fact == NODE_SHAPE) {
        write_spread(text, group->hosts, NODE_SOCKETS);
        write_spread(g_string_append_c(text, ':'), group->hosts, NODE_CORES);
        return write_spread(g_string_append_c(text, ':'), group->hosts, NODE_THREADS);
    }
    return fact < NODE_NAME ? write_spread(text, group->hosts, fact)
                            : write_own(text, context, group->hosts->pdata[0], fact);
}
