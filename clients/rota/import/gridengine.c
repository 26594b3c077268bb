/* gridengine.c - asks Grid Engine's qconf for each object, and reads it as Rota's qconf would. */
#include "clients/gridengine/qconf/share_tree.h"
#include "clients/gridengine/qconf/verbs.h"
#include "clients/rota/import/import.h"

#include <string.h>

typedef struct {
    const char *qconf;
    Cargo *cargo;
    Config known; /* complete, as of the last vetting */
} Reader;

/* Returns the output. How qconf says that there is none of a kind gives "". */
static char *ask(const char *qconf, const char *option, const char *name, GError **error)
{
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", TRUE);
    environment = g_environ_setenv(environment, "SGE_SINGLE_LINE", "1", TRUE);
    g_autofree char *output = NULL;
    g_autofree char *complaint = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)(const char *[]){qconf, option, name, NULL}, environment,
                      G_SPAWN_SEARCH_PATH, NULL, NULL, &output, &complaint, &status, error)) {
        return NULL;
    }
    const char *said = g_strstrip(text_is_set(complaint) ? complaint : output);
    if (!name && g_regex_match_simple("^no (.* (defined|found)|sharetree.*)$", said,
                                      G_REGEX_RAW | G_REGEX_CASELESS, 0)) {
        return g_strdup("");
    }
    if (status != 0) {
        error_fill(
            error, ROTA_ERROR_SYSTEM, NULL,
            "%s %s%s%s failed: %s; source Grid Engine's settings.sh on one of its admin hosts",
            qconf, option, name ? " " : "", text_or(name, ""), text_or(said, "no message"));
        return NULL;
    }
    GString *text = g_string_new(output + (g_str_has_prefix(output, "\xef\xbb\xbf") ? 3 : 0));
    g_string_replace(text, "\r", "", 0);
    return g_string_free(text, FALSE);
}

/* By its help, so that a link, a wrapper and another installation are known too. */
static bool is_rotas(const char *qconf)
{
    g_autofree char *help = ask(qconf, "-help", NULL, NULL);
    return help && strstr(help, "Rota ");
}

static char *find_qconf(const char *given, GError **error)
{
    if (given && is_rotas(given)) {
        error_fill(error, ROTA_ERROR_INVALID, NULL,
                   "%s is Rota's own qconf; name Grid Engine's, or use rota config export", given);
        return NULL;
    }
    if (given) {
        return g_strdup(given);
    }
    g_auto(TextList) folders = {0};
    text_list_add_split(&folders, g_getenv("PATH"), ":");
    WIRE_EACH (folder, &folders) {
        g_autofree char *path = g_build_filename(*folder, "qconf", NULL);
        if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) && !is_rotas(path)) {
            return g_steal_pointer(&path);
        }
    }
    error_fill(error, ROTA_ERROR_INVALID, NULL,
               "Grid Engine's qconf is not on PATH; source its settings.sh, or use --qconf");
    return NULL;
}

static bool ask_lines(const Reader *reader, const char *option, const char *name,
                      AttributeList *lines, GError **error)
{
    g_autofree char *text = ask(reader->qconf, option, name, error);
    if (text) {
        form_parse(text, lines);
    }
    return text != NULL;
}

static bool vet(Reader *reader, GError **error)
{
    wire_clear_Config(&reader->known);
    return cargo_vet(reader->cargo, &reader->known, error);
}

