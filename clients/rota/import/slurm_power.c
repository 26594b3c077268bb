/* slurm_power.c - the nodes with State=CLOUD, and the keys that say how they are started. */
#include "clients/dialect/values.h"
#include "clients/rota/import/slurm_file.h"
#include "common/hostlist.h"
#include "common/text.h"

static const struct {
    const char *key;
    const char *attribute;
    const char *endless;  /* the values that mean no limit */
    const char *fallback; /* where Rota's own would surprise */
} keys[] = {
    {"ResumeProgram", "resume-program"},
    {"SuspendProgram", "suspend-program"},
    {"ResumeTimeout", "resume-timeout"},
    {"SuspendTimeout", "suspend-timeout"},
    {"ResumeRate", "resume-rate", "0"},
    {"SuspendRate", "suspend-rate", "0"},
    {"SuspendTime", "idle-time", "-1|infinite|none", "INFINITY"},
};

bool slurm_read_power(ConfigObjectList *lines, ConfigObject *settings, Cargo *cargo, GError **error)
{
    if (!slurm_line_get(settings, "ResumeProgram") || !slurm_line_get(settings, "SuspendProgram")) {
        return true;
    }
    g_auto(TextList) hosts = {0};
    WIRE_EACH (line, lines) {
        if (g_str_equal(line->kind, "nodename") &&
            value_is_one_of(text_or(slurm_line_get(line, "State"), ""), "cloud")) {
            g_free(slurm_line_take(line, "State"));
            if (!hostlist_expand(slurm_line_get(line, "NodeName"), &hosts, error)) {
                return slurm_line_blame(line, error);
            }
        }
    }
    g_autofree char *folded = hostlist_fold(&hosts);
    AttributeList *group = &cargo_object(cargo, "hostgroup", "on-demand")->attributes;
    attributes_set(group, "dynamic", text_or(folded, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *value = slurm_line_take(settings, keys[i].key);
        const bool is_endless = value && keys[i].endless && value_is_one_of(value, keys[i].endless);
        attributes_set(group, keys[i].attribute,
                       is_endless ? "INFINITY" : text_or(value, keys[i].fallback));
    }
    cargo_lose(cargo,
               "only nodes with State=CLOUD are started on demand; add any others to \"dynamic\" "
               "in hostgroup on-demand");
    return true;
}
