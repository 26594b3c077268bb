/* profile.h - what a job's needs come to on a cluster: its class, its demands, and the queues and
 * hosts that could take it, however busy they are. */
#pragma once

#include "pe/allocation.h"
#include "qmaster/sched/model/cluster.h"
#include "qmaster/sched/model/quota.h"
#include "qmaster/sched/model/standing.h"
#include "qmaster/sched/window.h"

typedef struct {
    QuotaMatch match;
    Counter *common; /* if it is the same on all of the route's hosts */
} RouteQuota;

/* One way to run: a queue, and a PE of that queue if the job asks for one. */
typedef struct {
    Queue *queue;
    PeOffer *pe;
    Shape shape;
    int64_t sequence;  /* the highest of its hosts */
    int64_t runtime_s; /* the longest on its hosts, or VALUE_INFINITY */
    Bitmap *hosts;
    Bitmap *leaders;   /* those on which the script may run; NULL for all */
    Bitmap *preferred; /* those that also meet the soft requests; NULL if there are none */
    Bitmap *hopeful;   /* those not known to lack room, or NULL; see Attempt.remembers */
    LIST_OF(RouteQuota) quotas;
    bool spans; /* it is the first for a PE that the job may also get from other queues */
} Route;

typedef struct {
    Needs needs;         /* without the requests that name a class */
    Applicant applicant; /* the user counts only where the cluster tells users apart */
    const Window *window;
    bool is_reservation; /* it is the profile of a reservation, which no quota or class binds */

    Demands demands;
    const Demand *runtime; /* or NULL */
    Terms terms;           /* on the first route */
    const JobClass *class;
    Standing standing;
    int64_t max_runtime_s; /* by its class and standing, or VALUE_INFINITY */
    GPtrArray *quotas;     /* the cluster's, its class's and its standing's */
    double urgency;
    bool watches_load; /* it asks for something that hosts measure */
    Bitmap *required_hosts;
    LIST_OF(Route) routes; /* by sequence number */
    Bitmap *hosts;         /* of all routes */

    /* Why it has no route. Any code but ROTA_ERROR_IMPOSSIBLE means that the job is wrong. */
    GError *problem;
} Profile;

/* `window` is the one that the needs name, if it exists. The profile borrows it and the cluster. */
Profile *profile_new(const Cluster *cluster, const Needs *needs, const Applicant *applicant,
                     const Window *window);
Profile *profile_new_for_reservation(const Cluster *cluster, const Needs *needs,
                                     const Applicant *applicant);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* What the job asks for, else the first default within every limit; may be VALUE_INFINITY. */
int64_t profile_runtime_s(const Profile *profile, const QueueRules *rules);

/* The least that the job itself asks for, or 0. */
int64_t profile_least_runtime_s(const Profile *profile);

/* Notes that some hosts have gained room, or that any may have. */
void profile_renew_hope(Profile *profile, const Bitmap *gained);
void profile_forget_hope(Profile *profile);

void route_clear(Route *route);

static inline uint64_t route_least_slots(const Route *route)
{
    return (uint64_t)shape_least_tasks(&route->shape) * route->shape.slots_per_task;
}

static inline uint64_t route_least_slots_on_one_host(const Route *route)
{
    return (uint64_t)shape_least_on_one_host(&route->shape) * route->shape.slots_per_task;
}

static inline QuotaUser route_quota_user(const Profile *profile, const Route *route)
{
    return (QuotaUser){&profile->applicant, route->pe ? route->pe->pe.name : NULL,
                       route->queue->name};
}

enum { ROUTE_LEVELS = 3 };

/* The pools that a job draws on at one host, the most general first. */
static inline void route_pools(const Cluster *cluster, const Queue *queue, guint host,
                               const Pool *pools[ROUTE_LEVELS])
{
    pools[0] = &cluster->pool;
    pools[1] = &cluster->hosts.val[host].pool;
    pools[2] = &queue->instances[host].pool;
}
