#include "execd/gear/holdings.h"

#include "execd/gear/claim.h"
#include "execd/gear/packing.h"

/* What one run of a job, with its steps, has here. */
typedef struct {
    uint32_t job;
    uint32_t attempt;
    CoreClaim claim;
    bool suspended;
    GQueue holdings;
} Tenancy;

struct Holding {
    Tenancy *tenancy;
    const char *folder;
    void *run;
    CoreWish part; /* with no slots it has all of its job's */
    IdList processors;
};

struct Holdings {
    Topology *topology;
    bool is_shared;
    MovedFunc moved;
    GQueue tenancies; /* the last to start or resume comes first */
};

#define EACH_IN(Type, item, queue)                                                                 \
    for (GList *item##_link = (queue)->head; item##_link; item##_link = item##_link->next)         \
        for (Type * (item) = item##_link->data; (item); (item) = NULL)

Holdings *holdings_new(Topology *topology, bool is_shared, MovedFunc moved)
{
    Holdings *holdings = g_new(Holdings, 1);
    *holdings = (Holdings){topology, is_shared, moved};
    return holdings;
}

static void holding_free(void *data)
{
    Holding *holding = data;
    wire_clear(WIRE(CoreWish), &holding->part);
    wire_clear(WIRE(IdList), &holding->processors);
    g_free(holding);
}

static void tenancy_free(void *data)
{
    Tenancy *tenancy = data;
    g_queue_clear_full(&tenancy->holdings, holding_free);
    wire_clear(WIRE(CoreClaim), &tenancy->claim);
    g_free(tenancy);
}

void holdings_free(Holdings *holdings)
{
    g_queue_clear_full(&holdings->tenancies, tenancy_free);
    g_free(holdings);
}

/* ---- Loads ---- */

static uint64_t *no_loads(const Holdings *holdings)
{
    return g_new0(uint64_t, hwloc_bitmap_last(topology_all(holdings->topology)) + 1);
}

static void add_load(uint64_t *loads, const IdList *processors, uint64_t load)
{
    WIRE_EACH (cpu, processors) {
        loads[*cpu] += load;
    }
}

static uint64_t *loads_without(const Holdings *holdings, const Tenancy *left_out)
{
    uint64_t *loads = no_loads(holdings);
    EACH_IN (Tenancy, tenancy, &holdings->tenancies) {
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

static void divide(const Holdings *holdings, Holding *holding)
{
    const Tenancy *tenancy = holding->tenancy;
    wire_clear(WIRE(IdList), &holding->processors);
    if (holding->part.slots == 0) {
        wire_copy(WIRE(IdList), &tenancy->claim.used, &holding->processors);
        return;
    }
    g_autofree uint64_t *loads = no_loads(holdings);
    EACH_IN (Holding, other, &tenancy->holdings) {
        add_load(loads, &other->processors, other->part.slots ? LOAD_RUNNING : 0);
    }
    g_autoptr(CpuSet) within = cpu_set_from_ids(&tenancy->claim.used);
    g_autoptr(CpuSet) part = packing_choose(holdings->topology, within, loads, &holding->part);
    holding->processors = cpu_set_to_ids(part);
}

static Tenancy *find_tenancy(const Holdings *holdings, uint32_t job, uint32_t attempt)
{
    EACH_IN (Tenancy, tenancy, &holdings->tenancies) {
        if (tenancy->job == job && tenancy->attempt == attempt) {
            return tenancy;
        }
    }
    return NULL;
}

static Tenancy *add_tenancy(Holdings *holdings, Tenancy model)
{
    g_queue_push_head(&holdings->tenancies, g_memdup2(&model, sizeof model));
    return holdings->tenancies.head->data;
}

static Holding *add_holding(Holding model)
{
    g_queue_push_tail(&model.tenancy->holdings, g_memdup2(&model, sizeof model));
    return model.tenancy->holdings.tail->data;
}

Holding *holdings_take(Holdings *holdings, Assignment *assignment, const char *folder, void *run)
{
    const Launch *launch = &assignment->launch;
    const Binding *binding = &launch->spec.binding;
    bool confines = !holdings->is_shared && claim_is_for_all(holdings->topology, &launch->gear);
    if (!confines && binding->strategy == BIND_NOTHING) {
        return NULL;
    }
    const Share *share = run_share(launch, assignment->host);
    uint32_t attempt = launch->step ? launch->job_attempt : launch->run.attempt;
    Tenancy *tenancy = find_tenancy(holdings, launch->run.job, attempt);
    if (!tenancy) {
        g_autofree uint64_t *loads = loads_without(holdings, NULL);
        CoreClaim claim = claim_make(holdings->topology, loads, launch, share, confines);
        if (claim.held.len == 0) {
            return NULL;
        }
        tenancy = add_tenancy(holdings, (Tenancy){launch->run.job, attempt, claim});
    }

    Holding *holding = add_holding((Holding){tenancy, folder, run});
    if (confines && launch->step_share && launch->step_share->slots < share->slots) {
        holding->part = claim_wish(holdings->topology, launch, launch->step_share);
    }
    divide(holdings, holding);
    if (tenancy->claim.is_bound) {
        g_autoptr(CpuSet) set = cpu_set_from_ids(&holding->processors);
        assignment->cores = topology_cores(holdings->topology, set);
    }
    if (confines || binding->use == BINDING_SET) {
        wire_copy(WIRE(IdList), &holding->processors, &assignment->limits.processors);
    }
    return holding;
}

/* ---- Across a restart ---- */

void holding_save(const Holding *holding)
{
    if (holding) {
        const Tenancy *tenancy = holding->tenancy;
        const CoreHold hold = {tenancy->attempt, .claim = tenancy->claim, .part = holding->part,
                               .processors = holding->processors};
        run_folder_save(holding->folder, RUN_FILE_CORES, WIRE(CoreHold), &hold);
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

Holding *holdings_adopt(Holdings *holdings, uint32_t job, const char *folder, void *run)
{
    g_auto(CoreHold) hold = {0};
    if (!run_folder_load(folder, RUN_FILE_CORES, WIRE(CoreHold), &hold)) {
        return NULL;
    }
    if (hold.cores.len > 0) {
        hold.claim = claim_of_cores(holdings->topology, &hold.cores, UINT32_MAX);
    }
    IdList *lists[] = {&hold.claim.held, &hold.claim.used, &hold.claim.beside, &hold.processors};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        keep_known(holdings->topology, lists[i]);
    }
    Tenancy *tenancy = find_tenancy(holdings, job, hold.job_attempt);
    if (!tenancy) {
        tenancy = add_tenancy(holdings, (Tenancy){job, hold.job_attempt});
        wire_copy(WIRE(CoreClaim), &hold.claim, &tenancy->claim);
    }
    Holding *holding = add_holding((Holding){tenancy, folder, run});
    wire_copy(WIRE(CoreWish), &hold.part, &holding->part);
    wire_copy(WIRE(IdList), &hold.processors, &holding->processors);
    return holding;
}

/* ---- Moving ---- */

static bool try_moving(Holdings *holdings, Tenancy *tenancy)
{
    g_autofree uint64_t *loads = loads_without(holdings, tenancy);
    g_auto(CoreClaim) claim = claim_pack(holdings->topology, loads, &tenancy->claim.wish);
    if (any_reaches(loads, &claim.held, LOAD_RUNNING)) {
        return false;
    }
    claim.is_bound = tenancy->claim.is_bound;
    wire_clear(WIRE(CoreClaim), &tenancy->claim);
    wire_copy(WIRE(CoreClaim), &claim, &tenancy->claim);
    EACH_IN (Holding, holding, &tenancy->holdings) {
        wire_clear(WIRE(IdList), &holding->processors);
    }
    EACH_IN (Holding, holding, &tenancy->holdings) {
        divide(holdings, holding);
        holding_save(holding);
        holdings->moved(holding->run);
    }
    return true;
}

static void untangle(Holdings *holdings)
{
    g_autofree uint64_t *loads = NULL;
    EACH_IN (Tenancy, tenancy, &holdings->tenancies) {
        loads = loads ? loads : loads_without(holdings, NULL);
        if (!tenancy->suspended && tenancy->claim.wish.slots > 0 &&
            any_reaches(loads, &tenancy->claim.held, UINT64_C(2) * LOAD_RUNNING) &&
            try_moving(holdings, tenancy)) {
            g_clear_pointer(&loads, g_free);
        }
    }
}

void holdings_suspend(Holdings *holdings, Holding *holding, bool suspended)
{
    if (holding && holding->tenancy->suspended != suspended) {
        holding->tenancy->suspended = suspended;
        g_queue_remove(&holdings->tenancies, holding->tenancy);
        g_queue_push_head(&holdings->tenancies, holding->tenancy);
        untangle(holdings);
    }
}

void holdings_release(Holdings *holdings, Holding *holding)
{
    if (!holding) {
        return;
    }
    Tenancy *tenancy = holding->tenancy;
    g_queue_remove(&tenancy->holdings, holding);
    holding_free(holding);
    if (tenancy->holdings.length == 0) {
        g_queue_remove(&holdings->tenancies, tenancy);
        tenancy_free(tenancy);
        untangle(holdings);
    }
}
