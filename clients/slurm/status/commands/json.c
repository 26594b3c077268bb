#include "clients/slurm/status/commands/json.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

json_t *json_of_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text_or(text, ""), -1);
    return json_string(valid);
}

static json_t *list_of(const char *text)
{
    g_auto(TextList) words = {0};
    json_t *list = json_array();
    text_list_add_split(&words, text, ",");
    WIRE_EACH (word, &words) {
        json_array_append_new(list, json_of_text(*word));
    }
    return list;
}

static json_t *exit_of(int status)
{
    int signal = status % 256;
    if (signal) {
        return json_pack("{ss sn s{si ss}}", "status", "SIGNALED", "return_code", "signal",
                         "signal_id", signal, "name", strsignal(signal));
    }
    return json_pack("{ss si}", "status", status ? "ERROR" : "SUCCESS", "return_code",
                     status / 256);
}

json_t *json_of_optional(bool is_set, int64_t number)
{
    const bool is_infinite = is_set && number == INT64_MAX;
    return json_pack("{sb sb sI}", "set", is_set && !is_infinite, "infinite", is_infinite, "number",
                     (json_int_t)(is_set && !is_infinite ? number : 0));
}

static json_t *verbose_exit_of(int status)
{
    const int signal = status % 256;
    return json_pack("{s[s] so s{so ss}}", "status",
                     signal   ? "SIGNALED"
                     : status ? "ERROR"
                              : "SUCCESS",
                     "return_code", json_of_optional(!signal, status / 256), "signal", "id",
                     json_of_optional(signal, signal), "name", text_or(sigabbrev_np(signal), ""));
}

static json_t *value_of(JsonKind kind, const char *text, int64_t number)
{
    switch (kind) {
    case AS_TEXT:
        return json_of_text(text);
    case AS_LIST:
        return list_of(text);
    case AS_REAL:
        return json_real((double)number);
    case AS_FLAG:
        return json_boolean(number);
    case AS_MOMENT:
        return json_integer(number / 1000);
    case AS_MINUTES:
        return json_integer((number + 59) / 60);
    case AS_MIB:
        return json_integer(number > 0 ? ((number - 1) >> 20) + 1 : 0);
    case AS_SPLIT_TIME:
        return json_pack("{sI sI}", "seconds", (json_int_t)number / G_USEC_PER_SEC, "microseconds",
                         (json_int_t)number % G_USEC_PER_SEC);
    case AS_EXIT:
        return exit_of((int)number);
    case AS_VERBOSE_EXIT:
        return verbose_exit_of((int)number);
    default:
        return json_integer(number);
    }
}

/* Leaves the last key in *path. */
static json_t *parent_of(json_t *object, const char **path)
{
    for (const char *dot = NULL; (dot = strchr(*path, '.')); *path = dot + 1) {
        if (!json_object_getn(object, *path, dot - *path)) {
            json_object_setn_new(object, *path, dot - *path, json_object());
        }
        object = json_object_getn(object, *path, dot - *path);
    }
    return object;
}

void json_put(json_t *object, const char *path, json_t *value)
{
    json_t *parent = parent_of(object, &path);
    json_object_set_new(parent, path, value);
}

json_t *json_describe(const JsonShape *shape, const void *context, const void *item)
{
    g_autofree char *blank = g_strdelimit(g_strdup(shape->blank), "'", '"');
    g_autoptr(GString) text = g_string_new(NULL);
    json_t *object = json_loads(blank, 0, NULL);
    g_assert(object);
    for (const JsonKey *key = shape->keys; key < shape->keys + shape->count; key++) {
        int64_t number = shape->write(context, item, key->fact, g_string_truncate(text, 0));
        bool is_known = text->len > 0 && number != INT64_MAX;
        const char *name = key->path;
        json_t *parent = parent_of(object, &name);
        if (key->is_optional) {
            json_auto_t *value = value_of(key->kind, "", is_known ? number : 0);
            json_object_set_new(parent, name,
                                is_known ? json_of_optional(true, json_integer_value(value))
                                : key->kind == AS_MOMENT
                                    ? json_of_optional(true, 0)
                                    : json_of_optional(text->len > 0, INT64_MAX));
        } else if (is_known || !json_object_get(parent, name)) {
            json_object_set_new(parent, name,
                                value_of(key->kind, text->str, is_known ? number : 0));
        }
    }
    return object;
}

void json_begin(const char *list, bool of_accounts)
{
    g_auto(GStrv) version = g_strsplit(SLURM_VERSION, ".", 3);
    json_t *meta = json_pack("{s{ss ss} s{s{sI sI sI} ss}}", "plugin", "type",
                             of_accounts ? "openapi/dbv0.0.38" : "openapi/v0.0.38", "name",
                             of_accounts ? "Slurm OpenAPI DB v0.0.38" : "Slurm OpenAPI v0.0.38",
                             "Slurm", "version", "major", strtoll(version[0], NULL, 10), "micro",
                             strtoll(version[2], NULL, 10), "minor", strtoll(version[1], NULL, 10),
                             "release", SLURM_VERSION);
    fputs("{\"meta\":", stdout);
    json_add(meta, true);
    printf(",\n\"errors\": [],\n\"%s\": [", list);
}

void json_add(json_t *item, bool is_first)
{
    fputs(is_first ? "\n" : ",\n", stdout);
    json_dumpf(item, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    json_decref(item);
}

void json_end(void)
{
    puts("\n]}");
}
