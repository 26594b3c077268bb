/* instance.h - queue instances and hosts in Grid Engine's words. */
#pragma once

#include "clients/report/print.h"
#include "common/wire.h"

/* A queue on one host. For a host alone, `queue` and `share` are NULL; for the global host, all. */
typedef struct {
    const HostView *host;
    const QueueView *queue;
    const QueueHostView *share;
} Instance;

typedef struct {
    Instance *val;
    guint len;
} InstanceList;

static inline void instance_list_clear(InstanceList *instances)
{
    g_free(instances->val);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InstanceList, instance_list_clear)

typedef struct {
    /* g, h or q for the level, then l for a load, c for a consumable or f for fixed */
    char source[3];
    const char *name;
    char *value;
} Offer;

typedef struct {
    Offer *val;
    guint len;
} OfferList;

void offer_list_clear(OfferList *offers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OfferList, offer_list_clear)

/* Returns NULL if there is none of that name. */
Offer *offer_find(const OfferList *offers, const char *name);

/* Appends every resource, each from the level that limits it most. */
void instance_offers(const ClusterView *cluster, const Instance *instance, OfferList *offers);

/* The pattern is QUEUE, QUEUE@HOST or QUEUE@@HOSTGROUP. */
bool instance_matches(const Instance *instance, const char *pattern);

/* d if the host is drained, and u if it is down. */
const char *instance_states(const Instance *instance);
const char *instance_type(const Instance *instance);

/* The host's `arch` resource, or else a name such as lx-amd64. */
Brief host_arch(const HostView *host);
