#include "clients/drmaa/attributes.h"

#include "clients/dialect/gridengine/values.h"
#include "clients/dialect/values.h"
#include "clients/drmaa/moment.h"
#include "common/job_spec.h"
#include "common/text.h"
#include "common/units.h"

/* ---- Paths ---- */

/* Returns a path template, which the caller frees. */
static char *parse_path(const Draft *draft, const char *text, GError **error)
{
    g_autoptr(GString) path = g_string_new(text);
    if (g_string_replace(path, DRMAA_PLACEHOLDER_INCR, "$TASK_ID", 0) > 0 &&
        !job_spec_is_array(&draft->spec)) {
        error_fill(error, ROTA_ERROR_INVALID, NULL, "only a bulk job has a %s",
                   DRMAA_PLACEHOLDER_INCR);
        return NULL;
    }
    static const char *const starts[][2] = {{DRMAA_PLACEHOLDER_HD, "~/"},
                                            {DRMAA_PLACEHOLDER_WD, "./"}};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        if (g_str_has_prefix(path->str, starts[i][0])) {
            size_t length = strlen(starts[i][0]);
            g_string_erase(path, 0, (gssize)(length + (path->str[length] == '/')));
            g_string_prepend(path, starts[i][1]);
        }
        if (strstr(path->str, starts[i][0])) {
            error_fill(error, ROTA_ERROR_INVALID, NULL, "%s may only start a path", starts[i][0]);
            return NULL;
        }
    }
    return gridengine_parse_path(path->str, error);
}

static bool set_workdir(Draft *draft, const char *value, GError **error)
{
    if (strstr(value, DRMAA_PLACEHOLDER_WD)) {
        return error_set(error, ROTA_ERROR_INVALID, "it can't hold %s, which stands for itself",
                         DRMAA_PLACEHOLDER_WD);
    }
    g_autofree char *template = parse_path(draft, value, error);
    if (template) {
        draft_set_workdir(draft, template);
        draft->spec.workdir_optional = false;
    }
    return template != NULL;
}

/* [HOST]:PATH. The standard gives the host a meaning only where files are transferred. */
static bool set_stream(const Draft *draft, Stream *stream, const char *value, GError **error)
{
    const char *colon = value + strcspn(value, ":/");
    wire_clear(WIRE(AttributeList), &stream->host_paths);
    g_free(stream->path);
    stream->path = parse_path(draft, *colon == ':' ? colon + 1 : value, error);
    return stream->path != NULL;
}

static bool set_input(Draft *draft, const char *value, GError **error)
{
    return set_stream(draft, &draft->spec.input, value, error);
}

static bool set_output(Draft *draft, const char *value, GError **error)
{
    return set_stream(draft, &draft->spec.output, value, error);
}

static bool set_errors(Draft *draft, const char *value, GError **error)
{
    draft->spec.join_output &= draft->spec.dialect != DIALECT_SLURM;
    return set_stream(draft, &draft->spec.error, value, error);
}

static bool set_join(Draft *draft, const char *value, GError **error)
{
    return value_parse_yes_no(value, &draft->spec.join_output, error);
}

/* ---- Times ---- */

static bool set_begin(Draft *draft, const char *value, GError **error)
{
    return moment_parse(value, units_now_ms(), &draft->spec.begin_ms, error);
}

static bool set_finish(Draft *draft, const char *value, GError **error)
{
    return moment_parse(value, units_now_ms(), &draft->spec.finish_ms, error);
}

/* Two attributes set this, and the lower counts. */
static bool set_runtime(Draft *draft, const char *value, GError **error)
{
    int64_t seconds = 0;
    if (!moment_parse_length(value, &seconds, error)) {
        return false;
    }
    int64_t *runtime_s = &draft->spec.needs.runtime_s;
    *runtime_s = *runtime_s > 0 ? MIN(*runtime_s, seconds) : seconds;
    return true;
}

static bool set_soft_runtime(Draft *draft, const char *value, GError **error)
{
    int64_t seconds = 0;
    if (!moment_parse_length(value, &seconds, error)) {
        return false;
    }
    draft_request(draft, "s_rt", units_time(seconds).text, SCOPE_NONE, false);
    return true;
}

/* ---- The rest ---- */

