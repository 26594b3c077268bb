#include "common/rpc/connection.h"

#include "common/rpc/procedure.h"
#include "common/rpc/record.h"

#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

enum {
    HANDSHAKE_MS = 20000,
    KEEPALIVE_S = 60,
    /* A caller that is past either of these is not read until it is under them again. */
    MAX_UNANSWERED = 256,
    MAX_UNSENT_BYTES = 16 << 20,
    FIRST_OUTPUT_BYTES = 512,
    DAEMON_HELLO_XID = 0, /* a command counts its calls from 1 */
};

typedef enum { PHASE_PLAIN, PHASE_SEALED, PHASE_CLOSED } Phase;

struct Connection {
    grefcount references;
    const Site *site;
    const ConnectionHandlers *handlers;
    void *data;
    char *address; /* NULL if it was accepted */
    Phase phase;
    GError *why_closed;
    Crew *crew;
    bool is_from_daemon;
    int is_abandoned; /* it has closed, in words that a thread may read */

    uv_tcp_t socket;
    uv_timer_t deadline; /* of the handshake */
    uv_idle_t waker;     /* sends, and takes up input again, from the event loop */
    int open_handles;
    Session *session;
    Identity *principal; /* whom the peer acts for, or NULL */

    RecordReader reader;
    bool reading;
    bool working; /* a thread has the session */
    bool paused;
    guint unanswered;

    Ration *ration; /* or NULL */
    RationPlace place;
    size_t call_bytes;
    int64_t held_bytes; /* as the ration counts them */

    GByteArray *output;  /* what one turn of the loop has to say goes in one write; or NULL */
    GByteArray *writing; /* what the socket did not take at once */
    uv_write_t write;

    uint32_t xid;
    GHashTable *awaited; /* xid -> Awaiting */
};

typedef struct {
    uint32_t procedure;
    AnswerFunc answered;
    void *data;
    GDestroyNotify free_data;
} Awaiting;

/* A step of the handshake, which blocks and so runs on a thread. */
typedef struct Step Step;
struct Step {
    uv_work_t work;
    Connection *connection;
    void (*run)(Step *step);
    void (*done)(Step *step);
    uint32_t xid;
    Credential received;
    Credential made;
    AddressList *addresses;
    GError *error;
};

static void take_input(Connection *connection);
static void flush(Connection *connection);
static void weigh(Connection *connection);

/* ---- Life time ---- */

Connection *connection_ref(Connection *connection)
{
    g_ref_count_inc(&connection->references);
    return connection;
}

void connection_unref(Connection *connection)
{
    if (connection && g_ref_count_dec(&connection->references)) {
        session_free(connection->session);
        g_hash_table_unref(connection->awaited);
        g_clear_error(&connection->why_closed);
        g_free(connection->principal);
        g_free(connection->address);
        g_free(connection);
    }
}

static void on_handle_closed(uv_handle_t *handle)
{
    Connection *connection = handle->data;
    if (--connection->open_handles == 0) {
        record_reader_clear(&connection->reader);
        g_clear_pointer(&connection->output, g_byte_array_unref);
        weigh(connection);
        g_hash_table_remove_all(connection->awaited);
        connection->handlers->closed(connection, connection->why_closed, connection->data);
        connection_unref(connection);
    }
}

static uv_buf_t buffer_of(const GByteArray *bytes, size_t start)
{
    return uv_buf_init((char *)bytes->data + start, bytes->len - start);
}

/* Returns how much of the output the socket took, or libuv's error. */
static int try_write(Connection *connection)
{
    uv_buf_t buffer = buffer_of(connection->output, 0);
    int status = uv_try_write((uv_stream_t *)&connection->socket, &buffer, 1);
    return status == UV_EAGAIN ? 0 : status;
}

void connection_close(Connection *connection)
{
    if (connection->phase != PHASE_CLOSED) {
        if (connection->output && !connection->writing) {
            try_write(connection);
        }
        if (connection->ration) {
            ration_leave(connection->ration, &connection->place);
        }
        connection->phase = PHASE_CLOSED;
        g_atomic_int_set(&connection->is_abandoned, true);
        uv_close((uv_handle_t *)&connection->socket, on_handle_closed);
        uv_close((uv_handle_t *)&connection->deadline, on_handle_closed);
        uv_close((uv_handle_t *)&connection->waker, on_handle_closed);
    }
}

