/* mark.h - finds a job's processes when their shepherd is dead and they have no cgroup.
 *
 * The mark is the soft limit on file locks. Linux has ignored that limit since 2.4.25, yet it is
 * inherited through fork(), setsid() and an emptied environment, and /proc shows it. It guards
 * against accidents only: a process can change it.
 */
#pragma once

#include "execd/shepherd/account.h"

uint64_t mark_make(void);

/* Marks this process and all that it starts. */
void mark_take(uint64_t mark);

/* Kills the marked processes with the user's rights, and returns once they are gone. */
void mark_kill_all(uint64_t mark, const Account *account);
