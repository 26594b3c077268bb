/* home.h - the spool's folder, and the user whom its files belong to. */
#pragma once

#include "common/error.h"

#define SPOOL_DEFAULT_FOLDER ROTA_LOCALSTATEDIR "/lib/rota/qmaster"

/* Makes the folder for a user, given by name or uid, and becomes that user. NULL is the present
 * one. */
bool spool_settle_in(const char *folder, const char *user, GError **error);
