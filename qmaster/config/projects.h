/* projects.h - compiles projects, their members and users, with what each is entitled to. */
#pragma once

#include "qmaster/sched/model/cluster.h"

bool projects_link(Cluster *cluster, Project *project, const ConfigObject *object,
                   const ConfigChild **at_fault, GError **error);
bool projects_link_user(Cluster *cluster, User *user, GError **error);
