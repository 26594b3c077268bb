#include "qmaster/hosts/instances.h"

#include "common/job_spec.h"
#include "common/text.h"
#include "common/units.h"
#include "qmaster/hosts/loads.h"
#include "qmaster/runs/runs.h"

#include <string.h>

static const QueueState suspending =
    QUEUE_SUSPENDED | QUEUE_CALENDAR_SUSPENDED | QUEUE_SUBORDINATED;

/* One host under review. */
typedef struct {
    Qmaster *qmaster;
    Cluster *cluster;
    Node *node;
    guint host;
    QueueState *states;    /* by queue */
    QueueState *crowded;   /* by queue: closed, but its runs are judged one by one */
    GHashTable *displaced; /* the Runs that must give way slot by slot */
} Review;

const InstanceRecord *instances_find(const Node *node, const char *queue)
{
    WIRE_EACH (record, &node->record.queues) {
        if (g_str_equal(record->queue, queue)) {
            return record;
        }
    }
    return NULL;
}

static bool keep(Node *node, const char *queue, QueueState state, bool set, const char *reason)
{
    InstanceRecord *record = (InstanceRecord *)instances_find(node, queue);
    if (!record) {
        record = WIRE_PUSH(&node->record.queues);
        record->queue = g_strdup(queue);
    }
    uint32_t before = record->state;
    record->state = set ? before | state : before & ~state;
    if (state == QUEUE_ERROR) {
        text_set(&record->error_reason, reason);
    }
    return record->state != before;
}

bool instances_set(Qmaster *qmaster, Node *node, const char *queue, QueueState state, bool set,
                   const char *reason)
{
    bool changed = keep(node, queue, state, set, reason);
    node_save(node, qmaster->journal);
    instances_refresh(qmaster, node);
    return changed;
}

void instances_restart(Qmaster *qmaster, Node *node)
{
    const Cluster *cluster = qmaster_cluster(qmaster);
    const Host *host = cluster_host(cluster, node->record.name);
    WIRE_EACH (queue, &cluster->queues) {
        const QueueRules *rules =
            host ? queue->instances[cluster_host_number(cluster, host)].rules : NULL;
        if (rules && rules->initial_state != INITIAL_AS_IT_WAS) {
            keep(node, queue->name, QUEUE_DISABLED, rules->initial_state == INITIAL_DISABLED, NULL);
        }
    }
}

/* Forgets the queues that have left the host, and notes the new ones that start disabled. */
static void match_records(const Review *review)
{
    InstanceRecordList *records = &review->node->record.queues;
    bool changed = false;
    for (guint i = records->len; i-- > 0;) {
        const Queue *queue = CLUSTER_FIND(&review->cluster->queues, records->val[i].queue);
        if (!queue || !queue->instances[review->host].rules) {
            wire_clear(WIRE(InstanceRecord), &records->val[i]);
            records->val[i] = records->val[--records->len];
            changed = true;
        }
    }
    WIRE_EACH (queue, &review->cluster->queues) {
        const QueueRules *rules = queue->instances[review->host].rules;
        if (rules && !instances_find(review->node, queue->name)) {
            keep(review->node, queue->name, QUEUE_DISABLED,
                 rules->initial_state == INITIAL_DISABLED, NULL);
            changed = true;
        }
    }
    if (changed) {
        node_save(review->node, review->qmaster->journal);
    }
}

static QueueState own_state(const Review *review, const Queue *queue, const QueueRules *rules)
{
    QueueState state = instances_find(review->node, queue->name)->state;
    if (rules->calendar) {
        g_autoptr(GDateTime) now = g_date_time_new_now_local();
        CalendarState period = calendar_state(rules->calendar, now);
        state |= period == CALENDAR_OFF ? QUEUE_CALENDAR_OFF : 0;
        state |= period == CALENDAR_SUSPENDED ? QUEUE_CALENDAR_SUSPENDED : 0;
    }
    if (loads_are_assumed(review->node)) {
        return state;
    }
    g_autofree char *load =
        loads_find_alarm(review->cluster, queue, review->host, &rules->load_thresholds);
    g_autofree char *suspend =
        loads_find_alarm(review->cluster, queue, review->host, &rules->suspend_thresholds);
    return state | (load ? QUEUE_LOAD_ALARM : 0) |
           (suspend && review->node->heard_ms ? QUEUE_SUSPEND_ALARM : 0);
}

/* ---- Subordinates ---- */

static bool runs_in(const Run *run, const Queue *queue)
{
    return run->record.step == 0 && g_str_equal(run->record.placement.queue, queue->name);
}

static const Subordinate *subordinate_of(const QueueRules *rules, const Run *run)
{
    WIRE_EACH (subordinate, &rules->subordinates) {
        if (runs_in(run, subordinate->queue)) {
            return subordinate;
        }
    }
    return NULL;
}

static int by_claim_to_stay(const void *left, const void *right, void *rules)
{
    const Run *one = *(Run *const *)left;
    const Run *other = *(Run *const *)right;
    const Subordinate *first = subordinate_of(rules, one);
    const Subordinate *second = subordinate_of(rules, other);
    if (first->sequence != second->sequence || first != second) {
        return first->sequence < second->sequence ||
                       (first->sequence == second->sequence && first < second)
                   ? -1
                   : 1;
    }
    int by_age = (one->record.start_ms > other->record.start_ms) -
                 (one->record.start_ms < other->record.start_ms);
    return first->oldest_first ? -by_age : by_age;
}

