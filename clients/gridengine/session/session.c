#include "clients/gridengine/session/session.h"

#include "clients/attach/attach.h"
#include "clients/console.h"
#include "common/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_SIGNALLED = 128 };

static int fail(const GError *error)
{
    console_say(stderr, "%s: %s", program_invocation_short_name, error->message);
    return EXIT_FAILURE;
}

/* Of two entries of one name, the later counts. */
static void put_before(Environment *environment, const char *entries, size_t size)
{
    GString *block = g_string_new_len(entries, (gssize)size);
    g_string_append_len(block, environment->val, environment->len);
    g_free(environment->val);
    environment->len = block->len;
    environment->val = g_string_free(block, FALSE);
}

static void wrap_command(JobSpec *spec, const char *wrapper)
{
    TextList words = {0};
    *WIRE_PUSH(&words) = spec->command;
    WIRE_EACH (argument, &spec->arguments) {
        *WIRE_PUSH(&words) = *argument;
    }
    g_free(spec->arguments.val);
    spec->arguments = words;
    spec->command = g_strdup(wrapper);
    spec->start_mode = START_COMMAND;
}

static Attach *make_interactive(Order *order, GError **error)
{
    JobSpec *spec = &order->submission.spec;
    /* Only hooks write to files, and only if -o or -e asks for that. */
    Stream *streams[] = {&spec->output, &spec->error};
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
        if (!text_is_set(streams[i]->path) && streams[i]->host_paths.len == 0) {
            text_set(&streams[i]->file_name, NULL);
        }
    }
    if (text_is_set(g_getenv("TERM"))) {
        g_autofree char *entry = g_strconcat("TERM=", g_getenv("TERM"), NULL);
        put_before(&order->submission.payload.environment, entry, strlen(entry) + 1);
    }
    bool is_command =
        spec->start_mode == START_COMMAND || spec->start_mode == START_COMMAND_IN_SHELL;
    if (is_command && text_is_set(g_getenv("QRSH_WRAPPER"))) {
        wrap_command(spec, g_getenv("QRSH_WRAPPER"));
    }
    bool usual = spec->start_mode == START_LOGIN && isatty(STDIN_FILENO);
    return attach_new(spec, order_says_yes(order, "pty", usual), error);
}

static int carry(const Order *order, Attach *attach, const char *host)
{
    g_autoptr(GError) error = NULL;
    g_auto(Outcome) outcome = {0};
    if (!attach_carry(attach, !order_value(order, "nostdin"), &outcome, &error)) {
        g_prefix_error(&error, "the session on %s broke off: ", host);
        return fail(error);
    }
    if (outcome.cause == END_TIMEOUT || text_is_set(outcome.message)) {
        console_say(stderr, "%s: %s", program_invocation_short_name,
                    text_or(outcome.message, "the job has reached its time limit (h_rt)"));
    }
    if (outcome.signal) {
        return EXIT_SIGNALLED + outcome.signal;
    }
    return outcome.cause == END_LOST ? EXIT_FAILURE : outcome.exit_status;
}

/* ---- A job of its own ---- */

static int run_job(Order *order, Client *client, Attach *attach, bool verbose)
{
    if (!order_send(order, client)) {
        return order->status;
    }
    g_autoptr(GError) error = NULL;
    if (!attach_follow(attach, (RunId){order->job}, &error)) {
        return fail(error);
    }
    const JobSpec *spec = &order->submission.spec;
    if (verbose) {
        console_say(stdout, "Your job %u (\"%s\") has been submitted", order->job, spec->name);
        fflush(stdout);
        fputs("waiting for interactive job to be scheduled ...", stderr);
    }
    const char *host = attach_await(attach, &error);
    if (!host && error->code == ROTA_ERROR_WRONG_STATE) {
        console_say(stderr, "Your \"%s\" request could not be scheduled, try again later.",
                    program_invocation_short_name);
    } else if (verbose) {
        fputc('\n', stderr);
    }
    if (!host) {
        return fail(error);
    }
    if (verbose) {
        console_say(stderr, "Your interactive job %u has been successfully scheduled.", order->job);
        console_say(stderr, "Establishing builtin session to host %s ...", host);
    }
    return carry(order, attach, host);
}

