/* The text of a crontab, and when its entries are due. The zones are those of tzdata. */
#include "clients/dialect/crontab.h"
#include "common/schedule.h"
#include "common/text.h"
#include "tests/unit/unit.h"

/* Each moment is the next after the one before it. 4 January 2027 is a Monday. */
static const struct {
    const char *zone;
    const char *times;
    const char *moments;
} series[] = {
    {"UTC", "* * * * *", "2027-01-04T23:58:59Z 2027-01-04T23:59:00Z 2027-01-05T00:00:00Z"},
    {"UTC", "10-50/20,5 3 * * *",
     "2027-01-04T03:00:00Z 2027-01-04T03:05:00Z 2027-01-04T03:10:00Z 2027-01-04T03:30:00Z "
     "2027-01-04T03:50:00Z 2027-01-05T03:05:00Z"},
    {"UTC", "0 20/2 * * *",
     "2027-01-04T00:00:00Z 2027-01-04T20:00:00Z 2027-01-04T22:00:00Z 2027-01-05T20:00:00Z"},
    {"UTC", "0 0 * * Sat-SUN",
     "2027-01-04T00:00:00Z 2027-01-09T00:00:00Z 2027-01-10T00:00:00Z 2027-01-16T00:00:00Z"},
    {"UTC", "0 0 * * 7", "2027-01-04T00:00:00Z 2027-01-10T00:00:00Z"},
    {"UTC", "@weekly", "2027-01-04T00:00:00Z 2027-01-10T00:00:00Z"},
    {"UTC", "@yearly", "2027-01-01T00:00:00Z 2028-01-01T00:00:00Z"},
    {"UTC", "0 0 31 * *", "2027-01-31T00:00:00Z 2027-03-31T00:00:00Z 2027-05-31T00:00:00Z"},
    {"UTC", "0 0 29 feb *", "2027-01-04T00:00:00Z 2028-02-29T00:00:00Z 2032-02-29T00:00:00Z"},
    {"UTC", "0 0 29 2 *", "2096-02-29T00:00:00Z 2104-02-29T00:00:00Z"},
    {"UTC", "0 0 29 2 */7", "2088-02-29T00:00:00Z 2128-02-29T00:00:00Z"},
    /* Either kind of day will do, unless one starts with a star. */
    {"UTC", "0 0 13 * fri",
     "2027-01-04T00:00:00Z 2027-01-08T00:00:00Z 2027-01-13T00:00:00Z 2027-01-15T00:00:00Z"},
    {"UTC", "0 0 */2 * fri", "2027-01-04T00:00:00Z 2027-01-15T00:00:00Z 2027-01-29T00:00:00Z"},
    {"Asia/Kathmandu", "@hourly", "2027-01-04T00:00:00Z 2027-01-04T00:15:00Z"},
    {"Pacific/Kiritimati", "0 1 * * mon",
     "2027-01-01T00:00:00Z 2027-01-04T01:00:00+14:00 2027-01-11T01:00:00+14:00"},
    {"Etc/GMT+12", "0 23 * * mon", "2027-01-05T10:00:00Z 2027-01-04T23:00:00-12:00"},

    {"Europe/Berlin", "15,30 2 * * *",
     "2027-03-27T02:30:00+01:00 2027-03-28T03:00:00+02:00 2027-03-29T02:15:00+02:00"},
    {"Europe/Berlin", "0 2,3 * * *",
     "2027-03-28T00:00:00+01:00 2027-03-28T03:00:00+02:00 2027-03-29T02:00:00+02:00"},
    {"Europe/Berlin", "30 * * * *", "2027-03-28T01:30:00+01:00 2027-03-28T03:30:00+02:00"},
    {"Europe/Berlin", "30 2 * * *",
     "2027-10-30T02:30:00+02:00 2027-10-31T02:30:00+02:00 2027-11-01T02:30:00+01:00"},
    {"Europe/Berlin", "30 2 * * *", "2027-10-31T02:10:00+01:00 2027-11-01T02:30:00+01:00"},
    {"Europe/Berlin", "30 * * * *",
     "2027-10-31T01:30:00+02:00 2027-10-31T02:30:00+02:00 2027-10-31T02:30:00+01:00 "
     "2027-10-31T03:30:00+01:00"},
    {"Europe/Berlin", "0 12 * * *", "2045-03-25T12:00:00+01:00 2045-03-26T12:00:00+02:00"},
    {"America/New_York", "30 2 * * *",
     "2027-03-13T02:30:00-05:00 2027-03-14T03:00:00-04:00 2027-03-15T02:30:00-04:00"},
    {"America/New_York", "30 1 * * *",
     "2027-11-07T00:00:00-04:00 2027-11-07T01:30:00-04:00 2027-11-08T01:30:00-05:00"},
    /* By half an hour. */
    {"Australia/Lord_Howe", "15 2 * * *",
     "2027-10-02T02:15:00+10:30 2027-10-03T02:30:00+11:00 2027-10-04T02:15:00+11:00"},
    {"Australia/Lord_Howe", "45 1 * * *",
     "2027-04-04T00:00:00+11:00 2027-04-04T01:45:00+11:00 2027-04-05T01:45:00+10:30"},
    {"Australia/Lord_Howe", "45 * * * *",
     "2027-04-04T01:45:00+11:00 2027-04-04T01:45:00+10:30 2027-04-04T02:45:00+10:30"},
    /* At midnight. */
    {"America/Sao_Paulo", "@daily",
     "2017-10-14T00:00:00-03:00 2017-10-15T01:00:00-02:00 2017-10-16T00:00:00-02:00"},
    {"America/Sao_Paulo", "30 23 * * sat",
     "2018-02-17T00:00:00-02:00 2018-02-17T23:30:00-02:00 2018-02-24T23:30:00-03:00"},
    {"America/Sao_Paulo", "0 * * * *",
     "2018-02-17T23:00:00-02:00 2018-02-17T23:00:00-03:00 2018-02-18T00:00:00-03:00"},
    /* Back from 00:01 into the day before, and on over a whole day. */
    {"America/St_Johns", "*/30 * * * *",
     "2010-11-06T23:30:00-02:30 2010-11-07T00:00:00-02:30 2010-11-06T23:30:00-03:30 "
     "2010-11-07T00:00:00-03:30"},
    {"Pacific/Apia", "0 12 * * *",
     "2011-12-29T12:00:00-10:00 2011-12-31T00:00:00+14:00 2011-12-31T12:00:00+14:00"},
};

