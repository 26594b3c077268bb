#include "qmaster/server/waits.h"

#include <string.h>

typedef struct {
    Event event;
    Call *call;
} Wait;

/* Each maps its key to a GPtrArray of Waits. */
struct Waits {
    GHashTable *by_event;
    GHashTable *by_connection;
};

static guint hash_event(const void *key)
{
    const Event *event = key;
    return (event->job * 31 + event->attempt) * 8 + event->kind;
}

static gboolean events_equal(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(Event)) == 0;
}

Waits *waits_new(void)
{
    const GDestroyNotify free_list = (GDestroyNotify)g_ptr_array_unref;
    Waits *waits = g_new(Waits, 1);
    *waits = (Waits){g_hash_table_new_full(hash_event, events_equal, g_free, free_list),
                     g_hash_table_new_full(NULL, NULL, NULL, free_list)};
    return waits;
}

void waits_free(Waits *waits)
{
    g_hash_table_unref(waits->by_event);
    g_hash_table_unref(waits->by_connection);
    g_free(waits);
}

void waits_add(Waits *waits, Event event, Call *call)
{
    Wait *wait = g_memdup2(&(Wait){event, call}, sizeof *wait);
    if (!waits_exist(waits, event)) {
        g_hash_table_insert(waits->by_event, g_memdup2(&event, sizeof event), g_ptr_array_new());
    }
    if (!g_hash_table_contains(waits->by_connection, call->connection)) {
        g_hash_table_insert(waits->by_connection, call->connection, g_ptr_array_new());
    }
    g_ptr_array_add(g_hash_table_lookup(waits->by_event, &event), wait);
    g_ptr_array_add(g_hash_table_lookup(waits->by_connection, call->connection), wait);
}

bool waits_exist(const Waits *waits, Event event)
{
    return g_hash_table_contains(waits->by_event, &event);
}

static void unlist(GHashTable *index, const void *key, Wait *wait)
{
    GPtrArray *listed = g_hash_table_lookup(index, key);
    g_ptr_array_remove(listed, wait);
    if (listed->len == 0) {
        g_hash_table_remove(index, key);
    }
}

static Call *take(Waits *waits, GHashTable *index, const void *key)
{
    const GPtrArray *listed = g_hash_table_lookup(index, key);
    if (!listed) {
        return NULL;
    }
    g_autofree Wait *wait = listed->pdata[0];
    unlist(waits->by_event, &wait->event, wait);
    unlist(waits->by_connection, wait->call->connection, wait);
    return wait->call;
}

GPtrArray *waits_take_all(Waits *waits, Event event)
{
    GPtrArray *calls = g_ptr_array_new();
    for (Call *call = NULL; (call = take(waits, waits->by_event, &event));) {
        g_ptr_array_add(calls, call);
    }
    return calls;
}

void waits_answer(Waits *waits, Journal *journal, Event event, const void *result)
{
    for (Call *call = NULL; (call = take(waits, waits->by_event, &event));) {
        journal_answer(journal, call, result);
    }
}

void waits_forget(Waits *waits, Connection *connection)
{
    for (Call *call = NULL; (call = take(waits, waits->by_connection, connection));) {
        call_send(call, NULL);
    }
}
