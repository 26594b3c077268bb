/* site.h - where the cluster is and whom to trust.
 *
 * Each setting comes from its variable, else from a one-line file in ~/.config/rota, else from one
 * in the system's configuration folder:
 *
 *     ROTA_QMASTER        qmaster        host[:port][,host[:port]]
 *     ROTA_MUNGE_SOCKET   munge-socket   MUNGE's own default
 *     ROTA_SERVICE_USER   service-user   rota; a name or a uid
 */
#pragma once

#include "common/error.h"

#include <netdb.h>
#include <sys/types.h>

/* The name under which commands and jobs know the cluster. */
#define CLUSTER_NAME "rota"

#define SITE_DEFAULT_PORT "6446"

typedef struct {
    GStrv qmasters;     /* may be empty */
    char *munge_socket; /* NULL for the default */
    char *service_user;
} Site;

Site *site_load(void);
void site_free(Site *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Site, site_free)

/* Fails, saying how to set it, if no qmaster is named. */
bool site_check_qmaster(const Site *site, GError **error);

/* True for root, for the service user and for this process's own user. May look up a name. */
bool site_trusts_qmaster(const Site *site, uid_t uid);

/* A host's built-in arch, such as lx-amd64, from what uname calls its machine. Never freed. */
const char *site_architecture(const char *machine);
const char *site_own_architecture(void);

typedef struct addrinfo AddressList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressList, freeaddrinfo)

/* Returns the colon before the port, or NULL. */
const char *site_find_port(const char *address);

/* An address without its port. The caller frees it. */
char *site_host(const char *address);

/* Looks up host[:port] or [IPv6][:port]. With no host it gives the address to listen on all. */
AddressList *site_resolve(const char *address, GError **error);

/* Every host may call at once. The kernel cuts it to net.core.somaxconn. */
enum { SITE_BACKLOG = 65535 };

/* Returns a socket that listens at such an address, or -1. */
int site_listen(const char *address, GError **error);

/* "cgroup-v1", "cgroup-v2" or "subreaper". */
const char *site_containment(Containment kind);