static bool set_state(Draft *draft, const char *value, GError **error)
{
    draft->spec.hold = g_str_equal(value, DRMAA_SUBMISSION_STATE_HOLD);
    return draft->spec.hold || g_str_equal(value, DRMAA_SUBMISSION_STATE_ACTIVE) ||
           error_set(error, ROTA_ERROR_INVALID, "\"%s\" is neither %s nor %s", value,
                     DRMAA_SUBMISSION_STATE_ACTIVE, DRMAA_SUBMISSION_STATE_HOLD);
}

static bool block_mail(Draft *draft, const char *value, GError **error)
{
    if (g_str_equal(value, "1")) {
        draft->spec.mail_events = 0;
    }
    return value_is_one_of(value, "0|1") ||
           error_set(error, ROTA_ERROR_INVALID, "\"%s\" is neither 0 nor 1", value);
}

static bool add_recipient(Draft *draft, const char *value, G_GNUC_UNUSED GError **error)
{
    text_list_add(&draft->spec.mail_to, value);
    return true;
}

static bool add_variable(Draft *draft, const char *value, GError **error)
{
    text_list_add(&draft->variables, value);
    return (value[0] != '=' && strchr(value, '=')) ||
           error_set(error, ROTA_ERROR_INVALID, "\"%s\" is not NAME=VALUE", value);
}

enum { FORMAT = DRMAA_ERRNO_INVALID_ATTRIBUTE_FORMAT, VALUE = DRMAA_ERRNO_INVALID_ATTRIBUTE_VALUE };

/* In the order in which they are applied. */
const TemplateAttribute template_attributes[] = {
    {DRMAA_REMOTE_COMMAND},
    {DRMAA_V_ARGV, true},
    {DRMAA_JOB_CATEGORY},
    {DRMAA_NATIVE_SPECIFICATION},
    {DRMAA_JOB_NAME, false, draft_set_name, VALUE},
    {DRMAA_JS_STATE, false, set_state, VALUE},
    {DRMAA_WD, false, set_workdir, FORMAT},
    {DRMAA_INPUT_PATH, false, set_input, FORMAT},
    {DRMAA_OUTPUT_PATH, false, set_output, FORMAT},
    {DRMAA_ERROR_PATH, false, set_errors, FORMAT},
    {DRMAA_JOIN_FILES, false, set_join, VALUE},
    {DRMAA_V_ENV, true, add_variable, FORMAT},
    {DRMAA_V_EMAIL, true, add_recipient, VALUE},
    {DRMAA_BLOCK_EMAIL, false, block_mail, VALUE},
    {DRMAA_START_TIME, false, set_begin, FORMAT},
    {DRMAA_DEADLINE_TIME, false, set_finish, FORMAT},
    {DRMAA_WCT_HLIMIT, false, set_runtime, FORMAT},
    {DRMAA_DURATION_HLIMIT, false, set_runtime, FORMAT},
    {DRMAA_WCT_SLIMIT, false, set_soft_runtime, FORMAT},
    {DRMAA_DURATION_SLIMIT, .refusal = "Rota plans by limits alone; set " DRMAA_WCT_HLIMIT},
    {DRMAA_TRANSFER_FILES, .refusal = "Rota copies no files; use a folder that the hosts share"},
};

const TemplateAttribute *template_attribute_find(const char *name)
{
    for (size_t i = 0; i < TEMPLATE_ATTRIBUTES; i++) {
        if (g_str_equal(template_attributes[i].name, name)) {
            return &template_attributes[i];
        }
    }
    return NULL;
}

const TextList *template_values(const drmaa_job_template_t *template, const char *name)
{
    return &template->values[template_attribute_find(name) - template_attributes];
}

const char *template_value(const drmaa_job_template_t *template, const char *name)
{
    const TextList *values = template_values(template, name);
    return values->len > 0 ? values->val[0] : NULL;
}

bool template_attribute_apply(const TemplateAttribute *attribute, const TextList *values,
                              Draft *draft, GError **error)
{
    WIRE_EACH (value, values) {
        if (attribute->apply && !attribute->apply(draft, *value, error)) {
            g_prefix_error(error, "%s: ", attribute->name);
            return false;
        }
    }
    return true;
}
