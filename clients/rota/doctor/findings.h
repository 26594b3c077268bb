/* findings.h - what is wrong, where, and how to mend it. Hosts with the same fault share a line. */
#pragma once

#include "common/wire.h"

#include <stdio.h>

typedef enum {
    CHECK_HOSTS,
    CHECK_MUNGE,
    CHECK_CLOCKS,
    CHECK_NAMES,
    CHECK_PORTS,
    CHECK_CGROUPS,
    CHECK_USERS,
    CHECK_DISKS,
    CHECK_COUNT
} Check;

typedef struct {
    Check check;
    const char *text;
} Cure;

typedef struct {
    const Cure *remedy;
    char *fault;
    TextList hosts;
} Finding;

typedef LIST_OF(Finding) Findings;

void findings_clear(Findings *findings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)

void findings_add(Findings *findings, const char *host, const Cure *remedy, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* With `complete`, a check that found nothing is shown as passed. */
void findings_print(const Findings *findings, bool complete, FILE *stream);
