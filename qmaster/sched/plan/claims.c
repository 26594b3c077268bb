#include "qmaster/sched/plan/claims.h"

typedef struct {
    const Claimant *by;
    int64_t amount;
    int64_t returning; /* what running jobs give back before it begins */
} Claim;

struct Claims {
    Claim *val;
    guint len;
};

void claims_add(Claimant *claimant, Resource *resource, int64_t amount)
{
    claimant->resources = claimant->resources ? claimant->resources : g_ptr_array_new();
    resource->claims = resource->claims ? resource->claims : g_new0(Claims, 1);
    Claims *claims = resource->claims;
    if (claims->len == 0 || claims->val[claims->len - 1].by != claimant) {
        *WIRE_PUSH(claims) = (Claim){claimant};
        g_ptr_array_add(claimant->resources, resource);
    }
    claims->val[claims->len - 1].amount += amount;
}

void claims_drop(Claimant *claimant)
{
    g_autoptr(GPtrArray) resources = g_steal_pointer(&claimant->resources);
    for (guint i = 0; resources && i < resources->len; i++) {
        Resource *resource = resources->pdata[i];
        Claims *claims = resource->claims;
        Claim *claim = &claims->val[claims->len - 1];
        while (claim->by != claimant) {
            claim--;
        }
        *claim = claims->val[--claims->len];
        if (claims->len == 0) {
            g_free(claims->val);
            g_clear_pointer(&resource->claims, g_free);
        }
    }
}

void claims_note_use(Resource *resource, int64_t amount, int64_t end_ms, const Claimant *only)
{
    if (!resource->claims || end_ms == VALUE_INFINITY) {
        return;
    }
    WIRE_EACH (claim, resource->claims) {
        if (end_ms <= claim->by->start_ms && (!only || claim->by == only)) {
            claim->returning += amount;
        }
    }
}

int64_t claims_unspoken(const Resource *resource)
{
    int64_t left = resource_capacity(resource) - resource->used;
    for (guint i = 0; resource->claims && i < resource->claims->len && left >= 0; i++) {
        left -= resource->claims->val[i].amount;
    }
    return left;
}

static bool binds(const Claimant *claimant, const Comer *comer)
{
    const Rank *rank = comer->rank;
    if (!(comer->kinds >> claimant->kind & 1)) {
        return false;
    }
    if (!rank || claimant->kind == CLAIM_WINDOW || claimant->kind == CLAIM_FORECAST) {
        return true;
    }
    if (class_preempts(rank->class, claimant->rank.class)) {
        return false;
    }
    if (claimant->kind == CLAIM_KEPT) {
        return !claimant->yields_to_its_class || rank->class != claimant->rank.class;
    }
    bool is_strong =
        claimant->kind == CLAIM_GUARD || (claimant->insists && rank->job > claimant->rank.job);
    return rank->job != claimant->rank.job &&
           ((is_strong && !rank_overrules(rank, &claimant->rank)) ||
            (claimant->kind == CLAIM_TURN && rank_compare(&claimant->rank, rank) < 0));
}

static bool holds_at(const Claimant *claimant, int64_t moment_ms)
{
    return claimant->start_ms <= moment_ms &&
           (moment_ms < claimant->end_ms || claimant->end_ms == VALUE_INFINITY);
}

/* A turn that does not insist takes a job's word for it that it is likely to have ended. */
static bool may_run_at(const Comer *comer, const Claimant *claimant, int64_t moment_ms)
{
    int64_t likely_s = comer->rank && claimant->kind == CLAIM_TURN && !claimant->insists
                           ? comer->rank->likely_s
                           : 0;
    return (moment_ms < comer->end_ms || comer->end_ms == VALUE_INFINITY) &&
           (likely_s == 0 || (moment_ms - comer->start_ms) / 1000 < likely_s);
}

/* What is spoken for rises only where a claim begins, so those moments are all that count. */
int64_t claims_leave(const Resource *resource, int64_t free, const Comer *comer,
                     const Claimant **tightest)
{
    int64_t least = free;
    WIRE_EACH (claim, resource->claims) {
        int64_t moment_ms = MAX(claim->by->start_ms, comer->start_ms);
        if (!may_run_at(comer, claim->by, moment_ms) || !holds_at(claim->by, moment_ms) ||
            !binds(claim->by, comer)) {
            continue;
        }
        int64_t left = free + (moment_ms > comer->start_ms ? claim->returning : 0);
        WIRE_EACH (other, resource->claims) {
            bool adds_up = other->by->kind == claim->by->kind || other->by->kind <= CLAIM_KEPT;
            if (adds_up && left > 0 && holds_at(other->by, moment_ms) && binds(other->by, comer)) {
                left -= other->amount;
            }
        }
        if (left < least) {
            least = left;
            *tightest = claim->by;
        }
    }
    return least;
}
