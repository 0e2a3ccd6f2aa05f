/* The nodes of a column's ids, so that each id's name is written and looked up only once. A zeroed map is
 * empty and ready. */
#ifndef GEMBED_READ_ID_NUMBERS_H
#define GEMBED_READ_ID_NUMBERS_H

#include "data/names.h"

typedef struct {
    int64_t id;
    uint32_t after; /* the node plus 1; 0 where the slot is free */
} id_slot;

typedef struct {
    uint32_t *direct; /* `after` for each id under `direct_count` */
    uint64_t direct_count;
    id_slot *slots; /* the other ids, by open addressing */
    uint64_t slot_count, used;
} id_numbers;

static inline uint64_t id_home(const id_numbers *map, int64_t id) {
    const uint64_t mixed = (uint64_t)id * 0x9e3779b97f4a7c15U;
    return ((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U) >> (__builtin_clzll(map->slot_count) + 1);
}

static inline id_slot *id_slot_of(const id_numbers *map, int64_t id) {
    uint64_t at = id_home(map, id);
    while (map->slots[at].after && map->slots[at].id != id) at = (at + 1) & (map->slot_count - 1);
    return &map->slots[at];
}

/* UNKNOWN_NAME for a new id. Threads can share a map while none adds to it. */
static inline uint32_t id_numbers_find(const id_numbers *map, int64_t id) {
    if ((uint64_t)id < map->direct_count) return map->direct[id] - 1;
    return map->slots ? id_slot_of(map, id)->after - 1 : UNKNOWN_NAME;
}

/* Inlined by force, since GCC takes a function that only prefetches for one that does nothing. */
__attribute__((always_inline)) static inline void id_numbers_prefetch(const id_numbers *map, int64_t id) {
    if ((uint64_t)id < map->direct_count)
        __builtin_prefetch(&map->direct[id]);
    else if (map->slots)
        __builtin_prefetch(&map->slots[id_home(map, id)]);
}

gembed_status id_numbers_open(id_numbers *map, uint64_t direct_count, gembed_error *err);

/* The id must be new. */
gembed_status id_numbers_add(id_numbers *map, int64_t id, uint32_t node, gembed_error *err);

void id_numbers_free(id_numbers *map);

#endif
