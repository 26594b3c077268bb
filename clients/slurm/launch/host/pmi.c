/* A request and its answer are each one line of KEY=VALUE words. */
#include "clients/slurm/launch/host/pmi.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_KEY = 256, MAX_VALUE = 1024, MAX_REQUEST = 65536 };

/* Blocks of (first host, hosts, tasks on each). MPICH repeats them until the tasks run out. */
static char *map_tasks(const RankList *hosts)
{
    guint period = 1;
    while (period < hosts->len && (hosts->val[period] != 0 || hosts->val[period - 1] == 0)) {
        period++;
    }
    for (guint i = 0; i < hosts->len; i++) {
        period = hosts->val[i] == hosts->val[i % period] ? period : hosts->len;
    }
    GString *text = g_string_new("(vector");
    for (guint at = 0; at < period;) {
        uint32_t first = hosts->val[at];
        guint each = 1;
        while (at + each < period && hosts->val[at + each] == first) {
            each++;
        }
        guint length = each;
        while (at + length < period && hosts->val[at + length] == first + length / each) {
            length++;
        }
        g_string_append_printf(text, ",(%u,%u,%u)", first, length / each, each);
        at += length / each * each;
    }
    return g_string_free(g_string_append_c(text, ')'), FALSE);
}

void pmi_open(Host *host)
{
    host->pmi_values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    host->pmi_news = g_string_new(NULL);
    /* Without the map MPICH compares host names, which is only slower. */
    g_autofree char *map = map_tasks(&host->plan.task_hosts);
    if (strlen(map) < MAX_VALUE) {
        g_hash_table_insert(host->pmi_values, g_strdup("PMI_process_mapping"),
                            g_steal_pointer(&map));
    }
    WIRE_EACH (task, &host->tasks) {
        int ends[2];
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
            host_fail("can't make a socket for PMI: %m");
        }
        task->pmi = ends[0];
        task->their_pmi = ends[1];
        task->pmi_request = g_string_new(NULL);
        task_set_variable(task, "PMI_FD", "%d", STREAM_COUNT);
        task_set_variable(task, "PMI_RANK", "%u", task->rank);
        task_set_variable(task, "PMI_SIZE", "%u", host->plan.task_hosts.len);
    }
}

typedef struct {
    Host *host;
    Task *task;
    char **words;
} PmiCall;

static const char *field(const PmiCall *call, const char *name)
{
    const char *value = g_environ_getenv(call->words, name);
    return value ? value : "";
}

G_GNUC_PRINTF(2, 3) static void answer(const Task *task, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    send(task->pmi, line, strlen(line), MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* A client of PMI-2 is told the version that there is, and gives up with its own message. */
static void greet(const PmiCall *call)
{
    task_join(call->task);
    answer(call->task, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=%d\n",
           g_str_equal(field(call, "pmi_version"), "1") ? 0 : -1);
}

static void tell_limits(const PmiCall *call)
{
    answer(call->task, "cmd=maxes kvsname_max=%d keylen_max=%d vallen_max=%d\n", MAX_KEY, MAX_KEY,
           MAX_VALUE);
}

static void tell_program(const PmiCall *call)
{
    answer(call->task, "cmd=appnum appnum=%u\n", rank_program(&call->host->plan, call->task->rank));
}

static void tell_name(const PmiCall *call)
{
    answer(call->task, "cmd=my_kvsname kvsname=rota.%u.%u\n", call->host->plan.job,
           call->host->plan.step);
}

static void tell_size(const PmiCall *call)
{
    answer(call->task, "cmd=universe_size size=%u\n", call->host->plan.task_hosts.len);
}

static void put(const PmiCall *call)
{
    const char *pair[] = {field(call, "key"), field(call, "value")};
    g_hash_table_insert(call->host->pmi_values, g_strdup(pair[0]), g_strdup(pair[1]));
    for (size_t i = 0; i < G_N_ELEMENTS(pair); i++) {
        g_string_append_len(call->host->pmi_news, pair[i], (gssize)strlen(pair[i]) + 1);
    }
    answer(call->task, "cmd=put_result rc=0 msg=success\n");
}

static void get(const PmiCall *call)
{
    const char *value = g_hash_table_lookup(call->host->pmi_values, field(call, "key"));
    answer(call->task, "cmd=get_result rc=%d msg=%s value=%s\n", value ? 0 : -1,
           value ? "success" : "key_not_found", value ? value : "unknown");
}

static void enter_barrier(const PmiCall *call)
{
    Host *host = call->host;
    if (++host->pmi_waiting == host->tasks.len) {
        const Fence fence = {PMI_FENCE_KEY, .data = {host->pmi_news->len, host->pmi_news->str}};
        host_send(&(Frame){FRAME_FENCE, {.fence = fence}});
        g_string_truncate(host->pmi_news, 0);
        host->pmi_waiting = 0;
    }
}

void pmi_end_barrier(Host *host, const Blob *news)
{
    const char *end = news->len > 0 ? memrchr(news->val, '\0', news->len) : NULL;
    for (const char *key = news->val; end && key < end && key + strlen(key) < end;) {
        const char *value = key + strlen(key) + 1;
        g_hash_table_insert(host->pmi_values, g_strdup(key), g_strdup(value));
        key = value + strlen(value) + 1;
    }
    WIRE_EACH (task, &host->tasks) {
        answer(task, "cmd=barrier_out\n");
    }
}

static void finish(const PmiCall *call)
{
    g_atomic_int_set(&call->task->end.left, true);
    answer(call->task, "cmd=finalize_ack\n");
}

static void abort_step(const PmiCall *call)
{
    host_send(&(Frame){FRAME_ABORT, {.number = (int)strtol(field(call, "exitcode"), NULL, 10)}});
}

static const struct {
    const char *name;
    void (*serve)(const PmiCall *call);
} requests[] = {
    {"init", greet},
    {"get_maxes", tell_limits},
    {"get_appnum", tell_program},
    {"get_my_kvsname", tell_name},
    {"get_universe_size", tell_size},
    {"put", put},
    {"get", get},
    {"barrier_in", enter_barrier},
    {"finalize", finish},
    {"abort", abort_step},
};

static bool serve_line(Host *host, Task *task, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    const PmiCall call = {host, task, words};
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++) {
        if (g_str_equal(field(&call, "cmd"), requests[i].name)) {
            requests[i].serve(&call);
            return true;
        }
    }
    g_autofree char *shown = g_strescape(line, NULL);
    g_printerr("rota-tasks: error: task %u asked PMI for \"%.80s\"; Rota neither spawns processes "
               "nor publishes names, so use mpiexec for this program\n",
               task->rank, shown);
    return false;
}

void pmi_serve(Host *host, Task *task)
{
    char bytes[MAX_VALUE];
    ssize_t count = recv(task->pmi, bytes, sizeof bytes, MSG_DONTWAIT);
    GString *text = g_string_append_len(task->pmi_request, bytes, MAX(count, 0));
    bool going = (count > 0 || (count < 0 && errno == EAGAIN)) && text->len < MAX_REQUEST;
    for (char *end; going && (end = memchr(text->str, '\n', text->len));) {
        *end = '\0';
        going = serve_line(host, task, text->str);
        g_string_erase(text, 0, end + 1 - text->str);
    }
    if (!going) {
        close(task->pmi);
        task->pmi = -1;
    }
}
