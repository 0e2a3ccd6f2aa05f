/* A relation's maps, and how they are learned. Relation r has map 2r, which leads from a head to its tails,
 * and map 2r + 1, which leads back. A map is three rows: q = scales * x + crossings * swap(x) + shifts, where
 * swap exchanges coordinates 2i and 2i + 1.
 *
 * Every sample pulls on a map, so no training kernel writes one. The pulls are added up in fixed point, and
 * each map that has some takes one Adam step at the end of a period. */
#ifndef GEMBED_COMMON_RELATION_MAPS_H
#define GEMBED_COMMON_RELATION_MAPS_H

#include <math.h>
#include <stddef.h>

#include "common/train_job.h"

enum { MAP_SCALES, MAP_CROSSINGS, MAP_SHIFTS, MAP_ROWS };

/* From one of a map's rows to the next. Both back ends pad them alike, to a cache line. */
FORMULA uint32_t map_stride(uint32_t width) {
    return (width + 15) / 16 * 16;
}

FORMULA uint32_t map_numbers(uint32_t width) {
    return MAP_ROWS * map_stride(width);
}

/* In training, a map's record holds it, Adam's two moments of it, and a line with their two masses. */
enum { RECORD_MEANS = 1, RECORD_SQUARES, RECORD_MASSES };

FORMULA size_t map_record_floats(uint32_t width) {
    return (size_t)RECORD_MASSES * map_numbers(width) + 16;
}

/* The steps from `first` to the end of its period, or of the range. */
FORMULA train_range period_from(const train_job *job, train_range range, uint64_t first) {
    return range_up_to_multiple(range, first, job->relations.period);
}

#define MAP_RATE 0.03f
#define MEAN_RETENTION 0.9f
#define SQUARE_RETENTION 0.99f
#define MIN_PULL_SIZE 1e-12f

typedef struct {
    float rate, shift_rate;
    float mean_mass, square_mass; /* what the moments of a constant 1 would be */
} map_step;

/* `end` is the first step after the period. Shifts are lengths, and so follow the temperature. */
FORMULA map_step map_step_of(const train_job *job, uint64_t end, const float *record) {
    const schedule_values now = schedule_at(&job->schedule, end - 1);
    const float *masses = record + (size_t)RECORD_MASSES * map_numbers(job->width);
    const map_step step = {MAP_RATE * now.rate * now.inverse_temperature, 2.0f * MAP_RATE * now.rate,
                           MEAN_RETENTION * masses[0] + (1.0f - MEAN_RETENTION),
                           SQUARE_RETENTION * masses[1] + (1.0f - SQUARE_RETENTION)};
    return step;
}

FORMULA void map_step_end(const train_job *job, map_step step, float *record) {
    float *masses = record + (size_t)RECORD_MASSES * map_numbers(job->width);
    masses[0] = step.mean_mass;
    masses[1] = step.square_mass;
}

/* Takes a sum of pulls into a number's moments, and gives the number's change. */
FORMULA float adam_change(map_step step, float rate, float sum, float *mean, float *square) {
    *mean = MEAN_RETENTION * *mean + (1.0f - MEAN_RETENTION) * sum;
    *square = SQUARE_RETENTION * *square + (1.0f - SQUARE_RETENTION) * sum * sum;
    return rate / step.mean_mass * *mean / (sqrtf(*square * (1.0f / step.square_mass)) + MIN_PULL_SIZE);
}

/* How many of a row's first numbers meet the height of a half-space point. */
FORMULA uint32_t numbers_at_height(const train_job *job, uint32_t row) {
    return job->space != GEMBED_SPACE_HYPERBOLIC ? 0 : row == MAP_CROSSINGS ? 2 : 1;
}

/* Moves one number of a map. A height is only scaled, by a factor that is learned as its logarithm. */
FORMULA void map_step_number(const train_job *job, map_step step, float *record, uint32_t row, size_t i,
                             bool at_height, float sum) {
    const size_t numbers = map_numbers(job->width);
    float *value = record + (size_t)row * map_stride(job->width) + i;
    float *mean = value + RECORD_MEANS * numbers, *square = value + RECORD_SQUARES * numbers;
    if (!at_height)
        *value += adam_change(step, row == MAP_SHIFTS ? step.shift_rate : step.rate, sum, mean, square);
    else if (row == MAP_SCALES)
        *value *= expf(adam_change(step, step.rate, *value * sum, mean, square));
}

#endif
