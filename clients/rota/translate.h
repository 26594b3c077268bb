/* translate.h - rota translate: a script's directives in the other dialect, or as JSON. */
#pragma once

/* argv[0] is "translate". Returns the exit status. */
int rota_translate_main(int argc, char **argv);
