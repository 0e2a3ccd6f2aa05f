/* The stages that draw a batch, pass it through the layers, and update them. Include a back end's row_lanes
 * header first.
 */
#ifndef GEMBED_COMMON_ENCODER_LAYERS_H
#define GEMBED_COMMON_ENCODER_LAYERS_H

#include "common/encoder_job.h"
#include "common/real.h"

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
        const node_pair arc =
            job->arcs[alias_draw(job->distribution, stratified_bits(job, slot, place, block.links))];
        job->nodes[slot] = arc.source;
        job->nodes[block.first_target + place] = arc.target;
        return;
    }
    const node_pool pool = is_source ? job->source_pool : job->target_pool;
    const uint32_t parts = (is_source ? block.sources : block.targets) - block.links;
    job->nodes[slot] =
        pool.nodes[random_below(stratified_bits(job, slot, place - block.links, parts), pool.count)];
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
    const float *values =
        job->values + (size_t)(job->nodes[job->first_slot + item] - job->first_node) * stride;
    float *kept = job->kept.values + (size_t)item * stride;
    for (uint32_t i = lanes_start(); i < stride; i += LANES_IN_A_ROW)
        real_put(kept + i, real_select(is_kept(job, key, places_from(i)), job->gain * real_at(values + i),
                                       real_of(0.0f)));
}

STAGE void keep_sparse(const input_job *job, uint32_t item) {
    const uint32_t row = job->nodes[job->first_slot + item] - job->first_node, key = dropout_key(job, item);
    const uint32_t stored = (uint32_t)(job->offsets[row + 1] - job->offsets[row]);
    const uint32_t *indices = job->indices + job->offsets[row];
    const float *values = job->values + job->offsets[row];
    uint32_t *kept_indices = job->kept.indices + (size_t)item * job->kept.stride, count = 0;
    float *kept_values = job->kept.values + (size_t)item * job->kept.stride;
    for (uint32_t first = 0; first < stored; first += LANES_IN_A_ROW) {
        const uint32_t i = first + lanes_start();
        const real_mask within = places_from(i) < stored;
        uint32_t bits = lanes_bits(is_kept(job, key, words_at(indices + i)) & within);
        for (; bits && lanes_start() == 0; bits &= bits - 1, count++) {
            kept_indices[count] = indices[first + lowest_bit(bits)];
            kept_values[count] = job->gain * values[first + lowest_bit(bits)];
        }
    }
    if (lanes_start() != 0) return;
    job->kept.counts[item] = count;
    for (; count % 4 != 0; count++) {
        kept_indices[count] = kept_indices[0];
        kept_values[count] = 0.0f;
    }
}

STAGE void add_four_rows(float *sums, uint32_t count, const float factors[4], const float *const rows[4]) {
    const float a = factors[0], b = factors[1], c = factors[2], d = factors[3];
    for (size_t i = lanes_start(); i < count; i += LANES_IN_A_ROW)
        real_put(sums + i, real_at(sums + i) + a * real_at(rows[0] + i) + b * real_at(rows[1] + i) +
                               c * real_at(rows[2] + i) + d * real_at(rows[3] + i));
}

/* The product of a slot's sparse features and the first layer's weights. */
STAGE void sum_rows(const layer_job *job, uint32_t item) {
    const uint32_t *indices = job->kept.indices + (size_t)item * job->kept.stride, stride = job->stride;
    const float *values = job->kept.values + (size_t)item * job->kept.stride;
    float *outputs = job->outputs + (size_t)item * stride;
    for (uint32_t i = lanes_start(); i < stride; i += LANES_IN_A_ROW) real_put(outputs + i, real_of(0.0f));
    for (uint32_t at = 0; at < job->kept.counts[item]; at += 4) {
        const float *rows[4];
        for (uint32_t k = 0; k < 4; k++) rows[k] = job->weights + (size_t)indices[at + k] * stride;
        add_four_rows(outputs, stride, values + at, rows);
    }
}

STAGE void activate(const layer_job *job, uint32_t item) {
    float *outputs = job->outputs + (size_t)item * job->stride;
    for (uint32_t i = lanes_start(); i < job->stride; i += LANES_IN_A_ROW) {
        const real sum = real_at(outputs + i) + real_at(job->biases + i);
        real_put(outputs + i, job->rectified ? real_select(sum < 0.0f, real_of(0.0f), sum) : sum);
    }
}

STAGE void gate_gradient(const layer_job *job, uint32_t item) {
    const float *outputs = job->outputs + (size_t)item * job->stride;
    float *gradients = job->gradients + (size_t)item * job->stride;
    for (uint32_t i = lanes_start(); i < job->stride; i += LANES_IN_A_ROW)
        real_put(gradients + i,
                 real_select(real_at(outputs + i) > 0.0f, real_at(gradients + i), real_of(0.0f)));
}

