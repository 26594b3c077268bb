/* spool.c - all that is read back from a disk. */
#include "spool/blocks.h"
#include "spool/bundle_file.h"
#include "spool/verify.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/stage.h"

static void ignore_damage(G_GNUC_UNUSED const char *damage)
{
}

static void verify(GBytes *bundle)
{
    g_autoptr(GError) error = NULL;
    fuzz_took(verify_bundle(bundle, &(Verdicts){ignore_damage}, &error), &error);
}

/* One record of any table, in any format. */
static void record(const Input *input)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (Table table = 0; table < TABLE_COUNT; table++) {
        change_append(bytes, &(Change){table, input->size, .value = (const uint8_t *)input->text});
    }
    g_autoptr(GBytes) bundle = changes_pack(bytes->data, bytes->len);
    verify(bundle);
}

static void changes(const Input *input)
{
    g_autoptr(GBytes) bytes = g_bytes_new(input->text, input->size);
    g_autoptr(GBytes) packed = changes_pack(input->text, input->size);
    g_autoptr(GBytes) again = changes_unpack(packed);
    require(again && g_bytes_equal(again, bytes));
    g_auto(ChangeList) list = {0};
    if (changes_parse(bytes, &list)) {
        for (guint i = 1; i < list.len; i++) {
            require(change_compare(&list.val[i - 1], &list.val[i]) < 0);
        }
    }
    verify(packed);
}

static GBytes *stored_block;

STANDS_IN_FOR(store_find);
bool __wrap_store_find(G_GNUC_UNUSED Store *store, G_GNUC_UNUSED Tree tree, SpoolKey *key,
                       GBytes **value, G_GNUC_UNUSED GError **error)
{
    *key = HIGHEST_KEY;
    *value = g_bytes_ref(stored_block);
    return true;
}

STANDS_IN_FOR(store_write);
bool __wrap_store_write(G_GNUC_UNUSED Store *store, G_GNUC_UNUSED Tree tree, ChangeList writes,
                        G_GNUC_UNUSED Urgency urgency, G_GNUC_UNUSED GError **error)
{
    WIRE_EACH (write, &writes) {
        g_autoptr(GBytes) packed = g_bytes_new(write->value, write->size);
        g_auto(ChangeList) records = {0};
        g_autoptr(GBytes) bytes = changes_open(packed, &records, NULL);
        require(bytes || write->size == 0);
    }
    return true;
}

/* It is read, changed and written back. */
static void block(const Input *input)
{
    g_autoptr(GError) error = NULL;
    stored_block = g_bytes_new(input->text, input->size);
    Change change = {TABLE_JOBS, 4, {2}, (const uint8_t *)"\0\0\0\3"};
    fuzz_took(block_change(NULL, &(ChangeList){&change, 1}, &error), &error);
    verify(stored_block);
    g_clear_pointer(&stored_block, g_bytes_unref);
}

static void backup(const Input *input)
{
    g_autoptr(GError) error = NULL;
    files_offer_bytes(input->text, input->size);
    g_autoptr(BundleFile) file = bundle_file_open("backup", &error);
    for (bool goes_on = fuzz_took(file, &error); goes_on;) {
        g_autoptr(GBytes) bundle = bundle_file_read(file, &error);
        goes_on = fuzz_took(bundle, &error) && g_bytes_get_size(bundle) > 0;
        if (goes_on) {
            verify(bundle);
        }
    }
}

/* Changes to the stage's records. A qmaster must refuse them, or else serve. */
static void recovery(const Input *input)
{
    g_autoptr(GBytes) bytes = g_bytes_new(input->text, input->size);
    if (!stage_open_changed(bytes)) {
        return;
    }
    const uint32_t listings[] = {PROC_LIST, PROC_HISTORY};
    for (size_t i = 0; i < G_N_ELEMENTS(listings); i++) {
        g_auto(JobPage) page = {0};
        stage_call(AS_MANAGER, listings[i], &(JobQuery){.steps = true, .forecast = true}, &page,
                   NULL);
    }
    g_auto(ClusterView) cluster = {0};
    stage_call(AS_MANAGER, PROC_GET_CLUSTER, NULL, &cluster, NULL);
    g_auto(EffectList) effects = {0};
    stage_call(AS_MANAGER, PROC_CONTROL,
               &(Control){ACTION_CANCEL, {1, &(Target){.name = "*"}}, .force = true}, &effects,
               NULL);
}

/* The same with records that keep their size. Six bytes say which record, which of its words, and
 * the new value. */
static void patches(const Input *input)
{
    enum { PATCH_BYTES = 6, WORD = 4, MOST = 3 };
    const ChangeList records = stage_records();
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (size_t i = 0; i < MIN(input->size / PATCH_BYTES, MOST); i++) {
        const uint8_t *patch = (const uint8_t *)input->text + i * PATCH_BYTES;
        const Change *stored = &records.val[patch[0] % records.len];
        if (stored->size > 0) {
            change_append(bytes, stored);
            memcpy(bytes->data + bytes->len - stored->size +
                       patch[1] % (stored->size / WORD) * WORD,
                   patch + 2, WORD);
        }
    }
    recovery(&(Input){(const char *)bytes->data, bytes->len});
}

const Parser fuzz_spool[] = {
    {"record", record},     {"changes", changes},
    {"block", block},       {"backup", backup},
    {"recovery", recovery}, {"run-folder", host_parse_run_folder},
    {"patches", patches},   {0},
};
