#include "eval/candidates.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "model/derive.h"

gembed_status candidates_narrow(const gembed_model *model, int32_t view, const char *option, rank_job *job,
                                candidate_set *set, gembed_error *err) {
    if (view == GEMBED_DEFAULT) return GEMBED_OK;
    const gembed_status status = model_require_view(model, view, option, err);
    if (status != GEMBED_OK) return status;
    gembed_view_info info = {.struct_size = sizeof info};
    gembed_model_describe_view(model, (uint32_t)view, &info);
    const size_t width = job->width;
    *set = (candidate_set){allocate(info.nodes, sizeof *set->nodes),
                           allocate(job->node_count, sizeof *set->places),
                           allocate_table(info.nodes, width * sizeof *set->rows)};
    if (!set->nodes || !set->places || !set->rows) return OUT_OF_MEMORY(err, "the view's nodes");
    uint32_t count = 0;
    for (uint32_t node = 0; node < job->node_count; node++) {
        set->places[node] = gembed_model_node_view(model, node) == (uint32_t)view ? (int32_t)count : -1;
        if (set->places[node] < 0) continue;
        memcpy(set->rows + count * width, job->rows + node * width, width * sizeof *set->rows);
        set->nodes[count++] = node;
    }
    job->node_count = count;
    job->rows = set->rows;
    return GEMBED_OK;
}

void candidates_free(candidate_set *set) {
    free(set->nodes);
    free(set->places);
    free(set->rows);
    *set = (candidate_set){0};
}
