/* course.h - a running step: its streams, its signals and the ends of its tasks. */
#pragma once

#include "clients/slurm/launch/srun/step.h"

/* From now on the signals that srun acts on wait for course_follow(). */
void course_block_signals(void);

/* Returns once every host has ended, with the worst task's status of wait(). */
int course_follow(Step *step);
