#include "common/probe/probe.h"

#include "common/site.h"
#include "common/text.h"
#include "common/units.h"

#include <ifaddrs.h>
#include <pwd.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Each kind has its own, so that a dead name server does not hide a full disk. */
enum { THREADS_PER_KIND = 8 };

/* What the threads share. It is freed only if none of them hangs. */
typedef struct {
    GMutex lock;
    GCond changed;
    guint open;
    ProbeList probes;
    GMutex client_lock;
    Client *client;
} Bench;

void probing_add(Probing *probing, ProbeKind kind, const char *subject)
{
    *WIRE_PUSH(&probing->probes) = (Probe){kind, g_strdup(subject)};
}

int64_t probe_clock_ahead(int64_t asked_ms, int64_t start_ms, int64_t end_ms, int64_t heard_ms)
{
    return end_ms > heard_ms ? end_ms - heard_ms : MIN(start_ms - asked_ms, 0);
}

bool probe_qmaster(Client *client, GError **error)
{
    ReservationList any = {0};
    client_set_patience(client, 0);
    bool reached = client_call(client, PROC_GET_RESERVATIONS, NULL, &any, error);
    wire_clear(WIRE(ReservationList), &any);
    return reached;
}

static bool try_qmaster(Bench *bench, G_GNUC_UNUSED Probe *probe, GError **error)
{
    g_mutex_lock(&bench->client_lock);
    bool reached = probe_qmaster(bench->client, error);
    g_mutex_unlock(&bench->client_lock);
    return reached;
}

static void add_address(TextList *list, const struct sockaddr *address)
{
    char digits[NI_MAXHOST];
    if (address && list->len < MAX_ITEMS &&
        getnameinfo(address, sizeof(struct sockaddr_in6), digits, sizeof digits, NULL, 0,
                    NI_NUMERICHOST) == 0) {
        text_list_add(list, digits);
    }
}

static bool try_addresses(G_GNUC_UNUSED Bench *bench, Probe *probe, GError **error)
{
    struct ifaddrs *interfaces = NULL;
    if (getifaddrs(&interfaces) != 0) {
        return error_set_errno(error, "can't list the addresses");
    }
    g_auto(TextList) found = {0};
    for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next) {
        add_address(&found, each->ifa_addr);
    }
    freeifaddrs(interfaces);
    probe->text = text_list_join(&found, " ");
    return true;
}

static bool try_name(G_GNUC_UNUSED Bench *bench, Probe *probe, GError **error)
{
    g_autoptr(AddressList) addresses = site_resolve(probe->subject, error);
    g_auto(TextList) found = {0};
    for (const AddressList *each = addresses; each; each = each->ai_next) {
        add_address(&found, each->ai_addr);
    }
    probe->text = text_list_join(&found, " ");
    return addresses != NULL;
}

static bool try_port(G_GNUC_UNUSED Bench *bench, Probe *probe, GError **error)
{
    g_autoptr(AddressList) addresses = site_resolve(probe->subject, error);
    int cause = 0;
    for (const AddressList *each = addresses; each; each = each->ai_next) {
        int caller = socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        cause = caller >= 0 && connect(caller, each->ai_addr, each->ai_addrlen) == 0 ? 0 : errno;
        close(caller);
        if (cause == 0) {
            return true;
        }
    }
    return addresses && error_set(error, ROTA_ERROR_UNREACHABLE, "%s", g_strerror(cause));
}

static bool try_user(G_GNUC_UNUSED Bench *bench, Probe *probe, GError **error)
{
    struct passwd entry;
    struct passwd *found = NULL;
    char strings[16384];
    int cause = getpwnam_r(probe->subject, &entry, strings, sizeof strings, &found);
    if (!found) {
        return error_set(error, ROTA_ERROR_INVALID, "%s",
                         cause ? g_strerror(cause) : "there is no such user");
    }
    probe->text = g_strdup_printf("uid %u and gid %u", found->pw_uid, found->pw_gid);
    return true;
}

static bool try_disk(G_GNUC_UNUSED Bench *bench, Probe *probe, GError **error)
{
    struct statvfs disk;
    if (statvfs(probe->subject, &disk) != 0) {
        return error_set(error, ROTA_ERROR_SYSTEM, "%s", g_strerror(errno));
    }
    probe->free_bytes = (int64_t)(disk.f_bavail * disk.f_frsize);
    probe->free_files = disk.f_files ? (int64_t)MIN(disk.f_favail, INT64_MAX) : UNLIMITED;
    if (disk.f_flag & ST_RDONLY) {
        return error_set(error, ROTA_ERROR_DENIED, "it is mounted read-only");
    }
    return probe->kind != PROBE_RUN_DISK || !(disk.f_flag & ST_NOEXEC) ||
           error_set(error, ROTA_ERROR_DENIED, "it is mounted noexec, and scripts run from it");
}

static bool (*const tries[])(Bench *bench, Probe *probe, GError **error) = {
    [PROBE_QMASTER] = try_qmaster, [PROBE_ADDRESSES] = try_addresses, [PROBE_NAME] = try_name,
    [PROBE_PORT] = try_port,       [PROBE_USER] = try_user,           [PROBE_DISK] = try_disk,
    [PROBE_RUN_DISK] = try_disk,
};

static void work(void *item, void *data)
{
    Bench *bench = data;
    Probe *shared = item;
    g_mutex_lock(&bench->lock);
    shared->state = PROBE_HUNG;
    g_mutex_unlock(&bench->lock);

    Probe own = {shared->kind, shared->subject, PROBE_DONE};
    g_autoptr(GError) error = NULL;
    if (!tries[own.kind](bench, &own, &error)) {
        own.state = PROBE_FAILED;
        text_set(&own.text, error->message);
    }

    g_mutex_lock(&bench->lock);
    g_free(shared->text);
    *shared = own;
    bench->open--;
    g_cond_signal(&bench->changed);
    g_mutex_unlock(&bench->lock);
}

void probing_run(Probing *probing, Client *client)
{
    gint64 deadline_us =
        g_get_monotonic_time() + MIN(probing->patience_s, MAX_PATIENCE_S) * G_TIME_SPAN_SECOND;
    probing->start_ms = units_now_ms();
    Bench *bench = g_new(Bench, 1);
    *bench = (Bench){.probes = probing->probes, .client = client};
    GThreadPool *pools[G_N_ELEMENTS(tries)];
    for (size_t i = 0; i < G_N_ELEMENTS(pools); i++) {
        pools[i] = g_thread_pool_new(work, bench, THREADS_PER_KIND, FALSE, NULL);
    }

    g_mutex_lock(&bench->lock);
    WIRE_EACH (probe, &bench->probes) {
        probe->state = PROBE_UNTRIED; /* as stays a kind of a later release */
        if ((guint)probe->kind < G_N_ELEMENTS(pools)) {
            bench->open++;
            g_thread_pool_push(pools[probe->kind], probe, NULL);
        }
    }
    while (bench->open > 0 && g_cond_wait_until(&bench->changed, &bench->lock, deadline_us)) {
    }
    bool finished = bench->open == 0;
    probing->probes = (ProbeList){0};
    wire_copy(WIRE(ProbeList), &bench->probes, &probing->probes);
    g_mutex_unlock(&bench->lock);
    probing->end_ms = units_now_ms();

    for (size_t i = 0; i < G_N_ELEMENTS(pools); i++) {
        g_thread_pool_free(pools[i], TRUE, finished);
    }
    if (finished) {
        wire_clear(WIRE(ProbeList), &bench->probes);
        client_free(bench->client);
        g_free(bench);
    }
}
