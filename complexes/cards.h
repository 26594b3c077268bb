/* cards.h - a host's GPUs, and what is free of them.
 *
 * The host's pool counts them, their types and their shares like any consumable. But a GPU serves
 * one GpuUse at a time, and a job's share lies on one GPU, so each has its own resources too.
 */
#pragma once

#include "complexes/gpu_names.h"
#include "complexes/pool.h"

typedef struct {
    const Gpu *gpu;
    const GpuType *type;
    Resource uses[GPU_USES];
} Card;

struct Cards {
    Card *val;
    guint len;
    const GpuNames *names;
    const Resource *whole; /* the pool's count of them all */
};

typedef enum {
    CARDS_IDLE,    /* as if no job ran */
    CARDS_NOW,     /* for a job that must leave what reservations have set aside */
    CARDS_RESERVED /* for one that draws on that */
} CardsView;

/* The most that a demand can get of a pool's resource; VALUE_INFINITY unless that counts GPUs. */
int64_t cards_left(const Resource *resource, const Demand *demand, CardsView view);

/* How much of such a resource is neither charged nor free, as its GPUs serve another use. */
int64_t cards_blocked(const Resource *resource);

/* Appends what a demand on such a resource gets. `is_spare` tells the types to take first. */
typedef bool (*CardsTest)(const GpuType *type, const void *data);
void cards_choose(const Resource *resource, const Demand *demand, int64_t amount,
                  CardsTest is_spare, const void *data, GpuGrantList *grants);

/* Returns NULL if there is none with that id. */
Card *cards_find(const Cards *cards, const char *id);