/* Returns how many of the slots are left once the runs that may stay have theirs. */
static int64_t displace_runs(const Review *review, const QueueRules *rules, int64_t slots)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    for (const GList *link = review->node->runs.head; link; link = link->next) {
        if (subordinate_of(rules, link->data)) {
            g_ptr_array_add(runs, link->data);
        }
    }
    g_ptr_array_sort_with_data(runs, by_claim_to_stay, (void *)rules);
    for (guint i = 0; i < runs->len; i++) {
        slots -= ((const Run *)runs->pdata[i])->record.placement.shares.val[0].slots;
        if (slots < 0) {
            g_hash_table_add(review->displaced, runs->pdata[i]);
        }
    }
    return slots;
}

static void subordinate(const Review *review, const Instance *above)
{
    const QueueRules *rules = above->rules;
    const Resource *slots =
        pool_find(&above->pool, complex_set_role(review->cluster->complexes, ROLE_SLOTS));
    bool by_slot = rules->subordinate_slots != UNLIMITED;
    bool crowded =
        by_slot && displace_runs(review, rules, rules->subordinate_slots - slots->used) <= 0;
    WIRE_EACH (below, &rules->subordinates) {
        guint number = below->queue - review->cluster->queues.val;
        int64_t threshold = below->slots == UNLIMITED ? MAX(slots->offer.number, 1) : below->slots;
        review->crowded[number] |= crowded ? QUEUE_SUBORDINATED : 0;
        review->states[number] |= !by_slot && slots->used >= threshold ? QUEUE_SUBORDINATED : 0;
    }
}

/* ---- Suspending ---- */

/* Over a suspend threshold the youngest runs are suspended, some each interval. Below it the oldest
 * are resumed in the same way. */
static void follow_load(const Review *review, const Queue *queue, bool alarm)
{
    const QueueRules *rules = queue->instances[review->host].rules;
    Node *node = review->node;
    int64_t now_s = g_get_monotonic_time() / G_USEC_PER_SEC;
    if (node->load_suspended_s != 0 && rules->suspend_thresholds.len > 0 &&
        now_s - node->load_suspended_s < value_from_limit(rules->suspend_interval_s)) {
        return;
    }
    int64_t left =
        rules->suspend_thresholds.len > 0 ? value_from_limit(rules->suspend_count) : VALUE_INFINITY;
    for (const GList *link = alarm ? node->runs.tail : node->runs.head; link && left > 0;
         link = alarm ? link->prev : link->next) {
        Run *run = link->data;
        if (runs_in(run, queue) && runs_suspend(review->qmaster, run, SUSPENDED_BY_LOAD, alarm)) {
            node->load_suspended_s = now_s;
            left--;
        }
    }
}

/* A parallel job is suspended as a whole while its queue is, on any of its hosts. */
static void follow_queue(void *key, void *share, void *data)
{
    const Review *review = data;
    Run *run = key;
    const Cluster *cluster = review->cluster;
    const Queue *queue =
        CLUSTER_FIND(&cluster->queues, placement_queue(&run->record.placement, share));
    if (!queue || run->parent) {
        return;
    }
    run->suspending_nodes = g_slist_remove(run->suspending_nodes, review->node);
    if ((review->states[queue - cluster->queues.val] & suspending) ||
        g_hash_table_contains(review->displaced, run)) {
        run->suspending_nodes = g_slist_prepend(run->suspending_nodes, review->node);
    }
    runs_suspend(review->qmaster, run, SUSPENDED_BY_QUEUE, run->suspending_nodes != NULL);
}

void instances_refresh(Qmaster *qmaster, Node *node)
{
    Ledger *ledger = scheduler_ledger(qmaster->scheduler);
    Cluster *cluster = ledger->cluster;
    const Host *host = cluster_host(cluster, node->record.name);
    if (!host) {
        return;
    }
    g_autofree QueueState *states = g_new0(QueueState, 2 * (size_t)cluster->queues.len);
    g_autoptr(GHashTable) displaced = g_hash_table_new(NULL, NULL);
    const Review review = {qmaster,  cluster,
                           node,     cluster_host_number(cluster, host),
                           states,   states + cluster->queues.len,
                           displaced};
    match_records(&review);
    WIRE_EACH (queue, &cluster->queues) {
        const Instance *instance = &queue->instances[review.host];
        if (instance->rules) {
            states[queue - cluster->queues.val] |= own_state(&review, queue, instance->rules);
            subordinate(&review, instance);
        }
    }

    WIRE_EACH (queue, &cluster->queues) {
        guint number = queue - cluster->queues.val;
        if (queue->instances[review.host].rules) {
            ledger_set_state(ledger, queue, review.host, states[number] | review.crowded[number]);
            follow_load(&review, queue, states[number] & QUEUE_SUSPEND_ALARM);
        }
    }
    for (const GList *link = node->runs.head; link; link = link->next) {
        Run *run = link->data;
        follow_queue(run, run->record.placement.shares.val, (void *)&review);
    }
    g_hash_table_foreach(node->guests, follow_queue, (void *)&review);
}

void instances_refresh_all(Qmaster *qmaster)
{
    const Cluster *cluster = qmaster_cluster(qmaster);
    g_autoptr(GDateTime) now = cluster->calendars.len > 0 ? g_date_time_new_now_local() : NULL;
    qmaster->calendars_due_ms = 0;
    WIRE_EACH (calendar, &cluster->calendars) {
        int64_t due_ms = (g_date_time_to_unix(now) + calendar_steady_s(calendar, now)) * 1000;
        qmaster->calendars_due_ms =
            qmaster->calendars_due_ms ? MIN(qmaster->calendars_due_ms, due_ms) : due_ms;
    }
    WIRE_EACH (host, &cluster->hosts) {
        instances_refresh(qmaster, nodes_get(qmaster->nodes, host->name));
    }
}
