#include "qmaster/config/attributes.h"

#include "qmaster/sched/model/quota.h"

#include <stddef.h>

/* clang-format off */
#define USER_ACCESS(Type) \
    {"users", ATTRIBUTE_LIST, offsetof(Type, access.users), ""}, \
    {"excluded-users", ATTRIBUTE_LIST, offsetof(Type, access.excluded_users), ""}

#define PROJECT_ACCESS(Type) \
    {"projects", ATTRIBUTE_LIST, offsetof(Type, access.projects), ""}, \
    {"excluded-projects", ATTRIBUTE_LIST, offsetof(Type, access.excluded_projects), ""}

#define ENTITLEMENT(Type) \
    {"shares", ATTRIBUTE_COUNT, offsetof(Type, entitlement.shares), "0"}, \
    {"functional-shares", ATTRIBUTE_COUNT, offsetof(Type, entitlement.functional_shares), ""}, \
    {"tickets", ATTRIBUTE_COUNT, offsetof(Type, entitlement.tickets), "0"}

#define STANDING(Type) \
    ENTITLEMENT(Type), \
    {"classes", ATTRIBUTE_LIST, offsetof(Type, entitlement.classes), ""}, \
    {"default-class", ATTRIBUTE_NAME, offsetof(Type, entitlement.default_class), ""}, \
    {"max-runtime", ATTRIBUTE_TIME, offsetof(Type, entitlement.max_runtime_s), ""}, \
    LIMITS(Type, entitlement.limits)

#define LIMITS(Type, field) \
    {"limits", ATTRIBUTE_LIST, offsetof(Type, field.lists[SPAN_TOGETHER]), ""}, \
    {"user-limits", ATTRIBUTE_LIST, offsetof(Type, field.lists[SPAN_EACH_USER]), ""}, \
    {"job-limits", ATTRIBUTE_LIST, offsetof(Type, field.lists[SPAN_EACH_JOB]), ""}, \
    {"max-jobs", ATTRIBUTE_COUNT, offsetof(Type, field.max_jobs[SPAN_TOGETHER]), "INFINITY"}, \
    {"max-jobs-per-user", ATTRIBUTE_COUNT, offsetof(Type, field.max_jobs[SPAN_EACH_USER]), "INFINITY"}

#define HOOKS(Type) \
    {"prolog", ATTRIBUTE_TEXT, offsetof(Type, programs.prolog), ""}, \
    {"epilog", ATTRIBUTE_TEXT, offsetof(Type, programs.epilog), ""}, \
    {"health-check", ATTRIBUTE_TEXT, offsetof(Type, programs.health_check), ""}, \
    {"load-sensors", ATTRIBUTE_LIST, offsetof(Type, programs.load_sensors), ""}

#define GEAR(Type, unit, yes) \
    {"slot-unit", ATTRIBUTE_CHOICE, offsetof(Type, gear.slot_unit), unit, slot_units}, \
    {"confine-cores", ATTRIBUTE_BOOL, offsetof(Type, gear.confines), yes}, \
    {"find-gpus", ATTRIBUTE_BOOL, offsetof(Type, gear.finds_gpus), yes}
/* clang-format on */

static const char *const slot_units[] = {"thread", "core", NULL};
static const char *const host_orders[] = {"fill", "spread", NULL};
static const char *const sizes[] = {"short", "narrow", "wide", NULL};
static const char *const queue_types[] = {"batch", "interactive", "none", NULL};
static const char *const shell_modes[] = {"script", "queue", "stdin", NULL};
static const char *const initial_states[] = {"default", "enabled", "disabled", NULL};
static const char *const class_users[] = {"all", "owners", "non-owners", "listed", NULL};
static const char *const fates[] = {"requeue", "suspend", "cancel", NULL};
static const char *const class_hosts[] = {"own", "contributed", "campus", NULL};

const AttributeRule global_rules[] = {{0}};

const AttributeRule userset_rules[] = {
    {"name", ATTRIBUTE_NAME, offsetof(Userset, name)},
    {"members", ATTRIBUTE_LIST, offsetof(Userset, members), ""},
    {"department", ATTRIBUTE_BOOL, offsetof(Userset, is_department), "false"},
    ENTITLEMENT(Userset),
    {0},
};

