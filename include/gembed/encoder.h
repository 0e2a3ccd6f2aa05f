/* Training a network for each view, from its features into one space (PMvGE). docs/guides/features.md gives
 * the method and the defaults. */
#ifndef GEMBED_ENCODER_H
#define GEMBED_ENCODER_H

#include "gembed/features.h"
#include "gembed/model.h"

enum { GEMBED_MAX_HIDDEN_UNITS = 65536, GEMBED_MAX_BATCH = 8192 };

typedef enum {
    GEMBED_SCALING_AUTO = 0, /* `unit` for wide features that are mostly 0, else `columns` */
    GEMBED_SCALING_NONE = 1,
    GEMBED_SCALING_COLUMNS = 2, /* each to a like spread, and centred unless the view is sparse */
    GEMBED_SCALING_UNIT = 3     /* each row to length 1 */
} gembed_scaling;

/* As in training, GEMBED_DEFAULT and NaN leave an option to suit the data. */
typedef struct {
    size_t struct_size;
    int32_t hidden_layers; /* 0 for a linear map */
    int32_t hidden_units[GEMBED_MAX_HIDDEN_LAYERS];
    int32_t batch;     /* links in a step */
    int32_t negatives; /* nodes that a step draws uniformly; it stands in for the training option */
    gembed_scaling scaling;
    double dropout;    /* the share of the features that a step leaves out */
    double validation; /* the share of the nodes that is held out to choose the number of steps; 0 for none */
} gembed_encoder_options;

typedef struct {
    size_t struct_size;
    uint64_t free_nodes;    /* of the links, in no view */
    uint64_t unlinked_rows; /* that the links do not name: they are embedded, and not trained on */
    uint64_t parameters;
    uint64_t batch;
    uint64_t steps; /* that made the model */
    uint64_t
        validation_nodes;  /* this and the next two are 0 without early stopping, or if already finished */
    uint64_t search_steps; /* taken before the refit */
    uint64_t best_step;
    double validation_auc; /* at that step; else NaN */
    double dropout[GEMBED_MAX_VIEWS];
} gembed_encoder_report;

/* Values count up from 0; NULL past the last. */
GEMBED_API const char *gembed_scaling_name(int32_t scaling);

/* Sets the defaults. `size` is `sizeof *options`. */
GEMBED_API void gembed_encoder_options_init(gembed_encoder_options *options, size_t size);

/* Checks all that can be checked without the data. Of the training options, those on the space, the loss, the
 * schedule, weight decay, the seed, `deterministic`, checkpoints, the device and the threads apply, and any
 * other that is set is refused.
 */
GEMBED_API gembed_status gembed_encoder_options_check(const gembed_train_options *training,
                                                      const gembed_encoder_options *options,
                                                      gembed_error *err);

/* Trains a model that holds every row of the views, the links' other nodes, and the encoders. Both options
 * and both reports may be NULL. */
GEMBED_API gembed_status gembed_train_encoders(const gembed_graph *links, const gembed_features *const *views,
                                               size_t view_count, const gembed_train_options *training,
                                               const gembed_encoder_options *options,
                                               const gembed_monitor *monitor, gembed_model **model,
                                               gembed_train_report *run, gembed_encoder_report *report,
                                               gembed_error *err);

#endif
