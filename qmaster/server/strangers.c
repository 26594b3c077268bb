#include "qmaster/server/strangers.h"

/* An execd that is refused dials again every few seconds. */
static const int64_t memory_us = 30 * G_TIME_SPAN_SECOND;

typedef struct {
    int64_t when_us;
    char cause[MAX_NAME];
} Refusal;

Strangers *strangers_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static gboolean is_old(G_GNUC_UNUSED void *address, void *refusal, G_GNUC_UNUSED void *data)
{
    return g_get_monotonic_time() - ((Refusal *)refusal)->when_us > memory_us;
}

void strangers_note(Strangers *strangers, const char *address, const char *cause)
{
    g_hash_table_remove(strangers, address);
    g_hash_table_foreach_remove(strangers, is_old, NULL);
    if (g_hash_table_size(strangers) < MAX_ITEMS) {
        Refusal *refusal = g_new(Refusal, 1);
        refusal->when_us = g_get_monotonic_time();
        g_strlcpy(refusal->cause, cause, sizeof refusal->cause);
        g_hash_table_insert(strangers, g_strdup(address), refusal);
    }
}

void strangers_forget(Strangers *strangers, const char *address)
{
    if (address) {
        g_hash_table_remove(strangers, address);
    }
}

static void add_to_list(void *address, void *refusal, void *data)
{
    ExaminedList *list = data;
    *WIRE_PUSH(&list->strangers) =
        (Stranger){g_strdup(address), g_strdup(((Refusal *)refusal)->cause)};
}

void strangers_list(Strangers *strangers, ExaminedList *list)
{
    g_hash_table_foreach_remove(strangers, is_old, NULL);
    g_hash_table_foreach(strangers, add_to_list, list);
}
