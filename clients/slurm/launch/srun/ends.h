/* ends.h - the state of a running step, and how it and its tasks end. */
#pragma once

#include "clients/slurm/launch/srun/fences.h"

typedef struct {
    Step *step;
    Fences *fences;
    guint host; /* that is being heard */

    bool *ended;      /* by task */
    int worst;        /* a status of wait() */
    bool is_decided;  /* later ends only follow from that one */
    RangeList untold; /* tasks of that host that have failed alike, */
    int untold_status;

    bool *owes; /* by host: it has not yet taken the last input */
    bool has_input;
    bool has_readers;
    bool is_mute; /* nothing reads the output any more */

    bool uses_mpi;
    bool lacks_member; /* a task has gone without finishing MPI */
    bool is_stopping;
    bool is_told_stopped;
    int64_t kill_ms; /* 0 if never */
    int64_t interrupt_ms;
} Course;

static inline int64_t now_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

/* To every host. */
void course_send(const Course *course, const Frame *frame);
void course_signal(const Course *course, int number);

/* Sends the signal. SIGKILL follows after the grace that a cancelled job has. */
void course_stop(Course *course, int number);

/* Kills the tasks. The step ends with this status of wait(), or an earlier and worse one. */
void course_give_up(Course *course, int status);

/* These two note what the host that is being heard has said. Then course_react() tells the user,
 * and stops the other tasks if that is due. */
void course_end_task(Course *course, const TaskEnd *end);
void course_end_host(Course *course, const Outcome *outcome);
void course_react(Course *course);
