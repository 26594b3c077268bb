/* departures.h - forgets the hosts that joined by themselves, and have left for good. */
#pragma once

#include "qmaster/qmaster.h"

/* Does nothing unless the site has set forget-hosts-after. It may replace the scheduler. */
void departures_tend(Qmaster *qmaster);
