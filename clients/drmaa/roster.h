/* roster.h - a session's jobs, and the ends that it has yet to hand out. No I/O, and no lock. */
#pragma once

#include "clients/drmaa/ending.h"

/* "12", or "12.3" for a task of a bulk job. */
typedef struct {
    uint32_t job;
    uint32_t task; /* 0 in a single job */
} TaskId;
typedef LIST_OF(TaskId) TaskIds;

bool task_id_parse(const char *text, TaskId *id);

/* True if a row of a listing is about the task. */
bool task_id_is_in(TaskId id, const JobRow *row);

typedef enum {
    STAGE_UNKNOWN, /* another session's, or it ended while this one was not connected */
    STAGE_LIVE,
    STAGE_ENDED,
    STAGE_REAPED
} Stage;

typedef struct Roster Roster;

Roster *roster_new(void);
void roster_free(Roster *roster);

/* Those of `tasks` that are unknown become live. */
void roster_add(Roster *roster, uint32_t job, const JobSpec *spec, const RangeList *tasks);

/* Notes the end of the live tasks in a row of the history. Returns true if there were any. */
bool roster_note(Roster *roster, const JobRow *row);

Stage roster_stage(const Roster *roster, TaskId id);
bool roster_has_live(const Roster *roster);

/* Appends the tasks that are at a stage, job by job and in rising order within each. */
void roster_list(const Roster *roster, Stage stage, TaskIds *ids);

/* Of the ended tasks, the one that ended first. False if there is none. */
bool roster_first_ended(const Roster *roster, TaskId *id);

/* The end of a task that is at STAGE_ENDED, else NULL. */
const TaskEnd *roster_end(const Roster *roster, TaskId id);

/* Hands out the end of a task that is at STAGE_ENDED. */
TaskEnd roster_reap(Roster *roster, TaskId id);
