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

static void print_markup(const char *text)
{
    g_autofree char *shown = text_printable(text);
    g_autofree char *escaped = g_markup_escape_text(shown, -1);
    g_autoptr(GString) markup = g_string_new(escaped);
    /* Valid UTF-8, but no characters of XML. */
    g_string_replace(markup, "\xef\xbf\xbe", "\\xef\\xbf\\xbe", 0);
    g_string_replace(markup, "\xef\xbf\xbf", "\\xef\\xbf\\xbf", 0);
    fputs(markup->str, stdout);
}

static void print_start_tag(const Xml *xml, const char *tag, const char *const *attributes)
{
    printf("%*s<%s", 2 * xml->depth, "", tag);
    for (; attributes && *attributes; attributes += 2) {
        printf(" %s=\"", attributes[0]);
        print_markup(attributes[1]);
        putchar('"');
    }
    putchar('>');
}

void xml_open(Xml *xml, const char *tag, const char *const *attributes)
{
    g_assert(xml->depth < (int)G_N_ELEMENTS(xml->open));
    if (xml->depth == 0) {
        puts("<?xml version='1.0'?>");
    }
    print_start_tag(xml, tag, attributes);
    putchar('\n');
    xml->open[xml->depth++] = tag;
}

void xml_close(Xml *xml)
{
    xml->depth--;
    printf("%*s</%s>\n", 2 * xml->depth, "", xml->open[xml->depth]);
}

void xml_leaf(Xml *xml, const char *tag, const char *const *attributes, const char *text)
{
    print_start_tag(xml, tag, attributes);
    print_markup(text);
    printf("</%s>\n", tag);
}

void xml_text(Xml *xml, const char *tag, const char *text)
{
    xml_leaf(xml, tag, NULL, text);
}

void xml_number(Xml *xml, const char *tag, int64_t number)
{
    xml_text(xml, tag, brief("%" PRId64, number).text);
}
