#include "spool/replica/links.h"

#include "common/rpc/access.h"
#include "common/rpc/listener.h"
#include "common/text.h"

#include <fcntl.h>
#include <raft.h>
#include <unistd.h>

enum { MOST_UNANSWERED_BYTES = 8 << 20, BUSY_BYTES = 64 << 10, SILENCE_MS = 3000, REDIAL_MS = 250 };

typedef struct {
    Links *links;
    const char *address;
    Connection *connection;
    uint64_t heard_ms; /* or when it began to wait */
    GQueue unanswered; /* the sizes of fragments */
    size_t unanswered_bytes;
    uint64_t sent_term; /* these two of the last note with entries */
    uint64_t sent_index;
    char *complaint; /* the last one logged */

    GByteArray *incoming;          /* the fragments of a note from that member, */
    const Connection *incoming_on; /* which may have dialled anew */
} Link;

struct Links {
    uv_loop_t *loop;
    Membership membership;
    LinkHandlers handlers;
    Listener *listener;
    Link links[REPLICAS + 1];
};

static void complain(Link *link, const char *cause)
{
    if (g_strcmp0(cause, link->complaint) != 0) {
        text_set(&link->complaint, cause);
        g_warning("no link to the qmaster at %s: %s", link->address, cause);
    }
}

/* ---- Calls from the others ---- */

static bool permits(Connection *connection, uint32_t procedure, G_GNUC_UNUSED void *data,
                    GError **error)
{
    return (connection_is_trusted(connection) &&
            access_find(DOOR_REPLICA, procedure) == FOR_QMASTERS) ||
           error_set(error, ROTA_ERROR_DENIED,
                     "this port is for the other qmasters, which run as uid %u", geteuid());
}

static bool check_envelope(const Links *links, const Envelope *envelope, GError **error)
{
    const uint64_t cluster = links->handlers.cluster(links->handlers.data);
    if (envelope->to != links->membership.member || envelope->from == envelope->to ||
        envelope->from < 1 || envelope->from > REPLICAS) {
        return error_set(
            error, ROTA_ERROR_INVALID,
            "it is --replica %u; give all three the same --replicas, and each its own number",
            links->membership.member);
    }
    return (envelope->cluster != 0 && (cluster == 0 || cluster == envelope->cluster)) ||
           error_set(error, ROTA_ERROR_CONFLICT,
                     "its spool was founded apart from this one; empty the one that is not to be "
                     "kept, and start that qmaster without --found");
}

static bool take_fragment(Links *links, const Call *call, GError **error)
{
    const Fragment *fragment = call->arguments;
    Link *link = &links->links[fragment->envelope.from];
    if (fragment->is_first) {
        g_clear_pointer(&link->incoming, g_byte_array_unref);
        link->incoming = g_byte_array_new();
        link->incoming_on = call->connection;
    }
    if (!link->incoming || link->incoming_on != call->connection) {
        return true;
    }
    g_byte_array_append(link->incoming, (const uint8_t *)fragment->bytes.val, fragment->bytes.len);
    if (!fragment->is_last) {
        return true;
    }
    g_autoptr(GByteArray) bytes = g_steal_pointer(&link->incoming);
    Note note = {0};
    if (!wire_decode_format(WIRE(Note), connection_format(call->connection), bytes->data,
                            bytes->len, &note)) {
        return error_set(error, ROTA_ERROR_INVALID, "its note can't be read");
    }
    links->handlers.noted(&fragment->envelope, &note, links->handlers.data);
    wire_clear(WIRE(Note), &note);
    return true;
}

static bool check_copy(const Call *call, GError **error)
{
    return connection_format(call->connection) == WIRE_FORMAT ||
           error_set(error, ROTA_ERROR_SYSTEM,
                     "its spool is of version %d, which a qmaster of version %u can't read; "
                     "upgrade this one",
                     WIRE_FORMAT, connection_format(call->connection));
}

/* The arguments of both procedures start with an Envelope. */
static void on_called(Call *call, void *data)
{
    Links *links = data;
    g_autoptr(GError) error = NULL;
    if (!check_envelope(links, call->arguments, &error) ||
        !(call->procedure == PROC_NOTE ? take_fragment(links, call, &error)
                                       : check_copy(call, &error))) {
        call_refuse(call, error);
    } else if (call->procedure == PROC_NOTE) {
        call_answer(call, NULL);
    } else {
        links->handlers.asked_for_copy(call, links->handlers.data);
    }
}

/* ---- Calls to them ---- */

static void on_opened(G_GNUC_UNUSED Connection *connection, G_GNUC_UNUSED void *data)
{
}

static bool refuse(G_GNUC_UNUSED Connection *connection, G_GNUC_UNUSED uint32_t procedure,
                   G_GNUC_UNUSED void *data, GError **error)
{
    return error_set(error, ROTA_ERROR_DENIED, "a qmaster takes no call on a link that it dialled");
}

