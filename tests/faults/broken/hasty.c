/* A qmaster that takes every host which registers for one that has rebooted. */
#include "common/text.h"
#include "qmaster/runs/runs.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__typeof__(runs_reconcile) __real_runs_reconcile, __wrap_runs_reconcile;

void __wrap_runs_reconcile(Qmaster *qmaster, Node *node,
                           G_GNUC_UNUSED const Registration *registration)
{
    __real_runs_reconcile(qmaster, node, &(Registration){.incarnation = "another"});
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
