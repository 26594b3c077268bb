/* reconfigure.h - changes the configuration under waiting and running jobs. */
#pragma once

#include "qmaster/qmaster.h"

/* Checks an edit against the configuration and the jobs, and applies it unless it is a dry run. */
bool reconfigure_edit(Qmaster *qmaster, const ConfigEdit *edit, ConfigChangeList *changes,
                      GError **error);

/* Takes in the hosts that have joined, and those whose hardware has changed. */
void reconfigure_for_hardware(Qmaster *qmaster);

/* Makes a new scheduler for the configuration as it is. */
void reconfigure_anew(Qmaster *qmaster);

/* Moves every job, run and node to a new scheduler for the cluster. With NULL it leaves none. */
void reconfigure_scheduler(Qmaster *qmaster, Cluster *cluster);
