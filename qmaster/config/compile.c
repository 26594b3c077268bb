#include "qmaster/config/compile.h"

#include "common/hostlist.h"
#include "common/text.h"
#include "qmaster/config/edit.h"
#include "qmaster/config/vocabulary.h"

#include <string.h>

enum { MAX_NESTING = 32 };

typedef struct {
    Cluster *cluster;
    HardwareFunc hardware;
    void *hardware_data;
    const ConfigChild *child_at_fault;
} Compiler;

static bool configure_pool(Compiler *compiler, const ConfigObject *object, Pool *pool,
                           GError **error)
{
    WIRE_EACH (child, &object->children) {
        if (!pool_configure(pool, compiler->cluster->complexes, &child->attributes, error)) {
            compiler->child_at_fault = child;
            return false;
        }
    }
    return true;
}

static void offer(const Cluster *cluster, Pool *pool, Role role, Value value)
{
    pool_offer(pool, complex_set_role(cluster->complexes, role), value);
}

/* ---- Users ---- */

static bool resolve_usersets(const Cluster *cluster, const char *list, Bitmap **sets,
                             GError **error)
{
    g_auto(TextList) names = {0};
    text_list_add_split(&names, list, " ");
    WIRE_EACH (name, &names) {
        guint number = 0;
        while (number < cluster->usersets.len &&
               !g_str_equal(cluster->usersets.val[number].name, *name)) {
            number++;
        }
        if (number == cluster->usersets.len) {
            return error_set(error, ROTA_ERROR_INVALID, "there is no userset \"%s\"", *name);
        }
        *sets = *sets ? *sets : bitmap_new(cluster->usersets.len);
        bitmap_put(*sets, number, true);
    }
    return true;
}

static bool resolve_access(const Cluster *cluster, const char *users, const char *excluded,
                           Access *access, GError **error)
{
    return resolve_usersets(cluster, users, &access->allowed, error) &&
           resolve_usersets(cluster, excluded, &access->excluded, error);
}

static bool link_userset(Compiler *compiler, guint number, G_GNUC_UNUSED const ConfigObject *object,
                         G_GNUC_UNUSED GError **error)
{
    Cluster *cluster = compiler->cluster;
    g_auto(TextList) members = {0};
    text_list_add_split(&members, cluster->usersets.val[number].members, " ");
    WIRE_EACH (member, &members) {
        Bitmap *sets = g_hash_table_lookup(cluster->memberships, *member);
        if (!sets) {
            sets = bitmap_new(cluster->usersets.len);
            g_hash_table_insert(cluster->memberships, g_strdup(*member), sets);
        }
        bitmap_put(sets, number, true);
    }
    return true;
}

/* ---- Hosts ---- */

static bool link_host(Compiler *compiler, guint number, const ConfigObject *object, GError **error)
{
    Cluster *cluster = compiler->cluster;
    Host *host = &cluster->hosts.val[number];
    g_hash_table_insert(cluster->host_numbers, g_ascii_strdown(host->name, -1),
                        GUINT_TO_POINTER(number + 1));
    host->owners = bitmap_new(cluster->usersets.len);
    text_list_add_split(&host->features, host->feature_list, " ");

    const Hardware *reported = compiler->hardware(host->name, compiler->hardware_data);
    const Hardware *hardware = reported ? reported : &(Hardware){0};
    const Value values[ROLE_COUNT] = {
        [ROLE_SLOTS] = {host->slots == UNLIMITED ? hardware->slots : host->slots},
        [ROLE_MEMORY] = {host->memory == UNLIMITED ? hardware->memory : host->memory},
        [ROLE_EXCLUSIVE] = {true},
        [ROLE_HOSTNAME] = {.text = host->name},
        [ROLE_ARCH] = {.text = complex_arch(hardware->arch)},
        [ROLE_PROCESSORS] = {hardware->threads},
        [ROLE_TOTAL_MEMORY] = {hardware->memory},
        [ROLE_SOCKETS] = {hardware->sockets},
        [ROLE_CORES] = {hardware->cores},
        [ROLE_THREADS] = {hardware->threads},
    };
    for (Role role = ROLE_SLOTS; role < ROLE_COUNT; role++) {
        if (role != ROLE_RUNTIME && role != ROLE_SOFT_RUNTIME && role != ROLE_QUEUE) {
            offer(cluster, &host->pool, role, values[role]);
        }
    }
    if (!configure_pool(compiler, object, &host->pool, error)) {
        return false;
    }
    WIRE_EACH (resource, &host->pool) {
        bool has_attribute = (resource->complex->role == ROLE_SLOTS && host->slots != UNLIMITED) ||
                             (resource->complex->role == ROLE_MEMORY && host->memory != UNLIMITED);
        int64_t own = values[resource->complex->role].number;
        if (has_attribute || (resource->offer.number == VALUE_INFINITY && own > 0)) {
            resource->offer.number = MIN(resource->offer.number, own);
        }
    }
    return true;
}

