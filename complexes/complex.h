/* complex.h - the definitions of resources: the built-in ones and a site's <complex> elements. */
#pragma once

#include "common/attribute_rules.h"
#include "complexes/value.h"

/* What the core makes of a built-in complex. Pools keep all of ROLE_MEMORY as one. */
typedef enum {
    ROLE_NONE,
    ROLE_SLOTS,
    ROLE_JOBS,
    ROLE_MEMORY,
    ROLE_EXCLUSIVE,
    ROLE_RUNTIME,
    ROLE_SOFT_RUNTIME,
    ROLE_PROCESS_LIMIT,
    ROLE_LOAD,
    ROLE_HOSTNAME,
    ROLE_QUEUE,
    ROLE_CALENDAR,
    ROLE_SEQUENCE,
    ROLE_ARCH,
    ROLE_PROCESSORS,
    ROLE_TOTAL_MEMORY,
    ROLE_SOCKETS,
    ROLE_CORES,
    ROLE_THREADS,
    ROLE_CONTAINMENT,
    ROLE_COUNT,
} Role;

typedef enum { REQUESTABLE_NO, REQUESTABLE_YES, REQUESTABLE_FORCED } Requestable;

typedef struct {
    const char *name;
    const char *shortcut;
    ValueType type;
    Relop relop;
    Scope consumable;
    Requestable requestable;
    const char *default_request; /* or NULL */
    int64_t urgency;
    Role role;
    bool is_implied; /* by GPUs, and no element defines it */
    bool is_idle;    /* implied, but no host has what it stands for: to a job it is unknown */
} Complex;

/* True for one that bounds a job, and that no pool offers. */
static inline bool complex_is_limit(const Complex *complex)
{
    return complex->role >= ROLE_RUNTIME && complex->role <= ROLE_PROCESS_LIMIT;
}

extern const AttributeRule complex_rules[];

/* Adds the defaults that follow from a complex's name and type. */
void complex_fallbacks(const AttributeList *given, AttributeList *fallbacks);

/* The name of each built-in complex, and then NULL. */
const char *complex_builtin_name(guint index);

typedef struct ComplexSet ComplexSet;
typedef struct GpuNames GpuNames;
typedef struct GpuType GpuType;

ComplexSet *complex_set_new(void);
void complex_set_free(ComplexSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ComplexSet, complex_set_free)

/* Takes complete attributes, which must outlast the set. Every built-in complex must be added. */
bool complex_set_add(ComplexSet *set, const AttributeList *attributes, GError **error);

/* The same for a valid one that GPUs imply, whose name is free. It may turn out to be idle. */
const Complex *complex_set_imply(ComplexSet *set, const AttributeList *attributes);
void complex_set_lay_aside(ComplexSet *set, const Complex *complex);

GpuNames *complex_set_gpus(const ComplexSet *set);

/* By name or shortcut, or by a type of GPU in any letter case. Fails with ROTA_ERROR_NO_RESOURCE.
 */
const Complex *complex_set_find(const ComplexSet *set, const char *name, GError **error);

/* The first complex with the role, under which pools keep it. */
const Complex *complex_set_role(const ComplexSet *set, Role role);

/* The complex under which pools keep this one: itself, unless it is a name for memory. */
const Complex *complex_set_pooled(const ComplexSet *set, const Complex *complex);

/* Every Complex, the built-in ones first and in their own order. */
const GPtrArray *complex_set_all(const ComplexSet *set);
