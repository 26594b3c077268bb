#include "qmaster/sched/scheduler.h"

#include "common/job_spec.h"
#include "common/text.h"
#include "qmaster/sched/explain.h"
#include "qmaster/sched/headcount.h"
#include "qmaster/sched/model/classes.h"
#include "qmaster/sched/place.h"
#include "qmaster/sched/promise.h"

/* Groups that no job uses are kept, since the next job is likely to be the same. */
enum { SPARE_GROUPS = 256 };

struct Group {
    guint references;
    const Policy *policy;
    Profile *profile;
    bool draws_globally;
    GSequence *tickets;

    /* With tickets, and unless it has a problem, it is either awake or asleep. */
    GSequenceIter *awake;
    GList asleep; /* its data is NULL unless it is linked */
    Promise promise;

    uint64_t explained_epoch;
    Explanation why;
    Explanation excess;
};

struct Scheduler {
    Ledger *ledger;
    GHashTable *groups; /* needs and membership -> Group */
    guint sweep_at;
    GSequence *awake; /* by rank */
    GQueue asleep;
    bool promises_changed;
    const Group *reserver;
    GHashTable *windows; /* by id */
};

static void group_free(void *data)
{
    Group *group = data;
    g_assert(group->references == 0);
    profile_free(group->profile);
    g_sequence_free(group->tickets);
    explanation_clear(&group->why);
    explanation_clear(&group->excess);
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
        .windows = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)window_free),
    };
    return scheduler;
}

void scheduler_free(Scheduler *scheduler)
{
    if (scheduler) {
        g_sequence_free(scheduler->awake);
        g_hash_table_unref(scheduler->groups);
        GHashTableIter iterator;
        g_hash_table_iter_init(&iterator, scheduler->windows);
        for (Window *window = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&window);) {
            if (window->booking) {
                ledger_give_back(scheduler->ledger, window);
            }
        }
        g_hash_table_unref(scheduler->windows);
        cluster_free(scheduler->ledger->cluster);
        ledger_free(scheduler->ledger);
        g_free(scheduler);
    }
}

Ledger *scheduler_ledger(const Scheduler *scheduler)
{
    return scheduler->ledger;
}

/* ---- Advance reservations ---- */

static Profile *profile_reservation(const Cluster *cluster, const ReservationSpec *spec,
                                    const Requester *requester)
{
    g_autofree Bitmap *membership =
        cluster_membership(cluster, requester->user, requester->unix_groups);
    Needs needs = spec->needs;
    needs.runtime_s = spec->duration_s;
    return profile_new_for_reservation(cluster, &needs,
                                       &(Applicant){requester->user, "", membership});
}

void scheduler_add_reservation(Scheduler *scheduler, const Reservation *reservation,
                               const Requester *requester, int64_t now_ms)
{
    const Cluster *cluster = scheduler->ledger->cluster;
    g_autoptr(Profile) profile = profile_reservation(cluster, &reservation->spec, requester);
    Window *window = window_new(cluster, reservation, now_ms);
    g_hash_table_insert(scheduler->windows, GUINT_TO_POINTER(reservation->id), window);
    ledger_set_aside(scheduler->ledger, profile, window);
}

void scheduler_lift_reservation(Scheduler *scheduler, uint32_t id)
{
    ledger_give_back(scheduler->ledger,
                     g_hash_table_lookup(scheduler->windows, GUINT_TO_POINTER(id)));
}

SetAside scheduler_set_aside(const Scheduler *scheduler, const Resource *resource)
{
    SetAside aside = {0};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, scheduler->windows);
    for (const Window *window = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&window);) {
        const Resource *share =
            window->has_begun ? g_hash_table_lookup(window->resources, resource) : NULL;
        aside.amount += share ? share->offer.number : 0;
        aside.used += share ? share->used : 0;
    }
    return aside;
}

static void lift_until(Ledger *ledger, const GPtrArray *bookings, int64_t until_ms, bool lifted)
{
    for (guint i = 0; i < bookings->len && booking_end_ms(bookings->pdata[i]) <= until_ms; i++) {
        ledger_lift(ledger, bookings->pdata[i], lifted);
    }
}

