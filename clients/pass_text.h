/* pass_text.h - a pass's secret as the token that its user sees. */
#pragma once

#include "common/rpc/client.h"

/* Has the qmaster issue one. The caller frees the result, and `pass` holds nothing before. */
char *pass_issue(Client *client, int64_t lifetime_s, const char *note, Pass *pass, GError **error);

/* Fails with ROTA_ERROR_BAD_PASS. */
bool pass_parse(const char *text, uint8_t secret[SECRET_SIZE], GError **error);
