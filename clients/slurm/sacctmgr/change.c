#include "clients/slurm/sacctmgr/change.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum { DECIDING_S = 30 };

typedef struct {
    const Ask *ask;
    Planner *plan;
    const char *nothing;
    GString *story;
} Planning;

static bool make_edit(const Config *config, ConfigEdit *edit, void *data, GError **error)
{
    const Planning *planning = data;
    g_string_truncate(planning->story, 0);
    if (!planning->plan(&(Change){planning->ask, config, edit, planning->story}, error)) {
        return false;
    }
    if (planning->story->len == 0) {
        puts(planning->nothing);
    }
    return planning->story->len > 0;
}

static void tell(const GString *story)
{
    g_auto(TextList) lines = {0};
    text_list_add_split(&lines, story->str, "\n");
    WIRE_EACH (line, &lines) {
        console_say(stdout, "%s", *line);
    }
}

static bool is_confirmed(void)
{
    printf("Would you like to commit changes? (You have %d seconds to decide)\n(N/y): ",
           DECIDING_S);
    fflush(stdout);
    int answer =
        poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, DECIDING_S * 1000) > 0 ? getchar() : 'n';
    bool confirmed = answer == 'y' || answer == 'Y';
    puts(confirmed ? "" : "\n Changes Discarded");
    return confirmed;
}

bool change_run(const Ask *ask, Planner *plan, const char *nothing, GError **error)
{
    if (ask->read_only) {
        return complain(error, "Can't run this command in readonly mode.");
    }
    g_autoptr(GString) story = g_string_new(NULL);
    Planning planning = {ask, plan, nothing, story};
    if (!ask->immediate) {
        g_auto(Config) config = {0};
        g_auto(ConfigEdit) edit = {.dry_run = true};
        g_auto(ConfigChangeList) changes = {0};
        if (!client_call(ask->client, PROC_GET_CONFIG, &(ConfigQuery){true}, &config, error) ||
            !make_edit(&config, &edit, &planning, error) ||
            !client_call(ask->client, PROC_EDIT_CONFIG, &edit, &changes, error)) {
            return false;
        }
        tell(story);
        if (!is_confirmed()) {
            return true;
        }
    }
    if (config_change(ask->client, make_edit, &planning, NULL, error)) {
        if (ask->immediate) {
            tell(story);
        }
        return true;
    }
    return change_refused(error);
}

bool change_refused(GError **error)
{
    if (g_error_matches(*error, ROTA_ERROR, ROTA_ERROR_DENIED)) {
        g_prefix_error(error, "Access/permission denied: ");
    }
    return false;
}

void attributes_put_word(AttributeList *attributes, const char *name, const char *word, bool put)
{
    g_auto(TextList) before = {0};
    g_auto(TextList) after = {0};
    text_list_add_split(&before, attributes_get(attributes, name), " ");
    WIRE_EACH (other, &before) {
        if (!g_str_equal(*other, word)) {
            text_list_add(&after, *other);
        }
    }
    if (put) {
        text_list_add(&after, word);
    }
    g_autofree char *list = text_list_join(&after, " ");
    attributes_set(attributes, name, text_or(list, NULL));
}

static bool read_qos_names(const ConfigObjectList *objects, const char *value, TextList *names,
                           GError **error)
{
    text_list_add_split(names, g_str_equal(value, "-1") ? "" : value, ",");
    WIRE_EACH (name, names) {
        if (!config_objects_find(objects, "class", *name) &&
            (!g_str_equal(*name, NORMAL_QOS) || tree_has_open_class(objects))) {
            return complain(
                error, " You gave a bad qos '%s'. Use 'sacctmgr show qos' to list them.", *name);
        }
    }
    return true;
}