bool scheduler_place_reservation(Scheduler *scheduler, const ReservationSpec *spec,
                                 const Requester *requester, Placement *placement, GError **error)
{
    Ledger *ledger = scheduler->ledger;
    g_autoptr(Profile) profile = profile_reservation(ledger->cluster, spec, requester);
    if (profile->problem || !explain_possible(ledger, profile, &profile->problem)) {
        g_propagate_error(error, g_steal_pointer(&profile->problem));
        return false;
    }
    g_autoptr(GPtrArray) bookings = ledger_bookings_by_end(ledger, profile->hosts, true);
    lift_until(ledger, bookings, spec->start_ms, true);
    bool placed =
        place_job(&(Attempt){ledger, profile, OUTLOOK_UNRESERVED, spec->start_ms}, placement) ||
        (spec->regardless && place_job(&(Attempt){ledger, profile, OUTLOOK_IDEAL}, placement));
    lift_until(ledger, bookings, spec->start_ms, false);
    return placed || error_set(error, ROTA_ERROR_IMPOSSIBLE,
                               "by their limits, running jobs and other reservations leave no room "
                               "for it then; try a later start");
}

int64_t scheduler_foresee(Scheduler *scheduler, const Group *group, int64_t from_ms,
                          Placement *placement)
{
    Ledger *ledger = scheduler->ledger;
    const Profile *profile = group->profile;
    if (profile->problem) {
        return 0;
    }
    from_ms = MAX(from_ms, profile->window ? profile->window->reservation->spec.start_ms : 0);
    Attempt attempt = {ledger, profile, OUTLOOK_UNFENCED, from_ms};
    if (place_job(&attempt, placement)) {
        return from_ms;
    }
    int64_t start_ms = MAX(promise_make(ledger, profile, from_ms).start_ms, from_ms);
    g_autoptr(GPtrArray) bookings =
        ledger_bookings_by_end(ledger, profile->hosts, group->draws_globally);
    lift_until(ledger, bookings, start_ms, true);
    bool placed = place_job(&attempt, placement);
    lift_until(ledger, bookings, start_ms, false);
    if (!placed) {
        place_job(&(Attempt){ledger, profile, OUTLOOK_IDEAL}, placement);
    }
    return placed && start_ms != INT64_MAX ? start_ms : 0;
}

/* ---- Groups ---- */

static gboolean is_unused(G_GNUC_UNUSED void *key, void *group, G_GNUC_UNUSED void *data)
{
    return ((Group *)group)->references == 0;
}

static Group *group_new(const Scheduler *scheduler, const Needs *needs, const Applicant *applicant)
{
    const Ledger *ledger = scheduler->ledger;
    const Window *window =
        g_hash_table_lookup(scheduler->windows, GUINT_TO_POINTER(needs->reservation));
    Profile *profile = profile_new(ledger->cluster, needs, applicant, window);
    bool possible = !profile->problem && explain_possible(ledger, profile, &profile->problem);
    Group *group = g_new(Group, 1);
    *group = (Group){.policy = &ledger->cluster->policy,
                     .profile = profile,
                     .draws_globally = profile_draws_globally(profile, ledger->cluster),
                     .tickets = g_sequence_new(NULL),
                     .excess = possible ? explain_excess(ledger, profile) : (Explanation){0}};
    return group;
}

