/* reply.h - what a DRMAA function hands to its caller: a code, a diagnosis, strings and lists. */
#pragma once

#include "clients/drmaa/drmaa.h"
#include "common/error.h"
#include "common/wire.h"

/* The caller's buffer, which may be NULL. */
typedef struct {
    char *text;
    size_t size;
} Buffer;

/* In a function with the standard's last two parameters. */
#define DIAGNOSIS ((Buffer){diagnosis, diagnosis_size})

/* Copies as much as fits, and never a part of a character. Returns DRMAA_ERRNO_SUCCESS. */
int reply_text(Buffer buffer, const char *text);

/* Writes the diagnosis and returns `code`. A macro, so that static analysis sees the result. */
#define reply_fail(buffer, code, ...) (reply_explain(buffer, __VA_ARGS__), code)
void reply_explain(Buffer diagnosis, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define reply_null(buffer)                                                                         \
    reply_fail(buffer, DRMAA_ERRNO_INVALID_ARGUMENT, "%s() was given a NULL pointer", __func__)

/* For a failed call to the qmaster: returns `refusal` if it answered. */
int reply_call_failed(Buffer diagnosis, const GError *error, int refusal);

/* Stores the answer to a question, unless `out` is NULL. */
int reply_number(int *out, int value, Buffer diagnosis);

typedef struct {
    TextList items;
    guint next;
} Strings;

struct drmaa_attr_names_s {
    Strings strings;
};

struct drmaa_attr_values_s {
    Strings strings;
};

struct drmaa_job_ids_s {
    uint32_t job;
    Range tasks;
    guint next;
};
