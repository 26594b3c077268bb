#include "clients/gridengine/submit/receipt.h"

#include "clients/console.h"
#include "clients/gridengine/status/detail/job_detail.h"
#include "common/job_spec.h"
#include "common/text.h"

#include <string.h>

char *receipt_id(uint32_t job, const JobSpec *spec)
{
    GString *id = g_string_new(NULL);
    g_string_printf(id, "%u", job);
    WIRE_EACH (range, &spec->tasks) {
        g_string_append_printf(id, "%c%u-%u:%u", range == spec->tasks.val ? '.' : ',', range->first,
                               range->last, range->step);
    }
    return g_string_free(id, FALSE);
}

void receipt_announce(uint32_t job, const JobSpec *spec)
{
    g_autofree char *id = receipt_id(job, spec);
    console_say(stdout, "Your job%s %s (\"%s\") has been submitted",
                job_spec_is_array(spec) ? "-array" : "", id, spec->name);
}

void receipt_warn(const Receipt *receipt)
{
    g_auto(TextList) lines = {0};
    text_list_add_split(&lines, receipt->remarks, "\n");
    text_list_add_split(&lines, receipt->warning, "\n");
    console_warn("warning: ", &lines);
}

void receipt_preview(uint32_t job, const JobSpec *spec, const Environment *environment)
{
    g_autofree char *user = g_strdup(g_get_user_name());
    g_autofree char *host = g_strdup(g_get_host_name());
    const JobView view = {job, .owner.user = user, .submit_host = host, .tasks = spec->tasks};
    JobDetail detail = {&(JobRow){&view, spec}, 1};
    for (guint at = 0; at < environment->len; at += strlen(environment->val + at) + 1) {
        text_list_add(&detail.environment, environment->val + at);
    }
    job_detail_print_draft(&detail);
    wire_clear(WIRE(TextList), &detail.environment);
}

bool receipt_finds_no_room(const Receipt *receipt)
{
    return receipt->cause >= WAIT_RESOURCES;
}