/* ---- A task of a running job ---- */

static uint32_t number_in(const char *variable)
{
    guint64 number = 0;
    g_ascii_string_to_unsigned(text_or(g_getenv(variable), ""), 10, 1, UINT32_MAX, &number, NULL);
    return number;
}

static bool start_step(Order *order, Client *client, const char *host, RunId *run, GError **error)
{
    uint32_t job = number_in("JOB_ID");
    Environment *environment = &order->submission.payload.environment;
    g_auto(Payload) inherited = {0};
    if (!client_call(client, PROC_GET_PAYLOAD, &job, &inherited, error)) {
        return false;
    }
    /* With -V the job's variables come along anyway. */
    if (!order->draft.export_all) {
        put_before(environment, inherited.environment.val, inherited.environment.len);
    }
    StepRequest request = {
        job, number_in("SGE_TASK_ID"), {.is_pe_task = true}, order->submission.spec, *environment};
    request.spec.needs = (Needs){.required_hosts = {1, (char **)&host}};
    client_make_token(request.token);
    g_auto(StepReceipt) receipt = {0};
    bool started = client_call(client, PROC_START_STEP, &request, &receipt, error);
    *run = started ? receipt.parts.val[0].run : (RunId){0};
    return started;
}

static int run_step(Order *order, Client *client, Attach *attach, const char *host, bool verbose)
{
    if (verbose) {
        console_say(stderr, "Starting server daemon at host \"%s\"", host);
    }
    g_autoptr(GError) error = NULL;
    RunId run = {0};
    if (!start_step(order, client, host, &run, &error) || !attach_follow(attach, run, &error) ||
        !attach_await(attach, &error)) {
        console_say(stderr, "error: executing task of job %u failed: %s", number_in("JOB_ID"),
                    error->message);
        return EXIT_FAILURE;
    }
    if (verbose) {
        console_say(stderr, "Server daemon successfully started with task id \"%u.%s\"",
                    run.attempt, host);
    }
    return carry(order, attach, host);
}

/* A task has the job's own requests, so it takes only the options for how a command is run. */
static bool check_inherit(const Order *order)
{
    static const char *const known[] = {"inherit", "V",   "v",  "verbose", "nostdin",
                                        "noshell", "cwd", "wd", "display", "shell",
                                        "pty",     "S",   "@",  NULL};
    if (!number_in("JOB_ID")) {
        fputs("error: \"qrsh\" called with option \"-inherit\", but \"JOB_ID\" not set in "
              "environment\n",
              stderr);
        return false;
    }
    if (!order->operands[0] || !order->operands[1]) {
        fputs("error: usage with \"-inherit\" option: \"qrsh -inherit ... <host> <command> "
              "[args]\"\n",
              stderr);
        return false;
    }
    WIRE_EACH (setting, &order->line) {
        if (!g_strv_contains(known, setting->option->name)) {
            console_say(stderr,
                        "qrsh: warning: -%s has no effect with -inherit; give it to the job",
                        setting->option->name);
        }
    }
    return true;
}

int gridengine_session(Order *order, bool verbose)
{
    const char *host = NULL;
    if (order_value(order, "inherit")) {
        if (!check_inherit(order)) {
            return EXIT_FAILURE;
        }
        host = *order->operands++;
    }
    g_autoptr(Client) client = client_new();
    if (!order_prepare(order, client)) {
        return order->status;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(Attach) attach = make_interactive(order, &error);
    if (!attach) {
        return fail(error);
    }
    return host ? run_step(order, client, attach, host, verbose)
                : run_job(order, client, attach, verbose);
}
