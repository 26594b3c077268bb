#include "qmaster/config/compile.h"

#include "common/config_object.h"
#include "common/site.h"
#include "common/text.h"
#include "qmaster/config/dynamic.h"
#include "qmaster/config/edit.h"
#include "qmaster/config/gpu_list.h"
#include "qmaster/config/gpus.h"
#include "qmaster/config/policy.h"
#include "qmaster/config/projects.h"
#include "qmaster/config/queues.h"
#include "qmaster/config/quotas.h"
#include "qmaster/config/resolve.h"
#include "qmaster/config/vocabulary.h"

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
        if (!g_str_equal(child->kind, "resource")) {
            continue;
        }
        Offer offer = {0};
        attribute_rules_read(resource_rules, &child->attributes, &offer);
        if (!pool_configure(pool, compiler->cluster->complexes, offer, error)) {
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

static bool link_project(Compiler *compiler, guint number, const ConfigObject *object,
                         GError **error)
{
    return projects_link(compiler->cluster, &compiler->cluster->projects.val[number], object,
                         &compiler->child_at_fault, error);
}

static bool link_user(Compiler *compiler, guint number, G_GNUC_UNUSED const ConfigObject *object,
                      GError **error)
{
    return projects_link_user(compiler->cluster, &compiler->cluster->users.val[number], error);
}

static bool link_class(Compiler *compiler, guint number, G_GNUC_UNUSED const ConfigObject *object,
                       GError **error)
{
    JobClass *class = &compiler->cluster->classes.val[number];
    return quotas_link_limits(compiler->cluster, &class->limits, "class", class->name, error) &&
           policy_link_class(compiler->cluster, class, error);
}

static bool link_policy(Compiler *compiler, G_GNUC_UNUSED guint number,
                        G_GNUC_UNUSED const ConfigObject *object, GError **error)
{
    return policy_link(compiler->cluster, error);
}

/* ---- Hosts ---- */

static bool link_programs(Cluster *cluster, const Programs *programs, GError **error)
{
    g_auto(TextList) sensors = {0};
    text_list_add_split(&sensors, programs->load_sensors, " ");
    WIRE_EACH (sensor, &sensors) {
        if (!resolve_hook("load sensor", *sensor, error)) {
            return false;
        }
        cluster->has_load_sensors = true;
    }
    if (text_is_set(programs->health_check) && *programs->health_check != '/') {
        return error_set(error, ROTA_ERROR_INVALID,
                         "bad health-check \"%s\": write /PATH, and then any arguments",
                         programs->health_check);
    }
    return resolve_hook("prolog", programs->prolog, error) &&
           resolve_hook("epilog", programs->epilog, error);
}

static bool check_patience(const char *name, int64_t seconds, GError **error)
{
    return (seconds > 0 && seconds <= G_TIME_SPAN_DAY / G_TIME_SPAN_SECOND) ||
           error_set(error, ROTA_ERROR_LIMIT, "%s is from 00:00:01 to 24:00:00", name);
}

static bool check_private_folders(const char *list, GError **error)
{
    g_auto(TextList) folders = {0};
    text_list_add_split(&folders, list, " ");
    WIRE_EACH (folder, &folders) {
        g_autofree char *inside = g_build_filename(*folder, "/", NULL);
        if (**folder != '/' || g_str_equal(inside, "/")) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "private-folders takes absolute paths such as /tmp, not \"%s\"",
                             *folder);
        }
        WIRE_EACH (other, &folders) {
            g_autofree char *others = g_build_filename(*other, "/", NULL);
            if (other != folder && g_str_has_prefix(others, inside)) {
                return error_set(error, ROTA_ERROR_INVALID,
                                 "private-folders: %s is private already, as part of %s", *other,
                                 *folder);
            }
        }
    }
    return true;
}

static bool link_settings(Compiler *compiler, G_GNUC_UNUSED guint number,
                          G_GNUC_UNUSED const ConfigObject *object, GError **error)
{
    Settings *settings = &compiler->cluster->settings;
    if (settings->load_interval_s == UNLIMITED || settings->load_interval_s > 40) {
        return error_set(
            error, ROTA_ERROR_LIMIT,
            "load-interval is at most 00:00:40, since a host that is silent for a minute is down");
    }
    if (settings->host_lease_s != UNLIMITED &&
        (settings->host_lease_s < 4 || settings->host_lease_s > INT64_C(24) * 3600)) {
        return error_set(error, ROTA_ERROR_LIMIT,
                         "host-lease is from 00:00:04 to 24:00:00, or INFINITY for none");
    }
    return check_patience("health-interval", settings->health_interval_s, error) &&
           check_patience("health-timeout", settings->health_timeout_s, error) &&
           check_patience("kill-timeout", settings->kill_timeout_s, error) &&
           check_private_folders(settings->private_folders, error) &&
           resolve_access(compiler->cluster, &settings->access, error) &&
           link_programs(compiler->cluster, &settings->programs, error);
}

