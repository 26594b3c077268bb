/* From a job to a JSV's parameters. */
#include "clients/dialect/gridengine/resources.h"
#include "clients/dialect/gridengine/values.h"
#include "clients/gridengine/jsv/parameters.h"
#include "clients/report/print.h"
#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/text.h"

static void put(AttributeList *parameters, const char *name, const char *value)
{
    if (text_is_set(value)) {
        *WIRE_PUSH(parameters) = (Attribute){g_strdup(name), g_strdup(value)};
    }
}

static void put_count(AttributeList *parameters, const char *name, uint32_t count)
{
    put(parameters, name, brief("%u", count).text);
}

static void put_unless_zero(AttributeList *parameters, const char *name, int64_t number)
{
    put(parameters, name, number ? brief("%" G_GINT64_FORMAT, number).text : NULL);
}

static void put_list(AttributeList *parameters, const char *name, const TextList *items)
{
    g_autofree char *joined = text_list_join(items, ",");
    put(parameters, name, joined);
}

static void put_moment(AttributeList *parameters, const char *name, int64_t time_ms)
{
    put(parameters, name, time_ms ? brief_time("%Y%m%d%H%M.%S", time_ms).text : NULL);
}

static void put_paths(AttributeList *parameters, const char *name, const char *general,
                      const AttributeList *by_host)
{
    g_auto(TextList) items = {0};
    WIRE_EACH (entry, by_host) {
        g_autofree char *path = gridengine_format_path(entry->value);
        *WIRE_PUSH(&items) = g_strconcat(entry->name, ":", path, NULL);
    }
    if (text_is_set(general)) {
        *WIRE_PUSH(&items) = gridengine_format_path(general);
    }
    put_list(parameters, name, &items);
}

static void put_command(AttributeList *parameters, const JobSpec *spec)
{
    put(parameters, "CMDNAME", text_or(spec->command, "NONE"));
    put_count(parameters, "CMDARGS", spec->arguments.len);
    for (guint i = 0; i < spec->arguments.len; i++) {
        put(parameters, brief("CMDARG%u", i).text, spec->arguments.val[i]);
    }
    bool bare = spec->start_mode == START_COMMAND;
    put(parameters, "b", bare || spec->start_mode == START_COMMAND_IN_SHELL ? "y" : NULL);
    put(parameters, "shell", bare ? "n" : NULL);
    put_paths(parameters, "S", spec->shell, &spec->host_shells);
    put_paths(parameters, "cwd", spec->workdir, &(AttributeList){0});
    put_paths(parameters, "i", spec->input.path, &spec->input.host_paths);
    put_paths(parameters, "o", spec->output.path, &spec->output.host_paths);
    put_paths(parameters, "e", spec->error.path, &spec->error.host_paths);
    put(parameters, "j", spec->join_output ? "y" : NULL);
}

static void put_requests(AttributeList *parameters, const Needs *needs)
{
    g_auto(TextList) hard = {0};
    g_auto(TextList) soft = {0};
    g_auto(TextList) queues = {0};
    gridengine_neutral_requests(needs, &hard);
    WIRE_EACH (request, &needs->requests) {
        if (request->soft && g_str_equal(request->name, "qname")) {
            text_list_add_split(&queues, request->value, "|");
        } else {
            TextList *list = request->soft ? &soft : &hard;
            *WIRE_PUSH(list) = g_strconcat(request->name, "=", request->value, NULL);
        }
    }
    put_list(parameters, "l_hard", &hard);
    put_list(parameters, "l_soft", &soft);
    put_list(parameters, "q_hard", &needs->queues);
    put_list(parameters, "q_soft", &queues);
    put_list(parameters, "masterq", &needs->lead_queues);
}