static void on_closed(G_GNUC_UNUSED Connection *connection, const GError *why, void *data)
{
    Link *link = data;
    link->connection = NULL;
    g_queue_clear(&link->unanswered);
    link->unanswered_bytes = 0;
    if (why) {
        complain(link, why->message);
    }
}

static void on_answered(G_GNUC_UNUSED const void *result, const GError *refusal, void *data)
{
    Link *link = data;
    link->heard_ms = uv_now(link->links->loop);
    link->unanswered_bytes -= GPOINTER_TO_SIZE(g_queue_pop_head(&link->unanswered));
    if (refusal) {
        complain(link, refusal->message);
    } else if (link->complaint) {
        g_clear_pointer(&link->complaint, g_free);
        g_message("linked to the qmaster at %s", link->address);
    }
}

Connection *links_find(const Links *links, uint32_t member)
{
    Connection *connection = links->links[member].connection;
    return connection && connection_is_open(connection) ? connection : NULL;
}

Envelope links_envelope(const Links *links, uint32_t member)
{
    return (Envelope){links->handlers.cluster(links->handlers.data), links->membership.member,
                      member};
}

/* An older release could not read what this one commits, so this one may only follow it. */
static bool is_fit(const Link *link, const Note *note)
{
    return connection_format(link->connection) == WIRE_FORMAT ||
           note->kind == RAFT_IO_APPEND_ENTRIES_RESULT || note->kind == RAFT_IO_REQUEST_VOTE_RESULT;
}

/* libraft sends entries again with each heartbeat until they are taken, which would choke the link.
 */
static bool is_under_way(const Link *link, const Note *note)
{
    return note->entries.len > 0 && link->unanswered_bytes > BUSY_BYTES &&
           note->term == link->sent_term && note->index == link->sent_index;
}

void links_send(Links *links, uint32_t member, const Note *note)
{
    Link *link = &links->links[member];
    if (!links_find(links, member) || link->unanswered_bytes > MOST_UNANSWERED_BYTES ||
        !is_fit(link, note) || is_under_way(link, note)) {
        return;
    }
    if (note->entries.len > 0) {
        link->sent_term = note->term;
        link->sent_index = note->index;
    }
    if (g_queue_is_empty(&link->unanswered)) {
        link->heard_ms = uv_now(links->loop);
    }
    g_autoptr(GByteArray) encoded = g_byte_array_new();
    wire_append_format(encoded, WIRE(Note), connection_format(link->connection), note);
    const size_t size = encoded->len;
    char *bytes = (char *)encoded->data;
    for (size_t at = 0; at < size; at += MAX_FRAGMENT) {
        const size_t length = MIN(size - at, MAX_FRAGMENT);
        const Fragment fragment = {
            links_envelope(links, member), at == 0, at + length == size, {length, bytes + at}};
        g_queue_push_tail(&link->unanswered, GSIZE_TO_POINTER(length));
        link->unanswered_bytes += length;
        connection_call(link->connection, PROC_NOTE, &fragment, on_answered, link, NULL);
    }
}

/* After a partition TCP itself would try again only in minutes. */
static void tend(Link *link)
{
    static const ConnectionHandlers handlers = {on_opened, refuse, NULL, on_closed};
    const Links *links = link->links;
    const uint64_t quiet_ms = uv_now(links->loop) - link->heard_ms;
    if (!link->connection && quiet_ms >= REDIAL_MS) {
        link->heard_ms = uv_now(links->loop);
        link->connection =
            connection_dial(links->loop, link->address, links->membership.site, &handlers, link);
    } else if (link->connection && quiet_ms > SILENCE_MS &&
               (!connection_is_open(link->connection) || !g_queue_is_empty(&link->unanswered))) {
        complain(link, "it does not answer");
        connection_close(link->connection);
    }
}

void links_tend(Links *links)
{
    for (uint32_t member = 1; member <= REPLICAS; member++) {
        if (member != links->membership.member) {
            tend(&links->links[member]);
        }
    }
}

Links *links_new(uv_loop_t *loop, const Membership *membership, LinkHandlers handlers)
{
    Links *links = g_new(Links, 1);
    *links =
        (Links){loop, *membership, handlers,
                listener_new(loop, fcntl(membership->socket, F_DUPFD_CLOEXEC, 0), membership->site,
                             (ListenerHandlers){permits, on_called, NULL, links})};
    for (uint32_t member = 1; member <= REPLICAS; member++) {
        links->links[member] = (Link){links, membership->addresses[member - 1]};
    }
    return links;
}

void links_close(Links *links)
{
    listener_close(links->listener, 0);
    for (uint32_t member = 1; member <= REPLICAS; member++) {
        if (links->links[member].connection) {
            connection_close(links->links[member].connection);
        }
    }
}

void links_free(Links *links)
{
    for (uint32_t member = 1; member <= REPLICAS; member++) {
        g_free(links->links[member].complaint);
        g_clear_pointer(&links->links[member].incoming, g_byte_array_unref);
    }
    g_free(links);
}
