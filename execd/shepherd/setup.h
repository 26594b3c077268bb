/* setup.h - what a new child of the shepherd does, step by step, up to its exec. */
#pragma once

#include "execd/shepherd/start.h"

struct StartFailure {
    bool failed;
    EndCause cause;
    SetupStep step;
    char message[2048];
    bool job_reached_exec;
};

/* The child's state. It never returns, so it frees nothing. */
typedef struct {
    const Job *job;
    const Hook *hook;
    const char *note;
    bool insists; /* it runs even if the user's folder or files can't be used */
    bool paths_hang;
    Start start;
    pid_t shepherd;
    Scene scene;
    GError *workdir_trouble;
    const char *line; /* the hook's, after any USER@ */
    Account hook_user;
    int usher;        /* the socket on which it hands over */
    bool sites_fault; /* if the present step fails */
    bool hosts_fault;
} Setup;

/* Becomes the hook, or writes the note, or else becomes the job. */
G_NORETURN void setup_run(Setup *setup);
