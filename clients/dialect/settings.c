#include "clients/dialect/settings.h"

#include "clients/dialect/option.h"

void settings_clear(Settings *settings)
{
    WIRE_EACH (setting, settings) {
        g_free(setting->value);
        g_free(setting->origin);
        g_free(setting->refusal);
    }
    g_free(settings->val);
    *settings = (Settings){0};
}

void settings_begin_source(Settings *settings)
{
    settings->source++;
    settings->soft = false;
}

Setting *settings_add(Settings *settings, Dialect dialect, const Option *option, const char *value,
                      const char *origin)
{
    Setting *setting = WIRE_PUSH(settings);
    *setting = (Setting){.option = option,
                         .dialect = dialect,
                         .value = g_strdup(value),
                         .origin = g_strdup(origin),
                         .source = settings->source,
                         .soft = settings->soft};
    return setting;
}

void settings_take(Settings *settings, Settings *later)
{
    WIRE_EACH (setting, later) {
        setting->source += settings->source + 1;
        *WIRE_PUSH(settings) = *setting;
    }
    settings->source += later->source + 1;
    g_free(later->val);
    *later = (Settings){0};
}

const Setting *settings_find(const Settings *settings, const char *name)
{
    for (guint i = settings->len; i-- > 0;) {
        if (g_str_equal(settings->val[i].option->name, name)) {
            return &settings->val[i];
        }
    }
    return NULL;
}

const char *settings_value(const Settings *settings, const char *name)
{
    const Setting *setting = settings_find(settings, name);
    return setting ? setting->value : NULL;
}
