/* refusal.h - the qmaster's refusals in the words that Grid Engine's users and tools know. */
#pragma once

#include "common/error.h"

/* The caller frees the result. */
char *gridengine_refusal(const GError *error);
