/* form_lines.c - the lines of each form, in Grid Engine's order. */
#include "clients/gridengine/qconf/form.h"

static const FormLine queue_lines[] = {
    {"qname", NULL, AS_NAME, "name"},
    {"hostlist", NULL, AS_HOSTS, "hosts"},
    {"seq_no", "0", AS_TEXT, "sequence"},
    {"load_thresholds"},
    {"suspend_thresholds"},
    {"nsuspend", "1"},
    {"suspend_interval", "00:05:00"},
    {"priority", "0"},
    {"min_cpu_interval", "00:05:00"},
    {"processors", "UNDEFINED"},
    {"qtype", "BATCH INTERACTIVE"},
    {"ckpt_list"},
    {"pe_list", NULL, AS_WORDS, "pes"},
    {"rerun", "FALSE"},
    {"slots", "1", AS_SLOTS, "slots"},
    {"tmpdir", "/tmp", AS_TEXT, "tmpdir"},
    {"shell", "/bin/bash", AS_TEXT, "shell"},
    {"prolog"},
    {"epilog"},
    {"shell_start_mode", "unix_behavior"},
    {"starter_method"},
    {"suspend_method"},
    {"resume_method"},
    {"terminate_method"},
    {"notify", "00:00:60"},
    {"owner_list"},
    {"user_lists", NULL, AS_WORDS, "users"},
    {"xuser_lists", NULL, AS_WORDS, "excluded-users"},
    {"subordinate_list"},
    {"complex_values", NULL, AS_RESOURCES},
    {"projects"},
    {"xprojects"},
    {"calendar"},
    {"initial_state", "default"},
    {"s_rt", "INFINITY"},
    {"h_rt", "INFINITY", AS_LIMIT, "max-runtime"},
    {"s_cpu", "INFINITY"},
    {"h_cpu", "INFINITY"},
    {"s_fsize", "INFINITY"},
    {"h_fsize", "INFINITY"},
    {"s_data", "INFINITY"},
    {"h_data", "INFINITY"},
    {"s_stack", "INFINITY"},
    {"h_stack", "INFINITY"},
    {"s_core", "INFINITY"},
    {"h_core", "INFINITY"},
    {"s_rss", "INFINITY"},
    {"h_rss", "INFINITY"},
    {"s_vmem", "INFINITY"},
    {"h_vmem", "INFINITY"},
    {0},
};

static const FormLine pe_lines[] = {
    {"pe_name", NULL, AS_NAME, "name"},
    {"slots", "99999", AS_LIMIT, "slots"},
    {"user_lists", NULL, AS_WORDS, "users"},
    {"xuser_lists", NULL, AS_WORDS, "excluded-users"},
    {"start_proc_args"},
    {"stop_proc_args"},
    {"allocation_rule", "$pe_slots", AS_ALLOCATION, "allocation"},
    {"control_slaves", "FALSE", AS_BOOL, "control-slaves"},
    {"job_is_first_task", "TRUE", AS_BOOL, "job-is-first-task"},
    {"urgency_slots", "min"},
    {"accounting_summary", "FALSE"},
    {"qsort_args"},
    {0},
};

static const FormLine host_lines[] = {
    {"hostname", "global", AS_NAME, "name"},
    {"load_scaling"},
    {"complex_values", NULL, AS_RESOURCES},
    {"load_values", NULL, AS_REPORTED},
    {"processors", "0", AS_REPORTED},
    {"user_lists"},
    {"xuser_lists"},
    {"projects"},
    {"xprojects"},
    {"usage_scaling"},
    {"report_variables"},
    {0},
};

static const FormLine hostgroup_lines[] = {
    {"group_name", NULL, AS_NAME, "name"},
    {"hostlist", NULL, AS_HOSTS, "hosts"},
    {0},
};

static const FormLine userset_lines[] = {
    {"name", NULL, AS_NAME, "name"},
    {"type", "ACL"},
    {"fshare", "0"},
    {"oticket", "0"},
    {"entries", NULL, AS_COMMAS, "members"},
    {0},
};

static const FormLine settings_lines[] = {
    {"mailer", "none", AS_TEXT, "mailer"},
    {"shell_start_mode", "unix_behavior"},
    {"min_uid", "0"},
    {"min_gid", "0"},
    {"load_report_time", "00:00:10"},
    {"load_sensor", "none"},
    {"prolog", "none"},
    {"epilog", "none"},
    {"user_lists", "none"},
    {"xuser_lists", "none"},
    {"enforce_project", "false"},
    {"max_unheard", "00:01:00"},
    {"reschedule_unknown", "00:00:00"},
    {"max_aj_instances", "0"},
    {"max_aj_tasks", "4000000"},
    {"max_u_jobs", "0"},
    {"max_jobs", "0"},
    {"jsv_url", "none"},
    {0},
};

static const FormLine scheduler_lines[] = {
    {"algorithm", "default"},           {"maxujobs", "0"},
    {"queue_sort_method", "seqno"},     {"job_load_adjustments"},
    {"schedd_job_info", "true"},        {"params", "none"},
    {"weight_tickets_functional", "0"}, {"weight_tickets_share", "0"},
    {"default_duration", "INFINITY"},   {0},
};

const Form queue_form = {"queue", "queue", "cluster queue", "", 21, queue_lines};
const Form pe_form = {"pe", "pe", "parallel environment", "", 18, pe_lines};
const Form host_form = {"host", "exechost", "exechost", "", 21, host_lines};
const Form hostgroup_form = {"hostgroup", "hostgroup", "host group", "@", 0, hostgroup_lines};
const Form userset_form = {"userset", "userset", "userset", "", 7, userset_lines};
const Form settings_form = {"settings", NULL, "configuration", "", 28, settings_lines};
const Form scheduler_form = {"settings", NULL, "scheduler configuration", "", 33, scheduler_lines};

const Form *form_find(const char *object)
{
    const Form *const forms[] = {&queue_form, &pe_form, &host_form, &hostgroup_form, &userset_form};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        if (g_str_equal(forms[i]->object, object)) {
            return forms[i];
        }
    }
    return NULL;
}
