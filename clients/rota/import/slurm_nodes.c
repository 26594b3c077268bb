/* slurm_nodes.c - NodeName and NodeSet lines, and gres.conf. */
#include "clients/dialect/values.h"
#include "clients/rota/import/slurm_file.h"
#include "clients/slurm/scontrol/settings.h"
#include "common/hostlist.h"
#include "common/text.h"
#include "common/units.h"

/* A line of gres.conf. */
typedef struct {
    TextList hosts; /* empty for all that have such a GRES */
    char *name;
    char *type;
    TextList files;
} Device;

typedef LIST_OF(Device) DeviceList;

static void device_list_clear(DeviceList *devices)
{
    WIRE_EACH (device, devices) {
        wire_clear_TextList(&device->hosts);
        wire_clear_TextList(&device->files);
        g_free(device->name);
        g_free(device->type);
    }
    g_free(devices->val);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DeviceList, device_list_clear)

void slurm_add_consumable(Cargo *cargo, const char *name, const char *type, const char *scope)
{
    AttributeList *attributes = &cargo_object(cargo, "complex", name)->attributes;
    if (!attributes_get(attributes, "type")) {
        attributes_set(attributes, "type", type);
        attributes_set(attributes, "consumable", scope);
    }
}

/* The counts are taken from slurm.conf, which has them too. Only a GPU's files are of use. */
static bool read_devices(ConfigObjectList *gres, DeviceList *devices, GError **error)
{
    WIRE_EACH (line, gres) {
        g_autofree char *hosts = slurm_line_take(line, "NodeName");
        if (value_is_one_of(text_or(slurm_line_get(line, "AutoDetect"), ""), "nvml|nvidia")) {
            g_free(slurm_line_take(line, "AutoDetect"));
        }
        g_free(slurm_line_take(line, "Count"));
        Device *device = WIRE_PUSH(devices);
        device->name = slurm_line_take(line, "Name");
        bool is_gpu = value_is_one_of(text_or(device->name, ""), "gpu");
        g_autofree char *files = is_gpu ? slurm_line_take(line, "File") : NULL;
        device->type = files ? slurm_line_take(line, "Type") : NULL;
        if (!hostlist_expand(text_or(hosts, ""), &device->hosts, error) ||
            !hostlist_expand(text_or(files, ""), &device->files, error)) {
            return slurm_line_blame(line, error);
        }
    }
    return true;
}

static AttributeList *add_gpu(ConfigObject *host)
{
    ConfigChild *child = WIRE_PUSH(&host->children);
    child->kind = g_strdup("gpu");
    return &child->attributes;
}

/* Returns how many it has declared. */
static int64_t declare_gpus(ConfigObject *host, const DeviceList *devices)
{
    guint count = 0;
    WIRE_EACH (device, devices) {
        if (device->hosts.len > 0 &&
            !text_list_contains(&device->hosts, config_object_name(host))) {
            continue;
        }
        WIRE_EACH (file, &device->files) {
            AttributeList *gpu = add_gpu(host);
            g_auto(GStrv) number =
                g_regex_split_simple("^/dev/nvidia(\\d+)$", *file, G_REGEX_RAW, 0);
            g_autofree char *place = g_strdup_printf("%u", count++);
            g_autofree char *type = g_ascii_strdown(text_or(device->type, ""), -1);
            attributes_set(gpu, "id", g_strv_length(number) > 1 ? number[1] : place);
            attributes_set(gpu, "type", text_or(type, NULL));
            attributes_set(gpu, "devices", *file);
        }
    }
    return count;
}

static void set_number(AttributeList *attributes, const char *name, int64_t number)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);
    attributes_set(attributes, name, text);
}

static int64_t get_number(const AttributeList *attributes, const char *name)
{
    return g_ascii_strtoll(text_or(attributes_get(attributes, name), "0"), NULL, 10);
}