static void fail(Connection *connection, const GError *error)
{
    if (connection->phase != PHASE_CLOSED) {
        connection->why_closed = g_error_copy(error);
        connection_close(connection);
    }
}

static void fail_status(Connection *connection, int status)
{
    g_autoptr(GError) error = NULL;
    error_fill(&error, ROTA_ERROR_UNREACHABLE, NULL, "%s",
               status == UV_EOF ? "the other end closed the connection" : uv_strerror(status));
    fail(connection, error);
}

static void on_deadline(uv_timer_t *timer)
{
    fail_status(timer->data, UV_ETIMEDOUT);
}

static void awaiting_free(void *data)
{
    Awaiting *awaiting = data;
    if (awaiting->free_data) {
        awaiting->free_data(awaiting->data);
    }
    g_free(awaiting);
}

static Connection *connection_new(uv_loop_t *loop, const Site *site,
                                  const ConnectionHandlers *handlers, void *data)
{
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){
        .site = site,
        .handlers = handlers,
        .data = data,
        .open_handles = 3,
        .session = session_new(site),
        .awaited = g_hash_table_new_full(NULL, NULL, NULL, awaiting_free),
    };
    g_ref_count_init(&connection->references);
    uv_tcp_init(loop, &connection->socket);
    uv_timer_init(loop, &connection->deadline);
    uv_idle_init(loop, &connection->waker);
    connection->socket.data = connection->deadline.data = connection->waker.data = connection;
    uv_timer_start(&connection->deadline, on_deadline, HANDSHAKE_MS, 0);
    return connection;
}

bool connection_is_open(const Connection *connection)
{
    return connection->phase == PHASE_SEALED;
}

const Identity *connection_peer(const Connection *connection)
{
    return connection->principal ? connection->principal : session_peer(connection->session);
}

void connection_act_for(Connection *connection, Identity principal)
{
    g_free(connection->principal);
    connection->principal = g_memdup2(&principal, sizeof principal);
    connection->is_from_daemon = false;
}

bool connection_is_trusted(const Connection *connection)
{
    const uid_t uid = connection_peer(connection)->uid;
    return uid == 0 || uid == geteuid();
}

uint32_t connection_format(const Connection *connection)
{
    return session_format(connection->session);
}

bool connection_is_from_daemon(const Connection *connection)
{
    return connection->is_from_daemon;
}

char *connection_remote_address(const Connection *connection)
{
    struct sockaddr_storage ends[2] = {0};
    char names[2][INET6_ADDRSTRLEN] = {"unknown", ""};
    uv_tcp_getpeername(&connection->socket, (struct sockaddr *)&ends[0], &(int){sizeof *ends});
    uv_tcp_getsockname(&connection->socket, (struct sockaddr *)&ends[1], &(int){sizeof *ends});
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        uv_ip_name((struct sockaddr *)&ends[i], names[i], sizeof *names);
    }
    /* An IPv4 peer of an IPv6 socket has a mapped address. */
    const char *peer = names[0] + (g_str_has_prefix(names[0], "::ffff:") ? strlen("::ffff:") : 0);
    return g_str_equal(names[0], names[1]) || g_str_has_prefix(peer, "127.") ? NULL
                                                                             : g_strdup(peer);
}

/* ---- Flow ---- */

static size_t unsent_bytes(const Connection *connection)
{
    return connection->output ? connection->output->len : 0;
}

static void go_on(void *connection)
{
    take_input(connection);
}

void connection_ration(Connection *connection, Ration *ration)
{
    if (connection->ration) {
        ration_leave(connection->ration, &connection->place);
        connection->ration->held_bytes -= connection->held_bytes;
        connection->held_bytes = 0;
    }
    connection->ration = ration;
    connection->place.go_on = go_on;
}

