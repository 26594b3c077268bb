/* forecast.h - when waiting jobs will start, if every job runs to its limit and no other comes. */
#pragma once

#include "qmaster/sched/order/backlog.h"
#include "qmaster/sched/plan/pledges.h"

typedef struct {
    int64_t start_ms; /* 0 if the limits don't tell */
    Placement placement;
} Forecast;

/* The jobs at the front are planned one by one, as far as a bounded effort goes. For a job behind
 * those, the work that is ahead of it is spread over its hosts. */
typedef struct {
    Ledger *ledger;
    const Lineup *lineup;
    const Pledges *pledges;

    uint64_t version; /* of the ledger and the lineup that the rest is for */
    int64_t made_ms;
    uint64_t effort;      /* that it has taken */
    Backlog *backlog;     /* NULL until it is needed */
    GHashTable *planned;  /* a job's id -> Forecast */
    GHashTable *earliest; /* Group -> Forecast, with no job ahead */
} Forecasts;

void forecasts_init(Forecasts *forecasts, Ledger *ledger, const Lineup *lineup,
                    const Pledges *pledges);
void forecasts_clear(Forecasts *forecasts);

/* For a queued ticket. The placement is borrowed until the next change or second. */
Forecast forecasts_get(Forecasts *forecasts, const Ticket *ticket, int64_t now_ms);

/* For one that is not queued, and may start from a time on. The caller owns the placement. */
Forecast forecasts_try(Forecasts *forecasts, const Ticket *ticket, int64_t now_ms, int64_t from_ms);
