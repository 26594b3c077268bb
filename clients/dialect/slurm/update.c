#include "clients/dialect/slurm/update.h"

#include "clients/dialect/draft.h"
#include "clients/dialect/slurm/options.h"
#include "clients/dialect/slurm/values.h"
#include "common/text.h"

#include <string.h>

static const Option *find_key(const char *key)
{
    for (const Option *row = slurm_options.rows; row->name; row++) {
        g_auto(GStrv) keys = g_strsplit(text_or(row->keys, ""), " ", -1);
        for (char **known = keys; *known; known++) {
            if (g_ascii_strcasecmp(*known, key) == 0) {
                return row;
            }
        }
    }
    return NULL;
}

static bool shift_runtime(JobSpec *spec, const JobView *view, char sign, const char *amount,
                          GError **error)
{
    int64_t seconds = 0;
    if (!slurm_parse_duration(amount, &seconds, error)) {
        return false;
    }
    int64_t before = view->terms.runtime_s;
    if (before == UNLIMITED) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "the job has no time limit to add to; give one");
    }
    spec->needs.runtime_s = before + MAX(seconds, 0) * (sign == '+' ? 1 : -1);
    return spec->needs.runtime_s > 0 ||
           error_set(error, ROTA_ERROR_INVALID, "taking off %s would leave the job no time",
                     amount);
}

static bool names_the_class(const Draft *draft, const Request *request)
{
    return g_strcmp0(request->name, draft->spec.needs.class_name) == 0;
}

bool slurm_update_apply(JobSpec *spec, const JobView *view, const char *assignment, GError **error)
{
    const char *equals = strchr(assignment, '=');
    if (!equals || equals == assignment) {
        return error_set(error, ROTA_ERROR_INVALID, "\"%s\" is not of the form Key=Value",
                         assignment);
    }
    bool shifts = strchr("+-", equals[-1]);
    g_autofree char *key = g_strndup(assignment, equals - assignment - shifts);
    const char *value = equals + 1;
    const Option *option = find_key(key);
    if (!option || (shifts && !g_str_equal(option->name, "time"))) {
        return error_set(error, ROTA_ERROR_INVALID, "Update of this parameter is not supported: %s",
                         assignment);
    }
    if (g_str_equal(option->name, "time") && (shifts || value[0] == '+' || value[0] == '-')) {
        return shift_runtime(spec, view, shifts ? equals[-1] : value[0], value + !shifts, error);
    }

    g_autofree char *folder = g_get_current_dir();
    g_auto(Draft) draft = {.purpose = DRAFT_ALTER, .folder = folder, .spec = *spec};
    if (g_str_equal(option->name, "qos")) {
        /* The job may have asked for its class with -l, and may be in only one. */
        text_set(&draft.spec.needs.class_name, view->terms.class_name);
        draft_drop_requests(&draft, names_the_class);
    }
    settings_add(&draft.settings, DIALECT_SLURM, option, value, key);
    bool applied = draft_apply(&draft, error) && draft_finish(&draft, error);
    *spec = draft.spec;
    draft.spec = (JobSpec){0};
    /* scontrol prints no warnings, and a change that is not made as asked must not pass unseen. */
    return applied &&
           (draft.warnings.len == 0 ||
            error_set(error, ROTA_ERROR_INVALID, "%s; nothing is changed", draft.warnings.val[0]));
}