const AttributeRule project_rules[] = {
    {"name", ATTRIBUTE_NAME, offsetof(Project, name)},
    {"parent", ATTRIBUTE_NAME, offsetof(Project, parent_name), ""},
    {"description", ATTRIBUTE_TEXT, offsetof(Project, description), ""},
    {"organization", ATTRIBUTE_TEXT, offsetof(Project, organization), ""},
    USER_ACCESS(Project),
    {"members-only", ATTRIBUTE_BOOL, offsetof(Project, members_only), "false"},
    {"grouping", ATTRIBUTE_BOOL, offsetof(Project, is_grouping), "false"},
    {"default-shares", ATTRIBUTE_COUNT, offsetof(Project, default_shares), "0"},
    STANDING(Project),
    {0},
};

const AttributeRule member_rules[] = {
    {"name", ATTRIBUTE_NAME, offsetof(Member, name)},
    STANDING(Member),
    {0},
};

const AttributeRule user_rules[] = {
    {"name", ATTRIBUTE_NAME, offsetof(User, name)},
    {"default-project", ATTRIBUTE_NAME, offsetof(User, default_project), ""},
    STANDING(User),
    {0},
};

const AttributeRule settings_rules[] = {
    {"managers", ATTRIBUTE_LIST, offsetof(Settings, managers), ""},
    {"operators", ATTRIBUTE_LIST, offsetof(Settings, operators), ""},
    {"admin-hosts", ATTRIBUTE_LIST, offsetof(Settings, admin_hosts), ""},
    {"submit-hosts", ATTRIBUTE_LIST, offsetof(Settings, submit_hosts), ""},
    {"mailer", ATTRIBUTE_PATH, offsetof(Settings, programs.mailer), "/usr/bin/mail"},
    HOOKS(Settings),
    GEAR(Settings, "thread", "true"),
    {"load-interval", ATTRIBUTE_TIME, offsetof(Settings, load_interval_s), "00:00:10"},
    {"host-lease", ATTRIBUTE_TIME, offsetof(Settings, host_lease_s), "INFINITY"},
    {"health-interval", ATTRIBUTE_TIME, offsetof(Settings, health_interval_s), "00:05:00"},
    {"health-timeout", ATTRIBUTE_TIME, offsetof(Settings, health_timeout_s), "00:01:00"},
    {"kill-timeout", ATTRIBUTE_TIME, offsetof(Settings, kill_timeout_s), "00:02:00"},
    {"limit-address-space", ATTRIBUTE_BOOL, offsetof(Settings, limits_address_space), "false"},
    {"private-folders", ATTRIBUTE_LIST, offsetof(Settings, private_folders), ""},
    {"login-shells", ATTRIBUTE_LIST, offsetof(Settings, login_shells), ""},
    {"verifier", ATTRIBUTE_PATH, offsetof(Settings, verifier), ""},
    USER_ACCESS(Settings),
    PROJECT_ACCESS(Settings),
    {"require-project", ATTRIBUTE_BOOL, offsetof(Settings, require_project), "false"},
    {"max-jobs", ATTRIBUTE_COUNT, offsetof(Settings, max_jobs), "INFINITY"},
    {"max-jobs-per-user", ATTRIBUTE_COUNT, offsetof(Settings, max_jobs_per_user), "INFINITY"},
    {"max-array-tasks", ATTRIBUTE_COUNT, offsetof(Settings, max_array_tasks), "INFINITY"},
    {"max-running-tasks", ATTRIBUTE_COUNT, offsetof(Settings, max_running_tasks), "INFINITY"},
    {"max-connections-per-user", ATTRIBUTE_COUNT, offsetof(Settings, max_connections_per_user),
     "32768"},
    {"max-requests-per-user", ATTRIBUTE_COUNT, offsetof(Settings, max_requests_per_user), "50000"},
    {"max-buffered-per-user", ATTRIBUTE_MEMORY, offsetof(Settings, max_buffered_per_user), "256M"},
    {"max-unknown-connections", ATTRIBUTE_COUNT, offsetof(Settings, max_unknown_connections),
     "16384"},
    {"max-token-lifetime", ATTRIBUTE_TIME, offsetof(Settings, max_pass_lifetime_s), "2160:00:00"},
    {"forget-hosts-after", ATTRIBUTE_TIME, offsetof(Settings, forget_hosts_s), "INFINITY"},
    {"keep-audit", ATTRIBUTE_TIME, offsetof(Settings, keep_audit_s), "17520:00:00"},
    {0},
};

