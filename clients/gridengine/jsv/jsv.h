/* jsv.h - job submission verifiers: programs of a site or a user that accept, correct or reject a
 * job, in version 1.0 of Grid Engine's line protocol. */
#pragma once

#include "clients/dialect/settings.h"
#include "common/error.h"

typedef struct Jsv Jsv;

/* `url` is [script:]PATH. The program starts with the first job and is kept for later ones, until
 * it fails or its file changes. `log` gets the text of its LOG lines. */
Jsv *jsv_new(const char *url, void (*log)(const char *text));
void jsv_free(Jsv *jsv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Jsv, jsv_free)

typedef struct {
    const char *client; /* the submitting command; NULL in the qmaster */
    uint32_t job;
    const Owner *owner;
    const char *submit_host;
    JobSpec *spec;
    Environment *environment;
    Submission *submission; /* whose checking (-w) the JSV may change; NULL in the qmaster */
    TextList *notes;        /* gains a line for each change that has no effect */
} JsvCase;

/* Corrects the job in place. Fails with ROTA_ERROR_REJECTED in the JSV's own words, or with another
 * code if it misbehaves or is not done in time; the job is then of no use. */
bool jsv_verify(Jsv *jsv, const JsvCase *job, uint32_t patience_s, GError **error);

/* Runs the verifier of each -jsv, the last first, within $SGE_JSV_TIMEOUT seconds each. */
bool jsv_verify_submission(const Settings *settings, Submission *submission, TextList *notes,
                           GError **error);

/* The same for a library, which has a name of its own and must not print the LOG lines. */
typedef struct {
    const char *name;
    void (*log)(const char *text);
} JsvCaller;
bool jsv_verify_for(JsvCaller caller, const Settings *settings, Submission *submission,
                    TextList *notes, GError **error);
