/* channel.h - sealed messages between two processes of one user, driven by poll().
 *
 * It carries the standard streams of an attached job. The handshake is that of session.h, and each
 * end takes only a peer with its own uid. Only dialling and munged can make these functions block.
 */
#pragma once

#include "common/error.h"
#include "common/site.h"
#include "common/wire.h"

#include <poll.h>

WIRE_DEFINE_AUTO(Message)

typedef struct Channel Channel;

/* The site must outlast the channel. channel_accept() takes over a socket that does not block. */
Channel *channel_dial(const char *address, const Site *site, GError **error);
Channel *channel_accept(int socket, const Site *site);
void channel_free(Channel *channel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Channel, channel_free)

/* What to wait for before the next channel_pump(). */
struct pollfd channel_source(const Channel *channel);

/* Gets a message that it may take the contents of. False ends the channel. */
typedef bool (*MessageFunc)(Message *message, void *data, GError **error);

/* Writes and reads what it can, and hands over each whole message. Fails once the peer is gone. */
bool channel_pump(Channel *channel, MessageFunc receive, void *data, GError **error);

/* True once the peer is known. Only then may messages be sent. */
bool channel_is_open(const Channel *channel);

/* True while something is unsent. The caller reads no more from its sources until then. */
bool channel_is_busy(const Channel *channel);

void channel_send(Channel *channel, const Message *message);

/* Reads `fd` once and sends what it got as a message of that kind. Returns as read() does. */
ssize_t channel_send_from(Channel *channel, MessageKind kind, int fd);
