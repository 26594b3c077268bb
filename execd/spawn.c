#include "execd/spawn.h"

#include "execd/parcel.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* An idle process that takes no run for this long is replaced. */
enum { PATIENCE_S = 10 };

struct Spawner {
    const char *program;
    int socket; /* to the idle process, or -1 */
};

static int make_input(const Assignment *assignment, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    if (assignment) {
        wire_append(bytes, WIRE(Assignment), assignment);
    }
    int fd = memfd_create("assignment", MFD_CLOEXEC);
    if (fd < 0 || !run_file_write(fd, bytes->data, bytes->len)) {
        error_fill_errno(error, "can't hand the job to a shepherd");
        close(fd);
        return -1;
    }
    return fd;
}

/* It starts with every signal blocked, so none can end a shepherd before it listens. */
static bool execute(const char *program, int socket, GError **error)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, RUN_CONTROL_FD);
    posix_spawn_file_actions_addclosefrom_np(&files, RUN_CONTROL_FD + 1);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addchdir_np(&files, "/");

    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    char *arguments[] = {(char *)program, NULL};
    int failure = posix_spawn(NULL, program, &files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    errno = failure;
    return !failure || error_set_errno(error, "can't start %s", program);
}

static bool restart(Spawner *spawner, GError **error)
{
    close(spawner->socket);
    spawner->socket = -1;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return error_set_errno(error, "can't start %s", spawner->program);
    }
    spawner->socket = ends[0];
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){PATIENCE_S},
               sizeof(struct timeval));
    bool started = execute(spawner->program, ends[1], error);
    close(ends[1]);
    return started;
}

Spawner *spawner_new(const char *program)
{
    Spawner *spawner = g_new(Spawner, 1);
    *spawner = (Spawner){program, -1};
    restart(spawner, NULL); /* the first run tries again, and reports a failure */
    return spawner;
}

void spawner_free(Spawner *spawner)
{
    close(spawner->socket);
    g_free(spawner);
}

static bool hand_to_new(Spawner *spawner, const char *folder, const int *files, size_t count,
                        GError **error)
{
    if (parcel_send(spawner->socket, folder, files, count)) {
        return true;
    }
    return restart(spawner, error) && (parcel_send(spawner->socket, folder, files, count) ||
                                       error_set_errno(error, "can't reach %s", spawner->program));
}

static bool hand_over(Spawner *spawner, const char *folder, int files[RUN_FD_COUNT], int *line,
                      GError **error)
{
    if (line && *line >= 0) {
        if (parcel_send(*line, folder, files, RUN_FD_LINE)) {
            return true;
        }
        close(*line);
        *line = -1;
    }
    int ends[2];
    if (!line || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return hand_to_new(spawner, folder, files, RUN_FD_LINE, error);
    }
    *line = ends[0];
    files[RUN_FD_LINE] = ends[1];
    bool handed = hand_to_new(spawner, folder, files, RUN_FD_COUNT, error);
    close(ends[1]);
    return handed;
}

int spawn_shepherd(Spawner *spawner, const char *folder, const Assignment *assignment, int *line,
                   GError **error)
{
    g_autofree char *fifo = g_build_filename(folder, RUN_FILE_CONTROL, NULL);
    bool has_folder = !assignment || (line && *line >= 0);
    if (!has_folder && (mkdir(folder, 0711) != 0 || mkfifo(fifo, 0600) != 0)) {
        error_fill_errno(error, "can't make %s", fifo);
        return -1;
    }

    /* The shepherd is a writer too, so it reads no end of file while the execd is away. */
    int reader = run_folder_open(folder, RUN_FILE_CONTROL, O_RDWR | O_NONBLOCK, 0, error);
    if (reader < 0) {
        return -1;
    }
    /* Orders for the folder's last run stay in the FIFO until the kernel has let go of it. */
    for (char stale[PIPE_BUF]; read(reader, stale, sizeof stale) > 0;) {
    }
    int writer = run_folder_open(folder, RUN_FILE_CONTROL, O_WRONLY | O_NONBLOCK, 0, error);
    int input = writer < 0 ? -1 : make_input(assignment, error);
    if (input < 0 || !hand_over(spawner, folder, (int[RUN_FD_COUNT]){input, reader}, line, error)) {
        close(writer);
        writer = -1;
    }
    close(input);
    close(reader);
    return writer;
}

int spawn_find_shepherd(const char *folder)
{
    return run_folder_open(folder, RUN_FILE_CONTROL, O_WRONLY | O_NONBLOCK, 0, NULL);
}
