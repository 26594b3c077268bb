#include "qmaster/sched/order/budgets.h"

#include "qmaster/sched/model/standing.h"

enum { STEPS_PER_HALF_LIFE = 1000 };

typedef struct {
    Meter slots;
    int64_t minutes; /* as they stand in the counter */
} Spent;

static void enter(const Budgets *budgets, Resource *resource, Spent *spent, int64_t now_ms)
{
    Ledger *ledger = budgets->ledger;
    double slot_s = meter_read(spent->slots, now_ms, ledger->cluster->policy.half_life_s);
    int64_t change = llround(slot_s / 60) - spent->minutes;
    spent->minutes += change;
    resource->used += change;
    ledger->gained_globally = ledger->gained_globally || change < 0;
    ledger->epoch += change != 0;
}

static void schedule_decay(Budgets *budgets, int64_t now_ms)
{
    int64_t half_life_s = budgets->ledger->cluster->policy.half_life_s;
    budgets->due_ms =
        half_life_s == UNLIMITED ? 0 : ledger_end_ms(now_ms, 1 + half_life_s / STEPS_PER_HALF_LIFE);
}

void budgets_spend(Budgets *budgets, const UsageRecord *record, Meter slots, int64_t now_ms)
{
    const Cluster *cluster = budgets->ledger->cluster;
    if (!cluster->limits_measure[MEASURE_SPENT] || cluster->hosts.len == 0) {
        return;
    }
    g_autofree Bitmap *membership = bitmap_new(cluster->usersets.len);
    const Applicant applicant = {record->user, record->project, membership};
    const QuotaUser user = {&applicant};
    Standing standing = standing_of(cluster, &applicant);
    g_autoptr(GPtrArray) quotas = g_ptr_array_new();
    standing_add_quotas(&standing, cluster, CLUSTER_FIND(&cluster->classes, record->class_name),
                        quotas);
    for (guint i = 0; i < quotas->len; i++) {
        QuotaMatch match = quota_match(cluster, quotas->pdata[i], &user);
        const Counter *counter = quota_counter(cluster, &match, &user, 0);
        Resource *resource = counter && counter->quota->span != SPAN_EACH_JOB
                                 ? pool_find(&counter->pool, &quota_measures[MEASURE_SPENT])
                                 : NULL;
        if (resource && !g_hash_table_contains(budgets->spent, resource)) {
            g_hash_table_insert(budgets->spent, resource, g_new0(Spent, 1));
        }
        if (resource) {
            Spent *spent = g_hash_table_lookup(budgets->spent, resource);
            meter_add(&spent->slots, slots, now_ms, cluster->policy.half_life_s);
            spent->slots.rate = 0;
            enter(budgets, resource, spent, now_ms);
        }
        g_free(match.rules.val);
    }
    g_free(standing.val);
    if (budgets->due_ms == 0) {
        schedule_decay(budgets, now_ms);
    }
}

void budgets_init(Budgets *budgets, Ledger *ledger, const Past *past, int64_t now_ms)
{
    *budgets = (Budgets){ledger, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, past->records);
    for (UsageRecord *record = NULL; g_hash_table_iter_next(&iterator, NULL, (void **)&record);) {
        budgets_spend(budgets, record, (Meter){record->slot_s, 0, record->as_of_ms}, now_ms);
    }
}

void budgets_clear(Budgets *budgets)
{
    g_hash_table_unref(budgets->spent);
}

void budgets_decay(Budgets *budgets, int64_t now_ms)
{
    if (budgets->due_ms == 0 || now_ms < budgets->due_ms) {
        return;
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, budgets->spent);
    for (void *resource = NULL, *spent = NULL;
         g_hash_table_iter_next(&iterator, &resource, &spent);) {
        enter(budgets, resource, spent, now_ms);
    }
    schedule_decay(budgets, now_ms);
}
