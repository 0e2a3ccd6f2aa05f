/* Estimates the rank key of every node for a group of queries in single precision, with an error bound. It
 * subtracts before it squares, so the error is relative to the key at any radius. */
#ifndef GEMBED_CPU_SCAN_H
#define GEMBED_CPU_SCAN_H

#include <float.h>

#include "cpu/cpu_kernels.h"
#include "cpu/rows.h"

enum {
    QUERIES_AT_ONCE = 8,       /* a register each */
    SCAN_TILE_BYTES = 16 << 10 /* the panels that all the queries go through while they are in the cache */
};

/* Covers what underflow loses. */
#define KEY_UNDERFLOW 1e-30f

static void visit_lanes(const rank_job *job, const cpu_scan *scan, uint32_t query, uint32_t panel,
                        uint32_t lanes, const real *low, const real *high) {
    for (; lanes; lanes &= lanes - 1) {
        const uint32_t lane = (uint32_t)__builtin_ctz(lanes), node = panel * REAL_LANES + lane;
        if (node >= job->node_count) return;
        const bool overflowed = !isfinite((*high)[lane] - (*low)[lane]);
        scan->visit(scan, query, node, overflowed ? -INFINITY : (*low)[lane],
                    overflowed ? INFINITY : (*high)[lane]);
    }
}

FORMULA void scan_tile(gembed_space space, const rank_job *job, const real *panels, uint32_t first_panel,
                       uint32_t end_panel, const cpu_scan *scan, uint32_t first_query) {
    const uint32_t width = job->width, queries = scan->query_count - first_query;
    const float rounding = (float)(width + 8) * FLT_EPSILON;
    const float *x[QUERIES_AT_ONCE];
    float lengths[QUERIES_AT_ONCE];
    for (uint32_t q = 0; q < QUERIES_AT_ONCE; q++) {
        x[q] = scan->queries + (size_t)(first_query + (q < queries ? q : 0)) * width;
        lengths[q] = space == GEMBED_SPACE_INNER ? panel_scale(job, x[q]) : 0.0f;
    }
    for (uint32_t panel = first_panel; panel < end_panel; panel++) {
        const real *y = panels + (size_t)panel * (width + 1), scale = y[width];
        real sums[QUERIES_AT_ONCE] = {0};
        for (uint32_t i = 0; i < width; i++)
            UNROLLED for (uint32_t q = 0; q < QUERIES_AT_ONCE; q++) sums[q] +=
                space_term(space, real_of(x[q][i]), y[i]);
        UNROLLED for (uint32_t q = 0; q < QUERIES_AT_ONCE; q++) {
            if (q >= queries) break;
            const real key = space == GEMBED_SPACE_INNER ? -sums[q] : sums[q] * scale;
            const real error =
                rounding * (space == GEMBED_SPACE_INNER ? lengths[q] * scale : key) + KEY_UNDERFLOW;
            const uint32_t lanes = lane_bits(~(key - error > scan->cutoffs[first_query + q]));
            if (!lanes) continue;
            const real low = key - error, high = key + error;
            visit_lanes(job, scan, first_query + q, panel, lanes, &low, &high);
        }
    }
}

static void visit_every_node(const rank_job *job, const cpu_scan *scan) {
    for (uint32_t query = 0; query < scan->query_count; query++)
        for (uint32_t node = 0; node < job->node_count; node++)
            scan->visit(scan, query, node, -INFINITY, INFINITY);
}

static void scan_nodes(const rank_job *job, const float *panels, const cpu_scan *scan) {
    if (!rank_is_estimated(job->space)) {
        visit_every_node(job, scan);
        return;
    }
    const uint32_t panel_count = (job->node_count + REAL_LANES - 1) / REAL_LANES;
    const uint32_t tile = 8 + (uint32_t)(SCAN_TILE_BYTES / ((job->width + 1) * sizeof(real)));
    for (uint32_t first = 0; first < panel_count; first += tile) {
        const uint32_t end = panel_count - first < tile ? panel_count : first + tile;
        for (uint32_t query = 0; query < scan->query_count; query += QUERIES_AT_ONCE) {
            if (job->space == GEMBED_SPACE_INNER)
                scan_tile(GEMBED_SPACE_INNER, job, (const real *)panels, first, end, scan, query);
            else /* the other three differ only in their panels' scale */
                scan_tile(GEMBED_SPACE_EUCLIDEAN, job, (const real *)panels, first, end, scan, query);
        }
    }
}

#endif
