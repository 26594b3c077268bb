/* gpu_access.h - the devices that a run is kept off, and the names under which it finds its own. */
#pragma once

#include "execd/run_folder.h"

/* Fills in the assignment's visible GPUs and, if `fences`, its denied devices. The caller frees
 * both. Fails if the host lacks a device of a GPU that the run was given. */
bool gpu_access_plan(Assignment *assignment, bool fences, GError **error);
