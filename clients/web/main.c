/* rota web - serves the REST API, the dashboard and the metrics. It has no right of its own: each
 * request's token goes to the qmaster, which alone decides whose it is. */
#include "clients/dialect/script.h"
#include "clients/rota/commands.h"
#include "clients/web/http.h"
#include "common/log.h"
#include "common/process.h"
#include "common/site.h"
#include "common/text.h"

#include <locale.h>
#include <netinet/in.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define USUAL_ADDRESS "127.0.0.1:6820"

typedef struct {
    char *listen;
    char *certificate;
    char *key;
    char *user;
    gboolean is_plain;
    gboolean are_metrics_private;
} Options;

static void options_clear(Options *options)
{
    g_free(options->listen);
    g_free(options->certificate);
    g_free(options->key);
    g_free(options->user);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* Gives the socket's address as a URL has it, and whether that is a loopback one. */
static char *describe_socket(int socket, bool *is_loopback)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    getsockname(socket, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    *is_loopback = g_str_has_prefix(host, "127.") || g_str_equal(host, "::1");
    return g_strdup_printf(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}

/* The qmaster takes root and its own user for managers, so this must be neither. */
static bool give_up_root(const Site *site, const char *named, GError **error)
{
    if (geteuid() != 0 && !named) {
        return true;
    }
    const char *user = text_or(named, getpwnam("rota-web") ? "rota-web" : "nobody");
    uid_t uid = 0;
    gid_t gid = 0;
    return process_find_user(user, &uid, &gid, error) &&
           (!site_trusts_qmaster(site, uid) ||
            error_set(error, ROTA_ERROR_INVALID,
                      "it must not run as %s, whom the qmaster trusts; name another --user",
                      user)) &&
           process_become(user, uid, gid, error);
}

static bool serve(const Options *options, HttpSettings *settings, GError **error)
{
    g_autoptr(Site) site = site_load();
    if (!site_check_qmaster(site, error) ||
        (options->key &&
         (!g_file_get_contents(options->certificate, &settings->certificate, NULL, error) ||
          !g_file_get_contents(options->key, &settings->key, NULL, error))) ||
        (settings->socket = site_listen(text_or(options->listen, USUAL_ADDRESS), error)) < 0) {
        return false;
    }
    bool is_loopback = false;
    g_autofree char *address = describe_socket(settings->socket, &is_loopback);
    if (!is_loopback && !options->key && !options->is_plain) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "on %s tokens would cross the network in the clear; give --tls-cert and "
                         "--tls-key, or --plain if that network is yours alone",
                         address);
    }
    process_allow_many_files();
    if (!give_up_root(site, options->user, error)) {
        return false;
    }
    prctl(PR_SET_DUMPABLE, 0); /* other processes of its user must not read the tokens */
    umask(022);                /* which jobs in Slurm's dialect get */
    script_refuse_files();

    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    Http *http = http_start(settings, error);
    if (!http) {
        return false;
    }
    printf("serving on http%s://%s\n", options->key ? "s" : "", address);
    fflush(stdout);
    sigwait(&endings, &(int){0});
    http_stop(http);
    return true;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    g_set_prgname("rota web");
    g_auto(Options) options = {0};
    const GOptionEntry entries[] = {
        {"listen", 0, 0, G_OPTION_ARG_FILENAME, &options.listen,
         "where to listen (default: " USUAL_ADDRESS ")", "HOST:PORT"},
        {"tls-cert", 0, 0, G_OPTION_ARG_FILENAME, &options.certificate,
         "serve HTTPS with this chain of certificates", "FILE"},
        {"tls-key", 0, 0, G_OPTION_ARG_FILENAME, &options.key, "and this key", "FILE"},
        {"plain", 0, 0, G_OPTION_ARG_NONE, &options.is_plain,
         "allow HTTP without TLS beyond loopback", NULL},
        {"user", 0, 0, G_OPTION_ARG_FILENAME, &options.user,
         "whom to run as, when started by root (default: rota-web, or nobody)", "NAME|UID"},
        {"private-metrics", 0, 0, G_OPTION_ARG_NONE, &options.are_metrics_private,
         "ask for a token at /metrics too", NULL},
        {0},
    };
    if (!command_parse(&argc, &argv, NULL, entries)) {
        return EXIT_USAGE;
    }
    if (!options.key != !options.certificate || (options.key && options.is_plain)) {
        return command_misused("--tls-cert and --tls-key go together, and not with --plain");
    }
    if (options.listen && !strchr(options.listen + strcspn(options.listen, "]:"), ':')) {
        return command_misused("--listen takes HOST:PORT, like " USUAL_ADDRESS);
    }
    log_setup("rota web");
    signal(SIGPIPE, SIG_IGN);
    HttpSettings settings = {.are_metrics_private = options.are_metrics_private};
    g_autoptr(GError) error = NULL;
    const bool served = serve(&options, &settings, &error);
    g_free(settings.certificate);
    g_free(settings.key);
    return served ? EXIT_SUCCESS : command_fail(error);
}
