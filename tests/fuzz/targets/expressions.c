/* expressions.c - patterns, requests, dependencies, calendars, quotas and hooks. */
#include "common/config_object.h"
#include "common/pattern.h"
#include "qmaster/sched/model/calendar.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/stage.h"

static void pattern(const Input *input)
{
    g_autoptr(GError) error = NULL;
    const TextList features = {2, (char *[]){"avx", "node12"}};
    const bool matches = pattern_match_set(input->text, &features);
    if (!fuzz_took(pattern_check(input->text, &error), &error)) {
        require(!matches);
        return;
    }
    g_autofree char *negated = g_strdup_printf("!(%s)", input->text);
    require(strchr(negated, '[') || !pattern_check(negated, NULL) ||
            pattern_match_set(negated, &features) != matches);
    require(!pattern_is_plain(input->text) || !*input->text ||
            pattern_match(input->text, "avx") ==
                pattern_match_set(input->text, &(TextList){1, features.val}));
    require(pattern_match_any_case(input->text, input->text));
}

/* Up to where the qmaster would place the job. The parser is named for the option. */
static void try_option(const Input *input)
{
    const bool is_slurm = input->parser[1] == '-';
    g_autofree char *value = g_strdelimit(g_strdup(input->text), "\n", ' ');
    g_autofree char *words =
        g_strjoin("\n", input->parser, value,
                  is_slurm ? "--test-only\n--wrap=true" : "-w\nv\n-t\n1-9\n-b\ny\ntrue", NULL);
    command_run(is_slurm ? "sbatch" : "qsub", words);
}

static void calendar(const Input *input)
{
    g_autoptr(GError) error = NULL;
    const bool is_year = g_str_equal(input->parser, "year");
    Calendar read = {.year = is_year ? input->text : NULL, .week = is_year ? NULL : input->text};
    if (fuzz_took(calendar_parse(&read, &error), &error)) {
        g_autoptr(GDateTime) time =
            g_date_time_new_utc(2026, 12, 24, (int)(input->size % 24), 0, 0);
        const int steady_s = calendar_steady_s(&read, time);
        require(steady_s > 0);
        g_autoptr(GDateTime) later = g_date_time_add_seconds(time, steady_s - 1);
        require(calendar_state(&read, time) == calendar_state(&read, later));
    }
    calendar_clear(&read);
}

/* The parser is named KIND[/CHILD].ATTRIBUTE. The stage's jobs are then scheduled by the value. */
static void configure(const Input *input)
{
    g_auto(GStrv) path = g_strsplit_set(input->parser, "/.", -1);
    const ConfigObjectList *stored = &stage_qmaster()->config.objects;
    g_auto(ConfigEdit) edit = {0};
    WIRE_EACH (object, stored) {
        if (edit.objects.len == 0 && g_str_equal(object->kind, path[0])) {
            wire_copy(WIRE(ConfigObject), object, WIRE_PUSH(&edit.objects));
        }
    }
    ConfigObject *object =
        edit.objects.len ? edit.objects.val : config_objects_add(&edit.objects, path[0], NULL);
    if (path[2]) {
        attributes_set(&object->children.val->attributes, "hosts", "{*}");
    }
    attributes_set(path[2] ? &object->children.val->attributes : &object->attributes,
                   path[2] ? path[2] : path[1], input->text);
    g_auto(ConfigChangeList) changes = {0};
    if (stage_call(AS_MANAGER, PROC_EDIT_CONFIG, &edit, &changes, NULL)) {
        command_run("qquota", "-u\n*");
    }
}

const Parser fuzz_expressions[] = {
    {"pattern", pattern},
    {"-l", try_option},
    {"-q", try_option},
    {"-hold_jid_ad", try_option},
    {"--constraint", try_option},
    {"--dependency", try_option},
    {"--gres", try_option},
    {"year", calendar},
    {"week", calendar},
    {"quota/limit.to", configure},
    {"quota/limit.users", configure},
    {"class.user-limits", configure},
    {"queue.load-thresholds", configure},
    {"queue.subordinates", configure},
    {"scheduler.billing", configure},
    {"hook", host_parse_hook},
    {0},
};
