#include "clients/rota/local_cluster.h"

#include "clients/rota/cell.h"
#include "common/process.h"
#include "common/text.h"

#include <netinet/in.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define DESCRIPTION "cluster.ini"
#define SECTION "cluster"

/* Below the range that the kernel gives to outgoing connections, so that the port stays free while
 * the qmaster is down. */
enum { FIRST_PORT = 20000, LAST_PORT = 32000, PORT_TRIES = 200 };
enum { KEY_BYTES = 128 };

static char *choose_address(const TextList *taken, GError **error)
{
    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    char *found = NULL;
    for (int i = 0; i < PORT_TRIES && !found; i++) {
        int port = g_random_int_range(FIRST_PORT, LAST_PORT + 1);
        const struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
        g_autofree char *text = g_strdup_printf("127.0.0.1:%d", port);
        if (!text_list_contains(taken, text) &&
            bind(probe, (const struct sockaddr *)&address, sizeof address) == 0) {
            found = g_steal_pointer(&text);
        }
    }
    if (!found) {
        error_fill_errno(error, "found no free loopback port from %d to %d", FIRST_PORT, LAST_PORT);
    }
    close(probe);
    return found;
}

static bool describe_addresses(GKeyFile *description, const char *key, int count, TextList *taken,
                               GError **error)
{
    g_autoptr(GString) list = g_string_new("");
    for (int i = 0; i < count; i++) {
        g_autofree char *address = choose_address(taken, error);
        if (!address) {
            return false;
        }
        text_list_add(taken, address);
        g_string_append_printf(list, "%s%s", i > 0 ? "," : "", address);
    }
    g_key_file_set_string(description, SECTION, key, list->str);
    return true;
}

static char *choose_service_user(void)
{
    if (geteuid() != 0) {
        return g_strdup_printf("%u", geteuid());
    }
    return g_strdup(getpwnam("rota") ? "rota" : "65432");
}

static bool write_key(const char *folder, GError **error)
{
    char key[KEY_BYTES];
    arc4random_buf(key, sizeof key);
    g_autofree char *path = g_build_filename(folder, "munge.key", NULL);
    return g_file_set_contents_full(path, key, sizeof key, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                    error);
}

LocalCluster *local_cluster_create(const char *folder, int masters, int hosts, int slots,
                                   GError **error)
{
    g_autoptr(GKeyFile) description = g_key_file_new();
    g_auto(TextList) taken = {0};
    if (!describe_addresses(description, "address", masters, &taken, error) ||
        (masters > 1 && !describe_addresses(description, "replicas", masters, &taken, error)) ||
        !write_key(folder, error)) {
        return NULL;
    }
    g_autofree char *service_user = choose_service_user();
    g_key_file_set_string(description, SECTION, "service-user", service_user);
    g_key_file_set_integer(description, SECTION, "hosts", hosts);
    g_key_file_set_integer(description, SECTION, "slots", slots);
    g_autofree char *path = g_build_filename(folder, DESCRIPTION, NULL);
    return g_key_file_save_to_file(description, path, error) ? local_cluster_load(folder, error)
                                                             : NULL;
}

LocalCluster *local_cluster_load(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, DESCRIPTION, NULL);
    if (access(path, F_OK) != 0) {
        error_fill(error, ROTA_ERROR_UNREACHABLE, NULL,
                   "there is no cluster in %s; start one with \"rota up\" or \"rota sandbox\"",
                   folder);
        return NULL;
    }
    g_autoptr(GKeyFile) description = g_key_file_new();
    g_key_file_load_from_file(description, path, G_KEY_FILE_NONE, NULL);
    g_autoptr(LocalCluster) cluster = g_new(LocalCluster, 1);
    *cluster = (LocalCluster){
        .folder = g_strdup(folder),
        .address = g_key_file_get_string(description, SECTION, "address", NULL),
        .replicas = g_key_file_get_string(description, SECTION, "replicas", NULL),
        .munge_socket = g_build_filename(folder, "munge.socket", NULL),
        .service_user = g_key_file_get_string(description, SECTION, "service-user", NULL),
        .hosts = g_key_file_get_integer(description, SECTION, "hosts", NULL),
        .slots = g_key_file_get_integer(description, SECTION, "slots", NULL),
    };
    if (!cluster->address || !cluster->service_user || cluster->hosts < 1 ||
        cluster->hosts > LOCAL_MAX_HOSTS) {
        error_fill(error, ROTA_ERROR_INVALID, NULL,
                   "%s can't be read; if it is damaged, remove it and \"rota up\" writes another",
                   path);
        return NULL;
    }
    return g_steal_pointer(&cluster);
}

void local_cluster_free(LocalCluster *cluster)
{
    if (cluster) {
        g_free(cluster->folder);
        g_free(cluster->address);
        g_free(cluster->replicas);
        g_free(cluster->munge_socket);
        g_free(cluster->service_user);
        g_free(cluster);
    }
}

char *local_cluster_lasting_folder(void)
{
    const char *states = geteuid() == 0 ? ROTA_LOCALSTATEDIR "/lib" : g_get_user_state_dir();
    return g_build_filename(states, "rota", "local", NULL);
}

void local_cluster_variables(const LocalCluster *cluster, TextList *variables)
{
    g_autofree char *programs = process_program_folder();
    cell_variables(cluster->folder, variables);
    const char *const table[][2] = {
        {"PATH", programs},
        {"ROTA_CLUSTER", cluster->folder},
        {"ROTA_QMASTER", cluster->address},
        {"ROTA_MUNGE_SOCKET", cluster->munge_socket},
        {"ROTA_SERVICE_USER", cluster->service_user},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        *WIRE_PUSH(variables) = g_strjoin("=", table[i][0], table[i][1], NULL);
    }
}

void local_cluster_enter(const LocalCluster *cluster)
{
    g_auto(TextList) variables = {0};
    local_cluster_variables(cluster, &variables);
    WIRE_EACH (variable, &variables) {
        g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
        const char *rest =
            g_str_equal(parts[0], "PATH") ? text_or(g_getenv("PATH"), "/usr/bin:/bin") : NULL;
        g_autofree char *value = g_strjoin(":", parts[1], rest, NULL);
        g_setenv(parts[0], value, TRUE);
    }
}
