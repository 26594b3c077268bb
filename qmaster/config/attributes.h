/* attributes.h - the attributes of each element, but for those of complexes/ and pe/. */
#pragma once

#include "common/attribute_rules.h"

extern const AttributeRule global_rules[], userset_rules[], project_rules[], member_rules[],
    user_rules[], settings_rules[], scheduler_rules[], calendar_rules[], host_rules[],
    hostgroup_rules[], queue_rules[], class_rules[], quota_rules[], quota_limit_rules[];
