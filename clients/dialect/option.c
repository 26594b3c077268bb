#include "clients/dialect/option.h"

#include "clients/dialect/script.h"
#include "clients/dialect/values.h"
#include "clients/dialect/words.h"
#include "common/text.h"

#include <string.h>

enum { MAX_DEPTH = 8, MAX_FILES = 256, MAX_SETTINGS = 10000 };

#define EACH(row, table) for (const Option *row = (table)->rows; (row)->name; (row)++)

OptionName option_name(Dialect dialect, const Option *option)
{
    OptionName name;
    g_snprintf(name.text, sizeof name.text, "%s%s", dialect == DIALECT_SLURM ? "--" : "-",
               option->name);
    return name;
}

static bool is_optional(const Option *option)
{
    return option->value && option->value[0] == '[';
}

static const char *misuse(const OptionPlace *place, const Option *option)
{
    if (place->use == ON_ALTER && option->uses & ON_SUBMIT) {
        return "cannot be changed once a job is submitted";
    }
    if (place->use == ON_SCRIPT && option->uses & ON_LINE) {
        return "works only on the command line";
    }
    return option->uses & ON_LINE      ? "works only for a batch job"
           : option->uses & ON_SESSION ? "works only for an interactive job"
           : option->uses & ON_ALTER   ? "works only on a job that is submitted"
                                       : "works only for an advance reservation";
}

static bool add(const OptionPlace *place, const Option *option, const char *value,
                Settings *settings, GError **error)
{
    Dialect dialect = place->table->dialect;
    if (!(option->uses & place->use)) {
        return option->uses & place->skipped ||
               error_set(error, ROTA_ERROR_INVALID, "%s %s", option_name(dialect, option).text,
                         misuse(place, option));
    }
    if (settings->len >= MAX_SETTINGS) {
        return error_set(error, ROTA_ERROR_LIMIT, "there are more options than the limit of %d",
                         MAX_SETTINGS);
    }
    settings_add(settings, dialect, option, value, place->origin);
    return true;
}

/* ---- Grid Engine's syntax ---- */

/* A name may have one row for submitting and another for altering. */
static const Option *find_exact(const OptionPlace *place, const char *name)
{
    const Option *found = NULL;
    EACH (row, place->table) {
        if (g_str_equal(row->name, name) && (!found || row->uses & place->use)) {
            found = row;
        }
    }
    return found;
}

/* A value named "NAME RANGE" is two words. In "[a|b] REST" the first is there if it is a or b. */
static guint count_value_words(const Option *option, const char *next)
{
    const char *space = option->value ? strchr(option->value, ' ') : NULL;
    if (!space || !is_optional(option)) {
        return (option->value != NULL) + (space != NULL);
    }
    g_autofree char *list = g_strndup(option->value + 1, space - option->value - 2);
    g_auto(GStrv) choices = g_strsplit(list, "|", -1);
    return 1 + (next && g_strv_contains((const char *const *)choices, next));
}

static bool read_single_dash(const OptionPlace *place, char ***words, Settings *settings,
                             GError **error)
{
    char **at = *words;
    const Option *option = find_exact(place, g_str_equal(at[0], "--help") ? "help" : at[0] + 1);
    if (!option) {
        return error_set(error, ROTA_ERROR_INVALID, "invalid option argument \"%s\"", at[0]);
    }
    guint count = count_value_words(option, at[1]);
    if ((count > 0 && !at[1]) || (count > 1 && !at[2])) {
        return error_set(error, ROTA_ERROR_INVALID, "%s option must have argument: %s", at[0],
                         option->value);
    }
    g_autofree char *value = g_strjoin(" ", count > 0 ? at[1] : "", count > 1 ? at[2] : NULL, NULL);
    *words += 1 + count;

    if (g_str_equal(option->name, "@")) {
        if (++settings->files > MAX_FILES) {
            return error_set(error, ROTA_ERROR_LIMIT, "-@ names more files than the limit of %d",
                             MAX_FILES);
        }
        OptionPlace inner = *place;
        return ++inner.depth <= MAX_DEPTH
                   ? options_read_file(&inner, value, settings, error)
                   : error_set(error, ROTA_ERROR_LIMIT, "-@ files nest deeper than the limit of %d",
                               MAX_DEPTH);
    }
    if (g_str_equal(option->name, "soft") || g_str_equal(option->name, "hard")) {
        settings->soft = option->name[0] == 's';
    }
    return add(place, option, value, settings, error);
}

