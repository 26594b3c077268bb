/* spare_scratch.h - a TMPDIR that its job has left as it found it, kept for the user's next.
 *
 * A new name costs a file system far less than a new folder. In between, the folder is the
 * daemon's own and has a name of its own.
 */
#pragma once

#include "execd/shepherd/account.h"

#include <sys/stat.h>

/* Zeroed, it holds none. */
typedef struct {
    bool is_open;
    int fd;
    struct stat as_made;
    int flags;
    char *aside; /* its path between two jobs */
} SpareScratch;

/* Moves it to `path` and gives it to the user. If that can't be, it is removed. */
bool spare_scratch_take(SpareScratch *spare, const char *path, const Account *account);

/* Notes a folder that was just made, and is not yet the user's. */
void spare_scratch_note(SpareScratch *spare, const char *path);

/* Returns false, and leaves the folder where it is, unless it is empty and as it was made. */
bool spare_scratch_put(SpareScratch *spare, const char *path, const Account *account);

void spare_scratch_remove(SpareScratch *spare);
