/* Files whose rows are two numbers, each row a function of its position. */
#ifndef GEMBED_GRAPH_GENERATE_ROWS_H
#define GEMBED_GRAPH_GENERATE_ROWS_H

#include "graph/edge_list.h"

typedef struct {
    const char *path;
    const char *unit; /* what progress calls the rows */
    uint64_t count;
    edge_ends (*row)(const void *law, uint64_t position); /* called from several threads */
    const void *law;
} generated_rows;

/* Writes in constant memory. `labels` may be NULL; otherwise both files appear or neither. */
gembed_status write_generated(const generated_rows *edges, const generated_rows *labels, int32_t threads,
                              const gembed_monitor *monitor, gembed_error *err);

#endif
