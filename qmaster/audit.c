#include "qmaster/audit.h"

#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>
#include <string.h>

enum {
    REFUSALS_AT_ONCE = 100, /* and then one a second */
    REFUSAL_COST = 1000,
    PRUNED_AT_A_TIME = 10000,
};

AuditEntry audit_caller(const Incoming *request)
{
    const Owner *caller = &request->account->owner;
    return (AuditEntry){.uid = caller->uid,
                        .user = g_strdup(caller->user),
                        .address = connection_remote_address(request->connection),
                        .pass = request->pass};
}

static char *cut_short(const char *text)
{
    return text && strlen(text) > AUDIT_TEXT_BYTES
               ? g_strdup_printf("%.*s...", AUDIT_TEXT_BYTES, text)
               : g_strdup(text);
}

void audit_add(Journal *journal, const AuditEntry *caller, const char *action, const char *object,
               const char *detail)
{
    g_autofree char *short_object = cut_short(object);
    g_autofree char *short_detail = cut_short(detail);
    AuditEntry entry = *caller;
    entry.time_ms = units_now_ms();
    entry.action = (char *)action;
    entry.object = short_object;
    entry.detail = short_detail;
    uint64_t *last = &journal_counters(journal)->last_audit;
    *last = MAX(*last + 1, (uint64_t)entry.time_ms * 1000);
    spool_batch_put(journal_batch(journal), TABLE_AUDIT, (SpoolKey){*last}, WIRE(AuditEntry),
                    &entry);
}

void audit_note(const Incoming *request, const char *action, const char *object, const char *detail)
{
    g_auto(AuditEntry) caller = audit_caller(request);
    audit_add(request->qmaster->journal, &caller, action, object, detail);
}

/* ---- Refusals ---- */

void audit_note_refusal(const Incoming *request, const char *action, const char *object,
                        const char *detail)
{
    Journal *journal = request->qmaster->journal;
    Visitor *visitor = request->visitor;
    visitor->refusals.per_ms = 1;
    visitor->refusals.most = (int64_t)REFUSALS_AT_ONCE * REFUSAL_COST;
    if (!allowance_is_left(&visitor->refusals, g_get_monotonic_time() / 1000) ||
        !journal_check_room(journal, NULL)) {
        visitor->unlogged++;
        return;
    }
    visitor->refusals.spent += REFUSAL_COST;
    g_auto(AuditEntry) caller = audit_caller(request);
    caller.refused = true;
    if (visitor->unlogged > 0) {
        g_autofree char *count = g_strdup_printf("%" PRIu64 " more times", visitor->unlogged);
        audit_add(journal, &caller, "call", count, "those came too fast to be logged");
        visitor->unlogged = 0;
    }
    audit_add(journal, &caller, action, object, detail);
}

static const struct {
    const char *action;
    const char *object;
} attempts[] = {
    [PROC_SUBMIT] = {"submit", "job"},
    [PROC_CONTROL] = {"control", "jobs"},
    [PROC_ALTER] = {"change", "job"},
    [PROC_EDIT_CONFIG] = {"change", "configuration"},
    [PROC_CONTROL_HOSTS] = {"control", "hosts"},
    [PROC_REGISTER] = {"register", "host"},
    [PROC_START_STEP] = {"start", "step"},
    [PROC_RESERVE] = {"add", "reservation"},
    [PROC_DELETE_RESERVATION] = {"remove", "reservation"},
    [PROC_CLEAR_USAGE] = {"clear", "usage"},
    [PROC_EXAMINE] = {"examine", "hosts"},
    [PROC_IMPORT] = {"import", "history"},
    [PROC_GET_AUDIT] = {"read", "audit log"},
    [PROC_BACKUP] = {"copy", "spool"},
    [PROC_READ_ARCHIVE] = {"archive", "history"},
    [PROC_MOVE_ARCHIVE] = {"archive", "history"},
    [PROC_ISSUE_PASS] = {"add", "token"},
    [PROC_GET_PASSES] = {"read", "tokens"},
    [PROC_REVOKE_PASSES] = {"revoke", "tokens"},
    [PROC_GET_TIMETABLE] = {"read", "timetable"},
    [PROC_SET_TIMETABLE] = {"change", "timetable"},
    [PROC_REMOVE_TIMETABLE] = {"remove", "timetable"},
    [PROC_RESET_STATISTICS] = {"clear", "statistics"},
    [PROC_CONTROL_POWER] = {"control", "dynamic hosts"},
};

void audit_note_failure(const Incoming *request, uint32_t procedure, const GError *error)
{
    /* Listings ask for these two, of whatever job they show. */
    if (error->code != ROTA_ERROR_DENIED || procedure == PROC_GET_PAYLOAD ||
        procedure == PROC_MEASURE) {
        return;
    }
    if (procedure < G_N_ELEMENTS(attempts) && attempts[procedure].action) {
        audit_note_refusal(request, attempts[procedure].action, attempts[procedure].object,
                           error->message);
    } else {
        g_autofree char *object = g_strdup_printf("procedure %u", procedure);
        audit_note_refusal(request, "call", object, error->message);
    }
}

/* ---- Pruning ---- */

typedef struct {
    Qmaster *qmaster;
    uint64_t end; /* the first number that is kept */
    SpoolBatch *batch;
    guint count;
} Pruning;

static ScanStep drop(SpoolKey key, G_GNUC_UNUSED void *entry, void *data,
                     G_GNUC_UNUSED GError **error)
{
    Pruning *pruning = data;
    if (key.major >= pruning->end) {
        return SCAN_STOP;
    }
    spool_batch_delete(pruning->batch, TABLE_AUDIT, key);
    return ++pruning->count < PRUNED_AT_A_TIME ? SCAN_GO_ON : SCAN_STOP;
}

static bool find_old(Spool *spool, void *data, GError **error)
{
    return spool_scan(spool, TABLE_AUDIT, (SpoolKey){0}, WIRE(AuditEntry), drop, data, error);
}

static void on_found(void *data, const GError *error)
{
    g_autofree Pruning *pruning = data;
    g_autoptr(SpoolBatch) batch = pruning->batch;
    if (error) {
        g_message("the audit log is not pruned now: %s", error->message);
        return;
    }
    spool_batch_join(journal_batch(pruning->qmaster->journal), batch);
    if (pruning->count == PRUNED_AT_A_TIME) {
        audit_prune(pruning->qmaster);
    }
}

void audit_prune(Qmaster *qmaster)
{
    const int64_t keep_s = value_from_limit(qmaster_cluster(qmaster)->settings.keep_audit_s);
    const int64_t now_ms = units_now_ms();
    if (keep_s < now_ms / 1000) {
        const Pruning pruning = {qmaster, (now_ms - keep_s * 1000) * 1000, spool_batch_new()};
        journal_read(qmaster->journal, find_old, on_found, g_memdup2(&pruning, sizeof pruning));
    }
}
