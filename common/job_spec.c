#include "common/job_spec.h"

#include "common/pattern.h"
#include "common/ranges.h"
#include "common/text.h"

#include <limits.h>
#include <signal.h>
#include <string.h>

static const int64_t max_runtime_s = INT64_C(1) << 36;
static const int64_t max_memory = INT64_C(1) << 60;
static const int64_t max_time_ms = INT64_C(1) << 48;

static bool check_length(const char *what, const char *text, size_t limit, GError **error)
{
    return strlen(text_or(text, "")) <= limit ||
           error_set(error, ROTA_ERROR_LIMIT, "%s is longer than the limit of %zu bytes", what,
                     limit);
}

static bool check_texts(const JobSpec *spec, GError **error)
{
    const struct {
        const char *what;
        const char *text;
        size_t limit;
    } texts[] = {
        {"the job's name", spec->name, 1024},
        {"the account", spec->account, MAX_NAME},
        {"the project", spec->project, MAX_NAME},
        {"the comment", spec->comment, 4096},
        {"the parallel environment's name", spec->needs.pe, MAX_NAME},
        {"the class", spec->needs.class_name, MAX_NAME},
        {"the constraint", spec->needs.constraint, 4096},
        {"the preferred features", spec->needs.preference, 4096},
        {"the reservation's name", spec->needs.reservation_name, 1024},
        {"the command", spec->command, MAX_TEXT},
        {"the shell's path", spec->shell, PATH_MAX},
        {"the current folder", spec->submit_dir, PATH_MAX},
        {"the working folder", spec->workdir, PATH_MAX},
        {"the input path", spec->input.path, PATH_MAX},
        {"the output path", spec->output.path, PATH_MAX},
        {"the error path", spec->error.path, PATH_MAX},
        {"the input file's name", spec->input.file_name, PATH_MAX},
        {"the output file's name", spec->output.file_name, PATH_MAX},
        {"the error file's name", spec->error.file_name, PATH_MAX},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (!check_length(texts[i].what, texts[i].text, texts[i].limit, error)) {
            return false;
        }
    }
    return true;
}

static bool check_host_paths(const JobSpec *spec, GError **error)
{
    const AttributeList *const lists[] = {&spec->host_shells, &spec->input.host_paths,
                                          &spec->output.host_paths, &spec->error.host_paths};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        WIRE_EACH (path, lists[i]) {
            if (!check_length("a path for one host", path->value, PATH_MAX, error)) {
                return false;
            }
        }
    }
    return true;
}

static bool check_lists(const JobSpec *spec, GError **error)
{
    const struct {
        const char *what;
        const TextList *list;
        guint count;
        size_t length;
    } lists[] = {
        {"an argument", &spec->arguments, MAX_LIST, MAX_TEXT - 1},
        {"a context entry", &spec->context, MAX_ITEMS, 4096},
        {"a mail address", &spec->mail_to, MAX_ITEMS, MAX_NAME},
        {"a queue", &spec->needs.queues, MAX_ITEMS, 1024},
        {"a queue for the first host", &spec->needs.lead_queues, MAX_ITEMS, 1024},
        {"a required host", &spec->needs.required_hosts, MAX_LIST, MAX_NAME},
        {"an excluded host", &spec->needs.excluded_hosts, MAX_LIST, MAX_NAME},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        if (lists[i].list->len > lists[i].count) {
            return error_set(error, ROTA_ERROR_LIMIT, "%s is given %u times; the limit is %u",
                             lists[i].what, lists[i].list->len, lists[i].count);
        }
        WIRE_EACH (text, lists[i].list) {
            if (!check_length(lists[i].what, *text, lists[i].length, error)) {
                return false;
            }
        }
    }
    return true;
}

static bool check_numbers(const JobSpec *spec, GError **error)
{
    const Needs *needs = &spec->needs;
    const struct {
        const char *what;
        int64_t value;
        int64_t least;
        int64_t most;
    } numbers[] = {
        {"the dialect", spec->dialect, 0, DIALECT_SLURM},
        {"the command's dialect", spec->command_dialect, 0, DIALECT_SLURM},
        {"the start mode", spec->start_mode, 0, START_TASKS},
        {"the binding's strategy", spec->binding.strategy, 0, BIND_EXPLICIT},
        {"the binding's use", spec->binding.use, 0, BINDING_IN_HOST_FILE},
        {"the priority", spec->priority, JOB_MIN_PRIORITY, JOB_MAX_PRIORITY},
        {"the begin time", spec->begin_ms, 0, max_time_ms},
        {"the time by which it should start", spec->deadline_ms, 0, max_time_ms},
        {"the time by which it must end", spec->finish_ms, 0, max_time_ms},
        {"the least run time in seconds", needs->least_runtime_s, 0,
         needs->runtime_s > 0 ? MIN(needs->runtime_s, G_MAXINT32) : G_MAXINT32},
        {"the stop signal", spec->stop_signal, 0, NSIG - 1},
        {"the grace time in seconds", spec->stop_grace_s, 0, 300},
        {"the warning signal", spec->warn_signal, 0, NSIG - 1},
        {"the number of tasks in the array", (int64_t)ranges_count(&spec->tasks), 0, JOB_MAX_TASKS},
        {"the number of ranges in the array", spec->tasks.len, 0, MAX_LIST},
        {"the number of resource requests", needs->requests.len, 0, MAX_ITEMS},
        {"the number of slot ranges", needs->task_counts.len, 0, MAX_ITEMS},
        {"the number of slots for each task", needs->slots_per_task, 0, MAX_LIST},
        {"the number of tasks on each host", needs->tasks_per_host, 0, MAX_LIST - 1},
        {"the least number of hosts", needs->min_hosts, 0, MAX_LIST},
        {"the greatest number of hosts", needs->max_hosts, needs->max_hosts ? needs->min_hosts : 0,
         MAX_LIST},
        {"the number of slots", (int64_t)needs_least_slots(needs), 1, MAX_TASK},
        {"the run time in seconds", needs->runtime_s, UNLIMITED, max_runtime_s},
        {"the memory for each slot", needs->memory_per_slot, 0, max_memory},
        {"the memory for each host", needs->memory_per_host, UNLIMITED, max_memory},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        if (numbers[i].value < numbers[i].least || numbers[i].value > numbers[i].most) {
            return error_set(error, ROTA_ERROR_LIMIT,
                             "%s is %" G_GINT64_FORMAT "; the limits are %" G_GINT64_FORMAT
                             " and %" G_GINT64_FORMAT,
                             numbers[i].what, numbers[i].value, numbers[i].least, numbers[i].most);
        }
    }
    return true;
}

