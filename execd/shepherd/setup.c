#include "execd/shepherd/setup.h"

#include "execd/parcel.h"
#include "execd/shepherd/command.h"
#include "execd/shepherd/companions/relay.h"
#include "execd/shepherd/confine.h"
#include "execd/shepherd/dialects/variables.h"
#include "execd/shepherd/files.h"
#include "execd/shepherd/footprint/mark.h"
#include "execd/shepherd/footprint/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* For a process that can do without the user's paths, which may be on a dead file server. */
enum { PATH_PATIENCE_S = 3 };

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
    if (!cgroup_is_used(setup->job->cgroup)) {
        mark_take(setup->job->record->mark);
    }
    return become(setup, setup->job->account, error);
}

/* Only the job itself can have spoilt the folders that a step finds. */
static bool enter_private(Setup *setup, GError **error)
{
    setup->sites_fault = !setup->job->launch->step;
    return setup->job->private_folders->len == 0 || scratch_enter_private(setup->job, error);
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
        if (!run_file_fill(setup->start.environment_fd, text, strlen(text))) {
            setup->hosts_fault = errno != EDQUOT; /* which is the user's own affair */
            error_fill_errno(error, "can't write the job's environment in %s", job->folder);
            return NULL;
        }
    }
    return variables;
}

/* ---- A hook's folder and files ---- */

G_NORETURN static void take_steps(Setup *setup, const Step *step);

static bool hand_over(Setup *setup, GError **error)
{
    if (!publish_variables(setup, error)) {
        return false;
    }
    const Scene *scene = &setup->scene;
    const char *const paths[] = {scene->workdir, scene->input, scene->output, scene->error};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        parcel_send(setup->usher, g_strndup(paths[i], PATH_MAX - 1),
                    (int[]){STDOUT_FILENO, STDERR_FILENO}, 2);
    }
    _exit(EXIT_SUCCESS);
}

static void usher(const void *setup)
{
    static const Step steps[] = {
        {SETUP_WORKDIR, enter_workdir}, {SETUP_OUTPUT, open_outputs}, {SETUP_OUTPUT, hand_over}};
    alarm(((const Setup *)setup)->insists ? PATH_PATIENCE_S : 0);
    take_steps((Setup *)setup, steps);
}

/* A hook of another user never touches the owner's paths. A child that has become the owner does,
 * and hands it the open files. */
static bool fetch_outputs(Setup *setup, GError **error)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, sockets) != 0) {
        return error_set_errno(error, "can't make a socket");
    }
    setup->usher = sockets[1];
    account_run(setup->job->account, usher, setup);
    if (setup->start.failure->failed) {
        _exit(EXIT_FAILURE);
    }
    setup->start.environment_fd = -1;
    Scene *scene = &setup->scene;
    char **const paths[] = {&scene->workdir, &scene->input, &scene->output, &scene->error};
    bool fetched = true;
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        Parcel parcel;
        fetched = parcel_receive(sockets[0], &parcel) > 0 && parcel.count == 2 &&
                  dup2(parcel.fds[0], STDOUT_FILENO) >= 0 &&
                  dup2(parcel.fds[1], STDERR_FILENO) >= 0;
        *paths[i] = g_strdup(parcel.text);
    }
    return fetched || setup->insists ||
           error_set(error, ROTA_ERROR_SYSTEM, "the process that opens its output was killed");
}

static bool become_hook_user(Setup *setup, GError **error)
{
    const Account *stranger = setup->scene.stranger;
    setup->sites_fault = true;
    return become(setup, stranger ? stranger : setup->job->account, error);
}

static bool fetch_for_stranger(Setup *setup, GError **error)
{
    return !setup->scene.stranger || fetch_outputs(setup, error);
}

static bool paths_answer(Setup *setup)
{
    pid_t scout = fork();
    if (scout == 0) {
        alarm(PATH_PATIENCE_S);
        _exit(!enter_workdir(setup, NULL));
    }
    int status = 0;
    waitpid(scout, &status, 0);
    return WIFEXITED(status);
}

