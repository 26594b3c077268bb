/* squeue.c - lists jobs as Slurm does. */
#include "clients/report/stash.h"
#include "clients/slurm/status/commands/json.h"
#include "clients/slurm/status/commands/squeue_fields.h"
#include "common/job_spec.h"
#include "common/text.h"
#include "common/units.h"

#include <string.h>

typedef struct {
    JobSearch search;
    const char *letters;
    const char *names;
    const char *order;
    uint32_t interval_s;
    bool no_header;
    bool is_long;
    bool starts;
    bool each_task;
    bool each_partition;
    bool steps;
    bool json;
} Squeue;

static bool take_own_user(void *field, G_GNUC_UNUSED const char *value, GError **error)
{
    return take_list(field, g_get_user_name(), error);
}

static bool take_steps(void *field, const char *value, GError **error)
{
    Squeue *squeue = field;
    squeue->steps = true;
    return take_jobs(&squeue->search, value, error);
}

static void print_fields(void)
{
    fields_print_help(&squeue_job_fields);
    fields_print_help(&squeue_step_fields);
}

#define AT(field) offsetof(Squeue, field)
static const Switch switches[] = {
    {"account", 'A', "ACCOUNT,...", take_list, AT(search.wanted[BY_ACCOUNT]),
     "only these accounts"},
    {"all", 'a', NULL, take_nothing, 0, "all partitions, as always"},
    {"array", 'r', NULL, take_flag, AT(each_task), "a line for each waiting task of an array"},
    {"array-unique", 0, NULL, take_nothing, 0, "fold only tasks that wait alike, as always"},
    {"clusters", 'M', "CLUSTER", take_cluster, 0, "this cluster"},
    {"federation", 0, NULL, NULL, 0, "Rota has no federations; ROTA_QMASTER names another cluster"},
    {"format", 'o', "%[.][WIDTH]LETTER...", take_text, AT(letters), "columns, by letter"},
    {"Format", 'O', "NAME[:[.][WIDTH]],...", take_text, AT(names), "columns, by name"},
    {"hide", 0, NULL, take_nothing, 0, "leave out hidden partitions, of which there are none"},
    {"iterate", 'i', "SECONDS", take_count, AT(interval_s), "list again at this interval"},
    {"jobs", 'j', "[JOB,...]", take_jobs, AT(search), "only these jobs or tasks"},
    {"json", 0, NULL, take_flag, AT(json), "all about each job, as JSON"},
    {"licenses", 'L', "LICENSE,...", take_list, AT(search.wanted[BY_LICENSE]),
     "only jobs that ask for these licenses"},
    {"local", 0, NULL, take_nothing, 0, "only this cluster, as always"},
    {"long", 'l', NULL, take_flag, AT(is_long), "add the time limit, and spell out the state"},
    {"me", 0, NULL, take_own_user, AT(search.users), "only your own jobs"},
    {"name", 'n', "NAME,...", take_list, AT(search.wanted[BY_NAME]), "only jobs of these names"},
    {"noconvert", 0, NULL, take_flag, AT(search.context.notation.unconverted), "memory in MiB"},
    {"nodelist", 'w', "NODES", take_hosts, AT(search.hosts), "only jobs on these nodes"},
    {"noheader", 'h', NULL, take_flag, AT(no_header), "leave out the titles"},
    {"partition", 'p', "NAME,...", take_list, AT(search.wanted[BY_PARTITION]),
     "only jobs in these partitions"},
    {"priority", 'P', NULL, take_flag, AT(each_partition),
     "a line for each partition that a job waits for"},
    {"qos", 'q', "CLASS,...", take_list, AT(search.wanted[BY_QOS]), "only these classes"},
    {"reservation", 'R', "NAME,...", take_list, AT(search.wanted[BY_RESERVATION]),
     "only jobs in these reservations"},
    {"sibling", 0, NULL, NULL, 0, "Rota has no federations; ROTA_QMASTER names another cluster"},
    {"sort", 'S', "LETTER,...", take_text, AT(order),
     "the order; - reverses. The default is P,t,-p"},
    {"start", 0, NULL, take_flag, AT(starts), "waiting jobs, with their earliest start"},
    {"states", 't', "STATE,...", take_states, AT(search), "only these states, or all"},
    {"steps", 's', "[STEP,...]", take_steps, 0, "list running steps instead of jobs"},
    {"user", 'u', "USER,...", take_users, AT(search.users), "only these users' jobs"},
    {"users", 0, "USER,...", take_users, AT(search.users), "as --user"},
    {"verbose", 'v', NULL, NULL, 0, "there is no trace to show; --long shows more of a job"},
    {"yaml", 0, NULL, NULL, 0, "use --json, which any reader of YAML takes"},
};

static const Command command = {"squeue",    DIALECT_SLURM, switches, G_N_ELEMENTS(switches),
                                "[JOB,...]", print_fields};

