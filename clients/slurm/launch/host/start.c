#include "clients/slurm/launch/host/start.h"

#include "clients/slurm/launch/host/pin.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

static char **put_entry(char **variables, const char *entry)
{
    g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
    const char *equals = entry + strlen(name);
    return *equals && *name ? g_environ_setenv(variables, name, equals + 1, TRUE) : variables;
}

void start_list_tasks(Host *host)
{
    const Plan *plan = &host->plan;
    Task common = {.variables = g_get_environ(), .pmi = -1, .their_pmi = -1};
    WIRE_EACH (entry, &plan->variables) {
        common.variables = put_entry(common.variables, *entry);
    }
    task_set_variable(&common, "SLURMD_NODENAME", "%s", host_name(host));
    task_set_variable(&common, "SLURM_CPUS_ON_NODE", "%u", plan->slots);
    task_set_variable(&common, "SLURM_GTIDS", "%s", plan_ranks_on(plan, plan->host));
    task_set_variable(&common, "SLURM_NODEID", "%u", plan->host);
    for (uint32_t rank = 0; rank < plan->task_hosts.len; rank++) {
        if (plan->task_hosts.val[rank] == plan->host) {
            Task *task = WIRE_PUSH(&host->tasks);
            *task = common;
            task->rank = task->end.task = rank;
            task->local = host->tasks.len - 1;
            task->variables = g_strdupv(common.variables);
            task_set_variable(task, "SLURM_LOCALID", "%u", task->local);
            task_set_variable(task, "SLURM_PROCID", "%u", rank);
        }
    }
}

/* ---- In a task's own process ---- */

G_NORETURN static void give_up(const Host *host, const char *message, int status)
{
    fprintf(stderr, "slurmstepd-%s: error: %s\n", host_name(host), text_printable(message));
    _exit(status);
}

static void obey_prolog(Task *task, char *output)
{
    for (char *line; (line = strsep(&output, "\n"));) {
        const char *rest = line + strcspn(line, " ");
        rest += strspn(rest, " ");
        if (g_str_has_prefix(line, "export ")) {
            task->variables = put_entry(task->variables, rest);
        } else if (g_str_has_prefix(line, "unset ") && !strchr(rest, '=')) {
            task->variables = g_environ_unsetenv(task->variables, rest);
        } else if (g_str_has_prefix(line, "print ")) {
            dprintf(STDOUT_FILENO, "%s\n", rest);
        }
    }
}

/* Returns its output, or ends the task. */
static char *run_hook(const Host *host, const Task *task, char *program, const char *option)
{
    char *output = NULL;
    int status = 0;
    GError *error = NULL;
    if (!g_spawn_sync(NULL, (char *[]){program, NULL}, task->variables,
                      G_SPAWN_SEARCH_PATH_FROM_ENVP, NULL, NULL, &output, NULL, &status, &error) ||
        !g_spawn_check_wait_status(status, &error)) {
        give_up(host, g_strdup_printf("--%s failed: %s", option, error->message), EXIT_FAILURE);
    }
    return output;
}

/* Returns in a child. This process stays, to run the epilog and end as that child did. */
static void leave_epilog(const Host *host, const Task *task)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    pid_t child = fork();
    if (child < 0) {
        give_up(host, g_strdup_printf("can't fork: %m"), EXIT_FAILURE);
    }
    if (child > 0) {
        int status = 0;
        waitpid(child, &status, 0);
        run_hook(host, task, host->plan.task_epilog, "task-epilog");
        exit_like(status);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static char **make_words(const Plan *plan, const Task *task)
{
    TextList words = {0};
    WIRE_EACH (word, &plan->programs.val[rank_program(plan, task->rank)]) {
        GString *text = g_string_new(*word);
        if (plan->task_offsets.len) {
            g_string_replace(text, "%t", g_strdup_printf("%u", task->rank), 0);
            g_string_replace(text, "%o", g_strdup_printf("%u", plan->task_offsets.val[task->rank]),
                             0);
        }
        *WIRE_PUSH(&words) = text->str;
    }
    WIRE_PUSH(&words);
    return words.val;
}

/* As in Slurm, the working folder is searched after PATH, and the exit status is errno. */
G_NORETURN static void execute(const Host *host, const Task *task)
{
    char **words = make_words(&host->plan, task);
    environ = task->variables;
    bool is_bare = !strchr(words[0], '/');
    const char *found = is_bare ? g_find_program_in_path(words[0]) : words[0];
    execvp(found ? found : g_strconcat("./", words[0], NULL), words);
    int cause = errno;
    give_up(host, g_strdup_printf("execve(): %s: %m", words[0]), cause);
}

G_NORETURN static void become_task(const Host *host, Task *task, const int gate[2])
{
    const Plan *plan = &host->plan;
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        dup2(task->theirs[stream], stream);
    }
    if (task_has_terminal(host, task) && setsid() > 0) {
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    }
    close(gate[1]);
    if (read(gate[0], &(char){0}, 1) != 0 || task->trouble) {
        give_up(host, text_or(task->trouble, "the task was not let go"), EXIT_FAILURE);
    }
    /* Behind a hook, the other tasks' pipes must not stay open. */
    if (task->their_pmi >= 0) {
        dup2(task->their_pmi, STREAM_COUNT);
    }
    close_range(STREAM_COUNT + (task->their_pmi >= 0), ~0U, 0);
    setrlimit(RLIMIT_NOFILE, &host->files);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    GError *error = NULL;
    if (!pin_task(host, task, &error) || !pin_task_to_gpus(host, task, &error)) {
        give_up(host, error->message, EXIT_FAILURE);
    }
    if (text_is_set(plan->task_epilog)) {
        leave_epilog(host, task);
    }
    task_set_variable(task, "SLURM_TASK_PID", "%d", getpid());
    if (text_is_set(plan->task_prolog)) {
        obey_prolog(task, run_hook(host, task, plan->task_prolog, "task-prolog"));
    }
    execute(host, task);
}

/* While no task runs, PMIx's threads are idle and hold no lock that a fork could copy. */
void start_tasks(Host *host)
{
    int gate[2];
    if (pipe2(gate, O_CLOEXEC) != 0) {
        host_fail("can't make a pipe: %m");
    }
    WIRE_EACH (task, &host->tasks) {
        task->pid = fork();
        if (task->pid == 0) {
            become_task(host, task, gate);
        }
        if (task->pid < 0) {
            host_fail("can't start task %u: %m", task->rank);
        }
        if (!task_has_terminal(host, task)) {
            setpgid(task->pid, task->pid);
        }
        for (int stream = 0; stream < STREAM_COUNT; stream++) {
            close(task->theirs[stream]);
        }
        close(task->their_pmi);
    }
    close(gate[0]);
    close(gate[1]);
}
