/* Inside, a task is known by its place: how many of the job's tasks come before it. That turns
 * stepped ranges into plain intervals. */
#include "qmaster/jobs/task_map.h"

#include "common/ranges.h"

#include <stdlib.h>
#include <string.h>

static const Range only_task = {1, 1, 1};

static guint range_total(const TaskMap *map)
{
    return MAX(map->tasks.len, 1);
}

static Range range_at(const TaskMap *map, guint index)
{
    return map->tasks.len ? map->tasks.val[index] : only_task;
}

static uint32_t offset_at(const TaskMap *map, guint index)
{
    return index > 0 && map->offsets ? map->offsets[index] : 0;
}

static uint32_t task_total(const TaskMap *map)
{
    guint last = range_total(map) - 1;
    return offset_at(map, last) + range_count(range_at(map, last));
}

static uint32_t span_start(const TaskMap *map, guint index)
{
    return index == 0 ? 0 : map->spans.val[index - 1].end;
}

static uint32_t first_task_at(const TaskMap *map, guint index)
{
    return range_at(map, index).first;
}

/* The last of `count` items whose key is at most `wanted`, or else the first. */
static guint bisect(const TaskMap *map, guint count, uint32_t (*key)(const TaskMap *, guint),
                    uint32_t wanted)
{
    guint low = 0;
    for (guint high = count; high - low > 1;) {
        guint middle = low + (high - low) / 2;
        *(key(map, middle) <= wanted ? &low : &high) = middle;
    }
    return low;
}

static int by_first(const void *left, const void *right)
{
    const Range *one = left;
    const Range *other = right;
    return (one->first > other->first) - (one->first < other->first);
}

static void merge_intervals(RangeList *intervals)
{
    if (intervals->len < 2) {
        return;
    }
    qsort(intervals->val, intervals->len, sizeof *intervals->val, by_first);
    Range *last = intervals->val;
    WIRE_EACH (next, intervals) {
        if (next->first <= last->last + 1) {
            last->last = MAX(last->last, next->last);
        } else {
            *++last = *next;
        }
    }
    intervals->len = last - intervals->val + 1;
}

/* ---- Making one ---- */

static bool is_ascending(const RangeList *tasks)
{
    for (guint i = 1; i < tasks->len; i++) {
        if (tasks->val[i].first <= range_last(tasks->val[i - 1])) {
            return false;
        }
    }
    return true;
}

bool tasks_normalise(RangeList *tasks, GError **error)
{
    if (tasks->len > 1) {
        qsort(tasks->val, tasks->len, sizeof *tasks->val, by_first);
    }
    if (is_ascending(tasks)) {
        return true;
    }
    enum { MOST_SINGLES = 1000000 };
    uint64_t singles = 0;
    WIRE_EACH (range, tasks) {
        singles += range->step > 1 ? range_count(*range) : 0;
    }
    if (singles > MOST_SINGLES) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "the array's ranges overlap, and those with a step have more than the "
                         "limit of %d tasks; submit it as several arrays",
                         MOST_SINGLES);
    }
    g_auto(RangeList) given = *tasks;
    *tasks = (RangeList){0};
    WIRE_EACH (range, &given) {
        const uint32_t width = range->step > 1 ? 0 : range->last - range->first;
        for (uint64_t task = range->first; task <= range->last; task += width + range->step) {
            ranges_add(tasks, task, task + width, 1);
        }
    }
    merge_intervals(tasks);
    return tasks->len <= MAX_LIST ||
           error_set(error, ROTA_ERROR_LIMIT,
                     "the array's overlapping ranges come to more than the limit of %d separate "
                     "ones; submit it as several arrays",
                     MAX_LIST);
}

static void index_tasks(TaskMap *map, const RangeList *tasks)
{
    *map = (TaskMap){.tasks = {tasks->len, g_memdup2(tasks->val, tasks->len * sizeof(Range))}};
    map->offsets = tasks->len > 1 ? g_new(uint32_t, tasks->len) : NULL;
    for (guint i = 1; i < tasks->len; i++) {
        map->offsets[i] = offset_at(map, i - 1) + range_count(tasks->val[i - 1]);
    }
}

static uint32_t *counter(TaskMap *map, TaskBits bits)
{
    return &map->in_phase[(bits & TASK_PHASE) / PHASE_RUNNING];
}

void task_map_init(TaskMap *map, const RangeList *tasks, TaskBits bits)
{
    index_tasks(map, tasks);
    *WIRE_PUSH(&map->spans) = (TaskSpan){task_total(map), bits};
    *counter(map, bits) = task_total(map);
}

