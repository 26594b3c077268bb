#include "execd/cgroup/home.h"

#include "common/text.h"
#include "execd/cgroup/files.h"
#include "execd/cgroup/spare.h"
#include "execd/cgroup/version.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define DAEMONS_LEAF "rota.daemons"

enum { TRIAL_PATIENCE_MS = 1000 };

/* The fields of /proc/self/mountinfo before its " - ", and after. */
enum { MOUNT_ROOT = 3, MOUNT_POINT = 4 };
enum { MOUNT_TYPE = 0, MOUNT_OPTIONS = 2 };

static const char *const v1_names[CONTROLLER_COUNT] = {"memory", "cpuacct", "freezer", "cpuset",
                                                       "devices"};

/* ---- Finding it. The controller "" stands for v2. ---- */

static bool has_word(const char *list, const char *separator, const char *word)
{
    g_auto(GStrv) words = g_strsplit(list, separator, -1);
    return g_strv_contains((const char **)words, word);
}

static char *find_own_path(const char *controller)
{
    g_autofree char *text = cgroup_file_read("/proc/self", "cgroup");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) == 3 &&
            (*controller ? has_word(fields[1], ",", controller) : !*fields[1])) {
            return g_strdup(fields[2]);
        }
    }
    return NULL;
}

/* Returns NULL unless the line is of a mount that shows the path. In a container, a mount's root
 * may be any cgroup. */
static char *find_in_mount(const char *line, const char *controller, const char *path)
{
    const char *dash = strstr(line, " - ");
    g_auto(GStrv) mount = g_strsplit(line, " ", -1);
    g_auto(GStrv) system = g_strsplit(dash ? dash + 3 : "", " ", -1);
    if (g_strv_length(mount) <= MOUNT_POINT || g_strv_length(system) <= MOUNT_OPTIONS ||
        !g_str_equal(system[MOUNT_TYPE], *controller ? "cgroup" : "cgroup2") ||
        (*controller && !has_word(system[MOUNT_OPTIONS], ",", controller))) {
        return NULL;
    }
    g_autofree char *root = g_strcompress(mount[MOUNT_ROOT]);
    g_autofree char *point = g_strcompress(mount[MOUNT_POINT]);
    size_t length = g_str_equal(root, "/") ? 0 : strlen(root);
    if (strncmp(path, root, length) != 0 || (path[length] != '/' && path[length] != '\0')) {
        return NULL;
    }
    return g_strconcat(point, g_str_equal(path + length, "/") ? "" : path + length, NULL);
}

/* Returns "" if there is none that this process may change. */
static char *find_folder(const char *controller, const char *path)
{
    g_autofree char *own = path ? g_strdup(path) : find_own_path(controller);
    g_autofree char *text = cgroup_file_read("/proc/self", "mountinfo");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; own && *line; line++) {
        g_autofree char *folder = find_in_mount(*line, controller, own);
        if (folder && access(folder, W_OK) == 0) {
            return g_steal_pointer(&folder);
        }
    }
    return g_strdup("");
}

static bool open_v1(Cgroup *home, const char *path, GError **error)
{
    for (Controller controller = 0; controller < CONTROLLER_COUNT; controller++) {
        g_autofree char *folder = find_folder(v1_names[controller], path);
        /* systemd gives a unit no cgroup in some hierarchies, such as the freezer's. */
        if (!*folder && controller != CONTROLLER_MEMORY) {
            g_free(folder);
            folder = find_folder(v1_names[controller], NULL);
        }
        if (!*folder && controller < CONTROLLER_CPU_SET) {
            return error_set(error, ROTA_ERROR_DENIED, "it may not change its %s cgroup",
                             v1_names[controller]);
        }
        if (*folder && text_list_contains(&home->homes, folder)) {
            return error_set(error, ROTA_ERROR_SYSTEM,
                             "the controller %s needs a hierarchy of its own",
                             v1_names[controller]);
        }
        text_list_add(&home->homes, folder);
    }
    const char *memory = home->homes.val[CONTROLLER_MEMORY];
    return cgroup_file_read_number(memory, "memory.use_hierarchy") ||
           error_set(error, ROTA_ERROR_SYSTEM, "memory.use_hierarchy is off in %s", memory);
}

/* Returns 0 unless there is exactly one. */
static pid_t find_only_process(const char *folder)
{
    g_autofree char *processes = cgroup_file_read(folder, "cgroup.procs");
    return strchr(processes, '\n') ? 0 : (pid_t)strtol(processes, NULL, 10);
}

static bool enable_controllers(const char *folder, bool *has_cpu_set, GError **error)
{
    g_autofree char *offered = cgroup_file_read(folder, "cgroup.controllers");
    if (!has_word(offered, " ", "memory")) {
        return error_set(error, ROTA_ERROR_DENIED, "%s was not given the memory controller",
                         folder);
    }
    g_autofree char *leaf = g_build_filename(folder, DAEMONS_LEAF, NULL);
    pid_t only = find_only_process(folder);
    if (only && !(cgroup_file_make_folder(leaf, error) &&
                  cgroup_file_write_number(leaf, "cgroup.procs", only, error))) {
        return false;
    }
    *has_cpu_set = has_word(offered, " ", "cpuset");
    return cgroup_file_write(folder, "cgroup.subtree_control",
                             *has_cpu_set ? "+memory +cpuset" : "+memory", NULL) ||
           error_set_errno(error, "it needs %s to itself, as with systemd's Delegate=yes", folder);
}

