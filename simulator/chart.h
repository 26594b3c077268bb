/* chart.h - trials as an SVG picture: use and queue over time, and the figures of the largest
 * parts. */
#pragma once

#include "simulator/summary.h"

bool chart_write(const char *path, const Trial *trials, guint count, GError **error);
