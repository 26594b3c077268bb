/* form_notes.c - prints back what was loaded, where the core has no such setting or spelling. */
#include "clients/gridengine/qconf/form.h"
#include "common/text.h"

static bool are_alike(const AttributeList *one, const AttributeList *other)
{
    WIRE_EACH (value, one) {
        if (g_strcmp0(attributes_get(other, value->name), value->value) != 0) {
            return false;
        }
    }
    return one->len == other->len;
}

/* True if writing the noted values would give the current ones. */
static bool still_holds(const FormLine *line, const AttributeList *noted,
                        const AttributeList *current)
{
    g_auto(ConfigObject) scratch = {0};
    g_auto(AttributeList) values = {0};
    form_write_core(line, noted, &(AttributeList){0}, &scratch);
    form_read_core(line, &scratch, &(ClusterView){0}, &values);
    return are_alike(&values, current);
}

void form_read(const FormLine *line, const ConfigObject *object, const ClusterView *cluster,
               AttributeList *values)
{
    form_read_core(line, object, cluster, values);
    const char *note = config_object_note(object, line->key);
    if (!note) {
        return;
    }
    const char *text = text_or(note, "NONE");
    g_auto(AttributeList) noted = {0};
    if (!g_str_equal(object->kind, queue_form.kind) || line->spelling == AS_HOSTS) {
        attributes_set(&noted, "", text);
    } else if (!value_split_scopes(text, &noted, NULL)) {
        return;
    }
    if (still_holds(line, &noted, values)) {
        wire_clear_AttributeList(values);
        *values = noted;
        noted = (AttributeList){0};
    }
}

void form_write(const FormLine *line, const AttributeList *values, const AttributeList *before,
                ConfigObject *object)
{
    if (line->spelling == AS_REPORTED || line->spelling == AS_NAME || are_alike(values, before)) {
        return;
    }
    form_write_core(line, values, before, object);
    config_object_set_note(object, line->key, NULL);

    g_auto(AttributeList) shown = {0};
    g_auto(AttributeList) noted = {0};
    form_read_core(line, object, &(ClusterView){0}, &shown);
    attributes_set(&noted, "", attributes_get(&shown, ""));
    WIRE_EACH (value, values) {
        /* A list is printed with its own separators, so only its overrides' order is noted. */
        const char *listed =
            line->spelling >= AS_WORDS ? attributes_get(&shown, value->name) : NULL;
        attributes_set(&noted, value->name, text_or(listed, value->value));
    }
    g_autofree char *text = value_join_scopes(&noted);
    g_autofree char *plain = value_join_scopes(&shown);
    bool may_hold_notes = object->kind && !g_str_equal(object->kind, quota_form.kind);
    if (may_hold_notes && g_ascii_strcasecmp(text, plain) != 0 &&
        still_holds(line, &noted, &shown)) {
        config_object_set_note(object, line->key, text);
    }
}

void form_reset(const FormLine *line, ConfigObject *object)
{
    config_object_set_note(object, line->key, NULL);
    if (line->attribute) {
        attributes_set(&object->attributes, line->attribute, NULL);
    }
}

void form_show(const Form *form, const ConfigObject *object, const ClusterView *cluster,
               AttributeList *lines)
{
    for (const FormLine *line = form->lines; line->key; line++) {
        g_auto(AttributeList) values = {0};
        form_read(line, object, cluster, &values);
        g_autofree char *whole = value_join_scopes(&values);
        attributes_set(lines, line->key, whole);
    }
}
