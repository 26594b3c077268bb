/* The life cycle of a job and its dependencies, with no daemon. */
#include "common/ranges.h"
#include "qmaster/jobs/links.h"
#include "tests/unit/unit.h"

typedef struct {
    JobSpec spec;
    Part spec_part;
    Job *job;
} Specimen;

static const Submitter submitter = {{1000, 1000, "user", "group"}};
static Part submitter_part = {.value = (void *)&submitter};

static void make_job(Specimen *specimen, JobTable *table, uint32_t id, uint32_t tasks)
{
    specimen->spec.name = "name";
    specimen->spec_part.value = &specimen->spec;
    Job *job = specimen->job = g_new(Job, 1);
    *job = (Job){.ticket.job = id, .spec = &specimen->spec_part, .submitter = &submitter_part};
    task_map_init(&job->tasks, &(RangeList){tasks > 1, &(Range){1, tasks, 1}}, 0);
    job_table_add(table, job);
}

static Ending run_next(Job *job, Outcome outcome, StopOrder stop)
{
    Run *run = job_start_task(job);
    run->record.stop = stop;
    run->record.terms.rerun = job_spec(job)->rerun;
    Ending ending = job_end_run(run, &outcome);
    run_free(run);
    return ending;
}

static const struct {
    Outcome outcome;
    StopOrder stop;
    bool flags; /* rerun, hold_on_error and exit_steers */
    TaskBits bits;
} endings[] = {
    {{END_EXITED}, STOP_NONE, true, PHASE_SUCCEEDED},
    {{END_EXITED, 0, 11}, STOP_NONE, true, PHASE_FAILED},
    {{END_EXITED, 99}, STOP_NONE, true, TASK_RESTART},
    {{END_EXITED, 99}, STOP_NONE, false, PHASE_FAILED},
    {{END_EXITED, 99}, STOP_CANCEL, true, PHASE_FAILED},
    {{END_EXITED, 100}, STOP_NONE, true, TASK_ERROR},
    {{END_EXITED}, STOP_REQUEUE, true, PHASE_SUCCEEDED},
    {{END_CANCELLED}, STOP_REQUEUE, false, TASK_RESTART},
    {{END_CANCELLED}, STOP_CANCEL, true, PHASE_FAILED},
    {{END_TIMEOUT}, STOP_NONE, true, PHASE_FAILED},
    {{END_LOST}, STOP_NONE, true, TASK_RESTART},
    {{END_LOST}, STOP_NONE, false, PHASE_FAILED},
    {{END_HOST_FAULT}, STOP_NONE, false, PHASE_WAITING},
    {{END_HOST_FAULT}, STOP_CANCEL, false, PHASE_FAILED},
    {{END_QUEUE_FAULT, .failed_step = SETUP_PROLOG}, STOP_NONE, false, PHASE_WAITING},
    {{END_QUEUE_FAULT, .failed_step = SETUP_EPILOG}, STOP_NONE, true, PHASE_SUCCEEDED},
    {{END_SETUP_FAILED}, STOP_NONE, true, TASK_ERROR},
    {{END_SETUP_FAILED}, STOP_NONE, false, PHASE_FAILED},
};

START_TEST(an_ending_decides_what_becomes_of_the_task)
{
    JobTable *table = job_table_new();
    bool flags = endings[_i].flags;
    Specimen one = {{.rerun = flags, .hold_on_error = flags, .exit_steers = flags}};
    make_job(&one, table, 1, 1);
    Ending ending = run_next(one.job, endings[_i].outcome, endings[_i].stop);
    ck_assert_uint_eq(task_map_get(&one.job->tasks, 1), endings[_i].bits);
    ck_assert_int_eq(ending.waits_again, !job_is_finished(one.job));
    ck_assert_int_eq(job_is_stuck_in_error(one.job), endings[_i].bits == TASK_ERROR);
    job_table_free(table);
}
END_TEST

/* The predecessor has three tasks, which end in turn with these exit statuses. After each, the
 * successor's three tasks are ready (r), blocked (b) or blocked for good (n). */
