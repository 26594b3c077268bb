#include "clients/report/print.h"

#include "common/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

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

/* A text as it stands in its cell. */
typedef struct {
    int before; /* spaces */
    const char *text;
    size_t size;
    int after;
    char filler;
    char *escaped; /* the caller frees it */
} Cell;

static inline Cell fit_cell(const char *text, int width, CellStyle style)
{
    Cell cell = {.text = text ? text : "", .filler = ' '};
    while (cell.text[cell.size] >= ' ' && cell.text[cell.size] <= '~') {
        cell.size++;
    }
    int length = (int)cell.size;
    if (cell.text[cell.size] != '\0') {
        cell.text = cell.escaped = text_printable(text);
        cell.size = strlen(cell.text);
        length = (int)g_utf8_strlen(cell.text, -1);
    }
    if (width > 0 && length > width && (style & (CELL_CUT | CELL_CUT_PLUS))) {
        cell.after = (style & CELL_CUT_PLUS) != 0;
        cell.filler = '+';
        cell.size = g_utf8_offset_to_pointer(cell.text, width - cell.after) - cell.text;
    } else {
        *(style & CELL_RIGHT ? &cell.before : &cell.after) = MAX(0, width - length);
    }
    return cell;
}

void print_cell(const char *text, int width, CellStyle style)
{
    Cell cell = fit_cell(text, width, style);
    print_repeated(' ', cell.before);
    fwrite_unlocked(cell.text, 1, cell.size, stdout);
    print_repeated(cell.filler, cell.after);
    g_free(cell.escaped);
}

/* Returns the new bytes, for the caller to fill. */
static inline char *extend(GString *line, size_t size)
{
    if (line->len + size < line->allocated_len) {
        line->len += size;
        line->str[line->len] = '\0';
    } else {
        g_string_set_size(line, line->len + size);
    }
    return line->str + line->len - size;
}

void line_add(GString *line, const char *bytes, size_t size)
{
    memcpy(extend(line, size), bytes, size);
}

static inline void add_padded(GString *line, Cell cell)
{
    size_t size = cell.before + cell.size + cell.after;
    char *room = extend(line, size);
    if (size > cell.size) {
        memset(room, cell.filler, size);
    }
    memcpy(room + cell.before, cell.text, cell.size);
}

void line_add_cell(GString *line, const char *text, int width, CellStyle style)
{
    Cell cell = fit_cell(text, width, style);
    add_padded(line, cell);
    if (cell.escaped) {
        g_free(cell.escaped);
    }
}

/* The last of the digits are the decimals. */
static void add_digits(GString *line, bool is_negative, uint64_t digits, int width, int decimals)
{
    char text[32];
    char *end = text + sizeof text;
    char *start = end;
    for (int place = 0; digits > 0 || place <= decimals; place++, digits /= 10) {
        if (place > 0 && place == decimals) {
            *--start = '.';
        }
        *--start = (char)('0' + digits % 10);
    }
    if (is_negative) {
        *--start = '-';
    }
    int size = (int)(end - start);
    add_padded(line, (Cell){MAX(0, width - size), start, size, MAX(0, -width - size), ' '});
}

void line_add_number(GString *line, int64_t number, int width)
{
    add_digits(line, number < 0, number < 0 ? -(uint64_t)number : (uint64_t)number, width, 0);
}

void line_add_decimal(GString *line, double number, int width, int decimals)
{
    static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5};
    double scaled = (size_t)decimals < G_N_ELEMENTS(scales) ? fabs(number) * scales[decimals] : NAN;
    int64_t whole = scaled < 1e11 ? (int64_t)scaled : 0;
    double past_half = scaled - (double)whole - 0.5;
    /* Only near a tie can the error of that product change how it rounds. */
    if (scaled < 1e11 && fabs(past_half) > 1e-3) {
        add_digits(line, signbit(number), whole + (past_half > 0), width, decimals);
    } else {
        g_string_append_printf(line, "%*.*f", width, decimals, number);
    }
}

void line_print(GString *line)
{
    fwrite_unlocked(line->str, 1, line->len, stdout);
    g_string_truncate(line, 0);
}

void print_expect_much(void)
{
    static char buffer[32768];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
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
    const char *end = text = text_or(text, "");
    while (*end >= ' ' && *end <= '~' && !strchr("<>&'\"", *end)) {
        end++;
    }
    if (*end == '\0') {
        fputs_unlocked(text, stdout);
        return;
    }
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
