/* defaults.h - the files in which a site and its users keep defaults for a command. */
#pragma once

#include "clients/dialect/option.h"

/* Lists those that exist of the site's, the user's and with `with_local` this folder's, each once.
 */
void defaults_find_files(const char *name, bool with_local, TextList *files);

/* Appends the options of $SGE_ROOT/$SGE_CELL/common/NAME, ~/.NAME and ./.NAME, in that order. */
bool defaults_read(const OptionPlace *place, const char *name, Settings *settings, GError **error);

/* The same without ./.NAME, and then those of a command line that has no operands. */
bool defaults_read_with_line(const OptionPlace *place, const char *name, char **words,
                             Settings *settings, GError **error);

/* Replaces the start of a folder as the site's and the user's sge_aliases say. */
bool defaults_alias(char **folder, TextList *warnings, GError **error);
