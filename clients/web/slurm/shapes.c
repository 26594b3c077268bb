/* Which fact stands under which key. What Rota has no notion of is left out, as the API allows. */
#include "clients/web/slurm/rest.h"

#include "common/job_spec.h"
#include "common/text.h"

#define OPTIONAL(kind) kind, true

/* clang-format off */
static const JsonKey job_keys[] = {
    {"account", JOB_ACCOUNT},
    {"accrue_time", JOB_ELIGIBLE_TIME, OPTIONAL(AS_MOMENT)},
    {"allocating_node", JOB_SUBMIT_HOST},
    {"array_job_id", JOB_ARRAY_NUMBER, OPTIONAL(AS_NUMBER)},
    {"array_max_tasks", JOB_ARRAY_THROTTLE, OPTIONAL(AS_NUMBER)},
    {"array_task_id", JOB_ARRAY_ONE_TASK, OPTIONAL(AS_NUMBER)},
    {"array_task_string", JOB_ARRAY_MANY_TASKS},
    {"batch_flag", JOB_IS_BATCH, AS_FLAG},
    {"batch_host", JOB_BATCH_HOST},
    {"command", JOB_COMMAND},
    {"comment", JOB_COMMENT},
    {"cpus", JOB_CPUS, OPTIONAL(AS_NUMBER)},
    {"cpus_per_task", JOB_CPUS_PER_TASK, OPTIONAL(AS_NUMBER)},
    {"current_working_directory", JOB_WORKDIR},
    {"deadline", JOB_DEADLINE, OPTIONAL(AS_MOMENT)},
    {"dependency", JOB_DEPENDENCY},
    {"derived_exit_code", JOB_DERIVED_WAIT_STATUS, AS_VERBOSE_EXIT},
    {"eligible_time", JOB_ELIGIBLE_TIME, OPTIONAL(AS_MOMENT)},
    {"end_time", JOB_EXPECTED_END, OPTIONAL(AS_MOMENT)},
    {"excluded_nodes", JOB_EXCLUDED_NODES},
    {"exit_code", JOB_WAIT_STATUS, AS_VERBOSE_EXIT},
    {"features", JOB_FEATURES},
    {"group_id", JOB_GID, AS_NUMBER},
    {"group_name", JOB_GROUP},
    {"job_id", JOB_ALIAS, AS_NUMBER},
    {"job_state", JOB_STATE, AS_LIST},
    {"licenses", JOB_LICENSES},
    {"mail_user", JOB_MAIL_USER},
    {"max_nodes", JOB_MAX_NODES, OPTIONAL(AS_NUMBER)},
    {"memory_per_cpu", JOB_MEMORY_PER_CPU, OPTIONAL(AS_MIB)},
    {"memory_per_node", JOB_MEMORY_PER_NODE, OPTIONAL(AS_MIB)},
    {"minimum_cpus_per_node", JOB_MIN_CPUS, OPTIONAL(AS_NUMBER)},
    {"minimum_tmp_disk_per_node", JOB_TMP_DISK, OPTIONAL(AS_MIB)},
    {"name", JOB_NAME},
    {"nice", JOB_NICE, AS_NUMBER},
    {"node_count", JOB_NODE_COUNT, OPTIONAL(AS_NUMBER)},
    {"nodes", JOB_NODES},
    {"partition", JOB_PARTITION},
    {"preempt_time", JOB_PREEMPT_TIME, OPTIONAL(AS_MOMENT)},
    {"prefer", JOB_PREFERENCE},
    {"priority", JOB_PRIORITY, OPTIONAL(AS_NUMBER)},
    {"qos", JOB_QOS},
    {"requeue", JOB_REQUEUE, AS_FLAG},
    {"required_nodes", JOB_REQUIRED_NODES},
    {"restart_cnt", JOB_RESTARTS, AS_NUMBER},
    {"resv_name", JOB_RESERVATION},
    {"standard_error", JOB_STDERR},
    {"standard_input", JOB_STDIN},
    {"standard_output", JOB_STDOUT},
    {"start_time", JOB_EXPECTED_START, OPTIONAL(AS_MOMENT)},
    {"state_reason", JOB_REASON},
    {"stderr_expanded", JOB_STDERR},
    {"stdin_expanded", JOB_STDIN},
    {"stdout_expanded", JOB_STDOUT},
    {"submit_time", JOB_SUBMIT_TIME, OPTIONAL(AS_MOMENT)},
    {"tasks", JOB_TASKS, OPTIONAL(AS_NUMBER)},
    {"tasks_per_node", JOB_TASKS_PER_NODE, OPTIONAL(AS_NUMBER)},
    {"time_limit", JOB_TIME_LIMIT, OPTIONAL(AS_MINUTES)},
    {"time_minimum", JOB_TIME_MIN, OPTIONAL(AS_MINUTES)},
    {"tres_alloc_str", JOB_TRES_GIVEN},
    {"tres_per_node", JOB_GRES},
    {"tres_req_str", JOB_TRES},
    {"user_id", JOB_UID, AS_NUMBER},
    {"user_name", JOB_USER},
};

