/* record.h - the accounting record of a run that has ended: Grid Engine's 45 fields. */
#pragma once

#include "clients/listing.h"

/* In the order of the accounting file. Those that Linux leaves at 0 have no name here. */
typedef enum {
    FIELD_QUEUE,
    FIELD_HOST,
    FIELD_GROUP,
    FIELD_OWNER,
    FIELD_NAME,
    FIELD_JOB,
    FIELD_ACCOUNT,
    FIELD_PRIORITY,
    FIELD_SUBMITTED,
    FIELD_STARTED,
    FIELD_ENDED,
    FIELD_FAILED,
    FIELD_EXIT_STATUS,
    FIELD_WALLCLOCK,
    FIELD_USER_TIME,
    FIELD_SYSTEM_TIME,
    FIELD_MAX_RSS,
    FIELD_MINOR_FAULTS = 21,
    FIELD_MAJOR_FAULTS,
    FIELD_BLOCKS_IN = 24,
    FIELD_BLOCKS_OUT,
    FIELD_VOLUNTARY_SWITCHES = 29,
    FIELD_INVOLUNTARY_SWITCHES,
    FIELD_PROJECT,
    FIELD_DEPARTMENT,
    FIELD_PE,
    FIELD_SLOTS,
    FIELD_TASK,
    FIELD_CPU,
    FIELD_MEMORY,
    FIELD_IO,
    FIELD_CATEGORY,
    FIELD_IO_WAIT,
    FIELD_STEP,
    FIELD_MAX_MEMORY,
    FIELD_RESERVATION,
    FIELD_RESERVED,
    FIELD_COUNT
} Field;

/* Each field is a text or a number. The texts are borrowed, and last while a reader has it. */
typedef struct {
    const char *texts[FIELD_COUNT];
    double numbers[FIELD_COUNT];
    const Outcome *outcome; /* with what the fields have no room for; NULL if read from a file */
} Record;

typedef void RecordReader(const Record *record, void *data);

/* Hands over a record for each run and step of a page of the history. */
bool records_from_page(const JobPage *page, const Config *config, RecordReader *reader, void *data,
                       GError **error);

/* The same for an accounting file. Warns of lines that are no records. */
bool records_from_file(const char *path, RecordReader *reader, void *data, GError **error);

/* Reads one line of such a file, which it cuts up and borrows from. */
bool record_parse(char *line, Record *record);

/* The step of setting up that a `failed` code blames, or SETUP_NONE. */
SetupStep record_failed_step(int code);

/* Appends the record's line of the file to a GString. A colon or a control character in a text is
 * written as \xNN. */
RecordReader record_append;

/* Prints it as qacct -j does. */
void record_print(const Record *record);
