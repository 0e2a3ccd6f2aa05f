#include "data/display_names.h"

#include <stdlib.h>
#include <string.h>
#include <unicase.h>
#include <unistr.h>

#include "base/ascii.h"
#include "base/error.h"
#include "base/memory.h"

/* Moves past one character, and gives it without its case. A stray byte stands for itself. */
static ucs4_t next_folded(const char **at) {
    ucs4_t character = (unsigned char)**at;
    const int length = character < 0x80 ? -1 : u8_strmbtouc(&character, (const uint8_t *)*at);
    if (length < 1) return (unsigned char)ascii_lower(*(*at)++);
    *at += length;
    return uc_tolower(uc_toupper(character));
}

bool same_but_for_case(const char *a, const char *b) {
    while (*a && *b)
        if (next_folded(&a) != next_folded(&b)) return false;
    return *a == *b;
}

/* FNV-1a. */
static uint32_t caseless_hash(const char *text) {
    uint32_t hash = 2166136261U;
    while (*text) hash = (hash ^ next_folded(&text)) * 16777619U;
    return hash;
}

static bool reserve(display_names *shown, size_t nodes, size_t length) {
    if (nodes > shown->capacity) {
        const size_t capacity = nodes > 2 * shown->capacity ? nodes : 2 * shown->capacity;
        uint64_t *starts = reallocate(shown->starts, capacity, sizeof *starts);
        if (starts) shown->starts = starts;
        uint32_t *hashes = starts ? reallocate(shown->hashes, capacity, sizeof *hashes) : NULL;
        if (!hashes) return false;
        shown->hashes = hashes;
        memset(starts + shown->capacity, 0, (capacity - shown->capacity) * sizeof *starts);
        memset(hashes + shown->capacity, 0, (capacity - shown->capacity) * sizeof *hashes);
        shown->capacity = capacity;
    }
    const size_t needed = shown->last_byte + length + 2;
    if (needed <= shown->byte_capacity) return true;
    char *bytes = reallocate(shown->bytes, needed, 2);
    if (!bytes) return false;
    shown->bytes = bytes;
    shown->byte_capacity = 2 * needed;
    return true;
}

gembed_status display_name_set(name_table *names, uint32_t node, const char *text, size_t length,
                               gembed_error *err) {
    display_names *shown = &names->shown;
    if (display_name_of(names, node)) {
        shown->starts[node] = 0;
        shown->count--;
    }
    if (length == 0) return GEMBED_OK;
    if (!reserve(shown, names->count, length)) return OUT_OF_MEMORY(err, "the display names");
    shown->starts[node] = shown->last_byte + 1;
    char *copy = memcpy(shown->bytes + shown->starts[node], text, length);
    copy[length] = '\0';
    for (char *at = copy; (at = strpbrk(at, "\t\r\n"));) *at = ' ';
    shown->hashes[node] = caseless_hash(copy);
    shown->last_byte += length + 1;
    shown->count++;
    return GEMBED_OK;
}

gembed_status display_name_take(name_table *names, uint32_t node, const name_table *from, uint32_t other,
                                gembed_error *err) {
    const char *text = display_name_of(from, other);
    return text ? display_name_set(names, node, text, strlen(text), err) : GEMBED_OK;
}

gembed_status display_names_take(name_table *names, const name_table *from, gembed_error *err) {
    gembed_status status = GEMBED_OK;
    for (uint32_t node = 0; from->shown.count > 0 && node < names->count && status == GEMBED_OK; node++) {
        const int64_t other =
            name_table_find(from, name_table_name(names, node), name_table_length(names, node));
        if (other >= 0) status = display_name_take(names, node, from, (uint32_t)other, err);
    }
    return status;
}

gembed_status display_names_import(name_table *names, const char *const *texts, size_t count,
                                   gembed_error *err) {
    if (!texts || count != names->count)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "expected a display name or NULL for each of the %u nodes, and got %zu",
                       (unsigned)names->count, texts ? count : 0);
    name_table fresh = {.count = names->count};
    gembed_status status = GEMBED_OK;
    for (uint32_t node = 0; node < count && status == GEMBED_OK; node++) {
        const size_t length = texts[node] ? strlen(texts[node]) : 0;
        if (length > MAX_NAME_BYTES || (length > 0 && utf8_valid_prefix(texts[node], length) < length))
            status = FAILURE(err, GEMBED_ERROR_INPUT, "names[%u] is not UTF-8 text of up to %d bytes",
                             (unsigned)node, MAX_NAME_BYTES);
        else
            status = display_name_set(&fresh, node, texts[node], length, err);
    }
    display_names_free(status == GEMBED_OK ? &names->shown : &fresh.shown);
    if (status == GEMBED_OK) names->shown = fresh.shown;
    return status;
}

size_t display_names_find(const name_table *names, const char *text, uint64_t *nodes, size_t room) {
    const display_names *shown = &names->shown;
    const uint32_t hash = caseless_hash(text);
    size_t count = 0;
    bool exact = false;
    for (size_t node = 0; node < shown->capacity; node++) {
        const char *name = shown->hashes[node] == hash ? display_name_of(names, node) : NULL;
        if (!name || !same_but_for_case(name, text)) continue;
        const bool same = strcmp(name, text) == 0;
        if (same && !exact) count = 0;
        exact |= same;
        if (same == exact && count++ < room) nodes[count - 1] = node;
    }
    return count;
}

static void *copy_of(const void *items, size_t count, size_t size) {
    void *copy = allocate(count, size);
    return copy ? memcpy(copy, items, count * size) : NULL;
}

bool display_names_copy(const display_names *shown, display_names *copy) {
    *copy = (display_names){0};
    if (shown->count == 0) return true;
    *copy = *shown;
    copy->byte_capacity = shown->last_byte + 1;
    copy->bytes = copy_of(shown->bytes, copy->byte_capacity, 1);
    copy->starts = copy_of(shown->starts, shown->capacity, sizeof *shown->starts);
    copy->hashes = copy_of(shown->hashes, shown->capacity, sizeof *shown->hashes);
    return copy->bytes && copy->starts && copy->hashes;
}

void display_names_free(display_names *shown) {
    free(shown->bytes);
    free(shown->starts);
    free(shown->hashes);
    *shown = (display_names){0};
}
