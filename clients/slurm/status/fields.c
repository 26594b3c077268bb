#include "clients/slurm/status/fields.h"

#include "common/text.h"

#include <string.h>

enum { DEFAULT_WIDTH = 20, MAX_WIDTH = 65536 };

#define RECORD_BREAK "\n   "

void layout_clear(Layout *layout)
{
    WIRE_EACH (column, layout) {
        g_free(column->suffix);
        g_string_free(column->shown, TRUE);
    }
    g_free(layout->val);
    if (layout->line) {
        g_string_free(layout->line, TRUE);
    }
    if (layout->scratch) {
        g_string_free(layout->scratch, TRUE);
    }
}

bool layout_add(Layout *layout, const Field *field, int64_t width, CellStyle style,
                const char *suffix, GError **error)
{
    if (width > MAX_WIDTH) {
        return error_set(error, ROTA_ERROR_LIMIT, "the width of %s is over the limit of %d",
                         field->name, MAX_WIDTH);
    }
    *WIRE_PUSH(layout) = (Column){field, (int)width, style, g_strdup(suffix), g_string_new(NULL)};
    return true;
}

/* Finds a field by its name, or by its letter if the name is NULL. */
static const Field *find_field(const FieldTable *table, char letter, const char *name)
{
    for (const Field *field = table->fields; field < table->fields + table->count; field++) {
        if (name ? g_ascii_strcasecmp(field->name, name) == 0 : letter && field->letter == letter) {
            return field;
        }
    }
    return NULL;
}

/* Reads [.][WIDTH], and returns what follows. */
static const char *parse_width(const char *text, int64_t *width, CellStyle *style)
{
    char *end = NULL;
    *style = *text == '.' ? CELL_CUT | CELL_RIGHT : CELL_CUT;
    text += *text == '.' || *text == '-';
    *width = g_ascii_isdigit(*text) ? g_ascii_strtoll(text, &end, 10) : 0;
    return end ? end : text;
}

static bool refuse_field(const Layout *layout, const char *name, GError **error)
{
    return error_set(error, ROTA_ERROR_INVALID,
                     "Invalid %s format specification: %s; --help lists the fields",
                     layout->table->subject, name);
}

static void add_all_letters(Layout *layout)
{
    const FieldTable *table = layout->table;
    for (const Field *field = table->fields; field < table->fields + table->count; field++) {
        if (field->letter) {
            layout_add(layout, field, 0, CELL_LEFT, "|", NULL);
        }
    }
    layout->val[layout->len - 1].suffix[0] = '\0';
}

bool layout_parse_letters(Layout *layout, const char *format, GError **error)
{
    if (g_ascii_strcasecmp(format, "%all") == 0) {
        add_all_letters(layout);
        return true;
    }
    g_auto(GStrv) pieces = g_strsplit(format, "%", -1);
    layout_add(layout, NULL, 0, CELL_LEFT, text_or(pieces[0], ""), NULL);
    for (char **piece = pieces + (pieces[0] != NULL); *piece; piece++) {
        if (**piece == '\0') {
            continue;
        }
        int64_t width = 0;
        CellStyle style = CELL_LEFT;
        const char *letter = parse_width(*piece, &width, &style);
        const Field *field = find_field(layout->table, *letter, NULL);
        if (!field) {
            return refuse_field(layout, brief("%.1s", letter).text, error);
        }
        if (!layout_add(layout, field, width, style, letter + 1, error)) {
            return false;
        }
    }
    return true;
}

bool layout_parse_names(Layout *layout, const char *format, GError **error)
{
    if (g_ascii_strcasecmp(format, "all") == 0) {
        add_all_letters(layout);
        return true;
    }
    g_auto(TextList) pieces = {0};
    text_list_add_split(&pieces, format, ",");
    WIRE_EACH (piece, &pieces) {
        char *rest = *piece;
        const char *name = g_strstrip(strsep(&rest, ":"));
        /* Open OnDemand passes "-O ,nodehost" as one word. */
        if (!*name && !rest) {
            continue;
        }
        int64_t width = DEFAULT_WIDTH;
        CellStyle style = CELL_CUT;
        const char *suffix = rest ? parse_width(rest, &width, &style) : "";
        const Field *field = find_field(layout->table, 0, name);
        if (!field) {
            return refuse_field(layout, name, error);
        }
        if (!layout_add(layout, field, width, style, suffix, error)) {
            return false;
        }
    }
    return true;
}

const char *layout_text(Layout *layout, const Field *field, const void *item)
{
    layout->scratch = layout->scratch ? g_string_truncate(layout->scratch, 0) : g_string_new(NULL);
    if (field->fact != NO_FACT) {
        layout->table->write(layout->context, item, field->fact, layout->scratch);
    }
    return text_or(layout->scratch->str, field->absent);
}

static bool repeats(const FieldTable *table, const Field *field, const void *item,
                    const void *previous)
{
    return previous && (!field || (table->share && table->share(item, previous, field->fact)));
}

static void show(Layout *layout, const Column *column, const void *item)
{
    const Field *field = column->field;
    g_string_truncate(column->shown, 0);
    if (field && item) {
        line_add_cell(column->shown, layout_text(layout, field, item), column->width,
                      field->flags & FIELD_NEVER_CUT ? column->style & ~CELL_CUT : column->style);
    } else if (field) {
        line_add_cell(column->shown, field->title, column->width, column->style);
    }
    line_add(column->shown, column->suffix, strlen(column->suffix));
}

void layout_print_after(Layout *layout, const void *item, const void *previous)
{
    GString *line = layout->line = layout->line ? layout->line : g_string_new(NULL);
    WIRE_EACH (column, layout) {
        if (!repeats(layout->table, column->field, item, previous)) {
            show(layout, column, item);
        }
        line_add(line, column->shown->str, column->shown->len);
    }
    line_print(g_string_append_c(line, '\n'));
}

