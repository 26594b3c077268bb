/* A qmaster that keeps the slots of a run which did not end by itself. */
#include "qmaster/sched/scheduler.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__typeof__(scheduler_end) __real_scheduler_end, __wrap_scheduler_end;

void __wrap_scheduler_end(Scheduler *scheduler, Booking *booking, bool ran_its_course,
                          int64_t now_ms)
{
    if (ran_its_course) {
        __real_scheduler_end(scheduler, booking, ran_its_course, now_ms);
    }
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
