#include "common/wire.h"

#include "common/wire_xdr.h"

#include <malloc.h>
#include <string.h>

bool wire_append(GByteArray *buffer, WireType type, const void *value)
{
    return wire_append_format(buffer, type, WIRE_FORMAT, value);
}

bool wire_append_format(GByteArray *buffer, WireType type, uint32_t format, const void *value)
{
    guint start = buffer->len;
    WireStream stream = wire_stream_to(buffer, format);
    bool encoded = type.code(&stream.xdr, value);
    g_byte_array_set_size(buffer, encoded ? stream.at - buffer->data : start);
    return encoded;
}

GBytes *wire_encode(WireType type, const void *value)
{
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    if (!wire_append(buffer, type, value)) {
        return NULL;
    }
    return g_byte_array_free_to_bytes(g_steal_pointer(&buffer));
}

bool wire_decode(WireType type, const void *data, size_t size, void *value)
{
    return wire_decode_format(type, WIRE_FORMAT, data, size, value);
}

bool wire_decode_format(WireType type, uint32_t format, const void *data, size_t size, void *value)
{
    memset(value, 0, type.size);
    WireStream stream = wire_stream_from(data, size, format);
    if (type.code(&stream.xdr, value) && stream.at == stream.end) {
        return true;
    }
    wire_clear(type, value);
    return false;
}

void wire_copy(WireType type, const void *value, void *copy)
{
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    WireStream out = wire_stream_to(buffer, WIRE_FORMAT);
    out.is_boundless = true;
    bool copied = type.code(&out.xdr, value);
    WireStream in = wire_stream_from(buffer->data, out.at - buffer->data, WIRE_FORMAT);
    in.is_boundless = true;
    copied = copied && type.code(&in.xdr, memset(copy, 0, type.size));
    g_assert(copied);
}

bool wire_equal(WireType type, const void *one, const void *other)
{
    g_autoptr(GBytes) first = wire_encode(type, one);
    g_autoptr(GBytes) second = wire_encode(type, other);
    return first && second && g_bytes_equal(first, second);
}

void wire_clear(WireType type, void *value)
{
    xdr_free(type.code, value);
    memset(value, 0, type.size);
}

void *wire_grow(void *items, size_t count, size_t item_size)
{
    /* A list keeps no capacity, as a decoded one has none to spare. The allocator knows it, and
     * some, like ASan's, would copy the list even to give it the size that it has. */
    size_t room = count ? (size_t)1 << g_bit_storage(count) : 1;
    bool has_room = malloc_usable_size(items) / item_size >= room;
    char *grown = has_room && items ? items : g_realloc_n(items, room, item_size);
    memset(grown + count * item_size, 0, item_size);
    return grown;
}
