/* folder.h - removing a tree that someone else has filled. */
#pragma once

#include "common/error.h"

/* Removes all that is in a folder, at any depth and whatever its permissions. It follows no link,
 * not even at `path`, and enters no mount. What it can't remove stays. */
void folder_empty(const char *path);

/* Empties a folder and removes it. */
bool folder_remove(const char *path, GError **error);
