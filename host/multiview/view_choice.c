#include "multiview/view_choice.h"

#include <inttypes.h>

#include "base/error.h"
#include "model/view_names.h"
#include "multiview/column_match.h"

static bool has_most_names(const gembed_model *model, uint32_t view, const name_table *names) {
    uint64_t found = 0;
    for (uint32_t row = 0; row < names->count; row++)
        found += model_find_in_view(model, view, name_table_name(names, row)) >= 0;
    return 2 * found > names->count;
}

/* Sparse rows do not tell their width, but a view that was centred had dense ones. */
static gembed_status fit_views(const gembed_model *model, const gembed_features *features, column_fit *fits,
                               column_fit *best, gembed_error *err) {
    *best = COLUMNS_UNFIT;
    for (uint32_t view = 0; view < model->info.views; view++) {
        const gembed_status status = columns_fit(&model->encoders[view], features, &fits[view], err);
        if (status != GEMBED_OK) return status;
        if (features->matrix.offsets && model->encoders[view].shift) fits[view] = COLUMNS_UNFIT;
        if (fits[view] > *best) *best = fits[view];
    }
    return GEMBED_OK;
}

static gembed_status refuse_width(const gembed_model *model, const gembed_features *features,
                                  gembed_error *err) {
    char widths[GEMBED_MAX_VIEWS * sizeof ", 4294967295"];
    for (uint32_t view = 0, used = 0; view < model->info.views; view++)
        used += snprintf(widths + used, sizeof widths - used, "%s%" PRIu32, view ? ", " : "",
                         model->encoders[view].layers[0].inputs);
    return FAILURE(err, GEMBED_ERROR_INPUT,
                   "%s: the rows have %" PRIu32 " features, and the model's views take %s", features->label,
                   features->matrix.columns, widths);
}

/* A view whose columns have other names counts only if all do. Among the rest the rows' names decide, and
 * then the columns'. */
static gembed_status infer_view(const gembed_model *model, const gembed_features *features, uint32_t *view,
                                gembed_error *err) {
    column_fit fits[GEMBED_MAX_VIEWS], best;
    const gembed_status status = fit_views(model, features, fits, &best, err);
    if (status != GEMBED_OK) return status;
    if (best == COLUMNS_UNFIT && !features->matrix.offsets) return refuse_width(model, features, err);
    const column_fit least = best > COLUMNS_RENAMED ? COLUMNS_AMONG_MORE : COLUMNS_MISPLACED;
    uint32_t suited = 0, named = 0, by_names = 0;
    for (uint32_t each = 1; each <= model->info.views; each++) {
        if (fits[each - 1] < least) continue;
        if (fits[each - 1] == best || best <= COLUMNS_RENAMED) {
            suited++;
            *view = each;
        }
        if (!has_most_names(model, each, &features->names)) continue;
        named++;
        by_names = each;
    }
    if (named == 1) *view = by_names;
    if (suited == 1 || named == 1) return GEMBED_OK;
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
    return GEMBED_OK;
}
