/* Chooses gamma by fitting to most of the links and measuring on the rest (Shimodaira 2016). */
#include <math.h>

#include "base/error.h"
#include "common/random.h"
#include "methods/cdmca/problem.h"

static const double GAMMAS[GAMMA_COUNT] = {0, 0.001, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100};
enum { TRIAL_ITERATIONS = 100 };
_Static_assert((int)GAMMA_COUNT <= (int)GEMBED_MAX_TRIED_GAMMAS, "the report holds them all");

static const float HELD_OUT_SHARE = 0.1f;
static const double TRIAL_TOLERANCE = 1e-3;

static double arc_weight(const adjacency *links, uint64_t arc) {
    return links->weights ? links->weights[arc] : 1;
}

/* Gives the held-out links the weight 0. Returns how many arcs that is. */
static uint64_t hold_out(const adjacency *links, uint64_t seed, uint32_t repeat, double *weights) {
    uint64_t held = 0;
    for (uint32_t node = 0; node < links->node_count; node++)
        for (uint64_t arc = links->offsets[node]; arc < links->offsets[node + 1]; arc++) {
            const uint32_t other = links->targets[arc];
            const uint64_t link = node < other ? join_words(node, other) : join_words(other, node);
            const bool out =
                random_fraction(philox(seed, STREAM_SPLIT, link, repeat).word[0]) < HELD_OUT_SHARE;
            weights[arc] = out ? 0 : arc_weight(links, arc);
            held += out;
        }
    return held;
}

/* The mean, over the components with a positive eigenvalue, of sum v (y - y')^2 / sum v (y^2 + y'^2). It is
 * the held-out nodes that set the scale, or a map that sent them all to 0 would look perfect. */
static double matching_error(const pencil *p, const adjacency *links, const double *kept, eigenpairs found,
                             double gamma) {
    const size_t count = positive_count(&found, gamma);
    double *points = algebra_host_array(p->work, (size_t)p->nodes * found.count, sizeof *points);
    double *gaps = algebra_host_array(p->work, count, sizeof *gaps);
    double *squares = algebra_host_array(p->work, count, sizeof *squares);
    pencil_project(p, found.vectors, found.count, points);
    if (p->work->status != GEMBED_OK || count == 0) return 1;
    for (size_t node = 0; node < links->node_count; node++)
        for (uint64_t arc = links->offsets[node]; arc < links->offsets[node + 1]; arc++) {
            const double *y = points + node * found.count;
            const double *other = points + (size_t)links->targets[arc] * found.count;
            for (size_t k = 0; k < count && kept[arc] == 0; k++) {
                gaps[k] += arc_weight(links, arc) * (y[k] - other[k]) * (y[k] - other[k]);
                squares[k] += arc_weight(links, arc) * (y[k] * y[k] + other[k] * other[k]);
            }
        }
    double sum = 0;
    for (size_t k = 0; k < count; k++) sum += squares[k] > 0 ? gaps[k] / squares[k] : 1;
    return sum / (double)count;
}

/* Those of one repeat that are still to be tried. */
static void try_gammas(const cdmca_problem *problem, cdmca_state *state, const adjacency *kept) {
    algebra *work = state->work;
    const gembed_cdmca_options *options = &problem->options;
    const bool dense = options->solver == GEMBED_SOLVER_DENSE;
    const iteration_limits limits = {fmax(TRIAL_TOLERANCE, options->tolerance),
                                     lesser(TRIAL_ITERATIONS, options->iterations), options->seed, state};
    pencil p;
    pencil_build(work, &problem->blocks, kept, problem->width, &p);
    const dense_pencil formed = dense ? dense_form(&p, NULL) : (dense_pencil){0};
    for (size_t i = state->fits % GAMMA_COUNT; i < GAMMA_COUNT && work->status == GEMBED_OK; i++) {
        const size_t mark = work->held;
        const eigenpairs found =
            dense ? dense_solve(&p, formed, GAMMAS[i], problem->wanted)
                  : solve_by_steps(options->solver, &p, GAMMAS[i], problem->wanted, &limits);
        state->errors[i] += matching_error(&p, &problem->views.links->arcs, kept->weights, found, GAMMAS[i]);
        algebra_release(work, mark);
        state->fits++;
        cdmca_state_pause(state, NULL, (double)NAN);
    }
}

double cdmca_cross_validate(const cdmca_problem *problem, cdmca_state *state, gembed_cdmca_report *report) {
    algebra *work = state->work;
    const adjacency *links = &problem->views.links->arcs;
    const uint32_t repeats = (uint32_t)problem->options.cv_repeats;
    const size_t outer_mark = work->held;
    adjacency kept = *links;
    kept.weights = algebra_host_array(work, adjacency_arc_count(links), sizeof(double));
    for (uint32_t repeat = 0; repeat < repeats && work->status == GEMBED_OK; repeat++) {
        const uint64_t held = hold_out(links, problem->options.seed, repeat, kept.weights);
        if (held == 0 || held == adjacency_arc_count(links)) continue;
        report->cv_repeats++;
        const uint64_t first = (uint64_t)repeat * GAMMA_COUNT;
        if (state->fits >= first + GAMMA_COUNT) continue;
        if (state->fits < first) state->fits = first;
        const size_t mark = work->held;
        try_gammas(problem, state, &kept);
        algebra_release(work, mark);
    }
    state->fits = state->all_fits;
    algebra_release(work, outer_mark);
    if (work->status == GEMBED_OK && report->cv_repeats == 0)
        work->status = FAILURE(work->err, GEMBED_ERROR_INPUT,
                               "there are too few links to hold any out; give --gamma a number");
    if (work->status != GEMBED_OK) return 0;
    size_t best = 0;
    report->tried_count = GAMMA_COUNT;
    for (size_t i = 0; i < GAMMA_COUNT; i++) {
        report->tried_gammas[i] = GAMMAS[i];
        report->matching_errors[i] = state->errors[i] / report->cv_repeats;
        /* Rounding must not decide between gammas that change nothing. */
        if (report->matching_errors[i] < report->matching_errors[best] - 1e-9) best = i;
    }
    return GAMMAS[best];
}
