#include "execd/gear/patterns.h"
#include "tests/unit/unit.h"

enum { SOCKETS = 2, CORES = 4, SLOTS = 3 };

#define PLACES(...)                                                                                \
    {                                                                                              \
        sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t), (uint32_t[])                         \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

/* In the pictures x is taken and B is chosen. */
static const struct {
    Binding binding;
    const char *before, *after;
} choices[] = {
    {{BIND_LINEAR, .count = 2}, "........", "BB......"},
    {{BIND_LINEAR}, "........", "BBB....."},
    {{BIND_LINEAR, .count = 2}, "x.......", "x...BB.."},
    {{BIND_LINEAR, .count = 4}, "x.x..x..", "xBx.BxBB"},
    {{BIND_LINEAR, .count = 3}, "xxx.xxx.", "xxx.xxx."},
    {{BIND_LINEAR, .count = UINT32_MAX}, "........", "........"},
    {{BIND_LINEAR, .count = 2, .cores = PLACES(0, 3)}, "........", "...BB..."},
    {{BIND_LINEAR, .count = 2, .cores = PLACES(0, 3)}, "....x...", "....x..."},
    {{BIND_STRIDING, .count = 2, .step = 4}, "x.......", "xB...B.."},
    {{BIND_STRIDING, .count = 3, .step = 4}, "........", "........"},
    {{BIND_STRIDING, .count = 2, .step = UINT32_MAX}, "........", "........"},
    {{BIND_STRIDING, .count = 2, .step = 2, .cores = PLACES(1, 1)}, "........", ".....B.B"},
    {{BIND_EXPLICIT, .cores = PLACES(0, 1, 1, 3)}, "........", ".B.....B"},
    {{BIND_EXPLICIT, .cores = PLACES(0, 1, 1, 3)}, ".......x", ".......x"},
    {{BIND_EXPLICIT, .cores = PLACES(0, 1, 0, 4)}, "........", "........"},
};

START_TEST(a_binding_gets_free_cores_or_none)
{
    Core cores[SOCKETS * CORES];
    bool taken[SOCKETS * CORES];
    for (uint32_t i = 0; i < SOCKETS * CORES; i++) {
        cores[i] = (Core){i / CORES, i % CORES};
        taken[i] = choices[_i].before[i] == 'x';
    }
    g_auto(IdList) chosen =
        patterns_choose(&(CoreList){SOCKETS * CORES, cores}, taken, &choices[_i].binding, SLOTS);
    g_autofree char *picture = g_strdup(choices[_i].before);
    WIRE_EACH (index, &chosen) {
        picture[*index] = 'B';
    }
    ck_assert_str_eq(picture, choices[_i].after);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    unit_add_table(tests, a_binding_gets_free_cores_or_none, choices);
}
