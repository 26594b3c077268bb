#include "clients/web/exchange.h"

#include "common/config_object.h"
#include "common/text.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

void exchange_clear(Exchange *exchange)
{
    wire_clear_AttributeList(&exchange->query);
    wire_clear_AttributeList(&exchange->headers);
    wire_clear_AttributeList(&exchange->reply_headers);
    wire_clear_Bearer(&exchange->bearer);
    if (exchange->body) {
        g_string_free(exchange->body, TRUE);
    }
    g_free(exchange->operand);
    g_bytes_unref(exchange->reply);
    g_clear_pointer(&exchange->file, fclose);
}

const char *exchange_argument(const Exchange *exchange, const char *name)
{
    return attributes_get(&exchange->query, name);
}

bool exchange_number(const Exchange *exchange, const char *name, uint64_t least, uint64_t most,
                     uint64_t *number, GError **error)
{
    const char *text = exchange_argument(exchange, name);
    return !text || g_ascii_string_to_unsigned(text, 10, least, most, number, NULL) ||
           error_set_about(error, ROTA_ERROR_INVALID, name,
                           "%s takes a whole number from %" PRIu64 " to %" PRIu64, name, least,
                           most);
}

void exchange_list(const Exchange *exchange, const char *name, TextList *items)
{
    text_list_add_split(items, exchange_argument(exchange, name), ",");
}

bool exchange_has_json(const Exchange *exchange)
{
    const char *type = text_or(attributes_get(&exchange->headers, "content-type"), "");
    return g_ascii_strncasecmp(type, "application/json", strlen("application/json")) == 0;
}

json_t *exchange_read_json(const Exchange *exchange, GError **error)
{
    const GString *body = exchange->body;
    const size_t skipped = g_str_has_prefix(body->str, "\xef\xbb\xbf") ? 3 : 0;
    json_error_t fault = {0};
    json_auto_t *value = body->len == 0 ? json_object()
                                        : json_loadb(body->str + skipped, body->len - skipped,
                                                     JSON_REJECT_DUPLICATES, &fault);
    if (!value) {
        error_fill(error, ROTA_ERROR_INVALID, NULL, "the body is no JSON: line %d, column %d: %s",
                   fault.line, fault.column, fault.text);
    } else if (!json_is_object(value)) {
        error_fill(error, ROTA_ERROR_INVALID, NULL, "the body must be a JSON object");
    }
    return json_is_object(value) ? g_steal_pointer(&value) : NULL;
}

bool exchange_reply_text(Exchange *exchange, const char *type, GString *text)
{
    g_bytes_unref(exchange->reply);
    exchange->type = type;
    exchange->reply = g_string_free_to_bytes(text);
    return true;
}

static int append(const char *bytes, size_t size, void *text)
{
    g_string_append_len(text, bytes, (gssize)size);
    return 0;
}

bool exchange_reply(Exchange *exchange, json_t *value)
{
    GString *text = g_string_new(NULL);
    json_dump_callback(value, append, text, JSON_COMPACT | JSON_REAL_PRECISION(10));
    json_decref(value);
    return exchange_reply_text(exchange, "application/json", g_string_append_c(text, '\n'));
}

bool exchange_not_found(Exchange *exchange, const char *what, GError **error)
{
    exchange->status = HTTP_NOT_FOUND;
    return error_set_about(error, ROTA_ERROR_INVALID, exchange->operand, "there is no %s \"%s\"",
                           what, exchange->operand);
}

json_t *json_of_time(int64_t time_ms)
{
    struct tm parts;
    char text[64];
    if (time_ms <= 0 || !gmtime_r(&(time_t){time_ms / 1000}, &parts)) {
        return json_null();
    }
    strftime(text, sizeof text, "%FT%T", &parts);
    return json_sprintf("%s.%03dZ", text, (int)(time_ms % 1000));
}

json_t *json_of_text_or_null(const char *text)
{
    return text_is_set(text) ? json_of_text(text) : json_null();
}

json_t *json_of_limit(int64_t limit)
{
    return limit > 0 ? json_integer(limit) : json_null();
}

json_t *json_of_texts(const TextList *texts)
{
    json_t *array = json_array();
    WIRE_EACH (text, texts) {
        json_array_append_new(array, json_of_text(*text));
    }
    return array;
}
