/* unit.h - what every unit test program shares. Each defines unit_add_tests(). */
#pragma once

#include <check.h>
#include <glib.h>
#include <string.h>

void unit_add_tests(TCase *tests);

/* Runs a test once for each row of a table; the row's index is _i. */
#define unit_add_table(tests, test, table) tcase_add_loop_test(tests, test, 0, G_N_ELEMENTS(table))

#define assert_contains(text, part)                                                                \
    ck_assert_msg(strstr(text, part) != NULL, "\"%s\" lacks \"%s\"", text, part)
