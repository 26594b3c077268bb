/* token.c - scontrol token, which gives what `rota token` does. */
#include "clients/dialect/values.h"
#include "clients/pass_text.h"
#include "clients/slurm/scontrol/keywords.h"

enum { USUAL_LIFESPAN_S = 1800 };

bool print_token(const Call *call, GError **error)
{
    int64_t lifespan_s = USUAL_LIFESPAN_S;
    for (guint i = 0; i < call->count; i++) {
        const char *lifespan = word_value(call->words[i], "lifespan", 1);
        const char *user = word_value(call->words[i], "username", 1);
        if (lifespan && !value_parse_integer(lifespan, 1, INT32_MAX, &lifespan_s, error)) {
            g_prefix_error(error, "lifespan: ");
            return false;
        }
        if (!lifespan && g_strcmp0(user, g_get_user_name()) != 0) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "token takes lifespan=SECONDS, and no other username than your own");
        }
    }
    g_auto(Pass) pass = {0};
    g_autofree char *text = pass_issue(call->client, lifespan_s, "scontrol token", &pass, error);
    if (text) {
        printf("SLURM_JWT=%s\n", text);
    }
    return text != NULL;
}
