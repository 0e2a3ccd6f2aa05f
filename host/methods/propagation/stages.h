/* The two stages of propagation. The vectors stay on the host in single precision, and go to the device a
 * piece at a time. */
#ifndef GEMBED_METHODS_PROPAGATION_STAGES_H
#define GEMBED_METHODS_PROPAGATION_STAGES_H

#include "backend/algebra.h"
#include "base/monitor.h"
#include "data/graph.h"

enum { PIECE_NUMBERS = 1 << 19 };

typedef struct {
    algebra work;
    float *rows;
    uint32_t nodes, width;
    double *piece; /* room on the host for `piece_rows` rows */
    uint32_t piece_rows;
    const gembed_monitor *monitor;
    gembed_progress progress;
    double started;
} propagation;

static inline uint32_t rows_in_a_piece(uint32_t nodes, uint32_t width) {
    return lesser(nodes, PIECE_NUMBERS / width);
}

/* Counts more multiplications as done, and reports them, which may cancel. */
static inline void propagation_advance(propagation *job, uint64_t multiplications) {
    job->progress.done += multiplications;
    job->progress.seconds = clock_seconds() - job->started;
    algebra_progress(&job->work, job->monitor, job->progress);
}

typedef struct {
    uint64_t multiplications;
    double device_bytes, host_bytes;
} stage_cost;

/* Filters the rows over the graph, this many columns at a time. */
void smooth_rows(propagation *job, const gembed_graph *graph, uint32_t columns);
stage_cost smoothing_cost(const gembed_graph *graph, uint32_t width, uint32_t columns);

/* Replaces them by their first `dim` left singular vectors times the roots of the singular values, in rows of
 * length 1 with no gaps. */
void whiten_rows(propagation *job, uint32_t dim);
stage_cost whitening_cost(uint32_t nodes, uint32_t width);

#endif
