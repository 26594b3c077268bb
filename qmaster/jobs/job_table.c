#include "qmaster/jobs/job_table.h"

#include "common/pattern.h"

#include <string.h>

static guint hash_run(const void *key)
{
    const RunId *id = key;
    return id->job * 31 + id->attempt;
}

static gboolean runs_equal(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(RunId)) == 0;
}

JobTable *job_table_new(void)
{
    JobTable *table = g_new(JobTable, 1);
    *table = (JobTable){
        .by_id = id_map_new(),
        .departed = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)job_free),
        .by_user = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .by_alias = g_hash_table_new(NULL, NULL),
        .by_run = g_hash_table_new(hash_run, runs_equal),
        .by_owner = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
    };
    return table;
}

void job_table_free(JobTable *table)
{
    for (Job *job = job_table_next(table, 0), *next = NULL; job; job = next) {
        next = job_table_next(table, job_id(job) + 1);
        job_free(job);
    }
    id_map_free(table->by_id);
    g_hash_table_unref(table->departed);
    g_hash_table_unref(table->by_alias);
    g_hash_table_unref(table->by_run);
    g_hash_table_unref(table->by_owner);
    g_hash_table_unref(table->by_user);
    g_queue_clear(&table->unsettled);
    g_queue_clear(&table->unsaved);
    g_free(table);
}

static GHashTable *names_of(const JobTable *table, uid_t owner)
{
    return g_hash_table_lookup(table->by_owner, GUINT_TO_POINTER(owner));
}

static void add_name(JobTable *table, Job *job)
{
    uid_t owner = job_submitter(job)->owner.uid;
    GHashTable *names = names_of(table, owner);
    if (!names) {
        names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        g_hash_table_insert(table->by_owner, GUINT_TO_POINTER(owner), names);
    }
    GQueue *namesakes = g_hash_table_lookup(names, job_spec(job)->name);
    if (!namesakes) {
        namesakes = g_new0(GQueue, 1);
        g_hash_table_insert(names, g_strdup(job_spec(job)->name), namesakes);
    }
    GList *before = namesakes->tail;
    while (before && job_id(before->data) > job_id(job)) {
        before = before->prev;
    }
    job->among_namesakes = (GList){job};
    g_queue_insert_after_link(namesakes, before, &job->among_namesakes);
}

static void remove_name(JobTable *table, Job *job)
{
    GHashTable *names = names_of(table, job_submitter(job)->owner.uid);
    GQueue *namesakes = g_hash_table_lookup(names, job_spec(job)->name);
    g_queue_unlink(namesakes, &job->among_namesakes);
    if (g_queue_is_empty(namesakes)) {
        g_hash_table_remove(names, job_spec(job)->name);
    }
}

static bool is_plain(const char *pattern)
{
    return !strpbrk(pattern, "*?[|&!(\\");
}

guint job_table_count(const JobTable *table, const char *user)
{
    const GQueue *jobs = g_hash_table_lookup(table->by_user, user);
    return jobs ? jobs->length : 0;
}

void job_table_add(JobTable *table, Job *job)
{
    const char *user = job_submitter(job)->owner.user;
    GQueue *jobs = g_hash_table_lookup(table->by_user, user);
    if (!jobs) {
        jobs = g_new0(GQueue, 1);
        g_hash_table_insert(table->by_user, g_strdup(user), jobs);
    }
    job->among_users = (GList){job};
    g_queue_push_tail_link(jobs, &job->among_users);
    id_map_set(table->by_id, job_id(job), job);
    add_name(table, job);
}

void job_table_remove(JobTable *table, Job *job)
{
    g_queue_unlink(g_hash_table_lookup(table->by_user, job_submitter(job)->owner.user),
                   &job->among_users);
    id_map_set(table->by_id, job_id(job), NULL);
    remove_name(table, job);
}

Job *job_table_find(const JobTable *table, uint32_t id)
{
    return id_map_get(table->by_id, id);
}

Job *job_table_next(const JobTable *table, uint32_t id)
{
    return id_map_next(table->by_id, id);
}

static void add_all(const GQueue *some, GPtrArray *jobs)
{
    for (const GList *link = some ? some->head : NULL; link; link = link->next) {
        g_ptr_array_add(jobs, link->data);
    }
}

