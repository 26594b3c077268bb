/* window.h - an advance reservation as the scheduler sees it: resources that are set aside for a
 * time. Its jobs draw on those instead of the cluster's own. */
#pragma once

#include "qmaster/sched/plan/claims.h"

typedef struct Booking Booking;

typedef struct {
    const Reservation *reservation;
    bool has_begun;
    bool exclusive;
    Claimant claimant; /* until it has begun, */
    Booking *booking;  /* and from then on */
    Bitmap *hosts;
    GHashTable *resources; /* the cluster's Resource -> the window's share of it */
} Window;

/* The reservation must outlast the window. It holds nothing until ledger_set_aside(). */
Window *window_new(const Cluster *cluster, const Reservation *reservation, int64_t now_ms);
void window_free(Window *window);

bool window_admits(const Window *window, const Cluster *cluster, const Applicant *applicant);

/* What a job in the window, which may be NULL, draws on in place of a resource. */
static inline Resource *window_resource(const Window *window, Resource *resource)
{
    Resource *own = window ? g_hash_table_lookup(window->resources, resource) : NULL;
    return own ? own : resource;
}
