#include "execd/shepherd/companions/relay.h"

#include "common/rpc/channel.h"
#include "execd/parcel.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { STREAM_COUNT = 3 };

typedef struct {
    const Job *job;
    Channel *channel;
    bool terminal;
    bool started;
    int own[STREAM_COUNT];    /* the other ends of the job's streams; -1 once they are over */
    int theirs[STREAM_COUNT]; /* until they are handed over */
    GByteArray *input;
    bool input_ended;
    bool in_line; /* the input so far does not end in a newline */
} Relay;

static void close_stream(Relay *relay, int stream)
{
    close(relay->own[stream]);
    relay->own[stream] = -1;
}

/* ---- The streams. They are made here so that they are the user's, who may open /dev/stdout. ----
 */

static bool open_terminal(Relay *relay, GError **error)
{
    int master = -1;
    int slave = -1;
    struct termios modes;
    if (openpty(&master, &slave, NULL, NULL, NULL) != 0 || tcgetattr(slave, &modes) != 0) {
        return error_set_errno(error, "can't open a terminal");
    }
    modes.c_iflag |= IUTF8;
    tcsetattr(slave, TCSANOW, &modes);
    for (int i = 0; i < STREAM_COUNT; i++) {
        relay->own[i] = i == STDERR_FILENO ? -1 : dup(master);
        relay->theirs[i] = dup(slave);
    }
    /* Both stay open, so the job may close its own and is not hung up on. */
    return true;
}

static bool open_pipes(Relay *relay, GError **error)
{
    for (int i = 0; i < STREAM_COUNT; i++) {
        int ends[2];
        if (pipe(ends) != 0) {
            return error_set_errno(error, "can't make a pipe");
        }
        relay->own[i] = ends[i == STDIN_FILENO];
        relay->theirs[i] = ends[i != STDIN_FILENO];
    }
    return true;
}

/* A terminal has no end but its key, and within a line that only sends the line off. */
static void end_input(Relay *relay)
{
    struct termios modes;
    if (!relay->terminal) {
        relay->input_ended = true;
    } else if (tcgetattr(relay->own[STDIN_FILENO], &modes) == 0) {
        const uint8_t keys[] = {modes.c_cc[VEOF], modes.c_cc[VEOF]};
        g_byte_array_append(relay->input, keys, relay->in_line ? 2 : 1);
    }
}

static bool receive(Message *message, void *data, GError **error)
{
    Relay *relay = data;
    const Chunk *chunk = &message->Message_u.chunk;
    const WindowSize *size = &message->Message_u.size;
    if (message->kind == MESSAGE_SIZE) {
        relay->started = true;
        if (relay->terminal) {
            ioctl(relay->own[STDIN_FILENO], TIOCSWINSZ,
                  &(struct winsize){size->rows, size->columns});
        }
    } else if (message->kind != MESSAGE_INPUT || relay->input->len > 2 * CHANNEL_WINDOW) {
        return error_set(error, ROTA_ERROR_INVALID, "it spoke out of turn");
    } else if (chunk->len == 0) {
        end_input(relay);
    } else {
        g_byte_array_append(relay->input, (uint8_t *)chunk->val, chunk->len);
        relay->in_line = chunk->val[chunk->len - 1] != '\n';
    }
    return true;
}

/* Input that the job has closed is never reported as taken, so the command stops sending. */
static void feed_job(Relay *relay)
{
    GByteArray *input = relay->input;
    if (relay->own[STDIN_FILENO] < 0) {
        return;
    }
    ssize_t count = input->len ? write(relay->own[STDIN_FILENO], input->data, input->len) : 0;
    bool refused = count < 0 && errno != EAGAIN;
    if (count > 0) {
        g_byte_array_remove_range(input, 0, count);
        channel_send(relay->channel, &(Message){MESSAGE_TAKEN, {.count = count}});
    }
    if (refused || (input->len == 0 && relay->input_ended)) {
        close_stream(relay, STDIN_FILENO);
    }
}

/* Returns false if there was nothing to pass on. */
static bool pass_output(Relay *relay, int stream)
{
    if (relay->own[stream] < 0) {
        return false;
    }
    MessageKind kind = stream == STDOUT_FILENO ? MESSAGE_OUTPUT : MESSAGE_ERRORS;
    ssize_t count = channel_send_from(relay->channel, kind, relay->own[stream]);
    if (count == 0 || (count < 0 && errno != EAGAIN)) {
        close_stream(relay, stream);
    }
    return count > 0;
}

/* ---- The session ---- */

