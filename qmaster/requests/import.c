/* PROC_IMPORT: adds runs that ended under another batch system to the history.
 *
 * The journal's thread finds each run's place, and the loop then writes it. If that place may have
 * been taken in between, it is looked for again.
 */
#include "common/units.h"
#include "qmaster/audit.h"
#include "qmaster/jobs/history.h"
#include "qmaster/reconfigure.h"
#include "qmaster/requests/requests.h"

/* Half of all ids stay for new jobs, whatever a file says. */
enum { MAX_IMPORTED_ID = 1000000000, CLOCK_LEEWAY_MS = 60 * 60 * 1000 };

typedef struct {
    Qmaster *qmaster;
    Call *call;
    const Import *import;
    AuditEntry caller;
    uint64_t last_history; /* these two when the search began */
    uint64_t imports;
    ImportVerdict screened[MAX_IMPORT];
    ImportVerdict verdicts[MAX_IMPORT];
    uint64_t numbers[MAX_IMPORT];
} Importing;

static bool is_whole(const PastRun *run)
{
    const JobView *view = &run->view;
    const Running *running = view->running;
    const Range *task = view->tasks.val;
    return run->former_job && view->job && view->state == TASK_ENDED && !view->waiting &&
           view->tasks.len == 1 && task->first == task->last && task->step == 1 &&
           task->last <= MAX_TASK && running && !running->alias &&
           running->placement.shares.len == 1 && running->placement.shares.val->memory >= 0 &&
           !running->step == !running->step_info && view->ending && running->start_ms > 0 &&
           view->ending->outcome.end_ms >= running->start_ms &&
           run->spec.dialect == DIALECT_GRIDENGINE &&
           run->spec.command_dialect == DIALECT_GRIDENGINE;
}

static ImportVerdict screen(const Qmaster *qmaster, const JobView *view)
{
    if (view->job > MAX_IMPORTED_ID) {
        return IMPORT_ID_TOO_HIGH;
    }
    if (view->ending->outcome.end_ms > units_now_ms() + CLOCK_LEEWAY_MS) {
        return IMPORT_IN_FUTURE;
    }
    return job_table_find(qmaster->jobs, view->job) ||
                   job_table_find_alias(qmaster->jobs, view->job)
               ? IMPORT_ID_TAKEN
               : IMPORT_ADDED;
}

static bool find_places(Spool *spool, void *data, GError **error)
{
    Importing *importing = data;
    g_autoptr(GHashTable) claimed = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < importing->import->runs.len; i++) {
        const PastRun *run = &importing->import->runs.val[i];
        ImportVerdict *verdict = &importing->verdicts[i];
        bool is_known = false;
        bool is_taken = importing->screened[i] == IMPORT_ID_TAKEN;
        *verdict = importing->screened[i];
        if (*verdict != IMPORT_ADDED && !is_taken) {
            continue;
        }
        if (!history_find_place(spool, claimed, run, &importing->numbers[i], &is_known, error) ||
            (!is_known && !is_taken && !history_id_is_taken(spool, run, &is_taken, error))) {
            return false;
        }
        *verdict = is_known ? IMPORT_KNOWN : is_taken ? IMPORT_ID_TAKEN : IMPORT_ADDED;
        if (*verdict == IMPORT_ADDED) {
            g_hash_table_insert(claimed, &importing->numbers[i], (void *)run);
        }
    }
    return true;
}

static bool is_stale(const Importing *importing)
{
    uint64_t last = journal_counters(importing->qmaster->journal)->last_history;
    bool stale = importing->imports != importing->qmaster->imports;
    for (guint i = 0; i < importing->import->runs.len; i++) {
        uint64_t number = importing->numbers[i];
        stale = stale || (number > importing->last_history && number <= last);
    }
    return stale;
}

