#include "links/fit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "common/random.h"

enum { BATCH = 16, STEPS_PER_REPORT = 64 };
/* Few queries get more steps than that, but no more epochs than there are queries. */
static const double epochs = 8, min_steps = 1500, peak_rate = 0.01;
/* Few queries come from a small graph's divisions, which repeat its edges and so say less than they seem
 * to. */
static const double max_ridge = 12, queries_for_unit_ridge = 3000;
static const float first_decay = 0.9f, second_decay = 0.99f; /* of Adam */
static const float starting_bias = -3;

enum { WEIGHT_COUNT = sizeof(ranker_weights) / sizeof(float) };

typedef union {
    ranker_weights named;
    float all[WEIGHT_COUNT];
} parameters;

typedef struct {
    parameters weights, prior, gradient, first_moment, second_moment;
    double means[MAX_SIGNALS], scales[MAX_SIGNALS];
} fit_state;

static void add_row_gradient(const ranker_weights *weights, uint32_t signals, const float *row,
                             const float *units, float slope, ranker_weights *gradient) {
    float slopes[RANKER_UNITS];
    for (int unit = 0; unit < RANKER_UNITS; unit++) {
        gradient->output[unit] += slope * units[unit];
        slopes[unit] = units[unit] > 0 ? slope * weights->output[unit] : 0;
    }
    for (uint32_t i = 0; i <= signals; i++) {
        const float signal = i < signals ? row[i] : 1;
#pragma omp simd
        for (int unit = 0; unit < RANKER_UNITS; unit++) gradient->input[i][unit] += signal * slopes[unit];
        gradient->input[i][RANKER_UNITS] += signal * slope;
    }
}

/* MAP weighs queries alike and hits@10 weighs links alike, so a query counts by the root of its links. */
double ranker_loss(const ranker_weights *weights, uint32_t signals, const example_query *query,
                   const float *rows, ranker_weights *gradient) {
    const size_t width = signals + EXAMPLE_EXTRAS;
    float units[MAX_EXAMPLE_ROWS][RANKER_UNITS], odds[MAX_EXAMPLE_ROWS], highest = 0, links_score = 0;
    float links = UNLISTED_WEIGHT * (float)query->unlisted;
    for (uint32_t i = 0; i < query->rows; i++) {
        links += rows[i * width + signals + EXAMPLE_AS_LINK];
        odds[i] = ranker_score(weights, signals, rows + i * width, units[i]);
        if (odds[i] > highest) highest = odds[i];
        links_score += odds[i] * rows[i * width + signals + EXAMPLE_AS_LINK];
    }
    float total = UNLISTED_WEIGHT * expf(-highest);
    for (uint32_t i = 0; i < query->rows; i++)
        total += odds[i] = expf(odds[i] - highest) * rows[i * width + signals + EXAMPLE_AS_RIVAL];
    const float weight = 1 / sqrtf((float)query->links);
    for (uint32_t i = 0; i < query->rows; i++) {
        const float *row = rows + i * width;
        const float slope = weight * (links * odds[i] / total - row[signals + EXAMPLE_AS_LINK]);
        add_row_gradient(weights, signals, row, units[i], slope, gradient);
    }
    return (double)(weight * (links * (logf(total) + highest) - links_score));
}

static void standardise(ranker_examples *examples, uint32_t signals, fit_state *state) {
    const size_t width = signals + EXAMPLE_EXTRAS;
    const double count = fmax(1, (double)examples->row_count);
    double squares[MAX_SIGNALS] = {0};
    for (size_t row = 0; row < examples->row_count; row++)
        for (uint32_t i = 0; i < signals; i++) {
            const double value = (double)examples->rows[row * width + i];
            state->means[i] += value / count;
            squares[i] += value * value / count;
        }
    for (uint32_t i = 0; i < signals; i++) {
        const double variance = squares[i] - state->means[i] * state->means[i];
        state->scales[i] =
            variance > 1e-9 * squares[i] ? 1 / sqrt(variance) : 0; /* a constant says nothing */
    }
    for (size_t row = 0; row < examples->row_count; row++)
        for (uint32_t i = 0; i < signals; i++) {
            float *value = &examples->rows[row * width + i];
            *value = (float)(((double)*value - state->means[i]) * state->scales[i]);
        }
}

