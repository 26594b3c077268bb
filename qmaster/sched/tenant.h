/* tenant.h - whose a booking is. */
#pragma once

#include "qmaster/sched/ledger.h"
#include "qmaster/sched/order/shares.h"

struct Tenant {
    uint32_t job;
    void *run; /* the caller's */
    const JobClass *class;
    guint shape;
    int64_t start_ms;

    Branch *user;
    UsageRecord *record;
    Meter billed; /* their rates hold unless it is paused */
    Meter slots;

    GList leaving; /* its data is NULL unless it is being stopped */
    GList paused;  /* likewise, unless it has given way and is suspended */
    Claimant kept; /* its slots, while it is */
};
