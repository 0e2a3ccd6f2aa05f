#include "data/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "common/random.h"
#include "data/display_names.h"

enum { FIRST_CAPACITY = 256, LOOKUP_GROUP = 64 };

static uint64_t load_bytes(const char *bytes, size_t count) {
    uint64_t word = 0;
    memcpy(&word, bytes, count);
    return word;
}

/* Both halves of a wide product, so that every bit of the word reaches every bit of the result. */
static uint64_t mix_word(uint64_t word) {
    __uint128_t product = (__uint128_t)word * 0x9e3779b97f4a7c15U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The last load overlaps the one before it, which spares a loop over single bytes. */
static uint32_t hash_name(const char *name, size_t length) {
    uint64_t state = mix_word(length + 1);
    uint64_t last = 0;
    if (length >= 8) {
        for (size_t at = 0; at + 8 < length; at += 8) state = mix_word(state ^ load_bytes(name + at, 8));
        last = load_bytes(name + length - 8, 8);
    } else if (length >= 4) {
        last = load_bytes(name, 4) << 32 | load_bytes(name + length - 4, 4);
    } else if (length > 0) {
        last = load_bytes(name, 1) << 16 | load_bytes(name + length / 2, 1) << 8 |
               load_bytes(name + length - 1, 1);
    }
    return (uint32_t)(mix_word(mix_word(state ^ last)) >> 32);
}

/* Unlike memcmp, this reads nothing past a short name, where a cache line may start that was not fetched. */
static bool same_bytes(const char *a, const char *b, size_t length) {
    uint64_t difference = 0;
    if (length >= 8) {
        for (size_t at = 0; at + 8 < length; at += 8)
            difference |= load_bytes(a + at, 8) ^ load_bytes(b + at, 8);
        difference |= load_bytes(a + length - 8, 8) ^ load_bytes(b + length - 8, 8);
    } else if (length >= 4) {
        difference = (load_bytes(a, 4) ^ load_bytes(b, 4)) |
                     (load_bytes(a + length - 4, 4) ^ load_bytes(b + length - 4, 4));
    } else {
        for (size_t at = 0; at < length; at++) difference |= a[at] != b[at];
    }
    return difference == 0;
}

static uint32_t slot_hash(uint64_t slot) {
    return (uint32_t)(slot >> 32);
}

static uint32_t slot_node(uint64_t slot) {
    return (uint32_t)slot - 1;
}

/* The first slot from `at` that is free or has this hash. */
static size_t next_candidate(const name_table *names, size_t at, uint32_t hash) {
    size_t mask = names->slot_count - 1;
    while (names->slots[at & mask] && slot_hash(names->slots[at & mask]) != hash) at++;
    return at & mask;
}

/* The slot that holds this name, or the free one where it belongs. */
static size_t find_slot(const name_table *names, const char *name, size_t length, uint32_t hash) {
    for (size_t at = next_candidate(names, hash, hash);; at = next_candidate(names, at + 1, hash)) {
        if (!names->slots[at]) return at;
        uint32_t node = slot_node(names->slots[at]);
        if (name_table_length(names, node) == length &&
            same_bytes(name_table_name(names, node), name, length))
            return at;
    }
}

static bool resize_slots(name_table *names, size_t slot_count) {
    uint64_t *slots = allocate_table(slot_count, sizeof *slots);
    if (!slots) return false;
    for (size_t old = 0; old < names->slot_count; old++) {
        if (!names->slots[old]) continue;
        size_t at = slot_hash(names->slots[old]) & (slot_count - 1);
        while (slots[at]) at = (at + 1) & (slot_count - 1);
        slots[at] = names->slots[old];
    }
    free(names->slots);
    names->slots = slots;
    names->slot_count = slot_count;
    return true;
}

static size_t capacity_for(size_t needed) {
    size_t capacity = FIRST_CAPACITY;
    while (capacity < needed) capacity *= 2;
    return capacity;
}

/* Unlike reallocate, this keeps a large block on huge pages. */
static void *move_to_table(void *block, size_t used_bytes, size_t count, size_t size) {
    void *table = allocate_table(count, size);
    if (!table) return NULL;
    if (block) memcpy(table, block, used_bytes);
    free(block);
    return table;
}

/* Makes room for `count` more names of `bytes` bytes in all, with the slots at most half full. */
static bool reserve(name_table *names, size_t count, size_t bytes) {
    size_t total = names->count + count;
    if (total + 1 > names->offset_capacity) {
        uint64_t *offsets = move_to_table(names->offsets, ((size_t)names->count + 1) * sizeof *offsets,
                                          capacity_for(total + 1), sizeof *offsets);
        if (!offsets) return false;
        names->offsets = offsets;
        names->offset_capacity = capacity_for(total + 1);
    }
    size_t total_bytes = names->offsets[names->count] + bytes + count;
    if (total_bytes > names->byte_capacity) {
        char *grown = move_to_table(names->bytes, names->offsets[names->count], capacity_for(total_bytes), 1);
        if (!grown) return false;
        names->bytes = grown;
        names->byte_capacity = capacity_for(total_bytes);
    }
    return 2 * total <= names->slot_count || resize_slots(names, capacity_for(2 * total));
}

gembed_status name_table_reserve(name_table *names, size_t count, size_t bytes, gembed_error *err) {
    return reserve(names, count, bytes) ? GEMBED_OK : OUT_OF_MEMORY(err, "the node names");
}

static uint32_t intern_reserved(name_table *names, const char *name, size_t length, uint32_t hash) {
    size_t at = find_slot(names, name, length, hash);
    if (names->slots[at]) return slot_node(names->slots[at]);
    uint32_t node = names->count++;
    char *copy = names->bytes + names->offsets[node];
    memcpy(copy, name, length);
    copy[length] = '\0';
    names->offsets[node + 1] = names->offsets[node] + length + 1;
    names->slots[at] = (uint64_t)hash << 32 | (node + 1);
    return node;
}

gembed_status name_table_intern(name_table *names, const char *name, size_t length, uint32_t *node,
                                gembed_error *err) {
    if (!reserve(names, 1, length)) return OUT_OF_MEMORY(err, "the node names");
    *node = intern_reserved(names, name, length, hash_name(name, length));
    return GEMBED_OK;
}

/* A lookup misses the cache three times in a row: slot, offset, bytes. Each pass starts one of them for the
 * whole group. */
static void fetch_group(const name_table *names, const char *bytes, const uint32_t *starts, size_t count,
                        uint32_t *hashes) {
    uint32_t nodes[LOOKUP_GROUP];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_name(bytes + starts[i], starts[i + 1] - starts[i]);
        __builtin_prefetch(&names->slots[hashes[i] & (names->slot_count - 1)]);
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t slot = names->slots[next_candidate(names, hashes[i], hashes[i])];
        nodes[i] = slot ? slot_node(slot) : 0;
        __builtin_prefetch(&names->offsets[nodes[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(name_table_name(names, nodes[i]));
        if (names->count > 0) __builtin_prefetch(names->bytes + names->offsets[nodes[i] + 1] - 1);
    }
}

gembed_status name_table_intern_many(name_table *names, const char *bytes, const uint32_t *starts,
                                     size_t count, uint32_t *nodes, gembed_error *err) {
    for (size_t first = 0; first < count; first += LOOKUP_GROUP) {
        size_t group = count - first < LOOKUP_GROUP ? count - first : LOOKUP_GROUP;
        if (!reserve(names, group, starts[first + group] - starts[first]))
            return OUT_OF_MEMORY(err, "the node names");
        uint32_t hashes[LOOKUP_GROUP];
        fetch_group(names, bytes, starts + first, group, hashes);
        for (size_t i = first; i < first + group; i++)
            nodes[i] =
                intern_reserved(names, bytes + starts[i], starts[i + 1] - starts[i], hashes[i - first]);
    }
    return GEMBED_OK;
}

void name_table_find_many(const name_table *names, const char *bytes, const uint32_t *starts, size_t count,
                          uint32_t *nodes) {
    for (size_t first = 0; first < count; first += LOOKUP_GROUP) {
        size_t group = count - first < LOOKUP_GROUP ? count - first : LOOKUP_GROUP;
        uint32_t hashes[LOOKUP_GROUP];
        fetch_group(names, bytes, starts + first, group, hashes);
        for (size_t i = first; i < first + group; i++) {
            size_t at = find_slot(names, bytes + starts[i], starts[i + 1] - starts[i], hashes[i - first]);
            nodes[i] = names->slots[at] ? slot_node(names->slots[at]) : UNKNOWN_NAME;
        }
    }
}

int64_t name_table_find(const name_table *names, const char *name, size_t length) {
    if (!names->count) return -1;
    uint64_t slot = names->slots[find_slot(names, name, length, hash_name(name, length))];
    return slot ? (int64_t)slot_node(slot) : -1;
}

gembed_status name_table_copy(const name_table *names, name_table *copy, gembed_error *err) {
    *copy = (name_table){0};
    if (!names->count) return GEMBED_OK;
    copy->byte_capacity = names->offsets[names->count];
    copy->offset_capacity = (size_t)names->count + 1;
    copy->slot_count = names->slot_count;
    copy->bytes = allocate_table(copy->byte_capacity, 1);
    copy->offsets = allocate_table(copy->offset_capacity, sizeof *copy->offsets);
    copy->slots = allocate_table(copy->slot_count, sizeof *copy->slots);
    if (!copy->bytes || !copy->offsets || !copy->slots || !display_names_copy(&names->shown, &copy->shown)) {
        name_table_free(copy);
        return OUT_OF_MEMORY(err, "the node names");
    }
    memcpy(copy->bytes, names->bytes, copy->byte_capacity);
    memcpy(copy->offsets, names->offsets, copy->offset_capacity * sizeof *copy->offsets);
    memcpy(copy->slots, names->slots, copy->slot_count * sizeof *copy->slots);
    copy->count = names->count;
    return GEMBED_OK;
}

void name_table_free(name_table *names) {
    free(names->bytes);
    free(names->offsets);
    free(names->slots);
    display_names_free(&names->shown);
    *names = (name_table){0};
}

static int compare_names(const void *a, const void *b, void *names) {
    return strcmp(name_table_name(names, *(const uint32_t *)a), name_table_name(names, *(const uint32_t *)b));
}

uint32_t *nodes_by_name(const name_table *names) {
    uint32_t *nodes = allocate(names->count, sizeof *nodes);
    if (!nodes) return NULL;
    for (uint32_t node = 0; node < names->count; node++) nodes[node] = node;
    qsort_r(nodes, names->count, sizeof *nodes, compare_names, (void *)names);
    return nodes;
}

/* Fisher and Yates. */
void shuffle_nodes(uint32_t *nodes, uint32_t count, uint64_t key) {
    for (uint32_t place = 1; place < count; place++) {
        const uint64_t other = random_below(scramble(key + place * GOLDEN_STRIDE), place + 1);
        const uint32_t node = nodes[place];
        nodes[place] = nodes[other];
        nodes[other] = node;
    }
}
