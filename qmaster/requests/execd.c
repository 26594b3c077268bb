/* PROC_REGISTER, PROC_REPORT and PROC_LOAD: what execds call. */
#include "common/attribute_rules.h"
#include "common/text.h"
#include "qmaster/figures/notices.h"
#include "qmaster/fleets/fleets.h"
#include "qmaster/hosts/faults.h"
#include "qmaster/hosts/instances.h"
#include "qmaster/hosts/loads.h"
#include "qmaster/requests/requests.h"
#include "qmaster/runs/launch.h"
#include "qmaster/runs/runs.h"

static bool offers_the_same(const Hardware *one, const Hardware *other)
{
    return g_strcmp0(one->arch, other->arch) == 0 && one->sockets == other->sockets &&
           one->cores == other->cores && one->threads == other->threads &&
           one->slots == other->slots && one->memory == other->memory &&
           one->containment == other->containment &&
           wire_equal(WIRE(GpuList), &one->gpus, &other->gpus);
}

static bool check_registration(const Incoming *request, GError **error)
{
    const Registration *registration = request->call->arguments;
    const Node *node = nodes_find(request->qmaster->nodes, registration->host);
    /* New jobs get ids above those that it holds, and one host must not use them all up. */
    const uint32_t highest =
        MAX(journal_counters(request->qmaster->journal)->last_job, JOB_MAX_ID / 2);
    WIRE_EACH (run, &registration->runs) {
        if (run->job > highest) {
            return error_set(
                error, ROTA_ERROR_INVALID,
                "this cluster has had no job %u; remove its folder from the execd's spool",
                run->job);
        }
    }
    if (!attribute_is_name(registration->host) || registration->hardware.memory < 0) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "\"%s\" can't be a host's name; give the execd another with --name",
                         registration->host);
    }
    /* After a reboot this lasts until the old connection is found dead. */
    if (node && node->connection &&
        !g_str_equal(node->record.incarnation, registration->incarnation)) {
        return error_set(error, ROTA_ERROR_CONFLICT, "another execd is connected as %s",
                         registration->host);
    }
    return true;
}

bool handle_register(const Incoming *request, GError **error)
{
    Qmaster *qmaster = request->qmaster;
    Registration *registration = request->call->arguments;
    Node *node = nodes_find(qmaster->nodes, registration->host);
    if (!check_registration(request, error)) {
        /* Anything sent on the old connection shows at once if its host has rebooted. */
        if (node && node->connection) {
            journal_call(qmaster->journal, node->connection, PROC_SET_GOAL, &(RunGoal){0});
        }
        return false;
    }
    node = nodes_get(qmaster->nodes, registration->host);
    if (node->connection) {
        connection_close(node->connection);
    }
    node->connection = request->call->connection;
    wire_clear(WIRE(HostSettings), &node->settings);
    node_hear(node);
    *request->node = node;
    g_message("host %s is up", node->record.name);
    notices_add_host(qmaster, node);
    fleets_stir(qmaster);
    request_answer(request, NULL);
    runs_reconcile(qmaster, node, registration);

    HostRecord *record = &node->record;
    qmaster->hardware_changed = qmaster->hardware_changed ||
                                !offers_the_same(&record->hardware, &registration->hardware) ||
                                !cluster_host(qmaster_cluster(qmaster), record->name);
    if (g_strcmp0(record->incarnation, registration->incarnation) != 0) {
        instances_restart(qmaster, node);
    }
    text_set(&record->incarnation, registration->incarnation);
    wire_clear(WIRE(Hardware), &record->hardware);
    wire_copy(WIRE(Hardware), &registration->hardware, &record->hardware);
    node_save(node, qmaster->journal);
    node_update_ledger(node, scheduler_ledger(qmaster->scheduler));
    loads_take(qmaster, node, &registration->load);
    instances_refresh(qmaster, node);
    launch_configure(qmaster, node);
    return true;
}

bool handle_report(const Incoming *request, GError **error)
{
    const Report *report = request->call->arguments;
    if ((guint)report->outcome.cause > END_OUT_OF_MEMORY) {
        return error_set(error, ROTA_ERROR_INVALID, "the report has an unknown cause");
    }
    /* An unknown run was reported before, or given up. */
    Run *run = job_table_find_run(request->qmaster->jobs, report->run);
    if (run && runs_node(request->qmaster, run) == *request->node) {
        runs_end(request->qmaster, run, &report->outcome);
    }
    return request_answer(request, NULL);
}

bool handle_load(const Incoming *request, G_GNUC_UNUSED GError **error)
{
    loads_take(request->qmaster, *request->node, request->call->arguments);
    instances_refresh(request->qmaster, *request->node);
    faults_note_health(request->qmaster, *request->node);
    /* The answer renews leases, which a leader that has been replaced must not do. */
    if ((*request->node)->shortest_lease_s != 0) {
        return request_answer(request, NULL);
    }
    call_answer(request->call, NULL);
    return true;
}
