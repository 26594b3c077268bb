/* PROC_GET_CLUSTER and PROC_CONTROL_HOSTS: the state of hosts and queues. */
#include "common/text.h"
#include "qmaster/requests/requests.h"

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
            left.number -= resource->used;
        }
        *WIRE_PUSH(views) =
            (ResourceView){g_strdup(complex->name), value_format(complex->type, resource->offer),
                           consumable, value_format(complex->type, left)};
    }
}

static const Resource *find_role(const Cluster *cluster, const Pool *pool, Role role)
{
    return pool_find(pool, complex_set_role(cluster->complexes, role));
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
    };
    wire_copy(WIRE(TextList), &host->features, &view->features);
    view_resources(&host->pool, &view->resources);
    WIRE_EACH (group, &cluster->host_groups) {
        if (bitmap_has(group->hosts, cluster_host_number(cluster, host))) {
            text_list_add(&view->groups, group->name);
        }
    }

    const Node *node = nodes_find(qmaster->nodes, host->name);
    if (node) {
        view->up = node->connection != NULL;
        view->heard_ms = node->heard_ms;
        view->load = node->load;
        wire_copy(WIRE(Hardware), &node->record.hardware, &view->hardware);
    }
    if (node && node->record.drain) {
        view->drain = g_new(Drain, 1);
        wire_copy(WIRE(Drain), node->record.drain, view->drain);
    }
}

static void view_queue(const Cluster *cluster, const Queue *queue, QueueView *view)
{
    *view = (QueueView){g_strdup(queue->name), queue->is_default, queue->sequence,
                        queue->max_runtime_s, queue->default_runtime_s};
    text_list_add_split(&view->pes, queue->pe_list, " ");
    BITMAP_EACH (host, queue->hosts, queue->hosts) {
        const Resource *slots = find_role(cluster, &queue->pools[host], ROLE_SLOTS);
        QueueHostView *instance = WIRE_PUSH(&view->hosts);
        *instance = (QueueHostView){host, .slots = MIN(slots->offer.number, MAX_TASK),
                                    .slots_used = slots->used};
        view_resources(&queue->pools[host], &instance->resources);
    }
}

bool handle_get_cluster(const Incoming *request, G_GNUC_UNUSED GError **error)
{
    const Cluster *cluster = qmaster_cluster(request->qmaster);
    g_auto(ClusterView) view = {.started_ms = request->qmaster->started_ms};
    WIRE_EACH (host, &cluster->hosts) {
        view_host(request->qmaster, host, WIRE_PUSH(&view.hosts));
    }
    WIRE_EACH (queue, &cluster->queues) {
        view_queue(cluster, queue, WIRE_PUSH(&view.queues));
    }
    view_resources(&cluster->pool, &view.resources);
    return request_answer(request, &view);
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
        node_drain(nodes_get(qmaster->nodes, *name), qmaster->journal,
                   scheduler_ledger(qmaster->scheduler), control->drain ? control->reason : NULL,
                   request->account->owner.user);
    }
    return request_answer(request, NULL);
}
