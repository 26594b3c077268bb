/* replay - runs the kept inputs of every fuzz target, or converts between those and libFuzzer's.
 *
 * usage: replay
 *        replay unpack TARGET FOLDER    writes each kept input to a file, and the stage's own
 *        replay print TARGET FILE...    prints files as they are kept
 *
 * inputs/TARGET.txt has those that once showed a fault, and TARGET.gz a small corpus. A line is a
 * parser's name, a space, and the bytes with C's escapes.
 */
#include "common/rpc/procedure.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/stage.h"

#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

enum { LONGEST_LINE = 1 << 20 };

typedef void InputFunc(const FuzzTarget *target, const GByteArray *input);

static char *inputs_folder;
static char *output_folder;

static GByteArray *input_new(const FuzzTarget *target, const char *parser)
{
    uint8_t row = 0;
    while (!g_str_equal(target->parsers[row].name, parser)) {
        require(target->parsers[++row].name);
    }
    return g_byte_array_append(g_byte_array_new(), &row, 1);
}

/* g_strcompress() would end at a NUL. */
static GByteArray *read_line(const FuzzTarget *target, char *line)
{
    GByteArray *input = input_new(target, strsep(&line, " \n"));
    for (const char *at = line; *at && *at != '\n';) {
        size_t length = *at != '\\' ? 1 : g_ascii_isdigit(at[1]) ? 4 : 2;
        g_autofree char *escaped = g_strndup(at, length);
        g_autofree char *byte = g_strcompress(escaped);
        g_byte_array_append(input, (uint8_t *)byte, 1);
        at += strlen(escaped);
    }
    return input;
}

static guint read_kept(const FuzzTarget *target, InputFunc *take)
{
    static const char *const endings[] = {"txt", "gz"};
    g_autofree char *line = g_malloc(LONGEST_LINE);
    guint count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *path =
            g_strdup_printf("%s/%s.%s", inputs_folder, target->name, endings[i]);
        gzFile file = gzopen(path, "re");
        while (file && gzgets(file, line, LONGEST_LINE)) {
            if (*line != '#' && *line != '\n') {
                g_autoptr(GByteArray) input = read_line(target, line);
                take(target, input);
                count++;
            }
        }
        gzclose(file);
    }
    return count;
}

static void run(const FuzzTarget *target, const GByteArray *input)
{
    fuzz_run(target, input->data, input->len);
}

static void print(const FuzzTarget *target, const char *path)
{
    g_autofree char *bytes = NULL;
    size_t size = 0;
    require(g_file_get_contents(path, &bytes, &size, NULL));
    printf("%s ", fuzz_parser(target, bytes[0])->name);
    for (size_t at = 1; at < size; at++) {
        g_autofree char *escaped = g_strescape((char[]){bytes[at], '\0'}, "\"");
        fputs(bytes[at] ? escaped : "\\000", stdout);
    }
    putchar('\n');
}

/* ---- Seeds. Those in XDR are made anew, so that they follow the protocol. ---- */

static GPtrArray *seeds;

static void add_seed(G_GNUC_UNUSED const FuzzTarget *target, const GByteArray *input)
{
    g_ptr_array_add(seeds, g_bytes_new(input->data, input->len));
}

static void add_message(const char *parser, const uint8_t *head, guint head_size, GBytes *owned)
{
    g_autoptr(GBytes) body = owned;
    g_autoptr(GByteArray) input =
        g_byte_array_append(input_new(fuzz_target("rpc"), parser), head, head_size);
    if (g_bytes_get_size(body) > 0) {
        g_byte_array_append(input, g_bytes_get_data(body, NULL), g_bytes_get_size(body));
    }
    add_seed(NULL, input);
}

static void add_call(StageCaller caller, uint32_t procedure, const void *arguments,
                     const void *result)
{
    enum { EVERY = 64, FIRST = 8 };
    static guint seen[UINT8_MAX + 1];
    if (++seen[procedure] > FIRST && seen[procedure] % EVERY != 0) {
        return;
    }
    const uint8_t head[] = {caller, procedure};
    add_message("calls", head, 2, procedure_call_body(procedure, WIRE_FORMAT, arguments));
    add_message("arguments", head + 1, 1, procedure_call_body(procedure, WIRE_FORMAT, arguments));
    if (result) {
        add_message("reply", head + 1, 1, procedure_result_body(procedure, WIRE_FORMAT, result));
    }
}

static void add_calls(void)
{
    for (uint32_t number = 0; number <= UINT8_MAX; number++) {
        const Procedure *procedure = procedure_find(number);
        if (procedure) {
            g_autofree void *zeros =
                g_malloc0(MAX(procedure->arguments.size, procedure->result.size));
            add_call(AS_MANAGER, number, zeros, zeros);
            add_call(AS_FIRST_HOST, number, zeros, NULL);
        }
    }
    stage_observer = add_call;
    fuzz_start();
    read_kept(fuzz_target("options"), run);
}

static void add_records(const FuzzTarget *target)
{
    fuzz_start();
    const ChangeList records = stage_records();
    WIRE_EACH (record, &records) {
        g_autoptr(GByteArray) alone = input_new(target, "record");
        add_seed(target, g_byte_array_append(alone, record->value, record->size));
        g_autoptr(GByteArray) change = input_new(target, "recovery");
        change_append(change, record);
        add_seed(target, change);
        const uint8_t patch[] = {record - records.val, 2, 0x7f, 0xff, 0xff, 0xff};
        g_autoptr(GByteArray) patched = input_new(target, "patches");
        add_seed(target, g_byte_array_append(patched, patch, sizeof patch));
        g_autoptr(GBytes) packed = changes_pack(change->data + 1, change->len - 1);
        g_autoptr(GByteArray) block = input_new(target, "block");
        add_seed(target, g_byte_array_append(block, g_bytes_get_data(packed, NULL),
                                             g_bytes_get_size(packed)));
    }
}

static void unpack(const FuzzTarget *target)
{
    seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    read_kept(target, add_seed);
    if (target->parsers == fuzz_rpc) {
        add_calls();
    } else if (target->parsers == fuzz_spool) {
        add_records(target);
    }
    for (guint i = 0; i < seeds->len; i++) {
        GBytes *seed = seeds->pdata[i];
        g_autofree char *name = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, seed);
        g_autofree char *path = g_build_filename(output_folder, name, NULL);
        require(g_file_set_contents_full(path, g_bytes_get_data(seed, NULL),
                                         (gssize)g_bytes_get_size(seed), G_FILE_SET_CONTENTS_NONE,
                                         0644, NULL));
    }
}

int main(int argc, char **argv)
{
    g_autofree char *relative =
        g_build_filename(text_or(getenv("srcdir"), "."), "tests/fuzz/inputs", NULL);
    inputs_folder = g_canonicalize_filename(relative, NULL);
    if (argc == 4 && g_str_equal(argv[1], "unpack")) {
        output_folder = g_canonicalize_filename(argv[3], NULL);
        unpack(fuzz_target(argv[2]));
    } else if (argc >= 3 && g_str_equal(argv[1], "print")) {
        for (char **path = argv + 3; *path; path++) {
            print(fuzz_target(argv[2]), *path);
        }
    } else {
        require(argc == 1);
        for (const FuzzTarget *target = fuzz_targets; target->name; target++) {
            const guint count = read_kept(target, run);
            require(count > 0);
            dprintf(STDOUT_FILENO, "%s: %u inputs\n", target->name, count);
        }
    }
    return EXIT_SUCCESS;
}
