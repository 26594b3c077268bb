/* past.h - what ended jobs have used, and how long each user's jobs tend to run. It outlasts the
 * schedulers, which come and go with the configuration. */
#pragma once

#include "qmaster/sched/order/meter.h"
#include "spool/records.h"

typedef struct {
    GHashTable *records; /* user/project/class -> UsageRecord */
    GHashTable *unsaved; /* those that have changed, for whoever stores them */
    GHashTable *habits;  /* by user */
} Past;

typedef struct Habits Habits;

Past *past_new(void);
void past_free(Past *past);

/* Both make it if there is none. It lasts as long as the past. */
UsageRecord *past_record(Past *past, const char *user, const char *project, const char *class);
Habits *past_habits(Past *past, const char *user);

/* Adds what has run up on two meters. */
void past_add(Past *past, UsageRecord *record, Meter billed, Meter slots, int64_t now_ms,
              int64_t half_life_s);

/* `shape` is equal for jobs with equal needs. */
void habits_learn(Habits *habits, guint shape, double runtime_s);

/* A guess from the user's last jobs, most of all those of the same shape; INFINITY with too few. */
double habits_predict_s(const Habits *habits, guint shape);
