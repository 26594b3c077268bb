/* resources.h - -l and -q: requests as they are written, and what the built-in ones mean. */
#pragma once

#include "clients/dialect/draft.h"

bool gridengine_set_resources(Draft *draft, const char *value, GError **error);
bool gridengine_set_queues(Draft *draft, const char *value, GError **error);

/* The hard request of that name, or NULL. */
const Request *gridengine_find_request(const Draft *draft, const char *name);

/* Of the names for memory a slot, the hard request that is charged; or NULL. */
const Request *gridengine_memory_request(const Draft *draft);

/* True if the request is named for a class: one of `config`, else highp. */
bool gridengine_is_class(const Draft *draft, const char *name);

/* true or 1, in any case. */
bool gridengine_is_true(const char *value);
