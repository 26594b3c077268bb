#include "qmaster/config/edit.h"

#include "common/config_object.h"
#include "common/hostlist.h"
#include "common/text.h"
#include "qmaster/config/vocabulary.h"
#include "qmaster/sched/model/cluster.h"

#include <string.h>

static char *identify(const ConfigObject *object)
{
    const char *name = config_object_name(object);
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_strconcat(object->kind, " ", g_str_equal(object->kind, "host") ? lower : name, NULL);
}

static GHashTable *index_objects(const ConfigObjectList *objects)
{
    GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    WIRE_EACH (object, objects) {
        char *key = identify(object);
        if (g_hash_table_contains(index, key)) {
            g_free(key);
        } else {
            g_hash_table_insert(index, key, object);
        }
    }
    return index;
}

static const ConfigObject *look_up(GHashTable *index, const ConfigObject *object)
{
    g_autofree char *key = identify(object);
    return g_hash_table_lookup(index, key);
}

static ConfigObject *add_copy(ConfigObjectList *objects, const ConfigObject *object)
{
    ConfigObject *copy = WIRE_PUSH(objects);
    wire_copy(WIRE(ConfigObject), object, copy);
    return copy;
}

static bool check_count(const ConfigObjectList *objects, GError **error)
{
    enum { MAX_OBJECTS = MAX_LIST - 256 }; /* leaves room for the implicit ones */
    return objects->len <= MAX_OBJECTS ||
           error_set(error, ROTA_ERROR_LIMIT, "the configuration passes the limit of %d objects",
                     MAX_OBJECTS);
}

/* <host name="node[1-64]"> stands for 64 hosts. */
static bool add_expanded(ConfigObjectList *objects, const ConfigObject *object, size_t *bytes,
                         GError **error)
{
    const char *name = config_object_name(object);
    if (vocabulary_kind(object->kind) != KIND_HOST || !strchr(name, '[')) {
        add_copy(objects, object);
        return true;
    }
    g_auto(TextList) names = {0};
    if (!hostlist_expand(name, &names, error)) {
        return vocabulary_blame(object, NULL, error);
    }
    *bytes += xdr_sizeof(WIRE(ConfigObject).code, (void *)object) * names.len;
    if (*bytes > 16 << 20) {
        error_fill(error, ROTA_ERROR_LIMIT, NULL, "these hosts pass the limit of 16 MiB");
        return vocabulary_blame(object, NULL, error);
    }
    WIRE_EACH (one, &names) {
        attributes_set(&add_copy(objects, object)->attributes, "name", *one);
    }
    return check_count(objects, error);
}

static bool normalise(const ConfigObjectList *given, ConfigObjectList *objects, GError **error)
{
    size_t expanded_bytes = 0;
    WIRE_EACH (object, given) {
        if (!add_expanded(objects, object, &expanded_bytes, error)) {
            return false;
        }
    }
    WIRE_EACH (object, objects) {
        if (!vocabulary_complete(object, error)) {
            return false;
        }
        vocabulary_shorten(object);
    }
    g_autoptr(GHashTable) index = index_objects(objects);
    WIRE_EACH (object, objects) {
        const ConfigObject *first = look_up(index, object);
        if (first != object) {
            error_fill(error, ROTA_ERROR_INVALID, NULL, "it is defined twice%s%s",
                       text_is_set(first->origin) ? ", first at " : "", first->origin);
            return vocabulary_blame(object, NULL, error);
        }
    }
    return true;
}

static bool check_removals(const ConfigObjectList *stored, const ConfigObjectList *removals,
                           GError **error)
{
    g_autoptr(GHashTable) index = index_objects(stored);
    WIRE_EACH (object, removals) {
        if (!look_up(index, object)) {
            error_fill(error, ROTA_ERROR_INVALID, NULL, "%s",
                       vocabulary_is_implicit(object) ? "it is built in" : "it does not exist");
            return vocabulary_blame(object, NULL, error);
        }
    }
    return true;
}

static void add_unless_idle(ConfigObjectList *objects, const ConfigObject *object)
{
    bool has_name = text_is_set(config_object_name(object));
    if (!vocabulary_is_implicit(object) || object->attributes.len > has_name ||
        object->children.len > 0) {
        add_copy(objects, object);
    }
}

bool config_edit(const ConfigObjectList *stored, const ConfigEdit *edit, ConfigObjectList *result,
                 GError **error)
{
    g_auto(ConfigObjectList) given = {0};
    if (!normalise(&edit->objects, &given, error) ||
        !check_removals(stored, &edit->removals, error)) {
        return false;
    }

    /* Those that are given take, in their own order, the places of those that they replace. So
     * one class is changed where it stands, and a file of all of them sets their order. */
    config_sort(&given);
    g_autoptr(GHashTable) replacing = index_objects(&given);
    g_autoptr(GHashTable) removed = index_objects(&edit->removals);
    guint next = 0;
    WIRE_EACH (object, stored) {
        bool replaced = look_up(replacing, object);
        while (next < given.len &&
               vocabulary_kind(given.val[next].kind) < vocabulary_kind(object->kind)) {
            add_unless_idle(result, &given.val[next++]);
        }
        if (replaced && next < given.len) {
            add_unless_idle(result, &given.val[next++]);
        } else if (!replaced && !edit->prune && !look_up(removed, object)) {
            add_copy(result, object);
        }
    }
    while (next < given.len) {
        add_unless_idle(result, &given.val[next++]);
    }
    config_sort(result);
    return check_count(result, error);
}

