/* job_resources.c - the facts about what a job asks for and has. */
#include "clients/slurm/status/job_facts.h"

#include "common/job_spec.h"
#include "common/pattern.h"
#include "common/text.h"

#include <inttypes.h>
#include <string.h>

static bool may_use(const Needs *needs, const QueueView *queue, bool has_default)
{
    WIRE_EACH (pattern, &needs->queues) {
        g_autofree char *name = g_strndup(*pattern, strcspn(*pattern, "@"));
        if (pattern_match(text_or(name, "*"), queue->name)) {
            return true;
        }
    }
    return needs->queues.len == 0 && (queue->is_default || !needs->default_queue || !has_default);
}

static int64_t write_partitions(GString *text, const ClusterView *cluster, const JobRow *row)
{
    if (row->view->running) {
        return write_text(text, row->view->running->placement.queue);
    }
    bool has_default = false;
    WIRE_EACH (queue, &cluster->queues) {
        has_default |= queue->is_default;
    }
    WIRE_EACH (queue, &cluster->queues) {
        if (may_use(&row->spec->needs, queue, has_default)) {
            write_text(text, text->len ? "," : "");
            write_text(text, queue->name);
        }
    }
    return text->len ? 0 : write_list(text, &row->spec->needs.queues);
}

static int compare_hosts(const void *one, const void *other)
{
    return text_compare_naturally(*(char *const *)one, *(char *const *)other);
}

static int64_t write_nodes(GString *text, const Running *run)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    WIRE_EACH (share, &run->placement.shares) {
        g_ptr_array_add(hosts, share->host);
    }
    g_ptr_array_sort(hosts, compare_hosts);
    return write_hosts(text, &(TextList){.len = hosts->len, .val = (char **)hosts->pdata});
}

typedef struct {
    int64_t cpus;
    int64_t nodes;
    int64_t memory;
} Amounts;

/* The batch step has only the first node. */
static Amounts amounts_of(const JobContext *context, const JobRow *row)
{
    const Terms *terms = &row->view->terms;
    Amounts sum = {0};
    if (!row->view->running) {
        sum = (Amounts){(int64_t)row_slots(row), row_host_count(row), 0};
        if (terms->memory_per_host
                ? __builtin_mul_overflow(terms->memory_per_host, sum.nodes, &sum.memory)
                : __builtin_mul_overflow(terms->memory_per_slot, sum.cpus, &sum.memory)) {
            sum.memory = INT64_MAX;
        }
        return sum;
    }
    WIRE_EACH (share, &row->view->running->placement.shares) {
        sum = (Amounts){sum.cpus + share->slots, sum.nodes + 1, sum.memory + share->memory};
        if (context->as_step) {
            break;
        }
    }
    return sum;
}

static int64_t write_tres(GString *text, const JobContext *context, const JobRow *row,
                          bool billing_first)
{
    Amounts amounts = amounts_of(context, row);
    if (billing_first && !context->as_step) {
        g_string_append_printf(text, "billing=%" PRId64 ",", amounts.cpus);
    }
    g_string_append_printf(text, "cpu=%" PRId64, amounts.cpus);
    if (amounts.memory > 0) {
        write_text(text, ",mem=");
        write_size(text, &context->notation, amounts.memory, 'M');
    }
    g_string_append_printf(text, ",node=%" PRId64, amounts.nodes);
    if (!billing_first) {
        g_string_append_printf(text, ",billing=%" PRId64, amounts.cpus);
    }
    return 0;
}

/* Slurm's options ask for a GRES by the host, and for a license by the job. */
static int64_t write_requests(GString *text, const Needs *needs, Scope scope, const char *prefix)
{
    WIRE_EACH (request, &needs->requests) {
        if (request->scope == scope) {
            g_string_append_printf(text, "%s%s%s:%s", text->len ? "," : "", prefix, request->name,
                                   request->value);
        }
    }
    return 0;
}

int64_t job_write_resource(const JobContext *context, const JobRow *row, JobFact fact,
                           GString *text)
{
    const Running *run = row->view->running;
    const Terms *terms = &row->view->terms;
    const Needs *needs = &row->spec->needs;
    const Notation *notation = &context->notation;
    uint32_t cpus_per_task = MAX(1, needs->slots_per_task);
    switch (fact) {
    case JOB_PARTITION:
        return write_partitions(text, &context->cluster, row);
    case JOB_QOS:
        return write_text(text, text_or(terms->class_name, "normal"));
    case JOB_NODES:
        return !run               ? 0
               : context->as_step ? write_text(text, row_first_host(row))
                                  : write_nodes(text, run);
    case JOB_BATCH_HOST:
        return write_text(text, row_first_host(row));
    case JOB_NODE_COUNT:
        return write_number(text, amounts_of(context, row).nodes);
    case JOB_CPUS:
        return write_number(text, amounts_of(context, row).cpus);
    case JOB_TASKS:
        return write_number(text, context->as_step   ? 1
                                  : terms->exclusive ? needs_least_tasks(needs)
                                                     : (int64_t)row_slots(row) / cpus_per_task);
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
        return write_size(text, notation, amounts_of(context, row).memory, 'M');
    case JOB_TRES:
    case JOB_TRES_ASKED:
        return write_tres(text, context, row, fact == JOB_TRES_ASKED);
    case JOB_TRES_GIVEN:
        return run ? write_tres(text, context, row, true) : 0;
    case JOB_GRES:
        return write_requests(text, needs, SCOPE_HOST, "gres:");
    case JOB_LICENSES:
        return write_requests(text, needs, SCOPE_JOB, "");
    case JOB_FEATURES:
        return write_text(text, needs->constraint);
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
