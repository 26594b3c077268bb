#include "clients/gridengine/accounting/logbook.h"
#include "clients/gridengine/qconf/form.h"
#include "clients/gridengine/status/job_words.h"
#include "clients/slurm/status/job_search.h"
#include "clients/slurm/status/job_state.h"
#include "common/folder.h"
#include "common/ranges.h"
#include "tests/unit/unit.h"

#include <math.h>

static const struct {
    int64_t seconds;
    const char *short_form;
    const char *full_form;
} durations[] = {
    {0, "0:00", "00:00:00"},
    {59, "0:59", "00:00:59"},
    {2700, "45:00", "00:45:00"},
    {5400, "1:30:00", "01:30:00"},
    {93780, "1-02:03:00", "1-02:03:00"},
    {UNLIMITED, "UNLIMITED", "UNLIMITED"},
};

START_TEST(slurm_writes_a_duration_in_two_ways)
{
    g_autoptr(GString) text = g_string_new(NULL);
    write_duration(text, &(Notation){0}, durations[_i].seconds);
    ck_assert_str_eq(text->str, durations[_i].short_form);
    write_duration(g_string_truncate(text, 0), &(Notation){true}, durations[_i].seconds);
    ck_assert_str_eq(text->str, durations[_i].full_form);
}

static const struct {
    int64_t kib;
    char least_unit;
    Notation notation;
    const char *text;
} sizes[] = {
    {0, 'M', {0}, "0"},
    {1, 'M', {0}, "1M"},
    {1500 * 1024, 'M', {0}, "1500M"},
    {1536 * 1024, 'M', {0}, "1.50G"},
    {2048 * 1024, 'M', {0}, "2G"},
    {2048 * 1024, 'M', {.unconverted = true}, "2048M"},
    {2048 * 1024, 'M', {.unit = 'K'}, "2097152K"},
    {4716, 'K', {0}, "4716K"},
    {4716, 'K', {.unit = 'M'}, "4.61M"},
};

START_TEST(slurm_converts_a_size_only_if_that_is_exact)
{
    g_autoptr(GString) text = g_string_new(NULL);
    write_size(text, &sizes[_i].notation, sizes[_i].kib * 1024, sizes[_i].least_unit);
    ck_assert_str_eq(text->str, sizes[_i].text);
}

static const struct {
    Range range;
    const char *tasks;
    const char *slots;
} ranges[] = {
    {{3, 3, 1}, "3", "3"},
    {{2, 3, 1}, "2,3", "2,3"},
    {{1, 10, 1}, "1-10:1", "1-10"},
    {{3, 10, 2}, "3-9:2", "3-9:2"},
};

START_TEST(gridengine_writes_ranges)
{
    Range range = ranges[_i].range;
    g_autofree char *tasks = job_ranges(&(RangeList){1, &range}, true);
    g_autofree char *slots = job_ranges(&(RangeList){1, &range}, false);
    ck_assert_str_eq(tasks, ranges[_i].tasks);
    ck_assert_str_eq(slots, ranges[_i].slots);
}

#define WAITING(...)                                                                               \
    .state = TASK_WAITING, .waiting = &(Waiting)                                                   \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define ENDED(...)                                                                                 \
    .state = TASK_ENDED, .ending = &(Ending)                                                       \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

