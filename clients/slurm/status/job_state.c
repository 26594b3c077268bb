#include "clients/slurm/status/job_state.h"

enum {
    PENDING,
    RUNNING,
    SUSPENDED,
    COMPLETING,
    COMPLETED,
    CANCELLED,
    FAILED,
    TIMEOUT,
    NODE_FAIL,
    REQUEUED
};

static const JobState states[] = {
    [PENDING] = {"PENDING", "PD"},
    [RUNNING] = {"RUNNING", "R"},
    [SUSPENDED] = {"SUSPENDED", "S"},
    [COMPLETING] = {"COMPLETING", "CG"},
    [COMPLETED] = {"COMPLETED", "CD"},
    [CANCELLED] = {"CANCELLED", "CA"},
    [FAILED] = {"FAILED", "F"},
    [TIMEOUT] = {"TIMEOUT", "TO"},
    [NODE_FAIL] = {"NODE_FAIL", "NF"},
    [REQUEUED] = {"REQUEUED", "RQ"},
    {"BOOT_FAIL", "BF"},
    {"CONFIGURING", "CF"},
    {"DEADLINE", "DL"},
    {"OUT_OF_MEMORY", "OOM"},
    {"PREEMPTED", "PR"},
    {"REQUEUE_FED", "RF"},
    {"REQUEUE_HOLD", "RH"},
    {"RESIZING", "RS"},
    {"RESV_DEL_HOLD", "RD"},
    {"REVOKED", "RV"},
    {"SIGNALING", "SI"},
    {"SPECIAL_EXIT", "SE"},
    {"STAGE_OUT", "SO"},
    {"STOPPED", "ST"},
};

static const char *const wait_reasons[] = {
    [WAIT_NONE] = "None",
    [WAIT_HELD] = "JobHeldUser",
    [WAIT_ERROR] = "JobLaunchFailure",
    [WAIT_DEPENDENCY] = "Dependency",
    [WAIT_DEPENDENCY_NEVER] = "DependencyNeverSatisfied",
    [WAIT_BEGIN_TIME] = "BeginTime",
    [WAIT_TASK_LIMIT] = "JobArrayTaskLimit",
    [WAIT_RESOURCES] = "Resources",
    [WAIT_GLOBAL_RESOURCE] = "Licenses",
    [WAIT_OWNER] = "Priority",
    [WAIT_HOSTS_DOWN] = "ReqNodeNotAvail",
    [WAIT_IMPOSSIBLE] = "BadConstraints",
    [WAIT_NOT_ADMITTED] = "QOSNotAllowed",
};

static int end_state(const Outcome *outcome)
{
    switch (outcome->cause) {
    case END_EXITED:
        return outcome->exit_status || outcome->signal ? FAILED : COMPLETED;
    case END_CANCELLED:
        return CANCELLED;
    case END_TIMEOUT:
        return TIMEOUT;
    case END_HOST_FAULT:
    case END_LOST:
        return NODE_FAIL;
    case END_REQUEUED:
        return REQUEUED;
    default:
        return FAILED;
    }
}

const JobState *job_state(const JobView *view)
{
    if (view->ending) {
        int state = end_state(&view->ending->outcome);
        return &states[view->ending->waits_again && state != NODE_FAIL ? REQUEUED : state];
    }
    return &states[view->state == TASK_WAITING     ? PENDING
                   : view->state == TASK_SUSPENDED ? SUSPENDED
                   : view->state == TASK_STOPPING  ? COMPLETING
                                                   : RUNNING];
}

const JobState *step_state(const JobView *view)
{
    return view->ending && view->ending->outcome.signal ? &states[CANCELLED] : job_state(view);
}

const JobState *job_state_find(const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        if (g_ascii_strcasecmp(text, states[i].name) == 0 ||
            g_ascii_strcasecmp(text, states[i].code) == 0) {
            return &states[i];
        }
    }
    return NULL;
}

const char *job_reason(const JobView *view)
{
    if (view->waiting) {
        WaitCause cause = view->waiting->cause;
        if (cause == WAIT_HELD && view->holds & (HOLD_OPERATOR | HOLD_SYSTEM)) {
            return "JobHeldAdmin";
        }
        return (size_t)cause < G_N_ELEMENTS(wait_reasons) ? wait_reasons[cause] : "Resources";
    }
    switch (view->ending ? end_state(&view->ending->outcome) : RUNNING) {
    case FAILED:
        return view->ending->outcome.exit_status ? "NonZeroExitCode" : "JobLaunchFailure";
    case TIMEOUT:
        return "TimeLimit";
    case NODE_FAIL:
        return "NodeDown";
    default:
        return "None";
    }
}
