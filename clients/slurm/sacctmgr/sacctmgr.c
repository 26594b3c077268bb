/* sacctmgr.c - shows and changes accounts, users, associations and QOS as Slurm does. */
#include "clients/slurm/sacctmgr/keys.h"
#include "clients/slurm/status/job_facts.h"
#include "common/text.h"

#include <stdio.h>

enum { CHANGEABLE = ENTITY_ACCOUNT | ENTITY_USER | ENTITY_QOS, EVERY_ENTITY = 0xff };

static const struct {
    const char *name;
    size_t least;
    Verb *run; /* NULL: refuse by name */
    int entities;
    const char *text;
} verbs[] = {
    {"show", 3, verb_show, EVERY_ENTITY,
     "ENTITY [CONDITION...] [format=KEY,...] [withassoc] [tree]"},
    {"list", 1, verb_show, EVERY_ENTITY, "the same"},
    {"add", 3, verb_add, CHANGEABLE, "account|user|qos NAME,... [KEY=VALUE...]"},
    {"create", 3, verb_add, CHANGEABLE, "the same"},
    {"modify", 1, verb_modify, CHANGEABLE,
     "account|user|qos [where] CONDITION... set KEY=VALUE..."},
    {"update", 1, verb_modify, CHANGEABLE, "the same"},
    {"delete", 3, verb_delete, CHANGEABLE, "account|user|qos [where] CONDITION..."},
    {"remove", 3, verb_delete, CHANGEABLE, "the same"},
    {"dump", 3, NULL, 0, "use rota config export"},
    {"load", 2, NULL, 0, "use rota config apply"},
    {"archive", 3, NULL, 0, "the history stays in the qmaster's spool"},
    {"clear", 3, NULL, 0, "there are no statistics to clear"},
    {"reconfigure", 4, NULL, 0, "a change takes effect at once"},
    {"shutdown", 4, NULL, 0, "there is no daemon for accounting alone"},
};

static const struct {
    const char *name;
    size_t least;
    Entity entity;
} entities[] = {
    {"accounts", 2, ENTITY_ACCOUNT}, {"acct", 4, ENTITY_ACCOUNT},
    {"users", 1, ENTITY_USER},       {"associations", 2, ENTITY_ASSOCIATION},
    {"qos", 1, ENTITY_QOS},          {"clusters", 2, ENTITY_CLUSTER},
    {"tres", 3, ENTITY_TRES},
};

static void print_more_help(void)
{
    puts("\nVerbs, for the entities account, user, association, qos, cluster and tres:");
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
        if (i > 0 && verbs[i - 1].run && !verbs[i].run) {
            puts("\nRefused verbs:");
        }
        command_print_help(verbs[i].name, verbs[i].text);
    }
    keys_print_help();
}

#define AT(field) offsetof(Ask, field)
static const Switch switches[] = {
    {"associations", 's', NULL, take_flag, AT(with_associations), "a row for each association"},
    {"immediate", 'i', NULL, take_flag, AT(immediate), "commit without asking"},
    {"noheader", 'n', NULL, take_flag, AT(no_header), "print no titles"},
    {"parsable", 'p', NULL, take_flag, AT(parsable), "end each column with |"},
    {"parsable2", 'P', NULL, take_flag, AT(parsable_bare), "put | between columns"},
    {"quiet", 'Q', NULL, take_nothing, 0, "print no log lines, as always"},
    {"readonly", 'r', NULL, take_flag, AT(read_only), "refuse every change"},
    {"verbose", 'v', NULL, NULL, 0, "there is no trace to show; try rota config export"},
};

static const Command command = {
    "sacctmgr",     DIALECT_SLURM, switches, G_N_ELEMENTS(switches), "VERB ENTITY [WORD...]",
    print_more_help};

const TextList *ask_names(const Ask *ask)
{
    return ask->entity == ENTITY_ACCOUNT   ? &ask->accounts
           : ask->entity == ENTITY_QOS     ? &ask->qos
           : ask->entity == ENTITY_CLUSTER ? &ask->clusters
                                           : &ask->users;
}

/* Returns NULL if the key is no condition. */
static TextList *find_condition(Ask *ask, const char *key)
{
    const struct {
        const char *name;
        size_t least;
        TextList *list;
    } conditions[] = {{"names", 1, (TextList *)ask_names(ask)},
                      {"accounts", 2, ask->entity == ENTITY_QOS ? NULL : &ask->accounts},
                      {"acct", 4, ask->entity == ENTITY_QOS ? NULL : &ask->accounts},
                      {"users", 1, ask->entity == ENTITY_QOS ? NULL : &ask->users},
                      {"clusters", 2, &ask->clusters},
                      {"qos", 3, ask->entity == ENTITY_QOS ? &ask->qos : NULL},
                      {"format", 2, &ask->format}};
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++) {
        if (word_abbreviates(key, conditions[i].name, conditions[i].least)) {
            return conditions[i].list;
        }
    }
    return NULL;
}