Group *scheduler_group(Scheduler *scheduler, const Needs *needs, const Requester *requester)
{
    const Cluster *cluster = scheduler->ledger->cluster;
    g_autofree Bitmap *membership =
        cluster_membership(cluster, requester->user, requester->unix_groups);
    bool user_matters = cluster->tells_users_apart || needs->reservation != 0;
    const Applicant applicant = {user_matters ? requester->user : "",
                                 text_or(requester->project, ""), membership};
    GByteArray *bytes = g_byte_array_new();
    wire_append(bytes, WIRE(Needs), needs);
    wire_append(bytes, WIRE(Text), &applicant.user);
    wire_append(bytes, WIRE(Text), &applicant.project);
    g_byte_array_append(bytes, (guint8 *)membership->words,
                        membership->length * sizeof *membership->words);
    g_autoptr(GBytes) key = g_byte_array_free_to_bytes(bytes);

    Group *group = g_hash_table_lookup(scheduler->groups, key);
    if (!group) {
        if (g_hash_table_size(scheduler->groups) >= scheduler->sweep_at) {
            g_hash_table_foreach_remove(scheduler->groups, is_unused, NULL);
            scheduler->sweep_at = 2 * g_hash_table_size(scheduler->groups) + SPARE_GROUPS;
        }
        group = group_new(scheduler, needs, &applicant);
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

const Explanation *group_excess(const Group *group)
{
    return &group->excess;
}

bool scheduler_check_headcount(const Scheduler *scheduler, const Group *group, GError **error)
{
    if (!headcount_matters(group->profile)) {
        return true;
    }
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Headcount));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, scheduler->groups);
    for (const Group *other = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&other);) {
        g_array_append_vals(all, &(Headcount){other->profile, other->references}, 1);
    }
    return headcount_check(group->profile, all, error);
}

/* ---- Order ---- */

static bool is_owners(const Group *group)
{
    return class_is_for_own_hosts(group->profile->class);
}

double ticket_score(const Ticket *ticket)
{
    const Group *group = ticket->group;
    return group->policy->weights[FACTOR_PRIORITY] * job_priority_rank(ticket->priority) +
           group->policy->weights[FACTOR_URGENCY] * job_urgency_rank(group->profile->urgency);
}

