#include "complexes/value.h"

#include "common/pattern.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>
#include <string.h>

static const double max_double = 1e12;
static const int64_t max_int = INT64_C(1) << 60;
static const guint max_ids = 4096;

static bool parse_int(const char *text, int64_t *number, GError **error)
{
    /* A count such as 10k reads as an amount of memory does. */
    return g_ascii_string_to_signed(text, 10, -max_int, max_int, number, NULL) ||
           (!strchr(text, '.') && units_parse_memory(text, number, NULL)) ||
           error_set(error, ROTA_ERROR_INVALID, "\"%s\" is not a whole number", text);
}

static bool parse_double(const char *text, int64_t *number, GError **error)
{
    char *end = NULL;
    double value = g_ascii_strtod(text, &end);
    if (end == text || *end != '\0' || !(value >= -max_double && value <= max_double)) {
        return error_set(error, ROTA_ERROR_INVALID, "\"%s\" is not a number from %g to %g", text,
                         -max_double, max_double);
    }
    *number = (int64_t)(value * VALUE_DOUBLE_SCALE + (value < 0 ? -0.5 : 0.5));
    return true;
}

static bool parse_bool(const char *text, int64_t *number, GError **error)
{
    *number = g_ascii_strcasecmp(text, "true") == 0 || g_str_equal(text, "1");
    return *number || g_ascii_strcasecmp(text, "false") == 0 || g_str_equal(text, "0") ||
           error_set(error, ROTA_ERROR_INVALID, "\"%s\" is neither true nor false", text);
}

bool value_parse(ValueType type, const char *text, Value *value, GError **error)
{
    static bool (*const parsers[])(const char *, int64_t *, GError **) = {
        [VALUE_INT] = parse_int,
        [VALUE_DOUBLE] = parse_double,
        [VALUE_MEMORY] = units_parse_memory,
        [VALUE_TIME] = units_parse_time,
        [VALUE_RSMAP] = parse_int,
        [VALUE_BOOL] = parse_bool,
    };
    *value = (Value){.text = text};
    if (type != VALUE_BOOL && !value_type_is_text(type) &&
        g_ascii_strcasecmp(text, "infinity") == 0) {
        value->number = VALUE_INFINITY;
        return true;
    }
    return value_type_is_text(type) || parsers[type](text, &value->number, error);
}

static void add_ids(const char *word, TextList *ids)
{
    g_auto(GStrv) ends = g_strsplit(word, "-", 2);
    guint64 first = 0;
    guint64 last = 0;
    if (!ends[1] || !g_ascii_string_to_unsigned(ends[0], 10, 0, INT32_MAX, &first, NULL) ||
        !g_ascii_string_to_unsigned(ends[1], 10, first, INT32_MAX, &last, NULL)) {
        text_list_add(ids, word);
        return;
    }
    for (guint64 id = first; id <= last && ids->len <= max_ids; id++) {
        *WIRE_PUSH(ids) = g_strdup_printf("%" G_GUINT64_FORMAT, id);
    }
}

void value_ids(Value offer, TextList *ids)
{
    const char *listed = strchr(offer.text, '(');
    g_auto(TextList) words = {0};
    text_list_add_split(&words, listed, "( ,)");
    WIRE_EACH (word, &words) {
        add_ids(*word, ids);
    }
    for (int64_t id = 0; !listed && id < offer.number; id++) {
        *WIRE_PUSH(ids) = g_strdup_printf("%" PRId64, id);
    }
}

bool value_parse_offer(ValueType type, const char *text, Value *value, GError **error)
{
    if (type != VALUE_RSMAP) {
        return value_parse(type, text, value, error);
    }
    g_autofree char *count = g_strndup(text, strcspn(text, "("));
    *value = (Value){.text = text};
    g_auto(TextList) ids = {0};
    if (strlen(text) < MAX_TEXT / 2 &&
        g_ascii_string_to_signed(count, 10, 0, max_ids, &value->number, NULL)) {
        value_ids(*value, &ids);
        if (ids.len == value->number) {
            return true;
        }
    }
    return error_set(
        error, ROTA_ERROR_INVALID,
        "\"%.100s\" is not a count of at most %u with as many ids, like 2(gpu0 gpu1) or 4(0-3)",
        text, max_ids);
}

char *value_format(ValueType type, Value value)
{
    if (value_type_is_text(type)) {
        return g_strdup(value.text);
    }
    if (value.number == VALUE_INFINITY) {
        return g_strdup("INFINITY");
    }
    /* More may be in use than is offered, after the offer was lowered. */
    const char *sign = value.number < 0 ? "-" : "";
    switch (type) {
    case VALUE_DOUBLE:
        return g_strdup_printf("%.15g", (double)value.number / VALUE_DOUBLE_SCALE);
    case VALUE_MEMORY:
        return g_strconcat(sign, units_memory(ABS(value.number)).text, NULL);
    case VALUE_TIME:
        return g_strconcat(sign, units_time(ABS(value.number)).text, NULL);
    case VALUE_BOOL:
        return g_strdup(value.number > 0 ? "true" : "false");
    default:
        return g_strdup_printf("%" PRId64, value.number);
    }
}

/* Below, at or above 0, as the request is less than, equal to or more than the offer. */
static int compare(ValueType type, Relop relop, Value request, Value offer)
{
    if (!value_type_is_text(type)) {
        return (request.number > offer.number) - (request.number < offer.number);
    }
    bool any_case = type == VALUE_CSTRING || type == VALUE_HOST;
    if (relop == RELOP_EQ || relop == RELOP_NE) {
        return !(any_case ? pattern_match_any_case : pattern_match)(request.text, offer.text);
    }
    return (any_case ? g_ascii_strcasecmp : strcmp)(request.text, offer.text);
}

bool value_satisfies(ValueType type, Relop relop, Value request, Value offer)
{
    static const struct {
        bool less, equal, more;
    } accepts[] = {
        [RELOP_EQ] = {false, true, false},  [RELOP_NE] = {true, false, true},
        [RELOP_LT] = {true, false, false},  [RELOP_LE] = {true, true, false},
        [RELOP_GT] = {false, false, true},  [RELOP_GE] = {false, true, true},
        [RELOP_EXCL] = {true, true, false},
    };
    int order = compare(type, relop, request, offer);
    return order == 0 ? accepts[relop].equal
                      : (order < 0 ? accepts[relop].less : accepts[relop].more);
}
