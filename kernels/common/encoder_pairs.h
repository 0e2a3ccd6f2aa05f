/* The tasks that turn a batch's outputs into points, score their pairs, and take the loss's gradient back to
 * the outputs. A pair's measure is its squared chord or its weighted product. */
#ifndef GEMBED_COMMON_ENCODER_PAIRS_H
#define GEMBED_COMMON_ENCODER_PAIRS_H

#include "common/encoder_layers.h"
#include "common/losses.h"
#include "common/spaces.h"

STAGE float sum_of_parts(const float *first, uint32_t parts, size_t stride) {
    float sum = *first;
    for (uint32_t part = 1; part < parts; part++) sum += first[part * stride];
    return sum;
}

/* Leaves a slot's whole row in its first part. */
STAGE void add_up_parts(const point_job *job, float *row) {
    if (job->parts == 1) return;
    for (uint32_t i = group_thread(); i < job->rule.width; i += THREADS_IN_A_GROUP)
        row[i] = sum_of_parts(row + i, job->parts, (size_t)job->slot_stride * job->stride);
    group_sync();
}

/* The lift of an output, whose coordinates are spread over a group of threads. */
STAGE lifted lift_together(const lift_rule *rule, const float *output) {
    double tail_squared = 0;
    for (uint32_t i = 1 + group_thread(); i < rule->width; i += THREADS_IN_A_GROUP)
        tail_squared += (double)output[i] * (double)output[i];
    return lift_at(rule, (double)output[0], group_sum(tail_squared));
}

STAGE void place_point(const point_job *job, uint32_t slot) {
    const size_t first = (size_t)slot * job->stride;
    const uint32_t width = job->rule.width, start = group_thread();
    const float *output = job->outputs + first;
    float *point = job->points + first, zero = 0.0f;
    add_up_parts(job, job->outputs + first);
    const lifted lift = lift_together(&job->rule, output);
    for (uint32_t i = start; i < width; i += THREADS_IN_A_GROUP)
        point[i] = (float)(lift.factor.value * (double)output[i]);
    if (start == 0) point[0] = (float)lift.head.value;
    for (uint32_t i = start; i < width; i += THREADS_IN_A_GROUP) zero += 0.0f * point[i];
    if (zero != 0.0f) job->losses[slot] = (double)NAN;
    const uint32_t extra = job->rule.space == GEMBED_SPACE_SIPS ? width - 1 : 0;
    if (start == extra % THREADS_IN_A_GROUP) job->extras[slot] = point[extra];
    if (job->lambda)
        for (uint32_t i = start; i < width; i += THREADS_IN_A_GROUP)
            job->facing[first + i] = job->lambda[i] * point[i];
    else if (job->facing)
        for (uint32_t i = start; i < width; i += THREADS_IN_A_GROUP)
            job->facing[(size_t)i * job->slot_stride + slot] = point[i];
}

/* Turns a gradient by the point into one by the output. */
STAGE void lift_gradient(const lift_rule *rule, const float *output, float *gradient) {
    const lifted point = lift_together(rule, output);
    group_sync();
    const double by_head = (double)gradient[0];
    double own = 0;
    for (uint32_t i = 1 + group_thread(); i < rule->width; i += THREADS_IN_A_GROUP)
        own += (double)gradient[i] * (double)output[i];
    const double by_factor = group_sum(own);
    const double outward = 2 * (by_head * point.head.by_tail + by_factor * point.factor.by_tail);
    group_sync();
    if (group_thread() == 0)
        gradient[0] = (float)(by_head * point.head.by_head + by_factor * point.factor.by_head);
    for (uint32_t i = 1 + group_thread(); i < rule->width; i += THREADS_IN_A_GROUP)
        gradient[i] = (float)(point.factor.value * (double)gradient[i] + outward * (double)output[i]);
}

STAGE void pull_point(const point_job *job, uint32_t slot) {
    const size_t first = (size_t)slot * job->stride, slots = job->slot_stride;
    const uint32_t width = job->rule.width, start = group_thread();
    const float *point = job->points + first,
                slope_sum = sum_of_parts(job->slope_sums + slot, job->parts, slots);
    float *gradient = job->gradients + first, *pulls = job->pulls + first;
    add_up_parts(job, pulls);
    if (job->lambda)
        for (uint32_t i = start; i < width; i += THREADS_IN_A_GROUP) gradient[i] = job->lambda[i] * pulls[i];
    else
        for (uint32_t i = start; i < width; i += THREADS_IN_A_GROUP)
            gradient[i] = 2.0f * (slope_sum * point[i] - pulls[i]);
    if (job->rule.space == GEMBED_SPACE_SIPS && start == (width - 1) % THREADS_IN_A_GROUP)
        gradient[width - 1] = slope_sum;
    if (job->rule.space == GEMBED_SPACE_HYPERBOLIC && start == 0)
        gradient[0] -= sum_of_parts(job->measure_sums + slot, job->parts, slots) / point[0];
    lift_gradient(&job->rule, job->outputs + first, gradient);
}

