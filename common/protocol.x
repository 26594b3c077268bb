/* protocol.x - everything that crosses the wire, in the RPC language of RFC 5531.
 *
 * Only PROC_NULL and PROC_HELLO travel in the clear. The body of every other call and reply is one
 * sealed opaque (rpc/session.h). Unsealed, a call holds its arguments, and a reply holds an
 * optional Problem followed, when there is none, by the result.
 *
 * Times are milliseconds since the epoch. Zero and "" mean "not set" unless a field says otherwise.
 *
 * WIRE_FORMAT is the version of the protocol and of the spool. The greeting settles the older end's,
 * and both encode in that. So that a release talks to the one before it:
 *
 * - A struct grows only at its end, after a line "Added in_format_N;". An older peer neither sends
 *   nor gets those fields, and they read as zero, which must mean what that peer did without them.
 * - Where zero won't do, ask connection_format(): give an older execd no order that it would drop,
 *   and keep the new fields of a spec that an older command sends back.
 * - Procedures and the values of enums are only added, and bounds only rise.
 *
 * tests/cluster/rota/test_rota_versions.py holds every release to this.
 */
#ifdef RPC_XDR
%#include "common/wire_xdr.h"
#endif

const WIRE_FORMAT = 4;
const WIRE_OLDEST_SPOKEN = 2; /* at most that of the release before */

const MAX_NAME = 255;
const MAX_TEXT = 131072;
const MAX_ITEMS = 256;
const MAX_LIST = 65536;
const MAX_RUNS = 1048576;
const MAX_SCRIPT = 4194304;
const MAX_ENVIRONMENT = 2097152;
const MAX_CREDENTIAL = 2048;
const MAX_TASK = 2147483647;
const TOKEN_SIZE = 16;

/* A run time or an amount of memory with no limit. */
const UNLIMITED = -1;

typedef string Name<MAX_NAME>;
typedef string Text<MAX_TEXT>;
typedef Text TextList<MAX_LIST>;
typedef uint32_t IdList<MAX_LIST>;
typedef opaque Credential<MAX_CREDENTIAL>;
typedef opaque Token[TOKEN_SIZE];

/* first, first + step, ... up to last. The step is at least 1. */
struct Range {
    uint32_t first;
    uint32_t last;
    uint32_t step;
};
typedef Range RangeList<MAX_LIST>;

struct Attribute {
    Name name;
    Text value;
};
typedef Attribute AttributeList<MAX_ITEMS>;

/* ---- Refusals ---- */

enum ErrorCode {
    ROTA_ERROR_INVALID = 0,
    ROTA_ERROR_LIMIT = 1,
    ROTA_ERROR_DENIED = 2,
    ROTA_ERROR_SYSTEM = 3,
    ROTA_ERROR_UNREACHABLE = 4,
    ROTA_ERROR_CONFLICT = 5,         /* the object changed since it was read */
    ROTA_ERROR_NO_JOB = 6,           /* subject: its id */
    ROTA_ERROR_NO_RESOURCE = 7,      /* subject: its name, and so for the next five */
    ROTA_ERROR_NO_QUEUE = 8,
    ROTA_ERROR_NO_PE = 9,
    ROTA_ERROR_NO_HOST = 10,
    ROTA_ERROR_NO_CLASS = 11,
    ROTA_ERROR_BAD_REQUEST = 12,
    ROTA_ERROR_NOT_ADMITTED = 13,    /* subject: a class that would admit it, or !CLASS to leave out */
    ROTA_ERROR_IMPOSSIBLE = 14,      /* no host could ever run it; subject: the resource at fault */
    ROTA_ERROR_BAD_DEPENDENCY = 15,
    ROTA_ERROR_WRONG_STATE = 16,
    ROTA_ERROR_NO_PROJECT = 17,      /* subject: its name */
    ROTA_ERROR_NO_RESERVATION = 18,  /* subject: its id */
    ROTA_ERROR_REJECTED = 19,        /* by the site's verifier, in its own words */
    ROTA_ERROR_OVER_LIMIT = 20,      /* of its class or project; subject: as Waiting.limit */
    ROTA_ERROR_NOT_SERVING = 21,     /* nothing was done; ask another qmaster, or again later */
    ROTA_ERROR_BAD_PASS = 22         /* it is unknown, revoked or expired */
};

/* The message is in the core's words; a client may rephrase it from the code and the subject. */
struct Problem {
    ErrorCode code;
    Text message;
    Text subject;
};

/* ---- What a job asks for ---- */

enum Dialect { DIALECT_GRIDENGINE = 0, DIALECT_SLURM = 1 };

/* How often an amount is charged. */
enum Scope { SCOPE_NONE = 0, SCOPE_SLOT = 1, SCOPE_JOB = 2, SCOPE_HOST = 3 };

struct Request {
    Name name;   /* a complex or its shortcut; the qmaster stores the full name */
    Text value;  /* as written; "true" for a bare name */
    Scope scope; /* SCOPE_NONE: as the complex says */
    bool soft;
};
typedef Request RequestList<MAX_ITEMS>;

/* All that placement depends on. Jobs with equal needs are scheduled as one group. */
struct Needs {
    Name pe;                 /* a pattern. With none, tasks go to any hosts the counts allow */
    RangeList task_counts;   /* the largest that fits is taken. Empty: one, or as the hosts imply */
    uint32_t slots_per_task; /* kept together on one host */
    uint32_t min_hosts;
    uint32_t max_hosts;
    uint32_t tasks_per_host;
    bool round_robin;        /* with no PE: over as many hosts as have room */
    TextList queues;         /* patterns: QUEUE, QUEUE@HOST or QUEUE@@HOSTGROUP */
    bool default_queue;      /* with no queues named, keep to the default ones if there are any */
    TextList lead_queues;    /* patterns like those, for the host on which the script runs */
    bool immediate;          /* it takes only interactive queues, and is cancelled rather than wait */
    uint32_t reservation;    /* the advance reservation that it runs in */
    Text reservation_name;   /* with no id, the qmaster finds that from this */
    bool reserve;            /* while it waits, keep later jobs from delaying it */
    TextList required_hosts; /* all of these are used */
    TextList excluded_hosts;
    Text constraint;         /* host features, joined by & | ! and brackets */
    Text preference;         /* likewise: hosts that have these are tried first */
    RequestList requests;

    /* These win over requests that say the same through a complex. */
    Name class_name;
    int64_t runtime_s;       /* or UNLIMITED */
    int64_t least_runtime_s; /* it takes as little as this, to keep a limit or to start sooner */
    int64_t memory_per_slot;
    int64_t memory_per_host; /* UNLIMITED: all of each host's memory */
    bool exclusive;
};

enum DependencyKind {
    AFTER_END = 0,
    AFTER_SUCCESS = 1,
    AFTER_FAILURE = 2,
    AFTER_START = 3,
    AFTER_SAME_TASK = 4,
    AFTER_SAME_TASK_SUCCESS = 5,
    AFTER_NAMESAKES = 6 /* the owner's earlier jobs of the same name */
};

struct Dependency {
    DependencyKind kind;
    uint32_t job;
    Name name;       /* with no job: a pattern over the names of the owner's unfinished jobs */
    RangeList tasks; /* of the predecessor; empty for all */
};
typedef Dependency DependencyList<MAX_LIST>;

struct Stream {
    Text path;      /* a template (path_template.h), relative to the working folder */
    Text file_name; /* a template: the file to use if the path is empty or names a folder */
    AttributeList host_paths; /* by host name: the template that replaces `path` there */
};

