#include "common/rpc/client.h"

#include "common/rpc/procedure.h"
#include "common/rpc/record.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sodium.h>
#include <unistd.h>

enum {
    CONNECT_MS = 10000, /* for one address to accept and prove itself */
    /* With several qmasters, one that is silent may have been replaced. */
    FIRST_CONNECT_MS = 1000,
    FIRST_QUIET_MS = 1000, /* before a pulse */
    LONGEST_QUIET_MS = 16000,
    PULSE_MS = 3000,
    FIRST_PAUSE_MS = 5,
    LONGEST_PAUSE_MS = 1000,
    KEEPALIVE_S = 60,
};

struct Client {
    Site *site;
    bool has_own_patience;
    int patience_s;
    int socket;
    int stop; /* see client_set_stop() */
    const char *address;
    guint next; /* of the site's qmasters, the one to try first */
    int64_t heard_ms;
    Session *session;
    RecordReader reader;
    uint32_t xid;
    uint32_t early_procedure; /* see client_ask_early() */
    GBytes *early_request;
    int64_t deadline_ms; /* of the step under way */
    GBytes *pass;        /* the call that presents it, or NULL */
    bool has_presented;  /* on this connection */
};

static int64_t now_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

Client *client_new(void)
{
    Client *client = g_new0(Client, 1);
    *client = (Client){.site = site_load(), .socket = -1, .stop = -1};
    return client;
}

static void hang_up(Client *client)
{
    if (client->socket >= 0) {
        close(client->socket);
    }
    client->socket = -1;
    client->has_presented = false;
    g_clear_pointer(&client->session, session_free);
    g_clear_pointer(&client->early_request, g_bytes_unref);
    record_reader_clear(&client->reader);
}

void client_free(Client *client)
{
    if (client) {
        /* With a reset no port is left in TIME_WAIT, of which a flood of commands would run out. */
        if (client->socket >= 0) {
            setsockopt(client->socket, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0},
                       sizeof(struct linger));
        }
        hang_up(client);
        site_free(client->site);
        g_bytes_unref(client->pass);
        g_free(client);
    }
}

void client_set_patience(Client *client, int seconds)
{
    client->has_own_patience = true;
    client->patience_s = seconds;
}

void client_set_stop(Client *client, int fd)
{
    client->stop = fd;
}

void client_set_pass(Client *client, const uint8_t *secret)
{
    g_autoptr(GBytes) before = client->pass;
    client->pass = secret ? procedure_call_body(PROC_PRESENT_PASS, WIRE_FORMAT, secret) : NULL;
    if (client->has_presented && !(secret && g_bytes_equal(before, client->pass))) {
        hang_up(client);
    }
}

const char *client_address(const Client *client)
{
    return client->address;
}

static guint count_qmasters(const Client *client)
{
    return g_strv_length(client->site->qmasters);
}

/* Sleeps, and returns false at once if the client is stopped. */
static bool rest(const Client *client, int pause_ms)
{
    return poll(&(struct pollfd){client->stop, POLLIN}, 1, pause_ms) <= 0;
}

void client_make_token(Token token)
{
    randombytes_buf(token, TOKEN_SIZE);
}

static bool unreachable(int cause, GError **error)
{
    return error_set(error, ROTA_ERROR_UNREACHABLE, "%s", g_strerror(cause));
}

static bool await(const Client *client, short events, GError **error)
{
    struct pollfd watch[] = {{client->socket, events}, {client->stop, POLLIN}};
    while (poll(watch, 2, (int)CLAMP(client->deadline_ms - now_ms(), 0, INT_MAX)) <= 0) {
        if (now_ms() >= client->deadline_ms) {
            return error_set(error, ROTA_ERROR_UNREACHABLE, "it does not answer");
        }
    }
    return !watch[1].revents || unreachable(ECANCELED, error);
}

static bool send_all(const Client *client, const GByteArray *output, GError **error)
{
    for (size_t sent = 0; sent < output->len;) {
        ssize_t count = send(client->socket, output->data + sent, output->len - sent, MSG_NOSIGNAL);
        if (count >= 0) {
            sent += count;
        } else if (errno != EAGAIN) {
            return unreachable(errno, error);
        } else if (!await(client, POLLOUT, error)) {
            return false;
        }
    }
    return true;
}

static bool receive_record(Client *client, size_t limit, RecordBytes *record, GError **error)
{
    while (record_reader_take(&client->reader, limit, record, error) && !record->data &&
           await(client, POLLIN, error)) {
        size_t size = 0;
        uint8_t *room = record_reader_room(&client->reader, &size);
        ssize_t count = recv(client->socket, room, size, 0);
        if (count > 0) {
            record_reader_fill(&client->reader, count);
            client->heard_ms = now_ms();
        } else if (count == 0 || errno != EAGAIN) {
            return unreachable(count ? errno : ECONNRESET, error);
        }
    }
    return record->data != NULL;
}

