#include "clients/gridengine/submit/refusal.h"

#include "common/text.h"

char *gridengine_refusal(const GError *error)
{
    static const struct {
        ErrorCode code;
        const char *before;
        const char *after;
    } wordings[] = {
        {ROTA_ERROR_NO_JOB, "denied: job", " does not exist"},
        {ROTA_ERROR_NO_RESOURCE, "unknown resource", ""},
        {ROTA_ERROR_NO_QUEUE, "Job was rejected because job requests unknown queue", ""},
        {ROTA_ERROR_NO_PE, "job rejected: the requested parallel environment", " does not exist"},
        {ROTA_ERROR_NO_PROJECT, "job rejected: the requested project", " does not exist"},
        {ROTA_ERROR_NO_HOST, "can't resolve hostname", ""},
    };
    const char *subject = error_subject(error);
    for (size_t i = 0; text_is_set(subject) && i < G_N_ELEMENTS(wordings); i++) {
        if (error->code == (int)wordings[i].code) {
            return g_strdup_printf("%s \"%s\"%s", wordings[i].before, subject, wordings[i].after);
        }
    }

    if (error->code == ROTA_ERROR_NO_RESERVATION && text_is_set(subject)) {
        return g_strdup_printf("the advance reservation id %s is invalid", subject);
    }
    if (error->code == ROTA_ERROR_NOT_ADMITTED && text_is_set(subject)) {
        bool needless = subject[0] == '!';
        return g_strdup_printf("%s (%s -l %s it would be admitted)", error->message,
                               needless ? "without" : "with", subject + needless);
    }
    if (error->code == ROTA_ERROR_IMPOSSIBLE) {
        return g_strconcat("error: no suitable queues: ", error->message, NULL);
    }
    if (error->code == ROTA_ERROR_DENIED && g_str_equal(subject, "priority")) {
        return g_strconcat("job rejected: positive submission priority requires operator "
                           "privileges: ",
                           error->message, NULL);
    }
    if (error->code == ROTA_ERROR_DENIED && g_str_equal(subject, "deadline")) {
        return g_strdup_printf("job rejected: the user \"%s\" is not a deadline initiation user",
                               g_get_user_name());
    }
    return g_strdup(error->message);
}
