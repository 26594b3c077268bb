/* Three members on a network and disks that a seed makes fail. No two may ever apply different
 * entries at one index, and once the faults end all must apply a new one. */
#include "spool/changes.h"
#include "spool/replica/consensus.h"
#include "tests/unit/unit.h"

#include <raft.h>

enum { SEEDS = 40, STEP_MS = 20, FAULTY_STEPS = 15000, CALM_STEPS = 2000, KEPT_ENTRIES = 24 };

typedef struct World World;

typedef struct {
    World *world;
    Consensus *consensus;
    Ballot ballot; /* these three are its disk */
    GHashTable *entries;
    uint64_t applied;
    bool has_failed;
} Member;

typedef struct {
    uint64_t due_ms;
    uint32_t from;
    uint32_t to;
    Note note;
} Flight;

struct World {
    GRand *random;
    uint64_t now_ms;
    bool is_calm;
    int slow_ms; /* that followers take to answer; a leader then has one entry under way */
    Member members[REPLICAS + 1];
    bool is_cut[REPLICAS + 1][REPLICAS + 1];
    GPtrArray *flights;
    GHashTable *agreed; /* index -> changes */
    uint64_t proposals;
};

static bool happens(World *world, int once_in)
{
    return !world->is_calm && g_rand_int_range(world->random, 0, once_in) == 0;
}

static void entry_free(void *entry)
{
    wire_clear(WIRE(LogEntry), entry);
    g_free(entry);
}

static void flight_free(void *flight)
{
    wire_clear(WIRE(Note), &((Flight *)flight)->note);
    g_free(flight);
}

/* A save that fails may have reached the disk or not. */
static bool save(const SpoolBatch *batch, void *data)
{
    Member *member = data;
    member->has_failed = happens(member->world, 300);
    g_autoptr(GBytes) bytes = spool_batch_copy_bytes(batch);
    g_auto(ChangeList) changes = {0};
    g_assert((member->has_failed && happens(member->world, 2)) || changes_parse(bytes, &changes));
    WIRE_EACH (change, &changes) {
        void *index = GSIZE_TO_POINTER(change->key.minor);
        if (change->key.major == KEY_OF_BALLOT.major) {
            member->ballot = (Ballot){0};
            g_assert(change_decode(change, WIRE(Ballot), &member->ballot));
        } else if (change->size == 0) {
            g_hash_table_remove(member->entries, index);
        } else {
            LogEntry *entry = g_new0(LogEntry, 1);
            g_assert(change_decode(change, WIRE(LogEntry), entry));
            g_hash_table_insert(member->entries, index, entry);
        }
    }
    g_assert(g_hash_table_size(member->entries) == member->ballot.end - member->ballot.first);
    return !member->has_failed;
}

static bool read_entry(uint64_t index, LogEntry *entry, void *data)
{
    wire_copy(WIRE(LogEntry),
              g_hash_table_lookup(((Member *)data)->entries, GSIZE_TO_POINTER(index)), entry);
    return true;
}

static void send_note(uint32_t to, const Note *note, void *data)
{
    Member *member = data;
    World *world = member->world;
    const uint32_t from = member - world->members;
    for (guint copies = 1 + happens(world, 20); copies > 0; copies--) {
        if (!world->is_cut[from][to] && !happens(world, 8)) {
            Flight *flight = g_new(Flight, 1);
            int delay_ms = g_rand_int_range(world->random, 0, happens(world, 10) ? 3000 : 60);
            delay_ms += note->kind == RAFT_IO_APPEND_ENTRIES_RESULT ? world->slow_ms : 0;
            *flight = (Flight){world->now_ms + delay_ms, from, to};
            wire_copy(WIRE(Note), note, &flight->note);
            g_ptr_array_add(world->flights, flight);
        }
    }
}

static void apply(uint64_t index, GBytes *changes, void *data)
{
    Member *member = data;
    GHashTable *agreed = member->world->agreed;
    const GBytes *earlier = g_hash_table_lookup(agreed, GSIZE_TO_POINTER(index));
    g_assert(!earlier || g_bytes_equal(earlier, changes));
    g_hash_table_insert(agreed, GSIZE_TO_POINTER(index),
                        g_bytes_new(g_bytes_get_data(changes, NULL), g_bytes_get_size(changes)));
    member->applied += index == member->applied + 1;
}

static uint64_t applied(void *member)
{
    return ((Member *)member)->applied;
}

