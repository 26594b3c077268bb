#include "spool/replica/consensus.h"

#include "spool/changes.h"

#include <raft.h>
#include <string.h>

enum {
    KEPT_BYTES = 64 << 20, /* of entries that only a member that is behind would need */
    NOTE_BYTES = 4 << 20,  /* of entries, but for a larger one */
    FORGOTTEN_AT_A_TIME = 256,
    MARK_BYTES = 8, /* of a snapshot. The spool is the state, and is copied apart. */
    MOST_DOUBLINGS = 4,
    SETTLED_MS = 60000,
};

/* A callback that libraft is owed, after the next save. */
typedef struct {
    struct raft_io_send *send;
    struct raft_io_append *append;
    struct raft_io_snapshot_put *put;
    struct raft_io_snapshot_get *get;
} Debt;

struct Consensus {
    struct raft raft;
    struct raft_io io;
    struct raft_fsm machine;
    raft_io_tick_cb tick;
    raft_io_recv_cb receive;

    ConsensusPorts ports;
    GRand *random;
    Ballot ballot;
    GArray *sizes; /* of the entries that are kept */
    SpoolBatch *unsaved;
    bool must_save;
    bool is_broken;
    GQueue debts;
    uint64_t vouched; /* how far the note that is being answered shows the two logs to be alike */
    uint64_t led_term;
    uint64_t led_from_ms;
    uint64_t fruitful_term; /* in which it last saw a commit */
    unsigned patience_ms;   /* for the others' answers, while it leads */
};

static const char *const member_names[REPLICAS + 1] = {"", "1", "2", "3"};

Ballot consensus_first_ballot(uint32_t member, uint64_t cluster)
{
    const uint64_t base = FOUNDING_ENTRY - (cluster == 0);
    return (Ballot){cluster, member, 1, 0, base, 1, base + 1, base + 1};
}

static bool has_no_log(const Consensus *consensus)
{
    return consensus->ballot.base < FOUNDING_ENTRY;
}

static void owe(Consensus *consensus, Debt request)
{
    g_queue_push_tail(&consensus->debts, g_memdup2(&request, sizeof request));
}

static struct raft_buffer new_buffer(const void *bytes, size_t size)
{
    struct raft_buffer buffer = {raft_calloc(1, size + 1), size};
    if (bytes) {
        memcpy(buffer.base, bytes, size);
    }
    return buffer;
}

static struct raft_configuration new_configuration(void)
{
    struct raft_configuration configuration;
    raft_configuration_init(&configuration);
    for (raft_id member = 1; member <= REPLICAS; member++) {
        raft_configuration_add(&configuration, member, member_names[member], RAFT_VOTER);
    }
    return configuration;
}

static struct raft_snapshot *new_snapshot(const Ballot *ballot)
{
    struct raft_snapshot *snapshot = raft_malloc(sizeof *snapshot);
    *snapshot = (struct raft_snapshot){ballot->base,
                                       ballot->base_term,
                                       new_configuration(),
                                       1,
                                       raft_malloc(sizeof *snapshot->bufs),
                                       1};
    *snapshot->bufs = new_buffer(NULL, MARK_BYTES);
    return snapshot;
}

/* ---- The disk ---- */

static void save(Consensus *consensus)
{
    g_autoptr(SpoolBatch) batch = consensus->unsaved;
    consensus->unsaved = spool_batch_new();
    consensus->must_save = false;
    spool_batch_put(batch, TABLE_REPLICA, KEY_OF_BALLOT, WIRE(Ballot), &consensus->ballot);
    consensus->is_broken =
        consensus->is_broken || !consensus->ports.save(batch, consensus->ports.data);
}

static int load(struct raft_io *io, raft_term *term, raft_id *vote, struct raft_snapshot **snapshot,
                raft_index *first, struct raft_entry **entries, size_t *count)
{
    Consensus *consensus = io->impl;
    const Ballot *ballot = &consensus->ballot;
    *term = ballot->term;
    *vote = ballot->vote;
    *first = ballot->first;
    *count = ballot->end - ballot->first;
    *entries = raft_calloc(*count + 1, sizeof **entries);
    for (size_t i = 0; i < *count; i++) {
        LogEntry entry = {0};
        if (!consensus->ports.read(ballot->first + i, &entry, consensus->ports.data)) {
            while (i > 0) {
                raft_free((*entries)[--i].buf.base);
            }
            raft_free(*entries);
            return RAFT_IOERR;
        }
        (*entries)[i] = (struct raft_entry){entry.term, RAFT_COMMAND,
                                            new_buffer(entry.changes.val, entry.changes.len)};
        g_array_append_val(consensus->sizes, entry.changes.len);
        wire_clear(WIRE(LogEntry), &entry);
    }
    *snapshot = new_snapshot(ballot);
    return 0;
}

