#include "clients/dialect/gridengine/resources.h"

#include "clients/dialect/values.h"
#include "common/config_object.h"
#include "common/job_spec.h"
#include "common/text.h"
#include "common/units.h"

#include <string.h>

typedef enum { KIND_OTHER, KIND_RUNTIME, KIND_TIME, KIND_CHARGE, KIND_MEMORY, KIND_EXCLUSIVE } Kind;

/* Of KIND_CHARGE, the first here that a job sets is charged. */
static const struct {
    const char *name;
    Kind kind;
} built_in[] = {
    {"h_rt", KIND_RUNTIME},  {"s_rt", KIND_TIME},           {"h_data", KIND_CHARGE},
    {"h_vmem", KIND_CHARGE}, {"m_mem_free", KIND_CHARGE},   {"mem_free", KIND_CHARGE},
    {"h_rss", KIND_MEMORY},  {"virtual_free", KIND_MEMORY}, {"exclusive", KIND_EXCLUSIVE},
};

static const char *full_name(const Draft *draft, const char *name)
{
    if (!draft->config) {
        return name;
    }
    WIRE_EACH (object, draft->config) {
        if (g_str_equal(object->kind, "complex") &&
            g_strcmp0(attributes_get(&object->attributes, "shortcut"), name) == 0) {
            return config_object_name(object);
        }
    }
    return name;
}

static Kind kind_of(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++) {
        if (g_str_equal(built_in[i].name, name)) {
            return built_in[i].kind;
        }
    }
    return KIND_OTHER;
}

static const Request *find_request(const Draft *draft, const char *name)
{
    WIRE_EACH (request, &draft->spec.needs.requests) {
        if (!request->soft && g_str_equal(request->name, name)) {
            return request;
        }
    }
    return NULL;
}

const Request *gridengine_memory_request(const Draft *draft)
{
    const Request *found = NULL;
    for (size_t i = 0; !found && i < G_N_ELEMENTS(built_in); i++) {
        if (built_in[i].kind == KIND_CHARGE) {
            found = find_request(draft, built_in[i].name);
        }
    }
    return found;
}

const Request *gridengine_gpu_request(const Draft *draft)
{
    const Request *found = find_request(draft, "cuda");
    found = found && value_is_number(found->value) ? found : find_request(draft, "gpu");
    return found && value_is_number(found->value) ? found : NULL;
}

bool gridengine_is_class(const Draft *draft, const char *name)
{
    return draft->config && config_objects_find(draft->config, "class", name);
}

bool gridengine_is_true(const char *value)
{
    return g_ascii_strcasecmp(value, "true") == 0 || g_str_equal(value, "1");
}

/* The qmaster checks every value. These are checked here too, where the line is known. */
static bool check_value(const char *name, const char *value, GError **error)
{
    Kind kind = kind_of(name);
    int64_t number = 0;
    const char *type = NULL;
    if (kind == KIND_RUNTIME || kind == KIND_TIME) {
        type = units_parse_time(value, &number, error) ? NULL : "time";
    } else if (kind == KIND_CHARGE || kind == KIND_MEMORY) {
        type = units_parse_memory(value, &number, error) ? NULL : "memory";
    } else if (kind == KIND_EXCLUSIVE && !gridengine_is_true(value) &&
               g_ascii_strcasecmp(value, "false") != 0 && !g_str_equal(value, "0")) {
        error_fill(error, ROTA_ERROR_INVALID, NULL, "\"%s\" is neither true nor false", value);
        type = "boolean";
    }
    if (type) {
        g_prefix_error(error, "attribute \"%s\" is not a %s value: ", name, type);
    }
    return !type;
}

/* A neutral field wins over a request, so one that Slurm's options set earlier has to go. */
static void override_neutral_field(Draft *draft, const char *name)
{
    Needs *needs = &draft->spec.needs;
    Kind kind = kind_of(name);
    if (kind == KIND_RUNTIME) {
        needs->runtime_s = 0;
    } else if (kind == KIND_CHARGE) {
        needs->memory_per_slot = needs->memory_per_host = draft->gpus.memory_each = 0;
    } else if (kind == KIND_EXCLUSIVE) {
        needs->exclusive = false;
    } else if (gridengine_is_class(draft, name) || g_strcmp0(needs->class_name, name) == 0) {
        text_set(&needs->class_name, NULL);
    }
}

