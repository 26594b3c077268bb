/* rota why - says why a job waits or how it ended. */
#include "clients/rota/commands.h"
#include "clients/rota/why/why.h"

#include <stdlib.h>

int rota_why_main(int argc, char **argv)
{
    if (!command_parse(&argc, &argv, "JOB[.TASK]", NULL)) {
        return EXIT_USAGE;
    }
    g_autoptr(Client) client = client_new();
    Question question = {client, stdout};
    if (argc != 2 || !why_parse_job(argv[1], &question)) {
        return command_misused("name one job by its id, like 12, or one task, like 12.3 or 12_3");
    }
    g_autoptr(GError) error = NULL;
    return why_tell(&question, &error) ? EXIT_SUCCESS : command_fail(error);
}
