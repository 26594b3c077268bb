/* options.c - command lines, with a word on each line. */
#include "clients/dialect/gridengine/options.h"
#include "clients/dialect/draft.h"
#include "clients/dialect/slurm/options.h"
#include "clients/drmaa/order.h"
#include "clients/slurm/launch/srun/options.h"
#include "clients/slurm/launch/srun/wishes.h"
#include "tests/fuzz/fuzz.h"

static GStrv split(const Input *input)
{
    const char *files = strchr(input->text, '\f');
    files_offer(files ? files + 1 : NULL);
    g_autofree char *words = g_strndup(input->text, strcspn(input->text, "\f"));
    return g_strsplit(words, "\n", -1);
}

static void finish(Draft *draft)
{
    g_autoptr(GError) error = NULL;
    if (fuzz_took(draft_apply(draft, &error) && draft_finish(draft, &error), &error)) {
        fuzz_require_sendable(WIRE(JobSpec), &draft->spec);
    }
}

/* qrsh, qlogin, srun and salloc would listen for their job, so only their reading runs. */
static void qrsh(const Input *input)
{
    g_auto(GStrv) words = split(input);
    g_autoptr(GError) error = NULL;
    g_auto(Draft) draft = {.folder = "/work"};
    draft_start(&draft, DIALECT_GRIDENGINE, DIALECT_GRIDENGINE);
    if (fuzz_took(options_read(&(OptionPlace){&gridengine_options, ON_SESSION}, &(char **){words},
                               &draft.settings, &error),
                  &error)) {
        finish(&draft);
    }
}

static void srun(const Input *input)
{
    g_auto(GStrv) words = split(input);
    g_auto(Invocation) invocation = {0};
    if (!invocation_read(&invocation, &srun_launcher, words, &(int){0}) || !invocation.command[0]) {
        return;
    }
    g_autoptr(GError) error = NULL;
    g_auto(Draft) draft = {0};
    g_auto(Wishes) wishes = {0};
    invocation_draft(&invocation, invocation.command, &draft);
    if (invocation_apply(&draft) == 0 &&
        fuzz_took(wishes_read(&wishes, &draft.settings, invocation.command, &error), &error)) {
        wishes_shape(&wishes, &draft.settings, &draft.spec.needs);
        fuzz_took(draft_finish(&draft, &error), &error);
        fuzz_took(launch_patience(&draft.settings, &(int){0}, &error), &error);
    }
}

static void variables(const Input *input)
{
    g_auto(GStrv) environment = split(input);
    g_auto(Draft) draft = {.folder = "/work"};
    draft_start(&draft, DIALECT_SLURM, DIALECT_SLURM);
    options_read_variables(&slurm_options, environment, &draft.settings);
    finish(&draft);
}

/* An attribute's name and its value in turn. */
static void drmaa(const Input *input)
{
    g_auto(GStrv) words = split(input);
    char diagnosis[DRMAA_ERROR_STRING_BUFFER];
    drmaa_job_template_t *template = NULL;
    drmaa_allocate_job_template(&template, NULL, 0);
    for (char **word = words; word[0] && word[1]; word += 2) {
        drmaa_set_attribute(template, word[0], word[1], diagnosis, sizeof diagnosis);
        drmaa_set_vector_attribute(template, word[0], (const char *[]){word[1], NULL}, diagnosis,
                                   sizeof diagnosis);
    }
    g_autoptr(GError) error = NULL;
    g_auto(Submission) submission = {0};
    if (fuzz_took(template_order(template, input->size % 2 ? &(Range){1, 9, 2} : NULL, "mark",
                                 &submission, &error),
                  &error)) {
        fuzz_require_sendable(WIRE(Submission), &submission);
    }
    drmaa_delete_job_template(template, NULL, 0);
}

static void qstat_defaults(const Input *input)
{
    if (!strstr(input->text, "help")) { /* after which it frees nothing */
        files_offer(input->text);
        files_offer_defaults(input->parser);
        command_run("qstat", "");
    }
}

const Parser fuzz_options[] = {
    {"qacct", command_parse_input},
    {"qalter", command_parse_input},
    {"qdel", command_parse_input},
    {"qhold", command_parse_input},
    {"qhost", command_parse_input},
    {"qmod", command_parse_input},
    {"qping", command_parse_input},
    {"qquota", command_parse_input},
    {"qrdel", command_parse_input},
    {"qresub", command_parse_input},
    {"qrls", command_parse_input},
    {"qrstat", command_parse_input},
    {"qrsub", command_parse_input},
    {"qselect", command_parse_input},
    {"qstat", command_parse_input},
    {"qsub", command_parse_input},
    {"sacct", command_parse_input},
    {"sacctmgr", command_parse_input},
    {"sbatch", command_parse_input},
    {"scancel", command_parse_input},
    {"scontrol", command_parse_input},
    {"seff", command_parse_input},
    {"sinfo", command_parse_input},
    {"sprio", command_parse_input},
    {"squeue", command_parse_input},
    {"sreport", command_parse_input},
    {"sshare", command_parse_input},
    {"sstat", command_parse_input},
    {"qrsh", qrsh},
    {"srun", srun},
    {"variables", variables},
    {"drmaa", drmaa},
    {"sge_qstat", qstat_defaults},
    {0},
};
