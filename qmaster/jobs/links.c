#include "qmaster/jobs/links.h"

#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/text.h"

typedef enum { LINK_PENDING, LINK_MET, LINK_NEVER, LINK_STATES } LinkState;

typedef struct {
    const LinkRecord *record;
    Job *job;
    Job *predecessor; /* NULL once no namesake is left */
    LinkState state;
    GList among_successors;
} Link;

struct Links {
    LinkRecordList records;
    GPtrArray *by_task;          /* the links between tasks of the same number */
    guint in_state[LINK_STATES]; /* of the other links */
    Link links[];
};

WIRE_DEFINE_AUTO(FateRecord)

static bool is_by_task(DependencyKind kind)
{
    return kind == AFTER_SAME_TASK || kind == AFTER_SAME_TASK_SUCCESS;
}

static Job *find_predecessor(const JobTable *table, uint32_t id)
{
    Job *job = job_table_find(table, id);
    return job ? job : g_hash_table_lookup(table->departed, GUINT_TO_POINTER(id));
}

/* ---- Fates ---- */

static void fate_free(void *job)
{
    if (job) {
        job_free(job);
    }
}

GHashTable *fates_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, fate_free);
}

bool fates_load(GHashTable *fates, Spool *spool, uint32_t id, bool needed, GError **error)
{
    g_auto(FateRecord) fate = {0};
    bool found = true;
    if (!spool_get(spool, TABLE_FATES, (SpoolKey){id}, WIRE(FateRecord), &fate,
                   needed ? NULL : &found, error)) {
        return false;
    }
    Job *job = found ? g_memdup2(&(Job){.ticket.job = id}, sizeof *job) : NULL;
    g_hash_table_insert(fates, GUINT_TO_POINTER(id), job);
    return !job || task_map_restore(&job->tasks, &fate.tasks, &fate.spans, error);
}

bool fates_lack(GHashTable *fates, const JobTable *table, uint32_t job)
{
    return job != 0 && !find_predecessor(table, job) && !job_table_find_alias(table, job) &&
           !g_hash_table_contains(fates, GUINT_TO_POINTER(job));
}

/* ---- Resolving ---- */

static void add_record(LinkRecordList *records, const Dependent *dependent, DependencyKind kind,
                       uint32_t id, bool to_array, const RangeList *tasks)
{
    if (is_by_task(kind) && !(to_array && job_spec_is_array(dependent->spec))) {
        kind = kind == AFTER_SAME_TASK ? AFTER_END : AFTER_SUCCESS;
    }
    LinkRecord *record = WIRE_PUSH(records);
    *record = (LinkRecord){kind, id};
    wire_copy(WIRE(RangeList), tasks, &record->tasks);
}

static void resolve_name(const JobTable *table, const Dependent *dependent,
                         const Dependency *dependency, LinkRecordList *records)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    job_table_match_name(table, dependent->owner, dependency->name, jobs);
    for (guint i = 0; i < jobs->len; i++) {
        const Job *job = jobs->pdata[i];
        if (job != dependent->job) {
            add_record(records, dependent, dependency->kind, job_id(job), job->tasks.tasks.len,
                       &(RangeList){0});
        }
    }
}

static bool resolve_number(const JobTable *table, const Dependent *dependent,
                           const Dependency *dependency, GHashTable *fates, LinkRecordList *records,
                           GError **error)
{
    uint32_t id = dependency->job;
    const Job *job = find_predecessor(table, id);
    const Run *run = job_table_find_alias(table, id);
    job = job ? job : g_hash_table_lookup(fates, GUINT_TO_POINTER(id));
    if (run) {
        Range task = {run->record.id.task, run->record.id.task, 1};
        add_record(records, dependent, dependency->kind, job_id(run->job), false,
                   &(RangeList){1, &task});
    } else if (job) {
        add_record(records, dependent, dependency->kind, id, job->tasks.tasks.len,
                   &dependency->tasks);
    } else if (dependent->strict) {
        g_autofree char *subject = g_strdup_printf("%u", id);
        return error_set_about(error, ROTA_ERROR_BAD_DEPENDENCY, subject,
                               "it depends on job %u, and there is no such job", id);
    }
    return true;
}

