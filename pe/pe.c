#include "pe/pe.h"

#include <stddef.h>

const AttributeRule pe_rules[] = {
    {"name", ATTRIBUTE_NAME, offsetof(Pe, name)},
    {"allocation", ATTRIBUTE_TEXT, offsetof(Pe, allocation)},
    {"slots", ATTRIBUTE_COUNT, offsetof(Pe, slots), "INFINITY"},
    {"control-slaves", ATTRIBUTE_BOOL, offsetof(Pe, control_slaves), "false"},
    {"job-is-first-task", ATTRIBUTE_BOOL, offsetof(Pe, job_is_first_task), "true"},
    {"users", ATTRIBUTE_LIST, offsetof(Pe, users), ""},
    {"excluded-users", ATTRIBUTE_LIST, offsetof(Pe, excluded_users), ""},
    {"start", ATTRIBUTE_TEXT, offsetof(Pe, start), ""},
    {"stop", ATTRIBUTE_TEXT, offsetof(Pe, stop), ""},
    {"accounting-summary", ATTRIBUTE_BOOL, offsetof(Pe, accounting_summary), "false"},
    {0},
};

static const char *const rule_names[] = {
    [RULE_PE_SLOTS] = "pe_slots", [RULE_FILL_UP] = "fill_up", [RULE_ROUND_ROBIN] = "round_robin"};

bool pe_read(Pe *pe, const AttributeList *attributes, GError **error)
{
    *pe = (Pe){0};
    attribute_rules_read(pe_rules, attributes, pe);
    for (; pe->rule < RULE_FIXED; pe->rule++) {
        if (g_ascii_strcasecmp(pe->allocation, rule_names[pe->rule]) == 0) {
            return true;
        }
    }
    guint64 slots = 0;
    if (!g_ascii_string_to_unsigned(pe->allocation, 10, 1, MAX_LIST, &slots, NULL)) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "bad allocation \"%s\": the choices are pe_slots, fill_up, round_robin, "
                         "or a number of slots for each host",
                         pe->allocation);
    }
    pe->slots_per_host = slots;
    return true;
}
