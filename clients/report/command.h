/* command.h - the frame of a reporting command: its options, its help and its exit. */
#pragma once

#include "clients/console.h"
#include "common/error.h"
#include "common/wire.h"

#include <stddef.h>

/* Stores an option's value, which may be NULL, in a field of the command's settings. */
typedef bool SwitchTake(void *field, const char *value, GError **error);

SwitchTake take_flag;    /* bool */
SwitchTake take_text;    /* const char *; "" if an optional value is left out */
SwitchTake take_list;    /* TextList, from a list with commas */
SwitchTake take_count;   /* uint32_t, above 0 */
SwitchTake take_nothing; /* for an option that asks for what Rota always does */

typedef struct {
    const char *name;  /* without dashes */
    char letter;       /* Slurm's short form, or 0 */
    const char *value; /* its name in the help, in [] if optional; NULL for a flag */
    SwitchTake *take;  /* NULL: refuse by name */
    size_t offset;     /* of the field in the settings */
    const char *text;  /* the help, or the reason for the refusal */
} Switch;

typedef struct {
    const char *name;
    Dialect dialect; /* decides the syntax of options and the form of errors */
    const Switch *switches;
    size_t switch_count;
    const char *operands; /* for the help; NULL if the command takes none */
    void (*more_help)(void);
} Command;

/* Reads the options into `settings`, and appends the other words to `operands`, which may be NULL
 * if the command takes none. On a request for help or the version, prints that and exits. */
bool command_parse(const Command *command, char **argv, void *settings, TextList *operands,
                   GError **error);

/* Whether a word, up to any =, is the name in any case, cut to no fewer than `least` letters. */
bool word_abbreviates(const char *word, const char *name, size_t least);

/* Prints one line of help. */
void command_print_help(const char *form, const char *text);

/* Sets an error that is shown as it is, with no prefix: a message that tools know by its words. */
#define complain(error, ...) (g_set_error(error, complaint_quark(), 0, __VA_ARGS__), false)
GQuark complaint_quark(void);

/* Prints a message on standard error, after what is already on standard output. */
void command_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Ends one round of --iterate, and waits for the next. Returns false if there is to be none. */
bool command_pause(uint32_t interval_s);

/* Flushes the output, reports the error if there is one, and returns the exit status. */
int command_finish(const Command *command, bool succeeded, const GError *error);
