#include "execd/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* The shepherd starts with every signal blocked, so none can end it before it listens. */
static bool execute(const char *program, const char *folder, int input, int control, GError **error)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, control, RUN_CONTROL_FD);
    posix_spawn_file_actions_addclosefrom_np(&files, RUN_CONTROL_FD + 1);

    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    char *arguments[] = {(char *)program, (char *)folder, NULL};
    int failure = posix_spawn(NULL, program, &files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    errno = failure;
    return !failure || error_set_errno(error, "can't start %s", program);
}

int spawn_shepherd(const char *program, const char *folder, const Assignment *assignment,
                   GError **error)
{
    g_autofree char *fifo = g_build_filename(folder, RUN_FILE_CONTROL, NULL);
    if (assignment && (mkdir(folder, 0711) != 0 || mkfifo(fifo, 0600) != 0)) {
        error_fill_errno(error, "can't make %s", fifo);
        return -1;
    }

    /* The shepherd is a writer too, so it reads no end of file while the execd is away. */
    int reader = run_folder_open(folder, RUN_FILE_CONTROL, O_RDWR | O_NONBLOCK, 0, error);
    if (reader < 0) {
        return -1;
    }
    int writer = run_folder_open(folder, RUN_FILE_CONTROL, O_WRONLY | O_NONBLOCK, 0, error);
    int input = writer < 0 ? -1 : make_input(assignment, error);
    if (input < 0 || !execute(program, folder, input, reader, error)) {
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
