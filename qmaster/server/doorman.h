/* doorman.h - stands in for a qmaster that does not serve, and tells each caller why. */
#pragma once

#include "common/site.h"

#include <uv.h>

typedef struct Doorman Doorman;

/* Takes over the socket. It refuses every call with ROTA_ERROR_NOT_SERVING, and the text that
 * `*reason` is at that moment. */
Doorman *doorman_new(uv_loop_t *loop, int socket, const Site *site, const char **reason);

/* The loop must run again, and frees it. */
void doorman_leave(Doorman *doorman);
