/* summary.h - what a schedule comes to, for all jobs and by class and account. */
#pragma once

#include "simulator/replay.h"

typedef enum {
    FIGURE_JOBS, /* that ran */
    FIGURE_MEAN_WAIT,
    FIGURE_LONG_WAIT, /* 95 of 100 wait no longer */
    FIGURE_LONGEST_WAIT,
    FIGURE_SLOWDOWN,
    FIGURE_UTILISATION,
    FIGURE_PREEMPTIONS,
    FIGURE_NEVER_STARTED,
    FIGURES
} Figure;

typedef struct {
    double figures[FIGURES]; /* times in seconds, and utilisation from 0 to 1 */
    GArray *waits_s;
} Part;

/* One configuration's outcome. */
typedef struct {
    const char *name;
    Replayed schedule;
    GTree *parts; /* "all", "class NAME" or "account NAME" -> Part */
} Trial;

void trial_summarise(Trial *trial, const Workload *workload);
void trial_clear(Trial *trial);

/* The names of the parts that any trial has, "all" first. They are borrowed. */
GPtrArray *trials_list_parts(const Trial *trials, guint count);

const char *figure_name(Figure figure);

/* The caller frees the result. */
char *figure_format(Figure figure, double value);

/* A table on standard output, with the trials side by side. */
void trials_print(const Trial *trials, guint count);
