#include "clients/dialect/gridengine/setters.h"

#include "clients/dialect/gridengine/values.h"
#include "clients/dialect/values.h"
#include "common/job_spec.h"
#include "common/path_template.h"
#include "common/pattern.h"
#include "common/text.h"

/* ---- Where and when it runs ---- */

bool gridengine_set_pe(Draft *draft, const char *value, GError **error)
{
    Needs *needs = &draft->spec.needs;
    const char *slots = strrchr(value, ' ');
    g_free(needs->pe);
    needs->pe = g_strndup(value, slots - value);
    /* It says the whole shape, so nothing stays of one that Slurm's options gave. */
    wire_clear(WIRE(RangeList), &needs->task_counts);
    needs->slots_per_task = needs->min_hosts = needs->max_hosts = needs->tasks_per_host = 0;
    return pattern_check(needs->pe, error) &&
           gridengine_parse_slots(slots + 1, &needs->task_counts, error);
}

bool gridengine_set_begin(Draft *draft, const char *value, GError **error)
{
    return gridengine_parse_moment(value, &draft->spec.begin_ms, error);
}

bool gridengine_set_deadline(Draft *draft, const char *value, GError **error)
{
    return gridengine_parse_moment(value, &draft->spec.deadline_ms, error);
}

bool gridengine_set_now(Draft *draft, const char *value, GError **error)
{
    return value_parse_yes_no(value, &draft->spec.needs.immediate, error);
}

bool gridengine_set_reserve(Draft *draft, const char *value, GError **error)
{
    return value_parse_yes_no(value, &draft->spec.needs.reserve, error);
}

bool gridengine_set_reservation(Draft *draft, const char *value, GError **error)
{
    text_set(&draft->spec.needs.reservation_name, "");
    bool valid = value_parse_count(value, 0, &draft->spec.needs.reservation, error);
    draft->strict |= draft->spec.needs.reservation && !draft_earlier(draft, "w");
    return valid;
}

bool gridengine_set_lead_queues(Draft *draft, const char *value, G_GNUC_UNUSED GError **error)
{
    if (draft_is_first(draft)) {
        wire_clear(WIRE(TextList), &draft->spec.needs.lead_queues);
    }
    text_list_add_split(&draft->spec.needs.lead_queues, value, ", ");
    return true;
}

bool gridengine_set_binding(Draft *draft, const char *value, GError **error)
{
    wire_clear(WIRE(Binding), &draft->spec.binding);
    return gridengine_parse_binding(value, &draft->spec.binding, error);
}

bool gridengine_set_share(Draft *draft, const char *value, GError **error)
{
    return value_parse_count(value, 0, &draft->spec.job_share, error);
}

bool gridengine_set_tickets(Draft *draft, const char *value, GError **error)
{
    return value_parse_count(value, 0, &draft->spec.override_tickets, error);
}

bool gridengine_set_priority(Draft *draft, const char *value, GError **error)
{
    int64_t priority = 0;
    bool valid = value_parse_integer(value, JOB_MIN_PRIORITY, JOB_MAX_PRIORITY, &priority, error);
    draft->spec.priority = (int32_t)priority;
    return valid;
}

bool gridengine_set_tasks(Draft *draft, const char *value, GError **error)
{
    wire_clear(WIRE(RangeList), &draft->spec.tasks);
    return gridengine_parse_tasks(value, &draft->spec.tasks, error);
}

bool gridengine_set_task_limit(Draft *draft, const char *value, GError **error)
{
    return value_parse_count(value, 0, &draft->spec.task_limit, error);
}

static bool follows_tasks(DependencyKind kind)
{
    return kind == AFTER_SAME_TASK || kind == AFTER_SAME_TASK_SUCCESS;
}

static void forget_dependencies(JobSpec *spec, DependencyKind like)
{
    g_auto(DependencyList) before = spec->dependencies;
    spec->dependencies = (DependencyList){0};
    spec->any_dependency = false;
    WIRE_EACH (dependency, &before) {
        if (follows_tasks(dependency->kind) != follows_tasks(like)) {
            *WIRE_PUSH(&spec->dependencies) = *dependency;
            *dependency = (Dependency){0};
        }
    }
}