/* Sums NAME[:TYPE][:no_consume][:COUNT],... by name. */
static bool count_gres(ConfigObject *line, Cargo *cargo, AttributeList *counts, GError **error)
{
    g_autofree char *list = slurm_line_take(line, "Gres");
    g_auto(TextList) items = {0};
    text_list_add_split(&items, list, ",");
    WIRE_EACH (item, &items) {
        g_autofree char *lower = g_ascii_strdown(*item, -1);
        g_auto(GStrv) parts =
            g_regex_split_simple("^([^:]+)(.*?)(?::(\\d+[kmgt]?)|())$", lower, G_REGEX_RAW, 0);
        int64_t count = 0;
        g_autofree char *amount =
            g_strv_length(parts) > 3 ? g_ascii_strup(text_or(parts[3], "1"), -1) : NULL;
        if (!amount || !units_parse_memory(amount, &count, NULL) || count > G_MAXINT64 / MAX_LIST) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "%s: Gres %s is not like NAME[:TYPE][:COUNT]", line->origin, *item);
        }
        set_number(counts, parts[1], get_number(counts, parts[1]) + count);
        if (*parts[2] && !g_str_equal(parts[1], "gpu")) {
            cargo_lose(cargo, "%s: Gres %s is counted as plain %s, without \"%s\"", line->origin,
                       *item, parts[1], parts[2] + 1);
        }
    }
    return true;
}

/* Returns false if gres.conf does not declare as many GPUs as the host has. */
static bool add_gres(ConfigObject *host, const AttributeList *counts, const DeviceList *devices)
{
    int64_t gpus = get_number(counts, "gpu");
    bool declared = gpus == 0 || declare_gpus(host, devices) == gpus;
    WIRE_EACH (count, counts) {
        if (value_is_one_of(count->name, "shard|mps") && gpus > 0) {
            set_number(add_gpu(host), *count->name == 's' ? "shards" : "mps",
                       get_number(counts, count->name) / gpus);
        } else if (!g_str_equal(count->name, "gpu")) {
            config_object_add_resource(host, count->name, count->value);
        }
    }
    return declared;
}

static bool read_size(ConfigObject *line, ConfigObject *model, GError **error)
{
    static const char *const factors[] = {"Boards", "Sockets", "SocketsPerBoard", "CoresPerSocket",
                                          "ThreadsPerCore"};
    int64_t slots = 1;
    bool is_given = slurm_line_get(line, "CPUs") || slurm_line_get(line, "Procs");
    for (size_t i = 0; i < G_N_ELEMENTS(factors); i++) {
        int64_t factor = 1;
        is_given = is_given || slurm_line_get(line, factors[i]);
        if (!slurm_line_take_number(line, factors[i], &factor, error)) {
            return false;
        }
        slots = MIN(slots * factor, MAX_TASK);
    }
    int64_t megabytes = 0;
    int64_t kept_back = 0;
    if (!slurm_line_take_number(line, "Procs", &slots, error) ||
        !slurm_line_take_number(line, "CPUs", &slots, error) ||
        !slurm_line_take_number(line, "RealMemory", &megabytes, error) ||
        !slurm_line_take_number(line, "MemSpecLimit", &kept_back, error)) {
        return false;
    }
    if (is_given) {
        set_number(&model->attributes, "slots", slots);
    }
    if (megabytes > kept_back) {
        attributes_set(&model->attributes, "memory",
                       units_memory((megabytes - kept_back) << 20).text);
    }
    return true;
}

