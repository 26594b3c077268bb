/* qmod - change the state of queues and of running jobs, in Grid Engine's dialect. */
#include "clients/alter.h"
#include "clients/dialect/values.h"
#include "clients/gridengine/status/instance.h"
#include "clients/gridengine/submit/targets.h"
#include "clients/report/command.h"
#include "clients/report/job_row.h"
#include "common/text.h"

#include <stdlib.h>

typedef enum { JOBS = 1, QUEUES = 2, BOTH = JOBS | QUEUES } Reach;

/* What a verb does to a job, and what to a queue. With no state it does the same to a queue's jobs.
 */
typedef struct {
    Action action;
    QueueState state;
    bool set;
    const char *outcome;
} Change;

static const Change clear = {ACTION_CLEAR_ERROR, QUEUE_ERROR, false, "no error"};
static const Change disable = {.state = QUEUE_DISABLED, true, "disabled"};
static const Change enable = {.state = QUEUE_DISABLED, false, "enabled"};
static const Change reschedule = {ACTION_REQUEUE};
static const Change suspend = {ACTION_SUSPEND, QUEUE_SUSPENDED, true, "suspended"};
static const Change resume = {ACTION_RESUME, QUEUE_SUSPENDED, false, "unsuspended"};

typedef struct {
    const char *name;
    const char *long_name;
    Reach reach;
    const Change *change;
    const char *text;
} Verb;

static const Verb verbs[] = {
    {"-c", "--clear", BOTH, &clear, "clear the error state"},
    {"-cj", "--clearjob", JOBS, &clear, "clear the error state, so that the job is tried again"},
    {"-cq", "--clearqueue", QUEUES, &clear, "clear the error state"},
    {"-d", "--disable", QUEUES, &disable, "start no more jobs there"},
    {"-e", "--enable", QUEUES, &enable, "undo -d"},
    {"-r", "--reschedule", BOTH, &reschedule, "as -rj or -rq"},
    {"-rj", "--reschedulejob", JOBS, &reschedule, "stop a rerunnable job and queue it again"},
    {"-rq", "--reschedulequeue", QUEUES, &reschedule, "do so with all that run there"},
    {"-s", "--suspend", BOTH, &suspend, "as -sj or -sq"},
    {"-sj", "--suspendjob", JOBS, &suspend, "suspend a running job"},
    {"-sq", "--suspendqueue", QUEUES, &suspend, "suspend the jobs there, and start no more"},
    {"-us", "--unsuspend", BOTH, &resume, "undo -s"},
    {"-usj", "--unsuspendjob", JOBS, &resume, "undo -sj"},
    {"-usq", "--unsuspendqueue", QUEUES, &resume, "undo -sq"},
};

/* A verb and one of its operands. */
typedef struct {
    const Verb *verb;
    char *word;
    Control control; /* with the word as its target, if it can be a job */
} Step;

typedef struct {
    Step *val;
    guint len;
    TextList users;
    bool force;
    bool help;
    Client *client;
    bool failed;
} Plan;

static void plan_clear(Plan *plan)
{
    WIRE_EACH (step, plan) {
        g_free(step->word);
        wire_clear(WIRE(Control), &step->control);
    }
    g_free(plan->val);
    wire_clear(WIRE(TextList), &plan->users);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)

/* ---- The command line ---- */

static int print_help(void)
{
    static const char *const operands[] = {
        [JOBS] = "JOB...", [QUEUES] = "QUEUE...", [BOTH] = "JOB|QUEUE..."};
    puts(GRIDENGINE_VERSION_LINE "\nusage: qmod [options]");
    for (const Verb *verb = verbs; verb < verbs + G_N_ELEMENTS(verbs); verb++) {
        command_print_help(
            brief("%s, %s %s", verb->name, verb->long_name, operands[verb->reach]).text,
            verb->text);
    }
    command_print_help("-f, --force",
                       "reschedule a job that is not rerunnable or whose host is down");
    command_print_help("-t N[-M[:STEP]]", "only these tasks of the job before");
    command_print_help("-u USER,...", "a name means only the jobs of these users");
    command_print_help("-help, --help", "print this help");
    return EXIT_SUCCESS;
}

static const Verb *find_verb(const char *word)
{
    for (const Verb *verb = verbs; verb < verbs + G_N_ELEMENTS(verbs); verb++) {
        if (g_str_equal(word, verb->name) || g_str_equal(word, verb->long_name)) {
            return verb;
        }
    }
    return NULL;
}

static bool add_steps(Plan *plan, const Verb *verb, const char *list, GError **error)
{
    g_auto(TextList) words = {0};
    text_list_add_split(&words, list, ", ");
    WIRE_EACH (word, &words) {
        Step *step = WIRE_PUSH(plan);
        *step = (Step){verb, g_strdup(*word), {verb->change->action}};
        if (verb->reach & JOBS && !targets_add(&step->control, *word, error)) {
            return false;
        }
    }
    return words.len > 0 || complain(error, "%s option must have argument", verb->name);
}

