/* log.h - a daemon's log: g_message() and g_warning(), a line each, on standard error. */
#pragma once

/* Control characters in a message are escaped, so a user's text can't forge a line. */
void log_setup(const char *program);
