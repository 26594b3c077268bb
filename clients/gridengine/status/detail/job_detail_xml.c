/* job_detail_xml.c - qstat -xml -j, under the names of Grid Engine's own fields. */
#include "clients/gridengine/status/detail/job_detail.h"

#include "common/job_spec.h"
#include "common/text.h"

#include <string.h>

/* Grid Engine's numbers for JAT_status, JB_type and MES_message_number. */
enum { STATUS_IDLE = 0, STATUS_RUNNING = 128 };
enum { TYPE_IMMEDIATE = 1, TYPE_BINARY = 64, TYPE_ARRAY = 128, TYPE_NO_SHELL = 256 };
enum { MESSAGE_OTHER = 0, MESSAGE_ERROR = 32, MESSAGE_HELD = 33 };

/* Writes a list of items that each have a name and, if `value_tag` is given, what follows its =. */
static void write_list(Xml *xml, const char *const tags[2], const char *name_tag,
                       const char *value_tag, const TextList *items)
{
    if (items->len == 0) {
        return;
    }
    xml_open(xml, tags[0], NULL);
    WIRE_EACH (item, items) {
        g_autofree char *name = g_strdup(*item);
        const char *value = value_tag ? cut_assignment(name) : NULL;
        xml_open(xml, tags[1], NULL);
        xml_text(xml, name_tag, name);
        if (value) {
            xml_text(xml, value_tag, value);
        }
        xml_close(xml);
    }
    xml_close(xml);
}

#define TAGS(list, item) ((const char *const[]){list, item})

static void write_names(Xml *xml, const char *const tags[2], const char *name_tag,
                        const TextList *names)
{
    write_list(xml, tags, name_tag, NULL, names);
}

static void write_queues(Xml *xml, const char *tag, const TextList *queues)
{
    write_names(xml, TAGS(tag, "destin_ident_list"), "QR_name", queues);
}

static void write_flag(Xml *xml, const char *tag, bool flag)
{
    xml_text(xml, tag, flag ? "true" : "false");
}

/* For the fields that Rota has nothing like. */
static void write_zeros(Xml *xml, const char *const *tags)
{
    for (; *tags; tags++) {
        xml_number(xml, *tags, 0);
    }
}

static void write_paths(Xml *xml, const char *tag, const char *general,
                        const AttributeList *by_host, bool is_stream)
{
    g_auto(AttributeList) paths = {0};
    job_paths(general, by_host, is_stream, &paths);
    if (paths.len == 0) {
        return;
    }
    xml_open(xml, tag, NULL);
    WIRE_EACH (path, &paths) {
        xml_open(xml, "path_list", NULL);
        xml_text(xml, "PN_path", path->value);
        xml_text(xml, "PN_host", path->name);
        xml_text(xml, "PN_file_host", "");
        write_flag(xml, "PN_file_staging", false);
        xml_close(xml);
    }
    xml_close(xml);
}

static void write_stream(Xml *xml, const char *tag, const Stream *stream)
{
    write_paths(xml, tag, stream->path, &stream->host_paths, true);
}

static void write_request(Xml *xml, const ComplexSet *complexes, char *request)
{
    static const int types[] = {
        [VALUE_INT] = 1,      [VALUE_STRING] = 2,  [VALUE_TIME] = 3, [VALUE_MEMORY] = 4,
        [VALUE_BOOL] = 5,     [VALUE_CSTRING] = 6, [VALUE_HOST] = 7, [VALUE_DOUBLE] = 8,
        [VALUE_RESTRING] = 9, [VALUE_RSMAP] = 10};
    static const Complex unknown = {.type = VALUE_STRING};
    const char *text = cut_assignment(request);
    const Complex *complex = complex_set_find(complexes, request, NULL);
    complex = complex ? complex : &unknown;
    Value value = {0};
    value_parse(complex->type, text, &value, NULL);

    xml_open(xml, "qstat_l_requests", NULL);
    xml_text(xml, "CE_name", request);
    xml_number(xml, "CE_valtype", types[complex->type]);
    xml_text(xml, "CE_stringval", text);
    xml_decimal(xml, "CE_doubleval",
                (double)value.number / (complex->type == VALUE_DOUBLE ? VALUE_DOUBLE_SCALE : 1), 6);
    xml_number(xml, "CE_relop", 0);
    xml_number(xml, "CE_consumable", complex->consumable);
    xml_number(xml, "CE_dominant", 0);
    xml_decimal(xml, "CE_pj_doubleval", 0, 6);
    write_zeros(xml, XML_ATTRIBUTES("CE_pj_dominant", "CE_requestable", "CE_tagged"));
    xml_close(xml);
}

