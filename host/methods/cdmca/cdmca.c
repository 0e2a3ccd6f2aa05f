#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "methods/cdmca/problem.h"

/* From eigenvectors to a model. */

/* The first linked node that is at least this far out, relative to the furthest, is on the positive side. The
 * furthest itself would not do: symmetric data has one on each side, and rounding would choose. */
static const double SIGN_SHARE = 0.618;

/* What gives a component the right sign, and sum m y^2 = 1. */
static double component_factor(const pencil *p, const double *points, size_t stride) {
    double squares = 0, furthest = 0;
    for (size_t node = 0; node < p->nodes; node++) {
        const double y = points[node * stride];
        squares += p->masses[node] * y * y;
        if (p->masses[node] > 0) furthest = fmax(furthest, fabs(y));
    }
    for (size_t node = 0; node < p->nodes && squares > 0; node++)
        if (p->masses[node] > 0 && fabs(points[node * stride]) >= SIGN_SHARE * furthest)
            return copysign(1 / sqrt(squares), points[node * stride]);
    return 0;
}

static gembed_status make_encoder(const pencil *p, uint32_t view, eigenpairs components,
                                  const double *factors, view_encoder *encoder, gembed_error *err) {
    const feature_matrix *features = p->blocks->features[view];
    const size_t first = p->blocks->first_column[view], dim = components.count;
    const gembed_status status = encoder_add_layer(encoder, features->columns, components.count, err);
    if (status != GEMBED_OK) return status;
    const encoder_layer *layer = &encoder->layers[0];
    double biases[GEMBED_MAX_DIM] = {0};
    for (size_t i = 0; i < features->columns; i++)
        for (size_t k = 0; k < dim; k++) {
            const float weight = layer->weights[i * dim + k] =
                (float)(components.vectors[(first + i) * dim + k] * p->scales[first + i] * factors[k]);
            if (!isfinite(weight))
                return FAILURE(err, GEMBED_ERROR_INPUT,
                               "feature %zu of view %u is too small for its weight to be stored; rescale it",
                               i + 1, view + 1);
            biases[k] -= p->means[first + i] * (double)weight;
        }
    if (features->offsets) {
        for (size_t k = 0; k < dim; k++) layer->biases[k] = (float)biases[k];
        return GEMBED_OK;
    }
    encoder->shift = allocate(features->columns, sizeof(double));
    if (!encoder->shift) return OUT_OF_MEMORY(err, "an encoder");
    memcpy(encoder->shift, p->means + first, features->columns * sizeof(double));
    return GEMBED_OK;
}

static gembed_status start_model(const cdmca_problem *problem, eigenpairs components, double gamma,
                                 gembed_model **model, gembed_error *err) {
    gembed_train_options options;
    gembed_train_options_init(&options, sizeof options);
    options.space = GEMBED_SPACE_EUCLIDEAN;
    options.dim = (int32_t)components.count;
    options.radius = (double)INFINITY;
    options.seed = problem->options.seed;
    const gembed_status status = view_set_model(&problem->views, &options, model, err);
    if (status != GEMBED_OK) return status;
    gembed_model *made = *model;
    made->info.method = GEMBED_METHOD_CDMCA;
    model_record_graph(made, &problem->views.links->info, 0);
    made->gamma = gamma;
    made->eigenvalues = allocate(components.count, sizeof(double));
    if (!made->eigenvalues) return OUT_OF_MEMORY(err, "the model");
    memcpy(made->eigenvalues, components.values, components.count * sizeof(double));
    return GEMBED_OK;
}

void cdmca_make_model(const cdmca_problem *problem, const pencil *p, eigenpairs components, double gamma,
                      gembed_model **model) {
    algebra *work = p->work;
    const size_t dim = components.count;
    double *points = algebra_host_array(work, p->nodes * dim, sizeof *points), factors[GEMBED_MAX_DIM];
    pencil_project(p, components.vectors, components.count, points);
    if (work->status == GEMBED_OK) work->status = start_model(problem, components, gamma, model, work->err);
    if (work->status != GEMBED_OK) return;
    gembed_model *made = *model;
    for (size_t k = 0; k < dim; k++) factors[k] = component_factor(p, points + k, dim);
    const uint32_t *first_node = p->blocks->first_node;
    for (uint32_t view = 0; view < made->info.views && work->status == GEMBED_OK; view++) {
        work->status = make_encoder(p, view, components, factors, &made->encoders[view], work->err);
        if (work->status == GEMBED_OK)
            work->status =
                encoder_apply(&made->encoders[view], &made->options, p->blocks->features[view],
                              problem->options.threads, made->rows + first_node[view] * dim, work->err);
    }
    for (size_t node = first_node[made->info.views]; node < p->nodes; node++)
        for (size_t k = 0; k < dim; k++)
            made->rows[node * dim + k] = (float)(points[node * dim + k] * factors[k]);
}

const double *gembed_model_eigenvalues(const gembed_model *model) {
    return model->eigenvalues;
}

