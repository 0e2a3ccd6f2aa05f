#include "select/candidates.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "methods/sgd/defaults.h"
#include "methods/sgd/options.h"

static const gembed_space default_spaces[] = {GEMBED_SPACE_HYPERBOLIC, GEMBED_SPACE_EUCLIDEAN,
                                              GEMBED_SPACE_SPHERE, GEMBED_SPACE_SIPS};
static const gembed_space preset_space = GEMBED_SPACE_INNER;
static const int32_t default_dims[] = {2, 5, 10, 20, 50, 128};
enum { RELEASED_SPACES = 3, RELEASED_DIMS = 5, DEFAULT_RADII = 2 };
static const double largest_fraction = 0.4;

void gembed_select_options_init(gembed_select_options *options, size_t size) {
    const gembed_select_options defaults = {
        .struct_size = sizeof defaults, .budget = 600, .fraction = 0.1, .queries = 5000};
    sized_init(options, size, &defaults);
}

/* For checks that hold for every candidate. Only some can take a weight decay. */
static gembed_train_options without_decay(gembed_train_options options) {
    options.weight_decay = (double)NAN;
    return options;
}

static gembed_status import_training(const gembed_train_options *theirs, gembed_train_options *train,
                                     gembed_error *err) {
    gembed_train_options defaults;
    gembed_train_options_init(&defaults, sizeof defaults);
    *train = defaults;
    gembed_status status = sized_import(train, theirs, err);
    if (status != GEMBED_OK) return status;
    if (train->init)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "select cannot start from a model, which may have seen the held-out edges");
    gembed_train_options_task(&defaults, train->task, NULL);
    if (train->preset != GEMBED_PRESET_NONE && train->preset != defaults.preset)
        return FAILURE(
            err, GEMBED_ERROR_ARGUMENT,
            "select cannot take a preset, which fixes the space, dimension and radius; give its other "
            "options one by one");
    train->space = defaults.space;
    train->dim = defaults.dim;
    train->radius = defaults.radius;
    const gembed_train_options shared = without_decay(*train);
    return gembed_train_options_check(&shared, err);
}

gembed_status select_request_import(const gembed_select_options *theirs, select_request *request,
                                    gembed_error *err) {
    gembed_select_options *o = &request->options;
    request->first_release = false;
    gembed_select_options_init(o, sizeof *o);
    gembed_status status = sized_import(o, theirs, err);
    if (status == GEMBED_OK) status = import_training(o->train, &request->train, err);
    if (status != GEMBED_OK) return status;
    o->train = NULL;
    if (request->train.relations)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "select does not work with --relations");
    if (!(o->budget > 0)) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--budget must be above 0");
    if (request->train.deterministic && isfinite(o->budget))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--deterministic needs --budget inf, since a budget lets the clock change the result");
    if (!(o->fraction > 0 && o->fraction <= largest_fraction))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--fraction must be above 0 and up to 0.4");
    if (o->queries == 1)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--queries must be at least 2, to give an uncertainty");
    if ((o->space_count && !o->spaces) || (o->dim_count && !o->dims) || (o->radius_count && !o->radii))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "a list of candidates has a count but is NULL");
    if (o->space_count == 0 && request->train.preset != GEMBED_PRESET_NONE) { /* the task's */
        o->spaces = &preset_space;
        o->space_count = 1;
    }
    if (o->space_count == 0) {
        o->spaces = default_spaces;
        o->space_count = sizeof default_spaces / sizeof *default_spaces;
    }
    if (o->dim_count == 0) {
        o->dims = default_dims;
        o->dim_count = sizeof default_dims / sizeof *default_dims;
    }
    return GEMBED_OK;
}

select_request as_first_released(select_request request) {
    if (request.options.spaces == default_spaces) request.options.space_count = RELEASED_SPACES;
    if (request.options.dims == default_dims) request.options.dim_count = RELEASED_DIMS;
    request.first_release = true;
    return request;
}

gembed_train_options options_of_candidate(const gembed_train_options *shared,
                                          const gembed_candidate *candidate) {
    gembed_train_options options = *shared;
    options.space = candidate->space;
    options.dim = candidate->dim;
    options.radius = candidate->radius;
    return options;
}

void clear_scores(gembed_candidate *candidate) {
    candidate->map = candidate->map_error = candidate->auc = (double)NAN;
    candidate->behind = candidate->behind_error = (double)NAN;
    candidate->train_map = candidate->map_gap = (double)NAN;
}

/* The radius that training uses when it is given this one, or NaN. */
static double trained_radius(gembed_train_options options, double radius) {
    options.radius = radius;
    train_resolve_defaults(&options, &(gembed_graph_info){.edges = 1});
    return options.radius;
}

