#include "clients/attach/listener.h"

#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

enum { MAX_STRANGERS = 32 };

struct Listener {
    const Site *site;
    int socket;
    char *address;
    /* Callers that have not said who they are. One more takes the place of the oldest. */
    LIST_OF(Channel *) candidates;
    guint accepted;
};

typedef union {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
} Address;

/* Connecting a datagram socket sends nothing, and only chooses the route. */
static bool find_own_address(const char *qmaster, Address *own, GError **error)
{
    g_autoptr(AddressList) addresses = site_resolve(qmaster, error);
    bool found = false;
    for (const AddressList *each = addresses; each && !found; each = each->ai_next) {
        int probe = socket(each->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
        found = probe >= 0 && connect(probe, each->ai_addr, each->ai_addrlen) == 0 &&
                getsockname(probe, &own->any, &(socklen_t){sizeof *own}) == 0;
        close(probe);
    }
    return found || (addresses && error_set(error, ROTA_ERROR_UNREACHABLE,
                                            "there is no route to the qmaster at %s", qmaster));
}

/* On the qmaster's own host its name often leads to loopback, where no other host can follow. Only
 * a qmaster that is named by a loopback number is taken for a cluster of one machine. */
static bool is_false_loopback(const char *qmaster, const Address *own)
{
    bool loopback = own->any.sa_family == AF_INET6
                        ? IN6_IS_ADDR_LOOPBACK(&own->six.sin6_addr)
                        : ntohl(own->four.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return loopback && !g_str_has_prefix(qmaster, "127.") && qmaster[0] != '[';
}

static char *format_address(const Address *address, bool by_name)
{
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    getnameinfo(&address->any, sizeof *address, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return !by_name && strchr(host, ':')
               ? g_strdup_printf("[%s]:%s", host, port)
               : g_strdup_printf("%s:%s", by_name ? g_get_host_name() : host, port);
}

Listener *listener_new(const Site *site, GError **error)
{
    Address own = {0};
    if (!site_check_qmaster(site, error) || !find_own_address(site->qmasters[0], &own, error)) {
        return NULL;
    }
    bool by_name = is_false_loopback(site->qmasters[0], &own);
    if (by_name) {
        own = (Address){.six.sin6_family = own.any.sa_family};
    }
    own.four.sin_port = 0; /* both families have it in the same place */

    g_autoptr(Listener) listener = g_new(Listener, 1);
    *listener =
        (Listener){site, socket(own.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    if (listener->socket < 0 || bind(listener->socket, &own.any, sizeof own) != 0 ||
        listen(listener->socket, SOMAXCONN) != 0 ||
        getsockname(listener->socket, &own.any, &(socklen_t){sizeof own}) != 0) {
        error_fill_errno(error, "can't listen for the job");
        return NULL;
    }
    listener->address = format_address(&own, by_name);
    listener_expect(listener, 0);
    return g_steal_pointer(&listener);
}

void listener_free(Listener *listener)
{
    if (listener) {
        WIRE_EACH (candidate, &listener->candidates) {
            channel_free(*candidate);
        }
        g_free(listener->candidates.val);
        close(listener->socket);
        g_free(listener->address);
        g_free(listener);
    }
}

void listener_expect(Listener *listener, guint runs)
{
    while (listener->candidates.len < MAX_STRANGERS + runs) {
        WIRE_PUSH(&listener->candidates);
    }
}

const char *listener_address(const Listener *listener)
{
    return listener->address;
}

typedef struct {
    RunId run;
    Caller *caller;
} Search;

/* A job whose own command has gone may find this one on the same port. */
static bool check_caller(Message *message, void *data, G_GNUC_UNUSED GError **error)
{
    Search *search = data;
    Caller *caller = &message->Message_u.caller;
    if (search->caller->host || message->kind != MESSAGE_CALLER ||
        caller->run.job != search->run.job ||
        (search->run.attempt && caller->run.attempt != search->run.attempt)) {
        return false;
    }
    *search->caller = (Caller){caller->run, g_steal_pointer(&caller->host)};
    return true;
}

static void accept_candidate(Listener *listener)
{
    int socket = accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket >= 0) {
        Channel **place =
            &listener->candidates.val[listener->accepted++ % listener->candidates.len];
        channel_free(*place);
        *place = channel_accept(socket, listener->site);
    }
}

Channel *listener_await(Listener *listener, RunId run, int give_up, Caller *caller)
{
    enum { GIVE_UP, PORT, OWN_COUNT };
    Channel **candidates = listener->candidates.val;
    guint count = listener->candidates.len;
    g_assert(count > 0);
    g_autofree struct pollfd *own = g_new(struct pollfd, OWN_COUNT + count);
    struct pollfd *sources = own + OWN_COUNT;
    for (;;) {
        own[GIVE_UP] = (struct pollfd){give_up, POLLIN};
        own[PORT] = (struct pollfd){listener->socket, POLLIN};
        for (size_t i = 0; i < count; i++) {
            sources[i] = candidates[i] ? channel_source(candidates[i]) : (struct pollfd){-1};
        }
        poll(own, OWN_COUNT + count, -1);
        for (size_t i = 0; i < count; i++) {
            bool broken = sources[i].revents &&
                          !channel_pump(candidates[i], check_caller, &(Search){run, caller}, NULL);
            if (caller->host) {
                return g_steal_pointer(&candidates[i]);
            }
            if (broken) {
                g_clear_pointer(&candidates[i], channel_free);
            }
        }
        if (own[GIVE_UP].revents) {
            return NULL;
        }
        if (own[PORT].revents) {
            accept_candidate(listener);
        }
    }
}
