/* login.h - the variables that the user's login files set, for sbatch --get-user-env. */
#pragma once

#include "common/error.h"

/* Runs the user's login shell here. Returns its variables, which the caller frees. */
char **login_environment(GError **error);
