/* rota-qmaster: keeps the cluster's jobs and configuration, and decides what runs where. */
#include "common/log.h"
#include "qmaster/heap.h"
#include "qmaster/server/server.h"
#include "qmaster/service.h"
#include "spool/home.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct {
    char *listen;
    char *spool;
    char *user;
    int ready_fd;
} Options;

static void options_clear(Options *options)
{
    g_free(options->listen);
    g_free(options->spool);
    g_free(options->user);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool parse_options(int argc, char **argv, Options *options, GError **error)
{
    const GOptionEntry entries[] = {
        {"listen", 0, 0, G_OPTION_ARG_FILENAME, &options->listen,
         "where to listen (every address, port " SITE_DEFAULT_PORT ")", "HOST:PORT"},
        {"spool", 0, 0, G_OPTION_ARG_FILENAME, &options->spool,
         "where to keep its state (" SPOOL_DEFAULT_FOLDER ")", "FOLDER"},
        {"user", 0, 0, G_OPTION_ARG_FILENAME, &options->user,
         "whom to run as, when started by root (the site's service user)", "NAME|UID"},
        {"ready-fd", 0, 0, G_OPTION_ARG_INT, &options->ready_fd,
         "write a byte to this descriptor once it serves", "N"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error)) {
        return false;
    }
    if (!options->listen) {
        options->listen = g_strdup(":" SITE_DEFAULT_PORT);
    }
    if (!options->spool) {
        options->spool = g_strdup(SPOOL_DEFAULT_FOLDER);
    }
    return argc == 1 ||
           error_set(error, ROTA_ERROR_INVALID, "unexpected argument \"%s\"; see --help", argv[1]);
}

static void allow_many_connections(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static bool serve(const Options *options, GError **error)
{
    g_autoptr(Site) site = site_load();
    const ServiceSettings settings = {site, options->listen, server_listen(options->listen, error),
                                      options->spool, options->ready_fd};
    const char *user = options->user || geteuid() != 0 ? options->user : site->service_user;
    return settings.socket >= 0 && spool_settle_in(options->spool, user, error) &&
           service_run(&settings, error);
}

int main(int argc, char **argv)
{
    log_setup("rota-qmaster");
    signal(SIGPIPE, SIG_IGN);
    allow_many_connections();
    heap_follow_queue(0);

    g_auto(Options) options = {.ready_fd = -1};
    g_autoptr(GError) error = NULL;
    if (!parse_options(argc, argv, &options, &error) || !serve(&options, &error)) {
        g_warning("%s", error->message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
