/* qstat.c - lists jobs and queues as Grid Engine does. */
#include "clients/gridengine/status/job_detail.h"
#include "clients/gridengine/status/job_lines.h"
#include "clients/gridengine/status/queue_lines.h"
#include "clients/gridengine/status/survey.h"
#include "clients/report/command.h"
#include "common/text.h"
#include "common/units.h"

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
    TextList users;
    const char *jobs;
    unsigned states;
    bool full;
    bool summary;
    bool hide_empty;
    bool task_columns;
    bool xml;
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
    return value[strspn(value, "cdt")] == '\0' ||
           complain(error, "ERROR! wrong argument to -g option; it takes c, d and t");
}

#define AT(field) offsetof(Qstat, field)
static const Switch switches[] = {
    {"explain", 0, "STATES", NULL, 0, "queues have no alarm or error state; see sinfo -R"},
    {"ext", 0, NULL, NULL, 0, "Rota has no tickets; qstat -r shows a job's requests"},
    {"f", 0, NULL, take_flag, AT(full), "list queue instances, each with its jobs"},
    {"F", 0, "[RESOURCE,...]", take_text, AT(survey.shown), "as -f, and show resources"},
    {"g", 0, "c|d|t", take_grouping, 0, "a line for each queue, array task or parallel slot"},
    {"j", 0, "[JOB,...]", take_text, AT(jobs), "describe jobs by id or name, or say why all wait"},
    {"l", 0, "RESOURCE=VALUE,...", take_list, AT(survey.requests), "only queues that offer this"},
    {"ncb", 0, NULL, take_flag, AT(style.no_binding), "leave out core binding"},
    {"ne", 0, NULL, take_flag, AT(hide_empty), "with -f, leave out queues that show no job"},
    {"pe", 0, "PE,...", take_list, AT(survey.pes), "only queues with one of these PEs"},
    {"pri", 0, NULL, NULL, 0, "a priority has no parts; qstat -j shows what -p set"},
    {"q", 0, "QUEUE,...", take_list, AT(survey.queues), "only these queues"},
    {"qs", 0, "d|u", take_queue_states, AT(survey.states), "only queues in one of these states"},
    {"r", 0, NULL, take_flag, AT(style.requests), "show each job's full name and requests"},
    {"s", 0, "p|r|s|z|h[uosjda]|a", take_states, AT(states), "only jobs in these states"},
    {"t", 0, NULL, take_flag, AT(task_columns), "as -g t, with the titles of task columns"},
    {"u", 0, "USER,...", take_list, AT(users), "these users' jobs and not yours; '*' for all"},
    {"U", 0, "USER,...", NULL, 0, "qconf -sq shows who may use a queue"},
    {"urg", 0, NULL, NULL, 0, "a priority has no parts; qstat -j shows what -p set"},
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
        bool by_task = awaited->kind == AFTER_SAME_TASK || awaited->kind == AFTER_SAME_TASK_SUCCESS;
        bits |= by_task ? SHOW_AFTER_TASK : SHOW_AFTER_JOB;
    }
    return bits | (view->waiting->cause == WAIT_BEGIN_TIME ? SHOW_AFTER_TIME : 0);
}

/* True if the job runs in the instance, or waits and has not asked for other queues. */
static bool concerns(const JobRow *row, const Instance *instance)
{
    const Running *run = row->view->running;
    if (run) {
        WIRE_EACH (share, &run->placement.shares) {
            if (g_str_equal(share->host, instance->host->name)) {
                return g_str_equal(run->placement.queue, instance->queue->name);
            }
        }
        return false;
    }
    WIRE_EACH (pattern, &row->spec->needs.queues) {
        if (instance_matches(instance, *pattern)) {
            return true;
        }
    }
    return row->spec->needs.queues.len == 0;
}

static bool is_shown(const JobRow *row, const void *settings)
{
    const Qstat *qstat = settings;
    if (!(state_bits(row->view) & qstat->states)) {
        return false;
    }
    if (!survey_is_narrowed(&qstat->survey)) {
        return true;
    }
    WIRE_EACH (instance, &qstat->survey.chosen) {
        if (concerns(row, instance)) {
            return true;
        }
    }
    return false;
}

static bool is_running(const JobRow *row)
{
    return row->view->running && !row->view->ending;
}

