#include "qmaster/audit_words.h"

#include "common/config_object.h"
#include "common/ranges.h"
#include "common/text.h"

#include <inttypes.h>
#include <string.h>

G_GNUC_PRINTF(2, 3) static void add_item(GString *text, const char *format, ...)
{
    if (text->len <= AUDIT_TEXT_BYTES) {
        g_string_append(text, text->len ? ", " : "");
        va_list arguments;
        va_start(arguments, format);
        g_string_append_vprintf(text, format, arguments);
        va_end(arguments);
    }
}

/* ---- The configuration ---- */

static void compare_attributes(GString *text, const AttributeList *before,
                               const AttributeList *after)
{
    WIRE_EACH (attribute, after) {
        const char *was = attributes_get(before, attribute->name);
        if (g_str_equal(attribute->name, "name") || g_strcmp0(was, attribute->value) == 0) {
            continue;
        }
        if (was) {
            add_item(text, "%s=\"%s\" (was \"%s\")", attribute->name, attribute->value, was);
        } else {
            add_item(text, "%s=\"%s\"", attribute->name, attribute->value);
        }
    }
    WIRE_EACH (attribute, before) {
        if (!g_str_equal(attribute->name, "name") && !attributes_get(after, attribute->name)) {
            add_item(text, "no %s (was \"%s\")", attribute->name, attribute->value);
        }
    }
}

static char *describe_child(const ConfigChild *child)
{
    GString *text = g_string_new("<");
    g_string_append(text, child->kind);
    WIRE_EACH (attribute, &child->attributes) {
        g_string_append_printf(text, " %s=\"%s\"", attribute->name, attribute->value);
    }
    return g_string_free(g_string_append_c(text, '>'), FALSE);
}

static void list_own_children(GString *text, const char *word, const ConfigObject *object,
                              const ConfigObject *other)
{
    g_autoptr(GHashTable) others = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    WIRE_EACH (child, &other->children) {
        g_hash_table_add(others, describe_child(child));
    }
    WIRE_EACH (child, &object->children) {
        g_autofree char *description = describe_child(child);
        if (!g_hash_table_contains(others, description)) {
            add_item(text, "%s %s", word, description);
        }
    }
}

void audit_note_config(const Incoming *request, const ConfigChangeList *changes)
{
    static const ConfigObject none;
    g_auto(AuditEntry) caller = audit_caller(request);
    WIRE_EACH (change, changes) {
        const ConfigObject *before = change->before ? change->before : &none;
        const ConfigObject *after = change->after ? change->after : &none;
        const ConfigObject *either = change->after ? after : before;
        g_autofree char *object = g_strconcat(either->kind, " ", config_object_name(either), NULL);
        g_autoptr(GString) detail = g_string_new(NULL);
        compare_attributes(detail, &before->attributes, &after->attributes);
        list_own_children(detail, "with", after, before);
        list_own_children(detail, "without", before, after);
        audit_add(request->qmaster->journal, &caller,
                  change->after ? (change->before ? "change" : "add") : "remove",
                  g_strchomp(object), detail->str);
    }
}

/* ---- Acts on jobs ---- */

/* Appends jobs such as "7", "7-9" or "7.1-4,8" from one effect on, and returns the next effect. */
static guint add_jobs(GString *text, const EffectList *effects, guint next)
{
    const Effect *first = &effects->val[next];
    uint32_t last_job = first->job;
    g_auto(RangeList) tasks = {0};
    for (; next < effects->len && tasks.len < MAX_ITEMS; next++) {
        const Effect *effect = &effects->val[next];
        if (effect->verdict != first->verdict || effect->is_array != first->is_array ||
            (effect->job != last_job && (first->is_array || effect->job != last_job + 1))) {
            break;
        }
        last_job = effect->job;
        for (guint i = 0; first->is_array && i < effect->tasks.len; i++) {
            const Range range = effect->tasks.val[i];
            if (tasks.len > 0 && range.first > tasks.val[tasks.len - 1].last) {
                ranges_extend(&tasks, range);
            } else {
                *WIRE_PUSH(&tasks) = range;
            }
        }
    }
    g_string_append_printf(text, " %u", first->job);
    if (last_job != first->job) {
        g_string_append_printf(text, "-%u", last_job);
    } else if (tasks.len > 0) {
        g_autofree char *list = ranges_format(&tasks);
        g_string_append_printf(text, ".%s", list);
    }
    return next;
}

static char *describe_control(const Control *control)
{
    static const char *const holders[] = {"user", "operator", "system"};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(holders); i++) {
        if (control->holds & 1U << i) {
            add_item(text, "%s hold", holders[i]);
        }
    }
    if (control->action == ACTION_SIGNAL) {
        add_item(text, "signal %d", control->signal);
    }
    WIRE_EACH (target, &control->targets) {
        if (target->step) {
            add_item(text, "step %u of job %u", target->step - 1, target->job);
        }
    }
    if (control->force) {
        add_item(text, "by force");
    }
    return g_string_free(text, FALSE);
}

