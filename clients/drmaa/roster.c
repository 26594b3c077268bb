#include "clients/drmaa/roster.h"

#include "clients/dialect/values.h"
#include "clients/report/job_row.h"
#include "common/job_spec.h"
#include "common/ranges.h"

/* It stays once it is reaped, so that nothing is handed out twice: a byte a task. */
typedef struct {
    uint32_t job;
    Range tasks; /* 0 alone in a single job */
    uint8_t stages[];
} Entry;

typedef struct {
    TaskId id;
    TaskEnd *end; /* shared by the tasks of a row */
    GList link;
} Ended;

struct Roster {
    GHashTable *entries; /* by job */
    GHashTable *ended;   /* by TaskId */
    GQueue order;        /* of the same, as they ended */
    uint64_t live;
};

bool task_id_parse(const char *text, TaskId *id)
{
    g_auto(GStrv) parts = g_strsplit(text, ".", 2);
    *id = (TaskId){0};
    return parts[0] && job_id_parse(parts[0], &id->job) &&
           (!parts[1] || value_parse_count(parts[1], 1, &id->task, NULL));
}

bool task_id_is_in(TaskId id, const JobRow *row)
{
    return row->view->job == id.job &&
           (job_spec_is_array(row->spec) ? ranges_contain(&row->view->tasks, id.task)
                                         : id.task == 0);
}

static guint hash_id(const void *key)
{
    const TaskId *id = key;
    return id->job * 1000003 + id->task;
}

static gboolean ids_equal(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(TaskId)) == 0;
}

static void free_ended(void *data)
{
    g_rc_box_release(((Ended *)data)->end);
    g_free(data);
}

Roster *roster_new(void)
{
    Roster *roster = g_new0(Roster, 1);
    roster->entries = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    roster->ended = g_hash_table_new_full(hash_id, ids_equal, NULL, free_ended);
    return roster;
}

void roster_free(Roster *roster)
{
    g_hash_table_unref(roster->entries);
    g_hash_table_unref(roster->ended);
    g_free(roster);
}

static uint8_t *find_stage(const Roster *roster, TaskId id)
{
    Entry *entry = g_hash_table_lookup(roster->entries, GUINT_TO_POINTER(id.job));
    return entry && range_contains(entry->tasks, id.task)
               ? &entry->stages[(id.task - entry->tasks.first) / entry->tasks.step]
               : NULL;
}

Stage roster_stage(const Roster *roster, TaskId id)
{
    const uint8_t *stage = find_stage(roster, id);
    return stage ? *stage : STAGE_UNKNOWN;
}

/* In place of the task 1 that the qmaster gives a single job. */
#define TASKS_OF(spec, tasks)                                                                      \
    (job_spec_is_array(spec) ? *(tasks) : (RangeList){1, &(Range){0, 0, 1}})

void roster_add(Roster *roster, uint32_t job, const JobSpec *spec, const RangeList *tasks)
{
    if (!g_hash_table_contains(roster->entries, GUINT_TO_POINTER(job))) {
        Range all = TASKS_OF(spec, &spec->tasks).val[0];
        Entry *entry = g_malloc0(sizeof(Entry) + range_count(all));
        entry->job = job;
        entry->tasks = all;
        g_hash_table_insert(roster->entries, GUINT_TO_POINTER(job), entry);
    }
    const RangeList added = TASKS_OF(spec, tasks);
    EACH_TASK (task, &added) {
        uint8_t *stage = find_stage(roster, (TaskId){job, task});
        if (stage && *stage == STAGE_UNKNOWN) {
            *stage = STAGE_LIVE;
            roster->live++;
        }
    }
}

bool roster_note(Roster *roster, const JobRow *row)
{
    uint32_t job = row->view->job;
    TaskEnd end;
    if (!g_hash_table_contains(roster->entries, GUINT_TO_POINTER(job)) || !ending_read(row, &end)) {
        return false;
    }
    uint64_t before = roster->live;
    TaskEnd *shared = g_rc_box_dup(sizeof end, &end);
    const RangeList tasks = TASKS_OF(row->spec, &row->view->tasks);
    EACH_TASK (task, &tasks) {
        uint8_t *stage = find_stage(roster, (TaskId){job, task});
        if (stage && *stage == STAGE_LIVE) {
            *stage = STAGE_ENDED;
            roster->live--;
            Ended *ended = g_new(Ended, 1);
            *ended = (Ended){{job, task}, g_rc_box_acquire(shared), {.data = ended}};
            g_hash_table_insert(roster->ended, &ended->id, ended);
            g_queue_push_tail_link(&roster->order, &ended->link);
        }
    }
    g_rc_box_release(shared);
    return roster->live < before;
}

bool roster_has_live(const Roster *roster)
{
    return roster->live > 0;
}

void roster_list(const Roster *roster, Stage stage, TaskIds *ids)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, roster->entries);
    for (void *value = NULL; g_hash_table_iter_next(&each, NULL, &value);) {
        const Entry *entry = value;
        for (uint32_t i = 0; i < range_count(entry->tasks); i++) {
            if (entry->stages[i] == stage) {
                *WIRE_PUSH(ids) = (TaskId){entry->job, entry->tasks.first + i * entry->tasks.step};
            }
        }
    }
}

bool roster_first_ended(const Roster *roster, TaskId *id)
{
    if (roster->order.head) {
        *id = ((const Ended *)roster->order.head->data)->id;
    }
    return roster->order.head != NULL;
}

const TaskEnd *roster_end(const Roster *roster, TaskId id)
{
    const Ended *ended = g_hash_table_lookup(roster->ended, &id);
    return ended ? ended->end : NULL;
}

TaskEnd roster_reap(Roster *roster, TaskId id)
{
    Ended *ended = g_hash_table_lookup(roster->ended, &id);
    TaskEnd end = *ended->end;
    *find_stage(roster, id) = STAGE_REAPED;
    g_queue_unlink(&roster->order, &ended->link);
    g_hash_table_remove(roster->ended, &id);
    return end;
}
