#include "execd/shepherd/start.h"

#include "common/job_spec.h"
#include "common/path_template.h"
#include "execd/shepherd/command.h"
#include "execd/shepherd/mark.h"
#include "execd/shepherd/variables.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

struct StartFailure {
    SetupStep step;
    char message[2048];
};

/* The child's state. It never returns, so it frees nothing. */
typedef struct {
    const Job *job;
    pid_t shepherd;
    int environment_fd; /* -1 if the job gets no such file */
    JobPaths paths;
    GError *workdir_trouble;
} Setup;

/* ---- In the child, as the user from the first step on ---- */

static bool become_owner(Setup *setup, GError **error)
{
    if (!account_become(setup->job->account, error)) {
        return false;
    }
    const uint32_t *mask = setup->job->launch->spec.umask;
    umask(mask ? *mask : 022);
    mark_take(setup->job->mark);
    /* A change of user would clear this, so it comes after. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return getppid() == setup->shepherd ||
           error_set(error, ROTA_ERROR_SYSTEM, "the shepherd has died");
}

static char *fill_path(const Job *job, const char *base, const char *template)
{
    const Launch *launch = job->launch;
    const PathValues values = {.job = launch->run.job,
                               .alias = launch->alias,
                               .is_array = job_spec_is_array(&launch->spec),
                               .task = &launch->run.task,
                               .name = launch->spec.name,
                               .host = job->host,
                               .user = job->account->user,
                               .home = job->account->home};
    g_autofree char *path = path_template_fill(template, &values);
    return g_path_is_absolute(path) ? g_steal_pointer(&path) : g_build_filename(base, path, NULL);
}

static bool enter_workdir(Setup *setup, GError **error)
{
    const JobSpec *spec = &setup->job->launch->spec;
    char *path = fill_path(setup->job, spec->submit_dir, text_or(spec->workdir, "{home}"));
    setup->paths.workdir = path;
    if (chdir(path) == 0) {
        return true;
    }
    error_fill_errno(spec->workdir_optional ? &setup->workdir_trouble : error,
                     "can't enter the working folder %s", path);
    return spec->workdir_optional &&
           (chdir("/tmp") == 0 || error_set_errno(error, "can't enter %s, nor /tmp", path));
}

static char *stream_path(const Setup *setup, const Stream *stream)
{
    const char *template = job_choose(setup->job, &stream->host_paths, stream->path);
    if (!text_is_set(template) && !text_is_set(stream->file_name)) {
        return g_strdup("/dev/null");
    }
    g_autofree char *path = fill_path(setup->job, setup->paths.workdir, template);
    bool is_folder = !text_is_set(template) || g_file_test(path, G_FILE_TEST_IS_DIR);
    return is_folder && text_is_set(stream->file_name)
               ? fill_path(setup->job, path, stream->file_name)
               : g_steal_pointer(&path);
}

static bool redirect(int target, const char *path, int flags, GError **error)
{
    static const char *const names[] = {"input", "output", "error"};
    int fd = open(path, flags | O_NOCTTY | O_CLOEXEC, 0666);
    return (fd >= 0 && dup2(fd, target) >= 0) ||
           error_set_errno(error, "can't open the %s file %s", names[target], path);
}

static bool open_outputs(Setup *setup, GError **error)
{
    const JobSpec *spec = &setup->job->launch->spec;
    JobPaths *paths = &setup->paths;
    /* Always appending, tasks that share a file don't write over each other. */
    int flags = O_WRONLY | O_CREAT | O_APPEND | (spec->truncate_output ? O_TRUNC : 0);
    paths->output = stream_path(setup, &spec->output);
    paths->error = spec->join_output ? paths->output : stream_path(setup, &spec->error);
    if (!redirect(STDOUT_FILENO, paths->output, flags, error)) {
        return false;
    }
    dup2(STDOUT_FILENO, STDERR_FILENO);
    return g_str_equal(paths->error, paths->output) ||
           redirect(STDERR_FILENO, paths->error, flags, error);
}

static bool open_input(Setup *setup, GError **error)
{
    setup->paths.input = stream_path(setup, &setup->job->launch->spec.input);
    return redirect(STDIN_FILENO, setup->paths.input, O_RDONLY, error);
}

static void tell_user(const char *message, const char *more)
{
    g_autofree char *shown = text_printable(message);
    fprintf(stderr, "rota: %s%s\n", shown, more);
}

