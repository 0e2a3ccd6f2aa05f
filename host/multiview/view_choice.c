#include "multiview/view_choice.h"

#include <inttypes.h>

#include "base/error.h"
#include "model/view_names.h"

static uint32_t inputs_of(const gembed_model *model, uint32_t view) {
    return model->encoders[view - 1].layers[0].inputs;
}

/* Sparse rows do not tell their width, but a view that was centred had dense ones. */
static bool suits(const gembed_model *model, uint32_t view, const feature_matrix *matrix) {
    return matrix->offsets ? !model->encoders[view - 1].shift : inputs_of(model, view) == matrix->columns;
}

static bool has_most_names(const gembed_model *model, uint32_t view, const name_table *names) {
    uint64_t found = 0;
    for (uint32_t row = 0; row < names->count; row++)
        found += model_find_in_view(model, view, name_table_name(names, row)) >= 0;
    return 2 * found > names->count;
}

static gembed_status infer_view(const gembed_model *model, const gembed_features *features, uint32_t *view,
                                gembed_error *err) {
    uint32_t suited = 0, named = 0, by_names = 0;
    char widths[GEMBED_MAX_VIEWS * sizeof ", 4294967295"];
    for (uint32_t each = 1, used = 0; each <= model->info.views; each++) {
        used += snprintf(widths + used, sizeof widths - used, "%s%" PRIu32, each > 1 ? ", " : "",
                         inputs_of(model, each));
        if (!suits(model, each, &features->matrix)) continue;
        suited++;
        *view = each;
        if (!has_most_names(model, each, &features->names)) continue;
        named++;
        by_names = each;
    }
    if (named == 1) *view = by_names;
    if (suited == 1 || named == 1) return GEMBED_OK;
    if (suited == 0 && !features->matrix.offsets)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "%s: the rows have %" PRIu32 " features, and the model's views take %s",
                       features->label, features->matrix.columns, widths);
    return FAILURE(
        err, GEMBED_ERROR_ARGUMENT,
        "%s: the rows could be of several views; say which with --feature-view, from 1 to %" PRIu32,
        features->label, model->info.views);
}

gembed_status choose_view(const gembed_model *model, const gembed_features *features, int32_t asked,
                          uint32_t *view, gembed_error *err) {
    if (model->info.views == 0)
        return FAILURE(
            err, GEMBED_ERROR_INPUT,
            "the model has no encoder, so it cannot place nodes by their features; train it with --features");
    if (asked == GEMBED_DEFAULT && model->info.views > 1) return infer_view(model, features, view, err);
    *view = asked == GEMBED_DEFAULT ? 1 : (uint32_t)asked;
    if (*view < 1 || *view > model->info.views)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "the features cannot be of view %d: the model's views are 1 to %" PRIu32, asked,
                       model->info.views);
    if (features->matrix.offsets || suits(model, *view, &features->matrix)) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_INPUT,
                   "%s: the rows have %" PRIu32 " features, and view %" PRIu32 " takes %" PRIu32,
                   features->label, features->matrix.columns, *view, inputs_of(model, *view));
}
