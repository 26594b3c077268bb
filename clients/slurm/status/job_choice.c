/* job_choice.c - the options that fill in a JobSearch. */
#include "clients/slurm/status/job_search.h"

#include "clients/dialect/slurm/values.h"
#include "clients/slurm/status/job_state.h"
#include "common/hostlist.h"
#include "common/text.h"
#include "common/units.h"

#include <grp.h>
#include <pwd.h>
#include <string.h>

/* Slurm's step for what enters a job from outside. No job here has one. */
#define STEP_EXTERN (STEP_BATCH - 1)

Brief target_name(const Target *target)
{
    return target->step < STEP_EXTERN
               ? brief("%u.%u", target->job, target->step - 1)
               : brief("%u.%s", target->job, target->step == STEP_BATCH ? "batch" : "extern");
}

static bool parse_target(const char *id, Target *target)
{
    g_auto(GStrv) parts = g_strsplit(id, ".", 2);
    guint64 step = 0;
    if (g_strcmp0(parts[1], "batch") == 0) {
        target->step = STEP_BATCH;
    } else if (parts[1] && g_ascii_string_to_unsigned(parts[1], 10, 0, INT32_MAX, &step, NULL)) {
        target->step = step + 1;
    } else if (g_strcmp0(parts[1], "extern") == 0) {
        target->step = STEP_EXTERN;
    }
    return (!parts[1] || target->step) &&
           slurm_parse_job(parts[0], &target->job, &target->tasks, NULL);
}

bool take_jobs(void *field, const char *value, GError **error)
{
    JobSearch *search = field;
    for (const char *at = text_or(value, ""); *at; at += *at == ',') {
        size_t length = strcspn(at, ",[");
        length += at[length] == '[' ? strcspn(at + length, "]") : 0;
        length += strcspn(at + length, ",");
        g_autofree char *id = g_strndup(at, length);
        at += length;
        Target *target = length > 0 ? WIRE_PUSH(&search->jobs) : NULL;
        if (target && !parse_target(id, target)) {
            return error_set(error, ROTA_ERROR_INVALID, "Invalid job id: %s", id);
        }
    }
    return true;
}

bool job_search_take_operands(JobSearch *search, const TextList *operands, GError **error)
{
    WIRE_EACH (operand, operands) {
        if (!take_jobs(search, *operand, error)) {
            return false;
        }
    }
    return true;
}

static const char *user_name(uint32_t uid)
{
    const struct passwd *entry = getpwuid(uid);
    return entry ? entry->pw_name : NULL;
}

static const char *group_name(uint32_t gid)
{
    const struct group *entry = getgrgid(gid);
    return entry ? entry->gr_name : NULL;
}

static bool take_names(TextList *names, const char *value, const char *(*name_of)(uint32_t id))
{
    text_list_add_split(names, value, ",");
    WIRE_EACH (name, names) {
        guint64 id = 0;
        if (g_ascii_string_to_unsigned(*name, 10, 0, UINT32_MAX, &id, NULL)) {
            text_set(name, text_or(name_of(id), *name));
        }
    }
    return true;
}

bool take_users(void *field, const char *value, G_GNUC_UNUSED GError **error)
{
    return take_names(field, value, user_name);
}

bool take_groups(void *field, const char *value, G_GNUC_UNUSED GError **error)
{
    return take_names(field, value, group_name);
}

bool take_past_moment(void *field, const char *value, GError **error)
{
    value = g_ascii_strcasecmp(value, "midnight") == 0 ? "00:00"
            : g_ascii_strcasecmp(value, "noon") == 0   ? "12:00"
                                                       : value;
    bool is_clock = g_regex_match_simple("^\\d+:\\d+(:\\d+)?$", value, G_REGEX_RAW, 0);
    g_autofree char *dated =
        g_strconcat(is_clock ? brief_time("%Y-%m-%dT", units_now_ms()).text : "", value, NULL);
    return slurm_parse_moment(dated, field, error);
}

bool take_hosts(void *field, const char *value, GError **error)
{
    return hostlist_expand(value, field, error);
}

bool take_states(void *field, const char *value, GError **error)
{
    JobSearch *search = field;
    search->ended = true;
    if (g_ascii_strcasecmp(value, "all") == 0) {
        wire_clear_TextList(&search->wanted[BY_STATE]);
        return true;
    }
    g_auto(TextList) names = {0};
    text_list_add_split(&names, value, ",");
    WIRE_EACH (name, &names) {
        const JobState *state = job_state_find(*name);
        if (!state) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "Invalid job state specified: %s; write names such as PENDING, "
                             "RUNNING and FAILED, or codes such as PD, R and F",
                             *name);
        }
        text_list_add(&search->wanted[BY_STATE], state->name);
    }
    return true;
}

bool take_cluster(G_GNUC_UNUSED void *field, const char *value, GError **error)
{
    return g_str_equal(value, CLUSTER_NAME) || g_str_equal(value, "all") ||
           error_set(error, ROTA_ERROR_INVALID,
                     "there is no cluster \"%s\"; this one is " CLUSTER_NAME
                     ", and ROTA_QMASTER names another",
                     value);
}
