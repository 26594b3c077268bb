/* scontrol.c - shows and changes jobs, nodes and partitions as Slurm does. */
#include "clients/slurm/scontrol/keywords.h"
#include "clients/slurm/status/job_search.h"
#include "common/text.h"

#include <string.h>

#define NO_DAEMONS "use rota daemon, or the host's service manager"

typedef struct {
    const char *name;  /* one word, or two */
    size_t least;      /* letters of its last word */
    const char *words; /* for the help. Those in [] may be left out, and ... is any number */
    Keyword *run;      /* NULL: refuse by name */
    const char *text;
} KeywordRow;

static Keyword update, create, delete, print_version;

static const KeywordRow keywords[] = {
    {"show jobs", 1, "[JOB]", show_jobs, "describe jobs"},
    {"show jobid", 4, "[JOB]", show_jobs, "the same"},
    {"show steps", 1, "[JOB[.STEP]]", show_steps, "describe running steps"},
    {"show nodes", 1, "[NODES]", show_nodes, "describe nodes"},
    {"show nodename", 5, "[NODES]", show_nodes, "the same"},
    {"show partitions", 1, "[NAME]", show_partitions, "describe partitions"},
    {"show partitionname", 10, "[NAME]", show_partitions, "the same"},
    {"show licenses", 1, "[NAME]", show_licenses, "the cluster-wide consumables"},
    {"show reservations", 1, "[NAME]", show_reservations, "describe reservations"},
    {"show reservationname", 12, "[NAME]", show_reservations, "the same"},
    {"show config", 1, "", show_config, "the cluster's name and limits"},
    {"show hostnames", 5, "[NODES]", show_hostnames, "spell out node[1-3], or the job's nodes"},
    {"show hostlist", 5, "NAME,...", show_hostlist, "fold names, or those in /FILE, to node[1-3]"},
    {"show hostlistsorted", 9, "NAME,...", show_hostlist_sorted, "the same, sorted"},
    {"hold", 4, "JOB...", hold_jobs, "keep jobs waiting; Name=NAME names yours"},
    {"uhold", 5, "JOB...", hold_jobs_as_user, "hold jobs so that their owner can release them"},
    {"release", 3, "JOB...", release_jobs, "let held jobs start"},
    {"suspend", 2, "JOB...", suspend_jobs, "stop the processes of running jobs"},
    {"resume", 3, "JOB...", resume_jobs, "continue them"},
    {"requeue", 3, "JOB...", requeue_jobs, "end running jobs, to start them again"},
    {"requeuehold", 8, "JOB...", requeue_and_hold_jobs, "the same, and hold them"},
    {"update", 1, "KEY=VALUE...", update, "change a job, node, partition or reservation"},
    {"create", 2, "KEY=VALUE...", create, "add a partition or reservation"},
    {"delete", 3, "KIND=NAME...", delete, "remove one"},
    {"top", 3, "JOB...", put_jobs_on_top, "put jobs ahead of their owner's others"},
    {"reconfigure", 3, "", reconfigure, "always so: a change takes effect at once"},
    {"write batch_script", 5, "JOB [FILE]", write_batch_script, "save a script; - prints it"},
    {"token", 3, "[lifespan=SECONDS]", print_token, "print a token for rota web"},
    {"ping", 3, "", ping, "tell whether the qmaster answers"},
    {"version", 4, "", print_version, "print the version of Slurm that this follows"},

    {"show assoc_mgr", 2, "", NULL, "use sacctmgr show association"},
    {"show topology", 1, "", NULL, "Rota knows no switches; use features, which show node lists"},
    {"write config", 3, "", NULL, "use rota config export"},
    {"notify", 3, "", NULL, "use scancel --signal, or mail its owner"},
    {"completing", 2, "", NULL, "use squeue --states=CG"},
    {"listpids", 1, "", NULL, "use ps on the job's node"},
    {"pidinfo", 3, "", NULL, "read ROTA_JOB_ID in the process's environment"},
    {"wait_job", 2, "", NULL, "a job's nodes are ready when it starts; use squeue"},
    {"reboot", 3, "", NULL, "drain the node, and reboot it yourself"},
    {"setdebug", 2, "", NULL, "the daemons have one level of logging; read their logs"},
    {"shutdown", 8, "", NULL, NO_DAEMONS},
    {"takeover", 8, "", NULL, NO_DAEMONS},
    {"abort", 5, "", NULL, NO_DAEMONS},
};

static void print_keywords(void)
{
    puts("\nKeywords:");
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
        if (i > 0 && keywords[i - 1].run && !keywords[i].run) {
            puts("\nRefused keywords:");
        }
        command_print_help(brief("%s %s", keywords[i].name, keywords[i].words).text,
                           keywords[i].text);
    }
}

