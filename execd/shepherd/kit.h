/* kit.h - what a shepherd keeps from one run for the next, which is always the same user's. */
#pragma once

#include "common/process.h"
#include "execd/cgroup/spare.h"
#include "execd/shepherd/footprint/spare_scratch.h"

typedef struct {
    bool may_stay; /* the execd may send it another run */
    Account account;
    int64_t account_ms;           /* when that was looked up */
    ReapedTraffic traffic;        /* of all its runs together */
    struct StartFailure *failure; /* mapped once */
    SpareCgroup *cgroup;
    SpareScratch scratch;
} Kit;

/* Fills in the account. One that was looked up lately will do, if the job was submitted before. */
bool kit_find_account(Kit *kit, const Launch *launch, GError **error);

/* Removes and frees it all. */
void kit_clear(Kit *kit);
