/* show.c - scontrol show and ping. */
#include "clients/dialect/script.h"
#include "clients/report/ranking.h"
#include "clients/slurm/scontrol/keywords.h"
#include "clients/slurm/scontrol/records.h"
#include "clients/slurm/status/job_search.h"
#include "clients/slurm/status/reservation_facts.h"
#include "common/hostlist.h"
#include "common/job_spec.h"
#include "common/site.h"
#include "common/text.h"
#include "common/units.h"

#include <stdlib.h>
#include <string.h>

enum { PING_PATIENCE_S = 2 };

static RecordStyle style_of(const Call *call)
{
    return (call->on_one_line ? RECORD_ONE_LINE : 0) | (call->detailed ? RECORD_DETAILED : 0);
}

static bool report_none(const Call *call, const char *message)
{
    return call->quiet || puts(message) != EOF;
}

/* Slurm says this on standard output. */
static bool report_missing(const char *kind, const char *name)
{
    printf("%s ", kind);
    print_text(name);
    puts(" not found");
    return false;
}

typedef struct {
    const Call *call;
    const JobContext *context;
    guint count;
} JobPrinter;

static bool print_page(Listing *page, void *data, G_GNUC_UNUSED GError **error)
{
    JobPrinter *printer = data;
    WIRE_EACH (row, page) {
        fields_print_record(&job_record, printer->context, row, style_of(printer->call));
    }
    printer->count += page->len;
    return true;
}

static bool print_jobs(const Call *call, JobSearch *search, GError **error)
{
    if (call->count > 0 && !take_jobs(search, call->words[0], NULL)) {
        return complain(error, "scontrol_print_job error: Invalid job id specified");
    }
    search->since_ms = search->jobs.len > 0 ? 0 : units_now_ms() - RECENTLY_MS;
    JobPrinter printer = {call, &search->context};
    if (search->jobs.len > 0 || search->steps
            ? !job_search_run(search, call->client, error) ||
                  !print_page(&search->rows, &printer, error)
            : !job_search_walk(search, call->client, print_page, &printer, error)) {
        return false;
    }
    if (printer.count > 0) {
        return true;
    }
    if (call->count == 0) {
        return report_none(call, "No jobs in the system");
    }
    return search->known ? report_missing("Job", call->words[0])
                         : complain(error, "slurm_load_jobs error: Invalid job id specified");
}

bool show_jobs(const Call *call, GError **error)
{
    JobSearch search = {.ended = true,
                        .steps = call->detailed,
                        .forecast = true,
                        .context.notation.full_durations = true};
    bool shown = print_jobs(call, &search, error);
    job_search_clear(&search);
    return shown;
}

bool show_steps(const Call *call, GError **error)
{
    g_auto(JobSearch) search = {.steps = true, .context.notation.full_durations = true};
    if ((call->count > 0 && !take_jobs(&search, call->words[0], error)) ||
        !job_search_run(&search, call->client, error)) {
        return false;
    }
    g_auto(Listing) steps = {0};
    WIRE_EACH (job, &search.rows) {
        job_search_add_steps(&search, job, &steps);
    }
    listing_filter(&steps, row_is_live, NULL);
    WIRE_EACH (step, &steps) {
        fields_print_record(&step_record, &search.context, step, style_of(call));
    }
    if (steps.len > 0 || call->count == 0) {
        return steps.len > 0 || report_none(call, "No job steps in the system");
    }
    return search.known ? report_missing("Job step", call->words[0])
                        : complain(error, "slurm_get_job_steps error: Invalid job id specified");
}

bool show_nodes(const Call *call, GError **error)
{
    g_auto(NodeContext) context = {{.full_durations = true}};
    g_auto(TextList) names = {0};
    if ((call->count > 0 && !hostlist_expand(call->words[0], &names, error)) ||
        !node_context_fetch(&context, call->client, error)) {
        return false;
    }
    g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
    WIRE_EACH (host, &context.cluster.hosts) {
        g_hash_table_insert(hosts, host->name, host);
        if (call->count == 0) {
            text_list_add(&names, host->name);
        }
    }
    WIRE_EACH (name, &names) {
        g_autoptr(GPtrArray) one = g_ptr_array_new();
        g_ptr_array_add(one, g_hash_table_lookup(hosts, *name));
        if (!one->pdata[0]) {
            return report_missing("Node", *name);
        }
        fields_print_record(&node_record, &context, &(NodeGroup){NULL, one}, style_of(call));
    }
    return names.len > 0 || report_none(call, "No nodes in the system");
}

