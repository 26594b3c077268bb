#include "clients/slurm/launch/srun/step.h"

#include "common/text.h"

#include <sys/timerfd.h>
#include <unistd.h>

enum { CHECK_S = 1, PATIENCE_S = 5 };

static void close_links(Step *step)
{
    for (guint i = 0; step->links && i < step->receipt.parts.len; i++) {
        link_clear(&step->links[i]);
    }
    g_clear_pointer(&step->links, g_free);
}

void step_clear(Step *step)
{
    close_links(step);
    wire_clear(WIRE(StepReceipt), &step->receipt);
    listing_clear(&step->rows);
    listener_free(step->listener);
    site_free(step->site);
    client_free(step->client);
    wishes_clear(&step->wishes);
    draft_clear(&step->draft);
}

StepName step_name(const Step *step)
{
    StepName name;
    g_snprintf(name.text, sizeof name.text, "StepId=%u.%u", step->job, step->receipt.step - 1);
    return name;
}

static const JobView *find_part(const Listing *rows, const StepPart *part)
{
    WIRE_EACH (row, rows) {
        if (row->view->running && row->view->running->attempt == part->run.attempt) {
            return row->view;
        }
    }
    return NULL;
}

/* A part that could not start never dials. */
static bool check_missing(Step *step, Channel **channels, GError **error)
{
    const JobQuery query = {.jobs = {1, &step->job}, .steps = true};
    g_auto(Listing) live = {0};
    g_auto(Listing) ended = {0};
    if (!listing_fetch(&live, step->client, PROC_LIST, &query, error)) {
        return false;
    }
    WIRE_EACH (part, &step->receipt.parts) {
        if (!channels[part - step->receipt.parts.val] && !find_part(&live, part)) {
            listing_fetch(&ended, step->client, PROC_HISTORY, &query, NULL);
            const JobView *view = find_part(&ended, part);
            return error_set(error, ROTA_ERROR_SYSTEM, "the step ended on %s before it started: %s",
                             part->host,
                             text_or(view ? view->ending->outcome.message : "", "it was stopped"));
        }
    }
    return true;
}

static bool take_caller(Step *step, Channel **channels, int timer, guint *missing, GError **error)
{
    Caller caller = {0};
    g_autoptr(Channel) channel =
        listener_await(step->listener, (RunId){step->row.view->job}, timer, &caller);
    g_free(caller.host);
    if (!channel) {
        return read(timer, &(uint64_t){0}, sizeof(uint64_t)) < 0 ||
               check_missing(step, channels, error);
    }
    for (guint i = 0; i < step->receipt.parts.len && channel; i++) {
        if (step->receipt.parts.val[i].run.attempt == caller.run.attempt && !channels[i]) {
            channels[i] = g_steal_pointer(&channel);
            --*missing;
        }
    }
    return true;
}

bool step_gather(Step *step, GError **error)
{
    guint count = step->receipt.parts.len;
    listener_expect(step->listener, count);
    int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    timerfd_settime(timer, 0, &(struct itimerspec){{CHECK_S}, {CHECK_S}}, NULL);
    g_autofree Channel **channels = g_new0(Channel *, count);
    guint missing = count;
    while (missing > 0 && take_caller(step, channels, timer, &missing, error)) {
    }
    close(timer);
    g_clear_pointer(&step->listener, listener_free);

    step->links = g_new0(Link, count);
    for (guint i = 0; i < count; i++) {
        if (missing == 0) {
            link_open(&step->links[i], channels[i]);
        } else {
            channel_free(channels[i]);
        }
    }
    return missing == 0;
}

void step_await_end(Step *step)
{
    close_links(step);
    g_clear_pointer(&step->listener, listener_free);
    client_set_patience(step->client, PATIENCE_S);
    WIRE_EACH (part, &step->receipt.parts) {
        g_auto(Outcome) outcome = {0};
        if (!client_call(step->client, PROC_WAIT_RUN, &part->run, &outcome, NULL)) {
            return;
        }
    }
}
