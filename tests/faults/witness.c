/* witness - what each job of the fault harness runs. It notes what really happens, in
 * FOLDER/witness.
 *
 * usage: witness FOLDER NAME TASK PART HOST-SLOTS MILLISECONDS [COMMAND...]
 *
 * PART is 0 for a job's script, and above that for a task of one of its steps. The lines are:
 *
 *     start RUN TIME NAME TASK HOST UID
 *     end RUN TIME STATUS
 *     twice RUN TIME NAME TASK HOST       an earlier run of the task is still alive
 *     crowded RUN TIME NAME TASK HOST     so are as many other scripts as the host has slots
 *
 * It learns the last two from locks, which the kernel lets go of when their holder dies.
 */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { FOLDER = 1, NAME, TASK, PART, HOST_SLOTS, MILLISECONDS, COMMAND };
enum { MOST_TASKS = 1024, MOST_PARTS = 16, SLOT_SEARCHES = 10, NAP_MS = 100, BROKEN = 98 };

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int open_shared(const char *path, int flags)
{
    int fd = open(path, flags | O_CLOEXEC);
    if (fd < 0) {
        exit(BROKEN);
    }
    return fd;
}

static bool set_lock(int fd, short type, off_t start, off_t length)
{
    return fcntl(fd, F_SETLK, &(struct flock){.l_type = type, .l_start = start, .l_len = length}) ==
           0;
}

/* A script also looks for steps that are left of an earlier run. */
static bool is_alone(long name, long task, long part)
{
    const int fd = open_shared("tasks", O_WRONLY);
    const off_t first = (name * MOST_TASKS + task) * MOST_PARTS;
    return part > 0 ? set_lock(fd, F_WRLCK, first + part, 1)
                    : set_lock(fd, F_WRLCK, first, MOST_PARTS) &&
                          set_lock(fd, F_UNLCK, first + 1, MOST_PARTS - 1);
}

/* One search can miss a free slot, as others come and go meanwhile. */
static bool finds_slot(const char *host, long slots)
{
    const int fd = open_shared(host, O_WRONLY);
    for (long look = 0; look < SLOT_SEARCHES * slots; look++) {
        if (set_lock(fd, F_WRLCK, look % slots, 1)) {
            return true;
        }
    }
    return false;
}

/* A long job ends early once the faults are over, so that the queue soon drains. */
static void work(long left_ms, char **command)
{
    if (*command && fork() == 0) {
        execvp(*command, command);
        _exit(BROKEN);
    }
    wait(NULL);
    for (; left_ms > 0 && access("calm", F_OK) != 0; left_ms -= NAP_MS) {
        usleep((left_ms < NAP_MS ? left_ms : NAP_MS) * 1000);
    }
}

int main(int argc, char **argv)
{
    char host[64];
    if (argc < COMMAND || chdir(argv[FOLDER]) != 0 || gethostname(host, sizeof host) != 0) {
        return BROKEN;
    }
    long numbers[COMMAND];
    for (int i = NAME; i < COMMAND; i++) {
        numbers[i] = strtol(argv[i], NULL, 10);
    }
    const long name = numbers[NAME];
    const long task = numbers[TASK];
    const bool is_script = numbers[PART] == 0;
    const int log = open_shared("witness", O_WRONLY | O_APPEND);
    const unsigned long run = (unsigned long)arc4random() << 32 | arc4random();

    if (is_script) {
        dprintf(log, "start %lx %f %ld %ld %s %u\n", run, now_s(), name, task, host, getuid());
    }
    if (!is_alone(name, task, numbers[PART])) {
        dprintf(log, "twice %lx %f %ld %ld %s\n", run, now_s(), name, task, host);
    }
    if (is_script && !finds_slot(host, numbers[HOST_SLOTS])) {
        dprintf(log, "crowded %lx %f %ld %ld %s\n", run, now_s(), name, task, host);
    }
    work(numbers[MILLISECONDS], argv + COMMAND);
    if (!is_script) {
        return 0;
    }
    /* Each run draws its own, so a result that is put down to another run shows. */
    const int status = arc4random_uniform(2) ? 0 : 2 + (int)arc4random_uniform(90);
    dprintf(log, "end %lx %f %d\n", run, now_s(), status);
    return status;
}
