#include "clients/report/config_change.h"

enum { MAX_TRIES = 20 };

bool config_change(Client *client, ConfigEditor *make_edit, void *data, ConfigChangeList *changes,
                   GError **error)
{
    for (int tries = 1;; tries++) {
        g_auto(Config) config = {0};
        g_auto(ConfigEdit) edit = {0};
        g_auto(ConfigChangeList) unwanted = {0};
        g_autoptr(GError) cause = NULL;
        if (!client_call(client, PROC_GET_CONFIG, &(ConfigQuery){true}, &config, error) ||
            !make_edit(&config, &edit, data, error)) {
            return false;
        }
        edit.generation = config.generation;
        if (client_call(client, PROC_EDIT_CONFIG, &edit, changes ? changes : &unwanted, &cause)) {
            return true;
        }
        if (tries == MAX_TRIES || !g_error_matches(cause, ROTA_ERROR, ROTA_ERROR_CONFLICT)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
    }
}

ConfigObject *config_edit_object(ConfigEdit *edit, const Config *config, const char *kind,
                                 const char *name)
{
    ConfigObject *copy = config_objects_find(&edit->objects, kind, name);
    const ConfigObject *original = config_objects_find(&config->objects, kind, name);
    if (!copy && original) {
        wire_copy(WIRE(ConfigObject), original, copy = WIRE_PUSH(&edit->objects));
    }
    return copy ? copy : config_objects_add(&edit->objects, kind, name);
}
