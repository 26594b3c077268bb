#include "execd/sensors.h"

#include "common/config_object.h"
#include "common/hostlist.h"
#include "common/text.h"
#include "execd/run_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_LINE = 4096 };

struct Sensors {
    SensorSettings settings;
    uv_timer_t timer;
    GHashTable *by_path; /* of Sensor */
};

typedef struct {
    Sensors *sensors;
    char *path;
    uv_poll_t *watch; /* NULL while it is not running */
    int input;
    int output;
    int process;
    struct timespec modified;
    bool asked;
    GString *line;
    Load coming; /* only the two lists of values are used */
    Load report;
    TextList complaints; /* that are logged, since its file last changed */
} Sensor;

static void complain(Sensor *sensor, const char *trouble)
{
    if (!text_list_contains(&sensor->complaints, trouble)) {
        text_list_add(&sensor->complaints, trouble);
        g_warning("load sensor %s: %s", sensor->path, trouble);
    }
}

static bool say(const Sensor *sensor, const char *line)
{
    return write(sensor->input, line, strlen(line)) > 0;
}

static void stop(Sensor *sensor)
{
    if (!sensor->watch) {
        return;
    }
    /* One that owes an answer may never read again. */
    if (!say(sensor, "quit\n") || sensor->asked) {
        pidfd_send_signal(sensor->process, SIGTERM, NULL, 0);
    }
    uv_close((uv_handle_t *)g_steal_pointer(&sensor->watch), (uv_close_cb)g_free);
    close(sensor->input);
    close(sensor->output);
    close(sensor->process);
    sensor->asked = false;
    g_string_truncate(sensor->line, 0);
    wire_clear(WIRE(Load), &sensor->coming);
}

static void sensor_free(void *data)
{
    Sensor *sensor = data;
    stop(sensor);
    wire_clear(WIRE(Load), &sensor->report);
    g_string_free(sensor->line, TRUE);
    wire_clear(WIRE(TextList), &sensor->complaints);
    g_free(sensor->path);
    g_free(sensor);
}

/* ---- What it says ---- */

static void put_value(AttributeList *values, const char *name, const char *value)
{
    if (values->len < MAX_ITEMS || attributes_get(values, name)) {
        attributes_set(values, name, value);
    }
}

static void publish(Sensor *sensor)
{
    bool changed = !wire_equal(WIRE(Load), &sensor->coming, &sensor->report);
    wire_clear(WIRE(Load), &sensor->report);
    sensor->report = sensor->coming;
    sensor->coming = (Load){0};
    sensor->asked = false;
    if (changed) {
        sensor->sensors->settings.changed(sensor->sensors->settings.data);
    }
}

static void take_line(Sensor *sensor, const char *line)
{
    g_auto(GStrv) parts = g_strsplit(line, ":", 3);
    if (g_str_equal(line, "begin") || g_str_equal(line, "start")) {
        wire_clear(WIRE(Load), &sensor->coming);
    } else if (g_str_equal(line, "end")) {
        publish(sensor);
    } else if (g_strv_length(parts) != 3 || strlen(parts[1]) > MAX_NAME) {
        complain(sensor, "it wrote a line that is not HOST:COMPLEX:VALUE");
    } else if (g_str_equal(parts[0], "global")) {
        put_value(&sensor->coming.global_values, parts[1], parts[2]);
    } else if (hostlist_same_host(parts[0], sensor->sensors->settings.host)) {
        put_value(&sensor->coming.values, parts[1], parts[2]);
    } else {
        complain(sensor, "it may report only for this host and for \"global\"");
    }
}

static void on_readable(uv_poll_t *watch, G_GNUC_UNUSED int status, G_GNUC_UNUSED int events)
{
    Sensor *sensor = watch->data;
    char bytes[LONGEST_LINE];
    ssize_t count = read(sensor->output, bytes, sizeof bytes);
    if (count == 0 || (count < 0 && errno != EAGAIN)) {
        /* Its values stay if it had answered, so a program that reports once and ends will do. */
        bool failed = sensor->asked;
        stop(sensor);
        if (failed) {
            complain(sensor, "it ended without an answer");
            publish(sensor);
        }
    }
    for (ssize_t i = 0; i < count; i++) {
        GString *line = sensor->line;
        if (bytes[i] != '\n') {
            g_string_append_len(line, bytes + i, line->len < LONGEST_LINE);
            continue;
        }
        if (line->len == LONGEST_LINE) {
            complain(sensor, "it wrote a line over the limit of 4095 bytes");
        } else if (*g_strstrip(line->str)) {
            take_line(sensor, line->str);
        }
        g_string_truncate(line, 0);
    }
}

