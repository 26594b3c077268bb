/* Makes the lookup of a user hang, as when the directory server is away. */
#include "tests/faults/shim/controls.h"

#include <dlfcn.h>
#include <pwd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
struct passwd *getpwuid(uid_t uid)
{
    controls_await(&controls->lookups_hang);
    return REAL(getpwuid)(uid);
}

int getpwuid_r(uid_t uid, struct passwd *entry, char *buffer, size_t size, struct passwd **found)
{
    controls_await(&controls->lookups_hang);
    return REAL(getpwuid_r)(uid, entry, buffer, size, found);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
