#include "qmaster/fleets/power.h"

#include "common/text.h"
#include "common/units.h"
#include "qmaster/figures/notices.h"
#include "qmaster/hosts/instances.h"
#include "qmaster/hosts/loads.h"
#include "qmaster/runs/runs.h"

static void drain(Qmaster *qmaster, Node *node, const char *reason)
{
    node_drain(node, qmaster->journal, scheduler_ledger(qmaster->scheduler), reason, "rota");
    notices_add_host(qmaster, node);
}

void power_set(Qmaster *qmaster, Node *node, Power power)
{
    static const char *const words[] = {"static", "off", "starting", "on", "stopping"};
    g_message("host %s is %s", node->record.name, words[power]);
    node->record.power = power;
    node->switched_monotonic_us = node->needed_monotonic_us = g_get_monotonic_time();
    if (node->program != PROGRAM_RUNS) {
        node->program =
            power == POWER_STARTING || power == POWER_STOPPING ? PROGRAM_OWED : PROGRAM_DONE;
    }
    node_save(node, qmaster->journal);
    node_update_ledger(node, scheduler_ledger(qmaster->scheduler));
    notices_add_host(qmaster, node);
    fleets_stir(qmaster);
}

void power_forgive(Qmaster *qmaster, Node *node)
{
    if (node->record.has_failed) {
        drain(qmaster, node, NULL);
    }
}

static bool is_drained_by_admin(const Node *node)
{
    const Drain *drain = node->record.drain;
    return drain && !drain->by_health_check && !node->record.has_failed;
}

static void mark_down(Qmaster *qmaster, Node *node, const char *reason)
{
    if (!is_drained_by_admin(node)) {
        drain(qmaster, node, reason);
        node->record.drain->is_down = node->record.has_failed = true;
        node_save(node, qmaster->journal);
    }
}

/* The suspend program clears up whatever the start has left. */
static void fail_start(Qmaster *qmaster, Fleet *fleet, Node *node, const char *reason)
{
    FleetRecord *record = &fleet->record;
    g_free(record->last_failure);
    record->last_failure = g_strdup_printf("%s: %s", node->record.name, reason);
    mark_down(qmaster, node, reason);
    power_set(qmaster, node, POWER_STOPPING);
    qmaster->fleets->is_unsaved = true;
    if (++record->failures >= value_from_limit(fleet->group->max_failures) &&
        !fleet_is_protected(fleet)) {
        record->protected_ms = units_now_ms();
        g_warning(
            "host group %s is in protected mode, as %u hosts in a row failed to come up; mend "
            "the cause, and run \"rota demand clear %s\"",
            record->group, record->failures, record->group);
        notices_add(qmaster, (Notice){.kind = NOTICE_CLUSTER});
    }
}

/* A host that fails its health check has not come up. */
static bool has_come_up(const Node *node)
{
    return power_has_jobs(node) ||
           (node_is_ready(node) && (!node->record.drain || is_drained_by_admin(node)));
}

static void review_start(Qmaster *qmaster, Fleet *fleet, Node *node)
{
    const int64_t timeout_s = fleet->group->resume.timeout_s;
    if (has_come_up(node)) {
        power_set(qmaster, node, POWER_ON);
        if (!fleet_is_protected(fleet) && fleet->record.failures > 0) {
            fleet->record.failures = 0;
            qmaster->fleets->is_unsaved = true;
        }
    } else if (node->program == PROGRAM_DONE &&
               fleets_is_over(qmaster->fleets, node->switched_monotonic_us, timeout_s)) {
        const Drain *ailing = node->connection ? node->record.drain : NULL;
        g_autofree char *reason =
            g_strdup_printf("it did not come up within %s%s%.1024s", units_time(timeout_s).text,
                            ailing ? ": " : "", ailing ? ailing->reason : "");
        fail_start(qmaster, fleet, node, reason);
    }
}

/* Once the program has succeeded the host is gone, even if its connection does not show it. */
static void review_stop(Qmaster *qmaster, const Fleet *fleet, Node *node)
{
    Fleets *fleets = qmaster->fleets;
    const int64_t since_us = node->switched_monotonic_us;
    if (node->program == PROGRAM_FAILED &&
        (!node->record.drain || fleets_is_over(fleets, since_us, fleet->group->retry_s))) {
        node->program = PROGRAM_OWED;
    }
    if (node->program != PROGRAM_DONE ||
        (node->connection && !fleets_is_over(fleets, since_us, fleet->group->suspend.timeout_s))) {
        return;
    }
    node_hang_up(node, scheduler_ledger(qmaster->scheduler));
    runs_lose_host(qmaster, node, "its host went away, and was switched off");
    if (node->record.drain && node->record.drain->by_health_check) {
        drain(qmaster, node, NULL);
    }
    power_set(qmaster, node, POWER_OFF);
    loads_apply(qmaster, node);
    instances_refresh(qmaster, node);
}

void power_review(Qmaster *qmaster, Fleet *fleet, Node *node)
{
    const Power power = node->record.power;
    if (power == POWER_STARTING) {
        review_start(qmaster, fleet, node);
    } else if (power == POWER_STOPPING) {
        review_stop(qmaster, fleet, node);
    } else if (power == POWER_OFF && node->connection && connection_is_open(node->connection)) {
        power_forgive(qmaster, node);
        power_set(qmaster, node, POWER_ON);
    } else if (node->record.has_failed && !fleet_is_protected(fleet) &&
               fleets_is_over(qmaster->fleets, node->switched_monotonic_us,
                              fleet->group->retry_s)) {
        power_forgive(qmaster, node);
    }
}

void power_note_program(Qmaster *qmaster, Fleet *fleet, Node *node, const char *failure)
{
    node->program = PROGRAM_DONE;
    if (failure && node->record.power == POWER_STARTING && !has_come_up(node)) {
        g_autofree char *reason = g_strconcat("the resume program ", failure, NULL);
        fail_start(qmaster, fleet, node, reason);
    } else if (failure && node->record.power == POWER_STOPPING) {
        g_autofree char *reason = g_strconcat("the suspend program ", failure, NULL);
        mark_down(qmaster, node, reason);
        node->program = PROGRAM_FAILED;
        node->switched_monotonic_us = g_get_monotonic_time();
    }
}