static int set_vote(struct raft_io *io, raft_id member)
{
    ((Consensus *)io->impl)->ballot.vote = member;
    save(io->impl);
    return 0;
}

static int set_term(struct raft_io *io, raft_term term)
{
    ((Consensus *)io->impl)->ballot.term = term;
    return set_vote(io, 0);
}

static LogEntry borrow_entry(const struct raft_entry *entry)
{
    return (LogEntry){entry->term, {.len = entry->buf.len, .val = entry->buf.base}};
}

static int append(struct raft_io *io, struct raft_io_append *request,
                  const struct raft_entry *entries, unsigned count, raft_io_append_cb done)
{
    Consensus *consensus = io->impl;
    for (unsigned i = 0; i < count; i++) {
        const LogEntry entry = borrow_entry(&entries[i]);
        spool_batch_put(consensus->unsaved, TABLE_REPLICA, key_of_entry(consensus->ballot.end++),
                        WIRE(LogEntry), &entry);
        g_array_append_val(consensus->sizes, entry.changes.len);
    }
    consensus->must_save = true;
    request->cb = done;
    owe(consensus, (Debt){.append = request});
    return 0;
}

static int truncate_log(struct raft_io *io, raft_index index)
{
    Consensus *consensus = io->impl;
    Ballot *ballot = &consensus->ballot;
    while (ballot->end > MAX(index, ballot->first)) {
        spool_batch_delete(consensus->unsaved, TABLE_REPLICA, key_of_entry(--ballot->end));
    }
    g_array_set_size(consensus->sizes, ballot->end - ballot->first);
    consensus->must_save = true;
    return 0;
}

/* With no trailing entries it comes from the leader, and takes the place of the whole log. One of
 * this member's own can wait for the next save. */
static int put_snapshot(struct raft_io *io, unsigned trailing, struct raft_io_snapshot_put *request,
                        const struct raft_snapshot *snapshot, raft_io_snapshot_put_cb done)
{
    Consensus *consensus = io->impl;
    Ballot *ballot = &consensus->ballot;
    ballot->base = snapshot->index;
    ballot->base_term = snapshot->term;
    if (trailing == 0) {
        truncate_log(io, 0);
        ballot->first = ballot->end = ballot->base + 1;
    }
    guint forgotten = 0;
    for (; ballot->first + trailing <= ballot->base; forgotten++) {
        spool_batch_delete(consensus->unsaved, TABLE_REPLICA, key_of_entry(ballot->first++));
    }
    if (forgotten > 0) {
        g_array_remove_range(consensus->sizes, 0, forgotten);
    }
    request->cb = done;
    owe(consensus, (Debt){.put = request});
    return 0;
}

static int get_snapshot(struct raft_io *io, struct raft_io_snapshot_get *request,
                        raft_io_snapshot_get_cb done)
{
    request->cb = done;
    owe(io->impl, (Debt){.get = request});
    return 0;
}

/* ---- The state machine ---- */

static int apply(struct raft_fsm *machine, const struct raft_buffer *buffer, void **result)
{
    Consensus *consensus = machine->data;
    g_autoptr(GBytes) changes = g_bytes_new_static(buffer->base, buffer->len);
    if (!consensus->is_broken) {
        consensus->ports.apply(raft_last_applied(&consensus->raft) + 1, changes,
                               consensus->ports.data);
    }
    consensus->fruitful_term = consensus->ballot.term;
    *result = NULL;
    return 0;
}

static int take_snapshot(struct raft_fsm *machine, struct raft_buffer **buffers, unsigned *count)
{
    Consensus *consensus = machine->data;
    if (consensus->ports.applied(consensus->ports.data) < raft_last_applied(&consensus->raft)) {
        return RAFT_BUSY;
    }
    guint kept = 0;
    for (size_t bytes = 0;
         kept < MIN(consensus->sizes->len, consensus->ports.kept_entries) && bytes < KEPT_BYTES;) {
        bytes += g_array_index(consensus->sizes, u_int, consensus->sizes->len - ++kept);
    }
    raft_set_snapshot_trailing(&consensus->raft, MAX(kept, 1));
    *buffers = raft_malloc(sizeof **buffers);
    **buffers = new_buffer(NULL, MARK_BYTES);
    *count = 1;
    return 0;
}

