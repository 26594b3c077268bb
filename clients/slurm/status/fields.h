/* fields.h - output that a format string chooses, column by column, from a table of fields. */
#pragma once

#include "clients/report/print.h"
#include "common/error.h"
#include "common/wire.h"

/* Appends one fact about an item, or nothing if it has none. Returns a number to sort by, before
 * the text. */
typedef int64_t FactWriter(const void *context, const void *item, int fact, GString *text);

/* The fact of a field that always shows its `absent` text. */
enum { NO_FACT = 0 };

typedef enum {
    FIELD_NEVER_CUT = 1 << 0,
    FIELD_OF_JOB = 1 << 1,  /* blank in a step's row */
    FIELD_OF_STEP = 1 << 2, /* blank in a job's row */
    FIELD_LINES = 1 << 3,   /* in a record, its name stands before each line of its text */
    FIELD_DETAIL = 1 << 4,  /* in a record only on request */
} FieldFlags;

typedef struct {
    const char *name;
    int fact;
    const char *absent; /* shown when there is no text */
    char letter;
    const char *title;
    int width; /* the default; below 0 to align left */
    FieldFlags flags;
} Field;

typedef struct {
    const char *subject; /* for messages: job or node */
    FactWriter *write;
    const Field *fields;
    size_t count;
    /* If given, it tells quickly of some items that they have the same fact. */
    bool (*share)(const void *one, const void *other, int fact);
} FieldTable;

typedef struct {
    const Field *field; /* NULL for nothing but the suffix */
    int width;
    CellStyle style;
    char *suffix;
    GString *shown; /* in the last line, with the suffix */
} Column;

/* Set `table` and `context`, and leave the rest zeroed. */
typedef struct {
    const FieldTable *table;
    const void *context;
    Column *val;
    guint len;
    GString *scratch;
    GString *line;
} Layout;

void layout_clear(Layout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Layout, layout_clear)

/* Adds a column. Fails for a width past the limit. */
bool layout_add(Layout *layout, const Field *field, int64_t width, CellStyle style,
                const char *suffix, GError **error);

/* Reads "%.8j %u" or "%all". */
bool layout_parse_letters(Layout *layout, const char *format, GError **error);

/* Reads "Name:.8,UserName". */
bool layout_parse_names(Layout *layout, const char *format, GError **error);

/* The field's text for an item, which lasts until the next call. */
const char *layout_text(Layout *layout, const Field *field, const void *item);

/* Prints an item's line, or the titles for NULL. */
void layout_print(Layout *layout, const void *item);

/* The same, but quicker. `previous` is the item of the last line, unchanged, or NULL. */
void layout_print_after(Layout *layout, const void *item, const void *previous);

/* Finds the order of items that need not last. It keeps that of equals. */
typedef struct Sorter Sorter;

/* `order` is a list of letters such as "P,-t". */
Sorter *sorter_new(const Layout *layout, const char *order, GError **error);
void sorter_free(Sorter *sorter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sorter, sorter_free)

/* `previous` is the item that was added last, unchanged, or NULL. */
void sorter_add(Sorter *sorter, const void *item, const void *previous);

/* The items in order, each as the count of those that were added before it. */
const IdList *sorter_sort(Sorter *sorter);

/* Sorts an array in that way. */
bool layout_sort(const Layout *layout, const char *order, void *items, guint count, size_t size,
                 GError **error);

/* Lists the letters and names, for --help. */
void fields_print_help(const FieldTable *table);

typedef enum { RECORD_ONE_LINE = 1 << 0, RECORD_DETAILED = 1 << 1 } RecordStyle;

/* Prints fields whose names are the text before each value, as in "\n   UserId=". A field with no
 * text and no `absent` is left out. */
void fields_print(const FieldTable *table, const void *context, const void *item,
                  RecordStyle style);

/* The same, and what ends a record. */
void fields_print_record(const FieldTable *table, const void *context, const void *item,
                         RecordStyle style);