/* Tells the ration how much memory the connection holds now. */
static void weigh(Connection *connection)
{
    Ration *ration = connection->ration;
    if (!ration) {
        return;
    }
    const size_t held = connection->reader.capacity + connection->call_bytes +
                        unsent_bytes(connection) +
                        (connection->writing ? connection->writing->len : 0);
    const int64_t growth = (int64_t)held - connection->held_bytes;
    connection->held_bytes += growth;
    ration->held_bytes += growth;
    if (growth > 0 && ration->held_bytes / 2 > ration->most_bytes) {
        g_autoptr(GError) error = NULL;
        error_fill(
            &error, ROTA_ERROR_LIMIT, NULL,
            "its user's requests and unread answers take twice the limit of %" G_GINT64_FORMAT
            " bytes",
            ration->most_bytes);
        fail(connection, error);
    }
}

static void on_wake(uv_idle_t *waker)
{
    Connection *connection = waker->data;
    uv_idle_stop(waker);
    flush(connection);
    weigh(connection);
    if (!connection->reading) {
        take_input(connection);
    }
}

static void wake(Connection *connection)
{
    if (connection->phase != PHASE_CLOSED && (connection->output || !connection->reading)) {
        uv_idle_start(&connection->waker, on_wake);
    }
}

void connection_pause(Connection *connection)
{
    connection->paused = true;
}

void connection_resume(Connection *connection)
{
    connection->paused = false;
    wake(connection);
}

/* The dialling end always reads, so that two full ends can't wait for each other. */
static bool wants_input(const Connection *connection)
{
    bool full =
        connection->unanswered >= MAX_UNANSWERED || unsent_bytes(connection) >= MAX_UNSENT_BYTES;
    return connection->phase != PHASE_CLOSED && !connection->working && !connection->paused &&
           !connection->place.link.data && (connection->address || !full);
}

static void on_written(uv_write_t *write, int status)
{
    Connection *connection = write->handle->data;
    g_clear_pointer(&connection->writing, g_byte_array_unref);
    if (status < 0) {
        g_clear_pointer(&connection->output, g_byte_array_unref);
        fail_status(connection, status);
    }
    weigh(connection);
    wake(connection);
}

static void flush(Connection *connection)
{
    if (connection->phase == PHASE_CLOSED || connection->writing || !connection->output) {
        return;
    }
    int status = try_write(connection);
    g_autoptr(GByteArray) output = g_steal_pointer(&connection->output);
    if (status >= 0 && (guint)status < output->len) {
        uv_buf_t rest = buffer_of(output, status);
        status =
            uv_write(&connection->write, (uv_stream_t *)&connection->socket, &rest, 1, on_written);
        connection->writing = status == 0 ? g_steal_pointer(&output) : NULL;
    }
    if (status < 0) {
        fail_status(connection, status);
    }
}

static GByteArray *output_of(Connection *connection)
{
    if (!connection->output) {
        connection->output = g_byte_array_sized_new(FIRST_OUTPUT_BYTES);
    }
    return connection->output;
}

static void send_plain(Connection *connection, Header header, const Credential *credential)
{
    record_append_plain(output_of(connection), header, credential);
    flush(connection);
}

static void send_sealed(Connection *connection, Header header, GBytes *body)
{
    if (connection_is_open(connection)) {
        record_append_sealed(output_of(connection), header, connection->session, body);
        wake(connection);
    }
}

/* ---- The handshake ---- */

static void step_free(Step *step)
{
    connection_unref(step->connection);
    wire_clear(WIRE(Credential), &step->received);
    wire_clear(WIRE(Credential), &step->made);
    g_clear_pointer(&step->addresses, freeaddrinfo);
    g_clear_error(&step->error);
    g_free(step);
}

static void on_step_run(uv_work_t *work)
{
    Step *step = (Step *)work;
    if (!g_atomic_int_get(&step->connection->is_abandoned)) {
        step->run(step);
    }
}

static void on_step_done(uv_work_t *work, G_GNUC_UNUSED int status)
{
    Step *step = (Step *)work;
    step->connection->working = false;
    if (step->connection->phase != PHASE_CLOSED) {
        step->done(step);
    }
    step_free(step);
}

