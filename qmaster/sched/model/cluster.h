/* cluster.h - the configuration with its names resolved: what the scheduler places jobs on.
 *
 * qmaster/config/ builds it. After that only the use of its pools changes.
 */
#pragma once

#include "complexes/cards.h"
#include "pe/pe.h"
#include "qmaster/sched/model/bitmap.h"
#include "qmaster/sched/model/calendar.h"

#define USERSET_FOR_RESERVATIONS "arusers"
#define USERSET_FOR_DEADLINES "deadlineusers"

/* Who may use something. The lists name usersets and projects; with none, all may. */
typedef struct {
    const char *users;
    const char *excluded_users;
    const char *projects;
    const char *excluded_projects;

    Bitmap *allowed;
    Bitmap *excluded;
} Access;

/* Whose job it is. */
typedef struct {
    const char *user;
    const char *project;      /* may be empty */
    const Bitmap *membership; /* usersets */
} Applicant;

typedef struct Quota Quota;

/* Whose jobs a limit counts together. */
typedef enum {
    SPAN_TOGETHER,
    SPAN_EACH_USER,
    SPAN_EACH_PROJECT,
    SPAN_EACH_JOB,
    LIMIT_SPANS
} LimitSpan;

/* A job's hosts; its slots times its run time; and that on top of past usage. */
typedef enum { MEASURE_HOSTS, MEASURE_MINUTES, MEASURE_SPENT, MEASURES } Measure;

typedef struct {
    const char *lists[LIMIT_SPANS]; /* like "slots=8 jobs=2" */
    Quota *quotas[LIMIT_SPANS];
    int64_t max_jobs[SPAN_EACH_JOB]; /* waiting or running; UNLIMITED if it is not set */
} Limits;

/* A claim on the cluster, and its bounds. */
typedef struct {
    int64_t shares;            /* 0 if it is not set */
    int64_t functional_shares; /* UNLIMITED if it is not set */
    int64_t tickets;
    const char *classes; /* of those that are for listed users */
    const char *default_class;
    int64_t max_runtime_s; /* 0 if it is not set */
    Limits limits;
} Entitlement;

/* Configurations from before functional-shares kept those as `shares`. */
static inline int64_t entitlement_functional_shares(const Entitlement *entitlement)
{
    return entitlement->functional_shares == UNLIMITED ? entitlement->shares
                                                       : entitlement->functional_shares;
}

typedef struct {
    const char *name;
    const char *members;
    bool is_department;
    Entitlement entitlement;
} Userset;

typedef struct {
    const char *name; /* a user's */
    Entitlement entitlement;
} Member;

typedef struct Project Project;

struct Project {
    const char *name;
    const char *parent_name;
    const char *description;
    const char *organization;
    Access access;
    bool members_only;
    bool is_grouping;       /* no job names it; its members' jobs that have no project count here */
    int64_t default_shares; /* of its users that have none; 0 for as many as the scheduler says */
    Entitlement entitlement;

    const Project *parent;
    LIST_OF(Member) members;
};

typedef struct {
    const char *name;
    const char *default_project;
    Entitlement entitlement;
} User;

/* What the cluster sets, and a host may set otherwise. */
typedef struct {
    const char *mailer;
    const char *prolog;
    const char *epilog;
    const char *load_sensors;
    const char *health_check;
} Programs;

/* Likewise. */
typedef struct {
    SlotUnit slot_unit;
    bool confines; /* each job to its own processors */
    bool finds_gpus;
} Gear;

typedef struct {
    const char *name;
    int64_t slots; /* UNLIMITED: as its execd reports */
    int64_t memory;
    const char *feature_list;
    Access access;
    Programs programs;
    Gear gear;

    TextList features;
    int64_t busy_slots; /* at most, as those of subordinate queues are then suspended */
    GpuList gpus;
    Cards cards;       /* those of them that are on offer */
    Bitmap *owners;    /* usersets */
    const char *fleet; /* the group that starts and stops it, or NULL */
    Pool pool;
    Pool load; /* what was last measured */
} Host;

/* How dynamic hosts are started, or stopped. */
typedef struct {
    const char *program;
    int64_t timeout_s;
    int64_t per_minute;
} Switching;

typedef struct {
    const char *name;
    const char *host_list;
    const char *owner;
    const char *dynamic_list;
    Switching resume;
    Switching suspend;
    int64_t idle_s;
    int64_t silence_s;
    int64_t retry_s;
    int64_t max_failures;

    Bitmap *hosts;
    Bitmap *dynamic; /* some of those, or NULL */
} HostGroup;

