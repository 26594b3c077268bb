/* The execd's table of runs, with real shepherds and no qmaster. */

#include "common/folder.h"
#include "common/text.h"
#include "execd/host_spool.h"
#include "execd/renewal.h"
#include "execd/runs.h"
#include "execd/spares.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define GATED "echo $PPID >shepherd; until [ -e gate ]; do sleep 0.01; done; "

static const RunId id = {7, 1, 1};

typedef struct {
    char *folder;
    char *shepherd;
    RunSettings settings;
    uv_loop_t loop;
    Runs *runs;
    Report report;
    int report_count;
} Host;

static void on_report(const Report *report, void *data)
{
    Host *host = data;
    wire_clear(WIRE(Report), &host->report);
    wire_copy(WIRE(Report), report, &host->report);
    host->report_count++;
}

static void start_execd(Host *host)
{
    host->runs = runs_new(&host->loop, &host->settings, NULL);
    runs_report_to(host->runs, on_report, host);
}

static void end_execd(Host *host)
{
    runs_free(host->runs);
    uv_run(&host->loop, UV_RUN_DEFAULT);
}

/* The test, its job and the spool share one folder. */
static Host *host_new(void)
{
    signal(SIGPIPE, SIG_IGN);
    Host *host = g_new0(Host, 1);
    host->shepherd = g_canonicalize_filename("bin/rota-shepherd", NULL);
    host->folder = g_dir_make_tmp("runs.XXXXXX", NULL);
    ck_assert_int_eq(chdir(host->folder), 0);
    host->settings = (RunSettings){host->folder, host->shepherd, "node1"};
    uv_loop_init(&host->loop);
    start_execd(host);
    return host;
}

static void host_free(Host *host)
{
    end_execd(host);
    uv_loop_close(&host->loop);
    folder_remove(host->folder, NULL);
    wire_clear(WIRE(Report), &host->report);
    g_free(host->folder);
    g_free(host->shepherd);
    g_free(host);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Host, host_free)

/* It borrows all that it points to. */
static Launch launch_of(const Host *host, const char *script)
{
    static Share share = {"node1", 1};
    return (Launch){.run = id,
                    .owner = {geteuid(), getegid()},
                    .spec = {.workdir = host->folder, .output.path = "out", .join_output = true},
                    .payload.script = {strlen(script), (char *)script},
                    .placement.shares = {1, &share},
                    .scratch_root = host->folder};
}

static void start(Host *host, const char *script)
{
    Launch launch = launch_of(host, script);
    runs_start(host->runs, &launch);
}

static const Outcome *await_outcome(Host *host)
{
    uv_run(&host->loop, UV_RUN_DEFAULT);
    ck_assert_int_eq(host->report_count, 1);
    return &host->report.outcome;
}

static pid_t await_pid(const char *file)
{
    for (;; g_usleep(1000)) {
        g_autofree char *text = NULL;
        if (g_file_get_contents(file, &text, NULL, NULL) && g_str_has_suffix(text, "\n")) {
            return (pid_t)g_ascii_strtoll(text, NULL, 10);
        }
    }
}

static void assert_output(const char *wanted)
{
    g_autofree char *text = NULL;
    g_file_get_contents("out", &text, NULL, NULL);
    ck_assert_str_eq(text_or(text, ""), wanted);
}

static guint count_listed(const Host *host)
{
    g_auto(Registration) registration = {0};
    runs_list(host->runs, &registration);
    return registration.runs.len;
}

START_TEST(a_repeated_start_runs_the_job_once)
{
    g_autoptr(Host) host = host_new();
    start(host, "echo ran; exit 3");
    start(host, "echo ran; exit 3");
    ck_assert_int_eq(await_outcome(host)->exit_status, 3);
    start(host, "echo ran; exit 3");
    await_outcome(host);
    assert_output("ran\n");
}
END_TEST

START_TEST(a_run_is_kept_until_it_is_forgotten)
{
    g_autoptr(Host) host = host_new();
    start(host, "exit 4");
    await_outcome(host);
    end_execd(host);
    host->report_count = 0;
    start_execd(host);
    ck_assert_int_eq(await_outcome(host)->exit_status, 4);
    ck_assert_uint_eq(count_listed(host), 1);
    runs_forget(host->runs, &id);
    ck_assert_uint_eq(count_listed(host), 0);
    ck_assert_int_ne(access("7.1.1", F_OK), 0);
}
END_TEST

START_TEST(a_new_execd_can_stop_a_run_of_the_old_one)
{
    g_autoptr(Host) host = host_new();
    start(host, GATED);
    end_execd(host);
    start_execd(host);
    runs_set_goal(host->runs, &(RunGoal){id, .stop = true}, NULL);
    ck_assert_int_eq(await_outcome(host)->cause, END_CANCELLED);
    ck_assert_int_eq(host->report.outcome.signal, SIGKILL);
}
END_TEST

