/* budgets.h - keeps past usage in the counters of limits on slot-minutes-used, and lets it decay.
 */
#pragma once

#include "qmaster/sched/ledger.h"
#include "qmaster/sched/order/past.h"

typedef struct {
    Ledger *ledger;
    GHashTable *spent; /* a counter's Resource -> what ended jobs have put on it */
    int64_t due_ms;    /* of the next budgets_decay(), or 0 */
} Budgets;

void budgets_init(Budgets *budgets, Ledger *ledger, const Past *past, int64_t now_ms);
void budgets_clear(Budgets *budgets);

/* Charges slot seconds to the budgets that the record's jobs are under. */
void budgets_spend(Budgets *budgets, const UsageRecord *record, Meter slots, int64_t now_ms);

/* Does nothing before it is due. */
void budgets_decay(Budgets *budgets, int64_t now_ms);
