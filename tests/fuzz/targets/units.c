/* units.c - times, sizes, dates, ranges, paths and format strings. */
#include "common/units.h"
#include "clients/dialect/gridengine/values.h"
#include "clients/dialect/slurm/values.h"
#include "clients/drmaa/moment.h"
#include "clients/slurm/launch/file_names.h"
#include "clients/slurm/status/commands/sinfo_fields.h"
#include "clients/slurm/status/commands/squeue_fields.h"
#include "common/job_spec.h"
#include "common/path_template.h"
#include "common/ranges.h"
#include "complexes/value.h"
#include "qmaster/jobs/task_map.h"
#include "tests/fuzz/fuzz.h"

typedef bool NumberParser(const char *text, int64_t *number, GError **error);

static bool parse_number(NumberParser *parse, const Input *input, int64_t *number)
{
    g_autoptr(GError) error = NULL;
    const bool taken = fuzz_took(parse(input->text, number, &error), &error);
    require(!taken || *number >= UNLIMITED);
    return taken;
}

static void times(const Input *input)
{
    int64_t seconds = 0;
    int64_t again = 0;
    if (parse_number(units_parse_time, input, &seconds)) {
        require(units_parse_time(units_time(seconds).text, &again, NULL) && again == seconds);
    }
    if (parse_number(slurm_parse_duration, input, &seconds)) {
        require(units_parse_time(units_time(seconds).text, &again, NULL) && again == seconds);
    }
    parse_number(moment_parse_length, input, &seconds);
}

static void sizes(const Input *input)
{
    NumberParser *const parsers[] = {units_parse_memory, slurm_parse_memory};
    for (size_t i = 0; i < G_N_ELEMENTS(parsers); i++) {
        int64_t bytes = 0;
        int64_t again = 0;
        if (parse_number(parsers[i], input, &bytes)) {
            require(units_parse_memory(units_memory(bytes).text, &again, NULL) && again == bytes);
        }
    }
}

static void dates(const Input *input)
{
    g_autoptr(GError) error = NULL;
    int64_t time_ms = 0;
    parse_number(gridengine_parse_moment, input, &time_ms);
    parse_number(slurm_parse_moment, input, &time_ms);
    fuzz_took(moment_parse(input->text, units_now_ms(), &time_ms, &error), &error);
}

static void values(const Input *input)
{
    for (ValueType type = VALUE_INT; type <= VALUE_HOST; type++) {
        g_autoptr(GError) error = NULL;
        Value value;
        if (fuzz_took(value_parse_offer(type, input->text, &value, &error), &error)) {
            g_autofree char *text = value_format(type, value);
            Value again;
            require(value_parse(type, text, &again, NULL));
            require(type == VALUE_DOUBLE || again.number == value.number); /* it prints 15 digits */
        }
    }
}

static void check_tasks(RangeList *tasks)
{
    require(ranges_check(tasks, NULL));
    g_autofree char *text = ranges_format(tasks);
    g_auto(RangeList) again = {0};
    require(tasks->len == 0 || slurm_parse_tasks(text, &again, NULL));
    require(ranges_count(&again) == ranges_count(tasks));
    g_autoptr(GError) error = NULL;
    if (tasks->len == 0 || ranges_count(tasks) > JOB_MAX_TASKS ||
        !fuzz_took(tasks_normalise(tasks, &error), &error)) {
        return;
    }
    require(ranges_count(tasks) <= ranges_count(&again));
    WIRE_EACH (range, &again) {
        require(ranges_contain(tasks, range->first) && ranges_contain(tasks, range_last(*range)));
    }
}

static void ranges(const Input *input)
{
    bool (*const parsers[])(const char *, RangeList *, GError **) = {
        slurm_parse_tasks, gridengine_parse_tasks, gridengine_parse_slots};
    for (size_t i = 0; i < G_N_ELEMENTS(parsers); i++) {
        g_autoptr(GError) error = NULL;
        g_auto(RangeList) tasks = {0};
        if (fuzz_took(parsers[i](input->text, &tasks, &error), &error)) {
            check_tasks(&tasks);
        }
    }
}

static void ids(const Input *input)
{
    g_autoptr(GError) error = NULL;
    g_auto(RangeList) tasks = {0};
    if (fuzz_took(slurm_parse_job(input->text, &(uint32_t){0}, &tasks, &error), &error)) {
        check_tasks(&tasks);
    }
    fuzz_took(slurm_parse_signal(input->text, &(int32_t){0}, &error), &error);
    Binding binding = {0};
    fuzz_took(gridengine_parse_binding(input->text, &binding, &error), &error);
    wire_clear(WIRE(Binding), &binding);
}

static void paths(const Input *input)
{
    const PathValues values = {7,     8,       input->size % 2, &(uint32_t){3},
                               "job", "node1", "user1",         "/home"};
    g_free(path_template_fill(input->text, &values));
    g_autoptr(GString) literal = g_string_new(NULL);
    path_template_append_literal(literal, input->text, -1);
    g_autofree char *filled = path_template_fill(literal->str, &values);
    require(g_str_equal(filled, input->text));

    g_autoptr(GError) error = NULL;
    g_autofree char *template = gridengine_parse_path(input->text, &error);
    if (fuzz_took(template, &error)) {
        g_autofree char *text = gridengine_format_path(template);
        require(input->text[0] == '~' || g_str_equal(text, input->text));
    }
    g_free(file_name_fill(input->text, (char *[]){"SLURM_JOB_ID=7", "SLURM_JOB_NAME=job", NULL}));
    g_autofree char *shown = text_printable(input->text);
    require(g_utf8_validate(shown, -1, NULL) && !strchr(shown, '\n'));
}

/* The options target has the commands that print by these. */
static void formats(const Input *input)
{
    const FieldTable *const tables[] = {&squeue_job_fields, &sinfo_node_fields};
    bool (*const parsers[])(Layout *, const char *, GError **) = {layout_parse_letters,
                                                                  layout_parse_names};
    for (size_t i = 0; i < G_N_ELEMENTS(tables) * G_N_ELEMENTS(parsers); i++) {
        g_autoptr(GError) error = NULL;
        g_auto(Layout) layout = {tables[i / 2]};
        if (fuzz_took(parsers[i % 2](&layout, input->text, &error), &error)) {
            layout_print(&layout, NULL);
        }
        g_autoptr(Sorter) sorter = sorter_new(&layout, input->text, &error);
        fuzz_took(sorter, &error);
    }
}

const Parser fuzz_units[] = {
    {"time", times},   {"size", sizes},     {"date", dates},
    {"value", values}, {"range", ranges},   {"id", ids},
    {"path", paths},   {"format", formats}, {0},
};