static void write_resources(Xml *xml, const ComplexSet *complexes, const JobSpec *spec, bool soft)
{
    g_auto(TextList) requests = {0};
    job_requests(spec, soft, &requests);
    if (requests.len > 0) {
        xml_open(xml, soft ? "JB_soft_resource_list" : "JB_hard_resource_list", NULL);
        WIRE_EACH (request, &requests) {
            write_request(xml, complexes, *request);
        }
        xml_close(xml);
    }
}

static void write_ranges(Xml *xml, const char *const tags[2], const RangeList *ranges)
{
    xml_open(xml, tags[0], NULL);
    WIRE_EACH (range, ranges) {
        xml_open(xml, tags[1], NULL);
        xml_number(xml, "RN_min", range->first);
        xml_number(xml, "RN_max", range->last);
        xml_number(xml, "RN_step", range->step);
        xml_close(xml);
    }
    xml_close(xml);
}

static void write_usage(Xml *xml, const Usage *usage)
{
    const struct {
        const char *name;
        double value;
    } figures[] = {{"cpu", usage_cpu_s(usage)},
                   {"mem", 0},
                   {"io", usage_io_gigabytes(usage)},
                   {"iow", 0},
                   {"vmem", (double)usage->resident_bytes},
                   {"maxvmem", (double)usage_peak_bytes(usage)},
                   {"gpu", (double)usage->gpu_busy_us / G_USEC_PER_SEC},
                   {"maxgpumem", (double)usage->max_gpu_memory_bytes}};
    size_t count = G_N_ELEMENTS(figures) - (usage_has_gpu(usage) ? 0 : 2);
    xml_open(xml, "JAT_scaled_usage_list", NULL);
    for (size_t i = 0; i < count; i++) {
        xml_open(xml, "scaled", NULL);
        xml_text(xml, "UA_name", figures[i].name);
        xml_decimal(xml, "UA_value", figures[i].value, 6);
        xml_close(xml);
    }
    xml_close(xml);
}

static void write_task(Xml *xml, const JobDetail *job, const JobView *view)
{
    xml_open(xml, "ulong_sublist", NULL);
    xml_number(xml, "JAT_status", view->running ? STATUS_RUNNING : STATUS_IDLE);
    xml_number(xml, "JAT_task_number", view->tasks.val->first);
    Usage usage;
    if (consumption_sum(job->consumption, view, &usage)) {
        write_usage(xml, &usage);
    }
    if (view->waiting) {
        xml_open(xml, "JAT_message_list", NULL);
        xml_open(xml, "ulong_sublist", NULL);
        xml_number(xml, "QIM_type", 1);
        xml_text(xml, "QIM_message", view->waiting->reason);
        xml_close(xml);
        xml_close(xml);
    }
    xml_number(xml, "JAT_start_time", view->running ? view->running->start_ms / 1000 : 0);
    xml_close(xml);
}

/* Those that run or are in error. */
static void write_tasks(Xml *xml, const JobDetail *job)
{
    int depth = xml->depth;
    WIRE_EACH (row, job) {
        const JobView *view = row->view;
        if (view->tasks.len > 0 && (view->running || (view->waiting && view->waiting->error))) {
            if (xml->depth == depth) {
                xml_open(xml, "JB_ja_tasks", NULL);
            }
            write_task(xml, job, view);
        }
    }
    if (xml->depth > depth) {
        xml_close(xml);
    }
}

static void write_owner(Xml *xml, const JobRow *row)
{
    const JobView *view = row->view;
    g_auto(AttributeList) recipients = {0};
    job_recipients(row, &recipients);
    xml_number(xml, "JB_job_number", view->job);
    xml_number(xml, "JB_ar", row->spec->needs.reservation);
    xml_text(xml, "JB_exec_file", brief("job_scripts/%u", view->job).text);
    xml_number(xml, "JB_submission_time", view->submit_ms / 1000);
    xml_text(xml, "JB_owner", view->owner.user);
    xml_number(xml, "JB_uid", view->owner.uid);
    xml_text(xml, "JB_group", view->owner.group);
    xml_number(xml, "JB_gid", view->owner.gid);
    xml_text(xml, "JB_account", text_or(row->spec->account, "sge"));
    write_flag(xml, "JB_merge_stderr", row->spec->join_output);
    xml_open(xml, "JB_mail_list", NULL);
    WIRE_EACH (recipient, &recipients) {
        xml_open(xml, "element", NULL);
        xml_text(xml, "MR_user", recipient->name);
        xml_text(xml, "MR_host", recipient->value);
        xml_close(xml);
    }
    xml_close(xml);
    if (text_is_set(row->spec->project)) {
        xml_text(xml, "JB_project", row->spec->project);
    }
}

