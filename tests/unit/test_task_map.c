#include "common/ranges.h"
#include "qmaster/jobs/task_map.h"
#include "tests/unit/unit.h"

enum { NUMBERS = 90, ABSENT = UINT32_MAX };

static void add_random_ranges(GRand *random, RangeList *ranges)
{
    for (int count = g_rand_int_range(random, 1, 4); count > 0; count--) {
        uint32_t first = g_rand_int_range(random, 0, NUMBERS);
        ranges_add(ranges, first, g_rand_int_range(random, (int)first, NUMBERS),
                   g_rand_int_range(random, 1, 7));
    }
}

static bool model_passes(const TaskBits *model, uint32_t task, const RangeList *wanted,
                         TaskFilter filter)
{
    return model[task] != ABSENT && ranges_contain(wanted, task) &&
           (model[task] & filter.mask) == filter.value;
}

static void assert_like_model(TaskMap *map, const TaskBits *model)
{
    uint32_t first_ready = ABSENT;
    uint32_t waiting = 0;
    uint32_t wrong = ABSENT; /* Check writes to a file at each assertion, so they are few */
    for (uint32_t task = NUMBERS; task-- > 0;) {
        if (model[task] != ABSENT) {
            wrong = task_map_get(map, task) == model[task] ? wrong : task;
            first_ready = model[task] == 0 ? task : first_ready;
            waiting += (model[task] & TASK_PHASE) == PHASE_WAITING;
        }
    }
    uint32_t task = ABSENT;
    task_map_first_ready(map, &task);
    ck_assert_uint_eq(task, first_ready);
    ck_assert_uint_eq(task_map_count(map, PHASE_WAITING), waiting);
    bool merged = true;
    for (guint i = 1; i < map->spans.len; i++) {
        merged = merged && map->spans.val[i].state != map->spans.val[i - 1].state;
    }
    ck_assert_uint_eq(wrong, ABSENT);
    ck_assert(merged);
}

START_TEST(behaves_like_a_word_for_each_task)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_auto(RangeList) tasks = {0};
    add_random_ranges(random, &tasks);
    TaskBits model[NUMBERS];
    for (uint32_t task = 0; task < NUMBERS; task++) {
        model[task] = ranges_contain(&tasks, task) ? 0 : ABSENT;
    }
    ck_assert(tasks_normalise(&tasks, NULL));
    TaskMap map;
    task_map_init(&map, &tasks, 0);

    const TaskBits some = HOLD_USER | PHASE_RUNNING;
    for (int round = 0; round < 30; round++) {
        g_auto(RangeList) wanted = {0};
        add_random_ranges(random, &wanted);
        TaskFilter filter = {g_rand_int(random) & some};
        filter.value = g_rand_int(random) & filter.mask;
        TaskBits clear = g_rand_int(random) & some;
        TaskBits set = g_rand_int(random) & some;

        g_auto(RangeList) found = {0};
        task_map_find(&map, &wanted, filter, &found);
        uint64_t count = 0;
        bool alike = true;
        for (uint32_t task = 0; task < NUMBERS; task++) {
            bool passes = model_passes(model, task, &wanted, filter);
            alike = alike && ranges_contain(&found, task) == passes;
            count += passes;
            model[task] = passes ? (model[task] & ~clear) | set : model[task];
        }
        ck_assert(alike && ranges_count(&found) == count);
        task_map_change(&map, &wanted, filter, clear, set);
        assert_like_model(&map, model);
    }
    task_map_clear(&map);
}
END_TEST

START_TEST(a_huge_array_is_a_few_spans)
{
    TaskMap map;
    task_map_init(&map, &(RangeList){1, &(Range){1, 7999999, 2}}, 0);
    task_map_change(&map, &(RangeList){1, &(Range){0, 5000000, 1}}, TASKS_WAITING, 0, HOLD_USER);
    uint32_t task = 0;
    ck_assert(task_map_first_ready(&map, &task));
    ck_assert_uint_eq(task, 5000001);
    ck_assert_uint_eq(map.spans.len, 2);

    g_autoptr(GError) error = NULL;
    ck_assert(task_map_check_wanted(&map, &(RangeList){1, &(Range){1, 7999999, 2}}, &(uint64_t){0},
                                    NULL));
    ck_assert(!task_map_check_wanted(&map, &(RangeList){1, &(Range){1, 7999999, 4}}, &(uint64_t){0},
                                     &error));
    assert_contains(error->message, "limit");
    task_map_clear(&map);
}
END_TEST

START_TEST(stored_spans_must_cover_the_tasks)
{
    TaskSpanList spans = {0};
    *WIRE_PUSH(&spans) = (TaskSpan){9};
    TaskMap map;
    ck_assert(!task_map_restore(&map, &(RangeList){1, &(Range){1, 10, 1}}, &spans, NULL));
    task_map_clear(&map);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, behaves_like_a_word_for_each_task, 0, 100);
    tcase_add_test(tests, a_huge_array_is_a_few_spans);
    tcase_add_test(tests, stored_spans_must_cover_the_tasks);
}
