/* quota.h - limits on what some users, projects, PEs, queues or hosts may hold at once.
 *
 * Every quota applies, each with the first of its rules that matches.
 */
#pragma once

#include "qmaster/sched/model/cluster.h"

typedef enum { FACET_USER, FACET_PROJECT, FACET_PE, FACET_QUEUE, FACET_HOST, FACETS } Facet;

/* What a limit may name beside the complexes. No job asks for these, and no host offers them. */
extern const Complex quota_measures[MEASURES];

typedef struct {
    const char *text; /* NULL matches all */
    TextList items;   /* patterns; @ names a userset or a host group, and ! excludes */
    bool each;        /* each one that matches has the limit to itself */
} Filter;

typedef struct {
    const Complex *complex;
    char *text;
    bool is_formula; /* over a host's values, such as $num_proc*2 */
    Value value;
} QuotaLimit;

typedef struct {
    const char *name;
    Filter filters[FACETS];
    const char *limit_list;

    Bitmap *hosts;
    LIST_OF(QuotaLimit) limits;
    GHashTable *counters; /* made as they are needed */
} QuotaRule;

struct Quota {
    const char *name;
    bool enabled;
    const char *description;

    const char *element; /* these two say where it is configured */
    const char *attribute;
    char *label; /* unless it is a <quota> */
    LimitSpan span;
    LIST_OF(QuotaRule) rules;
};

/* What a rule counts together. */
typedef struct {
    Pool pool; /* first, so that it leads to its counter */
    const Quota *quota;
    const QuotaRule *rule;
    char *of[FACETS]; /* where the rule counts each apart */
} Counter;

/* A job in a queue. */
typedef struct {
    const Applicant *applicant;
    const char *pe;
    const char *queue;
} QuotaUser;

void quota_free(Quota *quota);
GHashTable *quota_counters_new(void);
Bitmap *quota_match_hosts(const Cluster *cluster, const Filter *filter);
bool quota_evaluate(const Cluster *cluster, const QuotaLimit *limit, const Pool *host, Value *value,
                    GError **error);

/* The rules that match, hosts aside. On a host the first that has it counts. */
typedef struct {
    const Quota *quota;
    LIST_OF(QuotaRule *) rules;
} QuotaMatch;

QuotaMatch quota_match(const Cluster *cluster, const Quota *quota, const QuotaUser *user);
QuotaRule *quota_rule_on(const QuotaMatch *match, guint host);

/* Returns NULL if no rule limits the job on the host. */
Counter *quota_counter(const Cluster *cluster, const QuotaMatch *match, const QuotaUser *user,
                       guint host);

/* Such as "quota NAME/RULE", by the rule's name or else its number. The caller frees it. */
char *quota_label(const Quota *quota, const QuotaRule *rule);
