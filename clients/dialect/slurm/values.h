/* values.h - times, sizes, job ids and signals as Slurm's commands take them. */
#pragma once

#include "common/error.h"
#include "common/wire.h"

/* M, M:S, H:M:S, D-H, D-H:M or D-H:M:S, rounded up to whole minutes. 0, -1, INFINITE and UNLIMITED
 * give UNLIMITED. */
bool slurm_parse_duration(const char *text, int64_t *seconds, GError **error);

/* A moment in local time: now[+-N[UNIT]], YYYY-MM-DD[THH:MM[:SS]], MM/DD[/YY][-HH:MM[:SS]],
 * HH:MM[:SS][AM|PM], today, tomorrow, midnight, noon, elevenses, fika or teatime. A time of day
 * that has passed means tomorrow's. */
bool slurm_parse_moment(const char *text, int64_t *time_ms, GError **error);

/* MiB, or with K, M, G or T in either case and an optional B. */
bool slurm_parse_memory(const char *text, int64_t *bytes, GError **error);

/* Appends the ranges of "0-3,8,20-40:10". */
bool slurm_parse_tasks(const char *text, RangeList *tasks, GError **error);

/* 123, 123_4, 123_[4-9,12] or 123_*. Appends the tasks, if it names some. */
bool slurm_parse_job(const char *text, uint32_t *job, RangeList *tasks, GError **error);

/* A number, or a name in any case, with or without SIG. */
bool slurm_parse_signal(const char *text, int32_t *number, GError **error);