double gembed_model_gamma(const gembed_model *model) {
    return model->eigenvalues ? model->gamma : (double)NAN;
}

static uint32_t find_rank(const cdmca_problem *problem, const pencil *p, dense_pencil formed) {
    uint32_t total = 0;
    for (uint32_t view = 0; view < p->blocks->count; view++) {
        const uint32_t rank = dense_rank(p, formed, view), columns = block_columns(p->blocks, view);
        total += rank;
        if (p->work->status == GEMBED_OK && rank < columns && view < problem->views.count)
            monitor_note(problem->monitor,
                         "%s: its %u features have rank %u once centred; solving on their range",
                         problem->views.features[view]->label, columns, rank);
    }
    return total;
}

static uint32_t varying_count(const pencil *p) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < p->order; i++) count += p->scales[i] > 0;
    return count;
}

static eigenpairs solve_densely(const cdmca_problem *problem, const pencil *p, double gamma,
                                gembed_cdmca_report *report) {
    const dense_pencil formed = dense_form(p, problem->monitor);
    const uint32_t rank = find_rank(problem, p, formed);
    report->rank = rank;
    /* With a ridge, G's null vectors have the eigenvalue 0, and so come before the negative ones. */
    const bool may_pass_zero = gamma > 0 && problem->options.dim != GEMBED_DEFAULT;
    return dense_solve(p, formed, gamma, problem->wanted + (may_pass_zero ? varying_count(p) - rank : 0));
}

static eigenpairs solve_iteratively(const cdmca_problem *problem, cdmca_state *state, const pencil *p,
                                    double gamma, gembed_cdmca_report *report) {
    const gembed_cdmca_options *options = &problem->options;
    const iteration_limits limits = {options->tolerance, (uint32_t)options->iterations, options->seed, state};
    const eigenpairs found = solve_by_steps(options->solver, p, gamma, problem->wanted, &limits);
    report->iterations = found.iterations;
    if (!problem->exact)
        monitor_note(problem->monitor, "the diagonal solver takes a view's features to be uncorrelated; "
                                       "--solver iterative does not, and is slower");
    report->converged = found.residual <= options->tolerance;
    if (p->work->status == GEMBED_OK && !report->converged)
        monitor_note(problem->monitor,
                     "warning: the solver stopped after %u iterations with a residual of %.2g, above the "
                     "tolerance of %g; raise --iterations or --tolerance",
                     found.iterations, found.residual, options->tolerance);
    return found;
}

/* Whether all of a component's length lies in the ridge, so that it sends every linked node to 0. */
static bool is_null(const pencil *p, const eigenpairs *found, size_t k, double gamma) {
    const double slack =
        fmin(0.5, fmax(1e-5, 1e-13 / gamma)) / (1 + gamma); /* a thin ridge magnifies rounding */
    if (fabs(found->values[k]) > slack) return false;
    double in_ridge = 0;
    for (size_t i = 0; i < p->order; i++) {
        const double weight = found->vectors[i * found->count + k];
        in_ridge += gamma * p->ridges[i] * weight * weight;
    }
    return in_ridge > 1 - slack;
}

static void keep_components(const pencil *p, eigenpairs *found, double gamma, uint32_t max) {
    uint32_t chosen[GEMBED_MAX_DIM], count = 0;
    for (uint32_t k = 0; k < found->count && count < max; k++)
        if (!is_null(p, found, k, gamma)) chosen[count++] = k;
    for (size_t k = 0; k < count; k++) found->values[k] = found->values[chosen[k]];
    for (size_t i = 0; i < p->order; i++)
        for (size_t k = 0; k < count; k++)
            found->vectors[i * count + k] = found->vectors[i * found->count + chosen[k]];
    found->count = count;
}

static gembed_status choose_components(const cdmca_problem *problem, const pencil *p, double gamma,
                                       uint32_t rank, eigenpairs *found, gembed_error *err) {
    const int32_t dim = problem->options.dim;
    const uint32_t positive = positive_count(found, gamma);
    const uint32_t max = dim == GEMBED_DEFAULT ? positive : lesser(problem->wanted, rank ? rank : UINT32_MAX);
    keep_components(p, found, gamma, max);
    if (found->count == 0)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "no component has a positive eigenvalue: the features say nothing about the links");
    if (dim != GEMBED_DEFAULT && found->count < (uint32_t)dim)
        monitor_note(problem->monitor,
                     "warning: found only %u components, so the model has fewer than --dim %d", found->count,
                     dim);
    if (positive < found->count)
        monitor_note(problem->monitor,
                     "warning: only %u of the %u eigenvalues are positive; the other components do not bring "
                     "linked nodes together",
                     positive, found->count);
    return GEMBED_OK;
}