static bool open_v2(Cgroup *home, const char *path, GError **error)
{
    g_autofree char *folder = find_folder("", path);
    if (g_str_has_suffix(folder, "/" DAEMONS_LEAF)) {
        *strrchr(folder, '/') = '\0';
    }
    bool has_cpu_set = false;
    if (!*folder) {
        return error_set(error, ROTA_ERROR_DENIED, "it may not change %s",
                         text_or(path, "its own cgroup"));
    }
    if (!enable_controllers(folder, &has_cpu_set, error)) {
        return false;
    }
    for (Controller controller = 0; controller < CONTROLLER_COUNT; controller++) {
        text_list_add(&home->homes, controller != CONTROLLER_CPU_SET || has_cpu_set ? folder : "");
    }
    return true;
}

/* Where both are mounted, the one with the memory controller counts. */
bool cgroup_home_open(Cgroup *home, const char *path, GError **error)
{
    g_autofree char *in_v1 = find_own_path(v1_names[CONTROLLER_MEMORY]);
    *home = (Cgroup){in_v1 ? CONTAIN_CGROUP_V1 : CONTAIN_CGROUP_V2};
    if (in_v1 ? open_v1(home, path, error) : open_v2(home, path, error)) {
        return true;
    }
    wire_clear(WIRE(Cgroup), home);
    return false;
}

void cgroup_home_leave(const Cgroup *home)
{
    if (home->kind != CONTAIN_CGROUP_V2) {
        return;
    }
    const char *folder = home->homes.val[CONTROLLER_MEMORY];
    g_autofree char *leaf = g_build_filename(folder, DAEMONS_LEAF, NULL);
    g_auto(TextList) children = cgroup_file_children(folder);
    if (children.len == 1 && find_only_process(leaf) == getpid() &&
        cgroup_file_write(folder, "cgroup.subtree_control", "-memory -cpuset", NULL) &&
        cgroup_file_write(folder, "cgroup.procs", "0", NULL)) {
        rmdir(leaf);
    }
}

/* ---- What is made there ---- */

static char *make_prefix(const char *spool)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, spool, -1);
    return g_strdup_printf("rota.%.*s.", CGROUP_HASH_LENGTH, hash);
}

Cgroup cgroup_home_name_run(const Cgroup *home, const char *spool, const Launch *launch)
{
    Cgroup cgroup = {home->kind};
    if (cgroup_is_used(home)) {
        g_autofree char *prefix = make_prefix(spool);
        wire_copy(WIRE(TextList), &home->homes, &cgroup.homes);
        cgroup.is_nested = launch->confinement.job_memory > 0;
        cgroup.job = g_strdup_printf("%s%u.%u.%u", prefix, launch->run.job, launch->run.task,
                                     launch->step ? launch->job_attempt : launch->run.attempt);
        cgroup.run =
            launch->step ? g_strdup_printf("step.%u", launch->run.attempt) : g_strdup("script");
    }
    return cgroup;
}

bool cgroup_home_try(const Cgroup *home, const char *spool, GError **error)
{
    g_auto(Cgroup) cgroup =
        cgroup_home_name_run(home, spool, &(Launch){.confinement.job_memory = 1});
    bool works = cgroup_make(&cgroup, &(CgroupLimits){0}, error);
    pid_t child = works ? cgroup_fork(&cgroup) : -1;
    if (child == 0) {
        _exit(EXIT_SUCCESS);
    }
    if (child > 0) {
        waitpid(child, NULL, 0);
    } else if (works) {
        works = error_set_errno(error, "can't start a process in a cgroup");
    }
    cgroup_remove(&cgroup, TRIAL_PATIENCE_MS);
    return works;
}

static bool sweep_folder(Containment kind, const char *folder, const char *prefix,
                         gint64 deadline_us)
{
    bool swept = true;
    g_auto(TextList) children = cgroup_file_children(folder);
    WIRE_EACH (child, &children) {
        swept &= !g_str_has_prefix(strrchr(*child, '/') + 1, prefix) ||
                 cgroup_remove_tree(kind, *child, deadline_us);
    }
    return swept;
}

static bool sweep(const Cgroup *home, const char *prefix, int patience_ms)
{
    if (!cgroup_is_used(home)) {
        return true;
    }
    gint64 deadline_us = g_get_monotonic_time() + patience_ms * G_TIME_SPAN_MILLISECOND;
    /* What is frozen would not leave the others. */
    bool swept = sweep_folder(home->kind, home->homes.val[CONTROLLER_FREEZER], prefix, deadline_us);
    WIRE_EACH (folder, &home->homes) {
        swept &= sweep_folder(home->kind, *folder, prefix, deadline_us);
    }
    return swept;
}

bool cgroup_home_sweep(const Cgroup *home, const char *spool, int patience_ms)
{
    g_autofree char *prefix = make_prefix(spool);
    return sweep(home, prefix, patience_ms);
}

void cgroup_home_sweep_spares(const Cgroup *home, const char *spool)
{
    g_autofree char *own = make_prefix(spool);
    g_autofree char *prefix = g_strconcat(own, CGROUP_SPARE_NAME, NULL);
    sweep(home, prefix, 0);
}
