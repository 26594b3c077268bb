#include "qmaster/figures/census.h"

#include "common/job_spec.h"
#include "common/text.h"
#include "common/units.h"

/* A period's record takes the place of the one a whole ring before, so nothing needs pruning. */
enum { MINUTES, HOURS, RINGS };
static const struct {
    int64_t period_ms;
    int64_t places;
} rings[RINGS] = {{60000, 1441}, {3600000, 35 * 24 + 1}};

typedef struct {
    int64_t slots;
    int64_t as_of_ms;
    double slot_s[RINGS]; /* in the present period */
} Gauge;

struct Usages {
    GHashTable *gauges[USE_KINDS]; /* by name; there are none while nothing runs for an hour */
    int64_t start_ms[RINGS];       /* of the present period */
};

static int64_t period_start_ms(int ring, int64_t time_ms)
{
    return time_ms - time_ms % rings[ring].period_ms;
}

static SpoolKey key_of(int ring, int64_t start_ms)
{
    return (SpoolKey){rings[ring].period_ms / 1000,
                      start_ms / rings[ring].period_ms % rings[ring].places};
}

Usages *census_new(int64_t now_ms)
{
    Usages *usages = g_new(Usages, 1);
    for (UseKind kind = 0; kind < USE_KINDS; kind++) {
        usages->gauges[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    }
    for (int ring = 0; ring < RINGS; ring++) {
        usages->start_ms[ring] = period_start_ms(ring, now_ms);
    }
    return usages;
}

void census_free(Usages *usages)
{
    for (UseKind kind = 0; kind < USE_KINDS; kind++) {
        g_hash_table_unref(usages->gauges[kind]);
    }
    g_free(usages);
}

static Gauge *gauge_of(Usages *usages, UseKind kind, const char *name)
{
    Gauge *gauge = g_hash_table_lookup(usages->gauges[kind], name);
    if (!gauge) {
        gauge = g_new0(Gauge, 1);
        g_hash_table_insert(usages->gauges[kind], g_strdup(name), gauge);
    }
    return gauge;
}

static void advance(Gauge *gauge, int64_t now_ms)
{
    for (int ring = 0; ring < RINGS; ring++) {
        gauge->slot_s[ring] +=
            (double)gauge->slots * (double)MAX(now_ms - gauge->as_of_ms, 0) / 1000;
    }
    gauge->as_of_ms = now_ms;
}

typedef struct {
    UseKind kind;
    char *name;
    Gauge *gauge;
} Listed;
typedef LIST_OF(Listed) Gauges;

/* Brings each up to a time. The caller frees `val`. */
static Gauges advance_all(const Usages *usages, int64_t now_ms)
{
    Gauges all = {0};
    for (Listed each = {0}; each.kind < USE_KINDS; each.kind++) {
        GHashTableIter iterator;
        g_hash_table_iter_init(&iterator, usages->gauges[each.kind]);
        while (g_hash_table_iter_next(&iterator, (void **)&each.name, (void **)&each.gauge)) {
            advance(each.gauge, now_ms);
            *WIRE_PUSH(&all) = each;
        }
    }
    return all;
}

static bool is_sound(const UseRecord *use)
{
    return (guint)use->kind < USE_KINDS && use->slot_s >= 0 && use->slot_s < 1e18;
}

bool census_load(Usages *usages, Spool *spool, GError **error)
{
    for (int ring = 0; ring < RINGS; ring++) {
        CensusRecord record = {0};
        if (!spool_get(spool, TABLE_CENSUS, key_of(ring, usages->start_ms[ring]),
                       WIRE(CensusRecord), &record, &(bool){false}, error)) {
            return false;
        }
        WIRE_EACH (use, &record.uses) {
            if (record.start_ms == usages->start_ms[ring] && is_sound(use)) {
                gauge_of(usages, use->kind, use->name)->slot_s[ring] = use->slot_s;
            }
        }
        wire_clear(WIRE(CensusRecord), &record);
    }
    return true;
}

/* ---- Counting ---- */

static void save(Qmaster *qmaster, int ring, const Gauges *all)
{
    CensusRecord record = {qmaster->usages->start_ms[ring]};
    WIRE_EACH (each, all) {
        if (each->gauge->slot_s[ring] > 0) {
            *WIRE_PUSH(&record.uses) =
                (UseRecord){each->kind, each->name, each->gauge->slot_s[ring]};
        }
    }
    if (record.uses.len > 0) {
        spool_batch_put(journal_batch(qmaster->journal), TABLE_CENSUS,
                        key_of(ring, record.start_ms), WIRE(CensusRecord), &record);
    }
    g_free(record.uses.val);
}

/* The minutes that a step of the clock skips have no use. */
void census_follow_clock(Qmaster *qmaster, int64_t now_ms)
{
    Usages *usages = qmaster->usages;
    const int64_t start_ms = period_start_ms(MINUTES, now_ms);
    if (start_ms == usages->start_ms[MINUTES]) {
        return;
    }
    const Gauges all =
        advance_all(usages, MIN(usages->start_ms[MINUTES] + rings[MINUTES].period_ms, now_ms));
    bool has_use = false;
    WIRE_EACH (each, &all) {
        has_use = has_use || each->gauge->slot_s[MINUTES] > 0;
    }
    for (int ring = 0; ring < RINGS; ring++) {
        if (has_use) {
            save(qmaster, ring, &all);
        }
        const bool is_over = usages->start_ms[ring] != period_start_ms(ring, now_ms);
        usages->start_ms[ring] = period_start_ms(ring, now_ms);
        for (guint i = 0; is_over && i < all.len; i++) {
            all.val[i].gauge->slot_s[ring] = 0;
        }
    }
    WIRE_EACH (each, &all) {
        each->gauge->as_of_ms = start_ms;
        if (each->gauge->slots == 0 && each->gauge->slot_s[HOURS] <= 0) {
            g_hash_table_remove(usages->gauges[each->kind], each->name);
        }
    }
    g_free(all.val);
}

int64_t census_due_ms(const Qmaster *qmaster)
{
    const Usages *usages = qmaster->usages;
    return g_hash_table_size(usages->gauges[USE_BY_CLASS]) > 0
               ? usages->start_ms[MINUTES] + rings[MINUTES].period_ms
               : 0;
}

static void add_slots(Usages *usages, UseKind kind, const char *name, int64_t slots, int64_t now_ms)
{
    Gauge *gauge = gauge_of(usages, kind, name);
    advance(gauge, now_ms);
    gauge->slots += slots;
}

static void count_for_owners(const Qmaster *qmaster, const Host *host, const Bitmap *membership,
                             int64_t slots, int64_t now_ms)
{
    const Cluster *cluster = qmaster_cluster(qmaster);
    BITMAP_EACH (owner, host->owners, host->owners) {
        add_slots(qmaster->usages, bitmap_has(membership, owner) ? USE_OWN : USE_LENT,
                  cluster->usersets.val[owner].name, slots, now_ms);
    }
    if (!bitmap_overlaps(host->owners, membership)) {
        BITMAP_EACH (owner, membership, cluster->owner_sets) {
            add_slots(qmaster->usages, USE_BORROWED, cluster->usersets.val[owner].name, slots,
                      now_ms);
        }
    }
}

void census_count(Qmaster *qmaster, const Run *run, int sign, int64_t now_ms)
{
    const RunRecord *record = &run->record;
    if (!run->booking || (record->suspenders & SUSPENDED_BY_PREEMPTION)) {
        return;
    }
    /* A turn's time may be a little behind, and must not open a minute that is closed. */
    now_ms = qmaster->usages->start_ms[MINUTES] - now_ms < 10000
                 ? MAX(now_ms, qmaster->usages->start_ms[MINUTES])
                 : now_ms;
    census_follow_clock(qmaster, now_ms);
    add_slots(qmaster->usages, USE_BY_CLASS, text_or(record->terms.class_name, ""),
              sign * (int64_t)placement_slots(&record->placement), now_ms);
    const Cluster *cluster = qmaster_cluster(qmaster);
    if (bitmap_is_empty(cluster->owner_sets)) {
        return;
    }
    WIRE_EACH (share, &record->placement.shares) {
        const Host *host = cluster_host(cluster, share->host);
        if (host) {
            count_for_owners(qmaster, host, run->job->ticket.group->profile->applicant.membership,
                             sign * (int64_t)share->slots, now_ms);
        }
    }
}

void census_forget_runs(Qmaster *qmaster, int64_t now_ms)
{
    census_follow_clock(qmaster, now_ms);
    const Gauges all = advance_all(qmaster->usages, now_ms);
    WIRE_EACH (each, &all) {
        each->gauge->slots = 0;
    }
    g_free(all.val);
}

uint64_t census_slots_of_class(const Qmaster *qmaster, const char *class_name)
{
    const Gauge *gauge = g_hash_table_lookup(qmaster->usages->gauges[USE_BY_CLASS], class_name);
    return gauge ? gauge->slots : 0;
}

/* ---- Reading ---- */

typedef struct {
    Call *call;
    int ring;
    int64_t present_ms; /* the period that memory has */
    Census census;
    GHashTable *places[USE_KINDS]; /* a name -> 1 + its index among the series */
} Reading;

/* Returns NULL if the query is about others. */
static UseSeries *series_of(Reading *reading, UseKind kind, const char *name)
{
    const CensusQuery *query = reading->call->arguments;
    if ((kind != USE_BY_CLASS) != (query->of_owners != 0)) {
        return NULL;
    }
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(reading->places[kind], name));
    if (place == 0) {
        UseSeries *series = WIRE_PUSH(&reading->census.series);
        *series =
            (UseSeries){kind, g_strdup(name), 0, {query->steps, g_new0(double, query->steps)}};
        place = reading->census.series.len;
        g_hash_table_insert(reading->places[kind], series->name, GUINT_TO_POINTER(place));
    }
    return &reading->census.series.val[place - 1];
}

