#include "common/log.h"

#include "common/text.h"

#include <stdio.h>
#include <time.h>

static void write_line(const char *domain, GLogLevelFlags level, const char *message, void *program)
{
    if (g_log_writer_default_would_drop(level, domain)) {
        return;
    }
    char stamp[32];
    time_t now = time(NULL);
    struct tm local;
    strftime(stamp, sizeof stamp, "%F %T", localtime_r(&now, &local));
    bool is_warning = level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autofree char *shown = text_printable(message);
    fprintf(stderr, "%s %s: %s%s\n", stamp, (const char *)program, is_warning ? "warning: " : "",
            shown);
}

void log_setup(const char *program)
{
    g_log_set_default_handler(write_line, (void *)program);
}
