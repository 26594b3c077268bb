#include "clients/web/http.h"

#include "clients/web/routes.h"
#include "common/config_object.h"
#include "common/text.h"

#include <microhttpd.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    MAX_CONNECTIONS = 4096,
    IDLE_S = 30,
    QMASTER_PATIENCE_S = 10,
    MOST_DISCARDED = 8 * MAX_BODY,
    PIECE_BYTES = 32768,
};

struct Http {
    const HttpSettings *settings;
    struct MHD_Daemon *daemon;
    int stop; /* ends the calls that wait for the qmaster */
};

typedef struct {
    Exchange exchange;
    size_t received;
    bool is_refused; /* and has that reply */
    bool is_answered;
    GString *piece; /* of a stream, what is not sent yet */
    bool has_more;
} Visit;

/* No page of another site may frame, script or read these, and a job's name can't become code. */
static const char *const guards[][2] = {
    {"Content-Security-Policy",
     "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
};

static ssize_t read_stream(void *data, G_GNUC_UNUSED uint64_t position, char *room, size_t size)
{
    Visit *visit = data;
    while (visit->piece->len == 0 && visit->has_more) {
        visit->has_more = visit->exchange.streamer(&visit->exchange, visit->piece);
    }
    size = MIN(size, visit->piece->len);
    memcpy(room, visit->piece->str, size);
    g_string_erase(visit->piece, 0, (gssize)size);
    return size > 0 ? (ssize_t)size : MHD_CONTENT_READER_END_OF_STREAM;
}

static struct MHD_Response *make_response(Visit *visit)
{
    const Exchange *exchange = &visit->exchange;
    if (exchange->streamer) {
        visit->has_more = true;
        return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, PIECE_BYTES, read_stream, visit,
                                                 NULL);
    }
    if (exchange->file) {
        return MHD_create_response_from_fd64(ftello(exchange->file), dup(fileno(exchange->file)));
    }
    size_t size = 0;
    const void *bytes = g_bytes_get_data(exchange->reply, &size);
    return MHD_create_response_from_buffer(size, (void *)bytes, MHD_RESPMEM_PERSISTENT);
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, Visit *visit)
{
    const Exchange *exchange = &visit->exchange;
    struct MHD_Response *response = make_response(visit);
    if (!response) {
        return MHD_NO;
    }
    visit->is_answered = true;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, exchange->type);
    for (size_t i = 0; i < G_N_ELEMENTS(guards); i++) {
        MHD_add_response_header(response, guards[i][0], guards[i][1]);
    }
    WIRE_EACH (header, &exchange->reply_headers) {
        MHD_add_response_header(response, header->name, header->value);
    }
    const enum MHD_Result queued = MHD_queue_response(connection, exchange->status, response);
    MHD_destroy_response(response);
    return queued;
}

static void refuse_size(Visit *visit)
{
    g_autoptr(GError) error = NULL;
    error_fill(&error, ROTA_ERROR_LIMIT, NULL, "the body is larger than the limit of %d MiB",
               MAX_BODY >> 20);
    visit->exchange.status = HTTP_TOO_LARGE;
    routes_refuse(&visit->exchange, error);
    visit->is_refused = true;
}

static enum MHD_Result take_value(void *data, enum MHD_ValueKind kind, const char *name,
                                  const char *value)
{
    Exchange *exchange = data;
    const bool is_header = kind == MHD_HEADER_KIND;
    *WIRE_PUSH(is_header ? &exchange->headers : &exchange->query) = (Attribute){
        is_header ? g_ascii_strdown(name, -1) : g_strdup(name), g_strdup(value ? value : "")};
    return MHD_YES;
}

/* No body is kept before the qmaster has accepted the token. That of a refused request is read and
 * dropped, as a client that is cut off while it sends would never see why. */