enum MailEvent {
    MAIL_BEGIN = 1,
    MAIL_END = 2,
    MAIL_FAIL = 4,
    MAIL_REQUEUE = 8,
    MAIL_SUSPEND = 16,
    MAIL_TIME_50 = 32, /* it has used so many percent of its run time */
    MAIL_TIME_80 = 64,
    MAIL_TIME_90 = 128,
    MAIL_TIMEOUT = 256
};

/* Who runs the script or command. */
enum StartMode {
    START_SCRIPT = 0,         /* the kernel, by its #! line; /bin/sh if it has none */
    START_SCRIPT_IN_SHELL = 1,/* the job's shell, else the queue's, whatever the #! line says */
    START_COMMAND = 2,        /* there is no script: `command` and its arguments are executed */
    START_COMMAND_IN_SHELL = 3,/* they are joined by spaces and given to the shell's -c */
    START_SCRIPT_AS_QUEUE_SAYS = 4, /* by QueueSetup.shell_mode */
    START_LOGIN = 5,          /* the owner's login shell */
    START_TASKS = 6           /* rota-tasks, which the attached command directs; `command` is for show */
};

/* A job or step whose standard streams are a command's, which listens for it there. */
struct Attachment {
    Text address; /* host:port */
    bool terminal;
};

/* How a job's processes are tied to cores. */
enum BindingStrategy { BIND_NOTHING = 0, BIND_LINEAR = 1, BIND_STRIDING = 2, BIND_EXPLICIT = 3 };
enum BindingUse { BINDING_SET = 0, BINDING_IN_VARIABLE = 1, BINDING_IN_HOST_FILE = 2 };

struct Binding {
    BindingStrategy strategy;
    BindingUse use;
    uint32_t count; /* of cores; 0 for as many as it has slots on the host */
    uint32_t step;
    IdList cores;   /* socket, core, socket, core...: the first one, or with BIND_EXPLICIT all */

    Added in_format_2;
    uint32_t threads_per_core; /* the most that it wants to use of one core */
};

struct JobSpec {
    Dialect dialect;         /* the script's */
    Dialect command_dialect; /* the submitting command's */
    Text name;
    Name account;
    Name project;
    bool account_is_project; /* the qmaster sets the project from the account, if there is such */
    Text comment;
    TextList context;        /* NAME=VALUE notes */
    Needs needs;
    int64_t deadline_ms;     /* by when it should start; for the userset deadlineusers */
    uint32_t job_share;      /* its weight among its owner's jobs */
    int32_t priority;        /* -1023 to 1024; above 0 takes a manager */

    RangeList tasks;         /* empty unless it is an array */
    uint32_t task_limit;     /* how many may run at once */
    bool task_aliases;       /* each task gets a job id of its own when it starts */

    bool hold;               /* submitted with HOLD_USER */
    int64_t begin_ms;
    int64_t finish_ms;       /* it ends by then, and is cancelled once its run time can't fit */
    DependencyList dependencies;
    bool any_dependency;     /* one is enough */
    bool cancel_if_never;    /* cancel it once its dependencies can't be met */

    StartMode start_mode;
    Text command;            /* the command, or the script's name for display */
    TextList arguments;
    Text shell;
    AttributeList host_shells; /* by host name: what replaces `shell` there */
    Attachment *attachment;
    Binding binding;
    bool login_shell;        /* a shell that starts the job reads its login files */
    Text submit_dir;
    Text workdir;            /* a template; empty for the owner's home */
    bool workdir_optional;   /* if it can't be entered, say so and run in /tmp */
    Stream input;            /* empty: /dev/null */
    Stream output;
    Stream error;
    bool join_output;
    bool truncate_output;
    uint32_t *umask;         /* with none, 022 */

    bool rerun;              /* may start again after its host is lost */
    bool rerun_as_queue_says;/* instead */
    bool notify;             /* warn with SIGUSR2 before a kill and SIGUSR1 before a suspension */
    bool hold_on_error;      /* if it can't be set up, wait in the error state instead of failing */
    bool exit_steers;        /* exit status 99 requeues it, and 100 puts it in the error state */
    int32_t stop_signal;     /* sent stop_grace_s before SIGKILL, on cancel or at the time limit */
    uint32_t stop_grace_s;
    int32_t warn_signal;     /* sent warn_before_s before the time limit */
    uint32_t warn_before_s;
    bool warn_script_only;

    TextList mail_to;        /* empty: the owner */
    uint32_t mail_events;    /* MailEvent bits */
    bool mail_each_task;

    Added in_format_2;
    uint32_t override_tickets; /* an operator's to give */
};

typedef opaque Script<MAX_SCRIPT>;
typedef opaque Environment<MAX_ENVIRONMENT>; /* NAME=VALUE entries, each ended by a NUL */

/* What only the owner and the managers may see. */
struct Payload {
    Script script;
    Environment environment;
};

struct Owner {
    uint32_t uid;
    uint32_t gid;
    Name user;
    Name group;
};

/* What a job's needs come to under the configuration. */
struct Terms {
    Name class_name;
    int64_t runtime_s;       /* or UNLIMITED */
    int64_t soft_runtime_s;  /* SIGUSR1 is sent after this long */
    int64_t memory_per_slot;
    int64_t memory_per_host;
    bool exclusive;
    bool rerun;              /* of a run */

    Added in_format_3;
    uint32_t lease_s;        /* its host kills the run once the qmaster has not answered for so long */
};

/* ---- How a job runs and ends ---- */

/* A job that is no array has the one task 1. */
struct RunId {
    uint32_t job;
    uint32_t task;
    uint32_t attempt; /* counts the starts of all of the job's tasks and steps */
};

/* A GPU serves one of these at a time. */
enum GpuUse { GPU_WHOLE = 0, GPU_SHARDS = 1, GPU_MPS = 2 };
const GPU_USES = 3;

struct GpuGrant {
    Name id;
    Name type;
    GpuUse use;
    uint32_t amount;
};
typedef GpuGrant GpuGrantList<MAX_ITEMS>;

struct Share {
    Name host;
    uint32_t slots;
    int64_t memory;
    AttributeList grants; /* for each rsmap complex, the ids that it got, between spaces */
    Name queue;           /* if it is not the placement's */

    Added in_format_2;
    GpuGrantList gpus;
};
typedef Share ShareList<MAX_LIST>;

struct Placement {
    Name queue; /* of the first share */
    Name pe;
    ShareList shares; /* the script runs on the first */
};

enum EndCause {
    END_EXITED = 0,       /* by itself, or by a signal that was not Rota's */
    END_CANCELLED = 1,    /* from an execd: stopped as a RunGoal asked */
    END_TIMEOUT = 2,
    END_SETUP_FAILED = 3, /* the job's own fault, such as a missing folder */
    END_HOST_FAULT = 4,   /* it never started, through the host's fault */
    END_LOST = 5,         /* it may have started, and its host or shepherd died */
    END_REQUEUED = 6,     /* stopped on request, or by a hook, to run again */
    END_QUEUE_FAULT = 7,  /* a hook failed: the queue goes into its error state on that host, and
                             the job waits again unless it had started */
    END_TOO_LATE = 8,     /* it never started, as it could not have ended by its finish_ms */
    END_PREEMPTED = 9,    /* stopped for a job of another class; see Ending.waits_again */
    END_OUT_OF_MEMORY = 10
};

enum SetupStep {
    SETUP_NONE = 0,
    SETUP_USER = 1,
    SETUP_WORKDIR = 2,
    SETUP_INPUT = 3,
    SETUP_OUTPUT = 4,
    SETUP_EXEC = 5,
    SETUP_PROLOG = 6,
    SETUP_PE_START = 7,
    SETUP_PE_STOP = 8, /* from here on the job has run */
    SETUP_EPILOG = 9
};

