/* qsub - submit a job in Grid Engine's dialect. */
#include "clients/console.h"
#include "clients/gridengine/submit/order.h"
#include "clients/gridengine/submit/receipt.h"
#include "clients/gridengine/submit/sync.h"
#include "common/text.h"

#include <stdlib.h>

static bool await_start(Client *client, uint32_t job, const char *id)
{
    console_say(stderr, "Waiting for immediate job to be scheduled.");
    g_autoptr(GError) error = NULL;
    JobEnd end = {0};
    if (!client_call(client, PROC_WAIT_START, &job, &end, &error)) {
        console_say(stderr, "qsub: %s", error->message);
    } else if (end.started) {
        fprintf(stderr, "\nYour immediate job %s has been successfully scheduled.\n", id);
    } else {
        fputs("\nYour qsub request could not be scheduled; try again later.\n", stderr);
        console_say(stderr, "qsub: %s", text_or(end.reason, "the job was deleted"));
    }
    g_free(end.reason);
    return end.started;
}

static int run(char **words)
{
    g_autoptr(Client) client = client_new();
    g_auto(Order) order = {.use = ON_LINE, .usage = "qsub [options] [SCRIPT|- [ARGUMENT...]]"};
    if (!order_read(&order, words) || !order_prepare(&order, client) ||
        !order_send(&order, client)) {
        return order.status;
    }
    const JobSpec *spec = &order.submission.spec;
    g_autofree char *id = receipt_id(order.job, spec);
    if (order_value(&order, "terse")) {
        puts(id);
    } else {
        receipt_announce(order.job, spec);
    }
    if (order.draft.wait || spec->needs.immediate) {
        gridengine_delete_on_interrupt(order.job);
    }
    if (spec->needs.immediate && !await_start(client, order.job, id)) {
        return EXIT_FAILURE;
    }
    return order.draft.wait ? gridengine_sync(client, order.job) : EXIT_SUCCESS;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    return console_finish(run(argv + 1));
}
