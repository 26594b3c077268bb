/* prober.h - a daemon's way to probe its host: in a rota-probe of its own, which is never root. */
#pragma once

#include "common/probe/probe.h"
#include "common/rpc/connection.h"

/* How long after its patience a probing is given up. */
enum { PROBER_GRACE_S = 3 };

/* `answered` runs exactly once, perhaps at once, with a Probing or an error. */
void prober_start(uv_loop_t *loop, const Probing *probing, AnswerFunc answered, void *data);

/* Answers a call of PROC_PROBE, in time. */
void prober_answer(uv_loop_t *loop, Call *call);
