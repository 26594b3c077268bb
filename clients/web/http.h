/* http.h - serves the routes with libmicrohttpd. Each connection has a thread, and a connection of
 * its own to the qmaster, so one that waits holds up no other. */
#pragma once

#include "common/error.h"

typedef struct {
    int socket;        /* that listens; it is taken over */
    char *certificate; /* these two in PEM, or NULL for plain HTTP */
    char *key;
    bool are_metrics_private;
} HttpSettings;

typedef struct Http Http;

/* The settings must outlast it. */
Http *http_start(const HttpSettings *settings, GError **error);
void http_stop(Http *http);
