/* rota-import - what `rota import` runs, so that only it loads the libraries that it needs. */
#include "clients/console.h"
#include "clients/rota/config_xml.h"
#include "clients/rota/import/import.h"
#include "common/text.h"

#include <locale.h>
#include <stdlib.h>

#define OPERANDS "gridengine | slurm [SLURM.CONF] | accounting FILE..."

enum { MAX_OFFSET = 1000000000, EXIT_USAGE = 2 };

static int finish(bool succeeded, const GError *error)
{
    if (error) {
        console_say(stderr, "rota import: %s", error->message);
    }
    return console_finish(succeeded ? EXIT_SUCCESS : EXIT_FAILURE);
}

static int misused(const char *why)
{
    console_say(stderr, "rota import: %s; see \"rota import --help\"", why);
    return EXIT_USAGE;
}

static bool print_cargo(Cargo *cargo, GError **error)
{
    if (!cargo_vet(cargo, NULL, error)) {
        return false;
    }
    g_autofree char *document = config_xml_format(&cargo->edit.objects);
    fputs(document, stdout);
    console_say(stderr, "Not carried over, or not as it was:");
    console_warn("  ", &cargo->losses);
    return true;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    g_set_prgname("rota import");
    g_autofree char *qconf = NULL;
    g_autofree char *gres = NULL;
    g_autofree char *offset_text = NULL;
    const GOptionEntry entries[] = {
        {"qconf", 0, 0, G_OPTION_ARG_FILENAME, &qconf,
         "gridengine: its qconf, if that is not on PATH", "PROGRAM"},
        {"gres", 0, 0, G_OPTION_ARG_FILENAME, &gres,
         "slurm: its gres.conf, if that is not beside slurm.conf", "FILE"},
        {"id-offset", 0, 0, G_OPTION_ARG_STRING, &offset_text,
         "accounting: add this to each job id", "N"},
        {NULL},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = g_option_context_new(OPERANDS);
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error)) {
        return misused(error->message);
    }
    guint64 offset = 0;
    if (offset_text && !g_ascii_string_to_unsigned(offset_text, 10, 0, MAX_OFFSET, &offset, NULL)) {
        return misused("--id-offset takes a number from 0 to 1000000000");
    }
    const char *source = argc > 1 ? argv[1] : "";
    g_auto(Cargo) cargo = {0};
    bool done = false;
    if (g_str_equal(source, "gridengine") && argc == 2 && !gres && !offset_text) {
        done = import_gridengine(qconf, &cargo, &error) && print_cargo(&cargo, &error);
    } else if (g_str_equal(source, "slurm") && argc <= 3 && !qconf && !offset_text) {
        const char *path =
            argc == 3 ? argv[2] : text_or(g_getenv("SLURM_CONF"), "/etc/slurm/slurm.conf");
        done = import_slurm(path, gres, &cargo, &error) && print_cargo(&cargo, &error);
    } else if (g_str_equal(source, "accounting") && argc > 2 && !qconf && !gres) {
        done = import_accounting(argv + 2, offset, &error);
    } else {
        return misused("say gridengine [--qconf PROGRAM], slurm [--gres FILE] [SLURM.CONF], or "
                       "accounting [--id-offset N] FILE...");
    }
    return finish(done, error);
}
