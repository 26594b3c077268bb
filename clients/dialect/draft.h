/* draft.h - a job as its options describe it.
 *
 * Fill `settings`, call draft_start() unless the spec is an existing job's, then draft_apply() and
 * draft_finish(). Nothing here prints, exits or reads the process's environment.
 */
#pragma once

#include "clients/dialect/option.h"

typedef enum {
    DRAFT_SUBMIT,
    DRAFT_ALTER,
    DRAFT_TRANSLATE /* what Rota can't honour is noted in its setting, and is no error */
} DraftPurpose;

typedef enum { GPUS_PER_JOB, GPUS_PER_HOST, GPUS_PER_TASK, GPUS_PER_SOCKET } GpuScope;

/* Slurm's options for GPUs mean nothing until the job's shape is known. */
typedef struct {
    uint32_t count;
    GpuScope scope;
    int64_t memory_each;
    uint32_t slots_each;
    uint32_t tasks_each;
} GpuWish;

/* Nor do its options for sockets and cores. */
typedef struct {
    uint32_t sockets;
    uint32_t cores_per_socket;
    uint32_t tasks_per_socket;
    uint32_t least_slots; /* on each host */
    bool overcommits;
    bool fewest_hosts;
} LayoutWish;

struct Draft {
    DraftPurpose purpose;
    const char *folder;             /* where relative paths start */
    const Bearer *user;             /* whose job it is; NULL for this process's user */
    const ConfigObjectList *config; /* knows shortcuts and classes; may be NULL */
    Settings settings;
    Setting *current; /* the one being applied */

    JobSpec spec;
    GpuWish gpus;
    LayoutWish layout;
    bool export_all;
    TextList variables; /* NAME=VALUE, or NAME for the submitter's value */
    bool_t wait;        /* for the job's end */
    bool strict;        /* as in Submission */
    bool dry_run;
    TextList warnings;
};

void draft_clear(Draft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)

/* Sets the defaults of the script's dialect. */
void draft_start(Draft *draft, Dialect dialect, Dialect command_dialect);

/* A message starts with the setting's origin. The error's subject is the option's name. */
bool draft_apply(Draft *draft, GError **error);

/* Derives what depends on several options, and checks the job as a whole. */
bool draft_finish(Draft *draft, GError **error);

/* ---- For the options' functions ---- */

/* The value is valid in its dialect, but Rota can't do what it asks. */
#define draft_refuse(error, ...) error_set(error, ROTA_ERROR_DENIED, __VA_ARGS__)

/* The last setting of an option before the current one, or NULL. An option that adds up replaces,
 * the first time, what the job or the other dialect had. */
const Setting *draft_earlier(const Draft *draft, const char *name);
static inline bool draft_is_first(const Draft *draft)
{
    return !draft_earlier(draft, draft->current->option->name);
}

/* Sets the working folder from a template, which may be relative. */
void draft_set_workdir(Draft *draft, const char *template);

bool draft_set_name(Draft *draft, const char *value, GError **error);
bool draft_set_account(Draft *draft, const char *value, GError **error);
bool draft_set_hold(Draft *draft, const char *value, GError **error);

/* Replaces any request of the same name and hardness. */
void draft_request(Draft *draft, const char *name, const char *value, Scope scope, bool soft);

/* Removes the requests for which `is_stale` is true. */
void draft_drop_requests(Draft *draft,
                         bool (*is_stale)(const Draft *draft, const Request *request));

/* Sets NAME or NAME=VALUE in the job's context, or removes the name. */
void draft_note(Draft *draft, const char *entry, bool keep);
