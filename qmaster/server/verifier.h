/* verifier.h - asks the site's verifier about jobs, one at a time, through rota-verifier. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

#include <uv.h>

typedef struct Verifier Verifier;

Verifier *verifier_new(uv_loop_t *loop);

/* Fails what is still to be ruled on. The loop must run again before g_free(). */
void verifier_stop(Verifier *verifier);

/* Gets the ruling, whose fields it may take over, or else the error. It runs from the loop. */
typedef void (*RulingFunc)(Ruling *ruling, const GError *error, void *data);
void verifier_ask(Verifier *verifier, const Verification *verification, RulingFunc ruled,
                  void *data);