static ScanStep take_period(SpoolKey key, void *value, void *data, G_GNUC_UNUSED GError **error)
{
    Reading *reading = data;
    const CensusQuery *query = reading->call->arguments;
    const CensusRecord *record = value;
    if (key.major != key_of(reading->ring, 0).major) {
        return SCAN_STOP;
    }
    if (record->start_ms < reading->census.start_ms || record->start_ms >= reading->present_ms) {
        return SCAN_GO_ON;
    }
    const int64_t step = (record->start_ms - reading->census.start_ms) / 1000 / query->step_s;
    WIRE_EACH (use, &record->uses) {
        UseSeries *series = is_sound(use) ? series_of(reading, use->kind, use->name) : NULL;
        if (series) {
            series->slot_s.val[step] += use->slot_s;
        }
    }
    return SCAN_GO_ON;
}

static bool read_ring(Spool *spool, void *data, GError **error)
{
    return spool_scan(spool, TABLE_CENSUS, key_of(((const Reading *)data)->ring, 0),
                      WIRE(CensusRecord), take_period, data, error);
}

static void on_read(void *data, const GError *error)
{
    g_autofree Reading *reading = data;
    if (error) {
        call_refuse(reading->call, error);
    } else {
        call_answer(reading->call, &reading->census);
    }
    for (UseKind kind = 0; kind < USE_KINDS; kind++) {
        g_hash_table_unref(reading->places[kind]);
    }
    wire_clear(WIRE(Census), &reading->census);
}

