/* rota - the commands that belong to neither dialect. */

#include "clients/rota/commands.h"
#include "clients/rota/translate.h"
#include "common/process.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A command with libraries of its own is the program rota-NAME, beside this one. */
static int run_program(const char *name, char **argv)
{
    g_autofree char *folder = process_program_folder();
    g_autofree char *path = g_strconcat(folder, "/rota-", name, NULL);
    g_autoptr(GError) error = NULL;
    execv(path, argv);
    error_fill_errno(&error, "can't run %s%s", path,
                     g_str_equal(argv[0], "simulate") ? ", which comes with the qmaster" : "");
    return command_fail(error);
}

static int run_apart(G_GNUC_UNUSED int argc, char **argv)
{
    return run_program(argv[0], argv);
}

static int run_spool(G_GNUC_UNUSED int argc, char **argv)
{
    return run_program("spool", argv);
}

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"sandbox", rota_sandbox_main, "run a command or a shell beside a throwaway cluster"},
    {"up", rota_up_main, "start a lasting cluster on this machine"},
    {"down", rota_down_main, "stop that cluster"},
    {"daemon", rota_daemon_main, "find, start or stop one daemon of such a cluster"},
    {"init", rota_init_main, "make this machine the head of a new cluster"},
    {"join", rota_join_main, "add this machine to a cluster"},
    {"doctor", rota_doctor_main, "check all hosts, and say how to mend what is wrong"},
    {"config", rota_config_main, "export, check, compare, apply or edit the configuration"},
    {"demand", rota_demand_main, "show, start or stop dynamic hosts, or clear protected mode"},
    {"audit", rota_audit_main, "show who changed what, and who was refused"},
    {"backup", run_spool, "copy the jobs, history and configuration to a file, while it runs"},
    {"restore", run_spool, "make a spool from such a file"},
    {"spool", run_spool, "check a spool or a backup, or move old history to a file and back"},
    {"why", rota_why_main, "say why a job waits or how it ended, and what would change that"},
    {"simulate", run_apart, "replay a trace or the cluster's history under a configuration"},
    {"top", run_apart, "show hosts, queues and your jobs as they change"},
    {"watch", rota_watch_main, "follow a job's output, or an array's progress, to its end"},
    {"web", run_apart, "serve the REST API, the dashboard and metrics"},
    {"token", rota_token_main, "print a bearer token for those, or list or revoke tokens"},
    {"import", run_apart, "carry over another batch system's configuration or accounting"},
    {"translate", rota_translate_main, "rewrite a script's directives in the other dialect"},
};

static void print_help(FILE *stream)
{
    fprintf(stream, "usage: rota COMMAND [ARGUMENT...]\n\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        fprintf(stream, "  %-10s %s\n", commands[i].name, commands[i].summary);
    }
    fprintf(stream, "\nEach command has --help.\n");
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(argv[1], commands[i].name)) {
            g_autofree char *name = g_strconcat("rota ", argv[1], NULL);
            g_set_prgname(name);
            return commands[i].run(argc - 1, argv + 1);
        }
    }
    return command_misused("there is no command \"%s\"", argv[1]);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    g_set_prgname("rota");
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        g_autoptr(GError) error = NULL;
        error_fill_errno(&error, "can't write the output");
        return command_fail(error);
    }
    return status;
}
