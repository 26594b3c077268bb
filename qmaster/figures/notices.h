/* notices.h - the latest of what has happened, for those who follow it. It is only in memory. */
#pragma once

#include "qmaster/qmaster.h"

Notices *notices_new(int64_t now_ms);
void notices_free(Notices *notices);

/* Each also counts in the tallies. */
void notices_add(Qmaster *qmaster, Notice notice);
void notices_add_host(Qmaster *qmaster, const Node *node);
void notices_add_job(Qmaster *qmaster, NoticeKind kind, const Job *job);
void notices_add_start(Qmaster *qmaster, const Run *run);
void notices_add_end(Qmaster *qmaster, const JobView *view);

/* Answers a PROC_GET_NOTICES, now or once there is news. */
void notices_serve(Qmaster *qmaster, Call *call);

/* Answers the calls that wait, if there is news or else with `anyway`. */
void notices_tell(Qmaster *qmaster, bool anyway);
