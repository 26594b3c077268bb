/* sprio.c - shows the parts of waiting jobs' priorities as Slurm does.
 *
 * PRIORITY is the sum of the other columns less NICE. A job's own priority is neutral at half its
 * weight: that half is in SITE, and NICE is what the job falls short of it.
 */
#include "clients/report/ranking.h"
#include "clients/slurm/status/job_search.h"
#include "common/job_spec.h"
#include "common/text.h"

typedef enum { AGE, ASSOC, FAIRSHARE, JOBSIZE, PARTITION, QOS, TRES, PARTS } Part;

static const struct {
    char letter; /* of its factor; the capital gives its points */
    unsigned factors;
} parts[PARTS] = {
    [AGE] = {'a', FACTOR_BIT(AGE)},
    [ASSOC] = {'b', FACTOR_BIT(FUNCTIONAL) | FACTOR_BIT(OVERRIDE)},
    [FAIRSHARE] = {'f', FACTOR_BIT(FAIR_SHARE)},
    [JOBSIZE] = {'j', FACTOR_BIT(SIZE)},
    [PARTITION] = {'p', FACTOR_BIT(QUEUE)},
    [QOS] = {'q', FACTOR_BIT(CLASS)},
    [TRES] = {'t', FACTOR_BIT(URGENCY)},
};

/* Those below FACT_SITE are JobFacts. */
enum { FACT_SITE = JOB_STATISTICS, FACT_NICE, FACT_FACTORS, FACT_POINTS = FACT_FACTORS + PARTS };

