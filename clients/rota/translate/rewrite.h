/* rewrite.h - a script with its directives in the other dialect. */
#pragma once

#include "clients/dialect/directives.h"
#include "clients/dialect/draft.h"

/* Of a draft that is applied but not finished. Appends to the draft's warnings whatever the other
 * dialect can't say. The caller frees the result. */
char *rewrite_script(Draft *draft, const ScriptSource *script);

/* ---- For the rules ---- */

typedef struct Rewrite Rewrite;

/* A rule writes what some options come to, once, where the last of them stood. */
typedef struct {
    const char *options; /* separated by spaces */
    void (*write)(Rewrite *rewrite, const Draft *draft, const Setting *setting);
    const char *same; /* with no function: the option that takes the same value; else nothing */
} Rule;

/* Each ends with a row of zeros. A rule with the options "" writes what holds by default. */
extern const Rule rules_to_slurm[];
extern const Rule rules_to_gridengine[];

/* Writes a directive. `option` is written as it is, and `format` may be NULL. */
void rewrite_emit(Rewrite *rewrite, const char *option, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Keeps the current option as a comment, with `value` in place of its own unless that is NULL. */
void rewrite_keep(Rewrite *rewrite, const char *value, const char *reason);
void rewrite_keep_as(Rewrite *rewrite, const char *option, const char *value, const char *reason);

/* The first parallel environment whose name, or else whose allocation rule, matches a pattern. */
const char *rewrite_pe_allocation(const Draft *draft, const char *name);
const char *rewrite_pe_name(const Draft *draft, const char *allocation);

/* Writes a path template's blanks by a table of blank and spelling in turn, up to a NULL. Returns
 * NULL if a blank has no spelling. The caller frees the result. */
char *rewrite_path(const char *template, const char *const *spellings);

/* The moment in local time. The caller frees it. */
char *rewrite_moment(int64_t time_ms, const char *format);
