/* journal.h - group commit. Changes gather in a batch, which a thread commits while the next one
 * gathers. Whatever tells the world about a change waits until that change is on disk.
 *
 * Memory runs ahead of the disk, so after a commit that fails it tells no one anything more.
 */
#pragma once

#include "common/rpc/connection.h"
#include "spool/spool.h"

typedef struct Journal Journal;

typedef struct {
    Spool *spool;                                    /* it must outlast the journal */
    void (*failed)(const GError *error, void *data); /* runs on the loop, once */
    void *data;
    /* If it is set, it takes the place of spool_commit(). Another qmaster may have taken over, so
     * then all that is told waits for a commit, even if nothing has changed. */
    bool (*replicate)(const SpoolBatch *batch, void *data, GError **error);
} JournalSettings;

Journal *journal_new(uv_loop_t *loop, JournalSettings settings, Counters counters);

/* Waits for its threads, and drops what was not sealed: none of it was acknowledged. The loop must
 * run again before journal_free(). */
void journal_stop(Journal *journal);
void journal_free(Journal *journal);

/* As spool_check_room(). */
bool journal_check_room(const Journal *journal, GError **error);

SpoolBatch *journal_batch(Journal *journal);

/* They are saved with every batch. */
Counters *journal_counters(Journal *journal);

/* Each makes its message now, and sends it once all changes so far are on disk. */
void journal_answer(Journal *journal, Call *call, const void *result);
void journal_refuse(Journal *journal, Call *call, const GError *error);
void journal_call(Journal *journal, Connection *connection, uint32_t procedure,
                  const void *arguments);

/* The bytes of journal_call() that are not answered yet. */
size_t journal_calls_in_flight(const Journal *journal);

/* `read` runs on a thread of its own, beside later commits, once all changes so far are on disk.
 * Then `done` runs on the loop, with the error if there was one.
 * It also runs, with an error, if the journal stops first. */
typedef bool (*ReadFunc)(Spool *spool, void *data, GError **error);
typedef void (*ReadDoneFunc)(void *data, const GError *error);
void journal_read(Journal *journal, ReadFunc read, ReadDoneFunc done, void *data);

/* The same for a user's query. Each user's are read one at a time, so that users take turns. */
void journal_read_for(Journal *journal, uid_t uid, ReadFunc read, ReadDoneFunc done, void *data);

Spread *journal_commit_times(Journal *journal);

bool journal_is_committing(const Journal *journal);

/* Starts to commit the batch. No commit may be under way. */
void journal_seal(Journal *journal);
