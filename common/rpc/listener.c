#include "common/rpc/listener.h"

/* The kernel cuts it to net.core.somaxconn. */
enum { BACKLOG = 65535 };
enum { MAX_GUESTS = 4096, MAX_GUEST_BYTES = 256 << 20 };

struct Listener {
    uv_tcp_t socket;
    uv_timer_t patience;
    const Site *site;
    ListenerHandlers handlers;
    Crew *crew;
    GHashTable *connections; /* a guest's -> its link in `guests` */
    GQueue guests;
    Ration ration;
    bool is_closed; /* the socket is */
};

static void unlist_guest(Listener *listener, Connection *connection)
{
    GList *link = g_hash_table_lookup(listener->connections, connection);
    if (link) {
        g_queue_delete_link(&listener->guests, link);
        g_hash_table_insert(listener->connections, connection, NULL);
    }
}

static void on_opened(Connection *connection, void *data)
{
    if (connection_is_trusted(connection)) {
        unlist_guest(data, connection);
    } else {
        connection_ration(connection, &((Listener *)data)->ration);
    }
}

static bool permits(Connection *connection, uint32_t procedure, void *data, GError **error)
{
    const ListenerHandlers *handlers = &((Listener *)data)->handlers;
    return handlers->permits(connection, procedure, handlers->data, error);
}

static void on_called(Call *call, void *data)
{
    const ListenerHandlers *handlers = &((Listener *)data)->handlers;
    handlers->called(call, handlers->data);
}

static void listener_free(uv_handle_t *handle)
{
    Listener *listener = handle->data;
    if (listener->handlers.free_data) {
        listener->handlers.free_data(listener->handlers.data);
    }
    g_hash_table_unref(listener->connections);
    g_free(listener);
}

static void on_patience_closed(uv_handle_t *patience)
{
    Listener *listener = patience->data;
    listener->ration.renewal.data = listener;
    ration_close(&listener->ration, listener_free);
}

static void end_if_alone(Listener *listener)
{
    if (listener->is_closed && g_hash_table_size(listener->connections) == 0) {
        crew_dismiss(listener->crew);
        uv_close((uv_handle_t *)&listener->patience, on_patience_closed);
    }
}

static void on_closed(Connection *connection, G_GNUC_UNUSED const GError *why, void *data)
{
    unlist_guest(data, connection);
    g_hash_table_remove(((Listener *)data)->connections, connection);
    end_if_alone(data);
}

static void on_connection(uv_stream_t *socket, int status)
{
    static const ConnectionHandlers handlers = {on_opened, permits, on_called, on_closed};
    Listener *listener = socket->data;
    if (status != 0) {
        return;
    }
    Connection *connection =
        connection_accept(socket, listener->site, listener->crew, &handlers, listener);
    g_queue_push_tail(&listener->guests, connection);
    g_hash_table_insert(listener->connections, connection, listener->guests.tail);
    if (listener->guests.length > MAX_GUESTS) {
        Connection *oldest = g_queue_peek_head(&listener->guests);
        unlist_guest(listener, oldest);
        connection_close(oldest);
    }
}

Listener *listener_new(uv_loop_t *loop, int socket, const Site *site, ListenerHandlers handlers)
{
    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){.site = site,
                           .handlers = handlers,
                           .crew = crew_new(loop, 1),
                           .connections = g_hash_table_new(NULL, NULL)};
    uv_tcp_init(loop, &listener->socket);
    uv_timer_init(loop, &listener->patience);
    ration_init(&listener->ration, loop, MAX_GUEST_BYTES);
    listener->socket.data = listener->patience.data = listener;
    bool listening = uv_tcp_open(&listener->socket, socket) == 0 &&
                     uv_listen((uv_stream_t *)&listener->socket, BACKLOG, on_connection) == 0;
    g_assert(listening);
    return listener;
}

static void close_connections(uv_timer_t *timer)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, ((Listener *)timer->data)->connections);
    for (void *connection = NULL; g_hash_table_iter_next(&each, &connection, NULL);) {
        connection_close(connection);
    }
}

static void on_socket_closed(uv_handle_t *socket)
{
    ((Listener *)socket->data)->is_closed = true;
    end_if_alone(socket->data);
}

void listener_close(Listener *listener, uint64_t patience_ms)
{
    uv_close((uv_handle_t *)&listener->socket, on_socket_closed);
    uv_timer_start(&listener->patience, close_connections, patience_ms, 0);
}
