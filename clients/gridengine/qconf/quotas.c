/* quotas.c - qconf's verbs for resource quota sets, whose files have a { block } for each. */
#include "clients/gridengine/qconf/verbs.h"
#include "common/text.h"

#include <string.h>

/* The parts of a rule, in their order. Each is an attribute of the same name. */
static const char *const rule_parts[] = {"name",   "users", "projects", "pes",
                                         "queues", "hosts", "to",       NULL};

static void append_rule(GString *text, const ConfigChild *rule)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (const char *const *part = rule_parts; *part; part++) {
        g_autofree char *value = g_strdup(attributes_get(&rule->attributes, *part));
        if (text_is_set(value)) {
            g_string_append_printf(line, " %s %s", *part, g_strdelimit(value, " ", ','));
        }
    }
    form_append_line(text, "   limit        ", line->str + (line->len > 0), 3, true);
}

static void append_quota(GString *text, const ConfigObject *quota)
{
    g_auto(AttributeList) lines = {0};
    form_show(&quota_form, quota, &(ClusterView){0}, &lines);
    g_string_append(text, "{\n");
    WIRE_EACH (line, &lines) {
        g_autofree char *value = text_printable(line->value);
        const char *quote =
            g_str_equal(line->name, "description") && !value_is_none(value) ? "\"" : "";
        g_string_append_printf(text, "   %-12s %s%s%s\n", line->name, quote, value, quote);
    }
    WIRE_EACH (rule, &quota->children) {
        append_rule(text, rule);
    }
    g_string_append(text, "}\n");
}

