/* options.h - the options of qsub, qalter, qrsh, qlogin and qrsub. */
#pragma once

#include "clients/dialect/option.h"

extern const OptionTable gridengine_options;
