/* Choosing a space, a dimension and a radius on held-out edges. docs/guides/select.md gives the rules. */
#ifndef GEMBED_SELECT_H
#define GEMBED_SELECT_H

#include "gembed/core.h"
#include "gembed/encoder.h"
#include "gembed/graph.h"
#include "gembed/model.h"

typedef struct gembed_selection gembed_selection;

enum { GEMBED_MAX_CANDIDATES = 1024 };

typedef struct {
    size_t struct_size;
    /* For every candidate, apart from its space, dimension and radius; NULL for the defaults. The seed also
     * fixes the split. `init` and a preset are refused. `deterministic` needs an infinite budget.
     * `checkpoints` are those of the whole selection, if a model is asked for. */
    const gembed_train_options *train;
    /* The candidates are the combinations of three lists. A count of 0 means the default list. */
    const gembed_space *spaces;
    size_t space_count;
    const int32_t *dims;
    size_t dim_count;
    const double *radii;
    size_t radius_count;
    double budget;    /* seconds for the whole call; INFINITY for no limit */
    double fraction;  /* of the edges, for validation and again for the test; above 0 and up to 0.4 */
    uint64_t queries; /* the most nodes that one ranking takes as queries; 0 for all */
} gembed_select_options;

/* The figures are those of the candidate's last run. A value that does not apply is NaN. */
typedef struct {
    size_t struct_size;
    gembed_space space;
    int32_t dim;
    double radius;
    double epochs;
    double map;       /* on the validation edges */
    double map_error; /* a standard error, over the queries */
    double auc;
    double behind;       /* the highest map of its last round, less its own */
    double behind_error; /* the standard error of that difference, paired by query */
    double train_map;    /* on the edges it was trained on */
    double map_gap;      /* train_map less map */
    /* The least proved bound on excess risk in the paper's setting, for this space and radius, with as many
     * sequences as there are training edges. */
    double bound_log10;
    double geometric_bound_log10; /* the same without the counting bound, which ignores the space */
    bool bound_vacuous;
    bool dropped; /* before the last round, or because it diverged */
    bool tied;    /* finished within two standard errors of the highest map */
} gembed_candidate;

typedef struct {
    size_t struct_size;
    uint64_t candidates;
    uint64_t train_edges;
    uint64_t validation_edges;
    uint64_t test_edges;
    uint64_t validation_queries;
    /* Of the winner, trained again on all but the test edges. */
    uint64_t test_queries;
    double test_epochs;
    double test_map;
    double test_map_error;
    double test_auc;
    double seconds;
    char device[32];         /* that trained the tested model */
    bool shortened;          /* the budget cut runs or queries, so the result depends on the clock */
    double chance_auc_error; /* the standard error that test_auc would have if the ranking were random */
    bool beats_chance;       /* test_auc is more than two of those above 0.5 */
} gembed_selection_info;

/* Sets the defaults. `size` is `sizeof *options`. */
GEMBED_API void gembed_select_options_init(gembed_select_options *options, size_t size);

/* Checks all that can be checked without a graph. */
GEMBED_API gembed_status gembed_select_options_check(const gembed_select_options *options, gembed_error *err);

/* Compares the candidates. Unless `model` is NULL, it receives the winner trained on all edges. `options` may
 * be NULL. */
GEMBED_API gembed_status gembed_select(const gembed_graph *graph, const gembed_select_options *options,
                                       const gembed_monitor *monitor, gembed_selection **selection,
                                       gembed_model **model, gembed_error *err);

/* One trained candidate of gembed_select_encoders(). It lasts until the callback returns, and can gain
 * members at its end. */
typedef struct {
    gembed_space space;
    int32_t dim;
    double validation_auc; /* NaN if it diverged */
    uint64_t validation_nodes;
    double seconds;
} gembed_encoder_candidate;

typedef void (*gembed_encoder_candidate_callback)(void *user, const gembed_encoder_candidate *candidate);

/* Trains encoders for each of the options' spaces and dimensions, with the same nodes held out, and gives the
 * model with the highest validation AUC. No candidate starts once the budget is spent. Radii and checkpoints
 * are refused, and `fraction` and `queries` play no part. Both options and `each` may be NULL. */
GEMBED_API gembed_status gembed_select_encoders(const gembed_graph *links,
                                                const gembed_features *const *views, size_t view_count,
                                                const gembed_select_options *options,
                                                const gembed_encoder_options *encoder,
                                                const gembed_monitor *monitor,
                                                gembed_encoder_candidate_callback each, void *user,
                                                gembed_model **model, gembed_error *err);

GEMBED_API void gembed_selection_describe(const gembed_selection *selection, gembed_selection_info *info);

/* Place 0 is the winner. The others follow by how far they were trained, and then by map. False past the last
 * one. */
GEMBED_API bool gembed_selection_candidate(const gembed_selection *selection, uint64_t place,
                                           gembed_candidate *candidate);

GEMBED_API void gembed_selection_free(gembed_selection *selection);

#endif
