/* The forms of value that the dialects take. */
#include "tests/unit/unit.h"

#include "clients/dialect/gridengine/values.h"
#include "clients/dialect/slurm/values.h"
#include "clients/dialect/values.h"
#include "clients/dialect/words.h"
#include "common/ranges.h"
#include "common/text.h"
#include "common/units.h"

#include <signal.h>

#define BAD INT64_MIN
#define MIB (INT64_C(1) << 20)

static const struct {
    bool (*parse)(const char *text, int64_t *number, GError **error);
    const char *text;
    int64_t number;
} numbers[] = {
    {slurm_parse_duration, "90", 5400},
    {slurm_parse_duration, "12:30", 780},
    {slurm_parse_duration, "1:02:00", 3720},
    {slurm_parse_duration, "1-12", 129600},
    {slurm_parse_duration, "0-0:08", 480},
    {slurm_parse_duration, "2-00:00:01", 172860},
    {slurm_parse_duration, "0:0", UNLIMITED},
    {slurm_parse_duration, "-1", UNLIMITED},
    {slurm_parse_duration, "Unlimited", UNLIMITED},
    {slurm_parse_duration, "", BAD},
    {slurm_parse_duration, "2h", BAD},
    {slurm_parse_duration, "1:2:3:4", BAD},
    {slurm_parse_duration, "1:1:1:1:1:1:1:1:1:1:1", BAD},
    {slurm_parse_duration, "99999999999999999999", BAD},
    {slurm_parse_memory, "4000", 4000 * MIB},
    {slurm_parse_memory, "8gb", 8192 * MIB},
    {slurm_parse_memory, "2048K", 2 * MIB},
    {slurm_parse_memory, "0", 0},
    {slurm_parse_memory, "1.5G", BAD},
    {slurm_parse_memory, "4GiB", BAD},
    {slurm_parse_memory, "G", BAD},
    {slurm_parse_memory, "2000000000T", BAD},
};

START_TEST(test_number)
{
    g_autoptr(GError) error = NULL;
    int64_t number = 0;
    bool valid = numbers[_i].parse(numbers[_i].text, &number, &error);
    ck_assert_int_eq(valid ? number : BAD, numbers[_i].number);
    if (!valid) {
        assert_contains(error->message, numbers[_i].text);
    }
}

static const struct {
    bool (*parse)(const char *text, int64_t *time_ms, GError **error);
    const char *text;
    const char *ending; /* of the local time; NULL if it is refused */
} moments[] = {
    {slurm_parse_moment, "2031-01-20T12:34", "2031-01-20 12:34:00"},
    {slurm_parse_moment, "2031-01-20", "2031-01-20 00:00:00"},
    {slurm_parse_moment, "01/20/31-12:34:56", "2031-01-20 12:34:56"},
    {slurm_parse_moment, "4:30PM", "16:30:00"},
    {slurm_parse_moment, "teatime", "16:00:00"},
    {slurm_parse_moment, "2031-02-30", NULL},
    {slurm_parse_moment, "now+1fortnight", NULL},
    {slurm_parse_moment, "uts1926676859", ":59"},
    {slurm_parse_moment, "uts", NULL},
    {slurm_parse_moment, "uts9223372036854775807", NULL},
    {slurm_parse_moment, "", NULL},
    {gridengine_parse_moment, "203101201234.56", "2031-01-20 12:34:56"},
    {gridengine_parse_moment, "3101201234", "2031-01-20 12:34:00"},
    {gridengine_parse_moment, "01201234", "-01-20 12:34:00"},
    {gridengine_parse_moment, "00001234", NULL},
    {gridengine_parse_moment, "203101202534", NULL},
    {gridengine_parse_moment, "99", NULL},
};

START_TEST(test_moment)
{
    int64_t time_ms = 0;
    ck_assert_int_eq(moments[_i].parse(moments[_i].text, &time_ms, NULL),
                     moments[_i].ending != NULL);
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_local(time_ms / 1000);
    g_autofree char *shown = g_date_time_format(moment, "%F %T");
    ck_assert_msg(g_str_has_suffix(shown, text_or(moments[_i].ending, "")), "got %s", shown);
}

