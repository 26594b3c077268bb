#include "qmaster/server/server.h"

#include "common/hostlist.h"
#include "common/rpc/access.h"
#include "common/text.h"
#include "common/units.h"
#include "qmaster/audit.h"
#include "qmaster/figures/notices.h"
#include "qmaster/figures/tallies.h"
#include "qmaster/fleets/fleets.h"
#include "qmaster/requests/requests.h"

enum {
    HOST_THREADS = 2, /* munged has two, so with more a command would queue there */
};

static Handler *const handlers[] = {
    [PROC_SUBMIT] = handle_submit,
    [PROC_LIST] = handle_list,
    [PROC_HISTORY] = handle_history,
    [PROC_WAIT] = handle_wait,
    [PROC_CONTROL] = handle_control,
    [PROC_ALTER] = handle_alter,
    [PROC_GET_PAYLOAD] = handle_get_payload,
    [PROC_GET_CLUSTER] = handle_get_cluster,
    [PROC_GET_OUTLINE] = handle_get_cluster,
    [PROC_GET_CONFIG] = handle_get_config,
    [PROC_EDIT_CONFIG] = handle_edit_config,
    [PROC_CONTROL_HOSTS] = handle_control_hosts,
    [PROC_WAIT_START] = handle_wait,
    [PROC_START_STEP] = handle_start_step,
    [PROC_WAIT_RUN] = handle_wait_run,
    [PROC_CONTROL_QUEUES] = handle_control_queues,
    [PROC_GET_QUOTAS] = handle_get_quotas,
    [PROC_RESERVE] = handle_reserve,
    [PROC_GET_RESERVATIONS] = handle_get_reservations,
    [PROC_DELETE_RESERVATION] = handle_delete_reservation,
    [PROC_MEASURE] = handle_measure,
    [PROC_DIAGNOSE] = handle_diagnose,
    [PROC_GET_SHARES] = handle_get_shares,
    [PROC_CLEAR_USAGE] = handle_clear_usage,
    [PROC_EXAMINE] = handle_examine,
    [PROC_IMPORT] = handle_import,
    [PROC_GET_AUDIT] = handle_get_audit,
    [PROC_BACKUP] = handle_backup,
    [PROC_READ_ARCHIVE] = handle_read_archive,
    [PROC_MOVE_ARCHIVE] = handle_move_archive,
    [PROC_ISSUE_PASS] = handle_issue_pass,
    [PROC_GET_PASSES] = handle_get_passes,
    [PROC_REVOKE_PASSES] = handle_revoke_passes,
    [PROC_WHO_AM_I] = handle_who_am_i,
    [PROC_GET_NOTICES] = handle_get_notices,
    [PROC_GET_STATISTICS] = handle_get_statistics,
    [PROC_RESET_STATISTICS] = handle_get_statistics,
    [PROC_GET_CENSUS] = handle_get_census,
    [PROC_GET_TIMETABLE] = handle_get_timetable,
    [PROC_SET_TIMETABLE] = handle_set_timetable,
    [PROC_REMOVE_TIMETABLE] = handle_remove_timetable,
    [PROC_CONTROL_POWER] = handle_control_power,
    [PROC_PULSE] = handle_pulse,
    [PROC_REGISTER] = handle_register,
    [PROC_REPORT] = handle_report,
    [PROC_LOAD] = handle_load,
};

struct Server {
    uv_tcp_t listener;
    const Site *site;
    Qmaster *qmaster;
    Accounts *accounts;
    Crew *crew; /* for the handshakes of hosts */
    Strangers *strangers;
    Visitors visitors;
    GQueue peers;
    GQueue unknown;        /* those of them that have not said who they are, or have no place */
    int64_t complained_us; /* of there being too many */
};

/* It is a GRcBox, because a lookup may outlast its connection. */
typedef struct {
    Server *server;
    Connection *connection; /* NULL once it has closed */
    Account *account;
    char *address; /* NULL on this host */
    Node *node;    /* once it has registered */
    Visitor *visitor;
    uint32_t pass;    /* that it has presented; the account and the visitor are then its owner's */
    Call *presenting; /* until that account is known */
    bool has_place;
    GList link;
    GList unknown_link; /* its data is set while it is in that queue */
} Peer;

