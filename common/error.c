#include "common/error.h"

#include <errno.h>

typedef struct {
    char *subject;
} RotaErrorPrivate;

static void rota_error_private_init(RotaErrorPrivate *private)
{
    private->subject = NULL;
}

static void rota_error_private_copy(const RotaErrorPrivate *private, RotaErrorPrivate *copy)
{
    copy->subject = g_strdup(private->subject);
}

static void rota_error_private_clear(RotaErrorPrivate *private)
{
    g_free(private->subject);
}

G_DEFINE_EXTENDED_ERROR(RotaError, rota_error)

void error_fill(GError **error, ErrorCode code, const char *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    GError *made = g_error_new_valist(ROTA_ERROR, (int)code, format, arguments);
    va_end(arguments);
    rota_error_get_private(made)->subject = g_strdup(subject);
    g_propagate_error(error, made);
}

void error_fill_errno(GError **error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_fill(error, ROTA_ERROR_SYSTEM, NULL, "%s: %s", message, g_strerror(cause));
    errno = cause;
}

const char *error_subject(const GError *error)
{
    const char *subject =
        error->domain == ROTA_ERROR ? rota_error_get_private(error)->subject : NULL;
    return subject ? subject : "";
}
