/* Each task pairs the light and heavy items of its own range, and one last sweep pairs those left over. An
 * item's entry takes the place of its weight. */
#include "data/alias.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

enum { WORD_BITS = 64 };

typedef struct {
    double *weights;
    uint64_t *settled; /* a bit for each item that holds its entry */
    uint64_t count, alias_mask, heaviest;
    double largest, scale;
} pairing;

/* Through the largest weight, so that no sum overflows. */
static double sum_shares(void *context, uint64_t first, uint64_t end) {
    const pairing items = *(pairing *)context;
    double total = 0.0;
    for (uint64_t i = first; i < end; i++) total += items.weights[i] /= items.largest;
    return total;
}

static uint64_t next_unsettled(const pairing *items, uint64_t from, uint64_t end) {
    while (from < end) {
        const uint64_t open = ~items->settled[from / WORD_BITS] >> from % WORD_BITS;
        if (open) return from + (uint64_t)__builtin_ctzll(open);
        from += WORD_BITS - from % WORD_BITS;
    }
    return from;
}

/* At or past `end` if there is none. */
static inline uint64_t next_item(const pairing *items, uint64_t from, uint64_t end, bool heavy) {
    while ((from = next_unsettled(items, from, end)) < end && (items->weights[from] >= 1.0) != heavy) from++;
    return from;
}

static void settle(const pairing *items, uint64_t item, uint64_t entry) {
    memcpy(&items->weights[item], &entry, sizeof entry);
    items->settled[item / WORD_BITS] |= (uint64_t)1 << item % WORD_BITS;
}

/* Two cursors stand in for Vose's work lists: a donor that turns light behind the scan is served at once. */
static void pair_items(const pairing *items, uint64_t first, uint64_t end) {
    double *weights = items->weights;
    uint64_t scanned = next_item(items, first, end, false), light = scanned;
    uint64_t donor = next_item(items, first, end, true);
    while (light < end && donor < end) {
        const double share = weights[light];
        settle(items, light, ((uint64_t)(share * 0x1p64) & ~items->alias_mask) | donor);
        weights[donor] -= 1.0 - share;
        const uint64_t spent = donor;
        if (weights[spent] < 1.0) donor = next_item(items, donor + 1, end, true);
        if (donor != spent && spent < scanned)
            light = spent;
        else
            light = scanned = next_item(items, scanned + 1, end, false);
    }
}

/* Rescales to a mean of 1 first. Returns how far the range's first heaviest item is from the end, or 0. */
static double pair_range(void *context, uint64_t first, uint64_t end) {
    const pairing items = *(pairing *)context;
    uint64_t heaviest = items.count;
    for (uint64_t i = end; i-- > first;) {
        if (items.weights[i] == 1.0) heaviest = i;
        items.weights[i] *= items.scale;
    }
    pair_items(&items, first, end);
    return (double)(items.count - heaviest);
}

/* What a bucket keeps if rounding leaves it without a partner. */
static double apply_rest(void *context, uint64_t first, uint64_t end) {
    const pairing items = *(pairing *)context;
    for (uint64_t i = first; (i = next_unsettled(&items, i, end)) < end; i++)
        settle(&items, i, items.weights[i] > 0.0 ? i : items.heaviest);
    return 0;
}

gembed_status alias_build_in_place(double *weights, uint64_t count, shared_work *work, alias_table *table,
                                   gembed_error *err) {
    pairing items = {weights, allocate_zeroed(count / WORD_BITS + 1, sizeof(uint64_t)), count,
                     .alias_mask = ((uint64_t)1 << shuffle_of(count).bits) - 1};
    *table = (alias_table){(const uint64_t *)weights, count, items.alias_mask};
    if (!items.settled) return OUT_OF_MEMORY(err, "a sampling table");
    items.largest = work_largest(work, weights, count);
    items.scale = (double)count / work_by_range(work, count, sum_shares, &items).sum;
    items.heaviest = count - (uint64_t)work_by_range(work, count, pair_range, &items).largest;
    if (work->status == GEMBED_OK) pair_items(&items, 0, count);
    work_by_range(work, count, apply_rest, &items);
    free(items.settled);
    return work->status;
}

gembed_status alias_build(const double *weights, uint64_t count, alias_table *table, gembed_error *err) {
    double *copy = allocate_table(count, sizeof *copy);
    if (!copy) return OUT_OF_MEMORY(err, "a sampling table");
    shared_work alone = work_on(1);
    gembed_status status =
        alias_build_in_place(memcpy(copy, weights, count * sizeof *copy), count, &alone, table, err);
    if (status != GEMBED_OK) alias_free(table);
    return status;
}

void alias_free(alias_table *table) {
    free((void *)table->entries);
    table->entries = NULL;
}
