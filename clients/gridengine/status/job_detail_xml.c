/* job_detail_xml.c - qstat -xml -j, under the names of Grid Engine's own fields. */
#include "clients/gridengine/status/job_detail.h"

#include "common/job_spec.h"
#include "common/text.h"

/* The values of JAT_status. */
enum { STATUS_RUNNING = 128 };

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

static void write_path(Xml *xml, const char *tag, const JobRow *row, const char *template)
{
    if (text_is_set(template)) {
        g_autofree char *path = row_fill_path(row, template, DIALECT_GRIDENGINE);
        write_list(xml, TAGS(tag, "path_list"), "PN_path", NULL,
                   &(TextList){.len = 1, .val = &path});
    }
}

static void write_resources(Xml *xml, const char *tag, const JobSpec *spec, bool soft)
{
    g_auto(TextList) requests = {0};
    job_requests(spec, soft, &requests);
    write_list(xml, TAGS(tag, "qstat_l_requests"), "CE_name", "CE_stringval", &requests);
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

static void write_runs(Xml *xml, const JobDetail *job)
{
    if (!job->val->view->running) {
        return;
    }
    xml_open(xml, "JB_ja_tasks", NULL);
    WIRE_EACH (row, job) {
        if (row->view->running && row->view->tasks.len > 0) {
            xml_open(xml, "ulong_sublist", NULL);
            xml_number(xml, "JAT_status", STATUS_RUNNING);
            xml_number(xml, "JAT_task_number", row->view->tasks.val->first);
            xml_number(xml, "JAT_start_time", row->view->running->start_ms / 1000);
            xml_close(xml);
        }
    }
    xml_close(xml);
}

static void write_job(Xml *xml, const JobDetail *job)
{
    const JobRow *row = job->val;
    const JobView *view = row->view;
    const JobSpec *spec = row->spec;
    g_auto(TextList) awaited = {0};
    job_predecessors_awaited(job->val[job->len - 1].view, &awaited);

    xml_number(xml, "JB_job_number", view->job);
    xml_number(xml, "JB_submission_time", view->submit_ms / 1000);
    xml_text(xml, "JB_owner", view->owner.user);
    xml_number(xml, "JB_uid", view->owner.uid);
    xml_text(xml, "JB_group", view->owner.group);
    xml_number(xml, "JB_gid", view->owner.gid);
    xml_text(xml, "JB_account", text_or(spec->account, "sge"));
    if (text_is_set(spec->project)) {
        xml_text(xml, "JB_project", spec->project);
    }
    xml_text(xml, "JB_merge_stderr", spec->join_output ? "true" : "false");
    xml_text(xml, "JB_notify", job_asks_notice(spec) ? "true" : "false");
    xml_text(xml, "JB_job_name", spec->name);
    write_path(xml, "JB_stdout_path_list", row, spec->output.path);
    write_resources(xml, "JB_hard_resource_list", spec, false);
    write_resources(xml, "JB_soft_resource_list", spec, true);
    write_list(xml, TAGS("JB_hard_queue_list", "destin_ident_list"), "QR_name", NULL,
               &spec->needs.queues);
    write_list(xml, TAGS("JB_env_list", "job_sublist"), "VA_variable", "VA_value",
               &job->environment);
    write_list(xml, TAGS("JB_job_args", "element"), "ST_name", NULL, &spec->arguments);
    xml_text(xml, "JB_script_file", spec->command);
    write_runs(xml, job);
    write_list(xml, TAGS("JB_context", "context_list"), "VA_variable", "VA_value", &spec->context);
    if (text_is_set(spec->workdir)) {
        g_autofree char *workdir = row_fill_path(row, spec->workdir, DIALECT_GRIDENGINE);
        xml_text(xml, "JB_cwd", workdir);
    }
    write_path(xml, "JB_stderr_path_list", row, spec->error.path);
    write_list(xml, TAGS("JB_jid_predecessor_list", "job_predecessors"), "JRE_job_number", NULL,
               &awaited);
    xml_number(xml, "JB_execution_time", spec->begin_ms / 1000);
    write_path(xml, "JB_stdin_path_list", row, spec->input.path);
    xml_number(xml, "JB_priority", spec->priority + JOB_MAX_PRIORITY);
    xml_number(xml, "JB_restart", spec->rerun);
    if (text_is_set(spec->needs.pe)) {
        xml_text(xml, "JB_pe", spec->needs.pe);
        write_ranges(xml, TAGS("JB_pe_range", "ranges"), &spec->needs.task_counts);
    }
    write_ranges(xml, TAGS("JB_ja_structure", "task_id_range"),
                 job_spec_is_array(spec) ? &spec->tasks : &view->tasks);
    xml_number(xml, "JB_ja_task_concurrency", spec->task_limit);
}

static void write_reasons(Xml *xml, const JobDetail *job)
{
    WIRE_EACH (row, job) {
        if (row->view->waiting) {
            Brief id = brief("%u", row->view->job);
            xml_open(xml, "element", NULL);
            write_list(xml, TAGS("MES_job_number_list", "ulong_sublist"), "ULNG_value", NULL,
                       &(TextList){.len = 1, .val = &(char *){id.text}});
            xml_text(xml, "MES_message", row->view->waiting->reason);
            xml_close(xml);
        }
    }
}

void job_detail_write(Xml *xml, const JobDetail *jobs, size_t count)
{
    xml_open(xml, "detailed_job_info", NULL);
    xml_open(xml, "djob_info", NULL);
    for (size_t i = 0; i < count; i++) {
        xml_open(xml, "element", NULL);
        write_job(xml, &jobs[i]);
        xml_close(xml);
    }
    xml_close(xml);
    xml_open(xml, "messages", NULL);
    xml_open(xml, "element", NULL);
    xml_open(xml, "SME_message_list", NULL);
    for (size_t i = 0; i < count; i++) {
        write_reasons(xml, &jobs[i]);
    }
    while (xml->depth > 0) {
        xml_close(xml);
    }
}
