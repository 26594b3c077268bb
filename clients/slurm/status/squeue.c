/* squeue.c - lists jobs as Slurm does. */
#include "clients/slurm/status/job_search.h"
#include "common/job_spec.h"
#include "common/text.h"
#include "common/units.h"

#define NONE "(null)"

/* Those with a letter stand in the order of %all. */
static const Field fields[] = {
    {"Account", JOB_ACCOUNT, NONE, 'a', "ACCOUNT"},
    {"tres-per-node", JOB_GRES, "N/A", 'b', "TRES_PER_NODE"},
    {"MinCpus", JOB_MIN_CPUS, "", 'c', "MIN_CPUS"},
    {"MinTmpDisk", NO_FACT, "0", 'd', "MIN_TMP_DISK"},
    {"EndTime", JOB_EXPECTED_END, "N/A", 'e', "END_TIME"},
    {"Feature", JOB_FEATURES, NONE, 'f', "FEATURES"},
    {"GroupName", JOB_GROUP, "", 'g', "GROUP"},
    {"OverSubscribe", JOB_OVERSUBSCRIBE, "", 'h', "OVER_SUBSCRIBE"},
    {"JobArrayID", JOB_ID, "", 'i', "JOBID"},
    {"Name", JOB_NAME, "", 'j', "NAME"},
    {"Comment", JOB_COMMENT, NONE, 'k', "COMMENT"},
    {"TimeLimit", JOB_TIME_LIMIT, "", 'l', "TIME_LIMIT", .flags = FIELD_NEVER_CUT},
    {"MinMemory", JOB_MIN_MEMORY, "", 'm', "MIN_MEMORY"},
    {"ReqNodes", JOB_REQUIRED_NODES, "", 'n', "REQ_NODES"},
    {"Command", JOB_COMMAND, NONE, 'o', "COMMAND"},
    {"Priority", JOB_PRIORITY_FRACTION, "", 'p', "PRIORITY"},
    {"QOS", JOB_QOS, "", 'q', "QOS"},
    {"Reason", JOB_REASON, "", 'r', "REASON"},
    {"SelectJobInfo", NO_FACT, "", 's', ""},
    {"StateCompact", JOB_STATE_CODE, "", 't', "ST"},
    {"UserName", JOB_USER, "", 'u', "USER"},
    {"Reservation", NO_FACT, NONE, 'v', "RESERVATION"},
    {"WCKey", NO_FACT, NONE, 'w', "WCKEY"},
    {"ExcNodes", JOB_EXCLUDED_NODES, "", 'x', "EXC_NODES"},
    {"Nice", JOB_NICE, "", 'y', "NICE"},
    {"SCT", NO_FACT, "*:*:*", 'z', "S:C:T"},
    {"JobID", JOB_OWN_ID, "", 'A', "JOBID"},
    {"BatchHost", JOB_BATCH_HOST, "n/a", 'B', "EXEC_HOST"},
    {"NumCPUs", JOB_CPUS, "", 'C', "CPUS"},
    {"NumNodes", JOB_NODE_COUNT, "", 'D', "NODES"},
    {"Dependency", JOB_DEPENDENCY, NONE, 'E', "DEPENDENCY"},
    {"ArrayJobID", JOB_NUMBER, "", 'F', "ARRAY_JOB_ID"},
    {"GroupID", JOB_GID, "", 'G', "GROUP"},
    {"Sockets", NO_FACT, "*", 'H', "SOCKETS_PER_NODE"},
    {"Cores", NO_FACT, "*", 'I', "CORES_PER_SOCKET"},
    {"Threads", NO_FACT, "*", 'J', "THREADS_PER_CORE"},
    {"ArrayTaskID", JOB_ARRAY_TASKS, "N/A", 'K', "ARRAY_TASK_ID"},
    {"TimeLeft", JOB_TIME_LEFT, "", 'L', "TIME_LEFT", .flags = FIELD_NEVER_CUT},
    {"TimeUsed", JOB_ELAPSED, "", 'M', "TIME", .flags = FIELD_NEVER_CUT},
    {"NodeList", JOB_NODES, "", 'N', "NODELIST", .flags = FIELD_NEVER_CUT},
    {"Contiguous", NO_FACT, "0", 'O', "CONTIGUOUS"},
    {"Partition", JOB_PARTITION, NONE, 'P', "PARTITION"},
    {"PriorityLong", JOB_PRIORITY, "", 'Q', "PRIORITY"},
    {"ReasonList", JOB_NODES_OR_REASON, "", 'R', "NODELIST(REASON)"},
    {"StartTime", JOB_EXPECTED_START, "N/A", 'S', "START_TIME"},
    {"State", JOB_STATE, "", 'T', "STATE"},
    {"UserID", JOB_UID, "", 'U', "UID"},
    {"SubmitTime", JOB_SUBMIT_TIME, "", 'V', "SUBMIT_TIME"},
    {"Licenses", JOB_LICENSES, NONE, 'W', "LICENSES"},
    {"CoreSpec", NO_FACT, "N/A", 'X', "CORE_SPEC"},
    {"SchedNodes", NO_FACT, NONE, 'Y', "SCHEDNODES"},
    {"WorkDir", JOB_WORKDIR, "", 'Z', "WORK_DIR"},
    {"AllocNodes", JOB_SUBMIT_HOST, "", 0, "ALLOC_NODES"},
    {"Cluster", NO_FACT, CLUSTER_NAME, 0, "CLUSTER"},
    {"cpus-per-task", JOB_CPUS_PER_TASK, "", 0, "CPUS_PER_TASK"},
    {"EligibleTime", JOB_ELIGIBLE_TIME, "N/A", 0, "ELIGIBLE_TIME"},
    {"exit_code", JOB_WAIT_STATUS, "", 0, "EXIT_CODE"},
    {"Gres", JOB_GRES, "N/A", 0, "TRES_PER_NODE"},
    {"NTPerNode", JOB_TASKS_PER_NODE, "", 0, "TASKS_PER_NODE"},
    {"NumTasks", JOB_TASKS, "", 0, "TASKS"},
    {"PendingTime", JOB_WAITED_SECONDS, "", 0, "PENDING_TIME"},
    {"Requeue", JOB_REQUEUE, "", 0, "REQUEUE"},
    {"RestartCnt", JOB_RESTARTS, "", 0, "RESTART_COUNT"},
    {"StdErr", JOB_STDERR, "", 0, "STDERR"},
    {"StdIn", JOB_STDIN, "", 0, "STDIN"},
    {"StdOut", JOB_STDOUT, "", 0, "STDOUT"},
    {"tres", JOB_TRES, "", 0, "TRES_ALLOC"},
    {"tres-alloc", JOB_TRES, "", 0, "TRES_ALLOC"},
};

