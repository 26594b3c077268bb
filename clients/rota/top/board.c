#include "clients/rota/top/board.h"

#include "clients/report/job_row.h"
#include "clients/report/print.h"
#include "common/host_condition.h"
#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/text.h"
#include "common/units.h"

#include <string.h>

/* No more pages are asked for once there are so many, however long the queue is. */
enum { ENOUGH_ROWS = 1000, BAR_WIDTH = 10, MAX_NAME_WIDTH = 24 };

void board_clear(Board *board)
{
    g_clear_pointer(&board->summary, g_free);
    for (Pane pane = 0; pane < PANES; pane++) {
        wire_clear_TextList(&board->panes[pane]);
    }
}

G_GNUC_PRINTF(2, 3) static void add_line(TextList *lines, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    *WIRE_PUSH(lines) = text_printable(g_strchomp(line));
}

static Brief gauge(uint64_t used, uint64_t all)
{
    char bar[BAR_WIDTH + 1] = {0};
    uint64_t filled = all ? (MIN(used, all) * BAR_WIDTH + all - 1) / all : 0;
    memset(memset(bar, '.', BAR_WIDTH), '#', filled);
    return brief("[%s] %" G_GUINT64_FORMAT "/%" G_GUINT64_FORMAT, bar, used, all);
}

static void add_queues(const ClusterView *cluster, TextList *lines)
{
    int width = (int)strlen("QUEUE");
    WIRE_EACH (queue, &cluster->queues) {
        width = MAX(width, (int)strlen(queue->name));
    }
    add_line(lines, "%-*s  %-26s %11s  %s", width, "QUEUE", "SLOTS", "OPEN HOSTS", "TIME LIMIT");
    WIRE_EACH (queue, &cluster->queues) {
        uint64_t used = 0;
        uint64_t slots = 0;
        guint open = 0;
        WIRE_EACH (instance, &queue->hosts) {
            const HostView *host =
                instance->host < cluster->hosts.len ? &cluster->hosts.val[instance->host] : NULL;
            used += instance->slots_used;
            slots += instance->slots;
            open += host && host->up && !host->drain && instance->state == 0;
        }
        add_line(lines, "%-*s  %-26s %11s  %s%s", width, queue->name, gauge(used, slots).text,
                 brief("%u/%u", open, queue->hosts.len).text,
                 queue->max_runtime_s == UNLIMITED ? "none" : units_time(queue->max_runtime_s).text,
                 queue->is_closed ? "  (closed)" : "");
    }
}

static void add_host(const HostView *host, int width, TextList *lines)
{
    const double gibibyte = 1 << 30;
    guint busy = 0;
    WIRE_EACH (gpu, &host->gpus) {
        busy += gpu->used[GPU_WHOLE] || gpu->used[GPU_SHARDS] || gpu->used[GPU_MPS];
    }
    add_line(
        lines, "%-*s  %-20s %13s %6s %5s  %s%s%s", width, host->name,
        gauge(host->slots_used, host->slots).text,
        brief("%.1f/%.0fG", (double)host->memory_used / gibibyte, (double)host->memory / gibibyte)
            .text,
        host->up ? brief("%.2f", host->load.averages[0]).text : "-",
        host->gpus.len ? brief("%u/%u", busy, host->gpus.len).text : "-",
        !host->up     ? (host_is_silent(host) ? "down" : host_condition_name(host_condition(host)))
        : host->drain ? "drained"
                      : "up",
        host->drain ? ": " : "", host->drain ? host->drain->reason : "");
}

