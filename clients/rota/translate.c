#include "clients/rota/translate.h"

#include "clients/dialect/script.h"

#include <stdio.h>

int rota_translate_main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *script = script_read(argv[argc - 1], &error);
    fprintf(stderr, "rota translate: %s\n", script ? "no dialect can be read yet" : error->message);
    return 1;
}
