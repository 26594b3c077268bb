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
    const struct passwd *owner = strstr(template, "{home}") ? getpwuid(view->owner.uid) : NULL;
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

void tasks_select(const RangeList *tasks, const RangeList *wanted, RangeList *selected)
{
    EACH_TASK (task, tasks) {
        if (ranges_contain(wanted, task)) {
            ranges_extend(selected, (Range){task, task, 1});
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
    g_qsort_with_data(listing->val, (int)listing->len, sizeof(JobRow),
                      (GCompareDataFunc)(void (*)(void))compare, NULL);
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
