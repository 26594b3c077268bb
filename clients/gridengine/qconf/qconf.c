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

#define NO_CHECKPOINTS "answer that there are no checkpointing environments"

static const VerbRow verbs[] = {
    {"sql", "", list_objects, &queue_form, "list the queues"},
    {"sq", "[PATTERN...]", show_queues, &queue_form, "show queues, or QUEUE@HOST"},
    {"aq", "[NAME]", object_in_editor, &queue_form, "add a queue in $EDITOR"},
    {"Aq", "FILE", object_from_file, &queue_form, "add a queue from a file"},
    {"mq", "NAME", object_in_editor, &queue_form, "change a queue in $EDITOR"},
    {"Mq", "FILE", object_from_file, &queue_form, "change a queue from a file"},
    {"dq", "NAME...", delete_objects, &queue_form, "delete queues"},
    {"cq", "PATTERN...", clean_queues, NULL, "delete the jobs that run in queues, by force"},
    {"sds", "", show_detached, NULL, "list the overrides for hosts that a queue lacks"},
    {"spl", "", list_objects, &pe_form, "list the PEs"},
    {"sp", "NAME...", show_objects, &pe_form, "show PEs"},
    {"ap", "NAME", object_in_editor, &pe_form, "add a PE in $EDITOR"},
    {"Ap", "FILE", object_from_file, &pe_form, "add a PE from a file"},
    {"mp", "NAME", object_in_editor, &pe_form, "change a PE in $EDITOR"},
    {"Mp", "FILE", object_from_file, &pe_form, "change a PE from a file"},
    {"dp", "NAME...", delete_objects, &pe_form, "delete PEs"},
    {"sel", "", list_objects, &host_form, "list the hosts"},
    {"se", "NAME...", show_objects, &host_form, "show hosts, or global"},
    {"ae", "[MODEL]", object_in_editor, &host_form, "add a host in $EDITOR"},
    {"Ae", "FILE", object_from_file, &host_form, "add a host from a file"},
    {"me", "NAME", object_in_editor, &host_form, "change a host in $EDITOR"},
    {"Me", "FILE", object_from_file, &host_form, "change a host from a file"},
    {"de", "NAME...", delete_objects, &host_form, "delete hosts"},
    {"shgrpl", "", list_objects, &hostgroup_form, "list the host groups"},
    {"shgrp", "@NAME...", show_objects, &hostgroup_form, "show host groups"},
    {"ahgrp", "@NAME", object_in_editor, &hostgroup_form, "add a host group in $EDITOR"},
    {"Ahgrp", "FILE", object_from_file, &hostgroup_form, "add a host group from a file"},
    {"mhgrp", "@NAME", object_in_editor, &hostgroup_form, "change a host group in $EDITOR"},
    {"Mhgrp", "FILE", object_from_file, &hostgroup_form, "change a host group from a file"},
    {"dhgrp", "@NAME...", delete_objects, &hostgroup_form, "delete host groups"},
    {"shgrp_resolved", "@NAME", show_group_hosts, &hostgroup_form, "list all of a group's hosts"},
    {"shgrp_tree", "@NAME", show_group_tree, &hostgroup_form, "show a group with the groups in it"},
    {"sul", "", list_objects, &userset_form, "list the usersets"},
    {"su", "NAME...", show_objects, &userset_form, "show usersets"},
    {"Au", "FILE", object_from_file, &userset_form, "add a userset from a file"},
    {"mu", "NAME", object_in_editor, &userset_form, "change a userset in $EDITOR"},
    {"Mu", "FILE", object_from_file, &userset_form, "change a userset from a file"},
    {"dul", "NAME...", delete_objects, &userset_form, "delete usersets"},
    {"au", "USER,... USERSET...", change_usersets, NULL, "add users to usersets, which may be new"},
    {"du", "USER,... USERSET...", change_usersets, NULL, "take users out of usersets"},
    {"suserl", "", list_objects, &user_form, "list the users"},
    {"suser", "NAME...", show_objects, &user_form, "show users"},
    {"auser", "", object_in_editor, &user_form, "add a user in $EDITOR"},
    {"Auser", "FILE", object_from_file, &user_form, "add a user from a file"},
    {"muser", "NAME", object_in_editor, &user_form, "change a user in $EDITOR"},
    {"Muser", "FILE", object_from_file, &user_form, "change a user from a file"},
    {"duser", "NAME...", delete_objects, &user_form, "delete users"},
    {"sprjl", "", list_objects, &project_form, "list the projects"},
    {"sprj", "NAME...", show_objects, &project_form, "show projects"},
    {"aprj", "", object_in_editor, &project_form, "add a project in $EDITOR"},
    {"Aprj", "FILE", object_from_file, &project_form, "add a project from a file"},
    {"mprj", "NAME", object_in_editor, &project_form, "change a project in $EDITOR"},
    {"Mprj", "FILE", object_from_file, &project_form, "change a project from a file"},
    {"dprj", "NAME...", delete_objects, &project_form, "delete projects"},
    {"scall", "", list_objects, &calendar_form, "list the calendars"},
    {"scal", "NAME...", show_objects, &calendar_form, "show calendars"},
    {"acal", "NAME", object_in_editor, &calendar_form, "add a calendar in $EDITOR"},
    {"Acal", "FILE", object_from_file, &calendar_form, "add a calendar from a file"},
    {"mcal", "NAME", object_in_editor, &calendar_form, "change a calendar in $EDITOR"},
    {"Mcal", "FILE", object_from_file, &calendar_form, "change a calendar from a file"},
    {"dcal", "NAME...", delete_objects, &calendar_form, "delete calendars"},
    {"srqsl", "", list_objects, &quota_form, "list the resource quota sets"},
    {"srqs", "[NAME...]", show_quotas, &quota_form, "show resource quota sets"},
    {"arqs", "[NAME...]", quotas_in_editor, &quota_form, "add sets in $EDITOR"},
    {"Arqs", "FILE", quotas_from_file, &quota_form, "add sets from a file"},
    {"mrqs", "[NAME...]", quotas_in_editor, &quota_form, "change sets in $EDITOR"},
    {"Mrqs", "FILE [NAME...]", quotas_from_file, &quota_form,
     "replace these sets, or all, from a file"},
    {"drqs", "NAME...", delete_objects, &quota_form, "delete sets"},
    {"sm", "", show_roster, NULL, "list the managers"},
    {"am", "USER...", change_roster, NULL, "add managers"},
    {"dm", "USER...", change_roster, NULL, "remove managers"},
    {"so", "", show_roster, NULL, "list the operators"},
    {"ao", "USER...", change_roster, NULL, "add operators"},
    {"do", "USER...", change_roster, NULL, "remove operators"},
    {"sh", "", show_roster, NULL, "list the administrative hosts"},
    {"ah", "HOST...", change_roster, NULL, "add administrative hosts"},
    {"dh", "HOST...", change_roster, NULL, "remove administrative hosts"},
    {"ss", "", show_roster, NULL, "list the submit hosts"},
    {"as", "HOST...", change_roster, NULL, "add submit hosts"},
    {"ds", "HOST...", change_roster, NULL, "remove submit hosts"},
    {"sc", "", show_complexes, NULL, "show the complexes"},
    {"mc", "", complexes_in_editor, NULL, "change the complexes in $EDITOR"},
    {"Mc", "FILE", complexes_from_file, NULL, "replace the complexes from a file"},
    {"sconfl", "", list_objects, &local_form, "list the hosts with a configuration of their own"},
    {"sconf", "[HOST...]", show_objects, &settings_form,
     "show the global configuration, or hosts'"},
    {"aconf", "HOST...", object_in_editor, &settings_form, "add hosts' configurations in $EDITOR"},
    {"Aconf", "FILE...", object_from_file, &settings_form,
     "add them from files named as the hosts"},
    {"mconf", "[HOST...]", object_in_editor, &settings_form, "change configurations in $EDITOR"},
    {"Mconf", "FILE...", object_from_file, &settings_form,
     "change them from files named global or as hosts"},
    {"dconf", "HOST...", delete_objects, &local_form, "delete hosts' configurations"},
    {"ssconf", "", show_objects, &scheduler_form, "show the scheduler's configuration"},
    {"msconf", "", object_in_editor, &scheduler_form, "change it in $EDITOR"},
    {"Msconf", "FILE", object_from_file, &scheduler_form, "change it from a file"},
    {"sss", "", show_scheduler, NULL, "name the host of the scheduler"},
    {"secl", "", show_scheduler, NULL, "list the event clients: the scheduler is the only one"},
    {"tsm", "", write_run_log, NULL, "append why each job waits to the cell's schedd_runlog"},
    {"sckptl", "", say_there_is_none, NULL, NO_CHECKPOINTS},
    {"sckpt", "NAME", say_there_is_none, NULL, NO_CHECKPOINTS},
    {"dckpt", "NAME", say_there_is_none, NULL, NO_CHECKPOINTS},
    {"sstree", "", show_tree, NULL, "show the share tree"},
    {"sst", "", show_tree, NULL, "show it indented"},
    {"bonsai", "", show_tree, NULL, "as -sst"},
    {"astree", "", tree_in_editor, &project_form, "add or change it in $EDITOR"},
    {"Astree", "FILE", tree_from_file, NULL, "add or replace it from a file"},
    {"mstree", "", tree_in_editor, &project_form, "as -astree"},
    {"Mstree", "FILE", tree_from_file, NULL, "as -Astree"},
    {"dstree", "", delete_tree, NULL, "delete it"},
    {"sstnode", "NODE...", show_tree, NULL, "show its nodes, and all below them"},
    {"rsstnode", "NODE...", show_tree, NULL, "as -sstnode"},
    {"astnode", "NODE=SHARES...", change_nodes, NULL, "add nodes, or change their shares"},
    {"mstnode", "NODE=SHARES...", change_nodes, NULL, "change nodes' shares"},
    {"dstnode", "NODE...", change_nodes, NULL, "delete nodes"},
    {"clearusage", "[USER...]", clear_usage, NULL, "forget what these users, or all, have used"},
    {"aattr", "KIND KEY VALUE NAME...", change_attribute, NULL, "add to a list"},
    {"Aattr", "KIND FILE NAME...", change_attributes_from_file, NULL,
     "as -aattr, for each line of a file"},
    {"dattr", "KIND KEY VALUE NAME...", change_attribute, NULL, "delete from a list"},
    {"Dattr", "KIND FILE NAME...", change_attributes_from_file, NULL,
     "as -dattr, for each line of a file"},
    {"mattr", "KIND KEY VALUE NAME...", change_attribute, NULL,
     "change a value, or items of a list"},
    {"Mattr", "KIND FILE NAME...", change_attributes_from_file, NULL,
     "as -mattr, for each line of a file"},
    {"rattr", "KIND KEY VALUE NAME...", change_attribute, NULL, "replace a value or a list"},
    {"Rattr", "KIND FILE NAME...", change_attributes_from_file, NULL,
     "as -rattr, for each line of a file"},
    {"purge", "queue KEY,... NAME...", purge_overrides, NULL,
     "remove the overrides of QUEUE@HOST or QUEUE@@GROUP"},
    {"sobjl", "KIND KEY VALUE", show_matches, NULL, "list the objects that match two patterns"},
};

