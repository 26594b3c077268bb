#include "complexes/complex.h"

#include "common/config_object.h"
#include "common/text.h"
#include "complexes/gpu_names.h"

#include <stddef.h>

static const char *const type_names[] = {"int",    "double",  "memory",   "time", "rsmap", "bool",
                                         "string", "cstring", "restring", "host", NULL};
static const char *const relop_names[] = {"eq", "ne", "lt", "le", "gt", "ge", "excl", NULL};
static const char *const scope_names[] = {"no", "slot", "job", "host", NULL};
static const char *const requestable_names[] = {"false", "true", "forced", NULL};

const AttributeRule complex_rules[] = {
    {"name", ATTRIBUTE_NAME, offsetof(Complex, name)},
    {"shortcut", ATTRIBUTE_NAME, offsetof(Complex, shortcut), ""},
    {"type", ATTRIBUTE_CHOICE, offsetof(Complex, type), NULL, type_names},
    {"relop", ATTRIBUTE_CHOICE, offsetof(Complex, relop), "eq", relop_names},
    {"consumable", ATTRIBUTE_CHOICE, offsetof(Complex, consumable), "no", scope_names},
    {"requestable", ATTRIBUTE_CHOICE, offsetof(Complex, requestable), "true", requestable_names},
    {"default", ATTRIBUTE_TEXT, offsetof(Complex, default_request), ""},
    {"urgency", ATTRIBUTE_INTEGER, offsetof(Complex, urgency), "0"},
    {0},
};

#define BUILTIN(name, shortcut, type, relop, consumable, role)                                     \
    {                                                                                              \
        name, shortcut, type, relop, consumable, REQUESTABLE_YES, NULL, 0, role                    \
    }

