/* bitmap.h - sets of small numbers, such as hosts. Those that are combined have the same size. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    size_t length;
    uint64_t words[];
} Bitmap;

#define BITMAP_END UINT32_MAX

/* Returns an empty set for the numbers below `size`. g_free() frees it. */
Bitmap *bitmap_new(guint size);
Bitmap *bitmap_copy(const Bitmap *bitmap);

static inline bool bitmap_has(const Bitmap *bitmap, guint number)
{
    return bitmap->words[number / 64] >> number % 64 & 1;
}

static inline void bitmap_put(Bitmap *bitmap, guint number, bool member)
{
    uint64_t bit = UINT64_C(1) << number % 64;
    bitmap->words[number / 64] = (bitmap->words[number / 64] & ~bit) | (member ? bit : 0);
}

bool bitmap_equals(const Bitmap *one, const Bitmap *other);

void bitmap_clear(Bitmap *bitmap);
void bitmap_add_all(Bitmap *bitmap, const Bitmap *other);
void bitmap_add_common(Bitmap *bitmap, const Bitmap *one, const Bitmap *other);
void bitmap_keep_only(Bitmap *bitmap, const Bitmap *other);

/* These two look at the numbers that are in both sets. */
guint bitmap_count(const Bitmap *one, const Bitmap *other);
guint bitmap_next(const Bitmap *one, const Bitmap *other, guint from);

static inline bool bitmap_overlaps(const Bitmap *one, const Bitmap *other)
{
    return bitmap_next(one, other, 0) != BITMAP_END;
}

static inline bool bitmap_is_empty(const Bitmap *bitmap)
{
    return !bitmap_overlaps(bitmap, bitmap);
}

/* Declares `number`, each number that is in both sets in turn. */
#define BITMAP_EACH(number, one, other)                                                            \
    for (guint number = bitmap_next(one, other, 0); (number) != BITMAP_END;                        \
         (number) = bitmap_next(one, other, (number) + 1))
