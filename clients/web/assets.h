/* assets.h - the dashboard's files and the API's description, which are part of the program. */
#pragma once

#include "clients/web/exchange.h"

bool assets_have(const char *path);
Responder get_asset;
