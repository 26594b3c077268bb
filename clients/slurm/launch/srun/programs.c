#include "clients/slurm/launch/srun/programs.h"

#include "clients/dialect/script.h"
#include "clients/dialect/values.h"
#include "common/text.h"

/* In task_programs, for a task that no line names. A "*" line is the last of the programs, and an
 * empty program stands there if the file has none. */
enum { UNNAMED = MAX_LIST };

static void add_words(TextList *list, char **words)
{
    for (char **word = words; *word; word++) {
        text_list_add(list, *word);
    }
}

static bool name_tasks(Plan *plan, const char *text, GError **error)
{
    g_auto(TextList) items = {0};
    text_list_add_split(&items, text, ",");
    g_auto(RangeList) ranges = {0};
    WIRE_EACH (item, &items) {
        if (!value_parse_range(*item, 0, &ranges, NULL) ||
            ranges.val[ranges.len - 1].last >= MAX_RUNS) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "\"%s\" is not * or tasks below %d, such as 0,2-5", text, MAX_RUNS);
        }
    }
    uint32_t offset = 0;
    WIRE_EACH (range, &ranges) {
        while (plan->task_programs.len <= range->last) {
            *WIRE_PUSH(&plan->task_programs) = UNNAMED;
            WIRE_PUSH(&plan->task_offsets);
        }
        for (uint32_t task = range->first; task <= range->last; task += range->step) {
            if (plan->task_programs.val[task] != UNNAMED) {
                return error_set(error, ROTA_ERROR_INVALID, "task %u is named twice", task);
            }
            plan->task_programs.val[task] = plan->programs.len;
            plan->task_offsets.val[task] = offset++;
        }
    }
    return true;
}

static bool read_line(Plan *plan, const char *line, char **more, TextList *others, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(line, NULL, &words, NULL) || !words[1]) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "a line is TASKS PROGRAM [ARGUMENT...], with its quotes closed");
    }
    bool is_rest = g_str_equal(words[0], "*");
    if (others->len > 0 || plan->programs.len >= MAX_LIST - 1) {
        return error_set(error, ROTA_ERROR_INVALID, "no line may follow that of *, or the %dth",
                         MAX_LIST - 1);
    }
    if (!is_rest && !name_tasks(plan, words[0], error)) {
        return false;
    }
    TextList *program = is_rest ? others : WIRE_PUSH(&plan->programs);
    add_words(program, words + 1);
    add_words(program, more);
    return true;
}

bool programs_read(Plan *plan, char **command, bool is_file, GError **error)
{
    if (!is_file) {
        add_words(WIRE_PUSH(&plan->programs), command);
        return true;
    }
    g_autofree char *text = script_read(command[0], error);
    if (!text) {
        return false;
    }
    g_auto(TextList) others = {0};
    char *rest = text;
    for (guint number = 1; rest; number++) {
        /* A backslash at the end of a line joins the next to it. */
        char *line = strsep(&rest, "\n");
        for (; rest && g_str_has_suffix(line, "\\"); number++) {
            memset(rest - 2, ' ', 2);
            strsep(&rest, "\n");
        }
        line = g_strstrip(line);
        if (*line && *line != '#' && !read_line(plan, line, command + 1, &others, error)) {
            g_prefix_error(error, "%s:%u: ", command[0], number);
            return false;
        }
    }
    *WIRE_PUSH(&plan->programs) = others;
    others = (TextList){0};
    return true;
}

bool programs_assign(Plan *plan, uint32_t tasks, GError **error)
{
    if (plan->task_programs.len > tasks) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "--multi-prog: the file names task %u, and the step has %u tasks",
                         plan->task_programs.len - 1, tasks);
    }
    uint32_t others = plan->programs.len - 1;
    for (uint32_t task = 0, offset = 0; task < tasks; task++) {
        if (task == plan->task_programs.len) {
            *WIRE_PUSH(&plan->task_programs) = UNNAMED;
            WIRE_PUSH(&plan->task_offsets);
        }
        if (plan->task_programs.val[task] == UNNAMED && plan->programs.val[others].len == 0) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "--multi-prog: the file has no line for task %u", task);
        }
        if (plan->task_programs.val[task] == UNNAMED) {
            plan->task_programs.val[task] = others;
            plan->task_offsets.val[task] = offset++;
        }
    }
    return true;
}
