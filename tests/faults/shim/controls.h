/* controls.h - the page by which the harness bends what one machine's daemons get from the system.
 * machine.py writes it. */
#pragma once

#include <stdatomic.h>

#define CONTROLS_FILE "/run/controls"

typedef struct {
    atomic_int clock_shift_s;
    atomic_int lookups_hang;
    atomic_int flushes_to_fail;
    atomic_int flushes_hang;
} Controls;

extern Controls *controls __attribute__((visibility("hidden")));

/* Returns once the control is 0. */
void controls_await(const atomic_int *control) __attribute__((visibility("hidden")));
