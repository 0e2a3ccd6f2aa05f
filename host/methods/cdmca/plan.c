/* The options, and the choice of solver and device. */
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/memory_limit.h"
#include "base/sized.h"
#include "methods/cdmca/problem.h"

enum {
    DEFAULT_DIM = 10,
    MAX_SPARSE_FEATURES = 2000, /* for the dense solver to be chosen; past this, iterating is faster */
    MAX_CHOSEN_FEATURES = 20000,
    MAX_WHITENED_FEATURES = 20000, /* sparse ones; past this, whitening is slow and fits noise */
    DENSE_MATRICES = 7,            /* G and H, a copy of each, a block's eigenvectors and their workspace */
    DIAGONAL_PANELS = 6,
    ITERATIVE_PANELS = 14 /* four bases of three panels each, the start and the result */
};

static const double GPU_OPERATIONS = 5e10;
static const double GAMMA_WITH_LINKS = 0.1, DIAGONAL_GAMMA = 1;
static const double ITERATIVE_TOLERANCE = 1e-3, DIAGONAL_TOLERANCE = 0.05, TIGHT_TOLERANCE = 1e-6;

const char *gembed_solver_name(int32_t solver) {
    static const char *const names[] = {"auto", "dense", "iterative", "diagonal"};
    return (size_t)solver < sizeof names / sizeof *names ? names[solver] : NULL;
}

void gembed_cdmca_options_init(gembed_cdmca_options *options, size_t size) {
    const gembed_cdmca_options defaults = {.struct_size = sizeof defaults,
                                           .dim = GEMBED_DEFAULT,
                                           .gamma = (double)NAN,
                                           .cv_repeats = GEMBED_DEFAULT,
                                           .tolerance = (double)NAN,
                                           .iterations = 1000,
                                           .threads = GEMBED_DEFAULT,
                                           .weight_power = 1};
    sized_init(options, size, &defaults);
}

gembed_status cdmca_options_import(const gembed_cdmca_options *theirs, gembed_cdmca_options *o,
                                   gembed_error *err) {
    gembed_cdmca_options_init(o, sizeof *o);
    const gembed_status status = sized_import(o, theirs, err);
    if (status != GEMBED_OK) return status;
    if (o->dim != GEMBED_DEFAULT && (o->dim < 1 || o->dim > GEMBED_MAX_DIM))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--dim must be from 1 to %d", GEMBED_MAX_DIM);
    if (o->gamma < 0 || o->gamma > GEMBED_MAX_GAMMA)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--gamma must be cv or from 0 to %d", GEMBED_MAX_GAMMA);
    const char *fault = NULL;
    if (!gembed_solver_name(o->solver)) fault = "--solver must be auto, dense, iterative or diagonal";
    if (o->cross_validate && !isnan(o->gamma)) fault = "--gamma cannot be both cv and a number";
    if (o->cv_repeats != GEMBED_DEFAULT && o->cv_repeats < 1) fault = "--cv-repeats must be at least 1";
    if (o->cv_repeats != GEMBED_DEFAULT && !o->cross_validate) fault = "--cv-repeats needs --gamma cv";
    if (o->weight_power == 0) o->weight_power = 1;
    if (!(o->weight_power > 0 && o->weight_power <= 1))
        fault = "--weight-power must be above 0 and at most 1";
    if (o->tolerance < 1e-10 || o->tolerance > 1) fault = "--tolerance must be from 1e-10 to 1";
    if (o->iterations < 1) fault = "--iterations must be at least 1";
    return fault ? FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s", fault) : GEMBED_OK;
}

gembed_status gembed_cdmca_options_check(const gembed_cdmca_options *options, gembed_error *err) {
    gembed_cdmca_options ours;
    device unused;
    const gembed_status status = cdmca_options_import(options, &ours, err);
    return status == GEMBED_OK ? device_choose(ours.device, ours.threads, false, NULL, &unused, err) : status;
}

typedef struct {
    uint32_t nodes, features, sparse_features;
    uint32_t mixed_features; /* of the views that are not one-hot */
    double values, arcs;
} problem_size;

static problem_size measure(const cdmca_problem *problem) {
    const view_blocks *blocks = &problem->blocks;
    problem_size size = {.nodes = blocks->first_node[blocks->count],
                         .features = blocks->first_column[blocks->count],
                         .arcs = (double)adjacency_arc_count(&problem->views.links->arcs)};
    for (uint32_t view = 0; view < blocks->count; view++) {
        if (blocks->features[view]->offsets) size.sparse_features += blocks->features[view]->columns;
        if (!matrix_is_one_hot(blocks->features[view]))
            size.mixed_features += blocks->features[view]->columns;
        size.values += (double)matrix_value_count(blocks->features[view]);
    }
    return size;
}

static double bytes_needed(const cdmca_problem *problem, problem_size size, bool dense) {
    const double features = size.features,
                 width = fmax(iterative_width(problem->wanted), diagonal_width(problem->wanted));
    const double solver =
        dense ? DENSE_MATRICES * features * features
              : (problem->options.solver == GEMBED_SOLVER_DIAGONAL ? DIAGONAL_PANELS : ITERATIVE_PANELS) *
                    features * width;
    return sizeof(double) * (solver + 3 * width * size.nodes + 3 * size.values + 2 * size.arcs);
}

static bool dense_is_better(const cdmca_problem *problem, problem_size size) {
    const bool few = size.sparse_features <= MAX_SPARSE_FEATURES || size.features <= 20 * problem->wanted;
    return few && size.features <= MAX_CHOSEN_FEATURES &&
           bytes_needed(problem, size, true) <= (double)memory_limit();
}