/* Many jobs make many entries, so that each is named. */
static void note_effects(const Incoming *request, const EffectList *effects, bool denied)
{
    static const char *const actions[] = {
        [ACTION_CANCEL] = "cancel",     [ACTION_HOLD] = "hold",      [ACTION_RELEASE] = "release",
        [ACTION_CLEAR_ERROR] = "clear", [ACTION_SIGNAL] = "signal",  [ACTION_SUSPEND] = "suspend",
        [ACTION_RESUME] = "resume",     [ACTION_REQUEUE] = "requeue"};
    const Control *control = request->call->arguments;
    g_autofree char *detail = describe_control(control);
    for (guint next = 0; next < effects->len;) {
        g_autoptr(GString) jobs = g_string_new("job");
        while (next < effects->len && jobs->len < AUDIT_TEXT_BYTES / 2) {
            const Verdict verdict = effects->val[next].verdict;
            const bool counts = denied ? verdict == VERDICT_DENIED
                                       : verdict == VERDICT_DONE || verdict == VERDICT_DONE_TO_RUN;
            next = counts ? add_jobs(jobs, effects, next) : next + 1;
        }
        if (jobs->len > strlen("job")) {
            (denied ? audit_note_refusal : audit_note)(request, actions[control->action], jobs->str,
                                                       detail);
        }
    }
}

void audit_note_control(const Incoming *request, const EffectList *effects)
{
    note_effects(request, effects, false);
    note_effects(request, effects, true);
}

/* ---- Altered jobs ---- */

typedef enum { SHOWN_BY_NAME, SHOWN_AS_TEXT, SHOWN_AS_INT32, SHOWN_AS_INT64 } Shown;

static const struct {
    const char *name;
    size_t offset;
    WireType type;
    Shown shown;
} fields[] = {
    {"name", offsetof(JobSpec, name), WIRE_INIT(Text), SHOWN_AS_TEXT},
    {"account", offsetof(JobSpec, account), WIRE_INIT(Name), SHOWN_AS_TEXT},
    {"project", offsetof(JobSpec, project), WIRE_INIT(Name), SHOWN_AS_TEXT},
    {"class", offsetof(JobSpec, needs.class_name), WIRE_INIT(Name), SHOWN_AS_TEXT},
    {"priority", offsetof(JobSpec, priority), WIRE_INIT(int32_t), SHOWN_AS_INT32},
    {"tickets", offsetof(JobSpec, override_tickets), WIRE_INIT(uint32_t), SHOWN_AS_INT32},
    {"runtime", offsetof(JobSpec, needs.runtime_s), WIRE_INIT(int64_t), SHOWN_AS_INT64},
    {"queues", offsetof(JobSpec, needs.queues), WIRE_INIT(TextList)},
    {"requests", offsetof(JobSpec, needs.requests), WIRE_INIT(RequestList)},
    {"dependencies", offsetof(JobSpec, dependencies), WIRE_INIT(DependencyList)},
    {"command", offsetof(JobSpec, command), WIRE_INIT(Text), SHOWN_AS_TEXT},
    {"arguments", offsetof(JobSpec, arguments), WIRE_INIT(TextList)},
    {"shell", offsetof(JobSpec, shell), WIRE_INIT(Text), SHOWN_AS_TEXT},
    {"folder", offsetof(JobSpec, workdir), WIRE_INIT(Text), SHOWN_AS_TEXT},
    {"input", offsetof(JobSpec, input.path), WIRE_INIT(Text), SHOWN_AS_TEXT},
    {"output", offsetof(JobSpec, output.path), WIRE_INIT(Text), SHOWN_AS_TEXT},
    {"error", offsetof(JobSpec, error.path), WIRE_INIT(Text), SHOWN_AS_TEXT},
};

static void add_field(GString *text, const char *name, Shown shown, const void *was, const void *is)
{
    if (shown == SHOWN_AS_TEXT) {
        add_item(text, "%s=\"%.256s\" (was \"%.256s\")", name, text_or(*(char *const *)is, ""),
                 text_or(*(char *const *)was, ""));
    } else if (shown == SHOWN_AS_INT32) {
        add_item(text, "%s=%d (was %d)", name, *(const int32_t *)is, *(const int32_t *)was);
    } else if (shown == SHOWN_AS_INT64) {
        add_item(text, "%s=%" PRId64 " (was %" PRId64 ")", name, *(const int64_t *)is,
                 *(const int64_t *)was);
    } else {
        add_item(text, "%s", name);
    }
}

void audit_note_alteration(const Incoming *request, const Job *job)
{
    const Alteration *alteration = request->call->arguments;
    JobSpec spec = *job_spec(job); /* it takes on each field that is told of */
    g_autoptr(GString) detail = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        void *was = (char *)&spec + fields[i].offset;
        const void *is = (const char *)&alteration->spec + fields[i].offset;
        if (!wire_equal(fields[i].type, was, is)) {
            add_field(detail, fields[i].name, fields[i].shown, was, is);
            memcpy(was, is, fields[i].type.size);
        }
    }
    if (!wire_equal(WIRE(Environment), job->environment->value, alteration->environment)) {
        add_item(detail, "environment");
    }
    if (!wire_equal(WIRE(JobSpec), &spec, &alteration->spec)) {
        add_item(detail, "other options");
    }
    g_autofree char *tasks = ranges_format(&alteration->tasks);
    g_autofree char *object = g_strdup_printf("job %u%s%s", job_id(job), *tasks ? "." : "", tasks);
    audit_note(request, "change", object, detail->str);
}