STAGE void sum_columns(const column_job *job, uint32_t item) {
    const uint32_t first = item * COLUMN_CHUNK, left = job->columns - first;
    for (uint32_t i = lanes_start(); i < left && i < COLUMN_CHUNK; i += LANES_IN_A_ROW) {
        real sum = real_of(0.0f);
        for (size_t row = 0, at = first + i; row < job->rows; row++, at += job->stride)
            sum += job->factors ? real_at(job->values + at) * real_at(job->factors + at)
                                : real_at(job->values + at);
        real_put_some(job->sums + first + i, job->scale * sum, left - i);
    }
}

/* Adam (Kingma and Ba 2015) with decoupled weight decay, on `count` numbers from `first`, while it fetches
 * those from `next`. The moments of an idle weight stop short of the subnormal numbers, which are slow. */
STAGE void adam_run(const adam_job *job, const float *gradients, size_t first, uint32_t count, size_t next) {
    float *parameters = job->parameters + first, *means = job->means + first, *squares = job->squares + first;
    const float rate = job->rate, kept = job->kept, root_correction = job->root_correction;
    for (size_t i = lanes_start(); i < count; i += LANES_IN_A_ROW) {
        const real gradient = real_at(gradients + i);
        const real mean = ADAM_MEAN_KEPT * real_at(means + i) + (1.0f - ADAM_MEAN_KEPT) * gradient;
        const real square = ADAM_SQUARE_KEPT * real_at(squares + i) +
                            (1.0f - ADAM_SQUARE_KEPT) * gradient * gradient + 1e-30f;
        lanes_prefetch(job->parameters + next + i);
        lanes_prefetch(job->means + next + i);
        lanes_prefetch(job->squares + next + i);
        real_put(means + i, real_select(real_abs(mean) < 1e-25f, real_of(0.0f), mean));
        real_put(squares + i, square);
        real_put(parameters + i, kept * real_at(parameters + i) -
                                     rate * mean / (root_correction * real_sqrt(square) + 1e-8f));
    }
}

STAGE void update_parameters(const adam_job *job, uint32_t item) {
    const size_t first = (size_t)item * ADAM_CHUNK, left = job->count - first;
    adam_run(job, job->gradients + first, first, left < ADAM_CHUNK ? (uint32_t)left : (uint32_t)ADAM_CHUNK,
             first);
}

/* Chains the batch's features that are the owner's by their row, and the rows to each other. Links count from
 * 1, so that 0 ends a chain. Returns the link to the first row. */
STAGE uint32_t chain_features(const table_job *job, uint32_t owner) {
    uint32_t first_row = 0;
    for (uint32_t slot = 0; slot < job->slots; slot++) {
        const uint32_t count = job->kept.counts[slot], start = slot * job->kept.stride;
        for (uint32_t first = 0; first < count; first += LANES_IN_A_ROW) {
            const uint32_t i = first + lanes_start();
            const words owners =
                (words_at(job->kept.indices + start + i) * 0x9E3779B9U >> 16) * job->owners >> 16;
            const real_mask within = places_from(i) < count;
            uint32_t bits = lanes_bits((owners == owner) & within);
            for (; bits && lanes_start() == 0; bits &= bits - 1) {
                const uint32_t at = start + first + lowest_bit(bits), row = job->kept.indices[at];
                row_chain *chain = &job->rows[row];
                const feature_link link = {chain->first_feature, slot};
                job->features[at] = link;
                chain->first_feature = at + 1;
                if (link.next) continue;
                chain->next_row = first_row;
                first_row = row + 1;
            }
        }
    }
    lanes_sync();
    return lanes_first(first_row);
}

/* Each row's gradient is summed by one owner in a fixed order, so it needs no atomics, and is used at once. A
 * row that the batch lacks costs nothing: its moments wait, as in "lazy" Adam. */
STAGE void update_table(const table_job *job, uint32_t owner) {
    const uint32_t stride = job->stride;
    float *gradients = job->table.gradients + (size_t)owner * stride;
    for (uint32_t row = chain_features(job, owner); row;) {
        const row_chain chain = job->rows[row - 1];
        for (uint32_t i = lanes_start(); i < stride; i += LANES_IN_A_ROW)
            real_put(gradients + i, real_of(0.0f));
        for (uint32_t link = chain.first_feature; link;) {
            float values[4];
            const float *outputs[4];
            for (uint32_t k = 0; k < 4; k++) {
                values[k] = link ? job->kept.values[link - 1] : 0.0f;
                outputs[k] =
                    job->output_gradients + (link ? (size_t)job->features[link - 1].slot * stride : 0);
                if (link) link = job->features[link - 1].next;
            }
            add_four_rows(gradients, stride, values, outputs);
        }
        adam_run(&job->table, gradients, (size_t)(row - 1) * stride, stride,
                 (size_t)((chain.next_row ? chain.next_row : row) - 1) * stride);
        lanes_sync();
        if (lanes_start() == 0) job->rows[row - 1].first_feature = 0;
        row = chain.next_row;
    }
}

#endif
