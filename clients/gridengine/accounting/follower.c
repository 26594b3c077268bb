/* rota-accounting - keeps Grid Engine's accounting file up with the qmaster's history. */
#include "clients/gridengine/accounting/logbook.h"
#include "clients/gridengine/accounting/record.h"
#include "common/log.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    CAUGHT_UP_ROWS = 500, /* after a shorter page it pauses, so that records gather */
    PAUSE_US = 200 * 1000,
    RETRY_US = 2 * G_USEC_PER_SEC,
    CONFIG_LIFE_US = 10 * G_USEC_PER_SEC,
};

#define HEADER "# Version: 8.1.9\n# \n# DO NOT MODIFY THIS FILE MANUALLY!\n# \n"

typedef struct {
    Client *client;
    Logbook *book;
    Config config; /* for the departments */
    int64_t config_expires_us;
} Follower;

static bool refresh_config(Follower *follower, GError **error)
{
    if (g_get_monotonic_time() < follower->config_expires_us) {
        return true;
    }
    wire_clear_Config(&follower->config);
    if (!client_call(follower->client, PROC_GET_CONFIG,
                     &(ConfigQuery){.kinds = {1, &(char *){"userset"}}}, &follower->config,
                     error)) {
        return false;
    }
    follower->config_expires_us = g_get_monotonic_time() + CONFIG_LIFE_US;
    return true;
}

static bool copy_page(Follower *follower, GError **error)
{
    JobQuery query = {.cursor = logbook_cursor(follower->book), .steps = true, .follow = true};
    g_auto(JobPage) page = {0};
    g_autoptr(GString) lines = g_string_new(NULL);
    if (!client_call(follower->client, PROC_HISTORY, &query, &page, error) ||
        !refresh_config(follower, error) ||
        !records_from_page(&page, &follower->config, record_append, lines, error)) {
        return false;
    }
    if (page.cursor == 0) {
        return error_set(error, ROTA_ERROR_INVALID, "this qmaster's history can't be followed");
    }
    if (!logbook_append(follower->book, lines, page.cursor, error)) {
        return false;
    }
    /* An empty page has passed over imported records, and there may be millions more. */
    g_usleep(page.rows.len > 0 && page.rows.len < CAUGHT_UP_ROWS ? PAUSE_US : 0);
    return true;
}

G_GNUC_NORETURN static void follow(Logbook *book)
{
    Follower follower = {client_new(), book};
    client_set_patience(follower.client, -1);
    for (bool was_failing = false;;) {
        g_autoptr(GError) error = NULL;
        bool fails = !copy_page(&follower, &error);
        if (fails && !was_failing) {
            g_warning("%s; it keeps trying", error->message);
        } else if (!fails && was_failing) {
            g_message("records are written again");
        }
        was_failing = fails;
        g_usleep(fails ? RETRY_US : 0);
    }
}

/* The logbook is sound at every moment. */
static void stop(G_GNUC_UNUSED int signal)
{
    _exit(EXIT_SUCCESS);
}

static Logbook *open_book(int argc, char **argv, int *ready_fd, GError **error)
{
    const GOptionEntry entries[] = {
        {"ready-fd", 0, 0, G_OPTION_ARG_INT, ready_fd,
         "write a byte to this descriptor once the file exists", "N"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("FILE");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error)) {
        return NULL;
    }
    if (argc != 2) {
        error_fill(error, ROTA_ERROR_INVALID, NULL, "usage: rota-accounting FILE [--ready-fd N]");
        return NULL;
    }
    return logbook_open(argv[1], HEADER, error);
}

int main(int argc, char **argv)
{
    log_setup("rota-accounting");
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTERM, stop);

    int ready_fd = -1;
    g_autoptr(GError) error = NULL;
    Logbook *book = open_book(argc, argv, &ready_fd, &error);
    if (!book) {
        g_warning("%s", error->message);
        return EXIT_FAILURE;
    }
    if (ready_fd >= 0 && (write(ready_fd, "", 1) != 1 || close(ready_fd) != 0)) {
        g_warning("can't write to the ready descriptor: %s", g_strerror(errno));
    }
    follow(book);
}