bool show_partitions(const Call *call, GError **error)
{
    g_auto(NodeContext) context = {{.full_durations = true}, .with_config = true};
    if (!node_context_fetch(&context, call->client, error)) {
        return false;
    }
    bool found = false;
    WIRE_EACH (queue, &context.cluster.queues) {
        if (call->count > 0 && !g_str_equal(queue->name, call->words[0])) {
            continue;
        }
        g_autoptr(GPtrArray) hosts = g_ptr_array_new();
        WIRE_EACH (share, &queue->hosts) {
            g_ptr_array_add(hosts, &context.cluster.hosts.val[share->host]);
        }
        fields_print_record(&partition_record, &context, &(NodeGroup){queue, hosts},
                            style_of(call));
        found = true;
    }
    return found || (call->count > 0 ? report_missing("Partition", call->words[0])
                                     : report_none(call, "No partitions in the system"));
}

bool show_licenses(const Call *call, GError **error)
{
    g_auto(ClusterView) cluster = {0};
    if (!client_call(call->client, PROC_GET_CLUSTER, NULL, &cluster, error)) {
        return false;
    }
    bool found = false;
    WIRE_EACH (resource, &cluster.resources) {
        if (resource->consumable &&
            (call->count == 0 || g_str_equal(resource->name, call->words[0]))) {
            printf("LicenseName=%s%sTotal=%s Used=%.15g Free=%s Reserved=0 Remote=no\n",
                   resource->name, call->on_one_line ? " " : "\n    ", resource->value,
                   g_ascii_strtod(resource->value, NULL) - g_ascii_strtod(resource->left, NULL),
                   resource->left);
            found = true;
        }
    }
    return found || (call->count > 0 ? report_missing("License", call->words[0])
                                     : report_none(call, "No licenses configured in Slurm."));
}

bool show_reservations(const Call *call, GError **error)
{
    g_auto(NodeContext) context = {0};
    if (!node_context_fetch(&context, call->client, error)) {
        return false;
    }
    bool found = false;
    WIRE_EACH (reservation, &context.reservations) {
        g_autoptr(GString) name = g_string_new(NULL);
        write_reservation_name(name, reservation);
        if (call->count == 0 || g_str_equal(name->str, call->words[0])) {
            fields_print_record(&reservation_record, &context, reservation, style_of(call));
            found = true;
        }
    }
    return found || (call->count > 0 ? report_missing("Reservation", call->words[0])
                                     : report_none(call, "No reservations in the system"));
}

bool ping(const Call *call, GError **error)
{
    g_autoptr(Site) site = site_load();
    if (!site_check_qmaster(site, error)) {
        return false;
    }
    g_auto(ClusterView) cluster = {0};
    client_set_patience(call->client, PING_PATIENCE_S);
    bool up = client_call(call->client, PROC_GET_CLUSTER, NULL, &cluster, error);
    g_autofree char *host = site_host(up ? client_address(call->client) : site->qmasters[0]);
    printf("Slurmctld(primary) at %s is %s\n", host, up ? "UP" : "DOWN");
    return up;
}

static Brief points_of(const Ranking *weights, unsigned factors)
{
    return brief("%" G_GINT64_FORMAT, to_points(ranking_weight(weights, factors)));
}