static bool resolve_hosts(Cluster *cluster, const char *list, int depth, Bitmap *hosts,
                          GError **error);

/* A group's hosts are NULL until it has been resolved. */
static bool resolve_group(Cluster *cluster, HostGroup *group, int depth, GError **error)
{
    if (depth > MAX_NESTING) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "@%s holds itself, or groups nest deeper than the limit of %d",
                         group->name, MAX_NESTING);
    }
    if (!group->hosts) {
        g_autofree Bitmap *hosts = bitmap_new(cluster->hosts.len);
        if (!resolve_hosts(cluster, group->host_list, depth + 1, hosts, error)) {
            return false;
        }
        group->hosts = g_steal_pointer(&hosts);
    }
    return true;
}

static bool add_group(Cluster *cluster, const char *name, int depth, Bitmap *hosts, GError **error)
{
    WIRE_EACH (group, &cluster->host_groups) {
        if (g_str_equal(group->name, name)) {
            if (!resolve_group(cluster, group, depth, error)) {
                return false;
            }
            bitmap_add_all(hosts, group->hosts);
            return true;
        }
    }
    return error_set(error, ROTA_ERROR_INVALID, "there is no hostgroup \"%s\"", name);
}

static bool resolve_hosts(Cluster *cluster, const char *list, int depth, Bitmap *hosts,
                          GError **error)
{
    g_auto(TextList) names = {0};
    if (!hostlist_expand(text_or(list, ""), &names, error)) {
        return false;
    }
    WIRE_EACH (name, &names) {
        const Host *host = cluster_host(cluster, *name);
        if (host) {
            bitmap_put(hosts, cluster_host_number(cluster, host), true);
        } else if (**name != '@') {
            return error_set_about(error, ROTA_ERROR_NO_HOST, *name,
                                   "there is no host \"%s\"; start its execd, or declare it with "
                                   "<host name=\"%s\"/>",
                                   *name, *name);
        } else if (!add_group(cluster, *name + 1, depth, hosts, error)) {
            return false;
        }
    }
    return true;
}

static bool link_hostgroup(Compiler *compiler, guint number,
                           G_GNUC_UNUSED const ConfigObject *object, GError **error)
{
    Cluster *cluster = compiler->cluster;
    HostGroup *group = &cluster->host_groups.val[number];
    g_autofree Bitmap *owner = bitmap_new(cluster->usersets.len);
    if (!resolve_group(cluster, group, 0, error) ||
        !resolve_usersets(cluster, group->owner, &owner, error)) {
        return false;
    }
    BITMAP_EACH (host, group->hosts, group->hosts) {
        bitmap_add_all(cluster->hosts.val[host].owners, owner);
        bitmap_add_all(cluster->owner_sets, owner);
    }
    return true;
}

/* ---- PEs and queues ---- */

static bool link_pe(Compiler *compiler, guint number, const ConfigObject *object, GError **error)
{
    PeOffer *pe = &compiler->cluster->pes.val[number];
    if (!pe_read(&pe->pe, &object->attributes, error)) {
        return false;
    }
    offer(compiler->cluster, &pe->pool, ROLE_SLOTS, (Value){value_from_limit(pe->pe.slots)});
    return resolve_access(compiler->cluster, pe->pe.users, pe->pe.excluded_users, &pe->access,
                          error);
}

static bool resolve_pes(const Cluster *cluster, Queue *queue, GError **error)
{
    g_auto(TextList) names = {0};
    text_list_add_split(&names, queue->pe_list, " ");
    WIRE_EACH (name, &names) {
        const PeOffer *pe = cluster_pe(cluster, *name);
        if (!pe) {
            return error_set_about(error, ROTA_ERROR_NO_PE, *name, "there is no pe \"%s\"", *name);
        }
        bitmap_put(queue->pes, pe - cluster->pes.val, true);
    }
    return true;
}

/* Each of its hosts gets a pool of its own. */
static void copy_queue_pool(const Cluster *cluster, Queue *queue, const Pool *model)
{
    const Complex *slots = complex_set_role(cluster->complexes, ROLE_SLOTS);
    BITMAP_EACH (host, queue->hosts, queue->hosts) {
        Pool *pool = &queue->pools[host];
        *pool = (Pool){g_memdup2(model->val, model->len * sizeof *model->val), model->len};
        int64_t *limit = &pool_find(pool, slots)->offer.number;
        *limit = MIN(*limit, value_from_limit(queue->slots));
        if (*limit == VALUE_INFINITY) {
            *limit = pool_find(&cluster->hosts.val[host].pool, slots)->offer.number;
        }
    }
}

