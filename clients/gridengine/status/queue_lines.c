#include "clients/gridengine/status/queue_lines.h"

#include "common/config_object.h"
#include "common/text.h"
#include "common/units.h"

#include <string.h>

/* Returns false if the host reports no such number. */
static bool read_load(const HostView *host, const char *name, double *load)
{
    g_auto(AttributeList) reports = {0};
    host_reports(host, &reports);
    const char *text = text_or(host->up ? attributes_get(&reports, name) : NULL, "");
    char *end = NULL;
    int64_t bytes = 0;
    *load = g_ascii_strtod(text, &end);
    if (*end && units_parse_memory(text, &bytes, NULL)) {
        *load = (double)bytes;
        return true;
    }
    return *text && !*end;
}

static const struct {
    char letter;
    QueueState state;
    const char *tag;
    const char *setting; /* that has its thresholds */
    const char *word;
} alarms[] = {
    {'a', QUEUE_LOAD_ALARM, "load-alarm-reason", "load-thresholds", "load"},
    {'A', QUEUE_SUSPEND_ALARM, "suspend-alarm-reason", "suspend-thresholds", "suspend"},
};

/* Returns NULL unless the threshold is passed or its value is unknown. */
static char *explain_threshold(const Survey *survey, const OfferList *offers, const char *word,
                               char *threshold)
{
    const char *text = cut_assignment(threshold);
    const Complex *complex = complex_set_find(survey->complexes, threshold, NULL);
    const Offer *offer = offer_find(offers, complex);
    Value limit = {0};
    if (!offer) {
        return g_strdup_printf("error: no value for \"%s\"", threshold);
    }
    if (!value_parse(complex->type, text, &limit, NULL) ||
        !value_satisfies(complex->type, complex->relop, offer->value, limit)) {
        return NULL;
    }
    g_autofree char *value = complex->type == VALUE_MEMORY
                                 ? g_strdup_printf("%fM", (double)offer->value.number / (1 << 20))
                                 : offer_format(offer, false);
    return g_strdup_printf("alarm %s:%s=%s %s-threshold=%s", offer->source, complex->name, value,
                           word, text);
}

static void put_reason(Xml *xml, const char *tag, const char *reason)
{
    if (xml) {
        xml_leaf(xml, tag, NULL, reason);
    } else {
        putchar('\t');
        print_text(reason);
        putchar('\n');
    }
}

static void explain(const char *letters, const LineStyle *style, const Instance *instance)
{
    uint32_t state = instance->share->state;
    for (size_t i = 0; i < G_N_ELEMENTS(alarms); i++) {
        if (!strchr(letters, alarms[i].letter) || !(state & alarms[i].state)) {
            continue;
        }
        g_auto(OfferList) offers = {0};
        g_auto(TextList) thresholds = {0};
        survey_all_offers(style->survey, instance, &offers);
        text_list_add_split(&thresholds,
                            instance_setting(&style->survey->config, instance, alarms[i].setting),
                            " ");
        WIRE_EACH (threshold, &thresholds) {
            g_autofree char *reason =
                explain_threshold(style->survey, &offers, alarms[i].word, *threshold);
            if (reason) {
                put_reason(style->xml, alarms[i].tag, reason);
            }
        }
    }
    if (strchr(letters, 'E') && (state & QUEUE_ERROR)) {
        g_autofree char *reason = g_strdup_printf(
            "queue %s marked QERROR: %s", instance->queue->name, instance->share->error_reason);
        put_reason(style->xml, "message", reason);
    }
}

static void print_instance(const QueueStyle *queues, const LineStyle *style,
                           const Instance *instance)
{
    g_autofree char *name = instance_name(instance);
    double load = 0;
    bool has_load = read_load(instance->host, queues->load, &load);
    print_rule('-', MAX(81, 51 + queues->name_width) + (style->tickets ? 108 : 0));
    print_column(name, queues->name_width, CELL_CUT);
    printf("%-5s %-14s %-8.8s ", instance_type(instance).text, instance_slots(instance).text,
           has_load ? brief("%.2f", load).text : "-NA-");
    print_column(host_arch(instance->host).text, 13, CELL_CUT);
    puts(instance_states(instance).text);
}

