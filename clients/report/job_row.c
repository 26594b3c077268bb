#include "clients/report/job_row.h"

#include "common/job_spec.h"
#include "common/path_template.h"
#include "common/ranges.h"
#include "common/text.h"

#include <pwd.h>
#include <string.h>

uint64_t row_slots(const JobRow *row)
{
    const Running *run = row->view->running;
    return run ? placement_slots(&run->placement) : needs_least_slots(&row->spec->needs);
}

uint32_t row_host_count(const JobRow *row)
{
    if (row->view->running) {
        return row->view->running->placement.shares.len;
    }
    const Needs *needs = &row->spec->needs;
    uint32_t count = MAX(1, MAX(needs->min_hosts, needs->required_hosts.len));
    if (needs->tasks_per_host > 0) {
        count = MAX(count, (needs_least_tasks(needs) - 1) / needs->tasks_per_host + 1);
    }
    return count;
}

const char *row_first_host(const JobRow *row)
{
    const Running *run = row->view->running;
    return run && run->placement.shares.len > 0 ? run->placement.shares.val[0].host : "";
}

int64_t row_elapsed_s(const JobRow *row, int64_t now_ms)
{
    const JobView *view = row->view;
    int64_t end_ms = view->ending ? view->ending->outcome.end_ms : now_ms;
    return view->running ? MAX(0, end_ms / 1000 - view->running->start_ms / 1000) : 0;
}

char *row_fill_path(const JobRow *row, const char *template, Dialect dialect)
{
    const JobView *view = row->view;
    bool is_array = job_spec_is_array(row->spec);
    char room[4096];
    struct passwd entry;
    struct passwd *owner = NULL;
    if (strstr(template, "{home}")) {
        getpwuid_r(view->owner.uid, &entry, room, sizeof room, &owner);
    }
    PathValues values = {
        .job = view->job,
        .alias = view->running && view->running->alias ? view->running->alias : view->job,
        .is_array = is_array,
        .task = ranges_count(&view->tasks) == 1 ? &view->tasks.val[0].first : NULL,
        .name = row->spec->name,
        .host = text_or(row_first_host(row), dialect == DIALECT_SLURM ? "%N" : "$HOSTNAME"),
        .user = view->owner.user,
        .home = owner ? owner->pw_dir : NULL,
    };
    char *path = path_template_fill(template, &values);
    if (values.task) {
        return path;
    }
    g_auto(GStrv) pieces = g_regex_split_simple("\\{task[^}]*\\}", path, G_REGEX_RAW, 0);
    g_free(path);
    return g_strjoinv(dialect == DIALECT_SLURM ? "%a" : "$TASK_ID", pieces);
}

bool job_id_parse(const char *text, uint32_t *job)
{
    guint64 number = 0;
    bool valid = g_ascii_string_to_unsigned(text, 10, 1, UINT32_MAX, &number, NULL);
    *job = number;
    return valid;
}

/* The first number of the range from `number` on. It may lie past the range's end. */
static uint64_t first_from(Range range, uint64_t number)
{
    return number <= range.first
               ? range.first
               : number + (range.step - (number - range.first) % range.step) % range.step;
}

void tasks_select(const RangeList *tasks, const RangeList *wanted, RangeList *selected)
{
    WIRE_EACH (range, tasks) {
        for (uint64_t task = range->first; task <= range->last;) {
            /* A stretch from this task on is wanted, or else none is before `next`. */
            uint64_t last = 0;
            uint64_t next = (uint64_t)range->last + 1;
            bool is_wanted = false;
            WIRE_EACH (other, wanted) {
                uint64_t first = first_from(*other, task);
                if (first == task && first <= other->last) {
                    is_wanted = true;
                    last = MAX(last, range->step % other->step == 0 ? MIN(range->last, other->last)
                                                                    : task);
                } else if (first <= other->last) {
                    next = MIN(next, first);
                }
            }
            if (is_wanted && range->step == 1) {
                ranges_extend(selected, (Range){task, last, 1});
            }
            for (uint64_t one = task; is_wanted && range->step > 1 && one <= last;
                 one += range->step) {
                ranges_extend(selected, (Range){one, one, 1});
            }
            task = first_from(*range, is_wanted ? last + 1 : next);
        }
    }
}

void listing_filter(Listing *listing, bool (*keep)(const JobRow *row, const void *data),
                    const void *data)
{
    guint kept = 0;
    WIRE_EACH (row, listing) {
        if (keep(row, data)) {
            listing->val[kept++] = *row;
        }
    }
    listing->len = kept;
}

void listing_sort(Listing *listing, int (*compare)(const JobRow *one, const JobRow *other))
{
    guint in_order = 1;
    while (in_order < listing->len &&
           compare(&listing->val[in_order - 1], &listing->val[in_order]) <= 0) {
        in_order++;
    }
    if (in_order < listing->len) {
        g_qsort_with_data(listing->val, (int)listing->len, sizeof(JobRow),
                          (GCompareDataFunc)(void (*)(void))compare, NULL);
    }
}

bool run_measure(Client *client, RunId run, Usage *usage, bool *measured, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    *measured = client_call(client, PROC_MEASURE, &run, usage, &refusal);
    if (*measured || refusal->code == ROTA_ERROR_WRONG_STATE ||
        refusal->code == ROTA_ERROR_NO_JOB) {
        return true;
    }
    g_propagate_error(error, g_steal_pointer(&refusal));
    return false;
}
