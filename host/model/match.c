#include "model/match.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "common/samplers.h"
#include "model/node_names.h"

gembed_status match_names(const gembed_model *model, const name_table *names, matched_graph *matched,
                          gembed_error *err) {
    *matched = (matched_graph){NULL, allocate(names->count, sizeof(int32_t)),
                               allocate(model->names.count, sizeof(int32_t)), 0};
    if (!matched->to_model || !matched->to_graph) return OUT_OF_MEMORY(err, "matching names");
    memset(matched->to_graph, -1, model->names.count * sizeof(int32_t));
    for (uint32_t node = 0; node < names->count; node++) {
        const char *name = name_table_name(names, node);
        const int64_t found = gembed_model_find_node(model, name);
        if (found < 0 && model_refuse_ambiguous(model, name, err) != GEMBED_OK) return GEMBED_ERROR_INPUT;
        if (found >= 0 && matched->to_graph[found] >= 0)
            return FAILURE(err, GEMBED_ERROR_INPUT,
                           "\"%.100s\" and \"%.100s\" are the same node; write it one way in a file",
                           name_table_name(names, (uint32_t)matched->to_graph[found]), name);
        matched->to_model[node] = (int32_t)found;
        if (found >= 0) matched->to_graph[found] = (int32_t)node;
        matched->unknown_nodes += found < 0;
    }
    return GEMBED_OK;
}

gembed_status match_graph(const gembed_model *model, const gembed_graph *graph, matched_graph *matched,
                          gembed_error *err) {
    const gembed_status status = match_names(model, &graph->names, matched, err);
    matched->arcs = &graph->arcs;
    return status;
}

gembed_status match_between(const gembed_model *sources, const gembed_model *targets,
                            const gembed_graph *graph, matched_graph *matched, gembed_error *err) {
    const gembed_status status = match_graph(targets, graph, matched, err);
    if (status != GEMBED_OK || sources == targets) return status;
    free(matched->to_graph);
    matched->to_graph = allocate(sources->names.count, sizeof(int32_t));
    if (!matched->to_graph) return OUT_OF_MEMORY(err, "matching names");
    for (uint32_t node = 0; node < sources->names.count; node++)
        matched->to_graph[node] = (int32_t)model_node_among(sources, node, &graph->names);
    return GEMBED_OK;
}

void matched_graph_free(matched_graph *matched) {
    free(matched->to_model);
    free(matched->to_graph);
    *matched = (matched_graph){0};
}

bool matched_has_arc(const matched_graph *matched, uint32_t source, uint32_t target) {
    const matched_targets all = matched_targets_of(matched, source);
    return all.arc < all.end &&
           sorted_contains(matched->arcs->targets + all.arc, (uint32_t)(all.end - all.arc),
                           (uint32_t)matched->to_graph[target]);
}

matched_targets matched_targets_of(const matched_graph *matched, uint32_t source) {
    const int32_t node = matched->arcs ? matched->to_graph[source] : -1;
    if (node < 0) return (matched_targets){matched, 0, 0};
    return (matched_targets){matched, matched->arcs->offsets[node], matched->arcs->offsets[node + 1]};
}

bool matched_next(matched_targets *each, uint32_t *target) {
    while (each->arc < each->end) {
        const int32_t node = each->matched->to_model[each->matched->arcs->targets[each->arc++]];
        if (node < 0) continue;
        *target = (uint32_t)node;
        return true;
    }
    return false;
}
