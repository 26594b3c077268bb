/* submission.h - from a submit command's options and script to what is sent to the qmaster. */
#pragma once

#include "clients/dialect/draft.h"

/* Where a submission comes from. */
typedef struct {
    Dialect dialect;     /* the command's */
    const char *name;    /* the job's, unless an option gives one */
    const char *command; /* the script's path, or the command to run; NULL for a login */
    char **arguments;    /* ended by NULL */
    const char *script;  /* from script_read(); NULL for a command */
    const char *prefix;  /* of directives, if it is not the usual one */
    bool without_shell;  /* a command is executed as it is */
    char **environment;  /* the submitter's */
} Submitter;

/* Picks the job's dialect and sets its defaults. Then adds, after the draft's settings, those of
 * the script and then `overrides`, which it empties. Follow it with draft_apply(). */
bool submission_start(Draft *draft, const Submitter *submitter, Settings *overrides,
                      GError **error);

/* Refuses the options of an applied draft that take a command, run by the user, to carry out. */
bool submission_check_unattended(const Draft *draft, GError **error);

/* Finishes the draft and moves its spec into `submission`, which holds nothing but maybe
 * variables, below those that the draft exports. */
bool submission_finish(Draft *draft, const Submitter *submitter, Submission *submission,
                       GError **error);

/* Adds what the draft exports from `environment` to `job`, in place of entries of the same name. */
void submission_export(const Draft *draft, char **environment, Environment *job);

/* Refuses an empty value, which is mostly a variable that was not set, as in -hold_jid "$first". */
bool submission_check_values(const Settings *settings, GError **error);
