/* From a command line and a script to a submission, and from a change to a spec. */
#include "tests/unit/unit.h"

#include "clients/dialect/gridengine/options.h"
#include "clients/dialect/slurm/options.h"
#include "clients/dialect/slurm/update.h"
#include "clients/dialect/submission.h"
#include "common/ranges.h"
#include "common/text.h"
#include "common/units.h"

#define QSUB DIALECT_GRIDENGINE
#define SBATCH DIALECT_SLURM

static bool submit(Dialect dialect, const char *options, const char *script, Submission *submission,
                   GError **error)
{
    char *environment[] = {"A=1", "HOME=/home/ana", "SBATCH_ACCOUNT=variable", NULL};
    const OptionTable *table = dialect == SBATCH ? &slurm_options : &gridengine_options;
    Submitter submitter = {dialect,          "job",  "job",
                           (char *[]){NULL}, script, .environment = environment};
    g_auto(Draft) draft = {.folder = "/work/{x}"};
    g_auto(Settings) line = {0};
    options_read_variables(table, environment, &line);
    return options_read_line(&(OptionPlace){table, ON_LINE}, options, &line, error) &&
           submission_start(&draft, &submitter, &line, error) && draft_apply(&draft, error) &&
           submission_finish(&draft, &submitter, submission, error);
}

/* Much of a submission, as words between spaces. */
static char *summarise(const Submission *submission)
{
    const JobSpec *spec = &submission->spec;
    const Needs *needs = &spec->needs;
    g_autofree char *tasks = ranges_format(&needs->task_counts);
    g_autofree char *queues = text_list_join(&needs->queues, ",");
    GString *text = g_string_new(NULL);
    g_string_printf(
        text,
        " dialect=%d name=%s account=%s wd=%s out=%s file=%s join=%d time=%s mem=%s/%s"
        " shape=%s/%u/%u-%u/%u queues=%s after=%u ",
        spec->dialect, spec->name, text_or(spec->account, ""), text_or(spec->workdir, ""),
        text_or(spec->output.path, ""), spec->output.file_name, spec->join_output,
        units_time(needs->runtime_s).text, units_memory(needs->memory_per_slot).text,
        units_memory(needs->memory_per_host).text, tasks, needs->slots_per_task, needs->min_hosts,
        needs->max_hosts, needs->tasks_per_host, queues, spec->dependencies.len);
    WIRE_EACH (request, &needs->requests) {
        g_string_append_printf(text, "%s%s=%s ", request->soft ? "soft:" : "", request->name,
                               request->value);
    }
    g_string_append(text, "env: ");
    const Environment *environment = &submission->payload.environment;
    for (guint at = 0; at < environment->len; at += strlen(environment->val + at) + 1) {
        g_string_append_printf(text, "%s ", environment->val + at);
    }
    return g_string_free(text, FALSE);
}

typedef struct {
    Dialect command;
    const char *options;
    const char *script;
    const char *expected;
} Case;