/* The default radii are the space's own and half of it, to one decimal. */
static double listed_radius(const select_request *request, const gembed_train_options *in_space,
                            size_t index) {
    if (request->options.radius_count) return request->options.radii[index];
    const double own = trained_radius(*in_space, (double)NAN);
    return index == 0 ? own : round(5 * own) / 10;
}

static gembed_status enter(gembed_selection *selection, const gembed_train_options *options,
                           gembed_error *err) {
    for (uint64_t i = 0; i < selection->info.candidates; i++) {
        const gembed_candidate *other = &selection->candidates[i].shown;
        if (other->space == options->space && other->dim == options->dim && other->radius == options->radius)
            return GEMBED_OK;
    }
    if (selection->info.candidates == GEMBED_MAX_CANDIDATES)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--space, --dim and --radius make more than %d candidates; shorten a list",
                       GEMBED_MAX_CANDIDATES);
    gembed_candidate *added = &selection->candidates[selection->info.candidates++].shown;
    *added = (gembed_candidate){.struct_size = sizeof *added,
                                .space = options->space,
                                .dim = options->dim,
                                .radius = options->radius};
    clear_scores(added);
    return GEMBED_OK;
}

static gembed_status enter_dims(gembed_selection *selection, const gembed_select_options *lists,
                                gembed_train_options options, gembed_error *err) {
    gembed_train_options checked;
    gembed_status status = GEMBED_OK;
    for (size_t i = 0; status == GEMBED_OK && i < lists->dim_count; i++) {
        options.dim = lists->dims[i];
        status = train_options_import(&options, &checked, err);
        if (status == GEMBED_OK) status = enter(selection, &options, err);
    }
    return status;
}

/* A radius that flat space takes and this one does not, or that rules out the weight decay, is left out, with
 * the reason in `refusal`. */
static gembed_status enter_space(gembed_selection *selection, const select_request *request,
                                 gembed_space space, const gembed_monitor *monitor, gembed_error *refusal,
                                 gembed_error *err) {
    gembed_train_options options = request->train, flat = without_decay(request->train), checked;
    options.space = flat.space = space;
    gembed_status status = train_options_import(&flat, &checked, err);
    flat.space = GEMBED_SPACE_EUCLIDEAN;
    const size_t radii = request->options.radius_count ? request->options.radius_count : DEFAULT_RADII;
    for (size_t i = 0; status == GEMBED_OK && i < radii; i++) {
        const double listed = flat.radius = options.radius = listed_radius(request, &options, i);
        status = train_options_import(&flat, &checked, err);
        if (status != GEMBED_OK) break;
        if (train_options_import(&options, &checked, refusal) != GEMBED_OK) {
            monitor_note(monitor, "leaving out %s with radius %g: %s", gembed_space_name(space), listed,
                         refusal->message);
            continue;
        }
        options.radius = trained_radius(options, listed);
        if (options.radius < listed)
            monitor_note(monitor, "radius %g takes in the whole sphere, which is tried once", listed);
        status = enter_dims(selection, &request->options, options, err);
    }
    return status;
}

gembed_status selection_create(const select_request *request, const gembed_monitor *monitor,
                               gembed_selection **selection, gembed_error *err) {
    gembed_selection *made = *selection = allocate_zeroed(1, sizeof *made);
    if (made) made->candidates = allocate_zeroed(GEMBED_MAX_CANDIDATES, sizeof *made->candidates);
    if (!made || !made->candidates) return OUT_OF_MEMORY(err, "the candidates");
    made->info.struct_size = sizeof made->info;
    gembed_error refusal = {""};
    gembed_status status = GEMBED_OK;
    for (size_t i = 0; status == GEMBED_OK && i < request->options.space_count; i++)
        status = enter_space(made, request, request->options.spaces[i], monitor, &refusal, err);
    if (status == GEMBED_OK && made->info.candidates == 0)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s", refusal.message);
    return status;
}

gembed_status gembed_select_options_check(const gembed_select_options *options, gembed_error *err) {
    select_request request;
    gembed_selection *selection = NULL;
    gembed_status status = select_request_import(options, &request, err);
    if (status == GEMBED_OK) status = selection_create(&request, NULL, &selection, err);
    gembed_selection_free(selection);
    return status;
}

void gembed_selection_describe(const gembed_selection *selection, gembed_selection_info *info) {
    sized_export(info, &selection->info);
}

bool gembed_selection_candidate(const gembed_selection *selection, uint64_t place,
                                gembed_candidate *candidate) {
    if (place >= selection->info.candidates) return false;
    sized_export(candidate, &selection->candidates[place].shown);
    return true;
}

void gembed_selection_free(gembed_selection *selection) {
    if (!selection) return;
    for (uint64_t i = 0; i < selection->info.candidates; i++) free(selection->candidates[i].precisions);
    free(selection->candidates);
    free(selection);
}
