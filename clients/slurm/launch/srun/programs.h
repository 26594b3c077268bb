/* programs.h - what each task of a step runs: one command, or as a --multi-prog file says. */
#pragma once

#include "clients/slurm/launch/frames.h"

/* Fills the plan's programs. From a file it also lists those of the tasks that it names. */
bool programs_read(Plan *plan, char **command, bool is_file, GError **error);

/* Gives each of the step's tasks a program, once their number is known. */
bool programs_assign(Plan *plan, uint32_t tasks, GError **error);
