/* wire_strings.h - makes the generated XDR routines encode a NULL string as "".
 *
 * So a zeroed struct is a valid message. A decoded string is never NULL.
 */
#pragma once

#include <rpc/xdr.h>

static inline bool_t wire_string(XDR *xdrs, char **text, u_int limit)
{
    char *empty = "";
    return xdr_string(xdrs, xdrs->x_op == XDR_ENCODE && !*text ? &empty : text, limit);
}

#define xdr_string wire_string
