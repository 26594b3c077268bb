#include "qmaster/sched/plan/sample.h"

enum { LEAST_SLOTS = 2048 };

/* Different jobs begin at different hosts, so that their plans do not all queue for the same. */
static guint first_host(const Attempt *attempt)
{
    const uint32_t golden_ratio = 2654435761U;
    uint32_t job = attempt->rank ? attempt->rank->job : 0;
    return (uint64_t)(job * golden_ratio) * attempt->ledger->cluster->hosts.len >> 32;
}

/* Returns false if that takes all of the job's hosts. */
static bool choose_hosts(const Sample *sample, const Attempt *attempt, uint64_t slots)
{
    const Cluster *cluster = sample->ledger->cluster;
    const Bitmap *hosts = attempt->profile->hosts;
    Bitmap *chosen = sample->ledger->available;
    bitmap_clear(chosen);
    bitmap_add_common(chosen, attempt->profile->required_hosts, sample->available);
    guint left = bitmap_count(hosts, sample->available);
    guint host = first_host(attempt);
    for (uint64_t found = 0; left > 0 && found < slots; left--, host++) {
        host = bitmap_next(hosts, sample->available, host);
        host = host == BITMAP_END ? bitmap_next(hosts, sample->available, 0) : host;
        bitmap_put(chosen, host, true);
        found += host_slots(cluster, &cluster->hosts.val[host]);
    }
    return left > 0;
}

Sample sample_take(Ledger *ledger, const Attempt *attempt)
{
    const Profile *profile = attempt->profile;
    if (ledger->booking_count <= LEDGER_CROWD || profile->routes.len == 0 || profile->window) {
        return (Sample){0};
    }
    const Sample sample = {ledger, ledger->available, ledger->open};
    ledger->available = bitmap_copy(sample.available);
    const Attempt idle = {ledger, profile, OUTLOOK_IDLE, attempt->now_ms};
    uint64_t slots = MAX(2 * route_least_slots(&profile->routes.val[0]), LEAST_SLOTS);
    while (choose_hosts(&sample, attempt, slots) && !place_job(&idle, NULL)) {
        slots *= 2;
    }
    ledger->open = bitmap_copy(sample.open);
    bitmap_keep_only(ledger->open, ledger->available);
    return sample;
}

void sample_clear(Sample *sample)
{
    if (sample->ledger) {
        g_free(sample->ledger->available);
        g_free(sample->ledger->open);
        sample->ledger->available = sample->available;
        sample->ledger->open = sample->open;
    }
}
