/* qping.c - says whether a daemon serves, as Grid Engine does. */
#include "clients/report/command.h"
#include "clients/report/print.h"
#include "common/rpc/client.h"
#include "common/text.h"
#include "common/units.h"

#include <string.h>
#include <unistd.h>

#define TIME_OF_PING "%m/%d/%Y %H:%M:%S"

enum { HOST, PORT, NAME, ID, OPERANDS };

typedef struct {
    uint32_t interval_s;
    bool full;
    bool once;
    TextList words;
} Qping;

#define SEE_LOG "the traffic is encrypted; read the daemon's log"

#define AT(field) offsetof(Qping, field)
static const Switch switches[] = {
    {"dump", 0, NULL, NULL, 0, SEE_LOG},
    {"dump_tag", 0, "TAG", NULL, 0, SEE_LOG},
    {"f", 0, NULL, take_flag, AT(full), "print the whole status at each ping"},
    {"i", 0, "SECONDS", take_count, AT(interval_s),
     "wait this long between pings, and not 1 second"},
    {"info", 0, NULL, take_flag, AT(once), "print the whole status once, and exit"},
    {"noalias", 0, NULL, take_nothing, 0, "read no file of host aliases, as always"},
    {"nonewline", 0, NULL, NULL, 0, SEE_LOG},
    {"ssl", 0, NULL, take_nothing, 0, "authenticate and encrypt the connection, as always"},
    {"tcp", 0, NULL, take_nothing, 0, "connect by TCP, as always"},
};

static const Command command = {"qping", DIALECT_GRIDENGINE, switches, G_N_ELEMENTS(switches),
                                "HOST PORT qmaster|execd 1"};

typedef struct {
    int64_t started_ms;
    guint clients;
} Status;

static bool asks_execd(const Qping *qping)
{
    return g_str_equal(qping->words.val[NAME], "execd");
}

/* An execd listens on no port, so the qmaster answers for it. */
static bool fetch_status(const Qping *qping, Status *status, GError **error)
{
    char **words = qping->words.val;
    if (!(asks_execd(qping) || g_str_equal(words[NAME], "qmaster")) ||
        !g_str_equal(words[ID], "1")) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "the daemons are \"qmaster 1\" and \"execd 1\"");
    }
    g_autoptr(Client) client = client_new();
    g_auto(ClusterView) cluster = {0};
    client_set_patience(client, 0);
    if (!client_call(client, PROC_GET_CLUSTER, NULL, &cluster, error)) {
        return false;
    }
    *status = (Status){cluster.started_ms, 1};
    WIRE_EACH (host, &cluster.hosts) {
        if (asks_execd(qping) && g_ascii_strcasecmp(host->name, words[HOST]) == 0) {
            *status = (Status){host->hardware.boot_ms, 1};
            return host->up ||
                   error_set(error, ROTA_ERROR_UNREACHABLE,
                             "the execd of %s is not connected to the qmaster", host->name);
        }
        status->clients += host->up;
    }
    return !asks_execd(qping) ||
           error_set(error, ROTA_ERROR_NO_HOST, "%s is not an execution host", words[HOST]);
}

static void print_status(const Status *status, uint64_t count, int64_t now_ms)
{
    printf("%s:\n"
           "SIRM version:             0.1\n"
           "SIRM message id:          %" G_GUINT64_FORMAT "\n"
           "start time:               %s (%" G_GINT64_FORMAT ")\n"
           "run time [s]:             %" G_GINT64_FORMAT "\n"
           "messages in read buffer:  0\n"
           "messages in write buffer: 0\n"
           "no. of connected clients: %u\n"
           "status:                   0\n"
           "info:                     MAIN: R (0.00) | OK\n"
           "Monitor:                  disabled\n\n\n",
           brief_time(TIME_OF_PING, now_ms).text, count,
           brief_time(TIME_OF_PING, status->started_ms).text, status->started_ms / 1000,
           now_ms / 1000 - status->started_ms / 1000, status->clients);
}

static bool ping(const Qping *qping, uint64_t count)
{
    char **words = qping->words.val;
    g_autofree char *endpoint = g_strdup_printf("endpoint %s/%s/%s at port %s", words[HOST],
                                                words[NAME], words[ID], words[PORT]);
    g_autoptr(GError) error = NULL;
    Status status = {0};
    bool serves = fetch_status(qping, &status, &error);
    int64_t now_ms = units_now_ms();
    if (!serves) {
        console_say(stdout, "%s: can't find connection", endpoint);
        command_warn("%s", error->message);
    } else if (qping->full || qping->once) {
        print_status(&status, count, now_ms);
    } else {
        console_say(stdout, "%s %s is up for %" G_GINT64_FORMAT " seconds",
                    brief_time(TIME_OF_PING, now_ms).text, endpoint,
                    now_ms / 1000 - status.started_ms / 1000);
    }
    return serves;
}

static bool run(const Qping *qping, GError **error)
{
    char **words = qping->words.val;
    if (qping->words.len != OPERANDS) {
        return error_set(error, ROTA_ERROR_INVALID, "name the daemon as %s", command.operands);
    }
    if (!g_ascii_string_to_unsigned(words[PORT], 10, 1, UINT16_MAX, NULL, NULL)) {
        return error_set(error, ROTA_ERROR_INVALID, "\"%s\" is not a port from 1 to %d",
                         words[PORT], UINT16_MAX);
    }
    if (!asks_execd(qping)) {
        g_autofree char *address = strchr(words[HOST], ':')
                                       ? g_strdup_printf("[%s]:%s", words[HOST], words[PORT])
                                       : g_strconcat(words[HOST], ":", words[PORT], NULL);
        g_setenv("ROTA_QMASTER", address, TRUE);
    }
    for (uint64_t count = 1;; count++) {
        bool serves = ping(qping, count);
        if (qping->once || fflush(stdout) != 0) {
            return serves;
        }
        sleep(qping->interval_s);
    }
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    Qping qping = {.interval_s = 1};
    bool succeeded =
        command_parse(&command, argv, &qping, &qping.words, &error) && run(&qping, &error);
    wire_clear_TextList(&qping.words);
    return command_finish(&command, succeeded, error);
}