/* Walks from the job to all that wait for it, since a new job has none. */
static bool check_no_circle(const Job *job, const LinkRecordList *records, GError **error)
{
    g_autoptr(GHashTable) behind = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_hash_table_add(behind, GUINT_TO_POINTER(job_id(job)));
    g_ptr_array_add(stack, (Job *)job);
    while (stack->len > 0) {
        const Job *next = g_ptr_array_steal_index(stack, stack->len - 1);
        for (const GList *item = next->successors.head; item; item = item->next) {
            const Link *link = item->data;
            if (link->state != LINK_MET &&
                g_hash_table_add(behind, GUINT_TO_POINTER(job_id(link->job)))) {
                g_ptr_array_add(stack, link->job);
            }
        }
    }
    WIRE_EACH (record, records) {
        if (g_hash_table_contains(behind, GUINT_TO_POINTER(record->job))) {
            return error_set(error, ROTA_ERROR_BAD_DEPENDENCY,
                             "job %u can't wait for job %u: each would wait for the other",
                             job_id(job), record->job);
        }
    }
    return true;
}

/* A link that goes by tasks is worked out anew whenever its predecessor changes. */
static bool check_stretches(const JobTable *table, const LinkRecordList *records, GHashTable *fates,
                            GError **error)
{
    uint64_t stretches = 0;
    WIRE_EACH (record, records) {
        if (record->tasks.len == 0 && !is_by_task(record->kind)) {
            continue;
        }
        const Job *job = find_predecessor(table, record->job);
        job = job ? job : g_hash_table_lookup(fates, GUINT_TO_POINTER(record->job));
        if (!task_map_check_wanted(&job->tasks, tasks_or_all(&record->tasks), &stretches, error)) {
            return false;
        }
    }
    return true;
}

bool links_resolve(const JobTable *table, const Dependent *dependent, GHashTable *fates,
                   LinkRecordList *records, GError **error)
{
    WIRE_EACH (dependency, &dependent->spec->dependencies) {
        if (dependency->kind == AFTER_NAMESAKES) {
            *WIRE_PUSH(records) = (LinkRecord){AFTER_NAMESAKES};
        } else if (dependency->job == 0) {
            resolve_name(table, dependent, dependency, records);
        } else if (!resolve_number(table, dependent, dependency, fates, records, error)) {
            return false;
        }
        if (records->len > MAX_RUNS) {
            return error_set(error, ROTA_ERROR_LIMIT,
                             "it depends on more than the limit of %d jobs", MAX_RUNS);
        }
    }
    return check_stretches(table, records, fates, error) &&
           (!dependent->job || check_no_circle(dependent->job, records, error));
}

/* ---- Judging ---- */

static bool has_tasks(const Link *link, TaskBits phase)
{
    const TaskMap *tasks = &link->predecessor->tasks;
    return task_map_count(tasks, phase) > 0 &&
           (link->record->tasks.len == 0 ||
            task_map_any(tasks, &link->record->tasks, (TaskFilter){TASK_PHASE, phase}));
}

static LinkState judge(const Link *link)
{
    /* Each namesake hands the link on to an earlier one as it leaves. */
    if (link->record->kind == AFTER_NAMESAKES) {
        return link->predecessor ? LINK_PENDING : LINK_MET;
    }
    bool waiting = has_tasks(link, PHASE_WAITING);
    bool unfinished = waiting || has_tasks(link, PHASE_RUNNING);
    switch (link->record->kind) {
    case AFTER_START:
        return waiting ? LINK_PENDING : LINK_MET;
    case AFTER_SUCCESS:
    case AFTER_SAME_TASK_SUCCESS:
        return has_tasks(link, PHASE_FAILED) ? LINK_NEVER : (unfinished ? LINK_PENDING : LINK_MET);
    case AFTER_FAILURE:
        return unfinished ? LINK_PENDING : (has_tasks(link, PHASE_FAILED) ? LINK_MET : LINK_NEVER);
    default:
        return unfinished ? LINK_PENDING : LINK_MET;
    }
}

static uint32_t stride_of(const Job *job)
{
    return job->tasks.tasks.len == 1 ? job->tasks.tasks.val[0].step : 1;
}

