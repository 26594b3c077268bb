/* cluster.c - scontrol's keywords that change nodes and partitions. */
#include "clients/dialect/slurm/values.h"
#include "clients/dialect/values.h"
#include "clients/report/config_change.h"
#include "clients/slurm/scontrol/keywords.h"
#include "common/hostlist.h"
#include "common/text.h"
#include "common/units.h"

/* Returns an attribute's value, which the caller frees, or NULL with an error. */
typedef char *Conversion(const char *value, GError **error);

typedef struct {
    const char *key;
    size_t least;
    const char *attribute; /* NULL if the key is no part of the configuration */
    Conversion *convert;
} KeyRow;

static char *to_words(const char *value, G_GNUC_UNUSED GError **error)
{
    return g_strdelimit(g_strdup(value), ",", ' ');
}

static char *to_hosts(const char *value, G_GNUC_UNUSED GError **error)
{
    return g_strdup(g_ascii_strcasecmp(value, "all") == 0 ? "@allhosts" : value);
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

static const KeyRow node_keys[] = {
    {"NodeName", 3},
    {"State", 1},
    {"Reason", 1},
    {"ActiveFeatures", 2},
    {"AvailableFeatures", 2, "features", to_words},
    {"Features", 1, "features", to_words},
    {0},
};

static const KeyRow partition_keys[] = {
    {"PartitionName", 3},
    {"Nodes", 1, "hosts", to_hosts},
    {"MaxTime", 4, "max-runtime", to_time},
    {"Default", 7, "default", to_bool},
    {"DefaultTime", 8, "default-runtime", to_time},
    {0},
};

typedef struct {
    const char *kind;
    const char *refusal; /* for a name that does not exist, or, when it is new, that does */
    bool is_new;
    TextList names;
    ConfigObject wanted; /* only its attributes */
} Update;

static void update_clear(Update *update)
{
    wire_clear_TextList(&update->names);
    wire_clear_ConfigObject(&update->wanted);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Update, update_clear)

static bool read_attributes(const Call *call, const KeyRow *keys, AttributeList *attributes,
                            GError **error)
{
    for (guint i = 0; i < call->count; i++) {
        const char *word = call->words[i];
        const KeyRow *row = keys;
        while (row->key && !word_value(word, row->key, row->least)) {
            row++;
        }
        if (!row->key) {
            return complain(error, "Update of this parameter is not supported: %s\nRequest aborted",
                            word);
        }
        if (row->attribute) {
            g_autofree char *value = row->convert(word_value(word, row->key, row->least), error);
            if (!value) {
                return false;
            }
            attributes_set(attributes, row->attribute, value);
        }
    }
    return true;
}

static bool edit_objects(const Config *config, ConfigEdit *edit, void *data, GError **error)
{
    const Update *update = data;
    WIRE_EACH (name, &update->names) {
        if ((config_objects_find(&config->objects, update->kind, *name) != NULL) ==
            update->is_new) {
            return complain(error, "%s", update->refusal);
        }
        ConfigObject *object = config_edit_object(edit, config, update->kind, *name);
        WIRE_EACH (attribute, &update->wanted.attributes) {
            attributes_set(&object->attributes, attribute->name, attribute->value);
        }
    }
    return true;
}

static bool read_state(const Call *call, HostControl *control, GError **error)
{
    g_autofree char *state = g_ascii_strdown(text_or(call_value(call, "State", 1), ""), -1);
    control->reason = (char *)call_value(call, "Reason", 1);
    control->drain = g_str_equal(state, "drain");
    if (control->drain) {
        return text_is_set(control->reason) ||
               complain(
                   error,
                   "You must specify a reason when DOWNING or DRAINING a node. Request denied");
    }
    return g_strv_contains((const char *const[]){"resume", "undrain", "idle", NULL}, state) ||
           complain(error,
                    "Invalid input: State=%s\nRequest aborted\nValid states are: DRAIN (with "
                    "a Reason) RESUME UNDRAIN IDLE",
                    state);
}

static bool control_hosts(const Call *call, const HostControl *control, GError **error)
{
    g_autoptr(GError) cause = NULL;
    return client_call(call->client, PROC_CONTROL_HOSTS, control, NULL, &cause) ||
           complain(error, "slurm_update error: %s",
                    cause->code == ROTA_ERROR_NO_HOST  ? "Invalid node name specified"
                    : cause->code == ROTA_ERROR_DENIED ? "Invalid user id"
                                                       : cause->message);
}

bool update_nodes(const Call *call, GError **error)
{
    g_auto(Update) update = {"host", "slurm_update error: Invalid node name specified"};
    AttributeList *attributes = &update.wanted.attributes;
    if (!hostlist_expand(call_value(call, "NodeName", 3), &update.names, error) ||
        !read_attributes(call, node_keys, attributes, error)) {
        return false;
    }
    const char *active = call_value(call, "ActiveFeatures", 2);
    g_autofree char *active_words = active ? to_words(active, NULL) : NULL;
    if (active && g_strcmp0(active_words, attributes_get(attributes, "features")) != 0) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "all of a node's features are active; set AvailableFeatures");
    }
    HostControl control = {.hosts = update.names};
    bool sets_state = call_value(call, "State", 1) || call_value(call, "Reason", 1);
    if (!sets_state && attributes->len == 0) {
        return complain(error, "No changes specified");
    }
    return (!sets_state || read_state(call, &control, error)) &&
           (attributes->len == 0 ||
            config_change(call->client, edit_objects, &update, NULL, error)) &&
           (!sets_state || control_hosts(call, &control, error));
}

static bool change_partition(const Call *call, bool is_new, GError **error)
{
    g_auto(Update) update = {"queue",
                             is_new ? "Error creating the partition: it already exists"
                                    : "slurm_update error: Invalid partition name specified",
                             is_new};
    text_list_add(&update.names, call_value(call, "PartitionName", 3));
    return read_attributes(call, partition_keys, &update.wanted.attributes, error) &&
           (is_new || update.wanted.attributes.len > 0 ||
            complain(error, "No changes specified")) &&
           config_change(call->client, edit_objects, &update, NULL, error);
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
    return config_objects_find(&config->objects, "queue", name) ||
           complain(error, "delete_partition PartitionName=%s: Invalid partition name specified",
                    (const char *)name);
}

bool delete_partition(const Call *call, GError **error)
{
    return config_change(call->client, edit_removal, (char *)call_value(call, "PartitionName", 3),
                         NULL, error);
}
