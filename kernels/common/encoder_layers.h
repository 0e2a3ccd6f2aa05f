/* The stages that draw a batch, pass it through the layers, and update them. Include a back end's team first. */
#ifndef GEMBED_COMMON_ENCODER_LAYERS_H
#define GEMBED_COMMON_ENCODER_LAYERS_H

#include "common/encoder_job.h"
#include "common/real.h"

#define ALONG_ROW(i, count) for (uint32_t i = team_start(); i < (count); i += TEAM_LANES)

/* Draw `part` of `parts` falls in its own share of the range, which spreads a batch evenly, and takes each
 * node of a small view once. */
STAGE uint64_t stratified_bits(const draw_job *job, uint32_t slot, uint32_t part, uint32_t parts) {
    const random_block random = philox(job->seed, STREAM_BATCH, job->step, slot);
    const uint64_t share = UINT64_MAX / parts;
    return part * share + random_below(join_words(random.word[0], random.word[1]), share);
}

STAGE void draw_slot(const draw_job *job, uint32_t item) {
    const batch_block block = job->block;
    const bool is_source = item < block.sources;
    const uint32_t place = is_source ? item : item - block.sources + block.links;
    const uint32_t slot = (is_source ? block.first_source : block.first_target) + place;
    if (place < block.links) {
        const node_pair arc = job->arcs[alias_draw(job->law, stratified_bits(job, slot, place, block.links))];
        job->nodes[slot] = arc.source;
        job->nodes[block.first_target + place] = arc.target;
        return;
    }
    const node_pool pool = is_source ? job->source_pool : job->target_pool;
    const uint32_t parts = (is_source ? block.sources : block.targets) - block.links;
    job->nodes[slot] = pool.nodes[random_below(stratified_bits(job, slot, place - block.links, parts), pool.count)];
}

STAGE uint32_t dropout_key(const input_job *job, uint32_t item) {
    return philox(job->seed, STREAM_DROPOUT, job->step, job->first_slot + item).word[0];
}

/* Philox for each feature would cost more than the layer, so it only keys a hash: MurmurHash3's finaliser. */
STAGE real_mask is_kept(const input_job *job, uint32_t key, words feature) {
    words x = feature * 0x9E3779B9U + key;
    x = (x ^ x >> 16) * 0x85EBCA6BU;
    x = (x ^ x >> 13) * 0xC2B2AE35U;
    return (x ^ x >> 16) >= job->dropped;
}

STAGE void keep_dense(const input_job *job, uint32_t item) {
    const uint32_t stride = job->kept.stride, key = dropout_key(job, item);
    const float *values = job->values + (size_t)(job->nodes[job->first_slot + item] - job->first_node) * stride;
    float *kept = job->kept.values + (size_t)item * stride;
    ALONG_ROW(i, stride)
        real_put(kept + i,
                 real_select(is_kept(job, key, places_from(i)), job->gain * real_at(values + i), real_of(0.0f)));
}

STAGE void keep_sparse(const input_job *job, uint32_t item) {
    const uint32_t row = job->nodes[job->first_slot + item] - job->first_node, key = dropout_key(job, item);
    const uint32_t stored = (uint32_t)(job->offsets[row + 1] - job->offsets[row]);
    const uint32_t *indices = job->indices + job->offsets[row];
    const float *values = job->values + job->offsets[row];
    uint32_t *kept_indices = job->kept.indices + (size_t)item * job->kept.stride, count = 0;
    float *kept_values = job->kept.values + (size_t)item * job->kept.stride;
    for (uint32_t first = 0; first < stored; first += TEAM_LANES) {
        const uint32_t i = first + team_start();
        uint32_t bits = team_bits(is_kept(job, key, words_at(indices + i)) & (places_from(i) < stored));
        for (; bits && team_start() == 0; bits &= bits - 1, count++) {
            kept_indices[count] = indices[first + lowest_bit(bits)];
            kept_values[count] = job->gain * values[first + lowest_bit(bits)];
        }
    }
    if (team_start() != 0) return;
    job->kept.counts[item] = count;
    for (; count % 4 != 0; count++) {
        kept_indices[count] = kept_indices[0];
        kept_values[count] = 0.0f;
    }
}

/* The product of a slot's sparse features and the first layer's weights, four rows at a time. */
STAGE void sum_rows(const layer_job *job, uint32_t item) {
    const uint32_t *indices = job->kept.indices + (size_t)item * job->kept.stride, stride = job->stride;
    const float *values = job->kept.values + (size_t)item * job->kept.stride;
    float *outputs = job->outputs + (size_t)item * stride;
    ALONG_ROW(i, stride) real_put(outputs + i, real_of(0.0f));
    for (uint32_t at = 0; at < job->kept.counts[item]; at += 4) {
        const float *a = job->weights + (size_t)indices[at] * stride;
        const float *b = job->weights + (size_t)indices[at + 1] * stride;
        const float *c = job->weights + (size_t)indices[at + 2] * stride;
        const float *d = job->weights + (size_t)indices[at + 3] * stride;
        const float of_a = values[at], of_b = values[at + 1], of_c = values[at + 2], of_d = values[at + 3];
        ALONG_ROW(i, stride)
            real_put(outputs + i, real_at(outputs + i) + of_a * real_at(a + i) + of_b * real_at(b + i) +
                                      of_c * real_at(c + i) + of_d * real_at(d + i));
    }
}

