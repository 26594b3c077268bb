/* json_shapes.c - which fact stands under which key. A blank holds what Rota has no notion of. */
#include "clients/slurm/status/commands/json.h"

/* clang-format off */
static const JsonKey queued_keys[] = {
    {"account", JOB_ACCOUNT},
    {"accrue_time", JOB_ELIGIBLE_TIME, AS_MOMENT},
    {"array_job_id", JOB_ARRAY_NUMBER, AS_NUMBER},
    {"array_max_tasks", JOB_ARRAY_THROTTLE, AS_NUMBER},
    {"array_task_id", JOB_ARRAY_ONE_TASK, AS_NUMBER},
    {"array_task_string", JOB_ARRAY_MANY_TASKS},
    {"batch_flag", JOB_IS_BATCH, AS_FLAG},
    {"batch_host", JOB_BATCH_HOST},
    {"command", JOB_COMMAND},
    {"comment", JOB_COMMENT},
    {"cpus", JOB_CPUS, AS_NUMBER},
    {"cpus_per_task", JOB_CPUS_PER_TASK, AS_NUMBER},
    {"current_working_directory", JOB_WORKDIR},
    {"deadline", JOB_DEADLINE, AS_MOMENT},
    {"dependency", JOB_DEPENDENCY},
    {"derived_exit_code", JOB_DERIVED_WAIT_STATUS, AS_NUMBER},
    {"eligible_time", JOB_ELIGIBLE_TIME, AS_MOMENT},
    {"end_time", JOB_EXPECTED_END, AS_MOMENT},
    {"excluded_nodes", JOB_EXCLUDED_NODES},
    {"exit_code", JOB_WAIT_STATUS, AS_NUMBER},
    {"features", JOB_FEATURES},
    {"group_id", JOB_GID, AS_NUMBER},
    {"group_name", JOB_GROUP},
    {"job_id", JOB_ALIAS, AS_NUMBER},
    {"job_state", JOB_STATE},
    {"last_sched_evaluation", JOB_START_TIME, AS_MOMENT},
    {"licenses", JOB_LICENSES},
    {"max_nodes", JOB_MAX_NODES, AS_NUMBER},
    {"memory_per_cpu", JOB_MEMORY_PER_CPU, AS_MIB},
    {"memory_per_node", JOB_MEMORY_PER_NODE, AS_MIB},
    {"minimum_cpus_per_node", JOB_MIN_CPUS, AS_NUMBER},
    {"minimum_tmp_disk_per_node", JOB_TMP_DISK, AS_MIB},
    {"name", JOB_NAME},
    {"nice", JOB_NICE, AS_NUMBER},
    {"node_count", JOB_NODE_COUNT, AS_NUMBER},
    {"nodes", JOB_NODES},
    {"partition", JOB_PARTITION},
    {"prefer", JOB_PREFERENCE},
    {"priority", JOB_PRIORITY, AS_NUMBER},
    {"qos", JOB_QOS},
    {"requeue", JOB_REQUEUE, AS_FLAG},
    {"required_nodes", JOB_REQUIRED_NODES},
    {"restart_cnt", JOB_RESTARTS, AS_NUMBER},
    {"resv_name", JOB_RESERVATION},
    {"standard_error", JOB_STDERR},
    {"standard_input", JOB_STDIN},
    {"standard_output", JOB_STDOUT},
    {"start_time", JOB_EXPECTED_START, AS_MOMENT},
    {"state_reason", JOB_REASON},
    {"submit_time", JOB_SUBMIT_TIME, AS_MOMENT},
    {"tasks", JOB_TASKS, AS_NUMBER},
    {"tasks_per_node", JOB_TASKS_PER_NODE, AS_NUMBER},
    {"time_limit", JOB_TIME_LIMIT, AS_MINUTES},
    {"time_minimum", JOB_TIME_MIN, AS_MINUTES},
    {"tres_per_node", JOB_GRES},
    {"tres_req_str", JOB_TRES},
    {"user_id", JOB_UID, AS_NUMBER},
    {"user_name", JOB_USER},
};

