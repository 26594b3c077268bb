#include "tests/fuzz/fuzz.h"

#include "tests/fuzz/stage.h"

#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

const FuzzTarget fuzz_targets[] = {
    {"directives", fuzz_directives},
    {"options", fuzz_options},
    {"units", fuzz_units},
    {"hostlists", fuzz_hostlists},
    {"expressions", fuzz_expressions},
    {"qconf", fuzz_qconf},
    {"rpc", fuzz_rpc},
    {"spool", fuzz_spool},
    {"web", fuzz_web},
    {0},
};

/* ---- Clocks that give the same run each time ---- */

enum { NOW_S = 1925985600 }; /* 2031-01-12T12:00Z */

STANDS_IN_FOR(g_get_real_time);
gint64 __wrap_g_get_real_time(void)
{
    return NOW_S * G_TIME_SPAN_SECOND;
}

STANDS_IN_FOR(g_get_monotonic_time);
gint64 __wrap_g_get_monotonic_time(void)
{
    return G_TIME_SPAN_DAY;
}

STANDS_IN_FOR(time);
time_t __wrap_time(time_t *now)
{
    return now ? (*now = NOW_S) : NOW_S;
}

/* ---- Running ---- */

void fuzz_fail(const char *file, int line, const char *what)
{
    dprintf(STDERR_FILENO, "%s:%d: this does not hold: %s\n", file, line, what);
    abort();
}

static void on_log(const char *domain, GLogLevelFlags level, const char *message,
                   G_GNUC_UNUSED void *data)
{
    if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL) ||
        (domain && level & G_LOG_LEVEL_WARNING)) {
        fuzz_fail(text_or(domain, "log"), 0, message);
    }
}

static void on_complaint(const char *text)
{
    if (g_str_has_prefix(text, "**")) { /* a failed assertion */
        dprintf(STDERR_FILENO, "%s", text);
    }
}

void fuzz_start(void)
{
    static bool has_started;
    if (has_started) {
        return;
    }
    has_started = true;
    clearenv();
    setenv("HOME", "/nonexistent", true);
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true);
    tzset();
    stdout = fopen("/dev/null", "we");
    stderr = stdout; /* the sanitizers and libFuzzer keep the real one */
    require(stdout && freopen("/dev/null", "r", stdin) && chdir("/") == 0);
    g_log_set_default_handler(on_log, NULL);
    g_set_printerr_handler(on_complaint);
    stage_prepare();
}

const FuzzTarget *fuzz_target(const char *name)
{
    for (const FuzzTarget *target = fuzz_targets; target->name; target++) {
        if (g_strcmp0(target->name, name) == 0) {
            return target;
        }
    }
    dprintf(STDERR_FILENO, "there is no fuzz target \"%s\"\n", text_or(name, ""));
    _exit(EXIT_FAILURE);
}

const Parser *fuzz_parser(const FuzzTarget *target, uint8_t first_byte)
{
    guint count = 1;
    while (target->parsers[count].name) {
        count++;
    }
    return &target->parsers[first_byte % count];
}

void fuzz_run(const FuzzTarget *target, const uint8_t *data, size_t size)
{
    fuzz_start();
    if (size == 0) {
        return;
    }
    const Parser *parser = fuzz_parser(target, data[0]);
    g_autofree char *text = memcpy(g_malloc0(size), data + 1, size - 1);
    files_offer(NULL);
    parser->parse(&(Input){text, size - 1, parser->name});
    stage_reset();
    files_withdraw();
}

/* ---- Properties ---- */

bool fuzz_took(bool taken, GError **error)
{
    require(taken ? !*error : *error && text_is_set((*error)->message));
    g_clear_error(error);
    return taken;
}

void fuzz_require_sendable(WireType type, const void *value)
{
    g_autoptr(GBytes) bytes = wire_encode(type, value);
    require(bytes);
    g_autofree void *again = g_malloc(type.size);
    require(wire_decode(type, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), again));
    require(wire_equal(type, value, again));
    wire_clear(type, again);
}

void fuzz_decode(WireType type, uint32_t format, const void *data, size_t size)
{
    g_autofree void *exact = g_memdup2(data, size); /* so that ASan sees a read of one byte more */
    g_autofree void *value = g_malloc(type.size);
    if (wire_decode_format(type, format, exact, size, value)) {
        fuzz_require_sendable(type, value);
        wire_clear(type, value);
    }
}
