/* job_resources.c - the facts about what a job asks for and has. */
#include "clients/slurm/status/job_facts.h"

#include "clients/slurm/status/gpu_words.h"
#include "clients/slurm/status/reservation_facts.h"
#include "common/job_spec.h"
#include "common/pattern.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool job_may_use(const ClusterView *cluster, const Needs *needs, const QueueView *queue)
{
    WIRE_EACH (pattern, &needs->queues) {
        g_autofree char *name = g_strndup(*pattern, strcspn(*pattern, "@"));
        if (pattern_match(text_or(name, "*"), queue->name)) {
            return true;
        }
    }
    bool has_default = false;
    WIRE_EACH (each, &cluster->queues) {
        has_default |= each->is_default;
    }
    return needs->queues.len == 0 && (queue->is_default || !needs->default_queue || !has_default);
}

static int64_t write_partitions(GString *text, const ClusterView *cluster, const JobRow *row)
{
    if (row->view->running) {
        return write_text(text, row->view->running->placement.queue);
    }
    WIRE_EACH (queue, &cluster->queues) {
        if (job_may_use(cluster, &row->spec->needs, queue)) {
            write_text(text, text->len ? "," : "");
            write_text(text, queue->name);
        }
    }
    return text->len ? 0 : write_list(text, &row->spec->needs.queues);
}

const Reservation *job_reservation(const JobContext *context, const JobRow *row)
{
    WIRE_EACH (reservation, &context->reservations) {
        if (reservation->id == row->spec->needs.reservation) {
            return reservation;
        }
    }
    return NULL;
}

typedef struct {
    int64_t cpus;
    int64_t nodes;
    int64_t memory;
} Amounts;

static int64_t times(int64_t one, int64_t other)
{
    int64_t product = 0;
    return __builtin_mul_overflow(one, other, &product) ? INT64_MAX : product;
}

/* What the job leaves open, such as the count of nodes, counts as asked for once it is given. */
static Amounts amounts_of(const JobRow *row, bool asked)
{
    const Terms *terms = &row->view->terms;
    Amounts sum = {0};
    if (!row->view->running || (asked && !row_step(row))) {
        sum = (Amounts){(int64_t)needs_least_slots(&row->spec->needs), row_host_count(row), 0};
        sum.memory = terms->memory_per_host ? times(terms->memory_per_host, sum.nodes)
                                            : times(terms->memory_per_slot, sum.cpus);
        return sum;
    }
    WIRE_EACH (share, &row->view->running->placement.shares) {
        sum = (Amounts){sum.cpus + share->slots, sum.nodes + 1, sum.memory + share->memory};
    }
    return sum;
}

/* Slurm's options ask for a GRES by the host. Returns 0 for another request. */
static int64_t gres_count(const Request *request)
{
    int64_t count = 0;
    return request->scope == SCOPE_HOST && !g_str_equal(request->name, "tmp") &&
                   units_parse_memory(request->value, &count, NULL)
               ? count
               : 0;
}

TresList job_tres(const JobContext *context, const JobRow *row, bool asked)
{
    Amounts amounts = amounts_of(row, asked);
    TresList list = {0};
    *WIRE_PUSH(&list) = (Tres){"cpu", NULL, amounts.cpus};
    if (amounts.memory > 0) {
        *WIRE_PUSH(&list) = (Tres){"mem", NULL, amounts.memory};
    }
    *WIRE_PUSH(&list) = (Tres){"node", NULL, amounts.nodes};
    if (!row_step(row)) {
        *WIRE_PUSH(&list) = (Tres){"billing", NULL, amounts.cpus};
    }
    const guint before = list.len;
    if (row->view->running && (!asked || row_step(row))) {
        gpu_add_tres(&list, &row->view->running->placement);
    }
    bool has_ids =
        list.len > before || (row_step(row) && row->view->running->step_info->chose_gpus);
    WIRE_EACH (request, &row->spec->needs.requests) {
        if (gres_count(request) > 0 && !(has_ids && gpu_is_gres(request->name))) {
            *WIRE_PUSH(&list) =
                (Tres){"gres", request->name, times(gres_count(request), amounts.nodes)};
        } else if (request_is_license(&context->cluster, request) && !row_step(row)) {
            *WIRE_PUSH(&list) =
                (Tres){"license", request->name, g_ascii_strtoll(request->value, NULL, 10)};
        }
    }
    return list;
}

static int compare_tres(const void *one, const void *other)
{
    const Tres *first = one;
    const Tres *second = other;
    int order = strcmp(first->type, second->type);
    return order ? order : g_strcmp0(first->name, second->name);
}

static int64_t write_tres(GString *text, const JobContext *context, const JobRow *row, JobFact fact)
{
    TresList list = job_tres(context, row, fact == JOB_TRES_ASKED);
    if (fact != JOB_TRES) {
        qsort(list.val, list.len, sizeof *list.val, compare_tres);
    }
    WIRE_EACH (tres, &list) {
        g_string_append_printf(text, "%s%s%s%s=", tres > list.val ? "," : "", tres->type,
                               tres->name ? "/" : "", text_or(tres->name, ""));
        if (g_str_equal(tres->type, "mem")) {
            write_size(text, &context->notation, tres->count, 'M');
        } else {
            write_number(text, tres->count);
        }
    }
    g_free(list.val);
    return 0;
}

static const char *request_value(const Needs *needs, const char *name)
{
    WIRE_EACH (request, &needs->requests) {
        if (g_str_equal(request->name, name)) {
            return request->value;
        }
    }
    return NULL;
}

