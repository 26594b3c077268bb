/* notation.h - values as Slurm writes them. Each function appends one, and returns a number to sort
 * it by, as a FactWriter does. */
#pragma once

#include "common/wire.h"

#define ROOT_ACCOUNT "root"

/* Starts zeroed. */
typedef struct {
    bool full_durations;     /* 00:01:30 and not 1:30 */
    bool unconverted;        /* sizes stay in the unit that Slurm counts them in */
    char unit;               /* K, M, G, T or P for all sizes, or 0 */
    const char *time_format; /* for strftime(); or "relative", or NULL */
} Notation;

/* Takes the format of times from SLURM_TIME_FORMAT. */
void notation_read_environment(Notation *notation);

int64_t write_text(GString *text, const char *value);
int64_t write_number(GString *text, int64_t number);
int64_t write_list(GString *text, const TextList *items);

/* node[1-3] */
int64_t write_hosts(GString *text, const TextList *hosts);

/* Its hosts, in natural order. */
int64_t write_placement(GString *text, const Placement *placement);

/* "matlab:2": the requests for consumables of the whole cluster. */
int64_t write_licenses(GString *text, const ClusterView *cluster, const Needs *needs);
bool request_is_license(const ClusterView *cluster, const Request *request);

/* Writes nothing for 0, which sorts last. */
int64_t write_moment(GString *text, const Notation *notation, int64_t time_ms);

/* [DAYS-]HH:MM:SS or UNLIMITED. */
int64_t write_duration(GString *text, const Notation *notation, int64_t seconds);

/* `least_unit` is K or M. The size is rounded up to it. */
int64_t write_size(GString *text, const Notation *notation, int64_t bytes, char least_unit);