static enum MHD_Result begin(const Http *http, struct MHD_Connection *connection, Visit *visit)
{
    Exchange *exchange = &visit->exchange;
    exchange->client =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    client_set_patience(exchange->client, QMASTER_PATIENCE_S);
    MHD_get_connection_values(connection, MHD_HEADER_KIND | MHD_GET_ARGUMENT_KIND, take_value,
                              exchange);
    visit->is_refused = !routes_admit(exchange, http->settings->are_metrics_private);
    const uint64_t length = g_ascii_strtoull(
        text_or(attributes_get(&exchange->headers, "content-length"), "0"), NULL, 10);
    if (!visit->is_refused && length > MAX_BODY) {
        refuse_size(visit);
    }
    const bool asks_first = attributes_get(&exchange->headers, "expect") != NULL;
    return visit->is_refused && (asks_first || length > MOST_DISCARDED)
               ? send_reply(connection, visit)
               : MHD_YES;
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, G_GNUC_UNUSED const char *version,
                                  const char *upload, size_t *upload_size, void **state)
{
    Visit *visit = *state;
    if (!visit) {
        visit = *state = g_new(Visit, 1);
        *visit = (Visit){{.method = method, path, .body = g_string_new(NULL)},
                         .piece = g_string_new(NULL)};
        return begin(data, connection, visit);
    }
    /* A body in chunks shows its size only now, and no reply can be sent before its end. */
    if (*upload_size > 0) {
        visit->received += *upload_size;
        if (!visit->is_refused && visit->received > MAX_BODY) {
            refuse_size(visit);
        }
        if (!visit->is_refused && visit->exchange.bearer.pass) {
            g_string_append_len(visit->exchange.body, upload, (gssize)*upload_size);
        }
        *upload_size = 0;
        return visit->received <= MOST_DISCARDED ? MHD_YES : MHD_NO;
    }
    if (visit->is_answered) {
        return MHD_YES;
    }
    if (!visit->is_refused) {
        routes_respond(&visit->exchange);
    }
    return send_reply(connection, visit);
}

static void on_completed(G_GNUC_UNUSED void *data, G_GNUC_UNUSED struct MHD_Connection *connection,
                         void **state, G_GNUC_UNUSED enum MHD_RequestTerminationCode code)
{
    g_autofree Visit *visit = g_steal_pointer(state);
    if (visit) {
        exchange_clear(&visit->exchange);
        g_string_free(visit->piece, TRUE);
    }
}

static void on_connection(void *data, G_GNUC_UNUSED struct MHD_Connection *connection,
                          void **client, enum MHD_ConnectionNotificationCode code)
{
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        *client = client_new();
        client_set_stop(*client, ((const Http *)data)->stop);
    } else {
        client_free(*client);
    }
}

/* A NUL would cut a name short, and make it another's. So such a text is left as it came. */
static size_t unescape(G_GNUC_UNUSED void *data, G_GNUC_UNUSED struct MHD_Connection *connection,
                       char *text)
{
    return strstr(text, "%00") ? strlen(text) : MHD_http_unescape(text);
}

/* Once it serves, the library speaks mostly of callers who went away, which would fill the log. */
G_GNUC_PRINTF(2, 0) static void on_log(void *data, const char *format, va_list arguments)
{
    if (!g_atomic_pointer_get(&((Http *)data)->daemon)) {
        g_autofree char *message = g_strdup_vprintf(format, arguments);
        g_warning("%s", g_strchomp(message));
    }
}

Http *http_start(const HttpSettings *settings, GError **error)
{
    g_autofree Http *http = g_new(Http, 1);
    *http = (Http){settings, .stop = eventfd(0, EFD_CLOEXEC)};
    struct MHD_OptionItem tls[] = {
        {settings->key ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, settings->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, settings->key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END},
    };
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
            MHD_USE_ERROR_LOG | (settings->key ? MHD_USE_TLS : 0),
        0, NULL, NULL, on_request, http, MHD_OPTION_EXTERNAL_LOGGER, on_log, http,
        MHD_OPTION_LISTEN_SOCKET, settings->socket, MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, http, MHD_OPTION_CONNECTION_LIMIT,
        MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_S, MHD_OPTION_UNESCAPE_CALLBACK,
        unescape, NULL, MHD_OPTION_ARRAY, tls, MHD_OPTION_END);
    if (!daemon) {
        close(http->stop);
        error_fill(error, ROTA_ERROR_SYSTEM, NULL, "can't serve%s",
                   settings->key ? "; the certificate and its key must be in PEM, and the key "
                                   "must have no passphrase"
                                 : "");
        return NULL;
    }
    g_atomic_pointer_set(&http->daemon, daemon);
    return g_steal_pointer(&http);
}

void http_stop(Http *http)
{
    eventfd_write(http->stop, 1);
    MHD_stop_daemon(http->daemon);
    close(http->stop);
    g_free(http);
}