STAGE void activate(const layer_job *job, uint32_t item) {
    float *outputs = job->outputs + (size_t)item * job->stride;
    ALONG_ROW(i, job->stride) {
        const real sum = real_at(outputs + i) + real_at(job->biases + i);
        real_put(outputs + i, job->rectified ? real_select(sum < 0.0f, real_of(0.0f), sum) : sum);
    }
}

STAGE void gate_gradient(const layer_job *job, uint32_t item) {
    const float *outputs = job->outputs + (size_t)item * job->stride;
    float *gradients = job->gradients + (size_t)item * job->stride;
    ALONG_ROW(i, job->stride)
        real_put(gradients + i, real_select(real_at(outputs + i) > 0.0f, real_at(gradients + i), real_of(0.0f)));
}

STAGE void sum_columns(const column_job *job, uint32_t item) {
    const uint32_t first = item * COLUMN_CHUNK, left = job->columns - first;
    ALONG_ROW(i, left < COLUMN_CHUNK ? left : (uint32_t)COLUMN_CHUNK) {
        real sum = real_of(0.0f);
        for (size_t row = 0, at = first + i; row < job->rows; row++, at += job->stride)
            sum += job->factors ? real_at(job->values + at) * real_at(job->factors + at) : real_at(job->values + at);
        real_put_some(job->sums + first + i, job->scale * sum, left - i);
    }
}

/* Adam (Kingma and Ba 2015) with decoupled weight decay, which leaves the gradients at 0. The moments of an
 * idle weight stop short of the subnormal numbers, which are slow. */
STAGE void adam_run(const adam_job *job, size_t first, uint32_t count) {
    float *parameters = job->parameters + first, *gradients = job->gradients + first;
    float *means = job->means + first, *squares = job->squares + first;
    const float rate = job->rate, kept = job->kept, root_correction = job->root_correction;
    ALONG_ROW(i, count) {
        const real gradient = real_at(gradients + i);
        const real mean = ADAM_MEAN_KEPT * real_at(means + i) + (1.0f - ADAM_MEAN_KEPT) * gradient;
        const real square =
            ADAM_SQUARE_KEPT * real_at(squares + i) + (1.0f - ADAM_SQUARE_KEPT) * gradient * gradient + 1e-30f;
        real_put(gradients + i, real_of(0.0f));
        real_put(means + i, real_select(real_abs(mean) < 1e-25f, real_of(0.0f), mean));
        real_put(squares + i, square);
        real_put(parameters + i,
                 kept * real_at(parameters + i) - rate * mean / (root_correction * real_sqrt(square) + 1e-8f));
    }
}

STAGE void update_parameters(const adam_job *job, uint32_t item) {
    const size_t first = (size_t)item * ADAM_CHUNK, left = job->count - first;
    adam_run(job, first, left < ADAM_CHUNK ? (uint32_t)left : (uint32_t)ADAM_CHUNK);
}

STAGE void add_to_row(const table_job *job, uint32_t row, uint32_t slot, float value) {
    const uint32_t stride = job->stride;
    const float *outputs = job->output_gradients + (size_t)slot * stride;
    float *gradients = job->table.gradients + (size_t)row * stride;
    ALONG_ROW(i, stride) real_put(gradients + i, real_at(gradients + i) + value * real_at(outputs + i));
    if (team_start() == 0) job->pending[row] = 1;
}

STAGE void update_row_once(const table_job *job, uint32_t row) {
    team_sync();
    const bool pending = job->pending[row];
    team_sync();
    if (!pending) return;
    if (team_start() == 0) job->pending[row] = 0;
    adam_run(&job->table, (size_t)row * job->stride, job->stride);
}

/* An owner goes through the batch in order, first to add up the gradients of its rows and then to update them.
 * So the sums need no atomics, and a row that the batch lacks costs nothing. */
STAGE void update_table(const table_job *job, uint32_t owner) {
    for (uint32_t turn = 0; turn < 2 * job->slots; turn++) {
        const uint32_t slot = turn < job->slots ? turn : turn - job->slots, count = job->kept.counts[slot];
        const uint32_t *indices = job->kept.indices + (size_t)slot * job->kept.stride;
        const float *values = job->kept.values + (size_t)slot * job->kept.stride;
        for (uint32_t first = 0; first < count; first += TEAM_LANES) {
            const uint32_t i = first + team_start();
            const words owners = (words_at(indices + i) * 0x9E3779B9U >> 16) * job->owners >> 16;
            for (uint32_t bits = team_bits((owners == owner) & (places_from(i) < count)); bits; bits &= bits - 1) {
                const uint32_t at = first + lowest_bit(bits);
                if (turn < job->slots)
                    add_to_row(job, indices[at], slot, values[at]);
                else
                    update_row_once(job, indices[at]);
            }
        }
    }
}

#endif
