/* qstat.c - lists jobs and queues as Grid Engine does. */
#include "clients/gridengine/status/detail/job_detail.h"
#include "clients/gridengine/status/json.h"
#include "clients/gridengine/status/queue_lines.h"
#include "clients/gridengine/status/survey.h"
#include "clients/report/default_switches.h"
#include "clients/report/stash.h"
#include "common/job_spec.h"
#include "common/text.h"
#include "common/units.h"

#include <stdlib.h>
#include <string.h>

/* What -s can ask for. The lowest bits are the protocol's holds. */
enum {
    SHOW_HOLDS = HOLD_USER | HOLD_OPERATOR | HOLD_SYSTEM,
    SHOW_AFTER_JOB = 1 << 3,
    SHOW_AFTER_TASK = 1 << 4,
    SHOW_AFTER_TIME = 1 << 5,
    SHOW_PENDING = 1 << 6,
    SHOW_RUNNING = 1 << 7,
    SHOW_SUSPENDED = 1 << 8,
    SHOW_ENDED = 1 << 9,
    SHOW_UNFINISHED = SHOW_PENDING | SHOW_RUNNING | SHOW_SUSPENDED,
};

/* The longest first. */
static const struct {
    const char *letters;
    unsigned bits;
} state_letters[] = {
    {"hu", HOLD_USER},
    {"ho", HOLD_OPERATOR},
    {"hs", HOLD_SYSTEM},
    {"hj", SHOW_AFTER_JOB},
    {"hd", SHOW_AFTER_TASK},
    {"ha", SHOW_AFTER_TIME},
    {"h", SHOW_HOLDS | SHOW_AFTER_JOB | SHOW_AFTER_TASK | SHOW_AFTER_TIME},
    {"p", SHOW_PENDING},
    {"r", SHOW_RUNNING},
    {"s", SHOW_SUSPENDED},
    {"z", SHOW_ENDED},
    {"a", SHOW_UNFINISHED},
};

typedef struct {
    Survey survey;
    LineStyle style;
    QueueStyle queues;
    TextList users;
    const char *jobs;
    unsigned states;
    bool full;
    bool summary;
    bool xml;
    bool json;
} Qstat;

static bool take_states(void *field, const char *value, GError **error)
{
    for (const char *at = value; *at;) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(state_letters) && !g_str_has_prefix(at, state_letters[i].letters)) {
            i++;
        }
        if (i == G_N_ELEMENTS(state_letters)) {
            return complain(error, "ERROR! wrong argument to -s option; see qstat -help");
        }
        *(unsigned *)field |= state_letters[i].bits;
        at += strlen(state_letters[i].letters);
    }
    return true;
}

static bool take_grouping(void *settings, const char *value, GError **error)
{
    Qstat *qstat = settings;
    qstat->summary |= strchr(value, 'c') != NULL;
    qstat->style.each_task |= strchr(value, 'd') != NULL;
    qstat->style.each_slot |= strchr(value, 't') != NULL;
    const char *wrong = value + strspn(value, "cdt");
    return !*wrong ||
           complain(error, "wrong character '%c' for -g option; it takes c, d and t", *wrong);
}

static bool take_all_jobs(void *settings, G_GNUC_UNUSED const char *value,
                          G_GNUC_UNUSED GError **error)
{
    Qstat *qstat = settings;
    qstat->jobs = "*";
    qstat->xml = true;
    return true;
}

static bool take_all_queues(void *settings, G_GNUC_UNUSED const char *value,
                            G_GNUC_UNUSED GError **error)
{
    Qstat *qstat = settings;
    qstat->survey.shown = "";
    qstat->queues.explained = "aAE";
    qstat->xml = true;
    return true;
}

