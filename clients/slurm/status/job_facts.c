#include "clients/slurm/status/job_facts.h"

#include "clients/report/ranking.h"
#include "clients/slurm/status/job_state.h"
#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/text.h"

static const char *const dependency_names[] = {
    [AFTER_END] = "afterany",        [AFTER_SUCCESS] = "afterok",
    [AFTER_FAILURE] = "afternotok",  [AFTER_START] = "after",
    [AFTER_SAME_TASK] = "aftercorr", [AFTER_SAME_TASK_SUCCESS] = "aftercorr",
    [AFTER_NAMESAKES] = "singleton",
};

static const struct {
    MailEvent event;
    const char *name;
} mail_types[] = {{MAIL_BEGIN, "BEGIN"},
                  {MAIL_END, "END"},
                  {MAIL_FAIL, "FAIL"},
                  {MAIL_REQUEUE, "REQUEUE"},
                  {MAIL_TIME_50, "TIME_LIMIT_50"},
                  {MAIL_TIME_80, "TIME_LIMIT_80"},
                  {MAIL_TIME_90, "TIME_LIMIT_90"},
                  {MAIL_TIMEOUT, "TIME_LIMIT"}};

static bool has_one_task(const JobRow *row)
{
    return ranges_count(&row->view->tasks) == 1;
}

/* Slurm writes no step in a list of tasks, but spells a stepped range out. */
static int64_t write_tasks(GString *text, const JobRow *row)
{
    enum { MOST_SPELLED_OUT = 32 };
    g_auto(RangeList) shown = {0};
    WIRE_EACH (range, &row->view->tasks) {
        if (range->step == 1 || range_count(*range) > MOST_SPELLED_OUT) {
            *WIRE_PUSH(&shown) = *range;
            continue;
        }
        for (uint32_t task = range->first; task <= range->last; task += range->step) {
            ranges_add(&shown, task, task, 1);
        }
    }
    g_autofree char *ranges = ranges_format(&shown);
    write_text(text, ranges);
    if (!has_one_task(row) && row->spec->task_limit) {
        g_string_append_printf(text, "%%%u", row->spec->task_limit);
    }
    return ranges_min(&row->view->tasks);
}

static int64_t write_id(GString *text, const JobRow *row, JobFact fact)
{
    const Running *run = row->view->running;
    bool own = fact != JOB_ID;
    int64_t id = write_number(text, own && run && run->alias ? run->alias : row->view->job);
    int64_t task = 0;
    if (!own && job_spec_is_array(row->spec)) {
        write_text(text, has_one_task(row) ? "_" : "_[");
        task = write_tasks(text, row);
        write_text(text, has_one_task(row) ? "" : "]");
    }
    if (fact == JOB_ALIAS) {
        return id;
    }
    if (run && run->step_info) {
        write_text(text, run->step ? brief(".%u", run->step - 1).text : ".batch");
    }
    return id * ((int64_t)MAX_TASK + 1) + task;
}

static char *workdir_of(const JobRow *row)
{
    return row_fill_path(row, text_or(row->spec->workdir, "{home}"), DIALECT_SLURM);
}

static int64_t write_stream(GString *text, const JobRow *row, const Stream *stream)
{
    if (row->spec->attachment) {
        return 0;
    }
    g_autofree char *path = row_fill_path(
        row, text_or(stream->path, text_or(stream->file_name, "/dev/null")), DIALECT_SLURM);
    if (!g_path_is_absolute(path)) {
        g_autofree char *folder = workdir_of(row);
        g_string_append_printf(text, "%s/", folder);
    }
    return write_text(text, path);
}

static int64_t write_command(GString *text, const JobSpec *spec)
{
    write_text(text, spec->command);
    WIRE_EACH (argument, &spec->arguments) {
        g_string_append_printf(text, " %s", *argument);
    }
    return 0;
}

static int64_t write_mail_types(GString *text, uint32_t events)
{
    for (size_t i = 0; i < G_N_ELEMENTS(mail_types); i++) {
        if (events & mail_types[i].event) {
            g_string_append_printf(text, "%s%s", text->len ? "," : "", mail_types[i].name);
        }
    }
    return 0;
}

