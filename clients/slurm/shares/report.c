#include "clients/slurm/shares/report.h"

#include "common/text.h"

#include <pwd.h>
#include <string.h>

enum { RULE_WIDTH = 80, TREE_WIDTH = 20, PERCENT_WIDTH = 9, BIN_WIDTH = 13 };

enum {
    LINE_ACCOUNT = NO_FACT + 1,
    LINE_USER,
    LINE_FULL_NAME,
    LINE_TRES,
    LINE_CAPACITY,
    LINE_PORTION,
    LINE_USED, /* this and all after it are times */
    LINE_IDLE,
    LINE_EXCESS,
    LINE_OFFERED,
    LINE_UNRECORDED,
    LINE_BINS,
};

static int64_t write_time(GString *text, const Unit *unit, double seconds, double whole)
{
    if (unit->seconds) {
        g_string_append_printf(text, "%.0f", seconds / unit->seconds);
    }
    if (unit->with_percent) {
        g_string_append_printf(text, unit->seconds ? "(%.2f%%)" : "%.2f%%",
                               whole > 0 ? 100 * seconds / whole : 0);
    }
    return 0;
}

static int64_t write_full_name(GString *text, const char *user)
{
    const struct passwd *entry = user ? getpwnam(user) : NULL;
    const char *name = entry ? text_or(entry->pw_gecos, "") : "";
    g_string_append_len(text, name, (gssize)strcspn(name, ","));
    return 0;
}

static int64_t write_fact(const void *context, const void *item, int fact, GString *text)
{
    const Sreport *report = context;
    const Line *line = item;
    switch (fact) {
    case LINE_ACCOUNT:
        g_string_append_printf(text, "%*s%s", report->as_tree ? line->indent : 0, "",
                               text_or(line->account, ""));
        return 0;
    case LINE_USER:
        return write_text(text, line->user);
    case LINE_FULL_NAME:
        return write_full_name(text, line->user);
    case LINE_TRES:
        return write_text(text, report->ledger.tres.val[line->tres]);
    case LINE_CAPACITY:
        return write_number(text,
                            line->account ? 0 : (int64_t)report->ledger.capacity.of[line->tres]);
    case LINE_PORTION:
        return write_text(text, brief("%.2f%%", 100 * line->portion).text);
    case LINE_USED:
        return write_time(text, report->unit, line->used, line->whole);
    case LINE_IDLE:
        return write_time(text, report->unit, MAX(0, line->whole - line->used), line->whole);
    case LINE_EXCESS:
        return write_time(text, report->unit, MAX(0, line->used - line->whole), line->whole);
    case LINE_OFFERED:
        return write_time(text, report->unit, line->whole, line->whole);
    case LINE_UNRECORDED:
        return write_time(text, report->unit, 0, 0);
    default:
        return report->counts_jobs
                   ? write_number(text, (int64_t)line->bins[fact - LINE_BINS])
                   : write_time(text, report->unit, line->bins[fact - LINE_BINS], line->whole);
    }
}

static const Field fields[] = {
    {"Accounts", LINE_ACCOUNT, "", 0, "Account", 15},
    {"Allocated", LINE_USED, "", 0, NULL, 8},
    {"Clusters", NO_FACT, CLUSTER_NAME, 0, "Cluster", 9},
    {"Count", LINE_CAPACITY, "", 0, "TRES Count", 10},
    {"Down", LINE_UNRECORDED, "", 0, NULL, 8},
    {"Energy", LINE_UNRECORDED, "", 0, NULL, 8},
    {"Idle", LINE_IDLE, "", 0, NULL, 8},
    {"Login", LINE_USER, "", 0, NULL, 9},
    {"Overcommitted", LINE_EXCESS, "", 0, "Over Comm", 8},
    {"Planned", LINE_UNRECORDED, "", 0, NULL, 8},
    {"PlannedDown", LINE_UNRECORDED, "", 0, "PLND Down", 8},
    {"Proper", LINE_FULL_NAME, "", 0, "Proper Name", 15},
    {"Reported", LINE_OFFERED, "", 0, NULL, 8},
    {"Reserved", LINE_UNRECORDED, "", 0, "Planned", 8},
    {"TresCount", LINE_CAPACITY, "", 0, "TRES Count", 10},
    {"TresName", LINE_TRES, "", 0, "TRES Name", 14},
    {"Used", LINE_USED, "", 0, NULL, 8},
};

static const FieldTable table = {"report", write_fact, fields, G_N_ELEMENTS(fields)};

void report_print_fields(void)
{
    sheet_print_names(&table);
}

/* A number is never cut: its column grows. */
static void fit_column(Sreport *report, Column *column)
{
    const Field *field = column->field;
    if (field->fact == LINE_ACCOUNT && report->as_tree && column->width == field->width) {
        column->width = TREE_WIDTH;
        column->style = CELL_LEFT;
    }
    if (field->fact < LINE_USED) {
        return;
    }
    if (report->unit->seconds && report->unit->with_percent && column->width == field->width) {
        column->width += PERCENT_WIDTH;
    }
    WIRE_EACH (line, &report->lines) {
        int length = (int)strlen(layout_text(&report->sheet.layout, field, line));
        column->width = MAX(column->width, length);
    }
}

bool report_print(Sreport *report, const char *heading, GError **error)
{
    static const Field portion = {"% of cluster", LINE_PORTION, "", 0, NULL, 12};
    Sheet *sheet = &report->sheet;
    if (!sheet_lay_out(sheet, &table, report, error)) {
        return false;
    }
    g_autofree Field *bins = g_new(Field, report->bin_titles.len);
    for (guint i = 0; i < report->bin_titles.len; i++) {
        bins[i] = (Field){report->bin_titles.val[i], LINE_BINS + (int)i, "", .width = BIN_WIDTH};
        layout_add(&sheet->layout, &bins[i], BIN_WIDTH, CELL_RIGHT, "", NULL);
    }
    if (report->ledger.by_size) {
        layout_add(&sheet->layout, &portion, portion.width, CELL_RIGHT, "", NULL);
    }
    WIRE_EACH (column, &sheet->layout) {
        fit_column(report, column);
    }
    if (!sheet->no_header) {
        print_rule('-', RULE_WIDTH);
        fputs(heading, stdout);
        print_rule('-', RULE_WIDTH);
    }
    sheet_print_header(sheet);
    WIRE_EACH (line, &report->lines) {
        sheet_print_item(sheet, line, 0);
    }
    return true;
}

void report_clear(Sreport *report)
{
    WIRE_EACH (line, &report->lines) {
        g_free(line->bins);
    }
    g_free(report->lines.val);
    wire_clear_TextList(&report->bin_titles);
    wire_clear_TextList(&report->grouping);
    wire_clear_TextList(&report->accounts);
    sheet_clear(&report->sheet);
    ledger_clear(&report->ledger);
}
