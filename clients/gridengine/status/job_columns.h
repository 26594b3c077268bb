/* job_columns.h - what a job's line says, as qstat's columns and as the elements of its XML. */
#pragma once

#include "clients/gridengine/status/consumption.h"
#include "clients/gridengine/status/survey.h"

/* What one line leaves for the next. It starts zeroed. */
typedef struct {
    GString *line;
    GString *tail; /* of the last line, from the name on, */
    JobRow row;    /* and its row, if a twin's line would end the same. Zero it when that goes */
    GHashTable *departments; /* by user, as far as they were looked up */
    int64_t second;
    Brief time; /* of that second */
} LineMemory;

void line_memory_clear(LineMemory *memory);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LineMemory, line_memory_clear)

typedef struct {
    bool each_task;    /* a line for each waiting task of an array */
    bool each_slot;    /* MASTER and SLAVE lines instead of a count of slots */
    bool task_columns; /* -t */
    bool tickets;      /* -ext */
    bool priority;     /* -pri */
    bool urgency;      /* -urg */
    bool requests;     /* -r */
    bool no_binding;
    int indent;
    int queue_width;      /* 0 where the lines stand under their queue instance */
    Xml *xml;             /* NULL for a table */
    const Survey *survey; /* with its configuration, for each_slot, tickets and requests */
    const Consumption *consumption; /* for task_columns */
    LineMemory *memory;
} LineStyle;

typedef struct {
    const JobRow *row;
    const char *instance; /* QUEUE@HOST, or "" */
    uint64_t slots;
    const char *role;         /* MASTER, SLAVE or "" */
    const char *tasks;        /* NULL unless the job is an array */
    bool continued;           /* it follows a line of the same job */
    const Consumer *consumer; /* the script or task that -t shows in it, or NULL */
} Line;

void job_columns_print_header(const LineStyle *style);
void job_columns_print(const LineStyle *style, const Line *line);

/* Writes the elements that a <job_list> has before those of -r. */
void job_columns_write(const LineStyle *style, const Line *line);
