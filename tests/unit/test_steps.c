/* How a step is laid out in a job that has 4 slots and 1000 bytes on a, and 2 slots on b.
 * Each has two GPUs. */
#include "common/ranges.h"
#include "qmaster/sched/steps.h"
#include "tests/unit/unit.h"

static const struct {
    uint32_t tasks;
    const char *expected; /* HOST:TASKS/SLOTS, or a part of the refusal */
    StepRequest request;
    ShareUse uses[2];
} cases[] = {
    {6, "a:4/4 b:2/2"},
    {3, "a:2/2 b:1/1"},
    {1, "a:1/4", {.whole_shares = true}},
    {3, "a:2/4 b:1/2", {.spec.needs.slots_per_task = 2}},
    {2, "a:2/2", {.spec.needs.max_hosts = 1}},
    {1, "b:1/1", {.spec.needs.required_hosts = {1, (char *[]){"B"}}}},
    {2, "b:2/2", {.spec.needs.excluded_hosts = {1, (char *[]){"a"}}}},
    {2, "b:2/2", .uses = {{4}}},
    {1, "b:1/2", {.whole_shares = true}, {{1}}},
    {3, "other steps hold the slots", .uses = {{4}}},
    {3, "hosts are down", .uses = {{0, true}}},
    {6, "a:4/4 b:2/2", {.info.overlaps = true}, {{4}, {2}}},
    {7, "more slots than its job has"},
    {9, "a:5/4 b:4/2", {.overcommits = true}},
    {3, "asks for 3 hosts", {.spec.needs.min_hosts = 3}},
    {1, "no slot on host \"c\"", {.spec.needs.required_hosts = {1, (char *[]){"c"}}}},
    {6, "more memory than its job has on a", {.spec.needs.memory_per_slot = 251}},

    {3, "a:2/2[01] b:1/1[0]", {.gpus = &(StepGpus){1, STEP_GPUS_PER_TASK}}},
    {5, "more GPUs", {.gpus = &(StepGpus){1, STEP_GPUS_PER_TASK}}},
    {2, "a:2/2[01]", {.gpus = &(StepGpus){2, STEP_GPUS_IN_ALL}}},
    {2, "a:1/1[01] b:1/1[01]", {.gpus = &(StepGpus){4, STEP_GPUS_IN_ALL}}},
    {2, "more GPUs", {.gpus = &(StepGpus){3, STEP_GPUS_IN_ALL}}},
    {1, "a:1/1[1]", {.gpus = &(StepGpus){1, .type = "V100"}}},
    {1, "a:1/1[]", {.gpus = &(StepGpus){0, STEP_GPUS_IN_ALL}}},
    {1, "a:1/1[1]", {.gpus = &(StepGpus){1}}, {{.gpus = {1, (char *[]){"0"}}}}},
    {1, "b:1/1[01]", {.gpus = &(StepGpus){2}}, {{.gpus = {1, (char *[]){"0"}}}}},
    {5, "other steps hold", {.gpus = &(StepGpus){2}}, {{.gpus = {1, (char *[]){"0"}}}}},
};

static void append_ids(GString *text, GpuGrantList gpus)
{
    g_string_append_c(text, '[');
    WIRE_EACH (gpu, &gpus) {
        g_string_append(text, gpu->id);
    }
    g_string_append_c(text, ']');
    g_free(gpus.val);
}

START_TEST(a_step_gets_what_its_job_has_free)
{
    const GpuGrantList gpus = {2, (GpuGrant[]){{"0", "a100"}, {"1", "v100"}}};
    const Placement placement = {
        .shares = {2, (Share[]){{"a", 4, 1000, .gpus = gpus}, {"b", 2, .gpus = gpus}}}};
    StepRequest request = cases[_i].request;
    request.spec.needs.task_counts = (RangeList){1, &(Range){cases[_i].tasks, cases[_i].tasks, 1}};
    StepPartList parts = {0};
    g_autoptr(GError) error = NULL;
    if (steps_lay_out(&placement, cases[_i].uses, &request, &parts, &error)) {
        g_autoptr(GString) text = g_string_new(NULL);
        WIRE_EACH (part, &parts) {
            g_string_append_printf(text, " %s:%u/%u", part->host, part->tasks, part->slots);
            if (request.gpus) {
                guint host = *part->host - 'a';
                append_ids(text,
                           steps_choose_gpus(&placement.shares.val[host], &cases[_i].uses[host],
                                             &request, part, parts.len));
            }
        }
        ck_assert_str_eq(text->str + 1, cases[_i].expected);
    } else {
        assert_contains(error->message, cases[_i].expected);
    }
    g_free(parts.val);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    unit_add_table(tests, a_step_gets_what_its_job_has_free, cases);
}
