/* job_detail_text.c - qstat -j as lines of a label and a value. */
#include "clients/gridengine/status/detail/job_detail.h"

#include "common/job_spec.h"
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

static void print_time(const char *label, int64_t time_ms)
{
    print_line(label, time_ms ? brief_time(TIME_IN_WORDS, time_ms).text : "");
}

/* A stream's entries also name the host that a file is staged from, which is always NONE. */
static void print_paths(const char *label, const char *general, const AttributeList *by_host,
                        bool is_stream)
{
    g_auto(AttributeList) paths = {0};
    g_auto(TextList) entries = {0};
    job_paths(general, by_host, is_stream, &paths);
    WIRE_EACH (path, &paths) {
        *WIRE_PUSH(&entries) =
            g_strconcat(text_or(path->name, "NONE"), is_stream ? ":NONE:" : ":", path->value, NULL);
    }
    print_list(label, &entries);
}

static void print_stream(const char *label, const Stream *stream)
{
    print_paths(label, stream->path, &stream->host_paths, true);
}

static void print_origin(const JobDetail *job)
{
    static const char *const variables[][2] = {
        {"sge_o_home:", "SGE_O_HOME="}, {"sge_o_log_name:", "SGE_O_LOGNAME="},
        {"sge_o_path:", "SGE_O_PATH="}, {"sge_o_shell:", "SGE_O_SHELL="},
        {"sge_o_tz:", "SGE_O_TZ="},
    };
    const JobView *view = job->val->view;
    print_line("job_number:", brief("%u", view->job).text);
    print_line("exec_file:", brief("job_scripts/%u", view->job).text);
    print_time("submission_time:", view->submit_ms);
    print_time("deadline:", job->val->spec->deadline_ms);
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
    g_auto(TextList) soft_queues = {0};
    job_soft_queues(spec, &soft_queues);
    g_autofree char *workdir = row_fill_path(row, text_or(spec->workdir, ""), DIALECT_GRIDENGINE);
    print_time("execution_time:", spec->begin_ms);
    print_line("account:", text_or(spec->account, "sge"));
    print_line("cwd:", workdir);
    print_stream("stderr_path_list:", &spec->error);
    print_line("reserve:", spec->needs.reserve ? "y" : "");
    print_line("merge:", spec->join_output ? "y" : "");
    print_resources("hard resource_list:", spec, false);
    print_resources("soft resource_list:", spec, true);
    print_mail(row);
    print_line("notify:", spec->notify ? "TRUE" : "FALSE");
    print_line("job_name:", spec->name);
    print_stream("stdout_path_list:", &spec->output);
    print_stream("stdin_path_list:", &spec->input);
    print_line("priority:", spec->priority ? brief("%d", spec->priority).text : "");
    print_line("oticket:", spec->override_tickets ? brief("%u", spec->override_tickets).text : "");
    print_line("jobshare:", brief("%u", spec->job_share).text);
    print_list("hard_queue_list:", &spec->needs.queues);
    print_list("soft_queue_list:", &soft_queues);
    print_line("restart:", spec->rerun_as_queue_says ? "" : spec->rerun ? "y" : "n");
    print_paths("shell_list:", spec->shell, &spec->host_shells, false);
    print_environment(job);
    print_list("job_args:", &spec->arguments);
    print_list("master hard queue_list:", &spec->needs.lead_queues);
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
    g_autoptr(GString) tasks = g_string_new(NULL);
    WIRE_EACH (range, &spec->tasks) {
        g_string_append_printf(tasks, "%s%u-%u:%u", tasks->len ? "," : "", range->first,
                               range->last, range->step);
    }
    uint32_t version = job_version(job->val->view);
    print_list("jid_predecessor_list (req):", &job->jobs.asked);
    print_list("jid_predecessor_list:", &job->jobs.awaited);
    print_list("jid_successor_list:", &job->successors);
    print_list("ja_ad_predecessor_list:", &job->arrays.awaited);
    print_list("ja_ad_successor_list:", &job->array_successors);
    print_line("version:", version ? brief("%u", version).text : "");
    print_line("project:", spec->project);
    print_line("ar_id:", spec->needs.reservation ? brief("%u", spec->needs.reservation).text : "");
    print_line("job-array tasks:", tasks->str);
    print_line("maximum concurrency:", spec->task_limit ? brief("%u", spec->task_limit).text : "");
    print_list("context:", &spec->context);
}

