#include "qmaster/config/queues.h"

#include "common/config_object.h"
#include "common/text.h"
#include "qmaster/config/attributes.h"
#include "qmaster/config/resolve.h"
#include "qmaster/config/vocabulary.h"

#include <string.h>

/* An <override> or a <resource>, and where it holds. */
typedef struct {
    const ConfigChild *child;
    int rank; /* the higher wins: 0 for all hosts, 1 through a group, 2 by a host's name */
    Bitmap *hosts;
} Clause;

typedef struct {
    Cluster *cluster;
    Queue *queue;
    const ConfigObject *object;
    const ConfigChild **at_fault;
    GArray *clauses;      /* those that lose come first */
    GHashTable *variants; /* which overrides hold -> QueueRules */
} Linker;

static bool is_override(const Clause *clause)
{
    return g_str_equal(clause->child->kind, "override");
}

/* ---- One set of rules ---- */

static bool link_pes(const Cluster *cluster, QueueRules *rules, GError **error)
{
    rules->pes = bitmap_new(cluster->pes.len);
    g_auto(TextList) names = {0};
    text_list_add_split(&names, rules->pe_list, " ");
    WIRE_EACH (name, &names) {
        const PeOffer *pe = CLUSTER_FIND(&cluster->pes, *name);
        if (!pe) {
            return error_set_about(error, ROTA_ERROR_NO_PE, *name, "there is no pe \"%s\"", *name);
        }
        bitmap_put(rules->pes, pe - cluster->pes.val, true);
    }
    return true;
}

static bool link_thresholds(Cluster *cluster, const char *list, Pool *pool, GError **error)
{
    g_auto(TextList) items = {0};
    text_list_add_split(&items, list, " ");
    WIRE_EACH (item, &items) {
        g_auto(GStrv) pair = g_strsplit(*item, "=", 2);
        const Complex *complex = complex_set_find(cluster->complexes, pair[0], error);
        Value value;
        if (!complex || !value_parse(complex->type, text_or(pair[1], ""), &value, error)) {
            g_prefix_error(error, "bad threshold \"%s\": ", *item);
            return false;
        }
        value.text = g_intern_string(value.text);
        pool_offer(pool, complex, value);
        cluster->states_follow_use |= complex->consumable != SCOPE_NONE;
    }
    return true;
}

static bool read_subordinate(const QueueRules *rules, char **parts, Subordinate *subordinate)
{
    if (rules->subordinate_slots == UNLIMITED) {
        return !parts[1] || (!parts[2] && g_ascii_string_to_signed(parts[1], 10, 1, INT32_MAX,
                                                                   &subordinate->slots, NULL));
    }
    parts++;
    parts +=
        *parts && g_ascii_string_to_signed(*parts, 10, 0, INT32_MAX, &subordinate->sequence, NULL);
    subordinate->oldest_first = g_strcmp0(*parts, "lr") == 0;
    parts += subordinate->oldest_first || g_strcmp0(*parts, "sr") == 0;
    return !*parts;
}

static bool link_subordinates(Cluster *cluster, QueueRules *rules, GError **error)
{
    g_auto(TextList) items = {0};
    text_list_add_split(&items, rules->subordinate_list, " ");
    WIRE_EACH (item, &items) {
        g_auto(GStrv) parts = g_strsplit_set(*item, "=:", -1);
        Subordinate subordinate = {CLUSTER_FIND(&cluster->queues, parts[0]), UNLIMITED};
        if (!subordinate.queue || g_str_equal(parts[0], rules->name)) {
            return error_set_about(error, ROTA_ERROR_NO_QUEUE, parts[0],
                                   "there is no other queue \"%s\" to be its subordinate",
                                   parts[0]);
        }
        if (!read_subordinate(rules, parts, &subordinate)) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "bad subordinate \"%s\": write QUEUE=SLOTS, or with subordinate-slots "
                             "QUEUE:SEQUENCE:sr or :lr",
                             *item);
        }
        *WIRE_PUSH(&rules->subordinates) = subordinate;
        cluster->states_follow_use = true;
    }
    return true;
}

