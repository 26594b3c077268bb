#include "qmaster/jobs/id_map.h"
#include "tests/unit/unit.h"

enum { IDS = 300 };

static const uint32_t first_ids[] = {0, 1000003, UINT32_MAX - IDS + 1};

/* It fills and empties by turns, so that pages come and go. */
START_TEST(an_id_map_agrees_with_an_array)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_autoptr(IdMap) map = id_map_new();
    void *model[IDS] = {0};
    for (int turn = 0; turn < 12; turn++) {
        for (int change = 0; change < 5 * IDS; change++) {
            int i = g_rand_int_range(random, 0, IDS);
            model[i] = turn % 2 == 0 && g_rand_boolean(random) ? &model[i] : NULL;
            id_map_set(map, first_ids[_i] + i, model[i]);
        }
        guint size = 0;
        const void *next = NULL;
        for (int i = IDS - 1; i >= 0; i--) {
            size += model[i] != NULL;
            next = model[i] ? model[i] : next;
            ck_assert_ptr_eq(id_map_get(map, first_ids[_i] + i), model[i]);
            ck_assert_ptr_eq(id_map_next(map, first_ids[_i] + i), next);
        }
        ck_assert_ptr_eq(id_map_next(map, 0), next);
        ck_assert_uint_eq(id_map_size(map), size);
    }
}
END_TEST

void unit_add_tests(TCase *tests)
{
    unit_add_table(tests, an_id_map_agrees_with_an_array, first_ids);
}