struct Usage {
    int64_t user_us;
    int64_t system_us;
    int64_t max_rss_bytes; /* of its largest process */
    int64_t minor_faults;
    int64_t major_faults;
    int64_t blocks_in;
    int64_t blocks_out;
    int64_t voluntary_switches;
    int64_t involuntary_switches;

    Added in_format_2;
    int64_t peak_bytes;     /* of all its processes at once; see usage.h */
    int64_t resident_bytes; /* now, while it runs */
    int64_t read_bytes;     /* by read(2) and its like, from any kind of file */
    int64_t written_bytes;
    int64_t gpu_busy_us;    /* summed over its GPUs */
    int64_t max_gpu_memory_bytes;
};

struct Outcome {
    EndCause cause;
    int32_t exit_status;
    int32_t signal; /* that ended it; the exit status is then 0 */
    SetupStep failed_step;
    Text message;
    int64_t end_ms;
    Usage usage;

    Added in_format_2;
    bool left_processes; /* that SIGKILL did not end in time */
};

/* ---- Looking at jobs ---- */

enum TaskState {
    TASK_WAITING = 0,
    TASK_RUNNING = 1,
    TASK_SUSPENDED = 2,
    TASK_STOPPING = 3,
    TASK_ENDED = 4
};

enum Hold { HOLD_USER = 1, HOLD_OPERATOR = 2, HOLD_SYSTEM = 4 };

enum WaitCause {
    WAIT_NONE = 0,
    WAIT_HELD = 1,
    WAIT_ERROR = 2,
    WAIT_DEPENDENCY = 3,
    WAIT_DEPENDENCY_NEVER = 4,
    WAIT_BEGIN_TIME = 5,
    WAIT_TASK_LIMIT = 6,
    WAIT_RESOURCES = 7,
    WAIT_GLOBAL_RESOURCE = 8,
    WAIT_OWNER = 9,       /* it would delay a waiting owner of the host */
    WAIT_HOSTS_DOWN = 10,
    WAIT_IMPOSSIBLE = 11,
    WAIT_NOT_ADMITTED = 12,
    WAIT_QUOTA = 13,
    WAIT_RESERVATION = 14, /* for its own to begin, or it would run into another's */
    WAIT_PRIORITY = 15     /* it would delay a job that is ahead of it and reserves */
};

/* A dependency that is not met yet. */
struct Awaited {
    DependencyKind kind;
    uint32_t job;
    RangeList tasks;
    bool failed; /* it never will be */
};

struct Waiting {
    WaitCause cause;
    Text reason;  /* in plain words */
    Text limit;   /* with WAIT_QUOTA: element, attribute and complex, like "class user-limits jobs" */
    bool error;   /* in the error state; the reason says why */
    bool blocked; /* by a dependency */
    bool behind;  /* with WAIT_RESOURCES: a job that is ahead of it waits for some of its hosts */
    Awaited awaited<MAX_LIST>;
    int64_t start_ms;     /* with JobQuery.forecast: when it starts if jobs run to their limits, */
    Placement *placement; /* and where, if that is known */
};

/* Who has suspended a run. */
enum Suspender {
    SUSPENDED_BY_USER = 1,
    SUSPENDED_BY_QUEUE = 2, /* by hand, by its calendar or as a subordinate */
    SUSPENDED_BY_LOAD = 4,
    SUSPENDED_BY_PREEMPTION = 8
};

/* A step has a run on each of its hosts, and they all say this of it. */
struct StepInfo {
    Text name;
    bool is_pe_task;   /* one of those that the job's PE allows, on its one required host */
    bool overlaps;     /* it shares its slots with other steps */
    int64_t runtime_s; /* a limit of its own */

    uint32_t tasks;    /* the qmaster fills these in */
    uint32_t hosts;
    uint32_t job_attempt;

    Added in_format_2;
    bool chose_gpus; /* so it has those of its share to itself, unless it overlaps */
};

struct Running {
    uint32_t attempt;
    uint32_t step;       /* counts from 1; 0 for the job's own script */
    uint32_t suspenders; /* Suspender bits */
    uint32_t alias; /* the task's own job id, with JobSpec.task_aliases */
    int64_t start_ms;
    Placement placement;
    StepInfo *step_info;
};

struct Ending {
    Outcome outcome;
    bool waits_again;      /* the task went back to the queue, so this is not its last word */
    Name cancelled_by;
    uint32_t cancelled_by_uid;

    Added in_format_2;
    uint32_t preempted_by; /* the job */
};

enum Factor {
    FACTOR_AGE = 0,
    FACTOR_FAIR_SHARE = 1,
    FACTOR_SIZE = 2,
    FACTOR_CLASS = 3,
    FACTOR_QUEUE = 4,
    FACTOR_URGENCY = 5,
    FACTOR_DEADLINE = 6,
    FACTOR_FUNCTIONAL = 7,
    FACTOR_OVERRIDE = 8,
    FACTOR_PRIORITY = 9 /* the job's own */
};
const FACTORS = 10;

/* A job's score is the sum of each factor, from 0 to 1, times its weight. */
struct Ranking {
    double factors[FACTORS];
    double weights[FACTORS];
    int64_t override_tickets; /* its own, its user's, its project's and its department's */
};

/* How many of a job's tasks are in each phase. */
struct Progress {
    uint32_t waiting;
    uint32_t running;
    uint32_t succeeded;
    uint32_t failed; /* or were cancelled */
};

/* One row of a listing: a run of one task, or tasks of one job that wait, or were cancelled, alike. */
struct JobView {
    uint32_t job;
    uint32_t revision; /* of its spec */
    uint32_t spec;     /* an index into JobPage.specs */
    Owner owner;
    Name submit_host;
    int64_t submit_ms;
    Terms terms;
    RangeList tasks;
    TaskState state;
    uint32_t holds;    /* Hold bits */
    uint32_t restarts;
    double urgency;    /* the sum for the complexes that it asks for */
    double score;      /* the higher starts first */
    Waiting *waiting;  /* in TASK_WAITING */
    Running *running;  /* if it has started */
    Ending *ending;    /* in TASK_ENDED */
    IdList successors; /* only when the query names jobs */

    Added in_format_2;
    Ranking *ranking;  /* with JobQuery.ranking */

    Added in_format_4;
    Progress *progress; /* of an array, with JobQuery.summary */
};

/* As the cursor of a query that follows: answer at once, with the cursor of the next record. */
const HISTORY_FROM_NOW = -1;

/* Stalled tasks wait, and are held or in the error state. */
enum Having { HAVING_RUNS = 1, HAVING_STALLED = 2, HAVING_OTHER_WAITING = 4 };

struct JobQuery {
    IdList jobs;      /* ids or aliases; empty for all */
    TextList users;   /* patterns; empty for all */
    int64_t since_ms; /* of the history: only what ended at or after this */
    uint64_t cursor;  /* from the page before */
    bool steps;       /* with a row for each run of a step; in the history unless its PE sums them */
    bool follow;      /* of the whole history: wait for a record, and always give the next cursor */
    bool forecast;    /* of the list: see Waiting.start_ms */
    bool ranking;     /* of the list: with each row's Ranking */

    Added in_format_3;
    bool twins;       /* of the list: a row may come as a JobTwin */

    Added in_format_4;
    bool summary;     /* of the list: only each job's first run, and an array's Progress */
    Text name;        /* of the list: a pattern; empty for all */
    uint32_t having;  /* of the list: only jobs that have one of these Having bits; 0 for all */
};

