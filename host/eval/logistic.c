/* Newton's method, with conjugate gradients for each step and a backtracking line search. The labels go in
 * lockstep, so that one product on the device serves all that are still at work. */
#include "eval/logistic.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

enum { MAX_NEWTON_STEPS = 200, MAX_HALVINGS = 60, ROWS_PER_THREAD = 1 << 14 };
enum { COLUMN_VECTORS = 4, ROW_VECTORS = 2 }; /* that a fit owns */

/* The gradient's length at the end, for each row on the label's rarer side. */
static const double tolerance = 1e-6;

typedef struct {
    const bool *has_label;
    double *weights, *gradient, *step, *residual, *direction; /* a number for each column */
    double *scores, *curvatures;                              /* a number for each row */
    double loss;
    double goal;                   /* the squared gradient at which it has converged */
    double first_gradient_squared; /* 0 before the first step */
    double residual_squared, residual_goal;
    bool converged, solving;
} label_fit;

typedef struct {
    const logistic_problem *problem;
    label_fit *fits;
    double *storage;
    /* The fits that take part in the next product, and their vectors in that order. */
    label_fit **chosen;
    uint32_t chosen_count;
    double *by_row, *by_column;
} solver;

static double dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

static void add_scaled(double *to, double scale, const double *from, size_t count) {
    for (size_t i = 0; i < count; i++) to[i] += scale * from[i];
}

/* The objective after `length` times the fit's step, which changes the scores by `changes`. */
static double loss_along(const logistic_problem *problem, const label_fit *fit, const double *changes,
                         double length) {
    double loss = 0, squares = 0;
    for (size_t row = 0; row < problem->rows; row++) {
        const double score = fit->scores[row] + length * changes[row];
        loss += fmax(fit->has_label[row] ? -score : score, 0) + log1p(exp(-fabs(score)));
    }
    for (size_t column = 0; column + 1 < problem->columns; column++) {
        const double weight = fit->weights[column] + length * fit->step[column];
        squares += weight * weight;
    }
    return loss + problem->regularization * squares / 2;
}

/* Starts from the best fit that ignores the features. */
static void start_fit(const logistic_problem *problem, label_fit *fit) {
    double with = 0;
    for (size_t row = 0; row < problem->rows; row++) with += fit->has_label[row];
    const double without = problem->rows - with;
    memset(fit->weights, 0, problem->columns * sizeof *fit->weights);
    double *intercept = &fit->weights[problem->columns - 1];
    fit->converged = with == 0 || without == 0;
    if (fit->converged) {
        *intercept = with == 0 ? -DBL_MAX : DBL_MAX;
        return;
    }
    *intercept = log(with / without);
    for (size_t row = 0; row < problem->rows; row++) fit->scores[row] = *intercept;
    fit->loss = with * log1p(without / with) + without * log1p(with / without);
    fit->goal = pow(tolerance * fmin(with, without), 2);
}

/* What a stage does for one fit, given that fit's two vectors of the product. */
typedef void (*fit_stage)(const logistic_problem *problem, label_fit *fit, double *by_row, double *by_column);

static void find_errors(const logistic_problem *problem, label_fit *fit, double *errors, double *by_column) {
    (void)by_column;
    for (size_t row = 0; row < problem->rows; row++) {
        const double odds = exp(-fabs(fit->scores[row])), likelier = 1 / (1 + odds), rarer = odds * likelier;
        const double wrong = (fit->scores[row] > 0) == fit->has_label[row] ? rarer : likelier;
        errors[row] = fit->has_label[row] ? -wrong : wrong;
        fit->curvatures[row] = likelier * rarer;
    }
}

/* Steps are solved loosely at first and ever more closely, which makes convergence superlinear. */
static void start_step(const logistic_problem *problem, label_fit *fit, double *by_row, double *gradient) {
    (void)by_row;
    add_scaled(gradient, problem->regularization, fit->weights, problem->columns - 1);
    const double squared = dot(gradient, gradient, problem->columns);
    fit->converged = squared <= fit->goal;
    fit->solving = !fit->converged;
    if (fit->converged) return;
    if (fit->first_gradient_squared == 0) fit->first_gradient_squared = squared;
    fit->residual_squared = squared;
    fit->residual_goal =
        fmax(squared * fmin(0.04, sqrt(squared / fit->first_gradient_squared)), fit->goal / 4);
    for (size_t column = 0; column < problem->columns; column++) {
        fit->gradient[column] = gradient[column];
        fit->step[column] = 0;
        fit->direction[column] = fit->residual[column] = -gradient[column];
    }
}

static void apply_curvatures(const logistic_problem *problem, label_fit *fit, double *changes,
                             double *by_column) {
    (void)by_column;
    for (size_t row = 0; row < problem->rows; row++) changes[row] *= fit->curvatures[row];
}

/* `curved` is the loss's Hessian times the direction. */
static void improve_step(const logistic_problem *problem, label_fit *fit, double *by_row, double *curved) {
    (void)by_row;
    const size_t columns = problem->columns;
    add_scaled(curved, problem->regularization, fit->direction, columns - 1);
    const double length = fit->residual_squared / dot(fit->direction, curved, columns);
    fit->solving = length > 0 && isfinite(length);
    if (!fit->solving) return;
    add_scaled(fit->step, length, fit->direction, columns);
    add_scaled(fit->residual, -length, curved, columns);
    const double squared = dot(fit->residual, fit->residual, columns);
    for (size_t column = 0; column < columns; column++)
        fit->direction[column] =
            fit->residual[column] + squared / fit->residual_squared * fit->direction[column];
    fit->residual_squared = squared;
    fit->solving = squared > fit->residual_goal;
}