bool task_map_restore(TaskMap *map, const RangeList *tasks, TaskSpanList *spans, GError **error)
{
    if (!ranges_check(tasks, NULL) || !is_ascending(tasks)) {
        return error_set(error, ROTA_ERROR_SYSTEM, "its tasks are damaged");
    }
    index_tasks(map, tasks);
    map->spans = *spans;
    *spans = (TaskSpanList){0};
    uint32_t start = 0;
    WIRE_EACH (span, &map->spans) {
        *counter(map, span->state) += span->end - start;
        start = span->end > start ? span->end : UINT32_MAX;
    }
    return start == task_total(map) ||
           error_set(error, ROTA_ERROR_SYSTEM, "the states of its tasks don't match the tasks");
}

void task_map_clear(TaskMap *map)
{
    g_free(map->tasks.val);
    g_free(map->offsets);
    g_free(map->spans.val);
    *map = (TaskMap){0};
}

/* ---- Between numbers and places ---- */

/* Appends the places of the tasks that two ranges share. Returns how many steps that took. */
static uint64_t add_shared(Range own, uint32_t offset, Range wanted, uint64_t budget,
                           RangeList *places)
{
    uint32_t low = MAX(own.first, wanted.first);
    uint32_t high = MIN(own.last, wanted.last);
    Range sparser = own.step % wanted.step == 0 || own.step > wanted.step ? own : wanted;
    uint64_t task = low + (sparser.step - (low - sparser.first) % sparser.step) % sparser.step;
    uint64_t steps = 0;
    for (; task <= high && steps <= budget; task += sparser.step, steps++) {
        bool shared = range_contains(own, task) && range_contains(wanted, task);
        uint32_t place = offset + (task - own.first) / own.step;
        if (own.step % wanted.step == 0) { /* then it holds all of them or none */
            if (shared) {
                ranges_add(places, place, offset + (high - own.first) / own.step, 1);
            }
            break;
        }
        if (shared) {
            ranges_add(places, place, place, 1);
        }
    }
    return MAX(steps, 1);
}

/* Gives ascending intervals of places, and returns the steps that took. It stops once those pass
 * `budget`. */
static uint64_t find_places(const TaskMap *map, const RangeList *wanted, uint64_t budget,
                            RangeList *places)
{
    if (!wanted) {
        ranges_add(places, 0, task_total(map) - 1, 1);
        return 0;
    }
    uint64_t steps = 0;
    WIRE_EACH (range, wanted) {
        for (guint i = bisect(map, range_total(map), first_task_at, range->first);
             i < range_total(map) && first_task_at(map, i) <= range->last; i++) {
            steps +=
                add_shared(range_at(map, i), offset_at(map, i), *range, budget - steps, places);
            if (steps > budget) {
                return steps;
            }
        }
    }
    merge_intervals(places);
    return steps;
}

bool task_map_check_wanted(const TaskMap *map, const RangeList *wanted, uint64_t *stretches,
                           GError **error)
{
    enum { MOST_OF_ONE = 2 * MAX_LIST, MOST_IN_ALL = 16 * MOST_OF_ONE };
    g_auto(RangeList) places = {0};
    const uint64_t steps = find_places(map, wanted, MOST_OF_ONE, &places);
    if (steps > MOST_OF_ONE) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "that picks more than the limit of %d separate stretches of the array's "
                         "tasks; name ranges with the array's own step",
                         MOST_OF_ONE);
    }
    /* However broken up an array has become, it can be named as a whole. */
    uint64_t breaks = wanted ? 0 : range_total(map) - 1;
    WIRE_EACH (interval, &places) {
        breaks += bisect(map, map->spans.len, span_start, interval->last) -
                  bisect(map, map->spans.len, span_start, interval->first);
    }
    *stretches += MIN(steps + breaks, MOST_OF_ONE);
    return *stretches <= MOST_IN_ALL || error_set(error, ROTA_ERROR_LIMIT,
                                                  "that picks more than the limit of %d separate "
                                                  "stretches of tasks in all; name fewer at a time",
                                                  MOST_IN_ALL);
}

static void add_numbers(const TaskMap *map, uint32_t start, uint32_t end, RangeList *tasks)
{
    for (guint i = bisect(map, range_total(map), offset_at, start); start < end; i++) {
        Range range = range_at(map, i);
        uint32_t offset = offset_at(map, i);
        uint32_t stop = MIN(end, offset + range_count(range));
        ranges_extend(tasks, (Range){range.first + (start - offset) * range.step,
                                     range.first + (stop - 1 - offset) * range.step, range.step});
        start = stop;
    }
}

void task_map_span_tasks(const TaskMap *map, const TaskSpan *span, RangeList *tasks)
{
    add_numbers(map, span_start(map, span - map->spans.val), span->end, tasks);
}

/* ---- Reading ---- */

static bool passes(TaskFilter filter, TaskBits bits)
{
    return (bits & filter.mask) == filter.value;
}

