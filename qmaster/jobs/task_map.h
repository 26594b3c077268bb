/* task_map.h - the state of each of a job's tasks, kept as spans of tasks that are alike.
 *
 * Memory follows the number of spans, not of tasks. Where a function takes `wanted` task numbers,
 * NULL means all, and numbers that the job lacks are passed over.
 */
#pragma once

#include "common/error.h"
#include "common/wire.h"
#include "spool/records.h"

/* The spool keeps these bits. */
typedef uint32_t TaskBits;
enum {
    TASK_HOLDS = HOLD_USER | HOLD_OPERATOR | HOLD_SYSTEM,
    TASK_ERROR = 1 << 3,
    TASK_BLOCKED = 1 << 4, /* by a dependency, */
    TASK_NEVER = 1 << 5,   /* and for good */

    PHASE_WAITING = 0,
    PHASE_RUNNING = 1 << 6,
    PHASE_SUCCEEDED = 2 << 6,
    PHASE_FAILED = 3 << 6,
    TASK_PHASE = 3 << 6,
    TASK_ENDED_BIT = 2 << 6,

    TASK_RESTART = 1 << 8, /* the bits from here on count restarts */
};

/* The tasks whose bits under `mask` are `value`. */
typedef struct {
    TaskBits mask;
    TaskBits value;
} TaskFilter;

#define TASKS_WAITING ((TaskFilter){TASK_PHASE, PHASE_WAITING})
#define TASKS_FAILED ((TaskFilter){TASK_PHASE, PHASE_FAILED})
#define TASKS_UNFINISHED ((TaskFilter){TASK_ENDED_BIT, 0})

typedef struct {
    RangeList tasks;   /* ascending; empty for a job that is no array, whose one task is 1 */
    uint32_t *offsets; /* how many tasks come before each range */
    TaskSpanList spans;
    uint32_t ready_from;  /* no task before this one in the count is ready */
    uint32_t in_phase[4]; /* how many tasks */
} TaskMap;

/* Sorts an array's tasks and drops repeats. Fails if that takes more than MAX_LIST ranges. */
bool tasks_normalise(RangeList *tasks, GError **error);

/* Both take normalised tasks. The second takes over stored spans, and fails if they don't fit. */
void task_map_init(TaskMap *map, const RangeList *tasks, TaskBits bits);
bool task_map_restore(TaskMap *map, const RangeList *tasks, TaskSpanList *spans, GError **error);
void task_map_clear(TaskMap *map);

/* Refuses a user's choice of tasks that would break the map into too many spans, or bring the
 * `stretches` of its request, which it adds to, past their limit. */
bool task_map_check_wanted(const TaskMap *map, const RangeList *wanted, uint64_t *stretches,
                           GError **error);

/* Appends the numbers of those that pass, in ascending order. */
void task_map_find(const TaskMap *map, const RangeList *wanted, TaskFilter filter,
                   RangeList *found);
bool task_map_any(const TaskMap *map, const RangeList *wanted, TaskFilter filter);

/* Clears and then sets bits of those that pass. */
void task_map_change(TaskMap *map, const RangeList *wanted, TaskFilter filter, TaskBits clear,
                     TaskBits set);

/* The task must be one of the job's. */
TaskBits task_map_get(const TaskMap *map, uint32_t task);
void task_map_set(TaskMap *map, uint32_t task, TaskBits bits);

/* Gives the lowest task that waits with no hold, error or dependency. */
bool task_map_first_ready(TaskMap *map, uint32_t *task);

uint32_t task_map_count_ready(const TaskMap *map);

/* Appends the numbers of the tasks in one of the map's spans. */
void task_map_span_tasks(const TaskMap *map, const TaskSpan *span, RangeList *tasks);

static inline uint32_t task_map_count(const TaskMap *map, TaskBits phase)
{
    return map->in_phase[phase / PHASE_RUNNING];
}

static inline const RangeList *tasks_or_all(const RangeList *tasks)
{
    return tasks->len > 0 ? tasks : NULL;
}
