#include "clients/gridengine/status/json.h"

#include "common/text.h"

json_t *json_from_text(const char *text)
{
    g_autofree char *shown = text_printable(text_or(text, ""));
    return json_string(shown);
}

void json_print(json_t *document)
{
    json_dumpf(document, stdout, JSON_COMPACT | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(document);
}

static json_t *innermost(const GPtrArray *open)
{
    return open->pdata[open->len - 1];
}

static void append_under(json_t *parent, const char *key, json_t *item)
{
    if (!json_object_get(parent, key)) {
        json_object_set_new(parent, key, json_array());
    }
    json_array_append_new(json_object_get(parent, key), item);
}

static void open_object(void *data, const char *tag, const char *const *attributes)
{
    GPtrArray *open = data;
    json_t *object = json_object();
    if (g_str_equal(tag, "job_list")) {
        append_under(innermost(open), brief("%s jobs", attributes[1]).text, object);
    } else if (open->len > 0) {
        append_under(innermost(open), tag, object);
    }
    g_ptr_array_add(open, object);
}

static void close_object(void *data)
{
    GPtrArray *open = data;
    json_t *object = g_ptr_array_steal_index(open, open->len - 1);
    if (open->len == 0) {
        json_print(object);
    }
}

static void add_leaf(void *data, const char *tag, const char *const *attributes, const char *text,
                     LeafKind kind)
{
    json_t *parent = innermost(data);
    json_t *value =
        kind == LEAF_NUMBER ? json_loads(text, JSON_DECODE_ANY, NULL) : json_from_text(text);
    if (attributes) {
        json_t *object = json_object();
        for (; *attributes; attributes += 2) {
            json_object_set_new(object, attributes[0], json_from_text(attributes[1]));
        }
        json_object_set_new(object, tag, value);
        value = object;
    }
    if (kind == LEAF_ITEM) {
        append_under(parent, tag, value);
    } else {
        json_object_set_new(parent, tag, value);
    }
    /* Univa's job classes stand here, and its readers expect the key. */
    if (g_str_equal(tag, "queue_name")) {
        json_object_set_new(parent, "jclass_name", json_string(""));
    }
}

const XmlSink json_sink = {open_object, close_object, add_leaf};
