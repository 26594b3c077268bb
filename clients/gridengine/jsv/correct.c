/* From the parameters that a JSV has set back to the job. Most go through qsub's own options. */
#include "clients/dialect/gridengine/options.h"
#include "clients/dialect/gridengine/resources.h"
#include "clients/dialect/values.h"
#include "clients/gridengine/jsv/parameters.h"
#include "clients/report/print.h"
#include "common/config_object.h"
#include "common/pattern.h"
#include "common/text.h"

typedef struct {
    const AttributeList *before;
    GHashTable *changes;
    Draft draft;
} Correction;

typedef struct Rule Rule;
struct Rule {
    const char *parameters; /* a pattern; the rule is applied once, however many have changed */
    bool (*apply)(Correction *correction, const Rule *rule, GError **error);
    const char *option; /* if it is not the parameter's name */
    const char *unset;  /* the option's value that stands for none, if it is not "" */
};

static const char *value_or(const Correction *correction, const char *name, const char *unset)
{
    const char *changed = g_hash_table_lookup(correction->changes, name);
    return text_or(changed ? changed : attributes_get(correction->before, name), unset);
}

static bool add_option(Correction *correction, const char *name, const char *value, bool soft)
{
    const Option *option = gridengine_options.rows;
    while (!g_str_equal(option->name, name)) {
        option++;
    }
    settings_add(&correction->draft.settings, DIALECT_GRIDENGINE, option, value, NULL)->soft = soft;
    return true;
}

static bool as_option(Correction *correction, const Rule *rule, G_GNUC_UNUSED GError **error)
{
    return add_option(correction, text_or(rule->option, rule->parameters),
                      value_or(correction, rule->parameters, text_or(rule->unset, "")),
                      g_str_has_suffix(rule->parameters, "_soft"));
}

static bool set_moment(Correction *correction, const Rule *rule, GError **error)
{
    JobSpec *spec = &correction->draft.spec;
    *(g_str_equal(rule->parameters, "a") ? &spec->begin_ms : &spec->deadline_ms) = 0;
    return !value_or(correction, rule->parameters, NULL) || as_option(correction, rule, error);
}

static bool set_folder(Correction *correction, const Rule *rule, GError **error)
{
    text_set(&correction->draft.spec.workdir, NULL);
    return !value_or(correction, "cwd", NULL) || as_option(correction, rule, error);
}

static bool set_hold(Correction *correction, G_GNUC_UNUSED const Rule *rule, GError **error)
{
    const char *value = value_or(correction, "h", "n");
    correction->draft.spec.hold = g_str_equal(value, "u");
    return correction->draft.spec.hold || g_str_equal(value, "n") ||
           error_set(error, ROTA_ERROR_INVALID, "h is \"%s\", and not u or n", value);
}

static bool set_notify(Correction *correction, G_GNUC_UNUSED const Rule *rule, GError **error)
{
    return value_parse_yes_no(value_or(correction, "notify", "n"), &correction->draft.spec.notify,
                              error);
}

static bool set_start(Correction *correction, G_GNUC_UNUSED const Rule *rule, GError **error)
{
    bool_t binary = false;
    bool_t in_shell = true;
    if (!value_parse_yes_no(value_or(correction, "b", "n"), &binary, error) ||
        !value_parse_yes_no(value_or(correction, "shell", "y"), &in_shell, error)) {
        return false;
    }
    if (binary != (attributes_get(correction->before, "b") != NULL)) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "b can't be changed, as the script is read before the JSV runs");
    }
    if (binary) {
        correction->draft.spec.start_mode = in_shell ? START_COMMAND_IN_SHELL : START_COMMAND;
    }
    return true;
}

static bool set_command(Correction *correction, G_GNUC_UNUSED const Rule *rule,
                        G_GNUC_UNUSED GError **error)
{
    text_set(&correction->draft.spec.command, value_or(correction, "CMDNAME", ""));
    return true;
}

