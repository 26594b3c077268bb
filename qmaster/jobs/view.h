/* view.h - jobs as rows of a listing or of the history. A row borrows from its job and run. */
#pragma once

#include "qmaster/jobs/job.h"

/* A page ends with the first row past either of these. */
enum { PAGE_MAX_ROWS = 2000, PAGE_MAX_BYTES = 2 << 20 };

/* What every row of the job has, with its score at a time. */
JobView view_of_job(const Job *job, int64_t now_ms);

/* The same for tasks that wait in this state, but for the row's tasks and its Waiting. */
JobView view_of_waiting(const Job *job, TaskBits bits, int64_t now_ms);

/* What a row of a run points to. */
typedef struct {
    Running running;
    Range task;
} RunDetails;

JobView view_of_run(const Run *run, RunDetails *details);

/* Some rows of a page that later ones may repeat, as 1 + their index. It starts zeroed. */
typedef struct {
    uint32_t rows[1024];
} Models;

/* Adds the row to the page as a twin, if it can be one; then it borrows nothing. If not, the
 * caller adds it to the page's rows next. */
bool view_add_twin(JobPage *page, Models *models, const JobView *view);
