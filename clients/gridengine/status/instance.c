#include "clients/gridengine/status/instance.h"

#include "common/config_object.h"
#include "common/hostlist.h"
#include "common/pattern.h"
#include "common/site.h"
#include "common/text.h"

char *instance_name(const Instance *instance)
{
    return g_strconcat(instance->queue->name, "@", instance->host->name, NULL);
}

Brief instance_states(const Instance *instance)
{
    uint32_t state = instance->share->state;
    const struct {
        char letter;
        bool holds;
    } states[] = {
        {'a', state & QUEUE_LOAD_ALARM},
        {'A', state & QUEUE_SUSPEND_ALARM},
        {'C', state & QUEUE_CALENDAR_SUSPENDED},
        {'D', state & QUEUE_CALENDAR_OFF},
        {'d', (state & QUEUE_DISABLED) || instance->host->drain},
        {'u', !instance->host->up},
        {'E', state & QUEUE_ERROR},
        {'S', state & QUEUE_SUBORDINATED},
        {'s', state & QUEUE_SUSPENDED},
    };
    Brief letters = {""};
    for (size_t i = 0, length = 0; i < G_N_ELEMENTS(states); i++) {
        if (states[i].holds) {
            letters.text[length++] = states[i].letter;
        }
    }
    return letters;
}

Brief instance_type(const Instance *instance)
{
    const QueueHostView *share = instance->share;
    Brief letters = brief("%s%s%s", share->batch ? "B" : "", share->interactive ? "I" : "",
                          share->pes.len > 0 ? "P" : "");
    return brief("%s", text_or(letters.text, "N"));
}

Brief instance_slots(const Instance *instance)
{
    const QueueHostView *share = instance->share;
    return brief("%u/%u/%u", share->slots_reserved, share->slots_used, share->slots);
}

Brief host_arch(const HostView *host)
{
    WIRE_EACH (resource, &host->resources) {
        if (g_str_equal(resource->name, "arch")) {
            return brief("%s", resource->value);
        }
    }
    const char *machine = host->hardware.arch;
    return brief("%s", text_is_set(machine) ? site_architecture(machine) : "-");
}

bool host_matches(const HostView *host, const char *pattern)
{
    return *pattern == '@' ? pattern_match_set(pattern + 1, &host->groups)
                           : pattern_match_any_case(pattern, host->name);
}

bool instance_matches(const Instance *instance, const char *pattern)
{
    g_auto(GStrv) parts = g_strsplit(pattern, "@", 2);
    return parts[0] && pattern_match(text_or(parts[0], "*"), instance->queue->name) &&
           (!parts[1] || host_matches(instance->host, parts[1]));
}

/* 2 if the override names the host, 1 if it names one of its groups, and else 0. */
static int rank_of(const ConfigChild *override, const HostView *host)
{
    g_auto(TextList) scopes = {0};
    hostlist_expand(text_or(attributes_get(&override->attributes, "hosts"), ""), &scopes, NULL);
    int rank = 0;
    WIRE_EACH (scope, &scopes) {
        if (host_matches(host, *scope)) {
            rank = MAX(rank, **scope == '@' ? 1 : 2);
        }
    }
    return rank;
}

const char *instance_setting(const Config *config, const Instance *instance, const char *name)
{
    const ConfigObject *queue =
        config_objects_find(&config->objects, "queue", instance->queue->name);
    if (!queue) {
        return NULL;
    }
    const char *value = attributes_get(&queue->attributes, name);
    int best = 0;
    WIRE_EACH (child, &queue->children) {
        const char *own = attributes_get(&child->attributes, name);
        int rank = own && g_str_equal(child->kind, "override") ? rank_of(child, instance->host) : 0;
        if (rank > best) {
            best = rank;
            value = own;
        }
    }
    return g_strcmp0(value, "NONE") == 0 ? NULL : value;
}