bool show_config(const Call *call, GError **error)
{
    g_auto(ClusterView) cluster = {0};
    g_auto(Config) config = {0};
    if (!client_call(call->client, PROC_GET_CLUSTER, NULL, &cluster, error) ||
        !client_call(call->client, PROC_GET_CONFIG, &(ConfigQuery){true}, &config, error)) {
        return false;
    }
    Ranking weights = ranking_of_config(&config);
    bool preempts = config_has_preemption(&config);
    int64_t half_life_s = 0;
    g_autoptr(GString) half_life = g_string_new(NULL);
    units_parse_time(scheduler_setting(&config, "half-life"), &half_life_s, NULL);
    write_duration(half_life, &(Notation){.full_durations = true}, MAX(0, half_life_s));
    g_autofree char *host = site_host(client_address(call->client));
    const char *const lines[][2] = {
        {"AccountingStorageType", "accounting_storage/slurmdbd"},
        {"AuthType", "auth/munge"},
        {"BOOT_TIME", brief_time(TIME_ISO, cluster.started_ms).text},
        {"ClusterName", CLUSTER_NAME},
        {"MaxArraySize", brief("%d", JOB_MAX_TASKS + 1).text},
        {"MaxTasksPerNode", brief("%d", STEP_MAX_TASKS_PER_HOST).text},
        {"MinJobAge", brief("%d sec", RECENTLY_MS / 1000).text},
        {"PreemptMode", preempts ? "REQUEUE" : "OFF"},
        {"PreemptType", preempts ? "preempt/qos" : "preempt/none"},
        {"PreemptExemptTime", "00:00:00"},
        {"PriorityDecayHalfLife", half_life->str},
        {"PriorityFavorSmall", "Yes"},
        {"PriorityUsageResetPeriod", "NONE"},
        {"PriorityType", "priority/multifactor"},
        {"PriorityWeightAge", points_of(&weights, FACTOR_BIT(AGE)).text},
        {"PriorityWeightAssoc",
         points_of(&weights, FACTOR_BIT(FUNCTIONAL) | FACTOR_BIT(OVERRIDE)).text},
        {"PriorityWeightFairShare", points_of(&weights, FACTOR_BIT(FAIR_SHARE)).text},
        {"PriorityWeightJobSize", points_of(&weights, FACTOR_BIT(SIZE)).text},
        {"PriorityWeightPartition", points_of(&weights, FACTOR_BIT(QUEUE)).text},
        {"PriorityWeightQOS", points_of(&weights, FACTOR_BIT(CLASS)).text},
        {"PriorityWeightTRES",
         brief("urgency=%s", points_of(&weights, FACTOR_BIT(URGENCY)).text).text},
        {"SchedulerType", "sched/backfill"},
        {"SelectType", "select/cons_tres"},
        {"SelectTypeParameters", "CR_CPU_MEMORY"},
        {"SlurmctldHost[0]", host},
        {"SLURM_VERSION", SLURM_VERSION},
    };
    printf("Configuration data as of %s\n", brief_time(TIME_ISO, units_now_ms()).text);
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        printf("%-23s = %s\n", lines[i][0], lines[i][1]);
    }
    printf("\nSlurmctld(primary) at %s is UP\n", host);
    return true;
}

bool show_hostnames(const Call *call, GError **error)
{
    const char *list = call->count > 0 ? call->words[0] : g_getenv("SLURM_JOB_NODELIST");
    g_auto(TextList) names = {0};
    if (!text_is_set(list)) {
        return error_set(error, ROTA_ERROR_INVALID, "host list is empty");
    }
    if (!hostlist_expand(list, &names, error)) {
        return false;
    }
    WIRE_EACH (name, &names) {
        print_text(*name);
        putchar('\n');
    }
    return true;
}

static int compare_names(const void *one, const void *other)
{
    return text_compare_naturally(*(char *const *)one, *(char *const *)other);
}

static bool print_folded(const Call *call, bool sorted, GError **error)
{
    g_auto(TextList) names = {0};
    for (guint i = 0; i < call->count; i++) {
        const char *word = call->words[i];
        g_autofree char *list = *word == '/' ? script_read(word, error) : g_strdup(word);
        if (!list || !hostlist_expand(list, &names, error)) {
            return false;
        }
    }
    if (sorted && names.len > 0) {
        qsort(names.val, names.len, sizeof *names.val, compare_names);
    }
    g_autofree char *folded = hostlist_fold(&names);
    print_text(folded);
    return putchar('\n') != EOF;
}

bool show_hostlist(const Call *call, GError **error)
{
    return print_folded(call, false, error);
}

bool show_hostlist_sorted(const Call *call, GError **error)
{
    return print_folded(call, true, error);
}
