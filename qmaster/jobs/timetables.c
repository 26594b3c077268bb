#include "qmaster/jobs/timetables.h"

#include "common/schedule.h"
#include "common/text.h"
#include "common/units.h"
#include "qmaster/jobs/links.h"
#include "qmaster/jobs/settle.h"

struct Timetables {
    GHashTable *by_uid; /* TimetableRecord */
    GHashTable *by_job; /* the same, for its entries' jobs and its leftovers */
};

static void record_free(void *record)
{
    wire_clear(WIRE(TimetableRecord), record);
    g_free(record);
}

Timetables *timetables_new(void)
{
    const Timetables timetables = {g_hash_table_new_full(NULL, NULL, NULL, record_free),
                                   g_hash_table_new(NULL, NULL)};
    return g_memdup2(&timetables, sizeof timetables);
}

void timetables_free(Timetables *timetables)
{
    g_hash_table_unref(timetables->by_job);
    g_hash_table_unref(timetables->by_uid);
    g_free(timetables);
}

static TimetableRecord *record_of(const Qmaster *qmaster, uid_t uid)
{
    return g_hash_table_lookup(qmaster->timetables->by_uid, GUINT_TO_POINTER(uid));
}

static void index_job(Qmaster *qmaster, uint32_t job, TimetableRecord *record)
{
    if (job != 0) {
        g_hash_table_insert(qmaster->timetables->by_job, GUINT_TO_POINTER(job), record);
    }
}

void timetables_restore(Qmaster *qmaster, TimetableRecord *record)
{
    const uid_t uid = record->submitter.owner.uid;
    if (record_of(qmaster, uid)) {
        return;
    }
    TimetableRecord *kept = g_memdup2(record, sizeof *record);
    *record = (TimetableRecord){0};
    g_hash_table_insert(qmaster->timetables->by_uid, GUINT_TO_POINTER(uid), kept);
    WIRE_EACH (entry, &kept->timetable.entries) {
        index_job(qmaster, entry->job, kept);
    }
    WIRE_EACH (job, &kept->leftovers) {
        index_job(qmaster, *job, kept);
    }
}

const TimetableRecord *timetables_find(const Qmaster *qmaster, uid_t uid)
{
    const TimetableRecord *record = record_of(qmaster, uid);
    return record && text_is_set(record->timetable.text) ? record : NULL;
}

const TimetableRecord *timetables_find_user(const Qmaster *qmaster, const char *user)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, qmaster->timetables->by_uid);
    for (const TimetableRecord *record = NULL;
         g_hash_table_iter_next(&iterator, NULL, (void **)&record);) {
        if (g_str_equal(record->submitter.owner.user, user) &&
            text_is_set(record->timetable.text)) {
            return record;
        }
    }
    return NULL;
}

