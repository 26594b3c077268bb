#include "clients/slurm/launch/host/pmix_host.h"

#include "common/folder.h"
#include "common/text.h"

#include <pmix.h>
#include <pmix_server.h>
#include <unistd.h>

/* A call of the library that waits for other hosts. */
typedef struct {
    char *key; /* of a fence; NULL for a question */
    uint32_t ticket;
    pmix_modex_cbfunc_t done;
    void *data;
} Promise;

/* The library's calls carry no context. */
static struct {
    Host *host;
    char *folder;
    pmix_nspace_t name;
    GMutex lock; /* for the two below */
    GQueue promises;
    uint32_t tickets;
} server;

static void check(pmix_status_t status, const char *what)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED) {
        host_fail("PMIx can't %s: %s; a step that is no MPI program can do with --mpi=none", what,
                  PMIx_Error_string(status));
    }
}

static uint32_t promise(const char *key, pmix_modex_cbfunc_t done, void *data)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server.lock);
    Promise *made = g_new(Promise, 1);
    *made = (Promise){g_strdup(key), ++server.tickets, done, data};
    g_queue_push_tail(&server.promises, made);
    return made->ticket;
}

static void keep_promise(const char *key, uint32_t ticket, pmix_status_t status, Blob *data)
{
    g_autofree Promise *found = NULL;
    g_mutex_lock(&server.lock);
    for (const GList *link = server.promises.head; link && !found; link = link->next) {
        Promise *each = link->data;
        found = (key ? g_strcmp0(each->key, key) == 0 : each->ticket == ticket) ? each : NULL;
    }
    g_queue_remove(&server.promises, found);
    g_mutex_unlock(&server.lock);
    if (found) {
        found->done(status, data->val, data->len, found->data, g_free, data->val);
        *data = (Blob){0};
        g_free(found->key);
    }
}

/* ---- What the library asks for ---- */

