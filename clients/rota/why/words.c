#include "clients/console.h"
#include "clients/rota/why/why.h"
#include "common/job_spec.h"
#include "common/ranges.h"
#include "common/units.h"

void why_say(FILE *out, const char *heading, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    console_say(out, "  %-11s %s", heading, text);
}

char *why_name(const JobRow *row)
{
    const JobView *view = row->view;
    uint64_t tasks = ranges_count(&view->tasks);
    Brief which = !job_spec_is_array(row->spec) ? brief("Job")
                  : tasks == 1                  ? brief("Task %u of job", view->tasks.val[0].first)
                               : brief("Each of %" G_GUINT64_FORMAT " tasks of job", tasks);
    return g_strdup_printf("%s %u (%s) of %s", which.text, view->job, row->spec->name,
                           view->owner.user);
}

Brief why_time(int64_t time_ms)
{
    int64_t left_s = (time_ms - units_now_ms() + 500) / 1000;
    return left_s > 0
               ? brief("%s (in %s)", brief_time(TIME_ISO, time_ms).text, units_time(left_s).text)
               : brief_time(TIME_ISO, time_ms);
}
