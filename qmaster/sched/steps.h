/* steps.h - lays a step's tasks out over the slots of the run that it belongs to. */
#pragma once

#include "common/error.h"
#include "pe/allocation.h"

/* What a run's other steps hold of one of its shares. */
typedef struct {
    uint32_t slots;
    bool closed; /* it can take no step now */
    TextList gpus;
} ShareUse;

/* Appends a part, without its run, for each host; their names are the placement's. Fails with
 * ROTA_ERROR_CONFLICT if the step fits only once others have ended. */
bool steps_lay_out(const Placement *placement, const ShareUse *uses, const StepRequest *request,
                   StepPartList *parts, GError **error);

/* The GPUs of its share that a part of such a layout gets, if the step asks for some. Free `val`.
 */
GpuGrantList steps_choose_gpus(const Share *share, const ShareUse *use, const StepRequest *request,
                               const StepPart *part, guint hosts);
