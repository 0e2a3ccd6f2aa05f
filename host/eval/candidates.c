#include "eval/candidates.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "data/graph.h"
#include "model/derive.h"
#include "model/node_names.h"

/* Marks the rows from node `first` on, and those that `known` lacks. Returns how many. */
static uint32_t mark_rows(const unseen_nodes *unseen, const name_table *rows, uint32_t view, uint32_t first,
                          const gembed_graph *known) {
    uint32_t count = 0;
    for (uint32_t row = 0; row < rows->count; row++) {
        const uint32_t node = (uint32_t)model_find_in_view(unseen->model, view, name_table_name(rows, row));
        unseen->tested[node] =
            node >= first || (known && model_node_among(unseen->model, node, &known->names) < 0);
        count += unseen->tested[node];
    }
    return count;
}

gembed_status unseen_nodes_find(const gembed_model *model, const gembed_features *features, int32_t view,
                                const gembed_graph *known, int32_t threads, const gembed_monitor *monitor,
                                unseen_nodes *unseen, gembed_error *err) {
    const gembed_embed_options options = {sizeof options, view, threads, .append = true};
    gembed_embed_report report = {.struct_size = sizeof report};
    const gembed_status status =
        gembed_embed(model, features, &options, monitor, &unseen->model, &report, err);
    if (status != GEMBED_OK) return status;
    unseen->tested = allocate_zeroed(unseen->model->names.count, sizeof *unseen->tested);
    if (!unseen->tested) return OUT_OF_MEMORY(err, "the new nodes");
    const uint32_t count = mark_rows(unseen, &features->names, report.view, model->names.count, known);
    if (count == 0) {
        mark_rows(unseen, &features->names, report.view, 0, NULL);
        monitor_note(monitor, "warning: no row of %s is new to the model, so all are tested%s",
                     features->label,
                     known ? "" : "; with the training edges as --known, only those without one would be");
    } else if (report.new_nodes < report.rows) {
        monitor_note(monitor, "testing the %" PRIu32 " rows that are new to the model%s", count,
                     known ? " or have no known edge" : "");
    }
    return GEMBED_OK;
}

void unseen_nodes_free(unseen_nodes *unseen) {
    gembed_model_free(unseen->model);
    free(unseen->tested);
    *unseen = (unseen_nodes){0};
}

typedef uint32_t node_class(const void *nodes, uint64_t node);

static uint32_t side_of_model_node(const void *model, uint64_t node) {
    return side_of_node(&((const gembed_model *)model)->names, (uint32_t)node);
}

static uint32_t view_of_node(const void *model, uint64_t node) {
    return gembed_model_node_view(model, node);
}

static uint32_t is_marked(const void *marked, uint64_t node) {
    return ((const bool *)marked)[node];
}

static gembed_status narrow(const void *nodes, node_class *class_of, uint32_t wanted, rank_job *job,
                            candidate_set *set, gembed_error *err) {
    size_t members = 0;
    for (uint32_t node = 0; node < job->node_count; node++) members += class_of(nodes, node) == wanted;
    *set = (candidate_set){allocate(members, sizeof *set->nodes),
                           allocate(job->node_count, sizeof *set->places)};
    if (!set->nodes || !set->places) return OUT_OF_MEMORY(err, "the candidates");
    uint32_t count = 0;
    for (uint32_t node = 0; node < job->node_count; node++) {
        set->places[node] = class_of(nodes, node) == wanted ? (int32_t)count : -1;
        if (set->places[node] >= 0) set->nodes[count++] = node;
    }
    job->node_count = count;
    job->members = set->nodes;
    return GEMBED_OK;
}

gembed_status candidates_narrow(const gembed_model *model, int32_t view, const char *option, rank_job *job,
                                candidate_set *set, gembed_error *err) {
    if (view == GEMBED_DEFAULT) return GEMBED_OK;
    const gembed_status status = model_require_view(model, view, option, err);
    return status == GEMBED_OK ? narrow(model, view_of_node, (uint32_t)view, job, set, err) : status;
}

gembed_status candidates_of_marked(const bool *marked, rank_job *job, candidate_set *set, gembed_error *err) {
    return narrow(marked, is_marked, true, job, set, err);
}

gembed_status candidates_of_side(const gembed_model *model, graph_side which, rank_job *job,
                                 candidate_set *set, gembed_error *err) {
    return narrow(model, side_of_model_node, which, job, set, err);
}

void candidates_free(candidate_set *set) {
    free(set->nodes);
    free(set->places);
    *set = (candidate_set){0};
}
