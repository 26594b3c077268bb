/* keywords.h - what scontrol's keywords do. */
#pragma once

#include "clients/report/command.h"
#include "common/rpc/client.h"

/* The words that follow a keyword. */
typedef struct {
    Client *client;
    char **words;
    guint count;
    bool on_one_line;
    bool detailed;
    bool quiet;
} Call;

/* May fail with no error, once it has printed its own messages. */
typedef bool Keyword(const Call *call, GError **error);

/* show.c */
Keyword show_jobs, show_nodes, show_partitions, show_licenses, show_reservations, show_config, ping;
Keyword show_hostnames, show_hostlist, show_hostlist_sorted, show_steps;

/* jobs.c */
Keyword hold_jobs, hold_jobs_as_user, release_jobs, suspend_jobs, resume_jobs, requeue_jobs;
Keyword requeue_and_hold_jobs, write_batch_script;

/* job_updates.c */
Keyword update_jobs, put_jobs_on_top;

/* token.c */
Keyword print_token;

/* nodes.c, partitions.c and reservations.c */
Keyword update_nodes, reconfigure;
Keyword create_partition, update_partition, delete_partition;
Keyword create_reservation, update_reservation, delete_reservation;

/* Appends the names of a host list, or of ALL. */
bool expand_nodes(Client *client, const char *text, TextList *names, GError **error);

/* The value if the word is KEY=VALUE, with the key in any case and cut to no fewer than `least`
 * letters; else NULL. */
const char *word_value(const char *word, const char *key, size_t least);

/* The last such value among a call's words. */
const char *call_value(const Call *call, const char *key, size_t least);