/* Univa's line for the ids of each RSMAP that a task holds. */
static void print_grants(const JobRow *row)
{
    g_auto(TextList) grants = {0};
    WIRE_EACH (share, &row->view->running->placement.shares) {
        WIRE_EACH (grant, &share->grants) {
            *WIRE_PUSH(&grants) =
                g_strdup_printf("%s=%s=(%s)", grant->name, share->host, grant->value);
        }
    }
    print_list(brief("resource map %10u:", row->view->tasks.val->first).text, &grants);
}

/* Rota measures real memory, and does not integrate it over time. */
static void print_usage(const JobDetail *job, const JobView *view)
{
    Usage usage;
    if (consumption_sum(job->consumption, view, &usage)) {
        g_autofree char *gpu =
            usage_has_gpu(&usage)
                ? g_strdup_printf(", gpu=%s, maxgpumem=%s",
                                  usage_cpu_in_words(&(Usage){usage.gpu_busy_us}).text,
                                  memory_in_words(usage.max_gpu_memory_bytes, 3).text)
                : NULL;
        g_autofree char *text =
            g_strdup_printf("cpu=%s, mem=0.00000 GB s, io=%.5f GB, vmem=%s, maxvmem=%s%s",
                            usage_cpu_in_words(&usage).text, usage_io_gigabytes(&usage),
                            memory_in_words(usage.resident_bytes, 3).text,
                            memory_in_words(usage_peak_bytes(&usage), 3).text, text_or(gpu, ""));
        print_line(brief("usage %9u:", view->tasks.val->first).text, text);
    }
}

static void print_kind(const JobDetail *job, bool no_binding)
{
    const JobSpec *spec = job->val->spec;
    g_autofree char *binding = no_binding ? NULL : job_binding(&spec->binding);
    print_line("binding:", binding);
    print_line("job_type:", spec->start_mode == START_COMMAND            ? "binary,noshell"
                            : spec->start_mode == START_COMMAND_IN_SHELL ? "binary"
                                                                         : "NONE");
    WIRE_EACH (row, job) {
        if (row->view->running && row->view->tasks.len > 0) {
            print_usage(job, row->view);
            print_grants(row);
        }
    }
}

static void print_reasons(const JobDetail *job)
{
    g_auto(TextList) reasons = {0};
    WIRE_EACH (row, job) {
        const Waiting *waiting = row->view->waiting;
        if (waiting && waiting->error && row->view->tasks.len > 0) {
            printf("error reason %10u:      ", row->view->tasks.val->first);
            print_text(waiting->reason);
            putchar('\n');
        }
        if (waiting && !text_list_contains(&reasons, job_wait_reason(waiting))) {
            text_list_add(&reasons, job_wait_reason(waiting));
        }
    }
    WIRE_EACH (reason, &reasons) {
        print_line(reason == reasons.val ? "scheduling info:" : "", *reason);
    }
}

static void print_job(const JobDetail *job, bool no_binding)
{
    print_rule('=', 62);
    print_origin(job);
    print_spec(job);
    print_relations(job);
    print_kind(job, no_binding);
    print_reasons(job);
}

void job_detail_print_draft(const JobDetail *job)
{
    uint32_t id = job->val->view->job;
    print_line("job_number:", id ? brief("%u", id).text : "unassigned");
    JobDetail draft = *job;
    job_predecessors(job->val, false, &draft.jobs);
    print_spec(&draft);
    print_relations(&draft);
    print_kind(&draft, false);
    predecessors_clear(&draft.jobs);
}

/* Prints each reason for waiting once, with the jobs that have it. */
static void print_all_reasons(const DetailList *details)
{
    g_autoptr(GHashTable) jobs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) reasons = g_ptr_array_new();
    WIRE_EACH (job, details) {
        const JobRow *row = &job->val[job->len - 1];
        if (row->view->waiting) {
            char *reason = (char *)job_wait_heading(row->view->waiting);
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

void details_print_text(const DetailList *jobs)
{
    if (jobs->only_reasons) {
        print_all_reasons(jobs);
        return;
    }
    WIRE_EACH (job, jobs) {
        print_job(job, jobs->no_binding);
    }
}
