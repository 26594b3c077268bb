#include "clients/report/print.h"

#include "common/text.h"

#include <inttypes.h>
#include <time.h>

static bool is_plain(const char *text)
{
    while (*text >= ' ' && *text <= '~') {
        text++;
    }
    return *text == '\0';
}

void print_repeated(char character, int count)
{
    while (count-- > 0) {
        putchar_unlocked(character);
    }
}

void print_rule(char character, int count)
{
    print_repeated(character, count);
    putchar('\n');
}

void print_cell(const char *text, int width, CellStyle style)
{
    text = text_or(text, "");
    g_autofree char *escaped = is_plain(text) ? NULL : text_printable(text);
    text = escaped ? escaped : text;

    int length = (int)g_utf8_strlen(text, -1);
    if (width > 0 && length > width && (style & (CELL_CUT | CELL_CUT_PLUS))) {
        bool plus = style & CELL_CUT_PLUS;
        fwrite_unlocked(text, 1, g_utf8_offset_to_pointer(text, width - plus) - text, stdout);
        print_repeated('+', plus);
        return;
    }
    print_repeated(' ', style & CELL_RIGHT ? width - length : 0);
    fputs_unlocked(text, stdout);
    print_repeated(' ', style & CELL_RIGHT ? 0 : width - length);
}

void print_column(const char *text, int width, CellStyle style)
{
    print_cell(text, width, style);
    putchar_unlocked(' ');
}

Brief brief(const char *format, ...)
{
    Brief result;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

Brief brief_time(const char *format, int64_t time_ms)
{
    Brief result = {""};
    time_t seconds = time_ms / 1000;
    struct tm parts;
    /* Unlike localtime(), this reads the time zone only once. */
    if (localtime_r(&seconds, &parts)) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        strftime(result.text, sizeof result.text, format, &parts);
#pragma GCC diagnostic pop
    }
    return result;
}

Brief brief_exact_time(int64_t time_ms)
{
    return brief("%s.%03d", brief_time(TIME_ISO, time_ms).text, (int)(time_ms % 1000));
}

static void print_markup(const char *text, bool keeps_apostrophes)
{
    g_autofree char *shown = text_printable(text);
    g_autofree char *escaped = g_markup_escape_text(shown, -1);
    g_autoptr(GString) markup = g_string_new(escaped);
    /* Valid UTF-8, but no characters of XML. */
    g_string_replace(markup, "\xef\xbf\xbe", "\\xef\\xbf\\xbe", 0);
    g_string_replace(markup, "\xef\xbf\xbf", "\\xef\\xbf\\xbf", 0);
    if (keeps_apostrophes) {
        g_string_replace(markup, "&apos;", "'", 0);
    }
    fputs(markup->str, stdout);
}

static int indent_of(const Xml *xml, bool is_leaf)
{
    if (xml->is_flat && xml->depth > 0) {
        return is_leaf ? 3 : 1;
    }
    return 2 * xml->depth;
}

/* All of the tag but its end. */
static void print_start_tag(const Xml *xml, const char *tag, const char *const *attributes,
                            bool is_leaf)
{
    char quote = xml->is_flat ? '\'' : '"';
    printf("%*s<%s", indent_of(xml, is_leaf), "", tag);
    for (; attributes && *attributes; attributes += 2) {
        printf(" %s=%c", attributes[0], quote);
        print_markup(attributes[1], false);
        putchar(quote);
    }
}

void xml_open(Xml *xml, const char *tag, const char *const *attributes)
{
    g_assert(xml->depth < (int)G_N_ELEMENTS(xml->open));
    if (xml->sink) {
        xml->sink->open(xml->sink_data, tag, attributes);
    } else {
        fputs(xml->depth == 0 ? "<?xml version='1.0'?>\n" : "", stdout);
        print_start_tag(xml, tag, attributes, false);
        printf("%s>\n", xml->depth == 0 ? text_or(xml->root_markup, "") : "");
    }
    xml->open[xml->depth++] = tag;
}

void xml_close(Xml *xml)
{
    xml->depth--;
    if (xml->sink) {
        xml->sink->close(xml->sink_data);
    } else {
        printf("%*s</%s>\n", indent_of(xml, false), "", xml->open[xml->depth]);
    }
}

static void put_leaf(Xml *xml, const char *tag, const char *const *attributes, const char *text,
                     LeafKind kind)
{
    if (xml->sink) {
        xml->sink->leaf(xml->sink_data, tag, attributes, text, kind);
        return;
    }
    print_start_tag(xml, tag, attributes, true);
    putchar('>');
    print_markup(text, xml->is_flat);
    printf("</%s>\n", tag);
}

void xml_leaf(Xml *xml, const char *tag, const char *const *attributes, const char *text)
{
    put_leaf(xml, tag, attributes, text, LEAF_ITEM);
}

void xml_text(Xml *xml, const char *tag, const char *text)
{
    put_leaf(xml, tag, NULL, text, LEAF_TEXT);
}

void xml_number(Xml *xml, const char *tag, int64_t number)
{
    put_leaf(xml, tag, NULL, brief("%" PRId64, number).text, LEAF_NUMBER);
}

void xml_decimal(Xml *xml, const char *tag, double number, int decimals)
{
    put_leaf(xml, tag, NULL, brief("%.*f", decimals, number).text, LEAF_NUMBER);
}

/* Univa's JSON has milliseconds. */
void xml_time(Xml *xml, const char *tag, int64_t time_ms)
{
    xml_text(xml, tag,
             (xml->sink ? brief_exact_time(time_ms) : brief_time(TIME_ISO, time_ms)).text);
}

void xml_each(Xml *xml, const char *tag, const TextList *texts)
{
    WIRE_EACH (text, texts) {
        xml_leaf(xml, tag, NULL, *text);
    }
}

void xml_empty(Xml *xml, const char *tag, const char *const *attributes)
{
    g_assert(!xml->sink);
    print_start_tag(xml, tag, attributes, true);
    puts("/>");
}