/* Those that the order names, or else all. The caller frees the result. */
static char *fetch_text(const Order *order, GError **error)
{
    g_auto(Snapshot) now = {0};
    g_auto(TextList) names = {0};
    split_names(order->words, order->count, &names);
    if (!snapshot_fetch(&now, order, error)) {
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    WIRE_EACH (object, &now.config.objects) {
        if (g_str_equal(object->kind, quota_form.kind) &&
            (names.len == 0 || text_list_contains(&names, config_object_name(object)))) {
            append_quota(text, object);
        }
    }
    if (text->len == 0 && (names.len > 0 || order_verb(order) == 's')) {
        (void)complain(error, "No resource quota set found");
        return NULL;
    }
    return g_string_free(g_steal_pointer(&text), FALSE);
}

bool show_quotas(const Order *order, GError **error)
{
    g_autofree char *text = fetch_text(order, error);
    return text && fputs(text, stdout) != EOF;
}

static bool parse_rule(const char *line, ConfigChild *rule, GError **error)
{
    g_autoptr(GString) tight = g_string_new(line);
    g_string_replace(tight, ", ", ",", 0);
    g_auto(GStrv) words = g_strsplit(tight->str, " ", -1);
    rule->kind = g_strdup("limit");
    char **word = words;
    for (; word[0] && word[1] && g_strv_contains(rule_parts, *word) &&
           !attributes_get(&rule->attributes, *word);
         word += 2) {
        attributes_set(&rule->attributes, *word,
                       g_str_equal(*word, "to") ? g_strdelimit(word[1], ",", ' ') : word[1]);
    }
    return (!*word && attributes_get(&rule->attributes, "to")) ||
           error_set(
               error, ROTA_ERROR_INVALID,
               "\"limit %s\" is not like \"limit [name NAME] [users|projects|pes|queues|hosts "
               "LIST]... to RESOURCE=VALUE,...\"",
               line);
}

static bool parse_line(const Attribute *given, ConfigObject *quota, GError **error)
{
    if (g_str_equal(given->name, "limit")) {
        return parse_rule(given->value, WIRE_PUSH(&quota->children), error);
    }
    const FormLine *line = form_line(&quota_form, given->name, error);
    if (!line) {
        return false;
    }
    size_t length = strlen(given->value);
    bool quoted = length > 1 && given->value[0] == '"' && given->value[length - 1] == '"';
    g_autofree char *value = g_strndup(given->value + quoted, length - 2 * (size_t)quoted);
    attributes_set(&quota->attributes, line->attribute,
                   value_is_none(value) ? NULL : word_for_core(line->words, value));
    return true;
}

bool parse_quotas(const AttributeList *lines, ConfigObjectList *quotas, GError **error)
{
    ConfigObject *open = NULL;
    bool valid = true;
    for (guint i = 0; valid && i < lines->len; i++) {
        const Attribute *line = &lines->val[i];
        if (g_str_equal(line->name, open ? "}" : "{") && !text_is_set(line->value)) {
            open = open ? NULL : config_objects_add(quotas, quota_form.kind, NULL);
        } else if (!open) {
            valid = false;
        } else if (!parse_line(line, open, error)) {
            return false;
        }
    }
    return (valid && !open) ||
           error_set(error, ROTA_ERROR_INVALID,
                     "a resource quota set stands between a line { and a line }");
}

typedef struct {
    bool adds;
    TextList only; /* the names to take; with none, those that are not given are removed */
    ConfigObjectList given;
    const ConfigObjectList *shown; /* or NULL */
} Loading;

void add_spelled_out(const Config *config, const ConfigObject *quota, ConfigEdit *edit)
{
    ConfigObject *copy = WIRE_PUSH(&edit->objects);
    wire_copy(WIRE(ConfigObject), quota, copy);
    WIRE_EACH (rule, &copy->children) {
        g_autofree char *limits = g_strdup(attributes_get(&rule->attributes, "to"));
        spell_out_complexes(config, &limits);
        attributes_set(&rule->attributes, "to", limits);
    }
}

static bool edit_quotas(const Config *config, ConfigEdit *edit, void *data, GError **error)
{
    const Loading *loading = data;
    WIRE_EACH (name, &loading->only) {
        if (!find_object(config, &quota_form, *name, error)) {
            return false;
        }
        if (!config_objects_find(&loading->given, quota_form.kind, *name)) {
            return error_set(error, ROTA_ERROR_INVALID, "the file has no set named \"%s\"", *name);
        }
    }
    WIRE_EACH (quota, &loading->given) {
        const char *name = config_object_name(quota);
        if (loading->adds && find_object(config, &quota_form, name, NULL)) {
            return complain(error, "%s \"%s\" already exists", quota_form.noun, name);
        }
        if (loading->only.len == 0 || text_list_contains(&loading->only, name)) {
            add_spelled_out(config, quota, edit);
        }
    }
    WIRE_EACH (object, loading->shown ? loading->shown : &config->objects) {
        const char *name = config_object_name(object);
        if (!loading->adds && loading->only.len == 0 &&
            g_str_equal(object->kind, quota_form.kind) &&
            !config_objects_find(&loading->given, quota_form.kind, name)) {
            config_objects_add(&edit->removals, quota_form.kind, name);
        }
    }
    return true;
}

static void announce(const Loading *loading, const ConfigChangeList *changes)
{
    g_auto(TextList) added = {0};
    WIRE_EACH (change, changes) {
        if (!change->after) {
            announce_change("removed", config_object_name(change->before), quota_form.noun);
        } else if (!change->before) {
            text_list_add(&added, config_object_name(change->after));
        }
    }
    WIRE_EACH (quota, &loading->given) {
        const char *name = config_object_name(quota);
        if (loading->only.len == 0 || text_list_contains(&loading->only, name)) {
            announce_change(text_list_contains(&added, name) ? "added" : "modified", name,
                            quota_form.noun);
        }
    }
}

static bool load_quotas(const Order *order, const AttributeList *given, const AttributeList *shown,
                        GError **error)
{
    g_auto(ConfigObjectList) quotas = {0};
    g_auto(ConfigObjectList) before = {0};
    g_auto(TextList) only = {0};
    g_auto(ConfigChangeList) changes = {0};
    bool adds = order_verb(order) == 'a';
    if (!parse_quotas(given, &quotas, error) || (shown && !parse_quotas(shown, &before, error))) {
        return false;
    }
    if (quotas.len == 0 && !shown) {
        return error_set(error, ROTA_ERROR_INVALID, "the file holds no resource quota set");
    }
    if (!adds) {
        split_names(order->words + !shown, order->count - !shown, &only);
    }
    Loading loading = {adds, only, quotas, shown ? &before : NULL};
    if (!config_change(order->client, edit_quotas, &loading, &changes, error)) {
        return false;
    }
    announce(&loading, &changes);
    return true;
}

bool quotas_from_file(const Order *order, GError **error)
{
    return load_file(order, order->words[0], load_quotas, error);
}

static char *format_templates(const Order *order)
{
    g_auto(TextList) names = {0};
    g_auto(ConfigObjectList) quotas = {0};
    GString *text = g_string_new(NULL);
    split_names(order->words, order->count, &names);
    if (names.len == 0) {
        text_list_add(&names, "template");
    }
    WIRE_EACH (name, &names) {
        ConfigObject *quota = config_objects_add(&quotas, quota_form.kind, *name);
        parse_rule("to slots=0", WIRE_PUSH(&quota->children), NULL);
        append_quota(text, quota);
    }
    return g_string_free(text, FALSE);
}

bool quotas_in_editor(const Order *order, GError **error)
{
    g_autofree char *text =
        order_verb(order) == 'a' ? format_templates(order) : fetch_text(order, error);
    return text && load_from_editor(order, text, load_quotas, error);
}