Handler *server_handler(uint32_t procedure)
{
    return procedure < G_N_ELEMENTS(handlers) ? handlers[procedure] : NULL;
}

static void peer_clear(void *data)
{
    Peer *peer = data;
    g_clear_pointer(&peer->account, account_unref);
    g_free(peer->address);
}

static void on_account(Account *account, void *data)
{
    Peer *peer = data;
    g_clear_pointer(&peer->account, account_unref);
    peer->account = account;
    if (peer->presenting) {
        call_answer(g_steal_pointer(&peer->presenting), NULL);
    }
    if (peer->connection) {
        connection_resume(peer->connection);
    }
    g_rc_box_release_full(peer, peer_clear);
}

static void unlist_unknown(Peer *peer)
{
    if (g_steal_pointer(&peer->unknown_link.data)) {
        g_queue_unlink(&peer->server->unknown, &peer->unknown_link);
    }
}

static bool find_place(Peer *peer, GError **error)
{
    Server *server = peer->server;
    if (!peer->has_place &&
        visitors_give_place(&server->visitors, peer->visitor,
                            &qmaster_cluster(server->qmaster)->settings, error)) {
        peer->has_place = true;
        unlist_unknown(peer);
    }
    return peer->has_place;
}

/* No call is taken until the account is known. */
static void identify(Peer *peer)
{
    Connection *connection = peer->connection;
    const Settings *settings = &qmaster_cluster(peer->server->qmaster)->settings;
    peer->visitor =
        visitors_greet(&peer->server->visitors, peer->server->listener.loop, connection);
    find_place(peer, NULL);
    /* An execd's rights don't go by its host's name, and looking up thousands would be slow. */
    bool needs_host =
        (settings->admin_hosts || settings->submit_hosts) && !connection_is_from_daemon(connection);
    connection_pause(connection);
    accounts_look_up(peer->server->accounts, *connection_peer(connection),
                     needs_host ? peer->address : NULL, on_account, g_rc_box_acquire(peer));
}

static void on_opened(Connection *connection, void *data)
{
    Peer *peer = data;
    peer->address = connection_remote_address(connection);
    strangers_forget(peer->server->strangers, peer->address);
    identify(peer);
}

static void present_pass(Peer *peer, Call *call)
{
    Qmaster *qmaster = peer->server->qmaster;
    const PassRecord *record = passes_find_secret(qmaster->passes, call->arguments);
    g_autoptr(GError) error = NULL;
    if (!passes_check(record, units_now_ms(), &error)) {
        journal_refuse(qmaster->journal, call, error);
        return;
    }
    peer->pass = record->pass.id;
    peer->presenting = call;
    peer->visitor->connections--;
    peer->has_place = false;
    connection_act_for(peer->connection,
                       (Identity){record->pass.owner.uid, record->pass.owner.gid});
    identify(peer);
}

/* A pass is checked at every call, as it may have been revoked. */
static bool check_pass(const Peer *peer, uint32_t procedure, GError **error)
{
    const PassRecord *record = passes_find(peer->server->qmaster->passes, peer->pass);
    return passes_check(record, units_now_ms(), error) &&
           (g_str_equal(record->pass.owner.user, peer->account->owner.user) ||
            error_set(error, ROTA_ERROR_BAD_PASS, "the token is of %s, who no longer has uid %u",
                      record->pass.owner.user, record->pass.owner.uid)) &&
           (access_takes_pass(procedure) ||
            error_set(error, ROTA_ERROR_DENIED, "a token is not enough for this; log in"));
}

static bool is_listed(const Account *account, const char *list)
{
    bool listed = attribute_list_has(list, account->owner.user);
    for (guint i = 0; list && i < account->groups.len; i++) {
        g_autofree char *group = g_strconcat("@", account->groups.val[i], NULL);
        listed = listed || attribute_list_has(list, group);
    }
    return listed;
}

static bool calls_from(const Peer *peer, const char *hosts)
{
    if (!hosts || !peer->address) {
        return true;
    }
    g_auto(TextList) names = {0};
    hostlist_expand(hosts, &names, NULL);
    WIRE_EACH (name, &names) {
        if (g_str_equal(*name, peer->address) ||
            (peer->account->host && !g_str_equal(peer->account->host, peer->address) &&
             hostlist_same_host(*name, peer->account->host))) {
            return true;
        }
    }
    return false;
}