bool timetables_check_spec(const JobSpec *spec, GError **error)
{
    bool names_jobs = false;
    WIRE_EACH (dependency, &spec->dependencies) {
        names_jobs = names_jobs || dependency->kind != AFTER_NAMESAKES || dependency->job != 0;
    }
    const struct {
        bool has;
        const char *what;
    } traits[] = {
        {spec->begin_ms != 0, "a begin time of its own"},
        {spec->finish_ms != 0 || spec->deadline_ms != 0, "a deadline"},
        {names_jobs, "a dependency on other jobs"},
        {spec->hold, "a hold"},
        {spec->needs.immediate || spec->attachment, "to start at once"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(traits); i++) {
        if (traits[i].has) {
            return error_set(error, ROTA_ERROR_INVALID, "a recurring job can't have %s",
                             traits[i].what);
        }
    }
    return true;
}

bool timetables_are_alike(const TimetableEntry *one, const TimetableEntry *other)
{
    return wire_equal(WIRE(Schedule), &one->schedule, &other->schedule) &&
           wire_equal(WIRE(JobSpec), &one->spec, &other->spec) &&
           wire_equal(WIRE(Payload), &one->payload, &other->payload);
}

/* A record with nothing left in it goes. */
static void save(Qmaster *qmaster, TimetableRecord *record)
{
    const uid_t uid = record->submitter.owner.uid;
    SpoolBatch *batch = journal_batch(qmaster->journal);
    if (text_is_set(record->timetable.text) || record->leftovers.len > 0) {
        spool_batch_put(batch, TABLE_TIMETABLES, (SpoolKey){uid}, WIRE(TimetableRecord), record);
    } else {
        spool_batch_delete(batch, TABLE_TIMETABLES, (SpoolKey){uid});
        g_hash_table_remove(qmaster->timetables->by_uid, GUINT_TO_POINTER(uid));
    }
}

/* It is not admitted again: one that can no longer run waits, and says why. */
static void add_next_job(Qmaster *qmaster, TimetableRecord *record, TimetableEntry *entry,
                         int64_t after_ms)
{
    JobSpec spec = entry->spec;
    LinkRecordList links = {0};
    g_autoptr(GHashTable) fates = fates_new();
    g_autoptr(GError) error = NULL;
    entry->job = 0;
    if (journal_counters(qmaster->journal)->last_job >= JOB_MAX_ID) {
        text_set(&entry->stopped, "the spool has used all of its job ids");
    } else if (!schedule_next(&entry->schedule, after_ms, &spec.begin_ms, &error) ||
               !links_resolve(qmaster->jobs, &(Dependent){&spec, record->submitter.owner.uid},
                              fates, &links, &error)) {
        text_set(&entry->stopped, error->message);
    } else {
        entry->job = job_id(settle_add_job(
            qmaster, &(Newcomer){&spec, &record->submitter, &entry->payload, &links, fates}));
        index_job(qmaster, entry->job, record);
    }
    wire_clear(WIRE(LinkRecordList), &links);
}

/* ---- Replacing ---- */

static void keep_unchanged(TimetableEntry *entry, Timetable *before)
{
    WIRE_EACH (old, &before->entries) {
        if (old->job != 0 && !text_is_set(old->stopped) && timetables_are_alike(entry, old)) {
            entry->job = old->job;
            old->job = 0;
            return;
        }
    }
}

/* A job in the error state would hold up the very entry that mends it. */
static void let_go(Qmaster *qmaster, TimetableRecord *record, uint32_t id, const Owner *by)
{
    Job *job = job_table_find(qmaster->jobs, id);
    if (job && job->attempts > 0 && !job_is_stuck_in_error(job)) {
        *WIRE_PUSH(&record->leftovers) = id;
        return;
    }
    g_hash_table_remove(qmaster->timetables->by_job, GUINT_TO_POINTER(id));
    if (job) {
        g_auto(RangeList) cancelled = {0};
        settle_cancel_waiting(qmaster, job, NULL, TASKS_WAITING,
                              (Canceller){by, "its timetable was changed"}, &cancelled);
    }
}

static void adopt_leftover(const Qmaster *qmaster, TimetableRecord *record, TimetableEntry *entry)
{
    WIRE_EACH (id, &record->leftovers) {
        const Job *job = job_table_find(qmaster->jobs, *id);
        if (job && wire_equal(WIRE(Script), job->script->value, &entry->payload.script)) {
            entry->job = *id;
            *id = record->leftovers.val[--record->leftovers.len];
            return;
        }
    }
}

void timetables_replace(Qmaster *qmaster, const Submitter *submitter, const Timetable *timetable,
                        const Owner *by)
{
    const uid_t uid = submitter->owner.uid;
    if (!record_of(qmaster, uid)) {
        timetables_restore(qmaster, &(TimetableRecord){.submitter.owner.uid = uid});
    }
    TimetableRecord *record = record_of(qmaster, uid);
    Submitter own = {0};
    wire_copy(WIRE(Submitter), submitter, &own);
    wire_clear(WIRE(Submitter), &record->submitter);
    record->submitter = own;
    g_auto(Timetable) before = record->timetable;
    record->timetable = (Timetable){0};
    wire_copy(WIRE(Timetable), timetable, &record->timetable);

    WIRE_EACH (entry, &record->timetable.entries) {
        entry->job = 0;
        text_set(&entry->stopped, "");
        keep_unchanged(entry, &before);
    }
    WIRE_EACH (old, &before.entries) {
        let_go(qmaster, record, old->job, by);
    }
    WIRE_EACH (entry, &record->timetable.entries) {
        if (entry->job == 0) {
            adopt_leftover(qmaster, record, entry);
        }
        if (entry->job == 0) {
            add_next_job(qmaster, record, entry, units_now_ms());
        }
    }
    save(qmaster, record);
}

/* ---- Following ---- */

static TimetableEntry *find_entry(TimetableRecord *record, const Job *job)
{
    WIRE_EACH (entry, &record->timetable.entries) {
        if (entry->job == job_id(job)) {
            return entry;
        }
    }
    return NULL;
}

static bool is_cancelled(const Job *job)
{
    const GList *link = job->runs.tail;
    while (link && ((const Run *)link->data)->record.stop == STOP_CANCEL) {
        link = link->prev;
    }
    return !link && task_map_count(&job->tasks, PHASE_WAITING) == 0;
}

void timetables_note_cancel(Qmaster *qmaster, const Job *job, const Owner *by)
{
    TimetableRecord *record =
        g_hash_table_lookup(qmaster->timetables->by_job, GUINT_TO_POINTER(job_id(job)));
    TimetableEntry *entry = record && is_cancelled(job) ? find_entry(record, job) : NULL;
    if (entry && !text_is_set(entry->stopped)) {
        g_free(entry->stopped);
        entry->stopped = g_strdup_printf("%s cancelled its job %u", by->user, job_id(job));
        save(qmaster, record);
    }
}

/* Someone who has left a group must not keep its hosts through a timetable. */
static void take_groups(Account *account, void *data)
{
    Qmaster *qmaster = data;
    TimetableRecord *record = record_of(qmaster, account->owner.uid);
    if (record && account->looked_up_us != 0 &&
        !wire_equal(WIRE(TextList), &record->submitter.groups, &account->groups)) {
        wire_clear(WIRE(TextList), &record->submitter.groups);
        wire_copy(WIRE(TextList), &account->groups, &record->submitter.groups);
        save(qmaster, record);
    }
    account_unref(account);
}

void timetables_follow(Qmaster *qmaster, const Job *job)
{
    TimetableRecord *record = NULL;
    if (!g_hash_table_steal_extended(qmaster->timetables->by_job, GUINT_TO_POINTER(job_id(job)),
                                     NULL, (void **)&record)) {
        return;
    }
    const Identity owner = {record->submitter.owner.uid, record->submitter.owner.gid};
    TimetableEntry *entry = find_entry(record, job);
    if (entry && !text_is_set(entry->stopped)) {
        /* The clock may have gone back since it started. */
        add_next_job(qmaster, record, entry, MAX(units_now_ms(), job_spec(job)->begin_ms));
    } else if (entry) {
        entry->job = 0;
    }
    WIRE_EACH (id, &record->leftovers) {
        if (*id == job_id(job)) {
            *id = record->leftovers.val[--record->leftovers.len];
            break;
        }
    }
    save(qmaster, record);
    if (qmaster->accounts) {
        accounts_look_up(qmaster->accounts, owner, NULL, take_groups, qmaster);
    }
}
