/* scheduler.c - qconf's verbs for the scheduler, which is a part of the qmaster, and for the
 * checkpointing environments that it lacks. */
#include "clients/gridengine/qconf/verbs.h"
#include "clients/gridengine/status/job_words.h"
#include "common/site.h"
#include "common/text.h"
#include "common/units.h"

bool show_scheduler(const Order *order, GError **error)
{
    g_auto(ClusterView) cluster = {0};
    if (!client_call(order->client, PROC_GET_CLUSTER, NULL, &cluster, error)) {
        return false;
    }
    g_autofree char *host = site_host(client_address(order->client));
    if (g_str_equal(order->option, "secl")) {
        printf("%8s %-15s %-25s\n", "ID", "NAME", "HOST");
        print_rule('-', 50);
        printf("%8d %-15s %-25s\n", 1, "scheduler", host);
    } else {
        puts(host);
    }
    return true;
}

bool write_run_log(const Order *order, GError **error)
{
    const char *root = g_getenv("SGE_ROOT");
    if (!text_is_set(root)) {
        return error_set(error, ROTA_ERROR_INVALID, "set SGE_ROOT, or read the same with qstat -j");
    }
    g_auto(Listing) jobs = {0};
    if (!listing_fetch(&jobs, order->client, PROC_LIST, &(JobQuery){0}, error)) {
        return false;
    }
    g_autofree char *path = g_build_filename(root, text_or(g_getenv("SGE_CELL"), "default"),
                                             "common", "schedd_runlog", NULL);
    FILE *log = fopen(path, "ae");
    if (!log) {
        return error_set_errno(error, "can't write %s", path);
    }
    Brief now = brief_time(TIME_IN_WORDS, units_now_ms());
    console_say(log, "%s|-------------START-SCHEDULER-RUN-------------", now.text);
    WIRE_EACH (row, &jobs) {
        if (row->view->waiting) {
            console_say(log, "%s|job %u: %s", now.text, row->view->job, row->view->waiting->reason);
        }
    }
    console_say(log, "%s|--------------STOP-SCHEDULER-RUN-------------", now.text);
    bool failed = ferror(log);
    if (fclose(log) != 0 || failed) {
        return error_set_errno(error, "can't write %s", path);
    }
    command_warn("%s@%s triggers scheduler monitoring", g_get_user_name(), g_get_host_name());
    return true;
}

/* Scripts that save or empty a whole configuration ask for these too, and expect these answers. */
bool say_there_is_none(const Order *order, GError **error)
{
    if (order->count == 0) {
        return complain(error, "no ckpt interface definition defined");
    }
    return order_verb(order) == 'd'
               ? complain(error, "denied: checkpointing environment \"%s\" does not exist",
                          *order->words)
               : complain(error, "%s is not a checkpointing interface definition", *order->words);
}