static int64_t moment_ms(const char *text)
{
    g_autoptr(GDateTime) moment = g_date_time_new_from_iso8601(text, NULL);
    return g_date_time_to_unix(moment) * 1000;
}

START_TEST(a_schedule_is_due_at_these_moments)
{
    Schedule schedule = {.zone = (char *)series[_i].zone};
    ck_assert(crontab_read_times(&(const char *){series[_i].times}, &schedule, NULL));
    g_auto(GStrv) moments = g_strsplit(series[_i].moments, " ", -1);
    for (char **moment = moments; moment[1]; moment++) {
        int64_t next_ms = 0;
        g_autoptr(GError) error = NULL;
        ck_assert_msg(schedule_next(&schedule, moment_ms(*moment), &next_ms, &error), "%s",
                      error ? error->message : "");
        ck_assert_int_eq(next_ms, moment_ms(moment[1]));
    }
}
END_TEST

static const char *const wrong[][2] = {
    {"60 * * * * true", "tab:1: bad minute \"60\""},
    {"\n# two\n* 24 * * * true", "tab:3: bad hour \"24\""},
    {"* * 0 * * true", "bad day of the month"},
    {"* * * january * true", "bad month"},
    {"* * * * 8 true", "bad day of the week"},
    {"* * * * true", "bad day of the week \"true\""},
    {"5-1 * * * * true", "bad minute"},
    {"*/0 * * * * true", "bad minute"},
    {"1,,2 * * * * true", "bad minute"},
    {"-1 * * * * true", "bad minute"},
    {"*-5 * * * * true", "bad minute"},
    {"@reboot true", "there is no time \"@reboot\""},
    {"0 0 30 2 * true", "tab:1: there is no such day in any year"},
    {"@daily", "no command"},
    {"@daily # later", "no command"},
    {"CRON_TZ=Mars/Olympus\n@daily true", "tab:2: there is no time zone \"Mars/Olympus\""},
    {"CRON_TZ=/etc/localtime\n@daily true", "there is no time zone"},
    {"CRON_TZ=Europe/../UTC\n@daily true", "there is no time zone"},
    {"CRON_TZ=Europe\n@daily true", "there is no time zone"},
    {"CRON_TZ=UTC+2\n@daily true", "there is no time zone"},
    {"CRON_TZ=leapseconds\n@daily true", "there is no time zone"},
    {"SHELL=bash", "tab:1: SHELL takes a whole path"},
    {"@daily true\n#SCRON -t 5\n", "tab:2: no entry follows"},
    {"#SCRON -t 5\n#$ -cwd\n@daily true", "tab:2: this entry has directives of both dialects"},
    {"\n#SCRON --nonesuch\n@daily true", "tab:2"},
    {"\n#SCRON --time=soon\n@daily true", "tab:2"},
    {"#SCRON --wait\n@daily true", "--wait works only with sbatch"},
    {"#$ -sync y\n@daily true", "-sync works only with qsub"},
    {"#$ -q \"\"\n@daily true", "-q: the value is empty"},
};