GPtrArray *job_table_by_user(const JobTable *table)
{
    GPtrArray *jobs = g_ptr_array_sized_new(id_map_size(table->by_id));
    GHashTableIter users;
    g_hash_table_iter_init(&users, table->by_user);
    for (void *own = NULL; g_hash_table_iter_next(&users, NULL, &own);) {
        add_all(own, jobs);
    }
    return jobs;
}

static bool is_one_user(const TextList *users)
{
    return users->len == 1 && is_plain(users->val[0]);
}

Job *job_table_first_of(const JobTable *table, const TextList *users, uint32_t from_id)
{
    Job *job = job_table_next(table, from_id);
    if (!job || !is_one_user(users) || g_str_equal(job_submitter(job)->owner.user, users->val[0])) {
        return job;
    }
    const GQueue *jobs = g_hash_table_lookup(table->by_user, users->val[0]);
    const GList *link = jobs ? jobs->head : NULL;
    while (link && job_id(link->data) < from_id) {
        link = link->next;
    }
    return link ? link->data : NULL;
}

/* It does not read the next job. */
static Job *next_of_user(const Job *job)
{
    char *link = (char *)job->among_users.next;
    return link ? (Job *)(link - offsetof(Job, among_users)) : NULL;
}

Job *job_table_next_of(const JobTable *table, const TextList *users, const Job *job)
{
    if (!is_one_user(users)) {
        return job_table_next(table, job_id(job) + 1);
    }
    Job *next = next_of_user(job);
    job_prefetch(next ? next_of_user(next) : NULL);
    return next;
}

Part *job_table_swap_spec(JobTable *table, Job *job, Part *spec)
{
    Part *old = job->spec;
    bool renamed = !g_str_equal(job_spec(job)->name, ((const JobSpec *)spec->value)->name);
    if (renamed) {
        remove_name(table, job);
    }
    job->spec = spec;
    if (renamed) {
        add_name(table, job);
    }
    return old;
}

void job_table_match_name(const JobTable *table, uid_t owner, const char *pattern, GPtrArray *jobs)
{
    GHashTable *names = names_of(table, owner);
    if (names && is_plain(pattern)) {
        add_all(g_hash_table_lookup(names, pattern), jobs);
    } else if (names) {
        GHashTableIter iterator;
        g_hash_table_iter_init(&iterator, names);
        for (void *name, *namesakes; g_hash_table_iter_next(&iterator, &name, &namesakes);) {
            add_all(pattern_match(pattern, name) ? namesakes : NULL, jobs);
        }
    }
}

Job *job_earlier_namesake(const Job *job)
{
    return job->among_namesakes.prev ? job->among_namesakes.prev->data : NULL;
}

void job_table_add_run(JobTable *table, Run *run)
{
    g_hash_table_insert(table->by_run, &run->record.id, run);
    if (run->record.alias) {
        g_hash_table_insert(table->by_alias, GUINT_TO_POINTER(run->record.alias), run);
    }
}

void job_table_remove_run(JobTable *table, Run *run)
{
    g_hash_table_remove(table->by_run, &run->record.id);
    g_hash_table_remove(table->by_alias, GUINT_TO_POINTER(run->record.alias));
}

Run *job_table_find_run(const JobTable *table, RunId id)
{
    return g_hash_table_lookup(table->by_run, &id);
}

Run *job_table_find_alias(const JobTable *table, uint32_t alias)
{
    return g_hash_table_lookup(table->by_alias, GUINT_TO_POINTER(alias));
}

void job_table_touch(JobTable *table, Job *job)
{
    if (!job->unsettled) {
        g_queue_push_tail(&table->unsettled, GUINT_TO_POINTER(job_id(job)));
    }
    if (!job->unsaved) {
        g_queue_push_tail(&table->unsaved, GUINT_TO_POINTER(job_id(job)));
    }
    job->unsettled = job->unsaved = true;
}

/* Passes over the jobs that have left since they were noted. */
static Job *take(const JobTable *table, GQueue *ids)
{
    Job *job = NULL;
    while (!job && !g_queue_is_empty(ids)) {
        job = job_table_find(table, GPOINTER_TO_UINT(g_queue_pop_head(ids)));
    }
    return job;
}

Job *job_table_take_unsettled(JobTable *table)
{
    Job *job = take(table, &table->unsettled);
    if (job) {
        job->unsettled = false;
    }
    return job;
}

Job *job_table_take_unsaved(JobTable *table)
{
    Job *job = take(table, &table->unsaved);
    if (job) {
        job->unsaved = false;
    }
    return job;
}
