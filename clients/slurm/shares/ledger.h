/* ledger.h - what jobs held within a period, summed by account, user and size.
 *
 * Memory follows the number of such sums, and not of jobs.
 */
#pragma once

#include "clients/slurm/status/job_search.h"

enum { MAX_TRES = 64 };

/* One for each of Ledger.tres. Memory counts in MiB. */
typedef struct {
    double of[MAX_TRES];
} Amounts;

typedef struct {
    char *account;
    char *user;
    int64_t cpus; /* of each of its jobs; 0 without Ledger.by_size */
    int64_t jobs;
    double seconds[]; /* for each TRES */
} Entry;

/* Set the first part, and leave the rest zeroed. */
typedef struct {
    JobSearch search; /* which jobs count; it also gets the cluster and the time */
    int64_t from_ms;
    int64_t until_ms; /* the first moment after the period */
    TextList tres;    /* such as cpu and gres/gpu. Empty is cpu, and ALL is all */
    bool by_size;

    Config config;
    GHashTable *parents; /* of the accounts, by name */
    Amounts capacity;    /* of the cluster as it is now */
    GPtrArray *entries;  /* by account and then user */
} Ledger;

/* Fails for a TRES that the cluster lacks. */
bool ledger_read(Ledger *ledger, GError **error);
void ledger_clear(Ledger *ledger);

void ledger_add(const Ledger *ledger, const Entry *entry, Amounts *sum);

/* The capacity times as much of the period as has passed. */
Amounts ledger_offered(const Ledger *ledger);

/* NULL for the root. An account that is no project stands below that. */
const char *ledger_parent(const Ledger *ledger, const char *account);

/* The account, or its nearest ancestor, that is among the names; else NULL. */
const char *ledger_nearest(const Ledger *ledger, const char *account, const TextList *names);
