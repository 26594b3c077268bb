/* parts.h - the pieces of a job that repeat from job to job, each kept once in memory and on disk.
 */
#pragma once

#include "qmaster/journal.h"

typedef enum { PART_SPEC, PART_SUBMITTER, PART_SCRIPT, PART_ENVIRONMENT } PartKind;

enum { PART_DIGEST_SIZE = 32 };

typedef struct {
    uint8_t digest[PART_DIGEST_SIZE]; /* first, so that a part is its own key */
    uint64_t serial;
    guint references;
    PartKind kind;
    void *value; /* a JobSpec, Submitter, Script or Environment */
} Part;

typedef struct Parts Parts;

Parts *parts_new(void);

/* Frees every part, and leaves the spool as it is. */
void parts_free(Parts *parts);

/* Returns a reference to the part with this value, which is copied and saved if it is new. */
Part *parts_add(Parts *parts, Journal *journal, PartKind kind, const void *value);

/* Returns a reference to a stored part. `loaded` remembers those read so far, by serial. */
Part *parts_load(Parts *parts, SpoolCursor *stored, GHashTable *loaded, PartKind kind,
                 uint64_t serial, GError **error);

static inline Part *part_ref(Part *part)
{
    part->references++;
    return part;
}

/* With the last reference a part leaves the spool too, but for a spec: the history needs that. */
void parts_unref(Parts *parts, Journal *journal, Part *part);
