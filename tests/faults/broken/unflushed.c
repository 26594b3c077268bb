/* A qmaster that acknowledges what it has not flushed. */
#include "spool/store.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__typeof__(store_write) __real_store_write, __wrap_store_write;

bool __wrap_store_write(Store *store, Tree tree, ChangeList changes, Urgency urgency,
                        GError **error)
{
    return __real_store_write(store, tree, changes, tree == TREE_COMMITS ? STORE_LAZILY : urgency,
                              error);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
