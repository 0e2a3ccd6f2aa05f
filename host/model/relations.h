/* What a model of triples has beside its rows: a bias for each node, and two maps for each relation. */
#ifndef GEMBED_MODEL_RELATIONS_H
#define GEMBED_MODEL_RELATIONS_H

#include "common/relation_maps.h"
#include "data/graph.h"
#include "gembed/relations.h"
#include "model/model.h"

static inline uint32_t map_of(uint64_t relation, gembed_triple_end end) {
    return 2 * (uint32_t)relation + (end == GEMBED_HEADS);
}

static inline float *model_map(const gembed_model *model, uint32_t map) {
    return model->maps + (size_t)map * MAP_ROWS * model->width;
}

/* Gives the model a copy of these names, with zeroed maps. */
gembed_status model_add_relations(gembed_model *model, const name_table *relations, gembed_error *err);

/* Whether the biases and the maps are finite, and the maps keep to the space. */
bool relations_are_sound(const gembed_model *model);

/* Where a map takes a node. */
void model_mapped_row(const gembed_model *model, uint32_t map, uint32_t node, float *query);

/* Of a node as the answer to such a query. */
double model_answer_score(const gembed_model *model, const float *query, uint32_t node);

/* For a job that has no use for relations. */
gembed_status model_refuse_relations(const gembed_model *model, const char *job, gembed_error *err);

/* The same for a model and a graph, which may be NULL. */
gembed_status refuse_triples(const gembed_model *model, const gembed_graph *graph, const char *job,
                             gembed_error *err);

/* Refuses a model or a graph without relations. `graph` may be NULL. */
gembed_status model_require_triples(const gembed_model *model, const gembed_graph *graph, gembed_error *err);

#endif
