/* inspect.c - qconf's verbs that look across objects: queue instances, groups and searches. */
#include "clients/alter.h"
#include "clients/gridengine/qconf/verbs.h"
#include "clients/gridengine/status/instance.h"
#include "common/hostlist.h"
#include "common/pattern.h"
#include "common/text.h"

#include <string.h>

enum { MAX_GROUP_DEPTH = 32 };

static void find_instances(const ClusterView *cluster, const char *pattern, InstanceList *found)
{
    WIRE_EACH (queue, &cluster->queues) {
        WIRE_EACH (share, &queue->hosts) {
            Instance instance = {&cluster->hosts.val[share->host], queue, share};
            if (instance_matches(&instance, pattern)) {
                *WIRE_PUSH(found) = instance;
            }
        }
    }
}

/* A host's own value beats a group's, and the first group's beats the others. */
static const char *value_on(const AttributeList *values, const HostView *host)
{
    const Attribute *best = NULL;
    WIRE_EACH (value, values) {
        if (host_matches(host, value->name) && (!best || *value->name != '@')) {
            best = value;
        }
    }
    return best ? best->value : attributes_get(values, "");
}

/* As it is on one host, or as it is configured for NULL. */
static void print_queue(const Snapshot *now, const char *name, const HostView *host)
{
    const ConfigObject *queue = find_object(&now->config, &queue_form, name, NULL);
    g_auto(AttributeList) lines = {0};
    for (const FormLine *line = queue_form.lines; queue && line->key; line++) {
        g_auto(AttributeList) values = {0};
        form_read(line, queue, &now->cluster, &values);
        g_autofree char *whole = value_join_scopes(&values);
        if (host && line->spelling == AS_HOSTS) {
            attributes_set(&lines, "hostname", host->name);
        } else if (host) {
            g_autofree char *own = g_strdup(value_on(&values, host));
            bool has_pairs = line->spelling == AS_PAIRS || line->spelling == AS_RESOURCES;
            attributes_set(&lines, line->key, has_pairs ? g_strdelimit(own, ",", ' ') : own);
        } else {
            attributes_set(&lines, line->key, whole);
        }
    }
    g_autoptr(GString) text = g_string_new(NULL);
    append_lines(text, &queue_form, &lines);
    fputs(text->str, stdout);
}

static guint print_queues(const Snapshot *now, const char *pattern)
{
    guint count = 0;
    if (strchr(pattern, '@')) {
        g_auto(InstanceList) instances = {0};
        find_instances(&now->cluster, pattern, &instances);
        WIRE_EACH (instance, &instances) {
            fputs(count++ ? "\n" : "", stdout);
            print_queue(now, instance->queue->name, instance->host);
        }
    }
    WIRE_EACH (queue, &now->cluster.queues) {
        if (pattern_match(pattern, queue->name)) {
            fputs(count++ ? "\n" : "", stdout);
            print_queue(now, queue->name, NULL);
        }
    }
    return count;
}

bool show_queues(const Order *order, GError **error)
{
    if (order->count == 0) {
        return show_objects(order, error);
    }
    g_auto(Snapshot) now = {0};
    g_auto(TextList) patterns = {0};
    split_names(order->words, order->count, &patterns);
    if (!snapshot_fetch(&now, order, error)) {
        return false;
    }
    WIRE_EACH (pattern, &patterns) {
        if (print_queues(&now, *pattern) == 0) {
            return complain(error, "No cluster queue or queue instance matches the phrase \"%s\"",
                            *pattern);
        }
    }
    return true;
}

bool clean_queues(const Order *order, GError **error)
{
    g_auto(Snapshot) now = {0};
    g_auto(InstanceList) instances = {0};
    g_auto(Control) control = {.action = ACTION_CANCEL, .force = true};
    g_auto(EffectList) effects = {0};
    split_names(order->words, order->count, &control.queues);
    WIRE_PUSH(&control.targets)->name = g_strdup("*");
    if (!snapshot_fetch(&now, order, error)) {
        return false;
    }
    WIRE_EACH (pattern, &control.queues) {
        guint before = instances.len;
        find_instances(&now.cluster, *pattern, &instances);
        if (instances.len == before) {
            return complain(error, "invalid queue or job \"%s\"", *pattern);
        }
    }
    if (!jobs_control(order->client, &control, &effects, error)) {
        return false;
    }
    WIRE_EACH (effect, &effects) {
        if (effect->verdict == VERDICT_DENIED) {
            return error_set(error, ROTA_ERROR_DENIED, "only a manager may clean a queue");
        }
    }
    WIRE_EACH (instance, &instances) {
        command_warn("%s@%s purged queue \"%s@%s\"", g_get_user_name(), g_get_host_name(),
                     instance->queue->name, instance->host->name);
    }
    return true;
}

/* ---- Host groups ---- */

static void print_tree(const Config *config, const char *name, int depth)
{
    printf("%*s%s\n", 3 * depth, "", name);
    const ConfigObject *group =
        *name == '@' ? find_object(config, &hostgroup_form, name, NULL) : NULL;
    g_auto(TextList) members = {0};
    if (group && depth < MAX_GROUP_DEPTH) {
        hostlist_expand(text_or(attributes_get(&group->attributes, "hosts"), ""), &members, NULL);
    }
    WIRE_EACH (member, &members) {
        print_tree(config, *member, depth + 1);
    }
}

