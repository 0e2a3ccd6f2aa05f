/* A tree in the hyperbolic plane with no error, and the sample size past which that plane provably beats the
 * Euclidean one. docs/theory/trees.md gives the statements. */
#ifndef GEMBED_TREE_H
#define GEMBED_TREE_H

#include "gembed/core.h"
#include "gembed/export.h"
#include "gembed/graph.h"

typedef struct {
    size_t struct_size;
    double temperature;   /* the margin t: squared distances keep this far from the threshold */
    gembed_coords coords; /* of the file; the default is the hyperboloid */
    /* The rest bear only on the comparison of the planes. */
    double noise_positive;
    double noise_negative;
    double delta;
    double radius;   /* no less than the construction's; NaN for that one */
    int32_t threads; /* all, unless above 0 */
} gembed_tree_options;

/* A value that does not apply is NaN. */
typedef struct {
    size_t struct_size;
    uint64_t nodes;
    uint64_t max_degree;
    uint64_t centre; /* the node at the origin */
    uint64_t depth;  /* in edges, from the centre */
    double edge_length;
    double two_hop_distance; /* no non-edge is shorter */
    double threshold;        /* on the squared distance */
    double radius;
    uint64_t digits; /* significant, in each coordinate */
    /* Measured on the text that was written. Without `all_pairs_checked`, the second is a lower bound. */
    double longest_edge;
    double shortest_non_edge;
    bool all_pairs_checked;
    uint64_t six_stars; /* the most that share no edge */
    double mu;
    double least_risk;
    double risk_gap; /* the Euclidean plane's risk is at least this far above the least */
    /* Sample sizes past which an exact minimiser within `bound_radius` beats every Euclidean embedding. */
    double bound_radius;
    double log10_samples_published; /* for comparison, and no guarantee; only at a temperature of 1 */
    double log10_samples_corrected;
    double log10_samples_metric;
    double log10_samples_counting;
} gembed_tree_report;

/* Sets the defaults, which are those of the paper's example. `size` is `sizeof *options`. */
GEMBED_API void gembed_tree_options_init(gembed_tree_options *options, size_t size);

GEMBED_API gembed_status gembed_tree_options_check(const gembed_tree_options *options, gembed_error *err);

/* Takes a graph of any direction, and ignores its weights. Unless `path` is NULL, it builds the points,
 * verifies the margin on their decimal text, and writes that text; "-" is standard output, and a name that
 * ends in .gz is gzipped. `options` and `report` may be NULL. */
GEMBED_API gembed_status gembed_embed_tree(const gembed_graph *graph, const char *path,
                                           const gembed_tree_options *options, const gembed_monitor *monitor,
                                           gembed_tree_report *report, gembed_error *err);

#endif
