#include "clients/gridengine/status/job_lines.h"

#include "common/config_object.h"
#include "common/job_spec.h"
#include "common/pattern.h"
#include "common/text.h"

#include <inttypes.h>

/* Prints a line under a job, and takes over its text. An empty one is left out. */
static void print_note(const char *label, char *text)
{
    if (text_is_set(text)) {
        printf("       %-17s ", label);
        print_text(text);
        putchar('\n');
    }
    g_free(text);
}

/* What a hard request adds to the job's urgency. */
static Brief urgency_of(const LineStyle *style, const JobRow *row, const char *request)
{
    g_autofree char *name = g_strdup(request);
    const char *text = cut_assignment(name);
    const Complex *complex = complex_set_find(style->survey->complexes, name, NULL);
    Value value = {0};
    if (!complex || !value_parse(complex->type, text, &value, NULL)) {
        return brief("%f", 0.0);
    }
    double amount = value_type_is_text(complex->type) ? 1 : (double)value.number;
    amount /= complex->type == VALUE_DOUBLE ? VALUE_DOUBLE_SCALE : 1;
    amount *= complex->consumable == SCOPE_SLOT ? (double)needs_least_slots(&row->spec->needs) : 1;
    return brief("%f", amount * (double)complex->urgency);
}

/* The lists of -r that follow the resources. */
typedef struct {
    const char *label;
    const char *tag;
    const TextList *items;
} Extra;

static void put_extras(const LineStyle *style, const JobRow *row)
{
    g_auto(TextList) soft_queues = {0};
    g_auto(Predecessors) jobs = {0};
    g_auto(Predecessors) arrays = {0};
    job_soft_queues(row->spec, &soft_queues);
    job_predecessors(row, false, &jobs);
    job_predecessors(row, true, &arrays);
    const Extra extras[] = {
        {"Hard requested queues:", "hard_req_queue", &row->spec->needs.queues},
        {"Soft requested queues:", "soft_req_queue", &soft_queues},
        {"Master task hard requested queues:", "master_hard_req_queue",
         &row->spec->needs.lead_queues},
        {"Predecessor Jobs (request):", "predecessor_jobs_req", &jobs.asked},
        {"Predecessor Jobs:", "predecessor_jobs", &jobs.awaited},
        {"Predecessor Array Jobs (request):", "ad_predecessor_jobs_req", &arrays.asked},
        {"Predecessor Array Jobs:", "ad_predecessor_jobs", &arrays.awaited},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(extras); i++) {
        if (style->xml) {
            xml_each(style->xml, extras[i].tag, extras[i].items);
        } else {
            print_note(extras[i].label, text_list_join(extras[i].items, ", "));
        }
    }
}

static void print_resources(const LineStyle *style, const JobRow *row, bool soft)
{
    g_auto(TextList) requests = {0};
    job_requests(row->spec, soft, &requests);
    printf("       %s Resources:   %s", soft ? "Soft" : "Hard", requests.len ? "" : "\n");
    WIRE_EACH (request, &requests) {
        print_repeated(' ', request == requests.val ? 0 : 25);
        print_text(*request);
        puts(soft ? "" : brief(" (%s)", urgency_of(style, row, *request).text).text);
    }
}

static void print_requests(const LineStyle *style, const JobRow *row)
{
    const JobSpec *spec = row->spec;
    const Running *run = row->view->ending ? NULL : row->view->running;
    print_note("Full jobname:", g_strdup(spec->name));
    if (run) {
        print_note("Master Queue:",
                   g_strconcat(run->placement.queue, "@", row_first_host(row), NULL));
    }
    if (text_is_set(spec->needs.pe)) {
        g_autofree char *slots = job_slot_ranges(spec);
        print_note("Requested PE:", g_strconcat(spec->needs.pe, " ", slots, NULL));
    }
    if (run && text_is_set(run->placement.pe)) {
        print_note("Granted PE:",
                   g_strdup_printf("%s %" PRIu64, run->placement.pe, row_slots(row)));
    }
    print_resources(style, row, false);
    print_resources(style, row, true);
    put_extras(style, row);
    print_note("Binding:", style->no_binding ? NULL : job_binding(&spec->binding));
}

static void write_resources(const LineStyle *style, const JobRow *row, bool soft)
{
    g_auto(TextList) requests = {0};
    job_requests(row->spec, soft, &requests);
    WIRE_EACH (request, &requests) {
        Brief urgency = urgency_of(style, row, *request);
        const char *value = cut_assignment(*request);
        xml_leaf(
            style->xml, soft ? "soft_request" : "hard_request",
            XML_ATTRIBUTES("name", *request, soft ? NULL : "resource_contribution", urgency.text),
            value);
    }
}

static void write_requests(const LineStyle *style, const JobRow *row)
{
    Xml *xml = style->xml;
    const Running *run = row->view->running;
    xml_text(xml, "full_job_name", row->spec->name);
    if (text_is_set(row->spec->needs.pe)) {
        g_autofree char *slots = job_slot_ranges(row->spec);
        xml_leaf(xml, "requested_pe", XML_ATTRIBUTES("name", row->spec->needs.pe), slots);
    }
    if (run && text_is_set(run->placement.pe)) {
        xml_leaf(xml, "granted_pe", XML_ATTRIBUTES("name", run->placement.pe),
                 brief("%" PRIu64, row_slots(row)).text);
    }
    write_resources(style, row, false);
    write_resources(style, row, true);
    put_extras(style, row);
    if (!style->no_binding) {
        g_autofree char *binding = job_binding(&row->spec->binding);
        xml_text(xml, "binding", binding);
    }
}