static void open_instance(const QueueStyle *queues, Xml *xml, const Instance *instance)
{
    g_autofree char *name = instance_name(instance);
    double load = 0;
    xml_open(xml, "Queue-List", NULL);
    xml_text(xml, "name", name);
    xml_text(xml, "qtype", instance_type(instance).text);
    xml_number(xml, "slots_used", instance->share->slots_used);
    xml_number(xml, "slots_resv", instance->share->slots_reserved);
    xml_number(xml, "slots_total", instance->share->slots);
    if (read_load(instance->host, queues->load, &load)) {
        xml_decimal(xml, "load_avg", load, 5);
    }
    xml_text(xml, "arch", host_arch(instance->host).text);
    Brief states = instance_states(instance);
    if (text_is_set(states.text)) {
        xml_text(xml, "state", states.text);
    }
}

static void put_offers(const LineStyle *style, const Instance *instance)
{
    g_auto(OfferList) offers = {0};
    survey_shown_offers(style->survey, instance, &offers);
    WIRE_EACH (offer, &offers) {
        const char *name = offer->complex->name;
        g_autofree char *value = offer_format(offer, false);
        if (style->xml) {
            xml_leaf(style->xml, "resource", XML_ATTRIBUTES("name", name, "type", offer->source),
                     value);
        } else {
            printf("\t%s:%s=", offer->source, name);
            print_text(value);
            putchar('\n');
        }
    }
}

void queue_lines_print(const QueueStyle *queues, const LineStyle *style, const Listing *jobs)
{
    g_autoptr(GHashTable) hosts = jobs_by_host(jobs);
    bool needs_header = !style->xml;
    WIRE_EACH (instance, &style->survey->chosen) {
        g_autoptr(GArray) own = jobs_in_queue(hosts, instance->host->name, instance->queue->name);
        if (queues->hide_empty && own->len == 0) {
            continue;
        }
        if (needs_header) {
            printf("%-*s qtype resv/used/tot. ", queues->name_width, "queuename");
            print_column(queues->load, 8, CELL_CUT);
            puts("arch          states");
            needs_header = false;
        }
        if (style->xml) {
            open_instance(queues, style->xml, instance);
        } else {
            print_instance(queues, style, instance);
        }
        explain(text_or(queues->explained, ""), style, instance);
        put_offers(style, instance);
        for (guint i = 0; i < own->len; i++) {
            const HostedJob *job = &g_array_index(own, HostedJob, i);
            job_lines_print(style, job->row, job->share);
        }
        if (style->xml) {
            xml_close(style->xml);
        }
    }
}

/* ---- The summary ---- */

enum { USED, RESERVED, AVAILABLE, TOTAL, FOR_NOW, BY_HAND, PLAIN_COUNTS };

/* After the plain ones, each counts the slots in the state that is its title. */
static const struct {
    const char *title;
    const char *tag;
} counts[] = {
    {"USED", "used"},
    {"RES", "resv"},
    {"AVAIL", "available"},
    {"TOTAL", "total"},
    {"aoACDS", "temp_disabled"},
    {"cdsuE", "manual_intervention"},
    {"s", "suspend_manual"},
    {"A", "suspend_threshold"},
    {"S", "suspend_on_subordinate"},
    {"C", "suspend_calendar"},
    {"u", "unknown"},
    {"a", "load_alarm"},
    {"d", "disabled_manual"},
    {"D", "disabled_calendar"},
    {"c", "ambiguous"},
    {"o", "orphaned"},
    {"E", "error"},
};

typedef struct {
    uint32_t instances;
    double load;        /* times the slots, */
    double load_weight; /* of the hosts that report one */
    int64_t counts[G_N_ELEMENTS(counts)];
} Totals;