/* Of the names for memory, the first that a job sets is the one that counts. */
static const Complex builtins[] = {
    BUILTIN("slots", "s", VALUE_INT, RELOP_LE, SCOPE_SLOT, ROLE_SLOTS),
    BUILTIN("jobs", "jobs", VALUE_INT, RELOP_LE, SCOPE_JOB, ROLE_JOBS),
    BUILTIN("h_data", "h_data", VALUE_MEMORY, RELOP_LE, SCOPE_SLOT, ROLE_MEMORY),
    BUILTIN("h_vmem", "h_vmem", VALUE_MEMORY, RELOP_LE, SCOPE_SLOT, ROLE_MEMORY),
    BUILTIN("m_mem_free", "mfree", VALUE_MEMORY, RELOP_LE, SCOPE_SLOT, ROLE_MEMORY),
    BUILTIN("mem_free", "mf", VALUE_MEMORY, RELOP_LE, SCOPE_SLOT, ROLE_MEMORY),
    BUILTIN("h_rss", "h_rss", VALUE_MEMORY, RELOP_LE, SCOPE_SLOT, ROLE_MEMORY),
    BUILTIN("virtual_free", "vf", VALUE_MEMORY, RELOP_LE, SCOPE_SLOT, ROLE_MEMORY),
    BUILTIN("s_data", "s_data", VALUE_MEMORY, RELOP_LE, SCOPE_SLOT, ROLE_MEMORY),
    BUILTIN("s_vmem", "s_vmem", VALUE_MEMORY, RELOP_LE, SCOPE_SLOT, ROLE_MEMORY),
    BUILTIN("s_rss", "s_rss", VALUE_MEMORY, RELOP_LE, SCOPE_SLOT, ROLE_MEMORY),
    BUILTIN("exclusive", "excl", VALUE_BOOL, RELOP_EXCL, SCOPE_HOST, ROLE_EXCLUSIVE),
    BUILTIN("h_rt", "h_rt", VALUE_TIME, RELOP_LE, SCOPE_NONE, ROLE_RUNTIME),
    BUILTIN("s_rt", "s_rt", VALUE_TIME, RELOP_LE, SCOPE_NONE, ROLE_SOFT_RUNTIME),
    BUILTIN("s_cpu", "s_cpu", VALUE_TIME, RELOP_LE, SCOPE_NONE, ROLE_PROCESS_LIMIT),
    BUILTIN("h_cpu", "h_cpu", VALUE_TIME, RELOP_LE, SCOPE_NONE, ROLE_PROCESS_LIMIT),
    BUILTIN("s_fsize", "s_fsize", VALUE_MEMORY, RELOP_LE, SCOPE_NONE, ROLE_PROCESS_LIMIT),
    BUILTIN("h_fsize", "h_fsize", VALUE_MEMORY, RELOP_LE, SCOPE_NONE, ROLE_PROCESS_LIMIT),
    BUILTIN("s_stack", "s_stack", VALUE_MEMORY, RELOP_LE, SCOPE_NONE, ROLE_PROCESS_LIMIT),
    BUILTIN("h_stack", "h_stack", VALUE_MEMORY, RELOP_LE, SCOPE_NONE, ROLE_PROCESS_LIMIT),
    BUILTIN("s_core", "s_core", VALUE_MEMORY, RELOP_LE, SCOPE_NONE, ROLE_PROCESS_LIMIT),
    BUILTIN("h_core", "h_core", VALUE_MEMORY, RELOP_LE, SCOPE_NONE, ROLE_PROCESS_LIMIT),
    BUILTIN("load_avg", "la", VALUE_DOUBLE, RELOP_GE, SCOPE_NONE, ROLE_LOAD),
    BUILTIN("load_short", "ls", VALUE_DOUBLE, RELOP_GE, SCOPE_NONE, ROLE_LOAD),
    BUILTIN("load_medium", "lm", VALUE_DOUBLE, RELOP_GE, SCOPE_NONE, ROLE_LOAD),
    BUILTIN("load_long", "ll", VALUE_DOUBLE, RELOP_GE, SCOPE_NONE, ROLE_LOAD),
    BUILTIN("np_load_avg", "nla", VALUE_DOUBLE, RELOP_GE, SCOPE_NONE, ROLE_LOAD),
    BUILTIN("np_load_short", "nls", VALUE_DOUBLE, RELOP_GE, SCOPE_NONE, ROLE_LOAD),
    BUILTIN("np_load_medium", "nlm", VALUE_DOUBLE, RELOP_GE, SCOPE_NONE, ROLE_LOAD),
    BUILTIN("np_load_long", "nll", VALUE_DOUBLE, RELOP_GE, SCOPE_NONE, ROLE_LOAD),
    BUILTIN("cpu", "cpu", VALUE_DOUBLE, RELOP_GE, SCOPE_NONE, ROLE_LOAD),
    BUILTIN("mem_used", "mu", VALUE_MEMORY, RELOP_GE, SCOPE_NONE, ROLE_LOAD),
    BUILTIN("swap_used", "su", VALUE_MEMORY, RELOP_GE, SCOPE_NONE, ROLE_LOAD),
    BUILTIN("virtual_used", "vu", VALUE_MEMORY, RELOP_GE, SCOPE_NONE, ROLE_LOAD),
    BUILTIN("swap_free", "sf", VALUE_MEMORY, RELOP_LE, SCOPE_NONE, ROLE_LOAD),
    BUILTIN("swap_total", "st", VALUE_MEMORY, RELOP_LE, SCOPE_NONE, ROLE_LOAD),
    BUILTIN("virtual_total", "vt", VALUE_MEMORY, RELOP_LE, SCOPE_NONE, ROLE_LOAD),
    BUILTIN("hostname", "h", VALUE_HOST, RELOP_EQ, SCOPE_NONE, ROLE_HOSTNAME),
    BUILTIN("qname", "q", VALUE_RESTRING, RELOP_EQ, SCOPE_NONE, ROLE_QUEUE),
    BUILTIN("calendar", "c", VALUE_RESTRING, RELOP_EQ, SCOPE_NONE, ROLE_CALENDAR),
    BUILTIN("seq_no", "seq", VALUE_INT, RELOP_EQ, SCOPE_NONE, ROLE_SEQUENCE),
    BUILTIN("arch", "a", VALUE_RESTRING, RELOP_EQ, SCOPE_NONE, ROLE_ARCH),
    BUILTIN("num_proc", "p", VALUE_INT, RELOP_EQ, SCOPE_NONE, ROLE_PROCESSORS),
    BUILTIN("mem_total", "mt", VALUE_MEMORY, RELOP_LE, SCOPE_NONE, ROLE_TOTAL_MEMORY),
    BUILTIN("m_socket", "socket", VALUE_INT, RELOP_LE, SCOPE_NONE, ROLE_SOCKETS),
    BUILTIN("m_core", "core", VALUE_INT, RELOP_LE, SCOPE_NONE, ROLE_CORES),
    BUILTIN("m_thread", "thread", VALUE_INT, RELOP_LE, SCOPE_NONE, ROLE_THREADS),
    BUILTIN("containment", "containment", VALUE_RESTRING, RELOP_EQ, SCOPE_NONE, ROLE_CONTAINMENT),
};