#define AT(field) offsetof(Qstat, field)
static const Switch switches[] = {
    {"dj", 0, NULL, take_all_jobs, 0, "print all that is known of all jobs, as XML"},
    {"dq", 0, NULL, take_all_queues, 0, "print all that is known of all queues, as XML"},
    {"explain", 0, "a|c|A|E", take_queue_states, AT(queues.explained),
     "as -f, and say why queues are in these states"},
    {"ext", 0, NULL, take_flag, AT(style.tickets),
     "show projects and departments; with -g c, slots by state"},
    {"f", 0, NULL, take_flag, AT(full), "list queue instances, each with its jobs"},
    {"F", 0, "[RESOURCE,...]", take_text, AT(survey.shown), "as -f, and show resources"},
    {"g", 0, "c|d|t", take_grouping, 0, "a line for each queue, array task or parallel slot"},
    {"j", 0, "[JOB,...]", take_text, AT(jobs), "describe jobs by id or name, or say why all wait"},
    {"json", 0, NULL, take_flag, AT(json), "print JSON, as Univa Grid Engine does"},
    {"l", 0, "RESOURCE=VALUE,...", take_list, AT(survey.requests), "only queues that offer this"},
    {"ncb", 0, NULL, take_flag, AT(style.no_binding), "leave out core binding"},
    {"ne", 0, NULL, take_flag, AT(queues.hide_empty), "with -f, leave out queues that show no job"},
    {"pe", 0, "PE,...", take_list, AT(survey.pes), "only queues with one of these PEs"},
    {"pri", 0, NULL, take_flag, AT(style.priority), "show the parts of each job's priority"},
    {"q", 0, "QUEUE,...", take_list, AT(survey.queues), "only these queues"},
    {"qs", 0, QUEUE_STATE_LETTERS, take_queue_states, AT(survey.states),
     "only queues in one of these states"},
    {"r", 0, NULL, take_flag, AT(style.requests), "show each job's full name and requests"},
    {"s", 0, "p|r|s|z|h[uosjda]|a", take_states, AT(states), "only jobs in these states"},
    {"t", 0, NULL, take_flag, AT(style.task_columns), "as -g t, with the titles of task columns"},
    {"u", 0, "USER,...", take_list, AT(users), "these users' jobs and not yours; '*' for all"},
    {"U", 0, "USER,...", take_list, AT(survey.users),
     "only queues that one of these users may use"},
    {"urg", 0, NULL, take_flag, AT(style.urgency), "show each job's urgency and deadline"},
    {"xml", 0, NULL, take_flag, AT(xml), "print XML"},
};

static const Command command = {"qstat", DIALECT_GRIDENGINE, switches, G_N_ELEMENTS(switches)};

static unsigned state_bits(const JobView *view)
{
    if (view->ending) {
        return view->ending->waits_again ? 0 : SHOW_ENDED;
    }
    if (!view->waiting) {
        return view->holds | (view->state == TASK_SUSPENDED ? SHOW_SUSPENDED : SHOW_RUNNING);
    }
    unsigned bits = view->holds | SHOW_PENDING;
    WIRE_EACH (awaited, &view->waiting->awaited) {
        bits |= dependency_is_by_task(awaited->kind) ? SHOW_AFTER_TASK : SHOW_AFTER_JOB;
    }
    return bits | (view->waiting->cause == WAIT_BEGIN_TIME ? SHOW_AFTER_TIME : 0);
}

static bool runs_in(const Placement *placement, const Instance *instance)
{
    WIRE_EACH (share, &placement->shares) {
        if (g_str_equal(share->host, instance->host->name) &&
            g_str_equal(placement_queue(placement, share), instance->queue->name)) {
            return true;
        }
    }
    return false;
}

/* The state of a queue says nothing about which jobs wait for it. */
static bool is_shown(const JobRow *row, const void *settings)
{
    const Qstat *qstat = settings;
    const Survey *survey = &qstat->survey;
    const Running *run = row->view->running;
    if (!(state_bits(row->view) & qstat->states)) {
        return false;
    }
    if (!survey_is_narrowed(survey) && !(run && survey->states)) {
        return true;
    }
    WIRE_EACH (instance, &survey->chosen) {
        if (run ? runs_in(&run->placement, instance) : survey_suits(survey, instance, row)) {
            return true;
        }
    }
    return false;
}

typedef enum { RUNNING_JOBS, WAITING_JOBS, ENDED_JOBS } Section;

/* Where a row stands in the list. */
typedef struct {
    double priority;
    Section section;
    guint number; /* of the row, or of its lines in the stash */
} Place;

/* It has the rows' lines in a stash, or else the rows. */
typedef struct {
    const Qstat *qstat;
    LIST_OF(Place) places;
    Stash *stash;
    Listing rows;
} JobList;

