/* salloc - get an allocation, and run a command here for as long as it is wanted. */
#include "clients/dialect/slurm/values.h"
#include "clients/slurm/launch/allocation.h"
#include "common/hostlist.h"
#include "common/text.h"

#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* clang-format off */
static const Option rows[] = {
    {"bell",         0,   NULL,        ON_LINE, NULL, "ring when the job starts", "SALLOC_BELL"},
    {"get-user-env", 0,   "[MODE]",    ON_LINE | REFUSED, NULL, "the command has this shell's variables; run bash -l for a login's"},
    {"immediate",    'I', "[SECONDS]", ON_LINE, NULL, "give up unless the job starts at once, or within this time", "SALLOC_IMMEDIATE"},
    {"kill-command", 'K', "[SIGNAL]",  ON_LINE, NULL, "signal the command if the job ends first", "SALLOC_KILL_CMD"},
    {"no-bell",      0,   NULL,        ON_LINE, NULL, "don't ring, even after a wait", "SALLOC_NO_BELL"},
    {"no-shell",     0,   NULL,        ON_LINE, NULL, "run nothing; the job stays for srun --jobid until it is cancelled"},
    {"quiet",        'Q', NULL,        ON_LINE, NULL, "print only errors"},
    {"x11",          0,   "[NODES]",   ON_LINE | REFUSED, NULL, "Rota forwards no X11 connections; use ssh -X to a node of the job"},
    {0},
};
/* clang-format on */

static const Launcher salloc = {
    "salloc [options] [COMMAND [ARGUMENT...]]", rows,
    (const char *const[]){"error", "export", "input", "open-mode", "output", "test-only", NULL},
    "SALLOC_"};

typedef struct {
    Allocation *allocation;
    const Settings *settings;
    int end_signal; /* for the command, if the job ends first */
    pid_t pid;
} Guest;

static bool spawn(Guest *guest, char **command, const char *folder, const sigset_t *mask)
{
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    if (folder && chdir(folder) != 0) {
        launch_say("error: can't enter %s: %m", folder);
        return false;
    }
    int cause = posix_spawnp(&guest->pid, command[0], NULL, &attributes, command,
                             guest->allocation->environment);
    posix_spawnattr_destroy(&attributes);
    if (cause) {
        launch_say("error: Unable to exec command \"%s\": %s", command[0], g_strerror(cause));
    }
    return cause == 0;
}

static void tell_revoked(const Guest *guest)
{
    uint32_t job = guest->allocation->job;
    if (guest->allocation->link.outcome.cause == END_TIMEOUT) {
        launch_say("Job %u has exceeded its time limit and its allocation has been revoked.", job);
    } else {
        launch_note(guest->settings, "Job allocation %u has been revoked.", job);
    }
    kill(guest->pid, guest->end_signal);
}

/* The terminal's keys reach the command by themselves. Returns its status of wait(). */
static int run_command(Guest *guest, char **command)
{
    static const int numbers[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t taken;
    sigset_t before;
    sigemptyset(&taken);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        sigaddset(&taken, numbers[i]);
    }
    signal(SIGCHLD, SIG_DFL);
    pthread_sigmask(SIG_BLOCK, &taken, &before);
    int signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    int status = W_EXITCODE(EXIT_FAILURE, 0);
    bool going = spawn(guest, command, settings_value(guest->settings, "chdir"), &before);
    while (going && waitpid(guest->pid, &status, WNOHANG) == 0) {
        struct pollfd sources[] = {{signals, POLLIN}, link_source(&guest->allocation->link)};
        poll(sources, G_N_ELEMENTS(sources), -1);
        struct signalfd_siginfo got;
        if (read(signals, &got, sizeof got) > 0 && got.ssi_signo != SIGCHLD &&
            (got.ssi_code != SI_KERNEL || got.ssi_signo == SIGHUP)) {
            kill(guest->pid, (int)got.ssi_signo);
        }
        if (sources[1].revents && !allocation_is_held(guest->allocation)) {
            tell_revoked(guest);
        }
    }
    close(signals);
    return status;
}

static int host_command(Guest *guest, char **command)
{
    Allocation *allocation = guest->allocation;
    int status = run_command(guest, command);
    /* A shell that is killed leaves the terminal to a group that is gone. */
    pid_t owner = tcgetpgrp(STDIN_FILENO);
    if (owner == guest->pid && signal(SIGTTOU, SIG_IGN) != SIG_ERR) {
        tcsetpgrp(STDIN_FILENO, getpgrp());
    }
    if (allocation->link.channel) {
        launch_note(guest->settings, "Relinquishing job allocation %u", allocation->job);
    }
    allocation_release(allocation, status);
    return shell_status(status);
}

static int allocate(const Invocation *invocation)
{
    g_auto(Draft) draft = {0};
    invocation_draft(invocation, environ, &draft);
    int status = invocation_apply(&draft);
    if (status) {
        return status;
    }
    const Settings *settings = &draft.settings;
    g_auto(Allocation) allocation = {0};
    const char *end_signal = settings_value(settings, "kill-command");
    Guest guest = {&allocation, settings, isatty(STDIN_FILENO) ? SIGHUP : end_signal ? SIGTERM : 0};
    g_autoptr(GError) error = NULL;
    if (text_is_set(end_signal) && !slurm_parse_signal(end_signal, &guest.end_signal, &error)) {
        g_prefix_error(&error, "--kill-command: ");
        return launch_fail(error);
    }
    char *shell[] = {(char *)text_or(g_getenv("SHELL"), "/bin/sh"), NULL};
    char **command = invocation->command[0] ? invocation->command : shell;
    bool stays = settings_find(settings, "no-shell");
    if (stays && command != shell) {
        launch_say("error: --no-shell runs no command; leave out one of the two");
        return EXIT_FAILURE;
    }
    if (!allocation_make(&allocation, &draft, stays ? "no-shell" : "interactive",
                         stays ? NULL : command)) {
        return EXIT_FAILURE;
    }
    launch_note(settings, "Granted job allocation %u", allocation.job);
    if (isatty(STDOUT_FILENO) && !settings_find(settings, "no-bell") &&
        (allocation.has_waited || settings_find(settings, "bell"))) {
        write_whole(STDOUT_FILENO, "\a", 1);
    }
    return stays ? EXIT_SUCCESS : host_command(&guest, command);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_auto(Invocation) invocation = {0};
    int status = EXIT_SUCCESS;
    return console_finish(
        invocation_read(&invocation, &salloc, argv + 1, &status) ? allocate(&invocation) : status);
}
