/* passes.h - the bearer tokens that users have issued. Only a digest of each secret is kept. */
#pragma once

#include "common/error.h"
#include "spool/batch.h"

typedef struct {
    GTree *by_id; /* PassRecord */
    GHashTable *by_digest;
} Passes;

Passes *passes_new(void);
void passes_free(Passes *passes);

/* Takes over a stored record. */
void passes_restore(Passes *passes, PassRecord *record);

/* Copies and saves a record that lacks its digest. */
const PassRecord *passes_add(Passes *passes, SpoolBatch *batch, const PassRecord *model,
                             const char *secret);
void passes_remove(Passes *passes, SpoolBatch *batch, uint32_t id);
void passes_expire(Passes *passes, SpoolBatch *batch, int64_t now_ms);

const PassRecord *passes_find(const Passes *passes, uint32_t id);
const PassRecord *passes_find_secret(const Passes *passes, const char *secret);

/* Fails with ROTA_ERROR_BAD_PASS if the record is NULL or has expired. */
bool passes_check(const PassRecord *record, int64_t now_ms, GError **error);

/* Gives the record with the lowest id above another, or NULL. */
const PassRecord *passes_after(const Passes *passes, uint32_t id);

/* Declares `record`, each in turn. The body may not remove it. */
#define EACH_PASS(record, passes)                                                                  \
    for (const PassRecord *record = passes_after(passes, 0); (record);                             \
         (record) = passes_after(passes, (record)->pass.id))
