/* PROC_GET_CLUSTER, PROC_GET_OUTLINE and PROC_CONTROL_HOSTS: the state of hosts and queues. */
#include "common/config_object.h"
#include "common/hostlist.h"
#include "common/text.h"
#include "common/units.h"
#include "qmaster/audit.h"
#include "qmaster/figures/notices.h"
#include "qmaster/fleets/fleets.h"
#include "qmaster/hosts/faults.h"
#include "qmaster/hosts/instances.h"
#include "qmaster/hosts/loads.h"
#include "qmaster/requests/requests.h"
#include "qmaster/runs/runs.h"

static void view_resources(const Pool *pool, ResourceViewList *views)
{
    WIRE_EACH (resource, pool) {
        const Complex *complex = resource->configured;
        if (!complex) {
            continue;
        }
        bool consumable = complex->consumable != SCOPE_NONE;
        Value left = resource->offer;
        if (complex->relop == RELOP_EXCL) {
            left.number = left.number && resource->used == 0;
        } else if (consumable) {
            left.number -= resource->used + cards_blocked(resource);
        }
        *WIRE_PUSH(views) = (ResourceView){
            g_strdup(complex->name),
            complex->type == VALUE_RSMAP ? g_strdup(resource->offer.text)
                                         : value_format(complex->type, resource->offer),
            consumable, value_format(complex->type, left), resource->cards != NULL};
    }
}

static void view_loads(const Pool *pool, ResourceViewList *views)
{
    WIRE_EACH (load, pool) {
        *WIRE_PUSH(views) = (ResourceView){g_strdup(load->complex->name),
                                           value_format(load->complex->type, load->offer)};
    }
}

static void view_card(const Card *card, GpuView *view)
{
    *view = (GpuView){g_strdup(card->gpu->id), g_strdup(card->type->name)};
    for (GpuUse use = 0; use < GPU_USES; use++) {
        view->parts[use] = card->uses[use].offer.number;
        view->used[use] = card->uses[use].used;
    }
}

static const Resource *find_role(const Cluster *cluster, const Pool *pool, Role role)
{
    return pool_find(pool, complex_set_role(cluster->complexes, role));
}

static int64_t idle_aside(const Qmaster *qmaster, const Resource *resource)
{
    SetAside aside = scheduler_set_aside(qmaster->scheduler, resource);
    return aside.amount - aside.used;
}

static void view_host(const Qmaster *qmaster, const Host *host, HostView *view)
{
    const Cluster *cluster = qmaster_cluster(qmaster);
    const Resource *slots = find_role(cluster, &host->pool, ROLE_SLOTS);
    const Resource *memory = find_role(cluster, &host->pool, ROLE_MEMORY);
    *view = (HostView){
        .name = g_strdup(host->name),
        .slots = MIN(slots->offer.number, MAX_TASK),
        .slots_used = slots->used,
        .memory = memory->offer.number,
        .memory_used = memory->used,
        .slots_aside = idle_aside(qmaster, slots),
        .memory_aside = idle_aside(qmaster, memory),
    };
    wire_copy(WIRE(TextList), &host->features, &view->features);
    view_resources(&host->pool, &view->resources);
    view_loads(&host->load, &view->loads);
    WIRE_EACH (card, &host->cards) {
        view_card(card, WIRE_PUSH(&view->gpus));
    }
    WIRE_EACH (group, &cluster->host_groups) {
        if (bitmap_has(group->hosts, cluster_host_number(cluster, host))) {
            text_list_add(&view->groups, group->name);
        }
    }

    const Node *node = nodes_find(qmaster->nodes, host->name);
    if (node) {
        view->up = node->connection != NULL;
        view->power = node->record.power;
        view->heard_ms = node->heard_ms;
        wire_copy(WIRE(Load), &node->load, &view->load);
        wire_copy(WIRE(Hardware), &node->record.hardware, &view->hardware);
    }
    if (node && node->record.drain) {
        view->drain = g_new(Drain, 1);
        wire_copy(WIRE(Drain), node->record.drain, view->drain);
    }
}

static void view_limit(AttributeList *limits, const char *name, int64_t limit, bool is_time)
{
    if (limit != UNLIMITED) {
        attributes_set(limits, name, is_time ? units_time(limit).text : units_memory(limit).text);
    }
}

static void view_instance(const Qmaster *qmaster, const Queue *queue, guint number,
                          QueueHostView *view)
{
    const Cluster *cluster = qmaster_cluster(qmaster);
    const Host *host = &cluster->hosts.val[number];
    const Instance *instance = &queue->instances[number];
    const QueueRules *rules = instance->rules;
    const Resource *slots = find_role(cluster, &instance->pool, ROLE_SLOTS);
    const InstanceRecord *record =
        instances_find(nodes_get(qmaster->nodes, host->name), queue->name);
    *view = (QueueHostView){
        .state = instance->state,
        .error_reason = g_strdup(record ? record->error_reason : NULL),
        .load_reason = loads_find_alarm(cluster, queue, number, &rules->load_thresholds),
        .suspend_reason = loads_find_alarm(cluster, queue, number, &rules->suspend_thresholds),
        .batch = rules->types & QUEUE_FOR_BATCH,
        .interactive = rules->types & QUEUE_FOR_INTERACTIVE,
        .sequence = rules->sequence,
        .slots = MIN(slots->offer.number, MAX_TASK),
    };
    SetAside aside = scheduler_set_aside(qmaster->scheduler, slots);
    view->slots_reserved = aside.amount;
    view->slots_used = slots->used - aside.amount + aside.used;
    text_list_add_split(&view->pes, rules->pe_list, " ");
    text_list_add_split(&view->projects, rules->access.projects, " ");
    view_limit(&view->limits, "s_rt", rules->soft_runtime_s, true);
    view_limit(&view->limits, "h_rt", rules->max_runtime_s, true);
    for (guint i = 0; i < QUEUE_LIMITS; i++) {
        view_limit(&view->limits, queue_limit_names[i], rules->limits[i], i / 2 == LIMIT_CPU);
    }
    view_resources(&instance->pool, &view->resources);
}