/* Near the optimum a step gains less than the loss's rounding, so that much of a rise is let through. */
static void take_step(const logistic_problem *problem, label_fit *fit, double *changes, double *by_column) {
    (void)by_column;
    const double slope = dot(fit->gradient, fit->step, problem->columns);
    const double rounding = fit->loss * problem->rows * DBL_EPSILON;
    for (int halvings = 0; halvings < MAX_HALVINGS; halvings++) {
        const double length = ldexp(1, -halvings), loss = loss_along(problem, fit, changes, length);
        if (!(loss <= fit->loss + 1e-4 * length * slope + rounding)) continue;
        fit->loss = loss;
        add_scaled(fit->weights, length, fit->step, problem->columns);
        add_scaled(fit->scores, length, changes, problem->rows);
        return;
    }
}

static uint32_t useful_threads(const solver *self) {
    const double rows = (double)self->chosen_count * self->problem->rows;
    return (uint32_t)fmin(self->problem->on->settings.threads, 1 + rows / ROWS_PER_THREAD);
}

static void run_stage(const solver *self, fit_stage stage) {
    const logistic_problem *problem = self->problem;
#pragma omp parallel for num_threads(useful_threads(self))
    for (size_t i = 0; i < self->chosen_count; i++)
        stage(problem, self->chosen[i], self->by_row + i * problem->rows,
              self->by_column + i * problem->columns);
}

/* Takes the chosen vectors from columns to rows, or back, and hands the results to a stage. */
static gembed_status multiply(const solver *self, bool transposed, fit_stage then) {
    const logistic_problem *problem = self->problem;
    const gembed_status status = matrix_times_vectors(problem->features, transposed, self->chosen_count,
                                                      transposed ? self->by_row : self->by_column,
                                                      transposed ? self->by_column : self->by_row);
    if (status == GEMBED_OK) run_stage(self, then);
    return status;
}

/* Chooses the fits that are solving for a step, with their directions, or else all that have not converged,
 * with their steps. False if there is none. */
static bool choose(solver *self, bool solving) {
    const size_t columns = self->problem->columns;
    self->chosen_count = 0;
    for (label_fit *fit = self->fits; fit < self->fits + self->problem->label_count; fit++) {
        if (solving ? !fit->solving : fit->converged) continue;
        memcpy(self->by_column + self->chosen_count * columns, solving ? fit->direction : fit->step,
               columns * sizeof(double));
        self->chosen[self->chosen_count++] = fit;
    }
    return self->chosen_count > 0;
}

static gembed_status newton_step(solver *self, gembed_error *err) {
    const logistic_problem *problem = self->problem;
    run_stage(self, find_errors);
    gembed_status status = multiply(self, true, start_step);
    /* Without rounding, a round for each column would be enough. */
    for (uint32_t round = 0; status == GEMBED_OK && round < 4 * problem->columns && choose(self, true);
         round++) {
        status = multiply(self, false, apply_curvatures);
        if (status == GEMBED_OK) status = multiply(self, true, improve_step);
        if (status == GEMBED_OK) status = problem->pause(problem->context, err);
    }
    return status == GEMBED_OK && choose(self, false) ? multiply(self, false, take_step) : status;
}

static bool solver_open(solver *self, double *weights) {
    const logistic_problem *problem = self->problem;
    const size_t labels = problem->label_count, rows = problem->rows, columns = problem->columns;
    const size_t each = COLUMN_VECTORS * columns + ROW_VECTORS * rows;
    self->fits = allocate(labels, sizeof *self->fits);
    self->chosen = allocate(labels, sizeof(label_fit *));
    self->storage = allocate_zeroed(labels * each, sizeof(double));
    self->by_row = allocate(labels * rows, sizeof(double));
    self->by_column = allocate(labels * columns, sizeof(double));
    if (!self->fits || !self->chosen || !self->storage || !self->by_row || !self->by_column) return false;
    for (size_t label = 0; label < labels; label++) {
        double *own = self->storage + label * each;
        self->fits[label] = (label_fit){.has_label = problem->has_label + label * rows,
                                        .weights = weights + label * columns,
                                        .gradient = own,
                                        .step = own + columns,
                                        .residual = own + 2 * columns,
                                        .direction = own + 3 * columns,
                                        .scores = own + COLUMN_VECTORS * columns,
                                        .curvatures = own + COLUMN_VECTORS * columns + rows};
        start_fit(problem, &self->fits[label]);
    }
    return true;
}

gembed_status logistic_fit(const logistic_problem *problem, double *weights, uint32_t *unconverged,
                           gembed_error *err) {
    solver self = {.problem = problem};
    gembed_status status = solver_open(&self, weights) ? GEMBED_OK : OUT_OF_MEMORY(err, "the classifier");
    for (int steps = 0; status == GEMBED_OK && choose(&self, false) && steps < MAX_NEWTON_STEPS; steps++)
        status = newton_step(&self, err);
    *unconverged = self.chosen_count;
    free(self.fits);
    free(self.chosen);
    free(self.storage);
    free(self.by_row);
    free(self.by_column);
    return status;
}
