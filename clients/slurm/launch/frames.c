#include "clients/slurm/launch/frames.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNALLED = 128 };

bool frame_append(GByteArray *stream, const Frame *frame)
{
    g_autoptr(GBytes) body = wire_encode(WIRE(Frame), frame);
    if (!body || g_bytes_get_size(body) > MAX_FRAME) {
        return false;
    }
    uint32_t size = g_bytes_get_size(body);
    g_byte_array_append(stream, (uint8_t *)&(uint32_t){GUINT32_TO_BE(size)}, sizeof size);
    g_byte_array_append(stream, g_bytes_get_data(body, NULL), size);
    return true;
}

bool frames_take(GByteArray *stream, FrameFunc receive, void *data, GError **error)
{
    uint32_t size = 0;
    while (stream->len >= sizeof size) {
        memcpy(&size, stream->data, sizeof size);
        size = GUINT32_FROM_BE(size);
        if (size <= MAX_FRAME && stream->len - sizeof size < size) {
            break;
        }
        g_auto(Frame) frame = {0};
        if (size > MAX_FRAME ||
            !wire_decode(WIRE(Frame), stream->data + sizeof size, size, &frame)) {
            return error_set(error, ROTA_ERROR_INVALID,
                             "a message between srun and rota-tasks makes no sense; they must be "
                             "of the same release");
        }
        g_byte_array_remove_range(stream, 0, sizeof size + size);
        receive(&frame, data);
    }
    return true;
}

bool write_whole(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const char *)bytes + done, size - done);
        if (count >= 0) {
            done += count;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){fd, POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

int shell_status(int status)
{
    return WIFSIGNALED(status) ? SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

void exit_like(int status)
{
    if (WIFSIGNALED(status)) {
        prctl(PR_SET_DUMPABLE, 0);
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, WTERMSIG(status));
        signal(WTERMSIG(status), SIG_DFL);
        pthread_sigmask(SIG_UNBLOCK, &one, NULL);
        raise(WTERMSIG(status));
    }
    _exit(shell_status(status));
}

void raise_file_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    }
}
