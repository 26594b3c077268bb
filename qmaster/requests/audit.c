/* PROC_GET_AUDIT. */
#include "common/pattern.h"
#include "qmaster/jobs/view.h"
#include "qmaster/requests/requests.h"

typedef struct {
    Call *call;
    AuditPage page;
    guint looked_at;
    size_t bytes;
} Reading;

static ScanStep take_entry(SpoolKey key, void *value, void *data, G_GNUC_UNUSED GError **error)
{
    Reading *reading = data;
    const AuditQuery *query = reading->call->arguments;
    AuditEntry *entry = value;
    if (reading->looked_at++ == PAGE_MAX_ROWS || reading->bytes > PAGE_MAX_BYTES) {
        reading->page.cursor = key.major;
        return SCAN_STOP;
    }
    /* The clock may have stepped back, so one that is too late does not end the search. */
    if (entry->time_ms >= query->since_ms &&
        (!query->until_ms || entry->time_ms < query->until_ms) &&
        (query->users.len == 0 || pattern_match_list(&query->users, entry->user))) {
        reading->bytes += xdr_sizeof(WIRE(AuditEntry).code, entry);
        *WIRE_PUSH(&reading->page.entries) = *entry;
        *entry = (AuditEntry){0};
    }
    return SCAN_GO_ON;
}

static bool read_page(Spool *spool, void *data, GError **error)
{
    const AuditQuery *query = ((Reading *)data)->call->arguments;
    const uint64_t since = (uint64_t)CLAMP(query->since_ms, 0, INT64_MAX / 1000) * 1000;
    return spool_scan(spool, TABLE_AUDIT, (SpoolKey){MAX(query->cursor, since)}, WIRE(AuditEntry),
                      take_entry, data, error);
}

static void on_page(void *data, const GError *error)
{
    g_autofree Reading *reading = data;
    if (error) {
        call_refuse(reading->call, error);
    } else {
        call_answer(reading->call, &reading->page);
    }
    wire_clear(WIRE(AuditPage), &reading->page);
}

bool handle_get_audit(const Incoming *request, GError **error)
{
    const AuditQuery *query = request->call->arguments;
    if (!request_check_query(&(JobQuery){.users = query->users}, error)) {
        return false;
    }
    journal_read_for(request->qmaster->journal, request->account->owner.uid, read_page, on_page,
                     g_memdup2(&(Reading){request->call}, sizeof(Reading)));
    return true;
}
