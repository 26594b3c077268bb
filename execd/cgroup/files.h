/* files.h - the files and folders of a cgroup file system. */
#pragma once

#include "execd/cgroup/cgroup.h"

/* One that exists will do. */
bool cgroup_file_make_folder(const char *folder, GError **error);

/* The paths of the cgroups in a folder. The caller frees them. */
TextList cgroup_file_children(const char *folder);

/* With O_CLOEXEC. Returns -1 on failure. */
int cgroup_file_open(const char *folder, const char *name, int flags);

/* These keep errno on failure. */
bool cgroup_file_write(const char *folder, const char *name, const char *text, GError **error);
bool cgroup_file_write_number(const char *folder, const char *name, int64_t number, GError **error);
bool cgroup_file_write_ids(const char *folder, const char *name, const IdList *ids, GError **error);

/* Returns "" if it can't be read. The caller frees it. */
char *cgroup_file_read(const char *folder, const char *name);
int64_t cgroup_file_read_number(const char *folder, const char *name);

/* The number on the line "KEY NUMBER" of such a text, or 0. */
int64_t cgroup_file_field(const char *text, const char *key);
