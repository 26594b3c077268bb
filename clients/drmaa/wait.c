/* drmaa_wait() and drmaa_synchronize(). They sleep until the session's follower has news. */
#include "clients/drmaa/session.h"

typedef struct {
    DrmaaSession *session;
    int64_t deadline_us;
    Buffer diagnosis;
} Vigil;

static int begin(Vigil *vigil, long timeout_s)
{
    if (!vigil->session) {
        return DRMAA_ERRNO_NO_ACTIVE_SESSION;
    }
    if (timeout_s < DRMAA_TIMEOUT_WAIT_FOREVER) {
        return reply_fail(vigil->diagnosis, DRMAA_ERRNO_INVALID_ARGUMENT,
                          "the timeout %ld is neither seconds nor DRMAA_TIMEOUT_WAIT_FOREVER",
                          timeout_s);
    }
    int64_t seconds = timeout_s < 0 ? INT32_MAX : MIN(timeout_s, INT32_MAX);
    vigil->deadline_us = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
    return DRMAA_ERRNO_SUCCESS;
}

/* The session's lock is held. Succeeds when it is worth looking again. */
static int doze(const Vigil *vigil)
{
    DrmaaSession *session = vigil->session;
    if (session->ended) {
        return reply_fail(vigil->diagnosis, DRMAA_ERRNO_NO_ACTIVE_SESSION,
                          "another thread has ended the session");
    }
    if (g_get_monotonic_time() >= vigil->deadline_us) {
        return reply_fail(vigil->diagnosis, DRMAA_ERRNO_EXIT_TIMEOUT, "%s",
                          drmaa_strerror(DRMAA_ERRNO_EXIT_TIMEOUT));
    }
    g_cond_wait_until(&session->changed, &session->lock, vigil->deadline_us);
    return DRMAA_ERRNO_SUCCESS;
}

static int await_task(const Vigil *vigil, TaskId id)
{
    int code = DRMAA_ERRNO_SUCCESS;
    while (!code && roster_stage(vigil->session->roster, id) == STAGE_LIVE) {
        code = doze(vigil);
    }
    return code;
}

static int await_any(const Vigil *vigil, TaskId *id)
{
    const Roster *roster = vigil->session->roster;
    int code = DRMAA_ERRNO_SUCCESS;
    while (!code && !roster_first_ended(roster, id)) {
        code = roster_has_live(roster) ? doze(vigil)
                                       : reply_fail(vigil->diagnosis, DRMAA_ERRNO_INVALID_JOB,
                                                    "the session has no job left to wait for");
    }
    return code;
}

static bool is_known(DrmaaSession *session, TaskId id)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&session->lock);
    return roster_stage(session->roster, id) != STAGE_UNKNOWN;
}

/* A task that ended before the session was taken up again is found in the history. */
static int identify(const Vigil *vigil, const char *text, TaskId *id)
{
    int code = own_session_parse_id(text, id, vigil->diagnosis);
    if (code || is_known(vigil->session, *id)) {
        return code;
    }
    code = own_session_look_up(vigil->session, *id, &(int){0}, vigil->diagnosis);
    return code || is_known(vigil->session, *id)
               ? code
               : reply_fail(vigil->diagnosis, DRMAA_ERRNO_INVALID_JOB,
                            "job %s was not submitted in this session", text);
}

static int reap(const Vigil *vigil, const char *text, TaskId *id, TaskEnd *end)
{
    bool any = g_strcmp0(text, DRMAA_JOB_IDS_SESSION_ANY) == 0;
    int code = any ? DRMAA_ERRNO_SUCCESS : identify(vigil, text, id);
    if (code) {
        return code;
    }
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&vigil->session->lock);
    code = any ? await_any(vigil, id) : await_task(vigil, *id);
    if (code) {
        return code;
    }
    if (roster_stage(vigil->session->roster, *id) != STAGE_ENDED) {
        return reply_fail(vigil->diagnosis, DRMAA_ERRNO_INVALID_JOB,
                          "the end of job %s has been handed out already", text);
    }
    *end = roster_reap(vigil->session->roster, *id);
    return DRMAA_ERRNO_SUCCESS;
}

int drmaa_wait(const char *job_id, char *job_id_out, size_t job_id_out_size, int *stat,
               signed long timeout, drmaa_attr_values_t **rusage, char *diagnosis,
               size_t diagnosis_size)
{
    g_autoptr(DrmaaSession) session = own_session_get(DIAGNOSIS);
    Vigil vigil = {session, .diagnosis = DIAGNOSIS};
    TaskId id = {0};
    TaskEnd end = {0};
    int code = begin(&vigil, timeout);
    code = code ? code : reap(&vigil, job_id, &id, &end);
    if (code) {
        return code;
    }
    if (stat) {
        *stat = end.status;
    }
    if (rusage) {
        *rusage = g_new0(drmaa_attr_values_t, 1);
        ending_usage(&end, &(*rusage)->strings.items);
    }
    g_autofree char *text = g_strdup_printf("%u%s%.0u", id.job, id.task ? "." : "", id.task);
    return reply_text((Buffer){job_id_out, job_id_out_size}, text);
}

static int gather(const Vigil *vigil, const char *const *texts, TaskIds *ids)
{
    int code = DRMAA_ERRNO_SUCCESS;
    for (; *texts && !code; texts++) {
        if (g_str_equal(*texts, DRMAA_JOB_IDS_SESSION_ALL)) {
            g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&vigil->session->lock);
            roster_list(vigil->session->roster, STAGE_LIVE, ids);
            roster_list(vigil->session->roster, STAGE_ENDED, ids);
        } else {
            code = identify(vigil, *texts, WIRE_PUSH(ids));
        }
    }
    return code;
}

static int await_all(const Vigil *vigil, const TaskIds *ids, bool dispose)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&vigil->session->lock);
    WIRE_EACH (id, ids) {
        int code = await_task(vigil, *id);
        if (code) {
            return code;
        }
    }
    WIRE_EACH (id, ids) {
        if (dispose && roster_stage(vigil->session->roster, *id) == STAGE_ENDED) {
            roster_reap(vigil->session->roster, *id);
        }
    }
    return DRMAA_ERRNO_SUCCESS;
}

int drmaa_synchronize(const char *job_ids[], signed long timeout, int dispose, char *diagnosis,
                      size_t diagnosis_size)
{
    if (!job_ids) {
        return reply_null(DIAGNOSIS);
    }
    g_autoptr(DrmaaSession) session = own_session_get(DIAGNOSIS);
    Vigil vigil = {session, .diagnosis = DIAGNOSIS};
    TaskIds ids = {0};
    int code = begin(&vigil, timeout);
    code = code ? code : gather(&vigil, job_ids, &ids);
    code = code ? code : await_all(&vigil, &ids, dispose);
    g_free(ids.val);
    return code;
}
