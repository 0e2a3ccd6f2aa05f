/* Sarkar's embedding of a tree in the hyperbolic plane, with a margin. docs/theory/trees.md gives the
 * proof. */
#ifndef GEMBED_THEORY_SARKAR_H
#define GEMBED_THEORY_SARKAR_H

#include <math.h>

#include "base/memory.h"
#include "base/monitor.h"
#include "gembed/export.h"
#include "theory/tree_shape.h"

typedef struct {
    double edge_length, two_hop_distance, threshold, temperature, radius;
    uint64_t digits;
} sarkar_scale;

sarkar_scale sarkar_scale_for(uint64_t max_degree, uint32_t depth, double temperature);

/* The coordinates as decimal text. A zeroed one is safe to free. */
typedef struct {
    char *bytes;
    size_t stride;
    size_t per_node; /* 3 on the hyperboloid, and else 2 */
    gembed_coords coords;
} sarkar_text;

static inline char *sarkar_coordinate(const sarkar_text *text, uint32_t node, size_t axis) {
    return text->bytes + (node * text->per_node + axis) * text->stride;
}

/* Refuses a job that would take unreasonable time or memory. */
gembed_status sarkar_check_size(const tree_shape *tree, const sarkar_scale *scale, gembed_error *err);

gembed_status sarkar_place(const tree_shape *tree, const sarkar_scale *scale, gembed_coords coords,
                           const gembed_monitor *monitor, sarkar_text *text, gembed_error *err);

typedef struct {
    double longest_edge;
    double shortest_non_edge; /* a lower bound unless all pairs were measured; infinite if there is none */
} sarkar_margin;

/* Whether measuring every pair would take no more than about a second. */
bool sarkar_all_pairs_affordable(const tree_shape *tree, const sarkar_scale *scale);

/* Parses the text, and fails unless its points keep the margin. Without `all_pairs` it measures the edges and
 * the angles between them, which bound every other distance. */
gembed_status sarkar_verify(const tree_shape *tree, const sarkar_scale *scale, const sarkar_text *text,
                            bool all_pairs, const gembed_monitor *monitor, sarkar_margin *margin,
                            gembed_error *err);

#endif
