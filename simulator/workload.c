#include "simulator/workload.h"

#include "common/text.h"

static void needs_free(void *needs)
{
    wire_clear(WIRE(Needs), needs);
    g_free(needs);
}

static void groups_free(void *groups)
{
    wire_clear(WIRE(TextList), groups);
    g_free(groups);
}

Workload *workload_new(void)
{
    Workload *workload = g_new(Workload, 1);
    *workload = (Workload){
        .header = g_string_new(NULL),
        .strings = g_string_chunk_new(1 << 16),
        .needs = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                       needs_free),
        .groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, groups_free),
    };
    return workload;
}

void workload_free(Workload *workload)
{
    g_hash_table_unref(workload->groups);
    g_hash_table_unref(workload->needs);
    g_string_chunk_free(workload->strings);
    g_string_free(workload->header, TRUE);
    g_free(workload->jobs.val);
    g_free(workload);
}

const char *workload_string(Workload *workload, const char *text)
{
    return g_string_chunk_insert_const(workload->strings, text_or(text, ""));
}

const Needs *workload_needs(Workload *workload, const Needs *needs)
{
    g_autoptr(GBytes) key = wire_encode(WIRE(Needs), needs);
    Needs *kept = g_hash_table_lookup(workload->needs, key);
    if (!kept) {
        kept = g_new(Needs, 1);
        wire_copy(WIRE(Needs), needs, kept);
        g_hash_table_insert(workload->needs, g_steal_pointer(&key), kept);
    }
    return kept;
}

const TextList *workload_groups(Workload *workload, const char *names)
{
    TextList *kept = g_hash_table_lookup(workload->groups, names);
    if (!kept) {
        kept = g_new0(TextList, 1);
        text_list_add_split(kept, names, " ");
        g_hash_table_insert(workload->groups, g_strdup(names), kept);
    }
    return kept;
}

static int by_submission(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    int64_t one = ((const Work *)left)->submit_ms;
    int64_t other = ((const Work *)right)->submit_ms;
    return (one > other) - (one < other);
}

void workload_sort(Workload *workload)
{
    g_qsort_with_data(workload->jobs.val, (int)workload->jobs.len, sizeof(Work), by_submission,
                      NULL);
}
