/* config_change.h - changing the configuration without undoing what someone else just changed. */
#pragma once

#include "common/config_object.h"
#include "common/rpc/client.h"

/* Fills `edit` from the complete configuration. */
typedef bool ConfigEditor(const Config *config, ConfigEdit *edit, void *data, GError **error);

/* Reads the configuration, has an edit made and sends that. If another change came in between, it
 * starts over, so `make_edit` may be called again. `changes` may be NULL. */
bool config_change(Client *client, ConfigEditor *make_edit, void *data, ConfigChangeList *changes,
                   GError **error);

/* The edit's own copy of an object, which is a new one if the configuration has none. The pointer
 * lasts until the next call. */
ConfigObject *config_edit_object(ConfigEdit *edit, const Config *config, const char *kind,
                                 const char *name);
