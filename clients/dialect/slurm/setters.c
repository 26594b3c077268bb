#include "clients/dialect/slurm/setters.h"

#include "clients/dialect/script.h"
#include "clients/dialect/slurm/values.h"
#include "clients/dialect/values.h"
#include "common/hostlist.h"
#include "common/job_spec.h"
#include "common/pattern.h"
#include "common/site.h"
#include "common/text.h"
#include "common/units.h"

enum { DEFAULT_NICE = 100, DEFAULT_WARNING_S = 60, MAX_WARNING_S = 65535 };

/* ---- When it runs ---- */

bool slurm_set_throttle(Draft *draft, const char *value, GError **error)
{
    return value_parse_count(value, 0, &draft->spec.task_limit, error);
}

bool slurm_set_array(Draft *draft, const char *value, GError **error)
{
    g_autofree char *list = g_strdup(value + (value[0] == '['));
    if (value[0] == '[' && strchr(list, ']')) {
        char *close = strchr(list, ']');
        memmove(close, close + 1, strlen(close));
    }
    char *limit = strchr(list, '%');
    if (limit) {
        *limit++ = '\0';
    }
    wire_clear(WIRE(RangeList), &draft->spec.tasks);
    return slurm_parse_tasks(list, &draft->spec.tasks, error) &&
           slurm_set_throttle(draft, limit ? limit : "0", error);
}

bool slurm_set_begin(Draft *draft, const char *value, GError **error)
{
    return slurm_parse_moment(value, &draft->spec.begin_ms, error);
}

static bool add_predecessors(JobSpec *spec, DependencyKind kind, char **jobs, GError **error)
{
    for (char **job = jobs; *job; job++) {
        if (strchr(*job, '+')) {
            return draft_refuse(error, "the delay in \"%s\" can't be kept; use --begin", *job);
        }
        Dependency *dependency = WIRE_PUSH(&spec->dependencies);
        dependency->kind = kind;
        if (!slurm_parse_job(*job, &dependency->job, &dependency->tasks, error)) {
            return false;
        }
    }
    return true;
}

/* `kind` is that of the item before, which a bare id continues. */
static bool add_dependency(JobSpec *spec, const char *item, DependencyKind *kind, GError **error)
{
    static const struct {
        const char *name;
        DependencyKind kind;
    } kinds[] = {{"after", AFTER_START},
                 {"afterany", AFTER_END},
                 {"afterok", AFTER_SUCCESS},
                 {"afternotok", AFTER_FAILURE},
                 {"aftercorr", AFTER_SAME_TASK_SUCCESS},
                 {"afterburstbuffer", AFTER_END}};

    if (g_ascii_strcasecmp(item, "singleton") == 0) {
        WIRE_PUSH(&spec->dependencies)->kind = AFTER_NAMESAKES;
        return true;
    }
    g_auto(GStrv) parts = g_strsplit(item, ":", -1);
    if (g_ascii_isdigit(item[0])) {
        return add_predecessors(spec, *kind, parts, error);
    }
    for (size_t i = 0; parts[1] && i < G_N_ELEMENTS(kinds); i++) {
        if (g_ascii_strcasecmp(parts[0], kinds[i].name) == 0) {
            *kind = kinds[i].kind;
            return add_predecessors(spec, *kind, parts + 1, error);
        }
    }
    return error_set(error, ROTA_ERROR_INVALID,
                     "\"%s\" is not singleton, or after, afterany, afterok, afternotok or "
                     "aftercorr with :JOB",
                     item);
}

