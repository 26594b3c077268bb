#include "qmaster/sched/model/bitmap.h"

#include <string.h>

Bitmap *bitmap_new(guint size)
{
    size_t length = ((size_t)size + 63) / 64;
    Bitmap *bitmap = g_malloc0(sizeof *bitmap + length * sizeof *bitmap->words);
    bitmap->length = length;
    return bitmap;
}

Bitmap *bitmap_copy(const Bitmap *bitmap)
{
    return g_memdup2(bitmap, sizeof *bitmap + bitmap->length * sizeof *bitmap->words);
}

bool bitmap_equals(const Bitmap *one, const Bitmap *other)
{
    return memcmp(one->words, other->words, one->length * sizeof *one->words) == 0;
}

void bitmap_clear(Bitmap *bitmap)
{
    memset(bitmap->words, 0, bitmap->length * sizeof *bitmap->words);
}

void bitmap_add_all(Bitmap *bitmap, const Bitmap *other)
{
    for (size_t i = 0; i < bitmap->length; i++) {
        bitmap->words[i] |= other->words[i];
    }
}

void bitmap_add_common(Bitmap *bitmap, const Bitmap *one, const Bitmap *other)
{
    for (size_t i = 0; i < bitmap->length; i++) {
        bitmap->words[i] |= one->words[i] & other->words[i];
    }
}

void bitmap_keep_only(Bitmap *bitmap, const Bitmap *other)
{
    for (size_t i = 0; i < bitmap->length; i++) {
        bitmap->words[i] &= other->words[i];
    }
}

guint bitmap_count(const Bitmap *one, const Bitmap *other)
{
    guint count = 0;
    for (size_t i = 0; i < one->length; i++) {
        count += __builtin_popcountll(one->words[i] & other->words[i]);
    }
    return count;
}

guint bitmap_next(const Bitmap *one, const Bitmap *other, guint from)
{
    uint64_t wanted = UINT64_MAX << from % 64;
    for (size_t i = from / 64; i < one->length; i++, wanted = UINT64_MAX) {
        uint64_t both = one->words[i] & other->words[i] & wanted;
        if (both) {
            return i * 64 + __builtin_ctzll(both);
        }
    }
    return BITMAP_END;
}