void gridengine_neutral_requests(const Needs *needs, TextList *requests)
{
    uint64_t slots = needs_least_slots(needs) / MAX(needs->min_hosts, 1);
    int64_t memory = needs->memory_per_host > 0 ? needs->memory_per_host / (int64_t)MAX(slots, 1)
                     : needs->memory_per_host   ? UNLIMITED
                                                : needs->memory_per_slot;
    if (needs->runtime_s) {
        *WIRE_PUSH(requests) = g_strconcat("h_rt=", units_time(needs->runtime_s).text, NULL);
    }
    if (memory) {
        *WIRE_PUSH(requests) = g_strconcat("h_data=", units_memory(memory).text, NULL);
        *WIRE_PUSH(requests) = g_strconcat("h_vmem=", units_memory(memory).text, NULL);
    }
    if (needs->exclusive) {
        text_list_add(requests, "exclusive=true");
    }
    if (text_is_set(needs->class_name)) {
        *WIRE_PUSH(requests) = g_strconcat(needs->class_name, "=true", NULL);
    }
}

void gridengine_forget_request(Draft *draft, const char *name, bool soft)
{
    RequestList *requests = &draft->spec.needs.requests;
    WIRE_EACH (request, requests) {
        if (request->soft == soft && g_str_equal(request->name, name)) {
            wire_clear(WIRE(Request), request);
            memmove(request, request + 1,
                    (requests->val + --requests->len - request) * sizeof *request);
            return;
        }
    }
    override_neutral_field(draft, soft ? "" : name);
}

/* A soft -q is a request too, but of another list. */
static bool is_in_current_list(const Draft *draft, const Request *request)
{
    return request->soft == draft->current->soft &&
           !(request->soft && g_str_equal(request->name, "qname"));
}

/* The first hard or soft -l of a qalter replaces that whole list. */
static void forget_old_requests(Draft *draft)
{
    for (const Setting *other = draft->settings.val; other < draft->current; other++) {
        if (other->option == draft->current->option && other->soft == draft->current->soft) {
            return;
        }
    }
    draft_drop_requests(draft, is_in_current_list);
}

static bool add_request(Draft *draft, char *item, GError **error)
{
    char *equals = strchr(item, '=');
    if (equals == item || (equals && equals[1] == '\0')) {
        return error_set(error, ROTA_ERROR_INVALID, "\"%s\" is not of the form NAME or NAME=VALUE",
                         item);
    }
    if (equals) {
        *equals = '\0';
    }
    const char *name = full_name(draft, item);
    const char *value = equals ? equals + 1 : "true";
    if (!check_value(name, value, error)) {
        return false;
    }
    if (!draft->current->soft) {
        override_neutral_field(draft, name);
    }
    draft_request(draft, name, value, SCOPE_NONE, draft->current->soft);
    return true;
}

bool gridengine_set_resources(Draft *draft, const char *value, GError **error)
{
    if (draft->purpose == DRAFT_ALTER) {
        forget_old_requests(draft);
    }
    /* Spaces part requests too, unless they may belong to a quoted value or an expression. */
    g_autofree char *list =
        g_strdelimit(g_strdup(value), strpbrk(value, "\"'|&!(") ? "" : " ", ',');
    g_auto(TextList) items = {0};
    value_split_assignments(list, &items);
    WIRE_EACH (item, &items) {
        if (!add_request(draft, *item, error)) {
            return false;
        }
    }
    return true;
}

bool gridengine_set_queues(Draft *draft, G_GNUC_UNUSED const char *value, GError **error)
{
    g_auto(TextList) queues = {0};
    for (const Setting *other = draft->settings.val; other <= draft->current; other++) {
        if (other->option == draft->current->option && other->soft == draft->current->soft) {
            text_list_add_split(&queues, other->value, ", ");
        }
        if (queues.len > MAX_ITEMS) {
            return error_set(error, ROTA_ERROR_LIMIT, "the limit is %d queues", MAX_ITEMS);
        }
    }

    Needs *needs = &draft->spec.needs;
    if (!draft->current->soft) {
        wire_clear(WIRE(TextList), &needs->queues);
        needs->queues = queues;
        queues = (TextList){0};
        return true;
    }
    g_autofree char *any = text_list_join(&queues, "|");
    draft_request(draft, "qname", text_or(any, "*"), SCOPE_NONE, true);
    return true;
}
