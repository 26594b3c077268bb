#include "clients/slurm/status/commands/sheet.h"

#include "common/text.h"

#include <string.h>

void sheet_clear(Sheet *sheet)
{
    wire_clear_TextList(&sheet->fields);
    layout_clear(&sheet->layout);
}

bool take_fields(void *field, const char *value, G_GNUC_UNUSED GError **error)
{
    text_list_add_split(field, value, ", ");
    return true;
}

static bool add_column(Layout *layout, char *text, GError **error)
{
    const FieldTable *table = layout->table;
    const char *name = strsep(&text, "%");
    bool all = g_ascii_strcasecmp(name, "all") == 0;
    for (size_t i = 0; i < table->count && *name; i++) {
        const Field *field = &table->fields[i];
        if (!all && g_ascii_strncasecmp(field->name, name, strlen(name)) != 0) {
            continue;
        }
        int64_t width = text ? MAX(-INT64_MAX, g_ascii_strtoll(text, NULL, 10)) : 0;
        width = width ? width : field->width;
        if (!layout_add(layout, field, ABS(width), width < 0 ? CELL_LEFT : CELL_RIGHT, "", error)) {
            return false;
        }
        if (!all) {
            return true;
        }
    }
    return all || error_set(error, ROTA_ERROR_INVALID, "Invalid field requested: \"%s\"", name);
}

bool sheet_lay_out(Sheet *sheet, const FieldTable *table, const void *context, GError **error)
{
    sheet->layout = (Layout){.table = table, .context = context};
    sheet->delimited |= sheet->ends_delimited;
    WIRE_EACH (field, &sheet->fields) {
        if (!add_column(&sheet->layout, *field, error)) {
            return false;
        }
    }
    return true;
}

void sheet_print_row(Sheet *sheet, const JobRow *row)
{
    sheet_print_item(sheet, row, row_step(row) ? FIELD_OF_JOB : FIELD_OF_STEP);
}

/* Prints the titles if there is no item. */
void sheet_print_item(Sheet *sheet, const void *item, FieldFlags blank)
{
    Layout *layout = &sheet->layout;
    WIRE_EACH (column, layout) {
        const Field *field = column->field;
        const char *text = !item                  ? text_or(field->title, field->name)
                           : field->flags & blank ? ""
                                                  : layout_text(layout, field, item);
        if (!sheet->delimited) {
            print_column(text, column->width, column->style | (item ? CELL_CUT_PLUS : CELL_CUT));
            continue;
        }
        print_text(text);
        if (sheet->ends_delimited || column < layout->val + layout->len - 1) {
            fputs(sheet->delimiter ? sheet->delimiter : "|", stdout);
        }
    }
    putchar('\n');
}

void sheet_print_header(Sheet *sheet)
{
    if (sheet->no_header) {
        return;
    }
    sheet_print_item(sheet, NULL, 0);
    if (!sheet->delimited) {
        WIRE_EACH (column, &sheet->layout) {
            print_repeated('-', column->width);
            putchar(' ');
        }
        putchar('\n');
    }
}

void sheet_print_names(const FieldTable *table)
{
    for (size_t i = 0; i < table->count; i++) {
        printf("%-19s%c", table->fields[i].name, i % 4 == 3 || i + 1 == table->count ? '\n' : ' ');
    }
}
