/* form_lines.c - the lines of each form, in Grid Engine's order. */
#include "clients/gridengine/qconf/form.h"

static const char *const booleans[] = {"true", "TRUE",  "false", "FALSE", "true",
                                       "1",    "false", "0",     NULL};
static const char *const small_booleans[] = {"true", "true", "false", "false", NULL};
static const char *const zero_is_all[] = {"INFINITY", "0", NULL};
static const char *const one_minute[] = {"00:01:00", "00:00:60", NULL};
static const char *const queue_types[] = {"batch", "BATCH", "interactive", "INTERACTIVE",
                                          "none",  "NONE",  NULL};
static const char *const shell_modes[] = {"script", "unix_behavior",     "queue", "posix_compliant",
                                          "stdin",  "script_from_stdin", NULL};
static const char *const allocations[] = {"pe_slots",    "$pe_slots",    "fill_up", "$fill_up",
                                          "round_robin", "$round_robin", NULL};
static const char *const userset_types[] = {"false", "ACL",      "true", "DEPT",
                                            "true",  "ACL DEPT", "true", "DEPT ACL",
                                            "true",  "ACL,DEPT", NULL};
static const char *const host_orders[] = {"fill", "seqno", "spread", "load", NULL};

static const FormLine queue_lines[] = {
    {"qname", NULL, AS_NAME, "name"},
    {"hostlist", NULL, AS_HOSTS, "hosts"},
    {"seq_no", "0", AS_TEXT, "sequence"},
    {"load_thresholds", NULL, AS_PAIRS, "load-thresholds"},
    {"suspend_thresholds", NULL, AS_PAIRS, "suspend-thresholds"},
    {"nsuspend", "1", AS_TEXT, "suspend-count"},
    {"suspend_interval", "00:05:00", AS_TIME, "suspend-interval"},
    {"priority", "0", AS_TEXT, "nice"},
    {"min_cpu_interval", "00:05:00"},
    {"processors", "UNDEFINED"},
    {"qtype", NULL, AS_WORDS, "types", queue_types},
    {"ckpt_list"},
    {"pe_list", NULL, AS_WORDS, "pes"},
    {"rerun", "FALSE", AS_TEXT, "rerun", booleans},
    {"slots", "1", AS_SLOTS, "slots"},
    {"tmpdir", "/tmp", AS_TEXT, "tmpdir"},
    {"shell", "/bin/bash", AS_TEXT, "shell"},
    {"prolog", NULL, AS_TEXT, "prolog"},
    {"epilog", NULL, AS_TEXT, "epilog"},
    {"shell_start_mode", "unix_behavior", AS_TEXT, "shell-mode", shell_modes},
    {"starter_method", NULL, AS_TEXT, "starter"},
    {"suspend_method", NULL, AS_TEXT, "suspend-method"},
    {"resume_method", NULL, AS_TEXT, "resume-method"},
    {"terminate_method", NULL, AS_TEXT, "terminate-method"},
    {"notify", "00:00:60", AS_TIME, "notify", one_minute},
    {"owner_list", NULL, AS_WORDS, "owners"},
    {"user_lists", NULL, AS_WORDS, "users"},
    {"xuser_lists", NULL, AS_WORDS, "excluded-users"},
    {"subordinate_list", NULL, AS_SUBORDINATES, "subordinates"},
    {"complex_values", NULL, AS_RESOURCES},
    {"projects", NULL, AS_WORDS, "projects"},
    {"xprojects", NULL, AS_WORDS, "excluded-projects"},
    {"calendar", NULL, AS_TEXT, "calendar"},
    {"initial_state", "default", AS_TEXT, "initial-state"},
    {"s_rt", "INFINITY", AS_TIME, "soft-runtime"},
    {"h_rt", "INFINITY", AS_TIME, "max-runtime"},
    {"s_cpu", "INFINITY", AS_TIME, "s_cpu"},
    {"h_cpu", "INFINITY", AS_TIME, "h_cpu"},
    {"s_fsize", "INFINITY", AS_MEMORY, "s_fsize"},
    {"h_fsize", "INFINITY", AS_MEMORY, "h_fsize"},
    {"s_data", "INFINITY", AS_MEMORY, "s_data"},
    {"h_data", "INFINITY", AS_MEMORY, "h_data"},
    {"s_stack", "INFINITY", AS_MEMORY, "s_stack"},
    {"h_stack", "INFINITY", AS_MEMORY, "h_stack"},
    {"s_core", "INFINITY", AS_MEMORY, "s_core"},
    {"h_core", "INFINITY", AS_MEMORY, "h_core"},
    {"s_rss", "INFINITY", AS_MEMORY, "s_rss"},
    {"h_rss", "INFINITY", AS_MEMORY, "h_rss"},
    {"s_vmem", "INFINITY", AS_MEMORY, "s_vmem"},
    {"h_vmem", "INFINITY", AS_MEMORY, "h_vmem"},
    {0},
};

