#include "clients/drmaa/reply.h"

#include "common/ranges.h"
#include "common/text.h"

#include <string.h>

int reply_text(Buffer buffer, const char *text)
{
    if (buffer.text && buffer.size > 0) {
        size_t length = strnlen(text, buffer.size - 1);
        while (length > 0 && (text[length] & 0xc0) == 0x80) {
            length--;
        }
        memmove(buffer.text, text, length);
        buffer.text[length] = '\0';
    }
    return DRMAA_ERRNO_SUCCESS;
}

void reply_explain(Buffer diagnosis, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *shown = text_printable(text);
    reply_text(diagnosis, shown);
}

int reply_call_failed(Buffer diagnosis, const GError *error, int refusal)
{
    reply_explain(diagnosis, "%s", error->message);
    bool unheard = error->code == ROTA_ERROR_UNREACHABLE || error->code == ROTA_ERROR_SYSTEM;
    return unheard ? DRMAA_ERRNO_DRM_COMMUNICATION_FAILURE : refusal;
}

int reply_number(int *out, int value, Buffer diagnosis)
{
    if (!out) {
        return reply_fail(diagnosis, DRMAA_ERRNO_INVALID_ARGUMENT,
                          "the pointer for the answer is NULL");
    }
    *out = value;
    return DRMAA_ERRNO_SUCCESS;
}

const char *drmaa_strerror(int drmaa_errno)
{
    static const char *const texts[] = {
        [DRMAA_ERRNO_SUCCESS] = "success",
        [DRMAA_ERRNO_INTERNAL_ERROR] = "an internal error",
        [DRMAA_ERRNO_DRM_COMMUNICATION_FAILURE] = "the qmaster can't be reached",
        [DRMAA_ERRNO_AUTH_FAILURE] = "the user may not do that",
        [DRMAA_ERRNO_INVALID_ARGUMENT] = "an argument is invalid",
        [DRMAA_ERRNO_NO_ACTIVE_SESSION] = "there is no session",
        [DRMAA_ERRNO_NO_MEMORY] = "there is not enough memory",
        [DRMAA_ERRNO_INVALID_CONTACT_STRING] = "the contact string is invalid",
        [DRMAA_ERRNO_DEFAULT_CONTACT_STRING_ERROR] = "the default contact can't be used",
        [DRMAA_ERRNO_NO_DEFAULT_CONTACT_STRING_SELECTED] = "there is no default contact",
        [DRMAA_ERRNO_DRMS_INIT_FAILED] = "the session could not be started",
        [DRMAA_ERRNO_ALREADY_ACTIVE_SESSION] = "there is a session already",
        [DRMAA_ERRNO_DRMS_EXIT_ERROR] = "the session could not be ended",
        [DRMAA_ERRNO_INVALID_ATTRIBUTE_FORMAT] = "an attribute has the wrong form",
        [DRMAA_ERRNO_INVALID_ATTRIBUTE_VALUE] = "an attribute has an invalid value",
        [DRMAA_ERRNO_CONFLICTING_ATTRIBUTE_VALUES] = "attributes contradict each other",
        [DRMAA_ERRNO_TRY_LATER] = "the job can't be taken now; try later",
        [DRMAA_ERRNO_DENIED_BY_DRM] = "the job was refused",
        [DRMAA_ERRNO_INVALID_JOB] = "there is no such job",
        [DRMAA_ERRNO_RESUME_INCONSISTENT_STATE] = "the job is not suspended",
        [DRMAA_ERRNO_SUSPEND_INCONSISTENT_STATE] = "the job is not running",
        [DRMAA_ERRNO_HOLD_INCONSISTENT_STATE] = "the job can't be held",
        [DRMAA_ERRNO_RELEASE_INCONSISTENT_STATE] = "the job is not on hold",
        [DRMAA_ERRNO_EXIT_TIMEOUT] = "the time ran out before the job ended",
        [DRMAA_ERRNO_NO_RUSAGE] = "the job has ended, but its usage is not known",
        [DRMAA_ERRNO_NO_MORE_ELEMENTS] = "the list has no more elements",
    };
    return (guint)drmaa_errno < G_N_ELEMENTS(texts) ? texts[drmaa_errno] : "an unknown error code";
}

/* ---- Lists ---- */

static int next_string(Strings *strings, Buffer value)
{
    if (!strings || !value.text) {
        return DRMAA_ERRNO_INVALID_ARGUMENT;
    }
    return strings->next < strings->items.len
               ? reply_text(value, strings->items.val[strings->next++])
               : DRMAA_ERRNO_NO_MORE_ELEMENTS;
}

static int count_strings(const Strings *strings, int *size)
{
    return strings ? reply_number(size, (int)strings->items.len, (Buffer){0})
                   : DRMAA_ERRNO_INVALID_ARGUMENT;
}

int drmaa_get_next_attr_name(drmaa_attr_names_t *values, char *value, size_t value_size)
{
    return next_string(values ? &values->strings : NULL, (Buffer){value, value_size});
}

int drmaa_get_next_attr_value(drmaa_attr_values_t *values, char *value, size_t value_size)
{
    return next_string(values ? &values->strings : NULL, (Buffer){value, value_size});
}

int drmaa_get_next_job_id(drmaa_job_ids_t *values, char *value, size_t value_size)
{
    if (!values || !value) {
        return DRMAA_ERRNO_INVALID_ARGUMENT;
    }
    if (values->next == range_count(values->tasks)) {
        return DRMAA_ERRNO_NO_MORE_ELEMENTS;
    }
    uint32_t task = values->tasks.first + values->next++ * values->tasks.step;
    g_autofree char *id = g_strdup_printf("%u.%u", values->job, task);
    return reply_text((Buffer){value, value_size}, id);
}

int drmaa_get_num_attr_names(drmaa_attr_names_t *values, int *size)
{
    return count_strings(values ? &values->strings : NULL, size);
}

int drmaa_get_num_attr_values(drmaa_attr_values_t *values, int *size)
{
    return count_strings(values ? &values->strings : NULL, size);
}

int drmaa_get_num_job_ids(drmaa_job_ids_t *values, int *size)
{
    return values ? reply_number(size, (int)range_count(values->tasks), (Buffer){0})
                  : DRMAA_ERRNO_INVALID_ARGUMENT;
}

void drmaa_release_attr_names(drmaa_attr_names_t *values)
{
    if (values) {
        wire_clear(WIRE(TextList), &values->strings.items);
        g_free(values);
    }
}

void drmaa_release_attr_values(drmaa_attr_values_t *values)
{
    if (values) {
        wire_clear(WIRE(TextList), &values->strings.items);
        g_free(values);
    }
}

void drmaa_release_job_ids(drmaa_job_ids_t *values)
{
    g_free(values);
}
