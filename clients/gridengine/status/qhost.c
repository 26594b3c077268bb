/* qhost.c - lists hosts as Grid Engine does. */
#include "clients/gridengine/status/job_lines.h"
#include "clients/gridengine/status/survey.h"
#include "clients/report/command.h"
#include "common/job_spec.h"
#include "common/pattern.h"
#include "common/text.h"

typedef struct {
    Survey survey;
    TextList hosts;
    TextList users;
    bool jobs;
    bool queues;
    bool no_topology;
    bool as_xml;

    Xml xml;
    GHashTable *jobs_by_host;
    bool has_job_titles;
} Qhost;

#define AT(field) offsetof(Qhost, field)
static const Switch switches[] = {
    {"F", 0, "[RESOURCE,...]", take_text, AT(survey.shown), "show each host's resources"},
    {"h", 0, "HOST,...", take_list, AT(hosts), "only these hosts"},
    {"j", 0, NULL, take_flag, AT(jobs), "show each host's jobs"},
    {"l", 0, "RESOURCE=VALUE,...", take_list, AT(survey.requests), "only hosts that offer this"},
    {"ncb", 0, NULL, take_flag, AT(no_topology), "leave out sockets, cores and threads"},
    {"q", 0, NULL, take_flag, AT(queues), "show each host's queues"},
    {"u", 0, "USER,...", take_list, AT(users), "as -j, for these users"},
    {"xml", 0, NULL, take_flag, AT(as_xml), "print XML"},
};

static const Command command = {"qhost", DIALECT_GRIDENGINE, switches, G_N_ELEMENTS(switches)};

static const struct {
    const char *title;
    const char *xml_name;
    int width; /* with the space before it */
    bool is_topology;
    bool needs_report; /* unknown while the host is down */
} columns[] = {
    {"ARCH", "arch_string", 13},   {"NCPU", "num_proc", 4},
    {"NSOC", "m_socket", 5, true}, {"NCOR", "m_core", 5, true},
    {"NTHR", "m_thread", 5, true}, {"LOAD", "load_avg", 6, false, true},
    {"MEMTOT", "mem_total", 8},    {"MEMUSE", "mem_used", 8, false, true},
    {"SWAPTO", "swap_total", 8},   {"SWAPUS", "swap_used", 8, false, true},
};

typedef struct {
    Brief cells[G_N_ELEMENTS(columns)];
} Cells;

/* `host` is NULL for the global one. */
static Cells cells_of(const HostView *host)
{
    static const HostView unknown;
    const HostView *known = host ? host : &unknown;
    const Hardware *hardware = &known->hardware;
    Cells row = {{
        host_arch(known),
        brief("%u", hardware->threads),
        brief("%u", hardware->sockets),
        brief("%u", hardware->cores),
        brief("%u", hardware->threads),
        brief("%.2f", known->load.averages[1]),
        memory_in_words(hardware->memory, 1),
        memory_in_words(MAX(0, hardware->memory - known->load.memory_free), 1),
        memory_in_words(hardware->swap, 1),
        memory_in_words(MAX(0, hardware->swap - known->load.swap_free), 1),
    }};
    for (size_t i = 1; i < G_N_ELEMENTS(columns); i++) {
        if (hardware->threads == 0 || (columns[i].needs_report && !known->up)) {
            row.cells[i] = brief("-");
        }
    }
    return row;
}

/* Prints the titles if there are no cells. Returns the width of the line. */
static int print_row(const Qhost *qhost, const char *name, const Cells *row)
{
    int width = 24;
    print_column(name, width - 1, CELL_CUT);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        if (!(columns[i].is_topology && qhost->no_topology)) {
            const char *text = row ? row->cells[i].text : columns[i].title;
            print_repeated(' ', i > 1);
            print_cell(text, columns[i].width - (i > 1), i == 0 ? CELL_CUT : CELL_RIGHT);
            width += columns[i].width;
        }
    }
    putchar('\n');
    return width;
}