static int64_t write_gres(GString *text, const Needs *needs)
{
    WIRE_EACH (request, &needs->requests) {
        int64_t count = gres_count(request);
        const char *type = gpu_is_gres(request->name) ? request_value(needs, "gpu_type") : NULL;
        if (count > 0) {
            g_string_append_printf(text, "%sgres:%s%s%s:%" PRId64, text->len ? "," : "",
                                   request->name, type ? ":" : "", text_or(type, ""), count);
        }
    }
    return 0;
}

static int64_t write_tmp_disk(GString *text, const Notation *notation, const Needs *needs)
{
    int64_t bytes = 0;
    units_parse_memory(text_or(request_value(needs, "tmp"), "0"), &bytes, NULL);
    return write_size(text, notation, bytes, 'M');
}

static int64_t write_shares(GString *text, const Placement *placement)
{
    WIRE_EACH (share, &placement->shares) {
        g_string_append_printf(text,
                               "%s  Nodes=%s CPUs=%u Mem=%" PRId64 " GRES=", text->len ? "\n" : "",
                               share->host, share->slots, MAX(0, share->memory) >> 20);
        g_autoptr(GString) gres = g_string_new(NULL);
        gpu_write_share(gres, share);
        WIRE_EACH (grant, &share->grants) {
            g_autofree char *ids = g_strdelimit(g_strdup(grant->value), " ", ',');
            if (share->gpus.len == 0 || !gpu_is_gres(grant->name)) {
                g_string_append_printf(gres, "%s%s(IDX:%s)", gres->len ? "," : "", grant->name,
                                       ids);
            }
        }
        g_string_append(text, gres->str);
    }
    return 0;
}

static int64_t task_count(const JobRow *row)
{
    const Needs *needs = &row->spec->needs;
    return row_step(row)                ? row->view->running->step_info->tasks
           : row->view->terms.exclusive ? needs_least_tasks(needs)
                                        : (int64_t)row_slots(row) / MAX(1, needs->slots_per_task);
}

int64_t job_write_resource(const JobContext *context, const JobRow *row, JobFact fact,
                           GString *text)
{
    const Running *run = row->view->running;
    const Waiting *waiting = row->view->waiting;
    const Terms *terms = &row->view->terms;
    const Needs *needs = &row->spec->needs;
    const Notation *notation = &context->notation;
    uint32_t cpus_per_task = MAX(1, needs->slots_per_task);
    switch (fact) {
    case JOB_PARTITION:
        return write_partitions(text, &context->cluster, row);
    case JOB_QOS:
        return write_text(text, text_or(terms->class_name, "normal"));
    case JOB_RESERVATION:
    case JOB_RESERVATION_ID:
        if (fact == JOB_RESERVATION && job_reservation(context, row)) {
            return write_reservation_name(text, job_reservation(context, row));
        }
        if (fact == JOB_RESERVATION && text_is_set(needs->reservation_name)) {
            return write_text(text, needs->reservation_name);
        }
        return needs->reservation ? write_number(text, needs->reservation) : 0;
    case JOB_NODES:
        return run ? write_placement(text, &run->placement) : 0;
    case JOB_EXPECTED_NODES:
        return waiting && waiting->placement ? write_placement(text, waiting->placement) : 0;
    case JOB_BATCH_HOST:
        return write_text(text, row_first_host(row));
    case JOB_NODE_COUNT:
        return write_number(text, row_host_count(row));
    case JOB_MAX_NODES:
        return write_number(text, MAX(row_host_count(row), run ? 0 : needs->max_hosts));
    case JOB_NODES_GIVEN:
        return write_number(text, run ? row_host_count(row) : 0);
    case JOB_SHARES:
        return run ? write_shares(text, &run->placement) : 0;
    case JOB_CPUS:
    case JOB_CPUS_ASKED:
        return write_number(text, amounts_of(row, fact == JOB_CPUS_ASKED).cpus);
    case JOB_TASKS:
        return write_number(text, task_count(row));
    case JOB_CPUS_PER_TASK:
        return write_number(text, cpus_per_task);
    case JOB_TASKS_PER_NODE:
        return write_number(text, needs->tasks_per_host);
    case JOB_MIN_CPUS:
        return write_number(text, (int64_t)cpus_per_task * MAX(1, needs->tasks_per_host));
    case JOB_MIN_MEMORY:
        return write_size(text, notation,
                          terms->memory_per_host ? terms->memory_per_host : terms->memory_per_slot,
                          'M');
    case JOB_MEMORY_PER_CPU:
        return terms->memory_per_slot && !terms->memory_per_host
                   ? write_size(text, notation, terms->memory_per_slot, 'M')
                   : 0;
    case JOB_MEMORY_PER_NODE:
        return terms->memory_per_slot && !terms->memory_per_host
                   ? 0
                   : write_size(text, notation, terms->memory_per_host, 'M');
    case JOB_MEMORY:
        return write_size(text, notation, amounts_of(row, terms->memory_per_host >= 0).memory, 'M');
    case JOB_TMP_DISK:
        return write_tmp_disk(text, notation, needs);
    case JOB_TRES:
    case JOB_TRES_ASKED:
    case JOB_TRES_GIVEN:
        return run || fact != JOB_TRES_GIVEN ? write_tres(text, context, row, fact) : 0;
    case JOB_GRES:
        return write_gres(text, needs);
    case JOB_LICENSES:
        return write_licenses(text, &context->cluster, needs);
    case JOB_FEATURES:
        return write_text(text, needs->constraint);
    case JOB_PREFERENCE:
        return write_text(text, needs->preference);
    case JOB_OVERSUBSCRIBE:
        return write_text(text, terms->exclusive ? "NO" : "OK");
    case JOB_REQUIRED_NODES:
        return write_hosts(text, &needs->required_hosts);
    case JOB_EXCLUDED_NODES:
        return write_hosts(text, &needs->excluded_hosts);
    default:
        return 0;
    }
}