static void write_environment(Xml *xml, const JobDetail *job)
{
    g_auto(TextList) entries = {0};
    WIRE_EACH (entry, &job->environment) {
        bool is_origin = g_str_has_prefix(*entry, "SGE_O_");
        if (!g_str_has_prefix(*entry, "SGE_O_HOST=") &&
            !g_str_has_prefix(*entry, "SGE_O_WORKDIR=")) {
            *WIRE_PUSH(&entries) = g_strconcat(is_origin ? "__SGE_PREFIX__" : "",
                                               *entry + (is_origin ? strlen("SGE_") : 0), NULL);
        }
    }
    *WIRE_PUSH(&entries) = g_strconcat("__SGE_PREFIX__O_HOST=", job->val->view->submit_host, NULL);
    *WIRE_PUSH(&entries) =
        g_strconcat("__SGE_PREFIX__O_WORKDIR=", job->val->spec->submit_dir, NULL);
    write_list(xml, TAGS("JB_env_list", "job_sublist"), "VA_variable", "VA_value", &entries);
}

static void write_command(Xml *xml, const ComplexSet *complexes, const JobDetail *job)
{
    const JobSpec *spec = job->val->spec;
    g_auto(TextList) soft_queues = {0};
    job_soft_queues(spec, &soft_queues);
    write_flag(xml, "JB_notify", spec->notify);
    xml_text(xml, "JB_job_name", spec->name);
    write_stream(xml, "JB_stdout_path_list", &spec->output);
    xml_number(xml, "JB_jobshare", spec->job_share);
    write_resources(xml, complexes, spec, false);
    write_resources(xml, complexes, spec, true);
    write_queues(xml, "JB_hard_queue_list", &spec->needs.queues);
    write_queues(xml, "JB_soft_queue_list", &soft_queues);
    write_paths(xml, "JB_shell_list", spec->shell, &spec->host_shells, false);
    write_environment(xml, job);
    write_names(xml, TAGS("JB_job_args", "element"), "ST_name", &spec->arguments);
    xml_text(xml, "JB_script_file", spec->command);
    write_tasks(xml, job);
    write_list(xml, TAGS("JB_context", "context_list"), "VA_variable", "VA_value", &spec->context);
    if (text_is_set(spec->workdir)) {
        g_autofree char *workdir = row_fill_path(job->val, spec->workdir, DIALECT_GRIDENGINE);
        xml_text(xml, "JB_cwd", workdir);
    }
    write_stream(xml, "JB_stderr_path_list", &spec->error);
}

static void write_relations(Xml *xml, const JobDetail *job)
{
    const char *id = "JRE_job_number";
    write_names(xml, TAGS("JB_jid_predecessor_list", "job_predecessors"), id, &job->jobs.awaited);
    write_names(xml, TAGS("JB_jid_successor_list", "ulong_sublist"), id, &job->successors);
    write_names(xml, TAGS("JB_jid_request_list", "element"), "JRE_job_name", &job->jobs.asked);
    write_names(xml, TAGS("JB_ja_ad_predecessor_list", "job_predecessors_ad"), id,
                &job->arrays.awaited);
    write_names(xml, TAGS("JB_ja_ad_successor_list", "ulong_sublist"), id, &job->array_successors);
    write_names(xml, TAGS("JB_ja_ad_request_list", "element"), "JRE_job_name", &job->arrays.asked);
}

static int mail_bits(uint32_t events)
{
    return (events & MAIL_FAIL ? 0x40000 : 0) | (events & MAIL_BEGIN ? 0x80000 : 0) |
           (events & MAIL_END ? 0x100000 : 0) | (events & MAIL_SUSPEND ? 0x400000 : 0);
}

static int type_bits(const JobSpec *spec)
{
    return (spec->needs.immediate ? TYPE_IMMEDIATE : 0) |
           (job_spec_is_array(spec) ? TYPE_ARRAY : 0) |
           (spec->start_mode == START_COMMAND ? TYPE_BINARY | TYPE_NO_SHELL : 0) |
           (spec->start_mode == START_COMMAND_IN_SHELL ? TYPE_BINARY : 0);
}

static void write_binding(Xml *xml, const Binding *binding)
{
    static const char *const strategies[][2] = {{"no_job_binding", "no_job_binding"},
                                                {"linear_automatic", "linear"},
                                                {"striding_automatic", "striding"},
                                                {"explicit", "explicit"}};
    BindingStrategy strategy =
        (guint)binding->strategy <= BIND_EXPLICIT ? binding->strategy : BIND_NOTHING;
    bool has_start = strategy != BIND_EXPLICIT && binding->cores.len == 2;
    g_autofree char *words = job_binding(binding);
    xml_open(xml, "JB_binding", NULL);
    xml_open(xml, strategy == BIND_NOTHING ? "element" : "binding", NULL);
    xml_text(xml, "BN_strategy", strategies[strategy][has_start]);
    xml_number(xml, "BN_type", strategy == BIND_NOTHING ? 0 : 3 - (int)binding->use);
    xml_number(xml, "BN_parameter_n", binding->count);
    xml_number(xml, "BN_parameter_socket_offset", has_start ? binding->cores.val[0] : 0);
    xml_number(xml, "BN_parameter_core_offset", has_start ? binding->cores.val[1] : 0);
    xml_number(xml, "BN_parameter_striding_step_size", binding->step);
    xml_text(xml, "BN_parameter_explicit",
             text_or(strstr(words, "explicit"), "no_explicit_binding"));
    xml_close(xml);
    xml_close(xml);
}

