#include "clients/gridengine/status/queue_lines.h"

#include "common/text.h"

static void print_instance(const Instance *instance, const char *name, const OfferList *offers)
{
    const HostView *host = instance->host;
    print_rule('-', 81);
    print_column(name, 30, CELL_CUT);
    printf("%-5s %-14s %-8s ", instance_type(instance),
           brief("0/%u/%u", instance->share->slots_used, instance->share->slots).text,
           host->up ? brief("%.2f", host->load.averages[1]).text : "-NA-");
    print_column(host_arch(host).text, 13, CELL_CUT);
    puts(instance_states(instance));
    WIRE_EACH (offer, offers) {
        printf("\t%s:%s=", offer->source, offer->name);
        print_text(offer->value);
        putchar('\n');
    }
}

static void open_instance(Xml *xml, const Instance *instance, const char *name,
                          const OfferList *offers)
{
    xml_open(xml, "Queue-List", NULL);
    xml_text(xml, "name", name);
    xml_text(xml, "qtype", instance_type(instance));
    xml_number(xml, "slots_used", instance->share->slots_used);
    xml_number(xml, "slots_resv", 0);
    xml_number(xml, "slots_total", instance->share->slots);
    if (instance->host->up) {
        xml_text(xml, "load_avg", brief("%.5f", instance->host->load.averages[1]).text);
    }
    xml_text(xml, "arch", host_arch(instance->host).text);
    if (text_is_set(instance_states(instance))) {
        xml_text(xml, "state", instance_states(instance));
    }
    WIRE_EACH (offer, offers) {
        xml_leaf(xml, "resource", XML_ATTRIBUTES("name", offer->name, "type", offer->source),
                 offer->value);
    }
}

void queue_lines_print(const Survey *survey, const LineStyle *style, const Listing *jobs,
                       bool hide_empty)
{
    g_autoptr(GHashTable) hosts = jobs_by_host(jobs);
    if (!style->xml && survey->chosen.len > 0) {
        puts("queuename                      qtype resv/used/tot. load_avg arch          states");
    }
    WIRE_EACH (instance, &survey->chosen) {
        g_autoptr(GArray) own = jobs_in_queue(hosts, instance->host->name, instance->queue->name);
        if (hide_empty && own->len == 0) {
            continue;
        }
        g_autofree char *name = g_strconcat(instance->queue->name, "@", instance->host->name, NULL);
        g_auto(OfferList) offers = {0};
        survey_offers(survey, instance, &offers);
        if (style->xml) {
            open_instance(style->xml, instance, name, &offers);
        } else {
            print_instance(instance, name, &offers);
        }
        for (guint i = 0; i < own->len; i++) {
            const HostedJob *job = &g_array_index(own, HostedJob, i);
            job_lines_print(style, job->row, job->share);
        }
        if (style->xml) {
            xml_close(style->xml);
        }
    }
}

typedef struct {
    double load; /* summed over the hosts that are up */
    uint32_t hosts;
    uint32_t hosts_up;
    uint32_t used;
    uint32_t available;
    uint32_t total;
    uint32_t unusable;
} Totals;

static Totals add_up(const Survey *survey, const QueueView *queue)
{
    Totals sum = {0};
    WIRE_EACH (instance, &survey->chosen) {
        if (instance->queue != queue) {
            continue;
        }
        const HostView *host = instance->host;
        const QueueHostView *share = instance->share;
        sum.hosts++;
        sum.hosts_up += host->up;
        sum.load += host->up ? host->load.averages[1] / MAX(1, host->hardware.threads) : 0;
        sum.used += share->slots_used;
        sum.total += share->slots;
        if (text_is_set(instance_states(instance))) {
            sum.unusable += share->slots;
        } else {
            sum.available += MIN(share->slots - MIN(share->slots, share->slots_used),
                                 host->slots - MIN(host->slots, host->slots_used));
        }
    }
    return sum;
}

static void write_totals(Xml *xml, const char *name, const Totals *sum)
{
    xml_open(xml, "cluster_queue_summary", NULL);
    xml_text(xml, "name", name);
    if (sum->hosts_up) {
        xml_text(xml, "load", brief("%.5f", sum->load / sum->hosts_up).text);
    }
    xml_number(xml, "used", sum->used);
    xml_number(xml, "resv", 0);
    xml_number(xml, "available", sum->available);
    xml_number(xml, "total", sum->total);
    xml_number(xml, "temp_disabled", 0);
    xml_number(xml, "manual_intervention", sum->unusable);
    xml_close(xml);
}

void queue_lines_print_summary(const Survey *survey, Xml *xml)
{
    if (xml) {
        xml_open(xml, "job_info", NULL);
    } else {
        puts("CLUSTER QUEUE                   CQLOAD   USED    RES  AVAIL  TOTAL aoACDS  cdsuE  ");
        print_rule('-', 80);
    }
    WIRE_EACH (queue, &survey->cluster.queues) {
        Totals sum = add_up(survey, queue);
        if (sum.hosts == 0 && survey_is_narrowed(survey)) {
            continue;
        }
        if (xml) {
            write_totals(xml, queue->name, &sum);
        } else {
            print_column(queue->name, 30, CELL_CUT);
            printf("%7s %6u %6u %6u %6u %6u %6u \n",
                   sum.hosts_up ? brief("%.2f", sum.load / sum.hosts_up).text : "-NA-", sum.used, 0,
                   sum.available, sum.total, 0, sum.unusable);
        }
    }
    if (xml) {
        xml_close(xml);
    }
}
