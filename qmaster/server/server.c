#include "qmaster/server/server.h"

#include "common/hostlist.h"
#include "common/text.h"
#include "qmaster/requests/requests.h"

#include <netinet/in.h>
#include <unistd.h>

enum {
    BACKLOG = 65535,  /* every host may call at once; the kernel cuts it to net.core.somaxconn */
    HOST_THREADS = 2, /* munged has two, so with more a command would queue there */
};

typedef enum {
    FOR_NO_ONE,
    FOR_ANYONE,
    FOR_SUBMIT_HOSTS,
    FOR_OPERATORS,
    FOR_MANAGERS,
    FOR_EXECDS,
    FOR_REGISTERED_EXECDS
} Audience;

static const struct {
    Audience audience;
    Handler *handle;
} procedures[] = {
    [PROC_SUBMIT] = {FOR_SUBMIT_HOSTS, handle_submit},
    [PROC_LIST] = {FOR_ANYONE, handle_list},
    [PROC_HISTORY] = {FOR_ANYONE, handle_history},
    [PROC_WAIT] = {FOR_ANYONE, handle_wait},
    [PROC_CONTROL] = {FOR_ANYONE, handle_control},
    [PROC_ALTER] = {FOR_SUBMIT_HOSTS, handle_alter},
    [PROC_GET_PAYLOAD] = {FOR_ANYONE, handle_get_payload},
    [PROC_GET_CLUSTER] = {FOR_ANYONE, handle_get_cluster},
    [PROC_GET_OUTLINE] = {FOR_ANYONE, handle_get_cluster},
    [PROC_GET_CONFIG] = {FOR_ANYONE, handle_get_config},
    [PROC_EDIT_CONFIG] = {FOR_ANYONE, handle_edit_config}, /* more than a dry run is for managers */
    [PROC_CONTROL_HOSTS] = {FOR_OPERATORS, handle_control_hosts},
    [PROC_WAIT_START] = {FOR_ANYONE, handle_wait},
    [PROC_START_STEP] = {FOR_ANYONE, handle_start_step},
    [PROC_WAIT_RUN] = {FOR_ANYONE, handle_wait_run},
    [PROC_CONTROL_QUEUES] = {FOR_ANYONE, handle_control_queues}, /* each queue has its owners */
    [PROC_GET_QUOTAS] = {FOR_ANYONE, handle_get_quotas},
    [PROC_RESERVE] = {FOR_SUBMIT_HOSTS, handle_reserve},
    [PROC_GET_RESERVATIONS] = {FOR_ANYONE, handle_get_reservations},
    [PROC_DELETE_RESERVATION] = {FOR_ANYONE, handle_delete_reservation},
    [PROC_MEASURE] = {FOR_ANYONE, handle_measure},
    [PROC_DIAGNOSE] = {FOR_ANYONE, handle_diagnose},
    [PROC_GET_SHARES] = {FOR_ANYONE, handle_get_shares},
    [PROC_CLEAR_USAGE] = {FOR_OPERATORS, handle_clear_usage}, /* and of those, for managers */
    [PROC_EXAMINE] = {FOR_OPERATORS, handle_examine},
    [PROC_IMPORT] = {FOR_MANAGERS, handle_import},
    [PROC_BACKUP] = {FOR_MANAGERS, handle_backup},
    [PROC_READ_ARCHIVE] = {FOR_MANAGERS, handle_read_archive},
    [PROC_MOVE_ARCHIVE] = {FOR_MANAGERS, handle_move_archive},
    [PROC_PULSE] = {FOR_ANYONE, handle_pulse},
    [PROC_REGISTER] = {FOR_EXECDS, handle_register},
    [PROC_REPORT] = {FOR_REGISTERED_EXECDS, handle_report},
    [PROC_LOAD] = {FOR_REGISTERED_EXECDS, handle_load},
};

struct Server {
    uv_tcp_t listener;
    const Site *site;
    Qmaster *qmaster;
    Accounts *accounts;
    Crew *crew; /* for the handshakes of hosts */
    Strangers *strangers;
    GQueue peers;
};

/* It is a GRcBox, because a lookup may outlast its connection. */
typedef struct {
    Server *server;
    Connection *connection; /* NULL once it has closed */
    Account *account;
    char *address; /* NULL on this host */
    Node *node;    /* once it has registered */
    GList link;
} Peer;

static int listen_on(const AddressList *address)
{
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0) {
        return -1;
    }
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (address->ai_family == AF_INET6) {
        setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    }
    if (bind(listener, address->ai_addr, address->ai_addrlen) != 0 ||
        listen(listener, BACKLOG) != 0) {
        int cause = errno;
        close(listener);
        errno = cause;
        return -1;
    }
    return listener;
}

static bool is_every_address(const AddressList *address)
{
    return address->ai_family == AF_INET6 &&
           IN6_IS_ADDR_UNSPECIFIED(&((const struct sockaddr_in6 *)address->ai_addr)->sin6_addr);
}

