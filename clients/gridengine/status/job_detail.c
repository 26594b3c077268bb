#include "clients/gridengine/status/job_detail.h"

#include "clients/report/command.h"
#include "common/job_spec.h"
#include "common/pattern.h"
#include "common/text.h"

#include <string.h>

enum { LABEL_WIDTH = 27 };

/* A line with no text is left out. */
static void print_line(const char *label, const char *text)
{
    if (text_is_set(text)) {
        printf("%-*s ", LABEL_WIDTH, label);
        print_text(text);
        putchar('\n');
    }
}

static void print_list(const char *label, const TextList *texts)
{
    g_autofree char *joined = text_list_join(texts, ",");
    print_line(label, joined);
}

static void print_path(const char *label, const char *hosts, const JobRow *row,
                       const char *template)
{
    if (text_is_set(template)) {
        g_autofree char *path = row_fill_path(row, template, DIALECT_GRIDENGINE);
        g_autofree char *entry = g_strconcat(hosts, path, NULL);
        print_line(label, entry);
    }
}

static void print_origin(const JobDetail *job)
{
    static const char *const variables[][2] = {
        {"sge_o_home:", "SGE_O_HOME="},
        {"sge_o_log_name:", "SGE_O_LOGNAME="},
        {"sge_o_path:", "SGE_O_PATH="},
        {"sge_o_shell:", "SGE_O_SHELL="},
    };
    const JobView *view = job->val->view;
    print_line("job_number:", brief("%u", view->job).text);
    print_line("exec_file:", brief("job_scripts/%u", view->job).text);
    print_line("submission_time:", brief_time(TIME_IN_WORDS, view->submit_ms).text);
    print_line("owner:", view->owner.user);
    print_line("uid:", brief("%u", view->owner.uid).text);
    print_line("group:", view->owner.group);
    print_line("gid:", brief("%u", view->owner.gid).text);
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        WIRE_EACH (entry, &job->environment) {
            if (g_str_has_prefix(*entry, variables[i][1])) {
                print_line(variables[i][0], *entry + strlen(variables[i][1]));
            }
        }
    }
    print_line("sge_o_workdir:", job->val->spec->submit_dir);
    print_line("sge_o_host:", view->submit_host);
}

static void print_resources(const char *label, const JobSpec *spec, bool soft)
{
    g_auto(TextList) requests = {0};
    job_requests(spec, soft, &requests);
    print_list(label, &requests);
}

static void print_mail(const JobRow *row)
{
    uint32_t events = row->spec->mail_events;
    print_line("mail_options:",
               brief("%s%s%s%s", events & MAIL_FAIL ? "a" : "", events & MAIL_BEGIN ? "b" : "",
                     events & MAIL_END ? "e" : "", events & MAIL_SUSPEND ? "s" : "")
                   .text);
    g_autofree char *named = text_list_join(&row->spec->mail_to, ",");
    g_autofree char *owner = g_strconcat(row->view->owner.user, "@", row->view->submit_host, NULL);
    print_line("mail_list:", text_or(named, owner));
}

static void print_environment(const JobDetail *job)
{
    g_auto(TextList) own = {0};
    WIRE_EACH (entry, &job->environment) {
        if (!g_str_has_prefix(*entry, "SGE_O_")) {
            text_list_add(&own, *entry);
        }
    }
    print_list("env_list:", &own);
}

