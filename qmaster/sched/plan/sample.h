/* sample.h - on a crowded ledger a plan looks at some of a job's hosts only. Among thousands of
 * running jobs, room comes nearly as soon there as anywhere. */
#pragma once

#include "qmaster/sched/place.h"

typedef struct {
    Ledger *ledger;    /* NULL if it was left as it was */
    Bitmap *available; /* as they were */
    Bitmap *open;
} Sample;

/* Makes the ledger's other hosts unavailable, until it is cleared. The job still fits on the rest
 * when they are idle, and gets the same ones every time. */
Sample sample_take(Ledger *ledger, const Attempt *attempt);
void sample_clear(Sample *sample);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sample, sample_clear)
