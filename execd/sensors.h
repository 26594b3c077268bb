/* sensors.h - the site's load sensors: programs that stay running, and answer each empty line with
 *
 *     begin
 *     HOST:COMPLEX:VALUE      or global:COMPLEX:VALUE
 *     end
 *
 * One that has died, or whose file has changed, is started again when it is next asked.
 * The process must ignore SIGPIPE and SIGCHLD.
 */
#pragma once

#include "common/wire.h"

#include <uv.h>

typedef struct Sensors Sensors;

/* What it points to must outlast the sensors. */
typedef struct {
    const char *host;
    const TextList *variables;
    void (*changed)(void *data); /* some value has */
    void *data;
} SensorSettings;

Sensors *sensors_new(uv_loop_t *loop, SensorSettings settings);

/* Tells them to quit. The loop must run once more. */
void sensors_free(Sensors *sensors);

/* Those that are still named go on undisturbed. */
void sensors_configure(Sensors *sensors, const HostSettings *settings);

/* Adds copies of each sensor's last whole report. */
void sensors_read(const Sensors *sensors, Load *load);

/* For any program of the site's: its environment, and what g_spawn's child calls so as not to
 * inherit the signals that the execd ignores. */
GStrv sensors_make_environment(const TextList *variables);
void sensors_reset_signals(void *data);
