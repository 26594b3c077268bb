/* site.h - a configuration from a few lines of text, for tests.
 *
 * A line is a kind and its attributes: "host name=n1 slots=4 +gpu=2". A word that starts with + is
 * a <resource>, and a comma stands for a space. A line that starts with > is a child of the object
 * before it. A host reports 4 slots and 8G.
 */
#pragma once

#include "qmaster/sched/scheduler.h"

void site_parse(const char *text, ConfigObjectList *objects);

/* Returns NULL, with the error, for a configuration that is wrong. */
Cluster *site_compile(const char *text, GError **error);

/* Adds requests written as "h_rt=60 gpu ?arch=x", where ? makes one soft. */
void site_add_requests(Needs *needs, const char *text);

/* With every host up, and jobs of one task. site_scheduler_free() frees its past too. */
Scheduler *site_scheduler(const char *text, Past **past);
void site_scheduler_free(Scheduler *scheduler, Past *past);
