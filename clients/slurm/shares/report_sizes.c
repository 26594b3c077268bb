/* report_sizes.c - sreport's table of what each account ran, by the jobs' numbers of CPUs. */
#include "clients/dialect/values.h"
#include "clients/slurm/shares/report.h"
#include "common/text.h"

static int compare_sizes(const void *one, const void *other, G_GNUC_UNUSED void *data)
{
    return (*(const uint32_t *)one > *(const uint32_t *)other) -
           (*(const uint32_t *)one < *(const uint32_t *)other);
}

static void find_sizes(Sreport *report, const char *noun, IdList *bounds)
{
    const GPtrArray *entries = report->ledger.entries;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < entries->len; i++) {
        uint32_t cpus = ((const Entry *)entries->pdata[i])->cpus;
        if (g_hash_table_add(seen, GUINT_TO_POINTER(cpus))) {
            *WIRE_PUSH(bounds) = cpus;
        }
    }
    g_qsort_with_data(bounds->val, (int)bounds->len, sizeof *bounds->val, compare_sizes, NULL);
    WIRE_EACH (bound, bounds) {
        text_list_add(&report->bin_titles, brief("%u %s", *bound, noun).text);
    }
}

/* Gives the least size of each bin, and their titles. */
static bool find_bins(Sreport *report, IdList *bounds, GError **error)
{
    const char *noun = report->names_tres ? "TRES" : "CPUs";
    if (report->grouping.len == 0) {
        text_list_add_split(&report->grouping, "50,250,500,1000", ",");
    }
    if (value_is_one_of(report->grouping.val[0], "individual")) {
        find_sizes(report, noun, bounds);
        return true;
    }
    uint32_t least = *WIRE_PUSH(bounds);
    WIRE_EACH (word, &report->grouping) {
        uint32_t next = 0;
        if (!value_parse_count(*word, least + 1, &next, NULL)) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "Grouping is \"individual\", or rising sizes such as 16,64,256");
        }
        text_list_add(&report->bin_titles, brief("%u-%u %s", least, next - 1, noun).text);
        *WIRE_PUSH(bounds) = least = next;
    }
    text_list_add(&report->bin_titles, brief(">= %u %s", least, noun).text);
    return true;
}

/* The account in whose line another's jobs count, or NULL. */
static const char *line_account(const Sreport *report, const char *account)
{
    const Ledger *ledger = &report->ledger;
    const char *top = ledger_nearest(ledger, account, &report->accounts);
    if (!top || report->is_flat) {
        return top ? account : NULL;
    }
    while (report->below_accounts && account != top && ledger_parent(ledger, account) != top) {
        account = ledger_parent(ledger, account);
    }
    return report->below_accounts ? account : top;
}

static Line *line_of(Sreport *report, const char *account)
{
    WIRE_EACH (line, &report->lines) {
        if (g_str_equal(line->account, account)) {
            return line;
        }
    }
    Line *line = WIRE_PUSH(&report->lines);
    *line = (Line){account, .bins = g_new0(double, report->bin_titles.len)};
    return line;
}

static int compare_lines(const void *one, const void *other, G_GNUC_UNUSED void *data)
{
    return strcmp(((const Line *)one)->account, ((const Line *)other)->account);
}

bool tabulate_sizes(Sreport *report, GError **error)
{
    g_auto(IdList) bounds = {0};
    if (report->ledger.tres.len > 1) {
        return error_set(error, ROTA_ERROR_INVALID, "a report of job sizes takes one TRES");
    }
    if (!find_bins(report, &bounds, error)) {
        return false;
    }
    if (report->accounts.len == 0) {
        text_list_add(&report->accounts, ROOT_ACCOUNT);
    }
    double total = 0;
    for (guint i = 0; i < report->ledger.entries->len; i++) {
        const Entry *entry = report->ledger.entries->pdata[i];
        const char *account = line_account(report, entry->account);
        if (!account) {
            continue;
        }
        guint bin = 0;
        while (bin + 1 < bounds.len && bounds.val[bin + 1] <= entry->cpus) {
            bin++;
        }
        double amount = report->counts_jobs ? (double)entry->jobs : entry->seconds[0];
        Line *line = line_of(report, account);
        line->bins[bin] += amount;
        line->whole = line->used += amount;
        total += amount;
    }
    WIRE_EACH (line, &report->lines) {
        line->portion = total > 0 ? line->used / total : 0;
    }
    g_qsort_with_data(report->lines.val, (int)report->lines.len, sizeof(Line), compare_lines, NULL);
    return true;
}
