#include "qmaster/journal.h"

#include "common/rpc/procedure.h"
#include "common/spread.h"

/* Something that waits for a commit: an answer, a call or a read. */
typedef struct {
    Journal *journal;
    Call *call;
    Connection *connection;
    uint32_t procedure;
    GBytes *body;

    ReadFunc read;
    ReadDoneFunc done;
    void *data;
    GQueue *line; /* of its user's reads, of which only the first is with the thread */
    GList place;
    GError *error;
    GList link;
} Errand;

struct Journal {
    JournalSettings settings;
    Counters counters;
    GThreadPool *writer; /* commits `sealed` */
    GThreadPool *reader;
    int is_on_disk;        /* `sealed` is */
    GError *failure;       /* or else never will be; until that is told */
    GAsyncQueue *finished; /* reads */
    GHashTable *lines;     /* uid -> Errand.line */
    uv_async_t waker;

    SpoolBatch *open;
    GQueue waiting;
    SpoolBatch *sealed;
    int64_t sealed_us;
    Spread commit_times;
    GQueue waiting_for_sealed;
    size_t calls_in_flight;
};

static void commit_on_thread(void *batch, void *data)
{
    Journal *journal = data;
    GError *error = NULL;
    const JournalSettings *settings = &journal->settings;
    if (settings->replicate ? settings->replicate(batch, settings->data, &error)
                            : spool_commit(settings->spool, batch, &error)) {
        g_atomic_int_set(&journal->is_on_disk, true);
    } else {
        g_atomic_pointer_set(&journal->failure, error);
    }
    uv_async_send(&journal->waker);
}

static void read_on_thread(void *item, void *data)
{
    Errand *errand = item;
    Journal *journal = data;
    errand->read(journal->settings.spool, errand->data, &errand->error);
    g_async_queue_push(journal->finished, errand);
    uv_async_send(&journal->waker);
}

static Errand *take_errand(GQueue *errands)
{
    const GList *link = g_queue_pop_head_link(errands);
    return link ? link->data : NULL;
}

static void errand_free(void *data)
{
    Errand *errand = data;
    if (errand->connection) {
        errand->journal->calls_in_flight -= g_bytes_get_size(errand->body);
        connection_unref(errand->connection);
    }
    g_bytes_unref(errand->body);
    g_clear_error(&errand->error);
    g_free(errand);
}

static void log_refusal(G_GNUC_UNUSED const void *result, const GError *refusal,
                        G_GNUC_UNUSED void *data)
{
    if (refusal) {
        g_warning("an execd refused a call: %s", refusal->message);
    }
}

static void start_read(Journal *journal, Errand *errand)
{
    if (errand->line) {
        errand->place.data = errand;
        g_queue_push_tail_link(errand->line, &errand->place);
    }
    if (!errand->line || errand->line->length == 1) {
        g_thread_pool_push(journal->reader, errand, NULL);
    }
}

static void end_read(Journal *journal, Errand *errand)
{
    if (errand->line && take_errand(errand->line) && errand->line->length > 0) {
        g_thread_pool_push(journal->reader, g_queue_peek_head(errand->line), NULL);
    }
    errand->done(errand->data, errand->error);
    errand_free(errand);
}

static void release(Journal *journal, GQueue *errands)
{
    for (Errand *errand = NULL; (errand = take_errand(errands));) {
        if (errand->read) {
            start_read(journal, errand);
        } else if (errand->connection) {
            connection_send(errand->connection, errand->procedure, errand->body, log_refusal,
                            errand, errand_free);
        } else {
            call_send(errand->call, errand->body);
            errand_free(errand);
        }
    }
}

static void on_finished(uv_async_t *waker)
{
    Journal *journal = waker->data;
    if (g_atomic_int_compare_and_exchange(&journal->is_on_disk, true, false)) {
        spread_add_us(&journal->commit_times, g_get_monotonic_time() - journal->sealed_us);
        g_clear_pointer(&journal->sealed, spool_batch_free);
        release(journal, &journal->waiting_for_sealed);
    }
    for (Errand *errand = NULL; (errand = g_async_queue_try_pop(journal->finished));) {
        end_read(journal, errand);
    }
    g_autoptr(GError) failure = g_atomic_pointer_exchange(&journal->failure, NULL);
    if (failure) {
        journal->settings.failed(failure, journal->settings.data);
    }
}

Journal *journal_new(uv_loop_t *loop, JournalSettings settings, Counters counters)
{
    Journal *journal = g_new(Journal, 1);
    *journal = (Journal){
        .settings = settings,
        .counters = counters,
        .writer = g_thread_pool_new(commit_on_thread, journal, 1, TRUE, NULL),
        .reader = g_thread_pool_new(read_on_thread, journal, 1, TRUE, NULL),
        .finished = g_async_queue_new(),
        .lines = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free),
        .open = spool_batch_new(),
    };
    uv_async_init(loop, &journal->waker, on_finished);
    journal->waker.data = journal;
    return journal;
}