static const struct {
    const char *names;
    const char *reason;
} refusals[] = {
    {"ackpt Ackpt mckpt Mckpt",
     "Rota has no checkpointing environments; let the job save its state, and use qsub -r y"},
    {"at kt ks", "the scheduler is a part of the qmaster; stop new jobs with qmod -d '*'"},
    {"ke kej km", "stop a daemon with its host's service manager, or with rota daemon stop"},
    {"kec", "the qmaster has no event client to end; qping -info shows that it serves"},
};

static const Command command = {"qconf", DIALECT_GRIDENGINE};

static void print_help(void)
{
    puts(GRIDENGINE_VERSION_LINE "\nusage: qconf OPTION...");
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
        g_autofree char *form = g_strdup_printf("-%s %s", verbs[i].name, verbs[i].words);
        command_print_help(form, verbs[i].text);
    }
    command_print_help("-help", "print this");
    puts("\nA KIND is queue, exechost, hostgroup, pe, userset, user, project, calendar or\n"
         "resource_quota, and for -sobjl also queue_domain or queue_instance.\n\nRefused:");
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_auto(GStrv) names = g_strsplit(refusals[i].names, " ", -1);
        for (char **name = names; *name; name++) {
            g_autofree char *form = g_strconcat("-", *name, NULL);
            command_print_help(form, refusals[i].reason);
        }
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
    guint least = most - g_str_has_suffix(row->words, "]");
    bool repeats = g_regex_match_simple("[A-Z]\\.\\.\\.]?$", row->words, 0, 0);

    *order = (Order){order->client, row->name, row->form, *words};
    while (**words && (repeats || order->count < most) &&
           (order->count < least || ***words != '-')) {
        order->count++;
        (*words)++;
    }
    if (order->count < least) {
        error_fill(error, ROTA_ERROR_INVALID, NULL,
                   "no option argument provided to \"%s\", which needs %s", option, row->words);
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