bool slurm_set_dependency(Draft *draft, const char *value, GError **error)
{
    JobSpec *spec = &draft->spec;
    wire_clear(WIRE(DependencyList), &spec->dependencies);
    spec->any_dependency = strchr(value, '?') != NULL;
    if (spec->any_dependency && strchr(value, ',')) {
        return error_set(error, ROTA_ERROR_INVALID, "\"%s\" mixes , and ?; use one of them", value);
    }
    g_auto(TextList) items = {0};
    text_list_add_split(&items, g_str_equal(value, "0") ? "" : value, ",?");
    DependencyKind kind = AFTER_END;
    WIRE_EACH (item, &items) {
        if (!add_dependency(spec, *item, &kind, error)) {
            return false;
        }
    }
    return true;
}

bool slurm_set_kill_on_invalid(Draft *draft, const char *value, GError **error)
{
    return value_parse_yes_no(value, &draft->spec.cancel_if_never, error);
}

bool slurm_set_nice(Draft *draft, const char *value, GError **error)
{
    int64_t nice = DEFAULT_NICE;
    bool valid = !*value || value_parse_integer(value, -MAX_TASK, MAX_TASK, &nice, error);
    draft->spec.priority = (int32_t)CLAMP(-nice, JOB_MIN_PRIORITY, JOB_MAX_PRIORITY);
    return valid;
}

bool slurm_set_priority(Draft *draft, const char *value, GError **error)
{
    int64_t priority = JOB_MAX_PRIORITY;
    bool valid = g_ascii_strcasecmp(value, "top") == 0 ||
                 value_parse_integer(value, 0, UINT32_MAX, &priority, error);
    draft->spec.priority = (int32_t)MIN(priority, JOB_MAX_PRIORITY);
    return valid && (priority > 0 || draft_refuse(error, "0 would hold the job; use a hold"));
}

bool slurm_set_time(Draft *draft, const char *value, GError **error)
{
    return slurm_parse_duration(value, &draft->spec.needs.runtime_s, error);
}

bool slurm_set_least_time(Draft *draft, const char *value, GError **error)
{
    int64_t seconds = 0;
    bool valid = slurm_parse_duration(value, &seconds, error);
    draft->spec.needs.least_runtime_s = MAX(seconds, 0);
    return valid;
}

bool slurm_set_deadline(Draft *draft, const char *value, GError **error)
{
    return slurm_parse_moment(value, &draft->spec.finish_ms, error);
}

bool slurm_set_signal(Draft *draft, const char *value, GError **error)
{
    JobSpec *spec = &draft->spec;
    size_t flags = strchr(value, ':') ? strspn(value, "BRbr") : 0;
    spec->warn_script_only = memchr(value, 'B', flags) || memchr(value, 'b', flags);
    const char *rest = value + flags + (flags > 0 && value[flags] == ':');
    g_autofree char *name = g_strndup(rest, strcspn(rest, "@"));
    const char *time = strchr(rest, '@');
    int64_t seconds = DEFAULT_WARNING_S;
    bool valid = slurm_parse_signal(name, &spec->warn_signal, error) &&
                 (!time || value_parse_integer(time + 1, 0, MAX_WARNING_S, &seconds, error));
    spec->warn_before_s = (uint32_t)seconds;
    return valid;
}

bool slurm_set_requeue(Draft *draft, const char *value, GError **error)
{
    /* Only scontrol gives it a value. */
    draft->spec.rerun = !g_str_equal(value, "0");
    return value[0] == '\0' || g_str_equal(value, "0") || g_str_equal(value, "1") ||
           value_parse_yes_no(value, &draft->spec.rerun, error);
}

bool slurm_set_no_requeue(Draft *draft, G_GNUC_UNUSED const char *value,
                          G_GNUC_UNUSED GError **error)
{
    draft->spec.rerun = false;
    return true;
}

/* ---- Where it runs ---- */

bool slurm_set_partition(Draft *draft, const char *value, G_GNUC_UNUSED GError **error)
{
    wire_clear(WIRE(TextList), &draft->spec.needs.queues);
    text_list_add_split(&draft->spec.needs.queues, value, ",");
    return true;
}

