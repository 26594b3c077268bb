/* drmaa_control() and drmaa_job_ps(). Both take any job's id, not only the session's. */
#include "clients/drmaa/session.h"

static const struct {
    Action action;
    uint32_t holds;
    int wrong_state;
} actions[] = {
    [DRMAA_CONTROL_SUSPEND] = {ACTION_SUSPEND, 0, DRMAA_ERRNO_SUSPEND_INCONSISTENT_STATE},
    [DRMAA_CONTROL_RESUME] = {ACTION_RESUME, 0, DRMAA_ERRNO_RESUME_INCONSISTENT_STATE},
    [DRMAA_CONTROL_HOLD] = {ACTION_HOLD, HOLD_USER, DRMAA_ERRNO_HOLD_INCONSISTENT_STATE},
    [DRMAA_CONTROL_RELEASE] = {ACTION_RELEASE, HOLD_USER, DRMAA_ERRNO_RELEASE_INCONSISTENT_STATE},
    [DRMAA_CONTROL_TERMINATE] = {ACTION_CANCEL, 0, DRMAA_ERRNO_INVALID_JOB},
};

static int order(DrmaaSession *session, int action, Target *targets, guint count,
                 EffectList *effects, Buffer diagnosis)
{
    const Control control = {
        actions[action].action, {count, targets}, .holds = actions[action].holds};
    g_autoptr(GMutexLocker) line = g_mutex_locker_new(&session->line);
    g_autoptr(GError) error = NULL;
    return client_call(session->client, PROC_CONTROL, &control, effects, &error)
               ? DRMAA_ERRNO_SUCCESS
               : reply_call_failed(diagnosis, error, DRMAA_ERRNO_INVALID_JOB);
}

/* A job that is in no state for the action is passed over. One that waits in the error state counts
 * as ended, but is still there to be terminated. */
static int control_all(DrmaaSession *session, int action, Buffer diagnosis)
{
    TaskIds ids = {0};
    g_mutex_lock(&session->lock);
    roster_list(session->roster, STAGE_LIVE, &ids);
    roster_list(session->roster, STAGE_ENDED, &ids);
    g_mutex_unlock(&session->lock);

    LIST_OF(Target) targets = {0};
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    WIRE_EACH (id, &ids) {
        if (g_hash_table_add(seen, GUINT_TO_POINTER(id->job))) {
            WIRE_PUSH(&targets)->job = id->job;
        }
    }
    int code = DRMAA_ERRNO_SUCCESS;
    for (guint done = 0; done < targets.len && !code; done += MAX_LIST) {
        g_auto(EffectList) effects = {0};
        code = order(session, action, targets.val + done, MIN(targets.len - done, MAX_LIST),
                     &effects, diagnosis);
    }
    g_free(targets.val);
    g_free(ids.val);
    return code;
}

static int judge(Verdict verdict, int action, const char *job_id, Buffer diagnosis)
{
    switch (verdict) {
    case VERDICT_NO_JOB:
    case VERDICT_NO_TASK:
        return reply_fail(diagnosis, DRMAA_ERRNO_INVALID_JOB, "job %s does not exist, or has ended",
                          job_id);
    case VERDICT_DENIED:
        return reply_fail(diagnosis, DRMAA_ERRNO_AUTH_FAILURE, "job %s belongs to another user",
                          job_id);
    case VERDICT_ALREADY:
        return action == DRMAA_CONTROL_SUSPEND || action == DRMAA_CONTROL_RESUME
                   ? reply_fail(diagnosis, actions[action].wrong_state, "job %s is %s suspended",
                                job_id, action == DRMAA_CONTROL_SUSPEND ? "already" : "not")
                   : DRMAA_ERRNO_SUCCESS;
    case VERDICT_WRONG_STATE:
        return reply_fail(diagnosis, actions[action].wrong_state, "job %s: %s", job_id,
                          drmaa_strerror(actions[action].wrong_state));
    default:
        return DRMAA_ERRNO_SUCCESS;
    }
}

int drmaa_control(const char *job_id, int action, char *diagnosis, size_t diagnosis_size)
{
    g_autoptr(DrmaaSession) session = own_session_get(DIAGNOSIS);
    if (!session) {
        return DRMAA_ERRNO_NO_ACTIVE_SESSION;
    }
    if ((guint)action >= G_N_ELEMENTS(actions)) {
        return reply_fail(DIAGNOSIS, DRMAA_ERRNO_INVALID_ARGUMENT,
                          "%d is none of the DRMAA_CONTROL_ actions", action);
    }
    if (g_strcmp0(job_id, DRMAA_JOB_IDS_SESSION_ALL) == 0) {
        return control_all(session, action, DIAGNOSIS);
    }

    TaskId id = {0};
    int code = own_session_parse_id(job_id, &id, DIAGNOSIS);
    Target target = {id.job, .tasks = {id.task != 0, &(Range){id.task, id.task, 1}}};
    g_auto(EffectList) effects = {0};
    code = code ? code : order(session, action, &target, 1, &effects, DIAGNOSIS);
    WIRE_EACH (effect, &effects) {
        code = code ? code : judge(effect->verdict, action, job_id, DIAGNOSIS);
    }
    return code;
}

/* Programs ask about each task in turn, and the qmaster would answer for the whole array. */
static bool recall(DrmaaSession *session, TaskId id, int *state)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&session->lock);
    const TaskEnd *end = roster_end(session->roster, id);
    if (end) {
        *state = ending_state(end);
    }
    return end != NULL;
}

int drmaa_job_ps(const char *job_id, int *state, char *diagnosis, size_t diagnosis_size)
{
    if (!state) {
        return reply_null(DIAGNOSIS);
    }
    g_autoptr(DrmaaSession) session = own_session_get(DIAGNOSIS);
    if (!session) {
        return DRMAA_ERRNO_NO_ACTIVE_SESSION;
    }
    TaskId id = {0};
    int code = own_session_parse_id(job_id, &id, DIAGNOSIS);
    return code || recall(session, id, state) ? code
                                              : own_session_look_up(session, id, state, DIAGNOSIS);
}