/* What a kill leaves at each step before the record. */
static const char *const half_made[] = {
    "mkdir 7.1.1",
    "mkdir 7.1.1; mkfifo 7.1.1/control",
    "mkdir 7.1.1; mkfifo 7.1.1/control; touch 7.1.1/record",
};

START_TEST(a_run_that_never_started_is_left_to_the_qmaster)
{
    g_autoptr(Host) host = host_new();
    end_execd(host);
    ck_assert_int_eq(system(half_made[_i]), 0);
    start_execd(host);
    ck_assert_uint_eq(count_listed(host), 0);
    start(host, "echo ran");
    ck_assert_int_eq(await_outcome(host)->cause, END_EXITED);
    assert_output("ran\n");
}
END_TEST

START_TEST(a_damaged_record_is_a_lost_run)
{
    g_autoptr(Host) host = host_new();
    end_execd(host);
    ck_assert_int_eq(system("mkdir 7.1.1; echo torn >7.1.1/record"), 0);
    start_execd(host);
    ck_assert_int_eq(await_outcome(host)->cause, END_LOST);
}
END_TEST

START_TEST(a_stop_that_overtakes_the_start_ends_the_run)
{
    g_autoptr(Host) host = host_new();
    runs_set_goal(host->runs, &(RunGoal){id, .stop = true}, NULL);
    start(host, "echo ran");
    ck_assert_int_eq(await_outcome(host)->cause, END_CANCELLED);
    assert_output("");
}
END_TEST

START_TEST(other_orders_for_an_unknown_run_do_nothing)
{
    g_autoptr(Host) host = host_new();
    ck_assert(runs_set_goal(host->runs, &(RunGoal){id, .suspended = true}, NULL));
    ck_assert(runs_signal(host->runs, &(RunSignal){id, SIGKILL}, NULL));
    ck_assert_uint_eq(count_listed(host), 0);
}
END_TEST

START_TEST(a_killed_shepherd_makes_a_lost_run)
{
    g_autoptr(Host) host = host_new();
    start(host, GATED);
    kill(await_pid("shepherd"), SIGKILL);
    ck_assert_int_eq(await_outcome(host)->cause, END_LOST);
}
END_TEST

START_TEST(a_lowered_limit_ends_a_suspended_job)
{
    g_autoptr(Host) host = host_new();
    Launch launch = launch_of(host, "exec 2>&-; trap 'echo bye; exit 9' TERM; " GATED);
    launch.spec.stop_signal = SIGTERM;
    launch.spec.stop_grace_s = 100;
    runs_start(host->runs, &launch);
    await_pid("shepherd");
    runs_set_goal(host->runs, &(RunGoal){id, .suspended = true, .runtime_s = 1}, NULL);
    ck_assert_int_eq(await_outcome(host)->cause, END_TIMEOUT);
    ck_assert_int_eq(host->report.outcome.exit_status, 9);
    g_autofree char *wanted =
        g_strdup_printf("bye\nrota: the job was stopped, as %s\n", host->report.outcome.message);
    assert_output(wanted);
    ck_assert_ptr_nonnull(strstr(wanted, "it ran out of time: its limit was 00:00:01"));
}
END_TEST

START_TEST(a_job_that_ignores_its_stop_signal_is_killed)
{
    g_autoptr(Host) host = host_new();
    Launch launch = launch_of(host, "trap '' TERM; " GATED);
    launch.spec.stop_signal = SIGTERM;
    launch.spec.stop_grace_s = 1;
    runs_start(host->runs, &launch);
    await_pid("shepherd");
    runs_set_goal(host->runs, &(RunGoal){id, .stop = true}, NULL);
    ck_assert_int_eq(await_outcome(host)->signal, SIGKILL);
}
END_TEST

START_TEST(a_missing_scratch_root_is_the_hosts_fault)
{
    g_autoptr(Host) host = host_new();
    Launch launch = launch_of(host, "true");
    launch.scratch_root = "/nonexistent";
    runs_start(host->runs, &launch);
    ck_assert_int_eq(await_outcome(host)->cause, END_HOST_FAULT);
    assert_contains(host->report.outcome.message, "/nonexistent/");
}
END_TEST

static const struct {
    size_t field; /* of the launch: a text to replace */
    const char *text;
    SetupStep step;
} faults[] = {
    {offsetof(Launch, spec.workdir), "/nonexistent", SETUP_WORKDIR},
    {offsetof(Launch, spec.output.path), "/nonexistent/out", SETUP_OUTPUT},
    {offsetof(Launch, spec.input.path), "/nonexistent", SETUP_INPUT},
    {offsetof(Launch, spec.shell), "/nonexistent", SETUP_EXEC},
};

START_TEST(a_bad_path_is_the_jobs_own_fault)
{
    g_autoptr(Host) host = host_new();
    Launch launch = launch_of(host, "true");
    launch.spec.start_mode = START_SCRIPT_IN_SHELL;
    G_STRUCT_MEMBER(const char *, &launch, faults[_i].field) = faults[_i].text;
    runs_start(host->runs, &launch);
    const Outcome *outcome = await_outcome(host);
    ck_assert_int_eq(outcome->cause, END_SETUP_FAILED);
    ck_assert_int_eq(outcome->failed_step, faults[_i].step);
    assert_contains(outcome->message, faults[_i].text);
}
END_TEST

