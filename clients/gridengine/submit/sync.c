#include "clients/gridengine/submit/sync.h"

#include "clients/console.h"
#include "clients/report/job_row.h"
#include "clients/waiting.h"
#include "common/job_spec.h"
#include "common/text.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INTERRUPT_PATIENCE_S = 5 };

/* Those that the caller had ignored, as a shell does for a command in the background, stay so. */
static sigset_t interrupts(void)
{
    static const int numbers[] = {SIGINT, SIGTERM};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&set, numbers[i]);
        }
    }
    return set;
}

/* A thread, because the main one is blocked in its call and a handler may not make another. */
static void *delete_on_interrupt(void *job)
{
    sigset_t set = interrupts();
    int number = 0;
    sigwait(&set, &number);
    fputs("\nInterrupted!\n", stderr);

    Target target = {.job = GPOINTER_TO_UINT(job)};
    Control control = {.action = ACTION_CANCEL, .targets = {1, &target}};
    EffectList effects = {0};
    GError *error = NULL;
    Client *client = client_new();
    client_set_patience(client, INTERRUPT_PATIENCE_S);
    if (!client_call(client, PROC_CONTROL, &control, &effects, &error)) {
        console_say(stderr, "qsub: job %u was not deleted: %s", target.job, error->message);
    }
    _exit(EXIT_FAILURE);
}

static void report_end(const char *id, const JobView *view)
{
    const Outcome *outcome = &view->ending->outcome;
    if (outcome->signal) {
        console_say(stderr, "Job %s exited because of signal SIG%s", id,
                    text_or(sigabbrev_np(outcome->signal), "RT"));
    } else if (outcome->cause == END_EXITED || outcome->exit_status) {
        console_say(outcome->exit_status ? stderr : stdout, "Job %s exited with exit code %d.", id,
                    outcome->exit_status);
    } else {
        console_say(stderr, "Unable to run job %s%s%s", id,
                    text_is_set(outcome->message) ? ": " : "", outcome->message);
    }
}

static void report_tasks(const JobRow *row)
{
    EACH_TASK (task, &row->view->tasks) {
        g_autofree char *id = job_spec_is_array(row->spec)
                                  ? g_strdup_printf("%u.%u", row->view->job, task)
                                  : g_strdup_printf("%u", row->view->job);
        report_end(id, row->view);
    }
}

void gridengine_delete_on_interrupt(uint32_t job)
{
    sigset_t set = interrupts();
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    GThread *watcher =
        g_thread_try_new("interrupt", delete_on_interrupt, GUINT_TO_POINTER(job), NULL);
    if (watcher) {
        g_thread_unref(watcher);
    } else {
        pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    }
    fflush(stdout);
}

int gridengine_sync(Client *client, uint32_t job)
{
    g_autoptr(GError) error = NULL;
    g_auto(Listing) ends = {0};
    if (!job_await(client, job, &ends, &error)) {
        console_say(stderr, "qsub: %s", error->message);
        return EXIT_FAILURE;
    }
    int status = EXIT_SUCCESS;
    WIRE_EACH (row, &ends) {
        report_tasks(row);
        status = status ? status : job_exit_status(&row->view->ending->outcome);
    }
    return status;
}
