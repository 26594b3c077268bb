/* settings.h - options with their values and where they were given, not yet applied to a job. */
#pragma once

#include "common/wire.h"

typedef struct Option Option;

typedef struct {
    const Option *option;
    Dialect dialect;
    char *value;
    char *origin;  /* FILE:LINE or a variable's name; NULL for the command line */
    guint line;    /* of the script; 0 if it came from elsewhere */
    guint source;  /* the same for all that came from one file, or from the command line */
    bool soft;     /* it stands between -soft and -hard */
    char *refusal; /* why it was not honoured, in a draft that is only translated */
} Setting;

/* In rising order of precedence. Starts zeroed. */
typedef struct {
    Setting *val;
    guint len;
    guint source;
    bool soft;
    guint files; /* that -@ has named */
} Settings;

void settings_clear(Settings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Settings, settings_clear)

/* What is read from now on comes from another source. */
void settings_begin_source(Settings *settings);

Setting *settings_add(Settings *settings, Dialect dialect, const Option *option, const char *value,
                      const char *origin);

/* Moves all of `later` to the end of `settings`. */
void settings_take(Settings *settings, Settings *later);

/* The last setting of an option, and its value; NULL if there is none. */
const Setting *settings_find(const Settings *settings, const char *name);
const char *settings_value(const Settings *settings, const char *name);
