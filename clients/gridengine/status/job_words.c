#include "clients/gridengine/status/job_words.h"

#include "clients/dialect/gridengine/values.h"
#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>
#include <string.h>

bool job_is_held(const JobView *view)
{
    return view->holds || (view->waiting && view->waiting->blocked);
}

/* Returns the new end. */
static char *add_letter(char *end, char letter, bool applies)
{
    if (applies) {
        *end++ = letter;
    }
    return end;
}

Brief job_state_letters(const JobView *view)
{
    if (view->state == TASK_ENDED) {
        return brief("z");
    }
    Brief letters = {""};
    char *end = letters.text;
    bool restarted = view->restarts > 0;
    end = add_letter(end, 'd', view->state == TASK_STOPPING);
    end = add_letter(end, 'E', view->waiting && view->waiting->error);
    end = add_letter(end, 'h', job_is_held(view));
    end = add_letter(end, 'R', restarted);
    if (view->state == TASK_SUSPENDED) {
        uint32_t by = view->running ? view->running->suspenders : 0;
        bool by_queue = by & (SUSPENDED_BY_QUEUE | SUSPENDED_BY_PREEMPTION);
        bool by_load = by & SUSPENDED_BY_LOAD;
        end = add_letter(end, 's', by & SUSPENDED_BY_USER || !(by_queue || by_load));
        add_letter(add_letter(end, 'S', by_queue), 'T', by_load);
    } else {
        end = add_letter(end, view->state == TASK_WAITING ? 'q' : 'r', true);
        add_letter(end, 'w', view->state == TASK_WAITING && !restarted);
    }
    return letters;
}

bool job_is_ranked(const JobView *view)
{
    return !view->ending && !(view->waiting && job_is_held(view));
}

double job_priority(const JobRow *row)
{
    return job_is_ranked(row->view) ? row->view->score : 0;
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

/* A soft -q is kept as a request for any of its queues. */
static bool is_soft_queue(const Request *request)
{
    return request->soft && g_str_equal(request->name, "qname");
}

void job_soft_queues(const JobSpec *spec, TextList *queues)
{
    WIRE_EACH (request, &spec->needs.requests) {
        if (is_soft_queue(request)) {
            text_list_add_split(queues, request->value, "|");
        }
    }
}

void job_requests(const JobSpec *spec, bool soft, TextList *requests)
{
    const Needs *needs = &spec->needs;
    WIRE_EACH (request, &needs->requests) {
        int64_t seconds = 0;
        if (request->soft != soft || is_soft_queue(request)) {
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

bool dependency_is_by_task(DependencyKind kind)
{
    return kind == AFTER_SAME_TASK || kind == AFTER_SAME_TASK_SUCCESS;
}

void job_predecessors(const JobRow *row, bool by_task, Predecessors *found)
{
    WIRE_EACH (dependency, &row->spec->dependencies) {
        if (dependency_is_by_task(dependency->kind) == by_task) {
            text_list_add(&found->asked, dependency->job
                                             ? brief("%u", dependency->job).text
                                             : text_or(dependency->name, row->spec->name));
        }
    }
    const Waiting *waiting = row->view->waiting;
    for (guint i = 0; waiting && i < waiting->awaited.len; i++) {
        const Awaited *awaited = &waiting->awaited.val[i];
        if (awaited->job && dependency_is_by_task(awaited->kind) == by_task) {
            text_list_add(&found->awaited, brief("%u", awaited->job).text);
        }
    }
}

void predecessors_clear(Predecessors *predecessors)
{
    wire_clear_TextList(&predecessors->asked);
    wire_clear_TextList(&predecessors->awaited);
}

char *job_binding(const Binding *binding)
{
    static const char *const uses[] = {"set", "env", "pe"};
    static const char *const strategies[] = {NULL, "linear", "striding", "explicit"};
    if (binding->strategy == BIND_NOTHING || (guint)binding->strategy > BIND_EXPLICIT ||
        (guint)binding->use > BINDING_IN_HOST_FILE) {
        return g_strdup("NONE");
    }
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %s", uses[binding->use], strategies[binding->strategy]);
    if (binding->strategy != BIND_EXPLICIT) {
        g_string_append_printf(text, ":%s",
                               binding->count ? brief("%u", binding->count).text : "slots");
    }
    if (binding->strategy == BIND_STRIDING) {
        g_string_append_printf(text, ":%u", binding->step);
    }
    for (guint i = 0; i < binding->cores.len; i++) {
        g_string_append_printf(text, "%c%u", i % 2 ? ',' : ':', binding->cores.val[i]);
    }
    return g_string_free(text, FALSE);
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

const char *job_wait_reason(const Waiting *waiting)
{
    if (waiting->error) {
        return "Job is in error state";
    }
    return waiting->cause == WAIT_HELD ? "Job is in hold state" : waiting->reason;
}

const char *job_wait_heading(const Waiting *waiting)
{
    if (waiting->error) {
        return "Jobs dropped because of error state";
    }
    return waiting->cause == WAIT_HELD ? "Jobs dropped because of hold state" : waiting->reason;
}

void job_paths(const char *template, const AttributeList *by_host, bool are_templates,
               AttributeList *paths)
{
    for (guint i = 0; i < by_host->len + text_is_set(template); i++) {
        const char *host = i < by_host->len ? by_host->val[i].name : "";
        const char *path = i < by_host->len ? by_host->val[i].value : template;
        *WIRE_PUSH(paths) = (Attribute){g_strdup(host), are_templates ? gridengine_format_path(path)
                                                                      : g_strdup(path)};
    }
}

void job_recipients(const JobRow *row, AttributeList *recipients)
{
    WIRE_EACH (address, &row->spec->mail_to) {
        const char *at = strchr(*address, '@');
        *WIRE_PUSH(recipients) =
            (Attribute){g_strndup(*address, strcspn(*address, "@")), g_strdup(at ? at + 1 : "")};
    }
    if (recipients->len == 0) {
        *WIRE_PUSH(recipients) =
            (Attribute){g_strdup(row->view->owner.user), g_strdup(row->view->submit_host)};
    }
}
