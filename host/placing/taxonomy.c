#include "placing/taxonomy.h"

#include <stdlib.h>

#include "base/error.h"

gembed_status taxonomy_open(taxonomy *self, const name_table *names, const term_placer *placer,
                            edge_list *edges, gembed_error *err) {
    *self = (taxonomy){.count = names->count, .width = placer_width(placer), .texts = placer->texts};
    name_table copy = {0};
    gembed_status status = name_table_copy(names, &copy, err);
    if (status == GEMBED_OK) status = graph_from_edges(&copy, edges, true, &self->graph, err);
    edge_list_free(edges);
    if (status == GEMBED_OK) status = adjacency_reverse(&self->graph->arcs, &self->children, err);
    if (status != GEMBED_OK) return status;
    self->child_sums = allocate_table(self->count, self->width * sizeof(float));
    if (!self->child_sums) return OUT_OF_MEMORY(err, "the hierarchy");
    for (listed_edge edge = {.graph = self->graph}; listed_edge_next(&edge);)
        for (uint32_t i = 0; i < self->width; i++)
            self->child_sums[(size_t)edge.ends.target * self->width + i] +=
                text_of(self, edge.ends.source)[i];
    return GEMBED_OK;
}

void taxonomy_close(taxonomy *self) {
    gembed_graph_free(self->graph);
    adjacency_free(&self->children);
    free(self->child_sums);
}

gembed_model texts_as_model(const name_table *names, const float *texts, uint32_t width) {
    gembed_model model = {
        .names = *names, .rows = (float *)texts, .width = width, .info.nodes = names->count};
    gembed_train_options_init(&model.options, sizeof model.options);
    model.options.space = GEMBED_SPACE_INNER;
    model.options.dim = (int32_t)width;
    model.options.radius = 1;
    return model;
}
