#include "execd/shepherd/command.h"

#include "execd/shepherd/dialects/variables.h"

#include <string.h>

/* Returns NULL if the script or command is executed as it is. */
static const char *choose_shell(const Job *job)
{
    const Launch *launch = job->launch;
    const Script *script = &launch->payload.script;
    switch (launch->spec.start_mode) {
    case START_SCRIPT:
    case START_COMMAND:
        return NULL;
    case START_LOGIN:
        return text_or(job_own_shell(job), job->account->shell);
    case START_SCRIPT_AS_QUEUE_SAYS:
        if (launch->setup.shell_mode != SHELL_BY_SCRIPT) {
            return job_shell(job);
        }
        /* Such a queue's shell may well be csh, for which its users' scripts are not written. */
        return script->len >= 2 && memcmp(script->val, "#!", 2) == 0
                   ? NULL
                   : text_or(job_own_shell(job), "/bin/sh");
    default:
        return job_shell(job);
    }
}

/* What login files print must not get into the output of an attached command. */
bool command_is_login(const Job *job, const char *shell)
{
    const Launch *launch = job->launch;
    g_autofree char *name = g_path_get_basename(shell);
    return launch->spec.login_shell || launch->spec.start_mode == START_LOGIN ||
           (!launch->spec.attachment && text_list_contains(&launch->setup.login_shells, name));
}

bool command_parse_line(const Job *job, const Scene *scene, const char *line, TextList *words,
                        GError **error)
{
    g_auto(GStrv) parts = NULL;
    if (!g_shell_parse_argv(line, NULL, &parts, error)) {
        g_prefix_error(error, "can't read the command line \"%s\": ", line);
        return false;
    }
    for (char **part = parts; *part; part++) {
        *WIRE_PUSH(words) = variables_fill_blanks(job, scene, *part);
    }
    return true;
}

static void add_job_words(TextList *words, const Job *job, const char *first)
{
    text_list_add(words, first);
    WIRE_EACH (argument, &job->launch->spec.arguments) {
        text_list_add(words, *argument);
    }
}

static const char *job_program(const Job *job)
{
    return job_has_script(job) ? g_build_filename(job->folder, RUN_FILE_SCRIPT, NULL)
                               : job->launch->spec.command;
}

static Command make_direct(const Job *job)
{
    const JobSpec *spec = &job->launch->spec;
    const char *shell = choose_shell(job);
    const char *first = job_program(job);
    Command command = {shell ? shell : first, .by_first_line = !shell && job_has_script(job)};
    if (shell) {
        /* Every shell takes a dash before its name as the sign of a login. */
        const char *name = g_path_get_basename(shell);
        text_list_add(&command.words,
                      command_is_login(job, shell) ? g_strconcat("-", name, NULL) : name);
    }
    if (spec->start_mode == START_SCRIPT_AS_QUEUE_SAYS &&
        job->launch->setup.shell_mode == SHELL_FROM_STDIN) {
        command.input = first;
        first = "-s";
    }

    TextList rest = {0};
    add_job_words(&rest, job, first);
    if (spec->start_mode == START_COMMAND_IN_SHELL) {
        text_list_add(&command.words, "-c");
        text_list_add(&command.words, text_list_join(&rest, " "));
    } else if (spec->start_mode != START_LOGIN) {
        WIRE_EACH (word, &rest) {
            text_list_add(&command.words, *word);
        }
    }
    return command;
}

bool command_make(const Job *job, const Scene *scene, Command *command, GError **error)
{
    *command = (Command){0};
    if (job->launch->spec.start_mode == START_TASKS) {
        command->program = g_build_filename(job->programs, "rota-tasks", NULL);
        text_list_add(&command->words, "rota-tasks");
    } else if (!job_has_starter(job)) {
        *command = make_direct(job);
    } else if (command_parse_line(job, scene, job->launch->setup.starter, &command->words, error)) {
        add_job_words(&command->words, job, job_program(job));
        command->program = command->words.val[0];
    } else {
        return false;
    }
    WIRE_PUSH(&command->words);
    return true;
}