/* ---- Asking it ---- */

GStrv sensors_make_environment(const TextList *variables)
{
    GStrv environment = g_environ_setenv(NULL, "PATH", JOB_DEFAULT_PATH, TRUE);
    WIRE_EACH (entry, variables) {
        g_auto(GStrv) parts = g_strsplit(*entry, "=", 2);
        g_autofree char *value =
            g_strjoin(":", parts[1], g_str_equal(parts[0], "PATH") ? JOB_DEFAULT_PATH : NULL, NULL);
        environment = g_environ_setenv(environment, parts[0], value, TRUE);
    }
    return environment;
}

void sensors_reset_signals(G_GNUC_UNUSED void *data)
{
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
}

static bool start(Sensor *sensor, GError **error)
{
    g_auto(GStrv) environment = sensors_make_environment(sensor->sensors->settings.variables);
    GPid pid = 0;
    if (!g_spawn_async_with_pipes("/", (char *[]){sensor->path, NULL}, environment,
                                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES,
                                  sensors_reset_signals, NULL, &pid, &sensor->input,
                                  &sensor->output, NULL, error)) {
        return false;
    }
    fcntl(sensor->input, F_SETFL, O_NONBLOCK);
    sensor->process = pidfd_open(pid, 0);
    sensor->watch = g_new(uv_poll_t, 1);
    uv_poll_init(sensor->sensors->timer.loop, sensor->watch, sensor->output);
    sensor->watch->data = sensor;
    uv_poll_start(sensor->watch, UV_READABLE, on_readable);
    return true;
}

static void ask(G_GNUC_UNUSED void *path, void *value, G_GNUC_UNUSED void *data)
{
    Sensor *sensor = value;
    struct stat file = {0};
    stat(sensor->path, &file);
    if (memcmp(&file.st_mtim, &sensor->modified, sizeof file.st_mtim) != 0) {
        sensor->modified = file.st_mtim;
        wire_clear(WIRE(TextList), &sensor->complaints);
        stop(sensor);
    }
    g_autoptr(GError) error = NULL;
    if (!sensor->watch && !start(sensor, &error)) {
        complain(sensor, error->message);
        publish(sensor);
    } else if (!sensor->asked) {
        sensor->asked = true;
        say(sensor, "\n");
    }
}

static void on_due(uv_timer_t *timer)
{
    g_hash_table_foreach(((Sensors *)timer->data)->by_path, ask, NULL);
}

/* ---- All of them ---- */

Sensors *sensors_new(uv_loop_t *loop, SensorSettings settings)
{
    Sensors *sensors = g_new(Sensors, 1);
    *sensors = (Sensors){
        settings, .by_path = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, sensor_free)};
    uv_timer_init(loop, &sensors->timer);
    sensors->timer.data = sensors;
    return sensors;
}

static void on_closed(uv_handle_t *timer)
{
    g_free(timer->data);
}

void sensors_free(Sensors *sensors)
{
    g_hash_table_unref(sensors->by_path);
    uv_close((uv_handle_t *)&sensors->timer, on_closed);
}

static gboolean is_unwanted(void *path, G_GNUC_UNUSED void *sensor, void *wanted)
{
    return !text_list_contains(wanted, path);
}

void sensors_configure(Sensors *sensors, const HostSettings *settings)
{
    if (g_hash_table_foreach_remove(sensors->by_path, is_unwanted,
                                    (void *)&settings->load_sensors)) {
        sensors->settings.changed(sensors->settings.data);
    }
    WIRE_EACH (path, &settings->load_sensors) {
        if (!g_hash_table_contains(sensors->by_path, *path)) {
            Sensor *sensor = g_new(Sensor, 1);
            *sensor = (Sensor){sensors, g_strdup(*path), .line = g_string_new(NULL)};
            g_hash_table_insert(sensors->by_path, sensor->path, sensor);
        }
    }
    uv_timer_start(&sensors->timer, on_due, 0, MAX(settings->load_interval_s, 1) * UINT64_C(1000));
}

void sensors_read(const Sensors *sensors, Load *load)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, sensors->by_path);
    for (const Sensor *sensor; g_hash_table_iter_next(&each, NULL, (void **)&sensor);) {
        WIRE_EACH (value, &sensor->report.values) {
            put_value(&load->values, value->name, value->value);
        }
        WIRE_EACH (value, &sensor->report.global_values) {
            put_value(&load->global_values, value->name, value->value);
        }
    }
}