/* A row that is an earlier one of its page, but for the last four of these fields. */
struct JobTwin {
    uint32_t after; /* it follows so many of JobPage.rows, and the twins before it */
    uint32_t like;  /* an index into those */
    uint32_t job;
    uint32_t spec;
    int64_t submit_ms;
    double score;
};

/* Unfinished jobs come by id, a job's runs before its waiting tasks. History comes as it ended. */
struct JobPage {
    JobSpec specs<MAX_LIST>;
    JobView rows<MAX_LIST>;
    uint64_t cursor; /* 0 after the last page */

    Added in_format_3;
    JobTwin twins<MAX_LIST>;
};

/* ---- Why a job waits ---- */

struct HostCount {
    Text verdict; /* in plain words that follow the number */
    uint32_t hosts;
};

struct Occupant {
    uint32_t job;
    Name user;
    uint32_t runs;
    Text amount;
    int64_t end_ms; /* of the first of those runs, by its limit */
};

enum Remedy {
    REMEDY_RUNTIME = 0, /* value */
    REMEDY_SLOTS = 1,   /* value */
    REMEDY_LESS = 2,    /* the name of a request, and a value */
    REMEDY_WITHOUT = 3, /* the name of a request */
    REMEDY_CLASS = 4,   /* name */
    REMEDY_QUEUE = 5,   /* name */
    REMEDY_ANY_HOST = 6 /* with no hosts required or excluded, and no constraint */
};

struct Advice {
    Remedy remedy;
    Name name;
    Text value;
    int64_t start_ms; /* from when there would be room; 0 for at once */
};
typedef Advice AdviceList<MAX_ITEMS>;

/* Of a job as if it had a task that is ready. */
struct Diagnosis {
    HostCount hosts<MAX_ITEMS>; /* every host of the cluster, once */
    Name resource;              /* that it lacks, */
    Occupant holders<MAX_ITEMS>;  /* and the jobs that will give some back first */
    uint32_t other_holders;     /* runs, as far as they were counted */
    uint32_t yields_to;         /* a waiting job whose reserved start it would delay, */
    int64_t yields_until_ms;    /* and that start */
    uint64_t ahead;             /* about how many tasks wait before it for some of its hosts */
    int64_t promised_ms;        /* its own start, if a guard has reserved that */
    AdviceList advice;
};

/* ---- The history of another batch system ---- */

const MAX_IMPORT = 500;

struct PastRun {
    uint32_t former_job; /* its id there */
    JobSpec spec;
    JobView view;        /* of one task that ran on one host */
};

struct Import {
    PastRun runs<MAX_IMPORT>;
    bool is_last; /* fair share now takes in the batches before this one */
};

enum ImportVerdict {
    IMPORT_ADDED = 0,
    IMPORT_KNOWN = 1, /* from an earlier import, under whatever id */
    IMPORT_ID_TAKEN = 2,
    IMPORT_ID_TOO_HIGH = 3,
    IMPORT_IN_FUTURE = 4
};
typedef ImportVerdict ImportVerdictList<MAX_IMPORT>;

/* ---- Backups and archives ---- */

/* Records as the spool packs them (spool/dump.h). An empty one comes last. */
const MAX_BUNDLE = 16000000;
typedef opaque Bundle<MAX_BUNDLE>;

struct ArchiveQuery {
    int64_t before_ms;
    uint64_t cursor; /* 0 at first, and then the last answer's */
};

/* Records of the history, with their specs. */
struct ArchivePage {
    Bundle bundle;
    uint64_t cursor;
};

struct ArchiveOrder {
    Bundle bundle;
    bool brings_back; /* or else takes its records out of the history */
};

/* ---- The audit log ---- */

struct AuditEntry {
    int64_t time_ms;
    uint32_t uid;
    Name user;
    Name address; /* that the call came from; empty on the qmaster's host */
    bool refused; /* for lack of right */
    Name action;
    Text object;
    Text detail;

    Added in_format_4;
    uint32_t pass; /* that the call was made with */
};

struct AuditQuery {
    TextList users; /* patterns; empty for all */
    int64_t since_ms;
    int64_t until_ms;
    uint64_t cursor; /* from the page before */
};

/* In the order in which they were made. */
struct AuditPage {
    AuditEntry entries<MAX_LIST>;
    uint64_t cursor; /* 0 after the last page */
};

/* ---- Between three qmasters (spool/replica/) ---- */

struct Envelope {
    uint64_t cluster;
    uint32_t from; /* these two count from 1 */
    uint32_t to;
};

/* Of an encoded Note, which may be larger than a message. */
const MAX_FRAGMENT = 1048576;
struct Fragment {
    Envelope envelope;
    bool is_first;
    bool is_last;
    opaque bytes<MAX_FRAGMENT>;
};

struct CopyQuery {
    Envelope envelope;
    uint32_t count; /* of the calls before, all on one connection */
    uint64_t least_applied;
};

/* ---- Changing jobs ---- */

struct Submission {
    Token token;     /* random; a repeat of it gets the first answer and makes no second job */
    JobSpec spec;
    Payload payload;
    Name submit_host;
    bool strict;     /* refuse a job that no host could run, or that follows an unknown job */
    bool dry_run;
};

struct Receipt {
    uint32_t job;
    Text warning;    /* why it can't run as the cluster stands */
    Text remarks;    /* lines from the site's verifier */
    WaitCause cause; /* of a dry run: why it would not start at once, */
    Text reason;     /* and in plain words, */
    int64_t start_ms;    /* when the running jobs' limits would let it, if they tell, */
    Placement placement; /* and where */
};

struct Alteration {
    uint32_t job;
    uint32_t revision; /* as listed; ROTA_ERROR_CONFLICT if the job has changed since */
    JobSpec spec;
    Environment *environment;
    RangeList tasks;   /* empty for all. Waiting tasks share the spec, so it names all of those, or
                          none: then only the run time may differ, and the spec stays as it is */
    bool strict;
    bool dry_run;
};

const STEP_MAX_TASKS_PER_HOST = 512; /* of one that overcommits */

enum StepGpuScope { STEP_GPUS_PER_HOST = 0, STEP_GPUS_PER_TASK = 1, STEP_GPUS_IN_ALL = 2 };

struct StepGpus {
    uint32_t count;
    StepGpuScope scope;
    Name type;
};

/* Runs a command once on each of some hosts of a running task, within its slots, limits and life.
 * The step's tasks are dealt over those hosts in turn, as far as their slots go; starting them is
 * left to the command. It fails with ROTA_ERROR_CONFLICT while other steps hold the slots, and with
 * ROTA_ERROR_IMPOSSIBLE ("hosts", "slots", "memory" or "gpus") if the job is too small. */
struct StepRequest {
    uint32_t job; /* an id or an alias */
    uint32_t task;
    StepInfo info;
    JobSpec spec;      /* its command, folder, streams, shell and attachment count, and of its needs
                          the counts, the hosts and the memory */
    Environment environment;
    bool whole_shares; /* it takes all of the job's slots on each of its hosts */
    bool overcommits;  /* it may have more tasks than slots */
    bool waits;        /* for other steps, instead of failing */
    Token token;       /* random; while the step runs, a repeat gets the first answer */
    StepGpus *gpus;    /* with none it sees all that its job has on its hosts, and holds none */
};

struct StepPart {
    RunId run;
    Name host;
    uint32_t tasks;
    uint32_t slots;
};
typedef StepPart StepPartList<MAX_LIST>;

struct StepReceipt {
    uint32_t step;
    StepPartList parts; /* in the order of the job's shares */
};

/* What the qmaster writes to rota-verifier's standard input, and what that answers on its standard
 * output, one at a time and each after its size as a uint32_t. */