static uint64_t now_ms(void *member)
{
    return ((Member *)member)->world->now_ms;
}

static void restart(Member *member)
{
    g_clear_pointer(&member->consensus, consensus_free);
    member->has_failed = false;
    member->consensus =
        consensus_new((ConsensusPorts){save, read_entry, send_note, apply, applied, now_ms, member,
                                       g_rand_int(member->world->random), KEPT_ENTRIES},
                      member->ballot);
}

/* As a copy from another member, and then its own log, would. */
static void catch_up(World *world, Member *member)
{
    for (uint32_t other = 1; other <= REPLICAS; other++) {
        if (member->applied < member->ballot.base &&
            world->members[other].applied >= member->ballot.base &&
            member->ballot.base >= FOUNDING_ENTRY && !happens(world, 2)) {
            member->applied =
                MAX(world->members[other].applied, consensus_committed(member->consensus));
        }
    }
}

/* Leaders are cut off often and soon, as that leaves logs that differ. */
static void disturb(World *world, uint32_t id, bool leads)
{
    const bool is_alone = happens(world, leads ? 25 : 400);
    const bool is_back = world->is_calm || happens(world, 120);
    for (uint32_t other = 1; other <= REPLICAS && (is_alone || is_back); other++) {
        world->is_cut[id][other] = is_alone;
        world->is_cut[other][id] = is_alone && !happens(world, 4);
    }
}

static void step(World *world)
{
    world->now_ms += STEP_MS;
    for (guint i = 0; i < world->flights->len; i++) {
        if (((Flight *)world->flights->pdata[i])->due_ms <= world->now_ms) {
            Flight *flight = g_ptr_array_steal_index(world->flights, i--);
            consensus_receive(world->members[flight->to].consensus, 1, flight->from, &flight->note);
            flight_free(flight);
        }
    }
    for (uint32_t id = 1; id <= REPLICAS; id++) {
        Member *member = &world->members[id];
        if (member->has_failed || happens(world, 1000)) {
            restart(member);
        }
        if (world->now_ms % TICK_MS == 0) {
            consensus_tick(member->consensus);
        }
        const bool leads = consensus_leader(member->consensus) == id;
        disturb(world, id, leads);
        const bool waits = world->slow_ms > 0 && member->applied + 1 < member->ballot.end;
        if (leads && !waits && g_rand_int_range(world->random, 0, 8) == 0) {
            g_autoptr(GBytes) changes =
                g_bytes_new(&(uint64_t){++world->proposals}, sizeof(uint64_t));
            consensus_propose(member->consensus, changes);
        }
        if (!happens(world, 2)) {
            consensus_settle(member->consensus);
        }
        catch_up(world, member);
    }
}

static void world_open(World *world, guint32 seed)
{
    *world =
        (World){g_rand_new_with_seed(seed), .flights = g_ptr_array_new_with_free_func(flight_free),
                .agreed = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref)};
    for (uint32_t id = 1; id <= REPLICAS; id++) {
        world->members[id] = (Member){world, NULL, consensus_first_ballot(id, id == 1),
                                      g_hash_table_new_full(NULL, NULL, NULL, entry_free),
                                      id == 1 ? FOUNDING_ENTRY : 0};
        restart(&world->members[id]);
    }
}

static void world_close(World *world)
{
    for (uint32_t id = 1; id <= REPLICAS; id++) {
        consensus_free(world->members[id].consensus);
        g_hash_table_unref(world->members[id].entries);
    }
    g_ptr_array_unref(world->flights);
    g_hash_table_unref(world->agreed);
    g_rand_free(world->random);
}

static void run(World *world, guint steps, bool is_calm)
{
    for (world->is_calm = is_calm; steps > 0; steps--) {
        step(world);
    }
}

static uint64_t last_agreed(const World *world)
{
    return FOUNDING_ENTRY + g_hash_table_size(world->agreed);
}

START_TEST(members_agree_through_faults_and_go_on_after_them)
{
    World world;
    world_open(&world, _i);
    run(&world, _i % 2 ? CALM_STEPS : 0, true);
    run(&world, FAULTY_STEPS, false);
    const uint64_t before = last_agreed(&world);
    run(&world, CALM_STEPS, true);
    for (uint32_t id = 1; id <= REPLICAS; id++) {
        ck_assert_uint_gt(world.members[id].applied, before);
        ck_assert_uint_le(g_hash_table_size(world.members[id].entries), 3 * (guint)KEPT_ENTRIES);
    }
    world_close(&world);
}
END_TEST

