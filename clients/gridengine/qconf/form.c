#include "clients/gridengine/qconf/form.h"

#include "clients/gridengine/status/job_words.h"
#include "clients/gridengine/status/offers.h"
#include "common/hostlist.h"
#include "common/text.h"
#include "common/units.h"

#include <string.h>

#define SUBORDINATE_SLOTS "subordinate-slots"

Address form_address(const Form *form, const char *name)
{
    if (form == &host_form && g_str_equal(name, "global")) {
        return (Address){"global", NULL};
    }
    if (form == &settings_form || form == &scheduler_form) {
        return (Address){form->kind, NULL};
    }
    return (Address){form->kind, name + (form == &hostgroup_form && *name == '@')};
}

static const char *translate(const char *const *words, const char *word, int from)
{
    for (; words && *words; words += 2) {
        if (g_ascii_strcasecmp(words[from], word) == 0) {
            return words[!from];
        }
    }
    return word;
}

const char *word_for_gridengine(const char *const *words, const char *word)
{
    return translate(words, word, 0);
}

const char *word_for_core(const char *const *words, const char *word)
{
    return translate(words, word, 1);
}

static const char *value_of(const AttributeList *attributes, const char *name)
{
    return text_or(attributes_get(attributes, name), "");
}

/* ---- From the configuration ---- */

/* Grid Engine's hosts report memory in MiB, and loads with six decimals. */
static char *show_load(const Attribute *report)
{
    int64_t bytes = 0;
    const char *name = report->name;
    if (g_regex_match_simple("^(mem|swap|virtual)_(free|total|used)$", name, 0, 0) &&
        units_parse_memory(report->value, &bytes, NULL)) {
        return g_strdup_printf("%s=%fM", name, (double)bytes / (1 << 20));
    }
    return g_regex_match_simple("^((np_)?load_(avg|short|medium|long)|cpu)$", name, 0, 0)
               ? g_strdup_printf("%s=%f", name, g_ascii_strtod(report->value, NULL))
               : g_strconcat(name, "=", report->value, NULL);
}

static char *show_report(const FormLine *line, const char *name, const ClusterView *cluster)
{
    g_auto(AttributeList) reports = {0};
    g_auto(TextList) loads = {0};
    WIRE_EACH (host, &cluster->hosts) {
        if (g_str_equal(host->name, name)) {
            host_reports(host, &reports);
        }
    }
    if (g_str_equal(line->key, "processors")) {
        return g_strdup(attributes_get(&reports, "num_proc"));
    }
    for (guint i = 0; *name == '\0' && i < cluster->loads.len; i++) {
        attributes_set(&reports, cluster->loads.val[i].name, cluster->loads.val[i].value);
    }
    WIRE_EACH (report, &reports) {
        *WIRE_PUSH(&loads) = show_load(report);
    }
    return text_list_join(&loads, ",");
}

/* A queue with no limit of its own has as many slots as its largest host. */
static char *show_host_slots(const char *name, const ClusterView *cluster)
{
    uint32_t most = 0;
    WIRE_EACH (queue, &cluster->queues) {
        for (guint i = 0; g_str_equal(queue->name, name) && i < queue->hosts.len; i++) {
            most = MAX(most, queue->hosts.val[i].slots);
        }
    }
    return most ? g_strdup_printf("%u", most) : NULL;
}

static char *show_list(const FormLine *line, const AttributeList *attributes)
{
    const char *value = value_of(attributes, line->attribute);
    g_auto(TextList) items = {0};
    if (line->spelling != AS_HOSTS || !hostlist_expand(value, &items, NULL)) {
        value_split_items(value, &items);
    }
    WIRE_EACH (item, &items) {
        text_set(item, word_for_gridengine(line->words, *item));
    }
    char *list = text_list_join(
        &items, line->spelling == AS_WORDS || line->spelling == AS_HOSTS ? " " : ",");
    const char *slots = value_of(attributes, SUBORDINATE_SLOTS);
    if (line->spelling != AS_SUBORDINATES || items.len == 0 || !g_ascii_isdigit(*slots)) {
        return list;
    }
    g_autofree char *queues = list;
    return g_strdup_printf("slots=%s(%s)", slots, queues);
}

