#include "tests/fuzz/stage.h"

#include "clients/rota/config_xml.h"
#include "common/probe/prober.h"
#include "common/rpc/access.h"
#include "common/rpc/client.h"
#include "common/rpc/procedure.h"
#include "qmaster/audit.h"
#include "qmaster/recovery.h"
#include "qmaster/requests/requests.h"
#include "qmaster/server/server.h"
#include "qmaster/turns.h"
#include "tests/fuzz/fuzz.h"

enum { HOSTS = 4, CONNECTIONS = CALLERS + HOSTS - 1, MOST_TURNS = 12 };

struct Connection {
    Account *account;
    Identity identity;
    Visitor visitor;
    Node *node;
    bool is_open;
};

static struct {
    Spool *spool;
    GBytes *first_records;
    ChangeList first_list;
    Registration hosts[HOSTS]; /* with the runs that they have at first */
    bool is_prepared;
    StageCaller client;
    Qmaster *qmaster;
    Turns turns;
    Strangers *strangers;
    Connection connections[CONNECTIONS];
    guint quiet_commits; /* that it had made when it had opened */
    bool is_used;        /* in some way that left no record */
    bool is_damaged;
    Call *awaited;
    GBytes *answer;
} stage;

void (*stage_observer)(StageCaller caller, uint32_t procedure, const void *arguments,
                       const void *result);

static Connection *host_connection(guint host)
{
    return &stage.connections[host == 0 ? AS_FIRST_HOST : CALLERS + host - 1];
}

/* ---- Stand-ins for the journal's threads and the qmaster's programs ---- */

STANDS_IN_FOR(g_thread_pool_new);
GThreadPool *__wrap_g_thread_pool_new(GFunc work, void *data, G_GNUC_UNUSED int threads,
                                      G_GNUC_UNUSED gboolean exclusive,
                                      G_GNUC_UNUSED GError **error)
{
    return g_memdup2(&(GThreadPool){work, data}, sizeof(GThreadPool));
}

static bool has_worked;

STANDS_IN_FOR(g_thread_pool_push);
gboolean __wrap_g_thread_pool_push(GThreadPool *pool, void *item, G_GNUC_UNUSED GError **error)
{
    pool->func(item, pool->user_data);
    has_worked = true;
    return TRUE;
}

STANDS_IN_FOR(g_thread_pool_free);
void __wrap_g_thread_pool_free(GThreadPool *pool, G_GNUC_UNUSED gboolean now,
                               G_GNUC_UNUSED gboolean waits)
{
    g_free(pool);
}

STANDS_IN_FOR(verifier_ask);
void __wrap_verifier_ask(G_GNUC_UNUSED Verifier *verifier, const Verification *verification,
                         RulingFunc ruled, void *data)
{
    Ruling ruling = {0};
    wire_copy(WIRE(Ruling), &(Ruling){.spec = verification->spec}, &ruling);
    ruled(&ruling, NULL, data);
    wire_clear(WIRE(Ruling), &ruling);
}

STANDS_IN_FOR(prober_start);
void __wrap_prober_start(G_GNUC_UNUSED uv_loop_t *loop, const Probing *probing, AnswerFunc answered,
                         void *data)
{
    answered(probing, NULL, data);
}

/* ---- Stand-ins for connections ---- */

STANDS_IN_FOR(call_send);
void __wrap_call_send(Call *call, GBytes *body)
{
    if (call == stage.awaited) {
        stage.awaited = NULL;
        stage.answer = body ? g_bytes_ref(body) : NULL;
    }
    const WireType type = procedure_find(call->procedure)->arguments;
    if (type.code) {
        wire_clear(type, call->arguments);
    }
    g_free(call->arguments);
    g_free(call);
}

STANDS_IN_FOR(call_answer);
void __wrap_call_answer(Call *call, const void *result)
{
    g_autoptr(GBytes) body = procedure_result_body(call->procedure, WIRE_FORMAT, result);
    call_send(call, body);
}

STANDS_IN_FOR(call_refuse);
void __wrap_call_refuse(Call *call, const GError *error)
{
    g_autoptr(GBytes) body = procedure_refusal_body(error);
    call_send(call, body);
}

