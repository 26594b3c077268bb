#include "qmaster/hosts/nodes.h"

#include "common/text.h"
#include "common/units.h"

static const int64_t silence_limit_us = 60 * G_TIME_SPAN_SECOND;

static void node_free(void *data)
{
    Node *node = data;
    wire_clear(WIRE(HostRecord), &node->record);
    wire_clear(WIRE(Load), &node->load);
    wire_clear(WIRE(HostSettings), &node->settings);
    g_hash_table_unref(node->guests);
    g_free(node);
}

Nodes *nodes_new(void)
{
    return host_table_new(node_free);
}

Node *nodes_find(Nodes *nodes, const char *name)
{
    return g_hash_table_lookup(nodes, name);
}

Node *nodes_get(Nodes *nodes, const char *name)
{
    Node *node = nodes_find(nodes, name);
    if (!node) {
        node = g_new0(Node, 1);
        node->record.name = g_strdup(name);
        node->heard_monotonic_us = g_get_monotonic_time();
        node->guests = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(nodes, g_strdup(name), node);
    }
    return node;
}

void nodes_restore(Nodes *nodes, HostRecord *record)
{
    Node *node = nodes_get(nodes, record->name);
    wire_clear(WIRE(HostRecord), &node->record);
    node->record = *record;
    *record = (HostRecord){0};
}

const Hardware *nodes_hardware(const char *host, void *nodes)
{
    const Node *node = nodes_find(nodes, host);
    return node ? &node->record.hardware : NULL;
}

void nodes_adopt_cluster(Nodes *nodes, Journal *journal, Ledger *ledger)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, nodes);
    for (Node *node = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&node);) {
        if (node->connection || node->runs.length > 0 ||
            cluster_host(ledger->cluster, node->record.name)) {
            node_update_ledger(node, ledger);
        } else {
            spool_batch_delete(journal_batch(journal), TABLE_HOSTS,
                               (SpoolKey){node->record.serial});
            g_hash_table_iter_remove(&iterator);
        }
    }
}

void nodes_check_silence(Nodes *nodes, Ledger *ledger)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, nodes);
    for (Node *node = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&node);) {
        if (node->connection &&
            g_get_monotonic_time() - node->heard_monotonic_us > silence_limit_us) {
            g_warning("host %s has been silent for a minute", node->record.name);
            node_hang_up(node, ledger);
        }
    }
}

void node_save(Node *node, Journal *journal)
{
    if (node->record.serial == 0) {
        node->record.serial = ++journal_counters(journal)->last_serial;
    }
    spool_batch_put(journal_batch(journal), TABLE_HOSTS, (SpoolKey){node->record.serial},
                    WIRE(HostRecord), &node->record);
}

void node_hear(Node *node)
{
    node->heard_ms = units_now_ms();
    node->heard_monotonic_us = g_get_monotonic_time();
}

bool node_is_ready(const Node *node)
{
    return node->connection && connection_is_open(node->connection) &&
           !(text_is_set(node->settings.health_check) && node->load.health == HEALTH_UNKNOWN);
}

void node_update_ledger(const Node *node, Ledger *ledger)
{
    const Host *host = cluster_host(ledger->cluster, node->record.name);
    if (host) {
        ledger_set_available(ledger, cluster_host_number(ledger->cluster, host),
                             node_is_ready(node) && !node->record.drain &&
                                 node->record.power != POWER_STOPPING);
    }
}

void node_hang_up(Node *node, Ledger *ledger)
{
    if (node->connection) {
        connection_close(node->connection);
        node_update_ledger(node, ledger);
    }
}

void node_drain(Node *node, Journal *journal, Ledger *ledger, const char *reason, const char *user)
{
    node->record.has_failed = false;
    if (node->record.drain) {
        wire_clear(WIRE(Drain), node->record.drain);
        g_clear_pointer(&node->record.drain, g_free);
    }
    if (reason) {
        node->record.drain = g_new(Drain, 1);
        *node->record.drain = (Drain){g_strdup(reason), g_strdup(user), units_now_ms()};
        g_message("%s drained host %s: %s", user, node->record.name, reason);
    } else {
        g_message("%s resumed host %s", user, node->record.name);
    }
    node_save(node, journal);
    node_update_ledger(node, ledger);
}