static bool limit_to_tasks(Plan *plan, const char *range, GError **error)
{
    Target *target = plan->len ? plan->val[plan->len - 1].control.targets.val : NULL;
    return target && range ? value_parse_range(range, 0, &target->tasks, error)
                           : complain(error, "-t must follow a job, and have a range of tasks");
}

static bool read_plan(Plan *plan, char **words, GError **error)
{
    const Verb *verb = NULL;
    bool valid = true;
    while (valid && *words) {
        const char *word = *words++;
        if (g_str_equal(word, "-f") || g_str_equal(word, "--force")) {
            plan->force = true;
        } else if (g_str_equal(word, "-help") || g_str_equal(word, "--help")) {
            plan->help = true;
        } else if (g_str_equal(word, "-t")) {
            valid = limit_to_tasks(plan, *words++, error);
        } else if (g_str_equal(word, "-u")) {
            guint before = plan->users.len;
            text_list_add_split(&plan->users, *words ? *words++ : "", ", ");
            valid = plan->users.len > before || complain(error, "-u names no user");
        } else if (find_verb(word)) {
            verb = find_verb(word);
            valid = add_steps(plan, verb, *words && **words != '-' ? *words++ : "", error);
        } else {
            valid = verb && word[0] != '-'
                        ? add_steps(plan, verb, word, error)
                        : complain(error, "invalid option argument \"%s\"", word);
        }
    }
    return valid && (plan->len > 0 || plan->help ||
                     complain(error, "ERROR! no option argument; qmod -help lists the options"));
}

/* ---- Jobs ---- */

/* The row of the effect's first task, or NULL if that was not running. */
static const JobRow *run_of(GHashTable *runs, const Effect *effect)
{
    uint32_t task = effect->tasks.len ? effect->tasks.val->first : 0;
    return g_hash_table_lookup(runs, brief("%u.%u", effect->job, task).text);
}

static Brief describe(const Effect *effect, uint32_t task)
{
    return effect->is_array && task ? brief("job-array task %u.%u", effect->job, task)
                                    : brief("job %u", effect->job);
}

static void report_done(const Plan *plan, const Change *change, const char *what, const JobRow *run)
{
    const char *user = g_get_user_name();
    if (change == &clear) {
        console_say(stdout, "%s@%s cleared error state of %s", user, g_get_host_name(), what);
    } else if (change == &reschedule) {
        console_say(stdout, "%s rescheduling of %s on host %s", plan->force ? "Forced" : "Pushed",
                    what, run ? row_first_host(run) : "unknown");
    } else if (!plan->force) {
        console_say(stdout, "%s - %s %s", user, change->outcome, what);
    } else if (change == &suspend) {
        console_say(stdout, "%s - forced suspension of %s", user, what);
    } else {
        console_say(stdout, "%s@%s forced unsuspension of %s", user, g_get_host_name(), what);
    }
}

static void report_wrong_state(Plan *plan, const Change *change, const Effect *effect,
                               GHashTable *runs)
{
    Brief what = describe(effect, effect->tasks.len ? effect->tasks.val->first : 0);
    const JobRow *run = run_of(runs, effect);
    if (change == &reschedule && run) {
        printf("The %s is %s\n", what.text,
               run->spec->rerun_as_queue_says
                   ? "running in queue none where jobs are not rerunable."
                   : "not restartable");
    } else if (change == &clear && g_hash_table_contains(runs, brief("%u", effect->job).text)) {
        printf("J%s is not in error state\n", what.text + 1);
        plan->failed = true;
    } else {
        printf("Modify operation can not be applied on %s in pending/hold state\n",
               effect->is_array ? what.text : brief("job-array task %u.1", effect->job).text);
    }
}

static void report_job(Plan *plan, const Step *step, const Effect *effect, GHashTable *runs)
{
    const Change *change = step->verb->change;
    switch (effect->verdict) {
    case VERDICT_DONE:
    case VERDICT_DONE_TO_RUN:
    case VERDICT_ALREADY:
        EACH_TASK (task, &effect->tasks) {
            Brief what = describe(effect, task);
            if (effect->verdict == VERDICT_ALREADY && !plan->force) {
                console_say(stdout, "%s - %s is already %s", g_get_user_name(), what.text,
                            text_or(change->outcome, "being stopped"));
            } else {
                report_done(plan, change, what.text, run_of(runs, effect));
            }
        }
        return;
    case VERDICT_WRONG_STATE:
        report_wrong_state(plan, change, effect, runs);
        return;
    case VERDICT_DENIED:
        console_say(stdout, "%s - you have no permission to modify job \"%u\"", g_get_user_name(),
                    effect->job);
        break;
    default:
        console_say(stdout, "invalid queue or job \"%s\"",
                    effect->job ? brief("%u", effect->job).text : step->word);
    }
    plan->failed = true;
}

