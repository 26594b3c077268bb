#include "clients/rota/translate/rewrite.h"

#include "clients/dialect/words.h"
#include "common/config_object.h"
#include "common/pattern.h"
#include "common/text.h"

#include <string.h>

struct Rewrite {
    Draft *draft;
    const ScriptSource *script;
    Dialect target;
    const Setting *current;
    GString *head; /* the lines before the first command, and all directives */
    GString *body;
};

static const char *const dialect_names[] = {
    [DIALECT_GRIDENGINE] = "Grid Engine", [DIALECT_SLURM] = "Slurm"};

/* A job's variables, in the order of Dialect. */
static const char *const variables[][2] = {
    {"JOB_ID", "SLURM_JOB_ID"},
    {"JOB_ID", "SLURM_ARRAY_JOB_ID"},
    {"JOB_NAME", "SLURM_JOB_NAME"},
    {"NSLOTS", "SLURM_CPUS_PER_TASK"},
    {"NSLOTS", "SLURM_NTASKS"},
    {"NHOSTS", "SLURM_JOB_NUM_NODES"},
    {"PE_HOSTFILE", "SLURM_JOB_NODELIST"},
    {"SGE_TASK_ID", "SLURM_ARRAY_TASK_ID"},
    {"SGE_O_WORKDIR", "SLURM_SUBMIT_DIR"},
};

void rewrite_emit(Rewrite *rewrite, const char *option, const char *format, ...)
{
    g_string_append_printf(rewrite->head, "%s %s", directives_prefix(rewrite->target), option);
    if (format) {
        va_list arguments;
        va_start(arguments, format);
        g_autofree char *value = g_strdup_vprintf(format, arguments);
        va_end(arguments);
        g_string_append_c(rewrite->head, rewrite->target == DIALECT_SLURM ? '=' : ' ');
        words_append(rewrite->head, value);
    }
    g_string_append_c(rewrite->head, '\n');
}

void rewrite_keep_as(Rewrite *rewrite, const char *option, const char *value, const char *reason)
{
    const char *joint = !*value ? "" : rewrite->script->dialect == DIALECT_SLURM ? "=" : " ";
    g_autofree char *text = g_strconcat(option, joint, value, NULL);
    g_string_append_printf(rewrite->head, "# Not translated: %s (%s)\n", text, reason);
    *WIRE_PUSH(&rewrite->draft->warnings) =
        g_strdup_printf("%s: %s is kept as a comment: %s", rewrite->current->origin, text, reason);
}

void rewrite_keep(Rewrite *rewrite, const char *value, const char *reason)
{
    const Setting *setting = rewrite->current;
    rewrite_keep_as(rewrite, option_name(setting->dialect, setting->option).text,
                    value ? value : setting->value, reason);
}

static const char *find_pe(const Draft *draft, const char *key, const char *pattern,
                           const char *wanted)
{
    WIRE_EACH (object, draft->config) {
        const char *value = attributes_get(&object->attributes, key);
        if (g_str_equal(object->kind, "pe") && pattern_match(pattern, text_or(value, "pe_slots"))) {
            return text_or(attributes_get(&object->attributes, wanted), "pe_slots");
        }
    }
    return NULL;
}

const char *rewrite_pe_allocation(const Draft *draft, const char *name)
{
    return find_pe(draft, "name", name, "allocation");
}

const char *rewrite_pe_name(const Draft *draft, const char *allocation)
{
    return find_pe(draft, "allocation", allocation, "name");
}

char *rewrite_path(const char *template, const char *const *spellings)
{
    g_autoptr(GString) path = g_string_new(NULL);
    for (const char *at = text_or(template, ""); *at; at++) {
        if (at[0] != '{' || at[1] == '{') {
            g_string_append_c(path, *at);
            at += *at == '{';
            continue;
        }
        g_autofree char *blank = g_strndup(at + 1, strcspn(at + 1, "|}"));
        const char *const *pair = spellings;
        while (*pair && !g_str_equal(*pair, blank)) {
            pair += 2;
        }
        if (!*pair) {
            return NULL;
        }
        g_string_append(path, pair[1]);
        at = strchr(at, '}');
    }
    return g_string_free(g_steal_pointer(&path), FALSE);
}

char *rewrite_moment(int64_t time_ms, const char *format)
{
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_local(time_ms / 1000);
    return g_date_time_format(moment, format);
}

static bool covers(const Rule *rule, const char *name)
{
    g_auto(GStrv) names = g_strsplit(rule->options, " ", -1);
    return *name ? g_strv_contains((const char *const *)names, name) : !names[0];
}

static const Rule *find_rule(const Rewrite *rewrite, const char *name)
{
    const Rule *rule = rewrite->target == DIALECT_SLURM ? rules_to_slurm : rules_to_gridengine;
    while (rule->options && !covers(rule, name)) {
        rule++;
    }
    return rule->options ? rule : NULL;
}