static bool check_numbers_in_lists(const JobSpec *spec, GError **error)
{
    WIRE_EACH (request, &spec->needs.requests) {
        if ((guint)request->scope > SCOPE_HOST) {
            return error_set(error, ROTA_ERROR_INVALID, "a request has an unknown scope");
        }
    }
    WIRE_EACH (dependency, &spec->dependencies) {
        if ((guint)dependency->kind > AFTER_NAMESAKES) {
            return error_set(error, ROTA_ERROR_INVALID, "a dependency is of an unknown kind");
        }
        if (!ranges_check(&dependency->tasks, error)) {
            return false;
        }
    }
    return true;
}

static bool check_requests(const RequestList *requests, GError **error)
{
    WIRE_EACH (request, requests) {
        if (!check_length("a resource's name", request->name, MAX_NAME, error) ||
            !check_length("a resource's value", request->value, 4096, error)) {
            return false;
        }
    }
    return true;
}

static bool check_dependencies(const DependencyList *dependencies, GError **error)
{
    if (dependencies->len > JOB_MAX_DEPENDENCIES) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "the job has more dependencies than the limit of %d",
                         JOB_MAX_DEPENDENCIES);
    }
    guint wildcards = 0; /* each is tried on every name among the owner's jobs */
    WIRE_EACH (dependency, dependencies) {
        wildcards += !pattern_is_plain(text_or(dependency->name, ""));
        if (!check_length("a predecessor's name", dependency->name, MAX_NAME, error)) {
            return false;
        }
    }
    return wildcards <= MAX_ITEMS ||
           error_set(
               error, ROTA_ERROR_LIMIT,
               "the job follows more than the limit of %d patterns of names; join them with |",
               MAX_ITEMS);
}

static bool check_pattern(const char *pattern, GError **error)
{
    return !text_is_set(pattern) || pattern_check(pattern, error);
}

static bool check_size(const JobSpec *spec, GError **error)
{
    size_t size = xdr_sizeof(WIRE(JobSpec).code, (void *)spec);
    return (size > 0 && size <= JOB_MAX_SPEC_BYTES) ||
           error_set(error, ROTA_ERROR_LIMIT,
                     "the job's options and arguments pass the limit of 1 MiB; put the data in a "
                     "file that the job reads");
}

bool job_spec_check_numbers(const JobSpec *spec, GError **error)
{
    return ranges_check(&spec->tasks, error) && ranges_check(&spec->needs.task_counts, error) &&
           check_numbers(spec, error) && check_numbers_in_lists(spec, error);
}

bool job_spec_check(const JobSpec *spec, GError **error)
{
    return check_texts(spec, error) && check_host_paths(spec, error) && check_lists(spec, error) &&
           job_spec_check_numbers(spec, error) && check_requests(&spec->needs.requests, error) &&
           check_dependencies(&spec->dependencies, error) && check_pattern(spec->needs.pe, error) &&
           check_pattern(spec->needs.constraint, error) &&
           check_pattern(spec->needs.preference, error) && check_size(spec, error);
}

bool job_payload_check(const Payload *payload, GError **error)
{
    const Environment *environment = &payload->environment;
    if (payload->script.len > MAX_SCRIPT) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "the script is larger than the limit of 4 MiB; keep data in its own file");
    }
    if (environment->len > MAX_ENVIRONMENT) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "the environment is larger than the limit of 2 MiB; export less of it");
    }
    if (environment->len > 0 && environment->val[environment->len - 1] != '\0') {
        return error_set(error, ROTA_ERROR_INVALID, "the environment's last entry has no end");
    }
    return true;
}

uint32_t needs_least_tasks(const Needs *needs)
{
    if (needs->task_counts.len > 0) {
        return ranges_min(&needs->task_counts);
    }
    uint32_t hosts = MAX(MAX(needs->min_hosts, needs->required_hosts.len), 1);
    return hosts * MAX(needs->tasks_per_host, 1);
}

uint64_t needs_least_slots(const Needs *needs)
{
    return (uint64_t)needs_least_tasks(needs) * MAX(needs->slots_per_task, 1);
}

uint32_t placement_slots(const Placement *placement)
{
    uint32_t slots = 0;
    WIRE_EACH (share, &placement->shares) {
        slots += share->slots;
    }
    return slots;
}