bool slurm_set_qos(Draft *draft, const char *value, G_GNUC_UNUSED GError **error)
{
    text_set(&draft->spec.needs.class_name, value);
    return true;
}

bool slurm_set_reservation(Draft *draft, const char *value, GError **error)
{
    draft->spec.needs.reservation = 0;
    text_set(&draft->spec.needs.reservation_name, value);
    return !strchr(value, ',') || draft_refuse(error, "a job runs in one reservation; name one");
}

static bool set_features(char **pattern, const char *value, GError **error)
{
    text_set(pattern, value);
    g_strdelimit(*pattern, ",", '&');
    if (strpbrk(value, "[*")) {
        return draft_refuse(error, "\"%s\" counts or matches nodes; use only &, | and ( )", value);
    }
    return value[0] == '\0' || pattern_check(*pattern, error);
}

bool slurm_set_constraint(Draft *draft, const char *value, GError **error)
{
    return set_features(&draft->spec.needs.constraint, value, error);
}

bool slurm_set_preference(Draft *draft, const char *value, GError **error)
{
    return set_features(&draft->spec.needs.preference, value, error);
}

/* A node that the job has to itself has no other user's jobs either. */
bool slurm_set_exclusive(Draft *draft, const char *value, GError **error)
{
    draft->spec.needs.exclusive = true;
    return value[0] == '\0' || value_is_one_of(value, "exclusive|user|mcs") ||
           error_set(error, ROTA_ERROR_INVALID, "\"%s\" is neither user nor mcs", value);
}

bool slurm_check_cluster(G_GNUC_UNUSED Draft *draft, const char *value, GError **error)
{
    g_auto(TextList) names = {0};
    text_list_add_split(&names, value, ",");
    return text_list_contains(&names, CLUSTER_NAME) || text_list_contains(&names, "all") ||
           draft_refuse(error, "this cluster is " CLUSTER_NAME ", and ROTA_QMASTER names another");
}

static bool set_hosts(const Draft *draft, TextList *hosts, const char *value, bool is_file,
                      GError **error)
{
    wire_clear(WIRE(TextList), hosts);
    if (is_file && draft->purpose == DRAFT_TRANSLATE) {
        return true;
    }
    g_autofree char *text = is_file ? script_read(value, error) : g_strdup(value);
    g_auto(TextList) named = {0};
    if (!text || !hostlist_expand(text, &named, error)) {
        return false;
    }
    /* A machine file names a host once for each task. */
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    WIRE_EACH (host, &named) {
        if (g_hash_table_add(seen, *host)) {
            text_list_add(hosts, *host);
        }
    }
    return true;
}

bool slurm_set_nodelist(Draft *draft, const char *value, GError **error)
{
    return set_hosts(draft, &draft->spec.needs.required_hosts, value, strchr(value, '/'), error);
}

bool slurm_set_nodefile(Draft *draft, const char *value, GError **error)
{
    return set_hosts(draft, &draft->spec.needs.required_hosts, value, true, error);
}

bool slurm_set_exclude(Draft *draft, const char *value, GError **error)
{
    return set_hosts(draft, &draft->spec.needs.excluded_hosts, value, strchr(value, '/'), error);
}

bool slurm_set_tmp(Draft *draft, const char *value, GError **error)
{
    int64_t bytes = 0;
    if (!slurm_parse_memory(value, &bytes, error)) {
        return false;
    }
    draft_request(draft, "tmp", units_memory(bytes).text, SCOPE_HOST, false);
    return true;
}

/* ---- Notes, mail, and how it is submitted ---- */

bool slurm_set_comment(Draft *draft, const char *value, G_GNUC_UNUSED GError **error)
{
    text_set(&draft->spec.comment, value);
    return true;
}

bool slurm_set_wckey(Draft *draft, const char *value, G_GNUC_UNUSED GError **error)
{
    g_autofree char *entry = g_strconcat("wckey=", value, NULL);
    draft_note(draft, entry, value[0] != '\0');
    return true;
}