/* Notes the row of each running JOB.TASK, and of each JOB. */
static void note_runs(const Listing *listing, GHashTable *runs)
{
    WIRE_EACH (row, listing) {
        const JobView *view = row->view;
        if (view->running && view->tasks.len > 0) {
            g_hash_table_insert(runs, g_strdup_printf("%u", view->job), (void *)row);
            g_hash_table_insert(runs, g_strdup_printf("%u.%u", view->job, view->tasks.val->first),
                                (void *)row);
        }
    }
}

static bool change_jobs(Plan *plan, const Step *step, Control control, GError **error)
{
    g_auto(Listing) before = {0};
    g_auto(EffectList) effects = {0};
    uint32_t job = control.targets.val->job;
    control.users = plan->users;
    control.force = plan->force && control.action == ACTION_REQUEUE;
    if (!listing_fetch(&before, plan->client, PROC_LIST, &(JobQuery){{job != 0, &job}}, error) ||
        !jobs_control(plan->client, &control, &effects, error)) {
        return false;
    }
    g_autoptr(GHashTable) runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    note_runs(&before, runs);
    WIRE_EACH (effect, &effects) {
        bool elsewhere = effect->verdict == VERDICT_NO_JOB || effect->verdict == VERDICT_NO_TASK ||
                         (effect->verdict == VERDICT_WRONG_STATE && !run_of(runs, effect));
        if (control.queues.len == 0 || !elsewhere) {
            report_job(plan, step, effect, runs);
        }
    }
    return true;
}

/* ---- Queues ---- */

static void report_queue(Plan *plan, const Change *change, const QueueEffect *effect)
{
    g_autofree char *name = g_strconcat(effect->queue, "@", effect->host, NULL);
    if (effect->verdict == VERDICT_DENIED) {
        console_say(stdout, "%s - you have no permission to modify queue \"%s\"", g_get_user_name(),
                    name);
        plan->failed = true;
    } else if (effect->verdict == VERDICT_ALREADY && !plan->force) {
        console_say(stdout, "Queue instance \"%s\" is already in the specified state: %s", name,
                    change->outcome);
    } else {
        console_say(stdout, "%s@%s %s of \"%s\" (%s)", g_get_user_name(), g_get_host_name(),
                    plan->force ? "forced state change" : "changed state", name, change->outcome);
    }
}

WIRE_DEFINE_AUTO(QueueEffectList)

static bool change_queues(Plan *plan, const Step *step, bool *found, GError **error)
{
    const Change *change = step->verb->change;
    const QueueControl control = {{1, (char **)&step->word}, change->state, change->set};
    g_auto(QueueEffectList) effects = {0};
    if (!client_call(plan->client, PROC_CONTROL_QUEUES, &control, &effects, error)) {
        return false;
    }
    WIRE_EACH (effect, &effects) {
        if (effect->verdict != VERDICT_NO_JOB) {
            *found = true;
            report_queue(plan, change, effect);
        }
    }
    return true;
}

static bool change_jobs_of_queues(Plan *plan, const Step *step, bool *found, GError **error)
{
    g_auto(ClusterView) cluster = {0};
    if (!client_call(plan->client, PROC_GET_CLUSTER, NULL, &cluster, error)) {
        return false;
    }
    WIRE_EACH (queue, &cluster.queues) {
        WIRE_EACH (share, &queue->hosts) {
            *found |= share->host < cluster.hosts.len &&
                      instance_matches(&(Instance){&cluster.hosts.val[share->host], queue, share},
                                       step->word);
        }
    }
    const Control control = {step->verb->change->action,
                             {1, &(Target){.name = "*"}},
                             .queues = {1, (char **)&step->word}};
    return !*found || change_jobs(plan, step, control, error);
}

/* A word that could be either is a job if it is an id, and else a queue if there is such a one. */
static bool carry_out(Plan *plan, const Step *step, GError **error)
{
    const Verb *verb = step->verb;
    const Target *target = step->control.targets.val;
    bool found = false;
    if (verb->reach & QUEUES && !(target && target->job) &&
        !(verb->change->state ? change_queues : change_jobs_of_queues)(plan, step, &found, error)) {
        return false;
    }
    if (!found && !target) {
        console_say(stdout, "invalid queue \"%s\"", step->word);
        plan->failed = true;
    }
    return found || !target || change_jobs(plan, step, step->control, error);
}

static int run(char **words)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Client) client = client_new();
    g_auto(Plan) plan = {.client = client};
    bool done = read_plan(&plan, words, &error);
    if (done && plan.help) {
        return print_help();
    }
    for (guint i = 0; done && i < plan.len; i++) {
        done = carry_out(&plan, &plan.val[i], &error);
    }
    if (!done) {
        console_say(stderr, "%s%s", error->domain == ROTA_ERROR ? "qmod: " : "", error->message);
    }
    return done && !plan.failed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    return console_finish(run(argv + 1));
}
