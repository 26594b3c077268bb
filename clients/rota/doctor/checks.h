/* checks.h - judging what the hosts have answered. The head is the measure of the others. */
#pragma once

#include "clients/rota/doctor/findings.h"

/* `failure` is why the host can't use the qmaster. */
void check_failure(Findings *findings, const char *host, const char *failure);

void check_stranger(Findings *findings, const Stranger *stranger, const char *head);

/* What the qmaster knows without asking the host. */
void check_view(Findings *findings, const HostView *view);

/* `host` may be the head itself. */
void check_host(Findings *findings, const Examined *host, const Examined *head);
