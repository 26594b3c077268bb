/* pool.h - the resources that one level offers (the cluster, a host, or a queue on a host), and how
 * much of each is in use. */
#pragma once

#include "complexes/demand.h"

typedef struct Cards Cards;
typedef struct Claims Claims;

typedef struct {
    const Complex *complex;
    Value offer;
    int64_t used;
    const Complex *configured; /* as a <resource> element named it, if one did */
    const Cards *cards;        /* the GPUs that it counts, or NULL */
    Claims *claims;            /* the scheduler's, or NULL */

    /* Of a cluster-wide consumable: how much waiting owners need, and by when. */
    int64_t promised;
    int64_t promised_ms;
} Resource;

/* Starts zeroed. Free `val`. A pointer to a resource lasts until the next pool_offer(). */
typedef struct {
    Resource *val;
    guint len;
} Pool;

/* A <resource> element. */
typedef struct {
    const char *name;
    const char *value;
    const char *hosts; /* of a queue: where it replaces the general offer */
} Offer;

extern const AttributeRule resource_rules[];

/* Adds an offer, or replaces the one for the same complex. */
Resource *pool_offer(Pool *pool, const Complex *complex, Value offer);

/* The same from an element, whose strings must outlast the pool. */
bool pool_configure(Pool *pool, const ComplexSet *complexes, Offer offer, GError **error);

static inline Resource *pool_find(const Pool *pool, const Complex *complex)
{
    WIRE_EACH (resource, pool) {
        if (resource->complex == complex) {
            return resource;
        }
    }
    return NULL;
}

/* How much there is to charge. Nothing is charged against VALUE_INFINITY. */
static inline int64_t resource_capacity(const Resource *resource)
{
    return resource->complex->relop == RELOP_EXCL ? DEMAND_ALONE : resource->offer.number;
}

typedef enum { MATCH_MET, MATCH_NOT_OFFERED, MATCH_REFUSED } Match;

/* Tells whether the pools, the most general first, offer what the demand needs. Amounts that are
 * charged are left to the caller. */
Match pools_match(const Pool *const *pools, size_t count, const Demand *demand);

/* Returns a complex that the pool offers only to jobs that ask for it, and that these don't. */
const Complex *pool_find_forced(const Pool *pool, const Demands *demands);
