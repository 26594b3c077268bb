#include "execd/shepherd/companions/mail.h"

#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/units.h"
#include "common/usage.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAILER_PATIENCE_S = 120 };

typedef struct {
    const Job *job;
    int64_t start_ms;
    const Outcome *outcome; /* NULL until it has ended */
} Story;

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
G_GNUC_PRINTF(4, 5)
static void add_line(GString *body, const Story *story, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *shown = text_printable(text);
    g_string_append_printf(body, " %-*s = %s\n", story->outcome ? 16 : 10, label, shown);
}

static void add_moment(GString *body, const Story *story, const char *label, int64_t ms)
{
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_local(ms / 1000);
    g_autofree char *text = g_date_time_format(moment, "%m/%d/%Y %T");
    add_line(body, story, label, "%s", text);
}

static void add_ending(GString *body, const Story *story)
{
    const Outcome *outcome = story->outcome;
    const Usage *usage = &outcome->usage;
    int64_t end_ms = units_now_ms();
    add_moment(body, story, "End Time", end_ms);
    const struct {
        const char *label;
        int64_t us;
    } times[] = {{"User Time", usage->user_us},
                 {"System Time", usage->system_us},
                 {"Wallclock Time", MAX(end_ms - story->start_ms, 0) * 1000},
                 {"CPU", usage->user_us + usage->system_us}};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        add_line(body, story, times[i].label, "%s", units_time(times[i].us / G_USEC_PER_SEC).text);
    }
    add_line(body, story, "Max vmem", "%.3fM", (double)usage_peak_bytes(usage) / (1 << 20));
    if (outcome->cause != END_LOST) {
        add_line(body, story, "Exit Status", "%d", job_shell_status(outcome));
    }
    if (outcome->signal) {
        add_line(body, story, "Signal", "%s", text_or(sigabbrev_np(outcome->signal), "RT"));
    }
    const char *cause = outcome->cause == END_CANCELLED   ? "it was deleted or rescheduled"
                        : outcome->cause == END_PREEMPTED ? "it was preempted"
                        : outcome->cause == END_TIMEOUT
                            ? text_or(outcome->message, "it ran out of time")
                            : outcome->message;
    if (text_is_set(cause)) {
        add_line(body, story, "Cause", "%s", cause);
    }
}

static GString *make_body(const Story *story, const char *subject)
{
    const Job *job = story->job;
    GString *body = g_string_append_c(g_string_new(subject), '\n');
    add_line(body, story, "User", "%s", job->account->user);
    add_line(body, story, "Queue", "%s%s%s", job->launch->placement.queue,
             story->outcome ? "@" : "", story->outcome ? job->host : "");
    add_line(body, story, "Host", "%s", job->host);
    add_moment(body, story, "Start Time", story->start_ms);
    if (story->outcome) {
        add_ending(body, story);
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

/* A Grid Engine user's mail is expected where they submitted. */
static char *own_address(const Job *job)
{
    const Launch *launch = job->launch;
    g_autofree char *address = g_strjoin("@", job->account->user, launch->submit_host, NULL);
    bool at_home = launch->spec.dialect == DIALECT_GRIDENGINE && is_plain_address(address);
    return g_strdup(at_home ? address : job->account->user);
}

static void send_letter(const Story *story, const char *news)
{
    const Job *job = story->job;
    const Launch *launch = job->launch;
    g_autofree char *name = text_printable(launch->spec.name);
    g_autofree char *subject = job_spec_is_array(&launch->spec)
                                   ? g_strdup_printf("Job-array task %u.%u (%s) %s",
                                                     launch->run.job, launch->run.task, name, news)
                                   : g_strdup_printf("Job %u (%s) %s", launch->run.job, name, news);
    g_autoptr(GString) body = make_body(story, subject);
    g_auto(TextList) addresses = {0};
    WIRE_EACH (address, &launch->spec.mail_to) {
        if (is_plain_address(*address)) {
            text_list_add(&addresses, *address);
        } else {
            add_line(body, story, "Bad address", "%s", *address);
        }
    }
    if (addresses.len == 0) {
        *WIRE_PUSH(&addresses) = own_address(job);
    }

    int file = memfd_create("mail", MFD_CLOEXEC);
    if (file >= 0 && run_file_write(file, body->str, body->len)) {
        WIRE_EACH (address, &addresses) {
            run_mailer(job, subject, *address, file);
        }
    }
    close(file);
}

typedef struct {
    const char *words;
    uint32_t events; /* that ask for it */
} News;

static News news_of_end(const JobSpec *spec, const Outcome *outcome)
{
    bool exited = outcome->cause == END_EXITED && !outcome->signal;
    int steering = exited && spec->exit_steers ? outcome->exit_status : 0;
    if (outcome->cause == END_REQUEUED || steering == STATUS_RUN_AGAIN) {
        return (News){"Rescheduled", MAIL_REQUEUE};
    }
    if (steering == STATUS_INTO_ERROR) {
        return (News){"Rescheduled due to application error", MAIL_FAIL};
    }
    if (outcome->cause == END_SETUP_FAILED && spec->hold_on_error) {
        return (News){"Set in error state", MAIL_FAIL};
    }
    if (!exited) {
        return (News){"Aborted",
                      MAIL_END | MAIL_FAIL | (outcome->cause == END_TIMEOUT ? MAIL_TIMEOUT : 0)};
    }
    /* Where the exit status steers the job, no other value says that it failed. */
    return outcome->exit_status && !spec->exit_steers ? (News){"Failed", MAIL_END | MAIL_FAIL}
                                                      : (News){"Complete", MAIL_END};
}

static void deliver(const Job *job, int socket, G_GNUC_UNUSED const void *data)
{
    const Launch *launch = job->launch;
    /* This host is not told why it stops a job, so a requeue on request shows only now. */
    bool tells_of_restart = launch->restarts > 0 && !launch->spec.exit_steers;
    const News told[NOTICE_END] = {
        [NOTICE_BEGIN] = tells_of_restart ? (News){"Restarted", MAIL_BEGIN | MAIL_REQUEUE}
                                          : (News){"Started", MAIL_BEGIN},
        [NOTICE_SUSPEND] = {"Suspended", MAIL_SUSPEND},
        [NOTICE_RESUME] = {"Continued", MAIL_SUSPEND},
        [NOTICE_TIME_50] = {"Reached 50% of time limit", MAIL_TIME_50},
        [NOTICE_TIME_80] = {"Reached 80% of time limit", MAIL_TIME_80},
        [NOTICE_TIME_90] = {"Reached 90% of time limit", MAIL_TIME_90},
    };
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    Story story = {job, units_now_ms()};
    g_auto(Outcome) outcome = {0};
    while (!story.outcome) {
        CompanionNotice notice = companion_hear(socket, &outcome);
        story.outcome = notice == NOTICE_END ? &outcome : NULL;
        News news = story.outcome ? news_of_end(&launch->spec, &outcome) : told[notice];
        if (news.events & wanted_events(launch)) {
            send_letter(&story, news.words);
        }
    }
}

int mail_open(const Job *job)
{
    if (!wanted_events(job->launch)) {
        return -1;
    }
    if (!text_is_set(job->launch->mailer)) {
        g_warning("job %u gets no mail: there is no mailer to use", job->launch->run.job);
        return -1;
    }
    return companion_start(job, deliver, NULL);
}