static bool read_complexes(Reader *reader, GError **error)
{
    g_auto(ConfigObject) table = {0};
    if (!ask_lines(reader, "-sc", NULL, &table.attributes, error)) {
        return false;
    }
    if (table.attributes.len == 0) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "%s -sc lists no complexes; is it Grid Engine's qconf?", reader->qconf);
    }
    WIRE_EACH (row, &table.attributes) {
        g_auto(ConfigObjectList) one = {0};
        g_autoptr(GError) cause = NULL;
        if (complex_from_row(row, config_objects_add(&one, "complex", row->name), &cause)) {
            wire_copy(WIRE(ConfigObject), one.val, WIRE_PUSH(&reader->cargo->edit.objects));
        } else {
            cargo_lose(reader->cargo, "%s, so it is left out", cause->message);
        }
        if (g_regex_match_simple("^(\\S+ ){7}", row->value, G_REGEX_RAW, 0)) {
            cargo_lose(reader->cargo,
                       "complex %s: the columns after urgency have no effect in Rota", row->name);
        }
    }
    return vet(reader, error);
}

static void read_line(Reader *reader, const Form *form, const char *label, const FormLine *line,
                      const char *value, ConfigObject *object)
{
    g_auto(AttributeList) before = {0};
    g_auto(AttributeList) values = {0};
    g_autoptr(GError) cause = NULL;
    if (form == &scheduler_form || g_str_equal(object->kind, "global")) { /* these always exist */
        form_read(line, object, &(ClusterView){0}, &before);
    }
    if (split_value(&reader->known, form, line, value, &values, &cause)) {
        form_write(line, &values, &before, object);
    } else {
        cargo_lose(reader->cargo, "%s: %s is left out: %s", label, line->key, cause->message);
    }
}

static bool read_object(Reader *reader, const Form *form, const char *option, const char *name,
                        GError **error)
{
    g_auto(AttributeList) given = {0};
    if (!ask_lines(reader, option, name, &given, error)) {
        return false;
    }
    Address address = form_address(form, text_or(name, ""));
    g_autofree char *label = g_strjoin(" ", form->noun, name, NULL);
    if (form == &local_form &&
        !config_objects_find(&reader->cargo->edit.objects, address.kind, address.name)) {
        cargo_lose(reader->cargo, "%s is left out, as that host runs no jobs", label);
        return true;
    }
    ConfigObject *object = cargo_object(reader->cargo, address.kind, address.name);
    if (form == &scheduler_form) { /* its weights are worked out from each other */
        wire_clear_ConfigObject(object);
        wire_copy(WIRE(ConfigObject), find_object(&reader->known, form, "", NULL), object);
    }
    WIRE_EACH (one, &given) {
        for (char *letter = one->name; *letter; letter++) {
            *letter = g_ascii_tolower(*letter);
        }
        if (has_no_effect(form_line(form, one->name, NULL), one)) {
            cargo_lose(reader->cargo, "%s: \"%s %s\" has no effect in Rota", label, one->name,
                       one->value);
        }
    }
    for (const FormLine *line = form->lines; line->key; line++) {
        const char *value = attributes_get(&given, line->key);
        if (value) {
            read_line(reader, form, label, line, value, object);
        }
    }
    return true;
}