static const JsonShape queued_job = {job_write_fact, queued_keys, G_N_ELEMENTS(queued_keys),
    "{'admin_comment':'', 'array_task_id':null, 'association_id':0, 'batch_features':'',"
    "'billable_tres':null, 'burst_buffer':'', 'burst_buffer_state':'', 'cluster':'" CLUSTER_NAME "',"
    "'cluster_features':'', 'container':'', 'contiguous':false, 'core_spec':null,"
    "'cores_per_socket':null, 'cpu_frequency_governor':null, 'cpu_frequency_maximum':null,"
    "'cpu_frequency_minimum':null, 'cpus_per_tres':'', 'delay_boot':0, 'federation_origin':'',"
    "'federation_siblings_active':'', 'federation_siblings_viable':'', 'flags':[],"
    "'gres_detail':[], 'het_job_id':0, 'het_job_id_set':'', 'het_job_offset':0, 'max_cpus':0,"
    "'mcs_label':'', 'memory_per_cpu':null, 'memory_per_node':null, 'memory_per_tres':'',"
    "'pre_sus_time':0, 'preempt_time':0, 'profile':null, 'reboot':false,"
    "'resize_time':0, 'shared':null, 'show_flags':[], 'sockets_per_board':0,"
    "'sockets_per_node':null, 'state_description':'', 'suspend_time':0, 'system_comment':'',"
    "'tasks_per_board':0, 'tasks_per_core':null, 'tasks_per_socket':null, 'thread_spec':null,"
    "'threads_per_core':null, 'time_limit':null, 'tres_alloc_str':'', 'tres_bind':'',"
    "'tres_freq':'', 'tres_per_job':'', 'tres_per_socket':'', 'tres_per_task':'', 'wckey':''}"};

static const JsonKey accounted_keys[] = {
    {"account", JOB_ACCOUNT},
    {"allocation_nodes", JOB_NODES_GIVEN, AS_NUMBER},
    {"array.job_id", JOB_ARRAY_NUMBER, AS_NUMBER},
    {"array.limits.max.running.tasks", JOB_ARRAY_THROTTLE, AS_NUMBER},
    {"array.task", JOB_ARRAY_MANY_TASKS},
    {"array.task_id", JOB_ARRAY_ONE_TASK, AS_NUMBER},
    {"association.account", JOB_ACCOUNT},
    {"association.user", JOB_USER},
    {"comment.job", JOB_COMMENT},
    {"constraints", JOB_FEATURES},
    {"derived_exit_code", JOB_DERIVED_WAIT_STATUS, AS_EXIT},
    {"exit_code", JOB_WAIT_STATUS, AS_EXIT},
    {"group", JOB_GROUP},
    {"job_id", JOB_ALIAS, AS_NUMBER},
    {"kill_request_user", JOB_CANCELLER},
    {"name", JOB_NAME},
    {"nodes", JOB_NODES},
    {"partition", JOB_PARTITION},
    {"priority", JOB_PRIORITY, AS_NUMBER},
    {"qos", JOB_QOS},
    {"required.CPUs", JOB_CPUS_ASKED, AS_NUMBER},
    {"required.memory", JOB_MIN_MEMORY, AS_MIB},
    {"reservation.id", JOB_RESERVATION_ID, AS_NUMBER},
    {"reservation.name", JOB_RESERVATION},
    {"state.current", JOB_STATE_BARE},
    {"state.reason", JOB_REASON},
    {"time.elapsed", JOB_ELAPSED_SECONDS, AS_NUMBER},
    {"time.eligible", JOB_ELIGIBLE_TIME, AS_MOMENT},
    {"time.end", JOB_END_TIME, AS_MOMENT},
    {"time.limit", JOB_TIME_LIMIT, AS_MINUTES},
    {"time.start", JOB_START_TIME, AS_MOMENT},
    {"time.submission", JOB_SUBMIT_TIME, AS_MOMENT},
    {"time.system", JOB_SYSTEM_CPU, AS_SPLIT_TIME},
    {"time.total", JOB_TOTAL_CPU, AS_SPLIT_TIME},
    {"time.user", JOB_USER_CPU, AS_SPLIT_TIME},
    {"user", JOB_USER},
    {"working_directory", JOB_WORKDIR},
};

static const JsonShape accounted_job = {job_write_fact, accounted_keys, G_N_ELEMENTS(accounted_keys),
    "{'array':{'task':null, 'task_id':null}, 'cluster':'" CLUSTER_NAME "',"
    "'association':{'cluster':'" CLUSTER_NAME "', 'partition':null},"
    "'comment':{'administrator':null, 'job':null, 'system':null}, 'container':null, 'flags':[],"
    "'het':{'job_id':0, 'job_offset':null}, 'kill_request_user':null, 'mcs':{'label':''},"
    "'nodes':'None assigned', 'steps':[], 'time':{'limit':null, 'suspended':0},"
    "'tres':{'allocated':[]}, 'wckey':{'wckey':'', 'flags':[]}}"};