static int64_t write_identity(G_GNUC_UNUSED const JobContext *context, const JobRow *row,
                              JobFact fact, GString *text)
{
    const JobView *view = row->view;
    const JobSpec *spec = row->spec;
    switch (fact) {
    case JOB_ID:
    case JOB_OWN_ID:
    case JOB_ALIAS:
        return write_id(text, row, fact);
    case JOB_NUMBER:
        return write_number(text, view->job);
    case JOB_ARRAY_NUMBER:
        return job_spec_is_array(spec) ? write_number(text, view->job) : 0;
    case JOB_ARRAY_TASKS:
        return job_spec_is_array(spec) ? write_tasks(text, row) : 0;
    case JOB_ARRAY_ONE_TASK:
    case JOB_ARRAY_MANY_TASKS:
        return job_spec_is_array(spec) && has_one_task(row) == (fact == JOB_ARRAY_ONE_TASK)
                   ? write_tasks(text, row)
                   : 0;
    case JOB_ARRAY_THROTTLE:
        return spec->task_limit ? write_number(text, spec->task_limit) : 0;
    case JOB_NAME:
        return write_text(text, row_step(row) ? view->running->step_info->name : spec->name);
    case JOB_USER:
        return write_text(text, view->owner.user);
    case JOB_UID:
        return write_number(text, view->owner.uid);
    case JOB_GROUP:
        return write_text(text, view->owner.group);
    case JOB_GID:
        return write_number(text, view->owner.gid);
    case JOB_ACCOUNT:
        return write_text(text, text_or(spec->account, spec->project));
    case JOB_COMMENT:
        return write_text(text, spec->comment);
    case JOB_SUBMIT_HOST:
        return write_text(text, view->submit_host);
    case JOB_COMMAND:
        return write_command(text, spec);
    case JOB_WORKDIR: {
        g_autofree char *folder = workdir_of(row);
        return write_text(text, folder);
    }
    case JOB_STDIN:
        return write_stream(text, row, &spec->input);
    case JOB_STDOUT:
        return write_stream(text, row, &spec->output);
    case JOB_STDERR:
        return write_stream(text, row, spec->join_output ? &spec->output : &spec->error);
    case JOB_MAIL_USER:
        return spec->mail_events && spec->mail_to.len == 0 ? write_text(text, view->owner.user)
                                                           : write_list(text, &spec->mail_to);
    case JOB_MAIL_TYPE:
        return write_mail_types(text, spec->mail_events);
    case JOB_IS_BATCH:
        return write_number(text, !spec->attachment);
    case JOB_CANCELLER:
        return write_text(text, view->ending ? view->ending->cancelled_by : NULL);
    default:
        return 0;
    }
}

static int64_t write_dependencies(GString *text, const JobRow *row)
{
    if (!row->view->waiting) {
        return 0;
    }
    WIRE_EACH (awaited, &row->view->waiting->awaited) {
        write_text(text, text->len == 0 ? "" : row->spec->any_dependency ? "?" : ",");
        if ((size_t)awaited->kind < G_N_ELEMENTS(dependency_names)) {
            write_text(text, dependency_names[awaited->kind]);
        }
        if (awaited->kind != AFTER_NAMESAKES) {
            g_autofree char *tasks = ranges_format(&awaited->tasks);
            g_string_append_printf(text, ":%u%s%s", awaited->job, *tasks ? "_" : "", tasks);
        }
        write_text(text, awaited->failed ? "(failed)" : "(unfulfilled)");
    }
    return 0;
}

static int64_t write_recorded_state(GString *text, const JobRow *row, bool with_canceller)
{
    const JobView *view = row->view;
    if (view->state == TASK_STOPPING) {
        return write_text(text, "RUNNING");
    }
    write_text(text, job_state(row)->name);
    if (with_canceller && view->ending && view->ending->outcome.cause == END_CANCELLED &&
        text_is_set(view->ending->cancelled_by)) {
        g_string_append_printf(text, " by %u", view->ending->cancelled_by_uid);
    }
    return 0;
}

/* A signal that Rota sent shows only in the step. */
static Outcome shown_outcome(const JobRow *row)
{
    Outcome outcome = row->view->ending ? row->view->ending->outcome : (Outcome){0};
    if (outcome.cause == END_SETUP_FAILED || outcome.cause == END_TOO_LATE) {
        outcome.exit_status = MAX(1, outcome.exit_status);
    } else if (outcome.cause == END_OUT_OF_MEMORY) {
        outcome.signal = 125; /* which no signal is, and Slurm's tools read as this */
    } else if (outcome.cause != END_EXITED && !row_step(row)) {
        outcome.exit_status = outcome.signal = 0;
    }
    return outcome;
}

