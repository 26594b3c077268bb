/* schedule.h - when a Schedule is next due.
 *
 * One that names every hour follows real time, through a change of the clocks too. Any other is due
 * once for each time of day that it names: the first time if the clocks go back over it, and at the
 * moment of the change if they skip it.
 */
#pragma once

#include "common/error.h"
#include "common/wire.h"

/* Gives the first such moment after another. Fails if the zone is unknown or there is no such day.
 */
bool schedule_next(const Schedule *schedule, int64_t after_ms, int64_t *next_ms, GError **error);
