/* slurm.c - the cluster-wide keys of slurm.conf, and the list of all that is left over. */
#include "clients/dialect/slurm/values.h"
#include "clients/dialect/values.h"
#include "clients/report/ranking.h"
#include "clients/rota/import/slurm_file.h"
#include "clients/slurm/scontrol/settings.h"
#include "common/text.h"
#include "common/units.h"

#include <string.h>

#define OWN_AFFAIRS                                                                                \
    "^(Slurm(ctld|d|User|Sched).*|(Control|Backup).*|ClusterName|StateSaveLocation|Auth.*|Cred.*|" \
    "Plugin.*|AccountingStorage(Type|Host|Port|User|Pass|Backup.*)|JobAcctGather.*|ProctrackType|" \
    "SwitchType|SchedulerType|GresTypes|MessageTimeout|TreeWidth|Debug.*|Log.*)$"

static char *as_it_is(const char *value, G_GNUC_UNUSED GError **error)
{
    return g_strdup(value);
}

static char *to_root_hook(const char *path, GError **error)
{
    if (*path != '/' || strpbrk(path, "*?[")) {
        error_fill(error, ROTA_ERROR_INVALID, NULL, "a hook is one program, with its whole path");
        return NULL;
    }
    return g_strconcat("root@", path, NULL);
}

static char *to_half_life(const char *value, GError **error)
{
    int64_t seconds = 0;
    return slurm_parse_duration(value, &seconds, error) ? g_strdup(units_time(seconds).text) : NULL;
}

static char *to_memory(const char *value, GError **error)
{
    int64_t bytes = 0;
    return slurm_parse_memory(value, &bytes, error) ? g_strdup(units_memory(bytes).text) : NULL;
}

static const struct {
    const char *key;
    const char *kind;
    const char *name;
    const char *attribute;
    Conversion *convert;
    const char *difference;
} keys[] = {
    {"Prolog", "settings", NULL, "prolog", to_root_hook, "runs on a job's first host only"},
    {"Epilog", "settings", NULL, "epilog", to_root_hook, "runs on a job's first host only"},
    {"HealthCheckProgram", "settings", NULL, "health-check", as_it_is,
     "drains its host by its exit status"},
    {"HealthCheckInterval", "settings", NULL, "health-interval", as_it_is},
    {"MailProg", "settings", NULL, "mailer", as_it_is},
    {"MaxJobCount", "settings", NULL, "max-jobs", as_it_is, "counts an array as one job"},
    {"MaxArraySize", "settings", NULL, "max-array-tasks", as_it_is,
     "limits the number of tasks, and not their highest index"},
    {"UnkillableStepTimeout", "settings", NULL, "kill-timeout", as_it_is},
    {"PriorityDecayHalfLife", "scheduler", NULL, "half-life", to_half_life},
    {"DefMemPerCPU", "complex", "h_data", "default", to_memory},
};

static void read_keys(ConfigObject *settings, Cargo *cargo)
{
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *given = slurm_line_take(settings, keys[i].key);
        g_autoptr(GError) cause = NULL;
        g_autofree char *value = text_is_set(given) ? keys[i].convert(given, &cause) : NULL;
        if (cause) {
            cargo_lose(cargo, "%s=%s is left out: %s", keys[i].key, given, cause->message);
        } else if (value) {
            attributes_set(&cargo_object(cargo, keys[i].kind, keys[i].name)->attributes,
                           keys[i].attribute, value);
        }
        if (value && keys[i].difference) {
            cargo_lose(cargo, "%s is carried over, but in Rota it %s", keys[i].key,
                       keys[i].difference);
        }
    }
}

/* So that sprio shows the same weights. With none, jobs start in their order. */
static bool read_weights(ConfigObject *settings, Cargo *cargo, GError **error)
{
    static const char *const weights[][2] = {
        {"PriorityWeightAge", "weight-age"},
        {"PriorityWeightFairshare", "weight-fair-share"},
        {"PriorityWeightJobSize", "weight-size"},
        {"PriorityWeightQOS", "weight-class"},
        {"PriorityWeightPartition", "weight-queue"},
    };
    g_autofree char *type = slurm_line_take(settings, "PriorityType");
    bool is_basic = value_is_one_of(text_or(type, ""), "priority/basic");
    int64_t values[G_N_ELEMENTS(weights)] = {0};
    for (size_t i = 0; !is_basic && i < G_N_ELEMENTS(weights); i++) {
        if (!slurm_line_take_number(settings, weights[i][0], &values[i], error)) {
            return false;
        }
    }
    AttributeList *scheduler = &cargo_object(cargo, "scheduler", NULL)->attributes;
    for (size_t i = 0; i < G_N_ELEMENTS(weights); i++) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        attributes_set(scheduler, weights[i][1],
                       g_ascii_formatd(text, sizeof text, "%.6f", (double)values[i] / POINTS));
    }
    return true;
}

