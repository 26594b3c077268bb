/* waits.h - the calls that are not answered until something happens. */
#pragma once

#include "qmaster/journal.h"

typedef enum {
    EVENT_JOB_END,
    EVENT_JOB_START,
    EVENT_RUN_END,
    EVENT_STEP_ROOM,
    EVENT_HISTORY,
    EVENT_NOTICE
} EventKind;

typedef struct {
    EventKind kind;
    uint32_t job;
    uint32_t attempt;
} Event;

typedef struct Waits Waits;

Waits *waits_new(void);

/* Every connection must have been forgotten. */
void waits_free(Waits *waits);

void waits_add(Waits *waits, Event event, Call *call);
bool waits_exist(const Waits *waits, Event event);

/* Takes the calls that wait for the event, in the order in which they came. */
GPtrArray *waits_take_all(Waits *waits, Event event);
void waits_answer(Waits *waits, Journal *journal, Event event, const void *result);

/* Drops the calls of a connection that has closed. */
void waits_forget(Waits *waits, Connection *connection);
