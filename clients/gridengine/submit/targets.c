#include "clients/gridengine/submit/targets.h"

#include "clients/console.h"
#include "clients/dialect/values.h"
#include "common/pattern.h"
#include "common/text.h"

bool targets_add(Control *control, const char *text, GError **error)
{
    if (control->targets.len == MAX_LIST || strlen(text) > MAX_NAME) {
        return error_set(error, ROTA_ERROR_LIMIT, "the limits are %d jobs, and %d bytes for each",
                         MAX_LIST, MAX_NAME);
    }
    Target *target = WIRE_PUSH(&control->targets);
    g_autofree char *id = g_strndup(text, strcspn(text, "."));
    const char *tasks = text[strlen(id)] ? text + strlen(id) + 1 : NULL;
    if (!value_is_number(id) || (tasks && g_ascii_isalpha(tasks[0]))) {
        target->name = g_strdup(g_str_equal(text, "all") ? "*" : text);
        return true;
    }
    return value_parse_count(id, 1, &target->job, error) &&
           (!tasks || value_parse_range(tasks, 0, &target->tasks, error));
}

static bool add_targets(Control *control, const char *list, GError **error)
{
    g_auto(TextList) items = {0};
    text_list_add_split(&items, list, ",");
    WIRE_EACH (item, &items) {
        if (!targets_add(control, *item, error)) {
            return false;
        }
    }
    return items.len > 0 || error_set(error, ROTA_ERROR_INVALID, "a job's id is empty");
}

static bool take_setting(Control *control, const Setting *setting, GError **error)
{
    if (g_str_equal(setting->option->name, "u")) {
        guint before = control->users.len;
        text_list_add_split(&control->users, setting->value, ", ");
        return control->users.len > before ||
               error_set(error, ROTA_ERROR_INVALID, "-u names no user");
    }
    if (!g_str_equal(setting->option->name, "t")) {
        return true;
    }
    return control->targets.len > 0
               ? value_parse_range(setting->value, 0,
                                   &control->targets.val[control->targets.len - 1].tasks, error)
               : error_set(error, ROTA_ERROR_INVALID, "-t %s must follow a job", setting->value);
}

bool targets_read(const OptionPlace *place, char **words, Settings *settings, Control *control,
                  GError **error)
{
    while (*words) {
        guint first = settings->len;
        if (!options_read(place, &words, settings, error)) {
            return false;
        }
        for (guint i = first; i < settings->len; i++) {
            if (!take_setting(control, &settings->val[i], error)) {
                return false;
            }
        }
        if (*words && !add_targets(control, *words++, error)) {
            return false;
        }
    }

    if (control->users.len == 0) {
        text_list_add(&control->users, g_get_user_name());
    } else if (control->targets.len == 0) {
        WIRE_PUSH(&control->targets)->name = g_strdup("*");
    }
    return control->targets.len > 0 || settings_find(settings, "help") ||
           error_set(error, ROTA_ERROR_INVALID, "no job is named; give ids, names or -u USER");
}

bool targets_check_whole(const Control *control)
{
    WIRE_EACH (target, &control->targets) {
        if (target->tasks.len) {
            console_say(stderr, "denied: the selected option works only on jobs and not on tasks");
            return false;
        }
    }
    return true;
}

char *targets_name(const Target *target)
{
    return target->job ? g_strdup_printf("%u", target->job) : g_strdup(target->name);
}

bool targets_list(Client *client, const Control *control, const Target *target, Listing *jobs,
                  GError **error)
{
    uint32_t id = target->job;
    const JobQuery query = {{id != 0, &id}, id ? (TextList){0} : control->users};
    if (!listing_fetch(jobs, client, PROC_LIST, &query, error)) {
        return false;
    }
    guint kept = 0;
    WIRE_EACH (row, jobs) {
        if ((kept == 0 || jobs->val[kept - 1].view->job != row->view->job) &&
            (id || pattern_match(target->name, row->spec->name))) {
            jobs->val[kept++] = *row;
        }
    }
    jobs->len = kept;
    return true;
}

void targets_report_missing(const Control *control, const Target *target, Verdict verdict)
{
    g_autofree char *users = text_list_join(&control->users, ",");
    g_autofree char *job = targets_name(target);
    const Range *tasks = verdict == VERDICT_NO_TASK ? target->tasks.val : NULL;
    bool deleting = control->action == ACTION_CANCEL;
    if (tasks && tasks->first == tasks->last) {
        console_say(stdout, "job \"%s\" task \"%u\" does not exist", job, tasks->first);
    } else if (tasks) {
        console_say(stdout, "job \"%s\" task id range \"%u-%u:%u\" comprises no tasks", job,
                    tasks->first, tasks->last, tasks->step);
    } else if (target->job || (!deleting && !g_str_equal(job, "*"))) {
        console_say(stdout, "denied: job \"%s\" does not exist", job);
    } else if (deleting && g_str_equal(job, "*")) {
        console_say(stdout, "There is no job registered for the following users: %s", users);
    } else {
        console_say(stdout, "The job %s of user(s) %s does not exist", job, users);
    }
}