START_TEST(a_leader_learns_to_wait_for_slow_followers)
{
    World world;
    world_open(&world, _i);
    run(&world, CALM_STEPS, true);
    const uint64_t before = last_agreed(&world);
    world.slow_ms = 3 * ELECTION_MS;
    run(&world, CALM_STEPS, true);
    ck_assert_uint_gt(last_agreed(&world), before + 5);
    world_close(&world);
}
END_TEST

START_TEST(one_that_has_lost_its_disk_elects_no_one_and_then_catches_up)
{
    World world;
    world_open(&world, 0);
    run(&world, CALM_STEPS, true);
    const uint32_t leader = consensus_leader(world.members[1].consensus);
    Member *lost = &world.members[leader % REPLICAS + 1];
    g_hash_table_remove_all(lost->entries);
    lost->ballot = consensus_first_ballot(lost->ballot.member, 0);
    lost->applied = 0;
    restart(lost);

    g_ptr_array_set_size(world.flights, 0);
    for (guint i = 0; i < CALM_STEPS; i++) {
        step(&world);
        for (guint k = world.flights->len; k > 0; k--) {
            if (((Flight *)world.flights->pdata[k - 1])->from == leader) {
                g_ptr_array_remove_index(world.flights, k - 1);
            }
        }
    }
    ck_assert_uint_eq(consensus_leader(lost->consensus), 0);
    const uint64_t before = last_agreed(&world);
    run(&world, CALM_STEPS, true);
    ck_assert_uint_gt(lost->applied, before);
    world_close(&world);
}
END_TEST

/* ---- Where libraft 0.15 alone goes wrong ---- */

/* The first member, with entries 3 and 4 of term 2, of which it does not know the fate. */
static Member *open_with_leftovers(World *world)
{
    world_open(world, 0);
    world->is_calm = true;
    LogEntry entries[] = {{2, {1, "a"}}, {2, {1, "b"}}};
    consensus_receive(
        world->members[1].consensus, 1, 2,
        &(Note){RAFT_IO_APPEND_ENTRIES, 2, FOUNDING_ENTRY, 1, .entries = {2, entries}});
    return &world->members[1];
}

static const Note *last_note(const World *world)
{
    return &((const Flight *)world->flights->pdata[world->flights->len - 1])->note;
}

START_TEST(a_follower_vouches_for_and_commits_only_what_the_leader_has_checked)
{
    World world;
    Member *member = open_with_leftovers(&world);
    consensus_receive(member->consensus, 1, 3,
                      &(Note){RAFT_IO_APPEND_ENTRIES, 3, 3, 2, .committed = 4});
    ck_assert_uint_eq(last_note(&world)->index, 3);
    ck_assert_uint_eq(member->applied, 3);
    world_close(&world);
}
END_TEST

START_TEST(a_leader_commits_earlier_entries_only_with_one_of_its_own)
{
    World world;
    Member *member = open_with_leftovers(&world);
    world.now_ms += (uint64_t)3 * ELECTION_MS;
    consensus_tick(member->consensus);
    consensus_receive(
        member->consensus, 1, 3,
        &(Note){RAFT_IO_REQUEST_VOTE_RESULT, 3, .is_granted = true, .is_trial = true});
    consensus_receive(member->consensus, 1, 3,
                      &(Note){RAFT_IO_REQUEST_VOTE_RESULT, 3, .is_granted = true});
    ck_assert_uint_eq(consensus_leader(member->consensus), 1);
    consensus_receive(member->consensus, 1, 3, &(Note){RAFT_IO_APPEND_ENTRIES_RESULT, 3, 4});
    ck_assert_uint_eq(member->applied, FOUNDING_ENTRY);
    consensus_receive(member->consensus, 1, 3, &(Note){RAFT_IO_APPEND_ENTRIES_RESULT, 3, 5});
    ck_assert_uint_eq(member->applied, 5);
    world_close(&world);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, members_agree_through_faults_and_go_on_after_them, 0, SEEDS);
    tcase_add_loop_test(tests, a_leader_learns_to_wait_for_slow_followers, 0, 5);
    tcase_add_test(tests, a_follower_vouches_for_and_commits_only_what_the_leader_has_checked);
    tcase_add_test(tests, a_leader_commits_earlier_entries_only_with_one_of_its_own);
    tcase_add_test(tests, one_that_has_lost_its_disk_elects_no_one_and_then_catches_up);
}
