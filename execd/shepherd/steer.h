/* steer.h - what can be done to a run, on an order or when its time comes. */
#pragma once

#include "execd/shepherd/footprint/meter.h"
#include "execd/shepherd/start.h"

#define STEER_NEVER INT64_MAX

enum { METHOD_PATIENCE_S = 60 };

typedef enum { PHASE_OPENING, PHASE_RUNNING, PHASE_CLOSING } Phase; /* hooks, the job, hooks */

typedef enum {
    ALARM_TIME_50, /* in the order of their notices */
    ALARM_TIME_80,
    ALARM_TIME_90,
    ALARM_WARNING,
    ALARM_SOFT_LIMIT,
    ALARM_LIMIT,
    ALARM_SUSPEND, /* these two follow a notice */
    ALARM_TERMINATE,
    ALARM_KILL,
    ALARM_METHOD, /* it has taken too long */
    ALARM_SAMPLE,
    ALARM_LEASE,
    ALARM_GIVE_UP, /* on what SIGKILL does not end */
    ALARM_COUNT
} Alarm;

typedef struct {
    const Job *job;
    Start *start;
    Outcome *outcome; /* gets the cause of a stop */
    Phase phase;
    pid_t pid;    /* of the job or hook; 0 once it is reaped, as the id may then be another's */
    pid_t method; /* likewise */
    int64_t start_ms;
    int64_t runtime_s;
    int64_t due_ms[ALARM_COUNT];
    Meter meter;
    bool warned;
    bool to_suspend;
    bool suspended;
    bool held; /* suspended by SIGSTOP, and not by a method */
    bool stopping;
    bool has_given_up;
    bool moved; /* since it was assigned */
} Steering;

/* Starts the clock. */
void steer_init(Steering *steering, Start *start, Outcome *outcome);

/* Call it when a process of that phase has been forked, or with 0 when the job has ended. */
void steer_enter(Steering *steering, Phase phase, pid_t pid);

void steer_obey(Steering *steering, const Order *order);

/* Stops the run without notice or method: `signal` now, and SIGKILL soon after. */
void steer_abort(Steering *steering, EndCause cause, const char *message, int signal);

/* Kills the run if its lease is over, and then returns false. */
bool steer_keep_lease(Steering *steering);

/* The same, at first. Nobody has watched the lease so far, so it may have lapsed and been renewed.
 */
bool steer_take_lease(Steering *steering);

void steer_set_alarm(Steering *steering, Alarm alarm, int64_t seconds);

/* Returns the time until the next one, as poll() takes it. */
int steer_ring_alarms(Steering *steering);

/* Signals all of the job, or in another phase all that is below the shepherd. */
void steer_signal_all(Steering *steering, int signal);

/* What is meant for the job never reaches a hook. */
void steer_signal_job(Steering *steering, int signal, bool script_only);

/* A method that is a program runs once for a job, on its first host. Returns false if the caller
 * has to do the usual thing. */
bool steer_use_method(Steering *steering, const char *method);