static bool pump(Relay *relay, GError **error)
{
    struct pollfd source = channel_source(relay->channel);
    poll(&source, 1, -1);
    return channel_pump(relay->channel, receive, relay, error);
}

static bool reach_command(Relay *relay, const Site *site, GError **error)
{
    const Launch *launch = relay->job->launch;
    const char *address = launch->spec.attachment->address;
    relay->channel = channel_dial(address, site, error);
    bool going = relay->channel != NULL;
    while (going && !channel_is_open(relay->channel)) {
        going = pump(relay, error);
    }
    if (going) {
        const Caller caller = {launch->run, (char *)relay->job->host};
        channel_send(relay->channel, &(Message){MESSAGE_CALLER, {.caller = caller}});
    }
    while (going && !relay->started) {
        going = pump(relay, error);
    }
    if (!going) {
        g_prefix_error(error, "%s can't reach the command at %s: ", relay->job->host, address);
    }
    return going;
}

/* Returns true once the shepherd has something to say, and false if the command is gone. */
static bool carry(Relay *relay, int socket)
{
    enum { SHEPHERD = STREAM_COUNT, COMMAND, SOURCE_COUNT };
    for (;;) {
        feed_job(relay);
        bool has_room = !channel_is_busy(relay->channel);
        struct pollfd sources[SOURCE_COUNT] = {
            {relay->input->len ? relay->own[STDIN_FILENO] : -1, POLLOUT},
            {has_room ? relay->own[STDOUT_FILENO] : -1, POLLIN},
            {has_room ? relay->own[STDERR_FILENO] : -1, POLLIN},
            [SHEPHERD] = {socket, POLLIN},
            [COMMAND] = channel_source(relay->channel)};
        poll(sources, SOURCE_COUNT, -1);
        for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
            if (sources[stream].revents) {
                pass_output(relay, stream);
            }
        }
        if (sources[COMMAND].revents && !channel_pump(relay->channel, receive, relay, NULL)) {
            return false;
        }
        if (sources[SHEPHERD].revents) {
            return true;
        }
    }
}

/* The command closes first. Closing with its input unread would destroy output on the way. */
static void finish(Relay *relay, const Outcome *outcome)
{
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        while (pass_output(relay, stream)) {
            while (channel_is_busy(relay->channel)) {
                if (!pump(relay, NULL)) {
                    return;
                }
            }
        }
    }
    channel_send(relay->channel, &(Message){MESSAGE_END, {.outcome = *outcome}});
    while (pump(relay, NULL)) {
    }
}

/* The process ends after this, so it frees nothing. */
static void serve(const Job *job, int socket, const void *site)
{
    signal(SIGPIPE, SIG_IGN);
    Outcome outcome = {0};
    if (companion_hear(socket, &outcome) != NOTICE_ATTACH) {
        return;
    }
    Relay relay = {job, .terminal = job->launch->spec.attachment->terminal,
                   .input = g_byte_array_new()};
    GError *error = NULL;
    if (!(relay.terminal ? open_terminal : open_pipes)(&relay, &error) ||
        !reach_command(&relay, site, &error)) {
        parcel_send(socket, error->message, NULL, 0);
        companion_hear(socket, &outcome); /* leaving now would pass for a hang-up */
        return;
    }
    parcel_send(socket, "streams", relay.theirs, STREAM_COUNT);
    for (int i = 0; i < STREAM_COUNT; i++) {
        close(relay.theirs[i]);
        fcntl(relay.own[i], F_SETFL, O_NONBLOCK);
    }
    if (carry(&relay, socket) && companion_hear(socket, &outcome) == NOTICE_END) {
        finish(&relay, &outcome);
    }
}

int relay_open(const Job *job)
{
    if (!job->launch->spec.attachment) {
        return -1;
    }
    g_autoptr(Site) site = site_load();
    return companion_start(job, serve, site);
}

bool relay_attach(const Job *job, GError **error)
{
    companion_tell(job->relay, NOTICE_ATTACH, NULL);
    Parcel parcel;
    parcel_receive(job->relay, &parcel);
    if (parcel.count != STREAM_COUNT) {
        return error_set(error, ROTA_ERROR_UNREACHABLE, "%s",
                         text_or(parcel.text, "the process that carries its streams has died"));
    }
    for (int i = 0; i < STREAM_COUNT; i++) {
        dup2(parcel.fds[i], i);
    }
    return !job->launch->spec.attachment->terminal || ioctl(STDIN_FILENO, TIOCSCTTY, 0) == 0 ||
           error_set_errno(error, "can't take the terminal");
}
