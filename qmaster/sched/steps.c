#include "qmaster/sched/steps.h"

#include "common/hostlist.h"
#include "common/text.h"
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

static bool is_on_offer(const GpuGrant *gpu, const ShareUse *use, const StepRequest *request)
{
    const char *type = request->gpus->type;
    return gpu->use == GPU_WHOLE &&
           (!text_is_set(type) || g_ascii_strcasecmp(type, gpu->type) == 0) &&
           (request->info.overlaps || !text_list_contains(&use->gpus, gpu->id));
}

static uint64_t gpus_wanted(const StepGpus *gpus, uint32_t tasks, guint hosts)
{
    return gpus->scope == STEP_GPUS_PER_TASK ? (uint64_t)gpus->count * tasks
           : gpus->scope == STEP_GPUS_IN_ALL ? gpus->count / hosts
                                             : gpus->count;
}

/* For how many tasks the share has GPUs. */
static uint32_t room_by_gpus(const Share *share, const ShareUse *use, const StepRequest *request,
                             guint hosts)
{
    if (!request->gpus || request->gpus->count == 0) {
        return MAX_TASK;
    }
    uint32_t free = 0;
    WIRE_EACH (gpu, &share->gpus) {
        free += is_on_offer(gpu, use, request);
    }
    return request->gpus->scope == STEP_GPUS_PER_TASK     ? free / request->gpus->count
           : free >= gpus_wanted(request->gpus, 1, hosts) ? MAX_TASK
                                                          : 0;
}

GpuGrantList steps_choose_gpus(const Share *share, const ShareUse *use, const StepRequest *request,
                               const StepPart *part, guint hosts)
{
    GpuGrantList chosen = {0};
    WIRE_EACH (gpu, &share->gpus) {
        if (is_on_offer(gpu, use, request) &&
            chosen.len < gpus_wanted(request->gpus, part->tasks, hosts)) {
            *WIRE_PUSH(&chosen) = *gpu;
        }
    }
    return chosen;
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

/* `hosts` is how many it must take, or 0. */
static guint choose_on(const Placement *placement, const ShareUse *uses, const StepRequest *request,
                       guint hosts, Opening *openings)
{
    const Needs *needs = &request->spec.needs;
    Needs counts = *needs;
    counts.min_hosts = hosts ? hosts : needs->min_hosts;
    counts.max_hosts = hosts ? hosts : needs->max_hosts;
    Shape shape = shape_of(&counts, NULL);
    shape.round_robin = true;
    for (guint i = 0; i < placement->shares.len; i++) {
        const Share *share = &placement->shares.val[i];
        const ShareUse use = uses ? uses[i] : (ShareUse){0};
        uint32_t room =
            MIN(room_in(share, use, request), room_by_gpus(share, &use, request, hosts));
        openings[i] = (Opening){i, room, true, is_among(&needs->required_hosts, share->host)};
    }
    return allocation_choose(&shape, openings, placement->shares.len, MAX_TASK);
}

/* With no uses, as if it were the only step. Returns on how many hosts it is. A number of GPUs in
 * all goes to the fewest hosts that can give equal parts. */
static guint choose(const Placement *placement, const ShareUse *uses, const StepRequest *request,
                    Opening *openings)
{
    const Needs *needs = &request->spec.needs;
    if (!request->gpus || request->gpus->scope != STEP_GPUS_IN_ALL || request->gpus->count == 0) {
        return choose_on(placement, uses, request, 0, openings);
    }
    guint most = MIN(placement->shares.len, needs->max_hosts ? needs->max_hosts : MAX_LIST);
    for (guint hosts = MAX(needs->min_hosts, 1); hosts <= most; hosts++) {
        if (request->gpus->count % hosts == 0 &&
            choose_on(placement, uses, request, hosts, openings) == hosts) {
            return hosts;
        }
    }
    return 0;
}

static bool refuse(const Placement *placement, const StepRequest *request, Opening *openings,
                   GError **error)
{
    if (choose(placement, NULL, request, openings) > 0) {
        return error_set(error, ROTA_ERROR_CONFLICT,
                         "the job's other steps hold the slots or GPUs, or their hosts are down");
    }
    StepRequest plain = *request;
    plain.gpus = NULL;
    bool lacks_gpus = choose(placement, NULL, &plain, openings) > 0;
    return error_set_about(error, ROTA_ERROR_IMPOSSIBLE, lacks_gpus ? "gpus" : "slots",
                           "the step asks for more %s than its job has on those hosts",
                           lacks_gpus ? "GPUs, or other ones," : "slots");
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
        return refuse(placement, request, openings, error);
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