static void print_spec(const JobDetail *job)
{
    const JobRow *row = job->val;
    const JobSpec *spec = row->spec;
    if (spec->begin_ms) {
        print_line("execution_time:", brief_time(TIME_IN_WORDS, spec->begin_ms).text);
    }
    print_line("account:", text_or(spec->account, "sge"));
    print_path("cwd:", "", row, spec->workdir);
    print_path("stderr_path_list:", "NONE:NONE:", row, spec->error.path);
    print_line("merge:", spec->join_output ? "y" : "");
    print_resources("hard resource_list:", spec, false);
    print_resources("soft resource_list:", spec, true);
    print_mail(row);
    print_line("notify:", job_asks_notice(spec) ? "TRUE" : "FALSE");
    print_line("job_name:", spec->name);
    print_path("stdout_path_list:", "NONE:NONE:", row, spec->output.path);
    print_path("stdin_path_list:", "NONE:NONE:", row, spec->input.path);
    print_line("priority:", spec->priority ? brief("%d", spec->priority).text : "");
    print_line("jobshare:", "0");
    print_list("hard_queue_list:", &spec->needs.queues);
    print_line("restart:", spec->rerun ? "y" : "");
    if (text_is_set(spec->shell)) {
        g_autofree char *shell = g_strconcat("NONE:", spec->shell, NULL);
        print_line("shell_list:", shell);
    }
    print_environment(job);
    print_list("job_args:", &spec->arguments);
    print_line("script_file:", spec->command);
    if (text_is_set(spec->needs.pe)) {
        g_autofree char *slots = job_slot_ranges(spec);
        printf("parallel environment:  ");
        print_text(spec->needs.pe);
        printf(" range: %s\n", slots);
    }
}

static void print_relations(const JobDetail *job)
{
    const JobSpec *spec = job->val->spec;
    g_auto(TextList) asked = {0};
    g_auto(TextList) awaited = {0};
    g_auto(TextList) successors = {0};
    job_predecessors_asked(spec, &asked);
    job_predecessors_awaited(job->val[job->len - 1].view, &awaited);
    WIRE_EACH (successor, &job->val->view->successors) {
        text_list_add(&successors, brief("%u", *successor).text);
    }
    g_autofree char *tasks = job_ranges(&spec->tasks, true);

    print_list("jid_predecessor_list (req):", &asked);
    print_list("jid_predecessor_list:", &awaited);
    print_list("jid_successor_list:", &successors);
    print_line("project:", spec->project);
    print_line("job-array tasks:", tasks);
    print_line("maximum concurrency:", spec->task_limit ? brief("%u", spec->task_limit).text : "");
    print_list("context:", &spec->context);
    print_line("binding:", "NONE");
    print_line("job_type:", spec->start_mode >= START_COMMAND ? "binary" : "NONE");
}

static void print_reasons(const JobDetail *job)
{
    g_auto(TextList) reasons = {0};
    WIRE_EACH (row, job) {
        const Waiting *waiting = row->view->waiting;
        if (waiting && waiting->error && row->view->tasks.len > 0) {
            print_line(brief("error reason %10u:", row->view->tasks.val->first).text,
                       waiting->reason);
        }
        if (waiting && !text_list_contains(&reasons, job_wait_reason(waiting))) {
            text_list_add(&reasons, job_wait_reason(waiting));
        }
    }
    WIRE_EACH (reason, &reasons) {
        print_line(reason == reasons.val ? "scheduling info:" : "", *reason);
    }
}

static void print_job(const JobDetail *job)
{
    print_rule('=', 62);
    print_origin(job);
    print_spec(job);
    print_relations(job);
    print_reasons(job);
}

void job_detail_print_draft(const JobDetail *job)
{
    uint32_t id = job->val->view->job;
    print_line("job_number:", id ? brief("%u", id).text : "unassigned");
    print_spec(job);
    print_relations(job);
}

/* Prints each reason for waiting once, with the jobs that have it. */
static void print_all_reasons(const Listing *listing)
{
    g_autoptr(GHashTable) jobs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) reasons = g_ptr_array_new();
    WIRE_EACH (row, listing) {
        if (row->view->waiting) {
            char *reason = (char *)job_wait_reason(row->view->waiting);
            GString *ids = g_hash_table_lookup(jobs, reason);
            if (!ids) {
                g_hash_table_insert(jobs, reason, ids = g_string_new(NULL));
                g_ptr_array_add(reasons, reason);
            }
            g_string_append_printf(ids, "%s\t%u", ids->len ? "," : "", row->view->job);
        }
    }
    for (guint i = 0; i < reasons->len; i++) {
        g_autoptr(GString) ids = g_hash_table_lookup(jobs, reasons->pdata[i]);
        putchar('\n');
        print_text(reasons->pdata[i]);
        printf("\n%s\n", ids->str);
    }
}