static bool read_text(const char *text, Timetable *timetable, GError **error)
{
    g_auto(TextList) warnings = {0};
    return crontab_read(&(CrontabSource){"tab", text, "/home/ada"}, timetable, &warnings, error);
}

START_TEST(a_wrong_line_is_named)
{
    g_auto(Timetable) timetable = {0};
    g_autoptr(GError) error = NULL;
    ck_assert(!read_text(wrong[_i][0], &timetable, &error));
    assert_contains(error->message, wrong[_i][1]);
}
END_TEST

static bool exports(const TimetableEntry *entry, const char *variable)
{
    const Environment *all = &entry->payload.environment;
    return all->len > 0 && memmem(all->val, all->len, variable, strlen(variable) + 1);
}

static const char sample[] = "#SCRONTAB of ada\n"
                             "#$HOME/bin/old\n"
                             "  #SCRON --time=10\n"
                             "A = \"b c\"\n"
                             "#SBATCH -J nightly\n"
                             "0\t2  * * *  date +%F # kept\n"
                             "SHELL=/bin/bash\n"
                             "A=d\n"
                             "#$ -l h_rt=60\n"
                             "@daily /opt/bin/report;true\n"
                             "@daily true";

START_TEST(directives_hold_for_one_entry_and_variables_for_the_rest)
{
    g_auto(Timetable) timetable = {0};
    ck_assert(read_text(sample, &timetable, NULL));
    ck_assert_uint_eq(timetable.entries.len, 3);
    const TimetableEntry *entries = timetable.entries.val;
    ck_assert_str_eq(entries[0].spec.name, "nightly");
    ck_assert_int_eq(entries[0].spec.needs.runtime_s, 600);
    g_autofree char *script =
        g_strndup(entries[0].payload.script.val, entries[0].payload.script.len);
    ck_assert_str_eq(script, "#!/bin/sh\ndate +%F # kept\n");
    ck_assert(exports(&entries[0], "A=b c") && !exports(&entries[0], "SHELL=/bin/bash"));
    ck_assert_str_eq(entries[1].spec.name, "report");
    ck_assert_int_eq(entries[1].spec.dialect, DIALECT_GRIDENGINE);
    ck_assert_mem_eq(entries[1].payload.script.val, "#!/bin/bash\n", 12);
    ck_assert(exports(&entries[1], "A=d") && exports(&entries[2], "A=d"));
    ck_assert_int_eq(entries[2].spec.dialect, DIALECT_SLURM);
    ck_assert_int_eq(entries[2].spec.needs.runtime_s, 0);
}
END_TEST

START_TEST(a_stopped_entry_is_shown_as_comments_with_its_directives)
{
    g_auto(Timetable) timetable = {0};
    ck_assert(read_text(sample, &timetable, NULL));
    text_set(&timetable.entries.val[0].stopped, "it was cancelled");
    g_autofree char *shown = crontab_show(&timetable);
    assert_contains(
        shown, "old\n#DISABLED:   #SCRON --time=10\nA = \"b c\"\n#DISABLED: #SBATCH -J nightly\n"
               "#DISABLED: 0\t2  * * *  date +%F # kept\nSHELL=");
    ck_assert(
        g_str_has_suffix(shown, "\n#$ -l h_rt=60\n@daily /opt/bin/report;true\n@daily true\n"));
}
END_TEST

static const char *const countable[][3] = {
    {"@daily job", "", "tab:257: there are more entries than the limit of 256"},
    {"A", "=1", "tab:257: there are more variables than the limit of 256"},
};

START_TEST(a_limit_is_reached_and_not_passed)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint count = 1; count <= MAX_ITEMS + 1; count++) {
        g_string_append_printf(text, "%s%u%s\n", countable[_i][0], count, countable[_i][1]);
        g_auto(Timetable) timetable = {0};
        g_autoptr(GError) error = NULL;
        if (count >= MAX_ITEMS) {
            read_text(text->str, &timetable, &error);
            ck_assert_pstr_eq(error ? error->message : NULL,
                              count > MAX_ITEMS ? countable[_i][2] : NULL);
        }
    }
}
END_TEST

void unit_add_tests(TCase *tests)
{
    unit_add_table(tests, a_schedule_is_due_at_these_moments, series);
    unit_add_table(tests, a_wrong_line_is_named, wrong);
    tcase_add_test(tests, directives_hold_for_one_entry_and_variables_for_the_rest);
    tcase_add_test(tests, a_stopped_entry_is_shown_as_comments_with_its_directives);
    unit_add_table(tests, a_limit_is_reached_and_not_passed, countable);
}