static Incoming describe_caller(Peer *peer, Call *call)
{
    Qmaster *qmaster = peer->server->qmaster;
    const Settings *settings = &qmaster_cluster(qmaster)->settings;
    const Account *account = peer->account;
    bool is_manager = peer->visitor->is_trusted || is_listed(account, settings->managers);
    bool is_operator = is_manager || is_listed(account, settings->operators);
    const PassRecord *pass = peer->pass ? passes_find(qmaster->passes, peer->pass) : NULL;
    bool on_admin_host = is_operator && !peer->node && calls_from(peer, settings->admin_hosts) &&
                         (!peer->pass || (pass && pass->may_administer));
    return (Incoming){qmaster,
                      call,
                      peer->account,
                      is_manager && on_admin_host,
                      is_operator && on_admin_host,
                      &peer->node,
                      peer->server->strangers,
                      peer->visitor,
                      peer->connection,
                      peer->pass};
}

static bool is_in_audience(Peer *peer, Audience audience, GError **error)
{
    const Owner *owner = &peer->account->owner;
    if (peer->node && audience != FOR_ANYONE && audience != FOR_REGISTERED_EXECDS) {
        return error_set(error, ROTA_ERROR_DENIED, "an execd may only report on its host");
    }
    switch (audience) {
    case FOR_ANYONE:
    case FOR_USERS:
    case FOR_OWNERS:
        return true;
    case FOR_SUBMIT_HOSTS:
        return calls_from(peer, qmaster_cluster(peer->server->qmaster)->settings.submit_hosts) ||
               error_set(error, ROTA_ERROR_DENIED, "%s is not one of the cluster's submit hosts",
                         text_or(peer->account->host, peer->address));
    case FOR_OPERATORS:
        return describe_caller(peer, NULL).is_operator || request_refuse_non_manager(owner, error);
    case FOR_MANAGERS:
        return describe_caller(peer, NULL).is_manager || request_refuse_non_manager(owner, error);
    case FOR_EXECDS:
        /* An unprivileged cluster has execds of the qmaster's own user, for that user's jobs. */
        return peer->visitor->is_trusted ||
               error_set(error, ROTA_ERROR_DENIED, "an execd must run as root, not as %s",
                         owner->user);
    case FOR_REGISTERED_EXECDS:
        return (peer->node && peer->node->connection == peer->connection) ||
               error_set(error, ROTA_ERROR_DENIED, "only a registered execd may call this");
    default:
        return error_set(error, ROTA_ERROR_DENIED, "a qmaster takes no such call");
    }
}

static bool permits(G_GNUC_UNUSED Connection *connection, uint32_t procedure, void *data,
                    GError **error)
{
    Peer *peer = data;
    if (!find_place(peer, error) ||
        !visitor_take_request(peer->visitor, &qmaster_cluster(peer->server->qmaster)->settings,
                              error)) {
        return false;
    }
    GError *refusal = NULL;
    if ((!peer->pass || check_pass(peer, procedure, &refusal)) &&
        is_in_audience(peer, access_find(DOOR_QMASTER, procedure), &refusal)) {
        return true;
    }
    tallies_note_call(peer->server->qmaster->tallies, procedure, &peer->account->owner, false, 0);
    const Incoming request = describe_caller(peer, NULL);
    audit_note_failure(&request, procedure, refusal);
    g_propagate_error(error, refusal);
    return false;
}

static void on_called(Call *call, void *data)
{
    Peer *peer = data;
    Qmaster *qmaster = peer->server->qmaster;
    const Incoming request = describe_caller(peer, call);
    if (peer->node) {
        node_hear(peer->node);
    }
    const uint32_t procedure = call->procedure;
    if (procedure == PROC_PRESENT_PASS) {
        tallies_note_call(qmaster->tallies, procedure, &peer->account->owner, true, 0);
        present_pass(peer, call);
        return;
    }
    const int64_t began_us = g_get_monotonic_time();
    g_autoptr(GError) error = NULL;
    const bool is_taken = handlers[procedure](&request, &error);
    if (!is_taken) {
        audit_note_failure(&request, procedure, error);
        journal_refuse(qmaster->journal, call, error);
    }
    tallies_note_call(qmaster->tallies, procedure, &peer->account->owner, is_taken,
                      g_get_monotonic_time() - began_us);
}