static const struct {
    JobView view;
    const char *letters;
    const char *state;
    const char *reason;
} states[] = {
    {{WAITING(WAIT_RESOURCES)}, "qw", "PENDING", "Resources"},
    {{WAITING(WAIT_HELD), .holds = HOLD_USER}, "hqw", "PENDING", "JobHeldUser"},
    {{WAITING(WAIT_HELD), .holds = HOLD_SYSTEM, .restarts = 1}, "hRq", "PENDING", "JobHeldAdmin"},
    {{WAITING(WAIT_DEPENDENCY, .blocked = true)}, "hqw", "PENDING", "Dependency"},
    {{WAITING(WAIT_ERROR, .error = true)}, "Eqw", "PENDING", "JobLaunchFailure"},
    {{WAITING(WAIT_PRIORITY)}, "qw", "PENDING", "Priority"},
    {{WAITING(WAIT_QUOTA, .limit = "class user-limits h_data")},
     "qw",
     "PENDING",
     "QOSMaxMemoryPerUser"},
    {{WAITING(WAIT_QUOTA, .limit = "member job-limits gpu")},
     "qw",
     "PENDING",
     "AssocMaxGRESPerJob"},
    {{WAITING(WAIT_QUOTA)}, "qw", "PENDING", "AssociationResourceLimit"},
    {{WAITING(999)}, "qw", "PENDING", "Resources"},
    {{.state = TASK_RUNNING, .restarts = 2}, "Rr", "RUNNING", "None"},
    {{.state = TASK_SUSPENDED}, "s", "SUSPENDED", "None"},
    {{.state = TASK_STOPPING}, "dr", "COMPLETING", "None"},
    {{ENDED({END_EXITED})}, "z", "COMPLETED", "None"},
    {{ENDED({END_EXITED, 3})}, "z", "FAILED", "NonZeroExitCode"},
    {{ENDED({END_EXITED, 99}, .waits_again = true)}, "z", "REQUEUED", "NonZeroExitCode"},
    {{ENDED({END_TIMEOUT})}, "z", "TIMEOUT", "TimeLimit"},
    {{ENDED({END_TOO_LATE})}, "z", "DEADLINE", "DeadLine"},
    {{ENDED({END_LOST})}, "z", "NODE_FAIL", "NodeDown"},
};

START_TEST(both_dialects_name_each_state)
{
    ck_assert_str_eq(job_state_letters(&states[_i].view).text, states[_i].letters);
    const JobRow row = {&states[_i].view, &(JobSpec){0}};
    g_autoptr(GString) reason = g_string_new(NULL);
    write_reason(reason, &(JobContext){0}, &row);
    ck_assert_str_eq(job_state(&row)->name, states[_i].state);
    ck_assert_str_eq(reason->str, states[_i].reason);
}

START_TEST(a_list_of_jobs_keeps_commas_inside_brackets)
{
    g_auto(JobSearch) search = {0};
    ck_assert(take_jobs(&search, "7,8_[1,4-6],9_2.batch,", NULL));
    ck_assert_uint_eq(search.jobs.len, 3);
    ck_assert_uint_eq(ranges_count(&search.jobs.val[1].tasks), 4);
    ck_assert_uint_eq(search.jobs.val[2].job, 9);
}

static const char *const bad_jobs[] = {"x",  "0",    "7_[1",          "7_",         "7.x", "7.",
                                       ".0", "7.-1", "7.99999999999", "99999999999"};

START_TEST(a_bad_job_id_is_named)
{
    g_auto(JobSearch) search = {0};
    g_autoptr(GError) error = NULL;
    ck_assert(!take_jobs(&search, bad_jobs[_i], &error));
    assert_contains(error->message, bad_jobs[_i]);
}

static const struct {
    const char *text;
    const char *joined; /* NULL if it is refused */
} scoped[] = {
    {"4", "4"},
    {"4, [node2=1] ,[@big=a b]", "4,[@big=a b],[node2=1]"},
    {"a=1,b=2,[node2=a=3,b=4]", "a=1,b=2,[node2=a=3,b=4]"},
    {"4,[node2=]", "4,[node2=NONE]"},
    {"4,[node2=1", NULL},
    {"4,[node2]", NULL},
    {"4,[node2=1],[node2=2]", NULL},
    {"4,[node2=1]x", NULL},
};

START_TEST(a_value_splits_into_its_scopes)
{
    g_auto(AttributeList) values = {0};
    bool valid = value_split_scopes(scoped[_i].text, &values, NULL);
    g_autofree char *joined = valid ? value_join_scopes(&values) : NULL;
    ck_assert_pstr_eq(joined, scoped[_i].joined);
}

/* How much of the second append is on disk when its writer dies, before the mark moves. */
static const int torn_sizes[] = {0, 3, 4, 6, 10};