static const Case readings[] = {
    {QSUB, "", "true", " wd= out= file=job.o{job} join=0 "},
    {SBATCH, "", "#!/bin/sh", " wd=/work/{{x} out= file=slurm-{job}.out join=1 "},
    {QSUB, "", "#SBATCH -a 0-1", " file=slurm-{job}_{task}.out "},
    {SBATCH, "", "#$ -t 1-2", " file=job.o{job}.{task} "},
    {SBATCH, "", "#!/bin/sh\n#$HOME/old", " dialect=1 "},
    {QSUB, "", "cat <<E\n#SBATCH -J inner\nE", " dialect=0 name=job "},
    {QSUB, "-N ../{a}", "true", " file=.._{{a}.o{job} "},
    {QSUB, "-wd ~/$JOB_NAME -o :$TASK_ID.{x}", "true",
     " wd={home}/{name} out={task|undefined}.{{x} "},
    {SBATCH, "-D sub -o %4j.%x.%%.%z", "#!/bin/sh",
     " wd=/work/{{x}/sub out={alias:4}.{name}.%.%z "},
    {SBATCH, "-o \\%j", "#!/bin/sh", " out=%j "},
    {SBATCH, "-e err", "#!/bin/sh", " join=0 "},
    {QSUB, "-o node1:a,b", "true", " out=b "},
    {QSUB, "-o a,b", "true", " out=a,b "},
    {QSUB, "-o ~root/log", "true", " out=/root/log "},
    {QSUB, "-e err", "#SBATCH -n 1", " join=0 "},
    {SBATCH, "", "#SBATCH -A script", " account=variable "},
    {QSUB, "-clear", "#$ -N script", " name=job "},
    {QSUB, "-l a=1", "#$ -soft -l a=2 -q x -q y", " soft:a=2 soft:qname=x|y a=1 "},
    {QSUB, "-q b", "#$ -q a", " queues=a,b "},
    {QSUB, "-q b", "#SBATCH -p a", " queues=b "},
    {QSUB, "-l h_rt=60", "#SBATCH -t 5 --mem=1G", " time=00:00:00 mem=0/1G "},
    {QSUB, "-l h_data=2G", "#SBATCH -t 5 --mem=1G", " time=00:05:00 mem=0/0 "},
    {QSUB, "-pe smp 2", "#SBATCH -N 3 -c 4", " shape=2/0/0-0/0 "},
    {QSUB, "-pe smp -2,8-", "true", " shape=1-2,8-2147483647/0/0-0/0 "},
    {QSUB, "-hold_jid 0,7.1-9:1,a.b", "true", " after=2 "},
    {SBATCH, "--mem-per-cpu=1G", "#SBATCH --mem=4G", " mem=1G/0 "},
    {SBATCH, "-N 3 -n 2", "#!/bin/sh", " shape=2/0/2-2/0 "},
    {SBATCH, "-N 2 --gpus=4 --mem-per-gpu=1G", "#!/bin/sh", " mem=0/2G "},
    {SBATCH, "-N 2 -n 4 --gpus-per-task=2", "#!/bin/sh", " gpu=4 "},
    {SBATCH, "--gres=gpu:2 --cpus-per-gpu=3", "#!/bin/sh", " shape=/6/0-0/0 "},
    {SBATCH, "--gres=disk:2k", "#SBATCH --gres=gpu:v100:1,x -L lic",
     " after=0 lic=1 disk=2K env: "},
    {SBATCH, "--export=A,B,C=3", "#!/bin/sh", " env: A=1 C=3 "},
    {SBATCH, "--export=ALL,A=2", "#!/bin/sh", " env: HOME=/home/ana SBATCH_ACCOUNT=variable A=2 "},
    {QSUB, "-v A,B", "true", " env: A=1 B= SGE_O_HOME=/home/ana "},
};

START_TEST(test_reading)
{
    const Case *row = &readings[_i];
    g_autoptr(GError) error = NULL;
    g_auto(Submission) submission = {0};
    ck_assert_msg(submit(row->command, row->options, row->script, &submission, &error), "%s",
                  error ? error->message : "");
    g_autofree char *summary = summarise(&submission);
    assert_contains(summary, row->expected);
}

static const Case refusals[] = {
    {QSUB, "", "\n#$ -ckpt any", "job:2: -ckpt: refused"},
    {QSUB, "", "#$ -help", "job:1: -help works only on the command line"},
    {QSUB, "-inherit", "true", "only for an interactive job"},
    {QSUB, "-o node1:log,node1:other", "true", "two paths are given for node1"},
    {QSUB, "-o ~nonesuch/log", "true", "unknown user \"nonesuch\""},
    {QSUB, "-binding striding:2", "true", "striding:N:STEP"},
    {QSUB, "-binding linear:2:0,0:0,1", "true", "linear[:N"},
    {QSUB, "-binding explicit:0", "true", "explicit:SOCKET,CORE"},
    {QSUB, "-pe smp", "true", "-pe option must have argument"},
    {QSUB, "-pe smp 0", "true", "\"0\""},
    {QSUB, "-t 1-3,5", "true", "one range"},
    {QSUB, "-t 1-10000001", "true", "10000000"},
    {QSUB, "-tc 2", "true", "only an array"},
    {QSUB, "-l h_rt=", "true", "NAME=VALUE"},
    {QSUB, "-N 'a\033b'", "true", "control character 0x1b"},
    {SBATCH, "", "#SBATCH --bb=x", "job:1: --bb: refused"},
    {SBATCH, "--mem-bind=local", "#!/bin/sh", "refused: only none"},
    {SBATCH, "--gpus-per-socket=1", "#!/bin/sh", "needs --sockets-per-node"},
    {SBATCH, "--ntasks-per-gpu=2 -n 6 -G 2", "#!/bin/sh", "must agree"},
    {SBATCH, "--me=1", "#!/bin/sh", "ambiguous"},
    {SBATCH, "--hold=1", "#!/bin/sh", "doesn't allow"},
    {SBATCH, "-\xe2\x80\x93time=1", "#!/bin/sh", "typographic dash"},
    {SBATCH, "", "#SBATCH\xc2\xa0-n 1", "no-break space"},
    {SBATCH, "-N 4-2", "#!/bin/sh", "4-2"},
    {SBATCH, "-d afterok:", "#!/bin/sh", "not a job id"},
    {SBATCH, "-d after:1+5", "#!/bin/sh", "refused: the delay"},
    {SBATCH, "-d afterok:1,2?3", "#!/bin/sh", "mixes"},
    {SBATCH, "-N 2 --gpus=3", "#!/bin/sh", "evenly"},
    {SBATCH, "--mem-per-gpu=1G", "#!/bin/sh", "needs a number of GPUs"},
};

