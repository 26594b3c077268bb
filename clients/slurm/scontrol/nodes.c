/* nodes.c - scontrol's keywords that change nodes, and reconfigure. */
#include "clients/dialect/values.h"
#include "clients/slurm/scontrol/settings.h"
#include "common/hostlist.h"
#include "common/text.h"

static const KeyRow keys[] = {
    {"NodeName", 3},
    {"State", 1},
    {"Reason", 1},
    {"ActiveFeatures", 2},
    {"AvailableFeatures", 2, "features", to_words},
    {"Features", 1, "features", to_words},
    {0},
};

typedef struct {
    TextList names;
    ConfigObject wanted; /* only its attributes */
} Update;

static void update_clear(Update *update)
{
    wire_clear_TextList(&update->names);
    wire_clear_ConfigObject(&update->wanted);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Update, update_clear)

static bool edit_hosts(const Config *config, ConfigEdit *edit, void *data, GError **error)
{
    const Update *update = data;
    WIRE_EACH (name, &update->names) {
        if (!config_objects_find(&config->objects, "host", *name)) {
            return error_set(error, ROTA_ERROR_NO_HOST, "there is no host \"%s\"", *name);
        }
        edit_attributes(edit, config, "host", *name, &update->wanted.attributes);
    }
    return true;
}

bool expand_nodes(Client *client, const char *text, TextList *names, GError **error)
{
    if (!value_is_one_of(text, "all")) {
        return hostlist_expand(text, names, error);
    }
    g_auto(ClusterView) cluster = {0};
    bool fetched = client_call(client, PROC_GET_CLUSTER, NULL, &cluster, error);
    WIRE_EACH (host, &cluster.hosts) {
        text_list_add(names, host->name);
    }
    return fetched;
}

static bool read_state(const Call *call, HostControl *control, GError **error)
{
    const char *state = text_or(call_value(call, "State", 1), "");
    control->reason = (char *)call_value(call, "Reason", 1);
    control->down = value_is_one_of(state, "down");
    control->drain = control->down || value_is_one_of(state, "drain");
    if (control->drain) {
        return text_is_set(control->reason) ||
               complain(
                   error,
                   "You must specify a reason when DOWNING or DRAINING a node. Request denied");
    }
    return value_is_one_of(state, "resume|undrain|idle") ||
           complain(error,
                    "Invalid input: State=%s\nRequest aborted\nValid states are: DRAIN DOWN (both "
                    "with a Reason) RESUME UNDRAIN IDLE POWER_UP POWER_DOWN",
                    state);
}

bool update_nodes(const Call *call, GError **error)
{
    g_auto(Update) update = {0};
    AttributeList *attributes = &update.wanted.attributes;
    if (!read_attributes(call, keys, attributes, error) ||
        !expand_nodes(call->client, call_value(call, "NodeName", 3), &update.names, error)) {
        return false;
    }
    if (update.names.len == 0) {
        return complain(error, "slurm_update error: Invalid node name specified");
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
    const char *state = text_or(call_value(call, "State", 1), "");
    const PowerControl power = {
        value_is_one_of(state, "power_up") ? POWER_START_HOSTS : POWER_STOP_HOSTS, update.names};
    const bool sets_power = value_is_one_of(state, "power_up|power_down");
    if (sets_state && !sets_power && !read_state(call, &control, error)) {
        return false;
    }
    return ((attributes->len == 0 ||
             config_change(call->client, edit_hosts, &update, NULL, error)) &&
            (!sets_state ||
             (sets_power
                  ? client_call(call->client, PROC_CONTROL_POWER, &power, NULL, error)
                  : client_call(call->client, PROC_CONTROL_HOSTS, &control, NULL, error)))) ||
           complain_as_slurm(error, "slurm_update error");
}

/* Every change is in force already. The empty one tells whether the caller may make any. */
bool reconfigure(const Call *call, GError **error)
{
    g_auto(ConfigChangeList) changes = {0};
    return client_call(call->client, PROC_EDIT_CONFIG, &(ConfigEdit){0}, &changes, error) ||
           complain_as_slurm(error, "slurm_reconfigure error");
}