/* Losses are whole multiples of 2^-30, so their sums are exact, wherever the host stops to read them. */
STAGE void add_loss(const pair_job *job, uint32_t slot, float loss) {
    job->losses[slot] += (double)(rintf(loss * 0x1p30f) * 0x1p-30f);
}

typedef struct {
    real delta, slope;
} pair_score;

STAGE pair_score score_measure(const pair_job *job, real measure, real source_extra, real target_extra) {
    pair_score score = {-measure, real_of(-1.0f)};
    if (job->space == GEMBED_SPACE_SIPS) score.delta -= source_extra + target_extra;
    if (!job->distances) return score;
    /* Constant spaces keep an indirect jump out of the loop over pairs. */
    const separation pair =
        job->space == GEMBED_SPACE_HYPERBOLIC
            ? space_separation(GEMBED_SPACE_HYPERBOLIC, measure, source_extra, target_extra)
        : job->space == GEMBED_SPACE_SPHERE
            ? space_separation(GEMBED_SPACE_SPHERE, measure, source_extra, target_extra)
            : space_separation(GEMBED_SPACE_EUCLIDEAN, measure, source_extra, target_extra);
    const real heights = job->space == GEMBED_SPACE_HYPERBOLIC ? source_extra * target_extra : real_of(1.0f);
    score.delta = dissimilarity(job->squared, pair.distance);
    score.slope = real_select(measure > 0.0f,
                              dissimilarity_slope(job->squared, pair.distance) / (2.0f * pair.sine * heights),
                              real_of(0.0f));
    return score;
}

STAGE float row_sum(real values) {
    return block_sum(thread_sum(values));
}

STAGE bool is_poisson(const pair_job *job) {
    return job->loss == GEMBED_LOSS_POISSON && !job->ranking;
}

STAGE real_mask is_link(const pair_job *job, uint32_t source, uint32_t j) {
    return places_from(j) == (source < job->block.links ? source : UINT32_MAX);
}

/* A pair that takes no part is FAR_AWAY. */
STAGE real pair_weight(real delta) {
    return real_select(delta >= FAR_AWAY, real_of(0.0f), real_of(1.0f));
}

/* The Poisson mean is over uniform pairs, linked or not. The other losses take no target that is one
 * of the source's own. */
STAGE void compare_pairs(const pair_job *job, uint32_t source) {
    const batch_block block = job->block;
    const uint32_t slot = block.first_source + source, node = job->nodes[slot];
    const uint32_t *neighbours = job->neighbours.nodes + job->neighbours.offsets[node];
    const uint32_t degree = is_poisson(job) ? 0 : neighbour_count(job->neighbours, node);
    const uint32_t first_negative = is_poisson(job) && source < block.links ? block.targets
                                    : is_poisson(job) || job->uniform_only  ? block.links
                                                                            : 0;
    const size_t row = (size_t)source * job->stride;
    const real far = real_of(FAR_AWAY), zero = real_of(0.0f);
    real smallest = far, total = zero, weights = zero;
    for (uint32_t j = block_thread(); j < job->stride; j += LANES_IN_A_BLOCK) {
        const words targets = words_at(job->nodes + block.first_target + j);
        const pair_score score =
            score_measure(job, real_at(job->measures + row + j), real_of(job->extras[slot]),
                          real_at(job->extras + block.first_target + j));
        const words places = places_from(j);
        const real_mask linked = are_among(targets, neighbours, degree);
        const real_mask masked =
            (places < first_negative) | (places >= block.targets) | (targets == node) | linked;
        const real delta =
            real_select(is_link(job, source, j), score.delta, real_select(masked, far, score.delta));
        real_put(job->deltas + row + j, delta);
        real_put(job->slopes + row + j, real_select(delta < FAR_AWAY, score.slope, zero));
        smallest = real_min(smallest, delta);
    }
    const float min_delta = block_min(thread_min(smallest));
    for (uint32_t j = block_thread(); j < job->stride; j += LANES_IN_A_BLOCK) {
        const real delta = real_at(job->deltas + row + j), weight = pair_weight(delta);
        total += softmax_term(weight, delta, real_of(min_delta), job->inverse_temperature);
        weights += real_select(is_link(job, source, j), zero, weight);
    }
    const source_summary summary = {min_delta, row_sum(total), row_sum(weights)};
    if (block_thread() == 0) job->summaries[slot] = summary;
}

