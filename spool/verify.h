/* verify.h - finds damage in a spool, and in copies of one. */
#pragma once

#include "spool/dump.h"

typedef struct {
    void (*found)(const char *damage);
    uint64_t faults;
    uint64_t records;
} Verdicts;

/* Reads every page and record of a spool that no process has open, and looks for each record that
 * another names. It recovers the spool first, as a qmaster would. Fails only if it can't begin. */
bool verify_folder(const char *folder, Verdicts *verdicts, GError **error);

/* Checks that each record of a bundle is one of its table's. */
bool verify_bundle(GBytes *bundle, Verdicts *verdicts, GError **error);