START_TEST(test_a_time_of_day_is_never_past)
{
    int64_t now_ms = units_now_ms();
    int64_t time_ms = 0;
    ck_assert(slurm_parse_moment("midnight", &time_ms, NULL));
    ck_assert_int_ge(time_ms, now_ms);
    ck_assert(slurm_parse_moment("now+2hours", &time_ms, NULL));
    ck_assert_int_ge(time_ms, now_ms + 7200000);
    ck_assert_int_le(time_ms, units_now_ms() + 7200000);
}

static const char *const jobs[][2] = {
    {"123", "123:"},
    {"123_4", "123:4"},
    {"123_[4-9,12]", "123:4-9,12"},
    {"123_*", "123:"},
    {"123_[0-8:2%3]", "123:0-8:2"},
    {"0", NULL},
    {"123_", NULL},
    {"123_[9-4]", NULL},
    {"123_[4", NULL},
    {"x", NULL},
    {"", NULL},
};

START_TEST(test_job_id)
{
    uint32_t job = 0;
    g_auto(RangeList) tasks = {0};
    bool valid = slurm_parse_job(jobs[_i][0], &job, &tasks, NULL);
    g_autofree char *list = valid ? ranges_format(&tasks) : NULL;
    g_autofree char *read = valid ? g_strdup_printf("%u:%s", job, list) : NULL;
    ck_assert_pstr_eq(read, jobs[_i][1]);
}

START_TEST(test_signal)
{
    int32_t number = 0;
    ck_assert(slurm_parse_signal("sigusr2", &number, NULL));
    ck_assert_int_eq(number, SIGUSR2);
    ck_assert(slurm_parse_signal("15", &number, NULL));
    ck_assert_int_eq(number, SIGTERM);
    ck_assert(!slurm_parse_signal("0", &number, NULL));
    ck_assert(!slurm_parse_signal("SIG", &number, NULL));
}

static const char *const lines[][2] = {
    {" -N\t'a b'c\"#\" # rest ' ", "-N|a bc#"}, {"-A ''", "-A|"},   {"a#b", "a"},
    {"$HOME \\x ~ *", "$HOME|\\x|~|*"},         {"-N 'open", NULL},
};

START_TEST(test_words)
{
    g_auto(GStrv) words = words_split(lines[_i][0], NULL);
    g_autofree char *joined = words ? g_strjoinv("|", words) : NULL;
    ck_assert_pstr_eq(joined, lines[_i][1]);
}

static const char *const awkward[] = {"", "a b", "#1", "it's \"so\"", "\"", "\t"};

START_TEST(test_a_written_word_reads_back)
{
    g_autoptr(GString) line = g_string_new(NULL);
    words_append(line, awkward[_i]);
    g_auto(GStrv) words = words_split(line->str, NULL);
    ck_assert_uint_eq(g_strv_length(words), 1);
    ck_assert_str_eq(words[0], awkward[_i]);
}

START_TEST(test_quotes_protect_a_comma_in_a_value)
{
    g_auto(TextList) items = {0};
    value_split_assignments("A='1,2',B,,C=it's,D=", &items);
    g_autofree char *joined = text_list_join(&items, "|");
    ck_assert_str_eq(joined, "A=1,2|B|C=it's|D=");
}

void unit_add_tests(TCase *tests)
{
    unit_add_table(tests, test_number, numbers);
    unit_add_table(tests, test_moment, moments);
    tcase_add_test(tests, test_a_time_of_day_is_never_past);
    unit_add_table(tests, test_job_id, jobs);
    tcase_add_test(tests, test_signal);
    unit_add_table(tests, test_words, lines);
    unit_add_table(tests, test_a_written_word_reads_back, awkward);
    tcase_add_test(tests, test_quotes_protect_a_comma_in_a_value);
}