/* To anyone but the owner and the managers, a job has no environment. */
static bool fetch_environment(Client *client, JobDetail *job, GError **error)
{
    g_auto(Payload) payload = {0};
    g_autoptr(GError) refusal = NULL;
    if (!client_call(client, PROC_GET_PAYLOAD, &job->val->view->job, &payload, &refusal) &&
        refusal->code != ROTA_ERROR_DENIED && refusal->code != ROTA_ERROR_NO_JOB) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    }
    const Environment *entries = &payload.environment;
    for (size_t at = 0; at < entries->len;) {
        char *entry = g_strndup(entries->val + at, strnlen(entries->val + at, entries->len - at));
        *WIRE_PUSH(&job->environment) = entry;
        at += strlen(entry) + 1;
    }
    return true;
}

static void clear_detail(void *job)
{
    wire_clear_TextList(&((JobDetail *)job)->environment);
}

static bool is_named(const JobRow *row, const void *names)
{
    WIRE_EACH (name, (const TextList *)names) {
        uint32_t id = 0;
        if (job_id_parse(*name, &id)
                ? row->view->job == id || (row->view->running && row->view->running->alias == id)
                : pattern_match(*name, row->spec->name)) {
            return true;
        }
    }
    return false;
}

static bool fetch_named(Client *client, const TextList *names, const TextList *users,
                        Listing *listing, GError **error)
{
    g_auto(IdList) ids = {0};
    WIRE_EACH (name, names) {
        uint32_t id = 0;
        if (job_id_parse(*name, &id)) {
            *WIRE_PUSH(&ids) = id;
        }
    }
    JobQuery query = {.jobs = ids.len == names->len ? ids : (IdList){0}, .users = *users};
    if (!listing_fetch(listing, client, PROC_LIST, &query, error)) {
        return false;
    }
    if (names->len > 0) {
        listing_filter(listing, is_named, names);
    }
    return true;
}

static bool report_unknown(const TextList *names, Xml *xml, GError **error)
{
    if (!xml) {
        g_autofree char *joined = text_list_join(names, ", ");
        return complain(error, "Following jobs do not exist: \n%s", joined);
    }
    xml_open(xml, "unknown_jobs", NULL);
    WIRE_EACH (name, names) {
        xml_text(xml, "ST_name", *name);
    }
    xml_close(xml);
    return true;
}

bool job_detail_print(Client *client, const char *list, const TextList *users, Xml *xml,
                      GError **error)
{
    g_auto(TextList) names = {0};
    g_auto(Listing) listing = {0};
    text_list_add_split(&names, list, ", ");
    if (!fetch_named(client, &names, users, &listing, error)) {
        return false;
    }
    if (names.len == 0 && !xml) {
        print_all_reasons(&listing);
        return true;
    }
    if (names.len > 0 && listing.len == 0) {
        return report_unknown(&names, xml, error);
    }

    g_autoptr(GArray) jobs = g_array_new(FALSE, TRUE, sizeof(JobDetail));
    g_array_set_clear_func(jobs, clear_detail);
    WIRE_EACH (row, &listing) {
        if (row == listing.val || row[-1].view->job != row->view->job) {
            g_array_append_vals(jobs, &(JobDetail){.val = row}, 1);
        }
        g_array_index(jobs, JobDetail, jobs->len - 1).len++;
    }
    for (guint i = 0; i < jobs->len; i++) {
        JobDetail *job = &g_array_index(jobs, JobDetail, i);
        if (!fetch_environment(client, job, error)) {
            return false;
        }
        if (!xml) {
            print_job(job);
        }
    }
    if (xml) {
        job_detail_write(xml, (JobDetail *)jobs->data, jobs->len);
    }
    return true;
}