/* ---- Slurm's syntax. getopt_long() would do, but for its global state. ---- */

static const Option *find_by_prefix(const OptionPlace *place, const char *word, GError **error)
{
    g_autofree char *prefix = g_strndup(word + 2, strcspn(word + 2, "="));
    if (g_str_equal(prefix, "cpu_bind") || g_str_equal(prefix, "mem_bind")) { /* of old */
        g_strdelimit(prefix, "_", '-');
    }
    const Option *found =
        find_exact(place, g_str_equal(prefix, "tasks-per-node") ? "ntasks-per-node" : prefix);
    if (found) {
        return found;
    }

    g_autoptr(GString) names = g_string_new(NULL);
    guint count = 0;
    EACH (row, place->table) {
        if (prefix[0] != '\0' && row->uses & place->use && g_str_has_prefix(row->name, prefix)) {
            g_string_append_printf(names, " '--%s'", row->name);
            found = row;
            count++;
        }
    }
    if (count == 0) {
        error_fill(error, ROTA_ERROR_INVALID, NULL, "unrecognized option '%s'", word);
    } else if (count > 1) {
        error_fill(error, ROTA_ERROR_INVALID, NULL, "option '%s' is ambiguous; possibilities:%s",
                   word, names->str);
    }
    return count == 1 ? found : NULL;
}

/* `attached` is the value in the option's own word, if there is one. */
static bool add_with_value(const OptionPlace *place, const Option *option, const char *attached,
                           char ***words, Settings *settings, GError **error)
{
    if (attached || !option->value || is_optional(option)) {
        return add(place, option, text_or(attached, ""), settings, error);
    }
    if (!**words) {
        return error_set(error, ROTA_ERROR_INVALID, "option '--%s' requires an argument",
                         option->name);
    }
    return add(place, option, *(*words)++, settings, error);
}

static bool read_long(const OptionPlace *place, char ***words, Settings *settings, GError **error)
{
    const char *word = *(*words)++;
    const Option *option = find_by_prefix(place, word, error);
    if (!option) {
        return false;
    }
    const char *equals = strchr(word, '=');
    if (equals && !option->value) {
        return error_set(error, ROTA_ERROR_INVALID, "option '--%s' doesn't allow an argument: %s",
                         option->name, word);
    }
    return add_with_value(place, option, equals ? equals + 1 : NULL, words, settings, error);
}

static bool read_letters(const OptionPlace *place, char ***words, Settings *settings,
                         GError **error)
{
    const char *word = *(*words)++;
    for (const char *letter = word + 1; *letter; letter++) {
        const Option *option = place->table->rows;
        while (option->name && option->letter != *letter) {
            option++;
        }
        if (!option->name) {
            return error_set(error, ROTA_ERROR_INVALID, "invalid option -- '%c' in %s", *letter,
                             word);
        }
        if (option->value) {
            return add_with_value(place, option, letter[1] ? letter + 1 : NULL, words, settings,
                                  error);
        }
        if (!add(place, option, "", settings, error)) {
            return false;
        }
    }
    return true;
}

/* ---- Both ---- */

