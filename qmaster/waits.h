/* waits.h - the PROC_WAIT calls that are not answered yet. */
#pragma once

#include "qmaster/journal.h"

typedef struct Waits Waits;

Waits *waits_new(void);

/* Every connection must have been forgotten. */
void waits_free(Waits *waits);

void waits_add(Waits *waits, Call *call);
bool waits_exist(const Waits *waits, uint32_t job);
void waits_answer(Waits *waits, Journal *journal, uint32_t job, const JobEnd *end);

/* Drops the calls of a connection that has closed. */
void waits_forget(Waits *waits, Connection *connection);
