/* disk_guard.h - stands between Berkeley DB and the disk, so that a failure there lasts.
 *
 * Berkeley DB's hooks take no argument, so this is the process's state. It has one store open at a
 * time.
 */
#pragma once

/* Installs the hooks, and forgets an earlier store's failure. */
void disk_guard_start(void);

/* Notes a status of Berkeley DB's, or an errno. After one that is not 0, nothing more is written.
 */
void disk_guard_note(int status);

/* The first of those, or 0. */
int disk_guard_failure(void);
