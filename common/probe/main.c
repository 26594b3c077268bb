/* rota-probe - answers a daemon's probes, so that what hangs is not the daemon. */

#include "common/log.h"
#include "common/probe/probe.h"

#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static bool give_up_root(GError **error)
{
    return geteuid() != 0 ||
           (setgroups(0, NULL) == 0 && setresgid(NOBODY, NOBODY, NOBODY) == 0 &&
            setresuid(NOBODY, NOBODY, NOBODY) == 0) ||
           error_set_errno(error, "can't become uid %d", NOBODY);
}

static bool read_probing(Probing *probing, GError **error)
{
    g_autoptr(GMappedFile) input = g_mapped_file_new_from_fd(STDIN_FILENO, FALSE, NULL);
    return (input && wire_decode(WIRE(Probing), g_mapped_file_get_contents(input),
                                 g_mapped_file_get_length(input), probing)) ||
           error_set(error, ROTA_ERROR_INVALID, "the input is not a daemon's; use \"rota doctor\"");
}

int main(int argc, char **argv)
{
    log_setup("rota-probe");
    if (argc > 1) {
        puts("usage: rota-probe\nThe daemons start it for \"rota doctor\". It has no options.");
        return g_str_equal(argv[1], "--help") ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    Client *client = client_new(); /* while it can still read root's site files */
    Probing probing = {0};
    GError *error = NULL;
    if (!give_up_root(&error) || !read_probing(&probing, &error)) {
        g_warning("%s", error->message);
        _exit(EXIT_FAILURE);
    }
    probing_run(&probing, client);
    GByteArray *output = g_byte_array_new();
    wire_append(output, WIRE(Probing), &probing);
    /* The daemon waits for the output's end, and a thread on a dead disk may delay the exit. */
    bool written = fwrite(output->data, output->len, 1, stdout) == 1 && fclose(stdout) == 0;
    _exit(written ? EXIT_SUCCESS : EXIT_FAILURE);
}
