/* yield.h - runs that give way to jobs of a class that preempts theirs. */
#pragma once

#include "qmaster/qmaster.h"

/* For Qmaster.warned. */
GTree *yield_warned_new(void);

/* Warns, stops or suspends the victims, and frees the list. */
void yield_begin(Qmaster *qmaster, Victims victims, int64_t now_ms);
void yield_resume(Qmaster *qmaster, Run *run, int64_t now_ms);

/* Stops the runs whose grace is over. */
void yield_follow_clock(Qmaster *qmaster, int64_t now_ms);

/* When the next one's is, or 0. */
int64_t yield_due_ms(const Qmaster *qmaster);