#define AT(field) offsetof(Call, field)
static const Switch switches[] = {
    {"all", 'a', NULL, take_nothing, 0, "all partitions, as always"},
    {"clusters", 'M', "CLUSTER", take_cluster, 0, "this cluster"},
    {"details", 'd', NULL, take_flag, AT(detailed), "show more of jobs and nodes"},
    {"federation", 0, NULL, NULL, 0, "Rota has no federations; ROTA_QMASTER names another cluster"},
    {"future", 'F', NULL, take_nothing, 0, "nodes that have never answered too, as always"},
    {"hide", 0, NULL, take_nothing, 0, "leave out hidden partitions, of which there are none"},
    {"local", 0, NULL, take_nothing, 0, "only this cluster, as always"},
    {"oneliner", 'o', NULL, take_flag, AT(on_one_line), "a line for each record"},
    {"quiet", 'Q', NULL, take_flag, AT(quiet), "print no notices"},
    {"sibling", 0, NULL, NULL, 0, "Rota has no federations; ROTA_QMASTER names another cluster"},
    {"uid", 'u', "USER", NULL, 0, "run scontrol as that user"},
    {"verbose", 'v', NULL, NULL, 0, "there is no trace to show; use --details"},
};

static const Command command = {
    "scontrol",          DIALECT_SLURM, switches, G_N_ELEMENTS(switches),
    "KEYWORD [WORD...]", print_keywords};

typedef enum { UPDATE, CREATE, DELETE, VERBS } Verb;

/* The first whose key is among the words is meant: a job names its reservation and partition too.
 */
static const struct {
    const char *key;
    size_t least;
    Keyword *run[VERBS];
} entities[] = {
    {"JobId", 3, {update_jobs}},
    {"JobName", 4, {update_jobs}},
    {"ReservationName", 3, {update_reservation, create_reservation, delete_reservation}},
    {"PartitionName", 3, {update_partition, create_partition, delete_partition}},
    {"NodeName", 3, {update_nodes}},
};

static bool run_verb(const Call *given, Verb verb, GError **error)
{
    /* "job 7" is "job=7", and a new reservation may have no name. */
    g_auto(TextList) words = {0};
    for (guint i = 0; i < given->count; i++) {
        bool bare = i == 0 && !strchr(given->words[0], '=');
        bool named = bare && given->count > 1 && !strchr(given->words[1], '=');
        *WIRE_PUSH(&words) =
            g_strconcat(given->words[i], bare ? "=" : "", named ? given->words[1] : "", NULL);
        i += named;
    }
    Call call = *given;
    call.words = words.val;
    call.count = words.len;
    if (verb == DELETE && call.count > 1) {
        return complain(error, "too many arguments for keyword:delete");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(entities); i++) {
        if (entities[i].run[verb] && call_value(&call, entities[i].key, entities[i].least)) {
            return entities[i].run[verb](&call, error);
        }
    }
    return verb == UPDATE
               ? complain(error, "No valid entity in update command\nInput line must include "
                                 "\"NodeName\", \"PartitionName\", \"Reservation\" or \"JobId\"")
               : error_set(error, ROTA_ERROR_INVALID,
                           "Invalid %s entity: %s; name a partition or a reservation",
                           verb == CREATE ? "creation" : "deletion", given->words[0]);
}

static bool update(const Call *call, GError **error)
{
    return run_verb(call, UPDATE, error);
}

static bool create(const Call *call, GError **error)
{
    return run_verb(call, CREATE, error);
}

static bool delete (const Call *call, GError **error)
{
    return run_verb(call, DELETE, error);
}

static bool print_version(G_GNUC_UNUSED const Call *call, G_GNUC_UNUSED GError **error)
{
    return puts(SLURM_VERSION_LINE) != EOF;
}

static bool run_row(const KeywordRow *row, Call *call, GError **error)
{
    if (!row->run) {
        return error_set(error, ROTA_ERROR_INVALID, "%s is not supported: %s", row->name,
                         row->text);
    }
    g_auto(GStrv) names = g_strsplit(row->words, " ", -1);
    guint most = g_strv_length(names);
    if (call->count < most - (strchr(row->words, '[') != NULL)) {
        return complain(error, "too few arguments for keyword:%s", row->name);
    }
    if (call->count > most && !g_str_has_suffix(row->words, "...")) {
        return complain(error, "too many arguments for keyword:%s", row->name);
    }
    return row->run(call, error);
}

static bool run(Call *call, const TextList *words, GError **error)
{
    if (words->len == 0) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "there is no interactive mode; give a keyword, such as show job");
    }
    const char *group = NULL;
    for (const KeywordRow *row = keywords; row < keywords + G_N_ELEMENTS(keywords); row++) {
        const char *space = strchr(row->name, ' ');
        if (space && !word_abbreviates(words->val[0], row->name, 3)) {
            continue;
        }
        group = space ? words->val[0] : group;
        guint last = space != NULL;
        if (last >= words->len ||
            !word_abbreviates(words->val[last], space ? space + 1 : row->name, row->least)) {
            continue;
        }
        /* "show job=7" is "show job 7". */
        const char *equals = strchr(words->val[last], '=');
        guint skipped = last + !equals;
        if (equals) {
            text_set(&words->val[last], equals + 1);
        }
        call->words = words->val + skipped;
        call->count = words->len - skipped;
        return run_row(row, call, error);
    }
    if (!group) {
        return complain(error, "invalid keyword: %s", words->val[0]);
    }
    return words->len == 1
               ? complain(error, "too few arguments for keyword:%s", group)
               : complain(error, "invalid entity:%s for keyword:%s ", words->val[1], group);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Client) client = client_new();
    g_auto(TextList) words = {0};
    Call call = {client};
    bool succeeded =
        command_parse(&command, argv, &call, &words, &error) && run(&call, &words, &error);
    return command_finish(&command, succeeded, error);
}
