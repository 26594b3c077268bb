#include "clients/gridengine/qconf/form.h"

#include "clients/gridengine/status/instance.h"
#include "clients/gridengine/status/job_words.h"
#include "common/hostlist.h"
#include "common/text.h"

#include <string.h>

const FormLine *form_line(const Form *form, const char *key, GError **error)
{
    for (const FormLine *line = form->lines; line->key; line++) {
        if (g_str_equal(line->key, key)) {
            return line;
        }
    }
    error_fill(error, ROTA_ERROR_INVALID, NULL, "Rota's %s has no attribute \"%s\"; leave it out",
               form->noun, key);
    return NULL;
}

Address form_address(const Form *form, const char *name)
{
    if (form == &host_form && g_str_equal(name, "global")) {
        return (Address){"global", NULL};
    }
    if (form->lines->spelling != AS_NAME) {
        return (Address){form->kind, NULL};
    }
    return (Address){form->kind,
                     g_str_has_prefix(name, form->prefix) ? name + strlen(form->prefix) : name};
}

static char *show_resources(const ConfigObject *object)
{
    g_auto(TextList) items = {0};
    WIRE_EACH (child, &object->children) {
        *WIRE_PUSH(&items) = g_strconcat(attributes_get(&child->attributes, "name"), "=",
                                         attributes_get(&child->attributes, "value"), NULL);
    }
    return text_list_join(&items, ",");
}

static char *show_report(const FormLine *line, const char *name, const ClusterView *cluster)
{
    g_auto(OfferList) offers = {0};
    g_auto(TextList) loads = {0};
    WIRE_EACH (host, &cluster->hosts) {
        if (g_str_equal(host->name, name)) {
            if (g_str_equal(line->key, "processors")) {
                return g_strdup_printf("%u", host->hardware.threads);
            }
            instance_offers(cluster, &(Instance){host}, &offers);
        }
    }
    WIRE_EACH (offer, &offers) {
        if (offer->source[1] == 'l') {
            *WIRE_PUSH(&loads) = g_strconcat(offer->name, "=", offer->value, NULL);
        }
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

static char *show_hosts(const char *list)
{
    g_auto(TextList) hosts = {0};
    return hostlist_expand(list, &hosts, NULL) ? text_list_join(&hosts, " ") : g_strdup(list);
}

/* Returns NULL or "" for the line's fallback. */
static char *show_line(const Form *form, const FormLine *line, const ConfigObject *object,
                       const ClusterView *cluster)
{
    const char *value =
        line->attribute ? text_or(attributes_get(&object->attributes, line->attribute), "") : "";
    bool unlimited = *value == '\0' || g_str_equal(value, "INFINITY");
    switch (line->spelling) {
    case AS_REPORTED:
        return show_report(line, config_object_name(object), cluster);
    case AS_NAME:
        return g_strconcat(form->prefix, value, NULL);
    case AS_BOOL:
        return g_ascii_strup(value, -1);
    case AS_LIMIT:
        return unlimited ? NULL : g_strdup(value);
    case AS_SLOTS:
        return unlimited ? show_host_slots(config_object_name(object), cluster) : g_strdup(value);
    case AS_ALLOCATION:
        return g_strconcat(g_ascii_isalpha(*value) ? "$" : "", value, NULL);
    case AS_COMMAS:
        return g_strdelimit(g_strdup(value), " ", ',');
    case AS_HOSTS:
        return show_hosts(value);
    case AS_RESOURCES:
        return show_resources(object);
    default:
        return g_strdup(value);
    }
}

void form_show(const Form *form, const ConfigObject *object, const ClusterView *cluster,
               AttributeList *values)
{
    for (const FormLine *line = form->lines; line->key; line++) {
        g_autofree char *value = show_line(form, line, object, cluster);
        attributes_set(values, line->key, text_or(value, text_or(line->fallback, "NONE")));
    }
}

static void set_resources(ConfigObject *object, const TextList *items)
{
    ConfigObject before = {.children = object->children};
    memset(&object->children, 0, sizeof object->children);
    wire_clear_ConfigObject(&before);
    WIRE_EACH (item, items) {
        const char *value = cut_assignment(*item);
        config_object_add_resource(object, *item, text_or(value, "true"));
    }
}

bool form_set(const FormLine *line, const char *value, ConfigObject *object, GError **error)
{
    if (line->spelling == AS_FIXED) {
        const char *only = text_or(line->fallback, "NONE");
        return g_ascii_strcasecmp(value, only) == 0 ||
               error_set(error, ROTA_ERROR_INVALID, "\"%s %s\" is not supported; %s can only be %s",
                         line->key, value, line->key, only);
    }
    if (g_regex_match_simple("\\[[^]]*=", value, G_REGEX_RAW, 0)) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "\"%s %s\" is not supported; for another value on some hosts, give them "
                         "a queue of their own",
                         line->key, value);
    }

    bool none = g_ascii_strcasecmp(value, "NONE") == 0;
    g_auto(TextList) items = {0};
    if (!none) {
        text_list_add_split(&items, value, line->spelling == AS_HOSTS ? " \t" : ", \t");
    }
    g_autofree char *words = text_list_join(&items, " ");
    g_autofree char *lower = g_ascii_strdown(value, -1);
    if (line->spelling == AS_RESOURCES) {
        set_resources(object, &items);
    } else if (line->spelling >= AS_WORDS) {
        attributes_set(&object->attributes, line->attribute, words);
    } else if (line->spelling == AS_BOOL || line->spelling == AS_ALLOCATION) {
        attributes_set(&object->attributes, line->attribute, lower + (*lower == '$'));
    } else if (line->spelling > AS_NAME) {
        attributes_set(&object->attributes, line->attribute, none ? NULL : value);
    }
    return true;
}

char *form_format(const Form *form, const AttributeList *values)
{
    GString *text = g_string_new(form == &settings_form ? "#global:\n" : "");
    WIRE_EACH (line, values) {
        g_autofree char *shown = text_printable(line->value);
        g_string_append_printf(text, "%-*s %s\n", form->key_width, line->name, shown);
    }
    return g_string_free(text, FALSE);
}

void form_parse(const char *text, AttributeList *values)
{
    g_autoptr(GString) joined = g_string_new(text);
    g_string_replace(joined, "\\\n", " ", 0);
    for (char *rest = joined->str; rest;) {
        g_auto(TextList) words = {0};
        text_list_add_split(&words, strsep(&rest, "\n"), " \t");
        if (words.len > 0 && words.val[0][0] != '#') {
            g_autofree char *value =
                text_list_join(&(TextList){.len = words.len - 1, .val = words.val + 1}, " ");
            Attribute line = {g_strdup(words.val[0]), g_steal_pointer(&value)};
            *WIRE_PUSH(values) = line;
        }
    }
}
