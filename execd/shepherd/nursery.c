#include "execd/shepherd/nursery.h"

#include "execd/run_folder.h"
#include "execd/shepherd/account.h"

#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static bool receive(char folder[PATH_MAX], RunFiles *files, GError **error)
{
    RunFilesMessage room;
    struct msghdr message = {.msg_iov = &(struct iovec){folder, PATH_MAX - 1},
                             .msg_iovlen = 1,
                             .msg_control = &room,
                             .msg_controllen = sizeof room};
    ssize_t size = recvmsg(RUN_CONTROL_FD, &message, MSG_CMSG_CLOEXEC);
    if (size == 0) {
        return false;
    }
    const struct cmsghdr *header = size > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    if (!header || header->cmsg_len != CMSG_LEN(sizeof *files)) {
        return error_set(error, ROTA_ERROR_INVALID,
                         "only rota-execd starts this program; see rota-shepherd(8)");
    }
    folder[size] = '\0';
    memcpy(files, CMSG_DATA(header), sizeof *files);
    return true;
}

char *nursery_serve(int *assignment, GError **error)
{
    /* Any look-up loads the modules. */
    g_auto(Account) own = {0};
    account_look_up(&own, &(Owner){geteuid(), getegid(), ""}, NULL);
    signal(SIGCHLD, SIG_IGN);

    char folder[PATH_MAX];
    for (RunFiles files; receive(folder, &files, error);) {
        pid_t child = fork();
        if (child == 0) {
            signal(SIGCHLD, SIG_DFL);
            setsid();
            dup2(files.control, RUN_CONTROL_FD);
            close(files.control);
            *assignment = files.assignment;
            return g_strdup(folder);
        }
        if (child < 0) {
            g_warning("can't fork a shepherd for %s: %m", folder);
        }
        close(files.control);
        close(files.assignment);
    }
    return NULL;
}