static bool enter_for_owner(Setup *setup, GError **error)
{
    Scene *scene = &setup->scene;
    if (!scene->stranger && setup->insists && !paths_answer(setup)) {
        scene->workdir = "/";
        scene->input = scene->output = scene->error = "/dev/null";
        setup->paths_hang = true;
    }
    return scene->stranger || setup->paths_hang
               ? chdir("/") == 0 || error_set_errno(error, "can't enter /")
               : enter_workdir(setup, error);
}

static bool open_for_owner(Setup *setup, GError **error)
{
    return setup->scene.stranger || setup->paths_hang || open_outputs(setup, error);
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
    setup->start.failure->job_reached_exec = true;
    execute(setup, command.program, command.words.val, variables);
    return command.by_first_line
               ? error_set_errno(error, "can't run the interpreter that the script's #! line names")
               : error_set_errno(error, "can't run %s", command.program);
}

static bool execute_hook(Setup *setup, GError **error)
{
    GStrv variables = publish_variables(setup, error);
    setup->sites_fault = true;
    TextList words = {0};
    if (!variables || !command_parse_line(setup->job, &setup->scene, setup->line, &words, error)) {
        return false;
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
    {SETUP_USER, enter_private},    {SETUP_USER, become_owner},   {SETUP_INPUT, attach},
    {SETUP_WORKDIR, enter_workdir}, {SETUP_OUTPUT, open_outputs}, {SETUP_INPUT, open_input},
    {SETUP_EXEC, execute_job},
};

static const Step hook_steps[] = {
    {SETUP_NONE, find_hook_user},   {SETUP_OUTPUT, fetch_for_stranger},
    {SETUP_NONE, become_hook_user}, {SETUP_WORKDIR, enter_for_owner},
    {SETUP_OUTPUT, open_for_owner}, {SETUP_NONE, execute_hook},
};

static const Step note_steps[] = {
    {SETUP_USER, become_owner},
    {SETUP_WORKDIR, enter_workdir},
    {SETUP_OUTPUT, open_outputs},
    {SETUP_OUTPUT, write_note},
};

/* The last step does not return, unless it fails. */
static void take_steps(Setup *setup, const Step *step)
{
    GError *error = NULL;
    for (; step->take(setup, &error); step++) {
        setup->sites_fault = false;
    }
    StartFailure *failure = setup->start.failure;
    failure->failed = true;
    failure->cause = setup->sites_fault ? END_QUEUE_FAULT : END_SETUP_FAILED;
    failure->step = step->step ? step->step : setup->hook->step;
    if (setup->hosts_fault) {
        failure->cause = END_HOST_FAULT;
        failure->step = SETUP_NONE;
    }
    g_strlcpy(failure->message, error->message, sizeof failure->message);
    if (!setup->job->launch->spec.attachment) { /* whose command prints the outcome */
        tell_user(error->message, "");
    }
    _exit(EXIT_FAILURE);
}

/* A path of the user's could name any of them, through /dev/fd. */
static void close_shepherds_files(const Setup *setup)
{
    int environment = setup->start.environment_fd;
    const int kept[] = {MIN(environment, setup->job->relay), MAX(environment, setup->job->relay)};
    int next = RUN_CONTROL_FD;
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
        while (next < kept[i]) {
            close(next++);
        }
        next = MAX(next, kept[i] + 1);
    }
    closefrom(next);
}

void setup_run(Setup *setup)
{
    const Step *step = setup->hook ? hook_steps : setup->note ? note_steps : job_steps;
    const JobSpec *spec = &setup->job->launch->spec;
    close_shepherds_files(setup);
    if (step == job_steps) {
        confine_schedule(setup->job);
    }
    /* The user's paths can name these through /dev/fd, and the daemon's log is not theirs. */
    files_redirect(STDOUT_FILENO, "/dev/null", O_WRONLY, NULL);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    setsid();
    umask(spec->umask ? *spec->umask : 022);
    alarm(setup->note ? PATH_PATIENCE_S : 0);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    take_steps(setup, step);
}
