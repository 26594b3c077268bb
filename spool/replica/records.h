/* records.h - the keys of TABLE_REPLICA, which is empty where there is one qmaster. */
#pragma once

#include "spool/spool.h"

enum { REPLICAS = 3 };

/* A uint64_t: the last entry whose changes the other tables have, or 0 while those are incomplete.
 * It is the one record of this table that a dump has. */
#define KEY_OF_APPLIED ((SpoolKey){0, 0})

#define KEY_OF_BALLOT ((SpoolKey){0, 1})

static inline SpoolKey key_of_entry(uint64_t index)
{
    return (SpoolKey){1, index};
}

/* Fails if the spool is one of three. */
bool replica_check_alone(Spool *spool, GError **error);

/* Fails if it is one of three, and has yet to get all of its tables from another. */
bool replica_check_whole(Spool *spool, GError **error);
