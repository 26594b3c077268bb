#include "common/attribute_rules.h"

#include "common/config_object.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>
#include <string.h>

#define SEPARATORS " ,\t\r\n"

typedef struct {
    int64_t number;
    char *text; /* in normal form */
    double decimal;
} Reading;

bool attribute_is_name(const char *text)
{
    size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.+-");
    return text[length] == '\0' && length > 0 && length <= MAX_NAME && !strchr(".+-", text[0]);
}

bool attribute_list_has(const char *list, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = list; at; at = strchr(at, ' ')) {
        at += *at == ' ';
        if (strncmp(at, word, length) == 0 && (at[length] == ' ' || at[length] == '\0')) {
            return true;
        }
    }
    return false;
}

static bool read_text(const AttributeRule *rule, const char *text, Reading *reading, GError **error)
{
    if (rule->type == ATTRIBUTE_NAME && !attribute_is_name(text)) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "a name has up to %d letters, digits and _ . + -, and starts with a "
                         "letter, a digit or _",
                         MAX_NAME);
    }
    if (rule->type == ATTRIBUTE_PATH && text[0] != '/') {
        return error_set(error, ROTA_ERROR_INVALID, "write a path that starts with /");
    }
    reading->text = g_strdup(text);
    return true;
}

static bool read_list(G_GNUC_UNUSED const AttributeRule *rule, const char *text, Reading *reading,
                      G_GNUC_UNUSED GError **error)
{
    GString *words = g_string_new(NULL);
    int depth = 0; /* a comma in node[1,3] separates nothing */
    for (const char *at = text; *at; at++) {
        depth += (*at == '[') - (*at == ']');
        if (depth > 0 || !strchr(SEPARATORS, *at)) {
            g_string_append_c(words, *at);
        } else if (words->len > 0 && words->str[words->len - 1] != ' ') {
            g_string_append_c(words, ' ');
        }
    }
    reading->text = g_strchomp(g_string_free(words, FALSE));
    return true;
}

static bool find_choice(const char *const *choices, const char *text, int64_t *index,
                        GError **error)
{
    for (*index = 0; choices[*index]; ++*index) {
        if (g_ascii_strcasecmp(choices[*index], text) == 0) {
            return true;
        }
    }
    g_autofree char *all = g_strjoinv(", ", (char **)choices);
    return error_set(error, ROTA_ERROR_INVALID, "the choices are %s", all);
}

static bool read_choice(const AttributeRule *rule, const char *text, Reading *reading,
                        GError **error)
{
    static const char *const truths[] = {"false", "true", NULL};
    const char *const *choices = rule->type == ATTRIBUTE_BOOL ? truths : rule->choices;
    if (!find_choice(choices, text, &reading->number, error)) {
        return false;
    }
    reading->text = g_strdup(choices[reading->number]);
    return true;
}

static bool read_choices(const AttributeRule *rule, const char *text, Reading *reading,
                         GError **error)
{
    g_auto(TextList) words = {0};
    text_list_add_split(&words, text, SEPARATORS);
    WIRE_EACH (word, &words) {
        int64_t index = 0;
        if (!find_choice(rule->choices, *word, &index, error)) {
            return false;
        }
        reading->number |= 1 << index;
    }
    g_auto(TextList) chosen = {0};
    for (int index = 0; rule->choices[index]; index++) {
        if (reading->number & 1 << index) {
            text_list_add(&chosen, rule->choices[index]);
        }
    }
    reading->text = text_list_join(&chosen, " ");
    return true;
}

static bool read_number(const AttributeRule *rule, const char *text, Reading *reading,
                        GError **error)
{
    int least = rule->type == ATTRIBUTE_COUNT ? 0 : -INT32_MAX;
    if (rule->type == ATTRIBUTE_COUNT && g_ascii_strcasecmp(text, "infinity") == 0) {
        *reading = (Reading){UNLIMITED, g_strdup("INFINITY")};
        return true;
    }
    if (!g_ascii_string_to_signed(text, 10, least, INT32_MAX, &reading->number, NULL)) {
        return error_set(error, ROTA_ERROR_INVALID, "write a whole number from %d to %d", least,
                         INT32_MAX);
    }
    reading->text = g_strdup_printf("%" PRId64, reading->number);
    return true;
}

static bool read_decimal(G_GNUC_UNUSED const AttributeRule *rule, const char *text,
                         Reading *reading, GError **error)
{
    char *end = NULL;
    reading->decimal = g_ascii_strtod(text, &end);
    if (*end != '\0' || !(reading->decimal >= 0 && reading->decimal <= INT32_MAX)) {
        return error_set(error, ROTA_ERROR_INVALID, "write a number from 0 to %d", INT32_MAX);
    }
    reading->text = g_strdup_printf("%.15g", reading->decimal);
    return true;
}

static bool read_time(G_GNUC_UNUSED const AttributeRule *rule, const char *text, Reading *reading,
                      GError **error)
{
    if (!units_parse_time(text, &reading->number, error)) {
        return false;
    }
    if (reading->number == 0) {
        return error_set(error, ROTA_ERROR_INVALID, "write a time above 0, or INFINITY");
    }
    reading->text = g_strdup(units_time(reading->number).text);
    return true;
}

