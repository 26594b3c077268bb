/* slurm_partitions.c - PartitionName lines, by scontrol's keys, and preemption between them. */
#include "clients/dialect/values.h"
#include "clients/rota/import/slurm_file.h"
#include "clients/slurm/scontrol/settings.h"
#include "common/hostlist.h"
#include "common/text.h"
#include "common/units.h"

#include <string.h>

/* Slurm names a node set as it does a node. */
static void mark_groups(Cargo *cargo, AttributeList *attributes)
{
    g_auto(TextList) names = {0};
    if (!hostlist_expand(text_or(attributes_get(attributes, "hosts"), ""), &names, NULL)) {
        return;
    }
    WIRE_EACH (object, &cargo->edit.objects) {
        for (guint i = 0; g_str_equal(object->kind, "hostgroup") && i < names.len; i++) {
            if (g_str_equal(names.val[i], config_object_name(object))) {
                g_free(names.val[i]);
                names.val[i] = g_strconcat("@", config_object_name(object), NULL);
            }
        }
    }
    g_autofree char *folded = hostlist_fold(&names);
    attributes_set(attributes, "hosts", folded);
}

/* The accounts themselves are in Slurm's database. */
static void add_projects(Cargo *cargo, const ConfigObject *line, const char *list)
{
    g_auto(TextList) names = {0};
    text_list_add_split(&names, list, " ");
    WIRE_EACH (name, &names) {
        if (!config_objects_find(&cargo->edit.objects, "project", *name)) {
            attributes_set(&cargo_object(cargo, "project", *name)->attributes, "members-only",
                           "true");
            cargo_lose(cargo, "%s: account %s has no users yet; add them with sacctmgr",
                       line->origin, *name);
        }
    }
}

static bool read_partition(ConfigObject *line, const char *name, Cargo *cargo, GError **error)
{
    g_auto(ConfigObject) wanted = {0};
    bool is_shut = value_is_one_of(text_or(slurm_line_get(line, "State"), ""), "down|inactive");
    bool lacks_guard = false;
    for (const KeyRow *row = partition_keys; row->key; row++) {
        g_autofree char *given = slurm_line_take(line, row->key);
        g_autoptr(GError) cause = NULL;
        g_autofree char *value = given && row->attribute ? row->convert(given, &cause) : NULL;
        if (value) {
            attributes_set(&wanted.attributes, row->attribute, value);
        } else if (cause) {
            bool guards = g_str_has_prefix(row->key, "Allow");
            cargo_lose(cargo, "%s: %s=%s is left out%s: %s", line->origin, row->key, given,
                       guards ? ", and the queue is closed" : "", cause->message);
            lacks_guard = lacks_guard || guards;
        }
    }
    if (lacks_guard) {
        attributes_set(&wanted.attributes, "closed", "true");
    }
    if (is_shut) {
        attributes_set(&wanted.attributes, "initial-state", "disabled");
    }
    if (g_strcmp0(attributes_get(&wanted.attributes, "default"), "true") == 0) {
        WIRE_EACH (object, &cargo->edit.objects) { /* the last one wins */
            if (g_str_equal(object->kind, "queue")) {
                attributes_set(&object->attributes, "default", NULL);
            }
        }
    }
    mark_groups(cargo, &wanted.attributes);
    add_projects(cargo, line, attributes_get(&wanted.attributes, "projects"));
    add_projects(cargo, line, attributes_get(&wanted.attributes, "excluded-projects"));
    return partition_add(&cargo->edit, name, &wanted.attributes, error) ||
           slurm_line_blame(line, error);
}

typedef struct {
    char *name;
    int64_t tier;
    int64_t grace_s;
    const char *fate; /* NULL if it is never preempted */
} Tier;

typedef LIST_OF(Tier) TierList;

static const char *fate_of(const char *modes)
{
    static const char *const fates[] = {"requeue", "suspend", "cancel"};
    g_autofree char *lower = g_ascii_strdown(text_or(modes, ""), -1);
    for (size_t i = 0; i < G_N_ELEMENTS(fates); i++) {
        if (strstr(lower, fates[i])) {
            return fates[i];
        }
    }
    return NULL;
}

/* Rota preempts by class. One that preempts is for those who are given it, as it is good in any
 * queue. */
static void add_class(Cargo *cargo, const TierList *tiers, const Tier *tier, bool is_default)
{
    g_auto(TextList) victims = {0};
    WIRE_EACH (other, tiers) {
        if (other->fate && other->tier < tier->tier) {
            text_list_add(&victims, other->name);
        }
    }
    g_autofree char *list = text_list_join(&victims, " ");
    g_autofree char *priority = g_strdup_printf("%" G_GINT64_FORMAT, tier->tier);
    AttributeList *class = &cargo_object(cargo, "class", tier->name)->attributes;
    attributes_set(class, "priority", priority);
    attributes_set(class, "default", is_default ? "true" : NULL);
    attributes_set(class, "users", victims.len > 0 && !is_default ? "listed" : NULL);
    attributes_set(class, "preempt", text_or(list, NULL));
    attributes_set(class, "when-preempted", tier->fate);
    attributes_set(class, "own-grace", tier->grace_s ? units_time(tier->grace_s).text : NULL);
}

static void add_classes(Cargo *cargo, const TierList *tiers)
{
    const Tier *usual = tiers->val;
    WIRE_EACH (tier, tiers) {
        const AttributeList *queue = &cargo_object(cargo, "queue", tier->name)->attributes;
        if (g_strcmp0(attributes_get(queue, "default"), "true") == 0) {
            usual = tier;
            break;
        }
        usual = tier->tier < usual->tier ? tier : usual;
    }
    WIRE_EACH (tier, tiers) {
        add_class(cargo, tiers, tier, tier == usual);
    }
    if (usual) {
        cargo_lose(cargo,
                   "Rota preempts by class, so each partition has a class of its name. A job "
                   "is in %s unless it names another with --qos, and one that preempts must "
                   "first be given to its users with sacctmgr",
                   usual->name);
    }
}

bool slurm_read_partitions(ConfigObjectList *lines, ConfigObject *settings, Cargo *cargo,
                           GError **error)
{
    bool by_tier = value_is_one_of(text_or(slurm_line_get(settings, "PreemptType"), ""),
                                   "preempt/partition_prio");
    g_autofree char *common_mode = by_tier ? slurm_line_take(settings, "PreemptMode") : NULL;
    g_free(by_tier ? slurm_line_take(settings, "PreemptType") : NULL);
    TierList tiers = {0};
    bool read = true;
    WIRE_EACH (line, lines) {
        if (!read || !g_str_equal(line->kind, "partitionname")) {
            continue;
        }
        g_autofree char *name = slurm_line_take(line, "PartitionName");
        read = read_partition(line, name, cargo, error);
        if (read && by_tier) {
            g_autofree char *mode = slurm_line_take(line, "PreemptMode");
            Tier *tier = WIRE_PUSH(&tiers);
            *tier = (Tier){g_strdup(name), 1, 0, fate_of(text_or(mode, common_mode))};
            read = slurm_line_take_number(line, "PriorityTier", &tier->tier, error) &&
                   slurm_line_take_number(line, "GraceTime", &tier->grace_s, error);
        }
    }
    add_classes(cargo, &tiers);
    WIRE_EACH (tier, &tiers) {
        g_free(tier->name);
    }
    g_free(tiers.val);
    return read;
}