static pmix_status_t on_connected(G_GNUC_UNUSED const pmix_proc_t *process, void *task,
                                  G_GNUC_UNUSED pmix_op_cbfunc_t done, G_GNUC_UNUSED void *data)
{
    task_join(task);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_finalized(G_GNUC_UNUSED const pmix_proc_t *process, void *task,
                                  G_GNUC_UNUSED pmix_op_cbfunc_t done, G_GNUC_UNUSED void *data)
{
    g_atomic_int_set(&((Task *)task)->end.left, true);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_abort(G_GNUC_UNUSED const pmix_proc_t *process, G_GNUC_UNUSED void *task,
                              int status, G_GNUC_UNUSED const char *message,
                              G_GNUC_UNUSED pmix_proc_t *victims, G_GNUC_UNUSED size_t count,
                              G_GNUC_UNUSED pmix_op_cbfunc_t done, G_GNUC_UNUSED void *data)
{
    host_send(&(Frame){FRAME_ABORT, {.number = status}});
    return PMIX_OPERATION_SUCCEEDED;
}

/* Only with this in place does the library take requests to remove files after a task's end, which
 * it serves itself. Open MPI's shared memory would outlast a killed step. */
static pmix_status_t on_control(G_GNUC_UNUSED const pmix_proc_t *asker,
                                G_GNUC_UNUSED const pmix_proc_t *targets,
                                G_GNUC_UNUSED size_t count, G_GNUC_UNUSED const pmix_info_t *wishes,
                                G_GNUC_UNUSED size_t wish_count,
                                G_GNUC_UNUSED pmix_info_cbfunc_t done, G_GNUC_UNUSED void *data)
{
    return PMIX_ERR_NOT_SUPPORTED;
}

static bool is_ours(const pmix_proc_t *process)
{
    return g_str_equal(process->nspace, server.name) &&
           process->rank < server.host->plan.task_hosts.len;
}

/* A fence is known by its members, in whatever order each host lists them. */
static pmix_status_t on_fence(const pmix_proc_t *members, size_t count,
                              G_GNUC_UNUSED const pmix_info_t *wishes,
                              G_GNUC_UNUSED size_t wish_count, char *bytes, size_t size,
                              pmix_modex_cbfunc_t done, void *data)
{
    const Plan *plan = &server.host->plan;
    g_autofree uint8_t *ranks = g_malloc0(plan->task_hosts.len);
    g_autofree bool *hosts = g_new0(bool, plan->hosts.len);
    bool is_all = false;
    for (const pmix_proc_t *member = members; member < members + count; member++) {
        if (is_ours(member)) {
            ranks[member->rank] = hosts[plan->task_hosts.val[member->rank]] = true;
        } else if (member->rank == PMIX_RANK_WILDCARD && g_str_equal(member->nspace, server.name)) {
            is_all = true;
        } else {
            return PMIX_ERR_NOT_SUPPORTED;
        }
    }
    g_auto(RankList) among = {0};
    for (uint32_t i = 0; i < plan->hosts.len && !is_all; i++) {
        if (hosts[i]) {
            *WIRE_PUSH(&among) = i;
        }
    }
    g_autofree char *key =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, ranks, is_all ? 0 : plan->task_hosts.len);
    promise(key, done, data);
    host_send(&(Frame){FRAME_FENCE, {.fence = {key, among, {size, bytes}}}});
    return PMIX_SUCCESS;
}

static pmix_status_t on_question(const pmix_proc_t *process,
                                 G_GNUC_UNUSED const pmix_info_t *wishes,
                                 G_GNUC_UNUSED size_t wish_count, pmix_modex_cbfunc_t done,
                                 void *data)
{
    if (!is_ours(process)) {
        return PMIX_ERR_NOT_FOUND;
    }
    const Lookup lookup = {process->rank, server.host->plan.host, promise(NULL, done, data)};
    host_send(&(Frame){FRAME_QUESTION, {.lookup = lookup}});
    return PMIX_SUCCESS;
}

/* ---- What other hosts ask for, and answer ---- */

static void send_answer(pmix_status_t status, char *bytes, size_t size, void *data)
{
    g_autofree Lookup *question = data;
    question->status = status;
    question->data = (Blob){size, bytes};
    host_send(&(Frame){FRAME_ANSWER, {.lookup = *question}});
}

static pmix_proc_t process_of(uint32_t rank)
{
    pmix_proc_t process = {.rank = rank};
    g_strlcpy(process.nspace, server.name, sizeof process.nspace);
    return process;
}

void pmix_host_receive(Frame *frame)
{
    Lookup *lookup = &frame->Frame_u.lookup;
    if (frame->kind == FRAME_FENCE) {
        keep_promise(frame->Frame_u.fence.key, 0, PMIX_SUCCESS, &frame->Frame_u.fence.data);
    } else if (frame->kind == FRAME_ANSWER) {
        keep_promise(NULL, lookup->ticket, lookup->status, &lookup->data);
    } else {
        const pmix_proc_t process = process_of(lookup->task);
        Lookup *question = g_memdup2(lookup, sizeof *lookup);
        pmix_status_t status = PMIx_server_dmodex_request(&process, send_answer, question);
        if (status != PMIX_SUCCESS) {
            send_answer(status, NULL, 0, question);
        }
    }
}

/* ---- Describing the step ---- */

typedef LIST_OF(pmix_info_t) Facts;

static void add(Facts *facts, const char *key, const void *value, pmix_data_type_t type)
{
    check(PMIx_Info_load(WIRE_PUSH(facts), key, value, type), "describe the step");
}

static void add_maps(Facts *facts, const Plan *plan)
{
    TextList ranks = {0};
    for (uint32_t i = 0; i < plan->hosts.len; i++) {
        *WIRE_PUSH(&ranks) = plan_ranks_on(plan, i);
    }
    char *map = NULL;
    check(PMIx_generate_regex(text_list_join(&plan->hosts, ","), &map), "list the nodes");
    add(facts, PMIX_NODE_MAP, map, PMIX_REGEX);
    check(PMIx_generate_ppn(text_list_join(&ranks, ";"), &map), "list the tasks");
    add(facts, PMIX_PROC_MAP, map, PMIX_REGEX);
    add(facts, PMIX_LOCAL_PEERS, plan_ranks_on(plan, plan->host), PMIX_STRING);
}

static void add_processes(Facts *facts, const Plan *plan)
{
    g_autofree uint16_t *counts = g_new0(uint16_t, plan->hosts.len);
    for (uint32_t rank = 0; rank < plan->task_hosts.len; rank++) {
        uint32_t host = plan->task_hosts.val[rank];
        Facts own = {0};
        add(&own, PMIX_RANK, &rank, PMIX_PROC_RANK);
        add(&own, PMIX_GLOBAL_RANK, &rank, PMIX_PROC_RANK);
        add(&own, PMIX_APPNUM, &(uint32_t){rank_program(plan, rank)}, PMIX_UINT32);
        add(&own, PMIX_LOCAL_RANK, &counts[host], PMIX_UINT16);
        add(&own, PMIX_NODE_RANK, &counts[host], PMIX_UINT16);
        add(&own, PMIX_NODEID, &host, PMIX_UINT32);
        add(&own, PMIX_HOSTNAME, plan->hosts.val[host], PMIX_STRING);
        add(facts, PMIX_PROC_DATA, &(pmix_data_array_t){PMIX_INFO, own.len, own.val},
            PMIX_DATA_ARRAY);
        g_free(own.val);
        counts[host]++;
    }
}

static void describe_step(const Host *host)
{
    const Plan *plan = &host->plan;
    Facts facts = {0};
    add(&facts, PMIX_JOBID, server.name, PMIX_STRING);
    add(&facts, PMIX_UNIV_SIZE, &plan->task_hosts.len, PMIX_UINT32);
    add(&facts, PMIX_JOB_SIZE, &plan->task_hosts.len, PMIX_UINT32);
    add(&facts, PMIX_MAX_PROCS, &plan->task_hosts.len, PMIX_UINT32);
    add(&facts, PMIX_LOCAL_SIZE, &host->tasks.len, PMIX_UINT32);
    add(&facts, PMIX_NODE_SIZE, &host->tasks.len, PMIX_UINT32);
    add(&facts, PMIX_LOCALLDR, &host->tasks.val->rank, PMIX_PROC_RANK);
    add(&facts, PMIX_TMPDIR, server.folder, PMIX_STRING);
    add(&facts, PMIX_NSDIR, server.folder, PMIX_STRING);
    add(&facts, PMIX_TDIR_RMCLEAN, &(bool){true}, PMIX_BOOL);
    add_maps(&facts, plan);
    add_processes(&facts, plan);
    check(PMIx_server_register_nspace(server.name, (int)host->tasks.len, facts.val, facts.len, NULL,
                                      NULL),
          "take the step");
}

static void admit(Task *task)
{
    const pmix_proc_t process = process_of(task->rank);
    check(PMIx_server_register_client(&process, getuid(), getgid(), task, NULL, NULL),
          "take a task");
    /* Both libraries allocate with malloc(). */
    check(PMIx_server_setup_fork(&process, &task->variables), "prepare a task");
}

void pmix_host_open(Host *host)
{
    static pmix_server_module_t module = {.client_connected = on_connected,
                                          .client_finalized = on_finalized,
                                          .abort = on_abort,
                                          .fence_nb = on_fence,
                                          .direct_modex = on_question,
                                          .job_control = on_control};
    GError *error = NULL;
    server.host = host;
    server.folder = g_dir_make_tmp("pmix.XXXXXX", &error);
    if (!server.folder) {
        host_fail("can't make a folder for PMIx: %s", error->message);
    }
    /* The library takes a caller's word for its user, so the name must not be guessable. */
    g_autofree char *secret = g_compute_checksum_for_data(
        G_CHECKSUM_SHA256, (const guchar *)host->plan.secret, TOKEN_SIZE);
    g_snprintf(server.name, sizeof server.name, "rota.%u.%u.%.32s", host->plan.job, host->plan.step,
               secret);
    /* The stores in shared memory ask for the same release of the library on both sides. */
    g_setenv("PMIX_MCA_gds", "hash", TRUE);
    /* Every step pays for the search of devices, and no task is told of them. */
    g_setenv("HWLOC_COMPONENTS", "-pci,-opencl,-gl,-cuda,-nvml,-rsmi,-levelzero,-linuxio", TRUE);
    g_setenv("HWLOC_PLUGINS_PATH", "", TRUE);
    Facts facts = {0};
    add(&facts, PMIX_SERVER_TMPDIR, server.folder, PMIX_STRING);
    add(&facts, PMIX_SYSTEM_TMPDIR, server.folder, PMIX_STRING);
    add(&facts, PMIX_HOSTNAME, host_name(host), PMIX_STRING);
    check(PMIx_server_init(&module, facts.val, facts.len), "start");
    describe_step(host);
    WIRE_EACH (task, &host->tasks) {
        admit(task);
    }
}

void pmix_host_close(void)
{
    if (server.folder) {
        PMIx_server_finalize();
        folder_remove(server.folder, NULL);
    }
}
