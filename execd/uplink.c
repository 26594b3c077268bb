#include "execd/uplink.h"

#include "common/probe/prober.h"
#include "common/rpc/access.h"
#include "common/rpc/connection.h"
#include "common/text.h"
#include "execd/hardware.h"
#include "execd/health.h"
#include "execd/renewal.h"
#include "execd/sensors.h"

enum {
    FIRST_PAUSE_MS = 10,
    LONGEST_PAUSE_MS = 2000,
    LONGEST_LOAD_INTERVAL_S = 10, /* the report also shows that this host lives */
    SILENCE_S = 60,               /* after which the qmaster's host is taken for dead */
    /* With several qmasters, one that is silent may have been replaced. */
    QUIET_BEFORE_PULSE_S = 2,
    FIRST_PATIENCE_S = 5,
    LONGEST_PATIENCE_S = 40,
};

struct Uplink {
    UplinkSettings settings;
    Connection *connection;
    uv_timer_t timer; /* the next dial, or while connected the next load report */
    guint address;    /* an index into the site's qmasters */
    int pause_ms;
    uint32_t load_interval_s;
    uint32_t silent_s;
    Ticks ticks;
    Sensors *sensors;
    HealthCheck *health;
    char **complaints; /* the last one logged of each qmaster */
    uv_timer_t watch;
    uint32_t quiet_s;
    uint32_t patience_s;
    bool closed;
};

typedef struct {
    Uplink *uplink;
    RunId run;
} SentReport;

/* A call whose answer renews the leases. */
typedef struct {
    Uplink *uplink;
    int64_t sent_ms;
} Renewal;

static const char *address(const Uplink *uplink)
{
    return uplink->settings.site->qmasters[uplink->address];
}

static void complain(Uplink *uplink, const char *cause)
{
    if (g_strcmp0(cause, uplink->complaints[uplink->address]) != 0) {
        text_set(&uplink->complaints[uplink->address], cause);
        g_warning("no service from the qmaster at %s: %s", address(uplink), cause);
    }
}

static guint count_qmasters(const Uplink *uplink)
{
    return g_strv_length(uplink->settings.site->qmasters);
}

static void forget_complaints(Uplink *uplink)
{
    for (guint i = 0; i < count_qmasters(uplink); i++) {
        g_clear_pointer(&uplink->complaints[i], g_free);
    }
}

static void settle(Uplink *uplink, const GError *denial)
{
    void (*settled)(const GError *, void *) = uplink->settings.settled;
    uplink->settings.settled = NULL;
    if (settled) {
        settled(denial, uplink->settings.data);
    }
}

/* Registering anew sends again whatever the qmaster has not taken. */
static void start_over(Uplink *uplink, const char *cause)
{
    complain(uplink, cause);
    connection_close(uplink->connection);
}

/* ---- Calls to the qmaster ---- */

static void on_report_answered(G_GNUC_UNUSED const void *result, const GError *refusal, void *data)
{
    SentReport *sent = data;
    if (refusal) {
        sent->uplink->pause_ms = LONGEST_PAUSE_MS;
        start_over(sent->uplink, refusal->message);
    } else {
        runs_forget(sent->uplink->settings.runs, &sent->run);
    }
}

static void send_report(const Report *report, void *data)
{
    SentReport sent = {data, report->run};
    connection_call(sent.uplink->connection, PROC_REPORT, report, on_report_answered,
                    g_memdup2(&sent, sizeof sent), g_free);
}

static Renewal *renewal_new(Uplink *uplink)
{
    return g_memdup2(&(Renewal){uplink, g_get_monotonic_time() / 1000}, sizeof(Renewal));
}

static Uplink *renew(const Renewal *renewal, const GError *refusal)
{
    if (!refusal) {
        renewal_note(renewal->uplink->settings.spool, renewal->sent_ms);
    }
    return renewal->uplink;
}

static void on_load_answered(G_GNUC_UNUSED const void *result, const GError *refusal, void *data)
{
    Uplink *uplink = renew(data, refusal);
    uplink->silent_s = 0;
    if (refusal) {
        start_over(uplink, refusal->message);
    }
}