static bool choose_columns(const Squeue *squeue, Layout *layout, GError **error)
{
    const char *letters = squeue->letters;
    const char *names = squeue->names;
    if (letters && names) {
        return error_set(error, ROTA_ERROR_INVALID, "give --format or --Format, and not both");
    }
    if (!letters && !names && squeue->steps) {
        letters = "%.15i %.8j %.9P %.8u %.9M %N";
    } else if (!letters && !names && squeue->starts) {
        letters = "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
    } else if (!letters && !names && squeue->is_long) {
        letters = "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R";
    } else if (!letters && !names) {
        letters = g_getenv("SQUEUE_FORMAT");
        names = letters ? NULL : g_getenv("SQUEUE_FORMAT2");
    }
    return names ? layout_parse_names(layout, names, error)
                 : layout_parse_letters(
                       layout, text_or(letters, "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R"), error);
}

static bool is_shown(const JobRow *row, const void *settings)
{
    const Squeue *squeue = settings;
    return row->view->waiting || !squeue->starts || squeue->search.ended;
}

typedef struct {
    const Squeue *squeue;
    Layout *layout;
    guint count; /* of rows so far */
} Printer;

static void print_one(Printer *printer, const JobRow *row)
{
    if (printer->squeue->json) {
        json_add(json_of_queued_job(printer->layout->context, row), printer->count++ == 0);
    } else {
        layout_print(printer->layout, row);
    }
}

static void print_tasks(Printer *printer, const JobRow *row)
{
    if (!printer->squeue->each_task || !row->view->waiting || !job_spec_is_array(row->spec)) {
        print_one(printer, row);
        return;
    }
    JobView one = *row->view;
    EACH_TASK (task, &row->view->tasks) {
        one.tasks = (RangeList){.len = 1, .val = &(Range){task, task, 1}};
        print_one(printer, &(JobRow){&one, row->spec});
    }
}

static void print_row(Printer *printer, const JobRow *row)
{
    const JobSearch *search = &printer->squeue->search;
    const TextList *wanted = &search->wanted[BY_PARTITION];
    if (!printer->squeue->each_partition || !row->view->waiting) {
        print_tasks(printer, row);
        return;
    }
    JobSpec one = *row->spec;
    WIRE_EACH (queue, &search->context.cluster.queues) {
        one.needs.queues = (TextList){1, &queue->name};
        if (job_may_use(&search->context.cluster, &row->spec->needs, queue) &&
            (wanted->len == 0 || text_list_contains(wanted, queue->name))) {
            print_tasks(printer, &(JobRow){row->view, &one});
        }
    }
}

/* A job's script comes after its numbered steps. */
static void list_steps(const JobSearch *search, Listing *steps)
{
    WIRE_EACH (job, &search->rows) {
        guint first = steps->len;
        job_search_add_steps(search, job, steps);
        if (steps->len > first && steps->val[first].view->running->step == 0) {
            JobRow script = steps->val[first];
            memmove(&steps->val[first], &steps->val[first + 1],
                    (steps->len - first - 1) * sizeof script);
            steps->val[steps->len - 1] = script;
        }
    }
    listing_filter(steps, row_is_live, NULL);
}

/* Slurm objects only when the one job that was named is unknown. */
static bool check_known(const JobSearch *search, Client *client, GError **error)
{
    if (search->known || search->jobs.len != 1) {
        return true;
    }
    g_auto(Listing) rows = {0};
    JobQuery query = {.jobs = {.len = 1, .val = &search->jobs.val->job}};
    return listing_fetch(&rows, client, PROC_LIST, &query, error) &&
           listing_fetch(&rows, client, PROC_HISTORY, &query, error) &&
           (rows.len > 0 || complain(error, "slurm_load_jobs error: Invalid job id specified"));
}

static void print_titles(const Squeue *squeue, Layout *layout)
{
    if (squeue->json) {
        json_begin("jobs", false);
    } else if (!squeue->no_header) {
        if (squeue->is_long || squeue->interval_s) {
            puts(brief_time(TIME_IN_WORDS, squeue->search.context.now_ms).text);
        }
        layout_print(layout, NULL);
    }
}

static bool list_rows(Squeue *squeue, Client *client, Layout *layout, const char *order,
                      GError **error)
{
    JobSearch *search = &squeue->search;
    g_auto(Listing) steps = {0};
    Listing *rows = squeue->steps ? &steps : &search->rows;
    if (!job_search_run(search, client, error) || !check_known(search, client, error)) {
        return false;
    }
    listing_filter(&search->rows, is_shown, squeue);
    if (squeue->steps) {
        list_steps(search, &steps);
    }
    if (!layout_sort(layout, order, rows->val, rows->len, sizeof(JobRow), error)) {
        return false;
    }
    print_titles(squeue, layout);
    Printer printer = {squeue, layout};
    WIRE_EACH (row, rows) {
        print_row(&printer, row);
    }
    if (squeue->json) {
        json_end();
    }
    return true;
}

typedef struct {
    Printer printer;
    Sorter *sorter;
    Stash *stash;
} Lines;

