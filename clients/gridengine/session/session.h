/* session.h - what qrsh and qlogin do once their options are read. */
#pragma once

#include "clients/gridengine/submit/order.h"

/* Runs the order's command or login with this process's streams, and returns the exit status. */
int gridengine_session(Order *order, bool verbose);