static void print_line(const LineStyle *style, const Line *line)
{
    const JobView *view = line->row->view;
    if (!style->xml) {
        job_columns_print(style, line);
        if (style->requests) {
            print_requests(style, line->row);
        }
        return;
    }
    const char *state = view->ending ? "zombie" : view->running ? "running" : "pending";
    xml_open(style->xml, "job_list", XML_ATTRIBUTES("state", state));
    job_columns_write(style, line);
    if (style->requests) {
        write_requests(style, line->row);
    }
    xml_close(style->xml);
}

uint32_t job_slave_count(const Config *config, const Placement *placement, const Share *share)
{
    const ConfigObject *pe = text_is_set(placement->pe)
                                 ? config_objects_find(&config->objects, "pe", placement->pe)
                                 : NULL;
    bool master_has_slot =
        !pe || g_strcmp0(attributes_get(&pe->attributes, "job-is-first-task"), "false") != 0;
    return share->slots - (share->slots > 0 && share == placement->shares.val && master_has_slot);
}

/* Moves on to the next task on the host. */
static const Consumer *next_task(ConsumerList *consumers, const char *host)
{
    while (consumers->len > 0) {
        const Consumer *consumer = consumers->val++;
        consumers->len--;
        if (consumer->step && g_str_equal(consumer->host, host)) {
            return consumer;
        }
    }
    return NULL;
}

static void print_share(const LineStyle *style, Line line, const Share *share)
{
    const Placement *placement = &line.row->view->running->placement;
    g_autofree char *instance =
        g_strconcat(placement_queue(placement, share), "@", share->host, NULL);
    line.instance = instance;
    if (!style->each_slot) {
        print_line(style, &line);
        return;
    }

    line.slots = 1;
    ConsumerList consumers = consumption_of(style->consumption, line.row->view);
    if (share == placement->shares.val) {
        line.role = "MASTER";
        line.consumer = consumers.len > 0 ? consumers.val : NULL;
        print_line(style, &line);
        line.continued = true;
    }
    line.role = "SLAVE";
    for (uint32_t left = job_slave_count(&style->survey->config, placement, share); left > 0;
         left--) {
        line.consumer = next_task(&consumers, share->host);
        print_line(style, &line);
        line.continued = true;
    }
}

void job_lines_print(const LineStyle *style, const JobRow *row, const Share *share)
{
    const JobView *view = row->view;
    g_autofree char *tasks = job_spec_is_array(row->spec) ? job_ranges(&view->tasks, true) : NULL;
    Line line = {row, "", share ? share->slots : row_slots(row), "", tasks, false};

    if (share) {
        print_share(style, line, share);
    } else if (view->running && !view->ending) {
        WIRE_EACH (each, &view->running->placement.shares) {
            print_share(style, line, each);
            if (!style->each_slot) {
                break;
            }
        }
    } else if (tasks && style->each_task) {
        EACH_TASK (task, &view->tasks) {
            Brief number = brief("%u", task);
            line.tasks = number.text;
            print_line(style, &line);
        }
    } else {
        print_line(style, &line);
    }
}

GHashTable *jobs_by_host(const Listing *listing)
{
    GHashTable *hosts =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    WIRE_EACH (row, listing) {
        if (!row->view->running || row->view->ending) {
            continue;
        }
        WIRE_EACH (share, &row->view->running->placement.shares) {
            GArray *jobs = g_hash_table_lookup(hosts, share->host);
            if (!jobs) {
                jobs = g_array_new(FALSE, FALSE, sizeof(HostedJob));
                g_hash_table_insert(hosts, share->host, jobs);
            }
            g_array_append_vals(jobs, &(HostedJob){row, share}, 1);
        }
    }
    return hosts;
}

GArray *jobs_in_queue(GHashTable *hosts, const char *host, const char *queue)
{
    GArray *all = g_hash_table_lookup(hosts, host);
    GArray *found = g_array_new(FALSE, FALSE, sizeof(HostedJob));
    for (guint i = 0; all && i < all->len; i++) {
        const HostedJob *job = &g_array_index(all, HostedJob, i);
        if (!queue ||
            g_str_equal(placement_queue(&job->row->view->running->placement, job->share), queue)) {
            g_array_append_vals(found, job, 1);
        }
    }
    return found;
}

static bool is_owned(const JobRow *row, const void *users)
{
    const Owner *owner = &row->view->owner;
    WIRE_EACH (user, (const TextList *)users) {
        if (**user == '@' ? pattern_match(*user + 1, owner->group)
                          : pattern_match(*user, owner->user)) {
            return true;
        }
    }
    return false;
}

/* The qmaster does not choose by group. Takes the users out of such a query, and returns them. */
static TextList take_groups(JobQuery *query)
{
    const TextList users = query->users;
    WIRE_EACH (user, &users) {
        if (**user == '@') {
            query->users = (TextList){0};
            return users;
        }
    }
    return (TextList){0};
}

bool jobs_fetch_for(Listing *listing, Client *client, uint32_t procedure, JobQuery query,
                    GError **error)
{
    const TextList users = take_groups(&query);
    if (!listing_fetch(listing, client, procedure, &query, error)) {
        return false;
    }
    if (users.len > 0) {
        listing_filter(listing, is_owned, &users);
    }
    return true;
}

typedef struct {
    TextList users;
    PageVisitor *visit;
    void *data;
} Walk;

static bool visit_owned(Listing *page, void *data, GError **error)
{
    const Walk *walk = data;
    if (walk->users.len > 0) {
        listing_filter(page, is_owned, &walk->users);
    }
    return walk->visit(page, walk->data, error);
}

bool jobs_walk_for(Client *client, uint32_t procedure, JobQuery query, PageVisitor *visit,
                   void *data, GError **error)
{
    Walk walk = {take_groups(&query), visit, data};
    return listing_walk_pages(client, procedure, &query, visit_owned, &walk, error);
}
