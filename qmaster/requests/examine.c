/* PROC_EXAMINE: has hosts probed side by side, and answers when all have or their time is up. */
#include "common/probe/prober.h"
#include "common/text.h"
#include "common/units.h"
#include "qmaster/requests/requests.h"

/* Both keep the answer within one message. */
enum { MOST_PROBES = MAX_LIST - MAX_ITEMS, MOST_PROBE_BYTES = 4 << 20 };

/* It is a GRcBox, as a host may answer after the deadline. */
typedef struct {
    uv_timer_t deadline;
    Call *call; /* NULL once it is answered */
    ExaminedList result;
    guint awaited;
} Round;

typedef struct {
    Round *round;
    guint index; /* into its hosts */
} Visit;

static void round_clear(void *data)
{
    wire_clear(WIRE(ExaminedList), &((Round *)data)->result);
}

static void on_deadline_closed(uv_handle_t *deadline)
{
    g_rc_box_release_full(deadline->data, round_clear);
}

static void finish(uv_timer_t *deadline)
{
    Round *round = deadline->data;
    round->result.end_ms = units_now_ms();
    call_answer(g_steal_pointer(&round->call), &round->result);
    uv_close((uv_handle_t *)deadline, on_deadline_closed);
}

static void count_down(Round *round)
{
    if (--round->awaited == 0 && round->call) {
        finish(&round->deadline);
    }
}

static void on_probed(const void *result, const GError *refusal, void *data)
{
    const Visit *visit = data;
    const Probing *probing = result;
    ExaminedList *list = &visit->round->result;
    Examined *host = &list->hosts.val[visit->index];
    text_set(&host->failure, refusal ? refusal->message : NULL);
    if (!refusal) {
        wire_copy(WIRE(ProbeList), &probing->probes, &host->probes);
        host->clock_ahead_ms =
            probe_clock_ahead(list->start_ms, probing->start_ms, probing->end_ms, units_now_ms());
    }
}

static void end_visit(void *data)
{
    g_autofree Visit *visit = data;
    count_down(visit->round);
    g_rc_box_release_full(visit->round, round_clear);
}

static void on_self_probed(const void *result, const GError *refusal, void *data)
{
    on_probed(result, refusal, data);
    end_visit(data);
}

static Visit *begin_visit(Round *round, const char *host, bool is_local)
{
    *WIRE_PUSH(&round->result.hosts) =
        (Examined){g_strdup(host), g_strdup("its daemon does not answer"), .is_local = is_local};
    round->awaited++;
    Visit visit = {g_rc_box_acquire(round), round->result.hosts.len - 1};
    return g_memdup2(&visit, sizeof visit);
}

static void add_scratch_folders(Probing *probing, const Cluster *cluster, const Host *host)
{
    g_auto(TextList) folders = {0};
    WIRE_EACH (queue, &cluster->queues) {
        const QueueRules *rules = queue->instances[cluster_host_number(cluster, host)].rules;
        if (rules && !text_list_contains(&folders, rules->tmpdir)) {
            text_list_add(&folders, rules->tmpdir);
            probing_add(probing, PROBE_DISK, rules->tmpdir);
        }
    }
}

static void visit_host(Round *round, Qmaster *qmaster, const char *name, const Probing *asked)
{
    const Node *node = nodes_find(qmaster->nodes, name);
    const Host *host = cluster_host(qmaster_cluster(qmaster), name);
    if (!host || !node || !node->connection) {
        *WIRE_PUSH(&round->result.hosts) =
            (Examined){g_strdup(name), g_strdup("its execd is not connected")};
        return;
    }
    g_auto(Probing) probing = {0};
    wire_copy(WIRE(Probing), asked, &probing);
    probing_add(&probing, PROBE_NAME, name);
    add_scratch_folders(&probing, qmaster_cluster(qmaster), host);
    g_autofree char *address = connection_remote_address(node->connection);
    connection_call(node->connection, PROC_PROBE, &probing, on_probed,
                    begin_visit(round, name, !address), end_visit);
}

static bool check_examination(const Examination *examination, GError **error)
{
    const Probing *probing = &examination->probing;
    size_t copies = MAX(examination->hosts.len, 1);
    g_autoptr(GBytes) bytes = wire_encode(WIRE(Probing), probing);
    return (probing->patience_s <= MAX_PATIENCE_S && probing->probes.len * copies <= MOST_PROBES &&
            g_bytes_get_size(bytes) * copies <= MOST_PROBE_BYTES) ||
           error_set(error, ROTA_ERROR_LIMIT,
                     "an examination has at most %d probes of %d MiB in all, and %d seconds",
                     MOST_PROBES, MOST_PROBE_BYTES >> 20, MAX_PATIENCE_S);
}

bool handle_examine(const Incoming *request, GError **error)
{
    Examination *examination = request->call->arguments;
    if (!check_examination(examination, error)) {
        return false;
    }
    Round *round = g_rc_box_new(Round);
    *round = (Round){{.data = round}, request->call, {.start_ms = units_now_ms()}, .awaited = 1};
    strangers_list(request->strangers, &round->result);
    uv_timer_init(uv_default_loop(), &round->deadline);
    uint64_t seconds = examination->probing.patience_s + PROBER_GRACE_S + 1;
    uv_timer_start(&round->deadline, finish, seconds * 1000, 0);

    WIRE_EACH (name, &examination->hosts) {
        visit_host(round, request->qmaster, *name, &examination->probing);
    }
    if (examination->hosts.len == 0) {
        probing_add(&examination->probing, PROBE_DISK, request->qmaster->spool_folder);
        prober_start(round->deadline.loop, &examination->probing, on_self_probed,
                     begin_visit(round, g_get_host_name(), true));
    }
    count_down(round);
    return true;
}