static bool read_node_line(ConfigObject *line, const DeviceList *devices, Cargo *cargo,
                           TextList *all, GError **error)
{
    g_autofree char *list = slurm_line_take(line, "NodeName");
    g_auto(TextList) names = {0};
    g_auto(ConfigObject) model = {g_strdup("host")};
    g_auto(ConfigObject) counts = {0};
    if (!hostlist_expand(list, &names, error)) {
        return slurm_line_blame(line, error);
    }
    if (all->len + names.len > MAX_LIST) {
        return error_set(error, ROTA_ERROR_LIMIT, "%s: this passes the limit of %d hosts",
                         line->origin, MAX_LIST);
    }
    if (!read_size(line, &model, error) || !count_gres(line, cargo, &counts.attributes, error)) {
        return false;
    }
    g_autofree char *feature = slurm_line_take(line, "Feature");
    g_autofree char *features = slurm_line_take(line, "Features");
    g_autofree char *words = to_words(text_or(features, text_or(feature, "")), NULL);
    attributes_set(&model.attributes, "features", text_or(words, NULL));
    if (value_is_one_of(text_or(slurm_line_get(line, "State"), ""), "unknown|idle")) {
        g_free(slurm_line_take(line, "State"));
    }
    WIRE_EACH (count, &counts.attributes) {
        if (!value_is_one_of(count->name, "gpu|shard|mps")) {
            slurm_add_consumable(cargo, count->name, "int", "host");
        }
    }
    int64_t disk = 0;
    if (!slurm_line_take_number(line, "TmpDisk", &disk, error)) {
        return false;
    }
    if (disk > 0) {
        slurm_add_consumable(cargo, "tmp", "memory", "host");
        config_object_add_resource(&model, "tmp", units_memory(disk << 20).text);
    }
    bool declared = true;
    WIRE_EACH (name, &names) {
        ConfigObject *host = WIRE_PUSH(&cargo->edit.objects);
        wire_copy(WIRE(ConfigObject), &model, host);
        attributes_set(&host->attributes, "name", *name);
        declared = add_gres(host, &counts.attributes, devices) && declared;
        text_list_add(all, *name);
    }
    if (!declared) {
        cargo_lose(cargo,
                   "%s: gres.conf does not give a File for each GPU of %s, so their number "
                   "and types are as the execd finds them",
                   line->origin, list);
    }
    return true;
}

static void add_group(Cargo *cargo, const char *name, const TextList *hosts)
{
    g_autofree char *folded = hostlist_fold(hosts);
    attributes_set(&cargo_object(cargo, "hostgroup", name)->attributes, "hosts", folded);
}

static bool read_node_set(ConfigObject *line, Cargo *cargo, GError **error)
{
    g_autofree char *name = slurm_line_take(line, "NodeSet");
    g_autofree char *nodes = slurm_line_take(line, "Nodes");
    g_autofree char *feature = slurm_line_take(line, "Feature");
    g_auto(TextList) hosts = {0};
    bool is_all = value_is_one_of(text_or(nodes, ""), "all");
    if (!hostlist_expand(is_all ? "@allhosts" : text_or(nodes, ""), &hosts, error)) {
        return slurm_line_blame(line, error);
    }
    WIRE_EACH (host, &cargo->edit.objects) {
        g_auto(TextList) features = {0};
        text_list_add_split(&features, attributes_get(&host->attributes, "features"), " ");
        if (feature && text_list_contains(&features, feature) &&
            !text_list_contains(&hosts, config_object_name(host))) {
            text_list_add(&hosts, config_object_name(host));
        }
    }
    add_group(cargo, name, &hosts);
    return true;
}

bool slurm_read_nodes(ConfigObjectList *lines, ConfigObjectList *gres, Cargo *cargo, GError **error)
{
    g_auto(DeviceList) devices = {0};
    g_auto(TextList) all = {0};
    if (!read_devices(gres, &devices, error)) {
        return false;
    }
    WIRE_EACH (line, lines) {
        if (g_str_equal(line->kind, "nodename") &&
            !read_node_line(line, &devices, cargo, &all, error)) {
            return false;
        }
    }
    add_group(cargo, "allhosts", &all);
    WIRE_EACH (line, lines) {
        if (g_str_equal(line->kind, "nodeset") && !read_node_set(line, cargo, error)) {
            return false;
        }
    }
    return true;
}
