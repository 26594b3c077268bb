#include "common/rpc/channel.h"

#include "common/rpc/access.h"
#include "common/rpc/record.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <unistd.h>

enum { CONNECT_S = 20, PROBE_INTERVAL_S = 5, MOST_PROBES = 38, LARGEST_RECORD = 2 * MAX_TEXT };

struct Channel {
    int socket;
    bool dialled;
    bool open;
    Session *session;
    RecordReader reader;
    GByteArray *output;
};

Channel *channel_accept(int socket, const Site *site)
{
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    /* An idle session must not keep its slots after the other machine has died. One that has
     * rebooted says so at the next probe, and one that is silent has three minutes. */
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){PROBE_INTERVAL_S}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){PROBE_INTERVAL_S}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPCNT, &(int){MOST_PROBES}, sizeof(int));
    Channel *channel = g_new(Channel, 1);
    *channel = (Channel){socket, .session = session_new(site), .output = g_byte_array_new()};
    return channel;
}

void channel_free(Channel *channel)
{
    if (channel) {
        close(channel->socket);
        session_free(channel->session);
        record_reader_clear(&channel->reader);
        g_byte_array_unref(channel->output);
        g_free(channel);
    }
}

static int connect_to(const char *address, GError **error)
{
    g_autoptr(AddressList) addresses = site_resolve(address, error);
    int cause = 0;
    for (const AddressList *each = addresses; each; each = each->ai_next) {
        int fd = socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){CONNECT_S},
                   sizeof(struct timeval));
        if (fd >= 0 && connect(fd, each->ai_addr, each->ai_addrlen) == 0) {
            fcntl(fd, F_SETFL, O_NONBLOCK);
            return fd;
        }
        cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
        close(fd);
    }
    if (addresses) {
        error_fill(error, ROTA_ERROR_UNREACHABLE, NULL, "%s", g_strerror(cause));
    }
    return -1;
}

Channel *channel_dial(const char *address, const Site *site, GError **error)
{
    int socket = connect_to(address, error);
    if (socket < 0) {
        return NULL;
    }
    g_autoptr(Channel) channel = channel_accept(socket, site);
    channel->dialled = true;
    g_auto(Credential) greeting = {0};
    if (!session_greet(channel->session, &greeting, error)) {
        return NULL;
    }
    record_append_plain(channel->output, (Header){.is_call = true, .procedure = PROC_HELLO},
                        &greeting);
    return g_steal_pointer(&channel);
}

bool channel_is_open(const Channel *channel)
{
    return channel->open;
}

bool channel_is_busy(const Channel *channel)
{
    return channel->output->len > 0;
}

struct pollfd channel_source(const Channel *channel)
{
    return (struct pollfd){channel->socket, channel_is_busy(channel) ? POLLIN | POLLOUT : POLLIN};
}

/* ---- Sending ---- */

/* A broken connection shows when it is read, after all that the peer had sent. */
static void flush(Channel *channel)
{
    if (channel_is_busy(channel)) {
        GByteArray *output = channel->output;
        ssize_t count = send(channel->socket, output->data, output->len, MSG_NOSIGNAL);
        if (count >= 0 || errno != EAGAIN) {
            g_byte_array_remove_range(output, 0, count >= 0 ? count : output->len);
        }
    }
}

void channel_send(Channel *channel, const Message *message)
{
    GByteArray *encoded = g_byte_array_new();
    wire_append_format(encoded, WIRE(Message), session_format(channel->session), message);
    g_autoptr(GBytes) body = g_byte_array_free_to_bytes(encoded);
    record_append_sealed(channel->output, (Header){.is_call = true, .procedure = CHANNEL_PROCEDURE},
                         channel->session, body);
    flush(channel);
}

ssize_t channel_send_from(Channel *channel, MessageKind kind, int fd)
{
    char bytes[CHANNEL_CHUNK];
    ssize_t count = read(fd, bytes, sizeof bytes);
    if (count > 0) {
        channel_send(channel, &(Message){kind, {.chunk = {count, bytes}}});
    }
    return count;
}

/* ---- Receiving ---- */

static bool shake_hands(Channel *channel, const RecordBytes *record, Header header, GError **error)
{
    g_auto(Credential) received = {0};
    g_auto(Credential) welcome = {0};
    if (!wire_decode(WIRE(Credential), record->data + header.size, record->len - header.size,
                     &received)) {
        return error_set(error, ROTA_ERROR_DENIED, "it gave no credential");
    }
    if (channel->dialled ? !session_confirm(channel->session, &received, error)
                         : !session_welcome(channel->session, &received, &welcome, error)) {
        return false;
    }
    uid_t peer = session_peer(channel->session)->uid;
    if (peer != geteuid()) {
        return error_set(error, ROTA_ERROR_DENIED, "it belongs to another user, uid %u", peer);
    }
    if (!channel->dialled) {
        record_append_plain(channel->output, (Header){.xid = header.xid}, &welcome);
    }
    channel->open = true;
    return true;
}

static bool take_record(Channel *channel, const RecordBytes *record, MessageFunc receive,
                        void *data, GError **error)
{
    Header header;
    if (!record_read_header(record, &header, error)) {
        return false;
    }
    if (!channel->open) {
        return shake_hands(channel, record, header, error);
    }
    const uint8_t *body = NULL;
    size_t size = 0;
    g_auto(Message) message = {0};
    if (!session_open(channel->session, record->data, record->len, header.size, &body, &size) ||
        access_find(DOOR_ATTACHMENT, header.procedure) != FOR_SAME_USER ||
        !wire_decode_format(WIRE(Message), session_format(channel->session), body, size,
                            &message)) {
        return error_set(error, ROTA_ERROR_DENIED, "a record was forged, repeated or damaged");
    }
    return session_check_format(channel->session, error) && receive(&message, data, error);
}

bool channel_pump(Channel *channel, MessageFunc receive, void *data, GError **error)
{
    flush(channel);
    size_t size = 0;
    uint8_t *room = record_reader_room(&channel->reader, &size);
    ssize_t count = recv(channel->socket, room, size, 0);
    if (count <= 0) {
        return (count < 0 && errno == EAGAIN) ||
               error_set(error, ROTA_ERROR_UNREACHABLE, "%s",
                         count ? g_strerror(errno) : "the other end closed the connection");
    }
    record_reader_fill(&channel->reader, count);
    for (;;) {
        RecordBytes record;
        size_t limit = channel->open ? LARGEST_RECORD : RECORD_MAX_PLAIN;
        if (!record_reader_take(&channel->reader, limit, &record, error)) {
            return false;
        }
        if (!record.data) {
            return true;
        }
        if (!take_record(channel, &record, receive, data, error)) {
            return false;
        }
    }
}
