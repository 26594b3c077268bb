/* PROC_CONTROL_QUEUES and PROC_GET_QUOTAS. */
#include "common/pattern.h"
#include "common/text.h"
#include "qmaster/audit.h"
#include "qmaster/figures/notices.h"
#include "qmaster/hosts/instances.h"
#include "qmaster/requests/requests.h"

static Verdict control_instance(const Incoming *request, const Queue *queue, guint host)
{
    Qmaster *qmaster = request->qmaster;
    const QueueControl *control = request->call->arguments;
    const char *user = request->account->owner.user;
    if (!request->is_operator && !attribute_list_has(queue->instances[host].rules->owners, user)) {
        return VERDICT_DENIED;
    }
    Node *node = nodes_get(qmaster->nodes, qmaster_cluster(qmaster)->hosts.val[host].name);
    if (!instances_set(qmaster, node, queue->name, control->state, control->set, NULL)) {
        return VERDICT_ALREADY;
    }
    const char *state = control->state == QUEUE_DISABLED
                            ? "disabled"
                            : (control->state == QUEUE_ERROR ? "error" : "suspended");
    g_message("%s %s the %s state of queue %s on %s", user, control->set ? "set" : "cleared", state,
              queue->name, node->record.name);
    return VERDICT_DONE;
}

static void audit(const Incoming *request, const QueueEffectList *effects, Verdict verdict)
{
    const QueueControl *control = request->call->arguments;
    const char *action = control->state == QUEUE_ERROR      ? "clear"
                         : control->state == QUEUE_DISABLED ? (control->set ? "disable" : "enable")
                                                            : (control->set ? "suspend" : "resume");
    for (guint i = 0; i < effects->len;) {
        g_autoptr(GString) queues = g_string_new("queue");
        for (; i < effects->len && queues->len < AUDIT_TEXT_BYTES / 2; i++) {
            if (effects->val[i].verdict == verdict) {
                g_string_append_printf(queues, " %s@%s", effects->val[i].queue,
                                       effects->val[i].host);
            }
        }
        if (queues->len > strlen("queue")) {
            (verdict == VERDICT_DENIED ? audit_note_refusal : audit_note)(request, action,
                                                                          queues->str, NULL);
        }
    }
}

bool handle_control_queues(const Incoming *request, GError **error)
{
    const QueueControl *control = request->call->arguments;
    const Cluster *cluster = qmaster_cluster(request->qmaster);
    if (control->state != QUEUE_DISABLED && control->state != QUEUE_SUSPENDED &&
        (control->state != QUEUE_ERROR || control->set)) {
        return error_set(error, ROTA_ERROR_INVALID, "that state of a queue can't be set by hand");
    }
    guint wildcards = 0;
    WIRE_EACH (pattern, &control->queues) {
        wildcards += !pattern_is_plain(*pattern);
    }
    if (wildcards > MAX_ITEMS) {
        return error_set(
            error, ROTA_ERROR_LIMIT,
            "that has more than the limit of %d patterns with wildcards; name fewer at a time",
            MAX_ITEMS);
    }
    QueueEffectList effects = {0};
    for (guint pattern = 0; pattern < control->queues.len && effects.len < MAX_RUNS; pattern++) {
        guint before = effects.len;
        WIRE_EACH (queue, &cluster->queues) {
            g_autofree Bitmap *hosts = bitmap_new(cluster->hosts.len);
            cluster_match_queue(cluster, queue, control->queues.val[pattern], hosts);
            BITMAP_EACH (host, hosts, hosts) {
                *WIRE_PUSH(&effects) =
                    (QueueEffect){pattern, control_instance(request, queue, host),
                                  (char *)queue->name, (char *)cluster->hosts.val[host].name};
            }
        }
        if (effects.len == before) {
            *WIRE_PUSH(&effects) = (QueueEffect){pattern, VERDICT_NO_JOB};
        }
    }
    audit(request, &effects, VERDICT_DONE);
    audit(request, &effects, VERDICT_DENIED);
    notices_add(request->qmaster, (Notice){.kind = NOTICE_CLUSTER});
    request_answer(request, &effects);
    g_free(effects.val);
    return true;
}

static void view_counter(const Counter *counter, QuotaViewList *views)
{
    WIRE_EACH (resource, &counter->pool) {
        const Complex *complex = resource->configured;
        if (resource->used > 0) {
            *WIRE_PUSH(views) = (QuotaView){g_strdup(counter->quota->name),
                                            counter->rule - counter->quota->rules.val,
                                            g_strdup(counter->of[FACET_USER]),
                                            g_strdup(counter->of[FACET_PROJECT]),
                                            g_strdup(counter->of[FACET_PE]),
                                            g_strdup(counter->of[FACET_QUEUE]),
                                            g_strdup(counter->of[FACET_HOST]),
                                            g_strdup(complex->name),
                                            value_format(complex->type, resource->offer),
                                            value_format(complex->type, (Value){resource->used})};
        }
    }
}

static int compare_keys(const void *one, const void *other)
{
    return text_compare_naturally(one, other);
}

bool handle_get_quotas(const Incoming *request, G_GNUC_UNUSED GError **error)
{
    const GPtrArray *quotas = qmaster_cluster(request->qmaster)->quotas;
    QuotaViewList views = {0};
    for (guint i = 0; i < quotas->len; i++) {
        const Quota *quota = quotas->pdata[i];
        for (guint rule = 0; rule < quota->rules.len && !quota->label; rule++) {
            GHashTable *counters = quota->rules.val[rule].counters;
            g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(counters), compare_keys);
            for (const GList *key = keys; key; key = key->next) {
                view_counter(g_hash_table_lookup(counters, key->data), &views);
            }
        }
    }
    request_answer(request, &views);
    wire_clear(WIRE(QuotaViewList), &views);
    return true;
}
