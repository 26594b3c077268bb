#include "common/site.h"

#include "common/text.h"

#include <errno.h>
#include <netinet/in.h>
#include <pwd.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static char *read_line(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, "rota", name, NULL);
    g_autofree char *content = NULL;
    if (!g_file_get_contents(path, &content, NULL, NULL)) {
        return NULL;
    }
    char *line = g_strchug(content + (g_str_has_prefix(content, "\xef\xbb\xbf") ? 3 : 0));
    return g_strchomp(g_strndup(line, strcspn(line, "\r\n")));
}

static char *read_setting(const char *variable, const char *name)
{
    if (text_is_set(g_getenv(variable))) {
        return g_strdup(g_getenv(variable));
    }
    char *own = read_line(g_get_user_config_dir(), name);
    return own ? own : read_line(ROTA_SYSCONFDIR, name);
}

Site *site_load(void)
{
    g_autofree char *qmasters = read_setting("ROTA_QMASTER", "qmaster");
    g_autofree char *service_user = read_setting("ROTA_SERVICE_USER", "service-user");
    Site *site = g_new0(Site, 1);
    site->qmasters = g_strsplit(text_or(qmasters, ""), ",", -1);
    for (char **qmaster = site->qmasters; *qmaster; qmaster++) {
        g_strstrip(*qmaster);
    }
    site->munge_socket = read_setting("ROTA_MUNGE_SOCKET", "munge-socket");
    site->service_user = g_strdup(text_or(service_user, "rota"));
    return site;
}

void site_free(Site *site)
{
    if (site) {
        g_strfreev(site->qmasters);
        g_free(site->munge_socket);
        g_free(site->service_user);
        g_free(site);
    }
}

bool site_check_qmaster(const Site *site, GError **error)
{
    return site->qmasters[0] ||
           error_set(error, ROTA_ERROR_UNREACHABLE,
                     "no cluster is set up here; set ROTA_QMASTER to host:port, write that in "
                     "%s/rota/qmaster, or start a cluster with \"rota up\"",
                     ROTA_SYSCONFDIR);
}

bool site_trusts_qmaster(const Site *site, uid_t uid)
{
    if (uid == 0 || uid == geteuid()) {
        return true;
    }
    guint64 number = 0;
    if (g_ascii_string_to_unsigned(site->service_user, 10, 0, UINT32_MAX, &number, NULL)) {
        return uid == number;
    }
    struct passwd entry;
    struct passwd *found = NULL;
    char strings[16384];
    getpwnam_r(site->service_user, &entry, strings, sizeof strings, &found);
    return found && uid == found->pw_uid;
}

const char *site_architecture(const char *machine)
{
    static const char *const names[][2] = {
        {"", ""}, {"x86_64", "lx-amd64"}, {"aarch64", "lx-arm64"}, {"i686", "lx-x86"}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_str_equal(names[i][0], text_or(machine, ""))) {
            return names[i][1];
        }
    }
    g_autofree char *name = g_strconcat("lx-", machine, NULL);
    return g_intern_string(name);
}

const char *site_own_architecture(void)
{
    struct utsname names;
    uname(&names);
    return site_architecture(names.machine);
}

const char *site_find_port(const char *address)
{
    const char *colon = strrchr(address, ':');
    return colon && !strchr(colon, ']') ? colon : NULL;
}

char *site_host(const char *address)
{
    const char *port = site_find_port(address);
    return port ? g_strndup(address, port - address) : g_strdup(address);
}

AddressList *site_resolve(const char *address, GError **error)
{
    g_autofree char *copy = g_strdup(address);
    char *host = copy;
    char *port = strrchr(copy, ':');
    char *bracket = copy[0] == '[' ? strchr(copy, ']') : NULL;
    if (bracket) {
        *bracket = '\0';
        host++;
        port = port > bracket ? port : NULL;
    }
    if (port) {
        *port++ = '\0';
        if (!g_ascii_string_to_unsigned(port, 10, 1, UINT16_MAX, NULL, NULL)) {
            error_fill(error, ROTA_ERROR_INVALID, NULL,
                       "bad port in \"%s\"; write host:port, with a port from 1 to 65535", address);
            return NULL;
        }
    }

    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE};
    AddressList *found = NULL;
    int status = getaddrinfo(text_or(host, NULL), text_or(port, SITE_DEFAULT_PORT), &hints, &found);
    if (status != 0) {
        error_fill(error, status == EAI_NONAME ? ROTA_ERROR_INVALID : ROTA_ERROR_UNREACHABLE, NULL,
                   "can't look up \"%s\": %s", host, gai_strerror(status));
        return NULL;
    }
    return found;
}

const char *site_containment(Containment kind)
{
    return kind == CONTAIN_CGROUP_V2   ? "cgroup-v2"
           : kind == CONTAIN_CGROUP_V1 ? "cgroup-v1"
                                       : "subreaper";
}

static int listen_on(const AddressList *address)
{
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0) {
        return -1;
    }
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (address->ai_family == AF_INET6) {
        setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    }
    if (bind(listener, address->ai_addr, address->ai_addrlen) != 0 ||
        listen(listener, SITE_BACKLOG) != 0) {
        int cause = errno;
        close(listener);
        errno = cause;
        return -1;
    }
    return listener;
}

static bool is_every_address(const AddressList *address)
{
    return address->ai_family == AF_INET6 &&
           IN6_IS_ADDR_UNSPECIFIED(&((const struct sockaddr_in6 *)address->ai_addr)->sin6_addr);
}

int site_listen(const char *address, GError **error)
{
    g_autoptr(AddressList) addresses = site_resolve(address, error);
    if (!addresses) {
        return -1;
    }
    /* Where the kernel has IPv6, its wildcard serves both families. */
    int listener = -1;
    for (const AddressList *next = addresses; next && listener < 0; next = next->ai_next) {
        listener = is_every_address(next) ? listen_on(next) : -1;
    }
    listener = listener < 0 ? listen_on(addresses) : listener;
    if (listener < 0) {
        error_fill_errno(error, "can't listen on %s", address);
    }
    return listener;
}
