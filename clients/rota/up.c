/* rota up, rota down - a cluster of this one machine, whose state lasts. */

#include "clients/rota/commands.h"
#include "clients/rota/config_xml.h"
#include "clients/rota/daemons.h"
#include "common/text.h"
#include "execd/cgroup/home.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef bool (*SiteFileFunc)(const char *path, const char *value, GError **error);

/* The files through which commands find the cluster (common/site.h). */
static bool each_site_file(const LocalCluster *cluster, SiteFileFunc visit, GError **error)
{
    const char *const files[][2] = {{"munge-socket", cluster->munge_socket},
                                    {"service-user", cluster->service_user},
                                    {"qmaster", cluster->address}};
    const char *folder = geteuid() == 0 ? ROTA_SYSCONFDIR : g_get_user_config_dir();
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(folder, "rota", files[i][0], NULL);
        if (!visit(path, files[i][1], error)) {
            return false;
        }
    }
    return true;
}

static bool holds(const char *path, const char *value)
{
    g_autofree char *content = NULL;
    return g_file_get_contents(path, &content, NULL, NULL) &&
           g_str_equal(g_strstrip(content), value);
}

static bool check_site_file(const char *path, const char *value, GError **error)
{
    return access(path, F_OK) != 0 || holds(path, value) ||
           error_set(error, ROTA_ERROR_CONFLICT,
                     "%s belongs to another cluster; move it away, or use \"rota sandbox\"", path);
}

static bool make_folder(const char *path, int mode, GError **error)
{
    return g_mkdir_with_parents(path, mode) == 0 || error_set_errno(error, "can't make %s", path);
}

static bool write_site_file(const char *path, const char *value, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *line = g_strconcat(value, "\n", NULL);
    return make_folder(folder, 0755, error) && g_file_set_contents(path, line, -1, error);
}

static bool remove_site_file(const char *path, const char *value, GError **error)
{
    return !holds(path, value) || unlink(path) == 0 ||
           error_set_errno(error, "can't remove %s", path);
}

static LocalCluster *load_or_create(GError **error)
{
    g_autofree char *folder = local_cluster_lasting_folder();
    g_autoptr(GError) absence = NULL;
    LocalCluster *cluster = local_cluster_load(folder, &absence);
    if (cluster) {
        return cluster;
    }
    if (absence->code != ROTA_ERROR_UNREACHABLE) {
        g_propagate_error(error, g_steal_pointer(&absence));
        return NULL;
    }
    return make_folder(folder, geteuid() == 0 ? 0755 : 0700, error)
               ? local_cluster_create(folder, 1, 1, 0, error)
               : NULL;
}

static bool go_up(const char *config, GError **error)
{
    g_auto(ConfigObjectList) objects = {0};
    if (config && !config_xml_read(config, &objects, error)) {
        return false;
    }
    umask(022);
    g_autoptr(LocalCluster) cluster = load_or_create(error);
    if (!cluster || !each_site_file(cluster, check_site_file, error)) {
        return false;
    }
    bool misled =
        !g_str_equal(text_or(g_getenv("ROTA_QMASTER"), cluster->address), cluster->address);
    local_cluster_enter(cluster);
    /* While this process may still be alone in its cgroup. The execd says if that failed. */
    g_auto(Cgroup) home = {0};
    cgroup_home_open(&home, NULL, NULL);
    if (!daemons_start_all(cluster, error) || !each_site_file(cluster, write_site_file, error)) {
        return false;
    }
    printf("The cluster is up at %s. Its state and logs are in %s.\n", cluster->address,
           cluster->folder);
    if (misled) {
        fprintf(stderr, "ROTA_QMASTER names another cluster; unset it to use this one.\n");
    }
    return !config || config_apply(&objects, error);
}

int rota_up_main(int argc, char **argv)
{
    g_autofree char *config = NULL;
    const GOptionEntry entries[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &config, "Apply this configuration", "FILE"},
        {NULL},
    };
    if (!command_parse(&argc, &argv, NULL, entries)) {
        return EXIT_USAGE;
    }
    g_autoptr(GError) error = NULL;
    return go_up(config, &error) ? EXIT_SUCCESS : command_fail(error);
}

int rota_down_main(int argc, char **argv)
{
    if (!command_parse(&argc, &argv, NULL, NULL)) {
        return EXIT_USAGE;
    }
    g_autofree char *folder = local_cluster_lasting_folder();
    g_autoptr(GError) error = NULL;
    g_autoptr(LocalCluster) cluster = local_cluster_load(folder, &error);
    if (!cluster || !daemons_stop_all(cluster, &error) ||
        !each_site_file(cluster, remove_site_file, &error)) {
        return command_fail(error);
    }
    daemons_end_orphans(cluster, 1);
    printf("The cluster is down. Running jobs go on, and \"rota up\" finds all as it was.\n");
    return EXIT_SUCCESS;
}