/* Every connection is closed by now, so a message is only freed. */
static void abandon(GQueue *errands)
{
    g_autoptr(GError) error = NULL;
    error_fill(&error, ROTA_ERROR_UNREACHABLE, NULL, "the qmaster is stopping");
    for (Errand *errand = NULL; (errand = take_errand(errands));) {
        if (errand->read) {
            errand->done(errand->data, error);
        } else if (errand->call) {
            call_refuse(errand->call, error);
        }
        errand_free(errand);
    }
}

void journal_stop(Journal *journal)
{
    g_thread_pool_free(journal->writer, FALSE, TRUE);
    g_thread_pool_free(journal->reader, FALSE, TRUE);
    for (Errand *errand = NULL; (errand = g_async_queue_try_pop(journal->finished));) {
        g_queue_push_tail_link(&journal->waiting, &errand->link);
    }
    GHashTableIter lines;
    g_hash_table_iter_init(&lines, journal->lines);
    for (GQueue *line = NULL; g_hash_table_iter_next(&lines, NULL, (void **)&line);) {
        take_errand(line); /* that one has finished */
        abandon(line);
    }
    abandon(&journal->waiting_for_sealed);
    abandon(&journal->waiting);
    uv_close((uv_handle_t *)&journal->waker, NULL);
}

void journal_free(Journal *journal)
{
    abandon(&journal->waiting);
    g_async_queue_unref(journal->finished);
    g_hash_table_unref(journal->lines);
    spool_batch_free(journal->open);
    spool_batch_free(journal->sealed);
    g_clear_error(&journal->failure);
    g_free(journal);
}

bool journal_check_room(const Journal *journal, GError **error)
{
    return spool_check_room(journal->settings.spool, error);
}

SpoolBatch *journal_batch(Journal *journal)
{
    return journal->open;
}

Counters *journal_counters(Journal *journal)
{
    return &journal->counters;
}

static void add_errand(Journal *journal, Errand model)
{
    Errand *errand = g_memdup2(&model, sizeof model);
    errand->journal = journal;
    errand->link.data = errand;
    g_queue_push_tail_link(&journal->waiting, &errand->link);
}

void journal_answer(Journal *journal, Call *call, const void *result)
{
    GBytes *body =
        procedure_result_body(call->procedure, connection_format(call->connection), result);
    call_charge(call, body);
    add_errand(journal, (Errand){.call = call, .body = body});
}

void journal_refuse(Journal *journal, Call *call, const GError *error)
{
    add_errand(journal, (Errand){.call = call, .body = procedure_refusal_body(error)});
}

void journal_call(Journal *journal, Connection *connection, uint32_t procedure,
                  const void *arguments)
{
    GBytes *body = procedure_call_body(procedure, connection_format(connection), arguments);
    g_assert(body);
    journal->calls_in_flight += g_bytes_get_size(body);
    add_errand(
        journal,
        (Errand){.connection = connection_ref(connection), .procedure = procedure, .body = body});
}

size_t journal_calls_in_flight(const Journal *journal)
{
    return journal->calls_in_flight;
}

void journal_read(Journal *journal, ReadFunc read, ReadDoneFunc done, void *data)
{
    add_errand(journal, (Errand){.read = read, .done = done, .data = data});
}

void journal_read_for(Journal *journal, uid_t uid, ReadFunc read, ReadDoneFunc done, void *data)
{
    GQueue *line = g_hash_table_lookup(journal->lines, GUINT_TO_POINTER(uid));
    if (!line) {
        line = g_queue_new();
        g_hash_table_insert(journal->lines, GUINT_TO_POINTER(uid), line);
    }
    add_errand(journal, (Errand){.read = read, .done = done, .data = data, .line = line});
}

Spread *journal_commit_times(Journal *journal)
{
    return &journal->commit_times;
}

bool journal_is_committing(const Journal *journal)
{
    return journal->sealed != NULL;
}

void journal_seal(Journal *journal)
{
    if (spool_batch_is_empty(journal->open) &&
        (!journal->settings.replicate || g_queue_is_empty(&journal->waiting))) {
        release(journal, &journal->waiting);
        return;
    }
    spool_batch_put(journal->open, TABLE_COUNTERS, (SpoolKey){0}, WIRE(Counters),
                    &journal->counters);
    journal->sealed = journal->open;
    journal->sealed_us = g_get_monotonic_time();
    journal->open = spool_batch_new();
    journal->waiting_for_sealed = journal->waiting;
    g_queue_init(&journal->waiting);
    g_thread_pool_push(journal->writer, journal->sealed, NULL);
}