static bool set_arguments(Correction *correction, G_GNUC_UNUSED const Rule *rule, GError **error)
{
    int64_t count = 0;
    if (!value_parse_integer(value_or(correction, "CMDARGS", "0"), 0, MAX_LIST, &count, error)) {
        return false;
    }
    TextList *arguments = &correction->draft.spec.arguments;
    g_auto(TextList) old = *arguments;
    *arguments = (TextList){0};
    for (guint i = 0; i < count; i++) {
        const char *changed = g_hash_table_lookup(correction->changes, brief("CMDARG%u", i).text);
        text_list_add(arguments, changed ? changed : i < old.len ? old.val[i] : "");
    }
    return true;
}

/* Only what differs is touched, so the rest keeps what a JSV can't say, such as its scope. */
static bool set_requests(Correction *correction, const Rule *rule, GError **error)
{
    Draft *draft = &correction->draft;
    bool soft = g_str_has_suffix(rule->parameters, "_soft");
    g_auto(TextList) old = {0};
    g_auto(TextList) new = {0};
    value_split_assignments(text_or(attributes_get(correction->before, rule->parameters), ""),
                            &old);
    value_split_assignments(value_or(correction, rule->parameters, ""), &new);
    if (new.len > MAX_ITEMS) {
        return error_set(error, ROTA_ERROR_LIMIT, "the limit is %d requests", MAX_ITEMS);
    }
    WIRE_EACH (item, &old) {
        g_autofree char *name = g_strndup(*item, strcspn(*item, "="));
        if (!text_list_contains(&new, *item)) {
            gridengine_forget_request(draft, name, soft);
        }
    }
    WIRE_EACH (item, &new) {
        g_autofree char *name = g_strndup(*item, strcspn(*item, "="));
        const char *equals = strchr(*item, '=');
        if (!text_list_contains(&old, *item)) {
            draft_request(draft, name, text_or(equals ? equals + 1 : NULL, "true"), SCOPE_NONE,
                          soft);
        }
    }
    return true;
}

static bool set_pe(Correction *correction, G_GNUC_UNUSED const Rule *rule, GError **error)
{
    const char *name = value_or(correction, "pe_name", NULL);
    Needs *needs = &correction->draft.spec.needs;
    if (!name && !text_is_set(needs->pe)) {
        return !value_or(correction, "pe_min", value_or(correction, "pe_max", NULL)) ||
               error_set(error, ROTA_ERROR_INVALID, "pe_min and pe_max need a pe_name");
    }
    if (!name) {
        text_set(&needs->pe, NULL);
        wire_clear(WIRE(RangeList), &needs->task_counts);
        return true;
    }
    const char *least = value_or(correction, "pe_min", "1");
    g_autofree char *value =
        g_strdup_printf("%s %s-%s", name, least, value_or(correction, "pe_max", least));
    return add_option(correction, "pe", value, false);
}

static bool set_tasks(Correction *correction, G_GNUC_UNUSED const Rule *rule,
                      G_GNUC_UNUSED GError **error)
{
    const char *first = value_or(correction, "t_min", "1");
    g_autofree char *value =
        g_strdup_printf("%s-%s:%s", first, value_or(correction, "t_max", first),
                        value_or(correction, "t_step", "1"));
    return add_option(correction, "t", value, false);
}

static void append_core(const Correction *correction, GString *value, const char *socket_name,
                        const char *core_name)
{
    const char *socket = value_or(correction, socket_name, "-1");
    if (socket[0] != '-') {
        g_string_append_printf(value, ":%s,%s", socket, value_or(correction, core_name, "0"));
    }
}

static bool set_binding(Correction *correction, G_GNUC_UNUSED const Rule *rule, GError **error)
{
    const char *strategy = value_or(correction, "binding_strategy", "no_job_binding");
    g_autoptr(GString) value = g_string_new(value_or(correction, "binding_type", "set"));
    g_string_append_printf(value, " %.*s",
                           (int)strlen(strategy) - (g_str_has_suffix(strategy, "_automatic")
                                                        ? (int)strlen("_automatic")
                                                        : 0),
                           strategy);
    bool striding = g_str_has_prefix(strategy, "striding");
    if (striding || g_str_has_prefix(strategy, "linear")) {
        g_string_append_printf(value, ":%s", value_or(correction, "binding_amount", "slots"));
        if (striding) {
            g_string_append_printf(value, ":%s", value_or(correction, "binding_step", "1"));
        }
        if (!g_str_has_suffix(strategy, "_automatic")) {
            append_core(correction, value, "binding_socket", "binding_core");
        }
    }
    int64_t count = 0;
    if (g_str_equal(strategy, "explicit") &&
        !value_parse_integer(value_or(correction, "binding_exp_n", "0"), 1, 4096, &count, error)) {
        return false;
    }
    for (guint i = 0; i < count; i++) {
        append_core(correction, value, brief("binding_exp_socket%u", i).text,
                    brief("binding_exp_core%u", i).text);
    }
    return add_option(correction, "binding", value->str, false);
}

