#include "clients/gridengine/status/job_words.h"

#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

bool job_is_held(const JobView *view)
{
    return view->holds || (view->waiting && view->waiting->blocked);
}

Brief job_state_letters(const JobView *view)
{
    if (view->state == TASK_ENDED) {
        return brief("z");
    }
    bool restarted = view->restarts > 0;
    const char *last = view->state == TASK_SUSPENDED ? "s"
                       : view->state != TASK_WAITING ? "r"
                       : restarted                   ? "q"
                                                     : "qw";
    return brief("%s%s%s%s%s", view->state == TASK_STOPPING ? "d" : "",
                 view->waiting && view->waiting->error ? "E" : "", job_is_held(view) ? "h" : "",
                 restarted ? "R" : "", last);
}

double job_priority(const JobRow *row)
{
    if (row->view->ending || (row->view->waiting && job_is_held(row->view))) {
        return 0;
    }
    return (row->spec->priority + JOB_MAX_PRIORITY) / (2.0 * JOB_MAX_PRIORITY);
}

char *job_ranges(const RangeList *ranges, bool are_tasks)
{
    GString *text = g_string_new(NULL);
    WIRE_EACH (range, ranges) {
        uint32_t count = range_count(*range);
        g_string_append_printf(text, "%s%u", text->len ? "," : "", range->first);
        if (count > 1) {
            g_string_append_printf(text, "%c%u", count == 2 ? ',' : '-', range_last(*range));
        }
        if (count > 2 && (are_tasks || range->step > 1)) {
            g_string_append_printf(text, ":%u", range->step);
        }
    }
    return g_string_free(text, FALSE);
}

char *job_slot_ranges(const JobSpec *spec)
{
    const Needs *needs = &spec->needs;
    if (needs->task_counts.len == 0 || needs->slots_per_task > 1) {
        return g_strdup_printf("%" PRIu64, needs_least_slots(needs));
    }
    return job_ranges(&needs->task_counts, false);
}

static void add_request(TextList *requests, const char *name, const char *value)
{
    *WIRE_PUSH(requests) = g_strconcat(name, "=", value, NULL);
}

static void add_seconds(TextList *requests, const char *name, int64_t seconds)
{
    add_request(requests, name,
                seconds == UNLIMITED ? "INFINITY" : brief("%" PRId64, seconds).text);
}

void job_requests(const JobSpec *spec, bool soft, TextList *requests)
{
    const Needs *needs = &spec->needs;
    WIRE_EACH (request, &needs->requests) {
        int64_t seconds = 0;
        if (request->soft != soft) {
            continue;
        }
        if (strchr(request->value, ':') && units_parse_time(request->value, &seconds, NULL)) {
            add_seconds(requests, request->name, seconds);
        } else {
            add_request(requests, request->name, request->value);
        }
    }
    if (soft) {
        return;
    }
    if (needs->runtime_s) {
        add_seconds(requests, "h_rt", needs->runtime_s);
    }
    if (needs->memory_per_slot) {
        add_request(requests, "h_data", units_memory(needs->memory_per_slot).text);
    }
    if (needs->memory_per_host) {
        add_request(requests, "mem_per_host", units_memory(needs->memory_per_host).text);
    }
    if (needs->exclusive) {
        add_request(requests, "exclusive", "true");
    }
    if (text_is_set(needs->class_name)) {
        add_request(requests, needs->class_name, "true");
    }
}

void job_predecessors_asked(const JobSpec *spec, TextList *names)
{
    WIRE_EACH (dependency, &spec->dependencies) {
        text_list_add(names, dependency->job ? brief("%u", dependency->job).text
                                             : text_or(dependency->name, spec->name));
    }
}

void job_predecessors_awaited(const JobView *view, TextList *ids)
{
    if (view->waiting) {
        WIRE_EACH (awaited, &view->waiting->awaited) {
            if (awaited->job) {
                text_list_add(ids, brief("%u", awaited->job).text);
            }
        }
    }
}

Brief memory_in_words(int64_t bytes, int decimals)
{
    double amount = (double)bytes;
    int power = 0;
    for (; amount >= 1024 && power < 4; power++) {
        amount /= 1024;
    }
    return brief("%.*f%.*s", decimals, amount, power > 0, &" KMGT"[power]);
}

const char *cut_assignment(char *assignment)
{
    char *equals = strchr(assignment, '=');
    if (!equals) {
        return "";
    }
    *equals = '\0';
    return equals + 1;
}

bool job_asks_notice(const JobSpec *spec)
{
    return spec->notify;
}

const char *job_wait_reason(const Waiting *waiting)
{
    if (waiting->error) {
        return "Job is in error state";
    }
    return waiting->cause == WAIT_HELD ? "Job is in hold state" : waiting->reason;
}
