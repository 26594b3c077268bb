/* cargo.c - checks a configuration with the qmaster's own code, so that no cluster is needed. */
#include "clients/rota/import/import.h"
#include "common/text.h"
#include "qmaster/config/compile.h"
#include "qmaster/config/edit.h"

#include <string.h>

enum { MAX_REPAIRS = 10000 };

/* An origin that a refusal starts with, and that leads back to the object. */
#define MARK "#%u"

void cargo_clear(Cargo *cargo)
{
    wire_clear_ConfigEdit(&cargo->edit);
    wire_clear_TextList(&cargo->losses);
}

ConfigObject *cargo_object(Cargo *cargo, const char *kind, const char *name)
{
    ConfigObject *object = config_objects_find(&cargo->edit.objects, kind, name);
    return object ? object : config_objects_add(&cargo->edit.objects, kind, name);
}

static const Hardware *no_hardware(G_GNUC_UNUSED const char *host, G_GNUC_UNUSED void *data)
{
    return NULL;
}

/* Returns why the objects are refused, or NULL after it has filled the lists that are given. */
static char *refusal_of(Cargo *cargo, ConfigObjectList *normal, ConfigObjectList *complete)
{
    ConfigObjectList *objects = &cargo->edit.objects;
    config_forget_origins(objects);
    for (guint i = 0; i < objects->len; i++) {
        objects->val[i].origin = g_strdup_printf(MARK, i);
    }
    g_autoptr(GError) error = NULL;
    g_auto(ConfigObjectList) stored = {0};
    Cluster *cluster = config_edit(&(ConfigObjectList){0}, &cargo->edit, &stored, &error)
                           ? config_compile(&stored, no_hardware, NULL, &error)
                           : NULL;
    if (!cluster) {
        return g_strdup(error->message);
    }
    if (complete) {
        wire_copy(WIRE(ConfigObjectList), &cluster->objects, complete);
    }
    if (normal) {
        wire_copy(WIRE(ConfigObjectList), &stored, normal);
    }
    cluster_free(cluster);
    return NULL;
}

/* The object that is blamed, while pieces of it are taken out on trial. */
typedef struct {
    Cargo *cargo;
    ConfigObject *object;
    const char *refusal;
    const char *cause; /* the refusal without the object's name */
} Trial;

/* An attribute that is needed does not count: without it, the refusal only comes to be about it. */
static bool has_helped(const Trial *trial, const char *attribute)
{
    g_autofree char *now = refusal_of(trial->cargo, NULL, NULL);
    bool is_same_object = now && strncmp(now, trial->refusal, trial->cause - trial->refusal) == 0;
    g_auto(TextList) words = {0};
    text_list_add_split(&words, now, " \":;,=");
    return !is_same_object || (!g_str_equal(now, trial->refusal) &&
                               !(attribute && text_list_contains(&words, attribute)));
}

static void report(const Trial *trial, const ConfigObject *object, const char *piece)
{
    const char *name = config_object_name(object);
    cargo_lose(trial->cargo, "%s%s%s: %s is left out: %s", object->kind, *name ? " " : "", name,
               piece, trial->cause);
}

static bool drop_word(const Trial *trial, Attribute *attribute)
{
    g_auto(TextList) words = {0};
    text_list_add_split(&words, attribute->value, " ");
    for (guint i = 0; words.len > 1 && i < words.len; i++) {
        g_autofree char *subject = g_strndup(words.val[i], strcspn(words.val[i], "=:"));
        if (!strstr(trial->cause, subject + (*subject == '@'))) {
            continue;
        }
        g_auto(TextList) others = {0};
        for (guint j = 0; j < words.len; j++) {
            if (j != i) {
                text_list_add(&others, words.val[j]);
            }
        }
        g_autofree char *whole = attribute->value;
        attribute->value = text_list_join(&others, " ");
        if (has_helped(trial, NULL)) {
            g_autofree char *piece = g_strdup_printf("%s in %s", words.val[i], attribute->name);
            report(trial, trial->object, piece);
            return true;
        }
        text_set(&attribute->value, whole);
    }
    return false;
}

static bool drop_attribute(const Trial *trial, AttributeList *attributes, guint index)
{
    AttributeList whole = *attributes;
    const Attribute *dropped = &whole.val[index];
    wire_copy(WIRE(AttributeList), &whole, memset(attributes, 0, sizeof *attributes));
    attributes_set(attributes, dropped->name, NULL);
    bool helped = has_helped(trial, dropped->name);
    if (helped) {
        g_autofree char *piece = g_strdup_printf("%s=\"%s\"", dropped->name, dropped->value);
        report(trial, trial->object, piece);
    }
    wire_clear_AttributeList(helped ? &whole : attributes);
    *attributes = helped ? *attributes : whole;
    return helped;
}

