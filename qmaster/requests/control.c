/* PROC_CONTROL: cancels, holds, releases, signals, suspends and requeues tasks. */
#include "common/job_spec.h"
#include "common/pattern.h"
#include "common/ranges.h"
#include "common/text.h"
#include "qmaster/audit_words.h"
#include "qmaster/figures/notices.h"
#include "qmaster/jobs/settle.h"
#include "qmaster/jobs/timetables.h"
#include "qmaster/requests/requests.h"
#include "qmaster/runs/runs.h"

#include <signal.h>

/* The tasks of one job that a target names. */
typedef struct {
    guint target;
    Job *job; /* NULL if it names none */
    const RangeList *tasks;
    Range aliased; /* the one task, if the target is an alias; its step is 0 otherwise */
} Subject;

typedef struct {
    const Incoming *request;
    const Control *control;
    EffectList *effects;
    const Subject *match;
    const RangeList *wanted;
    const GPtrArray *queue_hosts; /* for each queue a Bitmap, if only runs there are meant */
    GHashTable *attempts;         /* see find_attempts() */
} Order;

static void report(const Order *order, Verdict verdict, const RangeList *tasks)
{
    const Job *job = order->match->job;
    guint done = 0;
    do {
        Effect *effect = WIRE_PUSH(order->effects);
        *effect =
            (Effect){order->match->target, verdict,
                     job ? job_id(job) : order->control->targets.val[order->match->target].job,
                     job && job_spec_is_array(job_spec(job))};
        if (tasks && tasks->len > 0) {
            guint count = MIN(tasks->len - done, MAX_LIST);
            effect->tasks = (RangeList){count, g_memdup2(tasks->val + done, count * sizeof(Range))};
            done += count;
        }
    } while (tasks && done < tasks->len);
}

/* ---- To waiting tasks. Each appends the tasks that it acted on. ---- */

static Verdict cancel_waiting(const Order *order, RangeList *tasks)
{
    settle_cancel_waiting(order->request->qmaster, order->match->job, order->wanted, TASKS_WAITING,
                          (Canceller){&order->request->account->owner}, tasks);
    return VERDICT_DONE;
}

static Verdict change_bits(const Order *order, TaskFilter filter, TaskBits clear, TaskBits set,
                           RangeList *tasks)
{
    Job *job = order->match->job;
    task_map_find(&job->tasks, order->wanted, filter, tasks);
    task_map_change(&job->tasks, order->wanted, filter, clear, set);
    job_table_touch(order->request->qmaster->jobs, job);
    if (tasks->len > 0) {
        notices_add_job(order->request->qmaster, NOTICE_CHANGED, job);
    }
    return VERDICT_DONE;
}

/* Of a single hold, only the tasks that it changes are reported, unless there are none. */
static Verdict change_holds(const Order *order, bool set, RangeList *tasks)
{
    TaskBits holds = order->control->holds;
    TaskBits single = holds & (holds - 1) ? 0 : holds;
    TaskFilter changing = {TASK_ENDED_BIT | single, set ? 0 : single};
    change_bits(order, changing, set ? 0 : holds, set ? holds : 0, tasks);
    if (tasks->len > 0) {
        return VERDICT_DONE;
    }
    task_map_find(&order->match->job->tasks, order->wanted, TASKS_UNFINISHED, tasks);
    return VERDICT_ALREADY;
}

/* A running task takes a hold too, for the day that it is requeued. */
static Verdict hold(const Order *order, RangeList *tasks)
{
    return change_holds(order, true, tasks);
}

static bool may_hold(const Incoming *request, TaskBits holds)
{
    return (request->is_manager || !(holds & HOLD_SYSTEM)) &&
           (request->is_operator || !(holds & HOLD_OPERATOR));
}

static Verdict release(const Order *order, RangeList *tasks)
{
    const TaskMap *map = &order->match->job->tasks;
    for (TaskBits bit = HOLD_OPERATOR; bit <= HOLD_SYSTEM; bit <<= 1) {
        if ((order->control->holds & bit) && !may_hold(order->request, bit) &&
            task_map_any(map, order->wanted, (TaskFilter){TASK_ENDED_BIT | bit, bit})) {
            task_map_find(map, order->wanted, TASKS_UNFINISHED, tasks);
            return VERDICT_DENIED;
        }
    }
    return change_holds(order, false, tasks);
}

static Verdict clear_error(const Order *order, RangeList *tasks)
{
    return change_bits(order, (TaskFilter){TASK_ERROR, TASK_ERROR}, TASK_ERROR, 0, tasks);
}

