/* resources.h - -l and -q: requests as they are written, and what the built-in ones mean. */
#pragma once

#include "clients/dialect/draft.h"

bool gridengine_set_resources(Draft *draft, const char *value, GError **error);
bool gridengine_set_queues(Draft *draft, const char *value, GError **error);

/* Appends, as NAME=VALUE, the requests that say what the neutral fields do. Memory is for a slot,
 * and under both of its usual names. */
void gridengine_neutral_requests(const Needs *needs, TextList *requests);

/* Removes the request of that name, or else the neutral field that it stands for. */
void gridengine_forget_request(Draft *draft, const char *name, bool soft);

/* Of the names for memory a slot, the hard request that is charged; or NULL. */
const Request *gridengine_memory_request(const Draft *draft);

/* cuda=N, else gpu=N; or NULL. */
const Request *gridengine_gpu_request(const Draft *draft);

/* True if the draft's configuration has such a class. */
bool gridengine_is_class(const Draft *draft, const char *name);

/* true or 1, in any case. */
bool gridengine_is_true(const char *value);