static bool link_queue(Compiler *compiler, guint number, const ConfigObject *object, GError **error)
{
    Cluster *cluster = compiler->cluster;
    Queue *queue = &cluster->queues.val[number];
    queue->hosts = bitmap_new(cluster->hosts.len);
    queue->pes = bitmap_new(cluster->pes.len);
    queue->pools = g_new0(Pool, cluster->hosts.len);

    Pool model = {0};
    offer(cluster, &model, ROLE_SLOTS, (Value){VALUE_INFINITY});
    offer(cluster, &model, ROLE_QUEUE, (Value){.text = queue->name});
    bool linked =
        resolve_hosts(cluster, queue->host_list, 0, queue->hosts, error) &&
        resolve_pes(cluster, queue, error) &&
        resolve_access(cluster, queue->users, queue->excluded_users, &queue->access, error) &&
        configure_pool(compiler, object, &model, error);
    if (linked) {
        copy_queue_pool(cluster, queue, &model);
    }
    g_free(model.val);
    return linked;
}

/* ---- The whole ---- */

static bool link_complex(Compiler *compiler, G_GNUC_UNUSED guint number, const ConfigObject *object,
                         GError **error)
{
    return complex_set_add(compiler->cluster->complexes, &object->attributes, error);
}

static bool link_global(Compiler *compiler, G_GNUC_UNUSED guint number, const ConfigObject *object,
                        GError **error)
{
    return configure_pool(compiler, object, &compiler->cluster->pool, error);
}

/* Makes the struct for an object, so that every list has its size before any name is resolved. */
static void declare(Cluster *cluster, const ConfigObject *object)
{
    void *target = NULL;
    switch (vocabulary_kind(object->kind)) {
    case KIND_SETTINGS:
        target = &cluster->settings;
        break;
    case KIND_USERSET:
        target = WIRE_PUSH(&cluster->usersets);
        break;
    case KIND_HOST:
        target = WIRE_PUSH(&cluster->hosts);
        *(Host *)target = (Host){.slots = UNLIMITED, .memory = UNLIMITED};
        break;
    case KIND_HOSTGROUP:
        target = WIRE_PUSH(&cluster->host_groups);
        break;
    case KIND_PE:
        target = &WIRE_PUSH(&cluster->pes)->pe;
        break;
    case KIND_QUEUE:
        target = WIRE_PUSH(&cluster->queues);
        break;
    case KIND_CLASS:
        target = WIRE_PUSH(&cluster->classes);
        break;
    default:
        return;
    }
    vocabulary_read(object, target);
}

static bool link_all(Compiler *compiler, GError **error)
{
    static bool (*const linkers[KIND_COUNT])(Compiler *, guint, const ConfigObject *, GError **) = {
        [KIND_COMPLEX] = link_complex,     [KIND_GLOBAL] = link_global,
        [KIND_USERSET] = link_userset,     [KIND_HOST] = link_host,
        [KIND_HOSTGROUP] = link_hostgroup, [KIND_PE] = link_pe,
        [KIND_QUEUE] = link_queue,
    };
    guint counts[KIND_COUNT] = {0};
    WIRE_EACH (object, &compiler->cluster->objects) {
        Kind kind = vocabulary_kind(object->kind);
        if (linkers[kind] && !linkers[kind](compiler, counts[kind]++, object, error)) {
            return vocabulary_blame(object, compiler->child_at_fault, error);
        }
    }
    return true;
}

static int by_sequence(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    int64_t one = value_from_limit(((const Queue *)left)->sequence);
    int64_t other = value_from_limit(((const Queue *)right)->sequence);
    return (one > other) - (one < other);
}

Cluster *config_compile(const ConfigObjectList *stored, HardwareFunc hardware, void *data,
                        GError **error)
{
    g_autoptr(Cluster) cluster = cluster_new();
    wire_copy(WIRE(ConfigObjectList), stored, &cluster->objects);
    vocabulary_add_implicit(&cluster->objects);
    config_sort(&cluster->objects);
    WIRE_EACH (object, &cluster->objects) {
        if (!vocabulary_complete(object, error)) {
            return NULL;
        }
        declare(cluster, object);
    }
    cluster->owner_sets = bitmap_new(cluster->usersets.len);
    if (!link_all(&(Compiler){cluster, hardware, data}, error)) {
        return NULL;
    }
    config_forget_origins(&cluster->objects);
    g_qsort_with_data(cluster->queues.val, (int)cluster->queues.len, sizeof(Queue), by_sequence,
                      NULL);
    return g_steal_pointer(&cluster);
}
