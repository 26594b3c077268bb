/* commands.c - runs the real commands in this process. fuzz.am gives each main() its own name. */
#include "clients/gridengine/submit/sync.h"
#include "clients/report/command.h"
#include "clients/rota/translate.h"
#include "tests/fuzz/fuzz.h"

#include <errno.h>
#include <sanitizer/lsan_interface.h>
#include <setjmp.h>
#include <unistd.h>

#pragma weak __lsan_disable
#pragma weak __lsan_enable

typedef int Main(int argc, char **argv);

Main qacct_main, qalter_main, qconf_main, qdel_main, qhold_main, qhost_main, qmod_main, qping_main,
    qquota_main, qrdel_main, qresub_main, qrls_main, qrstat_main, qrsub_main, qselect_main,
    qstat_main, qsub_main, rota_import_main, sacct_main, sacctmgr_main, sbatch_main, scancel_main,
    scontrol_main, seff_main, sinfo_main, sprio_main, squeue_main, sreport_main, sshare_main,
    sstat_main;

static const struct {
    const char *name;
    Main *run;
} commands[] = {
    {"qacct", qacct_main},
    {"qalter", qalter_main},
    {"qconf", qconf_main},
    {"qdel", qdel_main},
    {"qhold", qhold_main},
    {"qhost", qhost_main},
    {"qmod", qmod_main},
    {"qping", qping_main},
    {"qquota", qquota_main},
    {"qrdel", qrdel_main},
    {"qresub", qresub_main},
    {"qrls", qrls_main},
    {"qrstat", qrstat_main},
    {"qrsub", qrsub_main},
    {"qselect", qselect_main},
    {"qstat", qstat_main},
    {"qsub", qsub_main},
    {"rota-import", rota_import_main},
    {"sacct", sacct_main},
    {"sacctmgr", sacctmgr_main},
    {"sbatch", sbatch_main},
    {"scancel", scancel_main},
    {"scontrol", scontrol_main},
    {"seff", seff_main},
    {"sinfo", sinfo_main},
    {"sprio", sprio_main},
    {"squeue", squeue_main},
    {"sreport", sreport_main},
    {"sshare", sshare_main},
    {"sstat", sstat_main},
    {"translate", rota_translate_main},
};

static _Thread_local jmp_buf *way_out; /* libFuzzer has a thread that sleeps */
static int exit_status;

STANDS_IN_FOR(exit);
void __wrap_exit(int status)
{
    if (!way_out) {
        __real_exit(status);
    }
    exit_status = status;
    longjmp(*way_out, 1);
}

/* What repeats itself ends after one round. */
STANDS_IN_FOR(sleep);
unsigned __wrap_sleep(unsigned seconds)
{
    if (way_out) {
        __wrap_exit(EXIT_SUCCESS);
    }
    return __real_sleep(seconds);
}

STANDS_IN_FOR(command_pause);
bool __wrap_command_pause(G_GNUC_UNUSED uint32_t interval_s)
{
    return false;
}

STANDS_IN_FOR(gridengine_delete_on_interrupt);
void __wrap_gridengine_delete_on_interrupt(G_GNUC_UNUSED uint32_t job)
{
}

/* A command that exits in the middle, as after its help, frees nothing. */
static bool may_exit(const char *line)
{
    static GRegex *pattern;
    if (!pattern) {
        pattern = g_regex_new("^(qping$|-[^-\n]*[hV]|--(h|us?$|usa|v))",
                              G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    }
    return g_regex_match(pattern, line, 0, NULL);
}

static int run_to_exit(Main *run, char **words)
{
    jmp_buf here;
    way_out = &here;
    optind = 0;
    if (setjmp(here) == 0) {
        exit_status = run((int)g_strv_length(words), words);
    }
    way_out = NULL;
    return exit_status;
}

int command_run(const char *name, const char *words)
{
    size_t row = 0;
    while (!g_str_equal(commands[row].name, name)) {
        require(++row < G_N_ELEMENTS(commands));
    }
    g_autofree char *line = g_strjoin("\n", name, text_or(words, NULL), NULL);
    g_auto(GStrv) owned = g_strsplit(line, "\n", -1);
    g_autofree char **argv = g_memdup2(owned, (g_strv_length(owned) + 1) * sizeof *owned);
    const bool may_leak = __lsan_disable && may_exit(line);
    if (may_leak) {
        __lsan_disable();
    }
    const int status = run_to_exit(commands[row].run, argv);
    if (may_leak) {
        __lsan_enable();
    }
    return status;
}

void command_parse_input(const Input *input)
{
    const char *files = strchr(input->text, '\f');
    g_autofree char *words = g_strndup(input->text, strcspn(input->text, "\f"));
    files_offer(files ? files + 1 : NULL);
    command_run(input->parser, words);
}

void command_look(guint choice)
{
    static const char *const looks[][2] = {
        {"qstat", "-f\n-F\n-r\n-u\n*"},
        {"qstat", "-j\n*"},
        {"qstat", "-xml\n-j\n*"},
        {"qhost", "-F\n-q\n-j"},
        {"qacct", "-j"},
        {"qrstat", "-u\n*"},
        {"squeue", "--start\n-o\n%all"},
        {"squeue", "--json"},
        {"sinfo", "-N\n-o\n%all"},
        {"scontrol", "-d\nshow\njob"},
        {"scontrol", "show\nnode"},
        {"sacct", "-a\n-l\n-S\n1970-01-02"},
        {"sprio", "-l"},
        {"sshare", "-a"},
    };
    command_run(looks[choice % G_N_ELEMENTS(looks)][0], looks[choice % G_N_ELEMENTS(looks)][1]);
}