static bool read_words(const OptionPlace *place, char ***words, Settings *settings, GError **error)
{
    while (**words) {
        const char *word = **words;
        if (words_pasted_dash(word + strspn(word, "-"))) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "\"%s\" has a typographic dash; type a plain - for each dash", word);
        }
        if (word[0] != '-' || word[1] == '\0' || g_str_equal(word, "--")) {
            *words += g_str_equal(word, "--");
            return true;
        }
        bool read = place->table->dialect == DIALECT_GRIDENGINE
                        ? read_single_dash(place, words, settings, error)
                    : word[1] == '-' ? read_long(place, words, settings, error)
                                     : read_letters(place, words, settings, error);
        if (!read) {
            return false;
        }
    }
    return true;
}

static bool fail_at(const OptionPlace *place, GError **error)
{
    if (place->origin) {
        g_prefix_error(error, "%s: ", place->origin);
    }
    return false;
}

bool options_read(const OptionPlace *place, char ***words, Settings *settings, GError **error)
{
    return read_words(place, words, settings, error) || fail_at(place, error);
}

bool options_read_mixed(const OptionPlace *place, char **words, Settings *settings,
                        TextList *operands, GError **error)
{
    while (options_read(place, &words, settings, error)) {
        if (!*words) {
            return true;
        }
        text_list_add(operands, *words++);
    }
    return false;
}

static bool refuse_stray_word(const char *word, GError **error)
{
    const char *no_break_space = "\xc2\xa0";
    return error_set(error, ROTA_ERROR_INVALID, "\"%s\" belongs to no option; %s", word,
                     strstr(word, no_break_space)
                         ? "it holds a no-break space, so type a plain one"
                         : "put a value that has spaces in \"...\", and a # before a remark");
}

bool options_read_line(const OptionPlace *place, const char *line, Settings *settings,
                       GError **error)
{
    g_auto(GStrv) words = words_split(line, error);
    char **rest = words;
    return (words && read_words(place, &rest, settings, error) &&
            (!*rest || refuse_stray_word(*rest, error))) ||
           fail_at(place, error);
}

bool options_read_file(const OptionPlace *place, const char *path, Settings *settings,
                       GError **error)
{
    g_autofree char *text = script_read(path, error);
    if (!text) {
        return false;
    }
    char *rest = text;
    for (guint number = 1; rest; number++) {
        g_autofree char *origin = g_strdup_printf("%s:%u", path, number);
        OptionPlace here = {place->table, place->use, origin, place->depth, place->skipped};
        if (!options_read_line(&here, strsep(&rest, "\n"), settings, error)) {
            return false;
        }
    }
    return true;
}

void options_read_variables(const OptionTable *table, char **environment, Settings *settings)
{
    EACH (row, table) {
        const char *value = row->variable ? g_environ_getenv(environment, row->variable) : NULL;
        if (!value) {
            continue;
        }
        bool_t on = !g_str_equal(value, "0");
        value_parse_yes_no(value, &on, NULL);
        if (row->value ? *value || is_optional(row) : on) {
            settings_add(settings, table->dialect, row, row->value ? value : "", row->variable);
        }
    }
}

static char *option_usage(Dialect dialect, const Option *option)
{
    const char *value = text_or(option->value, "");
    if (dialect == DIALECT_GRIDENGINE) {
        return g_strdup_printf(" [-%s%s%s]", option->name, *value ? " " : "", value);
    }
    char letter[] = {'-', option->letter, ',', '\0'};
    const char *equals = is_optional(option) ? "[=" : "=";
    return g_strdup_printf("%3s --%s%s%s", option->letter ? letter : "", option->name,
                           *value ? equals : "", value + is_optional(option));
}

char *options_help(const OptionTable *table, OptionUse use)
{
    GString *help = g_string_new(NULL);
    for (unsigned kind = 0; kind <= REFUSED; kind += REFUSED) {
        const char *heading = kind ? "\nRefused:\n" : "";
        EACH (row, table) {
            if (row->uses & use && (row->uses & REFUSED) == kind) {
                g_autofree char *usage = option_usage(table->dialect, row);
                g_string_append_printf(help, "%s  %-32s  %s\n", heading, usage, row->text);
                heading = "";
            }
        }
    }
    return g_string_free(help, FALSE);
}
