/* errands.h - runs a fleet's resume or suspend program for the hosts that are owed it. */
#pragma once

#include "qmaster/fleets/power.h"

/* `power` is POWER_STARTING or POWER_STOPPING. The program runs once all so far is committed. */
void errands_send(Qmaster *qmaster, const Fleet *fleet, Power power);

void errands_abandon(Fleets *fleets);