static void start_step(Connection *connection, Step model)
{
    Step *step = g_memdup2(&model, sizeof model);
    step->connection = connection_ref(connection);
    connection->working = true;
    if (connection->is_from_daemon) {
        crew_queue(connection->crew, &step->work, on_step_run, on_step_done);
    } else {
        uv_queue_work(connection->socket.loop, &step->work, on_step_run, on_step_done);
    }
}

static void become_open(Connection *connection)
{
    connection->phase = PHASE_SEALED;
    uv_timer_stop(&connection->deadline);
    connection->handlers->opened(connection, connection->data);
    take_input(connection);
}

static void run_welcome(Step *step)
{
    session_welcome(step->connection->session, &step->received, &step->made, &step->error);
}

static void after_welcome(Step *step)
{
    Header reply = {.xid = step->xid};
    if (step->error) {
        reply.status = step->error->code == ROTA_ERROR_DENIED ? REPLY_UNAUTHENTICATED : REPLY_FAULT;
        g_autofree char *address = connection_remote_address(step->connection);
        g_autoptr(GError) error = NULL;
        error_fill(&error, step->error->code, address, "%s", step->error->message);
        send_plain(step->connection, reply, NULL);
        fail(step->connection, error);
    } else {
        send_plain(step->connection, reply, &step->made);
        if (step->connection->phase != PHASE_CLOSED) {
            become_open(step->connection);
        }
    }
}

static void run_confirm(Step *step)
{
    session_confirm(step->connection->session, &step->received, &step->error);
}

static void after_confirm(Step *step)
{
    if (step->error) {
        fail(step->connection, step->error);
    } else {
        become_open(step->connection);
    }
}

static bool take_plain(Connection *connection, const RecordBytes *record, Header header,
                       GError **error)
{
    bool dialled = connection->address != NULL;
    if (header.is_call == dialled) {
        return error_set(error, ROTA_ERROR_DENIED, "it spoke out of turn");
    }
    if (!dialled && (header.status != REPLY_SUCCESS || header.procedure != PROC_HELLO)) {
        if (header.status == REPLY_SUCCESS && header.procedure != PROC_NULL) {
            header.status = REPLY_UNAUTHENTICATED;
        }
        send_plain(connection, (Header){.xid = header.xid, .status = header.status}, NULL);
        /* One that pings without reading would otherwise fill memory. */
        return unsent_bytes(connection) < RECORD_MAX_PLAIN ||
               error_set(error, ROTA_ERROR_LIMIT, "it does not read its answers");
    }
    if (!record_check_reply(&header, error)) {
        return false;
    }

    Step step = {.run = dialled ? run_confirm : run_welcome,
                 .done = dialled ? after_confirm : after_welcome,
                 .xid = header.xid};
    if (!wire_decode(WIRE(Credential), record->data + header.size, record->len - header.size,
                     &step.received)) {
        return error_set(error, ROTA_ERROR_DENIED, "it gave no credential");
    }
    connection->is_from_daemon = !dialled && header.xid == DAEMON_HELLO_XID;
    start_step(connection, step);
    return true;
}

static void tune_socket(Connection *connection)
{
    uv_tcp_nodelay(&connection->socket, 1);
    uv_tcp_keepalive(&connection->socket, 1, KEEPALIVE_S);
}

Connection *connection_accept(uv_stream_t *listener, const Site *site, Crew *crew,
                              const ConnectionHandlers *handlers, void *data)
{
    Connection *connection = connection_new(listener->loop, site, handlers, data);
    connection->crew = crew;
    int status = uv_accept(listener, (uv_stream_t *)&connection->socket);
    if (status < 0) {
        fail_status(connection, status);
    } else {
        tune_socket(connection);
        take_input(connection);
    }
    return connection;
}

static void run_greet(Step *step)
{
    session_greet(step->connection->session, &step->made, &step->error);
}

static void after_greet(Step *step)
{
    if (step->error) {
        fail(step->connection, step->error);
    } else {
        send_plain(step->connection, (Header){DAEMON_HELLO_XID, true, PROC_HELLO}, &step->made);
        take_input(step->connection);
    }
}

static void on_connected(uv_connect_t *request, int status)
{
    Connection *connection = request->handle->data;
    g_free(request);
    if (status < 0) {
        fail_status(connection, status);
    } else if (connection->phase != PHASE_CLOSED) {
        tune_socket(connection);
        start_step(connection, (Step){.run = run_greet, .done = after_greet});
    }
}

