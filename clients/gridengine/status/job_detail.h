/* job_detail.h - qstat -j. */
#pragma once

#include "clients/gridengine/status/job_words.h"

/* Describes the jobs of a list of ids and patterns, or says why each job waits if it is "".
 * `users` narrows the choice unless it is empty, and `xml` is NULL for text. */
bool job_detail_print(Client *client, const char *list, const TextList *users, Xml *xml,
                      GError **error);

/* One job, with all its rows. */
typedef struct {
    JobRow *val;
    guint len;
    TextList environment; /* empty unless the caller may see it */
} JobDetail;

/* Describes what a job asks for, before the qmaster has it (-verify). */
void job_detail_print_draft(const JobDetail *job);

/* Writes the document of qstat -xml -j. */
void job_detail_write(Xml *xml, const JobDetail *jobs, size_t count);