static void add_instance(Totals *sum, const Instance *instance)
{
    const HostView *host = instance->host;
    const QueueHostView *share = instance->share;
    Brief states = instance_states(instance);
    double load = 0;
    if (read_load(host, "np_load_avg", &load)) {
        sum->load += load * share->slots;
        sum->load_weight += share->slots;
    }
    sum->instances++;
    sum->counts[USED] += share->slots_used;
    sum->counts[RESERVED] += share->slots_reserved;
    sum->counts[TOTAL] += share->slots;
    if (text_is_set(states.text)) {
        sum->counts[strpbrk(states.text, counts[BY_HAND].title) ? BY_HAND : FOR_NOW] +=
            share->slots;
    } else {
        sum->counts[AVAILABLE] += MAX(0, MIN((int64_t)share->slots - share->slots_used,
                                             (int64_t)host->slots - host->slots_used));
    }
    for (size_t i = PLAIN_COUNTS; i < G_N_ELEMENTS(counts); i++) {
        sum->counts[i] += strpbrk(states.text, counts[i].title) ? share->slots : 0;
    }
}

static void put_totals(const QueueStyle *queues, const LineStyle *style, const char *name,
                       const Totals *sum)
{
    Xml *xml = style->xml;
    size_t shown = style->tickets ? G_N_ELEMENTS(counts) : PLAIN_COUNTS;
    if (!xml) {
        print_column(name, queues->name_width, CELL_CUT);
        printf("%7s ",
               sum->load_weight > 0 ? brief("%.2f", sum->load / sum->load_weight).text : "-NA-");
        for (size_t i = 0; i < shown; i++) {
            printf("%*" G_GINT64_FORMAT " ", i < PLAIN_COUNTS ? 6 : 5, sum->counts[i]);
        }
        putchar('\n');
        return;
    }
    xml_open(xml, "cluster_queue_summary", NULL);
    xml_text(xml, "name", name);
    if (sum->load_weight > 0) {
        xml_decimal(xml, "load", sum->load / sum->load_weight, 5);
    }
    for (size_t i = 0; i < shown; i++) {
        xml_number(xml, counts[i].tag, sum->counts[i]);
    }
    xml_close(xml);
}

static void print_summary_header(int name_width, bool by_state)
{
    printf("%-*s %7s ", name_width, "CLUSTER QUEUE", "CQLOAD");
    for (size_t i = 0; i < PLAIN_COUNTS; i++) {
        printf("%6s ", counts[i].title);
    }
    for (size_t i = PLAIN_COUNTS; by_state && i < G_N_ELEMENTS(counts); i++) {
        printf("%6s", counts[i].title);
    }
    puts(by_state ? "" : " ");
    print_rule('-', MAX(80, 44 + name_width) + (by_state ? 66 : 0));
}

static int compare_queues(const void *one, const void *other)
{
    return strcmp((*(const QueueView *const *)one)->name, (*(const QueueView *const *)other)->name);
}

void queue_summary_print(const QueueStyle *queues, const LineStyle *style)
{
    const Survey *survey = style->survey;
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    WIRE_EACH (queue, &survey->cluster.queues) {
        g_ptr_array_add(sorted, queue);
    }
    g_ptr_array_sort(sorted, compare_queues);

    if (style->xml) {
        xml_open(style->xml, "job_info", NULL);
    } else {
        print_summary_header(queues->name_width, style->tickets);
    }
    for (guint i = 0; i < sorted->len; i++) {
        const QueueView *queue = sorted->pdata[i];
        Totals sum = {0};
        WIRE_EACH (instance, &survey->chosen) {
            if (instance->queue == queue) {
                add_instance(&sum, instance);
            }
        }
        if (sum.instances > 0 || !(survey_is_narrowed(survey) || survey->states)) {
            put_totals(queues, style, queue->name, &sum);
        }
    }
    if (style->xml) {
        xml_close(style->xml);
    }
}
