/* commands.h - the sub-commands of `rota`. Each gets its own name as argv[0]. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

enum { EXIT_USAGE = 2 };

int rota_audit_main(int argc, char **argv);
int rota_config_main(int argc, char **argv);
int rota_daemon_main(int argc, char **argv);
int rota_demand_main(int argc, char **argv);
int rota_doctor_main(int argc, char **argv);
int rota_down_main(int argc, char **argv);
int rota_init_main(int argc, char **argv);
int rota_join_main(int argc, char **argv);
int rota_sandbox_main(int argc, char **argv);
int rota_token_main(int argc, char **argv);
int rota_up_main(int argc, char **argv);
int rota_why_main(int argc, char **argv);
int rota_watch_main(int argc, char **argv);

/* Takes the options out of the arguments. `entries` may be NULL. With `operands` NULL the command
 * takes none; if it starts with "--", the first operand ends the options. Says what is wrong. */
bool command_parse(int *argc, char ***argv, const char *operands, const GOptionEntry *entries);

/* These say so on standard error, and return the exit status. */
int command_fail(const GError *error);
int command_misused(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Creates or replaces the objects in the cluster that the site names. */
bool config_apply(const ConfigObjectList *objects, GError **error);