static const struct {
    DependencyKind kind;
    int statuses[3];
    const char *states;
} dependencies[] = {
    {AFTER_END, {0, 1, 0}, "bbb bbb rrr "},
    {AFTER_SUCCESS, {0, 0, 0}, "bbb bbb rrr "},
    {AFTER_SUCCESS, {0, 1, 0}, "bbb nnn nnn "},
    {AFTER_FAILURE, {0, 1, 0}, "bbb bbb rrr "},
    {AFTER_FAILURE, {0, 0, 0}, "bbb bbb nnn "},
    {AFTER_START, {1, 1, 1}, "bbb bbb rrr "},
    {AFTER_SAME_TASK, {0, 1, 0}, "rbb rrb rrr "},
    {AFTER_SAME_TASK_SUCCESS, {0, 1, 0}, "rbb rnb rnr "},
};

static void attach(JobTable *table, Job *job, LinkRecord first, LinkRecord second)
{
    LinkRecordList records = {0};
    *WIRE_PUSH(&records) = first;
    if (second.job) {
        *WIRE_PUSH(&records) = second;
    }
    links_attach(table, job, &records, NULL);
}

static void end_next(JobTable *table, Job *job, int status)
{
    run_next(job, (Outcome){END_EXITED, status}, STOP_NONE);
    bool finished = job_is_finished(job);
    if (finished) {
        job_table_remove(table, job);
    }
    links_notify(table, job);
    if (finished) {
        links_let_go(table, job);
    }
}

static void append_states(GString *states, const Job *job)
{
    for (uint32_t task = 1; task <= task_map_count(&job->tasks, PHASE_WAITING); task++) {
        TaskBits bits = task_map_get(&job->tasks, task);
        g_string_append_c(states, bits & TASK_NEVER ? 'n' : (bits & TASK_BLOCKED ? 'b' : 'r'));
    }
    g_string_append_c(states, ' ');
}

START_TEST(a_dependency_follows_its_predecessor)
{
    JobTable *table = job_table_new();
    Specimen first = {0};
    Specimen second = {0};
    make_job(&first, table, 1, 3);
    make_job(&second, table, 2, 3);
    attach(table, second.job, (LinkRecord){dependencies[_i].kind, 1}, (LinkRecord){0});
    g_autoptr(GString) states = g_string_new(NULL);
    for (int task = 0; task < 3; task++) {
        end_next(table, first.job, dependencies[_i].statuses[task]);
        append_states(states, second.job);
    }
    ck_assert_str_eq(states->str, dependencies[_i].states);
    links_detach(table, second.job);
    ck_assert_uint_eq(g_hash_table_size(table->departed), 0);
    job_table_free(table);
}
END_TEST

START_TEST(one_of_two_dependencies_is_enough_only_if_asked)
{
    JobTable *table = job_table_new();
    Specimen jobs[3] = {[2].spec.any_dependency = _i};
    for (uint32_t i = 0; i < 3; i++) {
        make_job(&jobs[i], table, i + 1, 1);
    }
    attach(table, jobs[2].job, (LinkRecord){AFTER_SUCCESS, 1}, (LinkRecord){AFTER_SUCCESS, 2});
    g_autoptr(GString) states = g_string_new(NULL);
    for (int i = 0; i < 2; i++) {
        end_next(table, jobs[i].job, i == 0);
        append_states(states, jobs[2].job);
    }
    ck_assert_str_eq(states->str, _i ? "b r " : "n n ");
    links_detach(table, jobs[2].job);
    job_table_free(table);
}
END_TEST

START_TEST(a_job_waits_for_all_its_namesakes_in_any_order)
{
    JobTable *table = job_table_new();
    Specimen jobs[3] = {0};
    for (uint32_t i = 0; i < 3; i++) {
        make_job(&jobs[i], table, i + 1, 1);
    }
    attach(table, jobs[2].job, (LinkRecord){AFTER_NAMESAKES}, (LinkRecord){0});
    end_next(table, jobs[_i].job, 0);
    ck_assert(!job_has_ready_task(jobs[2].job));
    end_next(table, jobs[1 - _i].job, 0);
    ck_assert(job_has_ready_task(jobs[2].job));
    links_detach(table, jobs[2].job);
    job_table_free(table);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    unit_add_table(tests, an_ending_decides_what_becomes_of_the_task, endings);
    unit_add_table(tests, a_dependency_follows_its_predecessor, dependencies);
    tcase_add_loop_test(tests, one_of_two_dependencies_is_enough_only_if_asked, 0, 2);
    tcase_add_loop_test(tests, a_job_waits_for_all_its_namesakes_in_any_order, 0, 2);
}
