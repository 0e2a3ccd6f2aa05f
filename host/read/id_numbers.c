#include "read/id_numbers.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"

enum { FIRST_SLOTS = 1024 };

gembed_status id_numbers_open(id_numbers *map, uint64_t direct_count, gembed_error *err) {
    *map = (id_numbers){allocate_zeroed(direct_count, sizeof *map->direct), .direct_count = direct_count};
    return map->direct ? GEMBED_OK : OUT_OF_MEMORY(err, "the ids");
}

static bool grow(id_numbers *map) {
    id_slot *old = map->slots;
    const uint64_t old_count = old ? map->slot_count : 0, count = old ? 2 * old_count : FIRST_SLOTS;
    id_slot *slots = allocate_table(count, sizeof *slots);
    if (!slots) return false;
    map->slots = slots;
    map->slot_count = count;
    for (uint64_t i = 0; i < old_count; i++)
        if (old[i].after) *id_slot_of(map, old[i].id) = old[i];
    free(old);
    return true;
}

gembed_status id_numbers_add(id_numbers *map, int64_t id, uint32_t node, gembed_error *err) {
    if ((uint64_t)id < map->direct_count) {
        map->direct[id] = node + 1;
        return GEMBED_OK;
    }
    if ((!map->slots || 2 * map->used >= map->slot_count) && !grow(map)) return OUT_OF_MEMORY(err, "the ids");
    *id_slot_of(map, id) = (id_slot){id, node + 1};
    map->used++;
    return GEMBED_OK;
}

void id_numbers_free(id_numbers *map) {
    free(map->direct);
    free(map->slots);
    *map = (id_numbers){0};
}