static const FormLine pe_lines[] = {
    {"pe_name", NULL, AS_NAME, "name"},
    {"slots", "99999", AS_LIMIT, "slots"},
    {"user_lists", NULL, AS_WORDS, "users"},
    {"xuser_lists", NULL, AS_WORDS, "excluded-users"},
    {"start_proc_args", NULL, AS_TEXT, "start"},
    {"stop_proc_args", NULL, AS_TEXT, "stop"},
    {"allocation_rule", "$pe_slots", AS_TEXT, "allocation", allocations},
    {"control_slaves", "FALSE", AS_TEXT, "control-slaves", booleans},
    {"job_is_first_task", "TRUE", AS_TEXT, "job-is-first-task", booleans},
    {"urgency_slots", "min"},
    {"accounting_summary", "FALSE", AS_TEXT, "accounting-summary", booleans},
    {"qsort_args"},
    {0},
};

static const FormLine host_lines[] = {
    {"hostname", "global", AS_NAME, "name"},
    {"load_scaling"},
    {"complex_values", NULL, AS_RESOURCES},
    {"load_values", NULL, AS_REPORTED},
    {"processors", "0", AS_REPORTED},
    {"user_lists", NULL, AS_WORDS, "users"},
    {"xuser_lists", NULL, AS_WORDS, "excluded-users"},
    {"projects", NULL, AS_WORDS, "projects"},
    {"xprojects", NULL, AS_WORDS, "excluded-projects"},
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
    {"type", "ACL", AS_TEXT, "department", userset_types},
    {"fshare", "0", AS_TEXT, "functional-shares", NULL, &functional_shares},
    {"oticket", "0", AS_TEXT, "tickets"},
    {"entries", NULL, AS_COMMAS, "members"},
    {0},
};

static const FormLine user_lines[] = {
    {"name", NULL, AS_NAME, "name"},
    {"oticket", "0", AS_TEXT, "tickets"},
    {"fshare", "0", AS_TEXT, "functional-shares", NULL, &functional_shares},
    {"delete_time", "0"},
    {"default_project", NULL, AS_TEXT, "default-project"},
    {0},
};

static const FormLine project_lines[] = {
    {"name", NULL, AS_NAME, "name"},
    {"oticket", "0", AS_TEXT, "tickets"},
    {"fshare", "0", AS_TEXT, "functional-shares", NULL, &functional_shares},
    {"acl", NULL, AS_WORDS, "users"},
    {"xacl", NULL, AS_WORDS, "excluded-users"},
    {0},
};

static const FormLine calendar_lines[] = {
    {"calendar_name", NULL, AS_NAME, "name"},
    {"year", NULL, AS_TEXT, "year"},
    {"week", NULL, AS_TEXT, "week"},
    {0},
};

static const FormLine quota_lines[] = {
    {"name", NULL, AS_NAME, "name"},
    {"description", NULL, AS_TEXT, "description"},
    {"enabled", "FALSE", AS_TEXT, "enabled", booleans},
    {0},
};

