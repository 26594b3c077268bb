#include "clients/dialect/gridengine/options.h"

#include "clients/dialect/gridengine/resources.h"
#include "clients/dialect/gridengine/values.h"
#include "clients/dialect/values.h"
#include "common/job_spec.h"
#include "common/pattern.h"
#include "common/text.h"

#include <signal.h>

enum { NOTIFY_GRACE_S = 60 };

/* ---- Where and when it runs ---- */

static bool set_pe(Draft *draft, const char *value, GError **error)
{
    Needs *needs = &draft->spec.needs;
    const char *slots = strrchr(value, ' ');
    g_free(needs->pe);
    needs->pe = g_strndup(value, slots - value);
    /* It says the whole shape, so nothing stays of one that Slurm's options gave. */
    wire_clear(WIRE(RangeList), &needs->task_counts);
    needs->slots_per_task = needs->min_hosts = needs->max_hosts = needs->tasks_per_host = 0;
    return pattern_check(needs->pe, error) &&
           gridengine_parse_slots(slots + 1, &needs->task_counts, error);
}

static bool set_begin(Draft *draft, const char *value, GError **error)
{
    return gridengine_parse_moment(value, &draft->spec.begin_ms, error);
}

static bool set_priority(Draft *draft, const char *value, GError **error)
{
    int64_t priority = 0;
    bool valid = value_parse_integer(value, JOB_MIN_PRIORITY, JOB_MAX_PRIORITY, &priority, error);
    draft->spec.priority = (int32_t)priority;
    return valid;
}

static bool set_tasks(Draft *draft, const char *value, GError **error)
{
    wire_clear(WIRE(RangeList), &draft->spec.tasks);
    return gridengine_parse_tasks(value, &draft->spec.tasks, error);
}

static bool set_task_limit(Draft *draft, const char *value, GError **error)
{
    return value_parse_count(value, 0, &draft->spec.task_limit, error);
}

static bool follows_tasks(DependencyKind kind)
{
    return kind == AFTER_SAME_TASK || kind == AFTER_SAME_TASK_SUCCESS;
}

static void forget_dependencies(JobSpec *spec, DependencyKind like)
{
    g_auto(DependencyList) before = spec->dependencies;
    spec->dependencies = (DependencyList){0};
    spec->any_dependency = false;
    WIRE_EACH (dependency, &before) {
        if (follows_tasks(dependency->kind) != follows_tasks(like)) {
            *WIRE_PUSH(&spec->dependencies) = *dependency;
            *dependency = (Dependency){0};
        }
    }
}

static bool add_dependencies(Draft *draft, const char *value, DependencyKind kind, GError **error)
{
    if (draft_is_first(draft)) {
        forget_dependencies(&draft->spec, kind);
    }
    g_auto(TextList) jobs = {0};
    text_list_add_split(&jobs, g_ascii_strcasecmp(value, "NONE") == 0 ? "" : value, ", ");
    WIRE_EACH (job, &jobs) {
        Dependency *dependency = WIRE_PUSH(&draft->spec.dependencies);
        dependency->kind = kind;
        /* qsub -terse prints an array as 12.1-9:1, and scripts hand that on. */
        g_autofree char *id = g_strndup(*job, strcspn(*job, "."));
        bool has_tasks = value_is_number(id) && strchr(*job, ':');
        if (!has_tasks && !value_is_number(*job)) {
            dependency->name = g_strdup(*job);
        } else if (!value_parse_count(id, 0, &dependency->job, error)) {
            return false;
        } else if (dependency->job == 0) {
            draft->spec.dependencies.len--; /* the usual start of a chain: no job */
        }
    }
    return true;
}

static bool set_hold_jid(Draft *draft, const char *value, GError **error)
{
    return add_dependencies(draft, value, AFTER_END, error);
}

static bool set_hold_jid_ad(Draft *draft, const char *value, GError **error)
{
    return add_dependencies(draft, value, AFTER_SAME_TASK, error);
}

static bool set_rerun(Draft *draft, const char *value, GError **error)
{
    return value_parse_yes_no(value, &draft->spec.rerun, error);
}

static bool set_notify(Draft *draft, G_GNUC_UNUSED const char *value, G_GNUC_UNUSED GError **error)
{
    draft->spec.stop_signal = SIGUSR2;
    draft->spec.stop_grace_s = NOTIFY_GRACE_S;
    return true;
}

/* ---- Its files and environment ---- */

