/* stage.h - a small cluster in this process: the real qmaster from its handlers down to its
 * records, with no socket, thread or disk. client_call() leads to it.
 *
 * It opens when it is first called, with four hosts and jobs in every state. Hosts start what they
 * are told to, and end nothing by themselves.
 */
#pragma once

#include "qmaster/qmaster.h"
#include "spool/changes.h"

typedef enum { AS_MANAGER, AS_OWNER, AS_STRANGER, AS_FIRST_HOST, AS_NEW_HOST, CALLERS } StageCaller;

/* Makes the records that it opens with. */
void stage_prepare(void);

/* Its configuration's XML. */
extern const char stage_site[];

/* As client_call(). A call that would wait fails. */
bool stage_call(StageCaller caller, uint32_t procedure, const void *arguments, void *result,
                GError **error);

Qmaster *stage_qmaster(void);

/* Undoes all changes, after it has required that a qmaster can start from them. */
void stage_reset(void);

/* Opens it with some of its records changed. Returns false if the qmaster refuses them. */
bool stage_open_changed(GBytes *changes);

/* The records that it opens with. */
ChangeList stage_records(void);

/* If it is set, it sees each call. `result` is NULL after a refusal. */
extern void (*stage_observer)(StageCaller caller, uint32_t procedure, const void *arguments,
                              const void *result);

/* ---- stage_spool.c ---- */

/* Returns the one spool, with nothing in it but these changes, if there are any. */
Spool *stage_spool_open(GBytes *changes);

/* Fails if they are damaged. */
bool stage_spool_add(GBytes *changes);
ChangeList stage_spool_records(void);
guint stage_spool_commits(void);
