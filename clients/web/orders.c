#include "clients/web/orders.h"

#include "clients/alter.h"
#include "clients/dialect/directives.h"
#include "clients/dialect/script.h"
#include "clients/dialect/slurm/options.h"
#include "clients/dialect/slurm/refusal.h"
#include "common/config_object.h"
#include "common/ranges.h"
#include "common/text.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

/* ---- Fields ---- */

static bool refuse_type(const char *key, const char *wanted, GError **error)
{
    return error_set_about(error, ROTA_ERROR_INVALID, key, "%s must be %s", key, wanted);
}

static bool append_plain(GString *text, const json_t *value)
{
    if (json_is_integer(value)) {
        g_string_append_printf(text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (json_is_string(value)) {
        g_string_append(text, json_string_value(value));
    }
    return json_is_integer(value) || json_is_string(value);
}

static bool append_value(GString *word, const JobField *field, const json_t *value, GError **error)
{
    /* A local time would mean two moments in the hour that autumn repeats. */
    g_autoptr(GDateTime) time = field->form == FORM_MOMENT && json_is_string(value)
                                    ? g_date_time_new_from_iso8601(json_string_value(value), NULL)
                                    : NULL;
    if (time || (field->form == FORM_MOMENT && json_is_integer(value))) {
        g_string_append_printf(word, "uts%" PRId64,
                               time ? g_date_time_to_unix(time)
                                    : (int64_t)json_integer_value(value));
        return true;
    }
    bool is_plain = json_is_array(value) || append_plain(word, value);
    for (size_t i = 0; is_plain && i < json_array_size(value); i++) {
        is_plain = append_plain(g_string_append(word, i ? "," : ""), json_array_get(value, i));
    }
    return is_plain ||
           refuse_type(field->key, "a string, a whole number or a list of those", error);
}

static bool read_field(const JobField *field, const json_t *value, OptionUse use,
                       Settings *settings, GError **error)
{
    const bool is_flag = field->form == FORM_FLAG;
    if (is_flag && !json_is_boolean(value)) {
        return refuse_type(field->key, "true or false", error);
    }
    const char *option = is_flag && json_is_false(value) ? field->otherwise : field->option;
    if (!option) {
        return true;
    }
    g_autoptr(GString) word = g_string_new("--");
    g_string_append_printf(word, "%s%s", option, is_flag ? "" : "=");
    return (is_flag || append_value(word, field, value, error)) &&
           options_read(&(OptionPlace){&slurm_options, use, field->key},
                        &(char **){(char *[]){word->str, NULL}}, settings, error);
}

bool orders_read_fields(json_t *object, const JobField *fields, OptionUse use, Settings *settings,
                        GError **error)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (object, key, value) {
        const JobField *field = fields;
        while (field->key && !g_str_equal(field->key, key)) {
            field++;
        }
        if (!field->key) {
            return error_set_about(error, ROTA_ERROR_INVALID, key,
                                   "the field \"%s\" is not taken here; /openapi.json lists those "
                                   "that are",
                                   key);
        }
        if (field->form != FORM_OWN && !json_is_null(value) &&
            !read_field(field, value, use, settings, error)) {
            return false;
        }
    }
    return true;
}

bool orders_read_text(json_t *object, const char *key, const char **text, GError **error)
{
    const json_t *value = json_object_get(object, key);
    *text = json_is_string(value) ? json_string_value(value) : *text;
    return !value || json_is_null(value) || json_is_string(value) ||
           refuse_type(key, "a string", error);
}

bool orders_read_texts(json_t *object, const char *key, GStrv *texts, GError **error)
{
    const json_t *list = json_object_get(object, key);
    bool are_texts = !list || json_is_null(list) || json_is_array(list);
    *texts = g_new0(char *, json_array_size(list) + 1);
    for (size_t i = 0; are_texts && i < json_array_size(list); i++) {
        (*texts)[i] = g_strdup(json_string_value(json_array_get(list, i)));
        are_texts = (*texts)[i] != NULL;
    }
    return are_texts || refuse_type(key, "a list of strings", error);
}

/* ---- Submitting and changing ---- */

/* An option that Rota refuses is the request's fault, and no lack of right. */
static bool apply(Client *client, Draft *draft, GError **error)
{
    g_auto(Config) config = {0};
    const ConfigQuery query = {true, {2, (char *[]){"class", "complex"}}};
    if (settings_find(&draft->settings, "l") &&
        !client_call(client, PROC_GET_CONFIG, &query, &config, error)) {
        return false;
    }
    draft->config = config.objects.len > 0 ? &config.objects : NULL;
    const bool applied = submission_check_values(&draft->settings, error) &&
                         draft_apply(draft, error) && submission_check_unattended(draft, error);
    draft->config = NULL;
    if (!applied && (*error)->code == ROTA_ERROR_DENIED) {
        (*error)->code = ROTA_ERROR_INVALID;
    }
    return applied;
}

static void add_warnings(TextList *warnings, const TextList *own, const Receipt *receipt)
{
    WIRE_EACH (warning, own) {
        text_list_add(warnings, *warning);
    }
    text_list_add_split(warnings, receipt->remarks, "\n");
    text_list_add_split(warnings, receipt->warning, "");
}

static char *take_script(const JobOrder *order, GError **error)
{
    g_autofree char *script = script_take(
        g_string_new_len(order->submitter.script, (gssize)order->script_size), "the script", error);
    if (script && !script[strspn(script, " \t\n")]) {
        error_fill(error, ROTA_ERROR_INVALID, NULL, "the script is empty");
        return NULL;
    }
    return g_steal_pointer(&script);
}

static void hash_text(crypto_generichash_state *state, const char *text)
{
    crypto_generichash_update(state, (const uint8_t *)text, strlen(text) + 1);
}

/* A request that is sent again under the same key then makes no second job. Another request under
 * that key must not be taken for it, and lost. */
static void take_key(const Exchange *exchange, Token token)
{
    const char *key = attributes_get(&exchange->headers, "idempotency-key");
    if (!text_is_set(key)) {
        return;
    }
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, TOKEN_SIZE);
    hash_text(&state, key);
    WIRE_EACH (argument, &exchange->query) {
        hash_text(&state, argument->name);
        hash_text(&state, argument->value);
    }
    hash_text(&state, exchange->body->str);
    crypto_generichash_final(&state, (uint8_t *)token, TOKEN_SIZE);
}

