#include "clients/web/api/job_json.h"

#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/text.h"
#include "common/units.h"
#include "common/usage.h"

const char *job_json_result(EndCause cause, bool is_clean, bool waits_again)
{
    return waits_again                       ? "requeued"
           : cause == END_CANCELLED          ? "cancelled"
           : cause == END_EXITED && is_clean ? "succeeded"
                                             : "failed";
}

const char *job_json_state(const JobView *view)
{
    static const char *const live[] = {"waiting", "running", "suspended", "stopping"};
    if (view->ending) {
        const Outcome *outcome = &view->ending->outcome;
        return job_json_result(outcome->cause, !outcome->exit_status && !outcome->signal,
                               view->ending->waits_again);
    }
    if (view->waiting && (view->waiting->error || view->holds)) {
        return view->waiting->error ? "error" : "held";
    }
    return live[MIN((guint)view->state, TASK_STOPPING)];
}

const char *job_json_cause(EndCause cause)
{
    static const char *const causes[] = {"exited",     "cancelled", "timeout",      "setup_failed",
                                         "host_fault", "lost",      "requeued",     "queue_fault",
                                         "too_late",   "preempted", "out_of_memory"};
    return (guint)cause < G_N_ELEMENTS(causes) ? causes[cause] : "exited";
}

static int64_t memory_of(const JobRow *row)
{
    const JobView *view = row->view;
    double bytes = 0;
    if (view->running) {
        WIRE_EACH (share, &view->running->placement.shares) {
            bytes += (double)MAX(share->memory, 0);
        }
    } else {
        bytes = view->terms.memory_per_host > 0
                    ? (double)view->terms.memory_per_host * row_host_count(row)
                    : (double)view->terms.memory_per_slot * (double)row_slots(row);
    }
    return bytes < 0x1p62 ? (int64_t)bytes : 0;
}

/* What a job and a run both have. */
static json_t *describe(const JobRow *row, const char *id_key)
{
    const JobView *view = row->view;
    const Running *run = view->running;
    const Outcome *outcome = view->ending ? &view->ending->outcome : NULL;
    g_autoptr(GString) hosts = g_string_new(NULL);
    if (run) {
        write_placement(hosts, &run->placement);
    }
    const bool has_exited = outcome && run;
    return json_pack(
        "{sI so so ss so so so so sI so so so so so sI so so so so}", id_key, (json_int_t)view->job,
        "name", json_of_text(row->spec->name), "user", json_of_text(view->owner.user), "state",
        job_json_state(view), "class", json_of_text_or_null(view->terms.class_name), "account",
        json_of_text_or_null(text_or(row->spec->project, row->spec->account)), "queue",
        json_of_text_or_null(run ? run->placement.queue : NULL), "hosts",
        json_of_text_or_null(hosts->str), "slots", (json_int_t)row_slots(row), "memory_bytes",
        json_of_limit(memory_of(row)), "time_limit_s", json_of_limit(view->terms.runtime_s),
        "submitted", json_of_time(view->submit_ms), "started",
        json_of_time(run ? run->start_ms : 0), "ended", json_of_time(outcome ? outcome->end_ms : 0),
        "elapsed_s", (json_int_t)row_elapsed_s(row, units_now_ms()), "reason",
        json_of_text_or_null(view->waiting ? view->waiting->reason
                             : outcome     ? outcome->message
                                           : NULL),
        "cause", json_of_text_or_null(outcome ? job_json_cause(outcome->cause) : NULL),
        "exit_status",
        has_exited && !outcome->signal ? json_integer(outcome->exit_status) : json_null(), "signal",
        json_of_limit(has_exited ? outcome->signal : 0));
}

json_t *job_json_progress(const Progress *progress)
{
    if (!progress) {
        return json_null();
    }
    return json_pack("{si si si si si}", "total",
                     progress->waiting + progress->running + progress->succeeded + progress->failed,
                     "waiting", progress->waiting, "running", progress->running, "succeeded",
                     progress->succeeded, "failed", progress->failed);
}

json_t *job_json(const JobRow *row)
{
    json_t *job = describe(row, "id");
    const JobSpec *spec = row->spec;
    json_object_update_new(job,
                           json_pack("{sb so ss so so}", "held", row->view->holds != 0, "array",
                                     job_json_progress(row->view->progress), "dialect",
                                     spec->dialect == DIALECT_SLURM ? "slurm" : "gridengine",
                                     "command", json_of_text_or_null(spec->command), "comment",
                                     json_of_text_or_null(spec->comment)));
    return job;
}

json_t *job_json_run(const JobRow *row, const Usage *usage)
{
    const JobView *view = row->view;
    usage = view->ending && view->running ? &view->ending->outcome.usage : usage;
    g_autofree char *tasks = job_spec_is_array(row->spec) ? ranges_format(&view->tasks) : NULL;
    json_t *run = describe(row, "job");
    json_object_set_new(run, "tasks", json_of_text_or_null(tasks));
    json_object_set_new(run, "usage",
                        usage ? json_pack("{sf sI}", "cpu_s",
                                          ((double)usage->user_us + (double)usage->system_us) / 1e6,
                                          "peak_memory_bytes", (json_int_t)usage_peak_bytes(usage))
                              : json_null());
    return run;
}
