/* pe.h - parallel environments: the <pe> element. */
#pragma once

#include "common/attribute_rules.h"

typedef enum { RULE_PE_SLOTS, RULE_FILL_UP, RULE_ROUND_ROBIN, RULE_FIXED } AllocationRule;

typedef struct {
    const char *name;
    const char *allocation;
    int64_t slots; /* for all of its jobs together, or UNLIMITED */
    bool control_slaves;
    bool job_is_first_task;
    const char *users; /* usersets; NULL for everyone */
    const char *excluded_users;
    const char *start; /* hooks */
    const char *stop;
    bool accounting_summary;

    AllocationRule rule;
    uint32_t slots_per_host; /* with RULE_FIXED */
} Pe;

extern const AttributeRule pe_rules[];

/* Takes complete attributes, which must outlast the PE. */
bool pe_read(Pe *pe, const AttributeList *attributes, GError **error);
