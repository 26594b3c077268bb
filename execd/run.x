/* run.x - what an execd and a shepherd tell each other.
 *
 * A shepherd outlives an upgrade of the execd, so Order and RunRecord must stay readable: add new
 * kinds of order at the end, and let the record grow as protocol.x says. An older shepherd, which
 * the record's format tells, ignores a new order, and can't read a CoreHold or GpuUsage that has
 * grown: what is new in those goes in a file of its own.
 */
#ifdef RPC_HDR
%#include "common/protocol.h"
#endif
#ifdef RPC_XDR
%#include "common/wire_xdr.h"
#endif

/* Sockets count from 0, and cores from 0 on each socket. */
struct Core {
    uint32_t socket;
    uint32_t number;
    IdList processors; /* the kernel's numbers for its threads */
};
typedef Core CoreList<MAX_LIST>;

struct CoreWish {
    uint32_t slots; /* all ones for the whole host */
    SlotUnit unit;
    uint32_t threads_per_core;
    IdList near<MAX_ITEMS>; /* for each of its GPUs, the processors near that */
};

/* The processors of a job's run and its steps. */
struct CoreClaim {
    IdList held;
    IdList used;   /* all of those, or fewer threads of each core */
    IdList beside; /* other threads of its cores, which it would have idle */
    bool is_bound; /* as it asked, so it is told of the cores */
    CoreWish wish; /* by which it may be moved, unless that has no slots */
};

/* Kept in the folder of a run that has processors of its own, so that the next execd knows. */
struct CoreHold {
    uint32_t job_attempt;
    IdList cores; /* only in format 1: indexes into the host's CoreList */

    Added in_format_2;
    CoreClaim claim;
    CoreWish part; /* of a step that has fewer slots than its job */
    IdList processors;
};

/* Kept in the folder of a run that has GPUs. */
struct GpuUsage {
    int64_t busy_us;
    int64_t max_memory_bytes;
};

/* Where a run's cgroup is, or will be (cgroup/cgroup.h). With CONTAIN_SUBREAPER there is none. */
struct Cgroup {
    Containment kind;
    TextList homes; /* the execd's own folder for each Controller, or "" if it has none */
    Name job;       /* the same for a job's run and its steps */
    Name run;
    bool is_nested; /* in one of the job's. Each cgroup costs time, so that is only for a limit */
};

/* A character device. */
struct DeviceNumber {
    uint32_t major;
    uint32_t minor;
};
typedef DeviceNumber DeviceNumberList<MAX_LIST>;

/* What is zero or empty is not limited. */
struct CgroupLimits {
    int64_t job_memory; /* bytes on this host, for the job's run and its steps together */
    int64_t memory;     /* this and the rest are the run's alone, so a step needs its own */
    IdList processors;  /* the kernel's numbers */
    IdList memory_nodes;
    DeviceNumberList denied_devices;
};

/* What a new shepherd is handed. It is never on disk, as it holds the job's environment. */
struct Assignment {
    Launch launch;
    Name host;
    TextList variables; /* NAME=VALUE, from --job-env */
    Text programs;      /* the folder of Rota's own */
    CoreList cores;
    Cgroup cgroup;
    CgroupLimits limits;
    TextList visible_gpus; /* as the GPUs' runtime knows them */

    Added in_format_3;
    int64_t start_by_ms; /* the end of its lease as the execd found it */
};

enum OrderKind {
    ORDER_STOP = 0,         /* value: 1 if it is preempted */
    ORDER_SUSPEND = 1,      /* value: 1, or 0 to resume */
    ORDER_SET_RUNTIME = 2,  /* value: seconds, or UNLIMITED */
    ORDER_SIGNAL_ALL = 3,   /* value: the signal */
    ORDER_SIGNAL_SCRIPT = 4,
    ORDER_MOVE = 5          /* to the processors in its CoreHold */
};

const ORDER_SIZE = 12;

struct Order {
    OrderKind kind;
    int64_t value;
};

/* Written before anything of the job exists, and again with the outcome once all of it is gone. */
struct RunRecord {
    uint32_t format; /* the WIRE_FORMAT that it is in */
    Owner owner;
    uint64_t mark; /* that the job's processes carry if it has no cgroup */
    Text scratch;
    int32_t shepherd; /* its process id */
    Outcome *outcome;

    Added in_format_2;
    Cgroup cgroup;
    uint32_t step;
    TextList private_folders; /* that go with the scratch folder */
    /* What /proc does not tell of the run: its peaks, and as negative counts the I/O of the
     * shepherd's earlier runs. */
    Usage so_far;
};
