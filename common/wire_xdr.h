/* wire_xdr.h - what the generated XDR routines need beside libtirpc. */
#pragma once

#include <rpc/xdr.h>
#include <stdint.h>

/* A NULL string encodes as "", so a zeroed struct is a valid message. */
static inline bool_t wire_string(XDR *xdrs, char **text, u_int limit)
{
    char *empty = "";
    return xdr_string(xdrs, xdrs->x_op == XDR_ENCODE && !*text ? &empty : text, limit);
}

#define xdr_string wire_string

/* What a line "Added in_format_N;" of a struct becomes. See wire_decode_format(). */
static inline bool_t wire_predates(const XDR *xdrs, uint32_t format)
{
    return xdrs->x_op == XDR_DECODE && *(const uint32_t *)(void *)xdrs->x_public < format;
}
