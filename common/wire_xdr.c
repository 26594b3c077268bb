#include "common/wire_xdr.h"

#include <string.h>

#undef xdr_array
#undef xdr_bytes

enum { LEAST_GROWTH = 256 };

static G_GNUC_NO_INLINE void grow(WireStream *stream, size_t size)
{
    size_t used = stream->at - stream->output->data;
    g_byte_array_set_size(stream->output, used + size + CLAMP(used, LEAST_GROWTH, 65536));
    stream->at = stream->output->data + used;
    stream->end = stream->output->data + stream->output->len;
}

/* Moves past so many bytes, and gives the first. NULL if the input has no more. */
static inline uint8_t *advance(XDR *xdrs, size_t size)
{
    WireStream *stream = (WireStream *)xdrs;
    if ((size_t)(stream->end - stream->at) < size) {
        if (!stream->output) {
            return NULL;
        }
        grow(stream, size);
    }
    stream->at += size;
    return stream->at - size;
}

static bool_t get_bytes(XDR *xdrs, char *bytes, u_int size)
{
    const uint8_t *place = advance(xdrs, size);
    if (place) {
        memcpy(bytes, place, size);
    }
    return place != NULL;
}

static bool_t put_bytes(XDR *xdrs, const char *bytes, u_int size)
{
    memcpy(advance(xdrs, size), bytes, size);
    return TRUE;
}

static bool_t get_long(XDR *xdrs, long *value)
{
    uint32_t word = 0;
    bool_t found = wire_word(xdrs, &word);
    *value = word;
    return found;
}

static bool_t put_long(XDR *xdrs, const long *value)
{
    return wire_word(xdrs, &(uint32_t){*value});
}

const struct xdr_ops wire_stream_ops = {get_long, put_long, get_bytes, put_bytes};

WireStream wire_stream_to(GByteArray *output, uint32_t format)
{
    guint used = output->len;
    g_byte_array_set_size(output, used + LEAST_GROWTH);
    return (WireStream){{XDR_ENCODE, &wire_stream_ops},
                        output->data + used,
                        output->data + output->len,
                        output,
                        format};
}

WireStream wire_stream_from(const void *data, size_t size, uint32_t format)
{
    uint8_t *start = (uint8_t *)(data ? data : "");
    return (WireStream){{XDR_DECODE, &wire_stream_ops}, start, start + size, NULL, format};
}

/* The only other stream is that of xdr_sizeof(), which encodes. */
static inline bool_t count_bytes(XDR *xdrs, u_int size)
{
    return XDR_PUTBYTES(xdrs, "", size);
}

bool_t wire_word(XDR *xdrs, void *value)
{
    uint32_t word = 0;
    if (xdrs->x_op == XDR_FREE || xdrs->x_ops != &wire_stream_ops) {
        return xdrs->x_op == XDR_FREE || count_bytes(xdrs, sizeof word);
    }
    uint8_t *place = advance(xdrs, sizeof word);
    if (!place) {
        return FALSE;
    }
    memcpy(&word, xdrs->x_op == XDR_ENCODE ? value : place, sizeof word);
    word = GUINT32_TO_BE(word);
    memcpy(xdrs->x_op == XDR_ENCODE ? place : value, &word, sizeof word);
    return TRUE;
}

bool_t wire_long_word(XDR *xdrs, void *value)
{
    uint64_t word = 0;
    if (xdrs->x_op == XDR_FREE || xdrs->x_ops != &wire_stream_ops) {
        return xdrs->x_op == XDR_FREE || count_bytes(xdrs, sizeof word);
    }
    uint8_t *place = advance(xdrs, sizeof word);
    if (!place) {
        return FALSE;
    }
    memcpy(&word, xdrs->x_op == XDR_ENCODE ? value : place, sizeof word);
    word = GUINT64_TO_BE(word);
    memcpy(xdrs->x_op == XDR_ENCODE ? place : value, &word, sizeof word);
    return TRUE;
}

bool_t wire_bool(XDR *xdrs, bool_t *value)
{
    uint32_t word = xdrs->x_op == XDR_ENCODE && *value;
    bool_t coded = wire_word(xdrs, &word);
    if (xdrs->x_op == XDR_DECODE) {
        *value = word != 0;
    }
    return coded;
}

static inline u_int bound(const XDR *xdrs, u_int limit)
{
    const bool is_own = xdrs->x_op != XDR_FREE && xdrs->x_ops == &wire_stream_ops;
    return is_own && ((const WireStream *)xdrs)->is_boundless ? UINT_MAX : limit;
}

static size_t unread(const XDR *xdrs)
{
    return ((const WireStream *)xdrs)->end - ((const WireStream *)xdrs)->at;
}

bool_t wire_bytes(XDR *xdrs, char **bytes, u_int *size, u_int limit)
{
    limit = bound(xdrs, limit);
    return xdr_bytes(xdrs, bytes, size,
                     xdrs->x_op == XDR_DECODE ? MIN(limit, unread(xdrs)) : limit);
}

bool_t wire_array(XDR *xdrs, char **items, u_int *count, u_int limit, u_int item_size,
                  xdrproc_t code)
{
    enum { USUAL_GROWTH = 4 }; /* from an item's bytes to its struct */
    if (xdrs->x_op != XDR_DECODE) {
        return xdr_array(xdrs, items, count, bound(xdrs, limit), item_size, code);
    }
    uint32_t claimed = 0;
    if (!wire_word(xdrs, &claimed) || claimed > bound(xdrs, limit)) {
        return FALSE;
    }
    for (size_t room = 0; *count < claimed;) {
        if (*count == room) {
            room = MIN(claimed, 2 * room + 1 + USUAL_GROWTH * unread(xdrs) / item_size);
            *items = g_realloc_n(*items, room, item_size);
        }
        if (!code(xdrs, memset(*items + (size_t)(*count)++ * item_size, 0, item_size))) {
            return FALSE;
        }
    }
    return TRUE;
}

bool_t wire_string(XDR *xdrs, char **text, u_int limit)
{
    if (xdrs->x_op == XDR_FREE) {
        g_clear_pointer(text, g_free);
        return TRUE;
    }
    size_t length = xdrs->x_op == XDR_ENCODE && *text ? strlen(*text) : 0;
    uint32_t size = length;
    limit = bound(xdrs, limit);
    if (length > limit || !wire_word(xdrs, &size) || size > limit) {
        return FALSE;
    }
    size_t padded = RNDUP((size_t)size);
    if (xdrs->x_ops != &wire_stream_ops) {
        return count_bytes(xdrs, padded);
    }
    uint8_t *place = advance(xdrs, padded);
    if (place && xdrs->x_op == XDR_DECODE) {
        *text = memcpy(g_malloc(size + 1), place, size);
        (*text)[size] = '\0';
    } else if (place && length > 0) {
        memset(place + padded - BYTES_PER_XDR_UNIT, 0, BYTES_PER_XDR_UNIT);
        memcpy(place, *text, length);
    }
    return place != NULL;
}