static bool add_setting(Ask *ask, const char *name, char operation, const char *value,
                        GError **error)
{
    Holder holders = ask->entity == ENTITY_QOS    ? IN_CLASS
                     : ask->entity == ENTITY_USER ? IN_USER | IN_ASSOCIATION
                                                  : IN_PROJECT | IN_ASSOCIATION;
    const Key *key = key_find(name, holders);
    if (!key || key->kind == KEY_ROW) {
        return complain(error, " Unknown option: %s=%s", name, value);
    }
    if (key->kind == KEY_FIXED) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "%s is not supported; sacctmgr --help lists the limits that there are",
                         name);
    }
    if (key->kind == KEY_SHARES && g_str_equal(value, "0")) {
        command_warn("sacctmgr: warning: %s=0 gives the default shares; the fewest are 1", name);
    }
    *WIRE_PUSH(&ask->settings) = (KeyValue){key, operation, value};
    return operation == '=' || key->kind == KEY_QOS_LIST || key->kind == KEY_VICTIMS ||
           key->kind == KEY_FLAGS ||
           error_set(error, ROTA_ERROR_INVALID, "%s is no list; set it with =", name);
}

/* When adding, a key that is no condition is a setting even before "set". */
static bool read_word(Ask *ask, Verb *verb, const char *word, bool *setting, GError **error)
{
    const char *equals = strchr(word, '=');
    if (!equals) {
        bool sets = g_ascii_strcasecmp(word, "set") == 0;
        if (sets || g_ascii_strcasecmp(word, "where") == 0) {
            *setting = sets;
        } else if (verb == verb_show &&
                   word_abbreviates(word, "withassociations", strlen("witha"))) {
            ask->with_associations = true;
        } else if (verb == verb_show && word_abbreviates(word, "tree", strlen("tree"))) {
            ask->as_tree = true;
        } else {
            text_list_add_split((TextList *)ask_names(ask), word, ",");
        }
        return true;
    }
    bool is_relative = equals > word && strchr("+-", equals[-1]);
    g_autofree char *key = g_strndup(word, equals - word - is_relative);
    TextList *condition = *setting ? NULL : find_condition(ask, key);
    if (condition) {
        text_list_add_split(condition, equals + 1, ",");
        return true;
    }
    if (verb == verb_add || (*setting && verb == verb_modify)) {
        return add_setting(ask, key, is_relative ? equals[-1] : '=', equals + 1, error);
    }
    return complain(
        error, " Unknown condition: %s\n The conditions are name, account, user and cluster", word);
}

static bool read_entity(Ask *ask, size_t verb, const char *word, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(entities); i++) {
        if (word_abbreviates(word, entities[i].name, entities[i].least) &&
            (verbs[verb].entities & entities[i].entity)) {
            ask->entity = entities[i].entity;
            return true;
        }
    }
    return complain(
        error,
        "No valid entity in %s command\nInput line must include %s\"Account\", \"QOS\" or \"User\"",
        verbs[verb].run == verb_show ? "list" : verbs[verb].name,
        verbs[verb].run == verb_show ? "\"Association\", \"Cluster\", \"TRES\", " : "");
}

static bool run(Ask *ask, const TextList *words, GError **error)
{
    if (words->len == 0) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "there is no interactive mode; give a verb, such as show account");
    }
    size_t verb = 0;
    while (verb < G_N_ELEMENTS(verbs) &&
           !word_abbreviates(words->val[0], verbs[verb].name, verbs[verb].least)) {
        verb++;
    }
    if (verb == G_N_ELEMENTS(verbs)) {
        return complain(error, "invalid keyword: %s", words->val[0]);
    }
    if (!verbs[verb].run) {
        return error_set(error, ROTA_ERROR_INVALID, "%s is not supported: %s", verbs[verb].name,
                         verbs[verb].text);
    }
    if (!read_entity(ask, verb, words->len > 1 ? words->val[1] : "", error)) {
        return false;
    }
    bool setting = false;
    for (guint i = 2; i < words->len; i++) {
        if (!read_word(ask, verbs[verb].run, words->val[i], &setting, error)) {
            return false;
        }
    }
    if (verbs[verb].run != verb_show && ask->clusters.len > 0 &&
        !text_list_contains(&ask->clusters, CLUSTER_NAME)) {
        return complain(error, " This cluster '%s' doesn't exist; the only one is " CLUSTER_NAME,
                        ask->clusters.val[0]);
    }
    return verbs[verb].run(ask, error);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Client) client = client_new();
    g_auto(TextList) words = {0};
    Ask ask = {client};
    bool succeeded =
        command_parse(&command, argv, &ask, &words, &error) && run(&ask, &words, &error);
    TextList *lists[] = {&ask.accounts, &ask.users, &ask.qos, &ask.clusters, &ask.format};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        wire_clear(WIRE(TextList), lists[i]);
    }
    g_free(ask.settings.val);
    return command_finish(&command, succeeded, error);
}