void layout_print(Layout *layout, const void *item)
{
    layout_print_after(layout, item, NULL);
}

typedef struct {
    int64_t number;
    const char *text;
} SortKey;

struct Sorter {
    Layout order;          /* the columns that keys come from; a width of -1 reverses one */
    LIST_OF(SortKey) keys; /* a row of them for each item */
    GStringChunk *texts;
    IdList ranks;
    bool in_order;
};

static int compare_items(const void *one, const void *other, void *data)
{
    const Sorter *sorter = data;
    const size_t width = sorter->order.len;
    for (size_t i = 0; i < width; i++) {
        const SortKey *first = &sorter->keys.val[*(const guint *)one * width + i];
        const SortKey *second = &sorter->keys.val[*(const guint *)other * width + i];
        int order = (first->number > second->number) - (first->number < second->number);
        if (order == 0 && first->text != second->text) {
            order = text_compare_naturally(first->text, second->text);
        }
        if (order != 0) {
            return order * sorter->order.val[i].width;
        }
    }
    return 0;
}

static bool parse_order(Layout *order, const char *text, GError **error)
{
    g_auto(TextList) keys = {0};
    text_list_add_split(&keys, text, ",");
    WIRE_EACH (key, &keys) {
        const char *name = *key + strspn(*key, "+-#");
        const Field *field = find_field(order->table, *name, strlen(name) > 1 ? name : NULL);
        if (!field) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "Invalid sort specification: %s; --help lists the fields", *key);
        }
        layout_add(order, field, **key == '-' ? -1 : 1, CELL_LEFT, NULL, NULL);
    }
    return true;
}

Sorter *sorter_new(const Layout *layout, const char *order, GError **error)
{
    g_autoptr(Sorter) sorter = g_new(Sorter, 1);
    *sorter = (Sorter){{layout->table, layout->context, .scratch = g_string_new(NULL)},
                       .texts = g_string_chunk_new(4096),
                       .in_order = true};
    return parse_order(&sorter->order, order, error) ? g_steal_pointer(&sorter) : NULL;
}

void sorter_free(Sorter *sorter)
{
    if (sorter) {
        layout_clear(&sorter->order);
        g_free(sorter->keys.val);
        g_string_chunk_free(sorter->texts);
        g_free(sorter->ranks.val);
        g_free(sorter);
    }
}

void sorter_add(Sorter *sorter, const void *item, const void *previous)
{
    const Layout *order = &sorter->order;
    WIRE_EACH (column, order) {
        SortKey *key = WIRE_PUSH(&sorter->keys);
        if (repeats(order->table, column->field, item, previous)) {
            *key = *(key - order->len);
        } else {
            key->number = order->table->write(order->context, item, column->field->fact,
                                              g_string_truncate(order->scratch, 0));
            key->text = g_string_chunk_insert_const(sorter->texts, order->scratch->str);
        }
    }
    uint32_t *rank = WIRE_PUSH(&sorter->ranks);
    *rank = sorter->ranks.len - 1;
    sorter->in_order =
        sorter->in_order && (*rank == 0 || compare_items(rank - 1, rank, sorter) <= 0);
}

const IdList *sorter_sort(Sorter *sorter)
{
    if (!sorter->in_order) {
        g_qsort_with_data(sorter->ranks.val, (int)sorter->ranks.len, sizeof(uint32_t),
                          compare_items, sorter);
    }
    return &sorter->ranks;
}

bool layout_sort(const Layout *layout, const char *order, void *items, guint count, size_t size,
                 GError **error)
{
    g_autoptr(Sorter) sorter = sorter_new(layout, order, error);
    if (!sorter) {
        return false;
    }
    g_autofree char *unsorted = g_memdup2(items, count * size);
    for (guint i = 0; i < count; i++) {
        sorter_add(sorter, unsorted + i * size, i > 0 ? unsorted + (i - 1) * size : NULL);
    }
    const IdList *ranks = sorter_sort(sorter);
    for (guint i = 0; i < count; i++) {
        memcpy((char *)items + i * size, unsorted + ranks->val[i] * size, size);
    }
    return true;
}

void fields_print_help(const FieldTable *table)
{
    printf("\nFields of a %s, by letter for --format and --sort, and by name for --Format:",
           table->subject);
    for (size_t i = 0; i < table->count; i++) {
        const Field *field = &table->fields[i];
        printf("%s%2s %-20s", i % 4 ? " " : "\n  ",
               field->letter ? brief("%%%c", field->letter).text : "", field->name);
    }
    putchar('\n');
}

void fields_print(const FieldTable *table, const void *context, const void *item, RecordStyle style)
{
    g_auto(Layout) layout = {.table = table, .context = context};
    for (const Field *field = table->fields; field < table->fields + table->count; field++) {
        bool is_shown = style & RECORD_DETAILED || !(field->flags & FIELD_DETAIL);
        g_autofree char *text = is_shown ? g_strdup(layout_text(&layout, field, item)) : NULL;
        for (char *rest = text; rest;) {
            if (style & RECORD_ONE_LINE && g_str_has_prefix(field->name, RECORD_BREAK)) {
                printf(" %s", field->name + strlen(RECORD_BREAK));
            } else {
                fputs(field->name, stdout);
            }
            print_text(strsep(&rest, field->flags & FIELD_LINES ? "\n" : ""));
        }
    }
}

void fields_print_record(const FieldTable *table, const void *context, const void *item,
                         RecordStyle style)
{
    fields_print(table, context, item, style);
    fputs(style & RECORD_ONE_LINE ? "\n" : "\n\n", stdout);
}
