#include "clients/gridengine/submit/order.h"

#include "clients/console.h"
#include "clients/dialect/gridengine/options.h"
#include "clients/dialect/script.h"
#include "clients/dialect/submission.h"
#include "clients/dialect/values.h"
#include "clients/gridengine/jsv/jsv.h"
#include "clients/gridengine/submit/defaults.h"
#include "clients/gridengine/submit/receipt.h"
#include "clients/gridengine/submit/refusal.h"
#include "common/text.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Grid Engine's. */
enum { EXIT_USAGE = 2, EXIT_BAD_VALUE = 7, EXIT_NO_SCRIPT = 14 };

void order_clear(Order *order)
{
    settings_clear(&order->line);
    draft_clear(&order->draft);
    wire_clear(WIRE(Submission), &order->submission);
    g_free(order->folder);
}

static bool stop(Order *order, int status)
{
    order->status = status;
    return false;
}

static bool fail(Order *order, int status, const GError *error)
{
    console_say(stderr, "%s: %s", program_invocation_short_name, error->message);
    return stop(order, status);
}

static bool refuse(Order *order, const GError *error)
{
    g_autofree char *reason = gridengine_refusal(error);
    console_say(stderr, "Unable to run job: %s", reason);
    console_say(stderr, "Exiting.");
    return stop(order, EXIT_FAILURE);
}

bool order_read(Order *order, char **words)
{
    g_autoptr(GError) error = NULL;
    OptionPlace place = {&gridengine_options, order->use};
    order->operands = words;
    if (!options_read(&place, &order->operands, &order->line, &error)) {
        return fail(order, EXIT_USAGE, error);
    }
    order->after_dashes = order->operands > words && g_str_equal(order->operands[-1], "--");
    if (settings_find(&order->line, "help")) {
        return stop(order, console_help(order->usage, &gridengine_options, order->use));
    }

    order->draft.folder = order->folder = console_folder(&error);
    place.skipped = ON_LINE | ON_SESSION;
    return (order->folder &&
            (settings_find(&order->line, "inherit") ||
             defaults_read(&place, "sge_request", &order->draft.settings, &error))) ||
           fail(order, EXIT_USAGE, error);
}

const char *order_value(const Order *order, const char *name)
{
    const Setting *setting = settings_find(&order->line, name);
    const Setting *clear = settings_find(&order->line, "clear");
    if (!setting && !clear) {
        setting = settings_find(&order->draft.settings, name);
        clear = settings_find(&order->draft.settings, "clear");
    }
    return setting && (!clear || setting > clear) ? setting->value : NULL;
}

bool order_says_yes(const Order *order, const char *name, bool otherwise)
{
    const char *value = order_value(order, name);
    bool_t yes = otherwise;
    return value && value_parse_yes_no(value, &yes, NULL) ? yes : otherwise;
}

/* Only the configuration can tell that a -l overrides an #SBATCH line under another name. */
static bool needs_config(const Draft *draft)
{
    const Setting *request = settings_find(&draft->settings, "l");
    return draft->spec.dialect == DIALECT_SLURM && request && !request->origin;
}

static bool apply_options(Order *order, Client *client)
{
    g_autoptr(GError) error = NULL;
    g_auto(Config) config = {0};
    Draft *draft = &order->draft;
    if (needs_config(draft)) {
        const ConfigQuery query = {true, {2, (char *[]){"class", "complex"}}};
        if (!client_call(client, PROC_GET_CONFIG, &query, &config, &error)) {
            return refuse(order, error);
        }
        draft->config = &config.objects;
    }
    bool applied = submission_check_values(&draft->settings, &error) && draft_apply(draft, &error);
    draft->config = NULL;
    if (!applied) {
        return g_str_equal(error_subject(error), "l") ? refuse(order, error)
                                                      : fail(order, EXIT_BAD_VALUE, error);
    }
    return !text_is_set(draft->spec.workdir) ||
           defaults_alias(&draft->spec.workdir, &draft->warnings, &error) ||
           fail(order, EXIT_USAGE, error);
}

