/* rota demand - the host groups whose hosts are started on demand. */

#include "clients/console.h"
#include "clients/report/print.h"
#include "clients/rota/commands.h"
#include "common/hostlist.h"
#include "common/rpc/client.h"
#include "common/text.h"

#include <stdlib.h>

static void explain(const FleetRecord *record)
{
    if (record->protected_ms != 0) {
        console_say(stdout,
                    "%s is in protected mode since %s, and starts no hosts: %u in a row failed "
                    "to come up.",
                    record->group, brief_time(TIME_ISO, record->protected_ms).text,
                    record->failures);
    }
    if (record->failures > 0) {
        console_say(stdout, "The last failure in %s was that of %s", record->group,
                    record->last_failure);
    }
    if (record->protected_ms != 0) {
        console_say(stdout, "Mend the cause, and then: rota demand clear %s", record->group);
    }
}

static bool show(Client *client, GError **error)
{
    g_auto(Statistics) statistics = {0};
    if (!client_call(client, PROC_GET_STATISTICS, NULL, &statistics, error)) {
        return false;
    }
    printf("%-16s %6s %8s %6s %8s %6s  %s\n", "GROUP", "ON", "STARTING", "OFF", "STOPPING",
           "FAILED", "MODE");
    WIRE_EACH (fleet, &statistics.fleets) {
        const uint32_t *hosts = fleet->hosts;
        console_say(stdout, "%-16s %6u %8u %6u %8u %6u  %s", fleet->record.group, hosts[POWER_ON],
                    hosts[POWER_STARTING], hosts[POWER_OFF], hosts[POWER_STOPPING], fleet->failed,
                    fleet->record.protected_ms ? "protected" : "normal");
    }
    WIRE_EACH (fleet, &statistics.fleets) {
        fputs(fleet->record.failures > 0 ? "\n" : "", stdout);
        explain(&fleet->record);
    }
    return true;
}

static bool control(Client *client, PowerVerb verb, char **words, GError **error)
{
    g_auto(TextList) names = {0};
    for (; *words; words++) {
        if (!hostlist_expand(*words + (verb == POWER_CLEAR_GROUPS && **words == '@'), &names,
                             error)) {
            return false;
        }
    }
    return client_call(client, PROC_CONTROL_POWER, &(PowerControl){verb, names}, NULL, error);
}

int rota_demand_main(int argc, char **argv)
{
    static const char *const verbs[] = {
        [POWER_START_HOSTS] = "start", [POWER_STOP_HOSTS] = "stop", [POWER_CLEAR_GROUPS] = "clear"};
    if (!command_parse(&argc, &argv, "[start HOSTS | stop HOSTS | clear GROUP]", NULL)) {
        return EXIT_USAGE;
    }
    g_autoptr(Client) client = client_new();
    g_autoptr(GError) error = NULL;
    if (argc == 1) {
        return show(client, &error) ? EXIT_SUCCESS : command_fail(error);
    }
    for (PowerVerb verb = 0; argc > 2 && verb < G_N_ELEMENTS(verbs); verb++) {
        if (g_str_equal(argv[1], verbs[verb])) {
            return control(client, verb, argv + 2, &error) ? EXIT_SUCCESS : command_fail(error);
        }
    }
    return command_misused("say start or stop and some hosts, or clear and a host group");
}
