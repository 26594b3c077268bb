/* command.h - the program that a job's first process becomes, and its arguments. */
#pragma once

#include "execd/shepherd/job.h"

/* It is made just before an exec, so nothing frees it. */
typedef struct {
    const char *program;
    TextList words;     /* ended by NULL */
    const char *input;  /* the script, if the shell is to read that on its standard input */
    bool by_first_line; /* the program is the script itself */
} Command;

/* Fails only if the queue's starter can't be read. */
bool command_make(const Job *job, const Scene *scene, Command *command, GError **error);

/* True if that shell, when it starts the job, is to read its login files. */
bool command_is_login(const Job *job, const char *shell);

/* Appends the words of a hook or starter. Its $NAMEs are filled after it is split, so a user's text
 * never makes another word. */
bool command_parse_line(const Job *job, const Scene *scene, const char *line, TextList *words,
                        GError **error);