static bool prepare(Order *order, Client *client, Submitter *submitter)
{
    g_autoptr(GError) error = NULL;
    Draft *draft = &order->draft;
    submitter->dialect = DIALECT_GRIDENGINE;
    submitter->environment = environ;
    if (!submission_start(draft, submitter, &order->line, &error)) {
        return fail(order, EXIT_USAGE, error);
    }
    if (order->use == ON_SESSION) {
        JobSpec *spec = &draft->spec;
        spec->needs.immediate = true;
        spec->hold_on_error = spec->exit_steers = spec->rerun = spec->rerun_as_queue_says = false;
    }
    if (!apply_options(order, client)) {
        return false;
    }
    if (!submission_finish(draft, submitter, &order->submission, &error) ||
        !jsv_verify_submission(&draft->settings, &order->submission, &draft->warnings, &error)) {
        return refuse(order, error);
    }
    g_autofree char *prefix = g_strconcat(program_invocation_short_name, ": warning: ", NULL);
    console_warn(prefix, &draft->warnings);
    if (order_value(order, "verify")) {
        receipt_preview(0, &order->submission.spec, &order->submission.payload.environment);
        return stop(order, EXIT_SUCCESS);
    }
    return true;
}

static bool prepare_command(Order *order, Client *client)
{
    char **words = order->operands;
    const char *start = words[0] ? words[0] + strspn(words[0], " ") : "";
    if (!*start) {
        console_say(stderr, "%s: command required for a binary job", program_invocation_short_name);
        return stop(order, EXIT_USAGE);
    }
    g_autofree char *program = g_strndup(start, strcspn(start, " \t\n;"));
    g_autofree char *name = g_path_get_basename(program);
    bool in_shell = order_says_yes(order, "shell", true) && !order_value(order, "noshell");
    return prepare(
        order, client,
        &(Submitter){
            .name = name, .command = words[0], .arguments = words + 1, .without_shell = !in_shell});
}

static bool prepare_script(Order *order, Client *client)
{
    char **words = order->operands;
    bool named = words[0] && !order->after_dashes;
    const char *path = named && !g_str_equal(words[0], "-") ? words[0] : NULL;
    g_autoptr(GError) error = NULL;
    g_autofree char *script = script_read(path, &error);
    if (script && script[strspn(script, " \t\n")] == '\0') {
        error_fill(&error, ROTA_ERROR_INVALID, NULL, "no input read from %s",
                   text_or(path, "stdin"));
    }
    if (error) {
        console_say(stderr, "Unable to read script file because of error: %s", error->message);
        return stop(order, EXIT_NO_SCRIPT);
    }
    g_autofree char *name = g_path_get_basename(text_or(path, "STDIN"));
    return prepare(order, client,
                   &(Submitter){.name = name,
                                .command = text_or(path, "STDIN"),
                                .arguments = words + named,
                                .script = script,
                                .prefix = order_value(order, "C")});
}

bool order_prepare(Order *order, Client *client)
{
    bool session = order->use == ON_SESSION;
    if (session && !order->operands[0]) {
        return prepare(order, client,
                       &(Submitter){.name = order->name, .arguments = order->operands});
    }
    return order_says_yes(order, "b", session) ? prepare_command(order, client)
                                               : prepare_script(order, client);
}

static bool refuse_check(Order *order, const char *reason)
{
    console_say(stderr, "Unable to run job: %s", reason);
    fputs("verification: no suitable queues\nExiting.\n", stderr);
    return stop(order, EXIT_FAILURE);
}

bool order_send(Order *order, Client *client)
{
    g_autoptr(GError) error = NULL;
    g_auto(Receipt) receipt = {0};
    bool dry_run = order->submission.dry_run;
    if (!client_call(client, PROC_SUBMIT, &order->submission, &receipt, &error)) {
        return dry_run && error->code == ROTA_ERROR_IMPOSSIBLE ? refuse_check(order, error->message)
                                                               : refuse(order, error);
    }
    const char *checking = text_or(order_value(order, "w"), "");
    if (g_str_equal(checking, "n")) {
        text_set(&receipt.warning, NULL);
    } else if (g_str_equal(checking, "w") && text_is_set(receipt.warning)) {
        puts("warning: no suitable queues");
    } else if (g_str_equal(checking, "p") && receipt_finds_no_room(&receipt)) {
        return refuse_check(order, receipt.reason);
    }
    receipt_warn(&receipt);
    if (dry_run) {
        puts("verification: found suitable queue(s)");
        return stop(order, EXIT_SUCCESS);
    }
    order->job = receipt.job;
    return true;
}