static const FormLine local_lines[] = {
    {"execd_spool_dir", "none"},
    {"mailer", "none", AS_TEXT, "mailer"},
    {"xterm", "none"},
    {"load_sensor", "none", AS_COMMAS, "load-sensors"},
    {"prolog", "none", AS_TEXT, "prolog"},
    {"epilog", "none", AS_TEXT, "epilog"},
    {"execd_params", "none"},
    {"gid_range", "none"},
    {"qlogin_command", "none"},
    {"qlogin_daemon", "none"},
    {"rlogin_command", "none"},
    {"rlogin_daemon", "none"},
    {"rsh_command", "none"},
    {"rsh_daemon", "none"},
    {0},
};

static const FormLine settings_lines[] = {
    {"execd_spool_dir", "none"},
    {"mailer", "none", AS_TEXT, "mailer"},
    {"xterm", "none"},
    {"load_sensor", "none", AS_COMMAS, "load-sensors"},
    {"prolog", "none", AS_TEXT, "prolog"},
    {"epilog", "none", AS_TEXT, "epilog"},
    {"shell_start_mode", "unix_behavior"},
    {"login_shells", "none", AS_COMMAS, "login-shells"},
    {"min_uid", "0"},
    {"min_gid", "0"},
    {"user_lists", "none", AS_WORDS, "users"},
    {"xuser_lists", "none", AS_WORDS, "excluded-users"},
    {"projects", "none", AS_WORDS, "projects"},
    {"xprojects", "none", AS_WORDS, "excluded-projects"},
    {"enforce_project", "false", AS_TEXT, "require-project", small_booleans},
    {"enforce_user", "auto"},
    {"load_report_time", "00:00:10", AS_TIME, "load-interval"},
    {"max_unheard", "00:01:00"},
    {"reschedule_unknown", "00:00:00"},
    {"loglevel", "log_warning"},
    {"administrator_mail", "none"},
    {"set_token_cmd", "none"},
    {"pag_cmd", "none"},
    {"token_extend_time", "none"},
    {"shepherd_cmd", "none"},
    {"qmaster_params", "none"},
    {"execd_params", "none"},
    {"reporting_params", "accounting=true reporting=false"},
    {"finished_jobs", "0"},
    {"gid_range", "none"},
    {"qlogin_command", "builtin"},
    {"qlogin_daemon", "builtin"},
    {"rlogin_command", "builtin"},
    {"rlogin_daemon", "builtin"},
    {"rsh_command", "builtin"},
    {"rsh_daemon", "builtin"},
    {"max_aj_instances", "0", AS_TEXT, "max-running-tasks", zero_is_all},
    {"max_aj_tasks", "0", AS_TEXT, "max-array-tasks", zero_is_all},
    {"max_u_jobs", "0", AS_TEXT, "max-jobs-per-user", zero_is_all},
    {"max_jobs", "0", AS_TEXT, "max-jobs", zero_is_all},
    {"auto_user_oticket", "0"},
    {"auto_user_fshare", "0"},
    {"auto_user_default_project", "none"},
    {"auto_user_delete_time", "0"},
    {"delegated_file_staging", "false"},
    {"reprioritize", "0"},
    {"jsv_url", "none", AS_SCRIPT_URL, "verifier"},
    {"jsv_allowed_mod", "none"},
    {"conf_version", "0"},
    {0},
};