static void open_host(Qhost *qhost, const char *name, const Cells *row)
{
    xml_open(&qhost->xml, "host", XML_ATTRIBUTES("name", name));
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        if (!(columns[i].is_topology && qhost->no_topology)) {
            xml_leaf(&qhost->xml, "hostvalue", XML_ATTRIBUTES("name", columns[i].xml_name),
                     row->cells[i].text);
        }
    }
}

static void print_offers(Qhost *qhost, const HostView *host)
{
    g_auto(OfferList) offers = {0};
    survey_shown_offers(&qhost->survey, &(Instance){host}, &offers);
    WIRE_EACH (offer, &offers) {
        const char *name = offer->complex->name;
        g_autofree char *value = offer_format(offer, true);
        if (qhost->as_xml) {
            xml_leaf(&qhost->xml, "resourcevalue",
                     XML_ATTRIBUTES("name", name, "dominance", offer->source), value);
            continue;
        }
        bool alone = qhost->survey.shown_names.len > 0 && offer == offers.val;
        printf("%s%s:%s=", alone ? "    Host Resource(s):      " : "   ", offer->source, name);
        print_text(value);
        putchar('\n');
    }
}

/* Writes <queue> or <job>, from names and values in turn. A value of NULL is left out. */
static void write_values(Xml *xml, const char *tag, const char *id_attribute, const char *id,
                         const char *const *values)
{
    xml_open(xml, tag, XML_ATTRIBUTES("name", id));
    for (; *values; values += 2) {
        if (values[1]) {
            xml_leaf(xml, brief("%svalue", tag).text,
                     XML_ATTRIBUTES(id_attribute, id, "name", values[0]), values[1]);
        }
    }
    xml_close(xml);
}

static void write_slot(Qhost *qhost, const HostedJob *job, const char *role)
{
    const JobView *view = job->row->view;
    g_autofree char *instance = g_strconcat(placement_queue(&view->running->placement, job->share),
                                            "@", job->share->host, NULL);
    g_autofree char *task = job_ranges(&view->tasks, true);
    Brief priority = brief("'%f'", job_priority(job->row));
    Brief states = job_state_letters(view);
    Brief started = brief("%" G_GINT64_FORMAT, view->running->start_ms / 1000);
    write_values(&qhost->xml, "job", "jobid", brief("%u", view->job).text,
                 XML_ATTRIBUTES("priority", priority.text, "qinstance_name", instance, "job_name",
                                job->row->spec->name, "job_owner", view->owner.user, "job_state",
                                states.text, "start_time", started.text, "queue_name",
                                qhost->queues ? NULL : instance, "pe_master", role, "taskid",
                                job_spec_is_array(job->row->spec) ? task : NULL));
}

static void write_job(Qhost *qhost, const HostedJob *job)
{
    const Placement *placement = &job->row->view->running->placement;
    if (job->share == placement->shares.val) {
        write_slot(qhost, job, "MASTER");
    }
    for (uint32_t left = job_slave_count(&qhost->survey.config, placement, job->share); left > 0;
         left--) {
        write_slot(qhost, job, "SLAVE");
    }
}

/* Those of one queue, under its line, or those of all queues for NULL. */
static void print_jobs(Qhost *qhost, const HostView *host, const char *queue)
{
    g_autoptr(GArray) jobs = jobs_in_queue(qhost->jobs_by_host, host->name, queue);
    g_auto(LineMemory) memory = {0};
    LineStyle style = {.each_slot = true,
                       .indent = 3,
                       .queue_width = queue ? 0 : 10,
                       .survey = &qhost->survey,
                       .memory = &memory};
    if (jobs->len > 0 && !queue && !qhost->as_xml && !qhost->has_job_titles) {
        job_columns_print_header(&style);
        qhost->has_job_titles = true;
    }
    for (guint i = 0; i < jobs->len; i++) {
        const HostedJob *job = &g_array_index(jobs, HostedJob, i);
        if (qhost->as_xml) {
            write_job(qhost, job);
        } else {
            job_lines_print(&style, job->row, job->share);
        }
    }
}

