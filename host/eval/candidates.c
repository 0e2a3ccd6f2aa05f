#include "eval/candidates.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "model/derive.h"

typedef uint32_t node_class(const gembed_model *model, uint32_t node);

static uint32_t view_of(const gembed_model *model, uint32_t node) {
    return gembed_model_node_view(model, node);
}

static uint32_t side_of_model_node(const gembed_model *model, uint32_t node) {
    return side_of_node(&model->names, node);
}

static gembed_status narrow(const gembed_model *model, node_class *class_of, uint32_t wanted, rank_job *job,
                            candidate_set *set, gembed_error *err) {
    size_t members = 0;
    for (uint32_t node = 0; node < job->node_count; node++) members += class_of(model, node) == wanted;
    const size_t width = job->width;
    *set =
        (candidate_set){allocate(members, sizeof *set->nodes), allocate(job->node_count, sizeof *set->places),
                        allocate_table(members, width * sizeof *set->rows)};
    if (!set->nodes || !set->places || !set->rows) return OUT_OF_MEMORY(err, "the candidates");
    uint32_t count = 0;
    for (uint32_t node = 0; node < job->node_count; node++) {
        set->places[node] = class_of(model, node) == wanted ? (int32_t)count : -1;
        if (set->places[node] < 0) continue;
        memcpy(set->rows + count * width, job->rows + node * width, width * sizeof *set->rows);
        set->nodes[count++] = node;
    }
    job->node_count = count;
    job->rows = set->rows;
    return GEMBED_OK;
}

gembed_status candidates_narrow(const gembed_model *model, int32_t view, const char *option, rank_job *job,
                                candidate_set *set, gembed_error *err) {
    if (view == GEMBED_DEFAULT) return GEMBED_OK;
    const gembed_status status = model_require_view(model, view, option, err);
    return status == GEMBED_OK ? narrow(model, view_of, (uint32_t)view, job, set, err) : status;
}

gembed_status candidates_of_side(const gembed_model *model, side which, rank_job *job, candidate_set *set,
                                 gembed_error *err) {
    return narrow(model, side_of_model_node, which, job, set, err);
}

void candidates_free(candidate_set *set) {
    free(set->nodes);
    free(set->places);
    free(set->rows);
    *set = (candidate_set){0};
}
