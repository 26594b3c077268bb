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
    survey_offers(&qhost->survey, &(Instance){host}, &offers);
    WIRE_EACH (offer, &offers) {
        if (qhost->as_xml) {
            xml_leaf(&qhost->xml, "resourcevalue",
                     XML_ATTRIBUTES("name", offer->name, "dominance", offer->source), offer->value);
            continue;
        }
        bool alone = qhost->survey.shown_names.len > 0 && offer == offers.val;
        printf("%s%s:%s=", alone ? "    Host Resource(s):      " : "   ", offer->source,
               offer->name);
        print_text(offer->value);
        putchar('\n');
    }
}

/* Writes <queue> or <job>, from names and values in turn. */
static void write_values(Xml *xml, const char *tag, const char *id_attribute, const char *id,
                         const char *const *values)
{
    xml_open(xml, tag, XML_ATTRIBUTES("name", id));
    for (; *values; values += 2) {
        xml_leaf(xml, brief("%svalue", tag).text,
                 XML_ATTRIBUTES(id_attribute, id, "name", values[0]), values[1]);
    }
    xml_close(xml);
}

static void write_job(Xml *xml, const HostedJob *job)
{
    const JobView *view = job->row->view;
    const Placement *placement = &view->running->placement;
    g_autofree char *instance = g_strconcat(placement->queue, "@", job->share->host, NULL);
    g_autofree char *task = job_ranges(&view->tasks, true);
    write_values(
        xml, "job", "jobid", brief("%u", view->job).text,
        XML_ATTRIBUTES("priority", brief("'%f'", job_priority(job->row)).text, "qinstance_name",
                       instance, "job_name", job->row->spec->name, "job_owner", view->owner.user,
                       "job_state", job_state_letters(view).text, "start_time",
                       brief("%" G_GINT64_FORMAT, view->running->start_ms / 1000).text, "pe_master",
                       job->share == placement->shares.val ? "MASTER" : "SLAVE",
                       job_spec_is_array(job->row->spec) ? "taskid" : NULL, task));
}

/* Those of one queue, under its line, or those of all queues for NULL. */
static void print_jobs(Qhost *qhost, const HostView *host, const char *queue)
{
    g_autoptr(GArray) jobs = jobs_in_queue(qhost->jobs_by_host, host->name, queue);
    LineStyle style = {.each_slot = true, .indent = 3, .queue_width = queue ? 0 : 10};
    if (jobs->len > 0 && !queue && !qhost->as_xml) {
        job_lines_print_header(&style, "");
    }
    for (guint i = 0; i < jobs->len; i++) {
        const HostedJob *job = &g_array_index(jobs, HostedJob, i);
        if (qhost->as_xml) {
            write_job(&qhost->xml, job);
        } else {
            job_lines_print(&style, job->row, job->share);
        }
    }
}

static void print_queue(Qhost *qhost, const Instance *instance)
{
    Brief used = brief("%u", instance->share->slots_used);
    Brief slots = brief("%u", instance->share->slots);
    if (qhost->as_xml) {
        write_values(&qhost->xml, "queue", "qname", instance->queue->name,
                     XML_ATTRIBUTES("qtype_string", instance_type(instance), "slots_used",
                                    used.text, "slots", slots.text, "slots_resv", "0",
                                    "state_string", instance_states(instance)));
    } else {
        printf("   %-20.20s %-5s %-13s %s\n", instance->queue->name, instance_type(instance),
               brief("0/%s/%s", used.text, slots.text).text, instance_states(instance));
    }
    print_jobs(qhost, instance->host, instance->queue->name);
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
        WIRE_EACH (instance, &qhost->survey.chosen) {
            if (instance->host == host) {
                print_queue(qhost, instance);
            }
        }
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
            known = known || pattern_match(*name, host->name);
        }
        if (!known) {
            return error_set(error, ROTA_ERROR_NO_HOST, "can't resolve hostname \"%s\"", *name);
        }
    }
    return true;
}

static bool run(Qhost *qhost, GError **error)
{
    g_autoptr(Client) client = client_new();
    g_auto(Listing) jobs = {0};
    if (!survey_fetch(&qhost->survey, client, error) || !check_hosts(qhost, error) ||
        ((qhost->jobs || qhost->users.len > 0) &&
         !jobs_fetch_for(&jobs, client, PROC_LIST, &qhost->users, 0, error))) {
        return false;
    }
    g_autoptr(GHashTable) by_host = jobs_by_host(&jobs);
    qhost->jobs_by_host = by_host;

    if (qhost->as_xml) {
        xml_open(&qhost->xml, "qhost", NULL);
    } else {
        print_rule('-', print_row(qhost, "HOSTNAME", NULL));
    }
    print_host(qhost, NULL);
    WIRE_EACH (host, &qhost->survey.cluster.hosts) {
        if ((qhost->hosts.len == 0 || pattern_match_list(&qhost->hosts, host->name)) &&
            survey_satisfies(&qhost->survey, &(Instance){host})) {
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
    Qhost qhost = {0};
    bool succeeded = command_parse(&command, argv, &qhost, NULL, &error) && run(&qhost, &error);
    survey_clear(&qhost.survey);
    wire_clear_TextList(&qhost.hosts);
    wire_clear_TextList(&qhost.users);
    return command_finish(&command, succeeded, error);
}
