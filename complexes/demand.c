#include "complexes/demand.h"

#include "common/pattern.h"
#include "common/text.h"
#include "complexes/gpu_names.h"

#include <string.h>

static Demand *find(const Demands *demands, const Complex *complex, bool soft)
{
    WIRE_EACH (demand, demands) {
        if (demand->complex == complex && demand->soft == soft) {
            return demand;
        }
    }
    return NULL;
}

const Demand *demands_find(const Demands *demands, const Complex *complex)
{
    return find(demands, complex, false);
}

static void put(Demands *demands, Demand demand)
{
    Demand *earlier = find(demands, demand.complex, demand.soft);
    *(earlier ? earlier : WIRE_PUSH(demands)) = demand;
}

Demand demands_take(Demands *demands, const Complex *complex)
{
    Demand *found = find(demands, complex, false);
    if (!found) {
        return (Demand){0};
    }
    Demand taken = *found;
    demands->len--;
    memmove(found, found + 1, (demands->val + demands->len - found) * sizeof *found);
    return taken;
}

static bool is_counted_for_all(const Complex *complex)
{
    return complex->role == ROLE_SLOTS || complex->role == ROLE_JOBS;
}

/* A bare name for GPUs asks for one, and its value has no text. */
static bool read_value(const GpuNames *gpus, const Complex *complex, const char *text, Value *value,
                       GError **error)
{
    if (!g_ascii_isdigit(*text) && gpu_names_count_whole(gpus, complex) &&
        value_parse(VALUE_BOOL, text, value, NULL)) {
        value->text = NULL;
        return true;
    }
    return value_parse(complex->type, text, value, error);
}

static bool check_request(const GpuNames *gpus, const Complex *complex, const Request *request,
                          Value *value, GError **error)
{
    if (complex->requestable == REQUESTABLE_NO) {
        return error_set(error, ROTA_ERROR_INVALID, "this cluster does not let jobs ask for it");
    }
    if (is_counted_for_all(complex)) {
        return error_set(
            error, ROTA_ERROR_INVALID,
            "every job takes that by itself; for more slots, ask for a parallel environment");
    }
    if (!read_value(gpus, complex, request->value, value, error) ||
        (value_type_is_text(complex->type) && !pattern_check(request->value, error))) {
        return false;
    }
    if (complex->consumable != SCOPE_NONE && value->number < 0) {
        return error_set(error, ROTA_ERROR_INVALID, "the amount can't be negative");
    }
    if (request->soft && (complex->consumable != SCOPE_NONE || complex->role == ROLE_MEMORY ||
                          complex_is_limit(complex))) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "a consumable or a limit can't be a soft request; make it a hard one");
    }
    return true;
}

static bool add_request(Demands *demands, const ComplexSet *complexes, const Request *request,
                        GError **error)
{
    const Complex *complex = complex_set_find(complexes, request->name, error);
    if (!complex) {
        return false;
    }
    if (complex->is_idle) {
        return error_set_about(error, ROTA_ERROR_NO_RESOURCE, complex->name,
                               "unknown resource \"%s\": no host has such GPUs", complex->name);
    }
    /* Where the site's name for GPUs is a boolean, a request with a scope still counts them. */
    const GpuNames *gpus = complex_set_gpus(complexes);
    if (complex == gpus->synonym && complex->type == VALUE_BOOL && request->scope != SCOPE_NONE &&
        gpus->types->len > 0) {
        put(demands, (Demand){complex, complex->name, {true}});
        complex = gpus->counters[GPU_WHOLE];
    }
    Demand demand = {complex, complex->name, .scope = complex->consumable, .soft = request->soft};
    g_autoptr(GError) cause = NULL;
    if (!check_request(gpus, complex, request, &demand.value, &cause)) {
        return error_set_about(error, ROTA_ERROR_BAD_REQUEST, complex->name,
                               "bad request for %s: %s", complex->name, cause->message);
    }
    if (demand.scope != SCOPE_NONE && request->scope != SCOPE_NONE) {
        demand.scope = request->scope;
    }
    put(demands, demand);
    return true;
}

static void add_defaults(Demands *demands, const GPtrArray *all)
{
    for (guint i = 0; i < all->len; i++) {
        const Complex *complex = all->pdata[i];
        Demand demand = {complex, complex->name, .scope = complex->consumable, .implicit = true};
        const char *amount = is_counted_for_all(complex) ? "1" : complex->default_request;
        value_parse(complex->type, text_or(amount, "0"), &demand.value, NULL);
        if ((demand.value.number > 0 || complex->relop == RELOP_EXCL) &&
            !find(demands, complex, false)) {
            *WIRE_PUSH(demands) = demand;
        }
    }
}