static const JsonKey node_keys[] = {
    {"active_features", NODE_FEATURES, AS_LIST},
    {"address", NODE_NAME},
    {"alloc_cpus", NODE_USED_CPUS, AS_NUMBER},
    {"alloc_idle_cpus", NODE_IDLE_CPUS, AS_NUMBER},
    {"alloc_memory", NODE_USED_MEMORY, AS_NUMBER},
    {"architecture", NODE_ARCH},
    {"boot_time", NODE_BOOT_TIME, OPTIONAL(AS_MOMENT)},
    {"cores", NODE_CORES, AS_NUMBER},
    {"cpu_load", NODE_LOAD, AS_NUMBER},
    {"cpus", NODE_CPUS, AS_NUMBER},
    {"effective_cpus", NODE_CPUS, AS_NUMBER},
    {"features", NODE_FEATURES, AS_LIST},
    {"free_mem", NODE_FREE_MEMORY, OPTIONAL(AS_NUMBER)},
    {"gres", NODE_GRES},
    {"gres_used", NODE_GRES_USED},
    {"hostname", NODE_NAME},
    {"name", NODE_NAME},
    {"operating_system", NODE_SYSTEM},
    {"partitions", NODE_PARTITIONS, AS_LIST},
    {"real_memory", NODE_MEMORY, AS_NUMBER},
    {"reason", NODE_REASON},
    {"reason_changed_at", NODE_REASON_TIME, OPTIONAL(AS_MOMENT)},
    {"reason_set_by_user", NODE_REASON_USER},
    {"sockets", NODE_SOCKETS, AS_NUMBER},
    {"state", NODE_STATE_FLAGS},
    {"temporary_disk", NODE_TMP_DISK, AS_NUMBER},
    {"threads", NODE_THREADS, AS_NUMBER},
    {"tres", NODE_TRES},
    {"tres_used", NODE_USED_TRES},
};

static const JsonKey partition_keys[] = {
    {"accounts.allowed", PARTITION_ACCOUNTS},
    {"accounts.deny", PARTITION_DENIED_ACCOUNTS},
    {"cpus.total", NODE_TOTAL_CPUS, AS_NUMBER},
    {"defaults.time", PARTITION_DEFAULT_TIME, OPTIONAL(AS_MINUTES)},
    {"groups.allowed", PARTITION_GROUPS},
    {"maximums.time", PARTITION_MAX_TIME, OPTIONAL(AS_MINUTES)},
    {"name", PARTITION_NAME},
    {"nodes.configured", NODE_LIST},
    {"nodes.total", NODE_COUNT, AS_NUMBER},
    {"partition.state", PARTITION_STATE, AS_LIST},
    {"priority.job_factor", PARTITION_PRIORITY, AS_NUMBER},
    {"tres.configured", NODE_TOTAL_TRES},
};
/* clang-format on */

static json_t *json_of_resources(const JobRow *row, json_t *job)
{
    json_t *nodes = json_array();
    WIRE_EACH (share, &row->view->running->placement.shares) {
        const json_int_t memory = MAX(0, share->memory) >> 20;
        const bool holds = !row->view->ending;
        json_array_append_new(
            nodes, json_pack("{sI so s{si si} s{sI sI} s[]}", "index",
                             (json_int_t)json_array_size(nodes), "name", json_of_text(share->host),
                             "cpus", "count", share->slots, "used", holds * share->slots, "memory",
                             "allocated", memory, "used", holds * memory, "sockets"));
    }
    const json_int_t count = (json_int_t)json_array_size(nodes);
    return json_pack("{sI s[ss] so s{sI sO sb so}}", "cpus", (json_int_t)row_slots(row),
                     "select_type", "CPU", "MEMORY", "threads_per_core", json_of_optional(false, 0),
                     "nodes", "count", count, "list", json_object_get(job, "nodes"), "whole",
                     row->view->terms.exclusive, "allocation", nodes);
}

json_t *slurm_json_of_job(const JobContext *context, const JobRow *row)
{
    static const JsonShape shape = {job_write_fact, job_keys, G_N_ELEMENTS(job_keys),
                                    "{'cluster':'" CLUSTER_NAME "', 'flags':[]}"};
    const JobView *view = row->view;
    json_t *job = json_describe(&shape, context, row);
    /* Here COMPLETING is a flag on the state that the job is to end in. */
    if (view->state == TASK_STOPPING) {
        json_put(job, "job_state", json_pack("[ss]", "RUNNING", "COMPLETING"));
    }
    if (!job_spec_is_array(row->spec)) {
        json_put(job, "array_job_id", json_of_optional(true, 0));
    }
    json_put(job, "hold", json_boolean(view->waiting && view->holds));
    json_put(job, "state_description", json_of_text(view->waiting ? view->waiting->reason : NULL));
    if (view->running) {
        json_put(job, "job_resources", json_of_resources(row, job));
    }
    return job;
}

json_t *slurm_json_of_node(const NodeContext *context, const NodeGroup *node)
{
    static const JsonShape shape = {node_write_fact, node_keys, G_N_ELEMENTS(node_keys),
                                    "{'boards':1, 'weight':1}"};
    json_t *object = json_describe(&shape, context, node);
    g_auto(TextList) states = {0};
    text_list_add_split(&states, json_string_value(json_object_get(object, "state")), "+");
    json_put(object, "state", json_of_texts(&states));
    if (!((const HostView *)node->hosts->pdata[0])->up) {
        json_put(object, "cpu_load", json_integer(0));
        json_put(object, "free_mem", json_of_optional(false, 0));
    }
    return object;
}

json_t *slurm_json_of_partition(const NodeContext *context, const NodeGroup *partition)
{
    static const JsonShape shape = {node_write_fact, partition_keys, G_N_ELEMENTS(partition_keys),
                                    "{'cluster':'" CLUSTER_NAME "'}"};
    json_t *object = json_describe(&shape, context, partition);
    if (partition->queue->max_runtime_s == UNLIMITED) {
        json_put(object, "maximums.time", json_of_optional(true, INT64_MAX));
    }
    return object;
}
