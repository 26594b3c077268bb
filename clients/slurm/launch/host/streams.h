/* streams.h - the tasks' standard streams. */
#pragma once

#include "clients/slurm/launch/host/host.h"

/* Makes them. A file that can't be opened becomes the task's trouble. */
void streams_open(Host *host, Task *task);

/* Takes over the next piece of srun's input, or its end. */
void streams_take_input(Host *host, Blob *input);

/* Gives the tasks as much of that as they take, and tells srun once they have it all. */
void streams_feed(Host *host);

static inline bool streams_is_hungry(const Host *host, const Task *task)
{
    return task->input >= 0 && task->fed < host->input.len;
}

/* Passes on what one read gives. Returns false if that was nothing. */
bool streams_pass(const Host *host, Task *task, int stream);

/* Passes on all that the task has written so far, an unfinished line too. */
void streams_drain(const Host *host, Task *task);

void streams_resize(const Host *host, WindowSize size);
