/* PROC_GET_CONFIG and PROC_EDIT_CONFIG. */
#include "common/config_object.h"
#include "common/text.h"
#include "qmaster/audit_words.h"
#include "qmaster/config/edit.h"
#include "qmaster/config/vocabulary.h"
#include "qmaster/reconfigure.h"
#include "qmaster/requests/requests.h"

bool handle_get_config(const Incoming *request, GError **error)
{
    const ConfigQuery *query = request->call->arguments;
    Config config = request->qmaster->config;
    if (query->complete) {
        config.objects = qmaster_cluster(request->qmaster)->objects;
    }
    if (query->kinds.len == 0) {
        return request_answer(request, &config);
    }
    if (query->kinds.len > MAX_ITEMS) {
        return error_set(error, ROTA_ERROR_LIMIT, "that names more than the limit of %d kinds",
                         MAX_ITEMS);
    }
    Config chosen = {config.generation};
    WIRE_EACH (object, &config.objects) {
        if (text_list_contains(&query->kinds, object->kind)) {
            *WIRE_PUSH(&chosen.objects) = *object;
        }
    }
    request_answer(request, &chosen);
    g_free(chosen.objects.val);
    return true;
}

static bool is_only_usersets(const ConfigEdit *edit)
{
    bool only = !edit->prune;
    const ConfigObjectList *lists[] = {&edit->objects, &edit->removals};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        WIRE_EACH (object, lists[i]) {
            only = only && vocabulary_kind(object->kind) == KIND_USERSET;
        }
    }
    return only;
}

/* One that GPUs imply is listed, but is not stored and can't go. */
static void spare_implied(const Cluster *cluster, ConfigObjectList *removals)
{
    guint kept = 0;
    WIRE_EACH (object, removals) {
        const char *name = config_object_name(object);
        if (config_objects_find(&cluster->implied, object->kind, name) &&
            config_objects_find(&cluster->objects, object->kind, name)) {
            wire_clear(WIRE(ConfigObject), object);
        } else {
            removals->val[kept++] = *object;
        }
    }
    removals->len = kept;
}

/* Anyone may ask for a dry run, and nothing else is served while that is compiled. */
static bool check_trial(const Config *config, const ConfigEdit *edit, GError **error)
{
    enum { MOST_MORE_ELEMENTS = 4096 };
    const uint64_t most = config_count_elements(&config->objects, UINT64_MAX) + MOST_MORE_ELEMENTS;
    return config_count_elements(&edit->objects, most) <= most ||
           error_set(error, ROTA_ERROR_LIMIT,
                     "that passes the limit of %d elements more than the configuration has; ask an "
                     "operator to check it",
                     MOST_MORE_ELEMENTS);
}

bool handle_edit_config(const Incoming *request, GError **error)
{
    ConfigEdit *edit = request->call->arguments;
    spare_implied(qmaster_cluster(request->qmaster), &edit->removals);
    const Owner *caller = &request->account->owner;
    if (!edit->dry_run && !request->is_manager &&
        !(request->is_operator && is_only_usersets(edit))) {
        return request_refuse_non_manager(caller, error);
    }
    g_auto(ConfigChangeList) changes = {0};
    if ((!request->is_operator && !check_trial(&request->qmaster->config, edit, error)) ||
        !reconfigure_edit(request->qmaster, edit, &changes, error)) {
        return false;
    }
    WIRE_EACH (change, &changes) {
        const ConfigObject *object = change->after ? change->after : change->before;
        const char *verb = change->after ? (change->before ? "changed" : "added") : "removed";
        if (!edit->dry_run) {
            g_message("%s %s %s %s", caller->user, verb, object->kind, config_object_name(object));
        }
    }
    if (!edit->dry_run) {
        audit_note_config(request, &changes);
        audit_prune(request->qmaster);
    }
    return request_answer(request, &changes);
}
