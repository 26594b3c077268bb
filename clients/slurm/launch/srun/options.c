#include "clients/slurm/launch/srun/options.h"

#include "clients/dialect/slurm/files.h"

#define REFUSE (ON_LINE | REFUSED), NULL
#define NO_COPIES "Rota copies no programs; keep them on a file system that the nodes share"

/* clang-format off */
static const Option rows[] = {
    {"cpu-bind",         0,   "[verbose,]KIND", ON_LINE, NULL, "tie tasks to none, threads, cores, sockets, ldoms, map_cpu:LIST or mask_cpu:LIST", "SLURM_CPU_BIND"},
    {"disable-status",   'X', NULL,        ON_LINE, NULL, "pass the first Ctrl-C on to the tasks", "SLURM_DISABLE_STATUS"},
    {"distribution",     'm', "METHOD",    ON_LINE, NULL, "number the tasks by block, cyclic, plane=SIZE or arbitrary", "SLURM_DISTRIBUTION"},
    {"epilog",           0,   "PROGRAM",   ON_LINE, NULL, "run this here after the step", "SLURM_EPILOG"},
    {"error",            'e', "PATH",      ON_LINE, NULL, "standard error: a file with % patterns, none, or one task's number", "SLURM_STDERRMODE"},
    {"exact",            0,   NULL,        ON_LINE, NULL, "take only the CPUs that the tasks need, and leave the rest to other steps", "SLURM_EXACT"},
    {"export",           0,   "VARIABLES", ON_LINE, slurm_set_export, "ALL, NONE or NAME[=VALUE],...", "SLURM_EXPORT_ENV"},
    {"immediate",        'I', "[SECONDS]", ON_LINE, NULL, "give up unless it starts at once, or within this time", "SLURM_IMMEDIATE"},
    {"input",            'i', "PATH",      ON_LINE, NULL, "standard input: all, none, one task's number, or a file with % patterns", "SLURM_STDINMODE"},
    {"jobid",            0,   "JOB",       ON_LINE, NULL, "run a step of this running job"},
    {"kill-on-bad-exit", 'K', "[0|1]",     ON_LINE, NULL, "end the step once a task fails", "SLURM_KILL_BAD_EXIT"},
    {"label",            'l', NULL,        ON_LINE, NULL, "put the task's number before each line", "SLURM_LABELIO"},
    {"mpi",              0,   "KIND",      ON_LINE, NULL, "serve only pmix, pmi2 or none; list names them", "SLURM_MPI_TYPE"},
    {"multi-prog",       0,   NULL,        ON_LINE, NULL, "the command is a file of lines TASKS PROGRAM [ARGUMENT...]"},
    {"output",           'o', "PATH",      ON_LINE, NULL, "standard output: a file with % patterns, none, or one task's number", "SLURM_STDOUTMODE"},
    {"overlap",          0,   NULL,        ON_LINE, NULL, "share CPUs with the job's other steps", "SLURM_OVERLAP"},
    {"preserve-env",     'E', NULL,        ON_LINE, NULL, "leave SLURM_NNODES and SLURM_NTASKS as the job has them"},
    {"prolog",           0,   "PROGRAM",   ON_LINE, NULL, "run this here before the step", "SLURM_PROLOG"},
    {"pty",              0,   NULL,        ON_LINE, NULL, "give task 0 a terminal; implies --overlap"},
    {"quiet",            'Q', NULL,        ON_LINE, NULL, "print only errors"},
    {"quit-on-interrupt", 0,  NULL,        ON_LINE, NULL, "end the step at the first Ctrl-C"},
    {"relative",         'r', "NUMBER",    ON_LINE, NULL, "start at this node of the job, counted from 0"},
    {"task-epilog",      0,   "PROGRAM",   ON_LINE, NULL, "run this after each task", "SLURM_TASK_EPILOG"},
    {"task-prolog",      0,   "PROGRAM",   ON_LINE, NULL, "run this before each task; it may print export, unset and print lines", "SLURM_TASK_PROLOG"},
    {"unbuffered",       'u', NULL,        ON_LINE, NULL, "pass output on as it is written", "SLURM_UNBUFFEREDIO"},
    {"verbose",          'v', NULL,        ON_LINE, NULL, "say where the tasks run"},
    {"wait",             'W', "SECONDS",   ON_LINE, NULL, "end the step this long after its first task has ended", "SLURM_WAIT"},

    {"accel-bind",       0,   "KINDS",     REFUSE, "use --gpu-bind or --gpus-per-task"},
    {"bcast",            0,   "[PATH]",    REFUSE, NO_COPIES, "SLURM_BCAST"},
    {"bcast-exclude",    0,   "PATHS",     REFUSE, NO_COPIES},
    {"compress",         0,   "[KIND]",    REFUSE, NO_COPIES},
    {"het-group",        0,   "GROUPS",    REFUSE, "Rota has no heterogeneous jobs; use --multi-prog"},
    {"msg-timeout",      0,   "SECONDS",   REFUSE, "srun waits for as long as its nodes are up; use --immediate or --time"},
    {"no-allocate",      'Z', NULL,        REFUSE, "every task runs within a job; use --nodelist"},
    {"resv-ports",       0,   "[COUNT]",   REFUSE, "MPI finds its own ports through PMIx or PMI; leave it out"},
    {"send-libs",        0,   "[yes|no]",  REFUSE, NO_COPIES},
    {"slurmd-debug",     0,   "LEVEL",     REFUSE, "a node's errors always reach srun; use --verbose for the layout"},
    {"threads",          'T', "COUNT",     REFUSE, "srun reaches all nodes from one thread; leave it out"},
    {"x11",              0,   "[NODES]",   REFUSE, "Rota forwards no X11 connections; use salloc, and ssh -X to a node of the job"},
    {0},
};