static const FieldTable table = {"job", job_write_fact, fields, G_N_ELEMENTS(fields)};

typedef struct {
    JobSearch search;
    const char *letters;
    const char *names;
    const char *order;
    uint32_t interval_s;
    bool no_header;
    bool is_long;
    bool starts;
    bool each_task;
} Squeue;

static bool take_own_user(void *field, G_GNUC_UNUSED const char *value, GError **error)
{
    return take_list(field, g_get_user_name(), error);
}

static void print_fields(void)
{
    fields_print_help(&table);
}

#define AT(field) offsetof(Squeue, field)
static const Switch switches[] = {
    {"account", 'A', "ACCOUNT,...", take_list, AT(search.wanted[BY_ACCOUNT]),
     "only these accounts"},
    {"all", 'a', NULL, take_nothing, 0, "all partitions, as always"},
    {"array", 'r', NULL, take_flag, AT(each_task), "a line for each waiting task of an array"},
    {"array-unique", 0, NULL, take_nothing, 0, "fold only tasks that wait alike, as always"},
    {"clusters", 'M', "CLUSTER", take_cluster, 0, "this cluster"},
    {"federation", 0, NULL, NULL, 0, "Rota has no federations"},
    {"format", 'o', "%[.][WIDTH]LETTER...", take_text, AT(letters), "columns, by letter"},
    {"Format", 'O', "NAME[:[.][WIDTH]],...", take_text, AT(names), "columns, by name"},
    {"hide", 0, NULL, take_nothing, 0, "leave out hidden partitions, of which there are none"},
    {"iterate", 'i', "SECONDS", take_count, AT(interval_s), "list again at this interval"},
    {"jobs", 'j', "[JOB,...]", take_jobs, AT(search), "only these jobs or tasks"},
    {"json", 0, NULL, NULL, 0, "use --format with a separator, or qstat -xml"},
    {"licenses", 'L', "LICENSE,...", take_list, AT(search.wanted[BY_LICENSE]), "only their users"},
    {"local", 0, NULL, take_nothing, 0, "only this cluster, as always"},
    {"long", 'l', NULL, take_flag, AT(is_long), "add the time limit, and spell out the state"},
    {"me", 0, NULL, take_own_user, AT(search.users), "only your own jobs"},
    {"name", 'n', "NAME,...", take_list, AT(search.wanted[BY_NAME]), "only jobs of these names"},
    {"noconvert", 0, NULL, take_flag, AT(search.context.notation.unconverted), "memory in MiB"},
    {"nodelist", 'w', "NODES", take_hosts, AT(search.hosts), "only jobs on these nodes"},
    {"noheader", 'h', NULL, take_flag, AT(no_header), "leave out the titles"},
    {"partition", 'p', "NAME,...", take_list, AT(search.wanted[BY_PARTITION]), "only these"},
    {"qos", 'q', "CLASS,...", take_list, AT(search.wanted[BY_QOS]), "only these classes"},
    {"reservation", 'R', "NAME", NULL, 0, "Rota has no reservations"},
    {"sibling", 0, NULL, NULL, 0, "Rota has no federations"},
    {"sort", 'S', "LETTER,...", take_text, AT(order),
     "the order; - reverses. The default is P,t,-p"},
    {"start", 0, NULL, take_flag, AT(starts), "waiting jobs, with the earliest start they allow"},
    {"states", 't', "STATE,...", take_states, AT(search), "only these states, or all"},
    {"steps", 's', "[STEP,...]", NULL, 0, "a job has no step but its script; sacct shows that"},
    {"users", 'u', "USER,...", take_users, AT(search.users), "only these users' jobs"},
    {"verbose", 'v', NULL, NULL, 0, "there is no trace to show; --long shows more of a job"},
    {"yaml", 0, NULL, NULL, 0, "use --format with a separator, or qstat -xml"},
};