struct Verification {
    Text script;  /* the site's verifier */
    uint32_t job; /* that is being changed; 0 for a new one */
    Owner owner;
    Name submit_host;
    JobSpec spec;
    Environment environment;
};

struct Ruling {
    bool rejected;
    Text message;
    JobSpec spec;
    Environment environment;
};

struct JobEnd {
    bool in_error; /* it has not ended: all that is left of it waits in the error state */
    bool started;  /* some task of it has */
    Text reason;
};

enum Action {
    ACTION_CANCEL = 0,
    ACTION_HOLD = 1,
    ACTION_RELEASE = 2,
    ACTION_CLEAR_ERROR = 3,
    ACTION_SIGNAL = 4,
    ACTION_SUSPEND = 5,
    ACTION_RESUME = 6,
    ACTION_REQUEUE = 7
};

struct Target {
    uint32_t job;    /* an id or an alias */
    Text name;       /* with no job: a pattern over names */
    RangeList tasks; /* empty for all */
    uint32_t step;   /* of those tasks' runs: cancel or signal only this one */
};

struct Control {
    Action action;
    Target targets<MAX_LIST>;
    TextList users;   /* patterns: whose jobs a name may match; empty for anyone's */
    TextList queues;  /* patterns as in Needs: if there are any, only the runs in those */
    uint32_t holds;   /* to set or release, or to set on requeueing */
    int32_t signal;
    bool script_only; /* signal the script's own process, not its children or the steps */
    bool steps_only;  /* signal only the steps */
    bool force;       /* cancel or requeue without the host's word; managers only */
};

enum Verdict {
    VERDICT_DONE = 0,        /* to waiting tasks */
    VERDICT_DONE_TO_RUN = 1, /* to one running task */
    VERDICT_ALREADY = 2,     /* it is already stopping, suspended, resumed, held or released */
    VERDICT_NO_JOB = 3,
    VERDICT_NO_TASK = 4,
    VERDICT_DENIED = 5,
    VERDICT_WRONG_STATE = 6
};

struct Effect {
    uint32_t target; /* an index into Control.targets */
    Verdict verdict;
    uint32_t job;
    bool is_array;
    RangeList tasks;
};
const MAX_EFFECTS = 4194304;
typedef Effect EffectList<MAX_EFFECTS>;

/* ---- Hosts and queues ---- */

/* A GPU, or a MIG instance of one. */
struct Gpu {
    Name id;
    Name type;
    Name uuid;
    bool is_instance;
    int64_t memory;
    TextList devices;         /* the nodes that a job needs to use it; instances share some */
    Text cpus;                /* that are near it, in a list like "0-3 8" */
    Text numa_nodes;          /* likewise, instead */
    uint32_t parts[GPU_USES]; /* how many shards or MPS shares it makes */
    bool is_disabled;
};
typedef Gpu GpuList<MAX_ITEMS>;

struct GpuView {
    Name id;
    Name type;
    uint32_t parts[GPU_USES];
    uint32_t used[GPU_USES];
};

/* How a host holds the processes of a job together. */
enum Containment { CONTAIN_SUBREAPER = 0, CONTAIN_CGROUP_V1 = 1, CONTAIN_CGROUP_V2 = 2 };

struct Hardware {
    Name arch;      /* as uname gives it */
    Name system;    /* the kernel's name and release */
    uint32_t sockets;
    uint32_t cores;
    uint32_t threads;
    uint32_t slots; /* on offer, unless the configuration says otherwise */
    int64_t memory;
    int64_t swap;
    int64_t boot_ms;

    Added in_format_2;
    GpuList gpus;
    Containment containment;
};

enum Health { HEALTH_UNKNOWN = 0, HEALTH_GOOD = 1, HEALTH_BAD = 2 };

struct Load {
    double averages[3];
    int64_t memory_free;
    int64_t swap_free;
    double cpu_percent;
    AttributeList values;        /* from its load sensors, by complex */
    AttributeList global_values; /* that they report for the whole cluster */
    Health health;               /* by its health check, since it was last configured */
    Text ailment;
};

struct ResourceView {
    Name name;
    Text value;
    bool consumable;
    Text left;
    bool counts_gpus; /* that the host lists one by one too */
};
typedef ResourceView ResourceViewList<MAX_LIST>;

struct Drain {
    Text reason;
    Name user;
    int64_t since_ms;
    bool is_down; /* an admin says that it has failed */

    Added in_format_2;
    bool by_health_check; /* or for a rest after a failed start, and so it ends by itself */
};

/* A dynamic host exists only while it is needed. */
enum Power { POWER_STATIC = 0, POWER_OFF = 1, POWER_STARTING = 2, POWER_ON = 3, POWER_STOPPING = 4 };

struct HostView {
    Name name;
    bool up;
    int64_t heard_ms; /* 0 if not since the qmaster started */
    Drain *drain;
    Hardware hardware;
    Load load;
    uint32_t slots;
    uint32_t slots_used;
    int64_t memory;
    int64_t memory_used;
    uint32_t slots_aside; /* of what is used, what reservations hold and their jobs leave idle */
    int64_t memory_aside;
    TextList features;
    TextList groups;
    ResourceViewList resources; /* the configured ones */
    ResourceViewList loads;     /* all that are measured, by sensors too */
    GpuView gpus<MAX_ITEMS>;

    Added in_format_4;
    Power power;
};

/* Why a queue takes no jobs on a host. */
enum QueueState {
    QUEUE_DISABLED = 1,
    QUEUE_SUSPENDED = 2,
    QUEUE_ERROR = 4,
    QUEUE_CALENDAR_OFF = 8,
    QUEUE_CALENDAR_SUSPENDED = 16,
    QUEUE_SUBORDINATED = 32,
    QUEUE_LOAD_ALARM = 64,
    QUEUE_SUSPEND_ALARM = 128
};

struct QueueHostView {
    uint32_t host; /* an index into ClusterView.hosts */
    uint32_t state;        /* QueueState bits */
    Text error_reason;
    Text load_reason;      /* the threshold that is passed */
    Text suspend_reason;
    bool batch;
    bool interactive;
    uint32_t sequence;     /* these four are the queue's, as they hold on this host */
    TextList pes;
    AttributeList limits;  /* h_rt, s_rt, h_vmem and the like, where they are not INFINITY */
    TextList projects;
    uint32_t slots_reserved; /* by advance reservations that have begun */
    uint32_t slots;
    uint32_t slots_used;
    ResourceViewList resources;
};

struct QueueView {
    Name name;
    bool is_default;
    uint32_t sequence;
    int64_t max_runtime_s; /* or UNLIMITED */
    int64_t default_runtime_s;
    TextList pes;
    QueueHostView hosts<MAX_LIST>;
    bool is_closed;

    Added in_format_3;
    uint32_t host_count; /* these two are of all its hosts, also in an outline */
    bool is_disabled;    /* it has some, and is on each */
};

struct ClusterView {
    int64_t started_ms;
    HostView hosts<MAX_LIST>; /* in natural order: node2 before node10 */
    QueueView queues<MAX_LIST>;
    ResourceViewList resources;
    ResourceViewList loads;
};

struct QueueControl {
    TextList queues;  /* patterns as in Needs */
    QueueState state; /* QUEUE_DISABLED, QUEUE_SUSPENDED, or QUEUE_ERROR to clear it */
    bool set;
};

/* With VERDICT_NO_JOB the pattern matched no queue. */
struct QueueEffect {
    uint32_t pattern; /* an index into QueueControl.queues */
    Verdict verdict;
    Name queue;
    Name host;
};
typedef QueueEffect QueueEffectList<MAX_RUNS>;

