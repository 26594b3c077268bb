/* json.h - the documents of --json, in the shapes of Slurm's OpenAPI 0.0.38. */
#pragma once

#include "clients/slurm/status/job_search.h"
#include "clients/slurm/status/node_facts.h"

#include <jansson.h>

/* How a fact is stored. With no text it leaves the blank's value alone. */
typedef enum {
    AS_TEXT,
    AS_LIST, /* the words between its commas */
    AS_NUMBER,
    AS_REAL,
    AS_FLAG,
    AS_MOMENT,
    AS_MINUTES,
    AS_MIB,
    AS_SPLIT_TIME,   /* seconds and microseconds */
    AS_EXIT,         /* a wait status, spelled out */
    AS_VERBOSE_EXIT, /* the same as later versions do */
} JsonKind;

typedef struct {
    const char *path; /* keys with dots between */
    int fact;
    JsonKind kind;
    bool is_optional; /* a number that is wrapped by json_of_optional() */
} JsonKey;

typedef struct {
    FactWriter *write;
    const JsonKey *keys;
    size_t count;
    const char *blank; /* the object with no facts, with ' for ". Other keys start as "" or 0 */
} JsonShape;

json_t *json_describe(const JsonShape *shape, const void *context, const void *item);

/* JSON escapes control characters by itself, but has no place for stray bytes. NULL gives "". */
json_t *json_of_text(const char *text);

/* How later versions of the API give a number that may be unset, or with INT64_MAX infinite. */
json_t *json_of_optional(bool is_set, int64_t number);

/* Takes over the value. */
void json_put(json_t *object, const char *path, json_t *value);

/* A document is printed item by item, so that its size costs no memory. `list` is jobs or nodes. */
void json_begin(const char *list, bool of_accounts);
void json_add(json_t *item, bool is_first); /* frees the item */
void json_end(void);

json_t *json_of_queued_job(const JobContext *context, const JobRow *row);
json_t *json_of_accounted_job(const JobContext *context, const JobRow *row, const Listing *steps);
json_t *json_of_node(const NodeContext *context, const NodeGroup *node);