static void take_launch(const Connection *connection, GBytes *body)
{
    g_auto(Launch) launch = {0};
    require(
        wire_decode(WIRE(Launch), g_bytes_get_data(body, NULL), g_bytes_get_size(body), &launch));
    if (stage.is_damaged) {
        return;
    }
    host_read_launch(&launch, launch.setup.prolog);
    for (guint host = 0; !stage.is_prepared && host < HOSTS; host++) {
        if (connection == host_connection(host)) {
            *WIRE_PUSH(&stage.hosts[host].runs) = launch.run;
        }
    }
    if (stage_observer) {
        stage_observer(AS_FIRST_HOST, PROC_START, &launch, NULL);
    }
}

STANDS_IN_FOR(connection_send);
void __wrap_connection_send(Connection *connection, uint32_t procedure, GBytes *body,
                            G_GNUC_UNUSED AnswerFunc answered, void *data, GDestroyNotify free_data)
{
    if (procedure == PROC_START) {
        take_launch(connection, body);
    }
    if (free_data) {
        free_data(data);
    }
}

STANDS_IN_FOR(connection_call);
void __wrap_connection_call(Connection *connection, uint32_t procedure, const void *arguments,
                            AnswerFunc answered, void *data, GDestroyNotify free_data)
{
    g_autoptr(GBytes) body = procedure_call_body(procedure, WIRE_FORMAT, arguments);
    require(body);
    if (answered) {
        g_autofree void *zeros = g_malloc0(procedure_find(procedure)->result.size);
        answered(zeros, NULL, data);
    }
    connection_send(connection, procedure, body, NULL, data, free_data);
}

STANDS_IN_FOR(connection_close);
void __wrap_connection_close(Connection *connection)
{
    connection->is_open = false;
}

STANDS_IN_FOR(connection_is_open);
bool __wrap_connection_is_open(const Connection *connection)
{
    return connection->is_open;
}

STANDS_IN_FOR(connection_peer);
const Identity *__wrap_connection_peer(const Connection *connection)
{
    return &connection->identity;
}

STANDS_IN_FOR(connection_format);
uint32_t __wrap_connection_format(G_GNUC_UNUSED const Connection *connection)
{
    return WIRE_FORMAT;
}

STANDS_IN_FOR(call_charge);
void __wrap_call_charge(G_GNUC_UNUSED Call *call, G_GNUC_UNUSED GBytes *body)
{
}

STANDS_IN_FOR(connection_ref);
Connection *__wrap_connection_ref(Connection *connection)
{
    return connection;
}

STANDS_IN_FOR(connection_unref);
void __wrap_connection_unref(G_GNUC_UNUSED Connection *connection)
{
}

STANDS_IN_FOR(connection_remote_address);
char *__wrap_connection_remote_address(G_GNUC_UNUSED const Connection *connection)
{
    return NULL;
}

/* ---- Calling ---- */

static void take_turns(void)
{
    has_worked = true;
    for (int turn = 0; has_worked && turn < MOST_TURNS; turn++) {
        has_worked = false;
        uv_run(uv_default_loop(), UV_RUN_NOWAIT);
    }
}

static void hand_over(Connection *connection, uint32_t procedure, const void *arguments)
{
    const WireType type = procedure_find(procedure)->arguments;
    Call *call = stage.awaited = g_new(Call, 1);
    *call = (Call){connection, procedure, g_malloc0(type.size)};
    if (type.code) {
        wire_copy(type, arguments, call->arguments);
    }
    const bool is_root = connection->account->owner.uid == 0;
    const Incoming request = {stage.qmaster,
                              call,
                              connection->account,
                              is_root,
                              is_root,
                              &connection->node,
                              stage.strangers,
                              &connection->visitor,
                              connection};
    g_autoptr(GError) error = NULL;
    if (!server_handler(procedure)(&request, &error)) {
        require(error);
        audit_note_failure(&request, procedure, error);
        journal_refuse(stage.qmaster->journal, call, error);
    }
}

static bool may_call(const Connection *connection, uint32_t procedure)
{
    const Audience audience = access_find(DOOR_QMASTER, procedure);
    /* The server answers some calls itself, before any handler. */
    return audience != FOR_NO_ONE && server_handler(procedure) && connection->is_open &&
           (connection->node != NULL) == (audience == FOR_REGISTERED_EXECDS) &&
           (audience < FOR_OPERATORS || connection->identity.uid == 0);
}