static bool set_path(char **field, const char *value, GError **error)
{
    g_free(*field);
    *field = gridengine_parse_path(value, error);
    return *field != NULL;
}

static bool set_input(Draft *draft, const char *value, GError **error)
{
    return set_path(&draft->spec.input.path, value, error);
}

static bool set_output(Draft *draft, const char *value, GError **error)
{
    return set_path(&draft->spec.output.path, value, error);
}

static bool set_error(Draft *draft, const char *value, GError **error)
{
    if (draft->spec.dialect == DIALECT_SLURM && !draft_earlier(draft, "j")) {
        draft->spec.join_output = false;
    }
    return set_path(&draft->spec.error.path, value, error);
}

static bool set_join(Draft *draft, const char *value, GError **error)
{
    return value_parse_yes_no(value, &draft->spec.join_output, error);
}

static bool set_workdir(Draft *draft, const char *value, GError **error)
{
    g_autofree char *path = g_strconcat(":", text_or(value, "."), NULL);
    g_autofree char *template = gridengine_parse_path(path, error);
    if (template) {
        draft_set_workdir(draft, template);
    }
    return template != NULL;
}

static bool set_shell(Draft *draft, const char *value, GError **error)
{
    text_set(&draft->spec.shell, value + (value[0] == ':'));
    return !strchr(draft->spec.shell, ':') ||
           draft_refuse(error, "\"%s\" is a shell for one host; give one for all", value);
}

static bool set_variables(Draft *draft, const char *value, GError **error)
{
    guint first = draft->variables.len;
    value_split_assignments(value, &draft->variables);
    for (guint i = first; i < draft->variables.len; i++) {
        if (draft->variables.val[i][0] == '=') {
            return error_set(error, ROTA_ERROR_INVALID, "\"%s\" has a value with no name", value);
        }
    }
    return true;
}

static bool set_export_all(Draft *draft, G_GNUC_UNUSED const char *value,
                           G_GNUC_UNUSED GError **error)
{
    draft->export_all = true;
    return true;
}

/* ---- Notes and mail ---- */

static bool set_project(Draft *draft, const char *value, G_GNUC_UNUSED GError **error)
{
    text_set(&draft->spec.project, g_ascii_strcasecmp(value, "NONE") == 0 ? NULL : value);
    return true;
}

static bool set_context(Draft *draft, const char *value, G_GNUC_UNUSED GError **error)
{
    const char *option = draft->current->option->name;
    if (g_str_equal(option, "sc")) {
        wire_clear(WIRE(TextList), &draft->spec.context);
    }
    g_auto(TextList) entries = {0};
    value_split_assignments(value, &entries);
    WIRE_EACH (entry, &entries) {
        draft_note(draft, *entry, !g_str_equal(option, "dc"));
    }
    return true;
}

static bool set_mail_to(Draft *draft, const char *value, G_GNUC_UNUSED GError **error)
{
    if (draft_is_first(draft)) {
        wire_clear(WIRE(TextList), &draft->spec.mail_to);
    }
    text_list_add_split(&draft->spec.mail_to, value, ", ");
    return true;
}

static bool set_mail_events(Draft *draft, const char *value, GError **error)
{
    static const char letters[] = "beasn,";
    static const uint32_t events[] = {MAIL_BEGIN,   MAIL_END, MAIL_FAIL | MAIL_REQUEUE,
                                      MAIL_SUSPEND, 0,        0};
    if (value[0] == '\0' || value[strspn(value, letters)] != '\0') {
        return error_set(error, ROTA_ERROR_INVALID,
                         "Wrong mail options list format \"%s\"; use the letters b, e, a, s or n",
                         value);
    }
    JobSpec *spec = &draft->spec;
    spec->mail_events = draft_is_first(draft) || strchr(value, 'n') ? 0 : spec->mail_events;
    spec->mail_each_task = true;
    for (const char *letter = value; *letter; letter++) {
        spec->mail_events |= events[strchr(letters, *letter) - letters];
    }
    return true;
}

/* ---- How it is submitted ---- */

static bool set_sync(Draft *draft, const char *value, GError **error)
{
    return value_parse_yes_no(value, &draft->wait, error);
}

static bool set_checking(Draft *draft, const char *value, GError **error)
{
    if (strlen(value) != 1 || !strchr("ewnvp", value[0])) {
        return error_set(error, ROTA_ERROR_INVALID, "\"%s\" is not one of e, w, n, v and p", value);
    }
    draft->dry_run = strchr("vp", value[0]);
    draft->strict = strchr("evp", value[0]);
    return true;
}

