#include "pe/allocation.h"

#include "common/ranges.h"

#include <stdlib.h>
#include <string.h>

Shape shape_of(const Needs *needs, const Pe *pe)
{
    Shape shape = {
        .counts = needs->task_counts.len ? &needs->task_counts : NULL,
        .slots_per_task = MAX(needs->slots_per_task, 1),
        .min_hosts = MAX(MAX(needs->min_hosts, needs->required_hosts.len), 1),
        .max_hosts = needs->max_hosts ? needs->max_hosts : MAX_LIST,
        .required_hosts = needs->required_hosts.len,
        .max_per_host = needs->tasks_per_host ? needs->tasks_per_host : UINT32_MAX,
        .unit = 1,
        .round_robin = pe ? pe->rule == RULE_ROUND_ROBIN : needs->round_robin,
    };
    if (!shape.counts) {
        shape.unit = shape.max_per_host = MAX(needs->tasks_per_host, 1);
        shape.max_hosts = MAX(needs->max_hosts, shape.min_hosts);
        shape.implied =
            (Range){shape.min_hosts * shape.unit, shape.max_hosts * shape.unit, shape.unit};
    }
    if (pe && pe->rule == RULE_PE_SLOTS) {
        shape.max_hosts = 1;
    } else if (pe && pe->rule == RULE_FIXED) {
        shape.unit = shape.max_per_host = MAX(pe->slots_per_host / shape.slots_per_task, 1);
    }
    return shape;
}

static uint32_t range_fit(Range range, uint32_t unit, uint64_t limit)
{
    if (limit < range.first) {
        return 0;
    }
    range.last = MIN(range.last, limit);
    /* The remainders repeat after `unit` steps at most. */
    int64_t tasks = range_last(range);
    for (uint32_t tried = 0; tried < unit && tasks >= range.first; tried++, tasks -= range.step) {
        if (tasks % unit == 0) {
            return tasks;
        }
    }
    return 0;
}

uint32_t shape_fit(const Shape *shape, uint64_t limit)
{
    const RangeList implied = {1, (Range *)&shape->implied};
    uint32_t best = 0;
    WIRE_EACH (range, shape->counts ? shape->counts : &implied) {
        best = MAX(best, range_fit(*range, shape->unit, limit));
    }
    return best >= (uint64_t)shape->min_hosts * shape->unit ? best : 0;
}

uint32_t shape_least_tasks(const Shape *shape)
{
    return MAX(shape->counts ? ranges_min(shape->counts) : shape->implied.first, 1);
}

uint32_t shape_least_on_one_host(const Shape *shape)
{
    return MAX((shape_least_tasks(shape) - 1) / shape->max_hosts + 1, shape->unit);
}

static uint32_t usable_room(const Shape *shape, const Opening *opening)
{
    return MIN(opening->room, shape->max_per_host) / shape->unit * shape->unit;
}

bool allocation_is_settled(const Shape *shape, const Opening *opening, uint64_t task_limit)
{
    if (shape->min_hosts > 1 || !opening->may_lead ||
        (shape->required_hosts > 0 && !opening->required)) {
        return false;
    }
    uint32_t most = shape_fit(shape, task_limit);
    return usable_room(shape, opening) >= most && (!shape->round_robin || most == 1);
}

static int by_preference(const void *left, const void *right)
{
    const Opening *one = left;
    const Opening *other = right;
    if (one->required != other->required) {
        return other->required - one->required;
    }
    if (one->room != other->room) {
        return one->room > other->room ? -1 : 1;
    }
    return (one->host > other->host) - (one->host < other->host);
}

static int by_host(const void *left, const void *right)
{
    const Opening *one = left;
    const Opening *other = right;
    return (one->host > other->host) - (one->host < other->host);
}

/* Moves the first opening that may lead to the front. Returns false if there is none. */
static bool put_leader_first(Opening *openings, guint count)
{
    for (guint i = 0; i < count; i++) {
        if (openings[i].may_lead) {
            Opening leader = openings[i];
            memmove(openings + 1, openings, i * sizeof *openings);
            openings[0] = leader;
            return true;
        }
    }
    return false;
}

/* Drops the openings that are too small, and returns how many are left. */
static guint keep_usable(const Shape *shape, Opening *openings, guint count, guint *required)
{
    guint kept = 0;
    for (guint i = 0; i < count; i++) {
        openings[i].room = usable_room(shape, &openings[i]);
        openings[i].tasks = 0;
        if (openings[i].room > 0) {
            *required += openings[i].required;
            openings[kept++] = openings[i];
        }
    }
    return kept;
}

/* Gives each host up to `step` more tasks in turn, and returns how many are still to give. */
static uint32_t deal(Opening *openings, guint count, uint32_t tasks, uint32_t step)
{
    for (guint i = 0; i < count && tasks > 0; i++) {
        uint32_t given = MIN(MIN(step, tasks), openings[i].room - openings[i].tasks);
        openings[i].tasks += given;
        tasks -= given;
    }
    return tasks;
}

guint allocation_choose(const Shape *shape, Opening *openings, guint count, uint64_t task_limit)
{
    guint required = 0;
    count = keep_usable(shape, openings, count, &required);
    if (count == 0 || required < shape->required_hosts) {
        return 0;
    }
    qsort(openings, count, sizeof *openings, by_preference);
    if (!put_leader_first(openings, count)) {
        return 0;
    }

    guint least = MAX(shape->min_hosts, required + !openings[0].required);
    count = MIN(count, shape->max_hosts);
    uint64_t room = 0;
    for (guint i = 0; i < count; i++) {
        room += openings[i].room;
    }
    uint32_t tasks = shape_fit(shape, MIN(room, task_limit));
    if (count < least || tasks < (uint64_t)least * shape->unit) {
        return 0;
    }

    tasks = deal(openings, least, tasks, shape->unit);
    if (shape->round_robin) {
        tasks = deal(openings + least, count - least, tasks, shape->unit);
    }
    while (tasks > 0) {
        tasks = deal(openings, count, tasks, shape->round_robin ? shape->unit : UINT32_MAX);
    }

    while (openings[count - 1].tasks == 0) {
        count--;
    }
    qsort(openings, count, sizeof *openings, by_host);
    put_leader_first(openings, count);
    return count;
}
