/* Generalization bounds, and certificates for a trained model. docs/theory/bounds.md states what each one
 * means. */
#ifndef GEMBED_BOUND_H
#define GEMBED_BOUND_H

#include "gembed/core.h"
#include "gembed/graph.h"
#include "gembed/model.h"

typedef struct {
    size_t struct_size;
    /* The space, radius, loss and sampler that the statement is about; NULL for the paper's. Its sampler is
     * `simple` or `skipgram`, and it has no preset, walks, context table or negative weight. Start one with
     * gembed_bound_setting_init or gembed_bound_setting_of_model. */
    const gembed_train_options *setting;
    bool zero_one;  /* counts the pairs on the wrong side of the threshold, in place of the setting's loss */
    double samples; /* M; NaN for the setting's `fixed_samples`, or else the number of edges */
    double delta;   /* the chance that a statement fails */
    double target;  /* a bound for which to find the sample size; NaN for none */
    const char *device; /* NULL for "auto" */
    int32_t threads;
} gembed_bound_options;

typedef enum {
    GEMBED_NU_NONE = 0,     /* it played no part */
    GEMBED_NU_DIAGONAL = 1, /* the largest entry of a diagonal matrix */
    GEMBED_NU_DENSE = 2,    /* by LAPACK or cuSOLVER */
    GEMBED_NU_ITERATIVE = 3 /* Lanczos for the lower end, and a proved upper end */
} gembed_nu_method;

/* The imbalance nu of one kind of slot. The two ends differ only where it is iterative. */
typedef struct {
    double value; /* the upper end, which is what the proved bounds take */
    double lower;
    gembed_nu_method method;
} gembed_nu;

/* A bound on the excess risk of an exact minimiser. Every number is NaN unless it applies. One that is too
 * large for a double is infinite, and its logarithm still stands. */
typedef struct {
    double value;
    double log10;
    double uniform_deviation; /* on expected less empirical risk, for any embedding; NaN for `published` */
    double log10_uniform_deviation;
    double log10_samples_for_target; /* NaN without a target */
    double log10_samples_nonvacuous; /* past this sample size it is under the loss's range */
    bool applies;
    bool vacuous; /* no less than the loss's range, so it says nothing */
} gembed_bound_value;

typedef struct {
    size_t struct_size;
    gembed_bound_value published; /* the paper's Theorem 1 as printed: for comparison, and no guarantee */
    gembed_bound_value corrected, metric, counting;
    gembed_bound_value best; /* in each member, the least of those three */
    const char *best_name;   /* of the one with the least value; NULL if none applies */
    gembed_nu nu_pos, nu_neg;
    gembed_nu metric_nu_pos, metric_nu_neg; /* the Euclidean ones, which `metric` takes in every space */
    /* The paper's closed forms, for comparison; NaN with weights, directions or an alpha other than 1. */
    double proposition1_pos, proposition1_neg;
    double lipschitz;  /* L; NaN for zero_one */
    double loss_range; /* I */
    /* The setting, with its defaults resolved. */
    double samples, radius, temperature, threshold, alpha;
    int32_t power, positives, negatives;
    double seconds;
    char device[32];
} gembed_bounds;

/* "diagonal", "dense" or "iterative"; NULL for any other value. */
GEMBED_API const char *gembed_nu_method_name(int32_t method);

/* Sets the defaults. `size` is `sizeof *options`. */
GEMBED_API void gembed_bound_options_init(gembed_bound_options *options, size_t size);

/* Checks all that can be checked without a graph, including that a GPU which was asked for can be used. */
GEMBED_API gembed_status gembed_bound_options_check(const gembed_bound_options *options, gembed_error *err);

/* The paper's setting: `simple`, `ramp`, power 2 and one negative. `size` is `sizeof *setting`. */
GEMBED_API void gembed_bound_setting_init(gembed_train_options *setting, size_t size);

/* The setting in which to judge a model, and whether to do so by `zero_one`. For one trained with `simple` or
 * `skipgram` these are its own options. The `auto` sampler's samples are not independent, and the theory has
 * no walks, context table or negative weight, so a model trained with any of these is judged by its errors on
 * `simple` pairs, one of each kind, with the threshold left NaN. */
GEMBED_API bool gembed_bound_setting_of_model(const gembed_model *model, gembed_train_options *setting,
                                              size_t size);

/* Computes the bounds for a graph, in memory linear in its edges. `options` may be NULL. */
GEMBED_API gembed_status gembed_bound(const gembed_graph *graph, const gembed_bound_options *options,
                                      const gembed_monitor *monitor, gembed_bounds *result,
                                      gembed_error *err);

#endif
