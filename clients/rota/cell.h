/* cell.h - makes a folder what Grid Engine's users and tools expect of $SGE_ROOT. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

#define CELL_NAME "default"
#define CELL_COMMON CELL_NAME "/common"

/* Appends NAME=VALUE for each variable that leads to it. */
void cell_variables(const char *root, TextList *variables);

/* Writes the settings files, util/arch and the link bin/ARCH to Rota's programs, anew each time.
 * A value for PATH goes before the old one. */
bool cell_write(const char *root, const TextList *variables, GError **error);
