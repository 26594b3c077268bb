#include "clients/dialect/slurm/gres.h"

#include "clients/dialect/values.h"
#include "common/text.h"

static bool is_gres(const Draft *draft, const Request *request)
{
    return g_str_equal(request->name, "gpu_type")
               ? draft->gpus.count == 0
               : request->scope == SCOPE_HOST && !g_str_equal(request->name, "tmp");
}

static bool is_license(G_GNUC_UNUSED const Draft *draft, const Request *request)
{
    return request->scope == SCOPE_JOB;
}

/* [TYPE:]COUNT, or a TYPE alone. */
static bool wish_gpus(Draft *draft, const char *text, GpuScope scope, GError **error)
{
    const char *colon = strrchr(text, ':');
    const char *count = colon ? colon + 1 : value_is_number(text) ? text : "1";
    g_autofree char *type = colon           ? g_strndup(text, colon - text)
                            : count == text ? NULL
                                            : g_strdup(text);
    if (strchr(text, ',')) {
        return draft_refuse(error, "\"%s\" asks for several types of GPU; a job gets one", text);
    }
    if (text[0] == '-' || !value_parse_count(count, 0, &draft->gpus.count, NULL) ||
        draft->gpus.count >= MAX_LIST) {
        return error_set(error, ROTA_ERROR_INVALID, "\"%s\" is not COUNT or TYPE:COUNT, up to %d",
                         text, MAX_LIST - 1);
    }
    draft->gpus.scope = scope;
    if (text_is_set(type)) {
        draft_request(draft, "gpu_type", type, SCOPE_NONE, false);
    }
    return true;
}

bool slurm_set_gpus(Draft *draft, const char *value, GError **error)
{
    const char *name = draft->current->option->name;
    GpuScope scope = g_str_has_suffix(name, "-node")     ? GPUS_PER_HOST
                     : g_str_has_suffix(name, "-task")   ? GPUS_PER_TASK
                     : g_str_has_suffix(name, "-socket") ? GPUS_PER_SOCKET
                                                         : GPUS_PER_JOB;
    return wish_gpus(draft, value, scope, error);
}

/* NAME[:COUNT], where the count may end in K, M, G or T. */
static bool add_counted(Draft *draft, const char *item, Scope scope, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(item, ":", 3);
    const char *count = parts[0] && parts[1] ? parts[1] : "1";
    size_t digits = strspn(count, "0123456789");
    if (text_is_set(parts[0]) && parts[1] && digits == 0 && g_ascii_isalpha(count[0])) {
        if (scope == SCOPE_HOST && value_is_one_of(parts[0], "shard|mps") &&
            (!parts[2] || g_ascii_isdigit(parts[2][0]))) {
            g_autofree char *untyped = g_strjoin(":", parts[0], parts[2], NULL);
            draft_request(draft, "gpu_type", parts[1], SCOPE_NONE, false);
            return add_counted(draft, untyped, scope, error);
        }
        return draft_refuse(
            error, "only GPUs and their shares have types; ask for \"%s\" as NAME:COUNT", item);
    }
    if (!text_is_set(parts[0]) || digits == 0 || (parts[1] && parts[2]) ||
        !strchr("kmgtKMGT", count[digits]) || strlen(count) > digits + 1) {
        return error_set(error, ROTA_ERROR_INVALID, "\"%s\" is not NAME or NAME:COUNT", item);
    }
    /* To the qmaster, only the capitals are powers of 1024. */
    g_autofree char *amount = g_ascii_strup(count, -1);
    draft_request(draft, parts[0], draft->purpose == DRAFT_TRANSLATE ? count : amount, scope,
                  false);
    return true;
}

bool slurm_set_gres(Draft *draft, const char *value, GError **error)
{
    const Setting *before = draft_earlier(draft, "gres");
    if (before && strstr(before->value, "gpu") && draft->gpus.scope == GPUS_PER_HOST) {
        draft->gpus.count = 0;
    }
    draft_drop_requests(draft, is_gres);

    g_auto(TextList) items = {0};
    text_list_add_split(&items, g_ascii_strcasecmp(value, "none") == 0 ? "" : value, ",");
    guint gpu_items = 0;
    WIRE_EACH (item, &items) {
        const char *gres = *item;
        gres += g_str_has_prefix(gres, "gres:") || g_str_has_prefix(gres, "gres/") ? 5 : 0;
        bool gpu = g_str_equal(gres, "gpu") || g_str_has_prefix(gres, "gpu:");
        if (gpu && gpu_items++ > 0) {
            return draft_refuse(error, "\"%s\" asks for several types of GPU; a job gets one",
                                value);
        }
        if (gpu ? !wish_gpus(draft, gres[3] ? gres + 4 : "1", GPUS_PER_HOST, error)
                : !add_counted(draft, gres, SCOPE_HOST, error)) {
            return false;
        }
    }
    return true;
}

bool slurm_set_licenses(Draft *draft, const char *value, GError **error)
{
    draft_drop_requests(draft, is_license);
    g_auto(TextList) items = {0};
    text_list_add_split(&items, value, ",;");
    WIRE_EACH (item, &items) {
        if (!add_counted(draft, *item, SCOPE_JOB, error)) {
            return false;
        }
    }
    return true;
}

/* ITEM or ITEM*TIMES. */
static bool add_to_map(IdList *map, const char *item)
{
    g_auto(GStrv) parts = g_strsplit(item, "*", 2);
    int64_t gpu = 0;
    int64_t times = 1;
    bool valid = value_parse_integer(parts[0], 0, MAX_ITEMS - 1, &gpu, NULL) &&
                 (!parts[1] || value_parse_integer(parts[1], 1, MAX_LIST, &times, NULL));
    while (valid && times-- > 0 && map->len < MAX_LIST) {
        *WIRE_PUSH(map) = gpu;
    }
    return valid;
}

bool slurm_parse_gpu_bind(const char *text, GpuBinding *binding, GError **error)
{
    g_auto(TextList) words = {0};
    text_list_add_split(&words, text, ":,");
    const char *kind = words.len ? words.val[0] : "";
    bool is_map = g_str_equal(kind, "map_gpu");
    bool valid = words.len == 1 ? g_str_equal(kind, "none") : is_map;
    for (guint i = 1; is_map && i < words.len; i++) {
        valid &= add_to_map(&binding->map, words.val[i]);
    }
    if (words.len == 2 && (g_str_equal(kind, "per_task") || g_str_equal(kind, "single"))) {
        binding->count = binding->sharers = 1;
        valid = value_parse_count(words.val[1], 1,
                                  *kind == 'p' ? &binding->count : &binding->sharers, NULL);
    }
    return valid ||
           draft_refuse(error, "\"%s\" is not none, per_task:GPUS, single:TASKS or map_gpu:0,1,...",
                        text);
}

bool slurm_check_gpu_bind(G_GNUC_UNUSED Draft *draft, const char *value, GError **error)
{
    GpuBinding binding = {0};
    bool valid = slurm_parse_gpu_bind(value, &binding, error);
    g_free(binding.map.val);
    return valid;
}
