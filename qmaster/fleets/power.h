/* power.h - the life cycle of one dynamic host, for the files that implement fleets.h. Times are
 * those of the monotonic clock. */
#pragma once

#include "qmaster/fleets/fleets.h"
#include "qmaster/sched/allowance.h"

typedef struct {
    FleetRecord record;
    const HostGroup *group; /* of the present cluster */
    Allowance starts;
    Allowance stops;
} Fleet;

struct Fleets {
    uv_loop_t *loop; /* NULL unless programs may run */
    int64_t started_us;
    GHashTable *all; /* a group's name -> Fleet */
    GQueue errands;  /* the programs that run */
    bool is_unsaved;
    bool is_stirred;
    uint64_t version;  /* of the scheduler, when they were last tended */
    int64_t rested_us; /* they are not tended before */
    int64_t due_us;    /* or 0 */
};

Fleet *fleets_find(const Qmaster *qmaster, const char *host);

/* Has them tended at a time, if not before. */
void fleets_remind(Fleets *fleets, int64_t due_us);

/* Whether a time, which may be UNLIMITED, has gone by. If not, they are tended when it has. */
bool fleets_is_over(Fleets *fleets, int64_t since_us, int64_t length_s);

static inline bool fleet_is_protected(const Fleet *fleet)
{
    return fleet->record.protected_ms != 0;
}

/* With POWER_STARTING and POWER_STOPPING it is then owed its program. */
void power_set(Qmaster *qmaster, Node *node, Power power);

/* Moves it on by what has happened, but for a start or a stop that waiting jobs have a say in. */
void power_review(Qmaster *qmaster, Fleet *fleet, Node *node);

/* `failure` is NULL, or as in ProgramEnded. */
void power_note_program(Qmaster *qmaster, Fleet *fleet, Node *node, const char *failure);

/* Takes away the mark of a failed start or stop, if it has one. */
void power_forgive(Qmaster *qmaster, Node *node);

static inline bool power_has_jobs(const Node *node)
{
    return node->runs.length > 0 || g_hash_table_size(node->guests) > 0;
}
