#include "qmaster/figures/tallies.h"

#include "common/rpc/procedure.h"
#include "common/spread.h"
#include "common/text.h"

static void figures_free(void *figures)
{
    wire_clear(WIRE(CallFigures), figures);
    g_free(figures);
}

Tallies *tallies_new(int64_t now_ms)
{
    const Tallies tallies = {
        now_ms,
        .waits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .procedures = g_hash_table_new_full(NULL, NULL, NULL, figures_free),
        .users = g_hash_table_new_full(NULL, NULL, NULL, figures_free),
    };
    return g_memdup2(&tallies, sizeof tallies);
}

void tallies_free(Tallies *tallies)
{
    g_hash_table_unref(tallies->waits);
    g_hash_table_unref(tallies->procedures);
    g_hash_table_unref(tallies->users);
    g_free(tallies);
}

void tallies_reset(Tallies *tallies, int64_t now_ms)
{
    tallies->since_ms = now_ms;
    tallies->counts = (Counts){0};
    g_hash_table_remove_all(tallies->waits);
    g_hash_table_remove_all(tallies->procedures);
    g_hash_table_remove_all(tallies->users);
}

void tallies_note(Tallies *tallies, const Notice *notice)
{
    Counts *counts = &tallies->counts;
    counts->submitted += notice->kind == NOTICE_SUBMITTED;
    counts->started += notice->kind == NOTICE_STARTED;
    if (notice->kind == NOTICE_ENDED && !notice->waits_again) {
        const bool went_well =
            notice->cause == END_EXITED && !notice->exit_status && !notice->signal;
        *(went_well                        ? &counts->succeeded
          : notice->cause == END_CANCELLED ? &counts->cancelled
                                           : &counts->failed) += notice->tasks;
    }
}

void tallies_note_wait(Tallies *tallies, const char *class_name, int64_t wait_ms)
{
    Spread *waits = g_hash_table_lookup(tallies->waits, text_or(class_name, ""));
    if (!waits) {
        waits = g_new0(Spread, 1);
        g_hash_table_insert(tallies->waits, g_strdup(text_or(class_name, "")), waits);
    }
    spread_add_us(waits, wait_ms * 1000);
}

static void count_call(GHashTable *table, CallFigures call)
{
    CallFigures *figures = g_hash_table_lookup(table, GUINT_TO_POINTER(call.number));
    if (!figures && g_hash_table_size(table) < MAX_LIST) {
        figures = g_memdup2(&(CallFigures){call.number, g_strdup(call.name)}, sizeof call);
        g_hash_table_insert(table, GUINT_TO_POINTER(call.number), figures);
    }
    if (figures) {
        figures->count++;
        figures->refused += call.refused;
        figures->sum_s += call.sum_s;
    }
}

void tallies_note_call(Tallies *tallies, uint32_t procedure, const Owner *caller, bool is_taken,
                       int64_t time_us)
{
    const double time_s = (double)time_us / G_USEC_PER_SEC;
    count_call(
        tallies->procedures,
        (CallFigures){procedure, (char *)procedure_find(procedure)->name, 1, !is_taken, time_s});
    count_call(tallies->users, (CallFigures){caller->uid, caller->user, 1, !is_taken, time_s});
}
