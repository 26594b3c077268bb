/* muster.h - gathers the bookings that stand in a job's way, each once. */
#pragma once

#include "qmaster/sched/ledger.h"

typedef struct {
    GPtrArray *bookings;
    GHashTable *seen; /* the lists that it has taken, and the bookings that are in several */
} Muster;

Muster muster_new(void);
void muster_clear(Muster *muster);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Muster, muster_clear)

/* Takes one of the ledger's lists, or NULL. */
void muster_add(Muster *muster, const GQueue *bookings);

/* Those on the job's available hosts, and the holders of the global resources that it may lack. */
Muster muster_rivals(const Ledger *ledger, const Profile *profile);

/* Puts the first to end first. */
void muster_sort_by_end(Muster *muster);