/* One limit of a quota that is in use. Of whom it counts, a field is set where the rule counts each
 * apart. */
struct QuotaView {
    Name quota;
    uint32_t rule; /* an index into the quota's children */
    Name user;
    Name project;
    Name pe;
    Name queue;
    Name host;
    Name resource;
    Text limit;
    Text used;
};
typedef QuotaView QuotaViewList<MAX_RUNS>;

/* ---- Fair share ---- */

/* A node of the account tree: the root, a project, or a user in a project or under the root. Usage
 * has decayed, and includes what running jobs have used so far. */
struct ShareView {
    uint32_t parent;     /* an index into the list. The root comes first, and is its own */
    Name project;        /* itself, or the one that the user is in */
    Name user;
    int64_t shares;
    double level_share;  /* of its siblings' shares, */
    double level_usage;  /* and of their usage */
    double total_share;  /* the same of the whole cluster */
    double total_usage;
    double usage;        /* in billed seconds */
    double slot_seconds;
    double factor;       /* a user's FACTOR_FAIR_SHARE */
    uint32_t running;    /* jobs and tasks */
};
typedef ShareView ShareViewList<MAX_RUNS>; /* each node is followed by those below it */

/* A node, named as in a ShareView, and all below it. */
struct ShareNode {
    Name project;
    Name user;
};

/* ---- Advance reservations ---- */

struct ReservationSpec {
    Text name;
    Name account;
    int64_t start_ms; /* 0 for now */
    int64_t end_ms;   /* one of these two is needed */
    int64_t duration_s;
    Needs needs;
    TextList users;   /* users, @usersets or * who may submit into it, or with ! not; empty: the owner */
    TextList projects; /* whose jobs may too; then it is not the owner's alone either */
    bool regardless;  /* of running jobs, other reservations and hosts that are down */
    TextList notes;   /* words for whoever lists it */
};

struct Reservation {
    uint32_t id;
    Owner owner;
    int64_t submit_ms;
    ReservationSpec spec; /* with all three of its times */
    Placement placement;
};
typedef Reservation ReservationList<MAX_LIST>;

struct Reserving {
    Token token; /* as in a Submission */
    ReservationSpec spec;
    bool dry_run;
    uint32_t replaces; /* the id of one, which it keeps with its jobs */
};

struct HostControl {
    TextList hosts;
    bool drain; /* or else resume */
    bool down;  /* its jobs are stopped too, and count as lost */
    Text reason;
};

/* ---- Hosts on demand ---- */

/* The dynamic hosts of one host group. */
struct FleetRecord {
    Name group;
    uint32_t failures; /* to come up, in a row */
    Text last_failure;
    int64_t protected_ms; /* since when it starts no more */
};
typedef FleetRecord FleetRecordList<MAX_LIST>;

struct FleetView {
    FleetRecord record;
    uint32_t hosts[5]; /* by Power */
    uint32_t failed;   /* of those, how many are down for that */
};
typedef FleetView FleetViewList<MAX_LIST>;

enum PowerVerb { POWER_START_HOSTS = 0, POWER_STOP_HOSTS = 1, POWER_CLEAR_GROUPS = 2 };

struct PowerControl {
    PowerVerb verb;
    TextList names;
};

/* ---- Passes: the bearer tokens of `rota token` ---- */

const SECRET_SIZE = 32;
typedef opaque Secret[SECRET_SIZE];

struct PassOrder {
    Secret secret;      /* random; a repeat of it gets the first answer */
    int64_t lifetime_s; /* 0 for the usual */
    Name note;
};

struct Pass {
    uint32_t id;
    Owner owner;
    Name note;
    int64_t issued_ms;
    int64_t expires_ms;
};
typedef Pass PassList<MAX_RUNS>;

/* Another user's take a manager. */
struct PassChoice {
    uint32_t id; /* 0 for all of the user's */
    Name user;   /* empty for the caller, and * for all */
};

/* Whom the qmaster takes a caller for. */
struct Bearer {
    Owner owner;
    Text home;
    TextList groups;
    bool is_operator;
    bool is_manager;
    Pass *pass;
};

/* ---- Recurring jobs ---- */

/* The minutes of a wall clock at which something is due (schedule.h). Each number is a bit. */
struct Schedule {
    uint64_t minutes;
    uint32_t hours;
    uint32_t days;     /* from 1 */
    uint32_t months;   /* from 1 */
    uint32_t weekdays; /* from 0, which is Sunday */
    bool either_day;   /* a day or a weekday is enough */
    Name zone;         /* empty for the qmaster's */
};

/* It always has one job in the queue, and the next is made when that has left. */
struct TimetableEntry {
    uint32_t first_line; /* of the text, from 1 */
    uint32_t line;
    Schedule schedule;
    JobSpec spec;
    Payload payload;
    bool strict;

    uint32_t job;  /* the qmaster fills these in */
    Text stopped;  /* why it gets no more jobs */
};

const MAX_TIMETABLE_BYTES = 1048576;

/* A user has one. */
struct Timetable {
    Text text; /* as it was written; empty if there is none */
    Name submit_host;
    TimetableEntry entries<MAX_ITEMS>;
};

/* ---- What happens, as it happens ---- */

enum NoticeKind {
    NOTICE_SUBMITTED = 0,
    NOTICE_STARTED = 1,  /* a task */
    NOTICE_ENDED = 2,    /* a task's run, or waiting tasks that are cancelled */
    NOTICE_CHANGED = 3,  /* a job is held, released, suspended, resumed or altered */
    NOTICE_FINISHED = 4, /* a job has left the queue */
    NOTICE_HOST = 5,
    NOTICE_CLUSTER = 6   /* the configuration, or the state of queues */
};

struct Notice {
    uint64_t number;
    int64_t time_ms;
    NoticeKind kind;
    uint32_t job;
    uint32_t task;  /* the first, */
    uint32_t tasks; /* of so many */
    Name user;
    Name host;
    EndCause cause; /* these four with NOTICE_ENDED */
    int32_t exit_status;
    int32_t signal;
    bool waits_again;
};

/* It is answered once there is a later notice, whoever's it is, or else within ten seconds. */
struct NoticeQuery {
    uint64_t after; /* 0: answer at once, with the number of the last */
    TextList users; /* patterns, for notices of jobs; empty for all */
};

struct NoticePage {
    Notice notices<MAX_LIST>;
    uint64_t last;
    bool has_gap; /* some before these are gone */
};

/* ---- Figures ---- */

/* Of times, with the bounds of spread.h. */
const SPREAD_BUCKETS = 20;
struct Spread {
    uint64_t counts[SPREAD_BUCKETS];
    double sum_s;
    double most_s;
    double last_s;
};

/* See host_condition.h. */
enum HostCondition {
    HOST_IDLE = 0,
    HOST_MIXED = 1,
    HOST_FULL = 2,
    HOST_DRAINED = 3,
    HOST_DOWN = 4,
    HOST_OFF = 5,
    HOST_STARTING = 6,
    HOST_STOPPING = 7
};
const HOST_CONDITIONS = 8;

/* Jobs with no class count under "". */
struct ClassFigures {
    Name name;
    uint64_t ready_tasks;
    uint64_t blocked_tasks; /* the other waiting ones */
    int64_t oldest_ms;      /* since when a ready job has waited */
    uint64_t slots;
    Spread waits;
};

struct QueueFigures {
    Name name;
    uint64_t slots;
    uint64_t slots_used;
    uint64_t ready_tasks; /* that may run in it */
};

