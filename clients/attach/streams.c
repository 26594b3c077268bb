#include "clients/attach/streams.h"

#include "clients/attach/terminal.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

typedef struct {
    Channel *channel;
    bool has_input;
    int64_t untaken; /* bytes of input */
    Outcome *outcome;
    bool ended;
} Streams;

/* The descriptor is shared with other processes, so whether it blocks is theirs to say. */
static bool write_all(int fd, const Chunk *chunk, GError **error)
{
    for (size_t done = 0; done < chunk->len;) {
        ssize_t count = write(fd, chunk->val + done, chunk->len - done);
        if (count >= 0) {
            done += count;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){fd, POLLOUT}, 1, -1);
        } else if (errno == EPIPE) {
            terminal_restore();
            sigset_t broken;
            sigemptyset(&broken);
            sigaddset(&broken, SIGPIPE);
            pthread_sigmask(SIG_UNBLOCK, &broken, NULL); /* unless it is ignored, this is the end */
            return error_set(error, ROTA_ERROR_SYSTEM, "nothing reads the job's output any more");
        } else {
            return error_set_errno(error, "can't write the job's output");
        }
    }
    return true;
}

static bool receive(Message *message, void *data, GError **error)
{
    Streams *streams = data;
    switch (message->kind) {
    case MESSAGE_OUTPUT:
        return write_all(STDOUT_FILENO, &message->Message_u.chunk, error);
    case MESSAGE_ERRORS:
        return write_all(STDERR_FILENO, &message->Message_u.chunk, error);
    case MESSAGE_TAKEN:
        streams->untaken -= message->Message_u.count;
        return true;
    case MESSAGE_END:
        wire_copy(WIRE(Outcome), &message->Message_u.outcome, streams->outcome);
        streams->ended = true;
        return false;
    default:
        return error_set(error, ROTA_ERROR_INVALID, "the job spoke out of turn");
    }
}

static void send_size(const Streams *streams)
{
    channel_send(streams->channel, &(Message){MESSAGE_SIZE, {.size = terminal_size()}});
}

static void end_input(Streams *streams)
{
    streams->has_input = false;
    channel_send(streams->channel, &(Message){MESSAGE_INPUT});
}

static void send_input(Streams *streams)
{
    ssize_t count = channel_send_from(streams->channel, MESSAGE_INPUT, STDIN_FILENO);
    if (count > 0) {
        streams->untaken += count;
    } else if (count == 0 || errno != EAGAIN) {
        end_input(streams);
    }
}

bool streams_carry(Channel *channel, bool with_input, Outcome *outcome, GError **error)
{
    sigset_t resized;
    sigemptyset(&resized);
    sigaddset(&resized, SIGWINCH);
    int resizes = signalfd(-1, &resized, SFD_CLOEXEC | SFD_NONBLOCK);

    Streams streams = {channel, true, .outcome = outcome};
    send_size(&streams);
    if (!with_input) {
        end_input(&streams);
    }
    for (bool going = true; going;) {
        bool wants_input =
            streams.has_input && streams.untaken < CHANNEL_WINDOW && !channel_is_busy(channel);
        struct pollfd sources[] = {
            {resizes, POLLIN}, {wants_input ? STDIN_FILENO : -1, POLLIN}, channel_source(channel)};
        poll(sources, G_N_ELEMENTS(sources), -1);
        /* Keys that were typed after a change of size come after it. */
        struct signalfd_siginfo signal;
        if (read(resizes, &signal, sizeof signal) > 0) {
            send_size(&streams);
        }
        if (sources[1].revents) {
            send_input(&streams);
        }
        going = !sources[2].revents || channel_pump(channel, receive, &streams, error);
    }
    close(resizes);
    return streams.ended;
}
