#include "execd/shepherd/nursery.h"

#include "execd/parcel.h"
#include "execd/run_folder.h"
#include "execd/shepherd/account.h"

#include <signal.h>
#include <unistd.h>

static bool receive(Parcel *parcel, GError **error)
{
    ssize_t size = parcel_receive(RUN_CONTROL_FD, parcel);
    return size != 0 && (parcel->count == RUN_FD_COUNT ||
                         error_set(error, ROTA_ERROR_INVALID,
                                   "only rota-execd starts this program; see rota-shepherd(8)"));
}

char *nursery_serve(int *assignment, GError **error)
{
    /* Any look-up loads the modules. */
    g_auto(Account) own = {0};
    account_look_up(&own, &(Owner){geteuid(), getegid(), ""}, NULL);
    signal(SIGCHLD, SIG_IGN);

    for (Parcel parcel; receive(&parcel, error);) {
        pid_t child = fork();
        if (child == 0) {
            signal(SIGCHLD, SIG_DFL);
            setsid();
            dup2(parcel.fds[RUN_FD_CONTROL], RUN_CONTROL_FD);
            close(parcel.fds[RUN_FD_CONTROL]);
            *assignment = parcel.fds[RUN_FD_ASSIGNMENT];
            return g_strdup(parcel.text);
        }
        if (child < 0) {
            g_warning("can't fork a shepherd for %s: %m", parcel.text);
        }
        close(parcel.fds[RUN_FD_CONTROL]);
        close(parcel.fds[RUN_FD_ASSIGNMENT]);
    }
    return NULL;
}