/* Tries the attributes that the refusal names, or else the others. */
static bool drop_from(const Trial *trial, AttributeList *attributes, bool named)
{
    for (guint i = 0; i < attributes->len; i++) {
        Attribute *attribute = &attributes->val[i];
        bool is_named = strstr(trial->cause, attribute->name) ||
                        (*attribute->value && strstr(trial->cause, attribute->value));
        if (!g_str_equal(attribute->name, "name") &&
            ((named && drop_word(trial, attribute)) ||
             (named == is_named && drop_attribute(trial, attributes, i)))) {
            return true;
        }
    }
    return false;
}

static ConfigChild take_child(ConfigObject *object, guint index)
{
    ConfigChild *at = &object->children.val[index];
    ConfigChild child = *at;
    memmove(at, at + 1, (--object->children.len - index) * sizeof *at);
    return child;
}

static void report_child(const Trial *trial, const ConfigObject *object, const ConfigChild *child)
{
    g_autoptr(GString) piece = g_string_new("<");
    g_string_append(piece, child->kind);
    WIRE_EACH (attribute, &child->attributes) {
        g_string_append_printf(piece, " %s=\"%s\"", attribute->name, attribute->value);
    }
    report(trial, object, g_string_append_c(piece, '>')->str);
}

/* Thousands of hosts may have the same fault, and each trial checks them all. */
static void drop_from_other_hosts(const Trial *trial, const ConfigChild *child)
{
    WIRE_EACH (host, &trial->cargo->edit.objects) {
        for (guint i = 0; g_str_equal(host->kind, "host") && i < host->children.len; i++) {
            if (wire_equal(WIRE(ConfigChild), &host->children.val[i], child)) {
                ConfigChild twin = take_child(host, i--);
                report_child(trial, host, &twin);
                wire_clear(WIRE(ConfigChild), &twin);
            }
        }
    }
}

static bool drop_child(const Trial *trial)
{
    ConfigObject *object = trial->object;
    for (guint i = 0; i < object->children.len; i++) {
        if (config_child_is_note(&object->children.val[i])) {
            continue;
        }
        ConfigChild child = take_child(object, i);
        bool helped = has_helped(trial, NULL);
        ConfigChild *at = &object->children.val[i];
        memmove(at + 1, at, (object->children.len++ - i) * sizeof *at);
        *at = child;
        if (!helped) {
            continue;
        }
        /* An override holds settings that have nothing to do with each other. */
        if (g_str_equal(at->kind, "override") && at->attributes.len > 2 &&
            drop_from(trial, &at->attributes, true)) {
            return true;
        }
        child = take_child(object, i);
        report_child(trial, object, &child);
        if (g_str_equal(object->kind, "host")) {
            drop_from_other_hosts(trial, &child);
        }
        wire_clear(WIRE(ConfigChild), &child);
        return true;
    }
    return false;
}

static bool repair(Cargo *cargo, const char *refusal, GError **error)
{
    ConfigObjectList *objects = &cargo->edit.objects;
    g_auto(GStrv) parts = g_regex_split_simple("^#(\\d+): .*?: (.*)$", refusal, G_REGEX_RAW, 0);
    guint64 index = 0;
    if (g_strv_length(parts) < 3 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 0, objects->len - 1, &index, NULL)) {
        return error_set(error, ROTA_ERROR_INVALID, "Rota can't take this configuration: %s",
                         refusal);
    }
    ConfigObject *object = &objects->val[index];
    const Trial trial = {cargo, object, refusal, refusal + strlen(refusal) - strlen(parts[2])};
    if (!drop_from(&trial, &object->attributes, true) && !drop_child(&trial) &&
        !drop_from(&trial, &object->attributes, false)) {
        report(&trial, object, "all of it");
        wire_clear_ConfigObject(object);
        memmove(object, object + 1, (--objects->len - index) * sizeof *object);
    }
    return true;
}

bool cargo_vet(Cargo *cargo, Config *complete, GError **error)
{
    for (int repairs = 0; repairs < MAX_REPAIRS; repairs++) {
        ConfigObjectList normal = {0};
        g_autofree char *refusal = refusal_of(cargo, &normal, complete ? &complete->objects : NULL);
        if (!refusal) {
            wire_clear_ConfigObjectList(&cargo->edit.objects);
            cargo->edit.objects = normal;
            return true;
        }
        if (!repair(cargo, refusal, error)) {
            return false;
        }
    }
    return error_set(error, ROTA_ERROR_LIMIT, "more than %d settings can't be carried over",
                     MAX_REPAIRS);
}