static int restore_snapshot(G_GNUC_UNUSED struct raft_fsm *machine, struct raft_buffer *buffer)
{
    raft_free(buffer->base);
    return 0;
}

/* ---- Notes ---- */

static Note note_of_entries(const struct raft_append_entries *call)
{
    Note note = {RAFT_IO_APPEND_ENTRIES, call->term, call->prev_log_index, call->prev_log_term,
                 call->leader_commit};
    for (size_t bytes = 0; note.entries.len < call->n_entries && bytes < NOTE_BYTES;) {
        const LogEntry entry = borrow_entry(&call->entries[note.entries.len]);
        *WIRE_PUSH(&note.entries) = entry;
        bytes += entry.changes.len;
    }
    return note;
}

/* The caller frees the list of entries. */
static Note note_of(const Consensus *consensus, const struct raft_message *message)
{
    const struct raft_append_entries_result *result = &message->append_entries_result;
    const struct raft_request_vote *request = &message->request_vote;
    const struct raft_request_vote_result *vote = &message->request_vote_result;
    const struct raft_install_snapshot *snapshot = &message->install_snapshot;
    switch (message->type) {
    case RAFT_IO_APPEND_ENTRIES:
        return note_of_entries(&message->append_entries);
    case RAFT_IO_APPEND_ENTRIES_RESULT:
        /* libraft would also vouch for later entries, which an earlier leader may have left. */
        return (Note){message->type, result->term,
                      result->rejected ? result->last_log_index
                                       : MIN(result->last_log_index, consensus->vouched),
                      .rejected = result->rejected};
    case RAFT_IO_REQUEST_VOTE:
        return (Note){message->type,
                      request->term,
                      request->last_log_index,
                      request->last_log_term,
                      .is_trial = request->pre_vote,
                      .is_first =
                          consensus->ports.applied(consensus->ports.data) == FOUNDING_ENTRY};
    case RAFT_IO_REQUEST_VOTE_RESULT:
        return (Note){message->type, vote->term, .is_granted = vote->vote_granted,
                      .is_trial = vote->pre_vote == raft_tribool_true};
    default:
        return (Note){message->type, snapshot->term, snapshot->last_index, snapshot->last_term};
    }
}

/* To libraft every send succeeds, or it would start again from the snapshot. */
static int send_message(struct raft_io *io, struct raft_io_send *request,
                        const struct raft_message *message, raft_io_send_cb done)
{
    Consensus *consensus = io->impl;
    const Note note = note_of(consensus, message);
    if (!consensus->is_broken && !(note.kind == RAFT_IO_REQUEST_VOTE && has_no_log(consensus))) {
        consensus->ports.send(message->server_id, &note, consensus->ports.data);
    }
    g_free(note.entries.val);
    request->cb = done;
    owe(consensus, (Debt){.send = request});
    return 0;
}

/* libraft takes over the entries, whose bytes must lie in one allocation. */
static struct raft_append_entries entries_of(const Note *note)
{
    const guint count = note->entries.len;
    /* libraft would also commit later entries, as above. */
    struct raft_append_entries call = {
        note->term, note->index, note->index_term, MIN(note->committed, note->index + count),
        NULL,       count};
    size_t size = 0;
    WIRE_EACH (entry, &note->entries) {
        size += entry->changes.len;
    }
    call.entries = count > 0 ? raft_calloc(count, sizeof *call.entries) : NULL;
    char *bytes = count > 0 ? raft_malloc(size + 1) : NULL;
    for (size_t i = 0, at = 0; i < count; at += note->entries.val[i++].changes.len) {
        const LogEntry *entry = &note->entries.val[i];
        memcpy(bytes + at, entry->changes.len ? entry->changes.val : "", entry->changes.len);
        call.entries[i] =
            (struct raft_entry){entry->term, RAFT_COMMAND, {bytes + at, entry->changes.len}, bytes};
    }
    return call;
}

