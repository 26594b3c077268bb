/* orders.h - submitting, changing and steering a job for a token's owner, whichever API asks.
 *
 * A JSON field stands for an option of sbatch's, so it is honoured or refused as that is.
 */
#pragma once

#include "clients/dialect/submission.h"
#include "clients/web/exchange.h"

typedef enum {
    FORM_PLAIN,  /* a string or a whole number; or a list of those, which gets commas */
    FORM_FLAG,   /* true, or with false `otherwise` if there is one */
    FORM_MOMENT, /* seconds since the epoch, RFC 3339, or a string as the option takes it */
    FORM_OWN,    /* the caller reads it */
} FieldForm;

/* A table ends with a zeroed row. */
typedef struct {
    const char *key;
    const char *option;
    FieldForm form;
    const char *otherwise;
} JobField;

/* Appends a setting for each field that is not null. `use` is ON_LINE or ON_ALTER. */
bool orders_read_fields(json_t *object, const JobField *fields, OptionUse use, Settings *settings,
                        GError **error);

/* These two accept a key that is missing or null. The text is the object's. */
bool orders_read_text(json_t *object, const char *key, const char **text, GError **error);
bool orders_read_texts(json_t *object, const char *key, GStrv *texts, GError **error);

typedef struct {
    Submitter submitter; /* with its script as it came */
    size_t script_size;
    const char *directory; /* NULL for the user's home */
    Settings settings;     /* on top of the script's */
    int64_t runtime_s;     /* unless 0, likewise */
    bool dry_run;
} JobOrder;

/* `receipt` holds nothing before. Appends the warnings. */
bool orders_submit(Exchange *exchange, JobOrder *order, Receipt *receipt, TextList *warnings,
                   GError **error);

/* Only the order's settings and run time count. */
bool orders_change(Exchange *exchange, uint32_t job, const JobOrder *order, TextList *warnings,
                   GError **error);

/* Fails unless it has done that to some task of the one target, or that was so already. Gives the
 * number of those tasks. */
bool orders_control(Exchange *exchange, const Control *control, uint64_t *tasks, GError **error);

/* Lifts the holds that the token's owner may, and the error state. */
bool orders_release(Exchange *exchange, Target *target, uint64_t *tasks, GError **error);