/* The caller frees it. */
static Load measure(Uplink *uplink)
{
    Load load = hardware_load(uplink->settings.hardware, &uplink->ticks);
    sensors_read(uplink->sensors, &load);
    health_read(uplink->health, &load);
    return load;
}

static void send_load(void *data)
{
    Uplink *uplink = data;
    if (uplink->connection && connection_is_open(uplink->connection)) {
        g_auto(Load) load = measure(uplink);
        connection_call(uplink->connection, PROC_LOAD, &load, on_load_answered, renewal_new(uplink),
                        g_free);
    }
}

/* The host is drained before its slots are free. */
static void on_checked(void *data)
{
    Uplink *uplink = data;
    send_load(uplink);
    runs_judge(uplink->settings.runs, health_ailment(uplink->health));
}

static bool check_health(void *data)
{
    return health_check_now(((Uplink *)data)->health);
}

static void on_load_due(uv_timer_t *timer)
{
    Uplink *uplink = timer->data;
    uplink->silent_s += uplink->load_interval_s;
    if (uplink->silent_s > SILENCE_S) {
        start_over(uplink, "it has stopped answering");
    } else {
        send_load(uplink);
    }
}

static void report_load_every(Uplink *uplink, uint32_t seconds)
{
    uplink->load_interval_s = CLAMP(seconds, 1, LONGEST_LOAD_INTERVAL_S);
    uint64_t interval_ms = uplink->load_interval_s * UINT64_C(1000);
    uv_timer_start(&uplink->timer, on_load_due, interval_ms, interval_ms);
}

static void on_registered(G_GNUC_UNUSED const void *result, const GError *refusal, void *data)
{
    Uplink *uplink = renew(data, refusal);
    if (refusal) {
        start_over(uplink, refusal->message);
        bool lasting = refusal->code == ROTA_ERROR_DENIED || refusal->code == ROTA_ERROR_INVALID;
        if (refusal->code != ROTA_ERROR_NOT_SERVING) {
            settle(uplink, lasting ? refusal : NULL);
        }
        return;
    }
    g_message("registered as %s with the qmaster at %s", uplink->settings.host, address(uplink));
    forget_complaints(uplink);
    uplink->patience_s = FIRST_PATIENCE_S;
    uplink->pause_ms = FIRST_PAUSE_MS;
    runs_report_to(uplink->settings.runs, send_report, uplink);
    settle(uplink, NULL);
}

static void on_pulse_answered(G_GNUC_UNUSED const void *result, G_GNUC_UNUSED const GError *refusal,
                              void *data)
{
    ((Uplink *)data)->quiet_s = 0;
}

/* It grows more patient, as the one that it gives up on may be the leader, and only busy. */
static void on_watch(uv_timer_t *watch)
{
    Uplink *uplink = watch->data;
    if (!uplink->connection) {
        return;
    }
    if (++uplink->quiet_s >= uplink->patience_s) {
        uplink->patience_s = MIN(2 * uplink->patience_s, LONGEST_PATIENCE_S);
        start_over(uplink, "it has stopped answering");
    } else if (uplink->quiet_s == QUIET_BEFORE_PULSE_S) {
        connection_call(uplink->connection, PROC_PULSE, &(uint32_t){0}, on_pulse_answered, uplink,
                        NULL);
    }
}

/* ---- The connection ---- */

static void on_opened(Connection *connection, void *data)
{
    Uplink *uplink = data;
    const UplinkSettings *settings = &uplink->settings;
    g_auto(Load) load = measure(uplink);
    Registration registration = {(char *)settings->host, (char *)settings->incarnation,
                                 *settings->hardware, load};
    runs_list(settings->runs, &registration);
    connection_call(connection, PROC_REGISTER, &registration, on_registered, renewal_new(uplink),
                    g_free);
    g_free(registration.runs.val);
    uplink->silent_s = uplink->quiet_s = 0;
    report_load_every(uplink, uplink->load_interval_s);
}

static bool permits(G_GNUC_UNUSED Connection *connection, uint32_t procedure,
                    G_GNUC_UNUSED void *data, GError **error)
{
    return access_find(DOOR_EXECD, procedure) == FOR_QMASTERS ||
           error_set(error, ROTA_ERROR_DENIED, "an execd does not serve procedure %u", procedure);
}