/* In the core's normal form, which a value that has not been sent yet may lack. */
static char *show_amount(const FormLine *line, const char *value)
{
    int64_t amount = 0;
    bool is_time = line->spelling == AS_TIME;
    if (!(is_time ? units_parse_time : units_parse_memory)(value, &amount, NULL)) {
        return g_strdup(value);
    }
    return g_strdup(
        word_for_gridengine(line->words, (is_time ? units_time : units_memory)(amount).text));
}

/* Of the object itself or of an override. Returns NULL or "" for the line's fallback. */
static char *show_value(const FormLine *line, const ConfigObject *object,
                        const AttributeList *attributes, const ClusterView *cluster)
{
    const char *value = line->attribute ? value_of(attributes, line->attribute) : "";
    bool unlimited = *value == '\0' || g_str_equal(value, "INFINITY");
    if (line->conversion) {
        return line->conversion->show(line, object);
    }
    switch (line->spelling) {
    case AS_REPORTED:
        return show_report(line, config_object_name(object), cluster);
    case AS_NAME:
        return g_strconcat(g_strcmp0(object->kind, "hostgroup") == 0 ? "@" : "", value, NULL);
    case AS_DECIMAL:
        return g_strdup_printf("%f", g_ascii_strtod(value, NULL));
    case AS_LIMIT:
        return unlimited ? NULL : g_strdup(value);
    case AS_TIME:
    case AS_MEMORY:
        return unlimited ? NULL : show_amount(line, value);
    case AS_SLOTS:
        return unlimited ? show_host_slots(config_object_name(object), cluster) : g_strdup(value);
    case AS_RESOURCES:
        return NULL;
    default:
        return line->spelling >= AS_WORDS ? show_list(line, attributes)
                                          : g_strdup(word_for_gridengine(line->words, value));
    }
}

static bool child_has(const ConfigChild *child, const FormLine *line)
{
    if (line->spelling == AS_RESOURCES) {
        return g_str_equal(child->kind, "resource");
    }
    return line->spelling > AS_NAME && line->spelling != AS_HOSTS &&
           g_str_equal(child->kind, "override") &&
           attributes_get(&child->attributes, line->attribute);
}

static void read_resource(const ConfigChild *child, const char *scope, AttributeList *values)
{
    const char *others = attributes_get(values, scope);
    bool is_first = value_is_none(others);
    g_autofree char *list = g_strconcat(is_first ? "" : others, is_first ? "" : ",",
                                        value_of(&child->attributes, "name"), "=",
                                        value_of(&child->attributes, "value"), NULL);
    attributes_set(values, scope, list);
}

void form_read_core(const FormLine *line, const ConfigObject *object, const ClusterView *cluster,
                    AttributeList *values)
{
    const char *fallback = text_or(line->fallback, "NONE");
    g_autofree char *own = show_value(line, object, &object->attributes, cluster);
    attributes_set(values, "", text_or(own, fallback));
    WIRE_EACH (child, &object->children) {
        if (!child_has(child, line)) {
            continue;
        }
        g_auto(TextList) scopes = {0};
        g_autofree char *value = show_value(line, object, &child->attributes, cluster);
        hostlist_expand(value_of(&child->attributes, "hosts"), &scopes, NULL);
        if (scopes.len == 0) {
            text_list_add(&scopes, "");
        }
        WIRE_EACH (scope, &scopes) {
            if (line->spelling == AS_RESOURCES) {
                read_resource(child, *scope, values);
            } else if (!attributes_get(values, *scope)) {
                attributes_set(values, *scope, text_or(value, fallback));
            }
        }
    }
}

/* ---- Into the configuration ---- */

