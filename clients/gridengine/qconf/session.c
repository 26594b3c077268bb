/* session.c - what qconf's verbs share: names, messages, files and the editor. */
#include "clients/dialect/script.h"
#include "clients/gridengine/qconf/verbs.h"
#include "common/text.h"

#include <unistd.h>

char *describe_change(const char *verb, const char *name, const char *noun)
{
    const char *preposition = *verb == 'a' ? "to" : *verb == 'm' ? "in" : "from";
    return g_strdup_printf("%s@%s %s \"%s\" %s %s list", g_get_user_name(), g_get_host_name(), verb,
                           name, preposition, noun);
}

void announce_change(const char *verb, const char *name, const char *noun)
{
    g_autofree char *message = describe_change(verb, name, noun);
    command_warn("%s", message);
}

const ConfigObject *find_object(const Config *config, const Form *form, const char *name,
                                GError **error)
{
    static const ConfigObject empty;
    Address address = form_address(form, name);
    const ConfigObject *object = config_objects_find(&config->objects, address.kind, address.name);
    if (!object && address.name) {
        (void)complain(error, "denied: %s \"%s\" does not exist", form->noun, name);
        return NULL;
    }
    return object ? object : &empty;
}

void split_names(char **words, guint count, TextList *names)
{
    for (guint i = 0; i < count; i++) {
        text_list_add_split(names, words[i], ", ");
    }
}

static bool read_values(const char *path, AttributeList *values, GError **error)
{
    g_autofree char *text = script_read(path, error);
    if (text) {
        form_parse(text, values);
    }
    return text != NULL;
}

bool load_file(const Order *order, const char *path, Loader *load, GError **error)
{
    g_auto(ConfigObject) given = {0};
    return read_values(path, &given.attributes, error) &&
           load(order, &given.attributes, NULL, error);
}

/* $EDITOR is a piece of shell, such as "code --wait". */
static bool open_editor(const char *path, GError **error)
{
    const char *editor = text_or(g_getenv("EDITOR"), "vi");
    g_autofree char *line = g_strconcat(editor, " \"$1\"", NULL);
    const char *arguments[] = {"/bin/sh", "-c", line, "sh", path, NULL};
    int status = 0;
    return g_spawn_sync(NULL, (char **)arguments, NULL, G_SPAWN_CHILD_INHERITS_STDIN, NULL, NULL,
                        NULL, NULL, &status, error) &&
           (status == 0 || error_set(error, ROTA_ERROR_SYSTEM, "the editor, %s, failed", editor));
}

bool load_from_editor(const Order *order, const char *text, Loader *load, GError **error)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("qconf-XXXXXX", &path, error);
    if (fd < 0) {
        return false;
    }
    close(fd);

    g_auto(ConfigObject) shown = {0};
    g_autofree char *edited = NULL;
    bool changed =
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error) &&
        open_editor(path, error) && (edited = script_read(path, error)) &&
        (*order->option == 'a' || !g_str_equal(edited, text) || complain(error, "file unchanged"));
    g_auto(ConfigObject) given = {0};
    if (changed) {
        form_parse(text, &shown.attributes);
        form_parse(edited, &given.attributes);
        if (!load(order, &given.attributes, &shown.attributes, error)) {
            command_warn("Nothing was changed. Your text is in %s.", path);
            return false;
        }
    }
    unlink(path);
    return changed;
}