static bool add_dependencies(Draft *draft, const char *value, DependencyKind kind, GError **error)
{
    if (draft_is_first(draft)) {
        forget_dependencies(&draft->spec, kind);
    }
    g_auto(TextList) jobs = {0};
    text_list_add_split(&jobs, g_ascii_strcasecmp(value, "NONE") == 0 ? "" : value, ", ");
    WIRE_EACH (job, &jobs) {
        Dependency *dependency = WIRE_PUSH(&draft->spec.dependencies);
        dependency->kind = kind;
        /* qsub -terse prints an array as 12.1-9:1, and scripts hand that on. */
        g_autofree char *id = g_strndup(*job, strcspn(*job, "."));
        bool has_tasks = value_is_number(id) && strchr(*job, ':');
        if (!has_tasks && !value_is_number(*job)) {
            dependency->name = g_strdup(*job);
        } else if (!value_parse_count(id, 0, &dependency->job, error)) {
            return false;
        } else if (dependency->job == 0) {
            draft->spec.dependencies.len--; /* the usual start of a chain: no job */
        }
    }
    return true;
}

bool gridengine_set_hold_jid(Draft *draft, const char *value, GError **error)
{
    return add_dependencies(draft, value, AFTER_END, error);
}

bool gridengine_set_hold_jid_ad(Draft *draft, const char *value, GError **error)
{
    return add_dependencies(draft, value, AFTER_SAME_TASK, error);
}

bool gridengine_set_rerun(Draft *draft, const char *value, GError **error)
{
    draft->spec.rerun_as_queue_says = false;
    return value_parse_yes_no(value, &draft->spec.rerun, error);
}

bool gridengine_set_notify(Draft *draft, G_GNUC_UNUSED const char *value,
                           G_GNUC_UNUSED GError **error)
{
    draft->spec.notify = true;
    return true;
}

/* ---- Its files and environment ---- */

static bool set_stream(Stream *stream, const char *value, GError **error)
{
    return gridengine_parse_by_host(value, gridengine_parse_path, &stream->path,
                                    &stream->host_paths, error);
}

bool gridengine_set_input(Draft *draft, const char *value, GError **error)
{
    return set_stream(&draft->spec.input, value, error);
}

bool gridengine_set_output(Draft *draft, const char *value, GError **error)
{
    return set_stream(&draft->spec.output, value, error);
}

bool gridengine_set_error(Draft *draft, const char *value, GError **error)
{
    if (draft->spec.dialect == DIALECT_SLURM && !draft_earlier(draft, "j")) {
        draft->spec.join_output = false;
    }
    return set_stream(&draft->spec.error, value, error);
}

bool gridengine_set_join(Draft *draft, const char *value, GError **error)
{
    return value_parse_yes_no(value, &draft->spec.join_output, error);
}

bool gridengine_set_workdir(Draft *draft, const char *value, GError **error)
{
    g_autofree char *template = gridengine_parse_path(text_or(value, "."), error);
    if (template) {
        draft_set_workdir(draft, template);
    }
    return template != NULL;
}

/* A shell's path is no template, so it may name only what is known now. */
static void fill_shell(const Draft *draft, char **shell)
{
    if (*shell && strchr(*shell, '{')) {
        g_autofree char *template = *shell;
        const Bearer *user = draft->user;
        *shell = path_template_fill(
            template, &(PathValues){.user = user ? user->owner.user : g_get_user_name(),
                                    .home = user ? user->home : g_get_home_dir()});
    }
}

bool gridengine_set_shell(Draft *draft, const char *value, GError **error)
{
    JobSpec *spec = &draft->spec;
    const bool parsed = gridengine_parse_by_host(value, gridengine_parse_path, &spec->shell,
                                                 &spec->host_shells, error);
    fill_shell(draft, &spec->shell);
    WIRE_EACH (own, &spec->host_shells) {
        fill_shell(draft, &own->value);
    }
    return parsed;
}

bool gridengine_set_display(Draft *draft, const char *value, G_GNUC_UNUSED GError **error)
{
    *WIRE_PUSH(&draft->variables) = g_strconcat("DISPLAY=", value, NULL);
    return true;
}

