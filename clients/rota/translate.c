#include "clients/rota/translate.h"

#include "clients/console.h"
#include "clients/dialect/script.h"
#include "clients/rota/config_xml.h"
#include "clients/rota/translate/fields.h"
#include "clients/rota/translate/rewrite.h"
#include "common/job_spec.h"

#include <stdlib.h>

enum { EXIT_USAGE = 2 };

static const Option rows[] = {
    {"config", 0, "FILE", ON_LINE, NULL, "the cluster's XML, for its PEs, classes and complexes"},
    {"from", 0, "DIALECT", ON_LINE, NULL, "gridengine or slurm; else the directives tell"},
    {"help", 'h', NULL, ON_LINE, NULL, "print this help"},
    {"to", 0, "FORM", ON_LINE, NULL, "gridengine, slurm or json"},
    {0},
};
static const OptionTable options = {DIALECT_SLURM, rows};

static bool parse_dialect(const char *name, Dialect *dialect)
{
    *dialect = g_strcmp0(name, "slurm") == 0 ? DIALECT_SLURM : DIALECT_GRIDENGINE;
    return *dialect == DIALECT_SLURM || g_strcmp0(name, "gridengine") == 0;
}

static bool check_usage(const Settings *settings, const TextList *files, GError **error)
{
    const char *from = settings_value(settings, "from");
    const char *to = settings_value(settings, "to");
    Dialect dialect = DIALECT_GRIDENGINE;
    if (from && !parse_dialect(from, &dialect)) {
        return error_set(error, ROTA_ERROR_INVALID, "--from takes gridengine or slurm, not \"%s\"",
                         from);
    }
    if (g_strcmp0(to, "json") != 0 && !parse_dialect(to, &dialect)) {
        return error_set(error, ROTA_ERROR_INVALID, "give --to gridengine, slurm or json");
    }
    return files->len == 1 ||
           error_set(error, ROTA_ERROR_INVALID, "name one script, or - for standard input");
}

static bool pick_dialect(const Settings *settings, ScriptSource *script, GError **error)
{
    if (parse_dialect(settings_value(settings, "from"), &script->dialect)) {
        return true;
    }
    Dialect target = DIALECT_GRIDENGINE;
    if (parse_dialect(settings_value(settings, "to"), &target)) {
        Dialect other = target == DIALECT_SLURM ? DIALECT_GRIDENGINE : DIALECT_SLURM;
        script->dialect = directives_dialect(script->text, other);
        return true;
    }
    script->dialect = directives_dialect(script->text, DIALECT_SLURM);
    return script->dialect == directives_dialect(script->text, DIALECT_GRIDENGINE) ||
           error_set(error, ROTA_ERROR_INVALID,
                     "%s: it has directives of both dialects, or of neither; give --from",
                     script->name);
}

static bool load_config(const char *path, ConfigObjectList *config, GError **error)
{
    if (path && !config_xml_read(path, config, error)) {
        return false;
    }
    /* After the file's own, so that those are found first. A new cluster starts with them. */
    attributes_set(&config_objects_add(config, "pe", "smp")->attributes, "allocation", "pe_slots");
    attributes_set(&config_objects_add(config, "pe", "mpi")->attributes, "allocation", "fill_up");
    if (!path) {
        config_objects_add(config, "class", "highp");
    }
    return true;
}

static char *render(Draft *draft, const ScriptSource *script, const char *form)
{
    Dialect target = DIALECT_GRIDENGINE;
    if (parse_dialect(form, &target) && target != script->dialect) {
        return rewrite_script(draft, script);
    }
    WIRE_EACH (setting, &draft->settings) {
        if (setting->refusal) {
            *WIRE_PUSH(&draft->warnings) = g_strdup_printf(
                "%s: Rota would not honour %s: %s", setting->origin,
                option_name(setting->dialect, setting->option).text, setting->refusal);
        }
    }
    return g_str_equal(form, "json") ? fields_format(draft) : g_strdup(script->text);
}

static bool translate(const Settings *settings, const char *path, GError **error)
{
    g_autofree char *text = script_read(g_str_equal(path, "-") ? NULL : path, error);
    ScriptSource script = {path, text};
    g_auto(ConfigObjectList) config = {0};
    if (!text || !pick_dialect(settings, &script, error) ||
        !load_config(settings_value(settings, "config"), &config, error)) {
        return false;
    }

    g_auto(Draft) draft = {.purpose = DRAFT_TRANSLATE, .folder = ".", .config = &config};
    draft_start(&draft, script.dialect, script.dialect);
    if (!directives_read(&script, &draft.settings, &draft.warnings, error) ||
        !draft_apply(&draft, error)) {
        return false;
    }
    if (!job_spec_check(&draft.spec, error)) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    g_autofree char *result = render(&draft, &script, settings_value(settings, "to"));
    console_warn("warning: ", &draft.warnings);
    fputs(result, stdout);
    return true;
}

int rota_translate_main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(Settings) settings = {0};
    g_auto(TextList) files = {0};
    bool read =
        options_read_mixed(&(OptionPlace){&options, ON_LINE}, argv + 1, &settings, &files, &error);
    if (read && settings_find(&settings, "help")) {
        return console_help("rota translate [options] --to FORM FILE", &options, ON_LINE);
    }
    if (!read || !check_usage(&settings, &files, &error)) {
        console_say(stderr, "rota translate: %s", error->message);
        return EXIT_USAGE;
    }
    if (!translate(&settings, files.val[0], &error)) {
        console_say(stderr, "%s", error->message);
        return EXIT_FAILURE;
    }
    return console_finish(EXIT_SUCCESS);
}