/* With no `found`, it stops at the first. */
static bool search(const TaskMap *map, const RangeList *wanted, TaskFilter filter, RangeList *found)
{
    g_auto(RangeList) places = {0};
    find_places(map, wanted, UINT64_MAX, &places);
    WIRE_EACH (interval, &places) {
        for (guint i = bisect(map, map->spans.len, span_start, interval->first);
             i < map->spans.len && span_start(map, i) <= interval->last; i++) {
            if (!passes(filter, map->spans.val[i].state)) {
                continue;
            }
            if (!found) {
                return true;
            }
            add_numbers(map, MAX(span_start(map, i), interval->first),
                        MIN(map->spans.val[i].end, interval->last + 1), found);
        }
    }
    return false;
}

void task_map_find(const TaskMap *map, const RangeList *wanted, TaskFilter filter, RangeList *found)
{
    search(map, wanted, filter, found);
}

bool task_map_any(const TaskMap *map, const RangeList *wanted, TaskFilter filter)
{
    return search(map, wanted, filter, NULL);
}

TaskBits task_map_get(const TaskMap *map, uint32_t task)
{
    guint index = bisect(map, range_total(map), first_task_at, task);
    Range range = range_at(map, index);
    uint32_t place = offset_at(map, index) + (task - range.first) / range.step;
    return map->spans.val[bisect(map, map->spans.len, span_start, place)].state;
}

static bool is_ready(TaskBits bits)
{
    return bits % TASK_RESTART == PHASE_WAITING;
}

bool task_map_first_ready(TaskMap *map, uint32_t *task)
{
    guint span = bisect(map, map->spans.len, span_start, map->ready_from);
    while (span < map->spans.len && !is_ready(map->spans.val[span].state)) {
        span++;
    }
    map->ready_from = span_start(map, span);
    if (span == map->spans.len) {
        return false;
    }
    guint index = bisect(map, range_total(map), offset_at, map->ready_from);
    Range range = range_at(map, index);
    *task = range.first + (map->ready_from - offset_at(map, index)) * range.step;
    return true;
}

/* ---- Changing ---- */

static void append_span(TaskSpanList *spans, uint32_t end, TaskBits bits)
{
    if (spans->len > 0 && spans->val[spans->len - 1].state == bits) {
        spans->val[spans->len - 1].end = end;
    } else {
        *WIRE_PUSH(spans) = (TaskSpan){end, bits};
    }
}

static void replace_spans(TaskSpanList *spans, guint from, guint to, const TaskSpanList *with)
{
    g_assert(with->val);
    guint after = spans->len - to;
    guint length = from + with->len + after;
    if (length > spans->len) {
        spans->val = g_renew(TaskSpan, spans->val, length);
    }
    memmove(spans->val + from + with->len, spans->val + to, after * sizeof *spans->val);
    memcpy(spans->val + from, with->val, with->len * sizeof *spans->val);
    spans->len = length;
}

void task_map_change(TaskMap *map, const RangeList *wanted, TaskFilter filter, TaskBits clear,
                     TaskBits set)
{
    g_auto(RangeList) places = {0};
    find_places(map, wanted, UINT64_MAX, &places);
    if (places.len == 0) {
        return;
    }

    /* The spans that are touched are made anew, with a neighbour on each side to merge into. */
    const Range *next = places.val;
    const Range *last = &places.val[places.len - 1];
    guint from = MAX(bisect(map, map->spans.len, span_start, next->first), 1) - 1;
    guint to = MIN(bisect(map, map->spans.len, span_start, last->last) + 2, map->spans.len);
    TaskSpanList made = {0};
    uint32_t at = span_start(map, from);
    for (guint i = from; i < to; i += at == map->spans.val[i].end) {
        TaskSpan span = map->spans.val[i];
        bool chosen = next <= last && next->first <= at;
        uint32_t end =
            next > last ? span.end : MIN(span.end, chosen ? next->last + 1 : next->first);
        TaskBits bits =
            chosen && passes(filter, span.state) ? (span.state & ~clear) | set : span.state;
        *counter(map, span.state) -= end - at;
        *counter(map, bits) += end - at;
        map->ready_from = is_ready(bits) ? MIN(map->ready_from, at) : map->ready_from;
        append_span(&made, end, bits);
        next += chosen && end == next->last + 1;
        at = end;
    }
    replace_spans(&map->spans, from, to, &made);
    g_free(made.val);
}

void task_map_set(TaskMap *map, uint32_t task, TaskBits bits)
{
    task_map_change(map, &(RangeList){1, &(Range){task, task, 1}}, (TaskFilter){0}, UINT32_MAX,
                    bits);
}

uint32_t task_map_count_ready(const TaskMap *map)
{
    uint32_t count = 0;
    uint32_t start = 0;
    WIRE_EACH (span, &map->spans) {
        count += span->state % TASK_RESTART == PHASE_WAITING ? span->end - start : 0;
        start = span->end;
    }
    return count;
}
