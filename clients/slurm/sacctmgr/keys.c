#include "clients/slurm/sacctmgr/keys.h"

#include "clients/dialect/slurm/values.h"
#include "clients/dialect/values.h"
#include "clients/slurm/status/notation.h"
#include "common/text.h"
#include "common/units.h"

#include <stdio.h>

/* clang-format off */
static const Key keys[] = {
    {"Account Acct",      IN_ANY,         KEY_ROW,      "account",         NULL,     "Account", 10},
    {"User",              IN_ANY,         KEY_ROW,      "user",            NULL,     "User", 10},
    {"Cluster",           IN_ANY,         KEY_ROW,      "cluster",         NULL,     "Cluster", 10},
    {"Name",              IN_ANY,         KEY_ROW,      "name",            NULL,     "Name", 10},
    {"Type",              IN_ANY,         KEY_ROW,      "type",            NULL,     "Type", 8},
    {"ID",                IN_ANY,         KEY_ROW,      "id",              NULL,     "ID", 6},
    {"Description",       IN_PROJECT | IN_CLASS, KEY_TEXT, "description",  NULL,     "Descr", 20},
    {"Organization",      IN_PROJECT,     KEY_TEXT,     "organization",    NULL,     "Org", 20},
    {"DefaultAccount",    IN_USER,        KEY_NAME,     "default-project", NULL,     "Def Acct", 10},
    {"AdminLevel",        IN_USER,        KEY_ADMIN,    NULL,              NULL,     "Admin", 9},
    {"Fairshare Shares",  IN_ASSOCIATION, KEY_SHARES,   "shares",          NULL,     "Share", 9},
    {"Flags",             IN_CLASS,       KEY_FLAGS,    "strict",          NULL,     "Flags", 40},
    {"GrpJobs",           IN_BOTH,        KEY_RESOURCE, "limits",          "jobs",   "GrpJobs", 7},
    {"GrpTRES",           IN_BOTH,        KEY_TRES,     "limits",          NULL,     "GrpTRES", 13},
    {"GrpCPUs",           IN_BOTH,        KEY_RESOURCE, "limits",          "slots",  "GrpCPUs", 8},
    {"GrpMemory",         IN_BOTH,        KEY_RESOURCE, "limits",          "h_data", "GrpMem", 7},
    {"MaxJobs",           IN_ASSOCIATION, KEY_RESOURCE, "user-limits",     "jobs",   "MaxJobs", 7},
    {"MaxJobsPerUser MaxJobsPU", IN_CLASS, KEY_RESOURCE, "user-limits",    "jobs",   "MaxJobsPU", 9},
    {"MaxJobsPerAccount MaxJobsPA", IN_CLASS, KEY_RESOURCE, "project-limits", "jobs", "MaxJobsPA", 9},
    {"GrpSubmitJobs",     IN_BOTH,        KEY_COUNT,    "max-jobs",        NULL,     "GrpSubmit", 9},
    {"MaxSubmitJobs",     IN_ASSOCIATION, KEY_COUNT,    "max-jobs-per-user", NULL,   "MaxSubmit", 9},
    {"MaxSubmitJobsPerUser MaxSubmitPU", IN_CLASS, KEY_COUNT, "max-jobs-per-user", NULL, "MaxSubmitPU", 11},
    {"MaxSubmitJobsPerAccount MaxSubmitPA", IN_CLASS, KEY_COUNT, "max-jobs-per-project", NULL, "MaxSubmitPA", 11},
    {"MaxTRESPerJob",     IN_BOTH,        KEY_TRES,     "job-limits",      NULL,     "MaxTRES", 13},
    {"MaxCPUsPerJob",     IN_BOTH,        KEY_RESOURCE, "job-limits",      "slots",  "MaxCPUs", 8},
    {"MaxTRESPerUser MaxTRESPU", IN_CLASS, KEY_TRES,    "user-limits",     NULL,     "MaxTRESPU", 13},
    {"MaxCPUsPerUser MaxCPUsPU", IN_CLASS, KEY_RESOURCE, "user-limits",    "slots",  "MaxCPUsPU", 9},
    {"MaxTRESPerAccount MaxTRESPA", IN_CLASS, KEY_TRES, "project-limits",  NULL,     "MaxTRESPA", 13},
    {"MaxWall MaxWallDurationPerJob", IN_BOTH, KEY_TIME, "max-runtime",    NULL,     "MaxWall", 11},
    {"Parent ParentName", IN_PROJECT,     KEY_NAME,     "parent",          NULL,     "ParentName", 10},
    {"Priority",          IN_CLASS,       KEY_NUMBER,   "priority",        NULL,     "Priority", 10},
    {"QOS QosLevel",      IN_ASSOCIATION, KEY_QOS_LIST, "classes",         NULL,     "QOS", 20},
    {"DefaultQOS",        IN_ASSOCIATION, KEY_NAME,     "default-class",   NULL,     "Def QOS", 9},

    {"ControlHost",       IN_ANY,         KEY_ROW,      "host",            NULL,     "ControlHost", 15},
    {"ControlPort",       IN_ANY,         KEY_ROW,      "port",            NULL,     "ControlPort", 12},
    {"RPC",               IN_ANY,         KEY_FIXED,    NULL,              NULL,     "RPC", 5},
    {"Partition",         IN_ANY,         KEY_FIXED,    NULL,              NULL,     "Partition", 10},
    {"Priority",          IN_ANY,         KEY_FIXED,    NULL,              NULL,     "Priority", 10},
    {"Coordinators",      IN_ANY,         KEY_FIXED,    NULL,              NULL,     "Coord Accounts", 20},
    {"DefaultWCKey",      IN_ANY,         KEY_FIXED,    NULL,              NULL,     "Def WCKey", 10},
    {"GraceTime",         IN_CLASS,       KEY_FIXED,    "00:00:00",        NULL,     "GraceTime", 10},
    {"Preempt",           IN_CLASS,       KEY_FIXED,    NULL,              NULL,     "Preempt", 10},
    {"PreemptExemptTime", IN_CLASS,       KEY_FIXED,    NULL,              NULL,     "PreemptExemptTime", 19},
    {"PreemptMode",       IN_CLASS,       KEY_FIXED,    "cluster",         NULL,     "PreemptMode", 11},
    {"UsageThreshold",    IN_CLASS,       KEY_FIXED,    NULL,              NULL,     "UsageThres", 10},
    {"UsageFactor",       IN_CLASS,       KEY_FIXED,    "1.000000",        NULL,     "UsageFactor", 11},
    {"GrpNodes",          IN_ANY,         KEY_FIXED,    NULL,              NULL,     "GrpNodes", 8},
    {"GrpWall",           IN_ANY,         KEY_FIXED,    NULL,              NULL,     "GrpWall", 11},
    {"GrpCPUMins",        IN_ANY,         KEY_FIXED,    NULL,              NULL,     "GrpCPUMins", 11},
    {"GrpTRESMins",       IN_ANY,         KEY_FIXED,    NULL,              NULL,     "GrpTRESMins", 13},
    {"GrpTRESRunMins",    IN_ANY,         KEY_FIXED,    NULL,              NULL,     "GrpTRESRunMins", 13},
    {"MaxNodesPerJob",    IN_ANY,         KEY_FIXED,    NULL,              NULL,     "MaxNodes", 8},
    {"MaxCPUMinsPerJob",  IN_ANY,         KEY_FIXED,    NULL,              NULL,     "MaxCPUMins", 11},
    {"MaxTRESMinsPerJob", IN_ANY,         KEY_FIXED,    NULL,              NULL,     "MaxTRESMins", 13},
    {"MaxTRESPerNode",    IN_ANY,         KEY_FIXED,    NULL,              NULL,     "MaxTRESPerNode", 14},
    {"MinTRESPerJob",     IN_CLASS,       KEY_FIXED,    NULL,              NULL,     "MinTRES", 13},
};
/* clang-format on */

