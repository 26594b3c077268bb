#include "clients/report/command.h"

#include "common/text.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* getopt_long() gives an option's letter, or one of these, or FIRST_SWITCH plus its row. */
enum { OPERAND = 1, HELP = 256, FIRST_SWITCH };

GQuark complaint_quark(void)
{
    return g_quark_from_static_string("rota-complaint");
}

bool take_flag(void *field, G_GNUC_UNUSED const char *value, G_GNUC_UNUSED GError **error)
{
    *(bool *)field = true;
    return true;
}

bool take_text(void *field, const char *value, G_GNUC_UNUSED GError **error)
{
    *(const char **)field = text_or(value, "");
    return true;
}

bool take_list(void *field, const char *value, G_GNUC_UNUSED GError **error)
{
    text_list_add_split(field, value, ",");
    return true;
}

bool take_count(void *field, const char *value, GError **error)
{
    guint64 count = 0;
    if (!g_ascii_string_to_unsigned(value, 10, 1, INT32_MAX, &count, NULL)) {
        return error_set(error, ROTA_ERROR_INVALID, "\"%s\" is not a whole number above 0", value);
    }
    *(uint32_t *)field = count;
    return true;
}

bool take_nothing(G_GNUC_UNUSED void *field, G_GNUC_UNUSED const char *value,
                  G_GNUC_UNUSED GError **error)
{
    return true;
}

bool word_abbreviates(const char *word, const char *name, size_t least)
{
    size_t length = strcspn(word, "=");
    return length >= least && g_ascii_strncasecmp(word, name, length) == 0;
}

static const char *dashes(const Command *command)
{
    return command->dialect == DIALECT_SLURM ? "--" : "-";
}

void command_print_help(const char *form, const char *text)
{
    printf("  %-31s  %s\n", form, text);
}

static void print_switches(const Command *command, bool honoured)
{
    for (size_t i = 0; i < command->switch_count; i++) {
        const Switch *row = &command->switches[i];
        if ((row->take != NULL) != honoured) {
            continue;
        }
        g_autoptr(GString) form = g_string_new(NULL);
        if (row->letter) {
            g_string_printf(form, "-%c, ", row->letter);
        }
        g_string_append_printf(form, "%s%s %s", dashes(command), row->name,
                               text_or(row->value, ""));
        command_print_help(form->str, row->text);
    }
}

G_GNUC_NORETURN static void exit_with_help(const Command *command)
{
    if (command->dialect == DIALECT_GRIDENGINE) {
        puts(GRIDENGINE_VERSION_LINE);
    }
    printf("usage: %s [options]%s%s\n", command->name, command->operands ? " " : "",
           text_or(command->operands, ""));
    print_switches(command, true);
    if (command->more_help) {
        command->more_help();
    }
    for (size_t i = 0; i < command->switch_count; i++) {
        if (!command->switches[i].take) {
            puts("\nRefused:");
            break;
        }
    }
    print_switches(command, false);
    exit(command_finish(command, true, NULL));
}

static bool apply(const Command *command, const Switch *row, const char *value, void *settings,
                  GError **error)
{
    if (!row->take) {
        return error_set(error, ROTA_ERROR_INVALID, "%s%s is not supported: %s", dashes(command),
                         row->name, row->text);
    }
    return row->take((char *)settings + row->offset, value, error);
}

static bool add_operand(const char *word, TextList *operands, GError **error)
{
    if (!operands) {
        return error_set(error, ROTA_ERROR_INVALID, "invalid option argument \"%s\"", word);
    }
    text_list_add(operands, word);
    return true;
}

static bool value_is_optional(const Switch *row)
{
    return row->value[0] == '[';
}

static const Switch *find_by_name(const Command *command, const char *name)
{
    for (size_t i = 0; i < command->switch_count; i++) {
        if (g_str_equal(command->switches[i].name, name)) {
            return &command->switches[i];
        }
    }
    return NULL;
}

