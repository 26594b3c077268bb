/* compile.h - resolves a configuration's names into a Cluster. */
#pragma once

#include "qmaster/sched/model/cluster.h"

/* Returns what the host's execd last reported, or NULL. */
typedef const Hardware *(*HardwareFunc)(const char *host, void *data);

/* Takes a stored list (edit.h), and borrows nothing. */
Cluster *config_compile(const ConfigObjectList *stored, HardwareFunc hardware, void *data,
                        GError **error);