typedef struct {
    Pe pe;
    Access access;
    Pool pool; /* its slots */
} PeOffer;

typedef enum { QUEUE_FOR_BATCH = 1, QUEUE_FOR_INTERACTIVE = 2 } QueueTypes;
typedef enum { INITIAL_AS_IT_WAS, INITIAL_ENABLED, INITIAL_DISABLED } InitialState;

/* A soft and a hard one for each ProcessLimitKind, and then those on memory for each slot. */
enum { QUEUE_PROCESS_LIMITS = 8, QUEUE_LIMITS = 14 };
extern const char *const queue_limit_names[QUEUE_LIMITS];

typedef struct Queue Queue;

typedef struct {
    const Queue *queue;
    int64_t slots;     /* in use above, from which on it is suspended; UNLIMITED for all */
    int64_t sequence;  /* slot by slot, the higher loses first, */
    bool oldest_first; /* and within it the youngest run unless this is set */
} Subordinate;

/* A queue's attributes, as they hold on some of its hosts. */
typedef struct {
    const char *name;
    const char *host_list;
    bool is_default;
    bool is_closed;
    const char *pe_list;
    int64_t slots; /* on each host */
    int64_t sequence;
    int64_t priority;
    QueueTypes types;
    int64_t max_runtime_s;
    int64_t soft_runtime_s;
    int64_t default_runtime_s;
    int64_t limits[QUEUE_LIMITS];
    const char *shell;
    ShellMode shell_mode;
    const char *tmpdir;
    int64_t nice;
    bool rerun;
    int64_t notify_s;
    const char *prolog;
    const char *epilog;
    const char *starter;
    const char *suspend_method;
    const char *resume_method;
    const char *terminate_method;
    const char *owners;
    Access access;
    const char *calendar_name;
    InitialState initial_state;
    const char *load_threshold_list;
    const char *suspend_threshold_list;
    int64_t suspend_count;
    int64_t suspend_interval_s;
    const char *subordinate_list;
    int64_t subordinate_slots; /* UNLIMITED unless subordinates are suspended slot by slot */

    AttributeList attributes; /* its strings are these */
    Bitmap *pes;
    const Calendar *calendar;
    Pool load_thresholds;
    Pool suspend_thresholds;
    LIST_OF(Subordinate) subordinates;
} QueueRules;

/* A queue on one host. */
typedef struct {
    const QueueRules *rules; /* NULL if the queue is not on the host */
    Pool pool;
    QueueState state;
} Instance;

struct Queue {
    const char *name;
    const QueueRules *rules; /* with no override */
    GPtrArray *variants;     /* those, and every other set of rules that some host has */
    Bitmap *hosts;
    Instance *instances; /* by host */
};

typedef enum { CLASS_FOR_ALL, CLASS_FOR_OWNERS, CLASS_FOR_NON_OWNERS, CLASS_FOR_LISTED } ClassUsers;
typedef enum { CLASS_ON_OWN = 1, CLASS_ON_CONTRIBUTED = 2, CLASS_ON_CAMPUS = 4 } ClassHosts;
typedef enum { FATE_REQUEUE, FATE_SUSPEND, FATE_CANCEL } Fate;

typedef struct JobClass JobClass;

struct JobClass {
    const char *name;
    ClassUsers users;
    ClassHosts hosts;
    int64_t max_runtime_s;
    int64_t priority;
    bool is_default;
    const char *description;
    Limits limits;
    bool is_strict; /* it refuses a job that passes a limit by itself */
    double usage_factor;

    const char *victim_list;
    int64_t grace_s;     /* that it gives its victims */
    Fate fate;           /* of its own jobs as victims, */
    int64_t own_grace_s; /* and the least grace that they get */

    LIST_OF(const JobClass *) victims;
};

typedef struct {
    const char *managers;
    const char *operators;
    const char *admin_hosts;
    const char *submit_hosts;
    Programs programs;
    Gear gear;
    int64_t load_interval_s;
    int64_t host_lease_s;
    int64_t health_interval_s;
    int64_t health_timeout_s;
    int64_t kill_timeout_s;
    bool limits_address_space;
    const char *private_folders;
    const char *login_shells;
    const char *verifier;
    Access access;
    bool require_project;
    int64_t max_jobs;
    int64_t max_jobs_per_user;
    int64_t max_array_tasks;
    int64_t max_running_tasks;
    int64_t max_connections_per_user;
    int64_t max_requests_per_user; /* a second */
    int64_t max_buffered_per_user;
    int64_t max_unknown_connections;
    int64_t max_pass_lifetime_s;
    int64_t forget_hosts_s;
    int64_t keep_audit_s;
} Settings;

