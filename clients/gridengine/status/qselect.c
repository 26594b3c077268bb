/* qselect.c - names the queue instances that meet some conditions, as Grid Engine does. */
#include "clients/gridengine/status/survey.h"

#define AT(field) offsetof(Survey, field)
static const Switch switches[] = {
    {"l", 0, "RESOURCE=VALUE,...", take_list, AT(requests), "only queues that offer this"},
    {"pe", 0, "PE,...", take_list, AT(pes), "only queues with one of these PEs"},
    {"q", 0, "QUEUE,...", take_list, AT(queues), "only these queues"},
    {"qs", 0, QUEUE_STATE_LETTERS, take_queue_states, AT(states),
     "only queues in one of these states"},
    {"U", 0, "USER,...", take_list, AT(users), "only queues that one of these users may use"},
};

static const Command command = {"qselect", DIALECT_GRIDENGINE, switches, G_N_ELEMENTS(switches)};

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Client) client = client_new();
    g_auto(Survey) survey = {0};
    bool fetched = command_parse(&command, argv, &survey, NULL, &error) &&
                   survey_fetch(&survey, client, &error);
    WIRE_EACH (instance, &survey.chosen) {
        printf("%s@%s\n", instance->queue->name, instance->host->name);
    }
    return command_finish(&command, fetched && survey.chosen.len > 0, error);
}
