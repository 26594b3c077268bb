#include "common/hostlist.h"
#include "common/job_spec.h"
#include "common/path_template.h"
#include "common/pattern.h"
#include "common/ranges.h"
#include "common/rpc/record.h"
#include "common/text.h"
#include "common/units.h"
#include "tests/unit/unit.h"

enum { WRONG = -2 };

static const struct {
    const char *text;
    int64_t seconds;
    int64_t bytes;
} quantities[] = {
    {"90", 90, 90},
    {"1:30:00", 5400, WRONG},
    {"::90", 90, WRONG},
    {"0x10", 16, WRONG},
    {"Infinity", UNLIMITED, UNLIMITED},
    {"1.5G", WRONG, 1610612736},
    {"4.35k", WRONG, 4350},
    {"12:30", WRONG, WRONG},
    {"-1", WRONG, WRONG},
    {"", WRONG, WRONG},
    {"4GB", WRONG, WRONG},
    {"99999999999999999999999", WRONG, WRONG},
};

START_TEST(reads_times_and_sizes)
{
    int64_t value = 0;
    ck_assert_int_eq(units_parse_time(quantities[_i].text, &value, NULL) ? value : WRONG,
                     quantities[_i].seconds);
    ck_assert_int_eq(units_parse_memory(quantities[_i].text, &value, NULL) ? value : WRONG,
                     quantities[_i].bytes);
}
END_TEST

static const struct {
    const char *pattern;
    const char *text;
    bool matches;
} patterns[] = {
    {"intel*&!*gold", "intel-silver", true},
    {"intel*&!*gold", "intel-gold", false},
    {"a|b&c", "a", true},
    {"(a|b)&c", "a", false},
    {"node[1-3]", "node2", true},
    {"a(", "a(", true},
    {"a|", "a", false},
};

START_TEST(matches_patterns)
{
    ck_assert_int_eq(pattern_match(patterns[_i].pattern, patterns[_i].text), patterns[_i].matches);
}
END_TEST

START_TEST(refuses_a_pattern_that_nests_too_deep)
{
    g_autofree char *pattern = g_strnfill(100, '(');
    g_autoptr(GError) error = NULL;
    ck_assert(!pattern_check(pattern, &error));
    assert_contains(error->message, "limit of 32");
}
END_TEST

static const char *const host_lists[][3] = {
    {"n[08-10],login", "n08 n09 n10 login", "n[08-10],login"},
    {"r[1-2]n[1,3]", "r1n1 r1n3 r2n1 r2n3", "r1n[1,3],r2n[1,3]"},
    {"n9 n10", "n9 n10", "n[9-10]"},
    {"n[3-1]"},
    {"n[1-2"},
    {"n[1-99999]"},
};

START_TEST(expands_and_folds_host_lists)
{
    g_auto(TextList) names = {0};
    ck_assert_int_eq(hostlist_expand(host_lists[_i][0], &names, NULL), host_lists[_i][1] != NULL);
    if (host_lists[_i][1]) {
        g_autofree char *joined = text_list_join(&names, " ");
        g_autofree char *folded = hostlist_fold(&names);
        ck_assert_str_eq(joined, host_lists[_i][1]);
        ck_assert_str_eq(folded, host_lists[_i][2]);
    }
}
END_TEST

START_TEST(a_name_in_a_path_is_not_filled_in_again)
{
    g_autofree char *path = path_template_fill("{name}.{job:4}.{task|none}.{{x}",
                                               &(PathValues){.job = 7, .name = "{job}"});
    ck_assert_str_eq(path, "{job}.0007.none.{x}");
}
END_TEST

START_TEST(printable_text_has_no_control_characters)
{
    g_autofree char *shown = text_printable("caf\xc3\xa9\n\x1b[2J\xff");
    ck_assert_str_eq(shown, "caf\xc3\xa9\\x0a\\x1b[2J\\xff");
}
END_TEST

START_TEST(an_array_over_the_limit_is_refused_with_it)
{
    g_auto(JobSpec) spec = {0};
    ranges_add(&spec.tasks, 1, JOB_MAX_TASKS, 1);
    ck_assert(job_spec_check(&spec, NULL));
    ranges_add(&spec.tasks, 0, 0, 1);
    g_autoptr(GError) error = NULL;
    ck_assert(!job_spec_check(&spec, &error));
    assert_contains(error->message, "10000000");
}
END_TEST

START_TEST(a_stored_dependency_must_be_of_a_known_kind)
{
    g_auto(JobSpec) spec = {0};
    WIRE_PUSH(&spec.dependencies)->kind = AFTER_NAMESAKES;
    ck_assert(job_spec_check_numbers(&spec, NULL));
    spec.dependencies.val->kind++;
    ck_assert(!job_spec_check_numbers(&spec, NULL));
}
END_TEST

START_TEST(a_value_decodes_only_when_whole)
{
    g_auto(JobSpec) spec = {.name = g_strdup("name")};
    text_list_add(&spec.arguments, "argument");
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    ck_assert(wire_append(bytes, WIRE(JobSpec), &spec));
    guint size = bytes->len;
    g_byte_array_append(bytes, (guint8[4]){0}, 4);
    for (guint length = 0; length <= bytes->len; length++) {
        g_auto(JobSpec) decoded = {0};
        ck_assert_int_eq(wire_decode(WIRE(JobSpec), bytes->data, length, &decoded), length == size);
    }
}
END_TEST

