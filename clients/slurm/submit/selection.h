/* selection.h - scancel's filters, which are applied to a listing. */
#pragma once

#include "clients/dialect/settings.h"
#include "common/rpc/client.h"

bool selection_has_filter(const Settings *settings);

/* Replaces the control's targets, or with none every job, by the tasks that pass the filters and,
 * with --interactive, that the user confirms. */
bool selection_narrow(Client *client, const Settings *settings, Control *control, GError **error);

/* 7, 7_2, 7_[2-4] or 7.0. The caller frees it. */
char *selection_describe(const Target *target);
