#include "clients/pass_text.h"

#include <sodium.h>
#include <string.h>

/* By this a scanner can know a token that has leaked. */
#define PREFIX "rota_"

enum { VARIANT = sodium_base64_VARIANT_URLSAFE_NO_PADDING };

char *pass_issue(Client *client, int64_t lifetime_s, const char *note, Pass *pass, GError **error)
{
    PassOrder order = {.lifetime_s = lifetime_s, (char *)note};
    randombytes_buf(order.secret, SECRET_SIZE);
    if (!client_call(client, PROC_ISSUE_PASS, &order, pass, error)) {
        return NULL;
    }
    char text[2 * SECRET_SIZE];
    sodium_bin2base64(text, sizeof text, (const uint8_t *)order.secret, SECRET_SIZE, VARIANT);
    return g_strconcat(PREFIX, text, NULL);
}

bool pass_parse(const char *text, uint8_t secret[SECRET_SIZE], GError **error)
{
    size_t size = 0;
    const char *rest = g_str_has_prefix(text, PREFIX) ? text + strlen(PREFIX) : "";
    return (sodium_base642bin(secret, SECRET_SIZE, rest, strlen(rest), NULL, &size, NULL,
                              VARIANT) == 0 &&
            size == SECRET_SIZE) ||
           error_set(error, ROTA_ERROR_BAD_PASS,
                     "that is no token of Rota's; get one with \"rota token\"");
}