bool stage_call(StageCaller caller, uint32_t procedure, const void *arguments, void *result,
                GError **error)
{
    g_autoptr(GBytes) request = procedure_call_body(procedure, WIRE_FORMAT, arguments);
    if (!request) {
        return error_set(error, ROTA_ERROR_LIMIT, "the request can't be sent");
    }
    stage_qmaster();
    Connection *connection = &stage.connections[caller];
    if (!may_call(connection, procedure)) {
        return error_set(error, ROTA_ERROR_DENIED, "it may not call this");
    }
    hand_over(connection, procedure, arguments);
    take_turns();
    g_autoptr(GBytes) answer = g_steal_pointer(&stage.answer);
    stage.awaited = NULL;
    stage.is_used |= !answer || caller >= AS_FIRST_HOST || stage.qmaster->backup;
    const bool answered =
        answer ? procedure_read_reply(procedure, WIRE_FORMAT, g_bytes_get_data(answer, NULL),
                                      g_bytes_get_size(answer), result, error)
               : error_set(error, ROTA_ERROR_SYSTEM, "the answer would take a while");
    if (stage_observer) {
        stage_observer(caller, procedure, arguments, answered ? result : NULL);
    }
    return answered;
}

STANDS_IN_FOR(client_call);
bool __wrap_client_call(G_GNUC_UNUSED Client *client, uint32_t procedure, const void *arguments,
                        void *result, GError **error)
{
    return stage_call(stage.client, procedure, arguments, result, error);
}

STANDS_IN_FOR(client_address);
const char *__wrap_client_address(G_GNUC_UNUSED const Client *client)
{
    return "head:6446";
}

/* ---- Opening and closing ---- */

static Account *account_new(uint32_t uid, const char *user)
{
    Account *account = g_rc_box_new0(Account);
    account->owner = (Owner){uid, uid, g_strdup(user), g_strdup(user)};
    text_list_add(&account->groups, user);
    return account;
}

static bool open_stage(GError **error)
{
    stage.qmaster = recovery_open(uv_default_loop(), (JournalSettings){stage.spool}, error);
    if (!stage.qmaster) {
        return false;
    }
    stage.qmaster->spool_folder = "/nonexistent";
    stage.strangers = strangers_new();
    turns_start(&stage.turns, uv_default_loop(), stage.qmaster);
    for (guint i = 0; i < CONNECTIONS; i++) {
        Account *account = i == AS_OWNER      ? account_new(1001, "user1")
                           : i == AS_STRANGER ? account_new(1002, "user2")
                                              : account_new(0, "root");
        stage.connections[i] = (Connection){account, {account->owner.uid}, .is_open = true};
    }
    return true;
}

static void bring_hosts_up(void)
{
    for (guint host = 0; host < HOSTS; host++) {
        hand_over(host_connection(host), PROC_REGISTER, &stage.hosts[host]);
    }
    stage.awaited = NULL;
    take_turns();
    stage.quiet_commits = stage_spool_commits();
}

static void close_stage(void)
{
    Qmaster *qmaster = g_steal_pointer(&stage.qmaster);
    for (guint i = 0; i < CONNECTIONS; i++) {
        stage.connections[i].is_open = false;
        waits_forget(qmaster->waits, &stage.connections[i]);
        account_unref(stage.connections[i].account);
    }
    turns_stop(&stage.turns);
    verifier_stop(qmaster->verifier);
    journal_stop(qmaster->journal);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    for (guint i = 0; i < CONNECTIONS; i++) {
        if (stage.connections[i].node) {
            stage.connections[i].node->connection = NULL;
        }
    }
    recovery_close(qmaster);
    g_hash_table_unref(stage.strangers);
}

Qmaster *stage_qmaster(void)
{
    if (!stage.qmaster) {
        stage.spool = stage_spool_open(stage.first_records);
        require(open_stage(NULL));
        bring_hosts_up();
    }
    return stage.qmaster;
}

void stage_reset(void)
{
    const bool has_changed = stage.qmaster && stage_spool_commits() != stage.quiet_commits;
    if (has_changed || (stage.qmaster && (stage.is_used || stage.is_damaged))) {
        close_stage();
    }
    if (has_changed && !stage.is_damaged) {
        g_autoptr(GError) error = NULL;
        if (!open_stage(&error)) {
            fuzz_fail(__FILE__, __LINE__, error->message);
        }
        close_stage();
    }
    stage.is_used = stage.is_damaged = false;
}