static gembed_solver choose_solver(const cdmca_problem *problem, problem_size size) {
    if (dense_is_better(problem, size)) return GEMBED_SOLVER_DENSE;
    const bool is_wide = size.sparse_features == size.features && size.mixed_features > MAX_WHITENED_FEATURES;
    return (size.mixed_features == 0 || is_wide) && !problem->first_release ? GEMBED_SOLVER_DIAGONAL
                                                                            : GEMBED_SOLVER_ITERATIVE;
}

static gembed_status check_fit(const cdmca_problem *problem, problem_size size, const device *on,
                               gembed_error *err) {
    const bool dense = problem->options.solver == GEMBED_SOLVER_DENSE;
    if (dense && size.features > GEMBED_MAX_DENSE_FEATURES)
        return FAILURE(
            err, GEMBED_ERROR_INPUT,
            "the dense solver takes at most %d features in all, and there are %u; use --solver iterative",
            GEMBED_MAX_DENSE_FEATURES, size.features);
    const double needed = bytes_needed(problem, size, dense);
    const char *job = dense                                               ? "the dense solver"
                      : problem->options.solver == GEMBED_SOLVER_DIAGONAL ? "the diagonal solver"
                                                                          : "the iterative solver";
    const char *advice = dense ? "use --solver iterative" : "use a smaller --dim";
    uint64_t available = memory_available();
    if ((dense || !on->is_gpu) && needed > (double)available)
        return memory_shortfall(job, needed, available, "memory", advice, err);
    if (!on->is_gpu) return GEMBED_OK;
    const gembed_status status = device_free_memory(on, &available, err);
    if (status != GEMBED_OK || needed <= (double)available) return status;
    return memory_shortfall(job, needed, available, "GPU memory", advice, err);
}

gembed_status cdmca_plan(cdmca_problem *problem, gembed_error *err) {
    gembed_cdmca_options *options = &problem->options;
    const problem_size size = measure(problem);
    if (size.features > INT32_MAX)
        return FAILURE(err, GEMBED_ERROR_INPUT, "there are more than %d features in all", INT32_MAX);
    problem->wanted = lesser(options->dim == GEMBED_DEFAULT ? DEFAULT_DIM : options->dim, size.features);
    if (options->solver == GEMBED_SOLVER_AUTO) options->solver = choose_solver(problem, size);
    const bool dense = options->solver == GEMBED_SOLVER_DENSE,
               diagonal = options->solver == GEMBED_SOLVER_DIAGONAL;
    problem->exact = !diagonal || size.mixed_features == 0;
    if (isnan(options->gamma))
        options->gamma = diagonal ? DIAGONAL_GAMMA : problem->has_links ? GAMMA_WITH_LINKS : 0;
    if (isnan(options->tolerance))
        options->tolerance = problem->first_release || size.features <= MAX_SPARSE_FEATURES ? TIGHT_TOLERANCE
                             : diagonal ? DIAGONAL_TOLERANCE
                                        : ITERATIVE_TOLERANCE;
    problem->width = diagonal ? diagonal_width(problem->wanted) : iterative_width(problem->wanted);
    /* Wide products form G and H faster, as long as a panel over the nodes stays within 128 MiB. */
    const uint32_t roomy = lesser(lesser(256, size.features), (1U << 24) / size.nodes);
    if (dense && roomy > problem->width) problem->width = roomy;
    if (options->cross_validate && options->cv_repeats == GEMBED_DEFAULT)
        options->cv_repeats = dense && size.features <= 500 && size.values <= 1e7 ? 30 : 3;
    return GEMBED_OK;
}

run_identity cdmca_identity(const cdmca_problem *problem) {
    const gembed_cdmca_options *options = &problem->options;
    run_identity run = identity_of("cdmca");
    view_set_identify(&problem->views, &run);
    if (options->dim != GEMBED_DEFAULT) identity_add(&run, "--dim", "%" PRId32, options->dim);
    if (options->cross_validate) {
        identity_add(&run, "--gamma", "cv");
        identity_add(&run, "--cv-repeats", "%" PRId32, options->cv_repeats);
    } else {
        identity_add(&run, "--gamma", "%.15g", options->gamma);
    }
    identity_add(&run, "--solver", "%s", gembed_solver_name(options->solver));
    identity_add(&run, "--tolerance", "%.15g", options->tolerance);
    identity_add(&run, "--iterations", "%" PRId32, options->iterations);
    identity_add(&run, "--seed", "%" PRIu64, options->seed);
    if (options->deterministic) identity_add(&run, "--deterministic", "true");
    return run;
}

gembed_status cdmca_place(const cdmca_problem *problem, device *on, gembed_error *err) {
    const gembed_cdmca_options *options = &problem->options;
    const problem_size size = measure(problem);
    const bool dense = options->solver == GEMBED_SOLVER_DENSE;
    const double features = size.features, width = problem->width;
    const double operations = dense ? features * (4 * features * features + 4 * size.values)
                                    : 30 * width * (80 * features * width + 6 * size.values + 2 * size.arcs);
    const gembed_status status = device_choose_with(GPU_LIBRARY_SOLVER, options->device, options->threads,
                                                    operations >= GPU_OPERATIONS, problem->monitor, on, err);
    return status == GEMBED_OK ? check_fit(problem, size, on, err) : status;
}