#define PART_FIELDS(name, part, factor, points)                                                    \
    {name "Normalized", FACT_FACTORS + (part), "", factor, #part},                                 \
    {                                                                                              \
        name, FACT_POINTS + (part), "", points, #part                                              \
    }

static const Field fields[] = {
    {"JobId", JOB_NUMBER, "", 'i', "JOBID"},
    {"Partition", JOB_PARTITION, "", 'r', "PARTITION"},
    {"UserName", JOB_USER, "", 'u', "USER"},
    {"Account", JOB_ACCOUNT, "", 'o', "ACCOUNT"},
    {"QOSName", JOB_QOS, "", 'n', "QOSNAME"},
    {"Cluster", NO_FACT, CLUSTER_NAME, 'c', "CLUSTER"},
    {"PriorityNormalized", JOB_PRIORITY_FRACTION, "", 'y', "PRIORITY"},
    {"Priority", JOB_PRIORITY, "", 'Y', "PRIORITY"},
    {"Site", FACT_SITE, "", 'S', "SITE"},
    {"Nice", FACT_NICE, "", 'N', "NICE"},
    PART_FIELDS("Age", AGE, 'a', 'A'),
    PART_FIELDS("Assoc", ASSOC, 'b', 'B'),
    PART_FIELDS("FairShare", FAIRSHARE, 'f', 'F'),
    PART_FIELDS("JobSize", JOBSIZE, 'j', 'J'),
    PART_FIELDS("Queue", PARTITION, 'p', 'P'),
    PART_FIELDS("QOS", QOS, 'q', 'Q'),
    PART_FIELDS("TRES", TRES, 't', 'T'),
};

typedef struct {
    JobSearch search;
    const char *letters;
    const char *order;
    bool no_header;
    bool is_long;
    bool normalized;
    bool weights_only;
    Ranking weights;
} Sprio;

static int64_t write_weight(const Ranking *weights, int fact, GString *text)
{
    if (fact < FACT_FACTORS) {
        return write_text(text, fact == JOB_NUMBER ? "Weights" : fact == FACT_SITE ? "1" : "");
    }
    Part part = (fact - FACT_FACTORS) % PARTS;
    write_text(text, part == TRES ? "urgency=" : "");
    return write_number(text, to_points(ranking_weight(weights, parts[part].factors)));
}

/* The item is a JobRow, which is empty in the line of the weights. */
static int64_t write_fact(const void *context, const void *item, int fact, GString *text)
{
    const Sprio *sprio = context;
    const JobRow *row = item;
    if (!row->view) {
        return write_weight(&sprio->weights, fact, text);
    }
    if (fact < FACT_SITE) {
        return job_write_fact(&sprio->search.context, row, fact, text);
    }
    const Ranking *ranking = row->view->ranking;
    double neutral = ranking_weight(ranking, FACTOR_BIT(PRIORITY)) * job_priority_rank(0);
    if (fact < FACT_FACTORS) {
        return write_number(
            text,
            to_points(fact == FACT_SITE ? neutral + ranking_score(ranking, FACTOR_BIT(DEADLINE))
                                        : neutral - ranking_score(ranking, FACTOR_BIT(PRIORITY))));
    }
    Part part = (fact - FACT_FACTORS) % PARTS;
    write_text(text, part == TRES ? "urgency=" : "");
    if (fact >= FACT_POINTS) {
        return write_number(text, to_points(ranking_score(ranking, parts[part].factors)));
    }
    double factor = ranking_mean(ranking, parts[part].factors);
    g_string_append_printf(text, "%.7f", factor);
    return to_points(factor * POINTS);
}

static const FieldTable table = {"job", write_fact, fields, G_N_ELEMENTS(fields)};

static void print_fields(void)
{
    puts("\nFields, for --format and --sort:");
    for (size_t i = 0; i < table.count; i++) {
        command_print_help(brief("%%%c", fields[i].letter).text, fields[i].name);
    }
}

#define AT(field) offsetof(Sprio, field)
static const Switch switches[] = {
    {"clusters", 'M', "CLUSTER", take_cluster, 0, "this cluster"},
    {"federation", 0, NULL, NULL, 0, "Rota has no federations; ROTA_QMASTER names another cluster"},
    {"format", 'o', "%[.][WIDTH]LETTER...", take_text, AT(letters), "columns, by letter"},
    {"jobs", 'j', "[JOB,...]", take_jobs, AT(search), "only these jobs"},
    {"local", 0, NULL, take_nothing, 0, "only this cluster, as always"},
    {"long", 'l', NULL, take_flag, AT(is_long), "every part, with or without a weight"},
    {"noheader", 'h', NULL, take_flag, AT(no_header), "leave out the titles"},
    {"norm", 'n', NULL, take_flag, AT(normalized), "the factors, from 0 to 1, before weighting"},
    {"partition", 'p', "NAME,...", take_list, AT(search.wanted[BY_PARTITION]),
     "only jobs in these partitions"},
    {"sibling", 0, NULL, NULL, 0, "Rota has no federations; ROTA_QMASTER names another cluster"},
    {"sort", 'S', "LETTER,...", take_text, AT(order), "the order; - reverses. The default is i"},
    {"user", 'u', "USER,...", take_users, AT(search.users), "only these users' jobs"},
    {"verbose", 'v', NULL, NULL, 0, "there is no trace to show; rota why explains a wait"},
    {"weights", 'w', NULL, take_flag, AT(weights_only), "the weight of each part, and no jobs"},
};

static const Command command = {"sprio",     DIALECT_SLURM, switches, G_N_ELEMENTS(switches),
                                "[JOB,...]", print_fields};

static char *usual_format(const Sprio *sprio)
{
    bool normalized = sprio->normalized;
    GString *format = g_string_new("%.15i %9r");
    g_string_append(format, sprio->is_long || sprio->search.users.len > 0 ? " %.8u" : "");
    g_string_append(format, normalized ? " %10y" : " %.10Y %.10S");
    for (Part part = 0; part < PARTS; part++) {
        char letter = parts[part].letter;
        if (part == TRES && sprio->is_long && !normalized) {
            g_string_append(format, " %.11N");
        }
        if (sprio->is_long || ranking_weight(&sprio->weights, parts[part].factors) != 0) {
            g_string_append_printf(format, " %%%s%d%c", normalized ? "" : ".",
                                   part == TRES ? 20 : 10,
                                   normalized ? letter : g_ascii_toupper(letter));
        }
    }
    return g_string_free(format, FALSE);
}

/* Keeps one row of each job that may start. */
static bool is_ranked(const JobRow *row, const void *seen)
{
    const JobView *view = row->view;
    return view->waiting && view->ranking && !view->holds && !view->waiting->blocked &&
           view->waiting->cause != WAIT_BEGIN_TIME &&
           g_hash_table_add((GHashTable *)seen, GUINT_TO_POINTER(view->job));
}

static bool find_jobs(Sprio *sprio, Client *client, const Layout *layout, GError **error)
{
    Listing *rows = &sprio->search.rows;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    if (sprio->weights_only) {
        WIRE_PUSH(rows);
        return true;
    }
    if (!job_search_run(&sprio->search, client, error)) {
        return false;
    }
    listing_filter(rows, is_ranked, seen);
    const char *order = text_or(sprio->order, text_or(g_getenv("SPRIO_SORT"), "i"));
    return layout_sort(layout, order, rows->val, rows->len, sizeof *rows->val, error);
}

static bool run(Sprio *sprio, GError **error)
{
    g_autoptr(Client) client = client_new();
    g_auto(Config) config = {0};
    if (!client_call(client, PROC_GET_CONFIG, &(ConfigQuery){true}, &config, error)) {
        return false;
    }
    sprio->weights = ranking_of_config(&config);
    g_autofree char *usual = usual_format(sprio);
    const char *format = text_or(sprio->letters, text_or(g_getenv("SPRIO_FORMAT"), usual));
    g_auto(Layout) layout = {.table = &table, .context = sprio};
    if (!layout_parse_letters(&layout, format, error) ||
        !find_jobs(sprio, client, &layout, error)) {
        return false;
    }
    if (sprio->search.jobs.len > 0 && sprio->search.rows.len == 0) {
        puts("Unable to find jobs matching user/id(s) specified");
        return true;
    }
    if (!sprio->no_header) {
        layout_print(&layout, NULL);
    }
    WIRE_EACH (row, &sprio->search.rows) {
        layout_print(&layout, row);
    }
    return true;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(TextList) operands = {0};
    Sprio sprio = {.search.ranking = true};
    bool succeeded = command_parse(&command, argv, &sprio, &operands, &error) &&
                     job_search_take_operands(&sprio.search, &operands, &error) &&
                     run(&sprio, &error);
    job_search_clear(&sprio.search);
    return command_finish(&command, succeeded, error);
}
