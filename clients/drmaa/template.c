/* Job templates. They belong to no session, and keep their values as they were given. */
#include "clients/drmaa/attributes.h"

#include "clients/drmaa/reply.h"
#include "common/ranges.h"
#include "common/text.h"

int drmaa_allocate_job_template(drmaa_job_template_t **jt, char *diagnosis, size_t diagnosis_size)
{
    if (!jt) {
        return reply_null(DIAGNOSIS);
    }
    *jt = g_new0(drmaa_job_template_t, 1);
    return DRMAA_ERRNO_SUCCESS;
}

int drmaa_delete_job_template(drmaa_job_template_t *jt, char *diagnosis, size_t diagnosis_size)
{
    if (!jt) {
        return reply_null(DIAGNOSIS);
    }
    for (size_t i = 0; i < TEMPLATE_ATTRIBUTES; i++) {
        wire_clear(WIRE(TextList), &jt->values[i]);
    }
    g_free(jt);
    return DRMAA_ERRNO_SUCCESS;
}

static const TemplateAttribute *find(const char *name, bool is_list, Buffer diagnosis)
{
    const TemplateAttribute *attribute = template_attribute_find(name);
    if (!attribute) {
        reply_explain(diagnosis, "there is no attribute \"%s\"", name);
    } else if (attribute->is_list != is_list) {
        reply_explain(diagnosis, "%s is %s vector attribute", name, is_list ? "no" : "a");
        return NULL;
    }
    return attribute;
}

/* The values are tried on a job of no account, so that a fault shows where it is made. */
static int set(drmaa_job_template_t *jt, const char *name, bool is_list, const char *const *texts,
               Buffer diagnosis)
{
    const TemplateAttribute *attribute = find(name, is_list, diagnosis);
    if (!attribute) {
        return DRMAA_ERRNO_INVALID_ARGUMENT;
    }
    if (attribute->refusal && *texts) {
        return reply_fail(diagnosis, DRMAA_ERRNO_INVALID_ARGUMENT, "%s: refused: %s", name,
                          attribute->refusal);
    }
    g_auto(TextList) values = {0};
    for (; *texts; texts++) {
        text_list_add(&values, *texts);
    }
    g_auto(Draft) trial = {.folder = "/"};
    ranges_add(&trial.spec.tasks, 1, 1, 1);
    g_autoptr(GError) error = NULL;
    if (!template_attribute_apply(attribute, &values, &trial, &error)) {
        return reply_fail(diagnosis, attribute->bad_value, "%s", error->message);
    }
    TextList *kept = &jt->values[attribute - template_attributes];
    TextList before = *kept;
    *kept = values;
    values = before;
    return DRMAA_ERRNO_SUCCESS;
}

int drmaa_set_attribute(drmaa_job_template_t *jt, const char *name, const char *value,
                        char *diagnosis, size_t diagnosis_size)
{
    return jt && name && value
               ? set(jt, name, false, (const char *[]){text_or(value, NULL), NULL}, DIAGNOSIS)
               : reply_null(DIAGNOSIS);
}

int drmaa_set_vector_attribute(drmaa_job_template_t *jt, const char *name, const char *value[],
                               char *diagnosis, size_t diagnosis_size)
{
    return jt && name && value ? set(jt, name, true, value, DIAGNOSIS) : reply_null(DIAGNOSIS);
}

int drmaa_get_attribute(drmaa_job_template_t *jt, const char *name, char *value, size_t value_size,
                        char *diagnosis, size_t diagnosis_size)
{
    if (!jt || !name || !value) {
        return reply_null(DIAGNOSIS);
    }
    return find(name, false, DIAGNOSIS)
               ? reply_text((Buffer){value, value_size}, text_or(template_value(jt, name), ""))
               : DRMAA_ERRNO_INVALID_ARGUMENT;
}

int drmaa_get_vector_attribute(drmaa_job_template_t *jt, const char *name,
                               drmaa_attr_values_t **values, char *diagnosis, size_t diagnosis_size)
{
    if (!jt || !name || !values) {
        return reply_null(DIAGNOSIS);
    }
    if (!find(name, true, DIAGNOSIS)) {
        return DRMAA_ERRNO_INVALID_ARGUMENT;
    }
    *values = g_new0(drmaa_attr_values_t, 1);
    const TextList *kept = template_values(jt, name);
    WIRE_EACH (value, kept) {
        text_list_add(&(*values)->strings.items, *value);
    }
    return DRMAA_ERRNO_SUCCESS;
}

static int list_names(drmaa_attr_names_t **names, bool lists)
{
    *names = g_new0(drmaa_attr_names_t, 1);
    for (size_t i = 0; i < TEMPLATE_ATTRIBUTES; i++) {
        if (template_attributes[i].is_list == lists && !template_attributes[i].refusal) {
            text_list_add(&(*names)->strings.items, template_attributes[i].name);
        }
    }
    return DRMAA_ERRNO_SUCCESS;
}

int drmaa_get_attribute_names(drmaa_attr_names_t **values, char *diagnosis, size_t diagnosis_size)
{
    return values ? list_names(values, false) : reply_null(DIAGNOSIS);
}

int drmaa_get_vector_attribute_names(drmaa_attr_names_t **values, char *diagnosis,
                                     size_t diagnosis_size)
{
    return values ? list_names(values, true) : reply_null(DIAGNOSIS);
}
