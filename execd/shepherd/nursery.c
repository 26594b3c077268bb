#include "execd/shepherd/nursery.h"

#include "execd/parcel.h"
#include "execd/run_folder.h"
#include "execd/shepherd/account.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

static bool receive(Parcel *parcel, GError **error)
{
    ssize_t size = parcel_receive(RUN_CONTROL_FD, parcel);
    return size != 0 && (parcel->count >= RUN_FD_LINE ||
                         error_set(error, ROTA_ERROR_INVALID,
                                   "only rota-execd starts this program; see rota-shepherd(8)"));
}

static void take(const Parcel *parcel, Charge *charge)
{
    dup2(parcel->fds[RUN_FD_CONTROL], RUN_CONTROL_FD);
    close(parcel->fds[RUN_FD_CONTROL]);
    charge->assignment = parcel->fds[RUN_FD_ASSIGNMENT];
    g_free(charge->folder);
    charge->folder = g_strdup(parcel->text);
}

bool nursery_serve(Charge *charge, GError **error)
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
            charge->line = parcel.count > RUN_FD_LINE ? parcel.fds[RUN_FD_LINE] : -1;
            take(&parcel, charge);
            return true;
        }
        if (child < 0) {
            g_warning("can't fork a shepherd for %s: %m", parcel.text);
        }
        for (size_t i = 0; i < parcel.count; i++) {
            close(parcel.fds[i]);
        }
    }
    return false;
}

void nursery_release(const Charge *charge)
{
    dup2(charge->line, RUN_CONTROL_FD); /* so that no other file gets the number */
}

/* A run that is already on its way is taken, and finds the signal still pending. */
bool nursery_await(Charge *charge)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGTERM);
    struct pollfd sources[] = {{charge->line, POLLIN}, {signalfd(-1, &wanted, 0), POLLIN}};
    poll(sources, G_N_ELEMENTS(sources), -1);
    close(sources[1].fd);
    if (sources[1].revents) {
        shutdown(charge->line, SHUT_RD);
    }
    Parcel parcel;
    if (parcel_receive(charge->line, &parcel) <= 0 || parcel.count != RUN_FD_LINE) {
        return false;
    }
    take(&parcel, charge);
    return true;
}
