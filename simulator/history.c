#include "simulator/history.h"

#include "clients/listing.h"
#include "common/text.h"

#include <grp.h>

enum { MOST_GROUPS = 1024 };

typedef struct {
    Workload *workload;
    GHashTable *groups; /* the workload's name of a user -> TextList */
} Reader;

/* The history has only the job's own group, so the others are as this host knows them today. */
static const TextList *find_groups(Reader *reader, const char *user, const Owner *owner)
{
    if (!g_hash_table_contains(reader->groups, user)) {
        gid_t ids[MOST_GROUPS];
        int count = MOST_GROUPS;
        getgrouplist(user, owner->gid, ids, &count);
        g_autoptr(GString) names = g_string_new(owner->group);
        for (int i = 0; i < MIN(count, MOST_GROUPS); i++) {
            const struct group *group = getgrgid(ids[i]);
            g_string_append_printf(names, " %s", group ? group->gr_name : "");
        }
        g_hash_table_insert(reader->groups, (void *)user,
                            (void *)workload_groups(reader->workload, names->str));
    }
    return g_hash_table_lookup(reader->groups, user);
}

static void add_run(const JobRow *row, void *data)
{
    Reader *reader = data;
    Workload *workload = reader->workload;
    const JobView *view = row->view;
    const JobSpec *spec = row->spec;
    if (!view->running || !view->ending || view->ending->waits_again) {
        return;
    }
    Needs needs = spec->needs;
    needs.reservation = 0;
    needs.reservation_name = NULL;
    /* When such a job became ready is not on record, and it can't have been after its start. */
    bool was_held = spec->hold || spec->dependencies.len > 0 || spec->task_limit > 0;
    const char *user = workload_string(workload, view->owner.user);
    *WIRE_PUSH(&workload->jobs) =
        (Work){was_held ? view->running->start_ms : MAX(view->submit_ms, spec->begin_ms),
               view->ending->outcome.end_ms - view->running->start_ms,
               workload_needs(workload, &needs),
               user,
               find_groups(reader, user, &view->owner),
               workload_string(workload, spec->project),
               workload_string(
                   workload, text_or(spec->project, spec->account_is_project ? spec->account : "")),
               spec->priority,
               view->terms.rerun};
}

bool history_fetch(Client *client, int64_t since_ms, Workload *workload, GError **error)
{
    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
    return listing_walk(client, PROC_HISTORY, &(JobQuery){.since_ms = since_ms}, add_run,
                        &(Reader){workload, groups}, error);
}
