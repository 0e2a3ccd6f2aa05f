#include "model/placer.h"

#include <math.h>
#include <stdlib.h>

#include "common/random.h"
#include "gembed/hierarchy.h"
#include "model/coordinates.h"

void placer_text(const term_placer *placer, feature_row row, float *text) {
    const uint32_t width = placer_width(placer);
    double sums[GEMBED_MAX_DIM] = {0}, largest = 0;
    for (uint32_t i = 0; i < row.count; i++) largest = fmax(largest, fabs(row.values[i]));
    for (uint32_t i = 0; largest > 0 && i < row.count; i++) {
        const uint32_t column = row.indices ? row.indices[i] : i;
        const uint64_t hash = scramble((column + 1) * GOLDEN_STRIDE);
        const double value = row.values[i] / largest; /* so that no square overflows */
        if (column < width)
            sums[column] += value;
        else if (column < placer->columns)
            sums[hash % width] += hash >> 63 ? value : -value;
    }
    set_length(sums, width, 1);
    for (uint32_t i = 0; i < width; i++) text[i] = (float)sums[i];
}

void placer_free(term_placer *placer) {
    if (!placer) return;
    free(placer->column_names.text);
    free(placer->texts);
    free(placer->edges);
    free(placer);
}

bool gembed_model_has_placer(const gembed_model *model) {
    return model->placer != NULL;
}