static Outcome derived_outcome(const JobContext *context, const JobRow *row)
{
    const GPtrArray *steps = steps_of(context->steps, row);
    Outcome worst = {0};
    for (guint i = 0; steps && i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        if (step->running.step && step->view.ending) {
            worst = *outcome_worse(&worst, &step->ending.outcome);
        }
    }
    return worst;
}

static int64_t write_standing(const JobContext *context, const JobRow *row, JobFact fact,
                              GString *text)
{
    const JobView *view = row->view;
    /* To Slurm's tools 0 means held. */
    int64_t priority = view->holds ? 0 : CLAMP(to_points(view->score), 1, UINT32_MAX - 1);
    bool derived = fact == JOB_DERIVED_EXIT_CODE || fact == JOB_DERIVED_WAIT_STATUS;
    Outcome outcome = derived ? derived_outcome(context, row) : shown_outcome(row);
    switch (fact) {
    case JOB_STATE:
        return write_text(text, job_state(row)->name);
    case JOB_STATE_CODE:
        return write_text(text, job_state(row)->code);
    case JOB_STATE_BARE:
    case JOB_STATE_RECORDED:
        return write_recorded_state(text, row, fact == JOB_STATE_RECORDED);
    case JOB_REASON:
        return write_reason(text, context, row);
    case JOB_NODES_OR_REASON:
        if (!view->waiting && !job_end_reason(view)) {
            return job_write_resource(context, row, JOB_NODES, text);
        }
        write_reason(g_string_append_c(text, '('), context, row);
        return write_text(text, ")");
    case JOB_DEPENDENCY:
        return write_dependencies(text, row);
    case JOB_PRIORITY:
        return write_number(text, priority);
    case JOB_PRIORITY_FRACTION:
        g_string_append_printf(text, "%.14f", (double)priority / UINT32_MAX);
        return priority;
    case JOB_NICE:
        return write_number(text, -row->spec->priority);
    case JOB_REQUEUE:
        return write_number(text, row->spec->rerun);
    case JOB_RESTARTS:
        return write_number(text, view->restarts);
    case JOB_EXIT_CODE:
    case JOB_DERIVED_EXIT_CODE:
        return write_text(text, brief("%d:%d", outcome.exit_status, outcome.signal).text);
    case JOB_WAIT_STATUS:
    case JOB_DERIVED_WAIT_STATUS:
        return write_number(text, outcome_wait_status(&outcome));
    default:
        return 0;
    }
}

int64_t job_write_fact(const void *context, const void *item, int fact, GString *text)
{
    return (fact < JOB_STATE         ? write_identity
            : fact < JOB_PARTITION   ? write_standing
            : fact < JOB_SUBMIT_TIME ? job_write_resource
            : fact < JOB_TOTAL_CPU   ? job_write_time
                                     : job_write_usage)(context, item, fact, text);
}

/* Twins share their Waiting, and differ in nothing but id, spec, submit time and score. */
bool job_share_fact(const void *one, const void *other, int fact)
{
    const JobRow *first = one;
    const JobRow *second = other;
    if (!first->view->waiting || first->view->waiting != second->view->waiting) {
        return false;
    }
    switch (fact) {
    case JOB_USER:
    case JOB_STATE:
    case JOB_STATE_CODE:
    case JOB_QOS:
    case JOB_ELAPSED:
    case JOB_TIME_LIMIT:
        return true;
    case JOB_NAME:
    case JOB_PARTITION:
    case JOB_NODE_COUNT:
    case JOB_CPUS:
    case JOB_REASON:
    case JOB_NODES_OR_REASON:
        return first->spec == second->spec;
    case JOB_PRIORITY:
        return first->view->holds || first->view->score == second->view->score;
    default:
        return false;
    }
}

int64_t job_number(const JobContext *context, const JobRow *row, JobFact fact)
{
    g_autoptr(GString) text = g_string_new(NULL);
    return job_write_fact(context, row, fact, text);
}
