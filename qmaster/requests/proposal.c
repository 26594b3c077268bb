#include "qmaster/requests/proposal.h"

#include "common/text.h"
#include "qmaster/audit.h"
#include "qmaster/jobs/links.h"

static void proposal_free(Proposal *proposal)
{
    account_unref(proposal->request.account);
    g_hash_table_unref(proposal->fates);
    g_free(proposal->missing.val);
    g_free(proposal->remarks);
    g_free(proposal);
}

static bool read_fates(Spool *spool, void *data, GError **error)
{
    Proposal *proposal = data;
    WIRE_EACH (job, &proposal->missing) {
        if (!fates_load(proposal->fates, spool, *job, false, error)) {
            return false;
        }
    }
    return true;
}

static void resume(void *data, const GError *failure);

/* More jobs may have left the queue during a read, so it looks again after each. */
static bool go_on(Proposal *proposal, GError **error)
{
    Qmaster *qmaster = proposal->request.qmaster;
    proposal->missing.len = 0;
    WIRE_EACH (dependency, &proposal->spec->dependencies) {
        if (fates_lack(proposal->fates, qmaster->jobs, dependency->job)) {
            *WIRE_PUSH(&proposal->missing) = dependency->job;
        }
    }
    if (proposal->missing.len > 0) {
        journal_read(qmaster->journal, read_fates, resume, proposal);
        return true;
    }
    bool admitted = proposal->admit(proposal, error);
    proposal_free(proposal);
    return admitted;
}

static void resume(void *data, const GError *failure)
{
    Proposal *proposal = data;
    const Incoming request = proposal->request;
    g_rc_box_acquire(request.account);
    g_autoptr(GError) error = NULL;
    if (failure) {
        call_refuse(request.call, failure);
        proposal_free(proposal);
    } else if (!go_on(proposal, &error)) {
        audit_note_failure(&request, request.call->procedure, error);
        journal_refuse(request.qmaster->journal, request.call, error);
    }
    account_unref(request.account);
}

static bool take_ruling(Proposal *proposal, Ruling *ruling, GError **error)
{
    if (ruling->rejected) {
        return error_set(error, ROTA_ERROR_REJECTED, "%s",
                         text_or(ruling->message, "the site's verifier rejected the job"));
    }
    const Ruling before = {.spec = *proposal->spec, .environment = *proposal->environment};
    *proposal->spec = ruling->spec;
    *proposal->environment = ruling->environment;
    proposal->remarks = ruling->message;
    *ruling = before;
    return proposal->check(proposal, error);
}

static void on_ruling(Ruling *ruling, const GError *failure, void *data)
{
    g_autoptr(GError) error = NULL;
    if (!failure) {
        take_ruling(data, ruling, &error);
    }
    const uint32_t line = ((const Proposal *)data)->line;
    if (line != 0) {
        g_prefix_error(&error, "line %u: ", line);
    }
    resume(data, failure ? failure : error);
}

bool proposal_prepare(Proposal model, GError **error)
{
    if (!model.check(&model, error)) {
        return false;
    }
    Proposal *proposal = g_memdup2(&model, sizeof model);
    proposal->request.account = g_rc_box_acquire(model.request.account);
    proposal->request.node = NULL;
    proposal->fates = fates_new();

    Qmaster *qmaster = model.request.qmaster;
    const char *script = qmaster_cluster(qmaster)->settings.verifier;
    if (!script) {
        return go_on(proposal, error);
    }
    const Verification verification = {(char *)script, model.job,
                                       *model.owner,   (char *)model.submit_host,
                                       *model.spec,    *model.environment};
    verifier_ask(qmaster->verifier, &verification, on_ruling, proposal);
    return true;
}
