/* profile.h - what a job's needs come to on a cluster: its class, its demands, and the queues and
 * hosts that could take it, however busy they are. */
#pragma once

#include "pe/allocation.h"
#include "qmaster/sched/cluster.h"

/* One way to run: a queue, and a PE of that queue if the job asks for one. */
typedef struct {
    Queue *queue;
    PeOffer *pe;
    Shape shape;
    int64_t runtime_s; /* or VALUE_INFINITY */
    Bitmap *hosts;
    Bitmap *preferred; /* those that also meet the soft requests; NULL if there are none */
} Route;

typedef struct {
    Needs needs; /* without the requests that name a class */
    Demands demands;
    Terms terms; /* on the first route */
    const JobClass *class;
    Bitmap *required_hosts;
    LIST_OF(Route) routes;
    Bitmap *hosts; /* of all routes */

    /* Why it has no route. Any code but ROTA_ERROR_IMPOSSIBLE means that the job is wrong. */
    GError *problem;
} Profile;

/* `membership` is the owner's usersets. The cluster must outlast the profile. */
Profile *profile_new(const Cluster *cluster, const Needs *needs, const Bitmap *membership);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

enum { ROUTE_LEVELS = 3 };

/* The pools that a job draws on at one host, the most general first. */
static inline void route_pools(const Cluster *cluster, const Queue *queue, guint host,
                               const Pool *pools[ROUTE_LEVELS])
{
    pools[0] = &cluster->pool;
    pools[1] = &cluster->hosts.val[host].pool;
    pools[2] = &queue->pools[host];
}
