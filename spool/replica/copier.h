/* copier.h - gives a member the tables of another, when the log no longer has all that it lacks. */
#pragma once

#include "spool/replica/consensus.h"
#include "spool/replica/links.h"
#include "spool/replica/tables.h"

typedef struct Copier Copier;

/* All three must outlast it. */
Copier *copier_new(uv_loop_t *loop, Links *links, Tables *tables, Consensus *consensus);

/* The loop must run again before copier_free(). */
void copier_close(Copier *copier);
void copier_free(Copier *copier);

/* Whether this member needs a copy. Until it has it, it keeps the log but applies none of it. */
bool copier_is_needed(const Copier *copier);

/* Starts what is needed, and ends what has broken off. Call it several times a second. */
void copier_tend(Copier *copier);

/* Answers a PROC_COPY. */
void copier_give(Copier *copier, Call *call);
