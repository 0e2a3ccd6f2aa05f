#include <math.h>
#include <stdio.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "multiview/cdmca_problem.h"

static const double GAMMA_WITH_LINKS = 0.1;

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

static eigenpairs solve_iteratively(const cdmca_problem *problem, const pencil *p, double gamma,
                                    gembed_cdmca_report *report) {
    const gembed_cdmca_options *options = &problem->options;
    const iteration_limits limits = {options->tolerance, (uint32_t)options->iterations, options->seed,
                                     problem->monitor};
    const eigenpairs found = iterative_solve(p, gamma, problem->wanted, &limits);
    report->iterations = found.iterations;
    report->converged = found.residual <= options->tolerance;
    if (p->work->status == GEMBED_OK && !report->converged)
        monitor_note(problem->monitor,
                     "warning: the solver stopped after %u iterations with a residual of %.2g, above the "
                     "tolerance of %g; raise --iterations or --gamma",
                     found.iterations, found.residual, options->tolerance);
    return found;
}

/* Whether all of a component's length lies in the ridge, so that it sends every linked node to 0. */
static bool is_null(const pencil *p, const eigenpairs *found, size_t k, double gamma) {
    if (fabs(found->values[k]) > least_eigenvalue(gamma)) return false;
    double in_ridge = 0;
    for (size_t i = 0; i < p->order; i++) {
        const double weight = found->vectors[i * found->count + k];
        in_ridge += gamma * p->ridges[i] * weight * weight;
    }
    return in_ridge > 1 - 1e-8;
}

static void keep_components(const pencil *p, eigenpairs *found, double gamma, uint32_t most) {
    uint32_t chosen[GEMBED_MAX_DIM], count = 0;
    for (uint32_t k = 0; k < found->count && count < most; k++)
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
    const uint32_t most =
        dim == GEMBED_DEFAULT ? positive : lesser(problem->wanted, rank ? rank : UINT32_MAX);
    keep_components(p, found, gamma, most);
    if (found->count == 0)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "no component has a positive eigenvalue: the features say nothing about the links");
    if (dim != GEMBED_DEFAULT && found->count < (uint32_t)dim)
        monitor_note(problem->monitor,
                     "warning: the features give only %u components, so the model has fewer than --dim %d",
                     found->count, dim);
    if (positive < found->count)
        monitor_note(problem->monitor,
                     "warning: only %u of the %u eigenvalues are positive; the other components do not bring "
                     "linked nodes together",
                     positive, found->count);
    return GEMBED_OK;
}

static void fit(const cdmca_problem *problem, algebra *work, double gamma, gembed_model **model,
                gembed_cdmca_report *report) {
    pencil p;
    pencil_build(work, &problem->blocks, &problem->views.links->arcs, problem->width, &p);
    if (work->status == GEMBED_OK && varying_count(&p) == 0)
        work->status = FAILURE(work->err, GEMBED_ERROR_INPUT, "every feature is the same in all linked rows");
    if (work->status != GEMBED_OK) return;
    eigenpairs found = report->solver == GEMBED_SOLVER_DENSE ? solve_densely(problem, &p, gamma, report)
                                                             : solve_iteratively(problem, &p, gamma, report);
    report->residual = found.residual;
    if (work->status == GEMBED_OK)
        work->status = choose_components(problem, &p, gamma, (uint32_t)report->rank, &found, work->err);
    if (work->status == GEMBED_OK) cdmca_make_model(problem, &p, found, gamma, model);
}

static gembed_cdmca_report start_report(const cdmca_problem *problem, const device *on) {
    gembed_cdmca_report report = {.struct_size = sizeof report,
                                  .solver = problem->options.solver,
                                  .threads = on->is_gpu ? 0 : on->settings.threads,
                                  .free_nodes = problem->one_hot.rows,
                                  .features = problem->blocks.first_column[problem->blocks.count],
                                  .converged = true};
    snprintf(report.device, sizeof report.device, "%s", on->info.name);
    snprintf(report.device_description, sizeof report.device_description, "%s", on->info.description);
    return report;
}

static gembed_status run(const cdmca_problem *problem, const device *on, gembed_model **model,
                         gembed_cdmca_report *report, gembed_error *err) {
    const double start = clock_seconds();
    gembed_cdmca_report ours = start_report(problem, on);
    algebra work = algebra_open(on, err);
    const double gamma = problem->options.cross_validate ? cdmca_cross_validate(problem, &work, &ours)
                                                         : problem->options.gamma;
    fit(problem, &work, gamma, model, &ours);
    const gembed_status status = algebra_close(&work);
    ours.seconds = clock_seconds() - start;
    if (status == GEMBED_OK) sized_export(report, &ours);
    return status;
}

gembed_status gembed_cdmca(const gembed_features *const *views, size_t view_count,
                           const gembed_graph *const *links, size_t graph_count,
                           const gembed_cdmca_options *options, const gembed_monitor *monitor,
                           gembed_model **model, gembed_cdmca_report *report, gembed_error *err) {
    *model = NULL;
    cdmca_problem problem = {.monitor = monitor};
    device on;
    gembed_status status = cdmca_options_import(options, &problem.options, err);
    if (isnan(problem.options.gamma)) problem.options.gamma = graph_count > 0 ? GAMMA_WITH_LINKS : 0;
    if (status == GEMBED_OK) status = cdmca_link_views(views, view_count, links, graph_count, &problem, err);
    if (status == GEMBED_OK) status = cdmca_plan(&problem, &on, err);
    if (status == GEMBED_OK) status = run(&problem, &on, model, report, err);
    cdmca_problem_free(&problem);
    if (status == GEMBED_OK) return GEMBED_OK;
    gembed_model_free(*model);
    *model = NULL;
    return status;
}
