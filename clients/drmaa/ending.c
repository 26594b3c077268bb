#include "clients/drmaa/ending.h"

#include "clients/drmaa/reply.h"
#include "clients/report/job_row.h"
#include "common/usage.h"

#include <string.h>

/* A status has these bits, and the exit status or the signal in its lowest byte. */
enum { EXITED = 1 << 8, SIGNALED = 1 << 9, ABORTED = 1 << 10, FAILED = 1 << 11, NUMBER = 0xff };

enum { EXIT_INTO_ERROR = 100, SIGNAL_STATUS = 128 };

static bool has_run(const JobView *view)
{
    const Outcome *outcome = &view->ending->outcome;
    return view->running &&
           (outcome->failed_step >= SETUP_PE_STOP ||
            (outcome->cause != END_SETUP_FAILED && outcome->cause != END_HOST_FAULT &&
             outcome->cause != END_QUEUE_FAULT));
}

static bool is_error_state(const Outcome *outcome)
{
    return outcome->cause == END_SETUP_FAILED ||
           (outcome->cause == END_EXITED && outcome->exit_status == EXIT_INTO_ERROR);
}

/* Programs written for Grid Engine expect a job that is terminated to count as aborted. */
static int status_of(const JobView *view)
{
    const Outcome *outcome = &view->ending->outcome;
    if (!has_run(view) || view->ending->waits_again) {
        return ABORTED | FAILED;
    }
    int how = outcome->signal ? SIGNALED | (outcome->signal & NUMBER)
                              : EXITED | (outcome->exit_status & NUMBER);
    if (outcome->cause == END_EXITED) {
        return how;
    }
    /* One that was stopped or lost has not succeeded, even with an exit status of 0. */
    bool aborted = how == EXITED || outcome->cause == END_CANCELLED;
    return FAILED | (how == EXITED ? 0 : how) | (aborted ? ABORTED : 0);
}

bool ending_read(const JobRow *row, TaskEnd *end)
{
    const JobView *view = row->view;
    if (!view->ending || (view->ending->waits_again && !is_error_state(&view->ending->outcome))) {
        return false;
    }
    *end = (TaskEnd){
        .status = status_of(view),
        .submit_ms = view->submit_ms,
        .start_ms = has_run(view) ? view->running->start_ms : 0,
        .end_ms = view->ending->outcome.end_ms,
        .slots = row_slots(row),
        .usage = view->ending->outcome.usage,
    };
    return true;
}

int ending_state(const TaskEnd *end)
{
    return end->status & FAILED ? DRMAA_PS_FAILED : DRMAA_PS_DONE;
}

void ending_usage(const TaskEnd *end, TextList *entries)
{
    const Usage *usage = &end->usage;
    int number = end->status & NUMBER;
    bool signaled = end->status & SIGNALED;
    const struct {
        const char *name;
        int64_t amount;
        double unit;
    } figures[] = {
        {"submission_time", end->submit_ms / 1000, 1},
        {"start_time", end->start_ms / 1000, 1},
        {"end_time", end->end_ms / 1000, 1},
        {"exit_status", signaled ? SIGNAL_STATUS + number : number, 1},
        {"signal", signaled ? number : 0, 1},
        {"slots", (int64_t)end->slots, 1},
        {"ru_wallclock", end->start_ms ? MAX(end->end_ms - end->start_ms, 0) : 0, 1e3},
        {"ru_utime", usage->user_us, 1e6},
        {"ru_stime", usage->system_us, 1e6},
        {"ru_maxrss", usage->max_rss_bytes, 1 << 10},
        {"ru_minflt", usage->minor_faults, 1},
        {"ru_majflt", usage->major_faults, 1},
        {"ru_inblock", usage->blocks_in, 1},
        {"ru_oublock", usage->blocks_out, 1},
        {"ru_nvcsw", usage->voluntary_switches, 1},
        {"ru_nivcsw", usage->involuntary_switches, 1},
        {"cpu", usage->user_us + usage->system_us, 1e6},
        {"io", usage_read_bytes(usage) + usage_written_bytes(usage), 1 << 30},
        {"maxvmem", usage_peak_bytes(usage), 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        /* With a point, whatever locale the program has set. */
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(text, sizeof text, "%.4f", (double)figures[i].amount / figures[i].unit);
        *WIRE_PUSH(entries) = g_strconcat(figures[i].name, "=", text, NULL);
    }
}

int drmaa_wifexited(int *exited, int stat, char *diagnosis, size_t diagnosis_size)
{
    return reply_number(exited, (stat & EXITED) != 0, DIAGNOSIS);
}

int drmaa_wexitstatus(int *exit_status, int stat, char *diagnosis, size_t diagnosis_size)
{
    /* Programs look at this without asking drmaa_wifexited(), so it is 0 only for a success. */
    int other = stat & SIGNALED ? SIGNAL_STATUS + (stat & NUMBER) : 1;
    return reply_number(exit_status, stat & EXITED ? stat & NUMBER : other, DIAGNOSIS);
}

int drmaa_wifsignaled(int *signaled, int stat, char *diagnosis, size_t diagnosis_size)
{
    return reply_number(signaled, (stat & SIGNALED) != 0, DIAGNOSIS);
}

int drmaa_wtermsig(char *signal, size_t signal_size, int stat, char *diagnosis,
                   size_t diagnosis_size)
{
    if (!signal) {
        return reply_null(DIAGNOSIS);
    }
    const char *known = sigabbrev_np(stat & NUMBER);
    g_autofree char *name =
        known ? g_strconcat("SIG", known, NULL) : g_strdup_printf("SIG%d", stat & NUMBER);
    return reply_text((Buffer){signal, signal_size}, stat & SIGNALED ? name : "");
}

/* The standard's 0 also stands for "not known", and a host does not report core files. */
int drmaa_wcoredump(int *core_dumped, G_GNUC_UNUSED int stat, char *diagnosis,
                    size_t diagnosis_size)
{
    return reply_number(core_dumped, 0, DIAGNOSIS);
}

int drmaa_wifaborted(int *aborted, int stat, char *diagnosis, size_t diagnosis_size)
{
    return reply_number(aborted, (stat & ABORTED) != 0, DIAGNOSIS);
}
