/* report_usage.c - sreport's tables of the cluster, its accounts and its users. */
#include "clients/slurm/shares/report.h"
#include "common/text.h"

#include <string.h>

#define EACH_SUM(entry, report)                                                                    \
    for (Entry **entry = (Entry **)(report)->ledger.entries->pdata,                                \
               **entry##_end = entry ? entry + (report)->ledger.entries->len : NULL;               \
         entry != entry##_end; entry++)

/* A line for each TRES. */
static void add_lines(Sreport *report, Line line, const Amounts *used)
{
    Amounts offered = ledger_offered(&report->ledger);
    for (line.tres = 0; line.tres < report->ledger.tres.len; line.tres++) {
        line.used = used->of[line.tres];
        line.whole = offered.of[line.tres];
        *WIRE_PUSH(&report->lines) = line;
    }
}

static bool is_chosen(const Sreport *report, const char *account)
{
    return report->accounts.len == 0 || ledger_nearest(&report->ledger, account, &report->accounts);
}

bool tabulate_cluster(Sreport *report, G_GNUC_UNUSED GError **error)
{
    Amounts used = {0};
    EACH_SUM (entry, report) {
        ledger_add(&report->ledger, *entry, &used);
    }
    add_lines(report, (Line){0}, &used);
    return true;
}

/* ---- The account tree ---- */

typedef struct {
    const char *name;
    Amounts used; /* with all below it */
    GPtrArray *entries;
    GPtrArray *children;
} Account;

static void free_account(void *data)
{
    Account *account = data;
    g_ptr_array_unref(account->entries);
    g_ptr_array_unref(account->children);
    g_free(account);
}

static Account *account_of(const Ledger *ledger, GHashTable *accounts, const char *name)
{
    Account *account = g_hash_table_lookup(accounts, name);
    if (!account) {
        account = g_new(Account, 1);
        *account = (Account){name, .entries = g_ptr_array_new(), .children = g_ptr_array_new()};
        g_hash_table_insert(accounts, (char *)name, account);
        const char *parent = ledger_parent(ledger, name);
        if (parent) {
            g_ptr_array_add(account_of(ledger, accounts, parent)->children, account);
        }
    }
    return account;
}

static int compare_accounts(const void *one, const void *other)
{
    return strcmp((*(Account *const *)one)->name, (*(Account *const *)other)->name);
}

static void add_account(Sreport *report, Account *account, int depth)
{
    bool shown = is_chosen(report, account->name);
    if (shown && report->ledger.search.users.len == 0) {
        add_lines(report, (Line){account->name, depth++}, &account->used);
    }
    for (guint i = 0; shown && i < account->entries->len; i++) {
        const Entry *entry = account->entries->pdata[i];
        Amounts used = {0};
        ledger_add(&report->ledger, entry, &used);
        add_lines(report, (Line){account->name, depth, entry->user}, &used);
    }
    g_ptr_array_sort(account->children, compare_accounts);
    for (guint i = 0; i < account->children->len; i++) {
        add_account(report, account->children->pdata[i], depth);
    }
}

bool tabulate_accounts(Sreport *report, G_GNUC_UNUSED GError **error)
{
    const Ledger *ledger = &report->ledger;
    g_autoptr(GHashTable) accounts =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_account);
    EACH_SUM (entry, report) {
        g_ptr_array_add(account_of(ledger, accounts, (*entry)->account)->entries, *entry);
        for (const char *name = (*entry)->account; name; name = ledger_parent(ledger, name)) {
            ledger_add(ledger, *entry, &account_of(ledger, accounts, name)->used);
        }
    }
    if (ledger->entries->len > 0) {
        add_account(report, account_of(ledger, accounts, ROOT_ACCOUNT), 0);
    }
    return true;
}

/* ---- Users, the busiest first ---- */

static int compare_use(const void *one, const void *other)
{
    double first = (*(Entry *const *)one)->seconds[0];
    double second = (*(Entry *const *)other)->seconds[0];
    return (first < second) - (first > second);
}

/* Moves each user's use into their first entry, which then names all their accounts. */
static void merge_users(const Ledger *ledger, GPtrArray *entries)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
    guint kept = 0;
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = entries->pdata[i];
        Entry *first = g_hash_table_lookup(firsts, entry->user);
        if (!first) {
            g_hash_table_insert(firsts, entry->user, entries->pdata[kept++] = entry);
            continue;
        }
        g_autofree char *others = first->account;
        first->account = g_strconcat(others, ", ", entry->account, NULL);
        for (guint tres = 0; tres < ledger->tres.len; tres++) {
            first->seconds[tres] += entry->seconds[tres];
        }
    }
    g_ptr_array_set_size(entries, (int)kept);
}

static void add_users(Sreport *report, guint most)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    EACH_SUM (entry, report) {
        if (is_chosen(report, (*entry)->account)) {
            g_ptr_array_add(entries, *entry);
        }
    }
    if (report->by_user) {
        merge_users(&report->ledger, entries);
    }
    g_ptr_array_sort(entries, compare_use);
    for (guint i = 0; i < MIN(entries->len, most); i++) {
        const Entry *entry = entries->pdata[i];
        Amounts used = {0};
        ledger_add(&report->ledger, entry, &used);
        add_lines(report, (Line){entry->account, 0, entry->user}, &used);
    }
}

bool tabulate_users(Sreport *report, G_GNUC_UNUSED GError **error)
{
    add_users(report, G_MAXUINT);
    return true;
}

bool tabulate_top_users(Sreport *report, G_GNUC_UNUSED GError **error)
{
    add_users(report, report->top_count);
    return true;
}
