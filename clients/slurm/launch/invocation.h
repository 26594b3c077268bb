/* invocation.h - the command line of srun or salloc. Each has sbatch's options and some of its own.
 */
#pragma once

#include "clients/console.h"
#include "clients/dialect/draft.h"

typedef struct {
    const char *name;
    const char *option;
} OptionVariable;

typedef struct {
    const char *usage;
    const Option *rows;              /* its own, which replace sbatch's of the same name */
    const char *const *batch_only;   /* the rows of sbatch's that it lacks, beyond the usual */
    const char *prefix;              /* that stands for SBATCH_ in their variables */
    const OptionVariable *variables; /* more of them; the later wins */
} Launcher;

typedef struct {
    const Launcher *launcher;
    OptionTable table;
    GStringChunk *names; /* of variables */
    Settings line;
    char **command; /* ended by NULL */
    char *folder;
} Invocation;

/* Returns false if there is no more to do but exit with `status`, as after --help or an error. */
bool invocation_read(Invocation *invocation, const Launcher *launcher, char **words, int *status);
void invocation_clear(Invocation *invocation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invocation, invocation_clear)

/* Starts a zeroed draft with the settings of the variables, and then those of the line. */
void invocation_draft(const Invocation *invocation, char **environment, Draft *draft);

/* Applies them. Returns 0, or prints what is wrong and returns the exit status. */
int invocation_apply(Draft *draft);

/* Prints the error, whose subject is the option at fault, and returns the exit status. */
int invocation_refuse(const GError *error);

/* A line on standard error, after the command's name. */
void launch_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The same, unless --quiet is among the settings. */
#define launch_note(settings, ...)                                                                 \
    (settings_find(settings, "quiet") ? (void)0 : launch_say(__VA_ARGS__))

/* Prints the error, and returns EXIT_FAILURE. */
int launch_fail(const GError *error);

/* The seconds of --immediate: -1 without it. */
bool launch_patience(const Settings *settings, int *seconds, GError **error);

/* Sleeps a moment between two tries. Returns false instead once those seconds have passed. */
bool launch_pause(int64_t since_us, int seconds);
