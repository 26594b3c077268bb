/* gpu_words.h - GPUs and their shares, as Slurm's GRES and TRES spell them. */
#pragma once

#include "clients/slurm/status/job_facts.h"

/* These append to a list between commas. */
void gpu_write_node(GString *text, const HostView *host, bool used);
void gpu_write_node_tres(GString *text, const HostView *host, bool used);
void gpu_write_share(GString *text, const Share *share);

/* Adds what a placement has of each kind, and of each type of that. */
void gpu_add_tres(TresList *list, const Placement *placement);

/* True for the names under which jobs ask for GPUs or shares of them. */
bool gpu_is_gres(const char *name);
