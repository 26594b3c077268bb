/* strangers.h - callers whose credential was refused lately. A host with the wrong key or time
 * never registers, so this is all that the qmaster knows of it. */
#pragma once

#include "common/wire.h"

/* Maps an address to its last refusal. */
typedef GHashTable Strangers;

Strangers *strangers_new(void);

/* The address is "" for this host. Only MAX_ITEMS are kept. */
void strangers_note(Strangers *strangers, const char *address, const char *cause);

/* A caller from there has been accepted. NULL, for this host, does nothing. */
void strangers_forget(Strangers *strangers, const char *address);

void strangers_list(Strangers *strangers, ExaminedList *list);
