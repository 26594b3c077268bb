/* access.h - who is in a userset, and what follows from that. */
#pragma once

#include "clients/gridengine/status/instance.h"
#include "common/config_object.h"

/* A member is a user, or a Unix group as @NAME. */
bool userset_has(const Config *config, const char *userset, const char *user);

/* True if the access lists of the cluster, the host and the queue all admit the user. */
bool instance_admits(const Config *config, const Instance *instance, const char *user);

/* The first department that has the user, or else defaultdepartment. Borrows from `config`. */
const char *user_department(const Config *config, const char *user);