static bool check_methods(const QueueRules *rules, GError **error)
{
    const char *const methods[][2] = {{"suspend-method", rules->suspend_method},
                                      {"resume-method", rules->resume_method},
                                      {"terminate-method", rules->terminate_method}};
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        const char *method = methods[i][1];
        bool is_signal = method && (g_str_has_prefix(method, "SIG") || g_ascii_isdigit(*method));
        if (!is_signal && !resolve_hook(methods[i][0], method, error)) {
            return false;
        }
    }
    return resolve_hook("prolog", rules->prolog, error) &&
           resolve_hook("epilog", rules->epilog, error) &&
           resolve_hook("starter", rules->starter, error);
}

static bool link_rules(Cluster *cluster, QueueRules *rules, GError **error)
{
    attribute_rules_read(queue_rules, &rules->attributes, rules);
    rules->calendar = CLUSTER_FIND(&cluster->calendars, rules->calendar_name);
    if (rules->calendar_name && !rules->calendar) {
        return error_set(error, ROTA_ERROR_INVALID, "there is no calendar \"%s\"",
                         rules->calendar_name);
    }
    if (rules->nice < -20 || rules->nice > 20) {
        return error_set(error, ROTA_ERROR_LIMIT, "nice must be from -20 to 20");
    }
    if (rules->notify_s == UNLIMITED || rules->notify_s > G_MAXINT32) {
        return error_set(error, ROTA_ERROR_LIMIT, "notify must be a time of at most 68 years");
    }
    return link_pes(cluster, rules, error) && resolve_access(cluster, &rules->access, error) &&
           link_thresholds(cluster, rules->load_threshold_list, &rules->load_thresholds, error) &&
           link_thresholds(cluster, rules->suspend_threshold_list, &rules->suspend_thresholds,
                           error) &&
           link_subordinates(cluster, rules, error) && check_methods(rules, error);
}

/* `chosen` has a character for each clause: + where it holds. */
static const QueueRules *find_variant(Linker *linker, const char *chosen, GError **error)
{
    QueueRules *rules = g_hash_table_lookup(linker->variants, chosen);
    if (rules) {
        return rules;
    }
    rules = g_new0(QueueRules, 1);
    g_ptr_array_add(linker->queue->variants, rules);
    g_hash_table_insert(linker->variants, g_strdup(chosen), rules);
    wire_copy(WIRE(AttributeList), &linker->object->attributes, &rules->attributes);
    for (const char *mark = chosen; (mark = strchr(mark, '+')); mark++) {
        *linker->at_fault = g_array_index(linker->clauses, Clause, mark - chosen).child;
        WIRE_EACH (attribute, &(*linker->at_fault)->attributes) {
            attributes_set(&rules->attributes, attribute->name,
                           g_str_equal(attribute->value, OVERRIDE_NONE) ? NULL : attribute->value);
        }
    }
    return link_rules(linker->cluster, rules, error) ? rules : NULL;
}

/* ---- Instances ---- */

static void offer(const Cluster *cluster, Pool *pool, Role role, Value value)
{
    pool_offer(pool, complex_set_role(cluster->complexes, role), value);
}

static bool add_resource(Linker *linker, const Clause *clause, Pool *pool, GError **error)
{
    Offer resource = {0};
    attribute_rules_read(resource_rules, &clause->child->attributes, &resource);
    *linker->at_fault = clause->child;
    const Complex *complex = complex_set_find(linker->cluster->complexes, resource.name, NULL);
    if (complex && complex->type == VALUE_RSMAP) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "%s is an rsmap, which only a host or <global> can offer", resource.name);
    }
    return pool_configure(pool, linker->cluster->complexes, resource, error);
}

static bool link_instance(Linker *linker, guint host, GError **error)
{
    const Cluster *cluster = linker->cluster;
    Instance *instance = &linker->queue->instances[host];
    Pool *pool = &instance->pool;
    offer(cluster, pool, ROLE_SLOTS, (Value){VALUE_INFINITY});
    g_autofree char *chosen = g_strnfill(linker->clauses->len, '-');
    for (guint i = 0; i < linker->clauses->len; i++) {
        const Clause *clause = &g_array_index(linker->clauses, Clause, i);
        if (bitmap_has(clause->hosts, host) && is_override(clause)) {
            chosen[i] = '+';
        } else if (bitmap_has(clause->hosts, host) && !add_resource(linker, clause, pool, error)) {
            return false;
        }
    }
    const QueueRules *rules = instance->rules = find_variant(linker, chosen, error);
    if (!rules) {
        return false;
    }

    const Complex *slots = complex_set_role(cluster->complexes, ROLE_SLOTS);
    int64_t *limit = &pool_find(pool, slots)->offer.number;
    *limit = MIN(*limit, value_from_limit(rules->slots));
    if (*limit == VALUE_INFINITY) {
        *limit = pool_find(&cluster->hosts.val[host].pool, slots)->offer.number;
    }
    offer(cluster, pool, ROLE_QUEUE, (Value){.text = rules->name});
    offer(cluster, pool, ROLE_SEQUENCE, (Value){rules->sequence});
    offer(cluster, pool, ROLE_CALENDAR, (Value){.text = text_or(rules->calendar_name, "NONE")});
    return true;
}