static const FormLine scheduler_lines[] = {
    {"algorithm", "default"},
    {"schedule_interval", "0:0:0"},
    {"maxujobs", "0", AS_TEXT, "max-running-per-user", zero_is_all},
    {"queue_sort_method", "seqno", AS_TEXT, "host-order", host_orders},
    {"job_load_adjustments"},
    {"load_adjustment_decay_time", "0:0:0"},
    {"load_formula", "np_load_avg"},
    {"schedd_job_info", "true"},
    {"flush_submit_sec", "0"},
    {"flush_finish_sec", "0"},
    {"params", "none"},
    {"reprioritize_interval", "0:0:0"},
    {"halftime", "0", AS_TEXT, "half-life", NULL, &half_life},
    {"usage_weight_list", NULL, AS_TEXT, "billing", NULL, &usage_weights},
    {"compensation_factor", "1.000000"},
    {"weight_user", "0.250000"},
    {"weight_project", "0.250000"},
    {"weight_department", "0.250000"},
    {"weight_job", "0.250000"},
    {"weight_tickets_functional", "0", AS_TEXT, "weight-functional", NULL, &ticket_pool},
    {"weight_tickets_share", "0", AS_TEXT, "weight-fair-share", NULL, &ticket_pool},
    {"share_override_tickets", "TRUE"},
    {"share_functional_shares", "TRUE"},
    {"max_functional_jobs_to_schedule", "0"},
    {"report_pjob_tickets", "FALSE"},
    {"max_pending_tasks_per_job", "0"},
    {"halflife_decay_list", "none"},
    {"policy_hierarchy", "NONE"},
    {"weight_ticket", "0", AS_TEXT, "weight-fair-share", NULL, &ticket_weight},
    {"weight_waiting_time", "0", AS_TEXT, "weight-age", NULL, &age_weight},
    {"weight_deadline", "0", AS_TEXT, "weight-deadline", NULL, &deadline_weight},
    {"weight_urgency", "0.100000", AS_DECIMAL, "weight-urgency"},
    {"weight_priority", "1.000000", AS_DECIMAL, "weight-priority"},
    {"max_reservation", "1", AS_TEXT, "max-reservations"},
    {"default_duration", "INFINITY"},
    {0},
};

const Form queue_form = {"queue",
                         "queue",
                         "cluster queue",
                         21,
                         queue_lines,
                         NULL,
                         "jc_list d_rt rerun_limit rerun_limit_action"};
const Form pe_form = {"pe",
                      "pe",
                      "parallel environment",
                      18,
                      pe_lines,
                      "is not a parallel environment",
                      "used_slots bound_slots per_pe_task_prolog per_pe_task_epilog "
                      "daemon_forks_slaves master_forks_slaves"};
const Form host_form = {"host",
                        "exechost",
                        "exechost",
                        21,
                        host_lines,
                        "is not an execution host",
                        "license_constraints license_oversubscription"};
const Form hostgroup_form = {"hostgroup", "hostgroup", "host group", 0, hostgroup_lines};
const Form userset_form = {"userset", "userset", "userset", 7, userset_lines};
const Form user_form = {"user", "user", "user", 0, user_lines, "is not known as a user"};
const Form project_form = {"project", "project",     "project",
                           0,         project_lines, "is not known as a project"};
const Form calendar_form = {"calendar", "calendar",     "calendar",
                            16,         calendar_lines, "is not a calendar"};
const Form quota_form = {"quota", "resource_quota", "resource quota set", 12, quota_lines};
const Form local_form = {"host", NULL, "configuration", 28, local_lines};
const Form settings_form = {
    "settings",
    NULL,
    "configuration",
    28,
    settings_lines,
    NULL,
    "max_advance_reservations libjvm_path additional_jvm_args default_jc enforce_jc cgroups_params "
    "lost_job_timeout gdi_request_limits port_range"};
const Form scheduler_form = {"scheduler",
                             NULL,
                             "scheduler configuration",
                             33,
                             scheduler_lines,
                             NULL,
                             "fair_urgency_list backfilling prioritize_preemptees"};

const Form *form_find(const char *object, GError **error)
{
    const Form *const forms[] = {&queue_form,     &pe_form,       &host_form,
                                 &hostgroup_form, &userset_form,  &user_form,
                                 &project_form,   &calendar_form, &quota_form};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        if (g_str_equal(forms[i]->object, object)) {
            return forms[i];
        }
    }
    error_fill(error, ROTA_ERROR_INVALID, NULL,
               "Modification of object \"%s\" not supported; qconf -help lists the kinds", object);
    return NULL;
}

const FormLine *form_line(const Form *form, const char *key, GError **error)
{
    for (const FormLine *line = form->lines; line->key; line++) {
        if (g_str_equal(line->key, key)) {
            return line;
        }
    }
    error_fill(error, ROTA_ERROR_INVALID, NULL, "a %s has no attribute \"%s\"", form->noun, key);
    return NULL;
}
