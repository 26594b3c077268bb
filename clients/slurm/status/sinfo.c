/* sinfo.c - lists partitions and nodes as Slurm does. */
#include "clients/slurm/status/job_search.h"
#include "clients/slurm/status/node_facts.h"
#include "common/text.h"
#include "common/units.h"

#include <string.h>

#define NONE "(null)"

/* Those with a letter stand in the order of %all. */
static const Field fields[] = {
    {"Available", NO_FACT, "up", 'a', "AVAIL"},
    {"features_act", NODE_FEATURES, NONE, 'b', "ACTIVE_FEATURES"},
    {"CPUs", NODE_CPUS, "0", 'c', "CPUS"},
    {"Disk", NO_FACT, "0", 'd', "TMP_DISK"},
    {"FreeMem", NODE_FREE_MEMORY, "N/A", 'e', "FREE_MEM"},
    {"Features", NODE_FEATURES, NONE, 'f', "AVAIL_FEATURES"},
    {"Groups", NO_FACT, "all", 'g', "GROUPS"},
    {"OverSubscribe", NO_FACT, "NO", 'h', "OVERSUBSCRIBE"},
    {"Time", PARTITION_MAX_TIME, "infinite", 'l', "TIMELIMIT"},
    {"Memory", NODE_MEMORY, "0", 'm', "MEMORY"},
    {"NodeHost", NODE_NAME, "", 'n', "HOSTNAMES"},
    {"NodeAddr", NODE_NAME, "", 'o', "NODE_ADDR"},
    {"PriorityTier", NO_FACT, "1", 'p', "PRIO_TIER"},
    {"Root", NO_FACT, "no", 'r', "ROOT"},
    {"Size", NO_FACT, "1-infinite", 's', "JOB_SIZE"},
    {"StateCompact", NODE_STATE_CODE, "n/a", 't', "STATE"},
    {"User", NODE_REASON_USER, "Unknown", 'u', "USER"},
    {"Version", NO_FACT, SLURM_VERSION, 'v', "VERSION"},
    {"Weight", NO_FACT, "1", 'w', "WEIGHT"},
    {"SocketCoreThread", NODE_SHAPE, "0:0:0", 'z', "S:C:T"},
    {"NodeAI", NODE_COUNTS_AI, "", 'A', "NODES(A/I)"},
    {"MaxCPUsPerNode", NO_FACT, "UNLIMITED", 'B', "MAX_CPUS_PER_NODE"},
    {"CPUsState", NODE_CPUS_AIOT, "", 'C', "CPUS(A/I/O/T)"},
    {"Nodes", NODE_COUNT, "", 'D', "NODES"},
    {"Reason", NODE_REASON, "none", 'E', "REASON"},
    {"NodeAIOT", NODE_COUNTS_AIOT, "", 'F', "NODES(A/I/O/T)"},
    {"Gres", NODE_GRES, NONE, 'G', "GRES"},
    {"TimeStamp", NODE_REASON_TIME, "Unknown", 'H', "TIMESTAMP"},
    {"PriorityJobFactor", NO_FACT, "1", 'I', "PRIO_JOB_FACTOR"},
    {"DefaultTime", PARTITION_DEFAULT_TIME, "n/a", 'L', "DEFAULTTIME"},
    {"PreemptMode", NO_FACT, "OFF", 'M', "PREEMPT_MODE"},
    {"NodeList", NODE_LIST, "", 'N', "NODELIST"},
    {"CPUsLoad", NODE_LOAD, "N/A", 'O', "CPU_LOAD"},
    {"Partition", PARTITION_MARKED, "", 'P', "PARTITION"},
    {"PartitionName", PARTITION_NAME, "", 'R', "PARTITION"},
    {"AllocNodes", NO_FACT, "all", 'S', "ALLOCNODES"},
    {"StateLong", NODE_STATE, "n/a", 'T', "STATE"},
    {"UserLong", NODE_REASON_USER_ID, "Unknown", 'U', "USER"},
    {"Cluster", NO_FACT, "N/A", 'V', "CLUSTER"},
    {"Sockets", NODE_SOCKETS, "0", 'X', "SOCKETS"},
    {"Cores", NODE_CORES, "0", 'Y', "CORES"},
    {"Threads", NODE_THREADS, "0", 'Z', "THREADS"},
    {"AllocMem", NODE_USED_MEMORY, "0", 0, "ALLOCMEM"},
    {"GresUsed", NODE_GRES_USED, NONE, 0, "GRES_USED"},
};