static bool read_reply(const RecordBytes *reply, uint32_t first_xid, uint32_t last_xid,
                       Header *header, GError **error)
{
    return record_read_header(reply, header, error) && record_check_reply(header, error) &&
           ((!header->is_call && (header->xid == first_xid || header->xid == last_xid)) ||
            error_set(error, ROTA_ERROR_SYSTEM, "it answered some other request"));
}

static Header next_call(Client *client, uint32_t procedure)
{
    return (Header){.xid = ++client->xid, .is_call = true, .procedure = procedure};
}

static bool open_socket(Client *client, const AddressList *address, GError **error)
{
    client->socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (client->socket < 0 ||
        (connect(client->socket, address->ai_addr, address->ai_addrlen) != 0 &&
         errno != EINPROGRESS)) {
        return unreachable(errno, error);
    }
    if (!await(client, POLLOUT, error)) {
        return false;
    }
    int cause = 0;
    getsockopt(client->socket, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    setsockopt(client->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    /* A blocking submit must notice a qmaster whose machine has died. */
    setsockopt(client->socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(client->socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_S}, sizeof(int));
    return cause == 0 || unreachable(cause, error);
}

static bool shake_hands(Client *client, GError **error)
{
    client->session = session_new(client->site);
    g_auto(Credential) greeting = {0};
    if (!session_greet(client->session, &greeting, error)) {
        return false;
    }
    g_autoptr(GByteArray) output = g_byte_array_new();
    record_append_plain(output, next_call(client, PROC_HELLO), &greeting);
    if (!send_all(client, output, error)) {
        return false;
    }

    Header header;
    RecordBytes reply;
    if (!receive_record(client, RECORD_MAX_PLAIN, &reply, error) ||
        !read_reply(&reply, client->xid, client->xid, &header, error)) {
        return false;
    }
    g_auto(Credential) welcome = {0};
    if (!wire_decode(WIRE(Credential), reply.data + header.size, reply.len - header.size,
                     &welcome)) {
        return error_set(error, ROTA_ERROR_DENIED, "it gave no credential");
    }
    /* What a user asks for must not be dropped on the way, so a command speaks only its own. */
    return session_confirm(client->session, &welcome, error) &&
           (session_format(client->session) == WIRE_FORMAT ||
            error_set(error, ROTA_ERROR_SYSTEM,
                      "it speaks version %u of Rota's protocol, and this command version %d; "
                      "upgrade the qmaster first",
                      session_format(client->session), WIRE_FORMAT));
}

/* Tries each address of the next qmaster once, and fails with the last one's error. */
static bool connect_next(Client *client, int connect_ms, GError **error)
{
    g_autoptr(GError) failure = NULL;
    client->address = client->site->qmasters[client->next];
    g_autoptr(AddressList) addresses = site_resolve(client->address, &failure);
    for (const AddressList *address = addresses; address; address = address->ai_next) {
        g_clear_error(&failure);
        client->deadline_ms = now_ms() + connect_ms;
        if (open_socket(client, address, &failure) && shake_hands(client, &failure)) {
            return true;
        }
        hang_up(client);
    }
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool send_request(Client *client, uint32_t procedure, GBytes *request, GError **error)
{
    g_autoptr(GByteArray) output = g_byte_array_new();
    record_append_sealed(output, next_call(client, procedure), client->session, request);
    return send_all(client, output, error);
}

/* The wait for the reply to one call. */
typedef struct {
    uint32_t xid;
    int64_t end_ms;
    int quiet_ms; /* 0 if it sends no pulses */
    bool awaits_pulse;
} Wait;

static bool receive_or_pulse(Client *client, Wait *wait, RecordBytes *record, GError **error)
{
    for (client->heard_ms = now_ms();;) {
        const int64_t heard_ms = client->heard_ms;
        const int limit_ms = wait->awaits_pulse ? PULSE_MS : wait->quiet_ms;
        client->deadline_ms = limit_ms ? MIN(heard_ms + limit_ms, wait->end_ms) : wait->end_ms;
        g_autoptr(GError) failure = NULL;
        if (receive_record(client, RECORD_MAX_LONG_SEALED, record, &failure)) {
            return true;
        }
        const bool is_silent = client->heard_ms == heard_ms;
        if (now_ms() < client->deadline_ms || now_ms() >= wait->end_ms ||
            (is_silent && wait->awaits_pulse)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        if (is_silent) {
            g_autoptr(GBytes) pulse = procedure_call_body(PROC_PULSE, WIRE_FORMAT, &(uint32_t){0});
            wait->awaits_pulse = true;
            wait->quiet_ms = MIN(2 * wait->quiet_ms, LONGEST_QUIET_MS);
            client->heard_ms = now_ms();
            if (!send_request(client, PROC_PULSE, pulse, error)) {
                return false;
            }
        }
    }
}

/* Gives the body of the next reply, which lies in the client's reader. */
static GBytes *receive_body(Client *client, Wait *wait, bool *is_pulse, GError **error)
{
    Header header;
    RecordBytes reply;
    const uint8_t *body = NULL;
    size_t size = 0;
    if (!receive_or_pulse(client, wait, &reply, error) ||
        !read_reply(&reply, wait->xid, client->xid, &header, error)) {
        return NULL;
    }
    if (!session_open(client->session, reply.data, reply.len, header.size, &body, &size)) {
        error_fill(error, ROTA_ERROR_UNREACHABLE, NULL, "its answer was changed on the way");
        return NULL;
    }
    *is_pulse = header.xid != wait->xid;
    wait->awaits_pulse = wait->awaits_pulse && !*is_pulse;
    return g_bytes_new_static(body, size);
}

/* Returns the body of the last call's reply, which may lie in the client's reader. */
static GBytes *receive_answer(Client *client, GError **error)
{
    Wait wait = {client->xid, client->deadline_ms, count_qmasters(client) > 1 ? FIRST_QUIET_MS : 0};
    g_autoptr(GBytes) body = NULL;
    bool is_pulse = false;
    do {
        g_bytes_unref(body);
        body = receive_body(client, &wait, &is_pulse, error);
    } while (body && is_pulse);
    /* The pulse's answer must not be left for the next call. */
    if (body && wait.awaits_pulse) {
        g_autoptr(GBytes) borrowed = body;
        body = g_bytes_new(g_bytes_get_data(borrowed, NULL), g_bytes_get_size(borrowed));
        g_autoptr(GBytes) late = receive_body(client, &wait, &is_pulse, NULL);
        if (!late) {
            hang_up(client);
        }
    }
    client->deadline_ms = wait.end_ms;
    return g_steal_pointer(&body);
}

static GBytes *exchange(Client *client, uint32_t procedure, GBytes *request, GError **error)
{
    g_autoptr(GBytes) early = g_steal_pointer(&client->early_request);
    if (early) {
        g_autoptr(GBytes) answer = receive_answer(client, error);
        if (!answer || (procedure == client->early_procedure && g_bytes_equal(early, request))) {
            return g_steal_pointer(&answer);
        }
        if (!client->session) {
            unreachable(ECONNRESET, error);
            return NULL;
        }
    }
    return send_request(client, procedure, request, error) ? receive_answer(client, error) : NULL;
}

/* The qmaster sends nothing unasked, so input on an idle connection means that it has closed. */
static bool is_connected(Client *client)
{
    if (client->session && !client->early_request &&
        poll(&(struct pollfd){client->socket, POLLIN}, 1, 0) != 0) {
        hang_up(client);
    }
    return client->session != NULL;
}

/* Fails if a qmaster that does not serve gave the reply. */
static bool check_served(uint32_t number, GBytes *reply, GError **error)
{
    size_t size = 0;
    const uint8_t *body = g_bytes_get_data(reply, &size);
    g_autoptr(GError) refusal = NULL;
    if (procedure_is_refusal(body, size)) {
        procedure_read_reply(number, WIRE_FORMAT, body, size, NULL, &refusal);
    }
    return !refusal || refusal->code != ROTA_ERROR_NOT_SERVING ||
           error_set(error, ROTA_ERROR_UNREACHABLE, "%s", refusal->message);
}

/* One call, through all its tries. */
typedef struct {
    uint32_t number;
    GBytes *request;
    int64_t end_ms;
    int connect_ms;
    bool is_out; /* a qmaster may have taken it */
} Attempt;

static GBytes *try_next(Client *client, Attempt *attempt, GError **error)
{
    if (!is_connected(client) && !connect_next(client, attempt->connect_ms, error)) {
        return NULL;
    }
    if (attempt->is_out && attempt->number == PROC_SUBMIT &&
        now_ms() - CONNECT_MS > attempt->end_ms) {
        /* The command was stopped for so long that its token may be forgotten. */
        unreachable(ETIMEDOUT, error);
        return NULL;
    }
    client->deadline_ms = MAX(attempt->end_ms, now_ms() + CONNECT_MS);
    if (client->pass && !client->has_presented) {
        g_autoptr(GBytes) answer = exchange(client, PROC_PRESENT_PASS, client->pass, error);
        if (!answer || !check_served(PROC_PRESENT_PASS, answer, error)) {
            return NULL;
        }
        /* Then the call is not made, and this is its refusal. */
        if (procedure_is_refusal(g_bytes_get_data(answer, NULL), g_bytes_get_size(answer))) {
            return g_steal_pointer(&answer);
        }
        client->has_presented = true;
        if (!client->session) {
            unreachable(ECONNRESET, error);
            return NULL;
        }
    }
    g_autoptr(GBytes) reply = exchange(client, attempt->number, attempt->request, error);
    attempt->is_out = attempt->is_out || !reply;
    return reply && check_served(attempt->number, reply, error) ? g_steal_pointer(&reply) : NULL;
}

static bool may_repeat(const Attempt *attempt)
{
    return !attempt->is_out || procedure_find(attempt->number)->repeatable;
}

/* Tries each qmaster once. It fails with what each said, and as UNREACHABLE if one was. */
static GBytes *try_all(Client *client, Attempt *attempt, GError **error)
{
    g_autoptr(GString) causes = g_string_new("can't use the qmaster");
    ErrorCode code = ROTA_ERROR_SYSTEM;
    for (guint tried = 0; tried < count_qmasters(client) && may_repeat(attempt); tried++) {
        g_autoptr(GError) failure = NULL;
        GBytes *reply = try_next(client, attempt, &failure);
        if (reply) {
            return reply;
        }
        hang_up(client);
        client->next = (client->next + 1) % count_qmasters(client);
        g_string_append_printf(causes, "%s at %s: %s", tried > 0 ? "; nor that" : "",
                               client->address, failure->message);
        code = code == ROTA_ERROR_UNREACHABLE ? code : (ErrorCode)failure->code;
    }
    error_fill(error, code, NULL, "%s", causes->str);
    return NULL;
}

static GBytes *insist(Client *client, uint32_t number, GBytes *request, GError **error)
{
    const Procedure *procedure = procedure_find(number);
    int patience_s = client->has_own_patience ? client->patience_s : procedure->patience_s;
    Attempt attempt = {number, request,
                       patience_s == PATIENCE_FOREVER ? INT64_MAX
                                                      : now_ms() + (int64_t)patience_s * 1000,
                       count_qmasters(client) > 1 ? FIRST_CONNECT_MS : CONNECT_MS};

    for (int pause_ms = FIRST_PAUSE_MS;; pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS)) {
        g_autoptr(GError) failure = NULL;
        const int64_t began_ms = now_ms();
        GBytes *reply = try_all(client, &attempt, &failure);
        if (reply) {
            return reply;
        }
        /* The one that was given up on may be the leader, and only busy. */
        attempt.connect_ms = MIN(attempt.connect_ms + (now_ms() - began_ms) / 2, CONNECT_MS);

        /* Once a call is out, only an answer tells what became of it: ride out munged too. */
        bool passing = failure->code == ROTA_ERROR_UNREACHABLE || attempt.is_out;
        if (!passing || !may_repeat(&attempt) || now_ms() >= attempt.end_ms ||
            !rest(client, pause_ms)) {
            bool in_doubt = attempt.is_out && (!procedure->repeatable || number == PROC_SUBMIT);
            error_fill(error, failure->code, NULL, "%s%s", failure->message,
                       in_doubt ? "; it may have taken the request, so look before you repeat it"
                                : "");
            return NULL;
        }
    }
}

bool client_call(Client *client, uint32_t procedure, const void *arguments, void *result,
                 GError **error)
{
    if (!site_check_qmaster(client->site, error)) {
        return false;
    }
    g_autoptr(GBytes) request = procedure_call_body(procedure, WIRE_FORMAT, arguments);
    if (!request) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "the request passes a limit: %d MiB in all, %d bytes for a name, %d for "
                         "a text, or %d items in a list",
                         RECORD_MAX_BODY >> 20, MAX_NAME, MAX_TEXT, MAX_LIST);
    }
    g_autoptr(GBytes) reply = insist(client, procedure, request, error);
    return reply && procedure_read_reply(procedure, WIRE_FORMAT, g_bytes_get_data(reply, NULL),
                                         g_bytes_get_size(reply), result, error);
}

void client_ask_early(Client *client, uint32_t procedure, const void *arguments)
{
    g_autoptr(GBytes) request = procedure_call_body(procedure, WIRE_FORMAT, arguments);
    if (!request || !client->session || client->early_request ||
        (client->pass && !client->has_presented)) {
        return;
    }
    if (send_request(client, procedure, request, NULL)) {
        client->early_procedure = procedure;
        client->early_request = g_steal_pointer(&request);
    } else {
        hang_up(client);
    }
}
