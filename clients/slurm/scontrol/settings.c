#include "clients/slurm/scontrol/settings.h"

#include "clients/dialect/slurm/refusal.h"
#include "common/text.h"

#include <string.h>

const char *word_value(const char *word, const char *key, size_t least)
{
    const char *equals = strchr(word, '=');
    return equals && word_abbreviates(word, key, least) ? equals + 1 : NULL;
}

const char *call_value(const Call *call, const char *key, size_t least)
{
    for (guint i = call->count; i > 0; i--) {
        if (word_value(call->words[i - 1], key, least)) {
            return word_value(call->words[i - 1], key, least);
        }
    }
    return NULL;
}

char *to_words(const char *value, G_GNUC_UNUSED GError **error)
{
    return g_strdelimit(g_strdup(value), ",", ' ');
}

bool read_attributes(const Call *call, const KeyRow *keys, AttributeList *attributes,
                     GError **error)
{
    for (guint i = 0; i < call->count; i++) {
        const char *word = call->words[i];
        const KeyRow *row = keys;
        while (row->key && !word_value(word, row->key, row->least)) {
            row++;
        }
        if (!row->key) {
            return complain(error, "Update of this parameter is not supported: %s\nRequest aborted",
                            word);
        }
        if (row->attribute) {
            g_autofree char *value = row->convert(word_value(word, row->key, row->least), error);
            if (!value) {
                return false;
            }
            attributes_set(attributes, row->attribute, value);
        }
    }
    return true;
}

ConfigObject *edit_attributes(ConfigEdit *edit, const Config *config, const char *kind,
                              const char *name, const AttributeList *attributes)
{
    ConfigObject *object = config_edit_object(edit, config, kind, name);
    WIRE_EACH (attribute, attributes) {
        attributes_set(&object->attributes, attribute->name, text_or(attribute->value, NULL));
    }
    return object;
}

bool complain_as_slurm(GError **error, const char *prefix)
{
    g_autoptr(GError) cause = g_steal_pointer(error);
    const char *words = g_error_matches(cause, ROTA_ERROR, ROTA_ERROR_DENIED)
                            ? "Invalid user id"
                            : slurm_refusal(cause, NULL);
    if (words) {
        command_warn("scontrol: error: %s", cause->message);
    }
    return complain(error, "%s: %s", prefix, text_or(words, cause->message));
}
