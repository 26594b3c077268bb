#include "simulator/chart.h"

#include "common/text.h"

#include <stdio.h>

enum {
    WIDTH = 960,
    LEFT = 150,
    PLOT_WIDTH = 780,
    PLOT_HEIGHT = 130,
    PLOT_STEP = 195,
    TOP = 75,
    BUCKETS = 130,
    BAR = 11,
    MOST_PARTS = 12,
};

static const char *const colours[] = {"#0072b2", "#d55e00"};

typedef struct {
    GString *svg;
    const Trial *trials;
    guint count;
    int64_t start_ms;
    int64_t span_ms;
} Chart;

static void add_text(const Chart *chart, int x, int y, const char *style, const char *text)
{
    g_autofree char *shown = text_printable(text);
    g_autofree char *escaped = g_markup_escape_text(shown, -1);
    g_string_append_printf(chart->svg, "<text x='%d' y='%d' class='%s'>%s</text>\n", x, y, style,
                           escaped);
}

static void add_box(const Chart *chart, int x, int y, int width, int height, const char *colour)
{
    g_string_append_printf(chart->svg, "<rect x='%d' y='%d' width='%d' height='%d' fill='%s'/>\n",
                           x, y, width, height, colour);
}

/* The mean in each part of the time: of the jobs that wait, or of the percent of slots in use. */
static void find_means(const Chart *chart, const Replayed *schedule, bool of_queue,
                       double means[BUCKETS])
{
    for (guint i = 0; i + 1 < schedule->samples.len; i++) {
        const Sample *sample = &schedule->samples.val[i];
        double value = of_queue ? (double)sample->waiting_jobs
                                : 100.0 * (double)sample->busy_slots / (double)schedule->slots;
        double from =
            (double)(sample[0].time_ms - chart->start_ms) * BUCKETS / (double)chart->span_ms;
        double to =
            (double)(sample[1].time_ms - chart->start_ms) * BUCKETS / (double)chart->span_ms;
        for (int bucket = (int)from; bucket < BUCKETS && bucket < to; bucket++) {
            means[bucket] += value * (MIN(to, bucket + 1) - MAX(from, bucket));
        }
    }
}

static void add_axes(const Chart *chart, int top, double most, const char *unit)
{
    static const struct {
        const char *name;
        double ms;
    } units[] = {{"days", 86400e3}, {"h", 3600e3}, {"min", 60e3}, {"s", 1e3}};
    size_t time = 0;
    while (time + 1 < G_N_ELEMENTS(units) && (double)chart->span_ms < 4 * units[time].ms) {
        time++;
    }
    for (int tick = 0; tick <= 4; tick++) {
        int y = top + PLOT_HEIGHT - PLOT_HEIGHT * tick / 4;
        g_autofree char *value = g_strdup_printf("%.0f%s", most * tick / 4, unit);
        g_autofree char *moment = g_strdup_printf(
            "%.3g %s", (double)chart->span_ms * tick / 4 / units[time].ms, units[time].name);
        add_box(chart, LEFT, y, PLOT_WIDTH, 1, "#ddd");
        add_text(chart, LEFT - 8, y + 4, "end", value);
        add_text(chart, LEFT + PLOT_WIDTH * tick / 4, top + PLOT_HEIGHT + 17, "middle", moment);
    }
}

static void add_plot(const Chart *chart, int top, bool of_queue)
{
    double means[G_N_ELEMENTS(colours)][BUCKETS] = {0};
    double most = of_queue ? 4 : 100;
    for (guint i = 0; i < chart->count; i++) {
        find_means(chart, &chart->trials[i].schedule, of_queue, means[i]);
        for (int bucket = 0; of_queue && bucket < BUCKETS; bucket++) {
            most = MAX(most, 4 * ceil(means[i][bucket] / 4));
        }
    }
    add_text(chart, LEFT, top - 12, "title", of_queue ? "Jobs that wait" : "Slots in use");
    add_axes(chart, top, most, of_queue ? "" : "%");
    for (guint i = 0; i < chart->count; i++) {
        g_string_append_printf(chart->svg, "<polyline stroke='%s' points='", colours[i]);
        for (int bucket = 0; bucket < BUCKETS; bucket++) {
            g_string_append_printf(chart->svg, "%d,%ld ",
                                   LEFT + PLOT_WIDTH * (2 * bucket + 1) / (2 * BUCKETS),
                                   lround(top + PLOT_HEIGHT * (1 - means[i][bucket] / most)));
        }
        g_string_append(chart->svg, "'/>\n");
    }
}

