/* In rising order of precedence: sge_request files, a script's directives, the job category, the
 * native specification, and the other attributes. */
#include "clients/drmaa/order.h"

#include "clients/console.h"
#include "clients/dialect/gridengine/options.h"
#include "clients/dialect/script.h"
#include "clients/dialect/slurm/options.h"
#include "clients/dialect/submission.h"
#include "clients/dialect/values.h"
#include "clients/dialect/words.h"
#include "clients/gridengine/jsv/jsv.h"
#include "clients/gridengine/submit/defaults.h"
#include "common/text.h"

/* ---- Native options ---- */

static bool can_read(const OptionTable *table, const char *line)
{
    g_auto(Settings) settings = {0};
    return options_read_line(&(OptionPlace){table, ON_LINE}, line, &settings, NULL);
}

/* Short options that both dialects have, like -N and -p, are Grid Engine's, as this library is. */
static const OptionTable *table_for(const char *line)
{
    g_auto(GStrv) words = words_split(line, NULL);
    for (char **word = words; word && *word; word++) {
        if (g_str_has_prefix(*word, "--") && g_ascii_isalpha((*word)[2])) {
            return &slurm_options;
        }
    }
    /* Slurm would read a mistake like -cwdd as -c with a value. */
    bool only_letters = true;
    for (char **word = words; word && *word; word++) {
        only_letters &= **word != '-' || strlen(*word) <= 2 || !g_ascii_isalpha((*word)[2]);
    }
    return only_letters && !can_read(&gridengine_options, line) && can_read(&slurm_options, line)
               ? &slurm_options
               : &gridengine_options;
}

static bool read_native(const char *line, const char *origin, Settings *settings, GError **error)
{
    g_autofree char *flat = g_strdelimit(g_strdup(line), "\r\n", ' ');
    settings_begin_source(settings);
    return options_read_line(&(OptionPlace){table_for(flat), ON_LINE, origin}, flat, settings,
                             error);
}

/* A qtask file has lines of NAME OPTIONS. The user's wins, unless the site's says !NAME. */
static bool read_category(const char *category, Settings *settings, GError **error)
{
    g_auto(TextList) files = {0};
    defaults_find_files("qtask", false, &files);
    g_autofree char *options = NULL;
    bool is_final = false;
    WIRE_EACH (file, &files) {
        g_autofree char *text = script_read(*file, error);
        if (!text) {
            return false;
        }
        for (char *rest = text; rest && !is_final;) {
            char *line = g_strchug(strsep(&rest, "\n"));
            const char *name = strsep(&line, " \t");
            if (g_str_equal(name + (*name == '!'), category)) {
                text_set(&options, text_or(line, ""));
                is_final = *name == '!';
            }
        }
    }
    return options ? read_native(options, DRMAA_JOB_CATEGORY, settings, error)
                   : error_set(error, ROTA_ERROR_INVALID,
                               "Unknown job category \"%s\"; name it in ~/.qtask", category);
}

/* What steers a submit command has no meaning in a library. */
static bool check_options(const Draft *draft, GError **error)
{
    static const char *const refusals[][2] = {
        {"t|array", "use drmaa_run_bulk_jobs()"},
        {"wrap", "set " DRMAA_REMOTE_COMMAND},
        {"get-user-env", "run a login shell, such as bash -l"},
        {"help|usage|version|verify", "the library prints nothing"},
    };
    WIRE_EACH (setting, &draft->settings) {
        for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
            if (value_is_one_of(setting->option->name, refusals[i][0])) {
                return error_set(error, ROTA_ERROR_INVALID, "%s: refused: %s",
                                 option_name(setting->dialect, setting->option).text,
                                 refusals[i][1]);
            }
        }
    }
    return (!draft->wait ||
            error_set(error, ROTA_ERROR_INVALID, "-sync y, --wait: refused: use drmaa_wait()")) &&
           (!draft->dry_run ||
            error_set(error, ROTA_ERROR_INVALID,
                      "-w v, -w p, --test-only: refused: there would be no job id to return"));
}

/* ---- The job ---- */

static const char *last_value(const Draft *draft, const Settings *native, const char *name)
{
    const char *value = settings_value(native, name);
    return value ? value : settings_value(&draft->settings, name);
}

