#include "clients/drmaa/moment.h"
#include "tests/unit/unit.h"

#define NOW "2027-01-31T12:00:00Z"

static const struct {
    const char *text;
    const char *time; /* NULL if it is refused */
} moments[] = {
    {"13:00 +00:00", "2027-01-31T13:00:00Z"},
    {"11:59:59 +00:00", "2027-02-01T11:59:59Z"},
    {"13:00 +01:30", "2027-02-01T11:30:00Z"},
    {"08:09 -07:00", "2027-01-31T15:09:00Z"},
    {"30 00:00 +00:00", "2027-03-30T00:00:00Z"},
    {"02/29 00:00 +00:00", "2028-02-29T00:00:00Z"},
    {"02/09/03 16:47:27 -07:00", "2002-09-03T23:47:27Z"},
    {"2030/12/31 23:59:60 +00:00", "2030-12-31T23:59:59Z"},
    {" "},
    {"12"},
    {"+01:00"},
    {"24:00"},
    {"12:60"},
    {"12:00:62"},
    {"12:00 +1"},
    {"12:00 +99:00"},
    {"02/30 12:00"},
    {"1/2/3/4 12:00"},
    {"99999999/1/1 12:00"},
    {"1 2 12:00"},
};

static int64_t time_ms(const char *text)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    return g_date_time_to_unix(time) * 1000;
}

START_TEST(a_moment_is_the_next_that_fits)
{
    int64_t found = 0;
    g_autoptr(GError) error = NULL;
    bool valid = moment_parse(moments[_i].text, time_ms(NOW), &found, &error);
    ck_assert_int_eq(valid, moments[_i].time != NULL);
    if (valid) {
        ck_assert_int_eq(found, time_ms(moments[_i].time));
    } else {
        assert_contains(error->message, moments[_i].text);
    }
}
END_TEST

static const struct {
    const char *text;
    int64_t seconds; /* 0 if it is refused */
} lengths[] = {
    {"90", 90}, {"2:90", 210}, {"100:00:01", 360001}, {"0"}, {"1:"}, {"-5"}, {"1:2:3:4"}, {"1h"},
};

START_TEST(a_length_ends_with_its_seconds)
{
    int64_t seconds = 0;
    ck_assert_int_eq(moment_parse_length(lengths[_i].text, &seconds, NULL),
                     lengths[_i].seconds > 0);
    ck_assert_int_eq(seconds, lengths[_i].seconds);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    unit_add_table(tests, a_moment_is_the_next_that_fits, moments);
    unit_add_table(tests, a_length_ends_with_its_seconds, lengths);
}