const Key *key_find(const char *word, Holder holders)
{
    for (const Key *key = keys; key < keys + G_N_ELEMENTS(keys); key++) {
        g_auto(GStrv) names = g_strsplit(key->names, " ", -1);
        for (char **name = names; *name && *word && (key->holders & holders); name++) {
            if (g_ascii_strncasecmp(word, *name, strlen(word)) == 0) {
                return key;
            }
        }
    }
    return NULL;
}

void keys_print_help(void)
{
    for (int refused = 0; refused <= 1; refused++) {
        puts(refused ? "\nKeys that are shown empty, and refused if set:" : "\nKeys:");
        for (const Key *key = keys; key < keys + G_N_ELEMENTS(keys); key++) {
            if ((key->kind == KEY_FIXED) == refused) {
                printf("  %s\n", key->names);
            }
        }
    }
}

/* ---- Lists of limits, like "slots=8 jobs=2" ---- */

static void read_limits(const char *list, AttributeList *limits)
{
    g_auto(TextList) items = {0};
    text_list_add_split(&items, list, " ");
    WIRE_EACH (item, &items) {
        g_auto(GStrv) pair = g_strsplit(*item, "=", 2);
        attributes_set(limits, pair[0], text_or(pair[1], ""));
    }
}

static bool store_limit(const char *attribute, const char *complex, const char *value,
                        AttributeList *attributes, GError **error)
{
    int64_t amount = 0;
    bool is_memory = g_str_equal(complex, "h_data");
    bool clears = g_str_equal(value, "-1");
    if (!clears && !(is_memory ? slurm_parse_memory(value, &amount, error)
                               : value_parse_integer(value, 0, G_MAXINT32, &amount, error))) {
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

static bool store_tres(const Key *key, const char *value, AttributeList *attributes, GError **error)
{
    g_auto(TextList) items = {0};
    text_list_add_split(&items, value, ",");
    WIRE_EACH (item, &items) {
        g_auto(GStrv) pair = g_strsplit(*item, "=", 2);
        const char *slash = strchr(pair[0], '/');
        const char *complex = g_ascii_strcasecmp(pair[0], "cpu") == 0   ? "slots"
                              : g_ascii_strcasecmp(pair[0], "mem") == 0 ? "h_data"
                              : slash                                   ? slash + 1
                                                                        : NULL;
        if (!complex || !pair[1]) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "\"%s\" can't be limited; write cpu=N, mem=SIZE, gres/NAME=N or "
                             "license/NAME=N",
                             *item);
        }
        if (!store_limit(key->attribute, complex, pair[1], attributes, error)) {
            return false;
        }
    }
    return true;
}

