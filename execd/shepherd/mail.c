#include "execd/shepherd/mail.h"

#include "common/job_spec.h"
#include "common/ranges.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAILER_PATIENCE_S = 120, MAX_NOTICE_BYTES = 8192 };

/* ---- The letters ---- */

/* An array gets one mail of each kind unless it asks for more. */
static uint32_t wanted_events(const Launch *launch)
{
    const JobSpec *spec = &launch->spec;
    if (!job_spec_is_array(spec) || spec->mail_each_task) {
        return spec->mail_events;
    }
    uint32_t first = launch->run.task == ranges_min(&spec->tasks) ? MAIL_BEGIN : 0;
    uint32_t last = launch->run.task == ranges_max(&spec->tasks) ? ~(uint32_t)MAIL_BEGIN : 0;
    return spec->mail_events & (first | last);
}

/* To a mailer, other characters can mean an option, a file, a command or another header. */
static bool is_plain_address(const char *address)
{
    for (const char *at = address; *at; at++) {
        if (!g_ascii_isalnum(*at) && *at != '_' && (at == address || !strchr("@.+-=%", *at))) {
            return false;
        }
    }
    return text_is_set(address);
}

/* Each line starts with a label, so a user's text is never a mailer's ~ command. */
static void add_line(GString *body, const char *label, const char *text)
{
    g_autofree char *shown = text_printable(text);
    if (text_is_set(shown)) {
        g_string_append_printf(body, "%-12s %s\n", label, shown);
    }
}

static GString *make_body(const Job *job, const Outcome *outcome)
{
    GString *body = g_string_new(NULL);
    add_line(body, "Name:", job->launch->spec.name);
    add_line(body, "User:", job->account->user);
    add_line(body, "Queue:", job->launch->placement.queue);
    add_line(body, "Host:", job->host);
    if (outcome) {
        add_line(body, "Cause:", outcome->message);
    }
    if (outcome && outcome->cause != END_LOST) {
        const Usage *usage = &outcome->usage;
        g_string_append_printf(body, "%-12s %d\n", outcome->signal ? "Signal:" : "Exit status:",
                               outcome->signal ? outcome->signal : outcome->exit_status);
        g_string_append_printf(body, "CPU time:    %.2f s\nPeak memory: %.1f MiB\n",
                               (double)(usage->user_us + usage->system_us) / G_USEC_PER_SEC,
                               (double)usage->max_rss_bytes / (1 << 20));
    }
    return body;
}

static void run_mailer(const Job *job, const char *subject, const char *address, int body)
{
    const char *mailer = job->launch->mailer;
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        clearenv();
        setenv("PATH", JOB_DEFAULT_PATH, 1);
        setenv("HOME", job->account->home, 1);
        setenv("USER", job->account->user, 1);
        setenv("LOGNAME", job->account->user, 1);
        lseek(body, 0, SEEK_SET);
        dup2(body, STDIN_FILENO);
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
        dup2(STDOUT_FILENO, STDERR_FILENO);
        alarm(MAILER_PATIENCE_S);
        execlp(mailer, mailer, "-s", subject, address, NULL);
        _exit(EXIT_FAILURE);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0) {
        g_warning("job %u: the mailer %s failed to mail %s", job->launch->run.job, mailer, address);
    }
}

static void send_letter(const Job *job, const char *news, const Outcome *outcome)
{
    const Launch *launch = job->launch;
    g_autofree char *subject =
        job_spec_is_array(&launch->spec)
            ? g_strdup_printf("Job %u, task %u, %s", launch->run.job, launch->run.task, news)
            : g_strdup_printf("Job %u %s", launch->run.job, news);
    g_autoptr(GString) body = make_body(job, outcome);
    g_auto(TextList) addresses = {0};
    WIRE_EACH (address, &launch->spec.mail_to) {
        if (is_plain_address(*address)) {
            text_list_add(&addresses, *address);
        } else {
            add_line(body, "Bad address:", *address);
        }
    }
    if (addresses.len == 0) {
        text_list_add(&addresses, job->account->user);
    }

    int file = memfd_create("mail", MFD_CLOEXEC);
    if (file >= 0 && run_file_write(file, body->str, body->len)) {
        WIRE_EACH (address, &addresses) {
            run_mailer(job, subject, *address, file);
        }
    }
    close(file);
}

static void tell_of_end(const Job *job, uint32_t wanted, const Outcome *outcome)
{
    static const char *const news[] = {
        [END_EXITED] = "has ended",
        [END_CANCELLED] = "was stopped",
        [END_TIMEOUT] = "ran out of time",
        [END_SETUP_FAILED] = "could not start",
        [END_HOST_FAULT] = "could not start on its host",
        [END_LOST] = "was lost",
    };
    /* Where the exit status steers the job, only 100 says that it failed. */
    bool failed =
        outcome->cause != END_EXITED || outcome->signal ||
        (job->launch->spec.exit_steers ? outcome->exit_status == 100 : outcome->exit_status != 0);
    if (wanted & (failed ? MAIL_END | MAIL_FAIL : MAIL_END)) {
        send_letter(job,
                    failed && outcome->cause == END_EXITED ? "has failed" : news[outcome->cause],
                    outcome);
    }
}

/* ---- The process that sends them ---- */

/* A notice is the event's byte, followed for MAIL_END by the outcome. */
static void deliver(const Job *job, int socket)
{
    uint32_t wanted = wanted_events(job->launch);
    bool again = job->launch->restarts > 0;
    uint8_t notice[MAX_NOTICE_BYTES];
    ssize_t size = 0;
    while ((size = read(socket, notice, sizeof notice)) > 0 && notice[0] != MAIL_END) {
        if (notice[0] == MAIL_SUSPEND && wanted & MAIL_SUSPEND) {
            send_letter(job, "was suspended", NULL);
        } else if (notice[0] == MAIL_BEGIN && wanted & (MAIL_BEGIN | (again ? MAIL_REQUEUE : 0))) {
            send_letter(job, again ? "was requeued, and has started again" : "has started", NULL);
        }
    }
    g_auto(Outcome) outcome = {0};
    if (size <= 0 || !wire_decode(WIRE(Outcome), notice + 1, size - 1, &outcome)) {
        outcome.cause = END_LOST;
    }
    tell_of_end(job, wanted, &outcome);
}

typedef struct {
    const Job *job;
    int sockets[2];
} Post;

static void detach(const void *data)
{
    const Post *post = data;
    if (fork() == 0) {
        close(post->sockets[0]);
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        deliver(post->job, post->sockets[1]);
    }
}

Mail mail_open(const Job *job)
{
    Post post = {job};
    if (!wanted_events(job->launch)) {
        return (Mail){-1};
    }
    if (!text_is_set(job->launch->mailer) ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, post.sockets) != 0) {
        g_warning("job %u gets no mail: there is no mailer to use", job->launch->run.job);
        return (Mail){-1};
    }
    account_run(job->account, detach, &post);
    close(post.sockets[1]);
    return (Mail){post.sockets[0]};
}

void mail_post(const Mail *mail, MailEvent event, const Outcome *outcome)
{
    if (mail->socket >= 0) {
        g_autoptr(GByteArray) notice = g_byte_array_new();
        g_byte_array_append(notice, &(uint8_t){event}, 1);
        if (outcome) {
            wire_append(notice, WIRE(Outcome), outcome);
        }
        send(mail->socket, notice->data, notice->len, MSG_DONTWAIT | MSG_NOSIGNAL);
    }
}
