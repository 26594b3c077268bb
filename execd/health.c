#include "execd/health.h"

#include "common/text.h"
#include "common/units.h"
#include "execd/sensors.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define STATUS_MARK "\nrota-health-status="

/* Of its output, the start has the reason and the end the status. */
enum { KEPT_HEAD = 400, KEPT_TAIL = 4096 };

struct HealthCheck {
    HealthSettings settings;
    uv_timer_t timer; /* the next check, or the end of this one's time */
    char *program;
    uint32_t interval_s;
    uint32_t timeout_s;
    Health state;
    char *ailment;

    uv_poll_t *watch; /* NULL between checks */
    int output;
    pid_t group;
    GString *said;
};

static void stop(HealthCheck *health, bool killing)
{
    if (health->watch) {
        if (killing) {
            killpg(health->group, SIGKILL);
        }
        uv_close((uv_handle_t *)g_steal_pointer(&health->watch), (uv_close_cb)g_free);
        close(health->output);
    }
    g_string_truncate(health->said, 0);
    uv_timer_stop(&health->timer);
}

static void on_due(uv_timer_t *timer)
{
    health_check_now(timer->data);
}

static void conclude(HealthCheck *health, const char *failure, bool killing)
{
    const char *said = health->said->str + strspn(health->said->str, " \t\r\n");
    size_t length = strcspn(said, "\r\n");
    g_autofree char *line = g_strndup(said, MIN(length, KEPT_HEAD));
    g_autofree char *shown = text_printable(line);
    g_free(health->ailment);
    health->ailment =
        failure ? g_strconcat("the health check ", failure, length ? ": " : "", shown, NULL) : NULL;
    health->state = failure ? HEALTH_BAD : HEALTH_GOOD;
    stop(health, killing);
    uv_timer_start(&health->timer, on_due, health->interval_s * UINT64_C(1000), 0);
    health->settings.done(health->settings.data);
}

static void on_overdue(uv_timer_t *timer)
{
    HealthCheck *health = timer->data;
    g_autofree char *failure =
        g_strdup_printf("did not end within %s", units_time(health->timeout_s).text);
    conclude(health, failure, true);
}

/* The status counts as the end, since what the program leaves running may keep the pipe. */
static void on_readable(uv_poll_t *watch, G_GNUC_UNUSED int status, G_GNUC_UNUSED int events)
{
    HealthCheck *health = watch->data;
    GString *said = health->said;
    char bytes[KEPT_TAIL];
    ssize_t count = read(health->output, bytes, sizeof bytes);
    for (ssize_t i = 0; i < count; i++) {
        g_string_append_c(said, bytes[i] ? bytes[i] : ' ');
    }
    const char *mark = strstr(said->str, STATUS_MARK);
    if (mark && strchr(mark + 1, '\n')) {
        long code = strtol(mark + strlen(STATUS_MARK), NULL, 10);
        g_autofree char *failure = code ? g_strdup_printf("exited with status %ld", code) : NULL;
        g_string_truncate(said, mark - said->str);
        conclude(health, failure, false);
    } else if (count <= 0) {
        conclude(health, "was killed", false);
    } else if (said->len > KEPT_HEAD + KEPT_TAIL) {
        g_string_erase(said, KEPT_HEAD, (gssize)said->len - KEPT_HEAD - KEPT_TAIL);
    }
}

static void prepare_child(G_GNUC_UNUSED void *data)
{
    setsid();
    sensors_reset_signals(NULL);
}

/* The shell tells the status, which the execd would not learn. It also spares the execd the wait
 * for the program's exec, which may be on a dead file server. */
static bool start(HealthCheck *health, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(health->program, NULL, &words, error)) {
        return false;
    }
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "/bin/sh", "-c",
                            "\"$@\" 2>&1; printf '" STATUS_MARK "%d\\n' $?", "sh", NULL);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_auto(GStrv) environment = sensors_make_environment(health->settings.variables);
    return g_spawn_async_with_pipes(
        "/", command, environment, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES, prepare_child,
        NULL, &health->group, NULL, &health->output, NULL, error);
}

bool health_check_now(HealthCheck *health)
{
    if (!text_is_set(health->program) || health->watch) {
        return health->watch != NULL;
    }
    g_autoptr(GError) error = NULL;
    if (!start(health, &error)) {
        g_string_assign(health->said, error->message);
        conclude(health, "could not be started", false);
        return false;
    }
    health->watch = g_new(uv_poll_t, 1);
    uv_poll_init(health->timer.loop, health->watch, health->output);
    health->watch->data = health;
    uv_poll_start(health->watch, UV_READABLE, on_readable);
    uv_timer_start(&health->timer, on_overdue, health->timeout_s * UINT64_C(1000), 0);
    return true;
}

HealthCheck *health_new(uv_loop_t *loop, HealthSettings settings)
{
    HealthCheck *health = g_new(HealthCheck, 1);
    *health = (HealthCheck){settings, .said = g_string_new(NULL)};
    uv_timer_init(loop, &health->timer);
    health->timer.data = health;
    return health;
}

static void on_closed(uv_handle_t *timer)
{
    HealthCheck *health = timer->data;
    g_string_free(health->said, TRUE);
    g_free(health->program);
    g_free(health->ailment);
    g_free(health);
}

void health_free(HealthCheck *health)
{
    stop(health, true);
    uv_close((uv_handle_t *)&health->timer, on_closed);
}

void health_configure(HealthCheck *health, const HostSettings *settings)
{
    bool had_one = text_is_set(health->program);
    stop(health, true);
    text_set(&health->program, settings->health_check);
    health->interval_s = settings->health_interval_s;
    health->timeout_s = settings->health_timeout_s;
    health->state = HEALTH_UNKNOWN;
    g_clear_pointer(&health->ailment, g_free);
    if (!health_check_now(health) && had_one) {
        health->settings.done(health->settings.data);
    }
}

const char *health_ailment(const HealthCheck *health)
{
    return health->ailment;
}

void health_read(const HealthCheck *health, Load *load)
{
    load->health = health->state;
    text_set(&load->ailment, health->ailment);
}

/* 99 and 100 are a script's own word on what should happen. */
bool health_may_be_to_blame(const RunRecord *record)
{
    const Outcome *outcome = record->outcome;
    bool failed =
        outcome->signal || (outcome->exit_status && outcome->exit_status != STATUS_RUN_AGAIN &&
                            outcome->exit_status != STATUS_INTO_ERROR);
    return !record->step &&
           (outcome->cause == END_SETUP_FAILED || (outcome->cause == END_EXITED && failed));
}

void health_blame(Outcome *outcome, const char *host, const char *ailment)
{
    outcome->cause = outcome->cause == END_EXITED ? END_LOST : END_HOST_FAULT;
    g_free(outcome->message);
    outcome->message = g_strdup_printf("it failed on %s, where %s", host, ailment);
}