static const JsonKey step_keys[] = {
    {"exit_code", JOB_WAIT_STATUS, AS_EXIT},
    {"nodes.count", JOB_NODE_COUNT, AS_NUMBER},
    {"nodes.range", JOB_NODES},
    {"state", JOB_STATE_BARE},
    {"step.job_id", JOB_ALIAS, AS_NUMBER},
    {"step.name", JOB_NAME},
    {"tasks.count", JOB_TASKS, AS_NUMBER},
    {"time.elapsed", JOB_ELAPSED_SECONDS, AS_NUMBER},
    {"time.end", JOB_END_TIME, AS_MOMENT},
    {"time.start", JOB_START_TIME, AS_MOMENT},
    {"time.system", JOB_SYSTEM_CPU, AS_SPLIT_TIME},
    {"time.total", JOB_TOTAL_CPU, AS_SPLIT_TIME},
    {"time.user", JOB_USER_CPU, AS_SPLIT_TIME},
};

static const JsonShape accounted_step = {job_write_fact, step_keys, G_N_ELEMENTS(step_keys),
    "{'CPU':{'requested_frequency':{'min':null, 'max':null}, 'governor':[]},"
    "'kill_request_user':null, 'pid':null, 'step':{'het':{'component':null}, 'id':'batch'},"
    "'statistics':{'CPU':{'actual_frequency':0}, 'energy':{'consumed':0}},"
    "'task':{'distribution':'Unknown'}, 'time':{'suspended':0}}"};

static const JsonKey node_keys[] = {
    {"active_features", NODE_FEATURES},
    {"address", NODE_NAME},
    {"alloc_cpus", NODE_USED_CPUS, AS_NUMBER},
    {"alloc_memory", NODE_USED_MEMORY, AS_NUMBER},
    {"architecture", NODE_ARCH},
    {"boot_time", NODE_BOOT_TIME, AS_MOMENT},
    {"cores", NODE_CORES, AS_NUMBER},
    {"cpu_load", NODE_LOAD, AS_NUMBER},
    {"cpus", NODE_CPUS, AS_NUMBER},
    {"features", NODE_FEATURES},
    {"free_memory", NODE_FREE_MEMORY, AS_NUMBER},
    {"gres", NODE_GRES},
    {"gres_used", NODE_GRES_USED},
    {"hostname", NODE_NAME},
    {"idle_cpus", NODE_IDLE_CPUS, AS_NUMBER},
    {"name", NODE_NAME},
    {"operating_system", NODE_SYSTEM},
    {"partitions", NODE_PARTITIONS, AS_LIST},
    {"real_memory", NODE_MEMORY, AS_NUMBER},
    {"reason", NODE_REASON},
    {"reason_changed_at", NODE_REASON_TIME, AS_MOMENT},
    {"reason_set_by_user", NODE_REASON_USER},
    {"sockets", NODE_SOCKETS, AS_NUMBER},
    {"state", NODE_BASE_STATE},
    {"state_flags", NODE_MARKS, AS_LIST},
    {"threads", NODE_THREADS, AS_NUMBER},
    {"tres", NODE_TRES},
    {"tres_used", NODE_USED_TRES},
    {"tres_weighted", NODE_USED_CPUS, AS_REAL},
};

static const JsonShape node_shape = {node_write_fact, node_keys, G_N_ELEMENTS(node_keys),
    "{'boards':1, 'burstbuffer_network_address':'', 'comment':'', 'cpu_binding':0, 'extra':'',"
    "'gres_drained':'N/A', 'last_busy':0, 'mcs_label':'', 'next_state_after_reboot':'invalid',"
    "'next_state_after_reboot_flags':[], 'owner':null, 'port':0, 'reason_set_by_user':null,"
    "'slurmd_start_time':0, 'slurmd_version':'" SLURM_VERSION "', 'temporary_disk':0,"
    "'tres_used':null, 'weight':1}"};
/* clang-format on */

json_t *json_of_node(const NodeContext *context, const NodeGroup *node)
{
    return json_describe(&node_shape, context, node);
}

