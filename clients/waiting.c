#include "clients/waiting.h"

#include "clients/report/job_row.h"

#include <stdlib.h>

static bool is_last_word(const JobRow *row, G_GNUC_UNUSED const void *data)
{
    return row->view->ending && !row->view->ending->waits_again;
}

bool job_await(Client *client, uint32_t job, Listing *ends, GError **error)
{
    g_auto(JobEnd) end = {0};
    if (!client_call(client, PROC_WAIT, &job, &end, error)) {
        return false;
    }
    if (end.in_error) {
        return error_set(error, ROTA_ERROR_WRONG_STATE, "job %u waits in the error state: %s", job,
                         end.reason);
    }

    JobQuery query = {.jobs = {1, &job}};
    if (!listing_fetch(ends, client, PROC_HISTORY, &query, error)) {
        return false;
    }
    listing_filter(ends, is_last_word, NULL);
    return ends->len > 0 ||
           error_set(error, ROTA_ERROR_NO_JOB, "job %u has ended, but is not in the history", job);
}

int job_exit_status(const Outcome *outcome)
{
    return outcome->cause == END_EXITED && outcome->signal == 0
               ? outcome->exit_status
               : MAX(outcome->exit_status, EXIT_FAILURE);
}
