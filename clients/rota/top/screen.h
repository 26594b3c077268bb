/* screen.h - a board on the terminal, kept up to date. */
#pragma once

#include "clients/rota/top/board.h"

/* Returns once the user quits. Fails if the terminal is of no known kind. */
bool screen_run(Board *board, Client *client, const char *user, int interval_ms, GError **error);
