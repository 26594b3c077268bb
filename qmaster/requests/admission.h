/* admission.h - what a new job and a changed one must both pass. */
#pragma once

#include "qmaster/requests/requests.h"

/* Replaces each shortcut among the requests with its complex's name. */
void admission_name_requests(const Qmaster *qmaster, JobSpec *spec);

/* Only a manager may raise a priority above 0. */
bool admission_check_priority(const Incoming *request, int32_t before, int32_t after,
                              GError **error);

/* Fails for a group whose jobs are wrong. For one that can't run as the cluster stands it gives a
 * warning, which the group owns, unless it is strict. */
bool admission_check_group(const Group *group, bool strict, char **warning, GError **error);
