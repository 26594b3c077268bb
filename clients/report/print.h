/* print.h - users' text on standard output, as columns or as XML, without its control characters.
 */
#pragma once

#include "common/wire.h"

#include <stdio.h>

typedef enum {
    CELL_LEFT = 0,
    CELL_RIGHT = 1,
    CELL_CUT = 2,      /* drop what does not fit */
    CELL_CUT_PLUS = 4, /* and end what was cut with a + */
} CellStyle;

/* Pads to a width in characters. With a width of 0 nothing is cut. */
void print_cell(const char *text, int width, CellStyle style);

static inline void print_text(const char *text)
{
    print_cell(text, 0, CELL_LEFT);
}

/* A cell and the space that follows it. */
void print_column(const char *text, int width, CellStyle style);

/* These append to a line in memory. Over thousands of lines that is far quicker than printf(). */
void line_add(GString *line, const char *bytes, size_t size);
void line_add_cell(GString *line, const char *text, int width, CellStyle style);
void line_add_number(GString *line, int64_t number, int width);               /* "%*d" */
void line_add_decimal(GString *line, double number, int width, int decimals); /* "%*.*f" */

/* Prints the line, and empties it. */
void line_print(GString *line);

/* Gives standard output a buffer that fits a long listing, before anything is printed. */
void print_expect_much(void);

void print_repeated(char character, int count);

/* A line of one character. */
void print_rule(char character, int count);

/* A short text that is returned by value, so that it can stand in a call's arguments. */
typedef struct {
    char text[48];
} Brief;

Brief brief(const char *format, ...) G_GNUC_PRINTF(1, 2);

#define TIME_ISO "%Y-%m-%dT%H:%M:%S"
#define TIME_IN_WORDS "%a %b %e %H:%M:%S %Y"

/* Local time, in a format of strftime(). */
Brief brief_time(const char *format, int64_t time_ms);

/* TIME_ISO with milliseconds. */
Brief brief_exact_time(int64_t time_ms);

typedef enum { LEAF_TEXT, LEAF_NUMBER, LEAF_ITEM /* one of any number with its tag */ } LeafKind;

/* Takes a document's elements in place of standard output. */
typedef struct {
    void (*open)(void *data, const char *tag, const char *const *attributes);
    void (*close)(void *data);
    void (*leaf)(void *data, const char *tag, const char *const *attributes, const char *text,
                 LeafKind kind);
} XmlSink;

/* An XML document that is being printed. It may start zeroed. */
typedef struct {
    const char *root_markup; /* follows the name in the first tag */
    bool is_flat;            /* qhost's layout: two depths of indent, and single quotes */
    const XmlSink *sink;
    void *sink_data;
    const char *open[10];
    int depth;
} Xml;

/* Grid Engine's documents name their schemas, and qquota's is also its namespace. */
#define GRIDENGINE_SOURCES "http://arc.liv.ac.uk/repos/darcs/sge/source"
#define GRIDENGINE_SCHEMA(name)                                                                    \
    " xmlns:xsd=\"" GRIDENGINE_SOURCES "/dist/util/resources/schemas/" name ".xsd\""

/* `attributes` is names and values in turn, up to a NULL, or is NULL itself. */
#define XML_ATTRIBUTES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The first element also prints the declaration. The tag must last until xml_close(). */
void xml_open(Xml *xml, const char *tag, const char *const *attributes);
void xml_close(Xml *xml);
void xml_leaf(Xml *xml, const char *tag, const char *const *attributes, const char *text);
void xml_text(Xml *xml, const char *tag, const char *text);
void xml_number(Xml *xml, const char *tag, int64_t number);
void xml_decimal(Xml *xml, const char *tag, double number, int decimals);
void xml_time(Xml *xml, const char *tag, int64_t time_ms);
void xml_each(Xml *xml, const char *tag, const TextList *texts);

/* An element with no content, in one tag. */
void xml_empty(Xml *xml, const char *tag, const char *const *attributes);
