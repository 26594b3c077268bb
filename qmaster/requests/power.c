/* PROC_CONTROL_POWER: starts and stops dynamic hosts by hand, and clears protected mode. */
#include "qmaster/fleets/power.h"

#include "common/hostlist.h"
#include "qmaster/audit.h"
#include "qmaster/figures/notices.h"

static bool check_host(const Qmaster *qmaster, PowerVerb verb, const char *name, GError **error)
{
    const Fleet *fleet = fleets_find(qmaster, name);
    if (!fleet) {
        return error_set_about(error, ROTA_ERROR_NO_HOST, name, "there is no dynamic host \"%s\"",
                               name);
    }
    const Node *node = nodes_get(qmaster->nodes, name);
    const Power power = node->record.power;
    if (verb == POWER_START_HOSTS ? power == POWER_STOPPING
                                  : node->program == PROGRAM_RUNS && power != POWER_STOPPING) {
        return error_set(error, ROTA_ERROR_WRONG_STATE, "%s is being %s; try again when it is %s",
                         name, power == POWER_STOPPING ? "stopped" : "started",
                         power == POWER_STOPPING ? "off" : "on");
    }
    return verb == POWER_START_HOSTS || !node->connection || !power_has_jobs(node) ||
           error_set(error, ROTA_ERROR_WRONG_STATE,
                     "%s has jobs; drain it, and it is stopped once they have ended", name);
}

static void switch_host(Qmaster *qmaster, PowerVerb verb, const char *name)
{
    Node *node = nodes_get(qmaster->nodes, name);
    const Power power = node->record.power;
    if (verb == POWER_START_HOSTS && power == POWER_OFF) {
        power_forgive(qmaster, node);
        power_set(qmaster, node, POWER_STARTING);
    } else if (verb == POWER_STOP_HOSTS && power != POWER_OFF && power != POWER_STOPPING) {
        power_set(qmaster, node, POWER_STOPPING);
    }
}

static bool check_group(const Qmaster *qmaster, G_GNUC_UNUSED PowerVerb verb, const char *name,
                        GError **error)
{
    return g_hash_table_contains(qmaster->fleets->all, name) ||
           error_set_about(error, ROTA_ERROR_NO_HOST, name,
                           "there is no host group \"%s\" with dynamic hosts", name);
}

static void clear_group(Qmaster *qmaster, G_GNUC_UNUSED PowerVerb verb, const char *name)
{
    Fleet *fleet = g_hash_table_lookup(qmaster->fleets->all, name);
    fleet->record.failures = 0;
    fleet->record.protected_ms = 0;
    qmaster->fleets->is_unsaved = true;
    BITMAP_EACH (host, fleet->group->dynamic, fleet->group->dynamic) {
        power_forgive(qmaster,
                      nodes_get(qmaster->nodes, qmaster_cluster(qmaster)->hosts.val[host].name));
    }
    notices_add(qmaster, (Notice){.kind = NOTICE_CLUSTER});
}

static const struct {
    bool (*check)(const Qmaster *qmaster, PowerVerb verb, const char *name, GError **error);
    void (*act)(Qmaster *qmaster, PowerVerb verb, const char *name);
    const char *action;
    const char *kind;
} verbs[] = {
    [POWER_START_HOSTS] = {check_host, switch_host, "start", "host "},
    [POWER_STOP_HOSTS] = {check_host, switch_host, "stop", "host "},
    [POWER_CLEAR_GROUPS] = {check_group, clear_group, "clear", "hostgroup "},
};

bool handle_control_power(const Incoming *request, GError **error)
{
    const PowerControl *control = request->call->arguments;
    const PowerVerb verb = control->verb;
    if ((guint)verb >= G_N_ELEMENTS(verbs)) {
        return error_set(error, ROTA_ERROR_INVALID, "there is no such action");
    }
    WIRE_EACH (name, &control->names) {
        if (!verbs[verb].check(request->qmaster, verb, *name, error)) {
            return false;
        }
    }
    WIRE_EACH (name, &control->names) {
        verbs[verb].act(request->qmaster, verb, *name);
    }
    fleets_stir(request->qmaster);
    g_autofree char *names = hostlist_fold(&control->names);
    g_autofree char *object = g_strconcat(verbs[verb].kind, names, NULL);
    audit_note(request, verbs[verb].action, object, NULL);
    return request_answer(request, NULL);
}
