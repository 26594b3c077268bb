#include "clients/slurm/status/commands/sinfo_fields.h"

#include "clients/console.h"
#include "clients/slurm/status/reservation_facts.h"

#define NONE "(null)"

/* Those with a letter stand in the order of %all. */
static const Field fields[] = {
    {"Available", PARTITION_AVAILABLE, "up", 'a', "AVAIL"},
    {"features_act", NODE_FEATURES, NONE, 'b', "ACTIVE_FEATURES"},
    {"CPUs", NODE_CPUS, "0", 'c', "CPUS"},
    {"Disk", NODE_TMP_DISK, "0", 'd', "TMP_DISK"},
    {"FreeMem", NODE_FREE_MEMORY, "N/A", 'e', "FREE_MEM"},
    {"Features", NODE_FEATURES, NONE, 'f', "AVAIL_FEATURES"},
    {"Groups", PARTITION_GROUPS, "all", 'g', "GROUPS"},
    {"OverSubscribe", NO_FACT, "NO", 'h', "OVERSUBSCRIBE"},
    {"Time", PARTITION_MAX_TIME, "infinite", 'l', "TIMELIMIT"},
    {"Memory", NODE_MEMORY, "0", 'm', "MEMORY"},
    {"NodeHost", NODE_NAME, "", 'n', "HOSTNAMES"},
    {"NodeAddr", NODE_NAME, "", 'o', "NODE_ADDR"},
    {"PriorityTier", NO_FACT, "1", 'p', "PRIO_TIER"},
    {"Root", NO_FACT, "no", 'r', "ROOT"},
    {"Size", NO_FACT, "1-infinite", 's', "JOB_SIZE"},
    {"StateCompact", NODE_STATE_CODE, "n/a", 't', "STATE"},
    {"User", NODE_REASON_USER, "Unknown", 'u', "USER"},
    {"Version", NO_FACT, SLURM_VERSION, 'v', "VERSION"},
    {"Weight", NO_FACT, "1", 'w', "WEIGHT"},
    {"SocketCoreThread", NODE_SHAPE, "0:0:0", 'z', "S:C:T"},
    {"NodeAI", NODE_COUNTS_AI, "", 'A', "NODES(A/I)"},
    {"MaxCPUsPerNode", NO_FACT, "UNLIMITED", 'B', "MAX_CPUS_PER_NODE"},
    {"CPUsState", NODE_CPUS_AIOT, "", 'C', "CPUS(A/I/O/T)"},
    {"Nodes", NODE_COUNT, "", 'D', "NODES"},
    {"Reason", NODE_REASON, "none", 'E', "REASON"},
    {"NodeAIOT", NODE_COUNTS_AIOT, "", 'F', "NODES(A/I/O/T)"},
    {"Gres", NODE_GRES, NONE, 'G', "GRES"},
    {"TimeStamp", NODE_REASON_TIME, "Unknown", 'H', "TIMESTAMP"},
    {"PriorityJobFactor", PARTITION_PRIORITY, "1", 'I', "PRIO_JOB_FACTOR"},
    {"DefaultTime", PARTITION_DEFAULT_TIME, "n/a", 'L', "DEFAULTTIME"},
    {"PreemptMode", PARTITION_PREEMPTION, "OFF", 'M', "PREEMPT_MODE"},
    {"NodeList", NODE_LIST, "", 'N', "NODELIST"},
    {"CPUsLoad", NODE_LOAD, "N/A", 'O', "CPU_LOAD"},
    {"Partition", PARTITION_MARKED, "", 'P', "PARTITION"},
    {"PartitionName", PARTITION_NAME, "", 'R', "PARTITION"},
    {"AllocNodes", NO_FACT, "all", 'S', "ALLOCNODES"},
    {"StateLong", NODE_STATE, "n/a", 'T', "STATE"},
    {"UserLong", NODE_REASON_USER_ID, "Unknown", 'U', "USER"},
    {"Cluster", NO_FACT, "N/A", 'V', "CLUSTER"},
    {"Sockets", NODE_SOCKETS, "0", 'X', "SOCKETS"},
    {"Cores", NODE_CORES, "0", 'Y', "CORES"},
    {"Threads", NODE_THREADS, "0", 'Z', "THREADS"},
    {"AllocMem", NODE_USED_MEMORY, "0", 0, "ALLOCMEM"},
    {"Comment", NO_FACT, NONE, 0, "COMMENT"},
    {"Extra", NO_FACT, NONE, 0, "EXTRA"},
    {"Port", NO_FACT, "0", 0, "PORT"},
    {"StateComplete", NODE_STATE_COMPLETE, "n/a", 0, "STATECOMPLETE"},
    {"GresUsed", NODE_GRES_USED, NONE, 0, "GRES_USED"},
};

const FieldTable sinfo_node_fields = {"node", node_write_fact, fields, G_N_ELEMENTS(fields)};

static const Field reservation_fields[] = {
    {"Name", RESERVATION_NAME, "", 'n', "RESV_NAME"},
    {"State", RESERVATION_STATE, "", 't', "STATE"},
    {"Start", RESERVATION_START, "", 's', "START_TIME"},
    {"End", RESERVATION_END, "", 'e', "END_TIME"},
    {"Duration", RESERVATION_DURATION, "", 'd', "DURATION", .flags = FIELD_NEVER_CUT},
    {"Nodes", RESERVATION_NODES, "", 'N', "NODELIST"},
};

const FieldTable sinfo_reservation_fields = {"reservation", reservation_write_fact,
                                             reservation_fields, G_N_ELEMENTS(reservation_fields)};
