/* cluster.h - the configuration with its names resolved: what the scheduler places jobs on.
 *
 * qmaster/config/ builds it. After that only the use of its pools changes.
 */
#pragma once

#include "complexes/pool.h"
#include "pe/pe.h"
#include "qmaster/sched/bitmap.h"

/* Sets of usersets. */
typedef struct {
    Bitmap *allowed; /* NULL for everyone */
    Bitmap *excluded;
} Access;

typedef struct {
    const char *name;
    const char *members;
} Userset;

typedef struct {
    const char *name;
    int64_t slots; /* UNLIMITED: as its execd reports */
    int64_t memory;
    const char *feature_list;

    TextList features;
    Bitmap *owners; /* usersets */
    Pool pool;
} Host;

typedef struct {
    const char *name;
    const char *host_list;
    const char *owner;

    Bitmap *hosts;
} HostGroup;

typedef struct {
    Pe pe;
    Access access;
    Pool pool; /* its slots */
} PeOffer;

typedef struct {
    const char *name;
    const char *host_list;
    const char *pe_list;
    int64_t slots; /* on each host */
    int64_t sequence;
    int64_t max_runtime_s;
    int64_t default_runtime_s;
    bool is_default;
    const char *shell;
    const char *tmpdir;
    const char *users;
    const char *excluded_users;

    Access access;
    Bitmap *hosts;
    Bitmap *pes;
    Pool *pools; /* by host */
} Queue;

typedef enum { CLASS_FOR_ALL, CLASS_FOR_OWNERS, CLASS_FOR_NON_OWNERS } ClassUsers;
typedef enum { CLASS_ON_OWN = 1, CLASS_ON_CONTRIBUTED = 2, CLASS_ON_CAMPUS = 4 } ClassHosts;

typedef struct {
    const char *name;
    ClassUsers users;
    ClassHosts hosts;
    int64_t max_runtime_s;
    int64_t priority;
    bool is_default;
} JobClass;

typedef struct {
    const char *managers;
    const char *mailer;
} Settings;

#define LIST_OF(Type)                                                                              \
    struct {                                                                                       \
        Type *val;                                                                                 \
        guint len;                                                                                 \
    }

typedef struct {
    ConfigObjectList objects; /* complete; all the strings here are theirs */
    Settings settings;
    ComplexSet *complexes;
    Pool pool;

    LIST_OF(Userset) usersets;
    LIST_OF(Host) hosts; /* in natural order */
    LIST_OF(HostGroup) host_groups;
    LIST_OF(PeOffer) pes;
    LIST_OF(Queue) queues;     /* by sequence number */
    LIST_OF(JobClass) classes; /* as they were written */

    GHashTable *host_numbers; /* lower-case name -> 1 + number */
    GHashTable *memberships;  /* a user, or @ and a Unix group -> a Bitmap of usersets */
    Bitmap *owner_sets;       /* the usersets that own hosts */
} Cluster;

Cluster *cluster_new(void);
void cluster_free(Cluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cluster, cluster_free)

/* Each returns NULL if there is none. A host's name may be in any letter case. */
Host *cluster_host(const Cluster *cluster, const char *name);
Queue *cluster_queue(const Cluster *cluster, const char *name);
PeOffer *cluster_pe(const Cluster *cluster, const char *name);
const JobClass *cluster_class(const Cluster *cluster, const char *name);

static inline guint cluster_host_number(const Cluster *cluster, const Host *host)
{
    return host - cluster->hosts.val;
}

/* The usersets that hold the user or one of the groups. The caller frees the result. */
Bitmap *cluster_membership(const Cluster *cluster, const char *user, const TextList *groups);

bool access_admits(const Access *access, const Bitmap *membership);