bool orders_submit(Exchange *exchange, JobOrder *order, Receipt *receipt, TextList *warnings,
                   GError **error)
{
    const char *home = text_or(exchange->bearer.home, "/");
    g_autofree char *folder = g_canonicalize_filename(text_or(order->directory, "."), home);
    g_autofree char *script = order->submitter.script ? take_script(order, error) : NULL;
    if (order->submitter.script && !script) {
        return false;
    }
    Submitter submitter = order->submitter;
    submitter.script = script;
    submitter.dialect = directives_dialect(text_or(script, ""), submitter.dialect);
    g_auto(Draft) draft = {.folder = folder, .user = &exchange->bearer};
    if (!submission_start(&draft, &submitter, &order->settings, error)) {
        return false;
    }
    draft.export_all = true;
    if (order->directory) {
        draft_set_workdir(&draft, ".");
    }
    if (!apply(exchange->client, &draft, error)) {
        return false;
    }
    draft.spec.needs.runtime_s = order->runtime_s ? order->runtime_s : draft.spec.needs.runtime_s;
    order->dry_run = draft.dry_run = draft.dry_run || order->dry_run;
    g_auto(Submission) submission = {0};
    if (!submission_finish(&draft, &submitter, &submission, error)) {
        return false;
    }
    take_key(exchange, submission.token);
    const bool submitted = slurm_submit(exchange->client, &submission, receipt, error);
    add_warnings(warnings, &draft.warnings, receipt);
    return submitted;
}

typedef struct {
    Exchange *exchange;
    const JobOrder *order;
    TextList warnings;
} Change;