/* Of a procedure or a user. */
struct CallFigures {
    uint32_t number;
    Name name;
    uint64_t count;
    uint64_t refused;
    double sum_s; /* on the qmaster's event loop */
};
typedef CallFigures CallFiguresList<MAX_LIST>;

struct Counts {
    uint64_t submitted; /* jobs; the next four count tasks */
    uint64_t started;
    uint64_t succeeded;
    uint64_t cancelled;
    uint64_t failed;
    uint64_t tries;     /* to place a job */
    Spread passes;      /* of the scheduler, in which it had something to try */
    Spread commits;
};

/* What is counted is since `since_ms`, and the rest is as of `now_ms`. */
struct Statistics {
    int64_t now_ms;
    int64_t since_ms;
    Counts counts;
    CallFiguresList procedures;
    CallFiguresList users;
    uint32_t connections;
    uint64_t jobs;
    uint64_t running_tasks;
    uint64_t slots; /* of the hosts that are up */
    uint32_t hosts[HOST_CONDITIONS];
    ClassFigures classes<MAX_LIST>;
    QueueFigures queues<MAX_LIST>;
    FleetViewList fleets;
};

/* But for the first, of a userset that owns hosts. */
enum UseKind {
    USE_BY_CLASS = 0,
    USE_OWN = 1,     /* its members', on its hosts */
    USE_LENT = 2,    /* others', on its hosts */
    USE_BORROWED = 3 /* its members', on hosts that no group of theirs owns */
};
const USE_KINDS = 4;
const MAX_CENSUS_STEPS = 1440;

/* The steps end with the present minute, or with the present hour if they are whole hours. */
struct CensusQuery {
    uint32_t step_s; /* whole minutes */
    uint32_t steps;
    bool of_owners;  /* in one step; or else of classes */
};

struct UseSeries {
    UseKind kind;
    Name name;
    uint64_t slots; /* now */
    double slot_s<MAX_CENSUS_STEPS>;
};

struct Census {
    int64_t start_ms;
    int64_t now_ms;
    UseSeries series<MAX_LIST>;
};

/* ---- Configuration: the XML's elements, without the XML ---- */

struct ConfigChild {
    Name kind;
    AttributeList attributes;
    Text origin;
};

struct ConfigObject {
    Name kind;
    AttributeList attributes;
    ConfigChild children<MAX_LIST>;
    Text origin; /* FILE:LINE, which starts any message about it */
};
typedef ConfigObject ConfigObjectList<MAX_LIST>;

struct ConfigQuery {
    bool complete;  /* with the built-in complexes, and with attributes that have their default */

    Added in_format_3;
    TextList kinds; /* only objects of these; empty for all */
};

struct Config {
    uint64_t generation;
    ConfigObjectList objects; /* in a stable order */
};

struct ConfigEdit {
    ConfigObjectList objects;  /* to create or replace */
    ConfigObjectList removals; /* only kind and name matter */
    bool prune;                /* remove all that `objects` does not name */
    bool dry_run;              /* anyone may ask for this */
    uint64_t generation;       /* if set, ROTA_ERROR_CONFLICT unless it is still the current one */
};

struct ConfigChange {
    ConfigObject *before;
    ConfigObject *after;
};
typedef ConfigChange ConfigChangeList<MAX_RUNS>;

/* ---- Between an execd and the qmaster ---- */

struct Registration {
    Name host;
    Name incarnation; /* changes whenever the host may have forgotten a run, as at a reboot */
    Hardware hardware;
    Load load;
    RunId runs<MAX_RUNS>; /* every run it holds, ended ones too, until their report is answered */
};

struct Report {
    RunId run;
    Outcome outcome;
};

enum ShellMode { SHELL_BY_SCRIPT = 0, SHELL_BY_QUEUE = 1, SHELL_FROM_STDIN = 2 };

/* A limit of setrlimit(), for the job's slots on this host. */
enum ProcessLimitKind {
    LIMIT_CPU = 0,
    LIMIT_FILE_SIZE = 1,
    LIMIT_STACK = 2,
    LIMIT_CORE = 3
};

struct ProcessLimit {
    ProcessLimitKind kind;
    int64_t soft; /* seconds or bytes, or UNLIMITED */
    int64_t hard;
};

/* What the configuration says about running a job in its queue on its host. A hook is written
 * [USER@]PATH [ARGUMENT...], with blanks such as $job_id; the three methods may name a signal. */
struct QueueSetup {
    Text prolog;
    Text epilog;
    Text pe_start;
    Text pe_stop;
    Text starter;
    Text suspend_method;
    Text resume_method;
    Text terminate_method;
    ShellMode shell_mode;
    TextList login_shells; /* by base name */
    uint32_t notify_s;
    int32_t nice;
    ProcessLimit limits<MAX_ITEMS>;
};

/* Sent when an execd has registered, and whenever it changes. */
struct HostSettings {
    TextList load_sensors;
    uint32_t load_interval_s;
    Text health_check;
    uint32_t health_interval_s;
    uint32_t health_timeout_s;
};

enum SlotUnit { SLOT_IS_THREAD = 0, SLOT_IS_CORE = 1 };

/* What the configuration says about a host's processors and GPUs. */
struct HostGear {
    SlotUnit slot_unit;
    uint32_t slots; /* that may be busy at once; 0 if jobs are not to be kept to their own */
    GpuList gpus;
};

/* What a run is held to on its host. Memory is in bytes, with 0 for no limit. */
struct Confinement {
    int64_t job_memory;  /* for the job's script and steps together */
    int64_t step_memory;
    int64_t soft_memory; /* past this, SIGXCPU is sent */
    bool limits_address_space;
    TextList private_folders;
    uint32_t kill_timeout_s;
};

/* A step is a run of its own, which gets the job's spec with StepRequest's fields put in. */
struct Launch {
    RunId run;
    uint32_t step;        /* counts from 1 within the task's run; 0 for the run itself */
    uint32_t job_attempt; /* of a step: the run that it belongs to */
    QueueSetup setup;
    uint32_t alias;
    uint32_t restarts;
    Owner owner;
    Name submit_host;
    int64_t submit_ms;
    JobSpec spec;
    Payload payload;
    Terms terms;
    Placement placement;
    Text queue_shell;
    Text scratch_root; /* TMPDIR is made in this folder */
    Text mailer;
    Confinement confinement;
    HostGear gear;
    Share *step_share; /* what a step has of its job's on this host */
};

/* The state that a run should be in. Sending it twice changes nothing. */
struct RunGoal {
    RunId run;
    bool stop;
    bool suspended;
    int64_t runtime_s; /* or UNLIMITED; 0 leaves it as it is */
    bool preempted;    /* that is why it stops */
};

struct RunSignal {
    RunId run;
    int32_t signal;
    bool script_only;
};

/* ---- Examining hosts, for `rota doctor` (probe/probe.h) ---- */

const MAX_PATIENCE_S = 30;

enum ProbeKind {
    PROBE_QMASTER = 0,   /* open a new connection to it */
    PROBE_ADDRESSES = 1, /* text: the host's own, between spaces */
    PROBE_NAME = 2,      /* subject: a host; text: its addresses */
    PROBE_PORT = 3,      /* subject: host:port, to connect to */
    PROBE_USER = 4,      /* subject: a name; text: "uid N and gid N" */
    PROBE_DISK = 5,      /* subject: a folder */
    PROBE_RUN_DISK = 6   /* likewise, of one from which scripts are run */
};

enum ProbeState { PROBE_UNTRIED = 0, PROBE_HUNG = 1, PROBE_FAILED = 2, PROBE_DONE = 3 };

