/* gpu_names.h - the complexes through which jobs ask for GPUs, and what their requests add up to.
 */
#pragma once

#include "complexes/demand.h"

struct GpuType {
    const char *name;
    const Complex *counter; /* counts the whole GPUs of this type */
    const Complex *flag;    /* the site's boolean of that name, or NULL */
};

/* Any complex is NULL if the site has given its name another meaning. */
struct GpuNames {
    const Complex *counters[GPU_USES];
    const Complex *synonym; /* of the first: an amount, or a boolean */
    const Complex *type;
    const Complex *memory;
    GPtrArray *types; /* empty in a cluster with no GPUs, where none of these is special */
};

/* In any letter case. Returns NULL if no GPU has it. */
const GpuType *gpu_names_find_type(const GpuNames *names, const char *name);

/* True for a consumable that counts whole GPUs, so that its bare name asks for one. */
bool gpu_names_count_whole(const GpuNames *names, const Complex *complex);

/* Turns all that a job says of GPUs into one demand on a counter, and one on its type's. */
bool gpu_names_settle(const GpuNames *names, Demands *demands, GError **error);