bool census_serve(Qmaster *qmaster, Call *call, GError **error)
{
    const CensusQuery *query = call->arguments;
    const int ring = query->step_s % 3600 == 0 ? HOURS : MINUTES;
    const int64_t span_ms = MIN((uint64_t)query->steps * query->step_s, UINT32_MAX) * 1000;
    if (span_ms == 0 || query->step_s % 60 != 0 || (query->of_owners && query->steps > 1)) {
        return error_set(error, ROTA_ERROR_INVALID, "use is counted in steps of whole minutes");
    }
    if (span_ms >= rings[ring].places * rings[ring].period_ms) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "use is kept for 24 hours by the minute, and for 35 days by the hour");
    }
    const int64_t now_ms = units_now_ms();
    census_follow_clock(qmaster, now_ms);
    const int64_t present_ms = qmaster->usages->start_ms[ring];
    Reading *reading = g_new(Reading, 1);
    *reading =
        (Reading){call, ring, present_ms, {present_ms + rings[ring].period_ms - span_ms, now_ms}};
    for (UseKind kind = 0; kind < USE_KINDS; kind++) {
        reading->places[kind] = g_hash_table_new(g_str_hash, g_str_equal);
    }
    const Gauges all = advance_all(qmaster->usages, now_ms);
    WIRE_EACH (each, &all) {
        UseSeries *series = series_of(reading, each->kind, each->name);
        if (series) {
            series->slots = each->gauge->slots;
            series->slot_s.val[query->steps - 1] = each->gauge->slot_s[ring];
        }
    }
    g_free(all.val);
    journal_read_for(qmaster->journal, connection_peer(call->connection)->uid, read_ring, on_read,
                     reading);
    return true;
}
