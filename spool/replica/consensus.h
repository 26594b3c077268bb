/* consensus.h - one member's part in agreeing on a log: libraft, with no I/O and no clock.
 *
 * Each input is saved and answered before the next is taken. That, and the few rules in
 * consensus.c, keep libraft 0.15 to what Raft prescribes. tests/unit/test_consensus.c fails
 * without.
 */
#pragma once

#include "common/error.h"
#include "spool/replica/records.h"

enum { TICK_MS = 100, ELECTION_MS = 1000 };

/* The spool that a cluster is founded with counts as this entry, and an empty one as that before.
 */
enum { FOUNDING_ENTRY = 2 };

typedef struct {
    /* Returns once it is on disk. After a failure nothing more is saved, sent or applied. */
    bool (*save)(const SpoolBatch *batch, void *data);
    bool (*read)(uint64_t index, LogEntry *entry, void *data);
    /* A note may be lost, repeated or late. */
    void (*send)(uint32_t member, const Note *note, void *data);
    /* Gets committed entries in order, but from the ballot's base on, which may jump. */
    void (*apply)(uint64_t index, GBytes *changes, void *data);
    /* Up to which entry the log has been applied. No later one is forgotten. */
    uint64_t (*applied)(void *data);
    uint64_t (*now_ms)(void *data);
    void *data;

    uint32_t seed;
    uint32_t kept_entries; /* at most, for a member that is behind */
} ConsensusPorts;

typedef struct Consensus Consensus;

/* With no cluster, of a member that waits to hear of one. */
Ballot consensus_first_ballot(uint32_t member, uint64_t cluster);

/* Returns NULL if an entry can't be read. */
Consensus *consensus_new(ConsensusPorts ports, Ballot ballot);
void consensus_free(Consensus *consensus);

const Ballot *consensus_ballot(const Consensus *consensus);

/* Returns 0 if it knows of none. */
uint32_t consensus_leader(Consensus *consensus);

/* The last entry that it knows to be committed. */
uint64_t consensus_committed(Consensus *consensus);

/* Call it every TICK_MS. */
void consensus_tick(Consensus *consensus);

/* The cluster must be the ballot's, if that has one. */
void consensus_receive(Consensus *consensus, uint64_t cluster, uint32_t member, const Note *note);

/* Only on the leader. It sends the entry, and returns its index. The entry is saved by the next
 * call of consensus_settle() or of the two above, so that the disks can work at the same time.
 * libraft commits only when a majority has the last entry, so wait for that before the next. */
uint64_t consensus_propose(Consensus *consensus, GBytes *changes);
void consensus_settle(Consensus *consensus);
