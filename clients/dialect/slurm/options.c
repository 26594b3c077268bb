#include "clients/dialect/slurm/options.h"

#include "clients/dialect/slurm/files.h"
#include "clients/dialect/slurm/gres.h"
#include "clients/dialect/slurm/layout.h"
#include "clients/dialect/slurm/setters.h"
#include "clients/dialect/slurm/shape.h"

#define REFUSE (ON_SUBMIT | REFUSED), NULL
#define REFUSE_ALL (ON_ALL | REFUSED), NULL

#define NO_BINDING "no cores are kept for the system; ask for fewer CPUs with --exclusive"
#define NO_FABRIC "Rota knows nothing of the network's layout; use --constraint or --nodelist"
#define NO_POWER "Rota does not manage power or clock speeds; use the site's prolog"
#define NO_BUFFERS "Rota has no burst buffers; copy files to $TMPDIR in the script"
#define NO_REBOOTS "Rota does not reboot nodes; drain them and reboot them yourself"
#define ONE_CLUSTER "Rota serves one cluster; ROTA_QMASTER picks it"
#define OWN_USER "a job runs as whoever submits it; use sudo or sg"

/* clang-format off */
static const Option rows[] = {
    {"account",         'A', "NAME",      ON_ALL,    draft_set_account,        "charge this account", "SBATCH_ACCOUNT", "Account"},
    {"acctg-freq",      0,   "task=SECONDS", ON_SUBMIT, slurm_check_sampling,     "always so: tasks are measured without pause", "SBATCH_ACCTG_FREQ"},
    {"array",           'a', "RANGES",    ON_SUBMIT, slurm_set_array,          "run one task for each number; %N at once", "SBATCH_ARRAY_INX"},
    {"array-task-throttle", 0, "COUNT",   ON_ALTER,  slurm_set_throttle,       "run at most this many tasks at once", NULL, "ArrayTaskThrottle"},
    {"begin",           'b', "MOMENT",    ON_ALL,    slurm_set_begin,          "start no earlier than this", NULL, "StartTime EligibleTime"},
    {"chdir",           'D', "FOLDER",    ON_ALL,    slurm_set_chdir,          "run in this folder", NULL, "WorkDir"},
    {"clusters",        'M', "NAMES",     ON_SUBMIT, slurm_check_cluster,      "run on this cluster, which is rota", "SBATCH_CLUSTERS"},
    {"comment",         0,   "TEXT",      ON_ALL,    slurm_set_comment,        "keep a remark with the job", NULL, "Comment"},
    {"constraint",      'C', "FEATURES",  ON_ALL,    slurm_set_constraint,     "run on nodes with these, joined by & and |", "SBATCH_CONSTRAINT", "Features"},
    {"cores-per-socket", 0,   "COUNT",     ON_ALL,    slurm_set_cores_per_socket, "nodes with this many cores for each socket asked for", NULL, "ReqCores"},
    {"cpus",            0,   "COUNT",     ON_ALTER,  slurm_set_cpus,           "the number of CPUs in all", NULL, "NumCPUs"},
    {"cpus-per-gpu",    0,   "COUNT",     ON_SUBMIT, slurm_set_cpus_per_gpu,   "CPUs for each GPU", "SBATCH_CPUS_PER_GPU"},
    {"cpus-per-task",   'c', "COUNT",     ON_ALL,    slurm_set_cpus_per_task,  "CPUs for each task", NULL, "CPUsPerTask"},
    {"deadline",        0,   "MOMENT",    ON_ALL,    slurm_set_deadline,       "end by then, or don't start", NULL, "Deadline"},
    {"dependency",      'd', "KIND:JOB",  ON_ALL,    slurm_set_dependency,     "wait for other jobs", NULL, "Dependency"},
    {"distribution",    'm', "METHOD",    ON_SUBMIT, slurm_check_distribution, "how srun deals tasks over the nodes", "SBATCH_DISTRIBUTION"},
    {"error",           'e', "PATH",      ON_ALL,    slurm_set_error,          "the file for standard error", "SBATCH_ERROR", "StdErr"},
    {"exclude",         'x', "NODES",     ON_ALL,    slurm_set_exclude,        "keep off these nodes", NULL, "ExcNodeList"},
    {"exclusive",       0,   "[user|mcs]", ON_SUBMIT, slurm_set_exclusive,      "share no node with any other job", "SBATCH_EXCLUSIVE"},
    {"export",          0,   "VARIABLES", ON_SUBMIT, slurm_set_export,         "ALL, NONE or NAME[=VALUE],...", "SBATCH_EXPORT"},
    {"export-file",     0,   "FILE",      ON_SUBMIT, slurm_set_export_file,    "take variables from a file, a NUL after each"},
    {"extra-node-info", 'B', "S[:C[:T]]", ON_SUBMIT, slurm_set_node_info,      "sockets, cores and threads in one"},
    {"get-user-env",    0,   "[MODE]",    ON_SUBMIT, NULL,                     "add the variables of a login shell", "SBATCH_GET_USER_ENV"},
    {"gpu-bind",        0,   "KIND",      ON_SUBMIT, slurm_check_gpu_bind,     "the GPUs that each task of srun sees: none, per_task:N, single:N or map_gpu:LIST", "SBATCH_GPU_BIND"},
    {"gpus",            'G', "COUNT",     ON_SUBMIT, slurm_set_gpus,           "GPUs in all; TYPE:COUNT picks a type", "SBATCH_GPUS"},
    {"gpus-per-node",   0,   "COUNT",     ON_SUBMIT, slurm_set_gpus,           "GPUs on each node", "SBATCH_GPUS_PER_NODE"},
    {"gpus-per-socket", 0,   "COUNT",     ON_SUBMIT, slurm_set_gpus,           "GPUs for each of --sockets-per-node"},
    {"gpus-per-task",   0,   "COUNT",     ON_SUBMIT, slurm_set_gpus,           "GPUs for each task", "SBATCH_GPUS_PER_TASK"},
    {"gres",            0,   "NAME:COUNT,...", ON_ALL, slurm_set_gres,         "resources on each node", "SBATCH_GRES", "Gres TresPerNode"},
    {"gres-flags",      0,   "disable-binding", ON_SUBMIT, slurm_check_only,         "only disable-binding: a job gets the CPUs near its GPUs if they are free, and does not wait for them", "SBATCH_GRES_FLAGS"},
    {"help",            'h', NULL,        ON_LINE,   NULL,                     "print this help"},
    {"hint",            0,   "HINT",      ON_SUBMIT, slurm_set_hint,           "one thread of each core, but for multithread", "SBATCH_HINT"},
    {"hold",            'H', NULL,        ON_SUBMIT, draft_set_hold,           "wait until released"},
    {"ignore-pbs",      0,   NULL,        ON_SUBMIT, NULL,                     "always so: #PBS lines are comments", "SBATCH_IGNORE_PBS"},
    {"input",           'i', "PATH",      ON_ALL,    slurm_set_input,          "the file for standard input", "SBATCH_INPUT", "StdIn"},
    {"job-name",        'J', "NAME",      ON_ALL,    draft_set_name,           "name the job", "SBATCH_JOB_NAME", "JobName Name"},
    {"kill-on-invalid-dep", 0, "yes|no",  ON_SUBMIT, slurm_set_kill_on_invalid, "cancel the job if a dependency fails"},
    {"licenses",        'L', "NAME:COUNT,...", ON_ALL, slurm_set_licenses,     "resources for the whole job", NULL, "Licenses"},
    {"mail-type",       0,   "EVENTS",    ON_ALL,    slurm_set_mail_type,      "mail at BEGIN, END, FAIL, REQUEUE, TIME_LIMIT_80, ALL...", NULL, "MailType"},
    {"mail-user",       0,   "ADDRESS",   ON_ALL,    slurm_set_mail_user,      "send the mail here", NULL, "MailUser"},
    {"mem",             0,   "SIZE",      ON_ALL,    slurm_set_memory,         "memory on each node; 0 is all of it", "SBATCH_MEM_PER_NODE", "MinMemoryNode"},
    {"mem-bind",        0,   "none",      ON_SUBMIT, slurm_check_only,         "only none: use numactl in the script", "SBATCH_MEM_BIND"},
    {"mem-per-cpu",     0,   "SIZE",      ON_ALL,    slurm_set_memory,         "memory for each CPU", "SBATCH_MEM_PER_CPU", "MinMemoryCPU"},
    {"mem-per-gpu",     0,   "SIZE",      ON_SUBMIT, slurm_set_memory,         "memory for each GPU", "SBATCH_MEM_PER_GPU"},
    {"mincpus",         0,   "COUNT",     ON_ALL,    slurm_set_least_cpus,     "at least this many CPUs on each node", NULL, "MinCPUsNode"},
    {"nice",            0,   "[AMOUNT]",  ON_ALL,    slurm_set_nice,           "lower the priority, by 100 or by up to 1023", NULL, "Nice"},
    {"no-kill",         'k', "[off]",     ON_SUBMIT, slurm_check_only,         "only off: a job ends with any of its nodes; use --requeue", "SBATCH_NO_KILL"},
    {"no-requeue",      0,   NULL,        ON_SUBMIT, slurm_set_no_requeue,     "don't run again if the node is lost", "SBATCH_NO_REQUEUE"},
    {"nodefile",        'F', "FILE",      ON_SUBMIT, slurm_set_nodefile,       "run on all the nodes in this file"},
    {"nodelist",        'w', "NODES",     ON_ALL,    slurm_set_nodelist,       "run on all of these nodes", NULL, "ReqNodeList NodeList"},
    {"nodes",           'N', "N[-M]",     ON_ALL,    slurm_set_nodes,          "the number of nodes", NULL, "NumNodes ReqNodes"},
    {"ntasks",          'n', "COUNT",     ON_ALL,    slurm_set_tasks,          "the number of tasks", NULL, "NumTasks ReqProcs"},
    {"ntasks-per-core", 0,   "COUNT",     ON_SUBMIT, slurm_set_threads_per_core, "use at most so many threads of each core"},
    {"ntasks-per-gpu",  0,   "COUNT",     ON_SUBMIT, slurm_set_tasks_per_gpu,  "tasks for each GPU"},
    {"ntasks-per-node", 0,   "COUNT",     ON_ALL,    slurm_set_tasks_per_node, "tasks on each node", NULL, "TasksPerNode"},
    {"ntasks-per-socket", 0,   "COUNT",     ON_SUBMIT, slurm_set_tasks_per_socket, "at most this many tasks for each socket of a node"},
    {"open-mode",       0,   "append|truncate", ON_SUBMIT, slurm_set_open_mode, "what to do with old output", "SBATCH_OPEN_MODE"},
    {"output",          'o', "PATH",      ON_ALL,    slurm_set_output,         "the file for standard output", "SBATCH_OUTPUT", "StdOut"},
    {"overcommit",      'O', NULL,        ON_SUBMIT, slurm_set_overcommit,     "a node's tasks share the CPUs of one", "SBATCH_OVERCOMMIT"},
    {"oversubscribe",   's', NULL,        ON_SUBMIT, NULL,                     "the job may share its CPUs, though no queue makes it"},
    {"parsable",        0,   NULL,        ON_SUBMIT, NULL,                     "print only the job's id"},
    {"partition",       'p', "QUEUE,...", ON_ALL,    slurm_set_partition,      "run in one of these queues", "SBATCH_PARTITION", "Partition"},
    {"prefer",          0,   "FEATURES",  ON_ALL,    slurm_set_preference,     "try nodes with these first", NULL, "Prefer"},
    {"priority",        0,   "NUMBER",    ON_ALL,    slurm_set_priority,       "1 to 1024, or TOP; takes a manager", NULL, "Priority"},
    {"profile",         0,   "none",      ON_SUBMIT, slurm_check_only,         "only none: use sstat and sacct", "SBATCH_PROFILE"},
    {"propagate",       0,   "[NONE]",    ON_SUBMIT, slurm_check_only,         "only NONE: use ulimit in the script"},
    {"qos",             'q', "CLASS",     ON_ALL,    slurm_set_qos,            "run in this class", "SBATCH_QOS", "QOS"},
    {"quiet",           'Q', NULL,        ON_SUBMIT, NULL,                     "don't print the job's id"},
    {"requeue",         0,   NULL,        ON_ALL,    slurm_set_requeue,        "run again if the node is lost (the default)", "SBATCH_REQUEUE", "Requeue"},
    {"reservation",     0,   "NAME",      ON_ALL,    slurm_set_reservation,    "run in this reservation", "SBATCH_RESERVATION", "ReservationName Reservation"},
    {"signal",          0,   "SIGNAL[@SECONDS]", ON_SUBMIT, slurm_set_signal,  "warn before the time limit; B: only the script", "SBATCH_SIGNAL"},
    {"sockets-per-node", 0,   "COUNT",     ON_ALL,    slurm_set_sockets,        "nodes with at least this many sockets", NULL, "ReqSockets"},
    {"spread-job",      0,   NULL,        ON_SUBMIT, slurm_set_spread,         "spread the tasks over as many nodes as have room", "SBATCH_SPREAD_JOB"},
    {"test-only",       0,   NULL,        ON_SUBMIT, slurm_set_test_only,      "tell when and where it would start, and submit nothing"},
    {"threads-per-core", 0,   "COUNT",     ON_ALL,    slurm_set_threads_per_core, "use at most so many threads of each core", "SBATCH_THREADS_PER_CORE", "ReqThreads"},
    {"time",            't', "TIME",      ON_ALL,    slurm_set_time,           "stop the job after this long", "SBATCH_TIMELIMIT", "TimeLimit"},
    {"time-min",        0,   "TIME",      ON_ALL,    slurm_set_least_time,     "take as little as this, to start sooner", NULL, "TimeMin"},
    {"tmp",             0,   "SIZE",      ON_ALL,    slurm_set_tmp,            "this much of the resource tmp on each node", NULL, "MinTmpDiskNode"},
    {"usage",           0,   NULL,        ON_LINE,   NULL,                     "print this help"},
    {"use-min-nodes",   0,   NULL,        ON_SUBMIT, slurm_set_fewest_nodes,   "take the least of a range of nodes", "SBATCH_USE_MIN_NODES"},
    {"verbose",         'v', NULL,        ON_SUBMIT, NULL,                     "list the options in force", "SBATCH_DEBUG"},
    {"version",         'V', NULL,        ON_LINE,   NULL,                     "print the version"},
    {"wait",            'W', NULL,        ON_SUBMIT, slurm_set_wait,           "wait for the job, and exit as it did", "SBATCH_WAIT"},
    {"wait-all-nodes",  0,   "0|1",       ON_SUBMIT, slurm_check_wait_all_nodes, "always so: a job gets only nodes that are up", "SBATCH_WAIT_ALL_NODES"},
    {"wckey",           0,   "KEY",       ON_ALL,    slurm_set_wckey,          "keep wckey=KEY in the job's context", "SBATCH_WCKEY", "WCKey"},
    {"wrap",            0,   "COMMAND",   ON_LINE,   NULL,                     "run this shell command instead of a script"},

    {"batch",           0,   "FEATURES",  REFUSE, "the script runs on the job's first node; use --constraint", "SBATCH_BATCH"},
    {"bb",              0,   "SPEC",      REFUSE_ALL, NO_BUFFERS, "SBATCH_BURST_BUFFER", "BurstBuffer"},
    {"bbf",             0,   "FILE",      REFUSE, NO_BUFFERS},
    {"cluster-constraint", 0, "FEATURES", REFUSE_ALL, ONE_CLUSTER, NULL, "ClusterFeatures"},
    {"container",       0,   "BUNDLE",    REFUSE, "start the container from the script", "SBATCH_CONTAINER"},
    {"contiguous",      0,   NULL,        REFUSE_ALL, NO_FABRIC, NULL, "Contiguous"},
    {"core-spec",       'S', "COUNT",     REFUSE_ALL, NO_BINDING, "SBATCH_CORE_SPEC", "CoreSpec"},
    {"cpu-freq",        0,   "SPEED",     REFUSE, NO_POWER},
    {"delay-boot",      0,   "MINUTES",   REFUSE_ALL, NO_REBOOTS, "SBATCH_DELAY_BOOT", "DelayBoot"},
    {"gid",             0,   "GROUP",     REFUSE, OWN_USER},
    {"gpu-freq",        0,   "SPEED",     REFUSE, NO_POWER, "SBATCH_GPU_FREQ"},
    {"mcs-label",       0,   "LABEL",     REFUSE, "Rota has no security labels; use --exclusive"},
    {"network",         0,   "TYPE",      REFUSE, NO_FABRIC, "SBATCH_NETWORK"},
    {"power",           0,   "FLAGS",     REFUSE, NO_POWER, "SBATCH_POWER"},
    {"reboot",          0,   NULL,        REFUSE_ALL, NO_REBOOTS, NULL, "Reboot"},
    {"switches",        0,   "COUNT",     REFUSE,    NO_FABRIC, "SBATCH_REQ_SWITCH"},
    {"thread-spec",     0,   "COUNT",     REFUSE_ALL, NO_BINDING, "SBATCH_THREAD_SPEC", "ThreadSpec"},
    {"uid",             0,   "USER",      REFUSE, OWN_USER},
    {0},
};
/* clang-format on */

const OptionTable slurm_options = {DIALECT_SLURM, rows};