static const FieldTable table = {"node", node_write_fact, fields, G_N_ELEMENTS(fields)};

typedef struct {
    NodeContext context;
    TextList partitions;
    TextList hosts;
    TextList states;
    const char *letters;
    const char *names;
    const char *order;
    uint32_t interval_s;
    bool dead;
    bool responding;
    bool exact;
    bool no_header;
    bool is_long;
    bool each_node;
    bool reasons;
    bool summary;
} Sinfo;

static bool take_node_states(void *field, const char *value, GError **error)
{
    TextList *states = field;
    text_list_add_split(states, g_ascii_strcasecmp(value, "all") == 0 ? "" : value, ",");
    WIRE_EACH (state, states) {
        bool answer = false;
        if (!node_is_in_state(&(HostView){0}, *state, &answer, error)) {
            return false;
        }
    }
    return true;
}

static void print_fields(void)
{
    fields_print_help(&table);
}

#define AT(field) offsetof(Sinfo, field)
static const Switch switches[] = {
    {"all", 'a', NULL, take_nothing, 0, "all partitions, as always"},
    {"clusters", 'M', "CLUSTER", take_cluster, 0, "this cluster"},
    {"dead", 'd', NULL, take_flag, AT(dead), "only nodes that do not respond"},
    {"exact", 'e', NULL, take_flag, AT(exact), "group only nodes whose figures are equal"},
    {"federation", 0, NULL, NULL, 0, "Rota has no federations"},
    {"format", 'o', "%[.][WIDTH]LETTER...", take_text, AT(letters), "columns, by letter"},
    {"Format", 'O', "NAME[:[.][WIDTH]],...", take_text, AT(names), "columns, by name"},
    {"hide", 0, NULL, take_nothing, 0, "leave out hidden partitions, of which there are none"},
    {"iterate", 'i', "SECONDS", take_count, AT(interval_s), "list again at this interval"},
    {"json", 0, NULL, NULL, 0, "use --format with a separator, or qhost -xml"},
    {"list-reasons", 'R', NULL, take_flag, AT(reasons), "why nodes are down or drained"},
    {"local", 0, NULL, take_nothing, 0, "only this cluster, as always"},
    {"long", 'l', NULL, take_flag, AT(is_long), "more columns"},
    {"noconvert", 0, NULL, take_nothing, 0, "memory in MiB, as always"},
    {"Node", 'N', NULL, take_flag, AT(each_node), "a line for each node of each partition"},
    {"nodes", 'n', "NODES", take_hosts, AT(hosts), "only these nodes"},
    {"noheader", 'h', NULL, take_flag, AT(no_header), "leave out the titles"},
    {"partition", 'p', "NAME,...", take_list, AT(partitions), "only these partitions"},
    {"reservation", 'T', NULL, NULL, 0, "Rota has no reservations"},
    {"responding", 'r', NULL, take_flag, AT(responding), "only nodes that respond"},
    {"sort", 'S', "LETTER,...", take_text, AT(order), "the order; - reverses. The default is P,-t"},
    {"states", 't', "STATE,...", take_node_states, AT(states), "only nodes in these states"},
    {"summarize", 's', NULL, take_flag, AT(summary), "a line for each partition"},
    {"verbose", 'v', NULL, NULL, 0, "there is no trace to show; --long shows more of a node"},
    {"yaml", 0, NULL, NULL, 0, "use --format with a separator, or qhost -xml"},
};