/* ---- To one run ---- */

static Verdict stop(const Order *order, Run *run, StopOrder how)
{
    Qmaster *qmaster = order->request->qmaster;
    RunRecord *record = &run->record;
    if (!order->control->force && (record->stop == how || record->stop == STOP_CANCEL)) {
        return VERDICT_ALREADY;
    }
    runs_stop(qmaster, run, how, &order->request->account->owner);
    if (order->control->force) {
        runs_give_up(qmaster, run);
    }
    return VERDICT_DONE_TO_RUN;
}

static uint32_t target_step(const Order *order)
{
    return order->control->targets.val[order->match->target].step;
}

static Verdict cancel_run(const Order *order, Run *run)
{
    Verdict verdict = target_step(order) ? VERDICT_NO_TASK : stop(order, run, STOP_CANCEL);
    for (const GList *link = verdict == VERDICT_NO_TASK ? run->steps.head : NULL; link;
         link = link->next) {
        Run *step = link->data;
        if (step->record.step == target_step(order)) {
            runs_stop(order->request->qmaster, step, STOP_CANCEL, &order->request->account->owner);
            verdict = VERDICT_DONE_TO_RUN;
        }
    }
    return verdict;
}

static Verdict requeue_run(const Order *order, Run *run)
{
    Job *job = run->job;
    if (!(job_spec(job)->rerun_as_queue_says ? run->record.terms.rerun : job_spec(job)->rerun) &&
        !order->control->force) {
        return VERDICT_WRONG_STATE;
    }
    uint32_t task = run->record.id.task;
    task_map_set(&job->tasks, task, task_map_get(&job->tasks, task) | order->control->holds);
    job_table_touch(order->request->qmaster->jobs, job);
    return stop(order, run, STOP_REQUEUE);
}

static Verdict suspend_or_resume(const Order *order, Run *run)
{
    bool suspend = order->control->action == ACTION_SUSPEND;
    return runs_suspend(order->request->qmaster, run, SUSPENDED_BY_USER, suspend)
               ? VERDICT_DONE_TO_RUN
               : VERDICT_ALREADY;
}

static Verdict send_signal(const Order *order, const Run *run)
{
    Qmaster *qmaster = order->request->qmaster;
    Connection *connection = runs_node(qmaster, run)->connection;
    if (!connection) {
        return VERDICT_WRONG_STATE;
    }
    const RunSignal signal = {run->record.id, order->control->signal, order->control->script_only};
    journal_call(qmaster->journal, connection, PROC_SIGNAL, &signal);
    return VERDICT_DONE_TO_RUN;
}

static Verdict signal_run(const Order *order, Run *run)
{
    uint32_t wanted = target_step(order);
    Verdict verdict = wanted ? VERDICT_NO_TASK : VERDICT_DONE_TO_RUN;
    if (!wanted && !order->control->steps_only) {
        verdict = send_signal(order, run);
    }
    for (const GList *link = run->steps.head; link && !order->control->script_only;
         link = link->next) {
        const Run *step = link->data;
        if (!wanted || step->record.step == wanted) {
            Verdict own = send_signal(order, step);
            verdict = verdict == VERDICT_WRONG_STATE ? verdict : own;
        }
    }
    return verdict;
}

static const struct {
    Verdict (*to_waiting)(const Order *order, RangeList *tasks);
    Verdict (*to_run)(const Order *order, Run *run);
} actions[] = {
    [ACTION_CANCEL] = {cancel_waiting, cancel_run},
    [ACTION_HOLD] = {hold},
    [ACTION_RELEASE] = {release},
    [ACTION_CLEAR_ERROR] = {clear_error},
    [ACTION_SIGNAL] = {NULL, signal_run},
    [ACTION_SUSPEND] = {NULL, suspend_or_resume},
    [ACTION_RESUME] = {NULL, suspend_or_resume},
    [ACTION_REQUEUE] = {NULL, requeue_run},
};

static bool is_in_queues(const Order *order, const Run *run)
{
    const Cluster *cluster = qmaster_cluster(order->request->qmaster);
    const Placement *placement = &run->record.placement;
    if (!order->queue_hosts) {
        return true;
    }
    WIRE_EACH (share, &placement->shares) {
        const Queue *queue = CLUSTER_FIND(&cluster->queues, placement_queue(placement, share));
        const Bitmap *hosts = order->queue_hosts->pdata[queue - cluster->queues.val];
        if (bitmap_has(hosts, cluster_host_number(cluster, cluster_host(cluster, share->host)))) {
            return true;
        }
    }
    return false;
}

