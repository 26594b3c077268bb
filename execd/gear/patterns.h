/* patterns.h - which of a host's cores a job's binding comes to. */
#pragma once

#include "execd/run_folder.h"

/* Returns indexes into `all`, which is in order of socket and number. The caller frees them. There
 * are none if the binding can't be met in full with the cores that are not taken. */
IdList patterns_choose(const CoreList *all, const bool *taken, const Binding *binding,
                       uint32_t slots);