json_t *json_of_queued_job(const JobContext *context, const JobRow *row)
{
    json_t *job = json_describe(&queued_job, context, row);
    if (!row->view->running) {
        return job;
    }
    json_t *nodes = json_array();
    WIRE_EACH (share, &row->view->running->placement.shares) {
        json_int_t memory = MAX(0, share->memory) >> 20;
        bool holds = !row->view->ending;
        json_array_append_new(nodes,
                              json_pack("{s{} ss si sI sI}", "sockets", "nodename", share->host,
                                        "cpus_used", holds * share->slots, "memory_used",
                                        holds * memory, "memory_allocated", memory));
    }
    json_object_set(job, "tres_alloc_str", json_object_get(job, "tres_req_str"));
    json_put(job, "billable_tres", json_real((double)row_slots(row)));
    json_put(job, "job_resources",
             json_pack("{sO sO sO so}", "nodes", json_object_get(job, "nodes"), "allocated_cpus",
                       json_object_get(job, "cpus"), "allocated_hosts",
                       json_object_get(job, "node_count"), "allocated_nodes", nodes));
    return job;
}

/* Slurm's own kinds have fixed ids. */
static json_t *one_tres(const char *type, const char *name, int64_t count)
{
    static const char *const types[] = {"cpu",     "mem", "energy", "node",
                                        "billing", "fs",  "vmem",   "pages"};
    int id = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        id = g_str_equal(types[i], type) ? (int)i + 1 : id;
    }
    return json_pack("{ss ss? si sI}", "type", type, "name", name, "id", id, "count",
                     (json_int_t)count);
}

static json_t *tres_of(const JobContext *context, const JobRow *row, bool asked)
{
    json_t *array = json_array();
    TresList list = job_tres(context, row, asked);
    WIRE_EACH (tres, &list) {
        int shift = g_str_equal(tres->type, "mem") ? 20 : 0;
        json_array_append_new(array, one_tres(tres->type, tres->name, tres->count >> shift));
    }
    g_free(list.val);
    return array;
}

/* Slurm calls what a step takes in "requested", and what it puts out "consumed". */
static void put_statistic(json_t *object, const Step *step, const char *key, Statistic which)
{
    static const char *const names[][2] = {[USED_CPU] = {"cpu"},
                                           [USED_READ] = {"fs", "disk"},
                                           [USED_MEMORY] = {"mem"},
                                           [USED_PAGES] = {"pages"},
                                           [USED_WRITTEN] = {"fs", "disk"},
                                           [USED_GPU_MEMORY] = {"gres", "gpumem"},
                                           [USED_GPU_PERCENT] = {"gres", "gpuutil"}};
    json_t *in = json_array();
    json_t *out = json_array();
    for (Used what = 0; what < USED_TRES_IN; what++) {
        int64_t value = 0;
        const char *host = NULL;
        if (!step_statistic(step, what, which, &value, &host)) {
            continue;
        }
        json_t *tres =
            one_tres(names[what][0], names[what][1], what == USED_CPU ? value / 1000 : value);
        if (which == STAT_MAX || which == STAT_MIN) {
            json_put(tres, "node", json_string(host));
        }
        json_array_append_new(what == USED_WRITTEN ? out : in, tres);
    }
    json_put(object, brief("tres.requested.%s", key).text, in);
    json_put(object, brief("tres.consumed.%s", key).text, out);
}

static json_t *json_of_step(const JobContext *context, const Step *step)
{
    json_t *object = json_describe(&accounted_step, context, &step->row);
    json_t *hosts = json_array();
    WIRE_EACH (run, &step->runs) {
        json_array_append_new(hosts, json_string(run->host));
    }
    json_put(object, "nodes.list", hosts);
    if (step->running.step) {
        json_put(object, "step.id", json_integer(step->running.step - 1));
    }
    json_put(object, "tres.allocated", tres_of(context, &step->row, false));
    put_statistic(object, step, "max", STAT_MAX);
    put_statistic(object, step, "min", STAT_MIN);
    put_statistic(object, step, "average", STAT_MEAN);
    put_statistic(object, step, "total", STAT_TOTAL);
    return object;
}

json_t *json_of_accounted_job(const JobContext *context, const JobRow *row, const Listing *steps)
{
    json_t *job = json_describe(&accounted_job, context, row);
    json_put(job, "tres.requested", tres_of(context, row, true));
    if (row->view->running) {
        json_put(job, "tres.allocated", tres_of(context, row, false));
    }
    WIRE_EACH (step, steps) {
        json_array_append_new(json_object_get(job, "steps"), json_of_step(context, row_step(step)));
    }
    return job;
}
