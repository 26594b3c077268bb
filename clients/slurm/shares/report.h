/* report.h - one run of sreport: what is asked for, and the lines of its table. */
#pragma once

#include "clients/slurm/shares/ledger.h"
#include "clients/slurm/status/commands/sheet.h"

typedef struct {
    const char *name;
    size_t least; /* letters that name it */
    int seconds;  /* in one; 0 to show no time */
    bool with_percent;
    const char *title;
} Unit;

/* A report sets what it has of this, and may point into the ledger. */
typedef struct {
    const char *account;
    int indent;
    const char *user;
    guint tres;     /* an index into Ledger.tres */
    double used;    /* these two in TRES seconds */
    double whole;   /* what a percentage is of */
    double *bins;   /* by size; the line owns them */
    double portion; /* of all lines' use */
} Line;

typedef struct {
    Ledger ledger;
    Sheet sheet;
    const Unit *unit;
    bool names_tres; /* --tres was given */
    TextList accounts;
    TextList grouping;
    uint32_t top_count;
    bool as_tree;
    bool by_user;
    bool is_flat;
    bool below_accounts;
    bool counts_jobs;

    LIST_OF(Line) lines;
    TextList bin_titles;
} Sreport;

/* Fills the lines from the ledger. */
typedef bool Tabulator(Sreport *report, GError **error);

/* report_usage.c and report_sizes.c */
Tabulator tabulate_cluster, tabulate_accounts, tabulate_users, tabulate_top_users, tabulate_sizes;

/* The fields that sheet.fields names, and then any bins. `heading` stands between two rules. */
bool report_print(Sreport *report, const char *heading, GError **error);

void report_print_fields(void);
void report_clear(Sreport *report);
