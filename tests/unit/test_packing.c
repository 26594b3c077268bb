/* Which processors a job gets, on made-up machines.
 *
 * A picture has a letter for each hardware thread: . is free, x has a running job, s a suspended
 * one, and b is beside a job that wants its cores alone. In the
 * result, J is the job's, and j is too but is not to be used. Spaces are for the eye.
 */
#include "execd/gear/claim.h"
#include "execd/gear/packing.h"
#include "tests/unit/unit.h"

#define TWO_SOCKETS "pack:2 [numa] l3:2 core:3 pu:1"
#define FOUR_NODES "pack:2 numa:2 core:2 pu:1"
#define SMT "pack:2 [numa] core:3 pu:2(indexes=0,6,1,7,2,8,3,9,4,10,5,11)"

static const struct {
    const char *machine;
    uint32_t slots;
    const char *before;
    const char *after;
    SlotUnit unit;
    Binding binding;
    bool exclusive;
    const char *gpu_nodes[2];
} cases[] = {
    {TWO_SOCKETS, 1, "... ...  ... ...", "J.. ...  ... ..."},
    {TWO_SOCKETS, 1, "... ...  ... x..", "... ...  ... xJ."},
    {TWO_SOCKETS, 2, "x.. xx.  ... ...", "xJJ xx.  ... ..."},
    {TWO_SOCKETS, 3, "x.. x..  ... x..", "x.. x..  JJJ x.."},
    {TWO_SOCKETS, 3, "... ...  x.. ...", "... ...  x.. JJJ"},
    {TWO_SOCKETS, 4, "... ...  x.. ...", "... ...  xJ. JJJ"},
    {TWO_SOCKETS, 6, "x.. ...  ... ...", "x.. ...  JJJ JJJ"},
    {TWO_SOCKETS, 8, "x.. ...  ... ...", "xJJ ...  JJJ JJJ"},
    {TWO_SOCKETS, 4, "x.x xx.  .xx x.x", "xJx xxJ  Jxx xJx"},
    {FOUR_NODES, 2, "x. x.  .. x.", "x. x.  JJ x."},

    {TWO_SOCKETS, 2, "sss xx.  xxx xx.", "sss xxJ  xxx xxJ"},
    {TWO_SOCKETS, 3, "xxx sss  xxx xx.", "xxx JJs  xxx xxJ"},
    {TWO_SOCKETS, 2, "xxx xxx  xxx xxs", "xxx xxx  xxx JxJ"},
    {TWO_SOCKETS, 1, "x.. ...  ... ...", "JJJ JJJ  JJJ JJJ", .exclusive = true},

    {FOUR_NODES, 2, ".. ..  .. ..", ".. ..  .. JJ", .gpu_nodes = {"3"}},
    {FOUR_NODES, 2, ".. ..  .. ..", ".. J.  .. J.", .gpu_nodes = {"1", "3"}},
    {FOUR_NODES, 2, ".. xx  .. ..", ".. xx  .. JJ", .gpu_nodes = {"1", "3"}},
    {FOUR_NODES, 2, ".. ..  .. x.", ".. ..  J. xJ", .gpu_nodes = {"3"}},
    {FOUR_NODES, 1, ".. ..  .. ..", "J. ..  .. ..", .gpu_nodes = {"9"}},
    {SMT, 2, "x. .. ..  x. .. ..", "x. .. ..  x. JJ ..", .gpu_nodes = {"1", "1"}},

    {SMT, 1, ".. .. ..  .. x. ..", ".. .. ..  .. xJ .."},
    {SMT, 2, "x. x. ..  .. .. ..", "x. x. JJ  .. .. .."},
    {SMT, 3, "x. .. ..  .. .. ..", "xJ JJ ..  .. .. .."},
    {SMT, 1, "xb .. ..  .. .. ..", "xb J. ..  .. .. .."},
    {SMT, 1, "xb xx xx  xx xx xx", "xJ xx xx  xx xx xx"},
    {SMT, 2, "x. .. ..  .. .. ..", "x. J. J.  .. .. ..", .binding.threads_per_core = 1},
    {SMT, 3, "x. .. xx  xx xx ..", "xJ J. xx  xx xx J.", .binding.threads_per_core = 1},
    {SMT, 2, "xx .. xx  xx xx xx", "xx JJ xx  xx xx xx", .binding.threads_per_core = 1},
    {SMT, 12, ".. .. ..  .. .. ..", "Jj Jj Jj  Jj Jj Jj", .binding.threads_per_core = 1, true},
    {SMT, 2, "xx .. ..  .. .. ..", "xx JJ JJ  .. .. ..", SLOT_IS_CORE},
    {SMT, 3, "xx .. ..  .. .. ..", "xx .. ..  Jj Jj Jj", SLOT_IS_CORE, {.threads_per_core = 1}},

    {SMT, 2, ".. .. ..  .. .. ..", "J. J. ..  .. .. ..", .binding = {BIND_LINEAR, .count = 2}},
    {SMT, 4, ".. .. ..  .. .. ..", "JJ JJ ..  .. .. ..", .binding = {BIND_LINEAR, .count = 2}},
    {SMT, 1, ".. .. ..  .. .. ..", "J. .. ..  .. .. ..", .binding = {BIND_LINEAR, .count = 2}},
    {SMT,
     2,
     ".. .. ..  .. .. ..",
     "JJ .. ..  JJ .. ..",
     SLOT_IS_CORE,
     {BIND_STRIDING, .count = 2, .step = 3}},
};

