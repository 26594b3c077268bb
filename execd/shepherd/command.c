#include "execd/shepherd/command.h"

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

static bool is_login(const Job *job, const char *shell_name)
{
    const Launch *launch = job->launch;
    return launch->spec.login_shell || launch->spec.start_mode == START_LOGIN ||
           text_list_contains(&launch->setup.login_shells, shell_name);
}

Command command_make(const Job *job)
{
    const JobSpec *spec = &job->launch->spec;
    const char *shell = choose_shell(job);
    const char *first =
        job_has_script(job) ? g_build_filename(job->folder, RUN_FILE_SCRIPT, NULL) : spec->command;
    Command command = {shell ? shell : first, .by_first_line = !shell && job_has_script(job)};
    if (shell) {
        /* Every shell takes a dash before its name as the sign of a login. */
        const char *name = g_path_get_basename(shell);
        text_list_add(&command.words, is_login(job, name) ? g_strconcat("-", name, NULL) : name);
    }
    if (spec->start_mode == START_SCRIPT_AS_QUEUE_SAYS &&
        job->launch->setup.shell_mode == SHELL_FROM_STDIN) {
        command.input = first;
        first = "-s";
    }

    TextList rest = {0};
    text_list_add(&rest, first);
    WIRE_EACH (argument, &spec->arguments) {
        text_list_add(&rest, *argument);
    }
    if (spec->start_mode == START_COMMAND_IN_SHELL) {
        text_list_add(&command.words, "-c");
        text_list_add(&command.words, text_list_join(&rest, " "));
    } else if (spec->start_mode != START_LOGIN) {
        WIRE_EACH (word, &rest) {
            text_list_add(&command.words, *word);
        }
    }
    WIRE_PUSH(&command.words);
    return command;
}
