#ifndef GEMBED_MODEL_MODEL_H
#define GEMBED_MODEL_MODEL_H

#include "base/mapped_file.h"
#include "base/memory.h"
#include "data/names.h"
#include "gembed/graph.h"
#include "gembed/links.h"
#include "gembed/model.h"
#include "model/encoder.h"
#include "model/placer.h"
#include "model/ranker.h"
#include "schema/spaces.h"

enum { MODEL_FORMAT_VERSION = 2 };

/* The earliest that can hold the model, so that older releases read all that they can read rightly. */
static inline uint32_t format_version_for(const gembed_train_options *options) {
    return options->relations ? 2 : 1;
}

struct gembed_model {
    name_table names;
    /* One row of `width` numbers for each node, as the kernels hold them: half-space rows (h, z...) in
     * hyperbolic space, unit vectors with the pole first on the sphere, plain coordinates otherwise. */
    float *rows;
    float *context; /* NULL, or as many rows again, which stand for the nodes as targets */
    uint32_t width;
    float *lambda;                /* with `wips`, a weight for each coordinate; else NULL */
    uint8_t *node_views;          /* NULL, or each node's view from 1, and 0 for a node in none */
    view_encoder *encoders;       /* `info.views` of them */
    double *eigenvalues;          /* of CDMCA, one for each coordinate; else NULL */
    double gamma;                 /* with the eigenvalues */
    link_ranker *ranker;          /* NULL without one */
    uint8_t *roots;               /* NULL, or after a closure a bit for each node that had no parent */
    term_placer *placer;          /* NULL without one */
    name_table relations;         /* these three are empty or NULL without relations; see model/relations.h */
    float *maps;                  /* two for each relation, unpadded */
    float *biases;                /* one for each node */
    gembed_held_out held_out;     /* of the ranker; zeroed if it has not been measured */
    gembed_train_options options; /* every default resolved; those on how the work is run are left default */
    gembed_model_info info;
    uint64_t run_checksum; /* of the finished run that made it, as it is; else 0 */
    mapped_file file;      /* where `rows` and `context` may lie; they are then read-only */
};

/* With the default resolved; 0 in every space but `ipds`. */
static inline int32_t negative_dims_of(const gembed_train_options *options) {
    if (!traits_of(options->space)->indefinite) return 0;
    return options->negative_dims == GEMBED_DEFAULT ? options->dim / 2 : options->negative_dims;
}

/* At least this many edges have shaped it. */
static inline uint64_t model_edges_seen(const gembed_model *model) {
    return model->info.earlier_edges ? model->info.earlier_edges : model->info.edges;
}

static inline const float *model_row(const gembed_model *model, uint32_t node) {
    return model->rows + (size_t)node * model->width;
}

/* The rows that a link's target is scored by. */
static inline const float *model_target_rows(const gembed_model *model) {
    return model->context ? model->context : model->rows;
}

static inline const float *model_target_row(const gembed_model *model, uint32_t node) {
    return model_target_rows(model) + (size_t)node * model->width;
}

/* A model with a copy of `names` and zeroed rows. The caller fills the rows and `samples`, and records the
 * graph. */
gembed_status model_create(const name_table *names, const gembed_train_options *options, gembed_model **model,
                           gembed_error *err);

/* All that a model keeps of the graph that it is trained on, and of how that was read. */
void model_record_graph(gembed_model *model, const gembed_graph_info *graph, uint64_t checksum);

/* `sips`, `ipds` and `wips` are one bilinear form: the sum over the coordinates of weight x y + bias (x +
 * y). */

/* 1 for the last coordinate of `sips`, and otherwise 0. */
static inline float bilinear_bias(const gembed_model *model, uint32_t coordinate) {
    return traits_of(model->options.space)->biased && coordinate + 1 == model->width ? 1.0f : 0.0f;
}

static inline float bilinear_weight(const gembed_model *model, uint32_t coordinate) {
    if (model->lambda) return model->lambda[coordinate];
    if (coordinate + (uint32_t)model->options.negative_dims >= model->width) return -1.0f;
    return 1.0f - bilinear_bias(model, coordinate);
}

/* The largest size of a weight. */
double bilinear_largest_weight(const gembed_model *model);

double bilinear_similarity(const gembed_model *model, const float *x, const float *y);

/* Writes what a ranking takes for the query `row`, which `query` may be. With `sips` and `ipds`, its inner
 * product with a row is their similarity, less the query's own bias. Otherwise it is a copy: lambda would
 * round it, and so goes in the job. */
void model_query_row(const gembed_model *model, const float *row, float *query);

/* Before a result takes a file's place: fails if the model is mapped, and its file has been written to. */
gembed_status model_check_unchanged(const gembed_model *model, gembed_error *err);

/* Fails with `on_fault` at the first row, of either table, that is no point of the model's space. `label`
 * starts the message. */
gembed_status model_check_rows(const gembed_model *model, const char *label, gembed_status on_fault,
                               gembed_error *err);

/* The same for input whose numbers are known to be finite. */
gembed_status model_check_finite_rows(const gembed_model *model, const char *label, gembed_error *err);

/* Whether links join only left-hand nodes to right-hand ones. Views have their own rule. */
static inline bool model_has_two_sides(const gembed_model *model) {
    return model->info.bipartite && model->info.views == 0;
}

static inline bool is_known_root(const gembed_model *model, uint64_t node) {
    return model->roots && bit_is_set(model->roots, node);
}

#endif
