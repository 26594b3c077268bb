/* ranking.h - a job's score and its parts as whole numbers, on one scale for both dialects. */
#pragma once

#include "common/config_object.h"

/* To a score of 1, so that they are the digits of qstat's five decimals. */
enum { POINTS = 100000 };

/* Rounded to the nearest. */
int64_t to_points(double score);

/* A weight or a score, for those factors whose bits are set. */
#define FACTOR_BIT(name) (1U << FACTOR_##name)
double ranking_weight(const Ranking *ranking, unsigned factors);
double ranking_score(const Ranking *ranking, unsigned factors);

/* Their weighted mean, from 0 to 1. With no weight it is the plain mean. */
double ranking_mean(const Ranking *ranking, unsigned factors);

/* A <scheduler> attribute of the complete configuration, or "". */
const char *scheduler_setting(const Config *config, const char *name);

/* The configured weights, with no factors. */
Ranking ranking_of_config(const Config *config);