static bool store_victims(const Change *change, const KeyValue *setting, AttributeList *attributes,
                          GError **error)
{
    g_auto(TextList) names = {0};
    if (!read_qos_names(&change->config->objects, setting->value, &names, error)) {
        return false;
    }
    if (setting->operation == '=') {
        attributes_set(attributes, setting->key->attribute, NULL);
    }
    WIRE_EACH (name, &names) {
        attributes_put_word(attributes, setting->key->attribute, *name, setting->operation != '-');
    }
    return true;
}

/* It lists only where it differs from what it inherits. */
static bool store_qos_list(const Change *change, const KeyValue *setting, AttributeList *attributes,
                           const Association *association, GError **error)
{
    const ConfigObjectList *objects = &change->config->objects;
    g_auto(TextList) names = {0};
    if (!read_qos_names(objects, setting->value, &names, error)) {
        return false;
    }
    g_autoptr(GPtrArray) lineage = tree_lineage(change->config, association);
    bool has_own =
        association->project &&
        (!association->user || config_object_member(association->project, association->user));
    guint inherited_from = association->project ? has_own : lineage->len;
    WIRE_EACH (class, objects) {
        const char *name = config_object_name(class);
        bool named = text_list_contains(&names, name);
        if (!is_kind(class, "class") || (setting->operation != '=' && !named)) {
            continue;
        }
        bool wanted = named && setting->operation != '-';
        bool differs = names.len > 0 && wanted != tree_allows(lineage, inherited_from, class);
        g_autofree char *barred = g_strconcat("!", name, NULL);
        attributes_put_word(attributes, "classes", name, differs && wanted);
        attributes_put_word(attributes, "classes", barred, differs && !wanted);
    }
    /* A job that names none gets the only one that there is. */
    if (setting->operation == '=' && names.len == 1 && !g_str_equal(names.val[0], NORMAL_QOS) &&
        !change_value(change, "default-class")) {
        attributes_set(attributes, "default-class", names.val[0]);
    }
    return true;
}

int change_store(const Change *change, Holder holder, AttributeList *attributes,
                 const Association *association, GError **error)
{
    int count = 0;
    WIRE_EACH (setting, &change->ask->settings) {
        const Key *key = setting->key;
        if (!(key->holders & holder)) {
            continue;
        }
        count++;
        if (key->kind == KEY_QOS_LIST
                ? !store_qos_list(change, setting, attributes, association, error)
            : key->kind == KEY_VICTIMS
                ? !store_victims(change, setting, attributes, error)
                : key->kind != KEY_ADMIN && !key_store(key, setting, attributes, error)) {
            return -1;
        }
    }
    if (holder == IN_PROJECT &&
        g_strcmp0(attributes_get(attributes, "parent"), ROOT_ACCOUNT) == 0) {
        attributes_set(attributes, "parent", NULL);
    }
    return count;
}

const char *change_value(const Change *change, const char *attribute)
{
    const char *value = NULL;
    WIRE_EACH (setting, &change->ask->settings) {
        value = g_strcmp0(setting->key->attribute, attribute) == 0 ? setting->value : value;
    }
    return value;
}

bool change_admin_level(const Change *change, const char *user, GError **error)
{
    const char *level = change_value(change, NULL);
    if (!level) {
        return true;
    }
    bool manages = g_ascii_strncasecmp(level, "admin", strlen("admin")) == 0;
    bool operates = g_ascii_strncasecmp(level, "oper", strlen("oper")) == 0;
    AttributeList *settings = &change_object(change, "settings", "")->attributes;
    attributes_put_word(settings, "managers", user, manages);
    attributes_put_word(settings, "operators", user, operates);
    return manages || operates || g_ascii_strcasecmp(level, "none") == 0 ||
           error_set(error, ROTA_ERROR_INVALID, "AdminLevel is None, Operator or Admin");
}

void change_make_normal(const Change *change)
{
    if (!tree_has_open_class(&change->config->objects)) {
        AttributeList *attributes = &change_object(change, "class", NORMAL_QOS)->attributes;
        attributes_set(attributes, "default", "true");
    }
}