START_TEST(an_unknown_user_is_the_jobs_own_fault)
{
    g_autoptr(Host) host = host_new();
    Launch launch = launch_of(host, "true");
    launch.owner.uid = 1999999999;
    runs_start(host->runs, &launch);
    ck_assert_int_eq(await_outcome(host)->cause, END_SETUP_FAILED);
    ck_assert_int_eq(host->report.outcome.failed_step, SETUP_USER);
}
END_TEST

START_TEST(a_later_renewal_does_not_start_a_run_whose_lease_has_lapsed)
{
    g_autoptr(Host) host = host_new();
    start(host, "echo $PPID >shepherd");
    await_outcome(host);
    runs_forget(host->runs, &id);
    host->report_count = 0;
    const pid_t spare = await_pid("shepherd");
    kill(spare, SIGSTOP);

    Launch launch = launch_of(host, "echo ran");
    launch.terms.lease_s = 1000;
    runs_start(host->runs, &launch);
    ck_assert(g_file_set_contents(HOST_SPOOL_ID, "", 0, NULL));
    renewal_note(host->folder, g_get_monotonic_time() / 1000);
    kill(spare, SIGCONT);
    ck_assert_int_eq(await_outcome(host)->cause, END_LOST);
    assert_output("");
}
END_TEST

START_TEST(an_order_that_came_too_late_is_not_the_next_runs)
{
    g_autoptr(Host) host = host_new();
    start(host, "true");
    await_outcome(host);
    int reader = open("7.1.1/" RUN_FILE_CONTROL, O_RDWR);
    int writer = open("7.1.1/" RUN_FILE_CONTROL, O_WRONLY);
    g_autoptr(GBytes) order = wire_encode(WIRE(Order), &(Order){ORDER_STOP});
    ck_assert(run_file_write(writer, g_bytes_get_data(order, NULL), ORDER_SIZE));
    close(reader);
    runs_forget(host->runs, &id);

    host->report_count = 0;
    start(host, "sleep 0.1");
    ck_assert_int_eq(await_outcome(host)->cause, END_EXITED);
    close(writer);
}
END_TEST

static guint count_spares(const Host *host)
{
    guint count = 0;
    g_autoptr(GDir) entries = g_dir_open(host->folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(entries));) {
        count += g_str_has_prefix(name, ".spare.");
    }
    return count;
}

START_TEST(only_so_many_shepherds_wait)
{
    g_autoptr(Host) host = host_new();
    Spares *spares = spares_new(&host->loop, host->folder);
    for (uid_t user = 0; user < MOST_SPARES + 2; user++) {
        ck_assert_int_eq(mkdir("run", 0700), 0);
        ck_assert(run_folder_write_record("run", &(RunRecord){.format = WIRE_FORMAT}, NULL));
        ck_assert(spares_put(spares, user, "run", dup(STDERR_FILENO)));
    }
    ck_assert_uint_eq(count_spares(host), MOST_SPARES);
    ck_assert_int_eq(spares_take(spares, 1, "run"), -1);
    ck_assert_int_eq(close(spares_take(spares, 2, "run")), 0);
    g_auto(RunRecord) record = {0};
    ck_assert_int_eq(run_folder_read_record("run", &record), RECORD_MISSING);
    spares_free(spares);
    ck_assert_uint_eq(count_spares(host), 0);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, a_repeated_start_runs_the_job_once);
    tcase_add_test(tests, a_run_is_kept_until_it_is_forgotten);
    tcase_add_test(tests, a_new_execd_can_stop_a_run_of_the_old_one);
    unit_add_table(tests, a_run_that_never_started_is_left_to_the_qmaster, half_made);
    tcase_add_test(tests, a_damaged_record_is_a_lost_run);
    tcase_add_test(tests, a_stop_that_overtakes_the_start_ends_the_run);
    tcase_add_test(tests, other_orders_for_an_unknown_run_do_nothing);
    tcase_add_test(tests, a_killed_shepherd_makes_a_lost_run);
    tcase_add_test(tests, a_lowered_limit_ends_a_suspended_job);
    tcase_add_test(tests, a_job_that_ignores_its_stop_signal_is_killed);
    tcase_add_test(tests, a_missing_scratch_root_is_the_hosts_fault);
    unit_add_table(tests, a_bad_path_is_the_jobs_own_fault, faults);
    tcase_add_test(tests, an_unknown_user_is_the_jobs_own_fault);
    tcase_add_test(tests, a_later_renewal_does_not_start_a_run_whose_lease_has_lapsed);
    tcase_add_test(tests, an_order_that_came_too_late_is_not_the_next_runs);
    tcase_add_test(tests, only_so_many_shepherds_wait);
}
