#include "model/ranker.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/sized.h"
#include "model/model.h"

float ranker_score(const ranker_weights *weights, uint32_t count, const float *signals,
                   float units[RANKER_UNITS]) {
    float sums[RANKER_UNITS], score = weights->input[count][RANKER_UNITS];
    for (int unit = 0; unit < RANKER_UNITS; unit++) sums[unit] = weights->input[count][unit];
    for (uint32_t i = 0; i < count; i++) {
#pragma omp simd
        for (int unit = 0; unit < RANKER_UNITS; unit++) sums[unit] += signals[i] * weights->input[i][unit];
        score += signals[i] * weights->input[i][RANKER_UNITS];
    }
    for (int unit = 0; unit < RANKER_UNITS; unit++) {
        units[unit] = sums[unit] > 0 ? sums[unit] : 0;
        score += units[unit] * weights->output[unit];
    }
    return score;
}

link_ranker *ranker_copy(const link_ranker *ranker) {
    link_ranker *copy = allocate(1, sizeof *copy);
    edge_ends *withheld = copy ? allocate(ranker->withheld_count, sizeof *withheld) : NULL;
    if (!withheld) {
        free(copy);
        return NULL;
    }
    *copy = *ranker;
    copy->withheld = withheld;
    if (ranker->withheld_count) memcpy(withheld, ranker->withheld, ranker->withheld_count * sizeof *withheld);
    return copy;
}

void ranker_free(link_ranker *ranker) {
    if (ranker) free(ranker->withheld);
    free(ranker);
}

bool gembed_model_has_ranker(const gembed_model *model) {
    return model->ranker != NULL;
}

const char *gembed_model_baseline_name(const gembed_model *model) {
    return model_has_two_sides(model) ? "three_step_walk" : "adamic_adar";
}

bool gembed_model_held_out(const gembed_model *model, gembed_held_out *held_out) {
    gembed_held_out ours = model->held_out;
    if (ours.edges == 0) return false;
    ours.struct_size = sizeof ours;
    ours.guarantee = model->options.guarantee;
    sized_export(held_out, &ours);
    return true;
}