const AttributeRule scheduler_rules[] = {
    {"host-order", ATTRIBUTE_CHOICE, offsetof(Policy, host_order), "fill", host_orders},
    {"max-running-per-user", ATTRIBUTE_COUNT, offsetof(Policy, max_running_per_user), "INFINITY"},
    {"weight-priority", ATTRIBUTE_DECIMAL, offsetof(Policy, weights[FACTOR_PRIORITY]), "1"},
    {"weight-urgency", ATTRIBUTE_DECIMAL, offsetof(Policy, weights[FACTOR_URGENCY]), "0.1"},
    {"weight-age", ATTRIBUTE_DECIMAL, offsetof(Policy, weights[FACTOR_AGE]), "0.01"},
    {"weight-fair-share", ATTRIBUTE_DECIMAL, offsetof(Policy, weights[FACTOR_FAIR_SHARE]), ""},
    {"weight-size", ATTRIBUTE_DECIMAL, offsetof(Policy, weights[FACTOR_SIZE]), "0.02"},
    {"weight-class", ATTRIBUTE_DECIMAL, offsetof(Policy, weights[FACTOR_CLASS]), "10"},
    {"weight-queue", ATTRIBUTE_DECIMAL, offsetof(Policy, weights[FACTOR_QUEUE]), "1"},
    {"weight-deadline", ATTRIBUTE_DECIMAL, offsetof(Policy, weights[FACTOR_DEADLINE]), "5"},
    {"weight-functional", ATTRIBUTE_DECIMAL, offsetof(Policy, weights[FACTOR_FUNCTIONAL]), "0"},
    {"weight-override", ATTRIBUTE_DECIMAL, offsetof(Policy, weights[FACTOR_OVERRIDE]), "2"},
    {"half-life", ATTRIBUTE_TIME, offsetof(Policy, half_life_s), "168:00:00"},
    {"billing", ATTRIBUTE_LIST, offsetof(Policy, billing_list), "slots=1"},
    {"size-favours", ATTRIBUTE_CHOICE, offsetof(Policy, favoured), "short", sizes},
    {"predict", ATTRIBUTE_BOOL, offsetof(Policy, predicts), "true"},
    {"patience", ATTRIBUTE_TIME, offsetof(Policy, patience_s), "04:00:00"},
    {"default-shares", ATTRIBUTE_COUNT, offsetof(Policy, default_shares), "1"},
    {"max-reservations", ATTRIBUTE_COUNT, offsetof(Policy, max_reservations), "1"},
    {0},
};

const AttributeRule calendar_rules[] = {
    {"name", ATTRIBUTE_NAME, offsetof(Calendar, name)},
    {"year", ATTRIBUTE_TEXT, offsetof(Calendar, year), ""},
    {"week", ATTRIBUTE_TEXT, offsetof(Calendar, week), ""},
    {0},
};

const AttributeRule host_rules[] = {
    {"name", ATTRIBUTE_NAME, offsetof(Host, name)},
    {"slots", ATTRIBUTE_COUNT, offsetof(Host, slots), ""},
    {"memory", ATTRIBUTE_MEMORY, offsetof(Host, memory), ""},
    {"features", ATTRIBUTE_LIST, offsetof(Host, feature_list), ""},
    USER_ACCESS(Host),
    PROJECT_ACCESS(Host),
    {"mailer", ATTRIBUTE_PATH, offsetof(Host, programs.mailer), ""},
    HOOKS(Host),
    GEAR(Host, "", ""),
    {0},
};

const AttributeRule hostgroup_rules[] = {
    {"name", ATTRIBUTE_NAME, offsetof(HostGroup, name)},
    {"hosts", ATTRIBUTE_LIST, offsetof(HostGroup, host_list), ""},
    {"owner", ATTRIBUTE_NAME, offsetof(HostGroup, owner), ""},
    {"dynamic", ATTRIBUTE_LIST, offsetof(HostGroup, dynamic_list), ""},
    {"resume-program", ATTRIBUTE_TEXT, offsetof(HostGroup, resume.program), ""},
    {"suspend-program", ATTRIBUTE_TEXT, offsetof(HostGroup, suspend.program), ""},
    {"resume-timeout", ATTRIBUTE_TIME, offsetof(HostGroup, resume.timeout_s), "00:10:00"},
    {"suspend-timeout", ATTRIBUTE_TIME, offsetof(HostGroup, suspend.timeout_s), "00:02:00"},
    {"resume-rate", ATTRIBUTE_COUNT, offsetof(HostGroup, resume.per_minute), "300"},
    {"suspend-rate", ATTRIBUTE_COUNT, offsetof(HostGroup, suspend.per_minute), "60"},
    {"idle-time", ATTRIBUTE_TIME, offsetof(HostGroup, idle_s), "00:10:00"},
    {"silence-time", ATTRIBUTE_TIME, offsetof(HostGroup, silence_s), "00:05:00"},
    {"retry-time", ATTRIBUTE_TIME, offsetof(HostGroup, retry_s), "00:05:00"},
    {"max-failures", ATTRIBUTE_COUNT, offsetof(HostGroup, max_failures), "10"},
    {0},
};

