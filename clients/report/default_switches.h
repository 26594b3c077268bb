/* default_switches.h - the files in which a site and a user keep a reporting command's options. */
#pragma once

#include "clients/report/command.h"

/* Reads ~/.NAME and then $SGE_ROOT/$SGE_CELL/common/NAME into `settings`, leaving out each option
 * that `argv` or the file before has. The settings may borrow from `words`, which starts empty. */
bool command_parse_defaults(const Command *command, const char *name, char **argv, void *settings,
                            TextList *words, GError **error);