static bool read_objects(Reader *reader, GError **error)
{
    static const struct {
        const Form *form;
        const char *list; /* NULL if there is only the one object */
        const char *show;
        const char *name;
    } kinds[] = {
        {&host_form, NULL, "-se", "global"},
        {&host_form, "-sel", "-se"},
        {&hostgroup_form, "-shgrpl", "-shgrp"},
        {&userset_form, "-sul", "-su"},
        {&project_form, "-sprjl", "-sprj"},
        {&user_form, "-suserl", "-suser"},
        {&calendar_form, "-scall", "-scal"},
        {&pe_form, "-spl", "-sp"},
        {&queue_form, "-sql", "-sq"},
        {&local_form, "-sconfl", "-sconf"},
        {&settings_form, NULL, "-sconf", "global"},
        {&scheduler_form, NULL, "-ssconf"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_auto(ConfigObject) names = {0};
        if (kinds[i].list
                ? !ask_lines(reader, kinds[i].list, NULL, &names.attributes, error)
                : !read_object(reader, kinds[i].form, kinds[i].show, kinds[i].name, error)) {
            return false;
        }
        WIRE_EACH (name, &names.attributes) {
            if (!read_object(reader, kinds[i].form, kinds[i].show, name->name, error)) {
                return false;
            }
        }
    }
    return true;
}

static char *ask_names(const Reader *reader, const char *option, GError **error)
{
    g_autofree char *text = ask(reader->qconf, option, NULL, error);
    g_auto(TextList) names = {0};
    text_list_add_split(&names, text, " \t\n");
    return text ? text_list_join(&names, " ") : NULL;
}

static bool read_rosters(Reader *reader, GError **error)
{
    static const char *const options[] = {"-sm", "-so", "-sh", "-ss"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        g_autofree char *names = ask_names(reader, options[i], error);
        const char *attribute = roster_attribute(options[i] + 1);
        if (!names) {
            return false;
        }
        if (!*names && g_str_has_suffix(attribute, "hosts")) {
            cargo_lose(reader->cargo, "settings: %s is empty, which in Rota admits any host",
                       attribute);
        }
        attributes_set(&cargo_object(reader->cargo, settings_form.kind, NULL)->attributes,
                       attribute, text_or(names, NULL));
    }
    g_autofree char *checkpoints = ask_names(reader, "-sckptl", error);
    if (text_is_set(checkpoints)) {
        cargo_lose(reader->cargo,
                   "Rota has no checkpointing environments, so these are left out: %s",
                   checkpoints);
    }
    return checkpoints != NULL;
}

static bool read_quotas(Reader *reader, GError **error)
{
    g_auto(ConfigObject) names = {0};
    if (!ask_lines(reader, "-srqsl", NULL, &names.attributes, error)) {
        return false;
    }
    WIRE_EACH (name, &names.attributes) {
        g_auto(ConfigObject) lines = {0};
        g_auto(ConfigObjectList) quotas = {0};
        g_autoptr(GError) cause = NULL;
        if (!ask_lines(reader, "-srqs", name->name, &lines.attributes, error)) {
            return false;
        }
        if (!parse_quotas(&lines.attributes, &quotas, &cause)) {
            cargo_lose(reader->cargo, "quota %s is left out: %s", name->name, cause->message);
            continue;
        }
        WIRE_EACH (quota, &quotas) {
            add_spelled_out(&reader->known, quota, &reader->cargo->edit);
        }
    }
    return true;
}

static bool read_share_tree(Reader *reader, GError **error)
{
    g_auto(ConfigObject) lines = {0};
    if (!vet(reader, error) || !ask_lines(reader, "-sstree", NULL, &lines.attributes, error)) {
        return false;
    }
    if (lines.attributes.len == 0) {
        return true;
    }
    g_autoptr(GError) cause = NULL;
    g_auto(ConfigEdit) edit = {0};
    g_autoptr(Branch) root = share_tree_parse(&lines.attributes, &cause);
    if (!root || !share_tree_write(root, &reader->known, &edit, &cause)) {
        cargo_lose(reader->cargo, "the share tree is left out: %s", cause->message);
        return true;
    }
    WIRE_EACH (changed, &edit.objects) {
        ConfigObject *object =
            cargo_object(reader->cargo, changed->kind, text_or(config_object_name(changed), NULL));
        wire_clear_ConfigObject(object);
        wire_copy(WIRE(ConfigObject), changed, object);
    }
    return true;
}

bool import_gridengine(const char *qconf, Cargo *cargo, GError **error)
{
    g_autofree char *program = find_qconf(qconf, error);
    Reader reader = {program, cargo};
    bool done = program && read_complexes(&reader, error) && read_objects(&reader, error) &&
                read_rosters(&reader, error) && read_quotas(&reader, error) &&
                read_share_tree(&reader, error);
    wire_clear_Config(&reader.known);
    cargo_lose(cargo,
               "qconf does not show jobs, advance reservations, queues that qmod has disabled "
               "or suspended, or the cell's files, such as sge_request");
    return done;
}
