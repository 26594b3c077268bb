#include "qmaster/sched/steps.h"

#include "common/hostlist.h"
#include "complexes/value.h"

static bool is_among(const TextList *hosts, const char *host)
{
    WIRE_EACH (name, hosts) {
        if (hostlist_same_host(*name, host)) {
            return true;
        }
    }
    return false;
}

static bool check_hosts(const Placement *placement, const Needs *needs, GError **error)
{
    WIRE_EACH (name, &needs->required_hosts) {
        bool found = false;
        for (guint i = 0; i < placement->shares.len && !found; i++) {
            found = hostlist_same_host(*name, placement->shares.val[i].host);
        }
        if (!found) {
            return error_set_about(error, ROTA_ERROR_NO_HOST, *name,
                                   "the job has no slot on host \"%s\"", *name);
        }
    }
    return needs->min_hosts <= placement->shares.len ||
           error_set_about(error, ROTA_ERROR_IMPOSSIBLE, "hosts",
                           "the step asks for %u hosts, and its job has %u", needs->min_hosts,
                           placement->shares.len);
}

static uint32_t room_in(const Share *share, ShareUse use, const StepRequest *request)
{
    const Needs *needs = &request->spec.needs;
    uint32_t taken = request->info.overlaps ? 0 : MIN(use.slots, share->slots);
    if (use.closed || is_among(&needs->excluded_hosts, share->host) || taken == share->slots ||
        (request->whole_shares && taken > 0)) {
        return 0;
    }
    return request->overcommits ? STEP_MAX_TASKS_PER_HOST
                                : (share->slots - taken) / MAX(needs->slots_per_task, 1);
}

/* With no uses, as if it were the only step. Returns on how many hosts it is. */
static guint choose(const Placement *placement, const ShareUse *uses, const StepRequest *request,
                    Opening *openings)
{
    const Needs *needs = &request->spec.needs;
    Shape shape = shape_of(needs, NULL);
    shape.round_robin = true;
    for (guint i = 0; i < placement->shares.len; i++) {
        const Share *share = &placement->shares.val[i];
        openings[i] = (Opening){i, room_in(share, uses ? uses[i] : (ShareUse){0}, request), true,
                                is_among(&needs->required_hosts, share->host)};
    }
    return allocation_choose(&shape, openings, placement->shares.len, MAX_TASK);
}

bool steps_lay_out(const Placement *placement, const ShareUse *uses, const StepRequest *request,
                   StepPartList *parts, GError **error)
{
    const Needs *needs = &request->spec.needs;
    if (!check_hosts(placement, needs, error)) {
        return false;
    }
    g_autofree Opening *openings = g_new(Opening, placement->shares.len);
    guint count = choose(placement, uses, request, openings);
    if (count == 0) {
        return choose(placement, NULL, request, openings) > 0
                   ? error_set(error, ROTA_ERROR_CONFLICT,
                               "the job's other steps hold the slots, or their hosts are down")
                   : error_set_about(
                         error, ROTA_ERROR_IMPOSSIBLE, "slots",
                         "the step asks for more slots than its job has on those hosts");
    }
    for (const Opening *opening = openings; opening < openings + count; opening++) {
        const Share *share = &placement->shares.val[opening->host];
        uint32_t free = share->slots - (request->info.overlaps ? 0 : uses[opening->host].slots);
        uint64_t wanted = (uint64_t)opening->tasks * MAX(needs->slots_per_task, 1);
        uint32_t slots = request->whole_shares ? free : MIN(wanted, free);
        if (share->memory > 0 &&
            MAX(needs->memory_per_host, value_multiply(needs->memory_per_slot, slots)) >
                share->memory) {
            return error_set_about(error, ROTA_ERROR_IMPOSSIBLE, "memory",
                                   "the step asks for more memory than its job has on %s",
                                   share->host);
        }
        *WIRE_PUSH(parts) = (StepPart){.host = share->host, opening->tasks, slots};
    }
    return true;
}