static bool check_yes_no(G_GNUC_UNUSED Draft *draft, const char *value, GError **error)
{
    bool_t yes = false;
    return value_parse_yes_no(value, &yes, error);
}

static bool set_binary(Draft *draft, const char *value, GError **error)
{
    bool_t yes = false;
    return value_parse_yes_no(value, &yes, error) &&
           (!yes || !draft->current->line ||
            draft_refuse(error,
                         "a script can't say that it is no script; put it on the command line"));
}

static bool set_reserve(Draft *draft, const char *value, GError **error)
{
    bool_t yes = false;
    return value_parse_yes_no(value, &yes, error) &&
           (!yes || draft_decline(draft, "only owners' jobs reserve slots while they wait"));
}

/* For an option whose "no" is what Rota does anyway. */
static bool accept_no(Draft *draft, const char *value, GError **error)
{
    bool_t yes = false;
    return value_parse_yes_no(value, &yes, error) &&
           (!yes || draft_refuse(error, "%s", draft->current->option->text));
}

static bool accept_zero(Draft *draft, const char *value, GError **error)
{
    uint32_t number = 0;
    return value_parse_count(value, 0, &number, error) &&
           (number == 0 || draft_refuse(error, "%s", draft->current->option->text));
}

#define NO_CHECKPOINTS "Rota has no checkpointing; use -r y and -notify"
#define NOT_INTERACTIVE "it is for interactive jobs"

