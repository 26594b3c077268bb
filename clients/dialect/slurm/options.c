#include "clients/dialect/slurm/options.h"

#include "clients/dialect/slurm/files.h"
#include "clients/dialect/slurm/setters.h"
#include "clients/dialect/slurm/shape.h"

#define DECLINE (ON_SUBMIT | DECLINED), NULL
#define REFUSE (ON_SUBMIT | REFUSED), NULL
#define REFUSE_ALL (ON_ALL | REFUSED), NULL

#define NO_BINDING "a job can't choose its cores or their threads"
#define NO_SOCKETS "Rota counts CPUs, not sockets; use --ntasks-per-node and --cpus-per-task"
#define NO_FABRIC "Rota knows nothing of the network's layout"
#define NO_POWER "Rota does not manage power or clock speeds"
#define NO_PROFILES "Rota records a job's usage only at its end"
#define NO_BUFFERS "Rota has no burst buffers"
#define NO_REBOOTS "Rota does not reboot nodes"
#define ONE_CLUSTER "Rota serves one cluster; ROTA_QMASTER picks it"
#define OWN_USER "a job runs as whoever submits it; use sudo or sg"

/* clang-format off */
static const Option rows[] = {
    {"account",         'A', "NAME",      ON_ALL,    draft_set_account,        "put this account in the job's record", "SBATCH_ACCOUNT", "Account"},
    {"array",           'a', "RANGES",    ON_SUBMIT, slurm_set_array,          "run one task for each number; %N at once", "SBATCH_ARRAY_INX"},
    {"array-task-throttle", 0, "COUNT",   ON_ALTER,  slurm_set_throttle,       "run at most this many tasks at once", NULL, "ArrayTaskThrottle"},
    {"begin",           'b', "MOMENT",    ON_ALL,    slurm_set_begin,          "start no earlier than this", NULL, "StartTime EligibleTime"},
    {"chdir",           'D', "FOLDER",    ON_ALL,    slurm_set_chdir,          "run in this folder", NULL, "WorkDir"},
    {"comment",         0,   "TEXT",      ON_ALL,    slurm_set_comment,        "keep a remark with the job", NULL, "Comment"},
    {"constraint",      'C', "FEATURES",  ON_ALL,    slurm_set_constraint,     "run on nodes with these, joined by & and |", "SBATCH_CONSTRAINT", "Features"},
    {"cpus-per-gpu",    0,   "COUNT",     ON_SUBMIT, slurm_set_cpus_per_gpu,   "CPUs for each GPU", "SBATCH_CPUS_PER_GPU"},
    {"cpus-per-task",   'c', "COUNT",     ON_ALL,    slurm_set_cpus_per_task,  "CPUs for each task", NULL, "CPUsPerTask"},
    {"dependency",      'd', "KIND:JOB",  ON_ALL,    slurm_set_dependency,     "wait for other jobs", NULL, "Dependency"},
    {"error",           'e', "PATH",      ON_ALL,    slurm_set_error,          "the file for standard error", "SBATCH_ERROR", "StdErr"},
    {"exclude",         'x', "NODES",     ON_ALL,    slurm_set_exclude,        "keep off these nodes", NULL, "ExcNodeList"},
    {"exclusive",       0,   "[user|mcs]", ON_SUBMIT, slurm_set_exclusive,     "share no node; user and mcs are refused", "SBATCH_EXCLUSIVE"},
    {"export",          0,   "VARIABLES", ON_SUBMIT, slurm_set_export,         "ALL, NONE or NAME[=VALUE],...", "SBATCH_EXPORT"},
    {"export-file",     0,   "FILE",      ON_SUBMIT, slurm_set_export_file,    "take variables from a file, a NUL after each"},
    {"gpus",            'G', "COUNT",     ON_SUBMIT, slurm_set_gpus,           "GPUs in all; TYPE:COUNT picks a type", "SBATCH_GPUS"},
    {"gpus-per-node",   0,   "COUNT",     ON_SUBMIT, slurm_set_gpus,           "GPUs on each node", "SBATCH_GPUS_PER_NODE"},
    {"gpus-per-task",   0,   "COUNT",     ON_SUBMIT, slurm_set_gpus,           "GPUs for each task", "SBATCH_GPUS_PER_TASK"},
    {"gres",            0,   "NAME:COUNT,...", ON_ALL, slurm_set_gres,         "resources on each node", "SBATCH_GRES", "Gres TresPerNode"},
    {"help",            'h', NULL,        ON_LINE,   NULL,                     "print this help"},
    {"hold",            'H', NULL,        ON_SUBMIT, draft_set_hold,           "wait until released"},
    {"ignore-pbs",      0,   NULL,        ON_SUBMIT, NULL,                     "always so: #PBS lines are comments", "SBATCH_IGNORE_PBS"},
    {"input",           'i', "PATH",      ON_ALL,    slurm_set_input,          "the file for standard input", "SBATCH_INPUT", "StdIn"},
    {"job-name",        'J', "NAME",      ON_ALL,    draft_set_name,           "name the job", "SBATCH_JOB_NAME", "JobName Name"},
    {"kill-on-invalid-dep", 0, "yes|no",  ON_SUBMIT, slurm_set_kill_on_invalid, "cancel the job if a dependency fails"},
    {"licenses",        'L', "NAME:COUNT,...", ON_ALL, slurm_set_licenses,     "resources for the whole job", NULL, "Licenses"},
    {"mail-type",       0,   "EVENTS",    ON_ALL,    slurm_set_mail_type,      "mail at BEGIN, END, FAIL, REQUEUE or ALL", NULL, "MailType"},
    {"mail-user",       0,   "ADDRESS",   ON_ALL,    slurm_set_mail_user,      "send the mail here", NULL, "MailUser"},
    {"mem",             0,   "SIZE",      ON_ALL,    slurm_set_memory,         "memory on each node; 0 is all of it", "SBATCH_MEM_PER_NODE", "MinMemoryNode"},
    {"mem-per-cpu",     0,   "SIZE",      ON_ALL,    slurm_set_memory,         "memory for each CPU", "SBATCH_MEM_PER_CPU", "MinMemoryCPU"},
    {"mem-per-gpu",     0,   "SIZE",      ON_SUBMIT, slurm_set_memory,         "memory for each GPU", "SBATCH_MEM_PER_GPU"},
    {"nice",            0,   "[AMOUNT]",  ON_ALL,    slurm_set_nice,           "lower the priority, by 100 or by up to 1023", NULL, "Nice"},
    {"no-requeue",      0,   NULL,        ON_SUBMIT, slurm_set_no_requeue,     "don't run again if the node is lost", "SBATCH_NO_REQUEUE"},
    {"nodefile",        'F', "FILE",      ON_SUBMIT, slurm_set_nodefile,       "run on all the nodes in this file"},
    {"nodelist",        'w', "NODES",     ON_ALL,    slurm_set_nodelist,       "run on all of these nodes", NULL, "ReqNodeList NodeList"},
    {"nodes",           'N', "N[-M]",     ON_ALL,    slurm_set_nodes,          "the number of nodes", NULL, "NumNodes ReqNodes"},
    {"ntasks",          'n', "COUNT",     ON_ALL,    slurm_set_tasks,          "the number of tasks", NULL, "NumTasks ReqProcs"},
    {"ntasks-per-node", 0,   "COUNT",     ON_ALL,    slurm_set_tasks_per_node, "tasks on each node", NULL, "TasksPerNode"},
    {"open-mode",       0,   "append|truncate", ON_SUBMIT, slurm_set_open_mode, "what to do with old output", "SBATCH_OPEN_MODE"},
    {"output",          'o', "PATH",      ON_ALL,    slurm_set_output,         "the file for standard output", "SBATCH_OUTPUT", "StdOut"},
    {"parsable",        0,   NULL,        ON_SUBMIT, NULL,                     "print only the job's id"},
    {"partition",       'p', "QUEUE,...", ON_ALL,    slurm_set_partition,      "run in one of these queues", "SBATCH_PARTITION", "Partition"},
    {"priority",        0,   "NUMBER",    ON_ALL,    slurm_set_priority,       "1 to 1024, or TOP; takes a manager", NULL, "Priority"},
    {"qos",             'q', "CLASS",     ON_ALL,    slurm_set_qos,            "run in this class", "SBATCH_QOS", "QOS"},
    {"quiet",           'Q', NULL,        ON_SUBMIT, NULL,                     "don't print the job's id"},
    {"requeue",         0,   NULL,        ON_ALL,    slurm_set_requeue,        "run again if the node is lost (the default)", "SBATCH_REQUEUE", "Requeue"},
    {"signal",          0,   "SIGNAL[@SECONDS]", ON_SUBMIT, slurm_set_signal,  "warn before the time limit; B: only the script", "SBATCH_SIGNAL"},
    {"test-only",       0,   NULL,        ON_SUBMIT, slurm_set_test_only,      "check the job, and submit nothing"},
    {"time",            't', "TIME",      ON_ALL,    slurm_set_time,           "stop the job after this long", "SBATCH_TIMELIMIT", "TimeLimit"},
    {"tmp",             0,   "SIZE",      ON_ALL,    slurm_set_tmp,            "this much of the resource tmp on each node", NULL, "MinTmpDiskNode"},
    {"usage",           0,   NULL,        ON_LINE,   NULL,                     "print this help"},
    {"verbose",         'v', NULL,        ON_SUBMIT, NULL,                     "list the options in force", "SBATCH_DEBUG"},
    {"version",         'V', NULL,        ON_LINE,   NULL,                     "print the version"},
    {"wait",            'W', NULL,        ON_SUBMIT, slurm_set_wait,           "wait for the job, and exit as it did", "SBATCH_WAIT"},
    {"wait-all-nodes",  0,   "0|1",       ON_SUBMIT, slurm_check_wait_all_nodes, "always so: a job gets only nodes that are up", "SBATCH_WAIT_ALL_NODES"},
    {"wckey",           0,   "KEY",       ON_ALL,    slurm_set_wckey,          "keep wckey=KEY in the job's context", "SBATCH_WCKEY", "WCKey"},
    {"wrap",            0,   "COMMAND",   ON_LINE,   NULL,                     "run this shell command instead of a script"},

    {"acctg-freq",      0,   "INTERVALS", DECLINE, NO_PROFILES, "SBATCH_ACCTG_FREQ"},
    {"distribution",    'm', "METHOD",    DECLINE, "tasks fill one node after another", "SBATCH_DISTRIBUTION"},
    {"hint",            0,   "HINT",      DECLINE, NO_BINDING, "SBATCH_HINT"},
    {"mem-bind",        0,   "TYPE",      DECLINE, "a job can't choose its memory banks", "SBATCH_MEM_BIND"},
    {"ntasks-per-core", 0,   "COUNT",     DECLINE, NO_BINDING},
    {"oversubscribe",   's', NULL,        DECLINE, "a CPU is never given to two jobs"},
    {"prefer",          0,   "FEATURES",  DECLINE, "features can only be required; use --constraint"},
    {"switches",        0,   "COUNT",     DECLINE, NO_FABRIC, "SBATCH_REQ_SWITCH"},
    {"threads-per-core", 0,  "COUNT",     DECLINE, NO_BINDING, "SBATCH_THREADS_PER_CORE"},
    {"time-min",        0,   "TIME",      DECLINE, "a job always gets its whole --time"},

    {"batch",           0,   "FEATURES",  REFUSE, "the script runs on the job's first node; use --constraint", "SBATCH_BATCH"},
    {"bb",              0,   "SPEC",      REFUSE_ALL, NO_BUFFERS, "SBATCH_BURST_BUFFER", "BurstBuffer"},
    {"bbf",             0,   "FILE",      REFUSE, NO_BUFFERS},
    {"cluster-constraint", 0, "FEATURES", REFUSE_ALL, ONE_CLUSTER, NULL, "ClusterFeatures"},
    {"clusters",        'M', "NAMES",     REFUSE_ALL, ONE_CLUSTER, "SBATCH_CLUSTERS", "Clusters"},
    {"container",       0,   "BUNDLE",    REFUSE, "start the container from the script", "SBATCH_CONTAINER"},
    {"contiguous",      0,   NULL,        REFUSE_ALL, NO_FABRIC, NULL, "Contiguous"},
    {"core-spec",       'S', "COUNT",     REFUSE_ALL, NO_BINDING, "SBATCH_CORE_SPEC", "CoreSpec"},
    {"cores-per-socket", 0,  "COUNT",     REFUSE_ALL, NO_SOCKETS, NULL, "ReqCores"},
    {"cpu-freq",        0,   "SPEED",     REFUSE, NO_POWER},
    {"deadline",        0,   "MOMENT",    REFUSE_ALL, "Rota has no deadlines; cancel the job instead", NULL, "Deadline"},
    {"delay-boot",      0,   "MINUTES",   REFUSE_ALL, NO_REBOOTS, "SBATCH_DELAY_BOOT", "DelayBoot"},
    {"extra-node-info", 'B', "S:C:T",     REFUSE, NO_SOCKETS},
    {"get-user-env",    0,   "[MODE]",    REFUSE, "start the script with #!/bin/bash -l instead", "SBATCH_GET_USER_ENV"},
    {"gid",             0,   "GROUP",     REFUSE, OWN_USER},
    {"gpu-bind",        0,   "TYPE",      REFUSE, "Rota does not bind tasks to GPUs", "SBATCH_GPU_BIND"},
    {"gpu-freq",        0,   "SPEED",     REFUSE, NO_POWER, "SBATCH_GPU_FREQ"},
    {"gpus-per-socket", 0,   "COUNT",     REFUSE, "Rota counts GPUs by node; use --gpus-per-node"},
    {"gres-flags",      0,   "FLAGS",     REFUSE, "Rota does not bind CPUs to GPUs", "SBATCH_GRES_FLAGS"},
    {"mcs-label",       0,   "LABEL",     REFUSE, "Rota has no security labels; use --exclusive"},
    {"mincpus",         0,   "COUNT",     REFUSE_ALL, "use --ntasks-per-node or --cpus-per-task", NULL, "MinCPUsNode NumCPUs"},
    {"network",         0,   "TYPE",      REFUSE, NO_FABRIC, "SBATCH_NETWORK"},
    {"no-kill",         'k', "[off]",     REFUSE, "a job does not outlive one of its nodes", "SBATCH_NO_KILL"},
    {"ntasks-per-gpu",  0,   "COUNT",     REFUSE, "use --ntasks-per-node with --gpus-per-node"},
    {"ntasks-per-socket", 0, "COUNT",     REFUSE, NO_SOCKETS},
    {"overcommit",      'O', NULL,        REFUSE, "each task gets a CPU; ask for fewer tasks", "SBATCH_OVERCOMMIT"},
    {"power",           0,   "FLAGS",     REFUSE, NO_POWER, "SBATCH_POWER"},
    {"profile",         0,   "TYPES",     REFUSE, NO_PROFILES, "SBATCH_PROFILE"},
    {"propagate",       0,   "[LIMITS]",  REFUSE, "a job gets its node's limits; use ulimit in the script"},
    {"reboot",          0,   NULL,        REFUSE_ALL, NO_REBOOTS, NULL, "Reboot"},
    {"reservation",     0,   "NAME",      REFUSE_ALL, "Rota has no reservations", "SBATCH_RESERVATION", "ReservationName"},
    {"sockets-per-node", 0,  "COUNT",     REFUSE_ALL, NO_SOCKETS, NULL, "ReqSockets"},
    {"spread-job",      0,   NULL,        REFUSE, "use --nodes or --ntasks-per-node", "SBATCH_SPREAD_JOB"},
    {"thread-spec",     0,   "COUNT",     REFUSE_ALL, NO_BINDING, "SBATCH_THREAD_SPEC", "ThreadSpec"},
    {"uid",             0,   "USER",      REFUSE, OWN_USER},
    {"use-min-nodes",   0,   NULL,        REFUSE, "give --nodes the one number", "SBATCH_USE_MIN_NODES"},
    {0},
};
/* clang-format on */

const OptionTable slurm_options = {DIALECT_SLURM, rows};
