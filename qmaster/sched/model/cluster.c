#include "qmaster/sched/model/cluster.h"
#include "common/pattern.h"
#include "common/text.h"
#include "qmaster/sched/model/quota.h"

#include <string.h>

const char *const queue_limit_names[QUEUE_LIMITS] = {
    "s_cpu",  "h_cpu",  "s_fsize", "h_fsize", "s_stack", "h_stack", "s_core",
    "h_core", "s_data", "h_data",  "s_rss",   "h_rss",   "s_vmem",  "h_vmem"};

static guint hash_any_case(const void *name)
{
    guint hash = 0;
    for (const unsigned char *letter = name; *letter; letter++) {
        hash = hash * 33 + (*letter | ('a' - 'A'));
    }
    return hash;
}

static gboolean is_same_any_case(const void *one, const void *other)
{
    return g_ascii_strcasecmp(one, other) == 0;
}

GHashTable *host_table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(hash_any_case, is_same_any_case, g_free, free_value);
}

Cluster *cluster_new(void)
{
    Cluster *cluster = g_new0(Cluster, 1);
    cluster->complexes = complex_set_new();
    cluster->quotas = g_ptr_array_new_with_free_func((GDestroyNotify)quota_free);
    cluster->limit_quotas = g_ptr_array_new_with_free_func((GDestroyNotify)quota_free);
    cluster->host_numbers = host_table_new(NULL);
    cluster->memberships = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return cluster;
}

static void clear_access(Access *access)
{
    g_free(access->allowed);
    g_free(access->excluded);
}

int64_t queue_rules_limit(const QueueRules *rules, const Complex *complex)
{
    if (complex->role == ROLE_RUNTIME || complex->role == ROLE_SOFT_RUNTIME) {
        return value_from_limit(complex->role == ROLE_RUNTIME ? rules->max_runtime_s
                                                              : rules->soft_runtime_s);
    }
    int64_t least = VALUE_INFINITY;
    for (guint i = 0; i < QUEUE_LIMITS; i++) {
        if (i < QUEUE_PROCESS_LIMITS ? complex->role == ROLE_PROCESS_LIMIT &&
                                           g_str_equal(queue_limit_names[i], complex->name)
                                     : complex->role == ROLE_MEMORY) {
            least = MIN(least, value_from_limit(rules->limits[i]));
        }
    }
    return least;
}

void queue_rules_free(QueueRules *rules)
{
    clear_access(&rules->access);
    wire_clear(WIRE(AttributeList), &rules->attributes);
    g_free(rules->pes);
    g_free(rules->load_thresholds.val);
    g_free(rules->suspend_thresholds.val);
    g_free(rules->subordinates.val);
    g_free(rules);
}

static void clear_queue(Queue *queue, guint hosts)
{
    for (guint host = 0; queue->instances && host < hosts; host++) {
        g_free(queue->instances[host].pool.val);
    }
    g_free(queue->instances);
    g_free(queue->hosts);
    g_clear_pointer(&queue->variants, g_ptr_array_unref);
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
        g_free(group->dynamic);
    }
    WIRE_EACH (host, &cluster->hosts) {
        wire_clear(WIRE(TextList), &host->features);
        wire_clear(WIRE(GpuList), &host->gpus);
        g_free(host->cards.val);
        g_free(host->owners);
        g_free(host->pool.val);
        g_free(host->load.val);
        clear_access(&host->access);
    }
    WIRE_EACH (calendar, &cluster->calendars) {
        calendar_clear(calendar);
    }
    WIRE_EACH (project, &cluster->projects) {
        clear_access(&project->access);
        g_free(project->members.val);
    }
    WIRE_EACH (class, &cluster->classes) {
        g_free(class->victims.val);
    }
    g_free(cluster->policy.prices.val);
    clear_access(&cluster->settings.access);
    g_ptr_array_unref(cluster->quotas);
    g_ptr_array_unref(cluster->limit_quotas);
    void *blocks[] = {cluster->classes.val,     cluster->queues.val, cluster->pes.val,
                      cluster->host_groups.val, cluster->hosts.val,  cluster->usersets.val,
                      cluster->calendars.val,   cluster->users.val,  cluster->projects.val,
                      cluster->pool.val,        cluster->load.val,   cluster->owner_sets};
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++) {
        g_free(blocks[i]);
    }
    g_hash_table_unref(cluster->memberships);
    g_hash_table_unref(cluster->host_numbers);
    complex_set_free(cluster->complexes);
    wire_clear(WIRE(ConfigObjectList), &cluster->objects);
    wire_clear(WIRE(ConfigObjectList), &cluster->implied);
    g_free(cluster);
}

Host *cluster_host(const Cluster *cluster, const char *name)
{
    guint found = GPOINTER_TO_UINT(g_hash_table_lookup(cluster->host_numbers, name));
    return found ? &cluster->hosts.val[found - 1] : NULL;
}

/* Every item starts with its name. */
void *cluster_find(void *items, guint count, size_t size, const char *name)
{
    for (guint i = 0; i < count; i++) {
        void *item = (char *)items + i * size;
        if (g_strcmp0(*(const char **)item, name) == 0) {
            return item;
        }
    }
    return NULL;
}

bool cluster_match_queue(const Cluster *cluster, const Queue *queue, const char *pattern,
                         Bitmap *hosts)
{
    const char *at = strchr(pattern, '@');
    g_autofree char *queue_pattern = g_strndup(pattern, strcspn(pattern, "@"));
    if (!pattern_match(text_or(queue_pattern, "*"), queue->name)) {
        return false;
    }
    g_autofree Bitmap *named = at ? bitmap_new(cluster->hosts.len) : bitmap_copy(queue->hosts);
    if (at && at[1] == '@') {
        WIRE_EACH (group, &cluster->host_groups) {
            if (pattern_match(at + 2, group->name)) {
                bitmap_add_all(named, group->hosts);
            }
        }
    } else if (at) {
        BITMAP_EACH (host, queue->hosts, queue->hosts) {
            bitmap_put(named, host, pattern_match_any_case(at + 1, cluster->hosts.val[host].name));
        }
    }
    bitmap_keep_only(named, queue->hosts);
    bitmap_add_all(hosts, named);
    return !at || !bitmap_is_empty(named);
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

bool cluster_is_member(const Cluster *cluster, const Bitmap *membership, const char *userset)
{
    const Userset *set = CLUSTER_FIND(&cluster->usersets, userset);
    return set && bitmap_has(membership, set - cluster->usersets.val);
}

bool access_admits(const Access *access, const Applicant *applicant)
{
    const char *project = text_or(applicant->project, "");
    return (!access->allowed || bitmap_overlaps(access->allowed, applicant->membership)) &&
           !(access->excluded && bitmap_overlaps(access->excluded, applicant->membership)) &&
           (!access->projects || attribute_list_has(access->projects, project)) &&
           !attribute_list_has(access->excluded_projects, project);
}
