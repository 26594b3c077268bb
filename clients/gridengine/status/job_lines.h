/* job_lines.h - the lines that qstat and qhost print for jobs, as a table or as XML. */
#pragma once

#include "clients/gridengine/status/job_columns.h"

/* Prints a row's lines: for one share of its run, or for all of it if `share` is NULL. */
void job_lines_print(const LineStyle *style, const JobRow *row, const Share *share);

/* The SLAVE lines of a share. The first share also has a MASTER line. */
uint32_t job_slave_count(const Config *config, const Placement *placement, const Share *share);

typedef struct {
    const JobRow *row;
    const Share *share;
} HostedJob;

/* Maps each host's name to a GArray of its HostedJob. The listing must outlast the table. */
GHashTable *jobs_by_host(const Listing *listing);

/* The HostedJob of one queue on a host, or of all its queues for NULL. The caller frees it. */
GArray *jobs_in_queue(GHashTable *hosts, const char *host, const char *queue);

/* Fetches the jobs of the users, each a pattern or a Unix group as @NAME. */
bool jobs_fetch_for(Listing *listing, Client *client, uint32_t procedure, JobQuery query,
                    GError **error);

/* The same, a page at a time. */
bool jobs_walk_for(Client *client, uint32_t procedure, JobQuery query, PageVisitor *visit,
                   void *data, GError **error);
