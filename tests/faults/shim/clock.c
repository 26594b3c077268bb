/* Steps the wall clock, which no namespace can do. */
#include "tests/faults/shim/controls.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

/* No machine has been up for so long. */
enum { LEAST_WALL_TIME_S = 1000000000 };

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) {
        now->tv_sec += controls->clock_shift_s;
    }
    return result;
}

int gettimeofday(struct timeval *now, void *zone)
{
    int result = (int)syscall(SYS_gettimeofday, now, zone);
    now->tv_sec += controls->clock_shift_s;
    return result;
}

time_t time(time_t *place)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return place ? *place = now.tv_sec : now.tv_sec;
}

/* The kernel keeps the true time, by which munged's timers would seem due at once, and spin. */
int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                           const struct timespec *end)
{
    if (end->tv_sec < LEAST_WALL_TIME_S) {
        return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, end);
    }
    const struct timespec true_end = {end->tv_sec - controls->clock_shift_s, end->tv_nsec};
    return pthread_cond_clockwait(condition, mutex, CLOCK_REALTIME, &true_end);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