/* The task, if it names just one of several that run; else 0. */
static uint32_t only_task(const Subject *match)
{
    if (!match->job || match->job->runs.length < 2) {
        return 0;
    }
    const RangeList *tasks =
        match->aliased.step ? &(RangeList){1, (Range *)&match->aliased} : match->tasks;
    return tasks && tasks->len == 1 && range_count(*tasks->val) == 1 ? tasks->val->first : 0;
}

/* scancel names each running task of an array, and a walk over its runs for each would take hours.
 * Returns Job -> task -> the attempt that runs, or 0. */
static GHashTable *find_attempts(const GArray *matches)
{
    GHashTable *jobs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    for (guint i = 0; i < matches->len; i++) {
        const Subject *match = &g_array_index(matches, Subject, i);
        uint32_t task = only_task(match);
        if (task != 0) {
            if (!g_hash_table_contains(jobs, match->job)) {
                g_hash_table_insert(jobs, match->job, g_hash_table_new(NULL, NULL));
            }
            g_hash_table_insert(g_hash_table_lookup(jobs, match->job), GUINT_TO_POINTER(task),
                                NULL);
        }
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, jobs);
    Job *job = NULL;
    for (GHashTable *tasks = NULL;
         g_hash_table_iter_next(&iterator, (void **)&job, (void **)&tasks);) {
        for (const GList *link = job->runs.head; link; link = link->next) {
            const RunId *id = &((const Run *)link->data)->record.id;
            if (g_hash_table_contains(tasks, GUINT_TO_POINTER(id->task))) {
                g_hash_table_insert(tasks, GUINT_TO_POINTER(id->task),
                                    GUINT_TO_POINTER(id->attempt));
            }
        }
    }
    return jobs;
}

static void act_on_run(const Order *order, Run *run)
{
    Range task = {run->record.id.task, run->record.id.task, 1};
    if ((!order->wanted || ranges_contain(order->wanted, task.first)) && is_in_queues(order, run)) {
        report(order, actions[order->control->action].to_run(order, run), &(RangeList){1, &task});
    }
}

static void act_on_runs(const Order *order)
{
    Job *job = order->match->job;
    RunId id = {job_id(job), only_task(order->match)};
    if (id.task != 0) {
        id.attempt = GPOINTER_TO_UINT(g_hash_table_lookup(g_hash_table_lookup(order->attempts, job),
                                                          GUINT_TO_POINTER(id.task)));
        Run *run = job_table_find_run(order->request->qmaster->jobs, id);
        if (run) {
            act_on_run(order, run);
        }
        return;
    }
    for (GList *link = job->runs.head, *next = NULL; link; link = next) {
        next = link->next;
        act_on_run(order, link->data);
    }
}

static void carry_out(const Order *order)
{
    Job *job = order->match->job;
    guint effects = order->effects->len;
    Action action = order->control->action;
    if (actions[action].to_run) {
        act_on_runs(order);
    }

    if (order->queue_hosts) {
        return;
    }
    g_auto(RangeList) tasks = {0};
    Verdict verdict = actions[action].to_waiting && !target_step(order)
                          ? actions[action].to_waiting(order, &tasks)
                          : VERDICT_DONE;
    if (tasks.len > 0) {
        report(order, verdict, &tasks);
    } else if (order->effects->len == effects) {
        bool any = task_map_any(&job->tasks, order->wanted, TASKS_UNFINISHED);
        report(order,
               any ? VERDICT_WRONG_STATE : (order->wanted ? VERDICT_NO_TASK : VERDICT_NO_JOB),
               order->wanted);
    }
}

/* ---- Finding the jobs ---- */

static bool is_of_users(const Job *job, const TextList *users)
{
    return users->len == 0 || pattern_match_list(users, job_submitter(job)->owner.user);
}

static void match_target(const JobTable *jobs, const Control *control, guint index, GArray *matches)
{
    const Target *target = &control->targets.val[index];
    Subject match = {index, .tasks = tasks_or_all(&target->tasks)};
    guint before = matches->len;
    if (target->job == 0) {
        for (Job *job = job_table_first_of(jobs, &control->users, 0); job;
             job = job_table_next_of(jobs, &control->users, job)) {
            if (is_of_users(job, &control->users) &&
                pattern_match(target->name, job_spec(job)->name)) {
                match.job = job;
                g_array_append_val(matches, match);
            }
        }
    } else {
        const Run *run = job_table_find_alias(jobs, target->job);
        match.job = run ? run->job : job_table_find(jobs, target->job);
        match.aliased = run ? (Range){run->record.id.task, run->record.id.task, 1} : (Range){0};
    }
    if (matches->len == before) {
        g_array_append_val(matches, match);
    }
}