static bool parse_gridengine(const Command *command, char **argv, void *settings,
                             TextList *operands, GError **error)
{
    for (char **word = argv + 1; *word; word++) {
        if (g_str_equal(*word, "-help") || g_str_equal(*word, "--help")) {
            exit_with_help(command);
        }
        const Switch *row = **word == '-' ? find_by_name(command, *word + 1) : NULL;
        if (!row) {
            if (!add_operand(*word, **word == '-' ? NULL : operands, error)) {
                return false;
            }
            continue;
        }
        bool has_value = row->value && word[1] && (word[1][0] != '-' || word[1][1] == '\0');
        if (row->take && row->value && !has_value && !value_is_optional(row)) {
            return complain(error, "%s option must have argument", *word);
        }
        if (!apply(command, row, has_value ? *++word : NULL, settings, error)) {
            return false;
        }
    }
    return true;
}

static const Switch *find_by_code(const Command *command, int code)
{
    for (size_t i = 0; i < command->switch_count; i++) {
        if (command->switches[i].letter == code || code == FIRST_SWITCH + (int)i) {
            return &command->switches[i];
        }
    }
    return NULL;
}

static struct option *describe_to_getopt(const Command *command, GString *letters)
{
    struct option *options = g_new0(struct option, command->switch_count + 4);
    struct option *next = options;
    for (size_t i = 0; i < command->switch_count; i++) {
        const Switch *row = &command->switches[i];
        int colons = !row->value ? 0 : 1 + value_is_optional(row);
        *next++ = (struct option){row->name, colons, NULL, FIRST_SWITCH + (int)i};
        if (row->letter) {
            g_string_append_printf(letters, "%c%.*s", row->letter, colons, "::");
        }
    }
    *next++ = (struct option){"help", no_argument, NULL, HELP};
    *next++ = (struct option){"usage", no_argument, NULL, HELP};
    *next = (struct option){"version", no_argument, NULL, 'V'};
    return options;
}

static bool parse_slurm(const Command *command, char **argv, void *settings, TextList *operands,
                        GError **error)
{
    g_autoptr(GString) letters = g_string_new("-Vh");
    g_autofree struct option *options = describe_to_getopt(command, letters);
    int count = (int)g_strv_length(argv);
    argv[0] = (char *)command->name; /* getopt's own messages start with it */

    for (int code; (code = getopt_long(count, argv, letters->str, options, NULL)) != -1;) {
        const Switch *row = find_by_code(command, code);
        const char *value = optarg;
        if (row) {
            if (row->value && !value && optind < count && argv[optind][0] != '-') {
                value = argv[optind++];
            }
            if (!apply(command, row, value, settings, error)) {
                return false;
            }
        } else if (code == HELP || code == 'h') {
            exit_with_help(command);
        } else if (code == 'V') {
            puts(SLURM_VERSION_LINE);
            exit(command_finish(command, true, NULL));
        } else if (code != OPERAND) {
            return complain(error, "Try \"%s --help\" for more information", command->name);
        } else if (!add_operand(value, operands, error)) {
            return false;
        }
    }
    for (char **word = argv + optind; *word; word++) {
        if (!add_operand(*word, operands, error)) {
            return false;
        }
    }
    return true;
}

bool command_parse(const Command *command, char **argv, void *settings, TextList *operands,
                   GError **error)
{
    return (command->dialect == DIALECT_SLURM ? parse_slurm : parse_gridengine)(
        command, argv, settings, operands, error);
}

void command_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
    for (char **line = lines; *line; line++) {
        console_say(stderr, "%s", *line);
    }
}

bool command_pause(uint32_t interval_s)
{
    if (interval_s == 0 || puts("") == EOF || fflush(stdout) != 0) {
        return false;
    }
    sleep(interval_s);
    return true;
}

int command_finish(const Command *command, bool succeeded, const GError *error)
{
    if (error && error->domain == complaint_quark()) {
        command_warn("%s", error->message);
    } else if (error && command->dialect == DIALECT_SLURM) {
        command_warn("%s: error: %s", command->name, error->message);
    } else if (error) {
        command_warn("error: %s", error->message);
    }
    return console_finish(succeeded ? EXIT_SUCCESS : EXIT_FAILURE);
}