static bool stash_page(Listing *page, void *data, G_GNUC_UNUSED GError **error)
{
    Lines *lines = data;
    const Squeue *squeue = lines->printer.squeue;
    const JobRow *previous = NULL;
    WIRE_EACH (row, page) {
        if (!is_shown(row, squeue)) {
            continue;
        }
        if (squeue->each_partition) {
            print_row(&lines->printer, row);
        } else {
            layout_print_after(lines->printer.layout, row, previous);
        }
        stash_cut(lines->stash);
        sorter_add(lines->sorter, row, previous);
        previous = row;
    }
    return true;
}

/* The same output, in far less memory. */
static bool list_lines(Squeue *squeue, Client *client, Layout *layout, const char *order,
                       GError **error)
{
    g_autoptr(Sorter) sorter = sorter_new(layout, order, error);
    g_autoptr(Stash) stash = stash_open();
    Lines lines = {{squeue, layout}, sorter, stash};
    if (!sorter || !job_search_walk(&squeue->search, client, stash_page, &lines, error)) {
        return false;
    }
    stash_close(stash);
    print_titles(squeue, layout);
    const IdList *ranks = sorter_sort(sorter);
    WIRE_EACH (rank, ranks) {
        stash_show(stash, *rank);
    }
    return true;
}

static bool list_once(Squeue *squeue, Client *client, Layout *layout, GError **error)
{
    JobSearch *search = &squeue->search;
    const char *order = text_or(squeue->order, squeue->steps    ? "P,i"
                                               : squeue->starts ? "S"
                                                                : "P,t,-Q");
    search->since_ms = search->jobs.len > 0 ? 0 : units_now_ms() - RECENTLY_MS;
    bool keeps_rows = search->steps || search->jobs.len > 0 || squeue->each_task;
    return (keeps_rows ? list_rows : list_lines)(squeue, client, layout, order, error);
}

/* A variable counts unless its option was given. */
static bool read_variables(Squeue *squeue, GError **error)
{
    JobSearch *search = &squeue->search;
    const struct {
        const char *name;
        SwitchTake *take;
        void *field;
        bool is_given;
    } variables[] = {
        {"SQUEUE_ACCOUNT", take_list, &search->wanted[BY_ACCOUNT], search->wanted[BY_ACCOUNT].len},
        {"SQUEUE_ARRAY", take_flag, &squeue->each_task},
        {"SQUEUE_LICENSES", take_list, &search->wanted[BY_LICENSE], search->wanted[BY_LICENSE].len},
        {"SQUEUE_NAMES", take_list, &search->wanted[BY_NAME], search->wanted[BY_NAME].len},
        {"SQUEUE_PARTITION", take_list, &search->wanted[BY_PARTITION],
         search->wanted[BY_PARTITION].len},
        {"SQUEUE_PRIORITY", take_flag, &squeue->each_partition},
        {"SQUEUE_QOS", take_list, &search->wanted[BY_QOS], search->wanted[BY_QOS].len},
        {"SQUEUE_SORT", take_text, &squeue->order, squeue->order || squeue->steps},
        {"SQUEUE_STATES", take_states, search, search->ended},
        {"SQUEUE_USERS", take_users, &search->users, search->users.len},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *value = variables[i].is_given ? NULL : g_getenv(variables[i].name);
        if (text_is_set(value) && !variables[i].take(variables[i].field, value, error)) {
            g_prefix_error(error, "%s: ", variables[i].name);
            return false;
        }
    }
    return true;
}

static bool run(Squeue *squeue, const TextList *operands, GError **error)
{
    JobSearch *search = &squeue->search;
    if (squeue->steps && squeue->json) {
        return error_set(error, ROTA_ERROR_INVALID, "--json has no steps; use sacct --json");
    }
    g_auto(Layout) layout = {.table = squeue->steps ? &squeue_step_fields : &squeue_job_fields,
                             .context = &search->context};
    if (!job_search_take_operands(search, operands, error) || !read_variables(squeue, error) ||
        !choose_columns(squeue, &layout, error)) {
        return false;
    }
    search->steps = squeue->steps || squeue->json;
    search->forecast = squeue->starts || squeue->json;
    WIRE_EACH (column, &layout) {
        int fact = column->field ? column->field->fact : NO_FACT;
        search->steps |= fact == JOB_DERIVED_WAIT_STATUS;
        search->forecast |= fact == JOB_EXPECTED_START || fact == JOB_EXPECTED_NODES;
    }
    g_autoptr(Client) client = client_new();
    do {
        if (!list_once(squeue, client, &layout, error)) {
            return false;
        }
    } while (command_pause(squeue->interval_s));
    return true;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(TextList) operands = {0};
    Squeue squeue = {0};
    print_expect_much();
    bool succeeded = command_parse(&command, argv, &squeue, &operands, &error) &&
                     run(&squeue, &operands, &error);
    job_search_clear(&squeue.search);
    return command_finish(&command, succeeded, error);
}