bool gridengine_set_variables(Draft *draft, const char *value, GError **error)
{
    guint first = draft->variables.len;
    value_split_assignments(value, &draft->variables);
    for (guint i = first; i < draft->variables.len; i++) {
        if (draft->variables.val[i][0] == '=') {
            return error_set(error, ROTA_ERROR_INVALID, "\"%s\" has a value with no name", value);
        }
    }
    return true;
}

bool gridengine_set_export_all(Draft *draft, G_GNUC_UNUSED const char *value,
                               G_GNUC_UNUSED GError **error)
{
    draft->export_all = true;
    return true;
}

/* ---- Notes and mail ---- */

bool gridengine_set_project(Draft *draft, const char *value, G_GNUC_UNUSED GError **error)
{
    text_set(&draft->spec.project, g_ascii_strcasecmp(value, "NONE") == 0 ? NULL : value);
    draft->spec.account_is_project = false;
    return true;
}

bool gridengine_set_context(Draft *draft, const char *value, G_GNUC_UNUSED GError **error)
{
    const char *option = draft->current->option->name;
    if (g_str_equal(option, "sc")) {
        wire_clear(WIRE(TextList), &draft->spec.context);
    }
    g_auto(TextList) entries = {0};
    value_split_assignments(value, &entries);
    WIRE_EACH (entry, &entries) {
        draft_note(draft, *entry, !g_str_equal(option, "dc"));
    }
    return true;
}

bool gridengine_set_mail_to(Draft *draft, const char *value, G_GNUC_UNUSED GError **error)
{
    if (draft_is_first(draft)) {
        wire_clear(WIRE(TextList), &draft->spec.mail_to);
    }
    text_list_add_split(&draft->spec.mail_to, value, ", ");
    return true;
}

bool gridengine_set_mail_events(Draft *draft, const char *value, GError **error)
{
    static const char letters[] = "beasn,";
    static const uint32_t events[] = {MAIL_BEGIN,   MAIL_END, MAIL_FAIL | MAIL_REQUEUE,
                                      MAIL_SUSPEND, 0,        0};
    if (value[0] == '\0' || value[strspn(value, letters)] != '\0') {
        return error_set(error, ROTA_ERROR_INVALID,
                         "Wrong mail options list format \"%s\"; use the letters b, e, a, s or n",
                         value);
    }
    JobSpec *spec = &draft->spec;
    spec->mail_events = draft_is_first(draft) || strchr(value, 'n') ? 0 : spec->mail_events;
    spec->mail_each_task = true;
    for (const char *letter = value; *letter; letter++) {
        spec->mail_events |= events[strchr(letters, *letter) - letters];
    }
    return true;
}

/* ---- How it is submitted ---- */

bool gridengine_set_sync(Draft *draft, const char *value, GError **error)
{
    return value_parse_yes_no(value, &draft->wait, error);
}

bool gridengine_set_checking(Draft *draft, const char *value, GError **error)
{
    if (strlen(value) != 1 || !strchr("ewnvp", value[0])) {
        return error_set(error, ROTA_ERROR_INVALID, "\"%s\" is not one of e, w, n, v and p", value);
    }
    draft->dry_run = strchr("vp", value[0]);
    draft->strict = strchr("evp", value[0]);
    return true;
}

bool gridengine_check_yes_no(G_GNUC_UNUSED Draft *draft, const char *value, GError **error)
{
    bool_t yes = false;
    return value_parse_yes_no(value, &yes, error);
}

bool gridengine_set_binary(Draft *draft, const char *value, GError **error)
{
    bool_t yes = false;
    return value_parse_yes_no(value, &yes, error) &&
           (!yes || !draft->current->line ||
            draft_refuse(error,
                         "a script can't say that it is no script; put it on the command line"));
}

bool gridengine_check_prefix(Draft *draft, G_GNUC_UNUSED const char *value, GError **error)
{
    return !draft->current->line ||
           draft_refuse(error, "a script can't change its own prefix; put it on the command line");
}

/* For an option whose "no" is what Rota does anyway. */
bool gridengine_accept_no(Draft *draft, const char *value, GError **error)
{
    bool_t yes = false;
    return value_parse_yes_no(value, &yes, error) &&
           (!yes || draft_refuse(error, "%s", draft->current->option->text));
}
