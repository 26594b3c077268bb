#include "clients/rota/import/past_run.h"

#include "common/ranges.h"
#include "common/text.h"
#include "common/units.h"

#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { SIGNAL_STATUS = 128, NOBODY = 65534 };

/* Grid Engine's codes for `failed`. */
enum {
    FAILED_LOST = 19,
    FAILED_REQUEUED = 25,
    FAILED_APPLICATION = 30,
    FAILED_LIMIT = 37,
    FAILED_SIGNAL = 100
};

Owners *owners_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* People who have left keep their names. */
static uint32_t id_of(Owners *owners, const char *name, bool is_group)
{
    g_autofree char *key = g_strconcat(is_group ? "g" : "u", name, NULL);
    void *id = NULL;
    if (!g_hash_table_lookup_extended(owners, key, NULL, &id)) {
        const struct group *group = is_group ? getgrnam(name) : NULL;
        const struct passwd *user = is_group ? NULL : getpwnam(name);
        id = GUINT_TO_POINTER(group ? group->gr_gid : user ? user->pw_uid : NOBODY);
        g_hash_table_insert(owners, g_steal_pointer(&key), id);
    }
    return GPOINTER_TO_UINT(id);
}

static char *unless(const char *text, const char *nothing)
{
    return g_ascii_strcasecmp(text, nothing) == 0 ? NULL : g_strdup(text);
}

static int64_t scaled(const Record *record, Field field, double unit)
{
    return (int64_t)(CLAMP(record->numbers[field] * unit, 0, 1e18) + 0.5);
}

static void add_requests(const char *list, bool soft, PastRun *run)
{
    g_auto(TextList) items = {0};
    text_list_add_split(&items, list, ",");
    RequestList *requests = &run->spec.needs.requests;
    Terms *terms = &run->view.terms;
    for (guint i = 0; i < items.len && requests->len < MAX_ITEMS; i++) {
        g_auto(GStrv) pair = g_strsplit(items.val[i], "=", 2);
        const char *value = text_or(pair[1], "true");
        *WIRE_PUSH(requests) =
            (Request){g_strndup(pair[0], MAX_NAME), g_strdup(value), .soft = soft};
        int64_t amount = 0;
        if (!soft && g_str_equal(pair[0], "h_rt") && units_parse_time(value, &amount, NULL)) {
            terms->runtime_s = amount;
        }
        if (!soft && !terms->memory_per_slot &&
            g_strv_contains((const char *[]){"h_data", "h_vmem", "m_mem_free", "mem_free", NULL},
                            pair[0]) &&
            units_parse_memory(value, &amount, NULL)) {
            terms->memory_per_slot = CLAMP(amount, 0, G_MAXINT64 / MAX_TASK * 256);
        }
    }
}

/* The category has the job's options. */
static void read_category(const char *category, PastRun *run)
{
    g_auto(GStrv) words = g_strsplit(category, " ", -1);
    bool soft = false;
    for (char **word = words; word[0] && word[1]; word++) {
        soft = soft || g_str_equal(*word, "-soft");
        if (g_str_equal(*word, "-l")) {
            add_requests(word[1], soft, run);
        } else if (!soft && g_str_equal(*word, "-q")) {
            text_list_add_split(&run->spec.needs.queues, word[1], ",");
        }
    }
}

static Usage usage_of(const Record *record)
{
    /* `cpu` also counts the processes that no one waited for. */
    int64_t system_us = scaled(record, FIELD_SYSTEM_TIME, G_USEC_PER_SEC);
    return (Usage){
        .user_us = MAX(scaled(record, FIELD_USER_TIME, G_USEC_PER_SEC),
                       scaled(record, FIELD_CPU, G_USEC_PER_SEC) - system_us),
        .system_us = system_us,
        .max_rss_bytes = scaled(record, FIELD_MAX_RSS, 1024),
        .minor_faults = scaled(record, FIELD_MINOR_FAULTS, 1),
        .major_faults = scaled(record, FIELD_MAJOR_FAULTS, 1),
        .blocks_in = scaled(record, FIELD_BLOCKS_IN, 1),
        .blocks_out = scaled(record, FIELD_BLOCKS_OUT, 1),
        .voluntary_switches = scaled(record, FIELD_VOLUNTARY_SWITCHES, 1),
        .involuntary_switches = scaled(record, FIELD_INVOLUNTARY_SWITCHES, 1),
        .peak_bytes = scaled(record, FIELD_MAX_MEMORY, 1),
        .read_bytes = scaled(record, FIELD_IO, 1 << 30),
    };
}