static const Command command = {"sinfo", DIALECT_SLURM, switches, G_N_ELEMENTS(switches),
                                NULL,    print_fields};

/* # is the width of the longest name. */
static const char *default_format(const Sinfo *sinfo)
{
    if (sinfo->each_node) {
        return sinfo->is_long ? "%#N %.6D %.#P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E"
                              : "%#N %.6D %.#P %6t";
    }
    if (sinfo->reasons) {
        return sinfo->is_long ? "%20E %12U %19H %6t %N" : "%20E %9u %19H %N";
    }
    if (sinfo->summary) {
        return "%#P %.5a %.10l %.16F %N";
    }
    return sinfo->is_long ? "%#P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N"
                          : text_or(g_getenv("SINFO_FORMAT"), "%#P %.5a %.10l %.6D %.6t %N");
}

static bool choose_columns(const Sinfo *sinfo, Layout *layout, GError **error)
{
    if (sinfo->names) {
        return sinfo->letters
                   ? error_set(error, ROTA_ERROR_INVALID, "give --format or --Format, and not both")
                   : layout_parse_names(layout, sinfo->names, error);
    }
    size_t node_width = strlen("PARTITION");
    size_t partition_width = node_width;
    WIRE_EACH (host, &sinfo->context.cluster.hosts) {
        node_width = MAX(node_width, strlen(host->name));
    }
    WIRE_EACH (queue, &sinfo->context.cluster.queues) {
        partition_width = MAX(partition_width, strlen(queue->name) + queue->is_default);
    }
    g_autoptr(GString) format = g_string_new(text_or(sinfo->letters, default_format(sinfo)));
    g_string_replace(format, "#N", brief("%zuN", node_width).text, 0);
    g_string_replace(format, "#P", brief("%zuP", partition_width).text, 0);
    return layout_parse_letters(layout, format->str, error);
}

static bool is_chosen(const Sinfo *sinfo, const HostView *host)
{
    bool in_state = sinfo->states.len == 0 && (!sinfo->reasons || host->drain || !host->up);
    WIRE_EACH (state, &sinfo->states) {
        bool answer = false;
        in_state |= node_is_in_state(host, *state, &answer, NULL) && answer;
    }
    return in_state && !(host->up ? sinfo->dead : sinfo->responding) &&
           (sinfo->hosts.len == 0 || text_list_contains(&sinfo->hosts, host->name));
}

/* Nodes share a line if these texts are equal. The caller frees the result. */
static char *group_key(const Sinfo *sinfo, Layout *layout, const NodeGroup *single)
{
    GString *key = g_string_new(NULL);
    WIRE_EACH (column, layout) {
        int fact = column->field ? column->field->fact : NO_FACT;
        bool splits = fact < NODE_LIST || fact >= (sinfo->exact ? NODE_CPUS : NODE_NAME);
        if (column->field && splits) {
            g_string_append_printf(key, "%s\n", layout_text(layout, column->field, single));
        }
    }
    if (sinfo->each_node) {
        const HostView *host = single->hosts->pdata[0];
        g_string_append_printf(key, "%s\n%s", host->name, single->queue->name);
    }
    return g_string_free(key, FALSE);
}

typedef struct {
    GArray *groups;     /* of NodeGroup */
    GHashTable *by_key; /* each group's `hosts` */
} Grouping;

static void clear_group(void *group)
{
    g_ptr_array_unref(((NodeGroup *)group)->hosts);
}

