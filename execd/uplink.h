/* uplink.h - the execd's connection to the qmaster: it dials, registers, reports and obeys. */
#pragma once

#include "common/site.h"
#include "execd/runs.h"

typedef struct Uplink Uplink;

/* What it points to must outlast the uplink. */
typedef struct {
    const Site *site;
    const char *host;
    const char *incarnation;
    const Hardware *hardware;
    const TextList *variables; /* for load sensors */
    Runs *runs;
    /* Runs once, when the first attempt to register is over. `denial` is set if a trusted qmaster
     * will not have this host, which trying again would not change. */
    void (*settled)(const GError *denial, void *data);
    void *data;
    const char *spool; /* its runs' folder */
} UplinkSettings;

/* Keeps dialling until it is closed. */
Uplink *uplink_new(uv_loop_t *loop, UplinkSettings settings);

/* Free it once the loop has run out. */
void uplink_close(Uplink *uplink);
void uplink_free(Uplink *uplink);
