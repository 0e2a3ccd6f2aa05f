/* Node names, numbered in order of first appearance. A zeroed table is empty and ready. */
#ifndef GEMBED_DATA_NAMES_H
#define GEMBED_DATA_NAMES_H

#include "gembed/graph.h"

enum { MAX_NAME_BYTES = GEMBED_MAX_NAME_BYTES, MAX_NODES = INT32_MAX };

/* data/display_names.h reads and writes them. */
typedef struct {
    uint32_t count;   /* of the nodes that have one */
    size_t capacity;  /* of the next two; later nodes have none */
    uint64_t *starts; /* into `bytes`, or 0 for none */
    uint32_t *hashes; /* that ignore case */
    char *bytes;
    size_t last_byte, byte_capacity;
} display_names;

typedef struct {
    uint32_t count;
    char *bytes;       /* each name ends in a NUL */
    uint64_t *offsets; /* count + 1 of them, into `bytes` */
    size_t byte_capacity;
    size_t offset_capacity;
    uint64_t *slots; /* open addressing: half of the hash above the node number plus 1; 0 is free */
    size_t slot_count;
    display_names shown;
} name_table;

/* Makes room for `count` more names, of `bytes` bytes in all. */
gembed_status name_table_reserve(name_table *names, size_t count, size_t bytes, gembed_error *err);

/* Finds a name or adds it. The caller enforces MAX_NAME_BYTES and MAX_NODES, since it can name the line. */
gembed_status name_table_intern(name_table *names, const char *name, size_t length, uint32_t *node,
                                gembed_error *err);

/* The same for many names, several times faster in a large table because their cache misses overlap. Name i
 * is the bytes from `starts[i]` up to `starts[i + 1]`. */
gembed_status name_table_intern_many(name_table *names, const char *bytes, const uint32_t *starts,
                                     size_t count, uint32_t *nodes, gembed_error *err);

#define UNKNOWN_NAME UINT32_MAX

/* The same without adding any, so that threads can share a table, which must not be empty. */
void name_table_find_many(const name_table *names, const char *bytes, const uint32_t *starts, size_t count,
                          uint32_t *nodes);

/* The node with this name, or -1. */
int64_t name_table_find(const name_table *names, const char *name, size_t length);

gembed_status name_table_copy(const name_table *names, name_table *copy, gembed_error *err);
void name_table_free(name_table *names);

static inline const char *name_table_name(const name_table *names, uint32_t node) {
    return names->bytes + names->offsets[node];
}

static inline size_t name_table_length(const name_table *names, uint32_t node) {
    return names->offsets[node + 1] - names->offsets[node] - 1;
}

/* The nodes in the byte order of their names, which no order of a file's lines can change. The caller frees
 * the list. NULL if memory runs out. */
uint32_t *nodes_by_name(const name_table *names);

/* Every order is as likely as another, even of a few nodes, where shuffle_at has favourites. */
void shuffle_nodes(uint32_t *nodes, uint32_t count, uint64_t key);

#endif
