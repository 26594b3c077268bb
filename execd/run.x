/* run.x - what an execd and a shepherd tell each other.
 *
 * A shepherd outlives an upgrade of the execd, so Order and RunRecord must stay readable: add new
 * kinds of order at the end, and let the record grow as protocol.x says.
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

/* Kept in the folder of a run that is bound, so that the next execd knows what is taken. */
struct CoreHold {
    uint32_t job_attempt; /* a job's run and its steps share their cores */
    IdList cores;         /* indexes into the host's CoreList */
};

/* What a new shepherd is handed. It is never on disk, as it holds the job's environment. */
struct Assignment {
    Launch launch;
    Name host;
    TextList variables; /* NAME=VALUE, from --job-env */
    Text programs;      /* the folder of Rota's own */
    CoreList cores;
};

enum OrderKind {
    ORDER_STOP = 0,
    ORDER_SUSPEND = 1,      /* value: 1, or 0 to resume */
    ORDER_SET_RUNTIME = 2,  /* value: seconds, or UNLIMITED */
    ORDER_SIGNAL_ALL = 3,   /* value: the signal */
    ORDER_SIGNAL_SCRIPT = 4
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
    uint64_t mark; /* that the job's processes carry */
    Text scratch;
    int32_t shepherd; /* its process id */
    Outcome *outcome;
};
