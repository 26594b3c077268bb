/* service.h - the daemon's life: it serves while its spool takes commits, and else has a doorman.
 *
 * Memory runs ahead of the disk. So when a commit fails, all that is in memory is dropped, and read
 * again from a spool that works, as after a crash. One of three does so whenever it comes to lead.
 */
#pragma once

#include "common/error.h"
#include "spool/replica/replica.h"

typedef struct {
    const Site *site;
    const char *address;
    int socket; /* that listens there */
    const char *spool_folder;
    int ready_fd;          /* or -1 */
    Membership membership; /* with no addresses it is alone */
    bool founds;
} ServiceSettings;

/* Returns on SIGTERM or SIGINT. Fails if the spool can't be opened at the start, or can't be read.
 */
bool service_run(const ServiceSettings *settings, GError **error);