static bool add_clauses(Linker *linker, const ConfigChild *child, GError **error)
{
    Cluster *cluster = linker->cluster;
    const char *list = attributes_get(&child->attributes, "hosts");
    g_auto(TextList) words = {0};
    text_list_add_split(&words, list, " ");
    Clause clauses[] = {{child, list ? 1 : 0,
                         list ? bitmap_new(cluster->hosts.len) : bitmap_copy(linker->queue->hosts)},
                        {child, 2, bitmap_new(cluster->hosts.len)}};
    g_array_prepend_vals(linker->clauses, clauses, G_N_ELEMENTS(clauses));
    *linker->at_fault = child;
    WIRE_EACH (word, &words) {
        if (!resolve_hosts(cluster, *word, clauses[**word != '@'].hosts, error)) {
            return false;
        }
    }
    /* It is checked even where the queue has no host for it. */
    Pool scratch = {0};
    bool valid = is_override(clauses) || add_resource(linker, clauses, &scratch, error);
    g_free(scratch.val);
    return valid;
}

static int by_rank(const void *left, const void *right)
{
    const Clause *one = left;
    const Clause *other = right;
    /* The offers for all hosts keep their order; of the others the first must come last. */
    return one->rank == 0 && other->rank == 0
               ? (one->child > other->child) - (one->child < other->child)
               : one->rank - other->rank;
}

static void clear_clause(void *clause)
{
    g_free(((Clause *)clause)->hosts);
}

bool queues_link(Cluster *cluster, Queue *queue, const ConfigObject *object,
                 const ConfigChild **at_fault, GError **error)
{
    g_autoptr(GArray) clauses = g_array_new(FALSE, FALSE, sizeof(Clause));
    g_array_set_clear_func(clauses, clear_clause);
    g_autoptr(GHashTable) variants = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Linker linker = {cluster, queue, object, at_fault, clauses, variants};
    queue->variants = g_ptr_array_new_with_free_func((GDestroyNotify)queue_rules_free);
    queue->hosts = bitmap_new(cluster->hosts.len);
    queue->instances = g_new0(Instance, cluster->hosts.len);
    queue->rules = find_variant(&linker, "", error);
    if (!queue->rules || !resolve_hosts(cluster, queue->rules->host_list, queue->hosts, error)) {
        return false;
    }

    WIRE_EACH (child, &object->children) {
        if (!config_child_is_note(child) && !add_clauses(&linker, child, error)) {
            return false;
        }
    }
    g_array_sort(clauses, by_rank);
    BITMAP_EACH (host, queue->hosts, queue->hosts) {
        if (!link_instance(&linker, host, error)) {
            return false;
        }
    }
    *at_fault = NULL;
    return true;
}

/* Jobs of a queue that has subordinates must be able to start on a full host, to suspend those. */
void queues_widen_hosts(Cluster *cluster)
{
    const Complex *slots = complex_set_role(cluster->complexes, ROLE_SLOTS);
    WIRE_EACH (host, &cluster->hosts) {
        Resource *own = pool_find(&host->pool, slots);
        int64_t shared = own->offer.number;
        int64_t on_top = 0;
        WIRE_EACH (queue, &cluster->queues) {
            const Instance *instance = &queue->instances[cluster_host_number(cluster, host)];
            int64_t count = instance->rules
                                ? MIN(pool_find(&instance->pool, slots)->offer.number, MAX_TASK)
                                : 0;
            if (instance->rules && instance->rules->subordinates.len > 0) {
                on_top += count;
            } else {
                shared = MAX(shared, count);
            }
        }
        host->busy_slots = own->offer.number;
        if (host->slots == UNLIMITED && !own->configured) {
            host->busy_slots = shared;
            own->offer.number = MIN(shared + on_top, MAX_TASK);
        }
    }
}
