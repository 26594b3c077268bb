#include "spool/recent.h"

/* Joining longer lists would hold up a commit. */
enum { LONGEST_JOINED = 65536 };

Recent *recent_new(uint64_t first)
{
    Recent *recent = g_atomic_rc_box_new(Recent);
    *recent = (Recent){g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                       g_array_new(FALSE, FALSE, sizeof(ChangeList)), .first = first};
    g_array_set_clear_func(recent->lists, (GDestroyNotify)changes_clear);
    return recent;
}

Recent *recent_ref(Recent *recent)
{
    return g_atomic_rc_box_acquire(recent);
}

static void recent_clear(void *data)
{
    Recent *recent = data;
    g_array_unref(recent->lists);
    g_ptr_array_unref(recent->commits);
}

void recent_unref(Recent *recent)
{
    g_atomic_rc_box_release_full(recent, recent_clear);
}

/* Lists of about one length are joined, so a change is copied only a few times. */
void recent_add(Recent *recent, GBytes *bytes, ChangeList changes)
{
    recent->bytes += g_bytes_get_size(bytes) + changes.len * sizeof(Change);
    g_ptr_array_add(recent->commits, bytes);
    GArray *lists = recent->lists;
    while (lists->len > 0) {
        ChangeList pair[] = {g_array_index(lists, ChangeList, lists->len - 1), changes};
        if (pair[0].len > 2 * pair[1].len || pair[0].len + pair[1].len > LONGEST_JOINED) {
            break;
        }
        changes = changes_merge(pair, G_N_ELEMENTS(pair));
        changes_clear(&pair[1]);
        g_array_remove_index(lists, lists->len - 1);
    }
    g_array_append_val(lists, changes);
}

uint64_t recent_next(const Recent *recent)
{
    return recent->first + recent->commits->len;
}

ChangeList recent_merge(const Recent *recent)
{
    return changes_merge((const ChangeList *)recent->lists->data, recent->lists->len);
}