START_TEST(an_append_that_was_cut_short_is_finished_once)
{
    g_autofree char *folder = g_dir_make_tmp("logbook-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "accounting", NULL);
    g_autoptr(GString) first = g_string_new("one\n");
    g_autoptr(GString) second = g_string_new("two\nthree\n");
    Logbook *book = logbook_open(path, "#\n", NULL);
    ck_assert(logbook_append(book, first, 1, NULL));
    logbook_free(book);

    FILE *file = fopen(path, "ae");
    fwrite(second->str, 1, torn_sizes[_i], file);
    fclose(file);
    book = logbook_open(path, "#\n", NULL);
    ck_assert_uint_eq(logbook_cursor(book), 1);
    ck_assert(logbook_append(book, second, 2, NULL));
    ck_assert(logbook_append(book, g_string_truncate(first, 0), 9, NULL));
    logbook_free(book);
    book = logbook_open(path, "#\n", NULL);
    ck_assert_uint_eq(logbook_cursor(book), 9);
    logbook_free(book);

    g_autofree char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    folder_remove(folder, NULL);
    ck_assert_str_eq(text, "#\none\ntwo\nthree\n");
}

START_TEST(a_form_joins_continued_lines_and_skips_comments)
{
    g_auto(ConfigObject) read = {0};
    form_parse("# a remark\n\nhostlist\tnode1 \\\n     node2\nslots  4", &read.attributes);
    ck_assert_uint_eq(read.attributes.len, 2);
    ck_assert_str_eq(attributes_get(&read.attributes, "hostlist"), "node1 node2");
    ck_assert_str_eq(attributes_get(&read.attributes, "slots"), "4");
}

START_TEST(a_decimal_is_written_as_printf_would)
{
    static const double odd[] = {0, -0.0, 0.5, 2.5, 0.125, -1e-9, 0.999995, 1e18, 4294967295, NAN};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) line = g_string_new(NULL);
    int wrong = 0;
    for (guint i = 0; i < 30000; i++) {
        double number = i / 7 < G_N_ELEMENTS(odd) ? odd[i / 7]
                        : i % 2                   ? g_rand_double_range(random, -2, 2)
                                                  : g_rand_int(random) / 2e5;
        int width = g_rand_int_range(random, -12, 12);
        line_add_decimal(g_string_truncate(line, 0), number, width, (int)(i % 7));
        wrong += !g_str_equal(line->str, brief("%*.*f", width, (int)(i % 7), number).text);
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

static void add_random_range(GRand *random, RangeList *list, uint32_t least)
{
    uint32_t first = least + g_rand_int_range(random, 0, 20);
    ranges_add(list, first, first + g_rand_int_range(random, 0, 20),
               g_rand_int_range(random, 1, 4));
}

START_TEST(tasks_are_selected_as_if_one_by_one)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    for (int round = 0; round < 500; round++) {
        g_auto(RangeList) tasks = {0};
        g_auto(RangeList) wanted = {0};
        g_auto(RangeList) selected = {0};
        g_auto(RangeList) expected = {0};
        for (int i = 0; i < 3; i++) {
            add_random_range(random, &tasks, i ? tasks.val[i - 1].last + 1 : 0);
            add_random_range(random, &wanted, g_rand_int_range(random, 0, 40));
        }
        EACH_TASK (task, &tasks) {
            if (ranges_contain(&wanted, task)) {
                ranges_extend(&expected, (Range){task, task, 1});
            }
        }
        tasks_select(&tasks, &wanted, &selected);
        ck_assert(wire_equal(WIRE(RangeList), &selected, &expected));
    }
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, a_decimal_is_written_as_printf_would);
    tcase_add_test(tests, tasks_are_selected_as_if_one_by_one);
    unit_add_table(tests, slurm_writes_a_duration_in_two_ways, durations);
    unit_add_table(tests, slurm_converts_a_size_only_if_that_is_exact, sizes);
    unit_add_table(tests, gridengine_writes_ranges, ranges);
    unit_add_table(tests, both_dialects_name_each_state, states);
    tcase_add_test(tests, a_list_of_jobs_keeps_commas_inside_brackets);
    unit_add_table(tests, a_bad_job_id_is_named, bad_jobs);
    unit_add_table(tests, a_value_splits_into_its_scopes, scoped);
    unit_add_table(tests, an_append_that_was_cut_short_is_finished_once, torn_sizes);
    tcase_add_test(tests, a_form_joins_continued_lines_and_skips_comments);
}
