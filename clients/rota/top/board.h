/* board.h - what `rota top` shows, as lines that are safe for a terminal. */
#pragma once

#include "common/rpc/client.h"

typedef enum { PANE_QUEUES, PANE_HOSTS, PANE_JOBS, PANES } Pane;

typedef struct {
    char *summary;
    TextList panes[PANES]; /* each starts with its heading */
} Board;

/* Replaces the board, or on failure leaves it. `user` is a pattern. */
bool board_refresh(Board *board, Client *client, const char *user, GError **error);

void board_clear(Board *board);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Board, board_clear)
