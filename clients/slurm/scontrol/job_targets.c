#include "clients/slurm/scontrol/job_targets.h"

#include "common/ranges.h"
#include "common/text.h"

#include <unistd.h>

bool report_failure(const char *problem, const Target *target)
{
    g_autofree char *tasks = ranges_format(&target->tasks);
    command_warn("%s for job %u%s%s", problem, target->job, *tasks ? "_" : "", tasks);
    return false;
}

const char *why_absent(Client *client, uint32_t job)
{
    g_auto(Listing) rows = {0};
    JobQuery query = {.jobs = {.len = 1, .val = &job}};
    return listing_fetch(&rows, client, PROC_HISTORY, &query, NULL) && rows.len > 0 ? FINISHED
                                                                                    : NO_JOB;
}

bool add_named(JobSearch *found, Client *client, const char *name, GError **error)
{
    g_auto(JobSearch) search = {0};
    text_list_add(&search.wanted[BY_NAME], name);
    if (getuid() != 0) {
        text_list_add(&search.users, g_get_user_name());
    }
    if (!job_search_run(&search, client, error)) {
        return false;
    }
    WIRE_EACH (row, &search.rows) {
        if (row == search.rows.val || row[-1].view->job != row->view->job) {
            WIRE_PUSH(&found->jobs)->job = row->view->job;
        }
    }
    return search.rows.len > 0 ||
           error_set(error, ROTA_ERROR_NO_JOB, "you have no job named \"%s\"", name);
}

bool read_targets(const Call *call, JobSearch *found, GError **error)
{
    for (guint i = 0; i < call->count; i++) {
        const char *word = call->words[i];
        const char *name = text_or(word_value(word, "Name", 4), word_value(word, "JobName", 4));
        if (!(name ? add_named(found, call->client, name, error)
                   : take_jobs(found, text_or(word_value(word, "JobId", 3), word), error))) {
            return false;
        }
    }
    return found->jobs.len > 0 || complain(error, NO_JOB);
}
