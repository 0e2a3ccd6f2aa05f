/* Linear maps from several views into one Euclidean space: CDMCA, and CCA as its special case.
 * docs/guides/cdmca.md gives the formulas. */
#ifndef GEMBED_CDMCA_H
#define GEMBED_CDMCA_H

#include "gembed/checkpoint.h"
#include "gembed/features.h"
#include "gembed/model.h"

enum { GEMBED_MAX_GAMMA = 1000000, GEMBED_MAX_DENSE_FEATURES = 20000, GEMBED_MAX_TRIED_GAMMAS = 16 };

typedef enum {
    GEMBED_SOLVER_AUTO = 0,
    GEMBED_SOLVER_DENSE = 1,
    GEMBED_SOLVER_ITERATIVE = 2,
    GEMBED_SOLVER_DIAGONAL =
        3 /* takes no account of how a view's features go together; exact for one-hot views */
} gembed_solver;

typedef struct {
    size_t struct_size;
    int32_t dim; /* GEMBED_DEFAULT for the components with a positive eigenvalue, up to 10 */
    gembed_solver solver;
    double gamma;        /* NaN for 0.1 with links, 0 without, and 1 with the diagonal solver */
    bool cross_validate; /* chooses gamma, which must be NaN, by resampling the links */
    int32_t cv_repeats;  /* GEMBED_DEFAULT for 30, or 3 on a large problem */
    double tolerance;    /* of the residuals, relative to the eigenvalues; NaN to suit the solver */
    int32_t iterations;  /* the most that it may take */
    int32_t threads;
    uint64_t seed;
    const char *device;                           /* NULL for "auto" */
    const gembed_checkpoint_options *checkpoints; /* NULL for none */
    bool deterministic;                           /* the same bytes with any number of threads */
    /* A link's weight is raised to this power, which 0 leaves out, and then multiplied by its graph's factor.
     */
    double weight_power;
    const double *link_weights; /* NULL, or a factor for each graph */
} gembed_cdmca_options;

typedef struct {
    size_t struct_size;
    char device[32];
    char device_description[256];
    gembed_solver solver; /* the one that ran */
    uint32_t threads;     /* 0 on a GPU */
    uint64_t free_nodes;  /* those of the links that are in no view */
    uint64_t features;    /* of all views, and one for each free node */
    uint64_t rank;        /* of the centred features; 0 unless the solver is dense */
    double seconds;
    double residual; /* the largest, as `tolerance` measures it; NaN from the dense solver */
    uint32_t iterations;
    bool converged;
    uint32_t cv_repeats;
    uint32_t tried_count; /* of gammas, in cross-validation */
    double tried_gammas[GEMBED_MAX_TRIED_GAMMAS];
    double matching_errors[GEMBED_MAX_TRIED_GAMMAS]; /* on held-out links: 0 is perfect, and 1 is chance */
    bool already_finished; /* the model came from the disk, so only `solver`, `free_nodes` and `features` are
                              known */
    uint64_t exact;        /* 0 if the diagonal solver has only approximated the problem */
} gembed_cdmca_report;

/* Values count up from 0; NULL past the last. */
GEMBED_API const char *gembed_solver_name(int32_t solver);

/* Sets the defaults. `size` is `sizeof *options`. */
GEMBED_API void gembed_cdmca_options_init(gembed_cdmca_options *options, size_t size);

/* Checks all that can be checked without the data, including that a GPU which was asked for can be used. */
GEMBED_API gembed_status gembed_cdmca_options_check(const gembed_cdmca_options *options, gembed_error *err);

/* Fits a model to the links of all the graphs together, whatever their direction. With no graphs, the views'
 * rows are linked in order. `options` and `report` may be NULL. */
GEMBED_API gembed_status gembed_cdmca(const gembed_features *const *views, size_t view_count,
                                      const gembed_graph *const *links, size_t graph_count,
                                      const gembed_cdmca_options *options, const gembed_monitor *monitor,
                                      gembed_model **model, gembed_cdmca_report *report, gembed_error *err);

/* One for each dimension, descending, for as long as the model lives. NULL unless CDMCA made it. */
GEMBED_API const double *gembed_model_eigenvalues(const gembed_model *model);

/* NaN unless CDMCA made the model. */
GEMBED_API double gembed_model_gamma(const gembed_model *model);

#endif