/* Where arrays have different steps, a task stands for the numbers up to the next. This gives the
 * tasks of one job that share a number with some of another's. */
static void add_overlapping(const Job *from, const RangeList *tasks, const Job *to,
                            RangeList *found)
{
    uint32_t below = stride_of(to) - 1;
    WIRE_EACH (range, tasks) {
        ranges_add(found, MAX(range->first, below) - below,
                   MIN((uint64_t)range_last(*range) + stride_of(from) - 1, MAX_TASK), 1);
    }
}

static bool is_in_step(const Link *link)
{
    return link->record->kind != AFTER_SAME_TASK ||
           stride_of(link->job) == stride_of(link->predecessor);
}

/* Of the candidates, appends the tasks that the link holds back, or holds back for good. */
static void find_held_back(const Link *link, const RangeList *candidates, bool for_good,
                           RangeList *found)
{
    if (!for_good && is_in_step(link)) {
        task_map_find(&link->predecessor->tasks, candidates, TASKS_UNFINISHED, found);
    } else if (!for_good) {
        g_auto(RangeList) unfinished = {0};
        task_map_find(&link->predecessor->tasks, NULL, TASKS_UNFINISHED, &unfinished);
        add_overlapping(link->predecessor, &unfinished, link->job, found);
    }
    if (link->record->kind == AFTER_SAME_TASK_SUCCESS) {
        g_auto(RangeList) failed = {0};
        task_map_find(&link->predecessor->tasks, candidates, TASKS_FAILED, &failed);
        WIRE_EACH (range, &failed) {
            *WIRE_PUSH(found) = *range;
        }
    }
}

/* Sets the bit on the tasks that one link holds back, or with any_dependency that all do. */
static void mark(Job *job, const RangeList *wanted, TaskBits bit)
{
    const Links *links = job->links;
    bool any = job_spec(job)->any_dependency;
    guint holding =
        links->in_state[LINK_NEVER] + (bit == TASK_NEVER ? 0 : links->in_state[LINK_PENDING]);
    guint whole = links->records.len - links->by_task->len;
    if (any && holding < whole) {
        return;
    }

    g_auto(RangeList) narrowed = {0};
    for (guint i = 0; i < links->by_task->len; i++) {
        g_auto(RangeList) found = {0};
        find_held_back(links->by_task->pdata[i], any && i > 0 ? &narrowed : wanted,
                       bit == TASK_NEVER, &found);
        if (any) {
            wire_clear(WIRE(RangeList), &narrowed);
            narrowed = found;
            found = (RangeList){0};
        }
        task_map_change(&job->tasks, &found, TASKS_WAITING, 0, bit);
    }
    if (any || holding > 0) {
        task_map_change(&job->tasks, any && links->by_task->len ? &narrowed : wanted, TASKS_WAITING,
                        0, bit);
    }
}

static void refresh(Job *job, const RangeList *wanted)
{
    task_map_change(&job->tasks, wanted, TASKS_WAITING, TASK_BLOCKED | TASK_NEVER, 0);
    if (job->links) {
        mark(job, wanted, TASK_BLOCKED);
        mark(job, wanted, TASK_NEVER);
    }
}

/* ---- Attaching ---- */

static void tie(Link *link, Job *predecessor)
{
    link->predecessor = predecessor;
    link->among_successors = (GList){link};
    if (predecessor) {
        g_queue_push_tail_link(&predecessor->successors, &link->among_successors);
    }
}

static void untie(JobTable *table, Link *link)
{
    Job *predecessor = g_steal_pointer(&link->predecessor);
    if (predecessor) {
        g_queue_unlink(&predecessor->successors, &link->among_successors);
    }
    if (predecessor && g_queue_is_empty(&predecessor->successors)) {
        g_hash_table_remove(table->departed, GUINT_TO_POINTER(job_id(predecessor)));
    }
}

static Job *find_or_recall(JobTable *table, uint32_t id, GHashTable *fates)
{
    Job *job = find_predecessor(table, id);
    if (!job) {
        g_hash_table_steal_extended(fates, GUINT_TO_POINTER(id), NULL, (void **)&job);
        g_hash_table_insert(table->departed, GUINT_TO_POINTER(id), job);
    }
    return job;
}

