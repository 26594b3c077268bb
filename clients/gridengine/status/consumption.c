#include "clients/gridengine/status/consumption.h"

#include "clients/pair_hash.h"

#include <inttypes.h>

static uint64_t key_of(const JobView *view)
{
    const Running *run = view->running;
    return (uint64_t)view->job << 32 |
           (run->step_info ? run->step_info->job_attempt : run->attempt);
}

static bool measure(Client *client, const JobRow *row, GArray *consumers, GError **error)
{
    const JobView *view = row->view;
    g_autoptr(GError) refusal = NULL;
    Consumer consumer = {row_first_host(row), view->running->step};
    RunId run = {view->job, view->tasks.val->first, view->running->attempt};
    if (!run_measure(client, run, &consumer.usage, &consumer.is_measured, &refusal) &&
        refusal->code != ROTA_ERROR_DENIED) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    }
    g_array_append_val(consumers, consumer);
    return true;
}

bool consumption_fetch(Consumption *consumption, Client *client, const Listing *jobs,
                       bool only_parallel, GError **error)
{
    consumption->by_run =
        g_hash_table_new_full(pair_hash, g_int64_equal, g_free, (GDestroyNotify)g_array_unref);
    g_auto(IdList) ids = {0};
    WIRE_EACH (row, jobs) {
        if (row->view->running && !row->view->ending) {
            uint64_t key = key_of(row->view);
            g_hash_table_insert(consumption->by_run, g_memdup2(&key, sizeof key),
                                g_array_new(FALSE, FALSE, sizeof(Consumer)));
            *WIRE_PUSH(&ids) = row->view->job;
        }
    }
    Listing *runs = &consumption->runs;
    JobQuery query = {.jobs = ids.len <= MAX_LIST ? ids : (IdList){0}, .steps = true};
    if (ids.len > 0 && !listing_fetch(runs, client, PROC_LIST, &query, error)) {
        return false;
    }
    /* A run's steps follow it. */
    WIRE_EACH (row, runs) {
        const Running *next = row + 1 < runs->val + runs->len ? row[1].view->running : NULL;
        if (!row->view->running || row->view->tasks.len == 0 ||
            (only_parallel && !row->view->running->step && !(next && next->step))) {
            continue;
        }
        uint64_t key = key_of(row->view);
        GArray *consumers = g_hash_table_lookup(consumption->by_run, &key);
        if (consumers && !measure(client, row, consumers, error)) {
            return false;
        }
    }
    return true;
}

void consumption_clear(Consumption *consumption)
{
    g_clear_pointer(&consumption->by_run, g_hash_table_unref);
    listing_clear(&consumption->runs);
}

ConsumerList consumption_of(const Consumption *consumption, const JobView *view)
{
    if (!consumption || !consumption->by_run || !view->running) {
        return (ConsumerList){0};
    }
    uint64_t key = key_of(view);
    GArray *consumers = g_hash_table_lookup(consumption->by_run, &key);
    return consumers ? (ConsumerList){(void *)consumers->data, consumers->len} : (ConsumerList){0};
}

bool consumption_sum(const Consumption *consumption, const JobView *view, Usage *sum)
{
    ConsumerList consumers = consumption_of(consumption, view);
    bool is_measured = false;
    *sum = (Usage){0};
    WIRE_EACH (consumer, &consumers) {
        is_measured |= consumer->is_measured;
        /* They run side by side, so their peaks add up. */
        int64_t peak = sum->peak_bytes + usage_peak_bytes(&consumer->usage);
        int64_t gpu_peak = sum->max_gpu_memory_bytes + consumer->usage.max_gpu_memory_bytes;
        usage_add(sum, &consumer->usage);
        sum->peak_bytes = peak;
        sum->max_gpu_memory_bytes = gpu_peak;
    }
    return is_measured;
}

double usage_cpu_s(const Usage *usage)
{
    return (double)(usage->user_us + usage->system_us) / G_USEC_PER_SEC;
}

Brief usage_cpu_in_words(const Usage *usage)
{
    int64_t seconds = (int64_t)usage_cpu_s(usage);
    return brief("%s%02d:%02d:%02d",
                 seconds >= 86400 ? brief("%" PRId64 ":", seconds / 86400).text : "",
                 (int)(seconds / 3600 % 24), (int)(seconds / 60 % 60), (int)(seconds % 60));
}
