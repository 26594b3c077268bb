/* job_detail_json.c - qstat -json -j, under Univa's keys. */
#include "clients/gridengine/status/access.h"
#include "clients/gridengine/status/detail/job_detail.h"
#include "clients/gridengine/status/json.h"
#include "common/ranges.h"
#include "common/text.h"

static void set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, json_from_text(text));
}

static void set_number(json_t *object, const char *key, int64_t number)
{
    json_object_set_new(object, key, json_integer(number));
}

static json_t *add_array(json_t *object, const char *key)
{
    json_t *array = json_array();
    json_object_set_new(object, key, array);
    return array;
}

static json_t *add_item(json_t *array)
{
    json_t *item = json_object();
    json_array_append_new(array, item);
    return item;
}

static void set_list(json_t *object, const char *key, const TextList *texts)
{
    json_t *array = add_array(object, key);
    WIRE_EACH (text, texts) {
        json_array_append_new(array, json_from_text(*text));
    }
}

static void set_pairs(json_t *object, const char *key, const char *const names[2],
                      const AttributeList *pairs)
{
    json_t *array = add_array(object, key);
    WIRE_EACH (pair, pairs) {
        json_t *item = add_item(array);
        set_text(item, names[0], pair->name);
        set_text(item, names[1], pair->value);
    }
}

static void set_assignments(json_t *object, const char *key, const char *const names[2],
                            const TextList *texts)
{
    g_auto(AttributeList) pairs = {0};
    WIRE_EACH (text, texts) {
        char *name = g_strdup(*text);
        char *value = g_strdup(cut_assignment(name));
        *WIRE_PUSH(&pairs) = (Attribute){name, value};
    }
    set_pairs(object, key, names, &pairs);
}

static void set_paths(json_t *object, const char *key, const char *general,
                      const AttributeList *by_host, bool is_stream)
{
    g_auto(AttributeList) paths = {0};
    job_paths(general, by_host, is_stream, &paths);
    set_pairs(object, key, XML_ATTRIBUTES("PN_host", "PN_path"), &paths);
}

static void set_origin(json_t *object, const JobRow *row, const Config *config)
{
    const JobView *view = row->view;
    g_auto(AttributeList) recipients = {0};
    job_recipients(row, &recipients);
    set_number(object, "job_number", view->job);
    set_text(object, "jclass", "");
    set_text(object, "exec_file", brief("job_scripts/%u", view->job).text);
    set_text(object, "submission_time", brief_exact_time(view->submit_ms).text);
    set_text(object, "deadline", brief_exact_time(row->spec->deadline_ms).text);
    set_text(object, "execution_time", brief_exact_time(row->spec->begin_ms).text);
    set_text(object, "owner", view->owner.user);
    set_number(object, "uid", view->owner.uid);
    set_text(object, "group", view->owner.group);
    set_number(object, "gid", view->owner.gid);
    set_text(object, "account", text_or(row->spec->account, "sge"));
    set_text(object, "project", row->spec->project);
    set_text(object, "department", user_department(config, view->owner.user));
    set_pairs(object, "mail_list", XML_ATTRIBUTES("MR_user", "MR_host"), &recipients);
}

static void set_command(json_t *object, const JobDetail *job)
{
    const JobSpec *spec = job->val->spec;
    const char *const *variable = XML_ATTRIBUTES("VA_variable", "VA_value");
    g_autofree char *workdir =
        row_fill_path(job->val, text_or(spec->workdir, ""), DIALECT_GRIDENGINE);
    set_text(object, "job_name", spec->name);
    set_text(object, "script_file", spec->command);
    set_list(object, "job_args", &spec->arguments);
    set_text(object, "cwd", workdir);
    set_paths(object, "stdin_path_list", spec->input.path, &spec->input.host_paths, true);
    set_paths(object, "stdout_path_list", spec->output.path, &spec->output.host_paths, true);
    set_paths(object, "stderr_path_list", spec->error.path, &spec->error.host_paths, true);
    set_paths(object, "shell_list", spec->shell, &spec->host_shells, false);
    set_assignments(object, "env_list", variable, &job->environment);
    set_assignments(object, "context", variable, &spec->context);
    json_object_set_new(object, "merge", json_boolean(spec->join_output));
    json_object_set_new(object, "notify", json_boolean(spec->notify));
    json_object_set_new(object, "restart", json_boolean(spec->rerun));
}

static void set_needs(json_t *object, const JobDetail *job)
{
    const JobSpec *spec = job->val->spec;
    g_auto(TextList) hard = {0};
    g_auto(TextList) soft = {0};
    job_requests(spec, false, &hard);
    job_requests(spec, true, &soft);
    json_t *requests = add_item(add_array(object, "rd_list"));
    set_assignments(requests, "job_hard_resources", XML_ATTRIBUTES("name", "hard_request"), &hard);
    set_assignments(requests, "job_soft_resources", XML_ATTRIBUTES("name", "soft_request"), &soft);
    set_list(object, "hard_queue_list", &spec->needs.queues);

    g_autofree char *slots = job_slot_ranges(spec);
    g_autofree char *pe =
        text_is_set(spec->needs.pe) ? g_strconcat(spec->needs.pe, " ", slots, NULL) : NULL;
    set_text(object, "parallel_environment", pe);
    json_object_set_new(object, "reserve", json_boolean(spec->needs.reserve));
    set_number(object, "priority", spec->priority);
    set_number(object, "jobshare", spec->job_share);
    set_list(object, "jid_predecessor_list (req)", &job->jobs.asked);
    set_list(object, "jid_predecessor_list", &job->jobs.awaited);
    set_list(object, "jid_successor_list", &job->successors);
}

static void set_tasks(json_t *object, const JobDetail *job)
{
    const JobSpec *spec = job->val->spec;
    uint64_t waiting = 0;
    WIRE_EACH (row, job) {
        waiting += row->view->waiting ? ranges_count(&row->view->tasks) : 0;
    }
    g_autofree char *tasks = job_ranges(&spec->tasks, true);
    set_text(object, "job_array_tasks", tasks);
    set_text(object, "task_concurrency", brief("%u", spec->task_limit).text);
    set_number(object, "pending_tasks", (int64_t)waiting);
}

void details_print_json(const DetailList *jobs)
{
    json_t *document = json_object();
    json_t *described = add_array(document, "job_info");
    json_t *messages = add_array(document, "msg_info");
    WIRE_EACH (job, jobs) {
        WIRE_EACH (row, job) {
            if (row->view->waiting) {
                json_t *message = add_item(messages);
                set_number(message, "job_number", row->view->job);
                set_text(message, "MES_message", row->view->waiting->reason);
            }
        }
        if (jobs->only_reasons) {
            continue;
        }
        json_t *object = add_item(described);
        set_origin(object, job->val, jobs->config);
        set_command(object, job);
        set_needs(object, job);
        set_tasks(object, job);
        if (!jobs->no_binding) {
            g_autofree char *binding = job_binding(&job->val->spec->binding);
            set_text(object, "binding", binding);
        }
    }
    json_print(document);
}