static const OptionVariable variables[] = {
    {"SLURM_CPUS_PER_TASK",   "cpus-per-task"},
    {"SRUN_CPUS_PER_TASK",    "cpus-per-task"},
    {"SRUN_EXPORT_ENV",       "export"},
    {"SLURM_DEPENDENCY",      "dependency"},
    {"SLURM_NTASKS",          "ntasks"},
    {"SLURM_NTASKS_PER_GPU",  "ntasks-per-gpu"},
    {"SLURM_NTASKS_PER_NODE", "ntasks-per-node"},
    {"SLURM_WORKING_DIR",     "chdir"},
    {0},
};
/* clang-format on */

const Launcher srun_launcher = {"srun [options] COMMAND [ARGUMENT...]", rows,
                                (const char *const[]){"wait-all-nodes", NULL}, "SLURM_", variables};

/* When a step heeds one of sbatch's options. */
typedef enum {
    HEED_ALWAYS,
    HEED_WITH_JOB, /* also from the variables, where they are its job's */
    HEED_LINE,
    HEED_LINE_IN_JOB /* otherwise it has made the job, and so holds anyway */
} Heed;

static const struct {
    const char *name;
    Heed heed;
    const char *rivals[3]; /* on the command line, these displace its variable */
} shared[] = {
    {"chdir", HEED_ALWAYS},
    {"cpus-per-task", HEED_WITH_JOB},
    {"exclude", HEED_LINE},
    {"exclusive", HEED_LINE_IN_JOB},
    {"gpu-bind", HEED_WITH_JOB},
    {"gpus", HEED_LINE_IN_JOB},
    {"gpus-per-node", HEED_LINE_IN_JOB},
    {"gpus-per-task", HEED_WITH_JOB, {"gres"}},
    {"gres", HEED_LINE_IN_JOB},
    {"job-name", HEED_LINE},
    {"mem", HEED_LINE_IN_JOB},
    {"mem-bind", HEED_LINE},
    {"mem-per-cpu", HEED_LINE_IN_JOB},
    {"no-kill", HEED_LINE},
    {"nodefile", HEED_LINE},
    {"nodelist", HEED_LINE},
    {"nodes", HEED_LINE},
    {"ntasks", HEED_WITH_JOB, {"ntasks-per-node", "multi-prog"}},
    {"ntasks-per-gpu", HEED_WITH_JOB},
    {"ntasks-per-node", HEED_WITH_JOB, {"ntasks", "multi-prog"}},
    {"open-mode", HEED_ALWAYS},
    {"overcommit", HEED_WITH_JOB},
    {"oversubscribe", HEED_LINE},
    {"profile", HEED_LINE},
    {"propagate", HEED_LINE},
    {"time", HEED_LINE_IN_JOB},
};

static bool is_on_line(const Settings *settings, const char *name)
{
    const Setting *setting = name ? settings_find(settings, name) : NULL;
    return setting && !setting->origin;
}

static bool is_heeded(const Settings *settings, const Setting *setting, StepPlace place)
{
    const Option *option = setting->option;
    bool on_line = !setting->origin;
    for (const Option *own = rows; own->name; own++) {
        if (g_str_equal(own->name, option->name)) {
            return true;
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(shared); i++) {
        if (g_str_equal(shared[i].name, option->name)) {
            bool is_jobs = place != STEP_OF_OTHER_JOB &&
                           !is_on_line(settings, shared[i].rivals[0]) &&
                           !is_on_line(settings, shared[i].rivals[1]);
            return shared[i].heed == HEED_ALWAYS || (shared[i].heed == HEED_WITH_JOB && is_jobs) ||
                   (on_line && (shared[i].heed != HEED_LINE_IN_JOB || place != STEP_OF_OWN_JOB));
        }
    }
    if (on_line && place != STEP_OF_OWN_JOB && !(option->uses & REFUSED)) {
        launch_say("Warning: --%s has no effect on a step, which has what its job has; give it to "
                   "sbatch or salloc",
                   option->name);
    }
    return on_line && option->uses & REFUSED;
}

void options_keep_for_step(Settings *settings, StepPlace place)
{
    g_auto(Settings) all = *settings;
    *settings = (Settings){0};
    WIRE_EACH (setting, &all) {
        if (is_heeded(&all, setting, place)) {
            settings->source = setting->source;
            settings_add(settings, DIALECT_SLURM, setting->option, setting->value, setting->origin);
        }
    }
}
