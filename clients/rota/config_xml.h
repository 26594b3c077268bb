/* config_xml.h - the configuration as XML: a <cluster> of objects, each with flat children.
 *
 * Elements and attributes are taken as they come. Only the qmaster knows the vocabulary.
 */
#pragma once

#include "common/config_object.h"
#include "common/error.h"

/* Appends the objects of a file, or of standard input for "-", each with its FILE:LINE. An error
 * reads "FILE:LINE: cause", and may leave some objects appended. */
bool config_xml_read(const char *path, ConfigObjectList *objects, GError **error);

/* A whole document, and one element with no final newline. The caller frees the result. */
char *config_xml_format(const ConfigObjectList *objects);
char *config_xml_format_object(const ConfigObject *object);
