/* qrsh - run a command or a login shell on the cluster, with this process's streams. */
#include "clients/console.h"
#include "clients/gridengine/session/session.h"

static int run(char **words)
{
    g_auto(Order) order = {.use = ON_SESSION,
                           .usage = "qrsh [options] [COMMAND [ARGUMENT...]]\n"
                                    "       qrsh -inherit [options] HOST COMMAND [ARGUMENT...]",
                           .name = "QRLOGIN"};
    return order_read(&order, words) ? gridengine_session(&order, order_value(&order, "verbose"))
                                     : order.status;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    return console_finish(run(argv + 1));
}
