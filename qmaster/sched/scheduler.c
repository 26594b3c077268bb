#include "qmaster/sched/scheduler.h"

#include "qmaster/sched/classes.h"
#include "qmaster/sched/explain.h"
#include "qmaster/sched/place.h"
#include "qmaster/sched/promise.h"

/* Groups that no job uses are kept, since the next job is likely to be the same. */
enum { SPARE_GROUPS = 256 };

struct Group {
    guint references;
    Profile *profile;
    bool draws_globally;
    GSequence *tickets;

    /* With tickets, and unless it has a problem, it is either awake or asleep. */
    GSequenceIter *awake;
    GList asleep; /* its data is NULL unless it is linked */
    Promise promise;

    uint64_t explained_epoch;
    WaitCause cause;
    char *reason;
};

struct Scheduler {
    Ledger *ledger;
    GHashTable *groups; /* needs and membership -> Group */
    guint sweep_at;
    GSequence *awake; /* by rank */
    GQueue asleep;
    bool promises_changed;
};

static void group_free(void *data)
{
    Group *group = data;
    g_assert(group->references == 0);
    profile_free(group->profile);
    g_sequence_free(group->tickets);
    g_free(group->reason);
    g_free(group);
}

Scheduler *scheduler_new(Cluster *cluster)
{
    Scheduler *scheduler = g_new(Scheduler, 1);
    *scheduler = (Scheduler){
        .ledger = ledger_new(cluster),
        .groups = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                        group_free),
        .awake = g_sequence_new(NULL),
    };
    return scheduler;
}

void scheduler_free(Scheduler *scheduler)
{
    if (scheduler) {
        g_sequence_free(scheduler->awake);
        g_hash_table_unref(scheduler->groups);
        cluster_free(scheduler->ledger->cluster);
        ledger_free(scheduler->ledger);
        g_free(scheduler);
    }
}

Ledger *scheduler_ledger(const Scheduler *scheduler)
{
    return scheduler->ledger;
}

/* ---- Groups ---- */

static gboolean is_unused(G_GNUC_UNUSED void *key, void *group, G_GNUC_UNUSED void *data)
{
    return ((Group *)group)->references == 0;
}

static Group *group_new(const Ledger *ledger, const Needs *needs, const Bitmap *membership)
{
    Profile *profile = profile_new(ledger->cluster, needs, membership);
    if (!profile->problem) {
        explain_possible(ledger, profile, &profile->problem);
    }
    Group *group = g_new(Group, 1);
    *group = (Group){.profile = profile,
                     .draws_globally = profile_draws_globally(profile, ledger->cluster),
                     .tickets = g_sequence_new(NULL)};
    return group;
}

Group *scheduler_group(Scheduler *scheduler, const Needs *needs, const char *user,
                       const TextList *unix_groups)
{
    g_autofree Bitmap *membership =
        cluster_membership(scheduler->ledger->cluster, user, unix_groups);
    GByteArray *bytes = g_byte_array_new();
    wire_append(bytes, WIRE(Needs), needs);
    g_byte_array_append(bytes, (guint8 *)membership->words,
                        membership->length * sizeof *membership->words);
    g_autoptr(GBytes) key = g_byte_array_free_to_bytes(bytes);

    Group *group = g_hash_table_lookup(scheduler->groups, key);
    if (!group) {
        if (g_hash_table_size(scheduler->groups) >= scheduler->sweep_at) {
            g_hash_table_foreach_remove(scheduler->groups, is_unused, NULL);
            scheduler->sweep_at = 2 * g_hash_table_size(scheduler->groups) + SPARE_GROUPS;
        }
        group = group_new(scheduler->ledger, needs, membership);
        g_hash_table_insert(scheduler->groups, g_steal_pointer(&key), group);
    }
    group->references++;
    return group;
}

void group_unref(Group *group)
{
    group->references--;
}

const Profile *group_profile(const Group *group)
{
    return group->profile;
}

const GError *group_problem(const Group *group)
{
    return group->profile->problem;
}

WaitCause scheduler_explain(Scheduler *scheduler, Group *group, int64_t now_ms, const char **reason)
{
    const GError *problem = group_problem(group);
    if (problem) {
        *reason = problem->message;
        return problem->code == ROTA_ERROR_NOT_ADMITTED ? WAIT_NOT_ADMITTED : WAIT_IMPOSSIBLE;
    }
    if (!group->reason || group->explained_epoch != scheduler->ledger->epoch) {
        g_free(group->reason);
        group->cause = explain_wait(scheduler->ledger, group->profile, now_ms, &group->reason);
        group->explained_epoch = scheduler->ledger->epoch;
    }
    *reason = group->reason;
    return group->cause;
}

/* ---- Order ---- */

static bool is_owners(const Group *group)
{
    return class_is_for_own_hosts(group->profile->class);
}