static void print_queue(Qhost *qhost, const Instance *instance)
{
    Brief used = brief("%u", instance->share->slots_used);
    Brief reserved = brief("%u", instance->share->slots_reserved);
    Brief slots = brief("%u", instance->share->slots);
    if (qhost->as_xml) {
        write_values(&qhost->xml, "queue", "qname", instance->queue->name,
                     XML_ATTRIBUTES("qtype_string", instance_type(instance).text, "slots_used",
                                    used.text, "slots", slots.text, "slots_resv", reserved.text,
                                    "state_string", instance_states(instance).text));
    } else {
        printf("   %-20.20s %-5s %-13s %s\n", instance->queue->name, instance_type(instance).text,
               instance_slots(instance).text, instance_states(instance).text);
    }
    print_jobs(qhost, instance->host, instance->queue->name);
}

static void print_queues(Qhost *qhost, const HostView *host)
{
    const ClusterView *cluster = &qhost->survey.cluster;
    WIRE_EACH (queue, &cluster->queues) {
        WIRE_EACH (share, &queue->hosts) {
            if (share->host == host - cluster->hosts.val) {
                print_queue(qhost, &(Instance){host, queue, share});
            }
        }
    }
}

static void print_host(Qhost *qhost, const HostView *host)
{
    const char *name = host ? host->name : "global";
    Cells row = cells_of(host);
    if (qhost->as_xml) {
        open_host(qhost, name, &row);
    } else {
        print_row(qhost, name, &row);
    }
    print_offers(qhost, host);
    if (host && qhost->queues) {
        print_queues(qhost, host);
    } else if (host) {
        print_jobs(qhost, host, NULL);
    }
    if (qhost->as_xml) {
        xml_close(&qhost->xml);
    }
}

static bool check_hosts(const Qhost *qhost, GError **error)
{
    WIRE_EACH (name, &qhost->hosts) {
        bool known = g_str_equal(*name, "global");
        WIRE_EACH (host, &qhost->survey.cluster.hosts) {
            known = known || host_matches(host, *name);
        }
        if (!known) {
            return error_set(error, ROTA_ERROR_NO_HOST, "can't resolve hostname \"%s\"", *name);
        }
    }
    return true;
}

static bool is_named(const Qhost *qhost, const HostView *host)
{
    WIRE_EACH (name, &qhost->hosts) {
        if (host_matches(host, *name)) {
            return true;
        }
    }
    return qhost->hosts.len == 0;
}

static bool run(Qhost *qhost, GError **error)
{
    g_autoptr(Client) client = client_new();
    g_auto(Listing) jobs = {0};
    if (!survey_fetch(&qhost->survey, client, error) || !check_hosts(qhost, error) ||
        ((qhost->jobs || qhost->users.len > 0) &&
         !(survey_fetch_config(&qhost->survey, client, error) &&
           jobs_fetch_for(&jobs, client, PROC_LIST, (JobQuery){.users = qhost->users}, error)))) {
        return false;
    }
    g_autoptr(GHashTable) by_host = jobs_by_host(&jobs);
    qhost->jobs_by_host = by_host;

    if (qhost->as_xml) {
        xml_open(&qhost->xml, "qhost", NULL);
    } else {
        print_rule('-', print_row(qhost, "HOSTNAME", NULL));
    }
    if (survey_satisfies(&qhost->survey, &(Instance){0})) {
        print_host(qhost, NULL);
    }
    WIRE_EACH (host, &qhost->survey.cluster.hosts) {
        if (is_named(qhost, host) && survey_satisfies(&qhost->survey, &(Instance){host})) {
            print_host(qhost, host);
        }
    }
    if (qhost->as_xml) {
        xml_close(&qhost->xml);
    }
    return true;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    Qhost qhost = {.xml = {GRIDENGINE_SCHEMA("qhost/qhost"), .is_flat = true}};
    bool succeeded = command_parse(&command, argv, &qhost, NULL, &error) && run(&qhost, &error);
    survey_clear(&qhost.survey);
    wire_clear_TextList(&qhost.hosts);
    wire_clear_TextList(&qhost.users);
    return command_finish(&command, succeeded, error);
}
