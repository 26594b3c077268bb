/* rota config - the cluster's configuration as XML. */

#include "clients/editor.h"
#include "clients/rota/commands.h"
#include "clients/rota/config_xml.h"
#include "common/rpc/client.h"
#include "common/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    Client *client;
    GStrv operands;
    gboolean prune;
} Invocation;

/* An error in a file starts with FILE:LINE, where editors look for it. */
static int fail(const GError *error)
{
    if (!g_regex_match_simple("^.+:\\d+: ", error->message, G_REGEX_RAW, 0) ||
        error->code == ROTA_ERROR_UNREACHABLE) {
        return command_fail(error);
    }
    g_autofree char *shown = text_printable(error->message);
    fprintf(stderr, "%s\n", shown);
    return EXIT_FAILURE;
}

static void print_element(char sign, const ConfigObject *object)
{
    g_autofree char *element = object ? config_xml_format_object(object) : g_strdup("");
    g_auto(GStrv) lines = g_strsplit(element, "\n", -1);
    for (char **line = lines; *line; line++) {
        printf("%c %s\n", sign, *line);
    }
}

static void print_summary(const ConfigChangeList *changes)
{
    WIRE_EACH (change, changes) {
        const ConfigObject *object = change->after ? change->after : change->before;
        const char *verb = !change->before ? "added" : !change->after ? "removed" : "changed";
        if (object) {
            g_autofree char *name = text_printable(config_object_name(object));
            printf("%s %s%s%s\n", verb, object->kind, *name ? " " : "", name);
        }
    }
}

/* ---- Files ---- */

static bool send_files(const Invocation *call, bool dry_run, ConfigChangeList *changes,
                       GError **error)
{
    g_auto(ConfigEdit) edit = {.prune = call->prune, .dry_run = dry_run};
    for (char **path = call->operands; *path; path++) {
        if (!config_xml_read(*path, &edit.objects, error)) {
            return false;
        }
    }
    return client_call(call->client, PROC_EDIT_CONFIG, &edit, changes, error);
}

static int run_check(const Invocation *call)
{
    g_auto(ConfigChangeList) changes = {0};
    g_autoptr(GError) error = NULL;
    return send_files(call, true, &changes, &error) ? EXIT_SUCCESS : fail(error);
}

static int run_diff(const Invocation *call)
{
    g_auto(ConfigChangeList) changes = {0};
    g_autoptr(GError) error = NULL;
    if (!send_files(call, true, &changes, &error)) {
        return fail(error);
    }
    WIRE_EACH (change, &changes) {
        print_element('-', change->before);
        print_element('+', change->after);
    }
    return changes.len > 0;
}

static int run_apply(const Invocation *call)
{
    g_auto(ConfigChangeList) changes = {0};
    g_autoptr(GError) error = NULL;
    if (!send_files(call, false, &changes, &error)) {
        return fail(error);
    }
    print_summary(&changes);
    return EXIT_SUCCESS;
}

bool config_apply(const ConfigObjectList *objects, GError **error)
{
    g_autoptr(Client) client = client_new();
    g_auto(ConfigChangeList) changes = {0};
    return client_call(client, PROC_EDIT_CONFIG, &(ConfigEdit){*objects}, &changes, error);
}

static int run_export(const Invocation *call)
{
    g_auto(Config) config = {0};
    g_autoptr(GError) error = NULL;
    if (!client_call(call->client, PROC_GET_CONFIG, &(ConfigQuery){0}, &config, &error)) {
        return fail(error);
    }
    g_autofree char *document = config_xml_format(&config.objects);
    fputs(document, stdout);
    return EXIT_SUCCESS;
}

/* ---- The editor ---- */

/* What was shown and is no longer in the draft is removed. */
static bool send_draft(Client *client, const char *path, const Config *shown, GError **error)
{
    g_auto(ConfigEdit) edit = {.generation = shown->generation};
    if (!config_xml_read(path, &edit.objects, error)) {
        return false;
    }
    WIRE_EACH (object, &shown->objects) {
        if (!config_objects_find(&edit.objects, object->kind, config_object_name(object))) {
            wire_copy(WIRE(ConfigObject), object, WIRE_PUSH(&edit.removals));
        }
    }
    g_auto(ConfigChangeList) changes = {0};
    bool sent = client_call(client, PROC_EDIT_CONFIG, &edit, &changes, error);
    print_summary(&changes);
    return sent;
}

static int run_edit(const Invocation *call)
{
    g_auto(Config) all = {0};
    g_autoptr(GError) error = NULL;
    if (!client_call(call->client, PROC_GET_CONFIG, &(ConfigQuery){0}, &all, &error)) {
        return fail(error);
    }
    const char *kind = call->operands[0];
    g_auto(Config) shown = {all.generation};
    WIRE_EACH (object, &all.objects) {
        if (!kind || g_str_equal(object->kind, kind)) {
            wire_copy(WIRE(ConfigObject), object, WIRE_PUSH(&shown.objects));
        }
    }

    g_autofree char *document = config_xml_format(&shown.objects);
    g_autofree char *path = editor_write_draft("rota-XXXXXX.xml", document, &error);
    if (!path) {
        return fail(error);
    }
    if (!editor_open(path, &error) || !send_draft(call->client, path, &shown, &error)) {
        fail(error);
        fprintf(stderr, "Nothing was changed. Your text is in %s, for \"rota config apply\".\n",
                path);
        return EXIT_FAILURE;
    }
    unlink(path);
    return EXIT_SUCCESS;
}

/* ---- The command line ---- */

static const struct {
    const char *name;
    int (*run)(const Invocation *call);
    bool takes_files;
    int most_operands; /* if it takes no files */
} verbs[] = {
    {"export", run_export},     {"check", run_check, true},   {"diff", run_diff, true},
    {"apply", run_apply, true}, {"edit", run_edit, false, 1},
};

int rota_config_main(int argc, char **argv)
{
    Invocation call = {0};
    const GOptionEntry entries[] = {
        {"prune", 0, 0, G_OPTION_ARG_NONE, &call.prune,
         "Also remove the objects that the files don't name"},
        {NULL},
    };
    if (!command_parse(&argc, &argv, "export | check|diff|apply FILE... | edit [KIND]", entries)) {
        return EXIT_USAGE;
    }
    for (size_t i = 0; argc > 1 && i < G_N_ELEMENTS(verbs); i++) {
        if (!g_str_equal(argv[1], verbs[i].name)) {
            continue;
        }
        if (verbs[i].takes_files && argc == 2) {
            return command_misused("%s needs a file, or - for standard input", argv[1]);
        }
        if (!verbs[i].takes_files && (call.prune || argc - 2 > verbs[i].most_operands)) {
            return command_misused("%s does not take %s", argv[1],
                                   call.prune ? "--prune" : argv[argc - 1]);
        }
        g_autoptr(Client) client = client_new();
        call.client = client;
        call.operands = argv + 2;
        return verbs[i].run(&call);
    }
    return command_misused("say export, check, diff, apply or edit");
}
