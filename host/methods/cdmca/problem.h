/* The views, the links among their rows, and how the problem is to be solved. */
#ifndef GEMBED_METHODS_CDMCA_PROBLEM_H
#define GEMBED_METHODS_CDMCA_PROBLEM_H

#include "gembed/cdmca.h"
#include "methods/cdmca/pencil.h"
#include "methods/cdmca/state.h"
#include "methods/views.h"

/* The largest eigenvalues of H a = lambda (G + gamma L) a, by each solver. */

/* On the host, in arrays that belong to the pencil's `work`. */
typedef struct {
    uint32_t count;  /* fewer than were asked for where the rank is lower */
    double *values;  /* descending */
    double *vectors; /* `count` numbers for each feature */
    uint32_t iterations;
    double residual;
} eigenpairs;

typedef struct {
    double *g, *h; /* `order` squared, on the host */
    uint32_t order;
} dense_pencil;

/* Makes a diagonal block of G positive definite: its null vectors get an eigenvalue below all that belong to
 * the problem, and the others do not change. G's diagonal must be about 1 or 0. Returns their number. */
uint32_t set_aside_null_space(algebra *work, dense_pencil matrices, uint32_t first, uint32_t size);

dense_pencil dense_form(const pencil *p, const gembed_monitor *monitor);

/* Of one view's block of G. */
uint32_t dense_rank(const pencil *p, dense_pencil formed, uint32_t view);

eigenpairs dense_solve(const pencil *p, dense_pencil formed, double gamma, uint32_t count);

typedef struct {
    double tolerance;
    uint32_t iterations;
    uint64_t seed;
    cdmca_state *state;
} iteration_limits;

/* How many vectors the iterative solver carries, and so the pencil's least width. The spare ones keep a small
 * gap after the last eigenvalue from slowing it. */
static inline uint32_t iterative_width(uint32_t count) {
    return count + 4 + count / 4;
}

eigenpairs iterative_solve(const pencil *p, double gamma, uint32_t count, const iteration_limits *limits);

static inline uint32_t diagonal_width(uint32_t count) {
    return count + 10 + count / 10;
}

/* With the diagonal of G in its place, but for one-hot views, whose G it has exactly. It finds only positive
 * eigenvalues. */
eigenpairs diagonal_solve(const pencil *p, double gamma, uint32_t count, const iteration_limits *limits);

/* Either of those two. */
static inline eigenpairs solve_by_steps(gembed_solver solver, const pencil *p, double gamma, uint32_t count,
                                        const iteration_limits *limits) {
    return (solver == GEMBED_SOLVER_DIAGONAL ? diagonal_solve : iterative_solve)(p, gamma, count, limits);
}

/* A zeroed one is safe to free. It points into itself, so it must not move. */
typedef struct {
    view_set views;         /* always with undirected links */
    feature_matrix one_hot; /* of the free nodes */
    view_blocks blocks;
    gembed_cdmca_options options;
    uint32_t wanted; /* the most components */
    uint32_t width;  /* of the pencil */
    const gembed_monitor *monitor;
    bool has_links, exact;
    bool first_release; /* its defaults apply, for a run that it began */
} cdmca_problem;

/* Fills the first three members. */
gembed_status cdmca_link_views(const gembed_features *const *features, size_t view_count,
                               const gembed_graph *const *links, size_t graph_count, cdmca_problem *problem,
                               gembed_error *err);

void cdmca_problem_free(cdmca_problem *problem);

/* Copies a caller's options (the defaults if NULL) and checks all but the device. */
gembed_status cdmca_options_import(const gembed_cdmca_options *theirs, gembed_cdmca_options *options,
                                   gembed_error *err);

/* Chooses the solver and the sizes. */
gembed_status cdmca_plan(cdmca_problem *problem, gembed_error *err);

/* Of a planned problem. */
run_identity cdmca_identity(const cdmca_problem *problem);

/* Chooses the device, and refuses a problem that cannot fit. */
gembed_status cdmca_place(const cdmca_problem *problem, device *on, gembed_error *err);

/* Returns the gamma with the least error on held-out links, and gives the report all that it tried. */
double cdmca_cross_validate(const cdmca_problem *problem, cdmca_state *state, gembed_cdmca_report *report);

/* Scales and signs the components, and makes them a model. */
void cdmca_make_model(const cdmca_problem *problem, const pencil *p, eigenpairs components, double gamma,
                      gembed_model **model);

/* Eigenvalues shrink as gamma grows, and so does their rounding error. */
static inline double min_eigenvalue(double gamma) {
    return 1e-9 / (1 + gamma);
}

/* How many of the first components have a positive eigenvalue. */
static inline uint32_t positive_count(const eigenpairs *found, double gamma) {
    uint32_t count = 0;
    while (count < found->count && found->values[count] > min_eigenvalue(gamma)) count++;
    return count;
}

#endif
