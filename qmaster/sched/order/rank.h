/* rank.h - where a job stands among the others. */
#pragma once

#include "qmaster/sched/model/classes.h"

typedef struct {
    const JobClass *class;
    double score;
    double decree; /* the part of the score that people have given it */
    uint32_t job;
    int64_t likely_s; /* it will probably end within this; 0 if nothing says so */
} Rank;

static inline int rank_compare_tiers(const Rank *one, const Rank *other)
{
    return class_is_for_own_hosts(other->class) - class_is_for_own_hosts(one->class);
}

/* Below 0 if the first starts first. Owners come before all others. */
static inline int rank_compare(const Rank *one, const Rank *other)
{
    if (rank_compare_tiers(one, other) != 0) {
        return rank_compare_tiers(one, other);
    }
    if (one->score != other->score) {
        return one->score > other->score ? -1 : 1;
    }
    return (one->job > other->job) - (one->job < other->job);
}

/* True if the first is ahead by more than its age, size, urgency and usage. */
static inline bool rank_overrules(const Rank *one, const Rank *other)
{
    return rank_compare_tiers(one, other) != 0
               ? rank_compare_tiers(one, other) < 0
               : one->decree > other->decree || class_preempts(one->class, other->class);
}