/* What a run has used counts as if it had run here. A record tells only of slots and memory. */
static void bill(Qmaster *qmaster, const PastRun *run)
{
    const double gibibyte = 1 << 30;
    const Policy *policy = &qmaster_cluster(qmaster)->policy;
    const Running *running = run->view.running;
    const Share *share = running->placement.shares.val;
    double rate = 0;
    WIRE_EACH (price, &policy->prices) {
        rate += price->weight * (price->complex->role == ROLE_SLOTS ? share->slots
                                 : price->complex->role == ROLE_MEMORY
                                     ? (double)share->memory / gibibyte
                                     : 0);
    }
    int64_t end_ms = run->view.ending->outcome.end_ms;
    double seconds = meter_read((Meter){0, 1, running->start_ms}, end_ms, policy->half_life_s);
    past_add(qmaster->past,
             past_record(qmaster->past, run->view.owner.user, run->spec.project, NULL),
             (Meter){seconds * rate, 0, end_ms}, (Meter){seconds * share->slots, 0, end_ms},
             units_now_ms(), policy->half_life_s);
}

static void store(Importing *importing)
{
    Qmaster *qmaster = importing->qmaster;
    g_autoptr(GPtrArray) specs = g_ptr_array_new(); /* held, so that equal ones are stored once */
    for (guint i = 0; i < importing->import->runs.len; i++) {
        const PastRun *run = &importing->import->runs.val[i];
        if (importing->verdicts[i] == IMPORT_ADDED) {
            Part *spec = parts_add(qmaster->parts, qmaster->journal, PART_SPEC, &run->spec);
            g_ptr_array_add(specs, spec);
            history_import(qmaster->journal, importing->numbers[i], spec, run);
            if (!run->view.running->step) { /* its slots are its job's */
                bill(qmaster, run);
            }
            qmaster->imports++;
        }
    }
    if (specs->len > 0) {
        g_autofree char *detail = g_strdup_printf("%u records", specs->len);
        audit_add(qmaster->journal, &importing->caller, "import", "history", detail);
    }
    for (guint i = 0; i < specs->len; i++) {
        parts_unref(qmaster->parts, qmaster->journal, specs->pdata[i]);
    }
}

static void search(Importing *importing);

static void on_places(void *data, const GError *error)
{
    Importing *importing = data;
    if (error) {
        call_refuse(importing->call, error);
    } else if (is_stale(importing)) {
        search(importing);
        return;
    } else {
        store(importing);
        journal_answer(importing->qmaster->journal, importing->call,
                       &(ImportVerdictList){importing->import->runs.len, importing->verdicts});
    }
    wire_clear(WIRE(AuditEntry), &importing->caller);
    g_free(importing);
}

static void search(Importing *importing)
{
    Qmaster *qmaster = importing->qmaster;
    importing->last_history = journal_counters(qmaster->journal)->last_history;
    importing->imports = qmaster->imports;
    journal_read(qmaster->journal, find_places, on_places, importing);
}

bool handle_import(const Incoming *request, GError **error)
{
    Qmaster *qmaster = request->qmaster;
    const Import *import = request->call->arguments;
    if (!journal_check_room(qmaster->journal, error)) {
        return false;
    }
    WIRE_EACH (run, &import->runs) {
        if (!is_whole(run)) {
            return error_set(error, ROTA_ERROR_INVALID, "job %u is not a run that has ended",
                             run->former_job);
        }
    }
    if (import->is_last) {
        reconfigure_anew(qmaster);
    }
    Importing *importing = g_new0(Importing, 1);
    importing->qmaster = qmaster;
    importing->call = request->call;
    importing->import = import;
    importing->caller = audit_caller(request);
    uint32_t *last_job = &journal_counters(qmaster->journal)->last_job;
    for (guint i = 0; i < import->runs.len; i++) {
        const JobView *view = &import->runs.val[i].view;
        importing->screened[i] = screen(qmaster, view);
        /* At once, so that no job gets the id while the search is under way. */
        *last_job = MAX(*last_job, importing->screened[i] == IMPORT_ADDED ? view->job : 0);
    }
    search(importing);
    return true;
}