/* No more than this are reported for it. */
static uint64_t count_effects(const Subject *match)
{
    uint64_t runs = match->job ? match->job->runs.length : 0;
    return 1 + (match->aliased.step ? 0
                : match->tasks      ? MIN(runs, ranges_count(match->tasks))
                                    : runs);
}

/* All of a request is done at once, lest a job start because the one that it waits for was deleted
 * first. So it is refused here if its answer would be too long. */
static bool match_targets(const JobTable *jobs, const Control *control, GArray *matches,
                          GError **error)
{
    uint64_t effects = 0;
    uint64_t stretches = 0;
    for (guint target = 0, i = 0; target < control->targets.len; target++) {
        match_target(jobs, control, target, matches);
        for (; i < matches->len; i++) {
            const Subject *match = &g_array_index(matches, Subject, i);
            if (match->job &&
                !task_map_check_wanted(&match->job->tasks, match->tasks, &stretches, error)) {
                return false;
            }
            effects += count_effects(match);
        }
        if (effects > MAX_EFFECTS) {
            return error_set(error, ROTA_ERROR_LIMIT,
                             "that matches more than the limit of %d jobs and running tasks; name "
                             "fewer at a time",
                             MAX_EFFECTS);
        }
    }
    return true;
}

static GPtrArray *match_queues(const Cluster *cluster, const TextList *patterns)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(g_free);
    WIRE_EACH (queue, &cluster->queues) {
        Bitmap *hosts = bitmap_new(cluster->hosts.len);
        WIRE_EACH (pattern, patterns) {
            cluster_match_queue(cluster, queue, *pattern, hosts);
        }
        g_ptr_array_add(all, hosts);
    }
    return all;
}

static bool check_control(const Incoming *request, const Control *control, GError **error)
{
    if ((guint)control->action >= G_N_ELEMENTS(actions) || (control->holds & ~TASK_HOLDS) ||
        control->signal < 0 || control->signal >= NSIG) {
        return error_set(error, ROTA_ERROR_INVALID, "there is no such action, hold or signal");
    }
    guint names = 0;
    WIRE_EACH (target, &control->targets) {
        names += target->job == 0;
        if (target->step && control->action != ACTION_CANCEL && control->action != ACTION_SIGNAL) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "a step can only be cancelled or signalled");
        }
        if (!ranges_check(&target->tasks, error)) {
            return false;
        }
    }
    if (names > MAX_ITEMS || control->queues.len > MAX_ITEMS || control->users.len > MAX_ITEMS) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "that names more than the limit of %d job names, queues or users",
                         MAX_ITEMS);
    }
    bool allowed = (control->action == ACTION_RELEASE || may_hold(request, control->holds)) &&
                   (request->is_operator || !(control->force || control->queues.len > 0));
    return allowed || request_refuse_non_manager(&request->account->owner, error);
}

bool handle_control(const Incoming *request, GError **error)
{
    const Control *control = request->call->arguments;
    if (!check_control(request, control, error)) {
        return false;
    }
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(Subject));
    if (!match_targets(request->qmaster->jobs, control, matches, error)) {
        return false;
    }

    g_autoptr(GPtrArray) queue_hosts =
        control->queues.len > 0 ? match_queues(qmaster_cluster(request->qmaster), &control->queues)
                                : NULL;
    g_autoptr(GHashTable) attempts = find_attempts(matches);
    g_auto(EffectList) effects = {0};
    for (guint i = 0; i < matches->len; i++) {
        Subject *match = &g_array_index(matches, Subject, i);
        const RangeList aliased = {1, &match->aliased};
        const Order order = {
            request,     control, &effects, match, match->aliased.step ? &aliased : match->tasks,
            queue_hosts, attempts};
        if (match->job && request_may_touch(request, match->job)) {
            carry_out(&order);
            if (control->action == ACTION_CANCEL) {
                timetables_note_cancel(request->qmaster, match->job, &request->account->owner);
            }
        } else {
            report(&order, match->job ? VERDICT_DENIED : VERDICT_NO_JOB, order.wanted);
        }
    }
    audit_note_control(request, &effects);
    return request_answer(request, &effects);
}
