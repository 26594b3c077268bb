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
        g_warning("not serving: %s", reason);
    }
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

static bool serve(Service *service, GError **error)
{
    const ServiceSettings *settings = &service->settings;
    Qmaster *qmaster = recovery_open(
        service->loop, (JournalSettings){service->spool, on_commit_failed, service}, error);
    if (!qmaster) {
        return false;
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

    uv_run(service->loop, UV_RUN_DEFAULT);
    server_free(server);
    recovery_close(qmaster);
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

static void try_spool(uv_timer_t *timer)
{
    Service *service = timer->data;
    const char *folder = service->settings.spool_folder;
    g_autoptr(GError) error = NULL;
    if (spool_check_reopening(folder, &error) && (service->spool = spool_open(folder, &error))) {
        stop_waiting(service);
    } else {
        set_reason(service, error->message);
    }
}

static void await_spool(Service *service)
{
    service->doorman = doorman_new(service->loop, lend_socket(service), service->settings.site,
                                   (const char **)&service->reason);
    uv_timer_init(service->loop, &service->retry);
    service->retry.data = service;
    uv_timer_start(&service->retry, try_spool, RETRY_MS, RETRY_MS);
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
    service->spool = spool_open(service->settings.spool_folder, error);
    while (service->spool && !service->stops && serve(service, error)) {
        g_clear_pointer(&service->spool, spool_close);
        if (!service->stops) {
            await_spool(service);
        }
    }
    spool_close(service->spool);
    return service->stops;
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
    const bool ran = take_turns(&service, error);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        uv_close((uv_handle_t *)&service.signals[i], NULL);
    }
    uv_run(service.loop, UV_RUN_DEFAULT);
    uv_loop_close(service.loop);
    g_free(service.reason);
    return ran;
}
