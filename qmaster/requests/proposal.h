/* proposal.h - the slow steps that a new or changed job may need before it is admitted: the site's
 * verifier, and reading how its finished predecessors ended. Most jobs need neither. */
#pragma once

#include "qmaster/requests/requests.h"

typedef struct Proposal Proposal;

/* What it points to is part of the call's arguments. */
struct Proposal {
    Incoming request;
    JobSpec *spec;
    Environment *environment;
    const char *submit_host;
    const Owner *owner; /* needed only until proposal_prepare() returns */
    uint32_t job;       /* 0 for a new one */

    /* The first looks at the job alone, before the verifier and again after it. The second is the
     * rest of the Handler. */
    bool (*check)(const Proposal *proposal, GError **error);
    bool (*admit)(const Proposal *proposal, GError **error);

    uint32_t line; /* of a timetable's entry, which a rejection names */
    char *remarks; /* the verifier's */
    GHashTable *fates;
    IdList missing;
};

/* As a Handler. */
bool proposal_prepare(Proposal model, GError **error);
