/* settings.h - scontrol's KEY=VALUE words for the objects of the configuration. */
#pragma once

#include "clients/report/config_change.h"
#include "clients/slurm/scontrol/keywords.h"

/* Returns an attribute's value, which the caller frees, or NULL with an error. */
typedef char *Conversion(const char *value, GError **error);

/* A table of them ends in a row with no key. */
typedef struct {
    const char *key;
    size_t least;
    const char *attribute; /* NULL if the key is no part of the configuration */
    Conversion *convert;
} KeyRow;

extern const KeyRow partition_keys[];

/* Adds a partition, from what those keys gave, to an edit of an empty configuration. */
bool partition_add(ConfigEdit *edit, const char *name, const AttributeList *attributes,
                   GError **error);

/* From a list with commas. */
Conversion to_words;

/* Converts the call's words, and fails for one whose key is not in the table. */
bool read_attributes(const Call *call, const KeyRow *keys, AttributeList *attributes,
                     GError **error);

/* Sets the attributes in the edit's copy of an object, and removes those that are empty. */
ConfigObject *edit_attributes(ConfigEdit *edit, const Config *config, const char *kind,
                              const char *name, const AttributeList *attributes);

/* Rewords a refusal by the qmaster as Slurm would, after a prefix. Returns false. */
bool complain_as_slurm(GError **error, const char *prefix);
