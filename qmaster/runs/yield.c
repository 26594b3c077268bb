#include "qmaster/runs/yield.h"

#include "qmaster/runs/runs.h"

#include <signal.h>

static int by_stop_time(const void *left, const void *right)
{
    int64_t one = ((const Run *)left)->record.yield.stop_ms;
    int64_t other = ((const Run *)right)->record.yield.stop_ms;
    return one != other ? (one > other) - (one < other) : (left > right) - (left < right);
}

GTree *yield_warned_new(void)
{
    return g_tree_new(by_stop_time);
}

static void signal_all(Qmaster *qmaster, const Run *run, int signal)
{
    Connection *connection = runs_node(qmaster, run)->connection;
    if (connection && !run->record.outcome) {
        journal_call(qmaster->journal, connection, PROC_SIGNAL,
                     &(RunSignal){run->record.id, signal});
    }
    for (const GList *link = run->steps.head; link; link = link->next) {
        signal_all(qmaster, link->data, signal);
    }
}

static void give_way(Qmaster *qmaster, const Victim *victim, int64_t now_ms)
{
    Run *run = victim->booking->tenant->run;
    Fate fate = victim->booking->tenant->class->fate;
    Yield *yield = &run->record.yield;
    yield->to = victim->for_whom->job;
    yield->runs_again = fate == FATE_REQUEUE && run->record.terms.rerun;
    if (fate == FATE_SUSPEND) {
        yield->turned_ms = now_ms;
        runs_suspend(qmaster, run, SUSPENDED_BY_PREEMPTION, true);
    } else if (victim_grace_s(victim) == 0) {
        runs_stop(qmaster, run, STOP_PREEMPTED, NULL);
    } else {
        yield->stop_ms = ledger_end_ms(now_ms, victim_grace_s(victim));
        g_tree_insert(qmaster->warned, run, run);
        runs_steer(qmaster, run);
        signal_all(qmaster, run, ((const JobSpec *)run->spec->value)->notify ? SIGUSR2 : SIGTERM);
    }
}

void yield_begin(Qmaster *qmaster, Victims victims, int64_t now_ms)
{
    WIRE_EACH (victim, &victims) {
        give_way(qmaster, victim, now_ms);
    }
    g_free(victims.val);
}

void yield_resume(Qmaster *qmaster, Run *run, int64_t now_ms)
{
    Yield *yield = &run->record.yield;
    yield->paused_ms += MAX(now_ms - yield->turned_ms, 0);
    yield->turned_ms = now_ms;
    runs_suspend(qmaster, run, SUSPENDED_BY_PREEMPTION, false);
    runs_retime(qmaster, run);
}

static Run *first_warned(const Qmaster *qmaster)
{
    GTreeNode *node = g_tree_node_first(qmaster->warned);
    return node ? g_tree_node_key(node) : NULL;
}

/* It has had its warning, so it gets no second grace from its own way of stopping. */
void yield_follow_clock(Qmaster *qmaster, int64_t now_ms)
{
    for (Run *run = NULL; (run = first_warned(qmaster)) && run->record.yield.stop_ms <= now_ms;) {
        g_tree_remove(qmaster->warned, run);
        run->record.yield.stop_ms = 0;
        if (run->record.stop == STOP_NONE) {
            runs_stop(qmaster, run, STOP_PREEMPTED, NULL);
        }
        signal_all(qmaster, run, SIGKILL);
    }
}

int64_t yield_due_ms(const Qmaster *qmaster)
{
    const Run *run = first_warned(qmaster);
    return run ? run->record.yield.stop_ms : 0;
}