struct ComplexSet {
    GPtrArray *all;
    GHashTable *by_name; /* and by shortcut */
    const Complex *by_role[ROLE_COUNT];
    GpuNames *gpus;
};

const char *complex_builtin_name(guint index)
{
    return index < G_N_ELEMENTS(builtins) ? builtins[index].name : NULL;
}

static const Complex *find_builtin(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++) {
        if (g_strcmp0(builtins[i].name, name) == 0) {
            return &builtins[i];
        }
    }
    return NULL;
}

void complex_fallbacks(const AttributeList *given, AttributeList *fallbacks)
{
    Complex complex = {0};
    attribute_rules_read(complex_rules, given, &complex);
    const Complex *builtin = find_builtin(complex.name);
    if (builtin) {
        attributes_set(fallbacks, "shortcut", builtin->shortcut);
        attributes_set(fallbacks, "type", type_names[builtin->type]);
        attributes_set(fallbacks, "relop", relop_names[builtin->relop]);
        attributes_set(fallbacks, "consumable", scope_names[builtin->consumable]);
        return;
    }
    attributes_set(fallbacks, "shortcut", complex.name);
    if (complex.type < VALUE_BOOL || complex.consumable != SCOPE_NONE) {
        attributes_set(fallbacks, "relop", relop_names[RELOP_LE]);
    }
}

ComplexSet *complex_set_new(void)
{
    ComplexSet *set = g_new0(ComplexSet, 1);
    set->all = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(set->all, G_N_ELEMENTS(builtins));
    set->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    set->gpus = g_new0(GpuNames, 1);
    set->gpus->types = g_ptr_array_new_with_free_func(g_free);
    return set;
}

void complex_set_free(ComplexSet *set)
{
    if (set) {
        g_hash_table_unref(set->by_name);
        g_ptr_array_unref(set->all);
        g_ptr_array_unref(set->gpus->types);
        g_free(set->gpus);
        g_free(set);
    }
}

static bool check_builtin(const Complex *complex, const Complex *builtin, GError **error)
{
    bool charged_alike = complex->consumable == builtin->consumable ||
                         builtin->role == ROLE_MEMORY ||
                         (builtin->role == ROLE_EXCLUSIVE && complex->consumable != SCOPE_NONE);
    bool typed_alike = complex->type == builtin->type ||
                       (value_type_is_text(complex->type) && builtin->type == VALUE_RESTRING);
    if (!typed_alike || complex->relop != builtin->relop || !charged_alike) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "it is built in, with type=\"%s\" relop=\"%s\" consumable=\"%s\"; leave "
                         "these as they are",
                         type_names[builtin->type], relop_names[builtin->relop],
                         scope_names[builtin->consumable]);
    }
    if (complex->requestable == REQUESTABLE_FORCED && builtin->role != ROLE_MEMORY) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "of the built-in complexes, only memory can be forced");
    }
    return true;
}

