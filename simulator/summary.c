#include "simulator/summary.h"

#include "clients/report/print.h"
#include "common/text.h"
#include "common/units.h"

/* A shorter job's slowdown counts as if it had run this long, or a few would outweigh all others.
 */
enum { LEAST_RUN_S = 10, MOST_NAME = 32 };

static void part_free(void *part)
{
    g_array_unref(((Part *)part)->waits_s);
    g_free(part);
}

static int kind_of(const char *name)
{
    return g_str_equal(name, "all") ? 0 : g_str_has_prefix(name, "class ") ? 1 : 2;
}

static int by_name(const void *one, const void *other, G_GNUC_UNUSED void *data)
{
    int kinds = kind_of(one) - kind_of(other);
    return kinds != 0 ? kinds : text_compare_naturally(one, other);
}

static void add_job(Trial *trial, const char *kind, const char *name, const Work *work, guint index)
{
    g_autofree char *key = g_strconcat(kind, name, NULL);
    Part *part = g_tree_lookup(trial->parts, key);
    if (!part) {
        part = g_new(Part, 1);
        *part = (Part){.waits_s = g_array_new(FALSE, FALSE, sizeof(double))};
        g_tree_insert(trial->parts, g_steal_pointer(&key), part);
    }
    const Result *result = &trial->schedule.results[index];
    part->figures[FIGURE_UTILISATION] += trial->schedule.slot_s[index];
    part->figures[FIGURE_PREEMPTIONS] += result->preemptions;
    part->figures[result->start_ms == 0 ? FIGURE_NEVER_STARTED : FIGURE_JOBS]++;
    if (result->start_ms != 0) {
        double run_s = (double)result->ran_ms / 1000;
        double wait_s = (double)(result->end_ms - work->submit_ms) / 1000 - run_s;
        g_array_append_val(part->waits_s, wait_s);
        part->figures[FIGURE_MEAN_WAIT] += wait_s;
        part->figures[FIGURE_SLOWDOWN] += MAX(1, (wait_s + run_s) / MAX(run_s, LEAST_RUN_S));
    }
}

static int by_value(const void *left, const void *right)
{
    double one = *(const double *)left;
    double other = *(const double *)right;
    return (one > other) - (one < other);
}

static gboolean finish_part(G_GNUC_UNUSED void *name, void *value, void *capacity_s)
{
    Part *part = value;
    guint jobs = part->waits_s->len;
    part->figures[FIGURE_UTILISATION] /= *(const double *)capacity_s;
    if (jobs > 0) {
        g_array_sort(part->waits_s, by_value);
        part->figures[FIGURE_MEAN_WAIT] /= jobs;
        part->figures[FIGURE_SLOWDOWN] /= jobs;
        part->figures[FIGURE_LONG_WAIT] =
            g_array_index(part->waits_s, double, ((uint64_t)jobs * 95 + 99) / 100 - 1);
        part->figures[FIGURE_LONGEST_WAIT] = g_array_index(part->waits_s, double, jobs - 1);
    }
    return FALSE;
}

void trial_summarise(Trial *trial, const Workload *workload)
{
    const Replayed *schedule = &trial->schedule;
    trial->parts = g_tree_new_full(by_name, NULL, g_free, part_free);
    int64_t span_ms = 1;
    for (guint i = 0; i < workload->jobs.len; i++) {
        const Work *work = &workload->jobs.val[i];
        span_ms = MAX(span_ms, schedule->results[i].end_ms - workload->jobs.val[0].submit_ms);
        add_job(trial, "all", "", work, i);
        if (text_is_set(schedule->results[i].class_name)) {
            add_job(trial, "class ", schedule->results[i].class_name, work, i);
        }
        if (text_is_set(work->account)) {
            add_job(trial, "account ", work->account, work, i);
        }
    }
    g_tree_foreach(trial->parts, finish_part,
                   &(double){(double)span_ms / 1000 * (double)schedule->slots});
}

void trial_clear(Trial *trial)
{
    schedule_clear(&trial->schedule);
    g_clear_pointer(&trial->parts, g_tree_unref);
}

static gboolean add_to_tree(void *name, void *part, void *tree)
{
    g_tree_insert(tree, name, part);
    return FALSE;
}

static gboolean add_to_list(void *name, G_GNUC_UNUSED void *part, void *list)
{
    g_ptr_array_add(list, name);
    return FALSE;
}

GPtrArray *trials_list_parts(const Trial *trials, guint count)
{
    g_autoptr(GTree) all = g_tree_new_with_data(by_name, NULL);
    for (guint i = 0; i < count; i++) {
        g_tree_foreach(trials[i].parts, add_to_tree, all);
    }
    GPtrArray *names = g_ptr_array_new();
    g_tree_foreach(all, add_to_list, names);
    return names;
}

const char *figure_name(Figure figure)
{
    static const char *const names[FIGURES] = {"jobs",         "mean wait", "95% wait",
                                               "longest wait", "slowdown",  "utilisation",
                                               "preempted",    "never ran"};
    return names[figure];
}

char *figure_format(Figure figure, double value)
{
    switch (figure) {
    case FIGURE_MEAN_WAIT:
    case FIGURE_LONG_WAIT:
    case FIGURE_LONGEST_WAIT:
        return g_strdup(units_time(llround(value)).text);
    case FIGURE_SLOWDOWN:
        return g_strdup_printf("%.1f", value);
    case FIGURE_UTILISATION:
        return g_strdup_printf("%.1f%%", 100 * value);
    default:
        return g_strdup_printf("%.0f", value);
    }
}

static void print_row(const char *name, int width, const Trial *trial, int trial_width)
{
    const Part *part = trial ? g_tree_lookup(trial->parts, name) : NULL;
    print_column(trial ? name : "", width, CELL_CUT_PLUS);
    if (trial_width > 0) {
        print_column(trial ? trial->name : "", trial_width, CELL_CUT_PLUS);
    }
    for (Figure figure = 0; figure < FIGURES; figure++) {
        g_autofree char *text = part ? figure_format(figure, part->figures[figure]) : NULL;
        int column = MAX((int)strlen(figure_name(figure)), 8) + 2;
        print_cell(trial ? text_or(text, "-") : figure_name(figure), column, CELL_RIGHT);
    }
    putchar('\n');
}

void trials_print(const Trial *trials, guint count)
{
    g_autoptr(GPtrArray) names = trials_list_parts(trials, count);
    size_t width = 0;
    size_t trial_width = 0;
    for (guint i = 0; i < names->len; i++) {
        width = MAX(width, MIN(strlen(names->pdata[i]), MOST_NAME));
    }
    for (guint i = 0; count > 1 && i < count; i++) {
        trial_width = MAX(trial_width, MIN(strlen(trials[i].name), MOST_NAME));
    }
    print_row("", (int)width, NULL, (int)trial_width);
    for (guint i = 0; i < names->len; i++) {
        for (const Trial *trial = trials; trial < trials + count; trial++) {
            print_row(names->pdata[i], (int)width, trial, (int)trial_width);
        }
    }
}
