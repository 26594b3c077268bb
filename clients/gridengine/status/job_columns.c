#include "clients/gridengine/status/job_columns.h"

#include "clients/gridengine/status/access.h"
#include "clients/report/ranking.h"
#include "common/job_spec.h"
#include "common/text.h"

#define TIME_IN_COLUMN "%m/%d/%Y %H:%M:%S"

/* A column is shown if one of its options is given. */
enum { ALWAYS = 1, EXT = 2, PRI = 4, URG = 8, TIMED = 16 };

typedef enum {
    FACT_JOB,
    FACT_SCORE,
    FACT_URGENCY_RANK,
    FACT_PRIORITY_RANK,
    FACT_TICKET_RANK,
    FACT_URGENCY,
    FACT_REQUEST_URGENCY,
    FACT_AGE_POINTS,
    FACT_DEADLINE_POINTS,
    FACT_PRIORITY,
    FACT_JOB_SHARE,
    FACT_TICKETS,
    FACT_OWN_TICKETS,
    FACT_OVERRIDE_TICKETS,
    FACT_FUNCTIONAL_POINTS,
    FACT_SHARE_POINTS,
    FACT_SHARE,
    FACT_NAME, /* this and all after it are texts */
    FACT_OWNER,
    FACT_PROJECT,
    FACT_DEPARTMENT,
    FACT_STATE,
    FACT_USAGE,
    FACT_TIME,
    FACT_DEADLINE,
} Fact;

static const struct {
    const char *title; /* with the spaces around it */
    unsigned options;
    Fact fact;
    int width; /* below 0 for one that is set to the left */
    int decimals;
} columns[] = {
    {"job-ID  ", ALWAYS, FACT_JOB, 7},
    {"prior   ", ALWAYS, FACT_SCORE, 7, 5},
    {"nurg    ", PRI | URG, FACT_URGENCY_RANK, 7, 5},
    {"npprior ", PRI, FACT_PRIORITY_RANK, 7, 5},
    {"ntckts  ", EXT | PRI, FACT_TICKET_RANK, 7, 5},
    {"urg      ", URG, FACT_URGENCY, 8},
    {"rrcontr  ", URG, FACT_REQUEST_URGENCY, 8},
    {"wtcontr  ", URG, FACT_AGE_POINTS, 8},
    {"dlcontr  ", URG, FACT_DEADLINE_POINTS, 8},
    {" ppri ", PRI, FACT_PRIORITY, 5},
    {"name       ", ALWAYS, FACT_NAME, 10},
    {"user         ", ALWAYS, FACT_OWNER, 12},
    {"project          ", EXT, FACT_PROJECT, 16},
    {"department ", EXT, FACT_DEPARTMENT, 10},
    {"state ", ALWAYS, FACT_STATE, 5},
    {"submit/start at     ", TIMED, FACT_TIME, 19},
    {" deadline           ", URG, FACT_DEADLINE, 19},
    {"cpu        ", EXT, FACT_USAGE, 10},
    {"mem     ", EXT, FACT_USAGE, 7},
    {"io      ", EXT, FACT_USAGE, 7},
    {"tckts ", EXT, FACT_TICKETS, 5},
    {"ovrts ", EXT, FACT_OWN_TICKETS, 5},
    {"otckt ", EXT, FACT_OVERRIDE_TICKETS, 5},
    {"ftckt ", EXT, FACT_FUNCTIONAL_POINTS, 5},
    {"stckt ", EXT, FACT_SHARE_POINTS, 5},
    {"share ", EXT, FACT_SHARE, -5, 2},
};

static const struct {
    const char *tag;
    unsigned options;
    Fact fact;
    int decimals;
} elements[] = {
    {"JB_job_number", ALWAYS, FACT_JOB},
    {"JAT_prio", ALWAYS, FACT_SCORE, 5},
    {"JAT_ntix", EXT | PRI, FACT_TICKET_RANK, 5},
    {"JB_nppri", PRI, FACT_PRIORITY_RANK, 5},
    {"JB_nurg", URG | PRI, FACT_URGENCY_RANK, 5},
    {"JB_rrcontr", URG, FACT_REQUEST_URGENCY},
    {"JB_wtcontr", URG, FACT_AGE_POINTS},
    {"JB_dlcontr", URG, FACT_DEADLINE_POINTS},
    {"JB_priority", PRI, FACT_PRIORITY},
    {"JB_name", ALWAYS, FACT_NAME},
    {"JB_owner", ALWAYS, FACT_OWNER},
    {"JB_project", EXT, FACT_PROJECT},
    {"JB_department", EXT, FACT_DEPARTMENT},
    {"state", ALWAYS, FACT_STATE},
    {NULL, TIMED, FACT_TIME},
    {"JB_deadline", URG, FACT_DEADLINE},
    {"tickets", EXT, FACT_TICKETS},
    {"JB_override_tickets", EXT, FACT_OWN_TICKETS},
    {"JB_jobshare", EXT, FACT_JOB_SHARE},
    {"otickets", EXT, FACT_OVERRIDE_TICKETS},
    {"ftickets", EXT, FACT_FUNCTIONAL_POINTS},
    {"stickets", EXT, FACT_SHARE_POINTS},
    {"JAT_share", EXT, FACT_SHARE, 5},
};

