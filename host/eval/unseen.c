#include "eval/unseen.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "graph/graph.h"
#include "model/view_names.h"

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
