#include "qmaster/server/doorman.h"

#include "common/rpc/listener.h"

/* Those who are at the door get their answer, or they could not know that nothing was done. */
enum { FAREWELL_MS = 250 };

struct Doorman {
    Listener *listener;
    const char **reason;
};

static bool refuse(G_GNUC_UNUSED Connection *connection, G_GNUC_UNUSED uint32_t procedure,
                   void *data, GError **error)
{
    return error_set(error, ROTA_ERROR_NOT_SERVING, "%s", *((Doorman *)data)->reason);
}

Doorman *doorman_new(uv_loop_t *loop, int socket, const Site *site, const char **reason)
{
    Doorman *doorman = g_new(Doorman, 1);
    *doorman = (Doorman){
        listener_new(loop, socket, site, (ListenerHandlers){refuse, NULL, g_free, doorman}),
        reason};
    return doorman;
}

void doorman_leave(Doorman *doorman)
{
    listener_close(doorman->listener, FAREWELL_MS);
}