static bool add_mail_type(Draft *draft, const char *type, GError **error)
{
    static const struct {
        const char *name;
        uint32_t events;
    } types[] = {
        {"BEGIN", MAIL_BEGIN},
        {"END", MAIL_END},
        {"FAIL", MAIL_FAIL},
        {"REQUEUE", MAIL_REQUEUE},
        {"ALL", MAIL_BEGIN | MAIL_END | MAIL_FAIL | MAIL_REQUEUE},
        {"STAGE_OUT"}, /* nothing is staged, so it never comes to that */
        {"TIME_LIMIT", MAIL_TIMEOUT},
        {"TIME_LIMIT_50", MAIL_TIME_50},
        {"TIME_LIMIT_80", MAIL_TIME_80},
        {"TIME_LIMIT_90", MAIL_TIME_90},
    };
    JobSpec *spec = &draft->spec;
    if (g_ascii_strcasecmp(type, "NONE") == 0) {
        spec->mail_events = 0;
        return true;
    }
    if (g_ascii_strcasecmp(type, "INVALID_DEPEND") == 0) {
        return draft_refuse(error, "only a job that starts sends mail; leave out %s", type);
    }
    if (g_ascii_strcasecmp(type, "ARRAY_TASKS") == 0) {
        spec->mail_each_task = true;
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (g_ascii_strcasecmp(type, types[i].name) == 0) {
            spec->mail_events |= types[i].events;
            return true;
        }
    }
    return error_set(error, ROTA_ERROR_INVALID,
                     "\"%s\" is not BEGIN, END, FAIL, REQUEUE, ALL, TIME_LIMIT[_50|_80|_90], "
                     "ARRAY_TASKS or NONE",
                     type);
}

bool slurm_set_mail_type(Draft *draft, const char *value, GError **error)
{
    if (draft_is_first(draft)) {
        draft->spec.mail_events = 0;
        draft->spec.mail_each_task = false;
    }
    g_auto(TextList) types = {0};
    text_list_add_split(&types, value, ",");
    WIRE_EACH (type, &types) {
        if (!add_mail_type(draft, *type, error)) {
            return false;
        }
    }
    return true;
}

bool slurm_set_mail_user(Draft *draft, const char *value, G_GNUC_UNUSED GError **error)
{
    wire_clear(WIRE(TextList), &draft->spec.mail_to);
    text_list_add_split(&draft->spec.mail_to, value, ", ");
    return true;
}

bool slurm_set_wait(Draft *draft, G_GNUC_UNUSED const char *value, G_GNUC_UNUSED GError **error)
{
    draft->wait = true;
    return true;
}

bool slurm_set_test_only(Draft *draft, G_GNUC_UNUSED const char *value,
                         G_GNUC_UNUSED GError **error)
{
    draft->dry_run = true;
    return true;
}

bool slurm_check_wait_all_nodes(G_GNUC_UNUSED Draft *draft, const char *value, GError **error)
{
    int64_t number = 0;
    return value_parse_integer(value, 0, 1, &number, error);
}

bool slurm_check_sampling(G_GNUC_UNUSED Draft *draft, const char *value, GError **error)
{
    g_auto(TextList) items = {0};
    text_list_add_split(&items, value, ",");
    WIRE_EACH (item, &items) {
        if (!value_is_number(*item + (g_str_has_prefix(*item, "task=") ? strlen("task=") : 0)) &&
            !g_str_has_suffix(*item, "=0")) {
            return draft_refuse(error, "only tasks are measured; leave out %s", *item);
        }
    }
    return true;
}

bool slurm_check_only(Draft *draft, const char *value, GError **error)
{
    const Option *option = draft->current->option;
    g_autofree char *choices = g_strdelimit(g_strdup(option->value), "[]", '|');
    return (*value && value_is_one_of(value, choices)) || draft_refuse(error, "%s", option->text);
}
