/* The maps of relations during a run: their records, which common/relation_maps.h lays out. */
#ifndef GEMBED_METHODS_SGD_RELATION_FIT_H
#define GEMBED_METHODS_SGD_RELATION_FIT_H

#include "comm/comm.h"
#include "data/graph.h"
#include "model/model.h"

/* A zeroed one stands for a run without relations, and is safe to free. */
typedef struct {
    float *records;
    size_t count;          /* of their floats */
    const uint64_t *sizes; /* of the relations */
} relation_fit;

/* Gives the model its relations. Their maps start as those of `earlier`, which may be NULL, or else at
 * random. */
gembed_status relations_start(const gembed_graph *graph, const gembed_model *earlier, gembed_model *model,
                              gembed_error *err);

/* From the model's maps, if it has any. */
gembed_status relation_fit_open(relation_fit *fit, const gembed_graph *graph, const gembed_model *model,
                                gembed_error *err);

/* Brings the model's maps up to date. */
/* Whether a run that starts from this model lacks most of its triples. */
bool lacks_earlier_triples(const gembed_graph *graph, const gembed_model *earlier);

/* Such a run draws a new node as an answer far more often than the whole graph would, and nothing holds its
 * bias down. So no new node may end with a higher one than the earlier nodes' mean. */
void relations_cap_new_biases(const gembed_model *earlier, gembed_model *model);

void relation_fit_store(const relation_fit *fit, gembed_model *model);

/* Each rank has moved its own copy of the maps, and gets the mean of all. */
gembed_status relation_fit_average(const relation_fit *fit, comm *ranks, gembed_error *err);

void relation_fit_free(relation_fit *fit);

#endif