static bool check_definition(const Complex *complex, GError **error)
{
    bool consumable = complex->consumable != SCOPE_NONE;
    if (consumable && value_type_is_text(complex->type)) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "a %s can't be consumable; count it with type=\"int\"",
                         type_names[complex->type]);
    }
    if (complex->type == VALUE_RSMAP && !consumable) {
        return error_set(error, ROTA_ERROR_INVALID, "an rsmap must be consumable");
    }
    if (complex->relop == RELOP_EXCL && (complex->type != VALUE_BOOL || !consumable)) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "relop=\"excl\" needs type=\"bool\" and consumable=\"host\"");
    }
    if (consumable && complex->relop != RELOP_LE && complex->relop != RELOP_EXCL) {
        return error_set(error, ROTA_ERROR_INVALID, "a consumable needs relop=\"le\"");
    }

    Value value = {0};
    if (complex->default_request &&
        !value_parse(complex->type, complex->default_request, &value, error)) {
        g_prefix_error(error, "bad default: ");
        return false;
    }
    if (consumable && value.number < 0) {
        return error_set(error, ROTA_ERROR_INVALID, "a consumable's default can't be negative");
    }
    bool has_default = value_type_is_text(complex->type)
                           ? value.text != NULL
                           : value.number > (complex->role == ROLE_SLOTS);
    if (has_default &&
        ((!consumable && !complex_is_limit(complex) && complex->role != ROLE_MEMORY) ||
         complex->role == ROLE_SLOTS || complex->role == ROLE_JOBS)) {
        return error_set(
            error, ROTA_ERROR_INVALID,
            "only a limit, or a consumable other than slots and jobs, can have a default");
    }
    return true;
}

bool complex_set_add(ComplexSet *set, const AttributeList *attributes, GError **error)
{
    Complex read = {0};
    attribute_rules_read(complex_rules, attributes, &read);
    const Complex *builtin = find_builtin(read.name);
    read.role = builtin ? builtin->role : ROLE_NONE;
    if ((builtin && !check_builtin(&read, builtin, error)) || !check_definition(&read, error)) {
        return false;
    }
    const char *names[] = {read.name, read.shortcut};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const Complex *other = g_hash_table_lookup(set->by_name, names[i]);
        if (other) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "\"%s\" already stands for the complex %s; give one of the two "
                             "another shortcut",
                             names[i], other->name);
        }
    }

    Complex *complex = g_memdup2(&read, sizeof read);
    g_hash_table_insert(set->by_name, (char *)complex->name, complex);
    g_hash_table_insert(set->by_name, (char *)complex->shortcut, complex);
    if (!builtin) {
        g_ptr_array_add(set->all, complex);
        return true;
    }
    set->all->pdata[builtin - builtins] = complex;
    if (builtin == builtins || builtin[-1].role != builtin->role) {
        set->by_role[builtin->role] = complex;
    }
    return true;
}

const Complex *complex_set_imply(ComplexSet *set, const AttributeList *attributes)
{
    bool added = complex_set_add(set, attributes, NULL);
    g_assert(added);
    Complex *complex = set->all->pdata[set->all->len - 1];
    complex->is_implied = true;
    return complex;
}

void complex_set_lay_aside(ComplexSet *set, const Complex *complex)
{
    ((Complex *)g_hash_table_lookup(set->by_name, complex->name))->is_idle = true;
}

GpuNames *complex_set_gpus(const ComplexSet *set)
{
    return set->gpus;
}

const Complex *complex_set_find(const ComplexSet *set, const char *name, GError **error)
{
    const Complex *complex = g_hash_table_lookup(set->by_name, text_or(name, ""));
    const GpuType *type = complex ? NULL : gpu_names_find_type(set->gpus, text_or(name, ""));
    if (type) {
        return type->flag ? type->flag : type->counter;
    }
    if (!complex) {
        error_fill(error, ROTA_ERROR_NO_RESOURCE, name,
                   "unknown resource \"%s\": no complex has that name", text_or(name, ""));
    }
    return complex;
}

const Complex *complex_set_role(const ComplexSet *set, Role role)
{
    return set->by_role[role];
}

const Complex *complex_set_pooled(const ComplexSet *set, const Complex *complex)
{
    return complex->role == ROLE_MEMORY ? set->by_role[ROLE_MEMORY] : complex;
}

const GPtrArray *complex_set_all(const ComplexSet *set)
{
    return set->all;
}