/* A question, with room for its answer. */
struct Probe {
    ProbeKind kind;
    Text subject;
    ProbeState state;
    Text text; /* or why it failed */
    int64_t free_bytes;
    int64_t free_files; /* or UNLIMITED */
};
typedef Probe ProbeList<MAX_LIST>;

struct Probing {
    ProbeList probes;
    uint32_t patience_s; /* for all of them together */
    int64_t start_ms;    /* these two by the host's clock */
    int64_t end_ms;
};

/* To each host's probes its own folders and its own name are added. */
struct Examination {
    Name hosts<MAX_ITEMS>; /* none: the qmaster's own */
    Probing probing;
};

struct Examined {
    Name host;
    Text failure; /* why there are no probes */
    ProbeList probes;
    int64_t clock_ahead_ms; /* of the qmaster's, at least; below 0 if it is behind */
    bool is_local;          /* it runs on the qmaster's machine */
};

/* A caller whose MUNGE credential the qmaster has lately refused. */
struct Stranger {
    Name address; /* empty on the qmaster's host */
    Text cause;
};

struct ExaminedList {
    Examined hosts<MAX_ITEMS>;
    Stranger strangers<MAX_ITEMS>;
    int64_t start_ms; /* by the qmaster's clock */
    int64_t end_ms;
};

/* ---- Between a job and the command that it is attached to (rpc/channel.h) ---- */

/* Each message is a call of this number that has no reply. No daemon serves it. */
const CHANNEL_PROCEDURE = 1000;
const CHANNEL_CHUNK = 65536;
const CHANNEL_WINDOW = 1048576; /* of input that is sent and not yet taken */

typedef opaque Chunk<CHANNEL_CHUNK>;

struct WindowSize {
    uint32_t rows;
    uint32_t columns;
};

struct Caller {
    RunId run;
    Name host;
};

enum MessageKind {
    MESSAGE_CALLER = 0, /* the job's first word */
    MESSAGE_SIZE = 1,   /* the command's first word, on which the job starts; and at each change */
    MESSAGE_INPUT = 2,  /* an empty one is the end of the input */
    MESSAGE_TAKEN = 3,  /* so many bytes of it */
    MESSAGE_OUTPUT = 4,
    MESSAGE_ERRORS = 5,
    MESSAGE_END = 6     /* the job's last word, after all its output */
};

union Message switch (MessageKind kind) {
case MESSAGE_CALLER:
    Caller caller;
case MESSAGE_SIZE:
    WindowSize size;
case MESSAGE_INPUT:
case MESSAGE_OUTPUT:
case MESSAGE_ERRORS:
    Chunk chunk;
case MESSAGE_TAKEN:
    uint32_t count;
case MESSAGE_END:
    Outcome outcome;
};

/* Its version stays 1, as the one that counts is signed. rpc/access.c says who may call what. */
program ROTA_PROGRAM {
    version ROTA_VERSION {
        void PROC_NULL(void) = 0;
        Credential PROC_HELLO(Credential) = 1;

        /* From a user to the qmaster. */
        Receipt PROC_SUBMIT(Submission) = 2;
        JobPage PROC_LIST(JobQuery) = 3;
        JobPage PROC_HISTORY(JobQuery) = 4;
        JobEnd PROC_WAIT(uint32_t) = 5; /* answers once the job has left the queue */
        EffectList PROC_CONTROL(Control) = 6;
        Receipt PROC_ALTER(Alteration) = 7;
        Payload PROC_GET_PAYLOAD(uint32_t) = 8;
        ClusterView PROC_GET_CLUSTER(void) = 9;
        Config PROC_GET_CONFIG(ConfigQuery) = 10;
        ConfigChangeList PROC_EDIT_CONFIG(ConfigEdit) = 11;
        void PROC_CONTROL_HOSTS(HostControl) = 12;

        /* From an execd to the qmaster. */
        void PROC_REGISTER(Registration) = 13;
        void PROC_REPORT(Report) = 14; /* answered once it is on disk; the run may then be forgotten */
        void PROC_LOAD(Load) = 15;     /* a host that is silent for 60 seconds is down */

        /* From the qmaster to an execd, on the connection that the execd opened. */
        void PROC_START(Launch) = 16;  /* whatever goes wrong comes back as a Report */
        void PROC_SET_GOAL(RunGoal) = 17;
        void PROC_SIGNAL(RunSignal) = 18;
        void PROC_CONFIGURE(HostSettings) = 19;

        /* More from a user to the qmaster. */
        JobEnd PROC_WAIT_START(uint32_t) = 20; /* like PROC_WAIT, but also once it has started */
        StepReceipt PROC_START_STEP(StepRequest) = 21;
        Outcome PROC_WAIT_RUN(RunId) = 22; /* END_LOST, with no end time, if it had ended before */
        QueueEffectList PROC_CONTROL_QUEUES(QueueControl) = 23;
        QuotaViewList PROC_GET_QUOTAS(void) = 24;
        Reservation PROC_RESERVE(Reserving) = 25;
        ReservationList PROC_GET_RESERVATIONS(void) = 26;
        void PROC_DELETE_RESERVATION(uint32_t) = 27; /* cancels its jobs */

        /* From its owner to the qmaster, and from there to the execd: what a run has used so far. */
        Usage PROC_MEASURE(RunId) = 28;

        /* More from a user to the qmaster. */
        ShareViewList PROC_GET_SHARES(void) = 29;
        void PROC_CLEAR_USAGE(ShareNode) = 30;
        Diagnosis PROC_DIAGNOSE(uint32_t) = 31;
        ClusterView PROC_GET_OUTLINE(TextList) = 39; /* with no hosts but those that it names */

        /* From an operator to the qmaster, and from there to each execd. */
        ExaminedList PROC_EXAMINE(Examination) = 32;
        Probing PROC_PROBE(Probing) = 33;

        /* From a manager to the qmaster. */
        ImportVerdictList PROC_IMPORT(Import) = 40;
        AuditPage PROC_GET_AUDIT(AuditQuery) = 41;
        Bundle PROC_BACKUP(uint32_t) = 50; /* counts its calls from 0, all on one connection */
        ArchivePage PROC_READ_ARCHIVE(ArchiveQuery) = 51;
        uint32_t PROC_MOVE_ARCHIVE(ArchiveOrder) = 52; /* how many records it has */

        /* From anyone who has several qmasters. It is answered at once, to show that this one lives. */
        void PROC_PULSE(uint32_t) = 53;

        /* From one qmaster to another, on a port of their own. */
        void PROC_NOTE(Fragment) = 54;
        Bundle PROC_COPY(CopyQuery) = 55;

        /* More from a user to the qmaster. A Name is another user's, or empty. */
        Pass PROC_ISSUE_PASS(PassOrder) = 56;
        PassList PROC_GET_PASSES(PassChoice) = 57;
        PassList PROC_REVOKE_PASSES(PassChoice) = 58;
        void PROC_PRESENT_PASS(Secret) = 59; /* the connection's later calls are its owner's */
        Bearer PROC_WHO_AM_I(void) = 60;
        NoticePage PROC_GET_NOTICES(NoticeQuery) = 61;
        Statistics PROC_GET_STATISTICS(void) = 62;
        Census PROC_GET_CENSUS(CensusQuery) = 63;
        Timetable PROC_GET_TIMETABLE(Name) = 64;
        TextList PROC_SET_TIMETABLE(Timetable) = 65; /* the warnings */
        uint32_t PROC_REMOVE_TIMETABLE(Name) = 66;   /* 0 if there was none */

        /* More from an operator to the qmaster. */
        Statistics PROC_RESET_STATISTICS(void) = 67;
        void PROC_CONTROL_POWER(PowerControl) = 68;
    } = 1;
} = 0x20726f74;