/* With no host, it makes sure of a line for the partition. */
static void add_to_group(const Sinfo *sinfo, Layout *layout, const Grouping *grouping,
                         const QueueView *queue, HostView *host)
{
    NodeGroup single = {queue, g_ptr_array_new()};
    if (host) {
        g_ptr_array_add(single.hosts, host);
    }
    g_autofree char *key = group_key(sinfo, layout, &single);
    GPtrArray *hosts = g_hash_table_lookup(grouping->by_key, key);
    if (!hosts) {
        g_hash_table_insert(grouping->by_key, g_steal_pointer(&key), single.hosts);
        g_array_append_val(grouping->groups, single);
        return;
    }
    clear_group(&single);
    if (host && !g_ptr_array_find(hosts, host, NULL)) {
        g_ptr_array_add(hosts, host);
    }
}

/* The cluster's hosts stand in one array, in natural order. */
static int compare_places(const void *one, const void *other)
{
    const HostView *first = *(const HostView *const *)one;
    const HostView *second = *(const HostView *const *)other;
    return (first > second) - (first < second);
}

static GArray *group_nodes(const Sinfo *sinfo, Layout *layout)
{
    const ClusterView *cluster = &sinfo->context.cluster;
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Grouping grouping = {g_array_new(FALSE, FALSE, sizeof(NodeGroup)), by_key};
    g_array_set_clear_func(grouping.groups, clear_group);
    bool by_partition = false;
    WIRE_EACH (column, layout) {
        int fact = column->field ? column->field->fact : NO_FACT;
        by_partition |= !sinfo->each_node && (fact == PARTITION_NAME || fact == PARTITION_MARKED);
    }

    WIRE_EACH (queue, &cluster->queues) {
        if (sinfo->partitions.len > 0 && !text_list_contains(&sinfo->partitions, queue->name)) {
            continue;
        }
        bool is_empty = true;
        WIRE_EACH (share, &queue->hosts) {
            if (is_chosen(sinfo, &cluster->hosts.val[share->host])) {
                add_to_group(sinfo, layout, &grouping, queue, &cluster->hosts.val[share->host]);
                is_empty = false;
            }
        }
        if (is_empty && by_partition) {
            add_to_group(sinfo, layout, &grouping, queue, NULL);
        }
    }
    for (guint i = 0; i < grouping.groups->len; i++) {
        g_ptr_array_sort(g_array_index(grouping.groups, NodeGroup, i).hosts, compare_places);
    }
    return grouping.groups;
}

static bool list_once(Sinfo *sinfo, Client *client, GError **error)
{
    g_auto(Layout) layout = {.table = &table, .context = &sinfo->context};
    wire_clear_ClusterView(&sinfo->context.cluster);
    if (!client_call(client, PROC_GET_CLUSTER, NULL, &sinfo->context.cluster, error) ||
        !choose_columns(sinfo, &layout, error)) {
        return false;
    }
    g_autoptr(GArray) groups = group_nodes(sinfo, &layout);
    if (!layout_sort(&layout, text_or(sinfo->order, sinfo->each_node ? "N" : "P,-t"), groups->data,
                     groups->len, sizeof(NodeGroup), error)) {
        return false;
    }
    if (!sinfo->no_header) {
        if (sinfo->is_long || sinfo->interval_s) {
            puts(brief_time(TIME_IN_WORDS, units_now_ms()).text);
        }
        layout_print(&layout, NULL);
    }
    for (guint i = 0; i < groups->len; i++) {
        layout_print(&layout, &g_array_index(groups, NodeGroup, i));
    }
    return true;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Client) client = client_new();
    Sinfo sinfo = {.order = g_getenv("SINFO_SORT")};
    notation_read_environment(&sinfo.context.notation);
    bool succeeded = command_parse(&command, argv, &sinfo, NULL, &error);
    do {
        succeeded = succeeded && list_once(&sinfo, client, &error);
    } while (succeeded && command_pause(sinfo.interval_s));

    wire_clear_ClusterView(&sinfo.context.cluster);
    wire_clear_TextList(&sinfo.partitions);
    wire_clear_TextList(&sinfo.hosts);
    wire_clear_TextList(&sinfo.states);
    return command_finish(&command, succeeded, error);
}
