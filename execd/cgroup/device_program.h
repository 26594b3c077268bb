/* device_program.h - the BPF program that takes the place of v1's devices controller. */
#pragma once

#include "execd/cgroup/cgroup.h"

/* Denies the cgroup any use of the devices, beside what programs above it deny. It takes root, and
 * lasts as long as the cgroup. */
bool device_program_attach(const char *folder, const DeviceNumberList *denied, GError **error);