static void store_list(const FormLine *line, const char *value, const char *none,
                       AttributeList *attributes)
{
    g_auto(GStrv) slotwise =
        g_regex_split_simple("^slots=(\\d+) *\\((.*)\\)$", value, G_REGEX_RAW, 0);
    if (line->spelling == AS_SUBORDINATES) {
        bool by_slots = g_strv_length(slotwise) > 2;
        attributes_set(attributes, SUBORDINATE_SLOTS, by_slots ? slotwise[1] : text_or(none, NULL));
        value = by_slots ? slotwise[2] : value;
    }
    g_auto(TextList) items = {0};
    value_split_items(value, &items);
    WIRE_EACH (item, &items) {
        text_set(item, word_for_core(line->words, *item));
    }
    g_autofree char *words = text_list_join(&items, " ");
    attributes_set(attributes, line->attribute, text_or(words, none));
}

static void store_value(const FormLine *line, const char *value, bool overrides,
                        AttributeList *attributes)
{
    const char *none = word_for_core(line->words, "NONE");
    if (line->spelling >= AS_WORDS) {
        store_list(line, value, overrides || !g_str_equal(none, "NONE") ? none : "", attributes);
    } else if (value_is_none(value)) {
        attributes_set(attributes, line->attribute, overrides ? "NONE" : NULL);
    } else if (line->spelling == AS_SCRIPT_URL && g_str_has_prefix(value, "script:")) {
        attributes_set(attributes, line->attribute, value + strlen("script:"));
    } else {
        attributes_set(attributes, line->attribute, word_for_core(line->words, value));
    }
}

static void store_resources(ConfigObject *object, const Attribute *value)
{
    g_auto(TextList) items = {0};
    value_split_items(value->value, &items);
    WIRE_EACH (item, &items) {
        const char *amount = cut_assignment(*item);
        config_object_add_resource(object, *item, text_or(amount, "true"));
        attributes_set(&object->children.val[object->children.len - 1].attributes, "hosts",
                       text_or(value->name, NULL));
    }
}

static AttributeList *override_for(ConfigObject *object, const char *scope)
{
    WIRE_EACH (child, &object->children) {
        if (g_str_equal(child->kind, "override") &&
            g_str_equal(value_of(&child->attributes, "hosts"), scope)) {
            return &child->attributes;
        }
    }
    ConfigChild *child = WIRE_PUSH(&object->children);
    child->kind = g_strdup("override");
    attributes_set(&child->attributes, "hosts", scope);
    return &child->attributes;
}

/* Takes the line out of the children, and drops those that are then empty. */
static void forget_in_children(const FormLine *line, ConfigObject *object)
{
    guint kept = 0;
    WIRE_EACH (child, &object->children) {
        bool has = child_has(child, line);
        if (has && line->spelling != AS_RESOURCES) {
            attributes_set(&child->attributes, line->attribute, NULL);
        }
        if (has && line->spelling == AS_SUBORDINATES) {
            attributes_set(&child->attributes, SUBORDINATE_SLOTS, NULL);
        }
        if (has && (line->spelling == AS_RESOURCES || child->attributes.len == 1)) {
            wire_clear(WIRE(ConfigChild), child);
        } else {
            object->children.val[kept++] = *child;
        }
    }
    object->children.len = kept;
}

void form_write_core(const FormLine *line, const AttributeList *values, const AttributeList *before,
                     ConfigObject *object)
{
    g_autofree char *new_text = value_join_scopes(values);
    g_autofree char *old_text = value_join_scopes(before);
    if (line->spelling <= AS_NAME || g_str_equal(new_text, old_text)) {
        return;
    }
    forget_in_children(line, object);
    WIRE_EACH (value, values) {
        if (line->spelling == AS_RESOURCES) {
            store_resources(object, value);
        } else if (line->conversion) {
            line->conversion->store(line, value->value, object);
        } else if (text_is_set(value->name)) {
            store_value(line, value->value, true, override_for(object, value->name));
        } else if (g_strcmp0(attributes_get(before, ""), value->value) != 0) {
            store_value(line, value->value, false, &object->attributes);
        }
    }
}
