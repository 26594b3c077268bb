#include "clients/dialect/submission.h"

#include "clients/dialect/directives.h"
#include "clients/dialect/slurm/layout.h"
#include "common/job_spec.h"
#include "common/rpc/client.h"
#include "common/text.h"

#include <string.h>

static StartMode start_mode(const Submitter *submitter, Dialect dialect)
{
    if (!submitter->script) {
        return !submitter->command        ? START_LOGIN
               : submitter->without_shell ? START_COMMAND
                                          : START_COMMAND_IN_SHELL;
    }
    if (dialect == DIALECT_GRIDENGINE) {
        return START_SCRIPT_AS_QUEUE_SAYS;
    }
    return g_str_has_prefix(submitter->script, "#!") ? START_SCRIPT : START_SCRIPT_IN_SHELL;
}

bool submission_start(Draft *draft, const Submitter *submitter, Settings *overrides, GError **error)
{
    ScriptSource script = {text_or(submitter->command, "STDIN"), text_or(submitter->script, ""),
                           submitter->dialect, submitter->prefix};
    if (!submitter->prefix) {
        script.dialect = directives_dialect(script.text, submitter->dialect);
    }

    draft_start(draft, script.dialect, submitter->dialect);
    JobSpec *spec = &draft->spec;
    spec->start_mode = start_mode(submitter, script.dialect);
    spec->name = g_strdup(submitter->name);
    spec->command = g_strdup(submitter->command);
    for (char **argument = submitter->arguments; *argument; argument++) {
        text_list_add(&spec->arguments, *argument);
    }
    if (!directives_read(&script, &draft->settings, &draft->warnings, error)) {
        return false;
    }
    settings_take(&draft->settings, overrides);
    return true;
}

bool submission_check_unattended(const Draft *draft, GError **error)
{
    static const char *const names[] = {"jsv", "get-user-env", "sync", "wait"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const Setting *setting = settings_find(&draft->settings, names[i]);
        if (setting && (!setting->option->apply || draft->wait)) {
            return error_set(error, ROTA_ERROR_INVALID, "%s works only with %s",
                             option_name(setting->dialect, setting->option).text,
                             setting->dialect == DIALECT_SLURM ? "sbatch" : "qsub");
        }
    }
    return true;
}

/* ---- The environment ---- */

static guint hash_name(const void *entry)
{
    guint hash = 0;
    for (const char *at = entry; *at && *at != '='; at++) {
        hash = hash * 33 + (guchar)*at;
    }
    return hash;
}

static gboolean same_name(const void *one, const void *other)
{
    size_t length = strcspn(one, "=");
    return length == strcspn(other, "=") && memcmp(one, other, length) == 0;
}

/* Of the entries of one name, the last wins. */
static void set_entries(Environment *job, const GPtrArray *entries)
{
    g_autoptr(GHashTable) last = g_hash_table_new(hash_name, same_name);
    for (guint i = 0; i < entries->len; i++) {
        g_hash_table_add(last, entries->pdata[i]);
    }
    GString *block = g_string_new(NULL);
    for (guint i = 0; i < entries->len; i++) {
        const char *entry = entries->pdata[i];
        if (g_hash_table_lookup(last, entry) == entry && g_hash_table_remove(last, entry)) {
            g_string_append_len(block, entry, (gssize)strlen(entry) + 1);
        }
    }
    g_free(job->val);
    job->len = block->len;
    job->val = g_string_free(block, FALSE);
}

void submission_export(const Draft *draft, char **environment, Environment *job)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    for (guint at = 0; at < job->len; at += strlen(job->val + at) + 1) {
        g_ptr_array_add(entries, job->val + at);
    }
    for (char **entry = environment; draft->export_all && *entry; entry++) {
        if (strchr(*entry, '=')) {
            g_ptr_array_add(entries, *entry);
        }
    }
    g_auto(TextList) named = {0};
    WIRE_EACH (variable, &draft->variables) {
        const char *value = g_environ_getenv(environment, *variable);
        if (strchr(*variable, '=')) {
            g_ptr_array_add(entries, *variable);
        } else if (value || draft->spec.dialect == DIALECT_GRIDENGINE) {
            /* Grid Engine exports a name that has no value as empty, and Slurm leaves it out. */
            char *entry = *WIRE_PUSH(&named) = g_strconcat(*variable, "=", value, NULL);
            g_ptr_array_add(entries, entry);
        }
    }
    set_entries(job, entries);
}

/* What Grid Engine tells a job of where it came from. */
static void add_origin_variables(Draft *draft, char **environment, const char *host)
{
    static const char *const names[] = {"HOME", "LOGNAME", "MAIL", "PATH", "SHELL", "TZ"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *value = g_environ_getenv(environment, names[i]);
        if (value) {
            *WIRE_PUSH(&draft->variables) = g_strdup_printf("SGE_O_%s=%s", names[i], value);
        }
    }
    *WIRE_PUSH(&draft->variables) = g_strconcat("SGE_O_HOST=", host, NULL);
    *WIRE_PUSH(&draft->variables) = g_strconcat("SGE_O_WORKDIR=", draft->folder, NULL);
}

bool submission_finish(Draft *draft, const Submitter *submitter, Submission *submission,
                       GError **error)
{
    if (!draft_finish(draft, error)) {
        return false;
    }
    submission->submit_host = g_strdup(g_get_host_name());
    if (draft->spec.dialect == DIALECT_GRIDENGINE || submitter->dialect == DIALECT_GRIDENGINE) {
        add_origin_variables(draft, submitter->environment, submission->submit_host);
    }
    slurm_layout_export(draft);
    Payload *payload = &submission->payload;
    submission_export(draft, submitter->environment, &payload->environment);
    payload->script.val = g_strdup(submitter->script);
    payload->script.len = strlen(text_or(submitter->script, ""));

    submission->spec = draft->spec;
    draft->spec = (JobSpec){0};
    submission->strict = draft->strict;
    submission->dry_run = draft->dry_run;
    client_make_token(submission->token);
    return job_payload_check(payload, error);
}

bool submission_check_values(const Settings *settings, GError **error)
{
    static const char *const may_be_empty[] = {"C", "l", "P", NULL};
    WIRE_EACH (setting, settings) {
        const Option *option = setting->option;
        if (setting->dialect == DIALECT_GRIDENGINE && option->value && !*setting->value &&
            !g_strv_contains(may_be_empty, option->name)) {
            return error_set(error, ROTA_ERROR_INVALID, "%s%s-%s: the value is empty; give %s",
                             text_or(setting->origin, ""), setting->origin ? ": " : "",
                             option->name, option->value);
        }
    }
    return true;
}