static bool is_wish(const Setting *setting)
{
    return setting->soft &&
           (g_str_equal(setting->option->name, "l") || g_str_equal(setting->option->name, "q"));
}

static bool is_lost(const Setting *setting)
{
    return is_wish(setting) || setting->refusal;
}

static bool is_last(const Rewrite *rewrite, const Rule *rule)
{
    const Settings *settings = &rewrite->draft->settings;
    for (const Setting *later = rewrite->current + 1; later < settings->val + settings->len;
         later++) {
        if (!is_lost(later) && covers(rule, later->option->name)) {
            return false;
        }
    }
    return true;
}

static void write_setting(Rewrite *rewrite, const Setting *setting)
{
    rewrite->current = setting;
    const Rule *rule = find_rule(rewrite, setting->option->name);
    if (!rule || is_lost(setting)) {
        rewrite_keep(rewrite, NULL,
                     is_wish(setting) ? "Slurm has no soft requests" : "it has no counterpart");
        return;
    }
    if (rule->write && is_last(rewrite, rule)) {
        rule->write(rewrite, rewrite->draft, setting);
    } else if (rule->same && is_last(rewrite, rule)) {
        rewrite_emit(rewrite, rule->same, setting->option->value ? "%s" : NULL, setting->value);
    }
}

static void warn(const Rewrite *rewrite, guint line, char *text)
{
    *WIRE_PUSH(&rewrite->draft->warnings) =
        g_strdup_printf("%s:%u: %s", rewrite->script->name, line, text);
    g_free(text);
}

static bool has_word(const char *line, const char *word)
{
    for (const char *at = line; (at = strstr(at, word)); at++) {
        char after = at[strlen(word)];
        if ((at == line || !(g_ascii_isalnum(at[-1]) || at[-1] == '_')) &&
            !g_ascii_isalnum(after) && after != '_') {
            return true;
        }
    }
    return false;
}

/* Commands are never changed, as they may be in any language. `named` has a bit for each row. */
static void warn_of_variables(const Rewrite *rewrite, const char *line, guint number,
                              unsigned *named)
{
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *name = variables[i][rewrite->script->dialect];
        if (!(*named >> i & 1) && has_word(line, name)) {
            *named |= 1U << i;
            warn(rewrite, number,
                 g_strdup_printf("the script uses %s; %s has %s", name,
                                 dialect_names[rewrite->target], variables[i][rewrite->target]));
        }
    }
}

/* Returns the first setting of a later line. */
static const Setting *write_directive(Rewrite *rewrite, const Setting *next, const char *options,
                                      guint number)
{
    const char *comment = words_comment(options);
    if (*comment) {
        g_string_append_printf(rewrite->head, "# %s\n", comment + strspn(comment, "# \t"));
    }
    const Settings *settings = &rewrite->draft->settings;
    for (; next && next < settings->val + settings->len && next->line == number; next++) {
        write_setting(rewrite, next);
    }
    return next;
}

static void write_lines(Rewrite *rewrite, char *text, guint number)
{
    const char *prefix = directives_prefix(rewrite->script->dialect);
    const Setting *next = rewrite->draft->settings.val;
    GString *out = rewrite->head;
    unsigned named = 0;
    for (; text && *text; number++) {
        const char *line = strsep(&text, "\n");
        if (g_str_has_prefix(line, prefix) &&
            (out == rewrite->head || rewrite->target == DIALECT_SLURM)) {
            next = write_directive(rewrite, next, line + strlen(prefix), number);
            continue;
        }
        if (directives_line_is_command(line)) {
            out = rewrite->body;
            warn_of_variables(rewrite, line, number, &named);
        } else if (g_str_has_prefix(line, directives_prefix(rewrite->target))) {
            g_string_append_c(out, '#');
            warn(rewrite, number, g_strdup_printf("\"%s\" is disabled with another #", line));
        }
        g_string_append_printf(out, "%s\n", line);
    }
}

char *rewrite_script(Draft *draft, const ScriptSource *script)
{
    g_autoptr(GString) head = g_string_new(NULL);
    g_autoptr(GString) body = g_string_new(NULL);
    Dialect target = script->dialect == DIALECT_SLURM ? DIALECT_GRIDENGINE : DIALECT_SLURM;
    Rewrite rewrite = {draft, script, target, NULL, head, body};

    g_autofree char *text = g_strdup(script->text);
    char *rest = text;
    if (g_str_has_prefix(text, "#!")) {
        g_string_append_printf(head, "%s\n", strsep(&rest, "\n"));
    } else {
        g_string_append_printf(head, "#!%s\n", text_or(draft->spec.shell, "/bin/bash"));
    }
    const Rule *defaults = find_rule(&rewrite, "");
    if (defaults) {
        defaults->write(&rewrite, draft, NULL);
    }
    write_lines(&rewrite, rest, rest == text ? 1 : 2);
    return g_strconcat(head->str, body->str, NULL);
}
