/* survey.h - the queue instances and the resources that a command's options choose. */
#pragma once

#include "clients/gridengine/status/offers.h"
#include "clients/listing.h"
#include "clients/report/command.h"

/* The cluster, and what the options that choose among its instances need to know. */
typedef struct {
    TextList queues;    /* -q: patterns */
    TextList pes;       /* -pe: patterns */
    TextList requests;  /* -l: NAME=VALUE */
    TextList users;     /* -U */
    const char *states; /* -qs: letters */
    const char *shown;  /* -F: names with commas, "" for all, NULL for none */

    ClusterView cluster;
    Config config;
    ComplexSet *complexes; /* NULL until the configuration is fetched */
    TextList shown_names;
    InstanceList chosen; /* by sequence number, queue and host */
} Survey;

void survey_clear(Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

#define QUEUE_STATE_LETTERS "a|c|d|o|s|u|A|C|D|E|S"

SwitchTake take_queue_states; /* const char * */

/* True if an option other than -qs narrows the choice. */
bool survey_is_narrowed(const Survey *survey);

/* Fetches the configuration and its complexes, unless it has them. */
bool survey_fetch_config(Survey *survey, Client *client, GError **error);

/* The same with only what the lines and details of jobs need, which does not grow with the hosts.
 */
bool survey_fetch_job_config(Survey *survey, Client *client, GError **error);

/* Fetches the cluster, and the configuration if an option needs it, and fills `chosen`. */
bool survey_fetch(Survey *survey, Client *client, GError **error);

/* True if the instance, when idle, has all that -l asks for. */
bool survey_satisfies(const Survey *survey, const Instance *instance);

/* True if a waiting job's queues, owner and requests for fixed values allow the instance. */
bool survey_suits(const Survey *survey, const Instance *instance, const JobRow *row);

/* Appends all resources as they are now, or only those that -F asks to see. */
void survey_all_offers(const Survey *survey, const Instance *instance, OfferList *offers);
void survey_shown_offers(const Survey *survey, const Instance *instance, OfferList *offers);
