/* json.h - qstat's documents as Univa's JSON. */
#pragma once

#include "clients/report/print.h"

#include <jansson.h>

/* Turns the elements of a listing into one object, and prints it when the last is closed. An
 * element with children, or of which there may be several, is an item in the array of its name. Its
 * data is an empty GPtrArray. */
extern const XmlSink json_sink;

/* Control characters and stray bytes are written as in the tables. */
json_t *json_from_text(const char *text);

/* Prints the document on one line, and frees it. */
void json_print(json_t *document);
