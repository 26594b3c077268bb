/* resolve.h - turns the names in an attribute into what they name. A list may be NULL. */
#pragma once

#include "qmaster/sched/model/cluster.h"

/* Makes `sets` if it is NULL and the list is not empty. */
bool resolve_usersets(const Cluster *cluster, const char *list, Bitmap **sets, GError **error);

bool resolve_projects(const Cluster *cluster, const char *list, GError **error);
bool resolve_access(const Cluster *cluster, Access *access, GError **error);

/* Only checks the form: the program is on the hosts. */
bool resolve_hook(const char *what, const char *hook, GError **error);

bool resolve_hosts(Cluster *cluster, const char *list, Bitmap *hosts, GError **error);
bool resolve_host_group(Cluster *cluster, HostGroup *group, GError **error);
