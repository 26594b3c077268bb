/* hardware.h - what this host has, and how busy it is. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

/* `hardware` must hold nothing. It offers a slot for each hardware thread, and all the memory. */
bool hardware_probe(Hardware *hardware, GError **error);

/* No more memory counts as free than `hardware` offers. */
Load hardware_load(const Hardware *hardware);
