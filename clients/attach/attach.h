/* attach.h - a job or step that has this process's standard streams, in any dialect.
 *
 *     attach_new()      before the job is submitted, or the step requested
 *     attach_follow()   with what the qmaster answered
 *     attach_await()    until it dials
 *     attach_carry()    until it ends
 *
 * It ends with this process. From attach_follow() on, SIGINT, SIGTERM, SIGHUP and SIGQUIT also
 * cancel a job that still waits.
 */
#pragma once

#include "common/rpc/channel.h"

typedef struct Attach Attach;

/* Starts listening, and puts the attachment into the spec. */
Attach *attach_new(JobSpec *spec, bool terminal, GError **error);
void attach_free(Attach *attach);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attach, attach_free)

/* A step's id is whole. A job's has the attempt 0. */
bool attach_follow(Attach *attach, RunId run, GError **error);

/* Returns the host that it runs on. If it ends first, fails with the cause: as
 * ROTA_ERROR_WRONG_STATE if it was never given a host. */
const char *attach_await(Attach *attach, GError **error);

/* Returns once it has ended and its slots are free. `outcome` must hold nothing. */
bool attach_carry(Attach *attach, bool with_input, Outcome *outcome, GError **error);

/* In place of attach_carry(): hands over the channel, which must not outlast `attach`, and gives
 * the caller its signals back. Once that is closed, attach_finish() returns when the slots are
 * free. `outcome` is NULL if the channel broke. */
Channel *attach_take(Attach *attach);
void attach_finish(Attach *attach, const Outcome *outcome);

/* Keeps sockets from taking the place of a standard stream that is closed. attach_new() does it. */
void attach_fill_closed_streams(void);
