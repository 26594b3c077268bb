/* layers.h - what a Spool is made of, for the files of this folder alone. */
#pragma once

#include "spool/spool.h"
#include "spool/sweeper.h"

struct Spool {
    Store *store;
    Sweeper *sweeper;
};

/* It is in the folder while a restore is under way, and keeps spool_open() out. */
#define UNFINISHED_FILE "unfinished-restore"

/* As spool_open(), with that file or not. */
Spool *spool_open_layers(const char *folder, GError **error);