/* A request counts before a default, and then one that is charged before one that is not. */
static int weight(const Demand *demand)
{
    return demand->complex ? 1 + 2 * !demand->implicit + (demand->scope != SCOPE_NONE) : 0;
}

/* Takes out every name for memory, and returns the one that counts. */
static Demand take_memory(Demands *demands, const ComplexSet *complexes, const Needs *needs)
{
    const GPtrArray *all = complex_set_all(complexes);
    Demand chosen = {0};
    for (guint i = 0; i < all->len; i++) {
        const Complex *complex = all->pdata[i];
        Demand named = complex->role == ROLE_MEMORY ? demands_take(demands, complex) : (Demand){0};
        if (named.complex && named.value.number != VALUE_INFINITY &&
            weight(&named) > weight(&chosen)) {
            chosen = named;
        }
    }
    if (needs->memory_per_host != 0) {
        chosen = (Demand){.name = "memory",
                          .value.number = MAX(needs->memory_per_host, 0),
                          .scope = SCOPE_HOST,
                          .whole = needs->memory_per_host == UNLIMITED};
    } else if (needs->memory_per_slot != 0) {
        chosen =
            (Demand){.name = "memory", .value.number = needs->memory_per_slot, .scope = SCOPE_SLOT};
    }
    chosen.complex = complex_set_role(complexes, ROLE_MEMORY);
    chosen.scope = chosen.scope == SCOPE_JOB ? SCOPE_HOST : chosen.scope;
    return chosen;
}

static void settle_memory(Demands *demands, Demand memory, Terms *terms)
{
    bool asked = memory.name != NULL;
    if (memory.scope != SCOPE_HOST) {
        terms->memory_per_slot = memory.value.number;
    } else {
        terms->memory_per_host = memory.whole ? UNLIMITED : memory.value.number;
    }
    /* An exclusive job gets all of a host's memory, so its request only picks the host. */
    if (terms->exclusive) {
        memory.name = text_or(memory.name, "memory");
        memory.implicit = memory.implicit || !asked;
        memory.scope = SCOPE_HOST;
        memory.whole = true;
    }
    if (memory.name) {
        *WIRE_PUSH(demands) = memory;
    }
}

static void settle_exclusion(Demands *demands, const Needs *needs, Terms *terms)
{
    WIRE_EACH (demand, demands) {
        if (demand->complex->role == ROLE_EXCLUSIVE) {
            demand->value.number = terms->exclusive = needs->exclusive || demand->value.number;
        }
        if (demand->complex->relop == RELOP_EXCL) {
            demand->whole = demand->value.number;
            demand->implicit = demand->implicit || !demand->whole;
        }
    }
}

static void settle_runtime(Demands *demands, const ComplexSet *complexes, const Needs *needs,
                           Terms *terms)
{
    const Complex *complex = complex_set_role(complexes, ROLE_RUNTIME);
    Demand hard = demands_take(demands, complex);
    const Demand *soft = find(demands, complex_set_role(complexes, ROLE_SOFT_RUNTIME), false);
    if (needs->runtime_s != 0) {
        hard = (Demand){complex, "run time", .value.number = value_from_limit(needs->runtime_s)};
    }
    terms->runtime_s = value_to_limit(hard.value.number);
    terms->soft_runtime_s = soft && soft->value.number != VALUE_INFINITY ? soft->value.number : 0;
    if (hard.value.number > 0) {
        *WIRE_PUSH(demands) = hard;
    }
}

bool demands_resolve(Demands *demands, const ComplexSet *complexes, const Needs *needs,
                     Terms *terms, GError **error)
{
    /* What is left after a bad request still tells what a running job holds. */
    bool resolved = true;
    WIRE_EACH (request, &needs->requests) {
        resolved = add_request(demands, complexes, request, resolved ? error : NULL) && resolved;
    }
    add_defaults(demands, complex_set_all(complexes));
    resolved =
        gpu_names_settle(complex_set_gpus(complexes), demands, resolved ? error : NULL) && resolved;
    settle_exclusion(demands, needs, terms);
    settle_memory(demands, take_memory(demands, complexes, needs), terms);
    settle_runtime(demands, complexes, needs, terms);
    return resolved;
}

int64_t demand_amount(const Demand *demand, Portion portion, int64_t capacity)
{
    if (demand->whole) {
        return MAX(capacity, demand->value.number);
    }
    if (demand->complex->relop == RELOP_EXCL) {
        return 1;
    }
    const uint64_t times[] = {[SCOPE_NONE] = 0,
                              [SCOPE_SLOT] = portion.slots,
                              [SCOPE_JOB] = portion.leads,
                              [SCOPE_HOST] = portion.hosts};
    return value_multiply(demand->value.number, (int64_t)times[demand->scope]);
}