static Topology *make_machine(const char *description)
{
    Topology *topology = NULL;
    ck_assert_int_eq(hwloc_topology_init(&topology), 0);
    ck_assert_int_eq(hwloc_topology_set_synthetic(topology, description), 0);
    ck_assert_int_eq(hwloc_topology_load(topology), 0);
    return topology;
}

/* Gives the kernel's number for the thread at a place in the picture, or -1 for a space. */
static int cpu_at(Topology *topology, const char *picture, size_t place)
{
    unsigned index = 0;
    for (size_t i = 0; i < place; i++) {
        index += picture[i] != ' ';
    }
    return picture[place] == ' '
               ? -1
               : (int)hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, index)->os_index;
}

START_TEST(a_job_gets_free_processors_that_lie_together)
{
    g_autoptr(Topology) topology = make_machine(cases[_i].machine);
    g_autofree char *picture = g_strdup(cases[_i].before);
    uint64_t loads[12] = {0};
    for (size_t place = 0; picture[place]; place++) {
        if (strchr("xsb", picture[place])) {
            loads[cpu_at(topology, picture, place)] = picture[place] == 'x'   ? LOAD_RUNNING
                                                      : picture[place] == 's' ? LOAD_SUSPENDED
                                                                              : LOAD_BESIDE;
        }
    }
    Gpu gpus[] = {{"0", .numa_nodes = (char *)cases[_i].gpu_nodes[0]},
                  {"1", .numa_nodes = (char *)cases[_i].gpu_nodes[1]}};
    guint count = !!gpus[0].numa_nodes + !!gpus[1].numa_nodes;
    const Share share = {.slots = cases[_i].slots, .gpus = {count, (GpuGrant[]){{"0"}, {"1"}}}};
    const Launch launch = {.spec.binding = cases[_i].binding,
                           .terms.exclusive = cases[_i].exclusive,
                           .gear = {cases[_i].unit, .gpus = {count, gpus}}};

    g_auto(CoreClaim) claim = claim_make(topology, loads, &launch, &share, true);
    g_autoptr(CpuSet) held = cpu_set_from_ids(&claim.held);
    g_autoptr(CpuSet) used = cpu_set_from_ids(&claim.used);
    for (size_t place = 0; picture[place]; place++) {
        int cpu = cpu_at(topology, picture, place);
        if (cpu >= 0 && hwloc_bitmap_isset(held, cpu)) {
            picture[place] = hwloc_bitmap_isset(used, cpu) ? 'J' : 'j';
        }
    }
    ck_assert_str_eq(picture, cases[_i].after);
}
END_TEST

START_TEST(jobs_that_fill_a_machine_never_meet)
{
    g_autoptr(Topology) topology = make_machine("pack:2 numa:2 l3:2 core:4 pu:2");
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    uint64_t loads[64] = {0};
    for (uint32_t left = G_N_ELEMENTS(loads); left > 0;) {
        const CoreWish wish = {g_rand_int_range(random, 1, MIN((int)left, 20) + 1), SLOT_IS_THREAD,
                               g_rand_int_range(random, 0, 2)};
        g_auto(CoreClaim) claim = claim_pack(topology, loads, &wish);
        ck_assert_uint_eq(claim.used.len, wish.slots);
        WIRE_EACH (cpu, &claim.held) {
            ck_assert_uint_lt(loads[*cpu], LOAD_RUNNING);
            loads[*cpu] += LOAD_RUNNING;
        }
        WIRE_EACH (cpu, &claim.beside) {
            loads[*cpu] += LOAD_BESIDE;
        }
        left -= wish.slots;
    }
}
END_TEST

void unit_add_tests(TCase *tests)
{
    unit_add_table(tests, a_job_gets_free_processors_that_lie_together, cases);
    tcase_add_loop_test(tests, jobs_that_fill_a_machine_never_meet, 0, 10);
}
