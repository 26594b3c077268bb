/* table.h - the tables of variables, a file for each dialect, and what they are built with. */
#pragma once

#include "execd/shepherd/job.h"

typedef enum { OVERRIDE, DEFAULT } Strength; /* against a variable that the user exported */

typedef struct {
    const char *name;
    const char *value; /* NULL if this job has none */
    Strength strength;
} Variable;

typedef struct {
    const Job *job;
    const Scene *scene;
    GHashTable *values; /* name -> value */
    GPtrArray *texts;   /* owns those that are made here */
} Builder;

typedef void (*TableFunc)(Builder *builder, const Variable *table, size_t count);

/* Each gives its rows to `use`. */
void gridengine_table(Builder *builder, TableFunc use);
void slurm_table(Builder *builder, TableFunc use);

/* These are no variables of the dialect's own, so a job of the other one inherits them. */
void gridengine_login_table(Builder *builder, TableFunc use);

/* The $NAMEs in a hook's command line. */
void gridengine_blank_table(Builder *builder, TableFunc use);

/* Before the name of each rsmap complex that the job was granted. */
#define GRIDENGINE_GRANT_PREFIX "SGE_HGR_"

/* ---- Values, which last as long as the builder ---- */

static inline const char *keep(Builder *builder, char *text)
{
    g_ptr_array_add(builder->texts, text);
    return text;
}

static inline const char *number(Builder *builder, int64_t value)
{
    return keep(builder, g_strdup_printf("%" G_GINT64_FORMAT, value));
}

typedef struct {
    const char *task, *first, *last, *step, *count;
} ArrayValues;

/* All are `otherwise` unless the job is an array. */
ArrayValues array_values(Builder *builder, const char *otherwise);
