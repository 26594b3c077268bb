#include "clients/gridengine/status/job_lines.h"

#include "common/job_spec.h"
#include "common/pattern.h"
#include "common/text.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const JobRow *row;
    const char *instance; /* QUEUE@HOST, or "" */
    uint64_t slots;
    const char *role;  /* MASTER, SLAVE or "" */
    const char *tasks; /* NULL unless the job is an array */
    bool continued;    /* it follows a line of the same job */
} Line;

enum { JOB_COLUMNS_WIDTH = 66 };

void job_lines_print_header(const LineStyle *style, const char *more_titles)
{
    int width =
        printf("%*sjob-ID  prior   name       user         state submit/start at     %-*s %s "
               "ja-task-ID %s\n",
               style->indent, "", style->queue_width, "queue",
               style->each_slot ? "master" : "slots", more_titles);
    print_repeated(' ', style->indent);
    print_rule('-', width - style->indent - 2);
}

static int64_t shown_time_ms(const JobView *view)
{
    return view->running ? view->running->start_ms : view->submit_ms;
}

static void print_columns(const LineStyle *style, const Line *line)
{
    const JobView *view = line->row->view;
    print_repeated(' ', style->indent + (line->continued ? JOB_COLUMNS_WIDTH : 0));
    if (!line->continued) {
        printf("%7u %.5f ", view->job, job_priority(line->row));
        print_column(line->row->spec->name, 10, CELL_CUT);
        print_column(view->owner.user, 12, CELL_CUT);
        print_column(job_state_letters(view).text, 5, CELL_CUT);
        print_column(brief_time("%m/%d/%Y %H:%M:%S", shown_time_ms(view)).text, 0, CELL_LEFT);
    }
    if (style->queue_width > 0) {
        print_column(line->instance, style->queue_width, CELL_CUT);
    }
    if (style->each_slot) {
        print_column(line->role, 6, CELL_LEFT);
    } else {
        printf("%5" PRIu64 " ", line->slots);
    }
    puts(line->tasks ? line->tasks : "       ");
}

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

static void print_resources(const JobSpec *spec, bool soft)
{
    g_auto(TextList) requests = {0};
    job_requests(spec, soft, &requests);
    printf("       %s Resources:   %s", soft ? "Soft" : "Hard", requests.len ? "" : "\n");
    WIRE_EACH (request, &requests) {
        print_repeated(' ', request == requests.val ? 0 : 25);
        print_text(*request);
        puts(soft ? "" : " (0.000000)");
    }
}

static void print_requests(const LineStyle *style, const Line *line)
{
    const JobSpec *spec = line->row->spec;
    const Running *run = line->row->view->running;
    g_auto(TextList) asked = {0};
    g_auto(TextList) awaited = {0};
    job_predecessors_asked(spec, &asked);
    job_predecessors_awaited(line->row->view, &awaited);

    print_note("Full jobname:", g_strdup(spec->name));
    if (run) {
        print_note("Master Queue:",
                   g_strconcat(run->placement.queue, "@", row_first_host(line->row), NULL));
    }
    if (text_is_set(spec->needs.pe)) {
        g_autofree char *slots = job_slot_ranges(spec);
        print_note("Requested PE:", g_strconcat(spec->needs.pe, " ", slots, NULL));
    }
    if (run && text_is_set(run->placement.pe)) {
        print_note("Granted PE:",
                   g_strdup_printf("%s %" PRIu64, run->placement.pe, row_slots(line->row)));
    }
    print_resources(spec, false);
    print_resources(spec, true);
    print_note("Hard requested queues:", text_list_join(&spec->needs.queues, ", "));
    print_note("Predecessor Jobs (request):", text_list_join(&asked, ", "));
    print_note("Predecessor Jobs:", text_list_join(&awaited, ", "));
    print_note("Binding:", g_strdup(style->no_binding ? "" : "NONE"));
}

static void write_each(Xml *xml, const char *tag, const TextList *texts)
{
    WIRE_EACH (text, texts) {
        xml_text(xml, tag, *text);
    }
}

static void write_resources(Xml *xml, const JobSpec *spec, bool soft)
{
    g_auto(TextList) requests = {0};
    job_requests(spec, soft, &requests);
    WIRE_EACH (request, &requests) {
        const char *value = cut_assignment(*request);
        xml_leaf(
            xml, soft ? "soft_request" : "hard_request",
            XML_ATTRIBUTES("name", *request, soft ? NULL : "resource_contribution", "0.000000"),
            value);
    }
}