static bool read_memory(G_GNUC_UNUSED const AttributeRule *rule, const char *text, Reading *reading,
                        GError **error)
{
    if (!units_parse_memory(text, &reading->number, error)) {
        return false;
    }
    reading->text = g_strdup(units_memory(reading->number).text);
    return true;
}

static const struct {
    bool (*read)(const AttributeRule *rule, const char *text, Reading *reading, GError **error);
    enum { FIELD_TEXT, FIELD_BOOL, FIELD_ENUM, FIELD_NUMBER, FIELD_DECIMAL } field;
} types[] = {
    [ATTRIBUTE_NAME] = {read_text, FIELD_TEXT},
    [ATTRIBUTE_TEXT] = {read_text, FIELD_TEXT},
    [ATTRIBUTE_PATH] = {read_text, FIELD_TEXT},
    [ATTRIBUTE_LIST] = {read_list, FIELD_TEXT},
    [ATTRIBUTE_BOOL] = {read_choice, FIELD_BOOL},
    [ATTRIBUTE_CHOICE] = {read_choice, FIELD_ENUM},
    [ATTRIBUTE_CHOICES] = {read_choices, FIELD_ENUM},
    [ATTRIBUTE_INTEGER] = {read_number, FIELD_NUMBER},
    [ATTRIBUTE_DECIMAL] = {read_decimal, FIELD_DECIMAL},
    [ATTRIBUTE_COUNT] = {read_number, FIELD_NUMBER},
    [ATTRIBUTE_TIME] = {read_time, FIELD_NUMBER},
    [ATTRIBUTE_MEMORY] = {read_memory, FIELD_NUMBER},
};

static const char *find_fallback(const AttributeRule *rule, const AttributeList *fallbacks)
{
    const char *own = fallbacks ? attributes_get(fallbacks, rule->name) : NULL;
    return own ? own : rule->fallback;
}

static bool check_known(const AttributeRule *rules, const AttributeList *attributes, GError **error)
{
    g_auto(TextList) names = {0};
    for (const AttributeRule *rule = rules; rule->name; rule++) {
        text_list_add(&names, rule->name);
    }
    WIRE_EACH (attribute, attributes) {
        if (!text_list_contains(&names, attribute->name)) {
            g_autofree char *all = text_list_join(&names, ", ");
            return error_set(error, ROTA_ERROR_INVALID, "unknown attribute \"%s\"; it may have %s",
                             attribute->name, text_or(all, "none"));
        }
    }
    return true;
}

static bool complete_one(const AttributeRule *rule, const char *text, const char *fallback,
                         AttributeList *complete, GError **error)
{
    if (!text_is_set(text)) {
        attributes_set(complete, rule->name, text_or(fallback, NULL));
        return fallback ||
               error_set(error, ROTA_ERROR_INVALID, "the attribute \"%s\" is needed", rule->name);
    }
    Reading reading = {0};
    if (!types[rule->type].read(rule, text, &reading, error)) {
        g_prefix_error(error, "bad %s \"%s\": ", rule->name, text);
        return false;
    }
    attributes_set(complete, rule->name, text_or(reading.text, text_or(fallback, NULL)));
    g_free(reading.text);
    return true;
}

bool attribute_rules_complete(const AttributeRule *rules, const AttributeList *fallbacks,
                              AttributeList *attributes, GError **error)
{
    if (!check_known(rules, attributes, error)) {
        return false;
    }
    AttributeList complete = {0};
    for (const AttributeRule *rule = rules; rule->name; rule++) {
        if (!complete_one(rule, attributes_get(attributes, rule->name),
                          find_fallback(rule, fallbacks), &complete, error)) {
            wire_clear(WIRE(AttributeList), &complete);
            return false;
        }
    }
    wire_clear(WIRE(AttributeList), attributes);
    *attributes = complete;
    return true;
}

void attribute_rules_shorten(const AttributeRule *rules, const AttributeList *fallbacks,
                             AttributeList *attributes)
{
    for (const AttributeRule *rule = rules; rule->name; rule++) {
        if (g_strcmp0(attributes_get(attributes, rule->name), find_fallback(rule, fallbacks)) ==
            0) {
            attributes_set(attributes, rule->name, NULL);
        }
    }
}

void attribute_rules_read(const AttributeRule *rules, const AttributeList *attributes, void *target)
{
    for (const AttributeRule *rule = rules; rule->name; rule++) {
        const char *text = attributes_get(attributes, rule->name);
        Reading reading = {0};
        if (!text || !types[rule->type].read(rule, text, &reading, NULL)) {
            continue;
        }
        g_free(reading.text);
        void *field = (char *)target + rule->offset;
        switch (types[rule->type].field) {
        case FIELD_TEXT:
            *(const char **)field = text;
            break;
        case FIELD_BOOL:
            *(bool *)field = reading.number;
            break;
        case FIELD_ENUM:
            *(unsigned *)field = reading.number;
            break;
        case FIELD_DECIMAL:
            *(double *)field = reading.decimal;
            break;
        case FIELD_NUMBER:
            *(int64_t *)field = reading.number;
            break;
        }
    }
}
