/* qsub - submit a job in Grid Engine's dialect. */
#include "clients/console.h"
#include "clients/gridengine/submit/order.h"
#include "clients/gridengine/submit/sync.h"
#include "common/job_spec.h"

#include <stdlib.h>

static void announce(uint32_t job, const JobSpec *spec, bool terse)
{
    const Range *tasks = job_spec_is_array(spec) ? spec->tasks.val : NULL;
    g_autoptr(GString) id = g_string_new(NULL);
    g_string_printf(id, "%u", job);
    for (guint i = 0; i < spec->tasks.len; i++) {
        g_string_append_printf(id, "%c%u-%u:%u", i ? ',' : '.', tasks[i].first, tasks[i].last,
                               tasks[i].step);
    }
    if (terse) {
        puts(id->str);
    } else {
        console_say(stdout, "Your job%s %s (\"%s\") has been submitted", tasks ? "-array" : "",
                    id->str, spec->name);
    }
}

static int run(char **words)
{
    g_autoptr(Client) client = client_new();
    g_auto(Order) order = {.use = ON_LINE, .usage = "qsub [options] [SCRIPT|- [ARGUMENT...]]"};
    if (!order_read(&order, words) || !order_prepare(&order, client) ||
        !order_send(&order, client)) {
        return order.status;
    }
    announce(order.job, &order.submission.spec, order_value(&order, "terse"));
    return order.draft.wait ? gridengine_sync(client, order.job) : EXIT_SUCCESS;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    return console_finish(run(argv + 1));
}
