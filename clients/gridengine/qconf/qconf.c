/* qconf.c - shows and changes the configuration as Grid Engine does. */
#include "clients/gridengine/qconf/verbs.h"
#include "common/text.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const char *name;
    const char *words; /* for the help. One in [] may be left out, and NAME... may be repeated */
    Verb *run;
    const Form *form;
    const char *text;
} VerbRow;

static const VerbRow verbs[] = {
    {"sql", "", list_objects, &queue_form, "list the queues"},
    {"sq", "[NAME...]", show_objects, &queue_form, "show a queue"},
    {"aq", "[NAME]", object_in_editor, &queue_form, "add a queue in $EDITOR"},
    {"Aq", "FILE", object_from_file, &queue_form, "add a queue from a file"},
    {"mq", "NAME", object_in_editor, &queue_form, "change a queue in $EDITOR"},
    {"Mq", "FILE", object_from_file, &queue_form, "change a queue from a file"},
    {"dq", "NAME...", delete_objects, &queue_form, "delete queues"},
    {"spl", "", list_objects, &pe_form, "list the PEs"},
    {"sp", "NAME...", show_objects, &pe_form, "show a PE"},
    {"ap", "NAME", object_in_editor, &pe_form, "add a PE in $EDITOR"},
    {"Ap", "FILE", object_from_file, &pe_form, "add a PE from a file"},
    {"mp", "NAME", object_in_editor, &pe_form, "change a PE in $EDITOR"},
    {"Mp", "FILE", object_from_file, &pe_form, "change a PE from a file"},
    {"dp", "NAME...", delete_objects, &pe_form, "delete PEs"},
    {"sel", "", list_objects, &host_form, "list the hosts"},
    {"se", "NAME...", show_objects, &host_form, "show a host, or global"},
    {"ae", "[NAME]", object_in_editor, &host_form, "add a host in $EDITOR"},
    {"Ae", "FILE", object_from_file, &host_form, "add a host from a file"},
    {"me", "NAME", object_in_editor, &host_form, "change a host in $EDITOR"},
    {"Me", "FILE", object_from_file, &host_form, "change a host from a file"},
    {"de", "NAME...", delete_objects, &host_form, "delete hosts"},
    {"shgrpl", "", list_objects, &hostgroup_form, "list the host groups"},
    {"shgrp", "@NAME...", show_objects, &hostgroup_form, "show a host group"},
    {"shgrp_resolved", "@NAME", show_group_hosts, &hostgroup_form, "list all of a group's hosts"},
    {"shgrp_tree", "@NAME", show_group_tree, &hostgroup_form, "show a group with the groups in it"},
    {"ahgrp", "@NAME", object_in_editor, &hostgroup_form, "add a host group in $EDITOR"},
    {"Ahgrp", "FILE", object_from_file, &hostgroup_form, "add a host group from a file"},
    {"mhgrp", "@NAME", object_in_editor, &hostgroup_form, "change a host group in $EDITOR"},
    {"Mhgrp", "FILE", object_from_file, &hostgroup_form, "change a host group from a file"},
    {"dhgrp", "@NAME...", delete_objects, &hostgroup_form, "delete host groups"},
    {"sul", "", list_objects, &userset_form, "list the usersets"},
    {"su", "NAME...", show_objects, &userset_form, "show a userset"},
    {"Au", "FILE", object_from_file, &userset_form, "add a userset from a file"},
    {"mu", "NAME", object_in_editor, &userset_form, "change a userset in $EDITOR"},
    {"Mu", "FILE", object_from_file, &userset_form, "change a userset from a file"},
    {"dul", "NAME...", delete_objects, &userset_form, "delete usersets"},
    {"au", "USER,... USERSET...", change_members, &userset_form,
     "add users to usersets, which may be new"},
    {"du", "USER,... USERSET...", change_members, &userset_form, "take users out of usersets"},
    {"sm", "", show_managers, NULL, "list the managers"},
    {"am", "USER,...", change_members, &settings_form, "add managers"},
    {"dm", "USER,...", change_members, &settings_form, "remove managers"},
    {"sc", "", show_complexes, NULL, "show the complexes"},
    {"mc", "", complexes_in_editor, NULL, "change the complexes in $EDITOR"},
    {"Mc", "FILE", complexes_from_file, NULL, "replace the complexes from a file"},
    {"sconf", "[global]", show_objects, &settings_form, "show the global configuration"},
    {"mconf", "[global]", object_in_editor, &settings_form, "change it in $EDITOR"},
    {"Mconf", "FILE", object_from_file, &settings_form, "change it from a file named global"},
    {"ssconf", "", show_objects, &scheduler_form, "show the scheduler's fixed settings"},
    {"Msconf", "FILE", object_from_file, &scheduler_form, "accept a file that agrees with them"},
    {"aattr", "KIND KEY VALUE NAME...", change_attribute, NULL, "add to a list"},
    {"dattr", "KIND KEY VALUE NAME...", change_attribute, NULL, "delete from a list"},
    {"mattr", "KIND KEY VALUE NAME...", change_attribute, NULL,
     "change a value, or items of a list"},
    {"rattr", "KIND KEY VALUE NAME...", change_attribute, NULL, "replace a value or a list"},
};

