#include "clients/slurm/launch/link.h"

#include <unistd.h>

void link_open(Link *link, Channel *channel)
{
    *link = (Link){channel, g_byte_array_new(), g_byte_array_new()};
    channel_send(channel, &(Message){MESSAGE_SIZE});
}

void link_clear(Link *link)
{
    g_clear_pointer(&link->channel, channel_free);
    g_clear_pointer(&link->unsent, g_byte_array_unref);
    g_clear_pointer(&link->heard, g_byte_array_unref);
    wire_clear(WIRE(Outcome), &link->outcome);
}

static void send_more(Link *link)
{
    GByteArray *unsent = link->unsent;
    guint done = 0;
    while (done < unsent->len && link->untaken < CHANNEL_WINDOW) {
        const Chunk chunk = {MIN(unsent->len - done, CHANNEL_CHUNK), (char *)unsent->data + done};
        channel_send(link->channel, &(Message){MESSAGE_INPUT, {.chunk = chunk}});
        link->untaken += chunk.len;
        done += chunk.len;
    }
    g_byte_array_remove_range(unsent, 0, done);
}

bool link_send(Link *link, const Frame *frame)
{
    if (!link->channel) {
        return true;
    }
    bool fits = frame_append(link->unsent, frame);
    send_more(link);
    return fits;
}

struct pollfd link_source(const Link *link)
{
    return link->channel ? channel_source(link->channel) : (struct pollfd){-1};
}

static bool take_message(Message *message, void *data, GError **error)
{
    Link *link = data;
    const Chunk *chunk = &message->Message_u.chunk;
    switch (message->kind) {
    case MESSAGE_OUTPUT:
        g_byte_array_append(link->heard, (uint8_t *)chunk->val, chunk->len);
        return true;
    case MESSAGE_ERRORS:
        write_whole(STDERR_FILENO, chunk->val, chunk->len);
        return true;
    case MESSAGE_TAKEN:
        link->untaken -= message->Message_u.count;
        return true;
    case MESSAGE_END:
        wire_copy(WIRE(Outcome), &message->Message_u.outcome, &link->outcome);
        link->ended = true;
        return false;
    default:
        return error_set(error, ROTA_ERROR_INVALID, "it spoke out of turn");
    }
}

void link_pump(Link *link, FrameFunc receive, void *data)
{
    g_autoptr(GError) error = NULL;
    bool going = channel_pump(link->channel, take_message, link, &error);
    if (frames_take(link->heard, receive, data, error ? NULL : &error) && going) {
        send_more(link);
        return;
    }
    g_clear_pointer(&link->channel, channel_free);
    if (!link->ended) {
        link->outcome = (Outcome){END_LOST, .message = g_strdup(error->message)};
    }
}