uint64_t config_count_elements(const ConfigObjectList *objects, uint64_t enough)
{
    uint64_t count = 0;
    for (guint i = 0; i < objects->len && count <= enough; i++) {
        const ConfigObject *object = &objects->val[i];
        g_auto(TextList) names = {0};
        if (vocabulary_kind(object->kind) == KIND_HOST) {
            hostlist_expand(config_object_name(object), &names, NULL);
        }
        count += (uint64_t)MAX(names.len, 1) * (1 + object->children.len);
    }
    return count;
}

static int compare_objects(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    const ConfigObject *one = left;
    const ConfigObject *other = right;
    Kind kind = vocabulary_kind(one->kind);
    int order = (int)kind - (int)vocabulary_kind(other->kind);
    if (order != 0 || kind == KIND_CLASS) {
        return order;
    }
    return text_compare_naturally(config_object_name(one), config_object_name(other));
}

void config_sort(ConfigObjectList *objects)
{
    /* This sort is stable. */
    g_qsort_with_data(objects->val, (int)objects->len, sizeof *objects->val, compare_objects, NULL);
}

void config_forget_origins(ConfigObjectList *objects)
{
    WIRE_EACH (object, objects) {
        g_clear_pointer(&object->origin, g_free);
        WIRE_EACH (child, &object->children) {
            g_clear_pointer(&child->origin, g_free);
        }
    }
}

static ConfigObject *duplicate(const ConfigObject *object)
{
    ConfigObject *copy = object ? g_new(ConfigObject, 1) : NULL;
    if (copy) {
        wire_copy(WIRE(ConfigObject), object, copy);
    }
    return copy;
}

/* The class before this one, of those that the other list has too. */
static const char *class_before(const ConfigObjectList *objects, const ConfigObject *object,
                                GHashTable *other)
{
    while (object > objects->val && vocabulary_kind((--object)->kind) == KIND_CLASS) {
        if (look_up(other, object)) {
            return config_object_name(object);
        }
    }
    return "";
}

void config_compare(const ConfigObjectList *before, const ConfigObjectList *after,
                    ConfigChangeList *changes)
{
    g_autoptr(GHashTable) old = index_objects(before);
    g_autoptr(GHashTable) new = index_objects(after);
    WIRE_EACH (object, before) {
        if (!look_up(new, object)) {
            *WIRE_PUSH(changes) = (ConfigChange){duplicate(object), NULL};
        }
    }
    WIRE_EACH (object, after) {
        const ConfigObject *was = look_up(old, object);
        if (!was || !wire_equal(WIRE(ConfigObject), was, object) ||
            !g_str_equal(class_before(before, was, new), class_before(after, object, old))) {
            *WIRE_PUSH(changes) = (ConfigChange){duplicate(was), duplicate(object)};
        }
    }
}

void config_seed(ConfigEdit *edit)
{
    static const struct {
        const char *kind;
        const char *name;
        const char *attributes[3][2];
    } seeds[] = {
        {"userset", USERSET_FOR_RESERVATIONS},
        {"userset", USERSET_FOR_DEADLINES},
        {"userset", "defaultdepartment", {{"department", "true"}}},
        {"hostgroup", "allhosts"},
        {"pe", "smp", {{"allocation", "pe_slots"}}},
        {"pe",
         "mpi",
         {{"allocation", "fill_up"}, {"control-slaves", "true"}, {"job-is-first-task", "false"}}},
        {"queue", "all.q", {{"hosts", "@allhosts"}, {"pes", "smp mpi"}, {"default", "true"}}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(seeds); i++) {
        ConfigObject *object = config_objects_add(&edit->objects, seeds[i].kind, seeds[i].name);
        for (size_t j = 0; j < G_N_ELEMENTS(seeds[i].attributes) && seeds[i].attributes[j][0];
             j++) {
            attributes_set(&object->attributes, seeds[i].attributes[j][0],
                           seeds[i].attributes[j][1]);
        }
    }
}

static int compare_names(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    return text_compare_naturally(*(char *const *)left, *(char *const *)right);
}

void config_join_hosts(const ConfigObjectList *stored, const TextList *names, ConfigEdit *edit)
{
    g_auto(TextList) members = {0};
    const ConfigObject *all = config_objects_find(stored, "hostgroup", "allhosts");
    if (all) {
        hostlist_expand(text_or(attributes_get(&all->attributes, "hosts"), ""), &members, NULL);
    }
    WIRE_EACH (name, names) {
        config_objects_add(&edit->objects, "host", *name);
        text_list_add(&members, *name);
    }
    g_qsort_with_data(members.val, (int)members.len, sizeof *members.val, compare_names, NULL);
    g_autofree char *folded = hostlist_fold(&members);
    if (all && strlen(folded) > MAX_TEXT) {
        g_warning("hostgroup allhosts is at the limit of %d bytes; put new hosts in another group",
                  MAX_TEXT);
    } else if (all) {
        attributes_set(&add_copy(&edit->objects, all)->attributes, "hosts", folded);
    }
}