static void write_scheduling(Xml *xml, const JobRow *row, bool no_binding)
{
    const JobSpec *spec = row->spec;
    xml_number(xml, "JB_deadline", spec->deadline_ms / 1000);
    xml_number(xml, "JB_execution_time", spec->begin_ms / 1000);
    write_zeros(xml, XML_ATTRIBUTES("JB_checkpoint_attr", "JB_checkpoint_interval"));
    write_flag(xml, "JB_reserve", spec->needs.reserve);
    xml_number(xml, "JB_mail_options", mail_bits(spec->mail_events));
    write_stream(xml, "JB_stdin_path_list", &spec->input);
    xml_number(xml, "JB_priority", spec->priority + JOB_MAX_PRIORITY);
    xml_number(xml, "JB_restart", spec->rerun_as_queue_says ? 0 : 2 - spec->rerun);
    xml_number(xml, "JB_verify", 0);
    write_queues(xml, "JB_master_hard_queue_list", &spec->needs.lead_queues);
    xml_number(xml, "JB_script_size", 0);
    if (text_is_set(spec->needs.pe)) {
        xml_text(xml, "JB_pe", spec->needs.pe);
        write_ranges(xml, TAGS("JB_pe_range", "ranges"), &spec->needs.task_counts);
    }
    write_zeros(xml, XML_ATTRIBUTES("JB_verify_suitable_queues", "JB_soft_wallclock_gmt",
                                    "JB_hard_wallclock_gmt"));
    xml_number(xml, "JB_override_tickets", spec->override_tickets);
    xml_number(xml, "JB_version", job_version(row->view));
    write_ranges(xml, TAGS("JB_ja_structure", "task_id_range"),
                 job_spec_is_array(spec) ? &spec->tasks : &row->view->tasks);
    xml_number(xml, "JB_type", type_bits(spec));
    if (!no_binding) {
        write_binding(xml, &spec->binding);
    }
    xml_number(xml, "JB_ja_task_concurrency", spec->task_limit);
    xml_decimal(xml, "JB_nurg", job_is_ranked(row->view) ? job_urgency_rank(row->view->urgency) : 0,
                6);
}

static void write_reasons(Xml *xml, const JobDetail *job, bool as_headings)
{
    WIRE_EACH (row, job) {
        const Waiting *waiting = row->view->waiting;
        if (waiting) {
            Brief id = brief("%u", row->view->job);
            xml_open(xml, "element", NULL);
            write_names(xml, TAGS("MES_job_number_list", "ulong_sublist"), "ULNG_value",
                        &(TextList){.len = 1, .val = &(char *){id.text}});
            xml_number(xml, "MES_message_number",
                       waiting->error                ? MESSAGE_ERROR
                       : waiting->cause == WAIT_HELD ? MESSAGE_HELD
                                                     : MESSAGE_OTHER);
            xml_text(xml, "MES_message",
                     (as_headings ? job_wait_heading : job_wait_reason)(waiting));
            xml_close(xml);
        }
    }
}

void details_print_xml(const DetailList *jobs)
{
    Xml xml = {jobs->only_reasons ? " " GRIDENGINE_SCHEMA("qstat/message")
                                  : " " GRIDENGINE_SCHEMA("qstat/detailed_job_info")};
    if (!jobs->only_reasons) {
        xml_open(&xml, "detailed_job_info", NULL);
        xml_open(&xml, "djob_info", NULL);
        WIRE_EACH (job, jobs) {
            xml_open(&xml, "element", NULL);
            write_owner(&xml, job->val);
            write_command(&xml, jobs->complexes, job);
            write_relations(&xml, job);
            write_scheduling(&xml, job->val, jobs->no_binding);
            xml_close(&xml);
        }
        xml_close(&xml);
    }
    xml_open(&xml, jobs->only_reasons ? "message" : "messages", NULL);
    xml_open(&xml, "element", NULL);
    xml_open(&xml, "SME_message_list", NULL);
    WIRE_EACH (job, jobs) {
        write_reasons(&xml, job, jobs->only_reasons);
    }
    while (xml.depth > 0) {
        xml_close(&xml);
    }
}
