/* sinfo.c - lists partitions and nodes as Slurm does. */
#include "clients/slurm/status/commands/json.h"
#include "clients/slurm/status/commands/sinfo_fields.h"
#include "clients/slurm/status/reservation_facts.h"
#include "common/host_condition.h"
#include "common/text.h"
#include "common/units.h"

#include <string.h>

typedef struct {
    NodeContext context;
    TextList partitions;
    TextList hosts;
    TextList states;
    bool in_all_states;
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
    bool reservations;
    bool json;
} Sinfo;

static bool take_node_states(void *field, const char *value, GError **error)
{
    Sinfo *sinfo = field;
    sinfo->in_all_states = strchr(value, '&') != NULL;
    text_list_add_split(&sinfo->states, g_ascii_strcasecmp(value, "all") == 0 ? "" : value, ",&");
    WIRE_EACH (state, &sinfo->states) {
        bool answer = false;
        if (!node_is_in_state(NULL, NULL, *state, &answer, error)) {
            return false;
        }
    }
    return true;
}

static void print_fields(void)
{
    fields_print_help(&sinfo_node_fields);
}

#define AT(field) offsetof(Sinfo, field)
static const Switch switches[] = {
    {"all", 'a', NULL, take_nothing, 0, "all partitions, as always"},
    {"clusters", 'M', "CLUSTER", take_cluster, 0, "this cluster"},
    {"dead", 'd', NULL, take_flag, AT(dead), "only nodes that do not respond"},
    {"exact", 'e', NULL, take_flag, AT(exact), "group only nodes whose figures are equal"},
    {"federation", 0, NULL, NULL, 0, "Rota has no federations; ROTA_QMASTER names another cluster"},
    {"format", 'o', "%[.][WIDTH]LETTER...", take_text, AT(letters), "columns, by letter"},
    {"Format", 'O', "NAME[:[.][WIDTH]],...", take_text, AT(names), "columns, by name"},
    {"hide", 0, NULL, take_nothing, 0, "leave out hidden partitions, of which there are none"},
    {"iterate", 'i', "SECONDS", take_count, AT(interval_s), "list again at this interval"},
    {"json", 0, NULL, take_flag, AT(json), "all about each node, as JSON"},
    {"list-reasons", 'R', NULL, take_flag, AT(reasons), "why nodes are down or drained"},
    {"local", 0, NULL, take_nothing, 0, "only this cluster, as always"},
    {"long", 'l', NULL, take_flag, AT(is_long), "more columns"},
    {"noconvert", 0, NULL, take_nothing, 0, "memory in MiB, as always"},
    {"Node", 'N', NULL, take_flag, AT(each_node), "a line for each node of each partition"},
    {"nodes", 'n', "NODES", take_hosts, AT(hosts), "only these nodes"},
    {"noheader", 'h', NULL, take_flag, AT(no_header), "leave out the titles"},
    {"partition", 'p', "NAME,...", take_list, AT(partitions), "only these partitions"},
    {"reservation", 'T', NULL, take_flag, AT(reservations), "list the reservations instead"},
    {"responding", 'r', NULL, take_flag, AT(responding), "only nodes that respond"},
    {"sort", 'S', "LETTER,...", take_text, AT(order), "the order; - reverses. The default is P,-t"},
    {"states", 't', "STATE,...", take_node_states, 0,
     "only nodes in one of these states; with &, in all"},
    {"summarize", 's', NULL, take_flag, AT(summary), "a line for each partition"},
    {"verbose", 'v', NULL, NULL, 0, "there is no trace to show; --long shows more of a node"},
    {"yaml", 0, NULL, NULL, 0, "use --json, which any reader of YAML takes"},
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
    guint matches = 0;
    WIRE_EACH (state, &sinfo->states) {
        bool answer = false;
        matches += node_is_in_state(&sinfo->context, host, *state, &answer, NULL) && answer;
    }
    bool in_state = sinfo->states.len == 0
                        ? !sinfo->reasons || host->drain || host_is_silent(host)
                        : matches >= (sinfo->in_all_states ? sinfo->states.len : 1);
    return in_state && !(host_is_silent(host) ? sinfo->responding : sinfo->dead) &&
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

static void print_reservations(const Sinfo *sinfo)
{
    const NodeContext *context = &sinfo->context;
    g_auto(Layout) layout = {.table = &sinfo_reservation_fields, .context = context};
    if (context->reservations.len == 0) {
        puts("No reservations in the system");
        return;
    }
    size_t width = strlen("RESV_NAME");
    WIRE_EACH (reservation, &context->reservations) {
        width = MAX(width, strlen(reservation->spec.name));
    }
    layout_parse_letters(
        &layout, brief("%%%zun  %%.8t  %%.19s  %%.19e  %%.11d  %%N", MIN(width, MAX_NAME)).text,
        NULL);
    if (!sinfo->no_header) {
        layout_print(&layout, NULL);
    }
    WIRE_EACH (reservation, &context->reservations) {
        layout_print(&layout, reservation);
    }
}

/* A node stands once, however many partitions it is in. */
static void print_json(const Sinfo *sinfo)
{
    const ClusterView *cluster = &sinfo->context.cluster;
    g_autofree bool *in_partition = g_new0(bool, cluster->hosts.len);
    WIRE_EACH (queue, &cluster->queues) {
        WIRE_EACH (share, &queue->hosts) {
            in_partition[share->host] |= text_list_contains(&sinfo->partitions, queue->name);
        }
    }
    guint count = 0;
    json_begin("nodes", false);
    WIRE_EACH (host, &cluster->hosts) {
        if (is_chosen(sinfo, host) &&
            (sinfo->partitions.len == 0 || in_partition[host - cluster->hosts.val])) {
            g_autoptr(GPtrArray) one = g_ptr_array_new();
            g_ptr_array_add(one, host);
            json_add(json_of_node(&sinfo->context, &(NodeGroup){NULL, one}), count++ == 0);
        }
    }
    json_end();
}

static bool print_nodes(const Sinfo *sinfo, GError **error)
{
    g_auto(Layout) layout = {.table = &sinfo_node_fields, .context = &sinfo->context};
    if (!choose_columns(sinfo, &layout, error)) {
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

static bool list_once(Sinfo *sinfo, Client *client, GError **error)
{
    if (sinfo->json && sinfo->reservations) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "--json has no reservations; use scontrol --oneliner show reservations");
    }
    sinfo->context.with_config =
        sinfo->is_long || sinfo->letters || sinfo->names || g_getenv("SINFO_FORMAT");
    if (!node_context_fetch(&sinfo->context, client, error)) {
        return false;
    }
    if (!sinfo->json && !sinfo->reservations) {
        return print_nodes(sinfo, error);
    }
    (sinfo->json ? print_json : print_reservations)(sinfo);
    return true;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Client) client = client_new();
    Sinfo sinfo = {.order = g_getenv("SINFO_SORT")};
    bool succeeded = command_parse(&command, argv, &sinfo, NULL, &error);
    if (sinfo.partitions.len == 0) {
        take_list(&sinfo.partitions, text_or(g_getenv("SINFO_PARTITION"), ""), NULL);
    }
    do {
        succeeded = succeeded && list_once(&sinfo, client, &error);
    } while (succeeded && command_pause(sinfo.interval_s));

    node_context_clear(&sinfo.context);
    wire_clear_TextList(&sinfo.partitions);
    wire_clear_TextList(&sinfo.hosts);
    wire_clear_TextList(&sinfo.states);
    return command_finish(&command, succeeded, error);
}
