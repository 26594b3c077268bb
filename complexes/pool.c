#include "complexes/pool.h"

#include <stddef.h>

Resource *pool_offer(Pool *pool, const Complex *complex, Value offer)
{
    Resource *resource = pool_find(pool, complex);
    resource = resource ? resource : WIRE_PUSH(pool);
    *resource = (Resource){complex, offer};
    return resource;
}

const AttributeRule resource_rules[] = {
    {"name", ATTRIBUTE_NAME, offsetof(Offer, name)},
    {"value", ATTRIBUTE_TEXT, offsetof(Offer, value)},
    {"hosts", ATTRIBUTE_LIST, offsetof(Offer, hosts), ""},
    {0},
};

bool pool_configure(Pool *pool, const ComplexSet *complexes, Offer offer, GError **error)
{
    const Complex *named = complex_set_find(complexes, offer.name, error);
    if (!named) {
        return false;
    }
    Value value;
    if (!value_parse_offer(named->type, offer.value, &value, error)) {
        g_prefix_error(error, "bad value for %s: ", named->name);
        return false;
    }
    if (named->consumable != SCOPE_NONE && value.number < 0) {
        return error_set(error, ROTA_ERROR_INVALID, "the amount of %s can't be negative",
                         named->name);
    }
    if (complex_is_limit(named) || (named->role >= ROLE_HOSTNAME && named->role <= ROLE_SEQUENCE)) {
        return error_set(error, ROTA_ERROR_INVALID, "%s can't be offered as a resource%s",
                         named->name,
                         complex_is_limit(named) ? "; make it a limit of a queue" : "");
    }

    const Complex *complex = complex_set_pooled(complexes, named);
    const Resource *earlier = pool_find(pool, complex);
    if (earlier && earlier->configured && !offer.hosts) {
        if (earlier->configured == named) {
            return error_set(error, ROTA_ERROR_INVALID, "%s is offered twice", named->name);
        }
        /* Sites offer one memory under several of its names. */
        if (earlier->offer.number <= value.number) {
            return true;
        }
    }
    pool_offer(pool, complex, value)->configured = named;
    return true;
}

static bool demand_needs_offer(const Demand *demand)
{
    bool is_amount = demand->complex->type == VALUE_BOOL || demand->scope != SCOPE_NONE;
    return !demand->implicit && !(is_amount && demand->value.number == 0);
}

Match pools_match(const Pool *const *pools, size_t count, const Demand *demand)
{
    const Complex *complex = demand->complex;
    bool compared = demand->scope == SCOPE_NONE || complex->relop == RELOP_EXCL;
    /* A bound holds at every level, but a name or a flag is overridden by the nearer level. */
    bool nearest_only = complex->relop == RELOP_EQ || complex->relop == RELOP_NE;
    bool offered = false;
    for (size_t level = count; level-- > 0 && !(offered && nearest_only);) {
        const Resource *resource = pool_find(pools[level], complex);
        if (resource && compared &&
            !value_satisfies(complex->type, complex->relop, demand->value, resource->offer)) {
            return MATCH_REFUSED;
        }
        offered = offered || resource;
    }
    return offered || !demand_needs_offer(demand) ? MATCH_MET : MATCH_NOT_OFFERED;
}

const Complex *pool_find_forced(const Pool *pool, const Demands *demands)
{
    WIRE_EACH (resource, pool) {
        const Complex *complex = resource->configured ? resource->configured : resource->complex;
        if (complex->requestable == REQUESTABLE_FORCED) {
            const Demand *demand = demands_find(demands, resource->complex);
            if (!demand || demand->implicit) {
                return complex;
            }
        }
    }
    return NULL;
}