static bool fetch_group(const Order *order, Snapshot *now, GError **error)
{
    return snapshot_fetch(now, order, error) &&
           (find_object(&now->config, &hostgroup_form, order->words[0], NULL) ||
            report_unknown(&hostgroup_form, order->words[0], error));
}

bool show_group_tree(const Order *order, GError **error)
{
    g_auto(Snapshot) now = {0};
    if (!fetch_group(order, &now, error)) {
        return false;
    }
    print_tree(&now.config, order->words[0], 0);
    return true;
}

bool show_group_hosts(const Order *order, GError **error)
{
    g_auto(Snapshot) now = {0};
    if (!fetch_group(order, &now, error)) {
        return false;
    }
    const char *separator = "";
    WIRE_EACH (host, &now.cluster.hosts) {
        if (text_list_contains(&host->groups, form_address(&hostgroup_form, *order->words).name)) {
            printf("%s%s", separator, host->name);
            separator = " ";
        }
    }
    putchar('\n');
    return true;
}

/* ---- Searches ---- */

static bool value_matches(const char *pattern, const char *value)
{
    g_auto(TextList) items = {0};
    value_split_items(value, &items);
    text_list_add(&items, value);
    WIRE_EACH (item, &items) {
        if (pattern_match(pattern, *item)) {
            return true;
        }
    }
    return false;
}

/* The kind of -sobjl that a queue's value belongs to. */
static const char *kind_of_scope(const Form *form, const char *scope)
{
    return *scope == '\0' ? form->object : *scope == '@' ? "queue_domain" : "queue_instance";
}

static void print_matches(const Order *order, const Form *form, const ConfigObject *object,
                          const ClusterView *cluster)
{
    g_auto(TextList) scopes = {0};
    for (const FormLine *line = form->lines; line->key; line++) {
        g_auto(AttributeList) values = {0};
        if (pattern_match(order->words[1], line->key)) {
            form_read(line, object, cluster, &values);
        }
        WIRE_EACH (value, &values) {
            if (g_str_equal(kind_of_scope(form, value->name), order->words[0]) &&
                value_matches(order->words[2], value->value) &&
                !text_list_contains(&scopes, value->name)) {
                text_list_add(&scopes, value->name);
                printf("%s%s%s%s\n", form == &hostgroup_form ? "@" : "",
                       text_or(config_object_name(object), "global"), *value->name ? "@" : "",
                       value->name);
            }
        }
    }
}

bool show_matches(const Order *order, GError **error)
{
    const char *kind = order->words[0];
    bool in_queues = g_str_equal(kind, "queue_domain") || g_str_equal(kind, "queue_instance");
    const Form *form = in_queues ? &queue_form : form_find(kind, error);
    g_auto(Snapshot) now = {0};
    if (!form || !snapshot_fetch(&now, order, error)) {
        return false;
    }
    WIRE_EACH (object, &now.config.objects) {
        if (g_str_equal(object->kind, form->kind) ||
            (form == &host_form && g_str_equal(object->kind, "global"))) {
            print_matches(order, form, object, &now.cluster);
        }
    }
    return true;
}

/* True if the queue is on every host that the scope stands for. */
static bool is_attached(const ClusterView *cluster, const QueueView *queue, const char *scope)
{
    guint in_scope = 0;
    guint in_both = 0;
    WIRE_EACH (host, &cluster->hosts) {
        in_scope += host_matches(host, scope);
    }
    WIRE_EACH (share, &queue->hosts) {
        in_both += host_matches(&cluster->hosts.val[share->host], scope);
    }
    return in_both == in_scope;
}

static void print_detached(const char *queue, const char *key, const char *scope)
{
    if (*scope == '@') {
        printf("default value of \"%s\" is overwritten for hostgroup \"%s\" in queue \"%s\". Not "
               "all hosts of "
               "\"%s\" are contained in the hostlist specification of queue \"%s\".\n",
               key, scope, queue, scope, queue);
    } else {
        printf("unused setting for attribute \"%s\" and host \"%s\" in queue \"%s\".\n", key, scope,
               queue);
    }
}

bool show_detached(const Order *order, GError **error)
{
    g_auto(Snapshot) now = {0};
    if (!snapshot_fetch(&now, order, error)) {
        return false;
    }
    bool all_attached = true;
    WIRE_EACH (queue, &now.cluster.queues) {
        const ConfigObject *object = find_object(&now.config, &queue_form, queue->name, NULL);
        for (const FormLine *line = queue_form.lines; object && line->key; line++) {
            g_auto(AttributeList) values = {0};
            form_read(line, object, &now.cluster, &values);
            WIRE_EACH (value, &values) {
                if (*value->name && !is_attached(&now.cluster, queue, value->name)) {
                    print_detached(queue->name, line->key, value->name);
                    all_attached = false;
                }
            }
        }
    }
    return all_attached;
}
