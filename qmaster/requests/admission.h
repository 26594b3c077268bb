/* admission.h - what a new job and a changed one must both pass. */
#pragma once

#include "qmaster/requests/requests.h"

/* Replaces each shortcut among the requests with its complex's name. */
void admission_name_requests(const Qmaster *qmaster, Needs *needs);

bool admission_is_member(const Incoming *request, const char *userset);

/* Only an operator may raise a priority above 0, and a deadline takes a userset. */
bool admission_check_rights(const Incoming *request, const JobSpec *before, const JobSpec *after,
                            GError **error);

/* Says, for a dry run, why the job would not start at once. The group owns the reason. */
void admission_forecast(Qmaster *qmaster, Group *group, Receipt *receipt);

/* Fails for a group whose jobs are wrong. For one that can't run as the cluster stands it gives a
 * warning, which the group owns, unless it is strict. */
bool admission_check_group(const Group *group, bool strict, char **warning, GError **error);

typedef struct {
    guint added; /* how many more jobs the caller will have */
    bool strict; /* these two as above */
    char **warning;
} Intake;

/* That, and the limits and closed queues that only a new job meets. */
bool admission_check_newcomer(const Incoming *request, const JobSpec *spec, const Group *group,
                              Intake intake, GError **error);

/* Sets the job's project from its account, or else to its owner's default, where that is due. */
void admission_choose_project(const Qmaster *qmaster, const char *owner, JobSpec *spec);