static void on_closed(Connection *connection, const GError *why, void *data)
{
    Peer *peer = data;
    Qmaster *qmaster = peer->server->qmaster;
    if (peer->node && peer->node->connection == connection) {
        g_message("host %s is down%s%s", peer->node->record.name, why ? ": " : "",
                  why ? why->message : "");
        peer->node->connection = NULL;
        node_update_ledger(peer->node, scheduler_ledger(qmaster->scheduler));
        notices_add_host(qmaster, peer->node);
        fleets_stir(qmaster);
    } else if (why && why->code == ROTA_ERROR_DENIED) {
        g_message("refused a connection from %s: %s", text_or(error_subject(why), "this host"),
                  why->message);
        if (!peer->account) {
            strangers_note(peer->server->strangers, error_subject(why), why->message);
        }
    } else if (why && why->code == ROTA_ERROR_LIMIT && peer->account) {
        g_message("closed a connection of %s: %s", peer->account->owner.user, why->message);
    }
    if (peer->has_place) {
        peer->visitor->connections--;
    }
    unlist_unknown(peer);
    waits_forget(qmaster->waits, connection);
    g_queue_unlink(&peer->server->peers, &peer->link);
    qmaster->tallies->connections--;
    peer->connection = NULL;
    g_rc_box_release_full(peer, peer_clear);
}

/* A caller says who it is at once, so the oldest is the least likely to. */
static void limit_unknown(Server *server)
{
    const guint limit =
        visitors_most_unknown(&server->visitors, server->peers.length - server->unknown.length,
                              &qmaster_cluster(server->qmaster)->settings);
    while (server->unknown.length > limit) {
        Peer *oldest = g_queue_peek_head(&server->unknown);
        unlist_unknown(oldest);
        connection_close(oldest->connection);
        const int64_t now_us = g_get_monotonic_time();
        if (!server->complained_us || now_us - server->complained_us > G_TIME_SPAN_MINUTE) {
            server->complained_us = now_us;
            g_message("closing the oldest of more than %u connections that have not said who they "
                      "are (max-unknown-connections)",
                      limit);
        }
    }
}

static void on_connection(uv_stream_t *listener, int status)
{
    static const ConnectionHandlers events = {on_opened, permits, on_called, on_closed};
    Server *server = listener->data;
    if (status < 0) {
        g_warning("can't accept a connection: %s", uv_strerror(status));
        return;
    }
    Peer *peer = g_rc_box_new0(Peer);
    peer->server = server;
    peer->link.data = peer->unknown_link.data = peer;
    g_queue_push_tail_link(&server->unknown, &peer->unknown_link);
    g_queue_push_tail_link(&server->peers, &peer->link);
    server->qmaster->tallies->connections++;
    peer->connection = connection_accept(listener, server->site, server->crew, &events, peer);
    limit_unknown(server);
}

Server *server_start(uv_loop_t *loop, int socket, const Site *site, Qmaster *qmaster)
{
    Server *server = g_new(Server, 1);
    *server = (Server){.site = site,
                       .qmaster = qmaster,
                       .accounts = accounts_new(loop),
                       .crew = crew_new(loop, HOST_THREADS),
                       .strangers = strangers_new(),
                       .visitors = visitors_make()};
    qmaster->accounts = server->accounts;
    uv_tcp_init(loop, &server->listener);
    server->listener.data = server;
    bool listening = uv_tcp_open(&server->listener, socket) == 0 &&
                     uv_listen((uv_stream_t *)&server->listener, SITE_BACKLOG, on_connection) == 0;
    g_assert(listening);
    return server;
}

void server_stop(Server *server)
{
    uv_close((uv_handle_t *)&server->listener, NULL);
    for (const GList *link = server->peers.head; link; link = link->next) {
        connection_close(((Peer *)link->data)->connection);
    }
    crew_dismiss(server->crew);
    accounts_stop(g_steal_pointer(&server->qmaster->accounts));
    visitors_close(&server->visitors);
}

void server_free(Server *server)
{
    accounts_free(server->accounts);
    g_hash_table_unref(server->strangers);
    g_hash_table_unref(server->visitors.by_uid);
    g_free(server);
}