static unsigned options_of(const LineStyle *style)
{
    bool timed = !style->tickets || style->task_columns || style->urgency || style->priority;
    return ALWAYS | (style->tickets ? EXT : 0) | (style->priority ? PRI : 0) |
           (style->urgency ? URG : 0) | (timed ? TIMED : 0);
}

static double points_of(const Ranking *ranking, unsigned factors)
{
    return (double)to_points(ranking_score(ranking, factors));
}

static double number_of(Fact fact, const JobRow *row)
{
    static const Ranking unranked;
    bool is_ranked = job_is_ranked(row->view) && row->view->ranking;
    const Ranking *ranking = is_ranked ? row->view->ranking : &unranked;
    switch (fact) {
    case FACT_JOB:
        return row->view->job;
    case FACT_SCORE:
        return job_priority(row);
    case FACT_URGENCY_RANK:
        return ranking->factors[FACTOR_URGENCY];
    case FACT_PRIORITY_RANK:
        return ranking->factors[FACTOR_PRIORITY];
    case FACT_TICKET_RANK:
        return ranking_mean(ranking,
                            FACTOR_BIT(FAIR_SHARE) | FACTOR_BIT(FUNCTIONAL) | FACTOR_BIT(OVERRIDE));
    case FACT_URGENCY:
        return number_of(FACT_REQUEST_URGENCY, row) + number_of(FACT_AGE_POINTS, row) +
               number_of(FACT_DEADLINE_POINTS, row);
    case FACT_REQUEST_URGENCY:
        return is_ranked ? row->view->urgency : 0;
    case FACT_AGE_POINTS:
        return points_of(ranking, FACTOR_BIT(AGE));
    case FACT_DEADLINE_POINTS:
        return points_of(ranking, FACTOR_BIT(DEADLINE));
    case FACT_PRIORITY:
        return row->spec->priority;
    case FACT_JOB_SHARE:
        return row->spec->job_share;
    case FACT_TICKETS:
        return number_of(FACT_OVERRIDE_TICKETS, row) + number_of(FACT_FUNCTIONAL_POINTS, row) +
               number_of(FACT_SHARE_POINTS, row);
    case FACT_OWN_TICKETS:
        return row->spec->override_tickets;
    case FACT_OVERRIDE_TICKETS:
        return (double)ranking->override_tickets;
    case FACT_FUNCTIONAL_POINTS:
        return points_of(ranking, FACTOR_BIT(FUNCTIONAL));
    case FACT_SHARE_POINTS:
        return points_of(ranking, FACTOR_BIT(FAIR_SHARE));
    default:
        return ranking->factors[FACTOR_FAIR_SHARE];
    }
}

static bool is_running(const JobView *view)
{
    return view->running && !view->ending;
}

static int64_t time_ms_of(Fact fact, const JobRow *row)
{
    if (fact == FACT_DEADLINE) {
        return row->spec->deadline_ms;
    }
    return is_running(row->view) ? row->view->running->start_ms : row->view->submit_ms;
}

void line_memory_clear(LineMemory *memory)
{
    g_clear_pointer(&memory->departments, g_hash_table_unref);
    if (memory->line) {
        g_string_free(memory->line, TRUE);
        g_string_free(memory->tail, TRUE);
    }
}

static const char *department_of(const LineStyle *style, const char *user)
{
    LineMemory *memory = style->memory;
    if (!memory->departments) {
        memory->departments = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    const char *department = g_hash_table_lookup(memory->departments, user);
    if (!department) {
        department = user_department(&style->survey->config, user);
        g_hash_table_insert(memory->departments, g_strdup(user), (char *)department);
    }
    return department;
}

static const char *time_text(LineMemory *memory, int64_t time_ms)
{
    if (time_ms != 0 && (time_ms / 1000 != memory->second || !memory->time.text[0])) {
        memory->second = time_ms / 1000;
        memory->time = brief_time(TIME_IN_COLUMN, time_ms);
    }
    return time_ms != 0 ? memory->time.text : "";
}

/* The result may lie in `room`, and lasts until the next call. */
static const char *text_of(const LineStyle *style, Fact fact, const JobRow *row, Brief *room)
{
    switch (fact) {
    case FACT_NAME:
        return row->spec->name;
    case FACT_OWNER:
        return row->view->owner.user;
    case FACT_PROJECT:
        return text_or(row->spec->project, style->xml ? "" : "NA");
    case FACT_DEPARTMENT:
        return department_of(style, row->view->owner.user);
    case FACT_USAGE:
        return is_running(row->view) ? "NA" : "";
    case FACT_STATE:
        *room = job_state_letters(row->view);
        return room->text;
    default:
        return time_text(style->memory, time_ms_of(fact, row));
    }
}

void job_columns_print_header(const LineStyle *style)
{
    print_repeated(' ', style->indent);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        fputs(columns[i].options & options_of(style) ? columns[i].title : "", stdout);
    }
    printf("%-*s %s ja-task-ID %s\n", style->queue_width, "queue",
           style->each_slot ? "master" : "slots",
           style->task_columns ? "task-ID state cpu        mem     io      stat failed " : "");
    /* Grid Engine's rule is not quite as long as its titles. */
    print_repeated(' ', style->indent);
    print_rule('-', 83 + style->queue_width + style->each_slot + 53 * style->task_columns +
                        79 * style->tickets + 35 * style->priority + 64 * style->urgency);
}

