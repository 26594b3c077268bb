/* pair_hash.h - a GHashFunc for a 64-bit key that holds a job's id above another number.
 *
 * The g_int64_hash() of GLib 2.74 takes only the lower half, and such keys nearly all collide.
 */
#pragma once

#include <glib.h>

static inline guint pair_hash(const void *key)
{
    const guint64 pair = *(const guint64 *)key;
    return (guint)(pair >> 32) * 65599 + (guint)pair;
}