static bool refuse_change(G_GNUC_UNUSED Correction *correction, const Rule *rule, GError **error)
{
    return error_set(error, ROTA_ERROR_INVALID, "JSV tries to modify read-only parameter \"%s\"",
                     rule->parameters);
}

static const Rule rules[] = {
    {"VERSION", refuse_change},
    {"CONTEXT", refuse_change},
    {"CLIENT", refuse_change},
    {"USER", refuse_change},
    {"GROUP", refuse_change},
    {"JOB_ID", refuse_change},
    {"CMDNAME", set_command},
    {"CMDARG*", set_arguments},
    {"a", set_moment},
    {"A", as_option},
    {"ac", as_option, "sc"},
    {"ar", as_option, NULL, "0"},
    {"b|shell", set_start},
    {"binding_*", set_binding},
    {"cwd", set_folder, "wd"},
    {"dl", set_moment},
    {"e", as_option},
    {"h", set_hold},
    {"hold_jid", as_option},
    {"hold_jid_ad", as_option},
    {"i", as_option},
    {"j", as_option, NULL, "n"},
    {"js", as_option, NULL, "0"},
    {"l_hard", set_requests},
    {"l_soft", set_requests},
    {"m", as_option, NULL, "n"},
    {"M", as_option},
    {"masterq", as_option},
    {"N", as_option},
    {"notify", set_notify},
    {"o", as_option},
    {"p", as_option, NULL, "0"},
    {"P", as_option},
    {"pe_name|pe_min|pe_max", set_pe},
    {"q_hard", as_option, "q"},
    {"q_soft", as_option, "q"},
    {"r", as_option, NULL, "n"},
    {"R", as_option, NULL, "n"},
    {"S", as_option},
    {"t_min|t_max|t_step", set_tasks},
    {"tc", as_option, NULL, "0"},
};

/* Marks the rules whose parameters have changed. */
static void find_rules(const Correction *correction, bool *due, TextList *notes)
{
    GHashTableIter each;
    void *name = NULL;
    void *value = NULL;
    for (g_hash_table_iter_init(&each, correction->changes);
         g_hash_table_iter_next(&each, &name, &value);) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(rules) && !pattern_match(rules[i].parameters, name)) {
            i++;
        }
        if (g_str_equal(value, text_or(attributes_get(correction->before, name), ""))) {
            continue;
        }
        if (i < G_N_ELEMENTS(rules)) {
            due[i] = true;
        } else if (notes->len < MAX_ITEMS) {
            *WIRE_PUSH(notes) =
                g_strdup_printf("a JSV has set %.64s, which has no effect", (char *)name);
        }
    }
}

bool jsv_parameters_apply(const AttributeList *before, GHashTable *changes, JobSpec *spec,
                          TextList *notes, GError **error)
{
    g_autofree char *folder = g_strdup(text_or(spec->submit_dir, "/"));
    Correction correction = {before, changes, {DRAFT_ALTER, folder, .spec = *spec}};
    bool due[G_N_ELEMENTS(rules)] = {0};
    find_rules(&correction, due, notes);

    bool valid = true;
    for (size_t i = 0; valid && i < G_N_ELEMENTS(rules); i++) {
        valid = !due[i] || rules[i].apply(&correction, &rules[i], error);
    }
    valid =
        valid && draft_apply(&correction.draft, error) && draft_finish(&correction.draft, error);
    *spec = correction.draft.spec;
    correction.draft.spec = (JobSpec){0};
    draft_clear(&correction.draft);
    return valid;
}
