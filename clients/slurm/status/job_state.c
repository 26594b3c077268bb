#include "clients/slurm/status/job_state.h"

#include "clients/dialect/slurm/limits.h"
#include "clients/slurm/status/reservation_facts.h"
#include "common/host_condition.h"
#include "common/text.h"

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
    REQUEUED,
    PREEMPTED,
    DEADLINE,
    OUT_OF_MEMORY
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
    [PREEMPTED] = {"PREEMPTED", "PR"},
    [DEADLINE] = {"DEADLINE", "DL"},
    [OUT_OF_MEMORY] = {"OUT_OF_MEMORY", "OOM"},
    {"BOOT_FAIL", "BF"},
    {"CONFIGURING", "CF"},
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
    [WAIT_HOSTS_DOWN] = ("Nodes required for job are DOWN, DRAINED or reserved for jobs in higher "
                         "priority partitions"),
    [WAIT_IMPOSSIBLE] = "BadConstraints",
    [WAIT_NOT_ADMITTED] = "QOSNotAllowed",
    [WAIT_RESERVATION] = "ReqNodeNotAvail, May be reserved for other job",
    [WAIT_PRIORITY] = "Priority",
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
    case END_PREEMPTED:
        return PREEMPTED;
    case END_OUT_OF_MEMORY:
        return OUT_OF_MEMORY;
    case END_TOO_LATE:
        return DEADLINE;
    default:
        return FAILED;
    }
}

const JobState *job_state(const JobRow *row)
{
    const JobView *view = row->view;
    if (view->ending) {
        int state = end_state(&view->ending->outcome);
        if (row_step(row) && state != OUT_OF_MEMORY &&
            (view->ending->outcome.signal || state == REQUEUED || state == PREEMPTED)) {
            return &states[CANCELLED];
        }
        bool says_why = state == NODE_FAIL || state == PREEMPTED;
        return &states[view->ending->waits_again && !says_why ? REQUEUED : state];
    }
    return &states[view->state == TASK_WAITING     ? PENDING
                   : view->state == TASK_SUSPENDED ? SUSPENDED
                   : view->state == TASK_STOPPING  ? COMPLETING
                                                   : RUNNING];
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

bool job_state_is_live(const JobState *state)
{
    return state && state <= &states[COMPLETING];
}

const char *job_end_reason(const JobView *view)
{
    switch (view->ending ? end_state(&view->ending->outcome) : RUNNING) {
    case FAILED:
        return view->ending->outcome.exit_status ? "NonZeroExitCode" : "JobLaunchFailure";
    case TIMEOUT:
        return "TimeLimit";
    case NODE_FAIL:
        return "NodeDown";
    case DEADLINE:
        return "DeadLine";
    case OUT_OF_MEMORY:
        return "OutOfMemory";
    default:
        return NULL;
    }
}

/* What bars the job from each of its partitions, or NULL if one would take it. */
static const char *partition_reason(const ClusterView *cluster, const JobRow *row)
{
    const Needs *needs = &row->spec->needs;
    int64_t runtime_s = needs->least_runtime_s ? needs->least_runtime_s : needs->runtime_s;
    const char *reason = NULL;
    WIRE_EACH (queue, &cluster->queues) {
        if (!job_may_use(cluster, needs, queue)) {
            continue;
        }
        if (queue->is_disabled) {
            reason = queue->is_closed ? "PartitionInactive" : "PartitionDown";
        } else if (queue->max_runtime_s > 0 &&
                   (runtime_s == UNLIMITED || runtime_s > queue->max_runtime_s)) {
            reason = "PartitionTimeLimit";
        } else if (row_host_count(row) > queue->host_count) {
            reason = "PartitionNodeLimit";
        } else {
            return NULL;
        }
    }
    return reason;
}

static bool write_unavailable(GString *text, const ClusterView *cluster, const Needs *needs)
{
    g_auto(TextList) names = {0};
    WIRE_EACH (host, &cluster->hosts) {
        if ((host_is_silent(host) || host->drain) &&
            text_list_contains(&needs->required_hosts, host->name)) {
            text_list_add(&names, host->name);
        }
    }
    if (names.len > 0) {
        write_hosts(g_string_append(text, "ReqNodeNotAvail, UnavailableNodes:"), &names);
    }
    return names.len > 0;
}

static bool is_all_maintenance(const ReservationList *reservations)
{
    WIRE_EACH (reservation, reservations) {
        if (!reservation_is_maintenance(reservation)) {
            return false;
        }
    }
    return reservations->len > 0;
}

/* The reservation that has a node which the job names, or else one of those that have all of its
 * partitions' nodes. */
static const Reservation *find_obstacle(const JobContext *context, const Needs *needs)
{
    const ClusterView *cluster = &context->cluster;
    const Reservation *found = NULL;
    if (needs->reservation || context->reservations.len == 0) {
        return NULL;
    }
    WIRE_EACH (name, &needs->required_hosts) {
        found = found ? found : g_hash_table_lookup(context->reserved_hosts, *name);
    }
    if (found) {
        return found;
    }
    WIRE_EACH (queue, &cluster->queues) {
        guint count = job_may_use(cluster, needs, queue) ? queue->host_count : 0;
        if (count > queue->hosts.len) {
            return NULL;
        }
        for (guint i = 0; i < count; i++) {
            found = g_hash_table_lookup(context->reserved_hosts,
                                        cluster->hosts.val[queue->hosts.val[i].host].name);
            if (!found) {
                return NULL;
            }
        }
    }
    return found;
}

static const char *reserved_reason(bool is_maintenance)
{
    return is_maintenance ? "ReqNodeNotAvail, Reserved for maintenance"
                          : wait_reasons[WAIT_RESERVATION];
}

/* A reason that says more than the cause's own, or NULL. */
static const char *closer_reason(const JobContext *context, const JobRow *row)
{
    switch (row->view->waiting->cause) {
    case WAIT_HELD:
        return row->view->holds & (HOLD_OPERATOR | HOLD_SYSTEM) ? "JobHeldAdmin" : NULL;
    case WAIT_QUOTA:
        return slurm_limit_name(row->view->waiting->limit);
    case WAIT_RESERVATION:
        return row->spec->needs.reservation
                   ? "Reservation"
                   : reserved_reason(is_all_maintenance(&context->reservations));
    case WAIT_RESOURCES: {
        const Reservation *obstacle = find_obstacle(context, &row->spec->needs);
        return obstacle                     ? reserved_reason(reservation_is_maintenance(obstacle))
               : row->view->waiting->behind ? "Priority"
                                            : NULL;
    }
    case WAIT_HOSTS_DOWN:
    case WAIT_IMPOSSIBLE:
        return partition_reason(&context->cluster, row);
    default:
        return NULL;
    }
}

int64_t write_reason(GString *text, const JobContext *context, const JobRow *row)
{
    if (!row->view->waiting) {
        return write_text(text, text_or(job_end_reason(row->view), "None"));
    }
    WaitCause cause = row->view->waiting->cause;
    const char *reason = closer_reason(context, row);
    if (!reason && cause == WAIT_HOSTS_DOWN &&
        write_unavailable(text, &context->cluster, &row->spec->needs)) {
        return 0;
    }
    bool is_known = (size_t)cause < G_N_ELEMENTS(wait_reasons);
    return write_text(text, text_or(reason, is_known ? wait_reasons[cause] : "Resources"));
}
