/* survey.h - the queue instances and the resources that a command's options choose. */
#pragma once

#include "clients/gridengine/status/instance.h"
#include "clients/report/command.h"
#include "common/rpc/client.h"
#include "complexes/complex.h"

/* The cluster, and what the options that choose among its instances need to know. */
typedef struct {
    TextList queues;    /* -q: patterns */
    TextList pes;       /* -pe: patterns */
    TextList requests;  /* -l: NAME=VALUE */
    const char *states; /* -qs: letters */
    const char *shown;  /* -F: names with commas, "" for all, NULL for none */

    ClusterView cluster;
    Config config;
    ComplexSet *complexes; /* only if an option names one */
    TextList shown_names;
    InstanceList chosen; /* by sequence number, queue and host */
} Survey;

void survey_clear(Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

SwitchTake take_queue_states; /* const char *, for -qs */

/* True if an option narrows the choice. */
bool survey_is_narrowed(const Survey *survey);

/* Fetches the cluster and fills `chosen`. */
bool survey_fetch(Survey *survey, Client *client, GError **error);

/* True if the instance has all that -l asks for. */
bool survey_satisfies(const Survey *survey, const Instance *instance);

/* Appends the resources that -F asks to see. */
void survey_offers(const Survey *survey, const Instance *instance, OfferList *offers);
