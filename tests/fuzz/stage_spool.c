/* stage_spool.c - stand-ins for the sweeper and the store: one sorted list in memory. */
#include "spool/layers.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/stage.h"

static GPtrArray *commits; /* of GBytes */
static ChangeList records;

Spool *stage_spool_open(GBytes *changes)
{
    static Spool spool;
    g_clear_pointer(&commits, g_ptr_array_unref);
    commits = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    changes_clear(&records);
    require(!changes || stage_spool_add(changes));
    return &spool;
}

bool stage_spool_add(GBytes *changes)
{
    g_auto(ChangeList) newer = {0};
    if (!changes_parse(changes, &newer)) {
        return false;
    }
    g_auto(ChangeList) older = records;
    records = changes_merge((ChangeList[]){older, newer}, 2);
    g_ptr_array_add(commits, g_bytes_ref(changes));
    return true;
}

ChangeList stage_spool_records(void)
{
    return records;
}

guint stage_spool_commits(void)
{
    return commits->len;
}

STANDS_IN_FOR(sweeper_commit);
bool __wrap_sweeper_commit(G_GNUC_UNUSED Sweeper *sweeper, GBytes *changes,
                           G_GNUC_UNUSED Urgency urgency, G_GNUC_UNUSED GError **error)
{
    require(stage_spool_add(changes));
    return true;
}

STANDS_IN_FOR(sweeper_read);
bool __wrap_sweeper_read(G_GNUC_UNUSED Sweeper *sweeper, Table table, SpoolKey first, SpoolKey last,
                         Piece *piece, G_GNUC_UNUSED GError **error)
{
    const ChangeList found = changes_between(records, table, first, last);
    *piece = (Piece){{g_memdup2(found.val, found.len * sizeof(Change)), found.len}, last};
    return true;
}

STANDS_IN_FOR(sweeper_add_tap);
void __wrap_sweeper_add_tap(G_GNUC_UNUSED Sweeper *sweeper, G_GNUC_UNUSED Tap *tap)
{
}

STANDS_IN_FOR(sweeper_remove_tap);
void __wrap_sweeper_remove_tap(G_GNUC_UNUSED Sweeper *sweeper, G_GNUC_UNUSED Tap *tap)
{
}

STANDS_IN_FOR(sweeper_drain_tap);
GPtrArray *__wrap_sweeper_drain_tap(G_GNUC_UNUSED Sweeper *sweeper, G_GNUC_UNUSED Tap *tap)
{
    return g_ptr_array_new();
}

STANDS_IN_FOR(store_folder);
const char *__wrap_store_folder(G_GNUC_UNUSED const Store *store)
{
    return "/nonexistent";
}

STANDS_IN_FOR(store_complain);
bool __wrap_store_complain(G_GNUC_UNUSED const Store *store, Tree tree, G_GNUC_UNUSED SpoolKey key,
                           const char *fault, GError **error)
{
    return error_set(error, ROTA_ERROR_SYSTEM, "a record of table %u is %s", tree, fault);
}

STANDS_IN_FOR(store_check_format);
bool __wrap_store_check_format(const Store *store, Tree tree, SpoolKey key, uint32_t format,
                               GError **error)
{
    return (format > 0 && format <= WIRE_FORMAT) ||
           store_complain(store, tree, key, "of another format", error);
}
