#include "execd/shepherd/companions/companion.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_NOTICE_BYTES = 8192, OWN_SOCKET = 3 };

typedef struct {
    const Job *job;
    CompanionFunc work;
    const void *data;
    int socket;
} Errand;

static void detach(const void *data)
{
    const Errand *errand = data;
    if (fork() == 0) {
        dup2(errand->socket, OWN_SOCKET);
        closefrom(OWN_SOCKET + 1);
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        errand->work(errand->job, OWN_SOCKET, errand->data);
    }
}

int companion_start(const Job *job, CompanionFunc work, const void *data)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0) {
        g_warning("job %u: socketpair: %m", job->launch->run.job);
        return -1;
    }
    account_run(job->account, detach, &(Errand){job, work, data, sockets[1]});
    close(sockets[1]);
    return sockets[0];
}

void companion_tell(int socket, CompanionNotice notice, const Outcome *outcome)
{
    if (socket >= 0) {
        g_autoptr(GByteArray) bytes = g_byte_array_new();
        g_byte_array_append(bytes, &(uint8_t){notice}, 1);
        if (outcome) {
            wire_append(bytes, WIRE(Outcome), outcome);
        }
        send(socket, bytes->data, bytes->len, MSG_DONTWAIT | MSG_NOSIGNAL);
    }
}

CompanionNotice companion_hear(int socket, Outcome *outcome)
{
    uint8_t bytes[MAX_NOTICE_BYTES];
    ssize_t size = read(socket, bytes, sizeof bytes);
    if (size > 0 && bytes[0] < NOTICE_END) {
        return bytes[0];
    }
    if (size <= 0 || !wire_decode(WIRE(Outcome), bytes + 1, size - 1, outcome)) {
        *outcome = (Outcome){END_LOST, .message = g_strdup("its shepherd was killed")};
    }
    return NOTICE_END;
}