static bool is_disabled(const Queue *queue)
{
    BITMAP_EACH (host, queue->hosts, queue->hosts) {
        if (!(queue->instances[host].state & QUEUE_DISABLED)) {
            return false;
        }
    }
    return !bitmap_is_empty(queue->hosts);
}

static void view_queue(const Qmaster *qmaster, const Queue *queue, const Bitmap *shown,
                       QueueView *view)
{
    const QueueRules *rules = queue->rules;
    *view =
        (QueueView){g_strdup(queue->name), rules->is_default,        rules->sequence,
                    rules->max_runtime_s,  rules->default_runtime_s, .is_closed = rules->is_closed};
    text_list_add_split(&view->pes, rules->pe_list, " ");
    view->host_count = bitmap_count(queue->hosts, queue->hosts);
    view->is_disabled = is_disabled(queue);
    guint place = 0;
    BITMAP_EACH (host, shown, shown) {
        if (bitmap_has(queue->hosts, host)) {
            QueueHostView *instance = WIRE_PUSH(&view->hosts);
            view_instance(qmaster, queue, host, instance);
            instance->host = place;
        }
        place++;
    }
}

static int by_sequence(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    uint32_t one = ((const QueueView *)left)->sequence;
    uint32_t other = ((const QueueView *)right)->sequence;
    return (one > other) - (one < other);
}

/* With no list, all. */
static Bitmap *find_hosts(const Cluster *cluster, const TextList *names)
{
    Bitmap *found = bitmap_new(cluster->hosts.len);
    for (guint i = 0; i < (names ? names->len : cluster->hosts.len); i++) {
        const Host *host = names ? cluster_host(cluster, names->val[i]) : &cluster->hosts.val[i];
        if (host) {
            bitmap_put(found, cluster_host_number(cluster, host), true);
        }
    }
    return found;
}

bool handle_get_cluster(const Incoming *request, G_GNUC_UNUSED GError **error)
{
    const Cluster *cluster = qmaster_cluster(request->qmaster);
    g_auto(ClusterView) view = {.started_ms = request->qmaster->started_ms};
    g_autofree Bitmap *shown = find_hosts(cluster, request->call->arguments);
    BITMAP_EACH (host, shown, shown) {
        view_host(request->qmaster, &cluster->hosts.val[host], WIRE_PUSH(&view.hosts));
    }
    WIRE_EACH (queue, &cluster->queues) {
        view_queue(request->qmaster, queue, shown, WIRE_PUSH(&view.queues));
    }
    g_qsort_with_data(view.queues.val, (int)view.queues.len, sizeof(QueueView), by_sequence, NULL);
    view_loads(&cluster->load, &view.loads);
    view_resources(&cluster->pool, &view.resources);
    return request_answer(request, &view);
}

/* The runs of a host that is not connected are given up. */
static void evict(const Incoming *request, const Node *node)
{
    GList *runs = g_hash_table_get_keys(node->guests);
    for (const GList *link = node->runs.head; link; link = link->next) {
        runs = ((const Run *)link->data)->parent ? runs : g_list_prepend(runs, link->data);
    }
    for (const GList *link = runs; link; link = link->next) {
        runs_stop(request->qmaster, link->data, STOP_AS_LOST, &request->account->owner);
        if (!node->connection) {
            runs_give_up(request->qmaster, link->data);
        }
    }
    g_list_free(runs);
}

bool handle_control_hosts(const Incoming *request, GError **error)
{
    Qmaster *qmaster = request->qmaster;
    const HostControl *control = request->call->arguments;
    WIRE_EACH (name, &control->hosts) {
        if (!cluster_host(qmaster_cluster(qmaster), *name)) {
            return error_set_about(error, ROTA_ERROR_NO_HOST, *name, "there is no host \"%s\"",
                                   *name);
        }
    }
    WIRE_EACH (name, &control->hosts) {
        Node *node = nodes_get(qmaster->nodes, *name);
        node_drain(node, qmaster->journal, scheduler_ledger(qmaster->scheduler),
                   control->drain ? control->reason : NULL, request->account->owner.user);
        if (!control->drain) {
            faults_forgive(qmaster, node);
        } else if (control->down) {
            node->record.drain->is_down = true;
            node_save(node, qmaster->journal);
            evict(request, node);
        }
        notices_add_host(qmaster, node);
    }
    fleets_stir(qmaster);
    g_autofree char *hosts = hostlist_fold(&control->hosts);
    g_autofree char *object = g_strconcat("host ", hosts, NULL);
    audit_note(request, control->drain ? (control->down ? "down" : "drain") : "resume", object,
               control->reason);
    return request_answer(request, NULL);
}
