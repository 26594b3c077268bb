/* rota-qmaster: keeps the cluster's jobs and configuration, and decides what runs where. */
#include "common/log.h"
#include "common/process.h"
#include "common/text.h"
#include "qmaster/heap.h"
#include "qmaster/service.h"
#include "spool/home.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char *listen;
    char *spool;
    char *user;
    int ready_fd;
    char *replicas;
    int replica;
    gboolean founds;
} Options;

static void options_clear(Options *options)
{
    g_free(options->listen);
    g_free(options->spool);
    g_free(options->user);
    g_free(options->replicas);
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
        {"replicas", 0, 0, G_OPTION_ARG_FILENAME, &options->replicas,
         "where three qmasters that share the work listen for each other", "HOST:PORT,..."},
        {"replica", 0, 0, G_OPTION_ARG_INT, &options->replica, "which of those this is", "1|2|3"},
        {"found", 0, 0, G_OPTION_ARG_NONE, &options->founds,
         "start those three with this one's spool", NULL},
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

/* It listens for the others on its own port, wherever it listens for commands. */
static bool join_replicas(const Options *options, GStrv addresses, Membership *membership,
                          GError **error)
{
    if (!options->replicas) {
        return (options->replica == 0 && !options->founds) ||
               error_set(error, ROTA_ERROR_INVALID, "--replica and --found need --replicas");
    }
    bool are_three = g_strv_length(addresses) == REPLICAS;
    for (char **address = addresses; *address; address++) {
        const char *port = site_find_port(g_strstrip(*address));
        are_three = are_three && port && port > *address &&
                    !g_strv_contains((const char **)address + 1, *address) &&
                    g_ascii_string_to_unsigned(port + 1, 10, 1, UINT16_MAX, NULL, NULL);
    }
    if (!are_three || options->replica < 1 || options->replica > REPLICAS) {
        return error_set(
            error, ROTA_ERROR_INVALID,
            "--replicas takes three different HOST:PORT with commas between, and --replica "
            "says with 1, 2 or 3 which is this qmaster's");
    }
    const char *end = site_find_port(options->listen);
    g_autofree char *own =
        g_strdup_printf("%.*s%s", end ? (int)(end - options->listen) : INT_MAX, options->listen,
                        site_find_port(addresses[options->replica - 1]));
    *membership =
        (Membership){membership->site, addresses, options->replica, site_listen(own, error)};
    return membership->socket >= 0;
}

static bool serve(const Options *options, GError **error)
{
    g_autoptr(Site) site = site_load();
    g_auto(GStrv) replicas = g_strsplit(text_or(options->replicas, ""), ",", -1);
    ServiceSettings settings = {site,   options->listen, -1, options->spool, options->ready_fd,
                                {site}, options->founds};
    const char *user = options->user || geteuid() != 0 ? options->user : site->service_user;
    return join_replicas(options, replicas, &settings.membership, error) &&
           (settings.socket = site_listen(options->listen, error)) >= 0 &&
           spool_settle_in(options->spool, user, error) && service_run(&settings, error);
}

int main(int argc, char **argv)
{
    log_setup("rota-qmaster");
    signal(SIGPIPE, SIG_IGN);
    process_allow_many_files();
    heap_follow_queue(0);

    g_auto(Options) options = {.ready_fd = -1};
    g_autoptr(GError) error = NULL;
    if (!parse_options(argc, argv, &options, &error) || !serve(&options, &error)) {
        g_warning("%s", error->message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
