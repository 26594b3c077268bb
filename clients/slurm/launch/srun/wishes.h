/* wishes.h - the values of srun's own options. They are checked before any job is submitted. */
#pragma once

#include "clients/dialect/settings.h"
#include "clients/slurm/launch/frames.h"

typedef struct {
    Plan plan;           /* as far as it does not depend on the hosts */
    char *files[3];      /* patterns of the files that srun itself opens for a stream */
    bool joins_errors;   /* to the output */
    uint32_t plane;      /* tasks dealt to a host at a time; 0 for all that it gets */
    TextList task_hosts; /* with --distribution=arbitrary */
    uint32_t first_host;
    bool kills_on_failure;
    uint32_t wait_s; /* after the first task's end; 0 for ever */
} Wishes;

/* Fills a zeroed `wishes`. The error's subject is the option at fault, if it is one. */
bool wishes_read(Wishes *wishes, const Settings *settings, char **command, GError **error);

void wishes_clear(Wishes *wishes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Wishes, wishes_clear)

/* Gives the needs the tasks and hosts that a --multi-prog file or a list of hosts implies. */
void wishes_shape(const Wishes *wishes, const Settings *settings, Needs *needs);
