#include "clients/dialect/draft.h"

#include "clients/dialect/slurm/shape.h"
#include "common/job_spec.h"
#include "common/path_template.h"
#include "common/text.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { SLURM_GRACE_S = 30 };

void draft_clear(Draft *draft)
{
    settings_clear(&draft->settings);
    wire_clear(WIRE(JobSpec), &draft->spec);
    wire_clear(WIRE(TextList), &draft->variables);
    wire_clear(WIRE(TextList), &draft->warnings);
}

/* umask() reads it only by changing it, which other threads would see. */
static uint32_t *read_umask(void)
{
    g_autofree char *status = NULL;
    g_file_get_contents("/proc/self/status", &status, NULL, NULL);
    const char *line = status ? strstr(status, "\nUmask:") : NULL;
    uint32_t mask = line ? strtoul(strchr(line, ':') + 1, NULL, 8) : 077;
    return g_memdup2(&mask, sizeof mask);
}

void draft_start(Draft *draft, Dialect dialect, Dialect command_dialect)
{
    JobSpec *spec = &draft->spec;
    spec->dialect = dialect;
    spec->command_dialect = command_dialect;
    text_set(&spec->submit_dir, draft->folder);
    draft->strict = command_dialect == DIALECT_SLURM;
    if (dialect == DIALECT_GRIDENGINE) {
        spec->hold_on_error = true;
        spec->exit_steers = true;
        spec->rerun_as_queue_says = true;
        return;
    }

    draft->export_all = true;
    draft_set_workdir(draft, ".");
    spec->needs.default_queue = true;
    spec->workdir_optional = true;
    spec->join_output = true;
    spec->truncate_output = true;
    spec->umask = read_umask();
    spec->rerun = true;
    spec->stop_signal = SIGTERM;
    spec->stop_grace_s = SLURM_GRACE_S;
}

/* "FILE:3: -l: text". The caller frees it. */
static char *about(const Setting *setting, const char *text)
{
    return g_strconcat(text_or(setting->origin, ""), setting->origin ? ": " : "",
                       option_name(setting->dialect, setting->option).text, ": ", text, NULL);
}

static bool apply_current(Draft *draft, GError **error)
{
    const Option *option = draft->current->option;
    if (option->uses & REFUSED) {
        return draft_refuse(error, "%s", option->text);
    }
    return !option->apply || option->apply(draft, draft->current->value, error);
}

static void forget_cleared(Settings *settings)
{
    const Setting *clear = settings_find(settings, "clear");
    if (clear) {
        guint count = clear - settings->val;
        g_auto(Settings) gone = {g_memdup2(settings->val, count * sizeof *clear), count};
        settings->len -= count;
        memmove(settings->val, clear, settings->len * sizeof *clear);
    }
}

bool draft_apply(Draft *draft, GError **error)
{
    forget_cleared(&draft->settings);
    WIRE_EACH (setting, &draft->settings) {
        g_autoptr(GError) cause = NULL;
        draft->current = setting;
        if (apply_current(draft, &cause)) {
            continue;
        }
        g_assert(cause);
        bool refused = cause->code == ROTA_ERROR_DENIED;
        if (refused && draft->purpose == DRAFT_TRANSLATE) {
            text_set(&setting->refusal, cause->message);
            continue;
        }
        g_autofree char *text = g_strconcat(refused ? "refused: " : "", cause->message, NULL);
        g_autofree char *message = about(setting, text);
        return error_set_about(error, cause->code, setting->option->name, "%s", message);
    }
    draft->current = NULL;
    return true;
}

static void name_output_files(JobSpec *spec)
{
    bool array = job_spec_is_array(spec);
    if (spec->dialect == DIALECT_SLURM) {
        const char *name = array ? "slurm-{job}_{task}.out" : "slurm-{job}.out";
        text_set(&spec->output.file_name, name);
        text_set(&spec->error.file_name, name);
        return;
    }

    /* The name is the user's own text, and must not lead out of the folder. */
    g_autoptr(GString) name = g_string_new(NULL);
    path_template_append_literal(name, text_or(spec->name, ""), -1);
    g_strdelimit(name->str, "/", '_');
    g_free(spec->output.file_name);
    g_free(spec->error.file_name);
    spec->output.file_name = g_strconcat(name->str, ".o{job}", array ? ".{task}" : "", NULL);
    spec->error.file_name = g_strconcat(name->str, ".e{job}", array ? ".{task}" : "", NULL);
}

