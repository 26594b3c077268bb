#include "clients/alter.h"

#include "clients/listing.h"
#include "common/job_spec.h"

enum { MAX_TRIES = 20, TARGETS_A_CALL = 4096 };

static bool try_alter(Client *client, uint32_t job, JobEditor *edit, void *data, Receipt *receipt,
                      GError **error)
{
    g_auto(Listing) listing = {0};
    JobQuery query = {.jobs = {1, &job}};
    if (!listing_fetch(&listing, client, PROC_LIST, &query, error)) {
        return false;
    }
    if (listing.len == 0) {
        g_autofree char *id = g_strdup_printf("%u", job);
        return error_set_about(error, ROTA_ERROR_NO_JOB, id, "job %s is not in the queue", id);
    }

    const JobRow *row = &listing.val[0];
    g_auto(Alteration) change = {.job = row->view->job, .revision = row->view->revision};
    wire_copy(WIRE(JobSpec), row->spec, &change.spec);
    return edit(&change, row->view, data, error) && job_spec_check(&change.spec, error) &&
           client_call(client, PROC_ALTER, &change, receipt, error);
}

bool job_alter(Client *client, uint32_t job, JobEditor *edit, void *data, Receipt *receipt,
               GError **error)
{
    for (int tries = 1;; tries++) {
        g_autoptr(GError) cause = NULL;
        if (try_alter(client, job, edit, data, receipt, &cause)) {
            return true;
        }
        if (tries == MAX_TRIES || !g_error_matches(cause, ROTA_ERROR, ROTA_ERROR_CONFLICT)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
    }
}

static bool control_part(Client *client, const Control *control, guint first, EffectList *effects,
                         GError **error)
{
    Control part = *control;
    part.targets.val += first;
    part.targets.len = MIN(control->targets.len - first, TARGETS_A_CALL);
    if (!client_call(client, PROC_CONTROL, &part, effects, error)) {
        return false;
    }
    WIRE_EACH (effect, effects) {
        if (effect->target >= part.targets.len) {
            return error_set(error, ROTA_ERROR_INVALID, "the qmaster's answer is malformed");
        }
        effect->target += first;
    }
    return true;
}

bool jobs_control(Client *client, const Control *control, EffectList *effects, GError **error)
{
    guint count = (control->targets.len + TARGETS_A_CALL - 1) / TARGETS_A_CALL;
    g_autofree EffectList *parts = g_new0(EffectList, count);
    bool answered = true;
    for (guint i = 0; answered && i < count; i++) {
        /* Later jobs go first, or they would start in the place of those that they wait for. */
        guint part = control->action == ACTION_CANCEL ? count - 1 - i : i;
        answered = control_part(client, control, part * TARGETS_A_CALL, &parts[part], error);
    }
    for (guint i = 0; i < count; i++) {
        WIRE_EACH (effect, &parts[i]) {
            *WIRE_PUSH(effects) = *effect;
        }
        g_free(parts[i].val);
    }
    return answered;
}