static void put_shape(AttributeList *parameters, const JobSpec *spec)
{
    enum { NO_MOST = 9999999 };
    const Needs *needs = &spec->needs;
    uint64_t least = needs_least_slots(needs);
    if (text_is_set(needs->pe) || least > 1) {
        uint64_t most = needs->task_counts.len ? ranges_max(&needs->task_counts) : 0;
        put(parameters, "pe_name", needs->pe);
        put_count(parameters, "pe_min", least);
        put_count(parameters, "pe_max", MIN(MAX(most, least), NO_MOST));
    }
    if (job_spec_is_array(spec)) {
        put_count(parameters, "t_min", spec->tasks.val->first);
        put_count(parameters, "t_max", spec->tasks.val[spec->tasks.len - 1].last);
        put_count(parameters, "t_step", spec->tasks.val->step);
    }
    put_unless_zero(parameters, "tc", spec->task_limit);
}

static void put_binding(AttributeList *parameters, const Binding *binding)
{
    static const char *const strategies[] = {NULL, "linear", "striding", "explicit"};
    static const char *const uses[] = {"set", "env", "pe"};
    if (binding->strategy == BIND_NOTHING || (guint)binding->strategy > BIND_EXPLICIT ||
        (guint)binding->use > BINDING_IN_HOST_FILE) {
        return;
    }
    put(parameters, "binding_strategy", strategies[binding->strategy]);
    put(parameters, "binding_type", uses[binding->use]);
    put_unless_zero(parameters, "binding_amount", binding->count);
    put_unless_zero(parameters, "binding_step", binding->step);
    bool explicit = binding->strategy == BIND_EXPLICIT;
    put_unless_zero(parameters, "binding_exp_n", explicit ? binding->cores.len / 2 : 0);
    for (guint i = 0; i < binding->cores.len; i++) {
        const char *part = i % 2 ? "core" : "socket";
        Brief name = explicit ? brief("binding_exp_%s%u", part, i / 2) : brief("binding_%s", part);
        put_count(parameters, name.text, binding->cores.val[i]);
    }
}

static void put_dependencies(AttributeList *parameters, const JobSpec *spec)
{
    g_auto(TextList) whole = {0};
    g_auto(TextList) by_task = {0};
    WIRE_EACH (dependency, &spec->dependencies) {
        DependencyKind kind = dependency->kind;
        text_list_add(kind == AFTER_SAME_TASK || kind == AFTER_SAME_TASK_SUCCESS ? &by_task
                                                                                 : &whole,
                      dependency->job ? brief("%u", dependency->job).text
                                      : text_or(dependency->name, spec->name));
    }
    put_list(parameters, "hold_jid", &whole);
    put_list(parameters, "hold_jid_ad", &by_task);
}

static void put_mail(AttributeList *parameters, const JobSpec *spec, const char *mail_default)
{
    uint32_t events = spec->mail_events;
    put(parameters, "m",
        brief("%s%s%s%s", events & MAIL_FAIL ? "a" : "", events & MAIL_BEGIN ? "b" : "",
              events & MAIL_END ? "e" : "", events & MAIL_SUSPEND ? "s" : "")
            .text);
    g_autofree char *named = text_list_join(&spec->mail_to, ",");
    put(parameters, "M", text_or(named, mail_default));
}

void jsv_parameters_describe(const JobSpec *spec, const char *mail_default,
                             AttributeList *parameters)
{
    put_command(parameters, spec);
    put(parameters, "N", spec->name);
    put(parameters, "A", spec->account);
    put(parameters, "P", spec->project);
    put_list(parameters, "ac", &spec->context);
    put_moment(parameters, "a", spec->begin_ms);
    put_moment(parameters, "dl", spec->deadline_ms);
    put_unless_zero(parameters, "ar", spec->needs.reservation);
    put_unless_zero(parameters, "js", spec->job_share);
    put_unless_zero(parameters, "p", spec->priority);
    put(parameters, "h", spec->hold ? "u" : NULL);
    put(parameters, "notify", spec->notify ? "y" : NULL);
    put(parameters, "R", spec->needs.reserve ? "y" : NULL);
    put(parameters, "r", spec->rerun ? "y" : NULL);
    put_requests(parameters, &spec->needs);
    put_shape(parameters, spec);
    put_binding(parameters, &spec->binding);
    put_dependencies(parameters, spec);
    put_mail(parameters, spec, mail_default);
}
