/* How the learning rate and the loss's scale change over a run. */
#ifndef GEMBED_COMMON_SCHEDULE_H
#define GEMBED_COMMON_SCHEDULE_H

#include "common/formula.h"

typedef struct {
    float inverse_steps;
    float rate;
    float inverse_warm_up; /* of the share of the run in which the rate rises */
    float threshold;
    float temperature;
    float first_temperature;
    float inverse_growth; /* of the share of the run in which the threshold and the temperature rise */
} rate_schedule;

typedef struct {
    float rate;
    float threshold;
    float inverse_temperature;
} schedule_values;

FORMULA float squared_rise(float x) {
    return x < 1.0f ? x * x : 1.0f;
}

FORMULA schedule_values schedule_at(const rate_schedule *plan, uint64_t step) {
    float done = ((float)(int64_t)step + 0.5f) * plan->inverse_steps;
    float left = done < 1.0f ? 1.0f - done : 0.0f;
    float growth = squared_rise(done * plan->inverse_growth);
    float temperature = plan->temperature * growth;
    schedule_values now = {
        plan->rate * left * squared_rise(done * plan->inverse_warm_up), plan->threshold * growth,
        1.0f / (temperature > plan->first_temperature ? temperature : plan->first_temperature)};
    return now;
}

#endif
