#include "qmaster/service.h"

#include "common/text.h"
#include "qmaster/recovery.h"
#include "qmaster/server/doorman.h"
#include "qmaster/server/server.h"
#include "qmaster/turns.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum { RETRY_MS = 1000 };

/* Serving and waiting take turns, and each runs the loop until its own handles have closed. */
typedef struct {
    ServiceSettings settings;
    uv_loop_t *loop;
    uv_signal_t signals[2];
    bool stops;
    Spool *spool;
    Replica *replica;
    uv_async_t news; /* from that */
    uint64_t tenure;
    char *reason; /* why it does not serve */

    Qmaster *qmaster;
    Server *server; /* these two while it serves, */
    Turns turns;
    Doorman *doorman; /* and these while it waits */
    uv_timer_t retry;
} Service;

/* The socket itself stays open, so that a call between two turns waits for the next. */
static int lend_socket(const Service *service)
{
    return fcntl(service->settings.socket, F_DUPFD_CLOEXEC, 0);
}

static void set_reason(Service *service, const char *reason)
{
    if (g_strcmp0(reason, service->reason) != 0) {
        text_set(&service->reason, reason);
        g_message("not serving: %s", reason);
    }
}

static bool is_alone(const Service *service)
{
    return !service->settings.membership.addresses;
}

static void close_spool(Service *service)
{
    g_clear_pointer(&service->replica, replica_free);
    g_clear_pointer(&service->spool, spool_close);
}

static bool open_spool(Service *service, GError **error)
{
    const ServiceSettings *settings = &service->settings;
    service->spool = spool_open(settings->spool_folder, error);
    if (service->spool && !is_alone(service)) {
        service->replica = replica_new(service->spool, &settings->membership, settings->founds,
                                       &service->news, error);
    }
    if (service->spool && !(is_alone(service) ? replica_check_alone(service->spool, error)
                                              : service->replica != NULL)) {
        close_spool(service);
    }
    return service->spool != NULL;
}

static void say_ready(Service *service)
{
    const int fd = service->settings.ready_fd;
    if (fd >= 0 && (write(fd, "", 1) != 1 || close(fd) != 0)) {
        g_warning("can't write to the ready descriptor: %s", g_strerror(errno));
    }
    service->settings.ready_fd = -1;
}

/* ---- Serving ---- */

static void stop_serving(Service *service)
{
    if (service->server) {
        server_stop(g_steal_pointer(&service->server));
        turns_stop(&service->turns);
        verifier_stop(service->qmaster->verifier);
        journal_stop(service->qmaster->journal);
    }
}

static void on_commit_failed(const GError *error, void *data)
{
    set_reason(data, error->message);
    stop_serving(data);
}

static bool replicate(const SpoolBatch *batch, void *data, GError **error)
{
    const Service *service = data;
    return replica_commit(service->replica, service->tenure, batch, error);
}

static bool has_lost_tenure(Service *service)
{
    const ReplicaStanding standing =
        service->replica ? replica_standing(service->replica) : (ReplicaStanding){0};
    g_free(standing.reason);
    return standing.tenure != service->tenure;
}

static bool serve(Service *service, GError **error)
{
    const ServiceSettings *settings = &service->settings;
    const JournalSettings journal = {service->spool, on_commit_failed, service,
                                     is_alone(service) ? NULL : replicate};
    g_autoptr(GError) failure = NULL;
    Qmaster *qmaster = recovery_open(service->loop, journal, &failure);
    if (!qmaster) {
        /* Then the next leader has changed the tables while they were read. */
        return has_lost_tenure(service) || error_set(error, failure->code, "%s", failure->message);
    }
    qmaster->spool_folder = settings->spool_folder;
    Server *server = server_start(service->loop, lend_socket(service), settings->site, qmaster);
    service->qmaster = qmaster;
    service->server = server;
    turns_start(&service->turns, service->loop, qmaster);
    g_clear_pointer(&service->reason, g_free);
    g_message("serving on %s, with %u jobs in %s", settings->address,
              id_map_size(qmaster->jobs->by_id), settings->spool_folder);
    say_ready(service);
    uv_async_send(&service->news); /* there may have been some since the tenure began */

    uv_run(service->loop, UV_RUN_DEFAULT);
    recovery_close(qmaster);
    server_free(server);
    return true;
}

/* ---- Waiting ---- */

static void stop_waiting(Service *service)
{
    if (service->doorman) {
        doorman_leave(g_steal_pointer(&service->doorman));
        uv_close((uv_handle_t *)&service->retry, NULL);
    }
}

static void heed_replica(Service *service)
{
    const ReplicaStanding standing = replica_standing(service->replica);
    g_autofree char *reason = standing.reason;
    if (standing.tenure != 0) {
        service->tenure = standing.tenure;
        stop_waiting(service);
        return;
    }
    set_reason(service, reason);
    if (standing.has_failed) {
        close_spool(service);
    }
}

static void on_news(uv_async_t *news)
{
    Service *service = news->data;
    if (service->doorman && service->replica) {
        heed_replica(service);
    } else if (has_lost_tenure(service)) {
        stop_serving(service);
    }
}

static void try_spool(uv_timer_t *timer)
{
    Service *service = timer->data;
    g_autoptr(GError) error = NULL;
    if (service->spool) {
        return;
    }
    if (!spool_check_reopening(service->settings.spool_folder, &error) ||
        !open_spool(service, &error)) {
        set_reason(service, error->message);
    } else if (is_alone(service)) {
        stop_waiting(service);
    }
}

static void await_spool(Service *service)
{
    service->doorman = doorman_new(service->loop, lend_socket(service), service->settings.site,
                                   (const char **)&service->reason);
    uv_timer_init(service->loop, &service->retry);
    service->retry.data = service;
    uv_timer_start(&service->retry, try_spool, RETRY_MS, RETRY_MS);
    if (service->replica) {
        text_set(&service->reason, text_or(service->reason, "it is about to lead"));
        heed_replica(service);
    }
    say_ready(service);
    uv_run(service->loop, UV_RUN_DEFAULT);
}

/* ---- The whole ---- */

static void on_signal(uv_signal_t *handle, int number)
{
    Service *service = handle->data;
    if (!service->stops) {
        g_message("stopping on SIG%s", sigabbrev_np(number));
        service->stops = true;
        stop_serving(service);
        stop_waiting(service);
        close(service->settings.socket);
    }
}

static bool take_turns(Service *service, GError **error)
{
    bool is_sound = open_spool(service, error);
    while (is_sound && !service->stops) {
        if (!service->spool || !is_alone(service)) {
            await_spool(service);
        }
        is_sound = service->stops || serve(service, error);
        if (is_alone(service)) {
            close_spool(service);
        }
    }
    close_spool(service);
    return is_sound;
}

bool service_run(const ServiceSettings *settings, GError **error)
{
    Service service = {*settings, uv_default_loop()};
    const int numbers[] = {SIGTERM, SIGINT};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        uv_signal_init(service.loop, &service.signals[i]);
        service.signals[i].data = &service;
        uv_signal_start(&service.signals[i], on_signal, numbers[i]);
        uv_unref((uv_handle_t *)&service.signals[i]);
    }
    uv_async_init(service.loop, &service.news, on_news);
    service.news.data = &service;
    uv_unref((uv_handle_t *)&service.news);
    const bool ran = take_turns(&service, error);
    uv_close((uv_handle_t *)&service.news, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        uv_close((uv_handle_t *)&service.signals[i], NULL);
    }
    uv_run(service.loop, UV_RUN_DEFAULT);
    uv_loop_close(service.loop);
    g_free(service.reason);
    return ran;
}
