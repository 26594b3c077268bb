#include "common/wire_xdr.h"

#include <string.h>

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

bool_t wire_string(XDR *xdrs, char **text, u_int limit)
{
    if (xdrs->x_op == XDR_FREE) {
        g_clear_pointer(text, g_free);
        return TRUE;
    }
    size_t length = xdrs->x_op == XDR_ENCODE && *text ? strlen(*text) : 0;
    uint32_t size = length;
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
