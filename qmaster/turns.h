/* turns.h - what the qmaster does each time before it waits for input: it settles the jobs that
 * have changed, lets the scheduler decide, and commits. So a job that fits is accepted and started
 * by one commit. */
#pragma once

#include "qmaster/qmaster.h"

typedef struct {
    Qmaster *qmaster;
    uv_prepare_t before_waiting;
    uv_timer_t alarm;
    uv_timer_t housekeeping;
    guint housekeepings;
} Turns;

/* `turns` must last until the loop has run after turns_stop(). */
void turns_start(Turns *turns, uv_loop_t *loop, Qmaster *qmaster);
void turns_stop(Turns *turns);
