/* offers.h - the resources of a host or a queue instance, from all three levels. */
#pragma once

#include "clients/gridengine/status/instance.h"
#include "complexes/complex.h"

typedef struct {
    /* g, h or q for the level, then l for a load, c for a consumable or f for fixed */
    char source[3];
    const Complex *complex;
    Value value;
} Offer;

typedef LIST_OF(Offer) OfferList;

static inline void offer_list_clear(OfferList *offers)
{
    g_free(offers->val);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OfferList, offer_list_clear)

typedef struct {
    const ClusterView *cluster;
    const Config *config;
    const ComplexSet *complexes;
    bool as_if_idle; /* consumables with all they have, and not with what is left */
} Market;

/* Appends every resource, each from the level that limits it most. */
void offers_gather(const Market *market, const Instance *instance, OfferList *offers);

/* Returns NULL if the complex is not on offer. */
Offer *offer_find(const OfferList *offers, const Complex *complex);

bool offer_parse_request(const Complex *complex, const char *request, Value *wanted,
                         GError **error);

/* True if there is an offer, and it meets the request as written. */
bool offer_meets(const Offer *offer, const char *request);

/* As qstat writes it, or with `decimal_counts` as qhost does. The caller frees the result. */
char *offer_format(const Offer *offer, bool decimal_counts);

/* Appends what a host reports, in Grid Engine's order and in the core's spelling. */
void host_reports(const HostView *host, AttributeList *reports);

/* The set borrows from a complete configuration. */
ComplexSet *complexes_from_config(const Config *config, GError **error);
