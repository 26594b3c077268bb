/* wire.h - encoding, copying and freeing the types of protocol.x.
 *
 * A value owns all that it points to, allocated with g_malloc(), and `g_auto(Type) x = {0}` frees
 * it. A value that only borrows is declared without g_auto. A NULL string encodes as "", and a
 * decoded one is never NULL. Decoding does not check that an enum is in range.
 */
#pragma once

#include "common/protocol.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    xdrproc_t code;
    size_t size;
} WireType;

#define WIRE_INIT(Type)                                                                            \
    {                                                                                              \
        (xdrproc_t)(void (*)(void)) xdr_##Type, sizeof(Type)                                       \
    }
#define WIRE(Type) ((WireType)WIRE_INIT(Type))

/* Appends the encoding. Returns false, and appends nothing, if a field is over its bound. */
bool wire_append(GByteArray *buffer, WireType type, const void *value);

/* The same for an earlier release, without the fields that were added since. */
bool wire_append_format(GByteArray *buffer, WireType type, uint32_t format, const void *value);

/* Returns NULL if a field is over its bound. */
GBytes *wire_encode(WireType type, const void *value);

/* Fills `value`, which must hold nothing. Unless the data is exactly one value, it fails and
 * leaves `value` zeroed. */
bool wire_decode(WireType type, const void *data, size_t size, void *value);

/* The same for what an earlier release wrote. Fields that were added since are zero or NULL. */
bool wire_decode_format(WireType type, uint32_t format, const void *data, size_t size, void *value);

/* Makes `copy`, which must hold nothing, a deep copy of a value, within its bounds or not. */
void wire_copy(WireType type, const void *value, void *copy);

bool wire_equal(WireType type, const void *one, const void *other);

/* Frees what the value owns and zeroes it. */
void wire_clear(WireType type, void *value);

/* Appends a zeroed item to a list such as a RangeList, and gives a pointer to it. The pointer
 * lasts until the next append. */
#define WIRE_PUSH(list)                                                                            \
    ((list)->val = wire_grow((list)->val, (list)->len, sizeof *(list)->val),                       \
     &(list)->val[(list)->len++])
void *wire_grow(void *items, size_t count, size_t item_size);

/* Declares `item`, a pointer to each item of a list in turn. */
#define WIRE_EACH(item, list)                                                                      \
    for (__typeof__(*(list)->val) *item = (list)->val;                                             \
         (item) && (item) < (list)->val + (list)->len; (item)++)

/* A list of any type, for the two macros above. Free `val`. */
#define LIST_OF(Type)                                                                              \
    struct {                                                                                       \
        Type *val;                                                                                 \
        guint len;                                                                                 \
    }

#define WIRE_DEFINE_AUTO(Type)                                                                     \
    static inline void wire_clear_##Type(Type *value)                                              \
    {                                                                                              \
        wire_clear(WIRE(Type), value);                                                             \
    }                                                                                              \
    G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Type, wire_clear_##Type)

WIRE_DEFINE_AUTO(Alteration)
WIRE_DEFINE_AUTO(AttributeList)
WIRE_DEFINE_AUTO(Bearer)
WIRE_DEFINE_AUTO(Census)
WIRE_DEFINE_AUTO(ClusterView)
WIRE_DEFINE_AUTO(Config)
WIRE_DEFINE_AUTO(ConfigChangeList)
WIRE_DEFINE_AUTO(ConfigEdit)
WIRE_DEFINE_AUTO(ConfigObject)
WIRE_DEFINE_AUTO(ConfigObjectList)
WIRE_DEFINE_AUTO(Control)
WIRE_DEFINE_AUTO(Credential)
WIRE_DEFINE_AUTO(DependencyList)
WIRE_DEFINE_AUTO(Diagnosis)
WIRE_DEFINE_AUTO(EffectList)
WIRE_DEFINE_AUTO(Environment)
WIRE_DEFINE_AUTO(ExaminedList)
WIRE_DEFINE_AUTO(Hardware)
WIRE_DEFINE_AUTO(HostControl)
WIRE_DEFINE_AUTO(IdList)
WIRE_DEFINE_AUTO(JobEnd)
WIRE_DEFINE_AUTO(JobPage)
WIRE_DEFINE_AUTO(JobQuery)
WIRE_DEFINE_AUTO(JobSpec)
WIRE_DEFINE_AUTO(JobView)
WIRE_DEFINE_AUTO(Launch)
WIRE_DEFINE_AUTO(Load)
WIRE_DEFINE_AUTO(Needs)
WIRE_DEFINE_AUTO(NoticePage)
WIRE_DEFINE_AUTO(Outcome)
WIRE_DEFINE_AUTO(Pass)
WIRE_DEFINE_AUTO(PassList)
WIRE_DEFINE_AUTO(Payload)
WIRE_DEFINE_AUTO(Placement)
WIRE_DEFINE_AUTO(Probing)
WIRE_DEFINE_AUTO(Problem)
WIRE_DEFINE_AUTO(RangeList)
WIRE_DEFINE_AUTO(Receipt)
WIRE_DEFINE_AUTO(Registration)
WIRE_DEFINE_AUTO(Report)
WIRE_DEFINE_AUTO(RequestList)
WIRE_DEFINE_AUTO(ShareViewList)
WIRE_DEFINE_AUTO(Statistics)
WIRE_DEFINE_AUTO(StepReceipt)
WIRE_DEFINE_AUTO(Submission)
WIRE_DEFINE_AUTO(TextList)
WIRE_DEFINE_AUTO(Timetable)
