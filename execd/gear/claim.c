#include "execd/gear/claim.h"

#include "execd/gear/packing.h"
#include "execd/gear/patterns.h"

static uint32_t count_units(Topology *topology, SlotUnit unit)
{
    hwloc_obj_type_t type = unit == SLOT_IS_CORE ? HWLOC_OBJ_CORE : HWLOC_OBJ_PU;
    return hwloc_get_nbobjs_by_depth(topology, hwloc_get_type_or_below_depth(topology, type));
}

bool claim_is_for_all(Topology *topology, const HostGear *gear)
{
    return gear->slots > 0 && gear->slots <= count_units(topology, gear->slot_unit);
}

CoreWish claim_wish(Topology *topology, const Launch *launch, const Share *share)
{
    CoreWish wish = {share->slots, launch->gear.slot_unit, launch->spec.binding.threads_per_core};
    WIRE_EACH (gpu, &launch->gear.gpus) {
        if (run_gpu_grant(share, gpu)) {
            *WIRE_PUSH(&wish.near) = topology_near(topology, gpu);
        }
    }
    return wish;
}

CoreClaim claim_pack(Topology *topology, const uint64_t *loads, const CoreWish *wish)
{
    g_autoptr(CpuSet) set = packing_choose(topology, topology_all(topology), loads, wish);
    CoreClaim claim = {cpu_set_to_ids(set)};
    wire_copy(WIRE(CoreWish), wish, &claim.wish);
    EACH_CORE (core, topology) {
        bool is_wanted = wish->threads_per_core && hwloc_bitmap_intersects(core->cpuset, set);
        EACH_CPU (cpu, core->cpuset) {
            if (is_wanted && !hwloc_bitmap_isset(set, cpu)) {
                *WIRE_PUSH(&claim.beside) = cpu;
            }
        }
    }
    /* Threads that it has for want of more cores are still its slots. */
    if (wish->threads_per_core && (wish->unit == SLOT_IS_CORE || wish->slots == UINT32_MAX)) {
        packing_thin(topology, set, wish->threads_per_core);
    }
    claim.used = cpu_set_to_ids(set);
    return claim;
}

CoreClaim claim_of_cores(Topology *topology, const IdList *indexes, uint32_t threads)
{
    g_auto(CoreList) all = topology_cores(topology, topology_all(topology));
    CoreClaim claim = {.is_bound = true};
    for (guint turn = 0; claim.held.len >= turn; turn++) {
        WIRE_EACH (index, indexes) {
            if (*index < all.len && turn < all.val[*index].processors.len &&
                claim.held.len < threads) {
                *WIRE_PUSH(&claim.held) = all.val[*index].processors.val[turn];
            }
        }
    }
    wire_copy(WIRE(IdList), &claim.held, &claim.used);
    return claim;
}

static IdList find_pattern(Topology *topology, const uint64_t *loads, const Binding *binding,
                           uint32_t slots)
{
    g_auto(CoreList) all = topology_cores(topology, topology_all(topology));
    g_autofree bool *taken = g_new0(bool, all.len);
    WIRE_EACH (core, &all) {
        WIRE_EACH (cpu, &core->processors) {
            taken[core - all.val] |= loads[*cpu] >= LOAD_RUNNING;
        }
    }
    return patterns_choose(&all, taken, binding, slots);
}

CoreClaim claim_make(Topology *topology, const uint64_t *loads, const Launch *launch,
                     const Share *share, bool confines)
{
    const Binding *binding = &launch->spec.binding;
    const uint32_t most = confines && !launch->terms.exclusive ? share->slots : UINT32_MAX;
    bool asks_for_usual = confines && binding->strategy == BIND_LINEAR && binding->count == 0 &&
                          binding->cores.len == 0;
    if (binding->strategy != BIND_NOTHING && !asks_for_usual) {
        g_auto(IdList) cores = find_pattern(topology, loads, binding, share->slots);
        if (cores.len > 0 && cores.len <= most) {
            return claim_of_cores(topology, &cores,
                                  launch->gear.slot_unit == SLOT_IS_CORE ? UINT32_MAX : most);
        }
        g_message("job %u does not get its binding: the cores are %s", launch->run.job,
                  cores.len ? "more than its slots" : "not free");
    }
    if (!confines) {
        return (CoreClaim){0};
    }
    g_auto(CoreWish) wish = claim_wish(topology, launch, share);
    wish.slots = most;
    CoreClaim claim = claim_pack(topology, loads, &wish);
    claim.is_bound = asks_for_usual;
    /* A job that ties itself to the cores that it was told of must keep them. */
    claim.wish.slots = asks_for_usual && binding->use != BINDING_SET ? 0 : claim.wish.slots;
    return claim;
}
