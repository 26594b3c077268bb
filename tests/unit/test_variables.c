#include "execd/shepherd/dialects/variables.h"
#include "tests/unit/unit.h"

#define ENTRIES(text)                                                                              \
    {                                                                                              \
        sizeof(text), (text)                                                                       \
    }

static GStrv variables_of(Launch launch, const char *host_variable)
{
    Share share = {"node1", 1};
    if (launch.placement.shares.len == 0) {
        launch.placement.shares = (ShareList){1, &share};
    }
    const Account account = {1000, 100, "ann", "/home/ann", "/bin/zsh"};
    const TextList host_variables = {host_variable != NULL, (char **)&host_variable};
    const Job job = {&launch, "node1", &host_variables, &account, "/spool/7.1.1", "/tmp/7.1.x"};
    return variables_make(&job, &(Scene){"/work", "/dev/null", "/work/out", "/work/err"});
}

static const struct {
    Dialect dialect;
    Environment exported;
    const char *host_variable;
    const char *name;
    const char *value;
} precedence[] = {
    {DIALECT_GRIDENGINE, {0}, NULL, "SGE_TASK_ID", "undefined"},
    {DIALECT_GRIDENGINE, ENTRIES("HOME=/mine"), NULL, "HOME", "/home/ann"},
    {DIALECT_GRIDENGINE, ENTRIES("NSLOTS=9"), NULL, "NSLOTS", "1"},
    {DIALECT_GRIDENGINE, ENTRIES("SLURM_JOB_ID=3\0SLURM_NTASKS=2"), NULL, "SLURM_NTASKS", NULL},
    {DIALECT_SLURM, {0}, NULL, "HOME", "/home/ann"},
    {DIALECT_SLURM, ENTRIES("HOME=/mine"), NULL, "HOME", "/mine"},
    {DIALECT_SLURM, ENTRIES("TMPDIR=/mine"), NULL, "TMPDIR", "/tmp/7.1.x"},
    {DIALECT_SLURM, ENTRIES("QUEUE=mine"), NULL, "QUEUE", "mine"},
    {DIALECT_SLURM, ENTRIES("QUEUE=all.q\0SGE_JOB_SPOOL_DIR=/x"), NULL, "QUEUE", NULL},
    {DIALECT_SLURM, ENTRIES("SLURM_JOB_ID=3\0SLURM_ARRAY_TASK_ID=2"), NULL, "SLURM_ARRAY_TASK_ID"},
    {DIALECT_SLURM, ENTRIES("ROTA_CLASS=highp"), NULL, "ROTA_CLASS", NULL},
    {DIALECT_SLURM, ENTRIES("junk\0=1\0F=() { a\n}"), NULL, "F", "() { a\n}"},
    {DIALECT_SLURM, {0}, "SITE=ours", "SITE", "ours"},
    {DIALECT_SLURM, ENTRIES("SITE=mine"), "SITE=ours", "SITE", "mine"},
    {DIALECT_SLURM, {0}, "PATH=/rota", "PATH", "/rota:" JOB_DEFAULT_PATH},
    {DIALECT_SLURM, ENTRIES("PATH=/mine"), "PATH=/rota", "PATH", "/rota:/mine"},
    {DIALECT_SLURM, ENTRIES("PATH=/rota:/mine"), "PATH=/rota", "PATH", "/rota:/mine"},
};

START_TEST(each_source_has_its_rank)
{
    Dialect dialect = precedence[_i].dialect;
    g_auto(GStrv) variables = variables_of(
        (Launch){.spec = {dialect, dialect}, .payload.environment = precedence[_i].exported},
        precedence[_i].host_variable);
    ck_assert_pstr_eq(g_environ_getenv(variables, precedence[_i].name), precedence[_i].value);
}
END_TEST

static const struct {
    uint32_t tasks, slots_per_task, tasks_per_host;
    uint32_t slots[3];
    const char *count, *spread;
} shapes[] = {
    {0, 0, 0, {1, 1, 1}, NULL, "1(x3)"}, {5, 2, 0, {4, 4, 2}, "5", "2(x2),1"},
    {0, 0, 2, {4, 4, 4}, "6", "2(x3)"},  {5, 0, 0, {4, 4, 4}, "5", "3,1(x2)"},
    {0, 0, 0, {4, 2, 4}, NULL, "4,2,4"},
};

START_TEST(tasks_are_spread_over_the_hosts)
{
    const uint32_t *slots = shapes[_i].slots;
    Share shares[] = {{"node1", slots[0]}, {"node2", slots[1]}, {"node3", slots[2]}};
    Range count = {shapes[_i].tasks, shapes[_i].tasks, 1};
    const Needs needs = {.task_counts = {count.first > 0, &count},
                         .slots_per_task = shapes[_i].slots_per_task,
                         .tasks_per_host = shapes[_i].tasks_per_host};
    g_auto(GStrv) variables = variables_of(
        (Launch){.spec = {DIALECT_SLURM, .needs = needs}, .placement.shares = {3, shares}}, NULL);
    ck_assert_pstr_eq(g_environ_getenv(variables, "SLURM_NTASKS"), shapes[_i].count);
    ck_assert_str_eq(g_environ_getenv(variables, "SLURM_TASKS_PER_NODE"), shapes[_i].spread);
}
END_TEST

START_TEST(the_file_has_one_line_for_each_variable)
{
    g_autofree char *text = variables_format_file((char *[]){"A=1\nB=2", "C=3", NULL});
    ck_assert_str_eq(text, "A=1\\nB=2\nC=3\n");
}
END_TEST

void unit_add_tests(TCase *tests)
{
    unit_add_table(tests, each_source_has_its_rank, precedence);
    unit_add_table(tests, tasks_are_spread_over_the_hosts, shapes);
    tcase_add_test(tests, the_file_has_one_line_for_each_variable);
}