START_TEST(test_refusal)
{
    const Case *row = &refusals[_i];
    g_autoptr(GError) error = NULL;
    g_auto(Submission) submission = {0};
    ck_assert(!submit(row->command, row->options, row->script, &submission, &error));
    assert_contains(error->message, row->expected);
}

static const char *const updates[][2] = {
    {"timelimit=30", " time=00:30:00 "},
    {"TimeLimit=+15", " time=01:15:00 "},
    {"TimeLimit-=15", " time=00:45:00 "},
    {"TimeLimit=-60", "would leave the job no time"},
    {"JobName=new", " name=new "},
    {"Dependency=", " after=0 "},
    {"MinMemoryCPU=100", " mem=100M/0 "},
    {"Gres=disk:1", " after=1 disk=1 env"},
    {"NumNodes=3", " shape=2/0/3-3/0 "},
    {"NumCPUs=3", "don't divide evenly"},
    {"Reboot=1", "Reboot: --reboot: refused"},
    {"Colour=red", "not supported: Colour=red"},
    {"JobName", "Key=Value"},
};

START_TEST(test_update)
{
    g_auto(Submission) submission = {0};
    ck_assert(submit(SBATCH, "-n 2 -d 1 --mem=1G --gres=gpu:a:1", "#!/bin/sh", &submission, NULL));
    g_autoptr(GError) error = NULL;
    JobView view = {.terms.runtime_s = 3600};
    g_autofree char *result = slurm_update_apply(&submission.spec, &view, updates[_i][0], &error)
                                  ? summarise(&submission)
                                  : g_strdup(error->message);
    assert_contains(result, updates[_i][1]);
}

/* Whatever an option is given, it must come to a job or to a message. */
static const char *const oddities[] = {
    "",     ",",    ":",  "-",   "=", "%", "[", "'", "~", "@", "0", "\xff", "99999999999999999999",
    "a=\"", "gpu:", "1-", "now+"};

START_TEST(test_no_value_upsets_an_option)
{
    const OptionTable *tables[] = {&gridengine_options, &slurm_options};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const Option *row = tables[i]->rows; row->name; row++) {
            g_autofree char *value =
                g_strconcat(g_str_equal(row->name, "pe") ? "smp " : "", oddities[_i], NULL);
            g_autoptr(GError) error = NULL;
            g_auto(Draft) draft = {.purpose = DRAFT_TRANSLATE, .folder = "/"};
            draft_start(&draft, tables[i]->dialect, tables[i]->dialect);
            settings_add(&draft.settings, tables[i]->dialect, row, value, NULL);
            bool valid = draft_apply(&draft, &error) && draft_finish(&draft, &error);
            ck_assert_msg(valid == !error, "%s %s", row->name, value);
        }
    }
}

void unit_add_tests(TCase *tests)
{
    unit_add_table(tests, test_reading, readings);
    unit_add_table(tests, test_refusal, refusals);
    unit_add_table(tests, test_update, updates);
    unit_add_table(tests, test_no_value_upsets_an_option, oddities);
}
