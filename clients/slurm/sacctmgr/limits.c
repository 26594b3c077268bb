/* limits.c - Slurm's limits on TRES, as items of the configuration's lists of limits. */
#include "clients/dialect/slurm/values.h"
#include "clients/dialect/values.h"
#include "clients/slurm/sacctmgr/keys.h"
#include "common/text.h"
#include "common/units.h"

/* In the order in which they are shown. */
static const struct {
    const char *tres;
    const char *complex;
} built_in[] = {{"cpu", "slots"}, {"mem", "h_data"}, {"node", "hosts"}};

enum { BUILT_IN = G_N_ELEMENTS(built_in) };

static void read_limits(const char *list, AttributeList *limits)
{
    g_auto(TextList) items = {0};
    text_list_add_split(&items, list, " ");
    WIRE_EACH (item, &items) {
        g_auto(GStrv) pair = g_strsplit(*item, "=", 2);
        attributes_set(limits, pair[0], text_or(pair[1], ""));
    }
}

static bool store_one(const char *attribute, const char *complex, const char *value,
                      AttributeList *attributes, GError **error)
{
    int64_t amount = 0;
    bool is_memory = g_str_equal(complex, "h_data");
    int64_t most = g_str_has_prefix(complex, "slot-minutes") ? G_MAXINT64 / 60000 : G_MAXINT32;
    bool clears = g_str_equal(value, "-1");
    if (!clears && !(is_memory ? slurm_parse_memory(value, &amount, error)
                               : value_parse_integer(value, 0, most, &amount, error))) {
        return false;
    }
    g_auto(AttributeList) limits = {0};
    read_limits(attributes_get(attributes, attribute), &limits);
    attributes_set(&limits, complex, clears ? NULL : is_memory ? units_memory(amount).text : value);
    g_autoptr(GString) list = g_string_new(NULL);
    WIRE_EACH (limit, &limits) {
        g_string_append_printf(list, "%s%s=%s", list->len ? " " : "", limit->name, limit->value);
    }
    attributes_set(attributes, attribute, text_or(list->str, NULL));
    return true;
}

/* NULL if the key can't limit such a TRES. */
static const char *complex_of(const Key *key, const char *tres)
{
    if (key->kind == KEY_MINUTES) {
        return value_is_one_of(tres, "cpu") ? key->complex : NULL;
    }
    for (size_t i = 0; i < BUILT_IN; i++) {
        if (value_is_one_of(tres, built_in[i].tres)) {
            return built_in[i].complex;
        }
    }
    const char *slash = strchr(tres, '/');
    return slash ? slash + 1 : NULL;
}

bool limit_store(const Key *key, const char *value, AttributeList *attributes, GError **error)
{
    if (key->kind == KEY_RESOURCE) {
        return store_one(key->attribute, key->complex, value, attributes, error);
    }
    g_auto(TextList) items = {0};
    text_list_add_split(&items, value, ",");
    WIRE_EACH (item, &items) {
        g_auto(GStrv) pair = g_strsplit(*item, "=", 2);
        const char *complex = complex_of(key, pair[0]);
        if (!complex || !pair[1]) {
            return error_set(error, ROTA_ERROR_INVALID, "\"%s\" can't be limited; write %s", *item,
                             key->kind == KEY_MINUTES
                                 ? "cpu=MINUTES"
                                 : "cpu=N, mem=SIZE, node=N, gres/NAME=N or license/NAME=N");
        }
        if (!store_one(key->attribute, complex, pair[1], attributes, error)) {
            return false;
        }
    }
    return true;
}

static size_t rank_of(const char *complex)
{
    size_t rank = 0;
    while (rank < BUILT_IN && !g_str_equal(built_in[rank].complex, complex)) {
        rank++;
    }
    return rank;
}

char *tres_name(const char *complex, const Config *config)
{
    size_t rank = rank_of(complex);
    if (rank < BUILT_IN) {
        return g_strdup(built_in[rank].tres);
    }
    const ConfigObject *object = config_objects_find(&config->objects, "complex", complex);
    bool by_job =
        object && g_strcmp0(attributes_get(&object->attributes, "consumable"), "job") == 0;
    return g_strconcat(by_job ? "license/" : "gres/", complex, NULL);
}

char *limit_format(const Key *key, const char *list, const Config *config)
{
    g_auto(AttributeList) limits = {0};
    read_limits(list, &limits);
    if (key->complex) {
        const char *value = attributes_get(&limits, key->complex);
        return value ? g_strconcat(key->kind == KEY_MINUTES ? "cpu=" : "", value, NULL) : NULL;
    }
    g_auto(TextList) items = {0};
    for (size_t rank = 0; rank <= BUILT_IN; rank++) {
        WIRE_EACH (limit, &limits) {
            if (rank_of(limit->name) == rank &&
                !value_is_one_of(limit->name, "jobs|slot-minutes|slot-minutes-used")) {
                g_autofree char *name = tres_name(limit->name, config);
                *WIRE_PUSH(&items) = g_strconcat(name, "=", limit->value, NULL);
            }
        }
    }
    return items.len > 0 ? text_list_join(&items, ",") : NULL;
}
