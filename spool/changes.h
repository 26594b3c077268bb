/* changes.h - lists of encoded records, and the bytes in which the spool keeps many at once. */
#pragma once

#include "common/error.h"
#include "spool/batch.h"

typedef struct {
    Table table;
    uint32_t size; /* 0 deletes the record */
    SpoolKey key;
    const uint8_t *value; /* borrowed */
} Change;

/* Unless a function says otherwise, in the order of change_compare() and with no record twice. */
typedef LIST_OF(Change) ChangeList;

static inline void changes_clear(ChangeList *changes)
{
    g_free(changes->val);
    *changes = (ChangeList){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChangeList, changes_clear)

#define HIGHEST_KEY ((SpoolKey){UINT64_MAX, UINT64_MAX})

/* After the highest key comes zero, for which it returns false. */
static inline bool key_advance(SpoolKey *key)
{
    key->major += ++key->minor == 0;
    return key->major != 0 || key->minor != 0;
}

/* By table and key. */
int change_compare(const Change *one, const Change *other);

/* The part of a table's changes from one key to another, both included. It borrows. */
ChangeList changes_between(ChangeList changes, Table table, SpoolKey first, SpoolKey last);

/* Of two changes to one record it keeps the newer. The lists come oldest first. */
ChangeList changes_merge(const ChangeList *lists, guint count);

/* In bytes, a change is its head and then its value. */
enum { CHANGE_HEAD_BYTES = 21 };
void change_write_head(const Change *change, uint8_t *head);

void change_append(GByteArray *bytes, const Change *change);

/* The bytes may be in any order; the last change to a record counts. Fails if they are damaged. */
bool changes_parse(GBytes *bytes, ChangeList *changes);

/* All that the spool stores starts with its format. From this one on, the rest is the size of some
 * changes' bytes and those bytes in LZ4. Before, it was one record. */
enum { FIRST_PACKED_FORMAT = 3 };

/* Returns 0 if it has none. */
uint32_t format_of(const void *stored, size_t size);

GBytes *changes_pack(const void *bytes, size_t size);

/* Returns NULL if it is damaged. */
GBytes *changes_unpack(GBytes *packed);

/* Fills `value`, which must hold nothing. Fails if the record is damaged, or of a newer format. */
bool change_decode(const Change *record, WireType type, void *value);

/* Unpacks and parses bytes from outside. It returns what the list borrows from, or else NULL. */
GBytes *changes_open(GBytes *packed, ChangeList *changes, GError **error);
