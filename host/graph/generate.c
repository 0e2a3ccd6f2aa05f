/* The generators' options. generate_laws.h draws the edges, and generate_rows.h writes them. */
#include "gembed/generate.h"

#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/sized.h"
#include "gembed/train.h"
#include "graph/generate_laws.h"
#include "graph/generate_rows.h"
#include "graph/names.h"

enum { DEFAULT_NODES = 1024, DEFAULT_EDGES_PER_NODE = 16 };
static const uint64_t most_edges = (uint64_t)1 << 53;

void gembed_generate_tree_options_init(gembed_generate_tree_options *options, size_t size) {
    const gembed_generate_tree_options defaults = {.struct_size = sizeof defaults, .arity = 5, .depth = 3};
    sized_init(options, size, &defaults);
}

void gembed_generate_rmat_options_init(gembed_generate_rmat_options *options, size_t size) {
    const gembed_generate_rmat_options defaults = {.struct_size = sizeof defaults,
                                                   .nodes = DEFAULT_NODES,
                                                   .a = 0.57,
                                                   .b = 0.19,
                                                   .c = 0.19,
                                                   .threads = GEMBED_DEFAULT};
    sized_init(options, size, &defaults);
}

void gembed_generate_sbm_options_init(gembed_generate_sbm_options *options, size_t size) {
    const gembed_generate_sbm_options defaults = {.struct_size = sizeof defaults,
                                                  .nodes = DEFAULT_NODES,
                                                  .mixing = (double)NAN,
                                                  .blocks = 8,
                                                  .threads = GEMBED_DEFAULT};
    sized_init(options, size, &defaults);
}

static gembed_status count_nodes(const gembed_generate_tree_options *tree, uint64_t *nodes,
                                 gembed_error *err) {
    if (tree->arity < 1 || tree->depth < 1)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--arity and --depth must be at least 1");
    *nodes = tree->arity == 1 ? (uint64_t)tree->depth + 1 : 1;
    for (int32_t level = 0; tree->arity > 1 && level < tree->depth && *nodes <= MAX_NODES; level++)
        *nodes = *nodes * (uint64_t)tree->arity + 1;
    if (*nodes <= MAX_NODES) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                   "a tree of arity %d and depth %d is past the limit of %d nodes; lower --arity or --depth",
                   tree->arity, tree->depth, MAX_NODES);
}

static edge_ends child_and_parent(const void *tree, uint64_t edge) {
    const uint32_t arity = (uint32_t)((const gembed_generate_tree_options *)tree)->arity;
    return (edge_ends){(uint32_t)edge + 1, (uint32_t)edge / arity};
}

static gembed_status write_graph(uint64_t nodes, const generated_rows *edges, const generated_rows *labels,
                                 int32_t threads, const gembed_monitor *monitor,
                                 gembed_generate_report *report, gembed_error *err) {
    const gembed_generate_report made = {sizeof made, nodes, edges->count};
    const gembed_status status = write_generated(edges, labels, threads, monitor, err);
    if (status == GEMBED_OK) sized_export(report, &made);
    return status;
}

gembed_status gembed_generate_tree(const char *path, const gembed_generate_tree_options *options,
                                   const gembed_monitor *monitor, gembed_generate_report *report,
                                   gembed_error *err) {
    gembed_generate_tree_options tree;
    gembed_generate_tree_options_init(&tree, sizeof tree);
    uint64_t nodes = 0;
    gembed_status status = sized_import(&tree, options, err);
    if (status == GEMBED_OK) status = count_nodes(&tree, &nodes, err);
    if (status != GEMBED_OK) return status;
    const generated_rows edges = {path, "edges", nodes - 1, child_and_parent, &tree};
    return write_graph(nodes, &edges, NULL, 1, monitor, report, err);
}

static gembed_status resolve_size(uint64_t nodes, uint64_t *edges, gembed_error *err) {
    if (nodes < 2 || nodes > MAX_NODES)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--nodes must be from 2 to %d, not %" PRIu64, MAX_NODES,
                       nodes);
    if (*edges > most_edges) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--edges is past the limit of 2^53");
    if (*edges == 0) *edges = DEFAULT_EDGES_PER_NODE * nodes;
    return GEMBED_OK;
}

static gembed_status check_quadrants(const gembed_generate_rmat_options *o, gembed_error *err) {
    const double rounding = 1e-12;
    if (!(o->a >= 0 && o->b >= 0 && o->c >= 0 && o->a + o->b + o->c <= 1 + rounding))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--a, --b and --c are chances that add up to 1 at most, not %g, %g and %g", o->a, o->b,
                       o->c);
    if (o->b + o->c == 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "with --b and --c both 0, every edge would be a loop");
    return GEMBED_OK;
}

gembed_status gembed_generate_rmat(const char *path, const gembed_generate_rmat_options *options,
                                   const gembed_monitor *monitor, gembed_generate_report *report,
                                   gembed_error *err) {
    gembed_generate_rmat_options rmat;
    gembed_generate_rmat_options_init(&rmat, sizeof rmat);
    gembed_status status = sized_import(&rmat, options, err);
    if (status == GEMBED_OK) status = resolve_size(rmat.nodes, &rmat.edges, err);
    if (status == GEMBED_OK) status = check_quadrants(&rmat, err);
    if (status != GEMBED_OK) return status;
    const rmat_law law = rmat_law_of((uint32_t)rmat.nodes, rmat.a, rmat.b, rmat.c, rmat.seed);
    const generated_rows edges = {path, "edges", rmat.edges, rmat_edge, &law};
    return write_graph(rmat.nodes, &edges, NULL, rmat.threads, monitor, report, err);
}

static gembed_status resolve_blocks(gembed_generate_sbm_options *o, gembed_error *err) {
    if (o->blocks < 1 || (uint64_t)o->blocks > o->nodes / 2)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "a block needs two nodes, so with %" PRIu64
                       " nodes --blocks must be from 1 to %" PRIu64 ", not %d",
                       o->nodes, o->nodes / 2, o->blocks);
    if (isnan(o->mixing)) o->mixing = o->blocks == 1 ? 0 : 0.1;
    if (o->mixing < 0 || o->mixing > 1)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--mixing must be from 0 to 1, not %g", o->mixing);
    if (o->blocks == 1 && o->mixing > 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--mixing needs two --blocks or more");
    return GEMBED_OK;
}

gembed_status gembed_generate_sbm(const char *path, const gembed_generate_sbm_options *options,
                                  const gembed_monitor *monitor, gembed_generate_report *report,
                                  gembed_error *err) {
    gembed_generate_sbm_options sbm;
    gembed_generate_sbm_options_init(&sbm, sizeof sbm);
    gembed_status status = sized_import(&sbm, options, err);
    if (status == GEMBED_OK) status = resolve_size(sbm.nodes, &sbm.edges, err);
    if (status == GEMBED_OK) status = resolve_blocks(&sbm, err);
    if (status != GEMBED_OK) return status;
    const sbm_law law = sbm_law_of((uint32_t)sbm.nodes, (uint32_t)sbm.blocks, sbm.mixing, sbm.seed);
    const generated_rows edges = {path, "edges", sbm.edges, sbm_edge, &law};
    const generated_rows labels = {sbm.labels, "labels", sbm.nodes, sbm_label, &law};
    return write_graph(sbm.nodes, &edges, sbm.labels ? &labels : NULL, sbm.threads, monitor, report, err);
}
