#include "clients/report/ranking.h"

#include "common/text.h"

static const char *const weight_names[FACTORS] = {
    [FACTOR_AGE] = "weight-age",           [FACTOR_FAIR_SHARE] = "weight-fair-share",
    [FACTOR_SIZE] = "weight-size",         [FACTOR_CLASS] = "weight-class",
    [FACTOR_QUEUE] = "weight-queue",       [FACTOR_URGENCY] = "weight-urgency",
    [FACTOR_DEADLINE] = "weight-deadline", [FACTOR_FUNCTIONAL] = "weight-functional",
    [FACTOR_OVERRIDE] = "weight-override", [FACTOR_PRIORITY] = "weight-priority",
};

int64_t to_points(double score)
{
    const double most = 1e18;
    double points = CLAMP(score * POINTS, -most, most);
    return (int64_t)(points + (points < 0 ? -0.5 : 0.5));
}

static double sum(const double *values, const double *weights, unsigned factors)
{
    double total = 0;
    for (int factor = 0; factor < FACTORS; factor++) {
        total += factors >> factor & 1 ? values[factor] * (weights ? weights[factor] : 1) : 0;
    }
    return total;
}

double ranking_weight(const Ranking *ranking, unsigned factors)
{
    return sum(ranking->weights, NULL, factors);
}

double ranking_score(const Ranking *ranking, unsigned factors)
{
    return sum(ranking->factors, ranking->weights, factors);
}

double ranking_mean(const Ranking *ranking, unsigned factors)
{
    double weight = ranking_weight(ranking, factors);
    return weight != 0 ? ranking_score(ranking, factors) / weight
                       : sum(ranking->factors, NULL, factors) / __builtin_popcount(factors);
}

const char *scheduler_setting(const Config *config, const char *name)
{
    const ConfigObject *scheduler = config_objects_find(&config->objects, "scheduler", "");
    return text_or(scheduler ? attributes_get(&scheduler->attributes, name) : NULL, "");
}

Ranking ranking_of_config(const Config *config)
{
    Ranking ranking = {0};
    for (int factor = 0; factor < FACTORS; factor++) {
        ranking.weights[factor] =
            g_ascii_strtod(scheduler_setting(config, weight_names[factor]), NULL);
    }
    return ranking;
}
