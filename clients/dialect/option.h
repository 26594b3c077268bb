/* option.h - option tables, and reading words against one.
 *
 * Reading only checks that each option exists and has its value. draft.h applies the settings.
 */
#pragma once

#include "clients/dialect/settings.h"
#include "common/error.h"

typedef struct Draft Draft;

/* `value` is "" for a flag. */
typedef bool OptionApply(Draft *draft, const char *value, GError **error);

typedef enum {
    ON_LINE = 1 << 0,   /* a command line, a defaults file or a variable */
    ON_SCRIPT = 1 << 1, /* a directive */
    ON_ALTER = 1 << 2,
    ON_SUBMIT = ON_LINE | ON_SCRIPT,
    ON_ALL = ON_SUBMIT | ON_ALTER,
    ON_SESSION = 1 << 3,     /* the command line of an interactive job */
    ON_RESERVATION = 1 << 4, /* and of an advance reservation */

    REFUSED = 1 << 5 /* fails, with the row's text as the reason */
} OptionUse;

struct Option {
    const char *name;
    char letter;       /* Slurm's short form, or 0 */
    const char *value; /* its name in the help, in brackets if optional; NULL for a flag */
    unsigned uses;     /* OptionUse bits */

    OptionApply *apply;   /* NULL where the command looks the setting up for itself */
    const char *text;     /* the help, or why it is refused */
    const char *variable; /* that gives it a default */
    const char *keys;     /* its names in `scontrol update`, separated by spaces */
};

/* The dialect sets the syntax: -name VALUE, or that of getopt_long(). The last row has no name. */
typedef struct {
    Dialect dialect;
    const Option *rows;
} OptionTable;

/* "-N" or "--job-name", by value, so that it can stand in a printf's arguments. */
typedef struct {
    char text[40];
} OptionName;
OptionName option_name(Dialect dialect, const Option *option);

typedef struct {
    const OptionTable *table;
    OptionUse use;
    const char *origin; /* starts each message; NULL for the command line */
    guint depth;        /* of -@ files */
    unsigned skipped;   /* the uses of other commands that read the same file */
} OptionPlace;

/* Appends the options at the start of `*words`, and leaves that at the first operand or the end. */
bool options_read(const OptionPlace *place, char ***words, Settings *settings, GError **error);

/* For a command whose options may follow its operands. */
bool options_read_mixed(const OptionPlace *place, char **words, Settings *settings,
                        TextList *operands, GError **error);

/* Reads a line that holds nothing but options and a comment. */
bool options_read_line(const OptionPlace *place, const char *line, Settings *settings,
                       GError **error);

/* Reads a file of such lines. */
bool options_read_file(const OptionPlace *place, const char *path, Settings *settings,
                       GError **error);

/* Appends the settings of the rows' variables. A flag is off if its variable is 0, no or false. */
void options_read_variables(const OptionTable *table, char **environment, Settings *settings);

/* The honoured options, a line each, and then the others. The caller frees it. */
char *options_help(const OptionTable *table, OptionUse use);