static const Command command = {"squeue",    DIALECT_SLURM, switches, G_N_ELEMENTS(switches),
                                "[JOB,...]", print_fields};

static bool choose_columns(const Squeue *squeue, Layout *layout, GError **error)
{
    const char *letters = squeue->letters;
    const char *names = squeue->names;
    if (letters && names) {
        return error_set(error, ROTA_ERROR_INVALID, "give --format or --Format, and not both");
    }
    if (!letters && !names && squeue->starts) {
        letters = "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
    } else if (!letters && !names && squeue->is_long) {
        letters = "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R";
    } else if (!letters && !names) {
        letters = g_getenv("SQUEUE_FORMAT");
        names = letters ? NULL : g_getenv("SQUEUE_FORMAT2");
    }
    return names ? layout_parse_names(layout, names, error)
                 : layout_parse_letters(
                       layout, text_or(letters, "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R"), error);
}

static bool is_shown(const JobRow *row, const void *settings)
{
    const Squeue *squeue = settings;
    return row->view->waiting || !squeue->starts || squeue->search.ended;
}

static void print_row(const Squeue *squeue, Layout *layout, const JobRow *row)
{
    if (!squeue->each_task || !job_spec_is_array(row->spec)) {
        layout_print(layout, row);
        return;
    }
    JobView one = *row->view;
    EACH_TASK (task, &row->view->tasks) {
        one.tasks = (RangeList){.len = 1, .val = &(Range){task, task, 1}};
        layout_print(layout, &(JobRow){&one, row->spec});
    }
}

/* Slurm objects only when the one job that was named is unknown. */
static bool check_known(const JobSearch *search, Client *client, GError **error)
{
    if (search->known || search->jobs.len != 1) {
        return true;
    }
    g_auto(Listing) rows = {0};
    JobQuery query = {.jobs = {.len = 1, .val = &search->jobs.val->job}};
    return listing_fetch(&rows, client, PROC_LIST, &query, error) &&
           listing_fetch(&rows, client, PROC_HISTORY, &query, error) &&
           (rows.len > 0 || complain(error, "slurm_load_jobs error: Invalid job id specified"));
}

static bool list_once(Squeue *squeue, Client *client, Layout *layout, GError **error)
{
    JobSearch *search = &squeue->search;
    Listing *rows = &search->rows;
    const char *order = text_or(squeue->order, squeue->starts ? "S" : "P,t,-Q");
    search->since_ms = search->jobs.len > 0 ? 0 : units_now_ms() - RECENTLY_MS;
    if (!job_search_run(search, client, error) || !check_known(search, client, error)) {
        return false;
    }
    listing_filter(rows, is_shown, squeue);
    if (!layout_sort(layout, order, rows->val, rows->len, sizeof(JobRow), error)) {
        return false;
    }

    if (!squeue->no_header) {
        if (squeue->is_long || squeue->interval_s) {
            puts(brief_time(TIME_IN_WORDS, search->context.now_ms).text);
        }
        layout_print(layout, NULL);
    }
    WIRE_EACH (row, rows) {
        print_row(squeue, layout, row);
    }
    return true;
}

static bool run(Squeue *squeue, const TextList *operands, GError **error)
{
    WIRE_EACH (operand, operands) {
        if (!take_jobs(&squeue->search, *operand, error)) {
            return false;
        }
    }
    g_auto(Layout) layout = {.table = &table, .context = &squeue->search.context};
    if (!choose_columns(squeue, &layout, error)) {
        return false;
    }
    g_autoptr(Client) client = client_new();
    do {
        if (!list_once(squeue, client, &layout, error)) {
            return false;
        }
    } while (command_pause(squeue->interval_s));
    return true;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(TextList) operands = {0};
    Squeue squeue = {.order = g_getenv("SQUEUE_SORT")};
    bool succeeded = command_parse(&command, argv, &squeue, &operands, &error) &&
                     run(&squeue, &operands, &error);
    job_search_clear(&squeue.search);
    return command_finish(&command, succeeded, error);
}