/* clang-format off */
static const Option rows[] = {
    {"@",       0, "FILE",           ON_ALL,    NULL,              "read options from a file"},
    {"a",       0, "DATE_TIME",      ON_ALL,    set_begin,         "start no earlier than [[CC]YY]MMDDhhmm[.SS]"},
    {"A",       0, "ACCOUNT",        ON_ALL,    draft_set_account, "put this account in the job's record"},
    {"ac",      0, "NAME=VALUE,...", ON_ALL,    set_context,       "add notes to the job's context"},
    {"b",       0, "y|n",            ON_SUBMIT, set_binary,        "run a command instead of a script"},
    {"C",       0, "PREFIX",         ON_LINE,   NULL,              "directives start with this, not with #$"},
    {"clear",   0, NULL,             ON_SUBMIT, NULL,              "forget all options so far"},
    {"cwd",     0, NULL,             ON_ALL,    set_workdir,       "run in the current folder"},
    {"dc",      0, "NAME,...",       ON_ALL,    set_context,       "remove notes from the job's context"},
    {"e",       0, "PATH",           ON_ALL,    set_error,         "the file or folder for standard error"},
    {"h",       0, NULL,             ON_SUBMIT, draft_set_hold,    "wait until released"},
    {"h",       0, "HOLDS",          ON_ALTER,  NULL,              "set (u, o, s) or release (U, O, S, n) holds"},
    {"hard",    0, NULL,             ON_ALL,    NULL,              "later -l and -q must be met (the default)"},
    {"he",      0, "y|n",            ON_ALL,    accept_no,         "only n: a failed task's status is in qacct"},
    {"help",    0, NULL,             ON_LINE | ON_ALTER, NULL,     "print this help"},
    {"hold_jid",    0, "JOB,...",    ON_ALL,    set_hold_jid,      "wait for the end of these ids, names or patterns"},
    {"hold_jid_ad", 0, "JOB,...",    ON_ALL,    set_hold_jid_ad,   "each task waits for the same task of these"},
    {"i",       0, "PATH",           ON_ALL,    set_input,         "the file for standard input"},
    {"j",       0, "y|n",            ON_ALL,    set_join,          "send standard error to standard output"},
    {"js",      0, "SHARE",          ON_ALL,    accept_zero,       "only 0: there are no shares; use -p"},
    {"l",       0, "NAME=VALUE,...", ON_ALL,    gridengine_set_resources, "request resources, or a class"},
    {"m",       0, "b|e|a|s|n",      ON_ALL,    set_mail_events,   "mail at begin, end, abort, suspension; or never"},
    {"M",       0, "ADDRESS,...",    ON_ALL,    set_mail_to,       "send the mail to these"},
    {"N",       0, "NAME",           ON_ALL,    draft_set_name,    "name the job"},
    {"notify",  0, NULL,             ON_ALL,    set_notify,        "send SIGUSR2 a minute before SIGKILL"},
    {"now",     0, "y|n",            ON_SUBMIT, accept_no,         "only n: a job that can't start at once waits"},
    {"o",       0, "PATH",           ON_ALL,    set_output,        "the file or folder for standard output"},
    {"p",       0, "PRIORITY",       ON_ALL,    set_priority,      "-1023 to 1024; above 0 takes a manager"},
    {"P",       0, "PROJECT",        ON_ALL,    set_project,       "put this project in the job's record"},
    {"pe",      0, "NAME SLOTS",     ON_ALL,    set_pe,            "run in a parallel environment on N or N-M slots"},
    {"pty",     0, "y|n",            ON_SUBMIT, accept_no,         "only n: a batch job has no terminal"},
    {"q",       0, "QUEUE,...",      ON_ALL,    gridengine_set_queues, "run in QUEUE, QUEUE@HOST or QUEUE@@GROUP"},
    {"r",       0, "y|n",            ON_ALL,    set_rerun,         "run again if the host is lost"},
    {"R",       0, "y|n",            ON_ALL,    set_reserve,       "y is declined with a warning"},
    {"S",       0, "SHELL",          ON_ALL,    set_shell,         "the shell for a script with no #! line, or for -b y"},
    {"sc",      0, "NAME=VALUE,...", ON_ALL,    set_context,       "replace the job's context"},
    {"shell",   0, "y|n",            ON_SUBMIT, check_yes_no,      "with -b y, hand the command to a shell"},
    {"soft",    0, NULL,             ON_ALL,    NULL,              "later -l and -q are only wishes"},
    {"sync",    0, "y|n",            ON_SUBMIT, set_sync,          "wait for the job, and exit as it did"},
    {"t",       0, "N[-M[:STEP]]",   ON_SUBMIT, set_tasks,         "run one task for each number"},
    {"t",       0, "N[-M[:STEP]]",   ON_ALTER,  NULL,              "with -h, only these tasks"},
    {"tc",      0, "COUNT",          ON_ALL,    set_task_limit,    "run at most this many tasks at once"},
    {"terse",   0, NULL,             ON_SUBMIT, NULL,              "print only the job's id"},
    {"u",       0, "USER,...",       ON_ALTER,  NULL,              "change the jobs of these users"},
    {"v",       0, "NAME[=VALUE],...", ON_ALL,  set_variables,     "give the job these variables"},
    {"V",       0, NULL,             ON_ALL,    set_export_all,    "give the job the whole environment"},
    {"w",       0, "e|w|n|v|p",      ON_ALL,    set_checking,      "e: refuse a job that can't run; v, p: only check"},
    {"wd",      0, "FOLDER",         ON_ALL,    set_workdir,       "run in this folder"},

    {"binding", 0, "[env|pe|set] STRATEGY", ON_ALL | DECLINED, NULL, "a job can't choose its cores"},

    {"ar",      0, "ID",             ON_ALL | REFUSED,    NULL, "Rota has no advance reservations"},
    {"c",       0, "OCCASION",       ON_ALL | REFUSED,    NULL, NO_CHECKPOINTS},
    {"ckpt",    0, "NAME",           ON_ALL | REFUSED,    NULL, NO_CHECKPOINTS},
    {"display", 0, "DISPLAY",        ON_ALL | REFUSED,    NULL, NOT_INTERACTIVE "; use -v DISPLAY"},
    {"dl",      0, "DATE_TIME",      ON_ALL | REFUSED,    NULL, "Rota has no deadlines; use -p"},
    {"inherit", 0, NULL,             ON_SUBMIT | REFUSED, NULL, NOT_INTERACTIVE},
    {"jsv",     0, "SCRIPT",         ON_SUBMIT | REFUSED, NULL, "Rota runs no submission verifiers"},
    {"masterq", 0, "QUEUE,...",      ON_ALL | REFUSED,    NULL, "a job runs in one queue; use -q"},
    {"noshell", 0, NULL,             ON_SUBMIT | REFUSED, NULL, NOT_INTERACTIVE "; use -b y -shell n"},
    {"nostdin", 0, NULL,             ON_SUBMIT | REFUSED, NULL, NOT_INTERACTIVE},
    {"ot",      0, "TICKETS",        ON_ALL | REFUSED,    NULL, "Rota has no tickets; use -p"},
    {"verbose", 0, NULL,             ON_SUBMIT | REFUSED, NULL, NOT_INTERACTIVE},
    {"verify",  0, NULL,             ON_ALL | REFUSED,    NULL, "use -w v, or rota translate --to json"},
    {0},
};
/* clang-format on */

const OptionTable gridengine_options = {DIALECT_GRIDENGINE, rows};