typedef enum { ORDER_FILL, ORDER_SPREAD } HostOrder;
typedef enum { FAVOUR_SHORT, FAVOUR_NARROW, FAVOUR_WIDE } Favoured;

typedef struct {
    const Complex *complex;
    double weight;
} Price;

typedef struct {
    HostOrder host_order;
    int64_t max_running_per_user;
    double weights[FACTORS];
    int64_t half_life_s;
    const char *billing_list;
    int64_t default_shares;
    int64_t max_reservations;
    int64_t patience_s;
    Favoured favoured;
    bool predicts;

    /* These follow from the rest of the configuration. */
    LIST_OF(Price) prices;
    int64_t all_slots;
    int64_t least_class_priority;
    int64_t most_class_priority;
    int64_t most_queue_priority;
    int64_t most_user_shares; /* these three are functional ones */
    int64_t most_project_shares;
    int64_t most_department_shares;
} Policy;

typedef struct {
    ConfigObjectList objects; /* complete; the strings here are theirs */
    ConfigObjectList implied; /* the complexes for GPUs that the site lacks, in use or not */
    Settings settings;
    Policy policy;
    ComplexSet *complexes;
    Pool pool;
    Pool load;

    LIST_OF(Userset) usersets;
    LIST_OF(Project) projects;
    LIST_OF(User) users;
    LIST_OF(Calendar) calendars;
    LIST_OF(Host) hosts; /* in natural order */
    LIST_OF(HostGroup) host_groups;
    LIST_OF(PeOffer) pes;
    LIST_OF(Queue) queues;
    LIST_OF(JobClass) classes; /* as they were written */
    GPtrArray *quotas;         /* those that are enabled */
    GPtrArray *limit_quotas;   /* those of all Limits */

    GHashTable *host_numbers; /* name -> 1 + number */
    GHashTable *memberships;  /* a user, or @ and a Unix group -> a Bitmap of usersets */
    Bitmap *owner_sets;       /* the usersets that own hosts */
    bool tells_users_apart;   /* by more than their usersets */
    bool limits_measure[MEASURES];
    bool has_load_sensors;
    bool states_follow_use; /* through subordinates, or thresholds on consumables */
    uint64_t hosts_named;   /* in all its lists, with groups spelled out */
} Cluster;

Cluster *cluster_new(void);
void cluster_free(Cluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cluster, cluster_free)

/* Finds the item with a name in one of the cluster's lists, or gives NULL. */
#define CLUSTER_FIND(list, name)                                                                   \
    ((__typeof__((list)->val))cluster_find((list)->val, (list)->len, sizeof *(list)->val, name))
void *cluster_find(void *items, guint count, size_t size, const char *name);

/* Its keys are host names in any letter case, which it frees. */
GHashTable *host_table_new(GDestroyNotify free_value);

/* A host's name may be in any letter case. */
Host *cluster_host(const Cluster *cluster, const char *name);

/* Adds the queue's hosts that QUEUE, QUEUE@HOST or QUEUE@@HOSTGROUP names. Returns false if the
 * pattern names neither the queue nor, where it has a second part, any of its hosts. */
bool cluster_match_queue(const Cluster *cluster, const Queue *queue, const char *pattern,
                         Bitmap *hosts);

static inline guint cluster_host_number(const Cluster *cluster, const Host *host)
{
    return host - cluster->hosts.val;
}

static inline int64_t host_slots(const Cluster *cluster, const Host *host)
{
    const Complex *slots = complex_set_role(cluster->complexes, ROLE_SLOTS);
    return MIN(pool_find(&host->pool, slots)->offer.number, MAX_TASK);
}

/* The usersets that hold the user or one of the groups. The caller frees the result. */
Bitmap *cluster_membership(const Cluster *cluster, const char *user, const TextList *groups);

bool cluster_is_member(const Cluster *cluster, const Bitmap *membership, const char *userset);

bool access_admits(const Access *access, const Applicant *applicant);

/* True if a host may come to report a value of the complex. */
static inline bool cluster_may_measure(const Cluster *cluster, const Complex *complex)
{
    return complex->role == ROLE_LOAD || (complex->role == ROLE_NONE && cluster->has_load_sensors);
}

/* The most that a job may ask of a limit, or of memory for each slot; else VALUE_INFINITY. */
int64_t queue_rules_limit(const QueueRules *rules, const Complex *complex);
void queue_rules_free(QueueRules *rules);