static bool fill_message(struct raft_message *message, const Note *note)
{
    message->type = note->kind;
    switch (note->kind) {
    case RAFT_IO_APPEND_ENTRIES:
        message->append_entries = entries_of(note);
        return true;
    case RAFT_IO_APPEND_ENTRIES_RESULT:
        message->append_entries_result =
            (struct raft_append_entries_result){note->term, note->rejected, note->index};
        return true;
    case RAFT_IO_REQUEST_VOTE:
        message->request_vote = (struct raft_request_vote){
            note->term, message->server_id, note->index, note->index_term, false, note->is_trial};
        return true;
    case RAFT_IO_REQUEST_VOTE_RESULT:
        message->request_vote_result = (struct raft_request_vote_result){
            note->term, note->is_granted, TO_RAFT_TRIBOOL(note->is_trial)};
        return true;
    case RAFT_IO_INSTALL_SNAPSHOT:
        message->install_snapshot = (struct raft_install_snapshot){
            note->term,          note->index, note->index_term,
            new_configuration(), 1,           new_buffer(NULL, MARK_BYTES)};
        return true;
    default:
        return false;
    }
}

/* ---- Inputs ---- */

static void finish(Consensus *consensus, const Debt *request)
{
    if (request->send && request->send->cb) {
        request->send->cb(request->send, 0);
    } else if (request->append) {
        request->append->cb(request->append, 0);
    } else if (request->put) {
        request->put->cb(request->put, 0);
    } else if (request->get) {
        request->get->cb(request->get, new_snapshot(&consensus->ballot), 0);
    }
}

void consensus_settle(Consensus *consensus)
{
    while (!g_queue_is_empty(&consensus->debts)) {
        if (consensus->must_save) {
            save(consensus);
        }
        g_autofree Debt *request = g_queue_pop_head(&consensus->debts);
        finish(consensus, request);
    }
}

static void on_proposed(struct raft_apply *request, G_GNUC_UNUSED int status,
                        G_GNUC_UNUSED void *result)
{
    g_free(request);
}

uint64_t consensus_propose(Consensus *consensus, GBytes *changes)
{
    const struct raft_buffer buffer =
        new_buffer(g_bytes_get_data(changes, NULL), g_bytes_get_size(changes));
    int status =
        raft_apply(&consensus->raft, g_new0(struct raft_apply, 1), &buffer, 1, on_proposed);
    g_assert(status == 0);
    return raft_last_index(&consensus->raft);
}

/* A leader that hears no answers steps down. But the others may only be slow, as with large
 * entries, and then at the same patience no leader would ever get one through. */
static void choose_patience(Consensus *consensus)
{
    struct raft *raft = &consensus->raft;
    const uint64_t now_ms = consensus->ports.now_ms(consensus->ports.data);
    const bool leads = raft_state(raft) == RAFT_LEADER;
    if (leads && consensus->led_term != consensus->ballot.term) {
        const uint64_t vain_terms = consensus->ballot.term - consensus->fruitful_term - 1;
        consensus->patience_ms = ELECTION_MS << MIN(vain_terms, MOST_DOUBLINGS);
        consensus->led_from_ms = now_ms;
    } else if (leads && now_ms - consensus->led_from_ms > SETTLED_MS) {
        consensus->patience_ms = ELECTION_MS;
    }
    raft_set_election_timeout(raft, leads ? consensus->patience_ms : ELECTION_MS);
}

/* libraft counts the copies of its last saved entry, which Raft allows only for one of the present
 * term. So a new leader saves one before it hears of any copy. */
static void after_input(Consensus *consensus)
{
    choose_patience(consensus);
    if (raft_state(&consensus->raft) == RAFT_LEADER &&
        consensus->led_term != consensus->ballot.term) {
        g_autoptr(GBytes) nothing = changes_pack("", 0);
        consensus->led_term = consensus->ballot.term;
        consensus_propose(consensus, nothing);
    }
    consensus_settle(consensus);
    if (raft_state(&consensus->raft) == RAFT_UNAVAILABLE && !consensus->is_broken) {
        g_error("libraft has found the qmasters' logs at odds, and given up");
    }
}

void consensus_tick(Consensus *consensus)
{
    consensus_settle(consensus);
    consensus->tick(&consensus->io);
    after_input(consensus);
}

/* libraft takes for granted that a follower keeps what it once had, so it would never send that to
 * one that has lost its disk. Counting fewer copies is always safe. */