static void fit(const cdmca_problem *problem, cdmca_state *state, double gamma, gembed_model **model,
                gembed_cdmca_report *report) {
    algebra *work = state->work;
    pencil p;
    pencil_build(work, &problem->blocks, &problem->views.links->arcs, problem->width, &p);
    if (work->status == GEMBED_OK && varying_count(&p) == 0)
        work->status = FAILURE(work->err, GEMBED_ERROR_INPUT, "every feature is the same in all linked rows");
    if (work->status != GEMBED_OK) return;
    eigenpairs found = report->solver == GEMBED_SOLVER_DENSE
                           ? solve_densely(problem, &p, gamma, report)
                           : solve_iteratively(problem, state, &p, gamma, report);
    report->residual = found.residual;
    if (work->status == GEMBED_OK)
        work->status = choose_components(problem, &p, gamma, (uint32_t)report->rank, &found, work->err);
    if (work->status == GEMBED_OK) cdmca_make_model(problem, &p, found, gamma, model);
}

static gembed_status solve(const cdmca_problem *problem, cdmca_state *state, gembed_model **model,
                           gembed_cdmca_report *report, gembed_error *err) {
    const gembed_cdmca_options *options = &problem->options;
    device on;
    gembed_status status = cdmca_place(problem, &on, err);
    if (status != GEMBED_OK) return status;
    report->threads = on.is_gpu ? 0 : on.settings.threads;
    snprintf(report->device, sizeof report->device, "%s", on.info.name);
    snprintf(report->device_description, sizeof report->device_description, "%s", on.info.description);
    const bool dense = options->solver == GEMBED_SOLVER_DENSE;
    algebra work = algebra_open(&on, GPU_LIBRARY_SOLVER, options->deterministic, err);
    cdmca_state_start(state, &work, options->cross_validate ? (uint64_t)options->cv_repeats * GAMMA_COUNT : 0,
                      !dense);
    const double gamma =
        options->cross_validate ? cdmca_cross_validate(problem, state, report) : options->gamma;
    if (options->cross_validate && dense) cdmca_state_keep_fits(state);
    fit(problem, state, gamma, model, report);
    state->work = NULL;
    status = algebra_close(&work);
    report->seconds = clock_seconds() - state->started;
    if (*model) checkpoints_seal(&state->saved, *model);
    return status;
}

static gembed_status run(const cdmca_problem *problem, gembed_model **model, gembed_cdmca_report *report,
                         gembed_error *err) {
    gembed_cdmca_report ours = {.struct_size = sizeof ours,
                                .solver = problem->options.solver,
                                .free_nodes = problem->one_hot.rows,
                                .features = problem->blocks.first_column[problem->blocks.count],
                                .seconds = (double)NAN,
                                .residual = (double)NAN,
                                .converged = true,
                                .exact = problem->exact};
    cdmca_state state = {0};
    gembed_status status = checkpoints_open(&state.saved, problem->options.checkpoints,
                                            cdmca_identity(problem), problem->monitor, model, err);
    ours.already_finished = *model != NULL;
    if (status == GEMBED_OK && !*model) status = solve(problem, &state, model, &ours, err);
    checkpoints_close(&state.saved);
    if (status == GEMBED_OK) sized_export(report, &ours);
    return status;
}

static gembed_status fit_views(cdmca_problem problem, const gembed_features *const *views, size_t view_count,
                               const gembed_graph *const *links, size_t graph_count, gembed_model **model,
                               gembed_cdmca_report *report, gembed_error *err) {
    gembed_status status = GEMBED_OK;
    for (size_t i = 0; status == GEMBED_OK && i < graph_count; i++)
        status = graph_refuse_relations(links[i], "cdmca", err);
    if (status == GEMBED_OK) status = cdmca_link_views(views, view_count, links, graph_count, &problem, err);
    if (status == GEMBED_OK) status = cdmca_plan(&problem, err);
    if (status == GEMBED_OK) status = run(&problem, model, report, err);
    cdmca_problem_free(&problem);
    if (status == GEMBED_OK) return GEMBED_OK;
    gembed_model_free(*model);
    *model = NULL;
    return status;
}

gembed_status gembed_cdmca(const gembed_features *const *views, size_t view_count,
                           const gembed_graph *const *links, size_t graph_count,
                           const gembed_cdmca_options *options, const gembed_monitor *monitor,
                           gembed_model **model, gembed_cdmca_report *report, gembed_error *err) {
    *model = NULL;
    cdmca_problem problem = {.monitor = monitor, .has_links = graph_count > 0};
    gembed_status status = cdmca_options_import(options, &problem.options, err);
    if (status != GEMBED_OK) return status;
    status = fit_views(problem, views, view_count, links, graph_count, model, report, err);
    gembed_checkpoint_options strict;
    if (!may_be_first_release(status, problem.options.checkpoints, &strict)) return status;
    problem.first_release = true;
    problem.options.checkpoints = &strict;
    gembed_error cause;
    const gembed_status again =
        fit_views(problem, views, view_count, links, graph_count, model, report, &cause);
    return again == GEMBED_OK               ? GEMBED_OK
           : again == GEMBED_ERROR_ARGUMENT ? status
                                            : FAILURE(err, again, "%s", cause.message);
}
