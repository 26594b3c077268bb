#include "execd/shepherd/start.h"

#include "execd/shepherd/command.h"
#include "execd/shepherd/companions/relay.h"
#include "execd/shepherd/confine.h"
#include "execd/shepherd/dialects/variables.h"
#include "execd/shepherd/files.h"
#include "execd/shepherd/mark.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

struct StartFailure {
    bool failed;
    EndCause cause;
    SetupStep step;
    char message[2048];
};

/* The child's state. It never returns, so it frees nothing. */
typedef struct {
    const Job *job;
    const Hook *hook;
    const char *note;
    bool insists; /* it runs even if the user's folder or files can't be used */
    Start start;
    pid_t shepherd;
    Scene scene;
    GError *workdir_trouble;
    const char *line; /* the hook's, after any USER@ */
    Account hook_user;
    bool sites_fault; /* if the present step fails */
} Setup;

typedef struct {
    SetupStep step; /* SETUP_NONE for the hook's own */
    bool (*take)(Setup *setup, GError **error);
} Step;

static void tell_user(const char *message, const char *more)
{
    g_autofree char *shown = text_printable(message);
    fprintf(stderr, "rota: %s%s\n", shown, more);
}

/* ---- Whom it runs as ---- */

static bool become(const Setup *setup, const Account *account, GError **error)
{
    if (!account_become(account, error)) {
        return false;
    }
    /* A change of user would clear this, so it comes after. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return getppid() == setup->shepherd ||
           error_set(error, ROTA_ERROR_SYSTEM, "the shepherd has died");
}

static bool become_owner(Setup *setup, GError **error)
{
    mark_take(setup->job->mark);
    return become(setup, setup->job->account, error);
}

static bool find_hook_user(Setup *setup, GError **error)
{
    const char *line = setup->hook->line;
    size_t length = strcspn(line, "@/ \t");
    const Account *account = setup->job->account;
    setup->line = line;
    setup->sites_fault = true;
    if (line[length] == '@') {
        setup->line += length + 1;
        account = &setup->hook_user;
        if (!account_look_up_name(&setup->hook_user, g_strndup(line, length), error)) {
            return false;
        }
    }
    if (account->uid == 0 || account->uid != setup->job->account->uid) {
        setup->scene.stranger = account;
    }
    return true;
}

static bool act_as_owner(Setup *setup, GError **error)
{
    return account_borrow(setup->job->account, error);
}

/* ---- The user's files, with only the user's rights ---- */

static bool attach(Setup *setup, GError **error)
{
    return !setup->job->launch->spec.attachment || relay_attach(setup->job, error);
}

static bool enter_workdir(Setup *setup, GError **error)
{
    bool entered = files_enter_workdir(setup->job, &setup->scene, &setup->workdir_trouble,
                                       setup->insists ? NULL : error);
    files_find_streams(setup->job, &setup->scene, false);
    return entered || setup->insists;
}

static bool open_outputs(Setup *setup, GError **error)
{
    const JobSpec *spec = &setup->job->launch->spec;
    if (spec->attachment && !setup->hook) {
        return true;
    }
    Scene own = setup->scene;
    if (setup->hook &&
        (setup->hook->step == SETUP_PE_START || setup->hook->step == SETUP_PE_STOP)) {
        files_find_streams(setup->job, &own, true);
    }
    int flags = (spec->truncate_output && !setup->start.begun ? O_TRUNC : 0) |
                (setup->insists ? O_NONBLOCK : 0);
    return files_open_outputs(&own, flags, setup->insists ? NULL : error) || setup->insists;
}

static bool open_input(Setup *setup, GError **error)
{
    return setup->job->launch->spec.attachment ||
           files_redirect(STDIN_FILENO, setup->scene.input, O_RDONLY, error);
}

/* The first process writes the `environment` file. A hook may add to it, so later ones read it. */
static GStrv publish_variables(Setup *setup, GError **error)
{
    const Job *job = setup->job;
    Scene *scene = &setup->scene;
    if (setup->workdir_trouble) {
        scene->workdir = "/tmp";
    }
    if (setup->start.begun && !scene->stranger) {
        g_file_get_contents(g_build_filename(job->folder, RUN_FILE_ENVIRONMENT, NULL),
                            &scene->published, NULL, NULL);
    }
    GStrv variables = variables_make(job, scene);
    if (setup->start.environment_fd >= 0) {
        const Scene jobs = {scene->workdir, scene->input, scene->output, scene->error};
        const char *text =
            variables_format_file(setup->hook ? variables_make(job, &jobs) : variables);
        if (!run_file_write(setup->start.environment_fd, text, strlen(text))) {
            error_fill_errno(error, "can't write the job's environment in %s", job->folder);
            return NULL;
        }
    }
    return variables;
}

/* ---- The last steps, which return only if they fail ---- */

/* execvp() searches the new PATH, and gives a script with no #! line to /bin/sh. */
static void execute(Setup *setup, const char *program, char **words, GStrv variables)
{
    environ = variables;
    execvp(program, words);
    setup->sites_fault &= errno != E2BIG;
}

static bool execute_job(Setup *setup, GError **error)
{
    const Job *job = setup->job;
    if (setup->workdir_trouble) {
        tell_user(setup->workdir_trouble->message, "; running in /tmp instead");
    }
    GStrv variables = publish_variables(setup, error);
    if (!variables) {
        return false;
    }
    setup->sites_fault = job_has_starter(job);
    Command command;
    if (!command_make(job, &setup->scene, &command, error) ||
        (command.input && !files_redirect(STDIN_FILENO, command.input, O_RDONLY, error)) ||
        !confine_limits(job, error)) {
        return false;
    }
    execute(setup, command.program, command.words.val, variables);
    return command.by_first_line
               ? error_set_errno(error, "can't run the interpreter that the script's #! line names")
               : error_set_errno(error, "can't run %s", command.program);
}

static bool execute_hook(Setup *setup, GError **error)
{
    const Account *stranger = setup->scene.stranger;
    GStrv variables = publish_variables(setup, error);
    setup->sites_fault = true;
    TextList words = {0};
    if (!variables || !command_parse_line(setup->job, &setup->scene, setup->line, &words, error) ||
        !become(setup, stranger ? stranger : setup->job->account, error)) {
        return false;
    }
    if (stranger && chdir("/") != 0) {
        return error_set_errno(error, "can't leave the job's folder");
    }
    umask(022);
    WIRE_PUSH(&words);
    execute(setup, words.val[0], words.val, variables);
    return error_set_errno(error, "can't run %s", words.val[0]);
}

static bool write_note(Setup *setup, G_GNUC_UNUSED GError **error)
{
    fputs(setup->note, stderr);
    _exit(EXIT_SUCCESS);
}

static const Step job_steps[] = {
    {SETUP_USER, become_owner},   {SETUP_INPUT, attach},     {SETUP_WORKDIR, enter_workdir},
    {SETUP_OUTPUT, open_outputs}, {SETUP_INPUT, open_input}, {SETUP_EXEC, execute_job},
};

static const Step hook_steps[] = {
    {SETUP_NONE, find_hook_user}, {SETUP_USER, act_as_owner}, {SETUP_WORKDIR, enter_workdir},
    {SETUP_OUTPUT, open_outputs}, {SETUP_NONE, execute_hook},
};

static const Step note_steps[] = {
    {SETUP_USER, become_owner},
    {SETUP_WORKDIR, enter_workdir},
    {SETUP_OUTPUT, open_outputs},
    {SETUP_OUTPUT, write_note},
};

G_NORETURN static void set_up(Setup *setup, const Step *step)
{
    const JobSpec *spec = &setup->job->launch->spec;
    close(RUN_CONTROL_FD);
    if (step == job_steps) {
        confine_schedule(setup->job);
    }
    /* The user's paths can name these through /dev/fd, and the daemon's log is not theirs. */
    files_redirect(STDOUT_FILENO, "/dev/null", O_WRONLY, NULL);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    setsid();
    umask(spec->umask ? *spec->umask : 022);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    GError *error = NULL;
    for (; step->take(setup, &error); step++) {
        setup->sites_fault = false;
    }
    StartFailure *failure = setup->start.failure;
    *failure = (StartFailure){true, setup->sites_fault ? END_QUEUE_FAULT : END_SETUP_FAILED,
                              step->step ? step->step : setup->hook->step};
    g_strlcpy(failure->message, error->message, sizeof failure->message);
    if (!spec->attachment) { /* whose command prints the outcome */
        tell_user(error->message, "");
    }
    _exit(EXIT_FAILURE);
}

/* ---- In the shepherd ---- */

bool start_prepare(Start *start, const Job *job, GError **error)
{
    void *shared = mmap(NULL, sizeof *start->failure, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *start = (Start){job, shared == MAP_FAILED ? NULL : shared, -1};
    return start->failure ? files_write(job, &start->environment_fd, error)
                          : error_set_errno(error, "can't map memory");
}

static void close_environment(Start *start)
{
    if (start->environment_fd >= 0) {
        close(start->environment_fd);
        start->environment_fd = -1;
    }
}

void start_clear(Start *start)
{
    close_environment(start);
    if (start->failure) {
        munmap(start->failure, sizeof *start->failure);
    }
}

static pid_t start_process(Start *start, Setup setup, const Step *steps)
{
    setup.job = start->job;
    setup.start = *start;
    setup.shepherd = getpid();
    pid_t pid = fork();
    if (pid == 0) {
        set_up(&setup, steps);
    }
    close_environment(start);
    start->begun = true;
    return pid;
}

pid_t start_job(Start *start)
{
    return start_process(start, (Setup){0}, job_steps);
}

pid_t start_hook(Start *start, const Hook *hook)
{
    const Setup setup = {
        .hook = hook,
        .insists = hook->step != SETUP_PROLOG && hook->step != SETUP_PE_START,
        .scene = {.is_hook = true, .job_pid = hook->job_pid, .outcome = hook->outcome}};
    return start_process(start, setup, hook_steps);
}

pid_t start_note(Start *start, const char *line)
{
    return start_process(start, (Setup){.note = line, .insists = true}, note_steps);
}

bool start_take_failure(Start *start, Outcome *failure)
{
    StartFailure *shared = start->failure;
    if (!shared->failed) {
        return false;
    }
    shared->failed = false;
    *failure = (Outcome){shared->cause, EXIT_FAILURE, .failed_step = shared->step,
                         .message = g_strndup(shared->message, sizeof shared->message)};
    return true;
}
