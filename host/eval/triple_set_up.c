#include "eval/triple_set_up.h"

#include "base/error.h"
#include "eval/candidates.h"

gembed_status triple_rank_job(const gembed_model *model, rank_job *job, gembed_error *err) {
    double *biases = allocate(model->names.count, sizeof *biases);
    *job = model_rank_job(model, model->rows);
    job->biases = biases;
    if (!biases) return OUT_OF_MEMORY(err, "ranking");
    for (uint32_t node = 0; node < model->names.count; node++)
        biases[node] = rank_bias(job->space, model->options.temperature * (double)model->biases[node]);
    return GEMBED_OK;
}

uint64_t count_triples_in_model(const gembed_model *model, const gembed_graph *renumbered) {
    uint64_t count = 0;
    for (listed_edge triple = {.graph = renumbered}; listed_edge_next(&triple);)
        count += triple_is_in_model(model, &triple);
    return count;
}

gembed_status triples_in_model(const gembed_model *model, const gembed_graph *graph, const char *what,
                               gembed_graph **renumbered, gembed_error *err) {
    gembed_status status = model_require_triples(model, graph, err);
    if (status != GEMBED_OK || !graph) return status;
    status = graph_renumber(graph, &model->names, &model->relations, renumbered, err);
    if (status != GEMBED_OK || count_triples_in_model(model, *renumbered) > 0) return status;
    listed_edge first = {.graph = graph};
    listed_edge_next(&first);
    return FAILURE(
        err, GEMBED_ERROR_INPUT,
        "the model lacks a name in each of %s, such as the head \"%.100s\", the relation \"%.100s\" or "
        "the tail \"%.100s\"; --columns gives their order",
        what, name_table_name(&graph->names, first.ends.source),
        name_table_name(&graph->triples.relations, first.relation),
        name_table_name(&graph->names, first.ends.target));
}

answer_list answers_in_model(const gembed_model *model, const gembed_graph *renumbered, uint32_t anchor,
                             uint32_t map) {
    answer_list answers = answers_of(renumbered, anchor, map);
    while (answers.count > 0 && answers.nodes[answers.count - 1] >= model->names.count) answers.count--;
    return answers;
}
