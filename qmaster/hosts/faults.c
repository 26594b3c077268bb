#include "qmaster/hosts/faults.h"

#include "common/text.h"
#include "qmaster/figures/notices.h"
#include "qmaster/hosts/instances.h"
#include "qmaster/runs/launch.h"

enum { FIRST_REST_S = 1, LONGEST_REST_S = 600 };

static void drain(Qmaster *qmaster, Node *node, const char *reason)
{
    node_drain(node, qmaster->journal, scheduler_ledger(qmaster->scheduler), reason, "rota");
    notices_add_host(qmaster, node);
}

static void drain_until_healthy(Qmaster *qmaster, Node *node, const char *reason)
{
    drain(qmaster, node, reason);
    node->record.drain->by_health_check = true;
    node_save(node, qmaster->journal);
}

/* Only another start can show that the cause is gone, and one that fails costs its job nothing. */
static void rest(Qmaster *qmaster, Node *node, const char *reason)
{
    node->rest_s = CLAMP(2 * node->rest_s, FIRST_REST_S, LONGEST_REST_S);
    node->rested_monotonic_us = g_get_monotonic_time() + node->rest_s * G_TIME_SPAN_SECOND;
    drain_until_healthy(qmaster, node, reason);
}

static void close_queue(Qmaster *qmaster, Node *node, const char *queue, const char *reason)
{
    g_message("queue %s on %s is in the error state: %s", queue, node->record.name, reason);
    instances_set(qmaster, node, queue, QUEUE_ERROR, true, reason);
}

/* Slurm's commands show a host as drained once all of its queues are closed. */
static void close_others_with_prolog(Qmaster *qmaster, Node *node, const Placement *placement,
                                     const char *reason)
{
    const Cluster *cluster = qmaster_cluster(qmaster);
    const Host *host = cluster_host(cluster, node->record.name);
    const Queue *own = CLUSTER_FIND(&cluster->queues, placement->queue);
    if (!host || !own || text_is_set(launch_rules(cluster, placement, host->name)->prolog)) {
        return;
    }
    WIRE_EACH (queue, &cluster->queues) {
        const QueueRules *rules = queue->instances[cluster_host_number(cluster, host)].rules;
        if (queue != own && rules && !text_is_set(rules->prolog)) {
            close_queue(qmaster, node, queue->name, reason);
        }
    }
}

void faults_note_end(Qmaster *qmaster, Node *node, const RunRecord *run, const Outcome *outcome)
{
    const char *reason = text_or(outcome->message, "a job could not start");
    if (outcome->cause == END_HOST_FAULT && !node->record.drain) {
        rest(qmaster, node, reason);
    } else if (outcome->cause == END_EXITED && !node->record.drain) {
        node->rest_s = 0;
    } else if (outcome->cause == END_QUEUE_FAULT) {
        g_autofree char *text = g_strdup_printf("job %u failed: %.4096s", run->id.job, reason);
        close_queue(qmaster, node, run->placement.queue, text);
        if (outcome->failed_step == SETUP_PROLOG) {
            close_others_with_prolog(qmaster, node, &run->placement, text);
        }
    }
    if (outcome->left_processes && (!node->record.drain || node->record.drain->by_health_check)) {
        g_autofree char *text =
            g_strdup_printf("job %u left processes that can't be killed", run->id.job);
        drain(qmaster, node, text);
    }
}

void faults_note_health(Qmaster *qmaster, Node *node)
{
    const Drain *was = node->record.drain;
    if (node->load.health == HEALTH_BAD && !was) {
        drain_until_healthy(qmaster, node, node->load.ailment);
    } else if (was && was->by_health_check && g_get_monotonic_time() >= node->rested_monotonic_us &&
               (node->load.health == HEALTH_GOOD || !text_is_set(node->settings.health_check))) {
        drain(qmaster, node, NULL);
    }
    node_update_ledger(node, scheduler_ledger(qmaster->scheduler));
}

void faults_forgive(Qmaster *qmaster, Node *node)
{
    /* By index, as each change may move the records. */
    for (guint i = 0; i < node->record.queues.len; i++) {
        const InstanceRecord *record = &node->record.queues.val[i];
        if (record->state & QUEUE_ERROR) {
            instances_set(qmaster, node, record->queue, QUEUE_ERROR, false, NULL);
        }
    }
    if (node->connection && node->load.health == HEALTH_BAD) {
        wire_clear(WIRE(HostSettings), &node->settings);
        launch_configure(qmaster, node);
    }
}