/* In place of a loss: the share of the negatives that come before the link's target. A tie counts half. */
STAGE void rank_link(const pair_job *job, uint32_t source) {
    const float *deltas = job->deltas + (size_t)source * job->stride, own = deltas[source];
    const uint32_t slot = job->block.first_source + source;
    real before = real_of(0.0f);
    for (uint32_t j = block_thread(); j < job->stride; j += LANES_IN_A_BLOCK) {
        const real delta = real_at(deltas + j);
        before +=
            real_select(delta < own, real_of(1.0f), real_select(delta == own, real_of(0.5f), real_of(0.0f)));
    }
    const float count = row_sum(before) - 0.5f, negatives = job->summaries[slot].weight;
    if (block_thread() == 0 && negatives > 0.0f) add_loss(job, slot, job->link_weight * count / negatives);
}

/* The Poisson rate of a pair of views is the best for the batch, which leaves the log of the mean of
 * exp(s). */
STAGE source_summary summarise_block(const pair_job *job) {
    const source_summary *first = job->summaries + job->block.first_source + job->block.links;
    const uint32_t count = job->block.sources - job->block.links;
    source_summary all = {FAR_AWAY, 0.0f, 0.0f};
    for (uint32_t i = block_thread(); i < count; i += THREADS_IN_A_BLOCK)
        if (first[i].min_delta < all.min_delta) all.min_delta = first[i].min_delta;
    all.min_delta = block_min(all.min_delta);
    for (uint32_t i = block_thread(); i < count; i += THREADS_IN_A_BLOCK) {
        all.total += first[i].total * expf((all.min_delta - first[i].min_delta) * job->inverse_temperature);
        all.weight += first[i].weight;
    }
    all.total = block_sum(all.total);
    all.weight = block_sum(all.weight);
    return all;
}

STAGE slot_loss pair_loss(const pair_job *job, uint32_t source, uint32_t j, real delta,
                          source_summary summary) {
    const real_mask positive = is_link(job, source, j);
    const real weight = pair_weight(delta), smallest = real_of(summary.min_delta);
    const real zero = real_of(0.0f), total = real_of(summary.total);
    const float sharpness = job->inverse_temperature;
    if (job->loss != GEMBED_LOSS_SOFTMAX && job->loss != GEMBED_LOSS_POISSON) {
        const float each = summary.weight > 0.0f ? job->negative_mass / summary.weight : 0.0f;
        return separable_loss(job->loss, real_select(positive, weight, each * weight),
                              real_select(weight > 0.0f, delta, zero), job->threshold, sharpness, positive);
    }
    const real term = softmax_term(weight, delta, smallest, sharpness);
    slot_loss pair = {real_select(positive, delta * sharpness, zero), real_select(positive, weight, zero)};
    if (job->loss == GEMBED_LOSS_SOFTMAX) {
        pair.loss = real_select(positive, softmax_loss(total, delta, smallest, sharpness), zero);
        pair.strength = softmax_strength(term, total, positive);
    } else if (source >= job->block.links && summary.weight > 0.0f) {
        const float links = (float)job->block.links;
        pair.loss =
            weight * (links / summary.weight) * (real_log(total / summary.weight) - smallest * sharpness);
        pair.strength = -links * term / total;
    }
    return pair;
}

STAGE void weigh_pairs(const pair_job *job, uint32_t source) {
    const uint32_t slot = job->block.first_source + source;
    const size_t row = (size_t)source * job->stride;
    const source_summary summary = source < job->block.links ? job->summaries[slot] : summarise_block(job);
    const real zero = real_of(0.0f);
    real losses = zero, slopes = zero, measures = zero;
    for (uint32_t j = block_thread(); j < job->stride; j += LANES_IN_A_BLOCK) {
        const slot_loss pair = pair_loss(job, source, j, real_at(job->deltas + row + j), summary);
        const real strength = real_select(real_abs(pair.strength) < 1e-12f, zero, pair.strength);
        const real slope =
            job->link_weight * job->inverse_temperature * strength * real_at(job->slopes + row + j);
        real_put(job->slopes + row + j, slope);
        losses += pair.loss;
        slopes += slope;
        measures += slope * real_at(job->measures + row + j);
    }
    const float loss = row_sum(losses), slope_sum = row_sum(slopes), measure_sum = row_sum(measures);
    if (block_thread() != 0) return;
    add_loss(job, slot, job->link_weight * loss);
    job->slope_sums[slot] = slope_sum;
    job->measure_sums[slot] = measure_sum;
}

#endif
