/* Random choices as pure functions of a seed and a counter. */
#ifndef GEMBED_COMMON_RANDOM_H
#define GEMBED_COMMON_RANDOM_H

#include "common/formula.h"

/* Each use of the seed has its own part of Philox's counter space. */
typedef enum {
    STREAM_TRAINING = 0,
    STREAM_START = 1,
    STREAM_QUERIES = 2,
    STREAM_SPLIT = 3,
    STREAM_LABELS = 4,
    STREAM_THRESHOLD = 5,
    STREAM_CERTIFICATE = 6,
    STREAM_PARTS = 7,
    STREAM_MAPS = 8
} random_stream;

typedef struct {
    uint32_t word[4];
} random_block;

#define PHILOX_ROUNDS 10
#define PHILOX_FIRST_FACTOR 0xD2511F53U
#define PHILOX_SECOND_FACTOR 0xCD9E8D57U
#define PHILOX_LOW_KEY_STEP 0x9E3779B9U
#define PHILOX_HIGH_KEY_STEP 0xBB67AE85U

/* Philox4x32-10 (Salmon et al. 2011). It equals curand4() after curand_init() with this seed and subsequence
 * and the offset 4 (2^32 stream + block). */
FORMULA random_block philox(uint64_t seed, random_stream stream, uint64_t subsequence, uint32_t block) {
    uint32_t a = block, b = (uint32_t)stream, c = (uint32_t)subsequence, d = (uint32_t)(subsequence >> 32);
    uint32_t key_low = (uint32_t)seed, key_high = (uint32_t)(seed >> 32);
    for (int round = 0; round < PHILOX_ROUNDS; round++) {
        uint64_t first = (uint64_t)a * PHILOX_FIRST_FACTOR, second = (uint64_t)c * PHILOX_SECOND_FACTOR;
        a = (uint32_t)(second >> 32) ^ b ^ key_low;
        b = (uint32_t)second;
        c = (uint32_t)(first >> 32) ^ d ^ key_high;
        d = (uint32_t)first;
        key_low += PHILOX_LOW_KEY_STEP;
        key_high += PHILOX_HIGH_KEY_STEP;
    }
    random_block drawn = {{a, b, c, d}};
    return drawn;
}

FORMULA uint64_t join_words(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

/* Uniform on (0, 1), both ends excluded. */
FORMULA float random_fraction(uint32_t word) {
    return ((float)(int32_t)(word >> 9) + 0.5f) * (1.0f / 8388608.0f);
}

/* Uniform on 0 .. count - 1. What is left of the randomness is bits * count, modulo 2^64. */
FORMULA uint64_t random_below(uint64_t bits, uint64_t count) {
#ifdef __CUDA_ARCH__
    return __umul64hi(bits, count);
#else
    return (uint64_t)((__uint128_t)bits * count >> 64);
#endif
}

/* The finaliser of SplitMix64 (Steele, Lea and Flood 2014). */
FORMULA uint64_t scramble(uint64_t x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9U;
    x = (x ^ x >> 27) * 0x94D049BB133111EBU;
    return x ^ x >> 31;
}

/* 2^64 over the golden ratio: its multiples spread evenly round the 64-bit circle. */
#define GOLDEN_STRIDE 0x9E3779B97F4A7C15U

/* Shuffles of 0 .. count - 1 that need no memory. `bits` is the least number of bits that hold count - 1. */
typedef struct {
    uint64_t count;
    uint32_t bits;
} shuffle;

FORMULA shuffle shuffle_of(uint64_t count) {
    shuffle order = {count, 0};
    while (order.bits < 63 && (count - 1) >> order.bits) order.bits++;
    return order;
}

FORMULA uint64_t shuffle_key(uint64_t seed, uint64_t pass) {
    return scramble(scramble(seed) + (pass + 1) * GOLDEN_STRIDE);
}

/* Each round is a bijection of the `bits`-bit numbers, so walking the cycle from a number under `count` comes
 * back under it, in fewer than two tries on average. */
FORMULA uint64_t shuffle_at(shuffle order, uint64_t key, uint64_t index) {
    const uint64_t mask = ((uint64_t)1 << order.bits) - 1;
    const uint32_t shift = order.bits / 2 + 1;
    do {
        index = ((index ^ key) * 0xBF58476D1CE4E5B9U) & mask;
        index = (((index ^ index >> shift) + (key >> 21)) * 0x94D049BB133111EBU) & mask;
        index = (((index ^ index >> shift) ^ (key >> 42)) * GOLDEN_STRIDE) & mask;
        index ^= index >> shift;
    } while (index >= order.count);
    return index;
}

/* Walker's alias table. An entry holds its alias in the bits of `alias_mask`, and above them the share of the
 * bucket that stays with its own item. Without entries the choice is uniform. */
typedef struct {
    const uint64_t *entries;
    uint64_t count;
    uint64_t alias_mask;
} alias_table;

FORMULA uint64_t alias_resolve(alias_table table, uint64_t bucket, uint64_t fraction) {
    if (!table.entries) return bucket;
    uint64_t entry = table.entries[bucket];
    uint64_t stays =
        0 - (uint64_t)((fraction | table.alias_mask) < entry); /* a branch would be a coin toss */
    return (bucket & stays) | (entry & table.alias_mask & ~stays);
}

FORMULA uint64_t alias_draw(alias_table table, uint64_t bits) {
    return alias_resolve(table, random_below(bits, table.count), bits * table.count);
}

#endif
