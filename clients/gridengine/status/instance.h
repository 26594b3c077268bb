/* instance.h - queue instances and hosts in Grid Engine's words, and the choice among them. */
#pragma once

#include "clients/report/print.h"
#include "common/rpc/client.h"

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

typedef struct {
    char
        source[3]; /* g, h or q for the level, then l for a load, c for a consumable, f for fixed */
    const char *name;
    char *value;
} Offer;

typedef struct {
    Offer *val;
    guint len;
} OfferList;

void offer_list_clear(OfferList *offers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OfferList, offer_list_clear)

/* The cluster, and what the options that choose among its instances need to know. */
typedef struct {
    TextList queues;    /* -q: patterns */
    TextList pes;       /* -pe: patterns */
    TextList requests;  /* -l: NAME=VALUE */
    const char *states; /* -qs: letters */
    const char *shown;  /* -F: names with commas, "" for all, NULL for none */

    ClusterView cluster;
    Config config;
    TextList shown_names;
    InstanceList chosen; /* by sequence number, queue and host */
} Survey;

void survey_clear(Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

/* True if an option narrows the choice. */
bool survey_is_narrowed(const Survey *survey);

/* Fetches the cluster and fills `chosen`. */
bool survey_fetch(Survey *survey, Client *client, GError **error);

/* True if the instance has all that -l asks for. */
bool survey_satisfies(const Survey *survey, const Instance *instance);

/* Appends the resources that -F asks to see. */
void survey_offers(const Survey *survey, const Instance *instance, OfferList *offers);

/* Appends every resource, each from the level that limits it most. */
void instance_offers(const ClusterView *cluster, const Instance *instance, OfferList *offers);

/* The pattern is QUEUE, QUEUE@HOST or QUEUE@@HOSTGROUP. */
bool instance_matches(const Instance *instance, const char *pattern);

/* d if the host is drained, and u if it is down. */
const char *instance_states(const Instance *instance);
const char *instance_type(const Instance *instance);

/* The host's `arch` resource, or else a name such as lx-amd64. */
Brief host_arch(const HostView *host);