static void on_called(Call *call, void *data)
{
    Uplink *uplink = data;
    Runs *runs = uplink->settings.runs;
    g_autoptr(GError) error = NULL;
    if (call->procedure == PROC_MEASURE) {
        runs_measure(runs, call);
        return;
    }
    if (call->procedure == PROC_PROBE) {
        probing_add(call->arguments, PROBE_RUN_DISK, uplink->settings.spool);
        prober_answer(uplink->timer.loop, call);
        return;
    }
    if (call->procedure == PROC_START) {
        runs_start(runs, call->arguments);
    } else if (call->procedure == PROC_SET_GOAL) {
        runs_set_goal(runs, call->arguments, &error);
    } else if (call->procedure == PROC_SIGNAL) {
        runs_signal(runs, call->arguments, &error);
    } else {
        const HostSettings *settings = call->arguments;
        sensors_configure(uplink->sensors, settings);
        health_configure(uplink->health, settings);
        report_load_every(uplink, settings->load_interval_s);
        if (settings->load_interval_s < LONGEST_LOAD_INTERVAL_S) {
            send_load(uplink); /* a new lease may be shorter than the time since the last */
        }
    }

    if (error) {
        g_warning("%s", error->message);
        call_refuse(call, error);
    } else {
        call_answer(call, NULL);
    }
}

static void dial(uv_timer_t *timer);

static void on_closed(G_GNUC_UNUSED Connection *connection, const GError *why, void *data)
{
    Uplink *uplink = data;
    uplink->connection = NULL;
    if (uplink->closed) {
        return;
    }
    runs_report_to(uplink->settings.runs, NULL, NULL);
    if (why) {
        complain(uplink, why->message);
    }
    uplink->address = (uplink->address + 1) % count_qmasters(uplink);
    if (uplink->address > 0) {
        uv_timer_start(&uplink->timer, dial, 0, 0);
        return;
    }
    /* The jitter keeps a cluster's hosts from all dialling at once. */
    int pause_ms = g_random_int_range(uplink->pause_ms / 2, uplink->pause_ms);
    uv_timer_start(&uplink->timer, dial, pause_ms, 0);
    uplink->pause_ms = MIN(uplink->pause_ms * 3 / 2, LONGEST_PAUSE_MS);
    settle(uplink, NULL);
}

static void dial(uv_timer_t *timer)
{
    static const ConnectionHandlers handlers = {on_opened, permits, on_called, on_closed};
    Uplink *uplink = timer->data;
    uplink->quiet_s = 0;
    uplink->connection =
        connection_dial(timer->loop, address(uplink), uplink->settings.site, &handlers, uplink);
}

Uplink *uplink_new(uv_loop_t *loop, UplinkSettings settings)
{
    Uplink *uplink = g_new(Uplink, 1);
    *uplink =
        (Uplink){.settings = settings,
                 .pause_ms = FIRST_PAUSE_MS,
                 .load_interval_s = LONGEST_LOAD_INTERVAL_S,
                 .sensors = sensors_new(
                     loop, (SensorSettings){settings.host, settings.variables, send_load, uplink})};
    uplink->health = health_new(loop, (HealthSettings){settings.variables, on_checked, uplink});
    runs_check_with(settings.runs, check_health, uplink);
    uv_timer_init(loop, &uplink->timer);
    uv_timer_init(loop, &uplink->watch);
    uplink->timer.data = uplink->watch.data = uplink;
    uplink->complaints = g_new0(char *, count_qmasters(uplink));
    uplink->patience_s = FIRST_PATIENCE_S;
    if (count_qmasters(uplink) > 1) {
        uv_timer_start(&uplink->watch, on_watch, 1000, 1000);
    }
    dial(&uplink->timer);
    return uplink;
}

void uplink_close(Uplink *uplink)
{
    uplink->closed = true;
    runs_report_to(uplink->settings.runs, NULL, NULL);
    sensors_free(uplink->sensors);
    health_free(uplink->health);
    uv_close((uv_handle_t *)&uplink->timer, NULL);
    uv_close((uv_handle_t *)&uplink->watch, NULL);
    if (uplink->connection) {
        connection_close(uplink->connection);
    }
}

void uplink_free(Uplink *uplink)
{
    forget_complaints(uplink);
    g_free(uplink->complaints);
    g_free(uplink);
}
