/* companion.h - a process that serves one run as its owner, beside the shepherd.
 *
 * It is no child of the shepherd. So it holds nothing up, is neither suspended nor killed with the
 * job, and can still tell of a shepherd's death.
 */
#pragma once

#include "execd/shepherd/job.h"

typedef enum {
    NOTICE_BEGIN,
    NOTICE_SUSPEND,
    NOTICE_RESUME,
    NOTICE_TIME_50, /* so many percent of the run time have passed */
    NOTICE_TIME_80,
    NOTICE_TIME_90,
    NOTICE_ATTACH, /* from the job's first process, which waits for its streams */
    NOTICE_END     /* has the outcome, and is the last */
} CompanionNotice;

typedef void (*CompanionFunc)(const Job *job, int socket, const void *data);

/* Returns the shepherd's end of the socket, or -1. Call it before becoming a subreaper. */
int companion_start(const Job *job, CompanionFunc work, const void *data);

/* Never blocks, and does nothing with a socket of -1. */
void companion_tell(int socket, CompanionNotice notice, const Outcome *outcome);

/* Waits for the next. With NOTICE_END it fills `outcome`, which must hold nothing: as END_LOST if
 * the shepherd has died. */
CompanionNotice companion_hear(int socket, Outcome *outcome);
