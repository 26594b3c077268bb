#include "qmaster/sched/cluster.h"

Cluster *cluster_new(void)
{
    Cluster *cluster = g_new0(Cluster, 1);
    cluster->complexes = complex_set_new();
    cluster->host_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    cluster->memberships = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return cluster;
}

static void clear_access(Access *access)
{
    g_free(access->allowed);
    g_free(access->excluded);
}

static void clear_queue(Queue *queue, guint hosts)
{
    for (guint host = 0; queue->pools && host < hosts; host++) {
        g_free(queue->pools[host].val);
    }
    g_free(queue->pools);
    g_free(queue->pes);
    g_free(queue->hosts);
    clear_access(&queue->access);
}

void cluster_free(Cluster *cluster)
{
    if (!cluster) {
        return;
    }
    WIRE_EACH (queue, &cluster->queues) {
        clear_queue(queue, cluster->hosts.len);
    }
    WIRE_EACH (offer, &cluster->pes) {
        clear_access(&offer->access);
        g_free(offer->pool.val);
    }
    WIRE_EACH (group, &cluster->host_groups) {
        g_free(group->hosts);
    }
    WIRE_EACH (host, &cluster->hosts) {
        wire_clear(WIRE(TextList), &host->features);
        g_free(host->owners);
        g_free(host->pool.val);
    }
    void *blocks[] = {cluster->classes.val,     cluster->queues.val, cluster->pes.val,
                      cluster->host_groups.val, cluster->hosts.val,  cluster->usersets.val,
                      cluster->pool.val,        cluster->owner_sets};
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++) {
        g_free(blocks[i]);
    }
    g_hash_table_unref(cluster->memberships);
    g_hash_table_unref(cluster->host_numbers);
    complex_set_free(cluster->complexes);
    wire_clear(WIRE(ConfigObjectList), &cluster->objects);
    g_free(cluster);
}

Host *cluster_host(const Cluster *cluster, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    guint found = GPOINTER_TO_UINT(g_hash_table_lookup(cluster->host_numbers, lower));
    return found ? &cluster->hosts.val[found - 1] : NULL;
}

Queue *cluster_queue(const Cluster *cluster, const char *name)
{
    WIRE_EACH (queue, &cluster->queues) {
        if (g_strcmp0(queue->name, name) == 0) {
            return queue;
        }
    }
    return NULL;
}

PeOffer *cluster_pe(const Cluster *cluster, const char *name)
{
    WIRE_EACH (offer, &cluster->pes) {
        if (g_strcmp0(offer->pe.name, name) == 0) {
            return offer;
        }
    }
    return NULL;
}

const JobClass *cluster_class(const Cluster *cluster, const char *name)
{
    WIRE_EACH (class, &cluster->classes) {
        if (g_strcmp0(class->name, name) == 0) {
            return class;
        }
    }
    return NULL;
}

static void add_member(const Cluster *cluster, const char *member, Bitmap *membership)
{
    const Bitmap *sets = g_hash_table_lookup(cluster->memberships, member);
    if (sets) {
        bitmap_add_all(membership, sets);
    }
}

Bitmap *cluster_membership(const Cluster *cluster, const char *user, const TextList *groups)
{
    Bitmap *membership = bitmap_new(cluster->usersets.len);
    add_member(cluster, user, membership);
    WIRE_EACH (group, groups) {
        char member[MAX_NAME + 2] = "@";
        g_strlcat(member, *group, sizeof member);
        add_member(cluster, member, membership);
    }
    return membership;
}

bool access_admits(const Access *access, const Bitmap *membership)
{
    return (!access->allowed || bitmap_overlaps(access->allowed, membership)) &&
           !(access->excluded && bitmap_overlaps(access->excluded, membership));
}
