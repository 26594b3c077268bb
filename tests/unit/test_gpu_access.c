/* What a host calls its GPUs, and what a run is told of them. */
#include "common/text.h"
#include "execd/gear/gpu_access.h"
#include "execd/gear/gpu_search.h"
#include "tests/unit/unit.h"

static const char *const products[][2] = {
    {"NVIDIA A100-SXM4-80GB", "a100"},
    {"NVIDIA H100 80GB HBM3", "h100"},
    {"Tesla P4", "p4"},
    {"NVIDIA L40S", "l40s"},
    {"NVIDIA RTX A6000", "a6000"},
    {"NVIDIA GeForce RTX 2080 Ti", "rtx2080ti"},
    {"NVIDIA RTX 6000 Ada Generation", "rtx6000ada"},
    {"NVIDIA A100-SXM4-40GB MIG 1g.5gb+me", "a100_1g.5gb+me"},
    {"Odd (name)", "odd_name_"},
    {"", ""},
};

START_TEST(a_product_has_a_short_type)
{
    g_autofree char *type = gpu_search_type(products[_i][0]);
    ck_assert_str_eq(type, products[_i][1]);
}
END_TEST

/* The run has the second of two GPUs. */
static const struct {
    char *devices[2];
    char *uuid;
    bool fences;
    const char *expected; /* its name, or a part of the error */
    guint denied;
} hosts[] = {
    {{"/dev/null", "/dev/zero"}, "GPU-b", true, "0", 1},
    {{"/dev/null", "/dev/zero"}, "GPU-b", false, "GPU-b"},
    {{"/dev/null", "/dev/zero"}, NULL, false, "1"},
    {{"/dev/absent", "/dev/zero"}, "GPU-b", true, "GPU-b"},
    {{"/dev/zero", "/dev/zero"}, "GPU-b", true, "GPU-b"},
    {{"/dev/null", "/dev"}, "GPU-b", true, "GPU 1: /dev is not a character device"},
};

START_TEST(gpus_are_numbered_anew_only_if_the_others_are_out_of_sight)
{
    char **devices = (char **)hosts[_i].devices;
    Gpu gpus[] = {{"0", .devices = {1, devices}},
                  {"1", .uuid = hosts[_i].uuid, .devices = {1, devices + 1}}};
    Share share = {.gpus = {1, &(GpuGrant){"1"}}};
    Assignment assignment = {.launch = {.placement.shares = {1, &share}, .gear.gpus = {2, gpus}}};
    g_autoptr(GError) error = NULL;
    gpu_access_plan(&assignment, hosts[_i].fences, &error);
    g_autofree char *names = text_list_join(&assignment.visible_gpus, ",");
    ck_assert_str_eq(error ? error->message : names, hosts[_i].expected);
    ck_assert_uint_eq(assignment.limits.denied_devices.len, hosts[_i].denied);
    wire_clear(WIRE(TextList), &assignment.visible_gpus);
    wire_clear(WIRE(CgroupLimits), &assignment.limits);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    unit_add_table(tests, a_product_has_a_short_type, products);
    unit_add_table(tests, gpus_are_numbered_anew_only_if_the_others_are_out_of_sight, hosts);
}
