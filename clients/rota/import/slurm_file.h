/* slurm_file.h - the syntax of slurm.conf and gres.conf. */
#pragma once

#include "clients/rota/import/import.h"

/* Appends an object for each line: its KEY=VALUE words as attributes, its first key in lower case
 * as the kind, and its FILE:LINE. Follows Include. A NodeName or PartitionName line takes what it
 * lacks from the DEFAULT lines before it, which are not appended themselves. */
bool slurm_file_read(const char *path, ConfigObjectList *lines, GError **error);

/* The last value of a key in any letter case, or NULL. */
const char *slurm_line_get(const ConfigObject *line, const char *key);

/* The same, and the key is then dealt with. The caller frees the value. */
char *slurm_line_take(ConfigObject *line, const char *key);

/* Takes a key that is a whole number. Leaves *number as it is if there is no such key. */
bool slurm_line_take_number(ConfigObject *line, const char *key, int64_t *number, GError **error);

/* Puts the line's FILE:LINE before the error, and returns false. */
bool slurm_line_blame(const ConfigObject *line, GError **error);

/* ---- What reads the lines. Each takes the keys that it carries over. ---- */

/* It goes before slurm_read_nodes(), which takes the names. */
bool slurm_read_power(ConfigObjectList *lines, ConfigObject *settings, Cargo *cargo,
                      GError **error);
bool slurm_read_nodes(ConfigObjectList *lines, ConfigObjectList *gres, Cargo *cargo,
                      GError **error);
bool slurm_read_partitions(ConfigObjectList *lines, ConfigObject *settings, Cargo *cargo,
                           GError **error);

/* Defines a consumable complex, unless it is there. */
void slurm_add_consumable(Cargo *cargo, const char *name, const char *type, const char *scope);
