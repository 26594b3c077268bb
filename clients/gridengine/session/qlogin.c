/* qlogin - open a login shell on the cluster. */
#include "clients/console.h"
#include "clients/gridengine/session/session.h"

#include <stdlib.h>

static int run(char **words)
{
    g_auto(Order) order = {.use = ON_SESSION, .usage = "qlogin [options]", .name = "QLOGIN"};
    if (!order_read(&order, words)) {
        return order.status;
    }
    if (order.operands[0] || order_value(&order, "inherit")) {
        console_say(stderr, "error: qlogin takes no command and no -inherit; use qrsh");
        return EXIT_FAILURE;
    }
    return gridengine_session(&order, true);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    return console_finish(run(argv + 1));
}
