/* srun - run tasks on the hosts of a job, which it first submits if it is not in one. */
#include "clients/dialect/slurm/values.h"
#include "clients/slurm/launch/allocation.h"
#include "clients/slurm/launch/srun/course.h"
#include "clients/slurm/launch/srun/layout.h"
#include "clients/slurm/launch/srun/options.h"
#include "clients/slurm/launch/srun/request.h"
#include "common/ranges.h"
#include "common/text.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* The functions here return a status of wait(), with which the job can end too. */
#define EXITED(code) W_EXITCODE(code, 0)

static void unblock_signals(G_GNUC_UNUSED void *data)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* --prolog and --epilog get the command as their arguments. */
static bool run_hook(const Step *step, const char *option)
{
    const char *program = settings_value(&step->draft.settings, option);
    if (!program || g_ascii_strcasecmp(program, "none") == 0) {
        return true;
    }
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, program);
    g_strv_builder_addv(builder, (const char **)step->command);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autoptr(GError) error = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, words, step->environment, G_SPAWN_SEARCH_PATH, unblock_signals, NULL,
                      NULL, NULL, &status, &error) ||
        !g_spawn_check_wait_status(status, &error)) {
        launch_say("error: --%s failed: %s", option, error->message);
    }
    return error == NULL;
}

static int read_options(Draft *draft, Wishes *wishes, char **command)
{
    g_autoptr(GError) error = NULL;
    int status = invocation_apply(draft);
    return status || wishes_read(wishes, &draft->settings, command, &error)
               ? status
               : invocation_refuse(error);
}

static int run_step(const Invocation *invocation, uint32_t job, char **environment, StepPlace place)
{
    g_auto(Step) step = {job, environment, invocation->command, place == STEP_OF_OWN_JOB};
    invocation_draft(invocation, environment, &step.draft);
    options_keep_for_step(&step.draft.settings, place);
    int status = read_options(&step.draft, &step.wishes, step.command);
    if (status) {
        return EXITED(status);
    }
    raise_file_limit();
    if (!run_hook(&step, "prolog") || !request_step(&step)) {
        return EXITED(EXIT_FAILURE);
    }
    g_autoptr(GError) error = NULL;
    if (layout_complete(&step, &error) && step_gather(&step, &error)) {
        course_block_signals();
        layout_send(&step, &error);
    }
    status = error ? EXITED(launch_fail(error)) : course_follow(&step);
    step_await_end(&step);
    return run_hook(&step, "epilog") || status ? status : EXITED(EXIT_FAILURE);
}

static int run_alone(const Invocation *invocation)
{
    g_auto(Draft) draft = {0};
    g_auto(Wishes) wishes = {0};
    invocation_draft(invocation, environ, &draft);
    int status = read_options(&draft, &wishes, invocation->command);
    if (status) {
        return EXITED(status);
    }
    wishes_shape(&wishes, &draft.settings, &draft.spec.needs);
    g_autofree char *name = g_path_get_basename(invocation->command[0]);
    g_auto(Allocation) allocation = {0};
    if (!allocation_make(&allocation, &draft, name, invocation->command)) {
        return EXITED(EXIT_FAILURE);
    }
    if (allocation.job) {
        status = run_step(invocation, allocation.job, allocation.environment, STEP_OF_OWN_JOB);
        allocation_release(&allocation, status);
    }
    return status;
}

/* A task of an array has an id of its own, and 123_4 names it too. */
static bool find_job_id(const char *text, uint32_t *job, GError **error)
{
    g_auto(RangeList) tasks = {0};
    if (!slurm_parse_job(text, job, &tasks, error)) {
        return false;
    }
    if (tasks.len == 0) {
        return true;
    }
    g_autoptr(Client) client = client_new();
    g_auto(Listing) rows = {0};
    if (!listing_fetch(&rows, client, PROC_LIST, &(JobQuery){.jobs = {1, job}}, error)) {
        return false;
    }
    WIRE_EACH (row, &rows) {
        const JobView *view = row->view;
        if (view->running && view->running->alias && ranges_count(&tasks) == 1 &&
            ranges_contain(&view->tasks, tasks.val->first)) {
            *job = view->running->alias;
            return true;
        }
    }
    return error_set(error, ROTA_ERROR_NO_JOB, "%s is not one running task of an array", text);
}

static int run(const Invocation *invocation)
{
    if (g_strcmp0(settings_value(&invocation->line, "mpi"), "list") == 0) {
        puts("MPI plugin types are...\n\tnone\n\tpmi2\n\tpmix");
        return 0;
    }
    if (!invocation->command[0]) {
        launch_say("fatal: No command given to execute.");
        return EXITED(EXIT_FAILURE);
    }
    const char *own = text_or(g_getenv("SLURM_JOB_ID"), g_getenv("SLURM_JOBID"));
    const char *named = settings_value(&invocation->line, "jobid");
    if (settings_find(&invocation->line, "test-only") || (!named && !text_is_set(own))) {
        return run_alone(invocation);
    }
    g_autoptr(GError) error = NULL;
    uint32_t job = 0;
    if (!find_job_id(named ? named : own, &job, &error)) {
        g_prefix_error(&error, "%s: ", named ? "--jobid" : "SLURM_JOB_ID");
        return EXITED(launch_fail(error));
    }
    bool is_own = !named || g_strcmp0(named, own) == 0;
    return run_step(invocation, job, environ, is_own ? STEP_OF_THIS_JOB : STEP_OF_OTHER_JOB);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_auto(Invocation) invocation = {0};
    int status = EXIT_SUCCESS;
    return console_finish(invocation_read(&invocation, &srun_launcher, argv + 1, &status)
                              ? shell_status(run(&invocation))
                              : status);
}