static double figure_of(const Trial *trial, const char *name, Figure figure)
{
    const Part *part = g_tree_lookup(trial->parts, name);
    return part ? part->figures[figure] : 0;
}

static int classes_then_largest(const void *left, const void *right, void *trial)
{
    const char *one = *(char *const *)left;
    const char *other = *(char *const *)right;
    if (!g_str_has_prefix(one, "account ") || !g_str_has_prefix(other, "account ")) {
        return 0;
    }
    double lead =
        figure_of(trial, other, FIGURE_UTILISATION) - figure_of(trial, one, FIGURE_UTILISATION);
    return (lead > 0) - (lead < 0);
}

static int row_height(const Chart *chart)
{
    return (BAR + 1) * (int)chart->count + 9;
}

static void add_bars(const Chart *chart, const GPtrArray *names, Figure figure, int left, int top)
{
    enum { MOST_BAR = 120 };
    double most = 0;
    for (guint i = 0; i < names->len * chart->count; i++) {
        most = MAX(most, figure_of(&chart->trials[i % chart->count], names->pdata[i / chart->count],
                                   figure));
    }
    add_text(chart, left, top - 10, "title", figure_name(figure));
    for (guint i = 0; i < names->len * chart->count; i++) {
        guint trial = i % chart->count;
        double value = figure_of(&chart->trials[trial], names->pdata[i / chart->count], figure);
        int length = most > 0 ? (int)(MOST_BAR * value / most) : 0;
        int y = top + (int)(i / chart->count) * row_height(chart) + (int)trial * (BAR + 1);
        g_autofree char *text = figure_format(figure, value);
        add_box(chart, left, y, length, BAR, colours[trial]);
        add_text(chart, left + length + 5, y + BAR - 2, "small", text);
    }
}

/* Returns where they end. */
static int add_parts(const Chart *chart, int top)
{
    static const Figure shown[] = {FIGURE_MEAN_WAIT, FIGURE_LONGEST_WAIT, FIGURE_SLOWDOWN,
                                   FIGURE_UTILISATION};
    g_autoptr(GPtrArray) names = trials_list_parts(chart->trials, chart->count);
    g_ptr_array_sort_with_data(names, classes_then_largest, (void *)chart->trials);
    g_ptr_array_set_size(names, (int)MIN(names->len, MOST_PARTS));
    for (guint i = 0; i < names->len; i++) {
        add_text(chart, LEFT - 8, top + (int)i * row_height(chart) + row_height(chart) / 2, "end",
                 names->pdata[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
        add_bars(chart, names, shown[i], LEFT + (int)(i * PLOT_WIDTH / G_N_ELEMENTS(shown)), top);
    }
    return top + (int)names->len * row_height(chart);
}

bool chart_write(const char *path, const Trial *trials, guint count, GError **error)
{
    g_assert(count <= G_N_ELEMENTS(colours));
    g_autoptr(GString) svg = g_string_new(NULL);
    Chart chart = {svg, trials, count, trials[0].schedule.samples.val[0].time_ms, 1};
    for (guint i = 0; i < count; i++) {
        const Replayed *schedule = &trials[i].schedule;
        chart.span_ms =
            MAX(chart.span_ms,
                schedule->samples.val[schedule->samples.len - 1].time_ms - chart.start_ms);
        add_box(&chart, LEFT + (int)i * PLOT_WIDTH / 2, 20, 24, BAR, colours[i]);
        add_text(&chart, LEFT + (int)i * PLOT_WIDTH / 2 + 32, 30, "title", trials[i].name);
    }
    add_plot(&chart, TOP, false);
    add_plot(&chart, TOP + PLOT_STEP, true);
    int height = add_parts(&chart, TOP + 2 * PLOT_STEP) + 20;

    FILE *file = fopen(path, "we");
    if (!file) {
        return error_set_errno(error, "can't write %s", path);
    }
    fprintf(file,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d'>\n"
            "<style>text{font:12px sans-serif;fill:#333} .title{font-weight:bold} "
            ".small{font-size:10px} .end{text-anchor:end} .middle{text-anchor:middle} "
            "polyline{fill:none;stroke-width:1.5}</style>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n%s</svg>\n",
            WIDTH, height, WIDTH, height, svg->str);
    bool failed = ferror(file);
    return (fclose(file) == 0 && !failed) || error_set_errno(error, "can't write %s", path);
}
