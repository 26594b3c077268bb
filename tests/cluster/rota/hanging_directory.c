/* Preloaded, it holds the lookup of a uid from 62000 to 62999, and says so with a file of that name
 * in FOLDER, until that file is removed. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#ifndef FOLDER
#define FOLDER "."
#endif

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int getpwuid_r(uid_t uid, struct passwd *entry, char *buffer, size_t size, struct passwd **found)
{
    char path[sizeof FOLDER + 16];
    snprintf(path, sizeof path, FOLDER "/%u", uid);
    if (uid >= 62000 && uid < 63000) {
        close(creat(path, 0600));
        while (access(path, F_OK) == 0) {
            usleep(20000);
        }
    }
    return ((__typeof__(&getpwuid_r))dlsym(RTLD_NEXT, "getpwuid_r"))(uid, entry, buffer, size,
                                                                     found);
}