/* The same network, for signals as they are measured. */
static ranker_weights unstandardised(const fit_state *state, uint32_t signals) {
    ranker_weights weights = state->weights.named;
    for (int column = 0; column < RANKER_COLUMNS; column++) {
        double bias = (double)weights.input[signals][column];
        for (uint32_t i = 0; i < signals; i++) {
            const double weight = (double)weights.input[i][column] * state->scales[i];
            weights.input[i][column] = (float)weight;
            bias -= weight * state->means[i];
        }
        weights.input[signals][column] = (float)bias;
    }
    return weights;
}

static void start_weights(fit_state *state, const ranker_examples *examples, uint64_t seed) {
    const uint32_t signals = examples->signals;
    for (uint32_t i = 0; i <= signals; i++)
        state->prior.named.input[i][RANKER_UNITS] = i < signals ? examples->priors[i] : starting_bias;
    state->weights = state->prior;
    for (uint32_t i = 0; i <= signals; i++)
        for (uint32_t unit = 0; unit < RANKER_UNITS; unit++) {
            const float draw =
                random_fraction((uint32_t)scramble(seed + join_words(i, unit) * GOLDEN_STRIDE));
            state->weights.named.input[i][unit] = (2 * draw - 1) * sqrtf(3 / (float)signals);
        }
}

/* `pull` is the ridge's share in a batch. */
static void adam_step(fit_state *state, uint64_t step, float rate, float pull) {
    const float first_scale = 1 / (1 - powf(first_decay, (float)step + 1));
    const float second_scale = 1 / (1 - powf(second_decay, (float)step + 1));
    for (size_t i = 0; i < WEIGHT_COUNT; i++) {
        const float slope = state->gradient.all[i] + pull * (state->weights.all[i] - state->prior.all[i]);
        float *first = &state->first_moment.all[i], *second = &state->second_moment.all[i];
        *first = first_decay * *first + (1 - first_decay) * slope;
        *second = second_decay * *second + (1 - second_decay) * slope * slope;
        state->weights.all[i] -= rate * first_scale * *first / (sqrtf(second_scale * *second) + 1e-3f);
        state->gradient.all[i] = 0;
    }
}

static gembed_status descend(fit_state *state, const ranker_examples *examples, uint64_t seed,
                             const gembed_monitor *monitor, gembed_error *err) {
    const uint32_t signals = examples->signals;
    const size_t count = examples->query_count;
    const shuffle order = shuffle_of(count);
    const double batches = (double)count / BATCH, started = clock_seconds();
    gembed_progress progress = {
        .stage = "fitting the ranker",
        .unit = "steps",
        .total = (uint64_t)fmax(fmin(min_steps, (double)count * batches), epochs * batches)};
    gembed_status status = GEMBED_OK;
    const double ridge = fmax(1, fmin(max_ridge, queries_for_unit_ridge / (double)count));
    double loss = 0;
    while (status == GEMBED_OK && progress.done < progress.total) {
        for (uint64_t drawn = progress.done * BATCH; drawn < (progress.done + 1) * BATCH; drawn++) {
            const example_query *query =
                &examples->queries[shuffle_at(order, shuffle_key(seed, drawn / count), drawn % count)];
            loss += ranker_loss(&state->weights.named, signals, query,
                                examples->rows + query->first_row * (signals + EXAMPLE_EXTRAS),
                                &state->gradient.named);
        }
        const double left = 1 - (double)progress.done / (double)progress.total;
        adam_step(state, progress.done, (float)(peak_rate * left), (float)(ridge * BATCH / (double)count));
        if (++progress.done % STEPS_PER_REPORT != 0) continue;
        progress.seconds = clock_seconds() - started;
        progress.loss = loss / (STEPS_PER_REPORT * BATCH);
        loss = 0;
        status = monitor_progress(monitor, &progress, err);
    }
    return status;
}

gembed_status ranker_fit(ranker_examples *examples, uint64_t seed, const gembed_monitor *monitor,
                         ranker_weights *weights, gembed_error *err) {
    fit_state *state = allocate_zeroed(1, sizeof *state);
    if (!state) return OUT_OF_MEMORY(err, "the ranker");
    standardise(examples, examples->signals, state);
    start_weights(state, examples, seed);
    const gembed_status status =
        examples->query_count > 0 ? descend(state, examples, seed, monitor, err) : GEMBED_OK;
    *weights = unstandardised(state, examples->signals);
    free(state);
    return status;
}
