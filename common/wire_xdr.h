/* wire_xdr.h - what the generated XDR routines need beside libtirpc.
 *
 * They spend their time on numbers and strings, for each of which libtirpc makes two or more calls,
 * one through a pointer. On a WireStream these take a short cut, to the same bytes.
 */
#pragma once

#include <glib.h>
#include <rpc/xdr.h>
#include <stdbool.h>
#include <stdint.h>

/* An XDR stream in memory. One that encodes grows as it needs to. */
typedef struct {
    XDR xdr;
    uint8_t *at;
    uint8_t *end;
    GByteArray *output; /* its length is that of `end`, and not of `at` */
    uint32_t format;
    bool is_boundless; /* it takes strings and lists of any length */
} WireStream;

WireStream wire_stream_to(GByteArray *output, uint32_t format);
WireStream wire_stream_from(const void *data, size_t size, uint32_t format);

bool_t wire_word(XDR *xdrs, void *value);      /* any type of four bytes */
bool_t wire_long_word(XDR *xdrs, void *value); /* of eight */
bool_t wire_bool(XDR *xdrs, bool_t *value);

/* A NULL string encodes as "", so a zeroed struct is a valid message. */
bool_t wire_string(XDR *xdrs, char **text, u_int limit);

/* libtirpc's would allocate all that a count claims, before it has seen that the input has it. */
bool_t wire_bytes(XDR *xdrs, char **bytes, u_int *size, u_int limit);
bool_t wire_array(XDR *xdrs, char **items, u_int *count, u_int limit, u_int item_size,
                  xdrproc_t code);

#define xdr_array wire_array
#define xdr_bool wire_bool
#define xdr_bytes wire_bytes
#define xdr_double wire_long_word
#define xdr_enum wire_word
#define xdr_int32_t wire_word
#define xdr_int64_t wire_long_word
#define xdr_string wire_string
#define xdr_uint32_t wire_word
#define xdr_uint64_t wire_long_word

/* What a line "Added in_format_N;" of a struct becomes. See wire_decode_format(). */
extern const struct xdr_ops wire_stream_ops;
static inline bool_t wire_predates(const XDR *xdrs, uint32_t format)
{
    return xdrs->x_op != XDR_FREE && xdrs->x_ops == &wire_stream_ops &&
           ((const WireStream *)xdrs)->format < format;
}
