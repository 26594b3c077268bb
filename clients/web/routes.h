/* routes.h - which function answers a request, and for whom. openapi.json says the same to clients.
 */
#pragma once

#include "clients/web/exchange.h"

/* Finds the route, checks the query, and has the qmaster check the token. The body is not needed
 * yet. If it returns false, the exchange has its reply. */
bool routes_admit(Exchange *exchange, bool are_metrics_private);

/* Gives the exchange its reply. */
void routes_respond(Exchange *exchange);
void routes_refuse(Exchange *exchange, const GError *error);

Responder get_metrics;