static bool link_host(Compiler *compiler, guint number, const ConfigObject *object, GError **error)
{
    Cluster *cluster = compiler->cluster;
    Host *host = &cluster->hosts.val[number];
    g_hash_table_insert(cluster->host_numbers, g_strdup(host->name), GUINT_TO_POINTER(number + 1));
    host->owners = bitmap_new(cluster->usersets.len);
    text_list_add_split(&host->features, host->feature_list, " ");

    const Hardware *reported = compiler->hardware(host->name, compiler->hardware_data);
    const Hardware *hardware = reported ? reported : &(Hardware){0};
    /* Unless it is told otherwise, an execd offers a slot for each thread. */
    bool by_cores = host->gear.slot_unit == SLOT_IS_CORE && hardware->slots == hardware->threads;
    const uint32_t slots = by_cores ? hardware->cores : hardware->slots;
    const Value values[ROLE_COUNT] = {
        [ROLE_SLOTS] = {host->slots == UNLIMITED ? slots : host->slots},
        [ROLE_MEMORY] = {host->memory == UNLIMITED ? hardware->memory : host->memory},
        [ROLE_EXCLUSIVE] = {true},
        [ROLE_HOSTNAME] = {.text = host->name},
        [ROLE_ARCH] = {.text = site_architecture(hardware->arch)},
        [ROLE_PROCESSORS] = {hardware->threads},
        [ROLE_TOTAL_MEMORY] = {hardware->memory},
        [ROLE_SOCKETS] = {hardware->sockets},
        [ROLE_CORES] = {hardware->cores},
        [ROLE_THREADS] = {hardware->threads},
        [ROLE_CONTAINMENT] = {.text = site_containment(hardware->containment)},
    };
    for (Role role = ROLE_SLOTS; role < ROLE_COUNT; role++) {
        if (role >= ROLE_ARCH || role == ROLE_SLOTS || role == ROLE_MEMORY ||
            role == ROLE_EXCLUSIVE || role == ROLE_HOSTNAME) {
            offer(cluster, &host->pool, role, values[role]);
        }
    }
    if (!configure_pool(compiler, object, &host->pool, error) ||
        !gpu_list_link(cluster, host, object, &hardware->gpus, &compiler->child_at_fault, error) ||
        !resolve_access(cluster, &host->access, error) ||
        !link_programs(cluster, &host->programs, error)) {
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

static bool link_hostgroup(Compiler *compiler, guint number,
                           G_GNUC_UNUSED const ConfigObject *object, GError **error)
{
    Cluster *cluster = compiler->cluster;
    HostGroup *group = &cluster->host_groups.val[number];
    g_autofree Bitmap *owner = bitmap_new(cluster->usersets.len);
    if (!resolve_host_group(cluster, group, error) || !dynamic_link(cluster, group, error) ||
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
    pe->access = (Access){pe->pe.users, pe->pe.excluded_users};
    return resolve_access(compiler->cluster, &pe->access, error) &&
           resolve_hook("start", pe->pe.start, error) && resolve_hook("stop", pe->pe.stop, error);
}

static bool link_calendar(Compiler *compiler, guint number,
                          G_GNUC_UNUSED const ConfigObject *object, GError **error)
{
    return calendar_parse(&compiler->cluster->calendars.val[number], error);
}

static bool link_queue(Compiler *compiler, guint number, const ConfigObject *object, GError **error)
{
    return queues_link(compiler->cluster, &compiler->cluster->queues.val[number], object,
                       &compiler->child_at_fault, error);
}

static bool link_quota(Compiler *compiler, G_GNUC_UNUSED guint number, const ConfigObject *object,
                       GError **error)
{
    return quotas_link(compiler->cluster, object, &compiler->child_at_fault, error);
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
    gpus_name(compiler->cluster); /* this is the first object after the complexes */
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
    case KIND_SCHEDULER:
        target = &cluster->policy;
        break;
    case KIND_PROJECT:
        target = WIRE_PUSH(&cluster->projects);
        ((Project *)target)->entitlement.functional_shares = UNLIMITED;
        break;
    case KIND_USER:
        target = WIRE_PUSH(&cluster->users);
        ((User *)target)->entitlement.functional_shares = UNLIMITED;
        break;
    case KIND_CALENDAR:
        target = WIRE_PUSH(&cluster->calendars);
        break;
    case KIND_USERSET:
        target = WIRE_PUSH(&cluster->usersets);
        ((Userset *)target)->entitlement.functional_shares = UNLIMITED;
        break;
    case KIND_HOST:
        target = WIRE_PUSH(&cluster->hosts);
        *(Host *)target =
            (Host){.slots = UNLIMITED, .memory = UNLIMITED, .gear = cluster->settings.gear};
        break;
    case KIND_HOSTGROUP:
        target = WIRE_PUSH(&cluster->host_groups);
        break;
    case KIND_PE:
        target = &WIRE_PUSH(&cluster->pes)->pe;
        break;
    case KIND_QUEUE:
        WIRE_PUSH(&cluster->queues)->name = config_object_name(object);
        return;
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
        [KIND_QUEUE] = link_queue,         [KIND_PROJECT] = link_project,
        [KIND_USER] = link_user,           [KIND_SETTINGS] = link_settings,
        [KIND_CALENDAR] = link_calendar,   [KIND_QUOTA] = link_quota,
        [KIND_CLASS] = link_class,         [KIND_SCHEDULER] = link_policy,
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
    gpus_offer(cluster);
    queues_widen_hosts(cluster);
    quotas_add_implied(cluster);
    policy_find_scales(cluster);
    return g_steal_pointer(&cluster);
}
