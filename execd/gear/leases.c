#include "execd/gear/leases.h"

#include "execd/gear/claim.h"
#include "execd/gear/packing.h"

/* What one run of a job, with its steps, has here. */
typedef struct {
    uint32_t job;
    uint32_t attempt;
    CoreClaim claim;
    bool suspended;
    GQueue leases;
} Tenancy;

struct Lease {
    Tenancy *tenancy;
    const char *folder;
    void *run;
    CoreWish part; /* with no slots it has all of its job's */
    IdList processors;
};

struct Leases {
    Topology *topology;
    bool is_shared;
    MovedFunc moved;
    GQueue tenancies; /* the last to start or resume comes first */
};

#define EACH_IN(Type, item, queue)                                                                 \
    for (GList *item##_link = (queue)->head; item##_link; item##_link = item##_link->next)         \
        for (Type * (item) = item##_link->data; (item); (item) = NULL)

Leases *leases_new(Topology *topology, bool is_shared, MovedFunc moved)
{
    Leases *leases = g_new(Leases, 1);
    *leases = (Leases){topology, is_shared, moved};
    return leases;
}

static void lease_free(void *data)
{
    Lease *lease = data;
    wire_clear(WIRE(CoreWish), &lease->part);
    wire_clear(WIRE(IdList), &lease->processors);
    g_free(lease);
}

static void tenancy_free(void *data)
{
    Tenancy *tenancy = data;
    g_queue_clear_full(&tenancy->leases, lease_free);
    wire_clear(WIRE(CoreClaim), &tenancy->claim);
    g_free(tenancy);
}

void leases_free(Leases *leases)
{
    g_queue_clear_full(&leases->tenancies, tenancy_free);
    g_free(leases);
}

/* ---- Loads ---- */

static uint64_t *no_loads(const Leases *leases)
{
    return g_new0(uint64_t, hwloc_bitmap_last(topology_all(leases->topology)) + 1);
}

static void add_load(uint64_t *loads, const IdList *processors, uint64_t load)
{
    WIRE_EACH (cpu, processors) {
        loads[*cpu] += load;
    }
}

static uint64_t *loads_without(const Leases *leases, const Tenancy *left_out)
{
    uint64_t *loads = no_loads(leases);
    EACH_IN (Tenancy, tenancy, &leases->tenancies) {
        if (tenancy != left_out) {
            add_load(loads, &tenancy->claim.held,
                     tenancy->suspended ? LOAD_SUSPENDED : LOAD_RUNNING);
            add_load(loads, &tenancy->claim.beside, LOAD_BESIDE);
        }
    }
    return loads;
}

static bool any_reaches(const uint64_t *loads, const IdList *processors, uint64_t load)
{
    WIRE_EACH (cpu, processors) {
        if (loads[*cpu] >= load) {
            return true;
        }
    }
    return false;
}

/* ---- A run's part ---- */

static void divide(const Leases *leases, Lease *lease)
{
    const Tenancy *tenancy = lease->tenancy;
    wire_clear(WIRE(IdList), &lease->processors);
    if (lease->part.slots == 0) {
        wire_copy(WIRE(IdList), &tenancy->claim.used, &lease->processors);
        return;
    }
    g_autofree uint64_t *loads = no_loads(leases);
    EACH_IN (Lease, other, &tenancy->leases) {
        add_load(loads, &other->processors, other->part.slots ? LOAD_RUNNING : 0);
    }
    g_autoptr(CpuSet) within = cpu_set_from_ids(&tenancy->claim.used);
    g_autoptr(CpuSet) part = packing_choose(leases->topology, within, loads, &lease->part);
    lease->processors = cpu_set_to_ids(part);
}

static Tenancy *find_tenancy(const Leases *leases, uint32_t job, uint32_t attempt)
{
    EACH_IN (Tenancy, tenancy, &leases->tenancies) {
        if (tenancy->job == job && tenancy->attempt == attempt) {
            return tenancy;
        }
    }
    return NULL;
}

static Tenancy *add_tenancy(Leases *leases, Tenancy model)
{
    g_queue_push_head(&leases->tenancies, g_memdup2(&model, sizeof model));
    return leases->tenancies.head->data;
}

static Lease *add_lease(Lease model)
{
    g_queue_push_tail(&model.tenancy->leases, g_memdup2(&model, sizeof model));
    return model.tenancy->leases.tail->data;
}

Lease *leases_take(Leases *leases, Assignment *assignment, const char *folder, void *run)
{
    const Launch *launch = &assignment->launch;
    const Binding *binding = &launch->spec.binding;
    bool confines = !leases->is_shared && claim_is_for_all(leases->topology, &launch->gear);
    if (!confines && binding->strategy == BIND_NOTHING) {
        return NULL;
    }
    const Share *share = run_share(launch, assignment->host);
    uint32_t attempt = launch->step ? launch->job_attempt : launch->run.attempt;
    Tenancy *tenancy = find_tenancy(leases, launch->run.job, attempt);
    if (!tenancy) {
        g_autofree uint64_t *loads = loads_without(leases, NULL);
        CoreClaim claim = claim_make(leases->topology, loads, launch, share, confines);
        if (claim.held.len == 0) {
            return NULL;
        }
        tenancy = add_tenancy(leases, (Tenancy){launch->run.job, attempt, claim});
    }

    Lease *lease = add_lease((Lease){tenancy, folder, run});
    if (confines && launch->step_share && launch->step_share->slots < share->slots) {
        lease->part = claim_wish(leases->topology, launch, launch->step_share);
    }
    divide(leases, lease);
    if (tenancy->claim.is_bound) {
        g_autoptr(CpuSet) set = cpu_set_from_ids(&lease->processors);
        assignment->cores = topology_cores(leases->topology, set);
    }
    if (confines || binding->use == BINDING_SET) {
        wire_copy(WIRE(IdList), &lease->processors, &assignment->limits.processors);
    }
    return lease;
}

/* ---- Across a restart ---- */

void lease_save(const Lease *lease)
{
    if (lease) {
        const Tenancy *tenancy = lease->tenancy;
        const CoreHold hold = {tenancy->attempt, .claim = tenancy->claim, .part = lease->part,
                               .processors = lease->processors};
        run_folder_save(lease->folder, RUN_FILE_CORES, WIRE(CoreHold), &hold);
    }
}

/* This execd may have fewer processors than the last. */
static void keep_known(Topology *topology, IdList *processors)
{
    guint kept = 0;
    WIRE_EACH (cpu, processors) {
        if (hwloc_bitmap_isset(topology_all(topology), *cpu)) {
            processors->val[kept++] = *cpu;
        }
    }
    processors->len = kept;
}

Lease *leases_adopt(Leases *leases, uint32_t job, const char *folder, void *run)
{
    g_auto(CoreHold) hold = {0};
    if (!run_folder_load(folder, RUN_FILE_CORES, WIRE(CoreHold), &hold)) {
        return NULL;
    }
    if (hold.cores.len > 0) {
        hold.claim = claim_of_cores(leases->topology, &hold.cores, UINT32_MAX);
    }
    IdList *lists[] = {&hold.claim.held, &hold.claim.used, &hold.claim.beside, &hold.processors};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        keep_known(leases->topology, lists[i]);
    }
    Tenancy *tenancy = find_tenancy(leases, job, hold.job_attempt);
    if (!tenancy) {
        tenancy = add_tenancy(leases, (Tenancy){job, hold.job_attempt});
        wire_copy(WIRE(CoreClaim), &hold.claim, &tenancy->claim);
    }
    Lease *lease = add_lease((Lease){tenancy, folder, run});
    wire_copy(WIRE(CoreWish), &hold.part, &lease->part);
    wire_copy(WIRE(IdList), &hold.processors, &lease->processors);
    return lease;
}

/* ---- Moving ---- */

static bool try_moving(Leases *leases, Tenancy *tenancy)
{
    g_autofree uint64_t *loads = loads_without(leases, tenancy);
    g_auto(CoreClaim) claim = claim_pack(leases->topology, loads, &tenancy->claim.wish);
    if (any_reaches(loads, &claim.held, LOAD_RUNNING)) {
        return false;
    }
    claim.is_bound = tenancy->claim.is_bound;
    wire_clear(WIRE(CoreClaim), &tenancy->claim);
    wire_copy(WIRE(CoreClaim), &claim, &tenancy->claim);
    EACH_IN (Lease, lease, &tenancy->leases) {
        wire_clear(WIRE(IdList), &lease->processors);
    }
    EACH_IN (Lease, lease, &tenancy->leases) {
        divide(leases, lease);
        lease_save(lease);
        leases->moved(lease->run);
    }
    return true;
}

static void untangle(Leases *leases)
{
    g_autofree uint64_t *loads = NULL;
    EACH_IN (Tenancy, tenancy, &leases->tenancies) {
        loads = loads ? loads : loads_without(leases, NULL);
        if (!tenancy->suspended && tenancy->claim.wish.slots > 0 &&
            any_reaches(loads, &tenancy->claim.held, UINT64_C(2) * LOAD_RUNNING) &&
            try_moving(leases, tenancy)) {
            g_clear_pointer(&loads, g_free);
        }
    }
}

void leases_suspend(Leases *leases, Lease *lease, bool suspended)
{
    if (lease && lease->tenancy->suspended != suspended) {
        lease->tenancy->suspended = suspended;
        g_queue_remove(&leases->tenancies, lease->tenancy);
        g_queue_push_head(&leases->tenancies, lease->tenancy);
        untangle(leases);
    }
}

void leases_release(Leases *leases, Lease *lease)
{
    if (!lease) {
        return;
    }
    Tenancy *tenancy = lease->tenancy;
    g_queue_remove(&tenancy->leases, lease);
    lease_free(lease);
    if (tenancy->leases.length == 0) {
        g_queue_remove(&leases->tenancies, tenancy);
        tenancy_free(tenancy);
        untangle(leases);
    }
}
