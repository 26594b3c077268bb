/* options.h - the options of qsub and qalter. */
#pragma once

#include "clients/dialect/option.h"

extern const OptionTable gridengine_options;