static void read_licenses(ConfigObject *settings, Cargo *cargo)
{
    g_autofree char *list = slurm_line_take(settings, "Licenses");
    g_auto(TextList) items = {0};
    text_list_add_split(&items, list, ",;");
    WIRE_EACH (item, &items) {
        g_auto(GStrv) parts = g_strsplit_set(*item, ":*", 2);
        slurm_add_consumable(cargo, parts[0], "int", "job");
        config_object_add_resource(cargo_object(cargo, "global", NULL), parts[0],
                                   text_or(parts[1], "1"));
    }
}

/* Moves the words of the lines that describe no node or partition into one, where the last wins. */
static void gather_settings(ConfigObjectList *lines, ConfigObject *settings)
{
    WIRE_EACH (line, lines) {
        if (!value_is_one_of(line->kind, "nodename|nodeset|partitionname|downnodes|frontendname")) {
            WIRE_EACH (word, &line->attributes) {
                const char *earlier = slurm_line_get(settings, word->name);
                if (earlier && value_is_one_of(word->name, "prolog|epilog")) {
                    continue; /* each one runs, so a second is left over */
                }
                g_free(slurm_line_take(settings, word->name));
                attributes_set(&settings->attributes, word->name, word->value);
                word->name[0] = '\0';
            }
        }
    }
}

static void list_leftovers(const ConfigObjectList *lines, Cargo *cargo)
{
    WIRE_EACH (line, lines) {
        WIRE_EACH (word, &line->attributes) {
            if (text_is_set(word->name)) {
                cargo_lose(cargo, "%s: %s=%s is left out", line->origin, word->name, word->value);
            }
        }
    }
}

static void list_leftover_settings(const ConfigObject *settings, Cargo *cargo)
{
    g_auto(TextList) own = {0};
    WIRE_EACH (word, &settings->attributes) {
        if (g_regex_match_simple(OWN_AFFAIRS, word->name, G_REGEX_RAW | G_REGEX_CASELESS, 0)) {
            text_list_add(&own, word->name);
        } else {
            cargo_lose(cargo, "%s=%s is left out", word->name, word->value);
        }
    }
    g_autofree char *names = text_list_join(&own, ", ");
    if (own.len > 0) {
        cargo_lose(cargo, "these only concern Slurm's own daemons: %s", names);
    }
    cargo_lose(cargo, "slurm.conf does not hold jobs, reservations, or Slurm's database: accounts, "
                      "users, QOS and their limits and preemption; add those with sacctmgr");
}

bool import_slurm(const char *path, const char *gres, Cargo *cargo, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *beside = g_build_filename(folder, "gres.conf", NULL);
    gres = gres || !g_file_test(beside, G_FILE_TEST_EXISTS) ? gres : beside;
    g_auto(ConfigObjectList) lines = {0};
    g_auto(ConfigObjectList) devices = {0};
    g_auto(ConfigObject) settings = {.origin = g_strdup(path)};
    if (!slurm_file_read(path, &lines, error) ||
        (gres && !slurm_file_read(gres, &devices, error))) {
        return false;
    }
    if (!config_objects_find(&lines, "nodename", NULL) &&
        !config_objects_find(&lines, "partitionname", NULL)) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "%s has no NodeName or PartitionName line; is it a slurm.conf?", path);
    }
    gather_settings(&lines, &settings);
    read_keys(&settings, cargo);
    read_licenses(&settings, cargo);
    if (!read_weights(&settings, cargo, error) ||
        !slurm_read_power(&lines, &settings, cargo, error) ||
        !slurm_read_nodes(&lines, &devices, cargo, error) ||
        !slurm_read_partitions(&lines, &settings, cargo, error)) {
        return false;
    }
    list_leftovers(&lines, cargo);
    list_leftovers(&devices, cargo);
    list_leftover_settings(&settings, cargo);
    return true;
}