static void believe_rejection(Consensus *consensus, uint32_t member, const Note *note)
{
    struct raft *raft = &consensus->raft;
    if (note->kind == RAFT_IO_APPEND_ENTRIES_RESULT && note->rejected != 0 &&
        raft_state(raft) == RAFT_LEADER) {
        raft_index *matched = &raft->leader_state.progress[member - 1].match_index;
        *matched = MIN(*matched, note->index);
    }
}

void consensus_receive(Consensus *consensus, uint64_t cluster, uint32_t member, const Note *note)
{
    consensus_settle(consensus);
    /* One that has lost its disk can't know whether a candidate has all that was committed. */
    const bool abstains =
        note->kind == RAFT_IO_REQUEST_VOTE && has_no_log(consensus) && !note->is_first;
    struct raft_message message = {.server_id = member, .server_address = member_names[member]};
    if (!abstains && fill_message(&message, note)) {
        consensus->ballot.cluster = cluster;
        consensus->vouched = note->index + note->entries.len;
        believe_rejection(consensus, member, note);
        consensus->receive(&consensus->io, &message);
        after_input(consensus);
    }
}

/* ---- The whole ---- */

static int init(G_GNUC_UNUSED struct raft_io *io, G_GNUC_UNUSED raft_id id,
                G_GNUC_UNUSED const char *address)
{
    return 0;
}

static int start(struct raft_io *io, G_GNUC_UNUSED unsigned tick_ms, raft_io_tick_cb tick,
                 raft_io_recv_cb receive)
{
    Consensus *consensus = io->impl;
    consensus->tick = tick;
    consensus->receive = receive;
    return 0;
}

static void close_io(struct raft_io *io, raft_io_close_cb closed)
{
    closed(io);
}

static raft_time now_ms(struct raft_io *io)
{
    const ConsensusPorts *ports = &((Consensus *)io->impl)->ports;
    return ports->now_ms(ports->data);
}

static int choose(struct raft_io *io, int least, int most)
{
    return g_rand_int_range(((Consensus *)io->impl)->random, least, most);
}

Consensus *consensus_new(ConsensusPorts ports, Ballot ballot)
{
    Consensus *consensus = g_new(Consensus, 1);
    *consensus = (Consensus){
        .io = {1, .impl = consensus, .init = init, .close = close_io, .load = load, .start = start,
               .set_term = set_term, .set_vote = set_vote, .send = send_message, .append = append,
               .truncate = truncate_log, .snapshot_put = put_snapshot, .snapshot_get = get_snapshot,
               .time = now_ms, .random = choose},
        .machine = {1, consensus, apply, take_snapshot, restore_snapshot},
        .ports = ports,
        .random = g_rand_new_with_seed(ports.seed),
        .ballot = ballot,
        .fruitful_term = ballot.term,
        .sizes = g_array_new(FALSE, FALSE, sizeof(u_int)),
        .unsaved = spool_batch_new(),
    };
    struct raft *raft = &consensus->raft;
    int status = raft_init(raft, &consensus->io, &consensus->machine, ballot.member,
                           member_names[ballot.member]);
    g_assert(status == 0);
    raft_set_heartbeat_timeout(raft, TICK_MS);
    raft_set_election_timeout(raft, ELECTION_MS);
    raft_set_install_snapshot_timeout(raft, ELECTION_MS / 2);
    raft_set_snapshot_threshold(raft, MIN(FORGOTTEN_AT_A_TIME, ports.kept_entries));
    raft_set_pre_vote(raft, true);
    if (raft_start(raft) != 0) {
        g_clear_pointer(&consensus, consensus_free);
    }
    return consensus;
}

void consensus_free(Consensus *consensus)
{
    consensus->is_broken = true;
    consensus_settle(consensus);
    raft_close(&consensus->raft, NULL);
    g_rand_free(consensus->random);
    g_array_unref(consensus->sizes);
    spool_batch_free(consensus->unsaved);
    g_free(consensus);
}

const Ballot *consensus_ballot(const Consensus *consensus)
{
    return &consensus->ballot;
}

uint32_t consensus_leader(Consensus *consensus)
{
    raft_id leader = 0;
    raft_leader(&consensus->raft, &leader, &(const char *){NULL});
    return consensus->is_broken ? 0 : leader;
}

uint64_t consensus_committed(Consensus *consensus)
{
    return raft_last_applied(&consensus->raft);
}