static int compare_rows(const JobRow *one, const JobRow *other)
{
    if (is_running(one) || is_running(other)) {
        return is_running(other) - is_running(one);
    }
    return (job_priority(other) > job_priority(one)) - (job_priority(other) < job_priority(one));
}

static bool fetch_jobs(Qstat *qstat, Client *client, Listing *jobs, GError **error)
{
    if (qstat->users.len == 0) {
        text_list_add(&qstat->users, "$user");
    }
    WIRE_EACH (user, &qstat->users) {
        text_set(user, g_str_equal(*user, "$user") ? g_get_user_name() : *user);
    }
    qstat->states = qstat->states ? qstat->states : SHOW_UNFINISHED;
    if (!jobs_fetch_for(jobs, client, PROC_LIST, &qstat->users, 0, error) ||
        ((qstat->states & SHOW_ENDED) && !jobs_fetch_for(jobs, client, PROC_HISTORY, &qstat->users,
                                                         units_now_ms() - RECENTLY_MS, error))) {
        return false;
    }
    listing_filter(jobs, is_shown, qstat);
    listing_sort(jobs, compare_rows);
    return true;
}

static void print_running(const Qstat *qstat, const Listing *jobs)
{
    if (qstat->full) {
        queue_lines_print(&qstat->survey, &qstat->style, jobs, qstat->hide_empty);
        return;
    }
    if (jobs->len > 0 && !qstat->xml) {
        job_lines_print_header(
            &qstat->style,
            qstat->task_columns ? "task-ID state cpu        mem     io      stat failed " : "");
    }
    WIRE_EACH (row, jobs) {
        if (is_running(row)) {
            job_lines_print(&qstat->style, row, NULL);
        }
    }
}

static void print_waiting(const Qstat *qstat, const Listing *jobs)
{
    bool needs_banner = qstat->full && !qstat->xml;
    WIRE_EACH (row, jobs) {
        if (is_running(row)) {
            continue;
        }
        if (needs_banner) {
            putchar('\n');
            print_rule('#', 76);
            puts(" - PENDING JOBS - PENDING JOBS - PENDING JOBS - PENDING JOBS - PENDING JOBS");
            print_rule('#', 76);
            needs_banner = false;
        }
        job_lines_print(&qstat->style, row, NULL);
    }
}

static void print_listing(const Qstat *qstat, const Listing *jobs)
{
    Xml *xml = qstat->style.xml;
    if (!xml) {
        print_running(qstat, jobs);
        print_waiting(qstat, jobs);
        return;
    }
    xml_open(xml, "job_info", NULL);
    xml_open(xml, "queue_info", NULL);
    print_running(qstat, jobs);
    xml_close(xml);
    xml_open(xml, "job_info", NULL);
    print_waiting(qstat, jobs);
    xml_close(xml);
    xml_close(xml);
}

static bool run(Qstat *qstat, Xml *xml, GError **error)
{
    g_autoptr(Client) client = client_new();
    if (qstat->jobs) {
        return job_detail_print(client, qstat->jobs, &qstat->users, xml, error);
    }

    qstat->full |= qstat->survey.shown != NULL;
    qstat->style.each_slot |= qstat->task_columns;
    qstat->style.queue_width = qstat->full ? 0 : 30;
    qstat->style.xml = xml;
    Survey *survey = &qstat->survey;
    if ((qstat->full || qstat->summary || survey_is_narrowed(survey)) &&
        !survey_fetch(survey, client, error)) {
        return false;
    }
    if (survey_is_narrowed(survey) && !survey->states && survey->chosen.len == 0) {
        return error_set(error, ROTA_ERROR_NO_QUEUE, "no queue matches; qstat -f lists them");
    }
    if (qstat->summary) {
        queue_lines_print_summary(survey, xml);
        return true;
    }

    g_auto(Listing) jobs = {0};
    if (!fetch_jobs(qstat, client, &jobs, error)) {
        return false;
    }
    print_listing(qstat, &jobs);
    return true;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    Qstat qstat = {0};
    Xml xml = {0};
    bool succeeded = command_parse(&command, argv, &qstat, NULL, &error) &&
                     run(&qstat, qstat.xml ? &xml : NULL, &error);
    survey_clear(&qstat.survey);
    wire_clear_TextList(&qstat.users);
    return command_finish(&command, succeeded, error);
}