/* Those that need a look come first, as a screen holds few of a large cluster's. */
static void add_hosts(const ClusterView *cluster, Board *board)
{
    TextList *lines = &board->panes[PANE_HOSTS];
    int width = (int)strlen("HOST");
    uint64_t used = 0;
    uint64_t slots = 0;
    guint up = 0;
    WIRE_EACH (host, &cluster->hosts) {
        width = MAX(width, (int)strlen(host->name));
        up += host->up;
        used += host->up ? host->slots_used : 0;
        slots += host->up ? host->slots : 0;
    }
    add_line(lines, "%-*s  %-20s %13s %6s %5s  %s", width, "HOST", "SLOTS", "MEMORY", "LOAD",
             "GPUS", "STATE");
    for (int is_well = 0; is_well <= 1; is_well++) {
        WIRE_EACH (host, &cluster->hosts) {
            if ((!host_is_silent(host) && !host->drain) == is_well) {
                add_host(host, width, lines);
            }
        }
    }
    board->summary =
        g_strdup_printf("%s  hosts up %u/%u  slots %s", brief_time("%H:%M:%S", units_now_ms()).text,
                        up, cluster->hosts.len, gauge(used, slots).text);
}

static Brief name_job(const JobRow *row)
{
    const RangeList *tasks = &row->view->tasks;
    if (!job_spec_is_array(row->spec) || tasks->len == 0) {
        return brief("%u", row->view->job);
    }
    uint64_t count = ranges_count(tasks);
    return count == 1 ? brief("%u.%u", row->view->job, tasks->val->first)
                      : brief("%u x%" G_GUINT64_FORMAT, row->view->job, count);
}

/* Cuts or pads it, by the columns that a terminal gives its characters. */
static char *fit_name(const char *name)
{
    g_autofree char *shown = text_printable(name);
    const char *end = shown;
    int width = 0;
    for (; *end; end = g_utf8_next_char(end)) {
        gunichar character = g_utf8_get_char(end);
        int columns = g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
        if (width + columns > MAX_NAME_WIDTH) {
            break;
        }
        width += columns;
    }
    return g_strdup_printf("%.*s%*s", (int)(end - shown), shown, MAX_NAME_WIDTH - width, "");
}

static void add_job(const JobRow *row, TextList *lines)
{
    static const char *const states[] = {"waiting", "running", "paused", "ending", "ended"};
    const JobView *view = row->view;
    const Running *run = view->running;
    const Waiting *waiting = view->waiting;
    const char *state = waiting && waiting->error ? "error"
                        : waiting && view->holds  ? "held"
                                                  : states[MIN(view->state, TASK_ENDED)];
    g_autofree char *name = fit_name(row->spec->name);
    guint hosts = row_host_count(row);
    add_line(lines, "%-13s %s %-7s %5" G_GUINT64_FORMAT " %9s  %s%s", name_job(row).text, name,
             state, row_slots(row), run ? units_time(row_elapsed_s(row, units_now_ms())).text : "-",
             waiting ? waiting->reason : row_first_host(row),
             run && hosts > 1 ? brief(" +%u", hosts - 1).text : "");
}

static bool add_jobs(Client *client, const char *user, TextList *lines, GError **error)
{
    JobQuery query = {.users = {1, (char **)&user}};
    add_line(lines, "%-13s %-*s %-7s %5s %9s  %s", "JOB", MAX_NAME_WIDTH, "NAME", "STATE", "SLOTS",
             "TIME", "WHERE OR WHY");
    do {
        g_auto(JobPage) page = {0};
        if (!client_call(client, PROC_LIST, &query, &page, error)) {
            return false;
        }
        WIRE_EACH (view, &page.rows) {
            if (view->spec < page.specs.len) {
                add_job(&(JobRow){view, &page.specs.val[view->spec]}, lines);
            }
        }
        query.cursor = page.cursor;
    } while (query.cursor && lines->len < ENOUGH_ROWS);
    if (query.cursor) {
        add_line(lines, "Later jobs are not shown; qstat and squeue list them all.");
    }
    return true;
}

bool board_refresh(Board *board, Client *client, const char *user, GError **error)
{
    g_auto(Board) fresh = {0};
    g_auto(ClusterView) cluster = {0};
    if (!client_call(client, PROC_GET_CLUSTER, NULL, &cluster, error) ||
        !add_jobs(client, user, &fresh.panes[PANE_JOBS], error)) {
        return false;
    }
    add_queues(&cluster, &fresh.panes[PANE_QUEUES]);
    add_hosts(&cluster, &fresh);
    board_clear(board);
    *board = fresh;
    fresh = (Board){0};
    return true;
}
