/* process.h - this machine's processes, as /proc shows them. */
#pragma once

#include "common/error.h"

#include <sys/types.h>

typedef struct {
    pid_t pid;
    pid_t parent;
    pid_t group;
    bool zombie;
    guint64 start_ticks; /* tells it from a later process with the same id */

    gint64 user_ticks; /* these three with those of the children that it has reaped */
    gint64 system_ticks;
    gint64 major_faults;
    gint64 resident_pages;
} Process;

/* Returns an array of Process, which the caller frees. */
GArray *process_list(void);

/* The same of those below one. */
GArray *process_descendants(pid_t ancestor);

/* False if the process is gone, even if another has its id now, or if it may not be signalled. */
bool process_signal(const Process *process, int signal);

/* Signals all below this process, but for the members of `spared_group` if that is not 0. Only a
 * subreaper keeps its orphans below it. */
void process_signal_descendants(int signal, pid_t spared_group);

/* What a process has read and written, with the children that it has reaped. */
typedef struct {
    gint64 read_bytes; /* by system calls */
    gint64 written_bytes;
    gint64 blocks_in; /* of 512 bytes, from storage */
    gint64 blocks_out;
} ProcessTraffic;

ProcessTraffic process_traffic(pid_t pid);

/* That of the children alone, for a process with one thread. It may be read again and again. */
typedef struct {
    int own;
    int all;
    bool is_self;
} ReapedTraffic;

ReapedTraffic process_reaped_open(pid_t pid);
ProcessTraffic process_reaped_read(const ReapedTraffic *reaped);
void process_reaped_close(const ReapedTraffic *reaped);

/* The folder that holds the running program. The caller frees it. */
char *process_program_folder(void);

/* For a daemon that root starts. `user` is a name or a uid. */
bool process_find_user(const char *user, uid_t *uid, gid_t *gid, GError **error);
bool process_become(const char *user, uid_t uid, gid_t gid, GError **error);

/* Raises this process's limit on open files as far as it may. */
void process_allow_many_files(void);