static bool says_yes(const char *value, bool otherwise)
{
    bool_t yes = otherwise;
    return value && value_parse_yes_no(value, &yes, NULL) ? yes : otherwise;
}

static bool start_draft(const drmaa_job_template_t *template, Draft *draft, Submitter *submitter,
                        GError **error)
{
    const char *category = template_value(template, DRMAA_JOB_CATEGORY);
    const char *line = template_value(template, DRMAA_NATIVE_SPECIFICATION);
    g_auto(Settings) native = {0};
    if ((category && !read_category(category, &native, error)) ||
        (line && !read_native(line, DRMAA_NATIVE_SPECIFICATION, &native, error))) {
        return false;
    }
    submitter->dialect = native.len > 0 ? native.val[native.len - 1].dialect : DIALECT_GRIDENGINE;
    const OptionPlace place = {&gridengine_options, ON_LINE, .skipped = ON_LINE | ON_SESSION};
    if (submitter->dialect == DIALECT_GRIDENGINE &&
        !defaults_read(&place, "sge_request", &draft->settings, error)) {
        return false;
    }

    submitter->without_shell = !says_yes(last_value(draft, &native, "shell"), false);
    submitter->prefix = last_value(draft, &native, "C");
    if (!says_yes(last_value(draft, &native, "b"), true)) {
        submitter->script = script_read(submitter->command, error);
        if (!submitter->script) {
            return false;
        }
    }
    if (!submission_start(draft, submitter, &native, error)) {
        return false;
    }
    /* No person watches these jobs: one that can't run is refused, and one that can't start ends.
     */
    draft->strict = true;
    draft->spec.hold_on_error = false;
    /* Whatever the options' dialect, programs look for SGE_TASK_ID. */
    draft->spec.command_dialect = DIALECT_GRIDENGINE;
    return true;
}

static bool apply_attributes(const drmaa_job_template_t *template, Draft *draft, GError **error)
{
    if (template_value(template, DRMAA_WCT_HLIMIT) ||
        template_value(template, DRMAA_DURATION_HLIMIT)) {
        draft->spec.needs.runtime_s = 0;
    }
    for (size_t i = 0; i < TEMPLATE_ATTRIBUTES; i++) {
        if (!template_attribute_apply(&template_attributes[i], &template->values[i], draft,
                                      error)) {
            return false;
        }
    }
    return !text_is_set(draft->spec.workdir) ||
           defaults_alias(&draft->spec.workdir, &draft->warnings, error);
}

static void keep_quiet(G_GNUC_UNUSED const char *text)
{
}

static bool fill(const drmaa_job_template_t *template, const Range *tasks, Draft *draft,
                 Submitter *submitter, GError **error)
{
    if (!start_draft(template, draft, submitter, error) ||
        !submission_check_values(&draft->settings, error) || !draft_apply(draft, error) ||
        !check_options(draft, error)) {
        return false;
    }
    if (tasks) {
        *WIRE_PUSH(&draft->spec.tasks) = *tasks;
    }
    return apply_attributes(template, draft, error);
}

bool template_order(const drmaa_job_template_t *template, const Range *tasks, const char *mark,
                    Submission *submission, GError **error)
{
    const char *command = template_value(template, DRMAA_REMOTE_COMMAND);
    if (!command) {
        return error_set(error, ROTA_ERROR_INVALID, "the template has no %s", DRMAA_REMOTE_COMMAND);
    }
    g_autofree char *folder = console_folder(error);
    if (!folder) {
        return false;
    }
    const TextList *given = template_values(template, DRMAA_V_ARGV);
    g_autofree char **arguments = g_new0(char *, given->len + 1);
    for (guint i = 0; i < given->len; i++) {
        arguments[i] = given->val[i];
    }
    g_autofree char *name = g_path_get_basename(command);
    g_auto(GStrv) environment = g_get_environ();
    Submitter submitter = {
        .name = name, .command = command, .arguments = arguments, .environment = environment};

    g_auto(Draft) draft = {.folder = folder};
    bool made = fill(template, tasks, &draft, &submitter, error) &&
                submission_finish(&draft, &submitter, submission, error) &&
                jsv_verify_for((JsvCaller){"drmaa", keep_quiet}, &draft.settings, submission,
                               &draft.warnings, error);
    g_free((char *)submitter.script);
    text_list_add(&submission->spec.context, mark);
    return made;
}
