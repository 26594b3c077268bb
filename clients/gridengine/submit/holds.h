/* holds.h - setting and releasing holds: all of qhold and qrls, and qalter's -h. */
#pragma once

#include "clients/dialect/settings.h"
#include "common/rpc/client.h"

/* Reads the u, o and s of each -h into `set`. With `release`, also U, O, S and n into that. */
bool holds_read(const Settings *settings, uint32_t *set, uint32_t *release, GError **error);

/* Sends ACTION_HOLD or ACTION_RELEASE for the control's targets, says what came of it, and returns
 * an exit status. */
int holds_change(Client *client, Control *control, Action action, uint32_t holds);

int holds_main(Action action, char **words);