static void write_requests(const LineStyle *style, const JobRow *row)
{
    Xml *xml = style->xml;
    const Running *run = row->view->running;
    g_auto(TextList) asked = {0};
    g_auto(TextList) awaited = {0};
    job_predecessors_asked(row->spec, &asked);
    job_predecessors_awaited(row->view, &awaited);

    xml_text(xml, "full_job_name", row->spec->name);
    if (text_is_set(row->spec->needs.pe)) {
        g_autofree char *slots = job_slot_ranges(row->spec);
        xml_leaf(xml, "requested_pe", XML_ATTRIBUTES("name", row->spec->needs.pe), slots);
    }
    if (run && text_is_set(run->placement.pe)) {
        xml_leaf(xml, "granted_pe", XML_ATTRIBUTES("name", run->placement.pe),
                 brief("%" PRIu64, row_slots(row)).text);
    }
    write_resources(xml, row->spec, false);
    write_resources(xml, row->spec, true);
    write_each(xml, "hard_req_queue", &row->spec->needs.queues);
    write_each(xml, "predecessor_jobs_req", &asked);
    write_each(xml, "predecessor_jobs", &awaited);
    if (!style->no_binding) {
        xml_text(xml, "binding", "NONE");
    }
}

static void write_element(const LineStyle *style, const Line *line)
{
    Xml *xml = style->xml;
    const JobView *view = line->row->view;
    const char *state = view->ending ? "zombie" : view->running ? "running" : "pending";
    xml_open(xml, "job_list", XML_ATTRIBUTES("state", state));
    xml_number(xml, "JB_job_number", view->job);
    xml_text(xml, "JAT_prio", brief("%.5f", job_priority(line->row)).text);
    xml_text(xml, "JB_name", line->row->spec->name);
    xml_text(xml, "JB_owner", view->owner.user);
    xml_text(xml, "state", job_state_letters(view).text);
    xml_text(xml, view->running ? "JAT_start_time" : "JB_submission_time",
             brief_time(TIME_ISO, shown_time_ms(view)).text);
    if (style->queue_width > 0) {
        xml_text(xml, "queue_name", line->instance);
    }
    if (style->each_slot && view->running) {
        xml_text(xml, "master", line->role);
    }
    xml_number(xml, "slots", (int64_t)line->slots);
    if (line->tasks) {
        xml_text(xml, "tasks", line->tasks);
    }
    if (style->requests) {
        write_requests(style, line->row);
    }
    xml_close(xml);
}

static void print_line(const LineStyle *style, const Line *line)
{
    if (style->xml) {
        write_element(style, line);
        return;
    }
    print_columns(style, line);
    if (style->requests && !line->continued) {
        print_requests(style, line);
    }
}

static void print_share(const LineStyle *style, Line line, const Share *share)
{
    const Placement *placement = &line.row->view->running->placement;
    g_autofree char *instance = g_strconcat(placement->queue, "@", share->host, NULL);
    line.instance = instance;
    if (!style->each_slot) {
        print_line(style, &line);
        return;
    }

    line.slots = 1;
    if (share == placement->shares.val) {
        line.role = "MASTER";
        print_line(style, &line);
        line.continued = true;
    }
    bool is_parallel = text_is_set(placement->pe) || placement_slots(placement) > 1;
    line.role = "SLAVE";
    for (uint32_t slot = 0; is_parallel && slot < share->slots; slot++) {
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
    } else if (view->running) {
        WIRE_EACH (each, &view->running->placement.shares) {
            print_share(style, line, each);
            if (!style->each_slot) {
                break;
            }
        }
    } else if (tasks && style->each_task) {
        EACH_TASK(task, &view->tasks)
        {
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
        if (!queue || g_str_equal(job->row->view->running->placement.queue, queue)) {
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

bool jobs_fetch_for(Listing *listing, Client *client, uint32_t procedure, const TextList *users,
                    int64_t since_ms, GError **error)
{
    bool by_group = false;
    WIRE_EACH (user, users) {
        by_group = by_group || **user == '@';
    }
    JobQuery query = {.users = by_group ? (TextList){0} : *users, .since_ms = since_ms};
    if (!listing_fetch(listing, client, procedure, &query, error)) {
        return false;
    }
    if (by_group) {
        listing_filter(listing, is_owned, users);
    }
    return true;
}