static bool check_array_options(const JobSpec *spec, GError **error)
{
    if (job_spec_is_array(spec)) {
        return true;
    }
    WIRE_EACH (dependency, &spec->dependencies) {
        if (dependency->kind == AFTER_SAME_TASK) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "Can only specify \"-hold_jid_ad\" option with an array job (using "
                             "\"-t\" option)");
        }
    }
    return spec->task_limit == 0 ||
           error_set(error, ROTA_ERROR_INVALID,
                     "invalid \"task concurrency\" value: only an array has tasks to limit");
}

bool draft_finish(Draft *draft, GError **error)
{
    JobSpec *spec = &draft->spec;
    name_output_files(spec);
    if (draft->purpose == DRAFT_SUBMIT) {
        spec->task_aliases = job_spec_is_array(spec) && (spec->dialect == DIALECT_SLURM ||
                                                         spec->command_dialect == DIALECT_SLURM);
    }
    return check_array_options(spec, error) && slurm_shape_finish(draft, error) &&
           job_spec_check(spec, error);
}

const Setting *draft_earlier(const Draft *draft, const char *name)
{
    Settings earlier = {draft->settings.val, draft->current - draft->settings.val};
    return settings_find(&earlier, name);
}

void draft_set_workdir(Draft *draft, const char *template)
{
    GString *path = g_string_new(NULL);
    if (template[0] != '/' && !g_str_has_prefix(template, "{home}")) {
        path_template_append_literal(path, draft->folder, -1);
        template = g_str_equal(template, ".") ? "" : template;
        g_string_append(path, template[0] && !g_str_has_suffix(path->str, "/") ? "/" : "");
    }
    g_free(draft->spec.workdir);
    draft->spec.workdir = g_string_free(g_string_append(path, template), FALSE);
}

bool draft_set_name(Draft *draft, const char *value, GError **error)
{
    for (const char *at = value; *at; at++) {
        if (g_ascii_iscntrl(*at)) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "the name \"%s\" holds the control character 0x%02x", value, *at);
        }
    }
    text_set(&draft->spec.name, value);
    return value[0] != '\0' || error_set(error, ROTA_ERROR_INVALID, "the name is empty");
}

bool draft_set_account(Draft *draft, const char *value, G_GNUC_UNUSED GError **error)
{
    text_set(&draft->spec.account, value);
    draft->spec.account_is_project = draft->current->dialect == DIALECT_SLURM;
    return true;
}

bool draft_set_hold(Draft *draft, G_GNUC_UNUSED const char *value, G_GNUC_UNUSED GError **error)
{
    draft->spec.hold = true;
    return true;
}

void draft_request(Draft *draft, const char *name, const char *value, Scope scope, bool soft)
{
    RequestList *requests = &draft->spec.needs.requests;
    Request *found = NULL;
    WIRE_EACH (request, requests) {
        found = request->soft == soft && g_str_equal(request->name, name) ? request : found;
    }
    /* One over the limit is enough for job_spec_check(), and keeps this search short. */
    if (!found && requests->len > MAX_ITEMS) {
        return;
    }
    found = found ? found : WIRE_PUSH(requests);
    text_set(&found->name, name);
    text_set(&found->value, value);
    found->scope = scope;
    found->soft = soft;
}

void draft_drop_requests(Draft *draft, bool (*is_stale)(const Draft *draft, const Request *request))
{
    RequestList *requests = &draft->spec.needs.requests;
    g_auto(RequestList) before = *requests;
    *requests = (RequestList){0};
    WIRE_EACH (request, &before) {
        if (!is_stale(draft, request)) {
            *WIRE_PUSH(requests) = *request;
            *request = (Request){0};
        }
    }
}

void draft_note(Draft *draft, const char *entry, bool keep)
{
    g_auto(TextList) before = draft->spec.context;
    draft->spec.context = (TextList){0};
    size_t length = strcspn(entry, "=");
    WIRE_EACH (old, &before) {
        if (strcspn(*old, "=") != length || strncmp(*old, entry, length) != 0) {
            *WIRE_PUSH(&draft->spec.context) = g_steal_pointer(old);
        }
    }
    if (keep && draft->spec.context.len <= MAX_ITEMS) {
        text_list_add(&draft->spec.context, entry);
    }
}