static Ending ending_of(const Record *record, int64_t end_ms)
{
    int failed = (int)MIN(scaled(record, FIELD_FAILED, 1), G_MAXINT);
    int status = (int)MIN(scaled(record, FIELD_EXIT_STATUS, 1), G_MAXINT);
    bool killed = (failed == FAILED_SIGNAL || failed == FAILED_LIMIT) && status > SIGNAL_STATUS &&
                  status < SIGNAL_STATUS + NSIG;
    SetupStep step = record_failed_step(failed);
    EndCause cause = END_EXITED;
    if (record->numbers[FIELD_STARTED] <= 0 || step >= SETUP_PE_STOP) {
        cause = END_SETUP_FAILED;
    } else if (failed == FAILED_LIMIT) {
        cause = END_TIMEOUT;
    } else if (failed == FAILED_REQUEUED) {
        cause = END_REQUEUED;
    } else if (failed && failed != FAILED_APPLICATION && !killed) {
        cause = END_LOST;
    }
    return (Ending){
        {cause, killed ? 0 : status, killed ? status - SIGNAL_STATUS : 0,
         cause == END_SETUP_FAILED ? step : SETUP_NONE, .end_ms = end_ms,
         .usage = usage_of(record)},
        .waits_again = failed == FAILED_REQUEUED || failed == FAILED_APPLICATION,
    };
}

static void read_spec(const Record *record, uint32_t task, uint32_t slots, JobSpec *spec)
{
    spec->name = g_strdelimit(g_strdup(record->texts[FIELD_NAME]), "\xff", ':');
    spec->account = unless(record->texts[FIELD_ACCOUNT], "sge");
    spec->project = unless(record->texts[FIELD_PROJECT], "NONE");
    spec->priority = (int32_t)CLAMP(record->numbers[FIELD_PRIORITY], -1023, 1024);
    spec->needs.pe = unless(record->texts[FIELD_PE], "NONE");
    if (spec->needs.pe) {
        ranges_add(&spec->needs.task_counts, slots, slots, 1);
    }
    if (task) {
        ranges_add(&spec->tasks, task, task, 1);
    }
}

/* The file names only a parallel job's first host, so that gets all of its slots. */
static Running *running_of(const Record *record, const PastRun *run, uint32_t slots)
{
    Running *running = g_new0(Running, 1);
    running->attempt = run->view.tasks.val->first;
    running->placement.queue = g_strdup(record->texts[FIELD_QUEUE]);
    running->placement.pe = g_strdup(run->spec.needs.pe);
    *WIRE_PUSH(&running->placement.shares) = (Share){g_strdup(record->texts[FIELD_HOST]), slots,
                                                     run->view.terms.memory_per_slot * slots};
    g_autofree char *step = unless(record->texts[FIELD_STEP], "NONE");
    if (step) {
        running->step = CLAMP(strtoul(step, NULL, 10), 1, MAX_TASK);
        running->step_info = g_new(StepInfo, 1);
        *running->step_info = (StepInfo){g_steal_pointer(&step), .is_pe_task = true, .tasks = 1,
                                         .hosts = 1, .job_attempt = running->attempt};
    }
    return running;
}

const char *past_run_read(const Record *record, Owners *owners, PastRun *run)
{
    enum { MAX_SLOTS = 1 << 22 };
    int64_t job = scaled(record, FIELD_JOB, 1);
    int64_t task = scaled(record, FIELD_TASK, 1);
    int64_t slots = MAX(scaled(record, FIELD_SLOTS, 1), 1);
    int64_t submit_ms = scaled(record, FIELD_SUBMITTED, 1000);
    int64_t start_ms = scaled(record, FIELD_STARTED, 1000);
    int64_t end_ms = start_ms ? scaled(record, FIELD_ENDED, 1000) : submit_ms;
    if (job == 0 || job > MAX_TASK || task > MAX_TASK || slots > MAX_SLOTS) {
        return "its job id, task id or slots are out of range";
    }
    if (end_ms == 0 || end_ms < start_ms) {
        return "it has no time, or ends before it starts";
    }
    if (!text_is_set(record->texts[FIELD_OWNER])) {
        return "it has no owner";
    }
    for (Field field = 0; field < FIELD_COUNT; field++) {
        if (field != FIELD_NAME && field != FIELD_CATEGORY &&
            strlen(text_or(record->texts[field], "")) > MAX_NAME) {
            return "a name in it passes the limit of 255 bytes";
        }
    }
    JobView *view = &run->view;
    const char *user = record->texts[FIELD_OWNER];
    const char *group = record->texts[FIELD_GROUP];
    run->former_job = job;
    view->owner = (Owner){id_of(owners, user, false), id_of(owners, group, true), g_strdup(user),
                          g_strdup(group)};
    view->submit_ms = submit_ms ? submit_ms : start_ms;
    view->state = TASK_ENDED;
    view->terms.runtime_s = view->terms.soft_runtime_s = UNLIMITED;
    ranges_add(&view->tasks, MAX(task, 1), MAX(task, 1), 1);
    read_spec(record, task, slots, &run->spec);
    read_category(record->texts[FIELD_CATEGORY], run);
    view->running = running_of(record, run, slots);
    view->running->start_ms = start_ms ? start_ms : end_ms;
    view->ending = g_new(Ending, 1);
    *view->ending = ending_of(record, end_ms);
    return NULL;
}