static bool execute(Setup *setup, GError **error)
{
    const Job *job = setup->job;
    if (setup->workdir_trouble) {
        tell_user(setup->workdir_trouble->message, "; running in /tmp instead");
        setup->paths.workdir = "/tmp";
    }
    GStrv variables = variables_make(job, &setup->paths);
    if (setup->environment_fd >= 0) {
        const char *text = variables_format_file(variables);
        if (!run_file_write(setup->environment_fd, text, strlen(text))) {
            return error_set_errno(error, "can't write the job's environment in %s", job->folder);
        }
    }
    Command command = command_make(job);
    if (command.input && !redirect(STDIN_FILENO, command.input, O_RDONLY, error)) {
        return false;
    }

    /* execvp() searches the job's PATH, and gives a script with no #! line to /bin/sh. */
    environ = variables;
    execvp(command.program, command.words.val);
    return command.by_first_line
               ? error_set_errno(error, "can't run the interpreter that the script's #! line names")
               : error_set_errno(error, "can't run %s", command.program);
}

static const struct {
    SetupStep step;
    bool (*take)(Setup *setup, GError **error);
} steps[] = {
    {SETUP_USER, become_owner}, {SETUP_WORKDIR, enter_workdir}, {SETUP_OUTPUT, open_outputs},
    {SETUP_INPUT, open_input},  {SETUP_EXEC, execute},
};

G_NORETURN static void set_up(Setup *setup, StartFailure *failure)
{
    close(RUN_CONTROL_FD);
    /* The user's paths can name these through /dev/fd, and the daemon's log is not theirs. */
    redirect(STDOUT_FILENO, "/dev/null", O_WRONLY, NULL);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    setsid();
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    GError *error = NULL;
    size_t i = 0;
    while (steps[i].take(setup, &error)) {
        i++; /* the last one returns only if it fails */
    }
    g_strlcpy(failure->message, error->message, sizeof failure->message);
    failure->step = steps[i].step;
    tell_user(error->message, "");
    _exit(EXIT_FAILURE);
}

/* ---- In the shepherd ---- */

/* Makes a file that only the owner can read, and returns it open, or -1. */
static int make_file(const Job *job, const char *name, mode_t mode, GError **error)
{
    int fd = run_folder_open(job->folder, name, O_WRONLY | O_CREAT | O_EXCL, mode, error);
    if (fd >= 0 && geteuid() == 0 && fchown(fd, job->account->uid, job->account->gid) != 0) {
        error_fill_errno(error, "can't give %s/%s to the job's owner", job->folder, name);
        close(fd);
        return -1;
    }
    return fd;
}

static bool write_file(const Job *job, const char *name, mode_t mode, const char *data, size_t size,
                       GError **error)
{
    int fd = make_file(job, name, mode, error);
    if (fd < 0) {
        return false;
    }
    bool written = run_file_write(fd, data, size) ||
                   error_set_errno(error, "can't write %s/%s", job->folder, name);
    close(fd);
    return written;
}

static bool write_files(Setup *setup, GError **error)
{
    const Job *job = setup->job;
    const Script *script = &job->launch->payload.script;
    if (job_has_script(job) &&
        !write_file(job, RUN_FILE_SCRIPT, 0500, script->val, script->len, error)) {
        return false;
    }
    if (!job_speaks(job, DIALECT_GRIDENGINE)) {
        return true;
    }
    g_autofree char *hosts = variables_format_hosts(&job->launch->placement);
    return write_file(job, RUN_FILE_HOSTS, 0400, hosts, strlen(hosts), error) &&
           (setup->environment_fd = make_file(job, RUN_FILE_ENVIRONMENT, 0400, error)) >= 0;
}

bool start_job(const Job *job, Start *start, GError **error)
{
    Setup setup = {.job = job, .shepherd = getpid(), .environment_fd = -1};
    if (!write_files(&setup, error)) {
        return false;
    }
    start->failure = mmap(NULL, sizeof *start->failure, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    start->pid = start->failure == MAP_FAILED ? -1 : fork();
    if (start->pid == 0) {
        set_up(&setup, start->failure);
    }
    bool started = start->pid > 0 || error_set_errno(error, "can't fork the job");
    if (setup.environment_fd >= 0) {
        close(setup.environment_fd);
    }
    return started;
}

void start_finish(Start *start, Outcome *outcome)
{
    const StartFailure *failure = start->failure;
    if (failure->step != SETUP_NONE && outcome->cause == END_EXITED) {
        outcome->cause = END_SETUP_FAILED;
        outcome->failed_step = failure->step;
        outcome->message = g_strndup(failure->message, sizeof failure->message);
    }
    munmap(start->failure, sizeof *failure);
}
