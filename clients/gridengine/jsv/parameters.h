/* parameters.h - a job as a JSV's parameters, and the job again after the JSV has set some. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

/* Appends the parameters that are set. What Slurm's options gave appears as resource requests. */
void jsv_parameters_describe(const JobSpec *spec, const char *mail_default,
                             AttributeList *parameters);

/* Changes the spec by `changes`, a table from name to value in which "" unsets. `before` is what
 * the JSV was sent. Appends a note for each that has no effect. A failure leaves the spec half
 * changed.
 */
bool jsv_parameters_apply(const AttributeList *before, GHashTable *changes, JobSpec *spec,
                          TextList *notes, GError **error);