static Links *links_new(JobTable *table, Job *job, LinkRecordList *records, GHashTable *fates)
{
    Links *links = g_malloc0(sizeof *links + records->len * sizeof *links->links);
    links->records = *records;
    *records = (LinkRecordList){0};
    links->by_task = g_ptr_array_new();
    Link *link = links->links;
    WIRE_EACH (record, &links->records) {
        *link = (Link){record, job};
        tie(link, record->kind == AFTER_NAMESAKES ? job_earlier_namesake(job)
                                                  : find_or_recall(table, record->job, fates));
        link->state = judge(link);
        if (is_by_task(record->kind)) {
            g_ptr_array_add(links->by_task, link);
        } else {
            links->in_state[link->state]++;
        }
        link++;
    }
    return links;
}

void links_attach(JobTable *table, Job *job, LinkRecordList *records, GHashTable *fates)
{
    /* The old links go last, as they may be all that keeps a departed job. */
    Links *links = records->len > 0 ? links_new(table, job, records, fates) : NULL;
    links_detach(table, job);
    job->links = links;
    refresh(job, NULL);
}

void links_detach(JobTable *table, Job *job)
{
    Links *links = g_steal_pointer(&job->links);
    if (links) {
        for (guint i = 0; i < links->records.len; i++) {
            untie(table, &links->links[i]);
        }
        wire_clear(WIRE(LinkRecordList), &links->records);
        g_ptr_array_unref(links->by_task);
        g_free(links);
    }
}

LinkRecordList links_records(const Job *job)
{
    return job->links ? job->links->records : (LinkRecordList){0};
}

/* ---- Following progress ---- */

/* What the links that are not by task come to: whether they hold back the job, and for good. */
static guint verdict(const Job *job)
{
    const guint *count = job->links->in_state;
    return job_spec(job)->any_dependency
               ? (count[LINK_MET] == 0) + (count[LINK_MET] + count[LINK_PENDING] == 0)
               : (count[LINK_PENDING] + count[LINK_NEVER] > 0) + (count[LINK_NEVER] > 0);
}

static void follow(JobTable *table, Link *link)
{
    Job *job = link->job;
    if (is_by_task(link->record->kind)) {
        link->state = judge(link);
        if (link->predecessor->newly_ended.len > 0) {
            refresh(job, is_in_step(link) ? &link->predecessor->newly_ended : NULL);
            job_table_touch(table, job);
        }
        return;
    }
    if (link->record->kind == AFTER_NAMESAKES && job_is_finished(link->predecessor)) {
        untie(table, link);
        tie(link, job_earlier_namesake(job));
    }
    if (link->state == LINK_PENDING) {
        guint before = verdict(job);
        job->links->in_state[LINK_PENDING]--;
        link->state = judge(link);
        job->links->in_state[link->state]++;
        if (verdict(job) != before) {
            refresh(job, NULL);
            job_table_touch(table, job);
        }
    }
}

void links_notify(JobTable *table, Job *job)
{
    for (GList *item = job->successors.head, *next = NULL; item; item = next) {
        next = item->next;
        follow(table, item->data);
    }
    wire_clear(WIRE(RangeList), &job->newly_ended);
}

void links_let_go(JobTable *table, Job *job)
{
    if (g_queue_is_empty(&job->successors)) {
        job_free(job);
    } else {
        g_hash_table_insert(table->departed, GUINT_TO_POINTER(job_id(job)), job);
    }
}

GArray *links_awaited(const Job *job)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Awaited));
    for (guint i = 0; i < links_records(job).len && all->len < MAX_LIST; i++) {
        const Link *link = &job->links->links[i];
        if (link->state != LINK_MET) {
            Awaited awaited = {link->record->kind, job_id(link->predecessor), link->record->tasks,
                               link->state == LINK_NEVER};
            g_array_append_val(all, awaited);
        }
    }
    return all;
}

void links_successors(const Job *job, IdList *ids)
{
    for (const GList *item = job->successors.head; item && ids->len < MAX_LIST; item = item->next) {
        const Link *link = item->data;
        if (link->state == LINK_PENDING) {
            *WIRE_PUSH(ids) = job_id(link->job);
        }
    }
}