bool stage_open_changed(GBytes *changes)
{
    if (stage.qmaster) {
        close_stage();
    }
    stage.is_damaged = true;
    stage.spool = stage_spool_open(stage.first_records);
    g_autoptr(GError) error = NULL;
    if (!stage_spool_add(changes) || !fuzz_took(open_stage(&error), &error)) {
        return false;
    }
    bring_hosts_up();
    return true;
}

ChangeList stage_records(void)
{
    return stage.first_list;
}

/* ---- What it starts with ---- */

static void require_call(StageCaller caller, uint32_t procedure, const void *arguments)
{
    const WireType type = procedure_find(procedure)->result;
    g_autofree void *result = g_malloc0(type.size);
    g_autoptr(GError) error = NULL;
    if (!stage_call(caller, procedure, arguments, result, &error)) {
        fuzz_fail(__FILE__, __LINE__, error->message);
    }
    if (type.code) {
        wire_clear(type, result);
    }
}

static void add_jobs(void)
{
    static const struct {
        StageCaller caller;
        const char *command;
        const char *words;
    } lines[] = {
        {AS_OWNER, "qsub", "-N ended -t 1-2 -q all.q@node1 -l h_rt=60"},
        {AS_OWNER, "qsub", "-N wide -pe mpi 12 -l h_rt=600,h_data=1G,matlab=1 -ac a=b -v A=B"},
        {AS_OWNER, "sbatch", "-J array --array=1-9:2%2 --gres=gpu:1 -t 10 -A optics"},
        {AS_MANAGER, "qsub", "-N held -h -t 1-20 -hold_jid wide"},
        {AS_STRANGER, "sbatch", "-J large -N 4 --exclusive -t 1:00:00"},
        {AS_MANAGER, "sbatch", "-J later --begin=now+1day -d afterok:1"},
        {AS_MANAGER, "qrsub", "-N course -a 203102011000 -d 3600 -pe smp 2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *line = g_strconcat(
            lines[i].words, g_str_equal(lines[i].command, "qrsub") ? NULL : " job.sh", NULL);
        files_offer("#!/bin/sh\ntrue\n");
        stage.client = lines[i].caller;
        require(command_run(lines[i].command, g_strdelimit(line, " ", '\n')) == 0);
    }
    const Outcome outcome = {.end_ms = g_get_real_time() / 1000};
    for (uint32_t task = 1; task <= 2; task++) {
        require_call(AS_FIRST_HOST, PROC_REPORT, &(Report){{1, task, task}, outcome});
    }
    require_call(AS_OWNER, PROC_START_STEP,
                 &(StepRequest){2, 1, {"step"}, {.start_mode = START_COMMAND, .command = "true"}});
    require_call(AS_OWNER, PROC_ISSUE_PASS, &(PassOrder){"secret"});
    TimetableEntry yearly = {1,
                             1,
                             {1, 1, 2, 2, 127},
                             {.name = "yearly", .start_mode = START_COMMAND, .command = "true"}};
    require_call(AS_OWNER, PROC_SET_TIMETABLE, &(Timetable){"@yearly true", "head", {1, &yearly}});
    stage.client = AS_MANAGER;
}

void stage_prepare(void)
{
    for (guint host = 0; host < HOSTS; host++) {
        stage.hosts[host] = (Registration){g_strdup_printf("node%u", host + 1),
                                           "first",
                                           {"x86_64", "Linux", 2, 4, 8, 8, INT64_C(16) << 30}};
    }
    g_auto(ConfigEdit) edit = {0};
    files_offer(stage_site);
    require(config_xml_read("site.xml", &edit.objects, NULL));
    require_call(AS_MANAGER, PROC_EDIT_CONFIG, &edit);
    add_jobs();
    files_withdraw();
    close_stage();

    GByteArray *bytes = g_byte_array_new();
    const ChangeList records = stage_spool_records();
    WIRE_EACH (record, &records) {
        change_append(bytes, record);
    }
    stage.first_records = g_byte_array_free_to_bytes(bytes);
    changes_parse(stage.first_records, &stage.first_list);
    stage.is_prepared = true;
    stage.is_used = false;
}