static int compare_tickets(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    const Ticket *one = left;
    const Ticket *other = right;
    if (one->priority != other->priority) {
        return other->priority - one->priority;
    }
    return (one->job > other->job) - (one->job < other->job);
}

static void *first_of(GSequence *sequence)
{
    return g_sequence_is_empty(sequence) ? NULL
                                         : g_sequence_get(g_sequence_get_begin_iter(sequence));
}

static int compare_groups(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    const Group *one = left;
    const Group *other = right;
    int64_t first = one->profile->class ? one->profile->class->priority : 0;
    int64_t second = other->profile->class ? other->profile->class->priority : 0;
    if (is_owners(one) != is_owners(other)) {
        return is_owners(other) - is_owners(one);
    }
    if (first != second) {
        return first > second ? -1 : 1;
    }
    return compare_tickets(first_of(one->tickets), first_of(other->tickets), NULL);
}

/* ---- Sleeping and waking ---- */

static void leave_lists(Scheduler *scheduler, Group *group)
{
    g_clear_pointer(&group->awake, g_sequence_remove);
    if (group->asleep.data) {
        g_queue_unlink(&scheduler->asleep, &group->asleep);
        group->asleep.data = NULL;
        scheduler->promises_changed = scheduler->promises_changed || is_owners(group);
    }
}

static void wake(Scheduler *scheduler, Group *group)
{
    leave_lists(scheduler, group);
    group->awake = g_sequence_insert_sorted(scheduler->awake, group, compare_groups, NULL);
}

static void put_to_sleep(Scheduler *scheduler, Group *group)
{
    leave_lists(scheduler, group);
    group->asleep.data = group;
    g_queue_push_tail_link(&scheduler->asleep, &group->asleep);
    if (is_owners(group)) {
        group->promise = promise_make(scheduler->ledger, group->profile);
        scheduler->promises_changed = true;
    }
}

static void wake_gainers(Scheduler *scheduler, bool owners_too)
{
    Ledger *ledger = scheduler->ledger;
    if (!ledger->gained_globally && bitmap_is_empty(ledger->gained)) {
        return;
    }
    for (GList *link = scheduler->asleep.head, *next = NULL; link; link = next) {
        Group *group = link->data;
        next = link->next;
        if ((owners_too || !is_owners(group)) &&
            ((ledger->gained_globally && group->draws_globally) ||
             bitmap_overlaps(ledger->gained, group->profile->hosts))) {
            wake(scheduler, group);
        }
    }
    ledger_forget_gains(ledger);
}

void scheduler_set_queued(Scheduler *scheduler, Ticket *ticket, bool queued)
{
    Group *group = ticket->group;
    if (queued == (ticket->place != NULL)) {
        return;
    }
    if (queued) {
        ticket->place = g_sequence_insert_sorted(group->tickets, ticket, compare_tickets, NULL);
    } else {
        g_clear_pointer(&ticket->place, g_sequence_remove);
    }

    if (g_sequence_is_empty(group->tickets)) {
        leave_lists(scheduler, group);
    } else if (!group->asleep.data && !group_problem(group)) {
        wake(scheduler, group);
    }
}

/* ---- Deciding ---- */

static void renew_promises(Scheduler *scheduler)
{
    g_autoptr(GArray) promises = g_array_new(FALSE, FALSE, sizeof(Promise));
    for (const GList *link = scheduler->asleep.head; link; link = link->next) {
        const Group *group = link->data;
        if (is_owners(group)) {
            g_array_append_val(promises, group->promise);
        }
    }
    promises_enforce(scheduler->ledger, (Promise *)promises->data, promises->len);
    scheduler->promises_changed = false;
    wake_gainers(scheduler, false);
}

static Group *next_group(Scheduler *scheduler)
{
    wake_gainers(scheduler, true);
    Group *group = first_of(scheduler->awake);
    if (group && is_owners(group)) {
        return group;
    }
    /* Every owner has started or has its promise, so now the borrowers may try. */
    if (scheduler->promises_changed) {
        renew_promises(scheduler);
    }
    return bitmap_is_empty(scheduler->ledger->open) ? NULL : first_of(scheduler->awake);
}

Step scheduler_step(Scheduler *scheduler, int64_t now_ms, Decision *decision)
{
    Group *group = next_group(scheduler);
    if (!group) {
        return STEP_IDLE;
    }
    const Profile *profile = group->profile;
    const Attempt attempt = {scheduler->ledger, profile, OUTLOOK_NOW, now_ms};
    const Route *route = place_job(&attempt, &decision->placement);
    if (!route) {
        put_to_sleep(scheduler, group);
        return STEP_TRIED;
    }
    decision->ticket = first_of(group->tickets);
    decision->terms = profile->terms;
    decision->terms.runtime_s = value_to_limit(route->runtime_s);
    decision->booking = ledger_book(scheduler->ledger, &profile->demands, &decision->placement,
                                    ledger_end_ms(now_ms, route->runtime_s));
    return STEP_DECIDED;
}