/* Rota does not integrate memory over time, so that figure is 0. */
static void print_consumer(const Line *line)
{
    const Consumer *consumer = line->consumer;
    g_autofree char *id =
        consumer->step ? g_strdup_printf("%u.%s", consumer->step, consumer->host) : NULL;
    printf("   %-12s %-5s ", text_or(id, ""), job_state_letters(line->row->view).text);
    if (consumer->is_measured) {
        printf("%s %.5f %.5f ", usage_cpu_in_words(&consumer->usage).text, 0.0,
               usage_io_gigabytes(&consumer->usage));
    }
}

/* Those from `first` up to the name's, or else to the last. Returns where it stopped. */
static size_t add_columns(GString *text, const LineStyle *style, const Line *line, size_t first)
{
    unsigned options = options_of(style);
    size_t i = first;
    for (; i < G_N_ELEMENTS(columns) && (i == first || columns[i].fact != FACT_NAME); i++) {
        Brief room;
        if (!(columns[i].options & options)) {
            continue;
        }
        if (line->continued) {
            line_add_cell(text, "", ABS(columns[i].width), CELL_LEFT);
        } else if (columns[i].fact < FACT_NAME) {
            line_add_decimal(text, number_of(columns[i].fact, line->row), columns[i].width,
                             columns[i].decimals);
        } else {
            line_add_cell(text, text_of(style, columns[i].fact, line->row, &room), columns[i].width,
                          CELL_CUT);
        }
        g_string_append_c(text, ' ');
    }
    return i;
}

static void add_place(GString *text, const LineStyle *style, const Line *line)
{
    if (style->queue_width > 0) {
        line_add_cell(text, line->instance, style->queue_width, CELL_CUT);
        g_string_append_c(text, ' ');
    }
    if (style->each_slot) {
        line_add_cell(text, line->role, 6, CELL_LEFT);
    } else {
        line_add_number(text, (int64_t)line->slots, 5);
    }
    g_string_append_c(text, ' ');
    line_add_cell(text, line->tasks, line->tasks ? 0 : 7, CELL_LEFT);
}

/* Twins share their Waiting, and differ in nothing but id, spec, submit time and score. */
static bool ends_like(const JobRow *row, const JobRow *last)
{
    return last->view && row->view->waiting == last->view->waiting && row->spec == last->spec &&
           row->view->submit_ms / 1000 == last->view->submit_ms / 1000;
}

void job_columns_print(const LineStyle *style, const Line *line)
{
    LineMemory *memory = style->memory;
    if (!memory->line) {
        memory->line = g_string_new(NULL);
        memory->tail = g_string_new(NULL);
    }
    print_repeated(' ', style->indent);
    size_t name = add_columns(memory->line, style, line, 0);
    if (!ends_like(line->row, &memory->row)) {
        add_columns(g_string_truncate(memory->tail, 0), style, line, name);
        add_place(memory->tail, style, line);
    }
    bool is_plain = line->row->view->waiting && !line->tasks && !style->tickets;
    memory->row = is_plain ? *line->row : (JobRow){0};
    line_add(memory->line, memory->tail->str, memory->tail->len);
    line_print(memory->line);
    if (line->consumer) {
        print_consumer(line);
    }
    putchar_unlocked('\n');
}

void job_columns_write(const LineStyle *style, const Line *line)
{
    Xml *xml = style->xml;
    const JobRow *row = line->row;
    const char *time_tag = is_running(row->view) ? "JAT_start_time" : "JB_submission_time";
    for (size_t i = 0; i < G_N_ELEMENTS(elements); i++) {
        Fact fact = elements[i].fact;
        Brief room;
        if (!(elements[i].options & options_of(style))) {
            continue;
        }
        if (fact < FACT_NAME) {
            xml_decimal(xml, elements[i].tag, number_of(fact, row), elements[i].decimals);
        } else if (fact < FACT_TIME) {
            xml_text(xml, elements[i].tag, text_of(style, fact, row, &room));
        } else if (time_ms_of(fact, row)) {
            xml_time(xml, text_or(elements[i].tag, time_tag), time_ms_of(fact, row));
        }
    }
    if (style->queue_width > 0) {
        xml_text(xml, "queue_name", line->instance);
    }
    if (style->each_slot && is_running(row->view)) {
        xml_text(xml, "master", line->role);
    }
    xml_number(xml, "slots", (int64_t)line->slots);
    if (line->tasks) {
        xml_text(xml, "tasks", line->tasks);
    }
}