static bool edit(Alteration *alteration, G_GNUC_UNUSED const JobView *view, void *data,
                 GError **error)
{
    Change *change = data;
    g_autofree char *folder = g_strdup(text_or(alteration->spec.submit_dir, "/"));
    g_auto(Draft) draft = {DRAFT_ALTER, folder, &change->exchange->bearer};
    wire_copy(WIRE(JobSpec), &alteration->spec, &draft.spec);
    WIRE_EACH (setting, &change->order->settings) {
        const Option *option = setting->option;
        if (!option->apply && !(option->uses & REFUSED) && !g_str_equal(option->name, "soft") &&
            !g_str_equal(option->name, "hard")) {
            return error_set(error, ROTA_ERROR_INVALID, "%s works only with qalter",
                             option_name(setting->dialect, option).text);
        }
        settings_add(&draft.settings, setting->dialect, option, setting->value, setting->origin)
            ->soft = setting->soft;
    }
    if (!apply(change->exchange->client, &draft, error)) {
        return false;
    }
    if (draft.variables.len > 0 || draft.export_all || draft.dry_run) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "a job's variables are changed, and a change is tried, only with qalter");
    }
    if (change->order->runtime_s != 0) {
        draft.spec.needs.runtime_s = change->order->runtime_s;
    }
    if (!draft_finish(&draft, error)) {
        return false;
    }
    const JobSpec before = alteration->spec;
    const TextList earlier = change->warnings;
    alteration->spec = draft.spec;
    alteration->strict = true;
    change->warnings = draft.warnings;
    draft.spec = before;
    draft.warnings = earlier;
    return true;
}

bool orders_change(Exchange *exchange, uint32_t job, const JobOrder *order, TextList *warnings,
                   GError **error)
{
    Change change = {exchange, order};
    g_auto(Receipt) receipt = {0};
    const bool changed = job_alter(exchange->client, job, edit, &change, &receipt, error);
    add_warnings(warnings, &change.warnings, &receipt);
    wire_clear_TextList(&change.warnings);
    return changed;
}

/* ---- Steering ---- */

bool orders_control(Exchange *exchange, const Control *control, uint64_t *tasks, GError **error)
{
    static const struct {
        ErrorCode code;
        const char *words;
    } failures[] = {
        [VERDICT_NO_JOB] = {ROTA_ERROR_NO_JOB, "is not in the queue"},
        [VERDICT_NO_TASK] = {ROTA_ERROR_NO_JOB, "has no such task left"},
        [VERDICT_DENIED] = {ROTA_ERROR_DENIED, "is another user's, or is held by an admin"},
        [VERDICT_WRONG_STATE] = {ROTA_ERROR_WRONG_STATE, "is in no state for that"},
    };
    g_auto(EffectList) effects = {0};
    if (!jobs_control(exchange->client, control, &effects, error)) {
        return false;
    }
    Verdict worst = VERDICT_NO_JOB;
    *tasks = 0;
    WIRE_EACH (effect, &effects) {
        *tasks += effect->verdict <= VERDICT_ALREADY ? ranges_count(&effect->tasks) : 0;
        worst = CLAMP(effect->verdict, worst, VERDICT_WRONG_STATE);
    }
    return *tasks > 0 || error_set(error, failures[worst].code, "job %u %s",
                                   control->targets.val->job, failures[worst].words);
}

bool orders_release(Exchange *exchange, Target *target, uint64_t *tasks, GError **error)
{
    const Bearer *bearer = &exchange->bearer;
    Control control = {ACTION_CLEAR_ERROR, {1, target}};
    g_auto(EffectList) effects = {0};
    if (!jobs_control(exchange->client, &control, &effects, error)) {
        return false;
    }
    control.action = ACTION_RELEASE;
    control.holds =
        HOLD_USER | HOLD_OPERATOR | (bearer->is_operator && !bearer->is_manager ? 0 : HOLD_SYSTEM);
    return orders_control(exchange, &control, tasks, error);
}
