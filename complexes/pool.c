#include "complexes/pool.h"

#include <stddef.h>

typedef struct {
    const char *name;
    const char *value;
} Offer;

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
    {0},
};

bool pool_configure(Pool *pool, const ComplexSet *complexes, const AttributeList *attributes,
                    GError **error)
{
    Offer offer = {0};
    attribute_rules_read(resource_rules, attributes, &offer);
    const Complex *named = complex_set_find(complexes, offer.name, error);
    if (!named) {
        return false;
    }
    Value value;
    if (!value_parse(named->type, offer.value, &value, error)) {
        g_prefix_error(error, "bad value for %s: ", named->name);
        return false;
    }
    if (named->consumable != SCOPE_NONE && value.number < 0) {
        return error_set(error, ROTA_ERROR_INVALID, "the amount of %s can't be negative",
                         named->name);
    }
    if (named->role == ROLE_HOSTNAME || named->role == ROLE_QUEUE || named->role == ROLE_RUNTIME ||
        named->role == ROLE_SOFT_RUNTIME) {
        return error_set(error, ROTA_ERROR_INVALID, "%s can't be offered as a resource%s",
                         named->name,
                         named->type == VALUE_TIME ? "; give a queue a max-runtime" : "");
    }

    const Complex *complex = complex_set_pooled(complexes, named);
    const Resource *earlier = pool_find(pool, complex);
    if (earlier && earlier->configured) {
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

bool pools_satisfy(const Pool *const *pools, size_t count, const Demand *demand)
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
            return false;
        }
        offered = offered || resource;
    }
    bool asks_nothing =
        (complex->type == VALUE_BOOL || demand->scope != SCOPE_NONE) && demand->value.number == 0;
    return offered || demand->implicit || asks_nothing;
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