/* The bytes are those of RFC 4506, which spools hold too. */
START_TEST(numbers_and_strings_are_coded_as_xdr)
{
    static const char twin_bytes[] = "\0\0\0\1\0\0\0\2\xff\0\0\3\0\0\0\4"
                                     "\xff\xff\xff\xff\xff\xff\xff\xfe\xbf\xf8\0\0\0\0\0\0";
    const JobTwin twin = {1, 2, 0xff000003, 4, -2, -1.5};
    g_autoptr(GBytes) bytes = wire_encode(WIRE(JobTwin), &twin);
    ck_assert_uint_eq(g_bytes_get_size(bytes), sizeof twin_bytes - 1);
    ck_assert_mem_eq(g_bytes_get_data(bytes, NULL), twin_bytes, sizeof twin_bytes - 1);
    JobTwin decoded;
    ck_assert(wire_decode(WIRE(JobTwin), twin_bytes, sizeof twin_bytes - 1, &decoded));
    ck_assert(decoded.job == twin.job && decoded.submit_ms == -2 && decoded.score == -1.5);

    static const char request_bytes[] = "\0\0\0\5abcde\0\0\0\0\0\0\0\0\0\0\2\0\0\0\1";
    Request request = {"abcde", NULL, SCOPE_JOB, 7};
    g_autoptr(GBytes) more = wire_encode(WIRE(Request), &request);
    ck_assert_uint_eq(g_bytes_get_size(more), sizeof request_bytes - 1);
    ck_assert_mem_eq(g_bytes_get_data(more, NULL), request_bytes, sizeof request_bytes - 1);
    ck_assert_uint_eq(xdr_sizeof(WIRE(Request).code, &request), sizeof request_bytes - 1);
}
END_TEST

START_TEST(a_string_over_its_bound_is_neither_encoded_nor_decoded)
{
    g_autofree char *text = g_strnfill(MAX_NAME + 1, 'x');
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    ck_assert(wire_append(bytes, WIRE(Text), &text));
    ck_assert(!wire_append(bytes, WIRE(Name), &text));
    ck_assert_uint_eq(bytes->len, 4 + MAX_NAME + 1);
    ck_assert_uint_eq(xdr_sizeof(WIRE(Name).code, &text), 0);
    ck_assert(!wire_decode(WIRE(Name), bytes->data, bytes->len, &(Name){NULL}));
}
END_TEST

static void feed(RecordReader *reader, const char *bytes, size_t size)
{
    size_t room = 0;
    uint8_t *place = record_reader_room(reader, &room);
    ck_assert_uint_ge(room, size);
    memcpy(place, bytes, size);
    record_reader_fill(reader, size);
}

/* _i is how many bytes come at a time. */
START_TEST(records_are_gathered_from_fragments_however_the_bytes_come)
{
    static const char stream[] =
        "\0\0\0\2ab\0\0\0\0\x80\0\0\1c\x80\0\0\0\x80\0\0\2de\0\0\0\1f\x80\0\0\1g";
    RecordReader reader = {0};
    g_autoptr(GString) seen = g_string_new(NULL);
    for (size_t at = 0; at < sizeof stream - 1; at += _i) {
        feed(&reader, stream + at, MIN((size_t)_i, sizeof stream - 1 - at));
        RecordBytes record;
        while (record_reader_take(&reader, 3, &record, NULL) && record.data) {
            ck_assert_uint_eq((uintptr_t)record.data % 4, 0);
            g_string_append_printf(seen, "(%.*s)", (int)record.len, (char *)record.data);
        }
    }
    ck_assert_str_eq(seen->str, "(abc)()(de)(fg)");
    ck_assert_ptr_null(reader.data);

    feed(&reader, "\0\0\0\2ab\x80\0\0\2", 10);
    ck_assert(!record_reader_take(&reader, 3, &(RecordBytes){0}, NULL));
    record_reader_clear(&reader);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    unit_add_table(tests, reads_times_and_sizes, quantities);
    unit_add_table(tests, matches_patterns, patterns);
    tcase_add_test(tests, refuses_a_pattern_that_nests_too_deep);
    unit_add_table(tests, expands_and_folds_host_lists, host_lists);
    tcase_add_test(tests, a_name_in_a_path_is_not_filled_in_again);
    tcase_add_test(tests, printable_text_has_no_control_characters);
    tcase_add_test(tests, an_array_over_the_limit_is_refused_with_it);
    tcase_add_test(tests, a_stored_dependency_must_be_of_a_known_kind);
    tcase_add_test(tests, a_value_decodes_only_when_whole);
    tcase_add_test(tests, numbers_and_strings_are_coded_as_xdr);
    tcase_add_test(tests, a_string_over_its_bound_is_neither_encoded_nor_decoded);
    tcase_add_loop_test(tests, records_are_gathered_from_fragments_however_the_bytes_come, 1, 40);
}
