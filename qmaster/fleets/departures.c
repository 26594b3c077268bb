#include "qmaster/fleets/departures.h"

#include "common/config_object.h"
#include "common/hostlist.h"
#include "common/text.h"
#include "qmaster/fleets/power.h"
#include "qmaster/reconfigure.h"

/* An admin has said nothing of it, here or in a group. */
static bool is_unclaimed(const Cluster *cluster, const ConfigObject *object)
{
    const guint host =
        cluster_host_number(cluster, cluster_host(cluster, config_object_name(object)));
    bool is_grouped = false;
    WIRE_EACH (group, &cluster->host_groups) {
        is_grouped |= bitmap_has(group->hosts, host) && !g_str_equal(group->name, "allhosts");
    }
    return object->attributes.len == 1 && object->children.len == 0 && !is_grouped;
}

static void leave_all_hosts(const ConfigObjectList *stored, const TextList *gone, ConfigEdit *edit)
{
    const ConfigObject *all = config_objects_find(stored, "hostgroup", "allhosts");
    if (!all) {
        return;
    }
    g_autoptr(GHashTable) leaving = host_table_new(NULL);
    WIRE_EACH (name, gone) {
        g_hash_table_add(leaving, g_strdup(*name));
    }
    g_auto(TextList) members = {0};
    g_auto(TextList) left = {0};
    hostlist_expand(text_or(attributes_get(&all->attributes, "hosts"), ""), &members, NULL);
    WIRE_EACH (member, &members) {
        if (!g_hash_table_contains(leaving, *member)) {
            text_list_add(&left, *member);
        }
    }
    g_autofree char *folded = hostlist_fold(&left);
    wire_copy(WIRE(ConfigObject), all, WIRE_PUSH(&edit->objects));
    attributes_set(&edit->objects.val->attributes, "hosts", folded);
}

static bool forget(Qmaster *qmaster, const TextList *gone)
{
    g_auto(ConfigEdit) edit = {0};
    g_auto(ConfigChangeList) changes = {0};
    WIRE_EACH (name, gone) {
        config_objects_add(&edit.removals, "host", *name);
    }
    leave_all_hosts(&qmaster->config.objects, gone, &edit);
    g_autofree char *names = hostlist_fold(gone);
    g_autoptr(GError) error = NULL;
    if (!reconfigure_edit(qmaster, &edit, &changes, &error)) {
        g_message("can't forget %s: %s", names, error->message);
        return false;
    }
    g_message("forgot %s, after forget-hosts-after", names);
    return true;
}

void departures_tend(Qmaster *qmaster)
{
    const Cluster *cluster = qmaster_cluster(qmaster);
    const int64_t after_s = cluster->settings.forget_hosts_s;
    g_auto(TextList) gone = {0};
    for (guint i = 0; after_s != UNLIMITED && i < qmaster->config.objects.len; i++) {
        const ConfigObject *object = &qmaster->config.objects.val[i];
        const Node *node = g_str_equal(object->kind, "host")
                               ? nodes_get(qmaster->nodes, config_object_name(object))
                               : NULL;
        if (node && !node->connection && text_is_set(node->record.incarnation) &&
            !node->record.drain && !power_has_jobs(node) && is_unclaimed(cluster, object) &&
            fleets_is_over(qmaster->fleets,
                           MAX(node->heard_monotonic_us, node->needed_monotonic_us), after_s)) {
            text_list_add(&gone, config_object_name(object));
        }
    }
    /* One that a queue or a quota names is needed, and must not keep the others. */
    if (gone.len > 0 && !forget(qmaster, &gone)) {
        WIRE_EACH (name, &gone) {
            if (gone.len == 1 || !forget(qmaster, &(TextList){1, name})) {
                nodes_get(qmaster->nodes, *name)->needed_monotonic_us = INT64_MAX / 2;
            }
        }
    }
}