static bool store_flags(const Key *key, const KeyValue *setting, AttributeList *attributes,
                        GError **error)
{
    bool named = g_ascii_strcasecmp(setting->value, "DenyOnLimit") == 0;
    attributes_set(attributes, key->attribute, named && setting->operation != '-' ? "true" : NULL);
    return named || g_str_equal(setting->value, "-1") || !*setting->value ||
           error_set(error, ROTA_ERROR_INVALID, "the only flag is DenyOnLimit");
}

bool key_store(const Key *key, const KeyValue *setting, AttributeList *attributes, GError **error)
{
    const char *value = setting->value;
    int64_t number = 0;
    if (key->kind == KEY_TRES) {
        return store_tres(key, value, attributes, error);
    }
    if (key->kind == KEY_RESOURCE) {
        return store_limit(key->attribute, key->complex, value, attributes, error);
    }
    if (key->kind == KEY_FLAGS) {
        return store_flags(key, setting, attributes, error);
    }
    if (g_str_equal(value, "-1") || !*value) {
        attributes_set(attributes, key->attribute, NULL);
        return true;
    }
    if (key->kind == KEY_TIME
            ? !slurm_parse_duration(value, &number, error)
            : (key->kind == KEY_NUMBER || key->kind == KEY_COUNT || key->kind == KEY_SHARES) &&
                  !value_parse_integer(value, 0, G_MAXUINT32, &number, error)) {
        return false;
    }
    attributes_set(attributes, key->attribute,
                   key->kind == KEY_TIME ? units_time(number).text : value);
    return true;
}

/* ---- Showing ---- */

char *tres_name(const char *complex, const Config *config)
{
    if (g_str_equal(complex, "slots") || g_str_equal(complex, "h_data")) {
        return g_strdup(*complex == 's' ? "cpu" : "mem");
    }
    const ConfigObject *object = config_objects_find(&config->objects, "complex", complex);
    bool by_job =
        object && g_strcmp0(attributes_get(&object->attributes, "consumable"), "job") == 0;
    return g_strconcat(by_job ? "license/" : "gres/", complex, NULL);
}

static char *format_tres(const AttributeList *limits, const Config *config)
{
    g_auto(TextList) items = {0};
    for (int rank = 0; rank < 3; rank++) {
        WIRE_EACH (limit, limits) {
            int own = g_str_equal(limit->name, "slots")    ? 0
                      : g_str_equal(limit->name, "h_data") ? 1
                                                           : 2;
            if (own == rank && !g_str_equal(limit->name, "jobs")) {
                g_autofree char *name = tres_name(limit->name, config);
                *WIRE_PUSH(&items) = g_strconcat(name, "=", limit->value, NULL);
            }
        }
    }
    return items.len > 0 ? text_list_join(&items, ",") : NULL;
}

char *key_format(const Key *key, const AttributeList *attributes, const Config *config)
{
    const char *value = attributes_get(attributes, key->attribute);
    g_auto(AttributeList) limits = {0};
    int64_t seconds = UNLIMITED;
    switch (key->kind) {
    case KEY_RESOURCE:
        read_limits(value, &limits);
        return g_strdup(attributes_get(&limits, key->complex));
    case KEY_TRES:
        read_limits(value, &limits);
        return format_tres(&limits, config);
    case KEY_TIME:
        if (value && units_parse_time(value, &seconds, NULL) && seconds != UNLIMITED) {
            GString *text = g_string_new(NULL);
            write_duration(text, &(Notation){.full_durations = true}, seconds);
            return g_string_free(text, FALSE);
        }
        return NULL;
    case KEY_FLAGS:
        return g_strcmp0(value, "true") == 0 ? g_strdup("DenyOnLimit") : NULL;
    case KEY_SHARES:
        return g_strdup(value && !g_str_equal(value, "0") ? value : "1");
    case KEY_COUNT:
        return value && g_ascii_isdigit(*value) ? g_strdup(value) : NULL;
    case KEY_NUMBER:
        return g_strdup(text_or(value, "0"));
    default:
        return g_strdup(text_or(value, NULL));
    }
}
