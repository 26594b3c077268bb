/* edit.h - lists of configuration objects: changing one, and telling two apart.
 *
 * A stored list is in normal form: sorted, with no default spelled out.
 */
#pragma once

#include "common/error.h"
#include "common/wire.h"

/* Fills `result` with the stored list as the edit leaves it. Checks each new object by itself;
 * config_compile() checks them together. */
bool config_edit(const ConfigObjectList *stored, const ConfigEdit *edit, ConfigObjectList *result,
                 GError **error);

/* The objects and their children, with each host of a host list. It stops once past `enough`. */
uint64_t config_count_elements(const ConfigObjectList *objects, uint64_t enough);

/* Sorts by kind and name, but leaves the classes in their order. */
void config_sort(ConfigObjectList *objects);

/* Origins only serve the messages of one edit. */
void config_forget_origins(ConfigObjectList *objects);

void config_compare(const ConfigObjectList *before, const ConfigObjectList *after,
                    ConfigChangeList *changes);

/* What a new cluster starts with. */
void config_seed(ConfigEdit *edit);

/* Makes the edit by which new hosts join the cluster and its group allhosts. */
void config_join_hosts(const ConfigObjectList *stored, const TextList *names, ConfigEdit *edit);
