/* directives.c - job scripts, and the other files and lines that hold a job's options. */
#include "clients/dialect/directives.h"
#include "clients/dialect/crontab.h"
#include "clients/dialect/script.h"
#include "clients/dialect/submission.h"
#include "clients/dialect/words.h"
#include "common/schedule.h"
#include "common/units.h"
#include "tests/fuzz/fuzz.h"

static void read_script(const Input *input, Dialect dialect)
{
    g_autoptr(GError) error = NULL;
    files_offer(input->text);
    g_autofree char *script = script_read("job.sh", &error);
    if (!fuzz_took(script, &error)) {
        return;
    }
    const Submitter submitter = {dialect,  "job",
                                 "job.sh", (char *[]){NULL},
                                 script,   .environment = (char *[]){"A=1", "PATH=/bin", NULL}};
    g_auto(Draft) draft = {.folder = "/work"};
    g_auto(Settings) overrides = {0};
    g_auto(Submission) submission = {0};
    if (fuzz_took(submission_start(&draft, &submitter, &overrides, &error) &&
                      draft_apply(&draft, &error) &&
                      submission_finish(&draft, &submitter, &submission, &error),
                  &error)) {
        fuzz_require_sendable(WIRE(Submission), &submission);
    }
}

static void by_qsub(const Input *input)
{
    read_script(input, DIALECT_GRIDENGINE);
}

static void by_sbatch(const Input *input)
{
    read_script(input, DIALECT_SLURM);
}

static void bytes(const Input *input)
{
    g_autoptr(GError) error = NULL;
    files_offer_bytes(input->text, input->size);
    g_autofree char *script = script_read("job.sh", &error);
    require(!fuzz_took(script, &error) || !strstr(script, "\r\n"));
}

static void translate(const Input *input)
{
    g_autofree char *words = g_strdup_printf("--to\n%s\njob.sh", input->parser + strlen("to-"));
    files_offer(input->text);
    command_run("translate", words);
}

static void words(const Input *input)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) split = words_split(input->text, &error);
    if (!fuzz_took(split, &error)) {
        return;
    }
    g_autoptr(GString) line = g_string_new(NULL);
    for (char **word = split; *word; word++) {
        words_append(g_string_append_c(line, ' '), *word);
    }
    g_auto(GStrv) again = words_split(line->str, NULL);
    require(again && g_strv_equal((const char *const *)split, (const char *const *)again));
}

static void defaults(const Input *input)
{
    files_offer(input->text);
    files_offer_defaults(input->parser);
    command_run("qsub", "-cwd\n-verify\n-b\ny\ntrue");
}

static void jsv(const Input *input)
{
    files_offer(input->text);
    command_run("qsub",
                "-jsv\n/bin/sh\n-verify\n-pe\nsmp\n2\n-l\nh_rt=60\n-t\n1-4\n-b\ny\ntrue\none");
}

/* With every entry stopped, what is shown must read as a crontab that has none. */
static void crontab(const Input *input)
{
    g_autoptr(GError) error = NULL;
    g_auto(Timetable) timetable = {0};
    g_auto(Timetable) again = {0};
    g_auto(TextList) warnings = {0};
    if (!fuzz_took(crontab_read(&(CrontabSource){"tab", input->text, "/work"}, &timetable,
                                &warnings, &error),
                   &error)) {
        return;
    }
    fuzz_require_sendable(WIRE(Timetable), &timetable);
    WIRE_EACH (entry, &timetable.entries) {
        int64_t next_ms = 0;
        require(schedule_next(&entry->schedule, units_now_ms(), &next_ms, NULL) &&
                next_ms > units_now_ms());
        text_set(&entry->stopped, "it is a test");
    }
    g_autofree char *shown = crontab_show(&timetable);
    require(crontab_read(&(CrontabSource){"tab", shown, "/work"}, &again, &warnings, NULL) &&
            again.entries.len == 0);
}

const Parser fuzz_directives[] = {
    {"qsub", by_qsub},
    {"sbatch", by_sbatch},
    {"bytes", bytes},
    {"to-slurm", translate},
    {"to-gridengine", translate},
    {"to-json", translate},
    {"words", words},
    {"sge_request", defaults},
    {"sge_aliases", defaults},
    {"jsv", jsv},
    {"crontab", crontab},
    {0},
};
