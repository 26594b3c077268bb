/* hardware.h - what this host has, and how busy it is. */
#pragma once

#include "execd/gear/topology.h"

/* It must hold nothing. It offers a slot for each hardware thread, and all the memory. */
bool hardware_probe(Topology *topology, Hardware *hardware, GError **error);

/* The processors' clock ticks since the boot. */
typedef struct {
    uint64_t all;
    uint64_t idle;
} Ticks;

/* No more memory counts as free than `hardware` offers. The processors' use is that since `ticks`,
 * which is brought up to date. */
Load hardware_load(const Hardware *hardware, Ticks *ticks);
