/* local_cluster.h - a whole cluster on this machine, kept in one folder.
 *
 * A sandbox and `rota up` differ only in where the folder lies and in what the hosts offer.
 */
#pragma once

#include "common/error.h"
#include "common/wire.h"

enum { LOCAL_MAX_HOSTS = 512, LOCAL_MAX_MASTERS = 3 };

typedef struct {
    char *folder;
    char *address;  /* the qmaster's, or those of three with commas between */
    char *replicas; /* likewise where those listen for each other, or NULL */
    char *munge_socket;
    char *service_user;
    int hosts;
    int dynamic; /* of those the last, which are not started at first; only its maker knows */
    int slots;   /* on each; 0 if the one host is this machine as it is */
} LocalCluster;

/* Chooses ports, and writes the description and a MUNGE key into a folder that exists. */
LocalCluster *local_cluster_create(const char *folder, int masters, int hosts, int slots,
                                   GError **error);

/* Fails with ROTA_ERROR_UNREACHABLE if the folder holds no cluster. */
LocalCluster *local_cluster_load(const char *folder, GError **error);

void local_cluster_free(LocalCluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LocalCluster, local_cluster_free)

/* Where `rota up` keeps this user's cluster. The caller frees it. */
char *local_cluster_lasting_folder(void);

/* Appends NAME=VALUE for each variable that leads to the cluster. PATH holds Rota's programs. */
void local_cluster_variables(const LocalCluster *cluster, TextList *variables);

/* Sets those variables in this process, with the programs put before the present PATH. */
void local_cluster_enter(const LocalCluster *cluster);
