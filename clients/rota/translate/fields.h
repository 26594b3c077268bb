/* fields.h - what a script's directives ask for, as JSON. docs/dialects.md lists the fields. */
#pragma once

#include "clients/dialect/draft.h"

/* Of a draft that is applied but not finished. The caller frees the result. */
char *fields_format(const Draft *draft);
