#include "qmaster/runs/lease.h"

#include "qmaster/runs/runs.h"

enum { FIRST_FORMAT_WITH_LEASES = 3 };

uint32_t lease_offer(const Qmaster *qmaster, const Placement *placement)
{
    const int64_t lease_s = qmaster_cluster(qmaster)->settings.host_lease_s;
    for (guint i = 0; lease_s > 0 && i < placement->shares.len; i++) {
        const Connection *connection =
            nodes_get(qmaster->nodes, placement->shares.val[i].host)->connection;
        if (!connection || connection_format(connection) < FIRST_FORMAT_WITH_LEASES) {
            return 0;
        }
    }
    return MAX(lease_s, 0);
}

/* The margin is for the kill, and for a host's clock that runs slow. */
static int64_t end_us(const Node *node, uint32_t lease_s)
{
    const int64_t margin_s = 2 + lease_s / 10;
    return node->heard_monotonic_us + (lease_s + margin_s) * G_TIME_SPAN_SECOND;
}

static void look_again(Qmaster *qmaster, const Node *node)
{
    const int64_t due_us = end_us(node, node->shortest_lease_s);
    qmaster->leases_due_us = qmaster->leases_due_us ? MIN(qmaster->leases_due_us, due_us) : due_us;
}

void lease_watch(Qmaster *qmaster, Node *node, const Run *run)
{
    const uint32_t lease_s = run->record.terms.lease_s;
    if (lease_s != 0 && (node->shortest_lease_s == 0 || lease_s < node->shortest_lease_s)) {
        node->shortest_lease_s = lease_s;
        look_again(qmaster, node);
    }
}

static void take_back(Qmaster *qmaster, Node *node, Run *run)
{
    node_hang_up(node, scheduler_ledger(qmaster->scheduler));
    g_warning("job %u.%u is lost, as host %s has been silent past its lease", run->record.id.job,
              run->record.id.task, node->record.name);
    runs_end(qmaster, run,
             &(Outcome){.cause = END_LOST, .message = "its host was silent past its lease"});
}

/* Ending a step may end its job's run too, but that comes before it on the node. */
static void review(Qmaster *qmaster, Node *node, int64_t now_us)
{
    node->shortest_lease_s = 0;
    for (GList *link = node->runs.head, *next = NULL; link; link = next) {
        next = link->next;
        Run *run = link->data;
        if (run->record.terms.lease_s == 0 || run->record.outcome) {
            continue;
        }
        if (end_us(node, run->record.terms.lease_s) <= now_us) {
            take_back(qmaster, node, run);
        } else {
            lease_watch(qmaster, node, run);
        }
    }
}

void lease_follow_clock(Qmaster *qmaster)
{
    const int64_t now_us = g_get_monotonic_time();
    if (qmaster->leases_due_us == 0 || now_us < qmaster->leases_due_us) {
        return;
    }
    qmaster->leases_due_us = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, qmaster->nodes);
    for (Node *node = NULL; g_hash_table_iter_next(&each, NULL, (void **)&node);) {
        if (node->shortest_lease_s != 0 && end_us(node, node->shortest_lease_s) <= now_us) {
            review(qmaster, node, now_us);
        } else if (node->shortest_lease_s != 0) {
            look_again(qmaster, node);
        }
    }
}

int64_t lease_due_ms(const Qmaster *qmaster, int64_t now_ms)
{
    return qmaster->leases_due_us == 0
               ? 0
               : now_ms + (qmaster->leases_due_us - g_get_monotonic_time()) / 1000 + 1;
}
