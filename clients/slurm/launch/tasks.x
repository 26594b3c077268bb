/* tasks.x - what srun and salloc say to rota-tasks, over the standard streams of an attached run.
 *
 * Each Frame follows its size as a uint32_t. A task is named by its rank in the step, and a host by
 * its place in Plan.hosts.
 */
#ifdef RPC_HDR
%#include "common/protocol.h"
#endif
#ifdef RPC_XDR
%#include "common/wire_xdr.h"
#endif

const TASKS_FORMAT = 2;
const MAX_FRAME = 268435456;
const EVERY_TASK = 0x7fffffff;

typedef uint32_t RankList<MAX_RUNS>;
typedef opaque Blob<MAX_FRAME>;

/* Where one standard stream of the tasks leads. */
struct Route {
    Text pattern;  /* of files that the hosts open; with none it leads to srun, */
    uint32_t task; /* for this one or EVERY_TASK, and to /dev/null for the others */
};

enum PinKind { PIN_NOTHING = 0, PIN_THREADS = 1, PIN_CORES = 2, PIN_SOCKETS = 3, PIN_BANKS = 4,
               PIN_MASKS = 5 };

struct Pinning {
    PinKind kind;
    TextList masks; /* in hwloc's list form, for a host's tasks in turn */
    bool verbose;

    uint32_t gpus;        /* that each task sees, or 0 for all of the step's */
    uint32_t gpu_sharers; /* so many tasks in a row see the same ones */
    IdList gpu_map;       /* instead: one for a host's tasks in turn */
};

struct Plan {
    uint32_t format;
    uint32_t job;
    uint32_t step;          /* from 0 */
    opaque secret[TOKEN_SIZE];
    TextList hosts;
    uint32_t host;          /* the one that gets this copy */
    uint32_t slots;         /* of the step there */
    uint32_t slots_per_task;
    RankList task_hosts;
    RankList task_programs; /* empty if there is one program */
    RankList task_offsets;  /* each task's place among those of its program */
    TextList programs<MAX_LIST>;
    TextList variables;     /* NAME=VALUE, over those of the run */
    Route routes[3];
    bool append;
    bool label;
    bool unbuffered;
    WindowSize *terminal;   /* for task 0 */
    Pinning pinning;
    bool serves_pmix;
    bool serves_pmi;
    Text task_prolog;
    Text task_epilog;
};

struct TaskEnd {
    uint32_t task;
    int32_t status; /* as from wait() */
    bool joined;    /* it started MPI, */
    bool left;      /* and finished it */
};

/* srun answers each of the hosts, once all have sent this key, with all their data in a row. */
struct Fence {
    Text key;
    RankList hosts; /* empty for all */
    Blob data;
};

/* A question to the host of a task for what that has published, or the answer. */
struct Lookup {
    uint32_t task;
    uint32_t asker;
    uint32_t ticket;
    int32_t status;
    Blob data;
};

enum FrameKind {
    /* To the first process of an allocation, and its answer. */
    FRAME_HOLD = 0,
    FRAME_VARIABLES = 1,
    FRAME_RELEASE = 2,  /* with the status to end with, as from wait() */

    /* To a host of a step. */
    FRAME_PLAN = 3,
    FRAME_INPUT = 4,    /* one at a time; an empty one is the end */
    FRAME_SIGNAL = 5,
    FRAME_RESIZE = 6,

    /* From it. */
    FRAME_TAKEN = 7,    /* the input; the number is how many tasks still read */
    FRAME_OUTPUT = 8,
    FRAME_ERRORS = 9,
    FRAME_ENDED = 10,
    FRAME_JOINED = 11,  /* a task has started MPI */
    FRAME_ABORT = 12,   /* with the exit status that a task gave to MPI_Abort() */

    /* Both ways. */
    FRAME_FENCE = 13,
    FRAME_QUESTION = 14,
    FRAME_ANSWER = 15
};

union Frame switch (FrameKind kind) {
case FRAME_HOLD:
case FRAME_JOINED:
    void;
case FRAME_VARIABLES:
    TextList variables;
case FRAME_RELEASE:
case FRAME_SIGNAL:
case FRAME_TAKEN:
case FRAME_ABORT:
    int32_t number;
case FRAME_PLAN:
    Plan plan;
case FRAME_INPUT:
case FRAME_OUTPUT:
case FRAME_ERRORS:
    Blob bytes;
case FRAME_RESIZE:
    WindowSize size;
case FRAME_ENDED:
    TaskEnd end;
case FRAME_FENCE:
    Fence fence;
case FRAME_QUESTION:
case FRAME_ANSWER:
    Lookup lookup;
};
