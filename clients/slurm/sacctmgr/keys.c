#include "clients/slurm/sacctmgr/keys.h"

#include "clients/dialect/slurm/values.h"
#include "clients/dialect/values.h"
#include "clients/slurm/status/notation.h"
#include "common/text.h"
#include "common/units.h"

#include <stdio.h>

#define MINUTES "slot-minutes"
#define SPENT MINUTES "-used"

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
    {"GrpNodes",          IN_BOTH,        KEY_RESOURCE, "limits",          "hosts",  "GrpNodes", 8},
    {"MaxNodesPerJob",    IN_BOTH,        KEY_RESOURCE, "job-limits",      "hosts",  "MaxNodes", 8},
    {"MaxNodesPerUser MaxNodesPU", IN_CLASS, KEY_RESOURCE, "user-limits",  "hosts",  "MaxNodesPU", 10},
    {"GrpCPUMins",        IN_BOTH,        KEY_RESOURCE, "limits",          SPENT,    "GrpCPUMins", 11},
    {"GrpTRESMins",       IN_BOTH,        KEY_MINUTES,  "limits",          SPENT,    "GrpTRESMins", 13},
    {"GrpCPURunMins",     IN_BOTH,        KEY_RESOURCE, "limits",          MINUTES,  "GrpCPURunMins", 13},
    {"GrpTRESRunMins",    IN_BOTH,        KEY_MINUTES,  "limits",          MINUTES,  "GrpTRESRunMins", 13},
    {"MaxCPUMinsPerJob",  IN_BOTH,        KEY_RESOURCE, "job-limits",      MINUTES,  "MaxCPUMins", 11},
    {"MaxTRESMinsPerJob", IN_BOTH,        KEY_MINUTES,  "job-limits",      MINUTES,  "MaxTRESMins", 13},
    {"GraceTime",         IN_CLASS,       KEY_SECONDS,  "own-grace",       NULL,     "GraceTime", 10},
    {"Preempt",           IN_CLASS,       KEY_VICTIMS,  "preempt",         NULL,     "Preempt", 10},
    {"PreemptMode",       IN_CLASS,       KEY_FATE,     "when-preempted",  NULL,     "PreemptMode", 11},
    {"UsageFactor",       IN_CLASS,       KEY_DECIMAL,  "usage-factor",    NULL,     "UsageFactor", 11},
    {"RawUsage",          IN_ASSOCIATION, KEY_USAGE,    "usage",           NULL,     "RawUsage", 10},

    {"ControlHost",       IN_ANY,         KEY_ROW,      "host",            NULL,     "ControlHost", 15},
    {"ControlPort",       IN_ANY,         KEY_ROW,      "port",            NULL,     "ControlPort", 12},
    {"RPC",               IN_ANY,         KEY_FIXED,    NULL,              NULL,     "RPC", 5},
    {"Partition",         IN_ANY,         KEY_FIXED,    NULL,              NULL,     "Partition", 10},
    {"Priority",          IN_ANY,         KEY_FIXED,    NULL,              NULL,     "Priority", 10},
    {"Coordinators",      IN_ANY,         KEY_FIXED,    NULL,              NULL,     "Coord Accounts", 20},
    {"DefaultWCKey",      IN_ANY,         KEY_FIXED,    NULL,              NULL,     "Def WCKey", 10},
    {"PreemptExemptTime", IN_CLASS,       KEY_FIXED,    NULL,              NULL,     "PreemptExemptTime", 19},
    {"UsageThreshold",    IN_CLASS,       KEY_FIXED,    NULL,              NULL,     "UsageThres", 10},
    {"GrpWall",           IN_ANY,         KEY_FIXED,    NULL,              NULL,     "GrpWall", 11},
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

static bool store_flags(const Key *key, const KeyValue *setting, AttributeList *attributes,
                        GError **error)
{
    bool named = g_ascii_strcasecmp(setting->value, "DenyOnLimit") == 0;
    attributes_set(attributes, key->attribute, named && setting->operation != '-' ? "true" : NULL);
    return named || g_str_equal(setting->value, "-1") || !*setting->value ||
           error_set(error, ROTA_ERROR_INVALID, "the only flag is DenyOnLimit");
}

/* The cluster's mode is to requeue. Slurm suspends only along with "gang". */
static bool store_fate(const Key *key, const char *value, AttributeList *attributes, GError **error)
{
    const char *fate = value_is_one_of(value, "cluster|requeue")                     ? "requeue"
                       : value_is_one_of(value, "suspend|suspend,gang|gang,suspend") ? "suspend"
                       : value_is_one_of(value, "cancel")                            ? "cancel"
                                                                                     : NULL;
    attributes_set(attributes, key->attribute, fate);
    return fate || complain(error,
                            " Bad Preempt Mode given: preemptmode=%s\n It is cluster, requeue, "
                            "suspend or cancel. To spare a QOS, take it out of each Preempt list.",
                            value);
}

bool key_store(const Key *key, const KeyValue *setting, AttributeList *attributes, GError **error)
{
    const char *value = setting->value;
    int64_t number = 0;
    if (key_is_limit(key)) {
        return limit_store(key, value, attributes, error);
    }
    if (key->kind == KEY_FATE) {
        return store_fate(key, value, attributes, error);
    }
    if (key->kind == KEY_FLAGS) {
        return store_flags(key, setting, attributes, error);
    }
    if (g_str_equal(value, "-1") || !*value) {
        attributes_set(attributes, key->attribute, NULL);
        return true;
    }
    if (key->kind == KEY_TIME ? !slurm_parse_duration(value, &number, error)
                              : (key->kind >= KEY_NUMBER && key->kind <= KEY_SECONDS) &&
                                    !value_parse_integer(value, 0, G_MAXUINT32, &number, error)) {
        return false;
    }
    attributes_set(attributes, key->attribute,
                   key->kind == KEY_TIME ? units_time(number).text : value);
    return true;
}

/* ---- Showing ---- */

char *key_format(const Key *key, const AttributeList *attributes, const Config *config)
{
    const char *value = attributes_get(attributes, key->attribute);
    int64_t seconds = UNLIMITED;
    if (key_is_limit(key)) {
        return limit_format(key, value, config);
    }
    switch (key->kind) {
    case KEY_TIME:
    case KEY_SECONDS:
        units_parse_time(text_or(value, key->kind == KEY_TIME ? "INFINITY" : "0"), &seconds, NULL);
        if (seconds != UNLIMITED) {
            GString *text = g_string_new(NULL);
            write_duration(text, &(Notation){.full_durations = true}, seconds);
            return g_string_free(text, FALSE);
        }
        return NULL;
    case KEY_DECIMAL:
        return g_strdup_printf("%f", g_ascii_strtod(text_or(value, "1"), NULL));
    case KEY_VICTIMS:
        return g_strdelimit(g_strdup(text_or(value, "")), " ", ',');
    case KEY_FATE:
        return g_strdup(value && !g_str_equal(value, "requeue") ? value : "cluster");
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
