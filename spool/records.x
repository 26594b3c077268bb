/* records.x - what the spool keeps. Each stored value starts with the WIRE_FORMAT that it is in.
 *
 * These records grow as the types of protocol.x do.
 */
#ifdef RPC_HDR
%#include "common/protocol.h"
#endif
#ifdef RPC_XDR
%#include "common/wire_xdr.h"
#endif

/* TABLE_COUNTERS has this one record. Nothing that it has given out is ever given again. */
struct Counters {
    uint32_t last_job;
    uint64_t last_serial; /* of parts and hosts */
    uint64_t last_history;
    uint32_t last_reservation;

    Added in_format_3;
    bool has_user_index;    /* TABLE_HISTORY_BY_USER is whole */
    uint64_t next_to_index; /* until then, the history's number from which it may not be */
    uint64_t last_audit;

    Added in_format_4;
    uint32_t last_pass;
};

/* TABLE_CONFIG has one Config, and after it one FleetRecordList. */

/* Of a queue on a host: the QueueState bits that last until someone clears them. */
struct InstanceRecord {
    Name queue;
    uint32_t state;
    Text error_reason;
};
typedef InstanceRecord InstanceRecordList<>;

/* TABLE_HOSTS, by `serial`. */
struct HostRecord {
    uint64_t serial;
    Name name;
    Name incarnation;
    Hardware hardware;
    Drain *drain;
    InstanceRecordList queues;

    Added in_format_4;
    Power power;
    bool has_failed; /* to start or to stop, and its drain says so */
};

/* TABLE_PARTS, by serial: a JobSpec, Submitter, Script or Environment that jobs share. */
struct Submitter {
    Owner owner;
    TextList groups;
    Name host;
};

/* The tasks of a job, counted from 0, up to `end` and from the span before, all in one state. */
struct TaskSpan {
    uint32_t end;
    uint32_t state; /* qmaster/jobs/task_map.h */
};
typedef TaskSpan TaskSpanList<>;

/* A dependency, with names and aliases resolved to one job. */
struct LinkRecord {
    DependencyKind kind;
    uint32_t job;
    RangeList tasks;
};
typedef LinkRecord LinkRecordList<>;

/* TABLE_JOBS, by id. */
struct JobRecord {
    uint32_t revision;
    uint32_t attempts;
    int64_t submit_ms;
    uint64_t spec; /* these four are serials of parts */
    uint64_t submitter;
    uint64_t script;
    uint64_t environment;
    TaskSpanList spans;
    LinkRecordList links;
    Text error_reason;
};

enum StopOrder {
    STOP_NONE = 0,
    STOP_CANCEL = 1,
    STOP_REQUEUE = 2,
    STOP_AS_LOST = 3,
    STOP_PREEMPTED = 4
};

/* Of a run that has given way to another job. */
struct Yield {
    uint32_t to;       /* that job */
    bool runs_again;
    int64_t stop_ms;   /* when its grace is over; 0 unless it is warned and not yet stopped */
    int64_t turned_ms; /* when it was last suspended for such a job, or resumed */
    int64_t paused_ms; /* in all before that, which does not count as run time */
};

/* TABLE_RUNS, by job and attempt. */
struct RunRecord {
    RunId id;
    uint32_t alias;
    uint64_t spec; /* the part, as it was at the start */
    int64_t start_ms;
    Terms terms;
    Placement placement;
    uint32_t suspenders;
    StopOrder stop;
    Name stopped_by;
    uint32_t stopped_by_uid;

    uint32_t step;        /* as in a Launch */
    StepInfo *step_info;
    opaque step_token[TOKEN_SIZE];
    uint32_t step_tasks; /* on this host */
    uint32_t last_step;
    Usage step_usage;     /* where its PE sums them up */
    Outcome *outcome;     /* once it has ended, until its steps have too */

    Added in_format_2;
    Yield yield;

    Added in_format_3;
    bool is_as_launched; /* never steered, so a host that comes back with it needs no goal */
};

/* TABLE_RESERVATIONS, by id. */
struct ReservationRecord {
    Reservation reservation;
    TextList groups; /* its owner's */
    opaque token[TOKEN_SIZE];
};

/* TABLE_USAGE, by `serial`: what a user's ended jobs of one project and class have used. */
struct UsageRecord {
    uint64_t serial;
    Name user;
    Name project;
    Name class_name;
    int64_t as_of_ms; /* it has decayed up to then */
    double billed_s;
    double slot_s;
};

struct JobToken {
    opaque token[TOKEN_SIZE];
    uint32_t uid;
    uint32_t job;
};

/* TABLE_TOKENS, by job. */
struct TokenRecord {
    opaque token[TOKEN_SIZE];
    uint32_t uid;

    Added in_format_3;
    JobToken later<>; /* those of the next jobs, which came in the same commit */
};

/* TABLE_HISTORY, by a number that grows with each record and is at least its time in microseconds.
 * TABLE_HISTORY_INDEX has that number, by job or alias and number, and TABLE_HISTORY_BY_USER by a
 * hash of the owner's name and number. */
struct HistoryRecord {
    uint64_t spec; /* the part */
    JobView view;

    Added in_format_2;
    uint32_t former_job; /* if it is imported; its number then lies in the second of its end */
};

/* TABLE_FATES, by job or alias: how each task ended, for jobs that come to depend on it. */
struct FateRecord {
    RangeList tasks;
    TaskSpanList spans;
};

/* TABLE_AUDIT has AuditEntries, by a number that grows with each and is at least its time in
 * microseconds. */

/* TABLE_PASSES, by id. */
struct PassRecord {
    Pass pass;
    opaque digest[SECRET_SIZE];
    bool may_administer; /* its owner was an operator or a manager where it was issued */
};

/* TABLE_TIMETABLES, by uid. */
struct TimetableRecord {
    Submitter submitter;
    Timetable timetable;
    IdList leftovers; /* jobs that had started when their entries were removed */
};

struct UseRecord {
    UseKind kind;
    Name name;
    double slot_s;
};

/* TABLE_CENSUS, by the period's length in seconds and a place in a ring (qmaster/figures/census.c). */
struct CensusRecord {
    int64_t start_ms;
    UseRecord uses<>;
};

/* TABLE_REPLICA has what is a qmaster's own, where three have one spool (replica/records.h). */
struct Ballot {
    uint64_t cluster; /* random, from its founding; 0 until this one has heard of it */
    uint32_t member;  /* which of the three it is, from 1 */
    uint64_t term;
    uint32_t vote;
    uint64_t base;    /* the log is needed only after this entry */
    uint64_t base_term;
    uint64_t first;   /* of the entries that are kept */
    uint64_t end;     /* and the one after them */
};

struct LogEntry {
    uint64_t term;
    opaque changes<>; /* packed */
};

/* Not stored: a message of Raft's, from one of them to another. */
struct Note {
    uint32_t kind; /* as libraft numbers them */
    uint64_t term;
    uint64_t index; /* of the entry that it is about, or that `entries` follow */
    uint64_t index_term;
    uint64_t committed;
    uint64_t rejected;
    bool is_granted;
    bool is_trial;  /* a vote that binds no one */
    bool is_first;  /* the candidate has founded the cluster, which has done nothing yet */
    LogEntry entries<>;
};
