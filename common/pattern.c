#include "common/pattern.h"

#include <fnmatch.h>
#include <string.h>

enum { MAX_DEPTH = 32, MAX_LENGTH = 4096 };

typedef struct {
    const char *at;
    const TextList *texts;
    int flags;
    const char *fault;
} Parser;

static bool parse_or(Parser *parser, int depth);

static bool take(Parser *parser, char wanted)
{
    parser->at += strspn(parser->at, " ");
    if (parser->fault || *parser->at != wanted) {
        return false;
    }
    parser->at++;
    return true;
}

static size_t wildcard_length(const char *at)
{
    size_t length = 0;
    while (at[length] && !strchr("|&()", at[length])) {
        const char *close = at[length] == '[' ? strchr(at + length, ']') : NULL;
        length = close ? (size_t)(close - at) + 1 : length + 1;
    }
    return length;
}

static bool parse_wildcard(Parser *parser)
{
    size_t length = wildcard_length(parser->at);
    g_autofree char *wildcard = g_strchomp(g_strndup(parser->at, length));
    parser->at += length;
    if (length == 0 && !parser->fault) {
        parser->fault = "an operator lacks its word";
    }
    WIRE_EACH (text, parser->texts) {
        if (fnmatch(wildcard, *text, parser->flags) == 0) {
            return true;
        }
    }
    return false;
}

static bool parse_term(Parser *parser, int depth)
{
    if (depth > MAX_DEPTH) {
        parser->fault = "it nests deeper than the limit of 32";
        return false;
    }
    if (take(parser, '!')) {
        return !parse_term(parser, depth + 1);
    }
    if (!take(parser, '(')) {
        return parse_wildcard(parser);
    }
    bool value = parse_or(parser, depth + 1);
    if (!take(parser, ')') && !parser->fault) {
        parser->fault = "a bracket is not closed";
    }
    return value;
}

static bool parse_and(Parser *parser, int depth)
{
    bool value = parse_term(parser, depth);
    while (take(parser, '&')) {
        value = parse_term(parser, depth) && value;
    }
    return value;
}

static bool parse_or(Parser *parser, int depth)
{
    bool value = parse_and(parser, depth);
    while (take(parser, '|')) {
        value = parse_and(parser, depth) || value;
    }
    return value;
}

static bool evaluate(Parser *parser)
{
    if (strlen(parser->at) > MAX_LENGTH) {
        parser->fault = "it is longer than the limit of 4096 bytes";
        return false;
    }
    bool value = parse_or(parser, 0);
    if (*parser->at != '\0' && !parser->fault) {
        parser->fault = "a bracket is out of place";
    }
    return value && !parser->fault;
}

bool pattern_check(const char *pattern, GError **error)
{
    Parser parser = {.at = pattern, .texts = &(TextList){0}};
    evaluate(&parser);
    return !parser.fault || error_set(error, ROTA_ERROR_INVALID, "bad pattern \"%.100s\": %s",
                                      pattern, parser.fault);
}

bool pattern_is_plain(const char *pattern)
{
    return !strpbrk(pattern, "*?[|&!()\\ \t\n\v\f\r");
}

static bool match(const char *pattern, const char *text, int flags)
{
    if (pattern_is_plain(pattern)) {
        return (flags & FNM_CASEFOLD ? g_ascii_strcasecmp : strcmp)(pattern, text) == 0;
    }
    char *only = (char *)text;
    return g_str_equal(pattern, text) ||
           evaluate(&(Parser){.at = pattern, .texts = &(TextList){1, &only}, .flags = flags});
}

bool pattern_match(const char *pattern, const char *text)
{
    return match(pattern, text, 0);
}

bool pattern_match_any_case(const char *pattern, const char *text)
{
    return match(pattern, text, FNM_CASEFOLD);
}

bool pattern_match_list(const TextList *patterns, const char *text)
{
    WIRE_EACH (pattern, patterns) {
        if (pattern_match(*pattern, text)) {
            return true;
        }
    }
    return false;
}

bool pattern_match_set(const char *pattern, const TextList *texts)
{
    return evaluate(&(Parser){.at = pattern, .texts = texts});
}
