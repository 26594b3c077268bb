#include "clients/attach/attach.h"

#include "clients/attach/listener.h"
#include "clients/attach/streams.h"
#include "clients/attach/terminal.h"
#include "clients/waiting.h"
#include "common/text.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* For what is only a courtesy, and must not hold the user up while the qmaster is away. */
enum { PATIENCE_S = 5 };

/* Threads hold references, as a call that blocks can't be called off. */
struct Attach {
    Site *site;
    Listener *listener;
    bool terminal;
    RunId run;
    sigset_t interrupts;
    sigset_t unblocked; /* the mask as it was */
    int taken;          /* an eventfd, set once the caller deals with signals itself */
    Channel *channel;
    Caller caller;
    int over;    /* an eventfd, set once the qmaster says that the run has ended, */
    GError *end; /* with what to say if it never dialled */
};

static void attach_clear(void *data)
{
    Attach *attach = data;
    wire_clear(WIRE(Caller), &attach->caller);
    g_clear_error(&attach->end);
    site_free(attach->site);
    close(attach->over);
    close(attach->taken);
}

void attach_free(Attach *attach)
{
    if (attach) {
        g_clear_pointer(&attach->channel, channel_free);
        g_clear_pointer(&attach->listener, listener_free);
        g_atomic_rc_box_release_full(attach, attach_clear);
    }
}

void attach_fill_closed_streams(void)
{
    int fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO) {
        fd = dup(fd);
    }
    close(fd);
}

Attach *attach_new(JobSpec *spec, bool terminal, GError **error)
{
    attach_fill_closed_streams();
    g_autoptr(Attach) attach = g_atomic_rc_box_new(Attach);
    *attach = (Attach){site_load(), .terminal = terminal, .taken = eventfd(0, EFD_CLOEXEC),
                       .over = eventfd(0, EFD_CLOEXEC)};
    attach->listener = listener_new(attach->site, error);
    if (!attach->listener) {
        return NULL;
    }
    spec->attachment = g_new(Attachment, 1);
    *spec->attachment = (Attachment){g_strdup(listener_address(attach->listener)), terminal};
    return g_steal_pointer(&attach);
}

/* A step needs none of this: it stops when its channel closes, and never starts again. */
static void cancel_job(RunId run)
{
    if (run.attempt == 0) {
        Control control = {ACTION_CANCEL, .targets = {1, &(Target){.job = run.job}}};
        g_auto(EffectList) effects = {0};
        g_autoptr(Client) client = client_new();
        client_set_patience(client, PATIENCE_S);
        client_call(client, PROC_CONTROL, &control, &effects, NULL);
    }
}

/* ---- The threads ---- */

static void *await_interrupt(void *data)
{
    Attach *attach = data;
    int signals = signalfd(-1, &attach->interrupts, SFD_CLOEXEC);
    struct pollfd sources[] = {{attach->taken, POLLIN}, {signals, POLLIN}};
    while (poll(sources, G_N_ELEMENTS(sources), -1) <= 0) {
    }
    struct signalfd_siginfo signal;
    if (sources[0].revents || read(signals, &signal, sizeof signal) != sizeof signal) {
        close(signals);
        g_atomic_rc_box_release_full(attach, attach_clear);
        return NULL;
    }
    terminal_restore();
    pthread_sigmask(SIG_UNBLOCK, &attach->interrupts, NULL); /* a second one ends it at once */
    cancel_job(attach->run);
    raise((int)signal.ssi_signo);
    return NULL;
}

static void explain_end(const Outcome *outcome, bool started, GError **error)
{
    error_fill(error, started ? ROTA_ERROR_SYSTEM : ROTA_ERROR_WRONG_STATE, NULL, "%s",
               text_or(outcome->message, outcome->cause == END_CANCELLED
                                             ? "it was cancelled"
                                             : "it ended before it could reach this command"));
}

static void *await_end(void *data)
{
    Attach *attach = data;
    g_autoptr(Client) client = client_new();
    g_auto(Listing) ends = {0};
    g_auto(Outcome) outcome = {0};
    if (attach->run.attempt == 0) {
        if (job_await(client, attach->run.job, &ends, &attach->end)) {
            const JobView *view = ends.val[ends.len - 1].view;
            explain_end(&view->ending->outcome, view->running != NULL, &attach->end);
        }
    } else if (client_call(client, PROC_WAIT_RUN, &attach->run, &outcome, &attach->end)) {
        explain_end(&outcome, true, &attach->end);
    }
    eventfd_write(attach->over, 1);
    g_atomic_rc_box_release_full(attach, attach_clear);
    return NULL;
}

static bool start_thread(Attach *attach, GThreadFunc work, GError **error)
{
    g_autoptr(GThread) thread =
        g_thread_try_new("attach", work, g_atomic_rc_box_acquire(attach), error);
    return thread != NULL;
}

bool attach_follow(Attach *attach, RunId run, GError **error)
{
    attach->run = run;
    /* Those that the caller ignores, as under nohup, stay ignored. */
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigemptyset(&attach->interrupts);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&attach->interrupts, numbers[i]);
        }
    }
    /* The threads take no signal that is the caller's. */
    sigset_t blocked;
    sigfillset(&blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, &attach->unblocked);
    bool started =
        start_thread(attach, await_interrupt, error) && start_thread(attach, await_end, error);
    sigorset(&blocked, &attach->unblocked, &attach->interrupts);
    sigaddset(&blocked, SIGWINCH);
    sigaddset(&blocked, SIGPIPE);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    if (!started) {
        cancel_job(run);
    }
    return started;
}

/* ---- The session ---- */

const char *attach_await(Attach *attach, GError **error)
{
    attach->channel = listener_await(attach->listener, attach->run, attach->over, &attach->caller);
    g_clear_pointer(&attach->listener, listener_free);
    if (!attach->channel) {
        cancel_job(attach->run); /* it may be left in the error state */
        g_propagate_error(error, g_steal_pointer(&attach->end));
    }
    return attach->caller.host;
}

bool attach_carry(Attach *attach, bool with_input, Outcome *outcome, GError **error)
{
    if (attach->terminal && with_input) {
        terminal_make_raw();
    }
    bool ended = streams_carry(attach->channel, with_input, outcome, error);
    terminal_restore();
    g_clear_pointer(&attach->channel, channel_free);
    attach_finish(attach, ended ? outcome : NULL);
    return ended;
}

Channel *attach_take(Attach *attach)
{
    eventfd_write(attach->taken, 1);
    pthread_sigmask(SIG_SETMASK, &attach->unblocked, NULL);
    return g_steal_pointer(&attach->channel);
}

/* The next command may count on the slots. A job that went back to the queue has no use. */
void attach_finish(Attach *attach, const Outcome *outcome)
{
    bool may_wait_again =
        !outcome || outcome->cause == END_REQUEUED || outcome->cause == END_PREEMPTED;
    if (may_wait_again || poll(&(struct pollfd){attach->over, POLLIN}, 1, PATIENCE_S * 1000) <= 0) {
        cancel_job(attach->run);
    }
}
