/* attributes.h - a job template's attributes, a row each, and what each does to a job. */
#pragma once

#include "clients/dialect/draft.h"
#include "clients/drmaa/drmaa.h"

typedef struct {
    const char *name;
    bool is_list;

    /* Gets each value in turn, after the native options, so that an attribute wins over them.
     * NULL where order.c looks the attribute up for itself. */
    OptionApply *apply;
    int bad_value;       /* the code if that fails */
    const char *refusal; /* why Rota does not honour it */
} TemplateAttribute;

enum { TEMPLATE_ATTRIBUTES = 21 };
extern const TemplateAttribute template_attributes[TEMPLATE_ATTRIBUTES];

/* NULL if there is none of that name. */
const TemplateAttribute *template_attribute_find(const char *name);

/* An attribute that is no list has one value if it is set, and that is not empty. */
struct drmaa_job_template_s {
    TextList values[TEMPLATE_ATTRIBUTES];
};

const TextList *template_values(const drmaa_job_template_t *template, const char *name);

/* NULL if it is not set. */
const char *template_value(const drmaa_job_template_t *template, const char *name);

/* A message starts with the attribute's name. */
bool template_attribute_apply(const TemplateAttribute *attribute, const TextList *values,
                              Draft *draft, GError **error);
