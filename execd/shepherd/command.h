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

Command command_make(const Job *job);
