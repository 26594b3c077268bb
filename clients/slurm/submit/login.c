#include "clients/slurm/submit/login.h"

#include "clients/dialect/script.h"
#include "common/text.h"

#include <pwd.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FAILED "--get-user-env: "

static bool run_shell(const struct passwd *user, const char *path, GError **error)
{
    const char *shell = text_or(user->pw_shell, "/bin/sh");
    g_autofree char *command = g_strconcat("/usr/bin/env -0 >", path, NULL);
    g_auto(GStrv) start = g_environ_setenv(NULL, "PATH", "/usr/local/bin:/usr/bin:/bin", TRUE);
    start = g_environ_setenv(start, "HOME", user->pw_dir, TRUE);
    start = g_environ_setenv(start, "USER", user->pw_name, TRUE);
    start = g_environ_setenv(start, "LOGNAME", user->pw_name, TRUE);
    start = g_environ_setenv(start, "SHELL", shell, TRUE);

    /* A dash before its name makes any shell a login shell; csh takes no -l beside -c. */
    g_autofree char *base = g_path_get_basename(shell);
    g_autofree char *name = g_strconcat("-", base, NULL);
    const char *words[] = {shell, name, "-c", command, NULL};
    int status = 0;
    return g_spawn_sync(NULL, (char **)words, start,
                        G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                        NULL, &status, error) &&
           g_spawn_check_wait_status(status, error);
}

char **login_environment(GError **error)
{
    const struct passwd *user = getpwuid(getuid());
    int file = user ? memfd_create("login", MFD_CLOEXEC) : -1;
    if (file < 0) {
        error_fill_errno(error, FAILED "can't start your login shell");
        return NULL;
    }
    /* Login files print to the shell's streams, and may close its other files. */
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), file);
    g_autoptr(GString) text = run_shell(user, path, error) ? script_read_bytes(path, error) : NULL;
    close(file);
    if (!text) {
        g_prefix_error(error, FAILED "your login shell failed: ");
        return NULL;
    }
    g_autoptr(GStrvBuilder) entries = g_strv_builder_new();
    for (const char *at = text->str; at < text->str + text->len; at += strlen(at) + 1) {
        g_strv_builder_add(entries, at);
    }
    return g_strv_builder_end(entries);
}
