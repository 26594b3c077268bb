/* fences.h - where the hosts of an MPI step meet and swap what their tasks have published. */
#pragma once

#include "clients/slurm/launch/srun/step.h"

typedef struct Fences Fences;

Fences *fences_new(void);
void fences_free(Fences *fences);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fences, fences_free)

/* Takes a host's fence, question or answer, and sends on what is due. */
bool fences_receive(Fences *fences, Step *step, const Frame *frame, GError **error);