int server_listen(const char *address, GError **error)
{
    g_autoptr(AddressList) addresses = site_resolve(address, error);
    if (!addresses) {
        return -1;
    }
    /* Where the kernel has IPv6, its wildcard serves both families. */
    int listener = -1;
    for (const AddressList *next = addresses; next && listener < 0; next = next->ai_next) {
        listener = is_every_address(next) ? listen_on(next) : -1;
    }
    listener = listener < 0 ? listen_on(addresses) : listener;
    if (listener < 0) {
        error_fill_errno(error, "can't listen on %s", address);
    }
    return listener;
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
    peer->account = account;
    if (peer->connection) {
        connection_resume(peer->connection);
    }
    g_rc_box_release_full(peer, peer_clear);
}

static void on_opened(Connection *connection, void *data)
{
    Peer *peer = data;
    const Settings *settings = &qmaster_cluster(peer->server->qmaster)->settings;
    peer->address = connection_remote_address(connection);
    strangers_forget(peer->server->strangers, peer->address);
    /* An execd's rights don't go by its host's name, and looking up thousands would be slow. */
    bool needs_host =
        (settings->admin_hosts || settings->submit_hosts) && !connection_is_from_daemon(connection);
    connection_pause(connection);
    accounts_look_up(peer->server->accounts, peer->server->listener.loop,
                     *connection_peer(connection), needs_host ? peer->address : NULL, on_account,
                     g_rc_box_acquire(peer));
}

/* An unprivileged cluster has execds of the qmaster's own user, which run only that user's jobs. */
static bool is_trusted(uid_t uid)
{
    return uid == 0 || uid == geteuid();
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
    bool is_manager = is_trusted(account->owner.uid) || is_listed(account, settings->managers);
    bool is_operator = is_manager || is_listed(account, settings->operators);
    bool on_admin_host = is_operator && !peer->node && calls_from(peer, settings->admin_hosts);
    return (Incoming){qmaster,
                      call,
                      peer->account,
                      is_manager && on_admin_host,
                      is_operator && on_admin_host,
                      &peer->node,
                      peer->server->strangers};
}

static bool permits(Connection *connection, uint32_t procedure, void *data, GError **error)
{
    Peer *peer = data;
    const Owner *owner = &peer->account->owner;
    switch (procedure < G_N_ELEMENTS(procedures) ? procedures[procedure].audience : FOR_NO_ONE) {
    case FOR_ANYONE:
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
        return is_trusted(owner->uid) ||
               error_set(error, ROTA_ERROR_DENIED, "an execd must run as root, not as %s",
                         owner->user);
    case FOR_REGISTERED_EXECDS:
        return (peer->node && peer->node->connection == connection) ||
               error_set(error, ROTA_ERROR_DENIED, "only a registered execd may call this");
    default:
        return error_set(error, ROTA_ERROR_DENIED, "a qmaster takes no such call");
    }
}

static void on_called(Call *call, void *data)
{
    Peer *peer = data;
    Qmaster *qmaster = peer->server->qmaster;
    const Incoming request = describe_caller(peer, call);
    if (peer->node) {
        node_hear(peer->node);
    }
    g_autoptr(GError) error = NULL;
    if (!procedures[call->procedure].handle(&request, &error)) {
        journal_refuse(qmaster->journal, call, error);
    }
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
    } else if (why && why->code == ROTA_ERROR_DENIED) {
        g_message("refused a connection from %s: %s", text_or(error_subject(why), "this host"),
                  why->message);
        if (!peer->account) {
            strangers_note(peer->server->strangers, error_subject(why), why->message);
        }
    }
    waits_forget(qmaster->waits, connection);
    g_queue_unlink(&peer->server->peers, &peer->link);
    peer->connection = NULL;
    g_rc_box_release_full(peer, peer_clear);
}

static void on_connection(uv_stream_t *listener, int status)
{
    static const ConnectionHandlers handlers = {on_opened, permits, on_called, on_closed};
    Server *server = listener->data;
    if (status < 0) {
        g_warning("can't accept a connection: %s", uv_strerror(status));
        return;
    }
    Peer *peer = g_rc_box_new0(Peer);
    peer->server = server;
    peer->link.data = peer;
    g_queue_push_tail_link(&server->peers, &peer->link);
    peer->connection = connection_accept(listener, server->site, server->crew, &handlers, peer);
}

Server *server_start(uv_loop_t *loop, int socket, const Site *site, Qmaster *qmaster)
{
    Server *server = g_new(Server, 1);
    *server = (Server){.site = site,
                       .qmaster = qmaster,
                       .accounts = accounts_new(),
                       .crew = crew_new(loop, HOST_THREADS),
                       .strangers = strangers_new()};
    uv_tcp_init(loop, &server->listener);
    server->listener.data = server;
    bool listening = uv_tcp_open(&server->listener, socket) == 0 &&
                     uv_listen((uv_stream_t *)&server->listener, BACKLOG, on_connection) == 0;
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
}

void server_free(Server *server)
{
    accounts_free(server->accounts);
    g_hash_table_unref(server->strangers);
    g_free(server);
}
