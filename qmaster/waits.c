#include "qmaster/waits.h"

/* Each maps its key to a GPtrArray of Calls. */
struct Waits {
    GHashTable *by_job;
    GHashTable *by_connection;
};

static GHashTable *index_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
}

static void index_add(GHashTable *index, void *key, Call *call)
{
    if (!g_hash_table_contains(index, key)) {
        g_hash_table_insert(index, key, g_ptr_array_new());
    }
    g_ptr_array_add(g_hash_table_lookup(index, key), call);
}

static void index_remove(GHashTable *index, void *key, Call *call)
{
    GPtrArray *calls = g_hash_table_lookup(index, key);
    g_ptr_array_remove_fast(calls, call);
    if (calls->len == 0) {
        g_hash_table_remove(index, key);
    }
}

static void *job_of(const Call *call)
{
    return GUINT_TO_POINTER(*(const uint32_t *)call->arguments);
}

/* Takes one of the key's calls out of both indexes. */
static Call *take(Waits *waits, GHashTable *index, void *key)
{
    const GPtrArray *calls = g_hash_table_lookup(index, key);
    Call *call = calls ? calls->pdata[0] : NULL;
    if (call) {
        index_remove(waits->by_job, job_of(call), call);
        index_remove(waits->by_connection, call->connection, call);
    }
    return call;
}

Waits *waits_new(void)
{
    Waits *waits = g_new(Waits, 1);
    *waits = (Waits){index_new(), index_new()};
    return waits;
}

void waits_free(Waits *waits)
{
    g_hash_table_unref(waits->by_job);
    g_hash_table_unref(waits->by_connection);
    g_free(waits);
}

void waits_add(Waits *waits, Call *call)
{
    index_add(waits->by_job, job_of(call), call);
    index_add(waits->by_connection, call->connection, call);
}

bool waits_exist(const Waits *waits, uint32_t job)
{
    return g_hash_table_contains(waits->by_job, GUINT_TO_POINTER(job));
}

void waits_answer(Waits *waits, Journal *journal, uint32_t job, const JobEnd *end)
{
    for (Call *call = NULL; (call = take(waits, waits->by_job, GUINT_TO_POINTER(job)));) {
        journal_answer(journal, call, end);
    }
}

void waits_forget(Waits *waits, Connection *connection)
{
    for (Call *call = NULL; (call = take(waits, waits->by_connection, connection));) {
        call_answer(call, &(JobEnd){0});
    }
}
