/* error.h - Rota's GError domain. The codes are protocol.x's ErrorCode.
 *
 * The setters return false, so that a check can end with `return error_set(...)`.
 */
#pragma once

#include "common/protocol.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define ROTA_ERROR (rota_error_quark())
GQuark rota_error_quark(void);

/* Macros, so that static analysis sees the result. */
#define error_set(error, code, ...) (error_fill(error, code, NULL, __VA_ARGS__), false)
#define error_set_about(error, code, subject, ...)                                                 \
    (error_fill(error, code, subject, __VA_ARGS__), false)

/* ROTA_ERROR_SYSTEM, with ": " and the text of errno after the message. */
#define error_set_errno(error, ...) (error_fill_errno(error, __VA_ARGS__), false)

void error_fill(GError **error, ErrorCode code, const char *subject, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void error_fill_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The name that the error is about, or "". */
const char *error_subject(const GError *error);