static const struct {
    const char *names;
    const char *reason;
} refusals[] = {
    {"acal Acal dcal mcal Mcal scal scall", "Rota has no calendars"},
    {"ackpt Ackpt dckpt mckpt Mckpt sckpt sckptl", "Rota has no checkpointing environments"},
    {"aconf Aconf dconf sconfl", "all hosts share the global configuration; see -sconf"},
    {"ah dh sh as ds ss", "any host that holds the MUNGE key may submit and administer"},
    {"ao do so", "Rota has no operators; use -am, -dm and -sm"},
    {"aprj Aprj dprj mprj Mprj sprj sprjl", "a project needs no definition"},
    {"arqs Arqs drqs mrqs Mrqs srqs srqsl", "Rota has no resource quotas; use a consumable"},
    {"astnode astree Astree dstnode dstree mstnode mstree Mstree sst sstnode sstree clearusage",
     "Rota has no share tree"},
    {"auser Auser duser muser Muser suser suserl", "a user needs no definition"},
    {"Aattr Dattr Mattr Rattr", "use -aattr, -dattr, -mattr or -rattr for each attribute"},
    {"ace Ace dce mce Mce sce scel", "use -sc, -mc and -Mc"},
    {"purge sobjl", "a queue has the same values on all its hosts; see -sq"},
    {"msconf tsm at kt sss", "the scheduler is a part of the qmaster, and has no settings"},
    {"ke kej km ks kec secl", "use rota daemon, or the host's service manager"},
    {"cq", "use qdel -f"},
    {"sds", "see -sql and -sel"},
    {"sep", "use qhost"},
};

static const Command command = {"qconf", DIALECT_GRIDENGINE};

static void print_help(void)
{
    puts(GRIDENGINE_VERSION_LINE "\nusage: qconf OPTION...");
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
        g_autofree char *form = g_strdup_printf("-%s %s", verbs[i].name, verbs[i].words);
        command_print_help(form, verbs[i].text);
    }
    puts("\nRefused:");
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_autoptr(GString) form = g_string_new(refusals[i].names);
        g_string_replace(form, " ", " -", 0);
        command_print_help(g_string_prepend_c(form, '-')->str, refusals[i].reason);
    }
}

static bool refuse(const char *word, GError **error)
{
    for (size_t i = 0; *word == '-' && i < G_N_ELEMENTS(refusals); i++) {
        g_auto(GStrv) names = g_strsplit(refusals[i].names, " ", -1);
        if (g_strv_contains((const char *const *)names, word + 1)) {
            return error_set(error, ROTA_ERROR_INVALID, "%s is not supported: %s", word,
                             refusals[i].reason);
        }
    }
    return error_set(error, ROTA_ERROR_INVALID,
                     "invalid option argument \"%s\"\nUsage: qconf -help", word);
}

/* Reads one option and its words, and moves past them. */
static const VerbRow *read_order(char ***words, Order *order, GError **error)
{
    const char *option = *(*words)++;
    const VerbRow *row = verbs;
    while (*option != '-' || !g_str_equal(row->name, option + 1)) {
        if (++row == verbs + G_N_ELEMENTS(verbs)) {
            refuse(option, error);
            return NULL;
        }
    }
    g_auto(GStrv) names = g_strsplit(row->words, " ", -1);
    guint most = g_strv_length(names);
    guint least = most - (row->words[0] == '[');
    bool repeats = g_regex_match_simple("[A-Z]\\.\\.\\.]?$", row->words, 0, 0);

    *order = (Order){order->client, row->name, row->form, *words};
    while (**words && (repeats || order->count < most) &&
           (order->count < least || ***words != '-')) {
        order->count++;
        (*words)++;
    }
    if (order->count < least) {
        error_fill(error, ROTA_ERROR_INVALID, NULL, "%s needs %s", option, row->words);
        return NULL;
    }
    return row;
}

/* With no client, it only checks the words. */
static bool carry_out(Client *client, char **words, GError **error)
{
    while (*words) {
        Order order = {client};
        const VerbRow *row = read_order(&words, &order, error);
        if (!row || (client && !row->run(&order, error))) {
            return false;
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 2 || g_str_equal(argv[1], "-help") || g_str_equal(argv[1], "--help")) {
        print_help();
        return command_finish(&command, argc >= 2, NULL);
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(Client) client = client_new();
    bool succeeded = carry_out(NULL, argv + 1, &error) && carry_out(client, argv + 1, &error);
    if (error && error->code == ROTA_ERROR_DENIED && strstr(error->message, "manager")) {
        g_clear_error(&error);
        (void)complain(&error, "denied: \"%s\" must be manager for this operation",
                       g_get_user_name());
    }
    return command_finish(&command, succeeded, error);
}
