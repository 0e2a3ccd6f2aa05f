/* philox() for several sequences at once. Compilers miss that x86 has its 32 x 32 -> 64 bit product as one
 * vector instruction, and their code is four times slower. */
#ifndef GEMBED_CPU_PHILOX_LANES_H
#define GEMBED_CPU_PHILOX_LANES_H

#include <string.h>

#include "common/random.h"
#include "common/real.h"

enum { WIDE_LANES = REAL_LANES / 2, PHILOX_VECTORS = 2, PHILOX_SEQUENCES = PHILOX_VECTORS * WIDE_LANES };

/* Only the low half of each lane counts. */
typedef uint64_t wide_words __attribute__((vector_size(4 * REAL_LANES)));
typedef uint32_t narrow_words __attribute__((vector_size(2 * REAL_LANES)));

FORMULA wide_words multiply_low_halves(wide_words words, uint32_t factor) {
#ifdef NATIVE
    return (wide_words)NATIVE_MULTIPLY(words, (wide_words){0} + factor);
#else
    return (words & UINT32_MAX) * factor;
#endif
}

/* Word w of sequence i goes to words[w * stride + i]. Two vectors take turns, to hide the product's
 * latency. */
FORMULA void philox_lanes(uint64_t seed, const uint64_t sequences[PHILOX_SEQUENCES], uint32_t block,
                          uint32_t *words, size_t stride) {
    wide_words state[PHILOX_VECTORS][4];
    for (size_t v = 0; v < PHILOX_VECTORS; v++) {
        state[v][0] = (wide_words){0} + block;
        state[v][1] = (wide_words){0} + (uint64_t)STREAM_TRAINING;
        memcpy(&state[v][2], sequences + v * WIDE_LANES, sizeof(wide_words));
        state[v][3] = state[v][2] >> 32;
    }
    UNROLLED for (uint32_t round = 0; round < PHILOX_ROUNDS; round++) {
        for (size_t v = 0; v < PHILOX_VECTORS; v++) {
            const wide_words first = multiply_low_halves(state[v][0], PHILOX_FIRST_FACTOR);
            const wide_words second = multiply_low_halves(state[v][2], PHILOX_SECOND_FACTOR);
            state[v][0] = second >> 32 ^ (state[v][1] ^ (seed + (uint64_t)round * PHILOX_LOW_KEY_STEP));
            state[v][1] = second;
            state[v][2] =
                first >> 32 ^ (state[v][3] ^ ((seed >> 32) + (uint64_t)round * PHILOX_HIGH_KEY_STEP));
            state[v][3] = first;
        }
    }
    for (size_t v = 0; v < PHILOX_VECTORS; v++) {
        for (size_t w = 0; w < 4; w++) {
            const narrow_words low = __builtin_convertvector(state[v][w], narrow_words);
            memcpy(words + w * stride + v * WIDE_LANES, &low, sizeof low);
        }
    }
}

#endif
