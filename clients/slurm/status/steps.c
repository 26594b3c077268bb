#include "clients/slurm/status/steps.h"

#include "clients/pair_hash.h"

static void step_free(void *data)
{
    Step *step = data;
    g_free(step->running.placement.shares.val);
    g_free(step->runs.val);
    g_free(step);
}

const Outcome *outcome_worse(const Outcome *one, const Outcome *other)
{
    if (one->cause == END_OUT_OF_MEMORY || other->cause == END_OUT_OF_MEMORY) {
        return one->cause == END_OUT_OF_MEMORY ? one : other;
    }
    int lead = outcome_wait_status(one) - outcome_wait_status(other);
    return lead > 0 || (lead == 0 && one->cause != END_EXITED) ? one : other;
}

static Step *step_new(const JobRow *row)
{
    static StepInfo script = {"batch", .tasks = 1, .hosts = 1};
    Step *step = g_new0(Step, 1);
    step->view = *row->view;
    step->running = *row->view->running;
    step->running.placement.shares = (ShareList){0};
    step->running.step_info = step->running.step ? step->running.step_info : &script;
    /* A search may narrow the job's own list. */
    step->task = *row->view->tasks.val;
    step->view.tasks = (RangeList){1, &step->task};
    step->view.running = &step->running;
    step->view.ending = &step->ending;
    step->row = (JobRow){&step->view, row->spec};
    return step;
}

static void step_add_run(Step *step, const JobView *view)
{
    Share *share = WIRE_PUSH(&step->running.placement.shares);
    *share = view->running->placement.shares.val[0];
    if (step->running.step && !view->terms.memory_per_host && view->terms.memory_per_slot > 0) {
        share->memory = MIN(share->memory, view->terms.memory_per_slot * share->slots);
    }
    step->running.start_ms = MIN(step->running.start_ms, view->running->start_ms);

    StepRun *run = WIRE_PUSH(&step->runs);
    *run = (StepRun){{view->job, view->tasks.val->first, view->running->attempt},
                     share->host,
                     .is_live = !view->ending};
    if (!view->ending) {
        step->view.ending = NULL;
        step->view.state = view->state;
        return;
    }
    run->is_measured = true;
    run->usage = view->ending->outcome.usage;
    int64_t end_ms = MAX(step->ending.outcome.end_ms, view->ending->outcome.end_ms);
    step->ending.outcome = *outcome_worse(&step->ending.outcome, &view->ending->outcome);
    step->ending.outcome.end_ms = end_ms;
}

static bool has_started(const JobView *view)
{
    return view->running && view->running->placement.shares.len > 0 && view->tasks.len > 0;
}

static bool is_job(const JobRow *row, G_GNUC_UNUSED const void *data)
{
    return !row->view->running || !row->view->running->step_info;
}

/* A step's runs have their attempts in a row. Of two rows for one run, the ended is the newer. */
static int compare_runs(const JobRow *one, const JobRow *other)
{
    const JobView *first = one->view;
    const JobView *second = other->view;
    if (first->job != second->job) {
        return first->job < second->job ? -1 : 1;
    }
    if (first->running->attempt != second->running->attempt) {
        return first->running->attempt < second->running->attempt ? -1 : 1;
    }
    return (second->ending != NULL) - (first->ending != NULL);
}

static uint64_t key_of(const JobView *view)
{
    const Running *run = view->running;
    return (uint64_t)view->job << 32 |
           (run->step_info ? run->step_info->job_attempt : run->attempt);
}

GHashTable *steps_gather(Listing *listing)
{
    GHashTable *jobs =
        g_hash_table_new_full(pair_hash, g_int64_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_auto(Listing) runs = {0};
    WIRE_EACH (row, listing) {
        if (has_started(row->view)) {
            *WIRE_PUSH(&runs) = *row;
        }
    }
    listing_sort(&runs, compare_runs);

    WIRE_EACH (row, &runs) {
        const JobView *view = row->view;
        uint64_t key = key_of(view);
        if (row > runs.val && row[-1].view->job == view->job &&
            row[-1].view->running->attempt == view->running->attempt) {
            continue;
        }
        if (is_job(row, NULL)) {
            g_hash_table_insert(jobs, g_memdup2(&key, sizeof key),
                                g_ptr_array_new_with_free_func(step_free));
        }
        GPtrArray *steps = g_hash_table_lookup(jobs, &key);
        if (!steps || (is_job(row, NULL) && row->spec->attachment)) {
            continue;
        }
        const Step *last = steps->len > 0 ? steps->pdata[steps->len - 1] : NULL;
        if (!last || last->running.step != view->running->step) {
            g_ptr_array_add(steps, step_new(row));
        }
        step_add_run(steps->pdata[steps->len - 1], view);
    }
    listing_filter(listing, is_job, NULL);
    return jobs;
}

const GPtrArray *steps_of(GHashTable *steps, const JobRow *job)
{
    if (!steps || !job->view->running) {
        return NULL;
    }
    uint64_t key = key_of(job->view);
    return g_hash_table_lookup(steps, &key);
}

bool step_measure(Step *step, Client *client, GError **error)
{
    WIRE_EACH (run, &step->runs) {
        if (run->is_live && !run_measure(client, run->run, &run->usage, &run->is_measured, error)) {
            return false;
        }
    }
    return true;
}