static void run_resolve(Step *step)
{
    step->addresses = site_resolve(step->connection->address, &step->error);
}

/* One of a name's addresses is taken at random, so that dialling again gets past a dead one. */
static void after_resolve(Step *step)
{
    if (step->error) {
        fail(step->connection, step->error);
        return;
    }
    const AddressList *chosen = step->addresses;
    int seen = 1;
    for (const AddressList *other = chosen->ai_next; other; other = other->ai_next) {
        chosen = g_random_int_range(0, ++seen) == 0 ? other : chosen;
    }
    uv_connect_t *request = g_new0(uv_connect_t, 1);
    int status = uv_tcp_connect(request, &step->connection->socket, chosen->ai_addr, on_connected);
    if (status < 0) {
        g_free(request);
        fail_status(step->connection, status);
        return;
    }
    /* The kernel would try again only after 4, 8 and 16 s, long after the other end has room. */
    uv_os_fd_t fd = -1;
    uv_fileno((uv_handle_t *)&step->connection->socket, &fd);
    setsockopt(fd, IPPROTO_TCP, TCP_SYNCNT, &(int){1}, sizeof(int));
}

Connection *connection_dial(uv_loop_t *loop, const char *address, const Site *site,
                            const ConnectionHandlers *handlers, void *data)
{
    Connection *connection = connection_new(loop, site, handlers, data);
    connection->address = g_strdup(address);
    start_step(connection, (Step){.run = run_resolve, .done = after_resolve});
    return connection;
}

/* ---- Calls from the peer ---- */

static void charge(Call *call, size_t bytes)
{
    call->bytes += bytes;
    call->connection->call_bytes += bytes;
}

void call_charge(Call *call, GBytes *body)
{
    charge(call, g_bytes_get_size(body));
    weigh(call->connection);
}

void call_send(Call *call, GBytes *body)
{
    Connection *connection = call->connection;
    send_sealed(connection, (Header){.xid = call->xid}, body);
    if (call->arguments) {
        wire_clear(procedure_find(call->procedure)->arguments, call->arguments);
        g_free(call->arguments);
    }
    connection->call_bytes -= call->bytes;
    g_free(call);
    connection->unanswered--;
    weigh(connection);
    wake(connection);
    connection_unref(connection);
}

void call_answer(Call *call, const void *result)
{
    g_autoptr(GBytes) body =
        procedure_result_body(call->procedure, connection_format(call->connection), result);
    call_send(call, body);
}

void call_refuse(Call *call, const GError *error)
{
    g_autoptr(GBytes) body = procedure_refusal_body(error);
    call_send(call, body);
}

static bool admit_call(Call *call, const uint8_t *body, size_t size, GError **error)
{
    Connection *connection = call->connection;
    const Procedure *procedure = procedure_find(call->procedure);
    const uint32_t format = connection_format(connection);
    if (!session_check_format(connection->session, error)) {
        return false;
    }
    if (!procedure) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "version %d of Rota's protocol has no procedure %u", WIRE_FORMAT,
                         call->procedure);
    }
    if (!connection->handlers->permits(connection, call->procedure, connection->data, error)) {
        return false;
    }
    call->arguments = g_malloc0(procedure->arguments.size);
    if (call->arguments
            ? !wire_decode_format(procedure->arguments, format, body, size, call->arguments)
            : size != 0) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "the request can't be read in version %u of the protocol", format);
    }
    return true;
}

static void take_call(Connection *connection, Header header, const uint8_t *body, size_t size)
{
    Call *call = g_new(Call, 1);
    *call = (Call){connection_ref(connection), header.procedure, NULL, header.xid};
    connection->unanswered++;
    charge(call, sizeof *call + size);
    g_autoptr(GError) error = NULL;
    if (admit_call(call, body, size, &error)) {
        connection->handlers->called(call, connection->data);
    } else {
        call_refuse(call, error);
    }
}

/* ---- Calls to the peer ---- */

