/* access.h - who is in a userset, and what follows from that. */
#pragma once

#include "common/config_object.h"

/* A member is a user, or a Unix group as @NAME. */
bool userset_has(const Config *config, const char *userset, const char *user);

/* By a pair of lists of usersets: those who alone may, and those who may not. Either may be NULL.
 */
bool access_admits(const Config *config, const char *allowed, const char *excluded,
                   const char *user);

/* The first department that has the user, or else defaultdepartment. Borrows from `config`. */
const char *user_department(const Config *config, const char *user);
