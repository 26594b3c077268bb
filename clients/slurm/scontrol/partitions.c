/* partitions.c - scontrol's keywords that create, change and delete partitions. */
#include "clients/dialect/slurm/values.h"
#include "clients/dialect/values.h"
#include "clients/slurm/scontrol/settings.h"
#include "common/text.h"
#include "common/units.h"

#include <grp.h>

WIRE_DEFINE_AUTO(QueueEffectList)

static char *to_hosts(const char *value, G_GNUC_UNUSED GError **error)
{
    return g_strdup(value_is_one_of(value, "all") ? "@allhosts" : value);
}

static char *to_time(const char *value, GError **error)
{
    int64_t seconds = 0;
    return slurm_parse_duration(value, &seconds, error) ? g_strdup(units_time(seconds).text) : NULL;
}

static char *to_bool(const char *value, GError **error)
{
    bool_t yes = false;
    return value_parse_yes_no(value, &yes, error) ? g_strdup(yes ? "true" : "false") : NULL;
}

/* Slurm's default of 1 is a queue with no priority. */
static char *to_priority(const char *value, GError **error)
{
    int64_t priority = 0;
    return value_parse_integer(value, 1, G_MAXUINT16, &priority, error)
               ? g_strdup_printf("%d", priority > 1 ? (int)priority : 0)
               : NULL;
}

static char *to_closed(const char *state, GError **error)
{
    if (!value_is_one_of(state, "up|down|drain|inactive")) {
        error_fill(error, ROTA_ERROR_INVALID, NULL,
                   "Invalid input: State=%s; it is UP, DOWN, DRAIN or INACTIVE", state);
        return NULL;
    }
    return g_strdup(value_is_one_of(state, "drain|inactive") ? "true" : "false");
}

static char *to_projects(const char *value, GError **error)
{
    return to_words(value_is_one_of(value, "all") ? "" : value, error);
}

/* The members of a userset, for now. */
static char *to_groups(const char *value, GError **error)
{
    g_auto(TextList) groups = {0};
    text_list_add_split(&groups, value_is_one_of(value, "all") ? "" : value, ",");
    g_autoptr(GString) members = g_string_new(NULL);
    WIRE_EACH (group, &groups) {
        if (!getgrnam(*group)) {
            error_fill(error, ROTA_ERROR_INVALID, NULL, "there is no group \"%s\"", *group);
            return NULL;
        }
        g_string_append_printf(members, "%s@%s", members->len ? " " : "", *group);
    }
    return g_strdup(members->str);
}

const KeyRow partition_keys[] = {
    {"PartitionName", 3},
    {"AllowAccounts", 6, "projects", to_projects},
    {"AllowGroups", 6, "users", to_groups},
    {"Default", 7, "default", to_bool},
    {"DefaultTime", 8, "default-runtime", to_time},
    {"DenyAccounts", 5, "excluded-projects", to_words},
    {"MaxTime", 4, "max-runtime", to_time},
    {"Nodes", 1, "hosts", to_hosts},
    {"PriorityJobFactor", 9, "priority", to_priority},
    {"State", 2, "closed", to_closed},
    {0},
};

typedef struct {
    const char *name;
    bool is_new;
    const AttributeList *attributes;
} Update;

/* A queue names usersets and not groups, so each partition has one of its own for AllowGroups. */
static char *userset_of(const char *partition)
{
    return g_strconcat(partition, ".groups", NULL);
}

static void remove_userset(const Config *config, ConfigEdit *edit, const char *partition)
{
    g_autofree char *userset = userset_of(partition);
    if (config_objects_find(&config->objects, "userset", userset)) {
        config_objects_add(&edit->removals, "userset", userset);
    }
}

/* Slurm has one default partition. */
static void clear_other_defaults(const Config *config, ConfigEdit *edit, const char *partition)
{
    WIRE_EACH (object, &config->objects) {
        const char *name = config_object_name(object);
        if (g_str_equal(object->kind, "queue") && !g_str_equal(name, partition) &&
            g_strcmp0(attributes_get(&object->attributes, "default"), "true") == 0) {
            attributes_set(&config_edit_object(edit, config, "queue", name)->attributes, "default",
                           NULL);
        }
    }
}

static bool edit_partition(const Config *config, ConfigEdit *edit, void *data, GError **error)
{
    const Update *update = data;
    if ((config_objects_find(&config->objects, "queue", update->name) != NULL) == update->is_new) {
        return error_set(error, ROTA_ERROR_NO_QUEUE, "queue \"%s\" %s", update->name,
                         update->is_new ? "exists already" : "does not exist");
    }
    ConfigObject *queue = edit_attributes(edit, config, "queue", update->name, update->attributes);
    const char *members = attributes_get(update->attributes, "users");
    if (text_is_set(members)) {
        g_autofree char *userset = userset_of(update->name);
        attributes_set(&queue->attributes, "users", userset);
        attributes_set(&config_edit_object(edit, config, "userset", userset)->attributes, "members",
                       members);
    } else if (members) {
        remove_userset(config, edit, update->name);
    }
    if (g_strcmp0(attributes_get(update->attributes, "default"), "true") == 0) {
        clear_other_defaults(config, edit, update->name);
    }
    return true;
}

bool partition_add(ConfigEdit *edit, const char *name, const AttributeList *attributes,
                   GError **error)
{
    return edit_partition(&(Config){0}, edit, &(Update){name, true, attributes}, error);
}

static bool set_disabled(Client *client, const char *name, bool disabled, GError **error)
{
    QueueControl control = {{1, (char **)&name}, QUEUE_DISABLED, disabled};
    g_auto(QueueEffectList) effects = {0};
    return client_call(client, PROC_CONTROL_QUEUES, &control, &effects, error);
}

static bool change_partition(const Call *call, bool is_new, GError **error)
{
    g_auto(ConfigObject) wanted = {0};
    Update update = {call_value(call, "PartitionName", 3), is_new, &wanted.attributes};
    const char *state = call_value(call, "State", 2);
    if (!read_attributes(call, partition_keys, &wanted.attributes, error)) {
        return false;
    }
    if (!is_new && wanted.attributes.len == 0) {
        return complain(error, "No changes specified");
    }
    return (config_change(call->client, edit_partition, &update, NULL, error) &&
            (!state || set_disabled(call->client, update.name,
                                    value_is_one_of(state, "down|inactive"), error))) ||
           complain_as_slurm(error, is_new ? "Error creating the partition" : "slurm_update error");
}

bool create_partition(const Call *call, GError **error)
{
    return change_partition(call, true, error);
}

bool update_partition(const Call *call, GError **error)
{
    return change_partition(call, false, error);
}

static bool edit_removal(const Config *config, ConfigEdit *edit, void *name, GError **error)
{
    config_objects_add(&edit->removals, "queue", name);
    remove_userset(config, edit, name);
    return config_objects_find(&config->objects, "queue", name) ||
           error_set(error, ROTA_ERROR_NO_QUEUE, "queue \"%s\" does not exist", (char *)name);
}

bool delete_partition(const Call *call, GError **error)
{
    g_autofree char *prefix = g_strconcat("delete_partition ", call->words[0], NULL);
    return config_change(call->client, edit_removal, (char *)call_value(call, "PartitionName", 3),
                         NULL, error) ||
           complain_as_slurm(error, prefix);
}