void connection_send(Connection *connection, uint32_t procedure, GBytes *body, AnswerFunc answered,
                     void *data, GDestroyNotify free_data)
{
    Awaiting *awaiting = g_new(Awaiting, 1);
    *awaiting = (Awaiting){procedure, answered, data, free_data};
    if (!connection_is_open(connection)) {
        awaiting_free(awaiting);
        return;
    }
    Header header = {.xid = ++connection->xid, .is_call = true, .procedure = procedure};
    g_hash_table_insert(connection->awaited, GUINT_TO_POINTER(header.xid), awaiting);
    send_sealed(connection, header, body);
}

void connection_call(Connection *connection, uint32_t procedure, const void *arguments,
                     AnswerFunc answered, void *data, GDestroyNotify free_data)
{
    g_autoptr(GBytes) body =
        procedure_call_body(procedure, connection_format(connection), arguments);
    if (!body) {
        fail_status(connection, UV_EMSGSIZE);
    }
    connection_send(connection, procedure, body, answered, data, free_data);
}

static void take_reply(Connection *connection, uint32_t xid, const uint8_t *body, size_t size)
{
    Awaiting *awaiting = NULL;
    if (!g_hash_table_steal_extended(connection->awaited, GUINT_TO_POINTER(xid), NULL,
                                     (void **)&awaiting)) {
        return;
    }
    WireType type = procedure_find(awaiting->procedure)->result;
    g_autofree void *result = g_malloc0(type.size);
    g_autoptr(GError) refusal = NULL;
    bool accepted = procedure_read_reply(awaiting->procedure, connection_format(connection), body,
                                         size, result, &refusal);
    if (awaiting->answered) {
        awaiting->answered(accepted ? result : NULL, refusal, awaiting->data);
    }
    if (result) {
        wire_clear(type, result);
    }
    awaiting_free(awaiting);
}

/* ---- Input ---- */

static bool take_record(Connection *connection, const RecordBytes *record, GError **error)
{
    Header header;
    if (!record_read_header(record, &header, error)) {
        return false;
    }
    if (connection->phase == PHASE_PLAIN) {
        return take_plain(connection, record, header, error);
    }

    const uint8_t *body = NULL;
    size_t size = 0;
    if (!session_open(connection->session, record->data, record->len, header.size, &body, &size)) {
        return error_set(error, ROTA_ERROR_DENIED, "a record was forged, repeated or damaged");
    }
    if (header.is_call) {
        take_call(connection, header, body, size);
    } else {
        take_reply(connection, header.xid, body, size);
    }
    return true;
}

static void on_allocate(uv_handle_t *handle, G_GNUC_UNUSED size_t suggested, uv_buf_t *buffer)
{
    Connection *connection = handle->data;
    buffer->base = (char *)record_reader_room(&connection->reader, &buffer->len);
}

static void on_read(uv_stream_t *stream, ssize_t count, G_GNUC_UNUSED const uv_buf_t *buffer)
{
    Connection *connection = stream->data;
    if (count < 0) {
        fail_status(connection, (int)count);
    } else {
        record_reader_fill(&connection->reader, count);
        take_input(connection);
    }
}

static void take_input(Connection *connection)
{
    while (wants_input(connection)) {
        Ration *ration = connection->ration;
        if (ration && !ration_take_turn(ration, &connection->place, connection)) {
            break;
        }
        const int64_t began_us = ration ? g_get_monotonic_time() : 0;
        size_t limit = connection_is_open(connection) ? RECORD_MAX_SEALED : RECORD_MAX_PLAIN;
        RecordBytes record;
        g_autoptr(GError) error = NULL;
        if (!record_reader_take(&connection->reader, limit, &record, &error) ||
            (record.data && !take_record(connection, &record, &error))) {
            fail(connection, error);
        } else if (!record.data) {
            break;
        }
        if (ration) {
            ration_spend(ration, g_get_monotonic_time() - began_us);
        }
    }

    weigh(connection);
    if (connection->phase != PHASE_CLOSED && connection->reading != wants_input(connection)) {
        connection->reading = !connection->reading;
        if (connection->reading) {
            uv_read_start((uv_stream_t *)&connection->socket, on_allocate, on_read);
        } else {
            uv_read_stop((uv_stream_t *)&connection->socket);
        }
    }
}