const AttributeRule queue_rules[] = {
    {"name", ATTRIBUTE_NAME, offsetof(QueueRules, name)},
    {"hosts", ATTRIBUTE_LIST, offsetof(QueueRules, host_list), ""},
    {"pes", ATTRIBUTE_LIST, offsetof(QueueRules, pe_list), ""},
    {"slots", ATTRIBUTE_COUNT, offsetof(QueueRules, slots), "INFINITY"},
    {"sequence", ATTRIBUTE_COUNT, offsetof(QueueRules, sequence), "0"},
    {"priority", ATTRIBUTE_COUNT, offsetof(QueueRules, priority), "0"},
    {"default", ATTRIBUTE_BOOL, offsetof(QueueRules, is_default), "false"},
    {"closed", ATTRIBUTE_BOOL, offsetof(QueueRules, is_closed), "false"},
    {"types", ATTRIBUTE_CHOICES, offsetof(QueueRules, types), "batch interactive", queue_types},
    {"max-runtime", ATTRIBUTE_TIME, offsetof(QueueRules, max_runtime_s), "INFINITY"},
    {"soft-runtime", ATTRIBUTE_TIME, offsetof(QueueRules, soft_runtime_s), "INFINITY"},
    {"default-runtime", ATTRIBUTE_TIME, offsetof(QueueRules, default_runtime_s), "INFINITY"},
    {"s_cpu", ATTRIBUTE_TIME, offsetof(QueueRules, limits[0]), "INFINITY"},
    {"h_cpu", ATTRIBUTE_TIME, offsetof(QueueRules, limits[1]), "INFINITY"},
    {"s_fsize", ATTRIBUTE_MEMORY, offsetof(QueueRules, limits[2]), "INFINITY"},
    {"h_fsize", ATTRIBUTE_MEMORY, offsetof(QueueRules, limits[3]), "INFINITY"},
    {"s_stack", ATTRIBUTE_MEMORY, offsetof(QueueRules, limits[4]), "INFINITY"},
    {"h_stack", ATTRIBUTE_MEMORY, offsetof(QueueRules, limits[5]), "INFINITY"},
    {"s_core", ATTRIBUTE_MEMORY, offsetof(QueueRules, limits[6]), "INFINITY"},
    {"h_core", ATTRIBUTE_MEMORY, offsetof(QueueRules, limits[7]), "INFINITY"},
    {"s_data", ATTRIBUTE_MEMORY, offsetof(QueueRules, limits[8]), "INFINITY"},
    {"h_data", ATTRIBUTE_MEMORY, offsetof(QueueRules, limits[9]), "INFINITY"},
    {"s_rss", ATTRIBUTE_MEMORY, offsetof(QueueRules, limits[10]), "INFINITY"},
    {"h_rss", ATTRIBUTE_MEMORY, offsetof(QueueRules, limits[11]), "INFINITY"},
    {"s_vmem", ATTRIBUTE_MEMORY, offsetof(QueueRules, limits[12]), "INFINITY"},
    {"h_vmem", ATTRIBUTE_MEMORY, offsetof(QueueRules, limits[13]), "INFINITY"},
    {"shell", ATTRIBUTE_PATH, offsetof(QueueRules, shell), "/bin/bash"},
    {"shell-mode", ATTRIBUTE_CHOICE, offsetof(QueueRules, shell_mode), "script", shell_modes},
    {"tmpdir", ATTRIBUTE_PATH, offsetof(QueueRules, tmpdir), "/tmp"},
    {"nice", ATTRIBUTE_INTEGER, offsetof(QueueRules, nice), "0"},
    {"rerun", ATTRIBUTE_BOOL, offsetof(QueueRules, rerun), "false"},
    {"notify", ATTRIBUTE_TIME, offsetof(QueueRules, notify_s), "00:01:00"},
    {"prolog", ATTRIBUTE_TEXT, offsetof(QueueRules, prolog), ""},
    {"epilog", ATTRIBUTE_TEXT, offsetof(QueueRules, epilog), ""},
    {"starter", ATTRIBUTE_TEXT, offsetof(QueueRules, starter), ""},
    {"suspend-method", ATTRIBUTE_TEXT, offsetof(QueueRules, suspend_method), ""},
    {"resume-method", ATTRIBUTE_TEXT, offsetof(QueueRules, resume_method), ""},
    {"terminate-method", ATTRIBUTE_TEXT, offsetof(QueueRules, terminate_method), ""},
    {"owners", ATTRIBUTE_LIST, offsetof(QueueRules, owners), ""},
    USER_ACCESS(QueueRules),
    PROJECT_ACCESS(QueueRules),
    {"calendar", ATTRIBUTE_NAME, offsetof(QueueRules, calendar_name), ""},
    {"initial-state", ATTRIBUTE_CHOICE, offsetof(QueueRules, initial_state), "default",
     initial_states},
    {"load-thresholds", ATTRIBUTE_LIST, offsetof(QueueRules, load_threshold_list), ""},
    {"suspend-thresholds", ATTRIBUTE_LIST, offsetof(QueueRules, suspend_threshold_list), ""},
    {"suspend-count", ATTRIBUTE_COUNT, offsetof(QueueRules, suspend_count), "1"},
    {"suspend-interval", ATTRIBUTE_TIME, offsetof(QueueRules, suspend_interval_s), "00:05:00"},
    {"subordinates", ATTRIBUTE_LIST, offsetof(QueueRules, subordinate_list), ""},
    {"subordinate-slots", ATTRIBUTE_COUNT, offsetof(QueueRules, subordinate_slots), "INFINITY"},
    {0},
};

