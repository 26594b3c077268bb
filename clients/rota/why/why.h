/* why.h - the parts of `rota why`. Each prints lines of plain words about rows of one job. */
#pragma once

#include "clients/report/job_row.h"
#include "clients/report/print.h"

typedef struct {
    Client *client;
    FILE *out;
    uint32_t job;
    bool names_task;
    uint32_t task;
} Question;

/* Reads 12, 12.3 or 12_3. */
bool why_parse_job(const char *text, Question *question);

/* The whole answer. */
bool why_tell(const Question *question, GError **error);

/* Starts a line with a heading, which may be empty, in a column of its own. */
void why_say(FILE *out, const char *heading, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* "Job 12 (align) of ada", with the tasks of an array. The caller frees it. */
char *why_name(const JobRow *row);

/* "2026-03-01T12:00:00 (in 01:30:00)" */
Brief why_time(int64_t time_ms);

static inline bool why_is_slurms(const JobRow *row)
{
    return row->spec->command_dialect == DIALECT_SLURM;
}

/* The option that sets a job's run time. */
static inline const char *why_time_option(const JobRow *row)
{
    return why_is_slurms(row) ? "--time" : "-l h_rt";
}

bool why_tell_waiting(FILE *out, Client *client, const JobRow *row, GError **error);
void why_tell_running(FILE *out, const JobRow *row);
void why_tell_ended(FILE *out, const JobRow *row);