static int compare_tickets(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    const Ticket *one = left;
    const Ticket *other = right;
    if (one->deadline_ms != other->deadline_ms) {
        return other->deadline_ms == 0 ||
                       (one->deadline_ms != 0 && one->deadline_ms < other->deadline_ms)
                   ? -1
                   : 1;
    }
    double lead = ticket_score(one) - ticket_score(other);
    if (lead != 0) {
        return lead > 0 ? -1 : 1;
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

bool scheduler_is_behind(Scheduler *scheduler, const Ticket *ticket, int64_t now_ms)
{
    const Group *group = ticket->group;
    if (!ticket->place || first_of(group->tickets) != ticket) {
        return ticket->place != NULL;
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, scheduler->groups);
    for (Group *other = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&other);) {
        if (!g_sequence_is_empty(other->tickets) && compare_groups(other, group, NULL) < 0 &&
            bitmap_overlaps(other->profile->hosts, group->profile->hosts) &&
            scheduler_explain(scheduler, other, now_ms)->cause == WAIT_RESOURCES) {
            return true;
        }
    }
    return false;
}

static Attempt attempt_for(const Scheduler *scheduler, const Group *group, int64_t now_ms)
{
    const Group *reserver = scheduler->reserver;
    bool yields = reserver && (g_sequence_is_empty(group->tickets) ||
                               compare_groups(reserver, group, NULL) < 0);
    return (Attempt){scheduler->ledger, group->profile, yields ? OUTLOOK_NOW : OUTLOOK_UNRESERVED,
                     now_ms};
}

const Explanation *scheduler_explain(Scheduler *scheduler, Group *group, int64_t now_ms)
{
    const GError *problem = group_problem(group);
    if (problem && !group->why.reason) {
        bool barred = problem->code == ROTA_ERROR_NOT_ADMITTED;
        group->why =
            (Explanation){barred ? WAIT_NOT_ADMITTED : WAIT_IMPOSSIBLE, g_strdup(problem->message)};
    }
    if (!problem && (!group->why.reason || group->explained_epoch != scheduler->ledger->epoch)) {
        explanation_clear(&group->why);
        const Attempt attempt = attempt_for(scheduler, group, now_ms);
        group->why = explain_wait(&attempt);
        group->explained_epoch = scheduler->ledger->epoch;
    }
    return group->excess.reason ? &group->excess : &group->why;
}

/* ---- Sleeping and waking ---- */

static void leave_lists(Scheduler *scheduler, Group *group)
{
    g_clear_pointer(&group->awake, g_sequence_remove);
    if (scheduler->reserver == group) {
        scheduler->reserver = NULL;
        promise_reserve(scheduler->ledger, NULL);
    }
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

static void put_to_sleep(Scheduler *scheduler, Group *group, const Attempt *attempt)
{
    leave_lists(scheduler, group);
    group->asleep.data = group;
    g_queue_push_tail_link(&scheduler->asleep, &group->asleep);
    if (is_owners(group)) {
        group->promise = promise_make(scheduler->ledger, group->profile, attempt->now_ms);
        scheduler->promises_changed = true;
    } else if (group->profile->needs.reserve && group->policy->max_reservations != 0 &&
               attempt->outlook != OUTLOOK_NOW) {
        group->promise = promise_make(scheduler->ledger, group->profile, attempt->now_ms);
        if (group->promise.start_ms != 0) {
            scheduler->reserver = group;
            promise_reserve(scheduler->ledger, &group->promise);
        }
    }
}

static void wake_gainers(Scheduler *scheduler, bool owners_too)
{
    Ledger *ledger = scheduler->ledger;
    bool globally = ledger->gained_globally;
    bool by_load = ledger->load_changed;
    if (!globally && !by_load && bitmap_is_empty(ledger->gained)) {
        return;
    }
    g_autofree Bitmap *gained = bitmap_copy(ledger->gained);
    ledger_forget_gains(ledger);
    for (GList *link = scheduler->asleep.head, *next = NULL; link; link = next) {
        Group *group = link->data;
        next = link->next;
        if ((owners_too || !is_owners(group)) &&
            ((globally && group->draws_globally) || (by_load && group->profile->watches_load) ||
             bitmap_overlaps(gained, group->profile->hosts))) {
            wake(scheduler, group);
        }
    }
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
    bool is_full =
        bitmap_is_empty(scheduler->ledger->open) && g_hash_table_size(scheduler->windows) == 0;
    return is_full ? NULL : first_of(scheduler->awake);
}

static int64_t least_runtime_s(const Attempt *attempt, const Placement *placement)
{
    const Cluster *cluster = attempt->ledger->cluster;
    const Window *window = attempt->profile->window;
    int64_t runtime_s =
        window ? (window->reservation->spec.end_ms - attempt->now_ms) / 1000 : VALUE_INFINITY;
    runtime_s = attempt->runtime_s ? MIN(runtime_s, attempt->runtime_s) : runtime_s;
    WIRE_EACH (share, &placement->shares) {
        guint host = cluster_host_number(cluster, cluster_host(cluster, share->host));
        const Queue *queue = CLUSTER_FIND(&cluster->queues, placement_queue(placement, share));
        runtime_s =
            MIN(runtime_s, profile_runtime_s(attempt->profile, queue->instances[host].rules));
    }
    return runtime_s;
}

Step scheduler_step(Scheduler *scheduler, int64_t now_ms, Decision *decision)
{
    Group *group = next_group(scheduler);
    if (!group) {
        return bitmap_is_empty(scheduler->ledger->gained) ? STEP_IDLE : STEP_TRIED;
    }
    Attempt attempt = attempt_for(scheduler, group, now_ms);
    if (!place_job(&attempt, &decision->placement) &&
        !place_shortened(&attempt, &decision->placement)) {
        put_to_sleep(scheduler, group, &attempt);
        return STEP_TRIED;
    }
    int64_t runtime_s = least_runtime_s(&attempt, &decision->placement);
    decision->ticket = first_of(group->tickets);
    decision->terms = group->profile->terms;
    decision->terms.runtime_s = value_to_limit(runtime_s);
    decision->booking = ledger_book(scheduler->ledger, group->profile, &decision->placement,
                                    ledger_end_ms(now_ms, runtime_s));
    return STEP_DECIDED;
}
