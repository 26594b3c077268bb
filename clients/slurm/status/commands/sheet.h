/* sheet.h - the columns of sacct and its kin: ruled, or with a delimiter between them. */
#pragma once

#include "clients/report/command.h"
#include "clients/slurm/status/job_facts.h"

/* Options fill all but the layout. */
typedef struct {
    TextList fields;       /* each NAME[%[-]WIDTH] */
    const char *delimiter; /* NULL for | */
    bool no_header;
    bool delimited;
    bool ends_delimited;
    bool list_fields;
    Layout layout;
} Sheet;

void sheet_clear(Sheet *sheet);

SwitchTake take_fields; /* TextList */

/* Turns the fields into columns. The start of a name will do, and ALL is all. */
bool sheet_lay_out(Sheet *sheet, const FieldTable *table, const void *context, GError **error);

void sheet_print_header(Sheet *sheet);
void sheet_print_row(Sheet *sheet, const JobRow *row);

/* Of any table. Fields with one of the flags `blank` are left empty. */
void sheet_print_item(Sheet *sheet, const void *item, FieldFlags blank);

/* For --helpformat. */
void sheet_print_names(const FieldTable *table);
