#include "execd/gear/packing.h"

typedef struct {
    Topology *topology;
    CpuSet *free;
    CpuSet *chosen;
    CpuSet *scratch;
} Packing;

static int room_in(const Packing *packing, hwloc_obj_t object)
{
    hwloc_bitmap_and(packing->scratch, packing->free, object->cpuset);
    return hwloc_bitmap_weight(packing->scratch);
}

static int take_all(Packing *packing, hwloc_obj_t object)
{
    int count = room_in(packing, object);
    hwloc_bitmap_or(packing->chosen, packing->chosen, packing->scratch);
    hwloc_bitmap_andnot(packing->free, packing->free, object->cpuset);
    return count;
}

/* Of two with the same room, the one in the fuller surroundings leaves more that is whole. */
static bool is_tighter(const Packing *packing, hwloc_obj_t one, hwloc_obj_t other)
{
    for (; one && other && one != other; one = one->parent, other = other->parent) {
        int difference = room_in(packing, one) - room_in(packing, other);
        if (difference != 0) {
            return difference < 0;
        }
    }
    return false;
}

/* The smallest kind of part of `whole` that has room, and of those the tightest. */
static hwloc_obj_t find_fit(const Packing *packing, hwloc_obj_t whole, int count)
{
    Topology *topology = packing->topology;
    hwloc_obj_t best = NULL;
    for (int depth = hwloc_topology_get_depth(topology) - 1; depth > whole->depth && !best;
         depth--) {
        for (hwloc_obj_t part = NULL; (part = hwloc_get_next_obj_inside_cpuset_by_depth(
                                           topology, whole->cpuset, depth, part));) {
            if (room_in(packing, part) >= count && (!best || is_tighter(packing, part, best))) {
                best = part;
            }
        }
    }
    return best;
}

static hwloc_obj_t find_roomiest_child(const Packing *packing, hwloc_obj_t whole)
{
    hwloc_obj_t best = whole->first_child;
    for (hwloc_obj_t child = best; child; child = child->next_sibling) {
        best = room_in(packing, child) > room_in(packing, best) ? child : best;
    }
    return best;
}

/* Takes up to `count` of those in `area`, and returns how many. A NUMA node needs no case of its
 * own, as hwloc hangs it on an object with just its processors. */
static int pack(Topology *topology, const CpuSet *area, int count, CpuSet *chosen)
{
    g_autoptr(CpuSet) free = hwloc_bitmap_alloc();
    g_autoptr(CpuSet) scratch = hwloc_bitmap_alloc();
    hwloc_bitmap_andnot(free, area, chosen);
    Packing packing = {topology, free, chosen, scratch};
    hwloc_obj_t whole = hwloc_get_root_obj(topology);
    count = MIN(count, room_in(&packing, whole));
    int left = count;
    while (left > 0 && room_in(&packing, whole) > left) {
        hwloc_obj_t fit = find_fit(&packing, whole, left);
        if (fit) {
            whole = fit;
        } else {
            left -= take_all(&packing, find_roomiest_child(&packing, whole));
        }
    }
    if (left > 0) {
        take_all(&packing, whole);
    }
    return count;
}

/* Each GPU gets an equal part near it. What is not free there goes near the others. */
static void pack_near_gpus(Topology *topology, const CpuSet *area, int count, const CoreWish *wish,
                           CpuSet *chosen)
{
    g_autoptr(CpuSet) near_any = hwloc_bitmap_alloc();
    for (guint first = 0, next = 0; first < wish->near.len; first = next) {
        const IdList *ids = &wish->near.val[first];
        while (next < wish->near.len && wire_equal(WIRE(IdList), ids, &wish->near.val[next])) {
            next++;
        }
        g_autoptr(CpuSet) near = cpu_set_from_ids(ids);
        hwloc_bitmap_and(near, near, area);
        hwloc_bitmap_or(near_any, near_any, near);
        guint gpus = wish->near.len - first;
        count -= pack(topology, near, (int)((count * (next - first) + gpus - 1) / gpus), chosen);
    }
    count -= pack(topology, near_any, count, chosen);
    pack(topology, area, count, chosen);
}

/* ---- Prices ---- */

enum { PRICE_BUSY_CORE = 1, PRICE_SECOND_THREAD = 2, PRICE_OF_LOAD = 4 };

/* Adds those of a core's threads that may be taken to `offered`. One stands for a whole core. */
static void price_core(const CpuSet *threads, const uint64_t *loads, const CoreWish *wish,
                       uint64_t *prices, CpuSet *offered)
{
    uint64_t sum = 0;
    EACH_CPU (cpu, threads) {
        sum += loads[cpu];
    }
    uint32_t idle = 0;
    EACH_CPU (cpu, threads) {
        hwloc_bitmap_set(offered, cpu);
        prices[cpu] = PRICE_OF_LOAD * (wish->unit == SLOT_IS_CORE ? sum : loads[cpu]);
        if (wish->unit == SLOT_IS_CORE) {
            return;
        }
        idle += loads[cpu] < LOAD_RUNNING;
        if (wish->threads_per_core && idle > wish->threads_per_core) {
            prices[cpu] += PRICE_SECOND_THREAD + PRICE_OF_LOAD * LOAD_BESIDE;
        } else if (wish->threads_per_core && sum > loads[cpu]) {
            prices[cpu] += PRICE_BUSY_CORE;
        }
    }
}

static void take_cheapest(CpuSet *offered, const uint64_t *prices, CpuSet *cheapest)
{
    uint64_t lowest = UINT64_MAX;
    EACH_CPU (cpu, offered) {
        if (prices[cpu] < lowest) {
            lowest = prices[cpu];
            hwloc_bitmap_zero(cheapest);
        }
        if (prices[cpu] == lowest) {
            hwloc_bitmap_set(cheapest, cpu);
        }
    }
    hwloc_bitmap_andnot(offered, offered, cheapest);
}

CpuSet *packing_choose(Topology *topology, const CpuSet *within, const uint64_t *loads,
                       const CoreWish *wish)
{
    g_autofree uint64_t *prices = g_new(uint64_t, hwloc_bitmap_last(topology_all(topology)) + 1);
    g_autoptr(CpuSet) offered = hwloc_bitmap_alloc();
    g_autoptr(CpuSet) some = hwloc_bitmap_alloc();
    EACH_CORE (core, topology) {
        hwloc_bitmap_and(some, core->cpuset, within);
        price_core(some, loads, wish, prices, offered);
    }

    CpuSet *chosen = hwloc_bitmap_alloc();
    const int count = (int)MIN(wish->slots, (uint32_t)hwloc_bitmap_weight(offered));
    while (hwloc_bitmap_weight(chosen) < count) {
        take_cheapest(offered, prices, some);
        int part = MIN(count - hwloc_bitmap_weight(chosen), hwloc_bitmap_weight(some));
        pack_near_gpus(topology, some, part, wish, chosen);
    }
    EACH_CORE (core, topology) {
        if (wish->unit == SLOT_IS_CORE && hwloc_bitmap_intersects(core->cpuset, chosen)) {
            hwloc_bitmap_or(chosen, chosen, core->cpuset);
        }
    }
    hwloc_bitmap_and(chosen, chosen, within);
    return chosen;
}

void packing_thin(Topology *topology, CpuSet *set, uint32_t threads_per_core)
{
    EACH_CORE (core, topology) {
        uint32_t kept = 0;
        EACH_CPU (cpu, core->cpuset) {
            if (hwloc_bitmap_isset(set, cpu) && ++kept > threads_per_core) {
                hwloc_bitmap_clr(set, cpu);
            }
        }
    }
}