static void job_list_clear(JobList *jobs)
{
    g_free(jobs->places.val);
    stash_free(jobs->stash);
    listing_clear(&jobs->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobList, job_list_clear)

static Place place_of(const JobRow *row, guint number)
{
    const JobView *view = row->view;
    return (Place){job_priority(row),
                   view->ending    ? ENDED_JOBS
                   : view->running ? RUNNING_JOBS
                                   : WAITING_JOBS,
                   number};
}

static int compare_places(const void *one, const void *other)
{
    const Place *first = one;
    const Place *second = other;
    if (first->section != second->section) {
        return first->section < second->section ? -1 : 1;
    }
    if (first->priority != second->priority) {
        return first->priority > second->priority ? -1 : 1;
    }
    return (first->number > second->number) - (first->number < second->number);
}

static int compare_rows(const JobRow *one, const JobRow *other)
{
    const Place places[] = {place_of(one, 0), place_of(other, 0)};
    return compare_places(&places[0], &places[1]);
}

static bool stash_page(Listing *page, void *data, G_GNUC_UNUSED GError **error)
{
    JobList *jobs = data;
    const LineStyle *style = &jobs->qstat->style;
    WIRE_EACH (row, page) {
        if (is_shown(row, jobs->qstat)) {
            job_lines_print(style, row, NULL);
            *WIRE_PUSH(&jobs->places) = place_of(row, stash_cut(jobs->stash));
        }
    }
    style->memory->row = (JobRow){0};
    return true;
}

static bool fetch_part(JobList *jobs, Client *client, uint32_t procedure, JobQuery query,
                       GError **error)
{
    return jobs->stash ? jobs_walk_for(client, procedure, query, stash_page, jobs, error)
                       : jobs_fetch_for(&jobs->rows, client, procedure, query, error);
}

static bool fetch_parts(Qstat *qstat, Client *client, JobList *jobs, GError **error)
{
    if (qstat->users.len == 0) {
        text_list_add(&qstat->users, "$user");
    }
    WIRE_EACH (user, &qstat->users) {
        text_set(user, g_str_equal(*user, "$user") ? g_get_user_name() : *user);
    }
    qstat->states = qstat->states ? qstat->states : SHOW_UNFINISHED;
    const LineStyle *style = &qstat->style;
    JobQuery live = {.users = qstat->users,
                     .ranking = style->tickets || style->priority || style->urgency};
    JobQuery recent = {.users = qstat->users, .since_ms = units_now_ms() - RECENTLY_MS};
    return (qstat->states == SHOW_ENDED || fetch_part(jobs, client, PROC_LIST, live, error)) &&
           (!(qstat->states & SHOW_ENDED) || fetch_part(jobs, client, PROC_HISTORY, recent, error));
}

static bool fetch_rows(Qstat *qstat, Client *client, JobList *jobs, GError **error)
{
    if (!fetch_parts(qstat, client, jobs, error)) {
        return false;
    }
    listing_filter(&jobs->rows, is_shown, qstat);
    listing_sort(&jobs->rows, compare_rows);
    for (guint i = 0; i < jobs->rows.len; i++) {
        *WIRE_PUSH(&jobs->places) = place_of(&jobs->rows.val[i], i);
    }
    return true;
}

static bool fetch_lines(Qstat *qstat, Client *client, JobList *jobs, GError **error)
{
    Xml *document = qstat->style.xml;
    Xml section = {.depth = 2};
    qstat->style.xml = document ? &section : NULL;
    jobs->stash = stash_open();
    bool fetched = fetch_parts(qstat, client, jobs, error);
    stash_close(jobs->stash);
    qstat->style.xml = document;
    for (guint i = 1; i < jobs->places.len; i++) {
        if (compare_places(&jobs->places.val[i - 1], &jobs->places.val[i]) > 0) {
            qsort(jobs->places.val, jobs->places.len, sizeof(Place), compare_places);
            break;
        }
    }
    return fetched;
}

static void print_banner(const Qstat *qstat, Section section)
{
    int width = qstat->style.tickets ? 186 : 76;
    putchar('\n');
    print_rule('#', width);
    puts(section == ENDED_JOBS
             ? " --  FINISHED JOBS  -  FINISHED JOBS  -  FINISHED JOBS  -  FINISHED JOBS  --  "
             : " - PENDING JOBS - PENDING JOBS - PENDING JOBS - PENDING JOBS - PENDING JOBS");
    print_rule('#', width);
}

static void print_section(const Qstat *qstat, const JobList *jobs, Section section)
{
    bool needs_banner = qstat->full && !qstat->style.xml;
    WIRE_EACH (place, &jobs->places) {
        if (place->section != section) {
            continue;
        }
        if (needs_banner) {
            print_banner(qstat, section);
            needs_banner = false;
        }
        if (jobs->stash) {
            stash_show(jobs->stash, place->number);
        } else {
            job_lines_print(&qstat->style, &jobs->rows.val[place->number], NULL);
        }
    }
}

static void print_listing(const Qstat *qstat, const JobList *jobs)
{
    Xml *xml = qstat->style.xml;
    if (xml) {
        xml_open(xml, "job_info", NULL);
        xml_open(xml, "queue_info", NULL);
    }
    if (qstat->full) {
        queue_lines_print(&qstat->queues, &qstat->style, &jobs->rows);
    } else {
        if (jobs->places.len > 0 && !xml) {
            job_columns_print_header(&qstat->style);
        }
        print_section(qstat, jobs, RUNNING_JOBS);
    }
    if (xml) {
        xml_close(xml);
        xml_open(xml, "job_info", NULL);
    }
    print_section(qstat, jobs, WAITING_JOBS);
    print_section(qstat, jobs, ENDED_JOBS);
    while (xml && xml->depth > 0) {
        xml_close(xml);
    }
}

/* $SGE_LONG_QNAMES is a width, or -1 for that of the longest name, which takes a survey too. */
static bool survey_as_needed(Qstat *qstat, Client *client, GError **error)
{
    enum { LEAST = 10, USUAL = 30, MOST = 2 * MAX_NAME + 1 };
    const char *text = g_getenv("SGE_LONG_QNAMES");
    gint64 width = USUAL;
    if (text_is_set(text) && !g_ascii_string_to_signed(text, 10, -1, MOST, &width, NULL)) {
        return error_set(error, ROTA_ERROR_INVALID, "SGE_LONG_QNAMES must be a width from -1 to %d",
                         MOST);
    }
    Survey *survey = &qstat->survey;
    if ((width < 0 || qstat->full || qstat->summary || survey->states ||
         survey_is_narrowed(survey)) &&
        !survey_fetch(survey, client, error)) {
        return false;
    }
    gint64 longest = 0;
    WIRE_EACH (instance, &survey->chosen) {
        longest = MAX(longest,
                      (gint64)(strlen(instance->queue->name) + 1 + strlen(instance->host->name)));
    }
    qstat->queues.name_width = (int)MAX(LEAST, width < 0 ? longest : width);
    return true;
}

static bool list(Qstat *qstat, Client *client, GError **error)
{
    Survey *survey = &qstat->survey;
    LineStyle *style = &qstat->style;
    qstat->full |= survey->shown || qstat->queues.explained;
    style->each_slot |= style->task_columns;
    if (!survey_as_needed(qstat, client, error) ||
        (qstat->queues.explained && !survey_fetch_config(survey, client, error)) ||
        ((style->each_slot || style->tickets || style->requests) &&
         !survey_fetch_job_config(survey, client, error))) {
        return false;
    }
    if (survey_is_narrowed(survey) && !survey->states && survey->chosen.len == 0) {
        return error_set(error, ROTA_ERROR_NO_QUEUE, "no queue matches; qstat -f lists them");
    }
    qstat->queues.load = text_or(g_getenv("SGE_LOAD_AVG"), "load_avg");
    style->queue_width = qstat->full ? 0 : qstat->queues.name_width;
    style->survey = survey;
    if (qstat->summary) {
        queue_summary_print(&qstat->queues, style);
        return true;
    }

    g_auto(JobList) jobs = {qstat};
    g_auto(Consumption) consumption = {0};
    style->consumption = &consumption;
    /* With these, a row's lines depend on other rows, or are larger than the row. */
    bool keeps_rows = qstat->full || qstat->json || style->each_slot || style->each_task;
    bool fetched = (keeps_rows ? fetch_rows : fetch_lines)(qstat, client, &jobs, error) &&
                   (!style->task_columns || style->xml ||
                    consumption_fetch(&consumption, client, &jobs.rows, true, error));
    if (fetched) {
        print_listing(qstat, &jobs);
    }
    style->consumption = NULL;
    return fetched;
}

static bool run(Qstat *qstat, GError **error)
{
    g_autoptr(Client) client = client_new();
    if (qstat->xml && qstat->json) {
        return error_set(error, ROTA_ERROR_INVALID, "give only one of -xml and -json");
    }
    if (qstat->jobs) {
        DetailForm form = qstat->json ? DETAIL_JSON : qstat->xml ? DETAIL_XML : DETAIL_TEXT;
        return job_detail_print(
            client, &(DetailQuery){qstat->jobs, qstat->users, form, qstat->style.no_binding},
            error);
    }
    g_autoptr(GPtrArray) objects = g_ptr_array_new();
    Xml xml = {" " GRIDENGINE_SCHEMA("qstat/qstat"), .sink = qstat->json ? &json_sink : NULL,
               .sink_data = objects};
    qstat->style.xml = qstat->xml || qstat->json ? &xml : NULL;
    bool listed = list(qstat, client, error);
    qstat->style.xml = NULL;
    return listed;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(TextList) defaults = {0};
    g_auto(LineMemory) memory = {0};
    Qstat qstat = {.style.memory = &memory};
    print_expect_much();
    bool succeeded = command_parse(&command, argv, &qstat, NULL, &error);
    /* With -j, a default of -u would hide a job that was asked for by its id. */
    bool names_users = qstat.users.len > 0;
    succeeded =
        succeeded && command_parse_defaults(&command, "sge_qstat", argv, &qstat, &defaults, &error);
    if (qstat.jobs && !names_users) {
        wire_clear_TextList(&qstat.users);
    }
    succeeded = succeeded && run(&qstat, &error);
    survey_clear(&qstat.survey);
    wire_clear_TextList(&qstat.users);
    return command_finish(&command, succeeded, error);
}