const AttributeRule class_rules[] = {
    {"name", ATTRIBUTE_NAME, offsetof(JobClass, name)},
    {"users", ATTRIBUTE_CHOICE, offsetof(JobClass, users), "all", class_users},
    {"hosts", ATTRIBUTE_CHOICES, offsetof(JobClass, hosts), "contributed campus", class_hosts},
    {"max-runtime", ATTRIBUTE_TIME, offsetof(JobClass, max_runtime_s), "INFINITY"},
    {"priority", ATTRIBUTE_INTEGER, offsetof(JobClass, priority), "0"},
    {"default", ATTRIBUTE_BOOL, offsetof(JobClass, is_default), "false"},
    {"description", ATTRIBUTE_TEXT, offsetof(JobClass, description), ""},
    LIMITS(JobClass, limits),
    {"project-limits", ATTRIBUTE_LIST, offsetof(JobClass, limits.lists[SPAN_EACH_PROJECT]), ""},
    {"max-jobs-per-project", ATTRIBUTE_COUNT,
     offsetof(JobClass, limits.max_jobs[SPAN_EACH_PROJECT]), "INFINITY"},
    {"strict", ATTRIBUTE_BOOL, offsetof(JobClass, is_strict), "false"},
    {"usage-factor", ATTRIBUTE_DECIMAL, offsetof(JobClass, usage_factor), "1"},
    {"preempt", ATTRIBUTE_LIST, offsetof(JobClass, victim_list), ""},
    {"grace", ATTRIBUTE_TIME, offsetof(JobClass, grace_s), ""},
    {"when-preempted", ATTRIBUTE_CHOICE, offsetof(JobClass, fate), "requeue", fates},
    {"own-grace", ATTRIBUTE_TIME, offsetof(JobClass, own_grace_s), ""},
    {0},
};

const AttributeRule quota_rules[] = {
    {"name", ATTRIBUTE_NAME, offsetof(Quota, name)},
    {"enabled", ATTRIBUTE_BOOL, offsetof(Quota, enabled), "true"},
    {"description", ATTRIBUTE_TEXT, offsetof(Quota, description), ""},
    {0},
};

const AttributeRule quota_limit_rules[] = {
    {"name", ATTRIBUTE_NAME, offsetof(QuotaRule, name), ""},
    {"users", ATTRIBUTE_TEXT, offsetof(QuotaRule, filters[FACET_USER].text), ""},
    {"projects", ATTRIBUTE_TEXT, offsetof(QuotaRule, filters[FACET_PROJECT].text), ""},
    {"pes", ATTRIBUTE_TEXT, offsetof(QuotaRule, filters[FACET_PE].text), ""},
    {"queues", ATTRIBUTE_TEXT, offsetof(QuotaRule, filters[FACET_QUEUE].text), ""},
    {"hosts", ATTRIBUTE_TEXT, offsetof(QuotaRule, filters[FACET_HOST].text), ""},
    {"to", ATTRIBUTE_LIST, offsetof(QuotaRule, limit_list)},
    {0},
};
